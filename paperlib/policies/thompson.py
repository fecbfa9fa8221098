"""Thompson sampling and the uniform A/B test, on sample averages.

The belief is N(r̄, κ² sd² / n). Thompson sampling sets π = (1 − γ) P(largest) + γ / K, or with
a floor f for each arm, π = (1 − Σ f) P(largest) + f. The A/B test keeps π = 1 / K.
"""

import copy
import math
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Self

import numpy as np

from paperlib import checks
from paperlib.arms import EachArm
from paperlib.checks import LARGEST_REWARD, Floats
from paperlib.policies import steps
from paperlib.policies.agent import Agent
from paperlib.policies.base import BuiltIn, share
from paperlib.policies.jit import inlined
from paperlib.policies.quadrature import believe
from paperlib.policies.state import ArmStates, Run, Slots, arm_record

# Several times the error that the old and the new integral can have in one arm.
_QUADRATURE_SLACK = 1e-4


THOMPSON_ARM = arm_record(
    has_news=bool,  # pulled since its standard error was worked out
    known_sd=float,
    seen_estimate=float,  # the belief behind π, where π is deferred
    seen_sd=float,
)


class ThompsonRule(NamedTuple):
    first_pulls_each: int
    knows_sd: bool
    pools: bool
    allocates: bool = False  # False for the A/B test
    gamma: float = 0.0
    warmup: int = 0
    kappa: float = 1.0

    @property
    def arm_type(self) -> np.dtype:
        return THOMPSON_ARM

    @property
    def zero_means_dropped(self) -> bool:
        return self.gamma > 0 or not self.allocates

    def observe(self, run: Run, arms: ArmStates, pulled: int, reward: float) -> None:
        arms[pulled].has_news = True

    def decide(self, run: Run, arms: ArmStates, slots: Slots) -> None:
        if self.knows_sd:
            for arm in arms:
                if arm.has_news:
                    steps.believe_in_average(arm, arm.known_sd**2)
            run.has_belief = True
        else:
            run.has_belief = steps.believe_in_averages(arms, self.pools)
        if self.kappa != 1:
            for arm in arms:
                arm.belief_sd = self.kappa * arm.sigma
        if run.has_belief and self.allocates and not run.defers:
            _share_out(run, arms, slots, self.gamma)

    def before_draw(self, draw: float, run: Run, arms: ArmStates, slots: Slots) -> None:
        """Save time by working out a new π only if it could change which arm `draw` picks.

        `draw` is the uniform number of this round, and π dates from some earlier belief.
        No event's probability has moved by more than √(KL / 2) since then (Pinsker), and between
        normals 2 KL ≤ (Δμ / σ)² + (σ′/σ − σ/σ′)².
        """
        if not (run.defers and run.has_belief and self.allocates):
            return
        twice_kl, edge, margin = 0.0, 0.0, 1.0
        for a in range(len(arms)):
            arm = arms[a]
            if arm.estimate != arm.seen_estimate or arm.belief_sd != arm.seen_sd:
                move = (arm.estimate - arm.seen_estimate) / arm.seen_sd
                ratio = arm.belief_sd / arm.seen_sd
                twice_kl += move**2 + (ratio - 1 / ratio) ** 2
            if a > 0:
                margin = min(margin, abs(draw - edge))
            edge += arm.pi
        if not margin > math.sqrt(twice_kl) / 2 + _QUADRATURE_SLACK * len(arms):  # true of NaN too
            _share_out(run, arms, slots, self.gamma)
            for arm in arms:
                arm.seen_estimate, arm.seen_sd = arm.estimate, arm.belief_sd


@inlined
def _share_out(run: Run, arms: ArmStates, slots: Slots, gamma: float) -> None:
    believe(arms, arms["pi"], slots)
    if gamma > 0:
        steps.mix_in_floor(run, arms, gamma)
    else:
        steps.add_own_floors(arms)


@dataclass(frozen=True, repr=False)
class _OnAverages(BuiltIn):
    sd: EachArm | str | None = field(default=None, hash=False)  # a dict has no hash

    def __post_init__(self) -> None:
        super().__post_init__()
        self.__setstate__(vars(self))

    def __setstate__(self, settings: dict[str, Any]) -> None:
        """Keep the numbers for each arm in a tuple or a dict of our own, which can be compared."""
        vars(self).update(settings)
        for name in settings.keys() & {"sd", "gamma"}:
            if checks.labels_of(settings[name]):
                kind = checks.ByRowOrLabel if checks.may_be_rows(settings[name]) else dict
                vars(self)[name] = kind((label, float(x)) for label, x in settings[name].items())
            elif np.ndim(settings[name]):
                vars(self)[name] = tuple(np.asarray(settings[name], float).tolist())

    def _for_arms(self, labels: Sequence[Hashable]) -> Self:
        policy = copy.copy(self)
        given = {name: vars(self)[name] for name in vars(self).keys() & {"sd", "gamma"}}
        policy.__setstate__({name: checks.in_order(name, x, labels) for name, x in given.items()})
        return policy

    def _rule(self) -> ThompsonRule:
        if self.sd is None or isinstance(self.sd, str):
            if self.sd not in (None, "per_arm"):
                raise ValueError(f"sd is {self.sd!r}; give a number, one an arm, None or 'per_arm'")
            return ThompsonRule(2, knows_sd=False, pools=self.sd is None)
        _as_given("sd", self.sd, at_least=0, below=LARGEST_REWARD)
        return ThompsonRule(1, knows_sd=True, pools=False)

    def _agent(self, n_arms: int, horizon: int, takes_turns: bool) -> Agent:
        agent = Agent(self._rule(), n_arms, horizon, takes_turns)
        agent.arms["seen_estimate"] = np.nan
        if not isinstance(self.sd, str | None):
            agent.arms["known_sd"] = checks.one_or_each("sd", self.sd, range(len(agent.arms)))
        return agent


def _as_given(name: str, values: Any, **limits: float) -> Floats:
    """The checked numbers, before we know the arms."""
    labels = checks.labels_of(values) or range(np.size(values))
    return checks.one_or_each(name, values, labels, **limits)


def refuse_lists(policy: object, labels: Sequence[Hashable], sds: Sequence[float] = ()) -> None:
    """Refuse a list of floors or sds, for arms that the user has not put in an order.

    A list that equals the arms' own `sds` is let through, since it must be in their order.
    """
    for name, values in vars(policy).items() if isinstance(policy, _OnAverages) else ():
        if name in ("sd", "gamma") and isinstance(values, tuple) and values != tuple(sds):
            example = ", ".join(f"{label!r}: ..." for label in labels)
            raise ValueError(
                f"{name} is the list {list(values)}, and nothing says which arm each value is for; "
                f"give the values by label, as in {name}={{{example}}}"
            )


@dataclass(frozen=True, repr=False)
class Thompson(_OnAverages):
    """Gaussian Thompson sampling on sample averages.

    `sd` is the rewards' known sd (one, or one an arm), None for the pooled sample sd, or
    "per_arm" for each arm's own. `gamma` is the share of even exploration, or each arm's own floor,
    as in {"control": 0.25, "new": 0.04}. For `warmup` rounds after the first pulls, every arm
    counts as equally likely best. `kappa` widens the belief, as in DATS.
    """

    gamma: EachArm = field(default=0.0, hash=False)
    warmup: int = field(default=0, kw_only=True)
    kappa: float = field(default=1.0, kw_only=True)

    def _rule(self) -> ThompsonRule:
        gamma, warmup = 0.0, checks.whole_number("warmup", self.warmup)
        if not (np.ndim(self.gamma) or checks.labels_of(self.gamma)):  # type: ignore[arg-type]
            gamma = share("gamma", self.gamma)
        elif (whole := _as_given("gamma", self.gamma, at_least=0).sum()) > 1 + 1e-9:
            raise ValueError(f"the floors in gamma sum to {whole:g}; give at most 1 in all")
        kappa = checks.number("kappa", self.kappa, above=0, below=1e30)
        return super()._rule()._replace(allocates=True, gamma=gamma, warmup=warmup, kappa=kappa)

    def start(self, n_arms: int, horizon: int) -> Agent:
        agent = self._agent(n_arms, horizon, takes_turns=True)
        if np.iterable(self.gamma):
            agent.arms["floor"] = checks.one_or_each("gamma", self.gamma, range(len(agent.arms)))
        return agent


class Uniform(_OnAverages):
    """An A/B test: π = 1/K throughout, and Thompson sampling's belief for the stop rule."""

    def start(self, n_arms: int, horizon: int) -> Agent:
        return self._agent(n_arms, horizon, takes_turns=False)
