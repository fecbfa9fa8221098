"""Reasons to distrust a log, or one arm of it. Each check gives findings, and changes nothing."""
