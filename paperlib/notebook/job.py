"""A run of a notebook: what `reproduce` plans, and what it tells `notebook.start`."""

import os
import pickle
from pathlib import Path
from typing import NamedTuple

from paperlib.notebook import project
from paperlib.notebook.parameters import Values, refuse_changes

RUN_VARIABLE = "PAPERLIB_RUN"  # names the stage, a private folder in which the notebook saves
JOB_FILE = "job.pickle"
SETTLED = "_paperlib_settled"  # in a notebook's globals, the parameters that it is recorded under


class Options(NamedTuple):
    """What holds for every notebook of a run."""

    jobs: int | None = None
    scheduler: str | None = None
    fresh: bool = False
    paper: bool = False
    style: str | None = None


class Job(NamedTuple):
    """A notebook, and what to run it with."""

    path: Path
    text: str  # as it was when the run began
    defaults: Values
    cell: Values
    overrides: Values

    @property
    def is_ours(self) -> bool:
        return self.path in project.all_notebooks()

    @property
    def edits(self) -> Values:
        """Where the parameters cell has left the defaults."""
        return {name: value for name, value in self.cell.items() if value != self.defaults[name]}


def put(stage: Path, job: Job, options: Options) -> dict[str, str]:
    """Leave the job in its stage, and return the environment in which a kernel finds it."""
    (stage / JOB_FILE).write_bytes(pickle.dumps((job, options)))
    return {RUN_VARIABLE: str(stage)}


def get(stage: Path) -> tuple[Job, Options]:
    return pickle.loads((stage / JOB_FILE).read_bytes())


def finish(namespace: Values) -> None:
    """The last step of a run by `reproduce`, whether or not the notebook called `start`."""
    job, _ = get(Path(os.environ[RUN_VARIABLE]))
    refuse_changes(namespace.get(SETTLED, job.cell | job.overrides), namespace)
