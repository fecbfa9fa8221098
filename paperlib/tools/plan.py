"""Which notebooks to run, and with which parameters."""

import json
import os
import sys
from collections.abc import Sequence
from pathlib import Path

from paperlib.notebook import manifests, parameters, project
from paperlib.notebook.job import RUN_VARIABLE, Job
from paperlib.notebook.parameters import Values
from paperlib.notebook.project import RunError


def plan(names: Sequence[str], overrides: Values, new_defaults: bool = False) -> list[Job]:
    """Give each notebook the overrides that it knows, and refuse bad ones before anything runs."""
    if RUN_VARIABLE in os.environ:
        raise RunError(
            "a notebook that paperlib is running has called paperlib in turn; take that cell out, "
            "and give the command in a terminal"
        )
    planned = []
    known: Values = {}
    paths = project.choose_notebooks(names)
    _refuse_like_names(paths)
    try:
        for path in paths:
            cell = parameters.in_cell(path)
            defaults = cell if new_defaults else parameters.defaults(path)
            own = {
                name: parameters.convert(name, value, defaults[name])
                for name, value in overrides.items()
                if name in cell
            }
            if own.get("quick") is False and not cell["quick"]:
                del own["quick"]
            planned.append(Job(path, path.read_text(encoding="utf-8"), defaults, cell, own))
            known |= cell
    except (json.JSONDecodeError, KeyError, TypeError):
        raise RunError(f"{path} is no notebook; give one that Jupyter has saved") from None
    except (ValueError, SyntaxError) as error:
        raise RunError(f"{path.stem}: {error}") from None
    for job in planned:
        if not job.cell and (job.is_ours or (overrides and not known)):
            raise RunError(f"{job.path.name} {parameters.UNTAGGED}")
    place = planned[0].path.stem if len(planned) == 1 else "any of these notebooks"
    parameters.refuse_unknown(overrides, known, place)
    return planned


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
    taken = {"index", "search", "gallery", "readme"}
    taken.update(page.stem for page in project.root().glob("docs/*.md"))
    for path in paths:
        if path.stem.lower() in taken:
            raise RunError(f"the results already have a page named {path.stem}; rename {path}")
        taken.add(path.stem.lower())
