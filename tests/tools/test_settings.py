"""A file of settings, and a reader's own rivals."""

import re
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from test_book import dead_links, read

from paperlib import DATS, UCB, Gaussian, simulate
from paperlib.notebook.project import RunError
from paperlib.tools import settings
from paperlib.tools.cli import main
from paperlib.tools.plan import plan

ROOT = Path(__file__).parents[2]
EXAMPLE = ROOT / "examples" / "paper.yaml"
THEIRS = re.search(r"```python\n(.*?)```", (ROOT / "docs/report.md").read_text("utf-8"), re.S)[1]


@pytest.fixture
def planned(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def overrides(text, *names, encoding="utf-8", **typed):
        Path("paper.yaml").write_bytes(text.encode(encoding))
        jobs = plan(names, typed, settings=settings.read("paper.yaml"))
        return {job.path.stem[:2]: job.overrides for job in jobs}

    return overrides


def test_the_example_holds_our_own_values_and_all_that_we_assumed(planned):
    assert planned(EXAMPLE.read_text("utf-8")) == {"03": {}, "04": {}, "05": {}}
    given = settings.read(EXAMPLE)
    not_from_the_paper = {"seed", "quick", "out", "policy", "tolerance", "warmup_per_arm"}
    for job in plan([], {}, settings=given):
        left = job.cell.keys() - given.shared.keys() - given.sections[job.path].keys()
        assert {x for x in left - not_from_the_paper if not re.match("starts|other_", x)} == set()


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_section_wins_over_the_top_and_the_command_over_both(planned, encoding, capsys):
    text = "sds: [1e-1]\r\nkappa: 2\r\nsemisynthetic:\r\n  kappa: 3  # κ\r\n  seed: 4\r\nfigure4:"
    assert planned(text, encoding=encoding, seed="5") == {
        "03": {"sds": [0.1], "kappa": 3.0, "seed": 5},
        "04": {"kappa": 2.0, "seed": 5},
    }
    said = "sds goes to 03_semisynthetic. It is no parameter of 04_sensitivity.\n"
    assert capsys.readouterr().err == said
    assert planned(text, "sensitivity") == {"04": {"kappa": 2.0}}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("sensitivity:\nkapa: 1", "line 2: .*'kapa'.*kappa"),
        ("sensitivity:\n  sds: [1]", "line 2: .*'sds'.*04_sensitivity"),
        ("sensitivty:\n  sd: 1", "line 1: .*did you mean 'sensitivity'"),
        ("sensitivity:\n  sd: -1", "line 2: sd is -1"),
        ("sensitivity:\n  sd: 0,5", "line 2: .*0,5"),
        ("sensitivity:\n  means: [1, 1]", "line 2: .*means"),
        ("sensitivity:\n  sd: 1\n  sd: 2", "line 3: sd is given twice"),
        ("sensitivity:\nfigure4:", "line 2: 04_sensitivity has a section already"),
        ("sensitivity:\nts_policy: nowhere:TS", "line 2: .*nowhere"),
        ("sensitivity:\n\tsd: 1", "no YAML .*line 2"),
        ("# nothing", "has no settings"),
        ("kappa = 1", "line 1: write a name and its value"),
    ],
)
def test_a_slip_is_refused_with_its_place(planned, text, message):
    with pytest.raises(RunError, match=message):
        planned(text)


def test_the_reports_example_has_the_posterior_of_a_normal_prior():
    exec(THEIRS, theirs := {})
    agent = theirs["PriorTS"](4, sd=2).start_runs(2, 10, 1)
    agent.update(np.array([0]), np.array([6.0]))
    # N(3, 2) against N(0, 4), so the chance is Φ(3 / √6).
    assert agent.prob_best()[0, 0] == pytest.approx(0.889664, abs=1e-5)


def test_their_rivals_are_judged_and_the_folder_holds_that_run_alone(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delitem(sys.modules, "theirs", raising=False)
    Path("theirs.py").write_text(THEIRS, encoding="utf-8")
    Path("paper.yaml").write_text(
        "ts_policy: theirs:PriorTS(4)\nucb_policy: paperlib:UCB(50)\nhorizon: 300\nruns: 16\n"
        "warmup: 30\nsemisynthetic:\n  means: [0, 1, 0.2]\n  sds: [0.5]\n"
    )
    assert main(["reproduce", "-f", "paper.yaml", "--quick", "--out", "mine"]) == 0

    exec(THEIRS, theirs := {})
    ours, ts, ucb = (
        simulate(policy, Gaussian([0, 1, 0.2], 0.5), 300, 16).runs.regret.mean()
        for policy in (DATS(warmup=30), theirs["PriorTS"](4), UCB(50))
    )
    claims = pd.read_csv("mine/claims.csv").set_index("claim")
    assert "closest_reading" not in claims
    for name, regret in [("TS “PriorTS(4)”", ts), ("UCB “UCB(50)”", ucb)]:
        [row] = claims.filter(like=f"less regret than {name}", axis=0).itertuples()
        judged = re.search(r"([\d.]+) against ([\d.]+)", row.evidence).groups()
        assert [*map(float, judged)] == pytest.approx([ours, regret], abs=0.51)
    assert row.verdict == "reproduced"

    front = read(tmp_path / "mine" / "index.html").article
    assert "PriorTS(4)" in front.table.text and "means = [0.0, 1.0, 0.2]" in front.text
    chapter = read(tmp_path / "mine" / "executed" / "03_semisynthetic.html").article
    assert "the defaults, and may be false for this one" in chapter.text
    assert dead_links(tmp_path / "mine") == []
    pages = {path.stem for path in tmp_path.glob("mine/executed/*.html")}
    assert pages == {"index", "search", "03_semisynthetic"}
