"""From a file or a DataFrame, as people keep them, to arrays. Start with parse.py."""
