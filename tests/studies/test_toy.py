import numpy as np
import pytest

from paperlib import estimate
from paperlib.studies import distributions, toy


@pytest.mark.parametrize("horizon", [200, 1_001])
def test_the_compiled_runs_match_the_numpy_estimators(horizon):
    results = toy.simulate(horizon, runs=6, seed=2, exploit=0.8)
    for run in range(6):
        log = toy.log(run, horizon, seed=2, exploit=0.8)
        for name, method in zip(toy.ESTIMATORS, ["mean", "ipw", "dr", "adr"], strict=True):
            expected = estimate(log, method).iloc[1]
            assert results["estimate", name][run] == pytest.approx(expected.estimate)
            assert results["stderr", name][run] == pytest.approx(expected.stderr)


def test_closed_forms():
    limit = toy.limit_moments()
    assert limit.loc["Sample average", "mean"] == pytest.approx(-10 / (21 * np.sqrt(np.pi)))
    assert limit.loc["DR", ["mean", "variance"]].tolist() == pytest.approx([0, 34 / 9])
    # With nothing adaptive, every estimator is the mean of T/2 standard normals.
    assert toy.limit_moments(0.5).to_numpy() == pytest.approx(np.tile([0, 2, 0, 0], (4, 1)))


def test_the_simulation_approaches_the_closed_forms():
    found = distributions.moments(toy.simulate(2_000, 10_000, seed=0)["estimate"] * 2_000**0.5)
    assert (abs(found.estimate - toy.limit_moments().stack()) < found.high - found.low).all()
