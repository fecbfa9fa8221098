"""Let nbval overlook what `paperlib reproduce` strips from the committed outputs."""

import os

from paperlib.notebook.keyboard import NO_HINT
from paperlib.tools.normalise import ADDRESS

os.environ["TQDM_DISABLE"] = os.environ[NO_HINT] = "1"


def pytest_collectstart(collector):
    if hasattr(collector, "skip_compare"):
        collector.skip_compare += ("stderr",)
        collector.sanitize_patterns.update({ADDRESS.pattern: "", r"\bT_[0-9a-f]+": "T_"})
