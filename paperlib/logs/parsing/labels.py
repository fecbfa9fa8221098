"""The arms' labels: kept as written, and compared loosely only to find their columns."""

import re
from collections import defaultdict
from collections.abc import Hashable, Sequence

import numpy as np
import pandas as pd

from paperlib.checks import Ints
from paperlib.logs.parsing.columns import option
from paperlib.logs.parsing.table import FRAME, Table, cell_text, listed, loosely

MAX_ARMS = 1000
MAX_ROUNDS_TIMES_ARMS = 500_000_000
NUMBER = re.compile(r"[+-]?\d+(\.\d+)?")


def read_labels(table: Table, column: int) -> tuple[list[Hashable], Ints]:
    """The distinct labels, and each row's position among them."""
    codes, uniques = pd.factorize(table.cells[column], use_na_sentinel=False)
    if len(uniques) > MAX_ARMS or len(uniques) * len(codes) > MAX_ROUNDS_TIMES_ARMS:
        limits = f"{MAX_ARMS:,} arms and {MAX_ROUNDS_TIMES_ARMS:,} rows times arms"
        problem = f"{len(uniques):,} arms in {len(codes):,} rows is past the limit of {limits}"
        raise table.error(
            f"{problem}; if it is the wrong column, give {option('arm')} another", None, column
        )
    written = {cell_text(label): label for label in uniques.tolist()}
    texts = list(written)
    arms = np.array([texts.index(cell_text(label)) for label in uniques.tolist()])[codes]
    if "" in written:
        problem = "is no arm; fill it in, or remove the row if it is a total or a note"
        if table.name == FRAME:
            problem += " (pandas reads 'NA' and 'None' as missing unless keep_default_na=False)"
        table.refuse(arms == texts.index(""), column, problem)
    _refuse_twins(table, column, texts, arms)
    return [text if isinstance(label, str) else label for text, label in written.items()], arms


def _refuse_twins(table: Table, column: int, texts: list[str], arms: Ints) -> None:
    """A row from Excel, added to a file in UTF-8, would make two arms of one."""
    taken_as = table.code_page or "cp1252"
    for arm, text in enumerate(texts):
        meant = text.encode(taken_as, "replace").decode("cp1252", "replace")
        twin = cell_text(meant.encode().decode(taken_as, "replace"))
        if twin != text and "?" not in meant and twin in texts:
            problem = f"and {twin!r} are one label in two encodings; save every row as UTF-8"
            table.refuse(arms == arm, column, problem)


def likeness(label: Hashable) -> str:
    """Equal for labels that may be one arm typed twice: 'Arm A' and 'arm_a', '1' and '1.0'."""
    text = loosely(re.sub(r"\s*\(%\)$", "", str(label)))
    return re.sub(r"^0+(?=\d)|\.0+$", "", text) if NUMBER.fullmatch(text) else text


def look_up(label: Hashable, labels: Sequence[Hashable]) -> list[int]:
    """Positions of `label` among `labels`: as written if possible, or else by likeness."""
    text = cell_text(label)
    exact = [i for i, other in enumerate(labels) if str(other) == text]
    return exact or [i for i, other in enumerate(labels) if likeness(other) == likeness(label)]


def warn_of_lookalikes(table: Table, labels: Sequence[Hashable]) -> None:
    """With no probability columns to settle it, labels that differ at all are different arms."""
    groups = defaultdict(list)
    for label in labels:
        groups[likeness(label).rstrip(".")].append(label)
    for group in groups.values():
        if len(group) > 1:
            table.warnings.append(
                f"{listed(group)} count as different arms; if one, spell it alike"
            )


def natural_order(labels: Sequence[Hashable]) -> list[int]:
    """Positions that sort the labels as a person would: 2 before 10, 'arm 2' before 'Arm 10'."""

    def key(position: int) -> tuple[float, list[str], str]:
        text = str(labels[position])
        parts = re.split(r"(\d+)", text.casefold())
        parts[1::2] = [digits.zfill(20) for digits in parts[1::2]]
        return float(text) if NUMBER.fullmatch(text) else np.inf, parts, text

    return sorted(range(len(labels)), key=key)
