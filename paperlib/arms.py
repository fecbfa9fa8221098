"""What the arms pay.

A set of arms has `means`, `sds` and `labels`, and gives a run two things: `draw_means` once, then
`draw_rewards` for each block of rounds, as a table of what every arm would pay in every round.
A round uses one random number for all arms, which is harmless because only one is ever seen.
"""

from collections.abc import Hashable, Mapping, Sequence
from typing import Any, NamedTuple, TypeAlias

import numpy as np
import pandas as pd
from numpy.random import Generator
from numpy.typing import ArrayLike

from paperlib import checks
from paperlib.checks import LARGEST_REWARD, Floats

_REWARD_RANGE = {"above": -LARGEST_REWARD, "below": LARGEST_REWARD}
EachArm: TypeAlias = ArrayLike | Mapping[Any, float]  # a list, or a dict or a Series by label
Labels: TypeAlias = Sequence[Hashable] | None


class Payouts(NamedTuple):
    """Arm a would pay scale[a] × noise[a, i] + shift[a] in round i. One row of noise serves all."""

    noise: Floats
    scale: Floats
    shift: Floats


class Arms:
    """What all sets of arms share."""

    sds: Floats
    has_given_order = True  # False where we put the arms in order, and not the user

    def __init__(self, means: EachArm, labels: Labels = None, **limits: float) -> None:
        means, labels = _with_labels("means", means, labels)
        means = checks.numbers("means", means, **limits)
        if len(means) < 2:
            raise ValueError(f"means is {means.tolist()}; a bandit needs at least two arms")
        self.means = means
        self.labels = list(range(len(means)) if labels is None else labels)
        if len(self.labels) != len(means):
            raise ValueError(f"labels is {labels!r}; give one for each of the {len(means)} arms")

    def __repr__(self) -> str:
        means, sds = (", ".join(f"{x:g}" for x in values) for values in (self.means, self.sds))
        return f"<{type(self).__name__} arms: means {means}; sds {sds}>"

    def draw_means(self, rng: Generator) -> Floats:
        return self.means

    def draw_rewards(self, rng: Generator, means: Floats, progress: Floats) -> Floats:
        """Arms × rounds. `means` has a row an arm; `progress` goes from 0 to 1 over the horizon."""
        raise NotImplementedError

    def payouts(self, rng: Generator, means: Floats, rounds: range, horizon: int) -> Payouts:
        progress = np.arange(rounds.start, rounds.stop, dtype=float) * (1 / horizon)
        table = self.draw_rewards(rng, means[:, None], progress)
        return Payouts(table, np.ones(len(means)), np.zeros(len(means)))

    def refuse_unknown_gaps(self) -> None:
        """Regret is scored on the means that a run starts with, so their gaps must not change."""
        if not all(x.__module__ == __name__ for x in (self.draw_rewards, self.payouts)):
            raise TypeError(
                f"{type(self).__name__} draws its own rewards, so we cannot know which arm is best "
                "in each round, and cannot score regret; give Sampled or Resampled for rewards of "
                "another shape, and Drifting for a trend that all arms share"
            )

    def pay_like(self, other: "Arms") -> bool:
        """Whether both have the same means and sds, and pay alike on the same random numbers."""

        def sample(arms: Arms) -> Floats:
            rng = np.random.default_rng(0)
            noise, scale, shift = arms.payouts(rng, arms.draw_means(rng), range(1000), 1000)
            return np.c_[arms.means, arms.sds, scale[:, None] * noise + shift[:, None]]

        ours, theirs = sample(self), sample(other)
        return ours.shape == theirs.shape and np.allclose(ours, theirs, 1e-9, 0, equal_nan=True)


def _with_labels(name: str, values: Any, labels: Labels) -> tuple[Any, Labels]:
    """The values in the order of `labels`, which are by default the values' own."""
    if isinstance(labels, set | frozenset):
        raise ValueError("labels is a set, which has no order; give a dict from label to value")
    if labels is None:
        is_column = checks.may_be_rows(values) and values.name is not None
        labels = None if is_column else checks.labels_of(values)
        if labels is None:
            return values, None
    arms = list(labels)
    return checks.in_order(name, _unless_rows(values, arms, labels), arms), arms


def _unless_rows(values: Any, arms: list[Hashable], labels: Any, means: Any = None) -> Any:
    """A Series is a list if it shares its rows with the labels or means, or just numbers them."""
    if not isinstance(values, pd.Series):
        return values
    columns = [labels, means] if checks.may_be_rows(values) else [labels]
    is_paired = any(isinstance(x, pd.Series) and values.index.is_(x.index) for x in columns)
    is_plain = checks.are_numbered(values.index) and set(values.index) != set(arms)
    return values.tolist() if is_paired or is_plain else values


class Gaussian(Arms):
    """Normal rewards, with one `sd` or one an arm."""

    def __init__(self, means: EachArm, sd: EachArm, *, labels: Labels = None) -> None:
        super().__init__(means, labels, **_REWARD_RANGE)
        sd = _unless_rows(sd, self.labels, labels, means)
        self.sds = checks.one_or_each("sd", sd, self.labels, at_least=0, below=LARGEST_REWARD)

    def draw_rewards(self, rng: Generator, means: Floats, progress: Floats) -> Floats:
        rewards = self.sds[:, None] * rng.standard_normal(len(progress))
        rewards += means
        return rewards

    def payouts(self, rng: Generator, means: Floats, rounds: range, horizon: int) -> Payouts:
        if type(self).draw_rewards is not Gaussian.draw_rewards:
            return super().payouts(rng, means, rounds, horizon)
        return Payouts(rng.standard_normal((1, len(rounds))), self.sds, means)  # spares the table


class RandomGaussian(Gaussian):
    """Normal rewards whose means are drawn afresh in each run, from N(0, `spread`²)."""

    def __init__(self, n_arms: int, spread: float, sd: EachArm = 1.0) -> None:
        super().__init__(np.zeros(checks.whole_number("n_arms", n_arms, at_least=2)), sd)
        self.spread = checks.number("spread", spread, at_least=0, below=LARGEST_REWARD)

    def __repr__(self) -> str:
        sds = ", ".join(f"{sd:g}" for sd in dict.fromkeys(self.sds))
        return (
            f"<{len(self.means)} RandomGaussian arms: means from N(0, {self.spread:g}²); sd {sds}>"
        )

    def draw_means(self, rng: Generator) -> Floats:
        return self.spread * rng.standard_normal(len(self.means))


class Bernoulli(Arms):
    """Rewards of 1 with probability `means`, and 0 otherwise."""

    def __init__(self, means: EachArm, *, labels: Labels = None) -> None:
        super().__init__(means, labels, at_least=0, at_most=1)
        self.sds = np.sqrt(self.means * (1 - self.means))

    def draw_rewards(self, rng: Generator, means: Floats, progress: Floats) -> Floats:
        return (rng.random(len(progress)) < means).astype(float)


class Bounded(Arms):
    """The proofs' setting, |r| ≤ `bound`: uniform on the widest range about the mean that fits."""

    def __init__(self, means: EachArm, bound: float = 1.0) -> None:
        self.bound = checks.number("bound", bound, above=0, below=LARGEST_REWARD)
        super().__init__(means, at_least=-bound, at_most=bound)
        self.sds = (self.bound - np.abs(self.means)) / np.sqrt(3)

    def draw_rewards(self, rng: Generator, means: Floats, progress: Floats) -> Floats:
        return means + (self.bound - np.abs(means)) * (2 * rng.random(len(progress)) - 1)


class Resampled(Arms):
    """Rewards drawn with replacement from a finished test: `{label: that arm's rewards}`."""

    def __init__(self, rewards: Mapping[Any, ArrayLike]) -> None:
        if (labels := checks.labels_of(rewards)) is None:
            raise ValueError(
                f"rewards is a {type(rewards).__name__}; give a dict from each arm's label to its "
                "rewards, or use Resampled.from_log(log)"
            )
        self.pools = [
            checks.numbers(f"rewards[{label!r}]", pool, **_REWARD_RANGE)
            for label, pool in rewards.items()
        ]
        super().__init__(np.array([pool.mean() for pool in self.pools]), labels)
        self.sds = np.array([pool.std() for pool in self.pools])

    @classmethod
    def from_log(cls, log: pd.DataFrame) -> "Resampled":
        """The arms that were pulled in `log`, a table with the columns `arm` and `reward`."""
        for column in ("arm", "reward"):
            if column not in log or log[column].isna().any():
                raise ValueError(f"the log needs a full {column!r} column; read it with read_log")
        by_arm = log.groupby("arm", observed=True)["reward"]
        arms = cls({label: rewards.to_numpy() for label, rewards in by_arm})
        arms.has_given_order = checks.are_numbered(arms.labels)
        return arms

    def draw_rewards(self, rng: Generator, means: Floats, progress: Floats) -> Floats:
        position = rng.random(len(progress))
        rewards = np.array([pool[(position * len(pool)).astype(int)] for pool in self.pools])
        return rewards + (means - self.means[:, None])


class Sampled(Arms):
    """Rewards from frozen scipy distributions, one an arm, such as `scipy.stats.lognorm(1)`."""

    def __init__(
        self, distributions: Sequence[Any] | Mapping[Any, Any], *, labels: Labels = None
    ) -> None:
        distributions, labels = _with_labels("distributions", distributions, labels)
        self.distributions = list(distributions) if np.iterable(distributions) else [distributions]
        means = [_mean_of(arm, each) for arm, each in enumerate(self.distributions)]
        super().__init__(np.array(means), labels)
        self.sds = np.array([each.std() for each in self.distributions])

    def draw_rewards(self, rng: Generator, means: Floats, progress: Floats) -> Floats:
        position = np.maximum(rng.random(len(progress)), 2.0**-54)  # at 0 the quantile is no reward
        rewards = np.array([each.ppf(position) for each in self.distributions])
        return rewards + (means - self.means[:, None])


def _mean_of(arm: int, distribution: Any) -> float:
    try:
        mean, _ = float(distribution.mean()), distribution.ppf
    except (AttributeError, TypeError):
        raise TypeError(
            f"distributions[{arm}] is {distribution!r}; give a list with one frozen scipy "
            "distribution an arm, such as scipy.stats.lognorm(1)"
        ) from None
    if not abs(mean) < LARGEST_REWARD:
        raise ValueError(
            f"distributions[{arm}] has no finite mean (scipy gives {mean}), so there is no best "
            "arm and no regret; check its parameters, or give a distribution with lighter tails"
        )
    return mean


class Drifting(Arms):
    """`arms` whose means all rise together, linearly, by `total` over the horizon."""

    def __init__(self, arms: Arms, total: float) -> None:
        super().__init__(arms.means, arms.labels)
        self.arms, self.sds, self.has_given_order = arms, arms.sds, arms.has_given_order
        self.total = checks.number("total", total, **_REWARD_RANGE)
        if isinstance(arms, Bernoulli):
            checks.numbers("(means + total)", arms.means + total, at_least=0, at_most=1)
        if isinstance(arms, Bounded):
            checks.numbers("|means + total|", np.abs(arms.means + total), at_most=arms.bound)

    def __repr__(self) -> str:
        return f"<{repr(self.arms)[1:-1]}; drifting by {self.total:g}>"

    def refuse_unknown_gaps(self) -> None:
        super().refuse_unknown_gaps()
        self.arms.refuse_unknown_gaps()

    def draw_means(self, rng: Generator) -> Floats:
        return self.arms.draw_means(rng)

    def draw_rewards(self, rng: Generator, means: Floats, progress: Floats) -> Floats:
        return self.arms.draw_rewards(rng, means + self.total * progress, progress)
