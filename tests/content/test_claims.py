"""Every scored claim is reproduced on data where it is true, and not where it is false."""

import ast
from types import SimpleNamespace

import nbformat
import numpy as np
import pandas as pd
import pytest
from cells import NOTEBOOKS, is_set_up
from scipy import stats

from paperlib.studies.verdicts import Verdict

YES, NO = "reproduced", "not reproduced"


def defined_in(number):
    """What a notebook imports, and what its cells "measures" and "conditions" define."""
    [path] = [path for path in NOTEBOOKS if path.name.startswith(number)]
    namespace = {}
    for cell in nbformat.read(path, 4).cells:
        if cell.id in ("measures", "conditions"):
            exec(cell.source, namespace)
        elif is_set_up(cell):
            lines = ast.parse(cell.source).body
            imports = [line for line in lines if isinstance(line, ast.Import | ast.ImportFrom)]
            exec("\n".join(map(ast.unparse, imports)), namespace)
    return SimpleNamespace(**namespace)


@pytest.fixture
def runs():
    rng = np.random.default_rng(0)

    def runs(regret=100, stop=100, correct=100, count=2_000):
        means = {"regret": regret, "stop_time": stop, "time_to_correct_stop": correct}
        return pd.DataFrame({name: rng.normal(mean, 5, count) for name, mean in means.items()})

    return runs


def outcomes(*claims):
    return [Verdict("", "", conditions, "").outcome for conditions in claims]


@pytest.mark.parametrize(
    ("average", "weighted", "expected"),
    [
        ((-0.3, 25), (0, 4), [YES, YES]),
        ((0, 25), (0, 4), [NO, YES]),  # no bias
        ((-0.3, 1e12), (0, 4), [NO, YES]),  # normal
        ((-0.3, 25), (-0.3, 4), [YES, NO]),  # the bias stays
        ((-0.3, 25), (0, 1e12), [YES, NO]),  # nearer to normal
    ],
)
def test_the_toy_claims(average, weighted, expected):
    rng = np.random.default_rng(0)

    def sample(mean, shape):  # its skew is −2 / √shape
        return mean - (rng.gamma(shape, size=100_000) - shape) / np.sqrt(shape)

    errors = {"Sample average": sample(*average), "IPW": sample(*weighted), "DR": sample(*weighted)}
    toy = defined_in("01")
    tests = toy.biased_and_skewed, toy.unbiased_but_less_normal
    assert outcomes(*(test(pd.DataFrame(errors), 0.05) for test in tests)) == expected


@pytest.mark.parametrize("number", ["03", "05"])
@pytest.mark.parametrize(
    ("dats", "ucb", "expected"),
    [
        ({"regret": 90, "stop": 90, "correct": 90}, 100, [YES, YES]),
        ({"regret": 90, "stop": 90, "correct": 90}, 80, [NO, YES]),
        ({"regret": 90, "stop": 90, "correct": 200}, 100, [YES, NO]),  # it stops on wrong arms
        ({"regret": 110, "stop": 110, "correct": 110}, 200, [NO, NO]),
    ],
)
def test_the_abstracts_claims(runs, number, dats, ucb, expected):
    found = {("here", "TS"): runs(), ("here", "UCB"): runs(ucb), ("here", "DATS"): runs(**dats)}
    chapter = defined_in(number)
    tests = chapter.lower_regret, chapter.finds_sooner
    assert outcomes(*(test(found, "DATS", "TS") for test in tests)) == expected


@pytest.mark.parametrize(
    ("adaptive", "plain", "expected"),
    [
        ([80, 81, 82], [150, 110, 105], [YES, YES, YES, YES]),
        ([30, 60, 90], [150, 110, 105], [NO, YES, YES, YES]),
        ([80, 81, 82], [105, 115, 150], [YES, NO, YES, YES]),  # the default is the best
        ([60, 61, 62], [90, 80, 70], [YES, NO, YES, YES]),  # they do not trail
        ([80, 81, 82], [200, 170, 160], [YES, YES, NO, YES]),
        ([120, 121, 122], [150, 110, 105], [YES, YES, YES, NO]),
    ],
)
def test_the_sensitivity_claims(runs, adaptive, plain, expected):
    b2 = defined_in("04")
    grid = {name: [runs(x, x, x) for x in adaptive] for name in ("DATS", "DATS-clipping")}
    grid |= {name: [runs(x, x, x) for x in plain] for name in ("TS-IPW", "TS-DR")}
    grid |= {"TS": [runs()], "UCB": [runs()]}
    claims = b2.less_sensitive(grid), b2.trail_until_tuned(grid), b2.compete(grid, 0.2)
    assert outcomes(*claims, b2.beat_the_tuned(grid)) == expected


def test_luck_is_not_taken_for_the_gain_of_tuning(runs):
    settings = [runs(count=200) for _ in range(200)]
    assert min(table.regret.mean() for table in settings) < 99.3
    assert defined_in("04").tuned(settings).mean() == pytest.approx(100, abs=0.7)


def committed(name, *index):
    return pd.read_csv(NOTEBOOKS[0].parents[1] / "figures" / f"{name}.csv", index_col=list(index))


def test_the_committed_results_bear_out_the_advice():
    table = committed("guarded_patterns", "allocation", "pattern")
    even, protected, greedy = (
        table.loc[x] for x in ("Even split", "Protected control", "Floor 0.1")
    )
    for pattern in "One winner among four", "One winner among ten":
        assert protected.power[pattern] == table.power.xs(pattern, level="pattern").max()
        assert protected.power[pattern] > even.power_high[pattern]
        assert protected.regret_high[pattern] < 1
    for pattern in "Two arms", "A harmful treatment":
        assert even.power_high[pattern] >= table.power.xs(pattern, level="pattern").max()
        assert even.power[pattern] > protected.power[pattern]
    assert even.power_low["A harmful treatment"] > protected.power_high["A harmful treatment"]
    alike = "Several similar winners"
    assert protected.regret[alike] > 0.95 and protected.power[alike] < even.power_high[alike]
    assert greedy.regret.sort_index().equals(table.regret.groupby("pattern").min())


def test_the_planned_even_split_follows_the_textbook_formula():
    even = committed("yours_rounds", "policy").loc["Even split"]
    stderr = np.sqrt(even["round"] ** -1.0 * 4 * (0.05 * 0.95 + 0.055 * 0.945))
    formula = stats.norm.cdf(0.005 / stderr - 2.394)
    assert even.textbook.to_numpy() == pytest.approx(formula, abs=1e-4)
    assert (abs(even.power - formula) < 3 * np.sqrt(formula * (1 - formula) / 200)).all()
