"""What a check of a log can find."""

from collections.abc import Iterable
from enum import Enum
from typing import NamedTuple


class Kind(Enum):
    """Each value says it in short."""

    READING = "something in the file deserves a look"
    REPEATS = "some rows seem to repeat others"
    USERS = "some users seem to have several rows"
    RUNNING = "each reward seems to follow from the last, as in a running total"
    LEFT_OUT = "a column that was left out may hold the probabilities"
    THINNED = "rows seem to have been sampled by their reward"
    MISFIT = "the probabilities do not fit the pulls"
    MOVED = "the arms' shares change over time, which biases the sample average"
    # These concern one arm.
    FEW = "it rests on too little"
    SKEWED = "skewed rewards or rare events, and too few pulls for them"
    FOLLOWS = (
        "rewards rise or fall with the probability, as when it depends on the user or the means "
        "drift, which biases ADR and the sample average but not DR"
    )


class Finding(NamedTuple):
    kind: Kind
    message: str = ""  # a warning, or a note beside an arm
    is_doubt: bool = False  # whether it rules out every verdict on the log
    columns: tuple[int, ...] = ()  # the positions in the table of those that show it


def messages(findings: Iterable[Finding]) -> list[str]:
    return [finding.message for finding in findings if finding.message]


def doubts(findings: Iterable[Finding]) -> list[str]:
    return list(dict.fromkeys(finding.kind.value for finding in findings if finding.is_doubt))
