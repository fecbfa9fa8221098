"""Playing runs again, to look at every round of them."""

import tempfile
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from paperlib import checks
from paperlib.checks import Floats, Ints
from paperlib.policies.state import ArmStates, beliefs
from paperlib.simulation.experiment import Experiment
from paperlib.simulation.players import Block

ROUNDS_BETWEEN_LOOKS = 1_000  # at whether a replay can end early


class Rounds(NamedTuple):
    arms: Ints
    rewards: Floats
    probabilities: Floats


def rounds(experiment: Experiment, run: int, regret: Floats) -> Rounds:
    """Every round of one run. The replay must give the `regret` curve that the run first had."""
    (whole,) = every_run(experiment, range(run, run + 1), {run: regret})
    return whole


def every_run(
    experiment: Experiment, runs: range, regrets: Floats | Mapping[int, Floats]
) -> Iterator[Rounds]:
    """Each of `runs` in full, from one replay of each group that was played at once."""
    n_arms, horizon = experiment.n_arms, experiment.horizon
    checks.fits_in_memory(
        f"a log of {horizon:,} rounds", 16 * horizon * (n_arms + 2), "simulate a shorter horizon"
    )
    randomises = experiment.player().randomises
    for group in dict.fromkeys(map(experiment.group_of, runs)):
        outcomes = np.zeros(len(group), experiment.outcome_type)
        wanted = [run for run in group if run in runs]
        blocks = experiment.play(group, outcomes, keep_probabilities=True)
        places = [run - group.start for run in wanted]
        logs = (_gathered if len(places) == 1 else _through_a_file)(experiment, blocks, places)
        for run, log in zip(wanted, logs, strict=True):
            if not np.array_equal(outcomes["regret"][run - group.start], regrets[run]):
                raise RuntimeError(
                    f"run {run} of {experiment.policy!r} went differently when replayed; undo any "
                    "change to a global or a function that the policy uses, or simulate it again"
                )
            if not randomises:
                log.probabilities[:] = log.arms[:, None] == np.arange(n_arms)
            yield log


def _gathered(experiment: Experiment, blocks: Iterator[Block], places: list[int]) -> list[Rounds]:
    """The log of the one run at `places` in its group."""
    rounds, [place] = experiment.horizon, places
    by_arm = np.empty((rounds, experiment.n_arms), order="F")  # it is read an arm at a time
    log = Rounds(np.empty(rounds, np.int64), np.empty(rounds), by_arm)
    for block in blocks:
        for whole, part in zip(log, _fields(block, place), strict=True):
            whole[block.start : block.start + len(part)] = part
    return [log]


def _through_a_file(
    experiment: Experiment, blocks: Iterator[Block], places: list[int]
) -> Iterator[Rounds]:
    """No run's log is whole until the group ends, and all of them together can take gigabytes."""
    with tempfile.TemporaryFile() as file:
        for block in blocks:
            for position, place in enumerate(places):
                rows = np.column_stack(_fields(block, place))
                file.seek((position * experiment.horizon + block.start) * rows[0].nbytes)
                file.write(rows.data)
        file.seek(0)
        for _ in places:
            table = np.empty((experiment.horizon, 2 + experiment.n_arms))
            file.readinto(table.data)
            yield Rounds(table[:, 0].astype(np.int64), table[:, 1], table[:, 2:])


def _fields(block: Block, place: int) -> list[Any]:
    return [field[:, place] for field in (block.pulled, block.rewards, block.probabilities)]


def stops(experiment: Experiment, runs: range, levels: Sequence[float]) -> Iterator[Any]:
    """Each run's STOP at each of the rising `levels`. A run is played only up to the last."""
    for group in dict.fromkeys(map(experiment.group_of, runs)):
        player = experiment.player(group, levels)
        player.block_rounds = min(player.block_rounds, ROUNDS_BETWEEN_LOOKS)
        outcomes = np.zeros(len(group), experiment.outcome_type)
        for _ in experiment.play(group, outcomes, players=[player]):
            if player.stops["arm"].min() >= 0:
                break
        yield from (stop for run, stop in zip(group, player.stops, strict=True) if run in runs)


def trace(experiment: Experiment, run: int, rounds: int, every: int) -> pd.DataFrame:
    """The agent's state after rounds `every`, 2 × `every`, and so on up to `rounds`."""
    if experiment.player().state_type is None:
        raise TypeError(
            f"trace cannot see inside {experiment.policy!r}, which is not one of paperlib's "
            "policies; log gives its arms, rewards and probabilities"
        )
    n_arms = experiment.n_arms
    checks.fits_in_memory(
        f"a trace of {rounds // every:,} rounds",
        150 * n_arms * (rounds // every),  # nine quantities, and a copy of them
        "give fewer rounds= or a larger every=",
    )
    group = experiment.group_of(run)
    outcomes, place, kept = np.zeros(len(group), experiment.outcome_type), run - group.start, []
    for block in experiment.play(group, outcomes, True, traced=place, rounds=rounds):
        rows = slice((every - 1 - block.start) % every, None, every)
        fields = [field[rows] for field in (*_fields(block, place), block.states)]
        kept.append(_quantities(*fields))
    index, names = pd.RangeIndex(every, rounds + 1, every, name="round"), list(kept[0])
    columns = pd.MultiIndex.from_product([names, range(n_arms)], names=["quantity", "arm"])
    wholes = (np.concatenate([part.pop(name) for part in kept]) for name in names)
    tables = [pd.DataFrame(values, index, copy=False) for values in wholes]
    return pd.concat(tables, axis=1, ignore_index=True).set_axis(columns, axis=1)


def _quantities(arm: Ints, reward: Floats, pi: Floats, states: ArmStates) -> dict[str, Any]:
    """Some rounds of a trace. All are copies, so that the block can be freed."""
    pulled = arm[:, None] == np.arange(pi.shape[1])
    mean_before = np.where(pulled, states["previous_mean"], states["mean"])
    return {
        "pulled": pulled,
        "reward": np.where(pulled, reward[:, None], np.nan),
        "pi": pi.copy(),
        "mean_before": np.where(states["pulls"] > pulled, mean_before, np.nan),
        "score": np.where(states["weight"] > 0, states["score"], np.nan),
        "weight": states["weight"].copy(),
        **beliefs(states),
        "active": states["active"].copy(),
    }
