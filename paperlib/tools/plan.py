"""Which notebooks to run, and with which parameters."""

import json
import os
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from paperlib.notebook import limits, manifests, parameters, project
from paperlib.notebook.job import RUN_VARIABLE, Job
from paperlib.notebook.parameters import Values
from paperlib.notebook.project import RunError
from paperlib.tools.settings import Setting, Settings


def plan(
    names: Sequence[str],
    overrides: Values,
    new_defaults: bool = False,
    settings: Settings = Settings(),  # noqa: B008
) -> list[Job]:
    """Give each notebook the values that it knows, and refuse bad ones before anything runs."""
    if RUN_VARIABLE in os.environ:
        raise RunError(
            "a notebook that paperlib is running has called paperlib in turn; take that cell out, "
            "and give the command in a terminal"
        )
    paths = project.choose_notebooks(names or [str(path) for path in settings.sections])
    _refuse_like_names(paths)
    # A section that is not run is checked too, so that the whole file is sound.
    jobs = {path: _as_saved(path, new_defaults) for path in [*paths, *settings.sections]}
    typed = {name: Setting(value) for name, value in overrides.items()}
    for job in jobs.values():
        if not job.cell and (job.is_ours or (typed and not any(x.cell for x in jobs.values()))):
            raise RunError(f"{job.path.name} {parameters.UNTAGGED}")
    _refuse_unknown(typed, [jobs[path] for path in paths])
    _refuse_unknown(settings.shared, list(jobs.values()))
    for path, job in jobs.items():
        _refuse_unknown(own := settings.sections.get(path, {}), [job])
        for name, setting in (settings.shared | own | typed).items():
            if name in job.cell:
                value = _converted(job, name, setting)
                # A file lists our own values too, and those must not undo the sizes of --quick.
                if value != job.cell[name] or not (setting.place or name == "quick"):
                    job.overrides[name] = value
    planned = [jobs[path] for path in paths]
    _say_who_takes([*(settings.shared | typed)], planned)
    return planned


def _as_saved(path: Path, new_defaults: bool) -> Job:
    try:
        cell = parameters.in_cell(path)
    except (json.JSONDecodeError, KeyError, TypeError):
        raise RunError(f"{path} is no notebook; give one that Jupyter has saved") from None
    except (ValueError, SyntaxError) as error:
        raise RunError(f"{path.stem}: {error}") from None
    defaults = cell if new_defaults else parameters.defaults(path)
    return Job(path, path.read_text(encoding="utf-8"), defaults, cell, {})


def _converted(job: Job, name: str, setting: Setting) -> Any:
    try:
        value = parameters.convert(name, setting.value, job.defaults[name])
        if job.is_ours:
            limits.check({name: value})
        if job.is_ours and setting.place and name in ("policy", "ts_policy", "ucb_policy"):
            from paperlib.studies import lineups  # with numba, which takes half a second

            lineups.refuse_unplayable(value, name)
    except (ValueError, TypeError) as error:
        raise RunError(f"{setting.place or job.path.stem}: {error}") from None
    return value


def _refuse_unknown(given: dict[str, Setting], jobs: list[Job]) -> None:
    known = {name: None for job in jobs for name in job.cell}
    where = jobs[0].path.stem if len(jobs) == 1 else "any of these notebooks"
    for name, (value, place) in given.items():
        try:
            if place and name not in known and isinstance(value, dict | None):
                project.choose_notebooks([name])  # it looks like a section
            parameters.refuse_unknown([name], known, where)
        except RunError as error:
            raise RunError(f"{place}: {error}" if place else error) from None


def _say_who_takes(names: list[str], planned: list[Job]) -> None:
    for name in names:
        takers = [job.path.stem for job in planned if name in job.cell]
        if others := [job.path.stem for job in planned if name not in job.cell]:
            print(
                f"{name} goes to {', '.join(takers) or 'no notebook'}. It is no parameter of "
                f"{', '.join(others)}.",
                file=sys.stderr,
            )


def plan_again(names: Sequence[str], results: Path) -> list[Job]:
    """The runs that a results folder records, or those of them that `names` chooses."""
    made = manifests.read(results)
    if not made:
        raise RunError(f"{results} holds no results; give a folder that paperlib reproduce wrote")
    planned = []
    for path in project.choose_notebooks(names) if names else map(_located, made):
        if path.stem not in made:
            raise RunError(f"{results} has no results of {path.stem}, only of {', '.join(made)}")
        [job] = plan([str(path)], {})
        stored = made[path.stem]["parameters"]
        if gone := [name for name in stored if name not in job.cell]:
            print(f"{path.stem} no longer has {', '.join(gone)}.", file=sys.stderr)
        values = parameters.as_stored(job.cell, stored)
        planned.append(job._replace(overrides={x: values[x] for x in stored if x in values}))
    return planned


def _located(name: str) -> Path:
    if path := project.find_notebook(name):
        return path
    raise RunError(f"there is no {name}.ipynb in the working directory; give its path")


def _refuse_like_names(paths: list[Path]) -> None:
    """A notebook's name is that of its manifest, and of its page in the book."""
    taken = {"index", "search"}
    for path in paths:
        if path.stem.lower() in taken:
            raise RunError(f"the results already have a page named {path.stem}; rename {path}")
        taken.add(path.stem.lower())
