"""Your own experiment: its log is parsed, checked and analysed, and gives the next batch."""

from paperlib.logs.log import Log, LogWarning
from paperlib.logs.parsing.columns import Names
from paperlib.logs.reading import load, read_log

__all__ = ["Log", "LogWarning", "Names", "load", "read_log"]
