"""Every scored claim is reproduced on data where it is true, and not where it is false."""

import ast
from types import SimpleNamespace

import nbformat
import numpy as np
import pandas as pd
import pytest
from cells import NOTEBOOKS, is_set_up

from paperlib.studies.verdicts import Verdict, ahead

YES, NO = "reproduced", "not reproduced"


def defined_in(number):
    """What a notebook imports, and what its cell "conditions" defines."""
    [path] = [path for path in NOTEBOOKS if path.name.startswith(number)]
    namespace = {}
    for cell in nbformat.read(path, 4).cells:
        if cell.id == "conditions":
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
    errors = pd.DataFrame(errors)
    claims = toy.biased_and_skewed(errors, 0.05), toy.unbiased_but_less_normal(errors, "DR", 0.05)
    assert outcomes(*claims) == expected


@pytest.mark.parametrize(
    ("dats", "ucb", "expected"),
    [
        ({"regret": 90, "stop": 90, "correct": 90}, 100, [YES, YES, YES]),
        ({"regret": 90, "stop": 90, "correct": 90}, 80, [YES, NO, YES]),
        ({"regret": 90, "stop": 90, "correct": 200}, 100, [YES, YES, NO]),  # it stops on wrong arms
        ({"regret": 110, "stop": 110, "correct": 110}, 200, [NO, YES, NO]),
    ],
)
def test_the_abstracts_claims(runs, dats, ucb, expected):
    found = {("here", "TS"): runs(), ("here", "UCB"): runs(ucb), ("here", "DATS"): runs(**dats)}
    rivals = ("TS", "regret"), ("UCB", "regret"), ("TS", "time_to_correct_stop")
    assert outcomes(*(ahead(found, "DATS", *rival) for rival in rivals)) == expected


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
    for ours, theirs in ("DATS", "TS-IPW"), ("DATS-clipping", "TS-DR"):
        claims = b2.less_sensitive(grid, ours), b2.trails_until_tuned(grid, theirs)
        claims += b2.competes(grid, theirs, 1.2), b2.beats_the_tuned(grid, ours)
        assert outcomes(*claims) == expected


def test_one_policys_failure_leaves_anothers_verdict(runs):
    means = {"DATS": [80, 81, 82], "DATS-clipping": [30, 60, 90]}
    means |= dict.fromkeys(["TS-IPW", "TS-DR"], (150, 110, 105))
    grid = {name: [runs(x, x, x) for x in each] for name, each in means.items()}
    claims = (defined_in("04").less_sensitive(grid, name) for name in ("DATS", "DATS-clipping"))
    assert outcomes(*claims) == [YES, NO]


def test_luck_is_not_taken_for_the_gain_of_tuning(runs):
    settings = [runs(count=200) for _ in range(200)]
    assert min(table.regret.mean() for table in settings) < 99.3
    assert defined_in("04").tuned(settings).mean() == pytest.approx(100, abs=0.7)
