import numpy as np
import pytest

from paperlib.studies import verdicts
from paperlib.studies.verdicts import Condition, Verdict

HOLDS, FAILS, UNCLEAR = (
    Condition("a", -3, 1),
    Condition("b", -3, 1, above=True),
    Condition("c", -1, 1),
)


@pytest.mark.parametrize(
    ("conditions", "verdict"),
    [
        ([HOLDS, HOLDS], "reproduced"),
        ([HOLDS, FAILS, UNCLEAR], "not reproduced"),
        ([HOLDS, UNCLEAR], "inconclusive"),
        ([Condition("d", 5, 1, limit=7)], "reproduced"),
        ([Condition("d", 5, 1, limit=7)] * 2, "inconclusive"),  # two intervals must each be wider
        ([Condition("e", -3, np.nan)], "inconclusive"),
        ([], "not tested"),
    ],
)
def test_the_rule(conditions, verdict):
    assert Verdict("claim", "B.2", conditions, "none").outcome == verdict


def test_a_row_has_its_variants_beneath_and_a_link_to_its_evidence():
    verdict = Verdict("Wins", "B.2", [FAILS], "a", remark="Few.", beneath={"if warm": [UNCLEAR]})
    row = verdict.row() | {"links": ["03_a.ipynb#b"]}
    assert "if warm, inconclusive" in row["evidence"]
    assert (
        verdicts.as_markdown([row], "x/")
        .splitlines()[2]
        .endswith("| Few. See [chapter 03](x/03_a.ipynb#b). |")
    )


def test_a_verdict_shows_the_condition_that_decides_it():
    for conditions, label in ([HOLDS, FAILS, UNCLEAR], "b "), ([UNCLEAR, HOLDS], "c "):
        assert Verdict("", "", conditions, "").row()["verdict_by"].startswith(label)


def test_each_row_keeps_its_own_verdicts_and_one_without_a_second_gets_a_dash():
    rows = [
        Verdict("Wins", "B.2", [FAILS], "", closest=[UNCLEAR]).row(),
        Verdict("Wins", "B.2", [FAILS], "", closest=[HOLDS]).row(),  # as in an older folder
        Verdict("Grows", "A.2", [], "", beneath={"if bold": [FAILS]}, proved_for="κ₂").row(),
    ]
    fails = "**not reproduced** (b -3.000 [-4.960, -1.040], claimed above 0)"
    assert verdicts.as_markdown(rows).splitlines() == [
        "| Claim | Source | Our default reading | Closest reading |",
        "| --- | --- | --- | --- |",
        f"| Wins | B.2 | {fails} | **inconclusive** (c -1.000 [-2.960, 0.960], claimed below 0) |",
        f"| Wins | B.2 | {fails} | **reproduced** (a -3.000 [-4.960, -1.040], claimed below 0) |",
        "| Grows | A.2 | **proved for κ₂** | – |",
        "",
        verdicts.NUMBERS_HELP,
        "",
        verdicts.CLOSEST_HELP,
    ]
    assert "Closest reading, reproduced: a -3" in rows[1]["evidence"]
    assert "Variant if bold, not reproduced" in rows[2]["evidence"]


def test_the_bootstrap_finds_a_medians_standard_error():
    noise = np.random.default_rng(0).normal(size=4_000)
    found = verdicts.bootstrap(lambda runs: np.median(runs, axis=-1), noise)
    assert found == pytest.approx(np.sqrt(np.pi / 2 / 4_000), rel=0.2)
