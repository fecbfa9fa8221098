"""A notebook that is run by hand, where the reader may change a parameter at any time."""

import os
import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from IPython import get_ipython

from paperlib.notebook import limits, manifests, parameters
from paperlib.notebook.parameters import Values
from paperlib.notebook.project import RunError

MOVED = (
    "The parameters were changed in this kernel, and are now: {}. Cells that have not run since "
    "still hold the old values."
)
HISTORY = "_paperlib_parameters"  # it lies beside the results, and is lost only with them
_listeners: list[Callable[[Any], None]] = []


def follow(
    name: str, namespace: Values, sizes: Values, as_given: Sequence[str]
) -> Callable[[], str]:
    """Settle the parameters, now and whenever their cell runs. Returns what gives their note."""
    cell, injected = _of_the_run_under_test()
    defaults = cell | parameters.recorded(name)
    held: dict[str, list[str]] = namespace.setdefault(HISTORY, {}).setdefault(name, {})

    def present() -> Values:
        values = {key: namespace[key] for key in [*defaults, *sizes, "quick"] if key in namespace}
        for key in values.keys() & defaults.keys():
            with suppress(RunError):  # the reader may have put the name to another use
                values[key] = parameters.convert(key, values[key], defaults[key])
        return values

    def remember() -> Values:
        values = {key: value for key, value in present().items() if key != "out"}
        for key, value in values.items():
            held[key] = list(dict.fromkeys([*held.get(key, []), repr(value)]))[:2]
        return values

    def settle() -> None:
        namespace.update({k: v for k, v in present().items() if k not in as_given})
        if namespace.get("quick"):
            edited = [*injected, *parameters.changes(present(), defaults)]
            namespace.update({key: sizes[key] for key in sizes if key not in edited})
        remember()

    def after_cell(result: Any) -> None:
        if result.info and re.search(r"^quick\s*=", result.info.raw_cell, re.MULTILINE):
            settle()
        remember()

    def note() -> str:
        """We cannot know which cells have run since a change, so we claim nothing about them."""
        values, is_quick = remember(), bool(namespace.get("quick"))
        changed = parameters.changes(values, defaults | sizes if is_quick else defaults)
        moved = {key: value for key, value in values.items() if len(held[key]) > 1}
        if moved:
            return parameters.note(is_quick, changed | moved, 80, MOVED)
        return parameters.note(is_quick, changed, 80)

    settle()
    ours = parameters.recorded(name).items()
    limits.check({key: namespace[key] for key, x in ours if type(namespace.get(key)) is type(x)})
    if shell := get_ipython():
        while _listeners:
            shell.events.unregister("post_run_cell", _listeners.pop())
        shell.events.register("post_run_cell", after_cell)
        _listeners.append(after_cell)
    return note


def _of_the_run_under_test() -> tuple[Values, Values]:
    """The parameters cell and the injected values of the stored run that nbval is repeating.

    It must get the labels that it had then. pytest names the file, and nbval works in its folder.
    """
    path = Path(Path(os.environ.get("PYTEST_CURRENT_TEST", "").partition("::")[0]).name)
    if path.suffix == ".ipynb" and path.is_file():
        for source in manifests.code_cells(path, "injected-parameters"):
            return parameters.in_cell(path), parameters.literals(source)
    return {}, {}
