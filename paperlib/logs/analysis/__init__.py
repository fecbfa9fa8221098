"""From a checked log to estimates and contrasts, and their printed forms."""
