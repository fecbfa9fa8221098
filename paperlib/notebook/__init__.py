"""What a notebook calls to settle its parameters, and to show and save its results.

report = notebook.start("03_semisynthetic", globals(), quick={"runs": 16})
report.figure(figure, "name", table, caption)
report.save()

The names in __init__.pyi are imported at their first use, since the command draws nothing.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
