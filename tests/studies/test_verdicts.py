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


def test_a_claim_is_scored_once_over_its_experiments_with_variants_beneath():
    rows = [
        Verdict("Wins", "B.2", [HOLDS], "a", remark="Few.", experiment="few").row()
        | {"links": ["03_a.ipynb#b"]},
        Verdict(
            "Wins", "B.2", [FAILS], "b", beneath={"if warm": [UNCLEAR]}, experiment="many"
        ).row(),
    ]
    [row] = verdicts.merged(rows)
    assert (row["verdict"], row["assumptions"]) == ("not reproduced", "a | b")
    assert (
        "Reproduced on few: a -3" in row["evidence"] and "if warm, inconclusive" in row["evidence"]
    )
    assert verdicts.as_markdown([row], "x/").splitlines()[-1] == (
        "| Wins | B.2 | **not reproduced** | Few. See [chapter 03](x/03_a.ipynb#b). |"
    )


def test_the_second_verdict_is_also_the_worst_and_a_claim_without_one_gets_a_dash():
    rows = verdicts.merged(
        [
            Verdict("Wins", "B.2", [FAILS], "").row(),  # as an older results folder has it
            Verdict("Wins", "B.2", [FAILS], "", closest=[UNCLEAR]).row(),
            Verdict("Wins", "B.2", [FAILS], "", closest=[HOLDS]).row(),
            Verdict("Grows", "A.2", [], "", beneath={"if bold": [FAILS]}, proved_for="κ₂").row(),
        ]
    )
    assert verdicts.as_markdown(rows).splitlines() == [
        "| Claim | Source | Our default reading | Closest reading | Note |",
        "| --- | --- | --- | --- | --- |",
        "| Wins | B.2 | **not reproduced** | **inconclusive** |  |",
        "| Grows | A.2 | **proved for κ₂** | – |  |",
        "",
        verdicts.CLOSEST_HELP,
    ]
    assert "Closest reading, reproduced: a -3" in rows[0]["evidence"]
    assert "Variant if bold, not reproduced" in rows[1]["evidence"]


def test_the_bootstrap_finds_a_medians_standard_error():
    noise = np.random.default_rng(0).normal(size=4_000)
    found = verdicts.lower("", noise, np.zeros(4_000), by_median=True)
    assert found.value == np.median(noise)
    assert found.stderr == pytest.approx(np.sqrt(np.pi / 2 / 4_000), rel=0.2)
