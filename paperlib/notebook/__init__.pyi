from .report import Report as Report
from .starting import start as start
