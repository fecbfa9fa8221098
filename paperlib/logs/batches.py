"""The next batch's probabilities, worked out afresh from the log of the batches so far."""

from collections.abc import Hashable, Iterable
from contextlib import suppress
from typing import cast

import numpy as np
import pandas as pd

from paperlib import checks
from paperlib.checks import Flags
from paperlib.logs import Log, load
from paperlib.logs.checks.fit import misfit
from paperlib.logs.log import warn
from paperlib.logs.parsing.labels import look_up
from paperlib.logs.parsing.parse import NoRows
from paperlib.logs.parsing.table import listed
from paperlib.logs.reading import Source
from paperlib.policies import BuiltIn, Kind, Policy, kind_of
from paperlib.policies.agent import Agent
from paperlib.policies.thompson import refuse_lists
from paperlib.policies.ucb import UCBRule

INSTEAD = "give one of paperlib's policies that randomise, such as Thompson(gamma=0.5)"


def next_probabilities(
    policy: Policy,
    log: Source | Log | None,
    horizon: int,
    *,
    arms: Iterable[Hashable] | None = None,
    retired: Iterable[Hashable] = (),
) -> pd.Series:
    """The probabilities to draw the next batch's arms from, as a Series by label.

    `log` is whatever `estimate` takes, with every arm's probability, or None before the first
    batch. `horizon` is the number of rounds planned for the whole experiment. `arms` lists the
    labels, and may add an arm that the log lacks. By default they are those of the policy's floors,
    if it has them by label, and the answer keeps their order. The arms in `retired` get
    probability 0.

    Nothing is kept between calls. Each reward is scored with the probabilities that were logged
    for its round. An arm whose probability has fallen to 0 stays dropped, and the split is even
    until every other arm has had the policy's first pulls. Higher rewards count as better.
    """
    horizon = checks.whole_number("horizon", horizon, at_least=1)
    if kind_of(policy) is not Kind.BUILT_IN:
        raise TypeError(
            f"next_probabilities cannot serve {type(policy).__name__}, because it cannot tell "
            f"your own code of the logged probabilities, or of arms that come and go; {INSTEAD}"
        )
    named = next(filter(None, map(checks.labels_of, vars(policy).values())), None)
    history = _history(log, named if arms is None else _labels(arms))
    if isinstance(arms, set | frozenset | None) and not checks.are_numbered(history.labels):
        refuse_lists(policy, history.labels)
    agent = cast(BuiltIn, policy)._for_arms(history.labels).start(len(history.labels), horizon)
    if isinstance(agent.rule, UCBRule):
        raise ValueError(f"{policy!r} would give the whole batch to one arm; {INSTEAD}")
    uses_horizon = np.isfinite(agent.run["drop_z"])  # to decide when to drop an arm
    if uses_horizon and len(history.arms) > horizon:
        raise ValueError(
            f"horizon is {horizon:,}, but the log has {len(history.arms):,} rounds already; give "
            "the number of rounds planned for the whole experiment"
        )
    active = ~(_dropped(history, agent) | _retired(retired, history.labels))
    if not active.any():
        raise ValueError("every arm is retired or was dropped; keep one, or add one to arms")
    rounds = history.arms, history.rewards, history.probabilities
    pi = agent.split_after(*rounds, in_play=active, joined_later=_joined_later(history))
    return pd.Series(pi, pd.Index(history.labels, name="arm"), name="probability")


def _joined_later(log: Log) -> Flags:
    """The arms that had no probability up to the first round whose arm was left to chance."""
    certain = np.logical_and.accumulate(log.propensities == 1).sum()
    return log.probabilities[: certain + 1].sum(axis=0) == 0


def _dropped(log: Log, agent: Agent) -> Flags:
    """The arms whose probability has fallen to 0, unless the policy gives 0 to arms in play."""
    rounds, n_arms = log.probabilities.shape
    if rounds <= agent.run["first_pulls_left"] and (log.propensities == 1).all():
        return np.zeros(n_arms, bool)
    has_fallen = log.probabilities.any(axis=0) & (log.probabilities[-1] == 0)
    return has_fallen & (agent.rule.zero_means_dropped | (agent.arms["floor"] > 0))


def _retired(retired: Iterable[Hashable], labels: list[Hashable]) -> Flags:
    flags = np.zeros(len(labels), bool)
    for label in [retired] if np.isscalar(retired) else retired:
        if len(found := look_up(label, labels)) != 1:
            raise ValueError(f"retired has {label!r}; give labels from among {listed(labels)}")
        flags[found] = True
    return flags


def _history(source: Source | Log | None, labels: list[Hashable] | None) -> Log:
    """The checked log, with its arms in the order of `labels`. A new arm's probabilities are 0."""
    log = None
    if not (source is None or (isinstance(source, pd.DataFrame) and source.empty)):
        with suppress(NoRows):
            log = load(source)
    if log is None:
        if labels is None:
            raise ValueError('there is no log yet, so name the arms, as in arms=["old", "new"]')
        return Log(labels, np.zeros(0, int), np.zeros(0), np.zeros((0, len(labels))), "all")
    if log.known != "all":
        has = "only the pulled arm's" if log.known == "pulled" else "none"
        raise ValueError(
            f"next_probabilities needs every arm's probability in every round, and the log has "
            f"{has}; log what it returned, in a column p_<arm> for each arm"
        )
    warn((*log.findings, *misfit(log)), depth=1)
    if labels is None:
        return log
    places: list[int] = []
    for label in log.labels:
        found = look_up(label, labels)
        if len(found) != 1 or found[0] in places:
            raise ValueError(
                f"the log has the arm {label!r}, and you named {listed(labels)}; name each "
                "of the log's once, dropped ones too, and put any that should stop in retired=[...]"
            )
        places += found
    probabilities = np.zeros((len(log.arms), len(labels)))
    probabilities[:, places] = log.probabilities
    return Log(labels, np.array(places)[log.arms], log.rewards, probabilities, "all")


def _labels(arms: Iterable[Hashable]) -> list[Hashable]:
    labels = list(arms) if isinstance(arms, Iterable) and not isinstance(arms, str) else []
    if len(labels) < 2 or len(set(map(str, labels))) < len(labels):
        raise ValueError(f'arms is {arms!r}; give two or more distinct labels, as ["old", "new"]')
    return sorted(labels, key=str) if isinstance(arms, set | frozenset) else labels
