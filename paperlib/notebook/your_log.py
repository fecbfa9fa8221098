"""Chapter 09's way to a user's log, with advice that names the notebook's parameters."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from paperlib.checks import RunError
from paperlib.notebook import project


def located(log_path: str) -> Path:
    """JupyterLab works in notebooks/, but a path is often typed from the top of the project."""
    for folder in (Path(), project.root()):
        if (path := folder / Path(log_path).expanduser()).is_file():
            return path
    raise RunError(
        f"log_path is {log_path!r}, and there is no such file in {Path.cwd()} or at the top of the "
        "project; give its full path"
    )


def as_parameters(message: str) -> str:
    """Advice on an option of `read_log`, reworded for the notebook."""
    message = re.sub(r"\b(arm|reward|propensity|time)=(?= \(--)", r"\1_column=", message)
    return re.sub(r" \(--[a-z-]+\)", "", message)


@contextmanager
def short_errors() -> Iterator[None]:
    """A fault in the log or in a parameter gets one line, and no traceback."""
    try:
        yield
    except ValueError as error:
        raise RunError(as_parameters(str(error))) from None
