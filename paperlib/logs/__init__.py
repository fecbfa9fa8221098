"""Reading an experiment's log: from a file or DataFrame as people keep them, to checked arrays."""

from paperlib.logs.columns import Names
from paperlib.logs.log import Log, LogWarning
from paperlib.logs.reading import load, read_log

__all__ = ["Log", "LogWarning", "Names", "load", "read_log"]
