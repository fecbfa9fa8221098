"""Let nbval overlook what `paperlib reproduce` strips from the committed outputs."""

from paperlib.runner.normalise import ADDRESS


def pytest_collectstart(collector):
    if hasattr(collector, "skip_compare"):
        collector.skip_compare += ("stderr",)
        collector.sanitize_patterns.update({ADDRESS.pattern: "", r"\bT_[0-9a-f]+": "T_"})
