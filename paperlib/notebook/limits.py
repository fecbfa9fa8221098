"""What each parameter may be in any of our chapters. A chapter may ask for more."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

from paperlib.checks import RunError, means_with_a_best, number, numbers, whole_number


def _reading_of_ts(_: str, value: str) -> None:
    from paperlib.studies import lineups  # with numba, which a notebook may well not need

    lineups.thompson(value)


# Each check takes the parameter's name and its value.
CHECKS: list[tuple[str, Callable[[str, Any], Any]]] = [
    ("means", means_with_a_best),
    ("seed", partial(whole_number, at_most=float("inf"))),
    ("warmup warmup_per_arm policy_runs", whole_number),
    ("runs starts_runs other_runs bandit_runs", partial(whole_number, at_least=1)),
    ("first_pulls batch_size starts_batch", partial(whole_number, at_least=1)),
    ("horizon bandit_horizon", partial(whole_number, at_least=2)),
    ("sd kappa spread", partial(number, above=0)),
    ("gamma delta", partial(number, at_least=0, at_most=1)),
    ("stop_at", partial(number, above=0.5, below=1)),
    ("sds spreads", partial(numbers, above=0)),
    ("betas kappas starts warmups", partial(numbers, at_least=0)),
    ("gammas deltas", partial(numbers, at_least=0, at_most=1)),
    ("arm_counts", partial(numbers, at_least=2)),
    ("ts_sd", _reading_of_ts),
]


def check(values: Mapping[str, Any]) -> None:
    for names, check_one in CHECKS:
        for name in sorted(values.keys() & names.split()):
            try:
                check_one(name, values[name])
            except ValueError as error:
                raise RunError(str(error)) from None
