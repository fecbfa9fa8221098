"""A notebook that is run by hand, where the reader may change a parameter at any time."""

import os
import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any

from IPython import get_ipython
from IPython.display import Markdown, display

from paperlib.notebook import parameters
from paperlib.notebook.parameters import Values
from paperlib.notebook.project import RunError

NO_HINT = "PAPERLIB_NO_HINT"  # for nbval on our notebooks, whose outputs are from `reproduce`
HINT = (
    "To get the results as files, save this notebook. Then, in a terminal, run "
    "`paperlib reproduce FILE.ipynb` with the name of this file."
)
_listeners: list[Callable[[Any], None]] = []


def follow(
    name: str, namespace: Values, sizes: Values, as_given: Sequence[str]
) -> Callable[[], str]:
    """Settle the parameters, now and whenever their cell runs. Returns what gives their note."""
    defaults = parameters.recorded(name)

    def converted() -> Values:
        values = {}
        for key in [key for key in defaults if key in namespace]:
            with suppress(RunError):  # the reader may have put the name to another use
                values[key] = parameters.convert(key, namespace[key], defaults[key])
        return values

    def settle() -> None:
        namespace.update({k: v for k, v in converted().items() if k not in as_given})
        if namespace.get("quick"):
            edited = [key for key in defaults if namespace.get(key) != defaults[key]]
            namespace.update({key: sizes[key] for key in sizes if key not in edited})

    def after_cell(result: Any) -> None:
        if result.info and re.search(r"^quick\s*=", result.info.raw_cell, re.MULTILINE):
            settle()

    def note() -> str:
        is_quick = bool(namespace.get("quick"))
        usual = defaults | sizes if is_quick else defaults
        return parameters.note(is_quick, parameters.changes(converted(), usual), longest=80)

    settle()
    if shell := get_ipython():
        while _listeners:
            shell.events.unregister("post_run_cell", _listeners.pop())
        shell.events.register("post_run_cell", after_cell)
        _listeners.append(after_cell)
    if NO_HINT not in os.environ:
        display(Markdown(HINT))
    return note
