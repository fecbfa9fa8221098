import numpy as np
import pytest
from scipy import integrate, special

from paperlib import prob_best


def by_adaptive_quadrature(means, sds):
    def integrand(x):
        z = (x - means) / sds
        log_cdfs = special.log_ndtr(z)
        return np.exp(log_cdfs.sum() - log_cdfs - z**2 / 2) / (sds * np.sqrt(2 * np.pi))

    low, high = (means - 8 * sds).max(), (means + 8 * sds).max()
    breaks = np.concatenate([means + step * sds for step in (-8, 0, 8)])
    return integrate.quad_vec(
        integrand, low, high, points=breaks[(low < breaks) & (breaks < high)], epsabs=1e-8
    )[0]


@pytest.mark.parametrize("n_arms", [2, 3, 6, 20, 50])
@pytest.mark.parametrize("spread", [1, 10, 1_000])
def test_agrees_with_adaptive_quadrature(n_arms, spread):
    rng = np.random.default_rng([n_arms, spread])
    for _ in range(3):
        sds = spread ** rng.random(n_arms)
        means = sds * rng.normal(size=n_arms) * rng.uniform(0, 2)
        assert prob_best(means, sds) == pytest.approx(by_adaptive_quadrature(means, sds), abs=1e-5)


@pytest.mark.parametrize("position", np.arange(0, 6.1, 0.25))
def test_a_point_among_49_like_arms(position):
    # The hardest case for the tails: whatever is cut from each adds up 49 times.
    found = prob_best([position] + [0] * 49, [0] + [1] * 49)[0]
    assert found == pytest.approx(special.ndtr(position) ** 49, abs=1e-5)


@pytest.mark.parametrize(("offset", "scale"), [(2.0**40, 1), (-1e9, 1), (0, 1e-200), (0, 1e200)])
def test_offset_and_scale_do_not_matter(offset, scale):
    means, sds = np.array([0, 0.25, 0.5, -1]), np.array([1, 0.01, 0.3, 10])
    moved = prob_best(offset + scale * means, scale * sds)
    assert moved == pytest.approx(by_adaptive_quadrature(means, sds), abs=1e-5)


def test_point_masses_share_ties():
    assert prob_best([1, 1, 0, 1], 0) == pytest.approx([1 / 3, 1 / 3, 0, 1 / 3])
    assert prob_best([0, 0, 0], [0, 0, 1]) == pytest.approx([0.25, 0.25, 0.5], abs=1e-5)
    assert prob_best([1e308, -1e308], 1).tolist() == [1, 0]


@pytest.mark.parametrize(
    ("means", "sds", "message"),
    [
        ([0, np.nan], 1, r"means\[1\] is nan"),
        ([0, 1], [1, -1], r"sds\[1\] is -1"),
        ([0, 1], [1, 1, 1], r"shape \(3,\), and means has \(2,\)"),
        ([], 1, "a number an arm"),
        ("ab", 1, "array of numbers"),
        ([[0, 1], [2, np.inf]], 1, r"means\[1, 1\] is inf"),
    ],
)
def test_bad_input(means, sds, message):
    with pytest.raises(ValueError, match=message):
        prob_best(means, sds)


def test_leading_axes_and_arms_that_are_not_active():
    rng = np.random.default_rng(0)
    means, sds = rng.normal(size=(2, 3, 5)), np.array([1, 0.5, 2, 1, 0.1])
    active = (rng.random(means.shape) < 0.6) | (np.arange(5) == 2)
    found = prob_best(np.where(active, means, np.nan), sds, active)
    assert (found[~active] == 0).all()
    for row in np.ndindex(2, 3):
        expected = by_adaptive_quadrature(means[row][active[row]], sds[active[row]])
        assert found[row][active[row]] == pytest.approx(expected, abs=1e-5)
    with pytest.raises(ValueError, match=r"active\[1\] is False for every arm"):
        prob_best(np.zeros((2, 2)), 1, [[True, False], [False, False]])
    with pytest.raises(ValueError, match=r"active is \[0, 1\]"):
        prob_best([0, 1], 1, [0, 1])
