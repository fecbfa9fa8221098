"""The documentation's examples run as printed."""

import pkgutil
import re
import shlex
import shutil
from pathlib import Path

import pandas as pd
import pytest

import paperlib
from paperlib import theory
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


def test_the_index_has_every_numbered_part_of_the_supplement_and_its_functions_exist():
    rows = [line.split("|") for line in PAGES["paper_index.md"].splitlines() if line[:1] == "|"]
    parts = [row[1].strip() for row in rows]
    numbered = [part for part in parts if re.fullmatch(r"\(\d\)|Lemma \d|B.*Figure \d", part)]
    assert [part[-3:] for part in numbered] == [
        *("a 1", "a 2", "(2)", "(3)", "(4)", "(5)", "(6)", "(7)", "a 3", "(8)", "e 3", "e 4")
    ]
    sizes = {"horizon": 100, "gamma": 0.1, "bound": 1, "gap": 1}
    known = {"lemma": theory.two_arms(**sizes), "theorem": theory.k_arms(**sizes, arms=3)}
    known |= {name: getattr(theory, name) for name in theory.__all__} | {"paperlib": paperlib}
    for name in re.findall("`(.*?)`", " ".join(row[3] for row in rows)):
        assert (pkgutil.resolve_name(name) if "studies" in name else eval(name, known)) is not None
