"""The documentation's examples run as printed."""

import re
import shlex
import shutil
from pathlib import Path

import pandas as pd
import pytest

import paperlib
from paperlib.tools.cli import main

ROOT = Path(__file__).parents[2]
PAGES = {
    path.name: path.read_text(encoding="utf-8")
    for path in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
}
# An example that needs what a test lacks, such as a cluster, goes under this comment.
NOT_RUN = "<!-- not run -->"
PYTHON = re.compile(rf"(?<!{NOT_RUN}\n)^```python\n(.*?)^```", re.M | re.S)
ANALYZE = re.compile(r"^\$ paperlib (analyze [^\n]*)\n(.*?)^```", re.M | re.S)


@pytest.fixture(autouse=True)
def beside_the_examples(tmp_path, monkeypatch):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize("name", [name for name in PAGES if PYTHON.search(PAGES[name])])
def test_python_examples_run_in_order(name):
    namespace = {"__name__": "__main__"}
    for block in PYTHON.finditer(PAGES[name]):
        lines_above = "\n" * PAGES[name].count("\n", 0, block.start(1))
        exec(compile(lines_above + block[1], name, "exec"), namespace)


@pytest.mark.parametrize("example", ANALYZE.findall("\n".join(PAGES.values())))
def test_analyze_prints_what_is_shown(example, capsys):
    command, shown = example
    assert main(shlex.split(command)) == 0
    assert capsys.readouterr().out == shown


def test_the_reference_names_the_whole_interface():
    missing = [name for name in paperlib.__all__ if not re.search(rf"`{name}\b", PAGES["api.md"])]
    assert missing == []


def test_each_claim_is_scored_once():
    assert pd.read_csv(ROOT / "figures" / "claims.csv").claim.is_unique
