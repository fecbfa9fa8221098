"""A run by bare papermill, which tells its kernel neither which file it runs nor what it set."""

import ast
import atexit
import io
import os
import re
import shutil
import sys
import tempfile
from collections.abc import Callable, Sequence
from pathlib import Path

from IPython import get_ipython
from IPython.core.inputtransformer2 import TransformerManager

from paperlib.notebook import folder, manifests, parameters, project
from paperlib.notebook.job import SETTLED, Job
from paperlib.notebook.parameters import Values
from paperlib.notebook.project import RunError

NEEDS_SAVE = "saves its results only if its last cell is report.save(), or under paperlib reproduce"
INJECTED = "# Parameters\n"  # how papermill opens the cell that it adds
PATHS = ("PAPERMILL_INPUT_PATH", "PAPERMILL_OUTPUT_PATH")  # what its --inject-paths puts there


def is_unattended() -> bool:
    """Whether nobody can type. Nor can anyone under nbval, which asks for no cell numbers."""
    kernel = getattr(get_ipython(), "kernel", None)
    request = kernel.get_parent().get("content", {}) if kernel else {}
    return request.get("allow_stdin") is False and request.get("store_history", True)


def job(name: str, namespace: Values, sizes: Values, as_given: Sequence[str]) -> Job:
    """What `reproduce` would have planned, from the notebook's file if one has this name."""
    path = project.find_notebook(name)
    written = [cell.strip() for cell in manifests.code_cells(path)]
    added = [x for x in _history() if x.startswith(INJECTED) and x.strip() not in written]
    overrides: Values = {}
    if path:
        defaults, given = parameters.defaults(path), parameters.literals("\n".join(added))
        words = {*re.findall(r"\w+", "\n".join(written)), *PATHS}
        place = f"{path} (a copy must give notebook.start its own name)"
        if defaults:
            parameters.refuse_unknown([key for key in given if key not in words], defaults, place)
        if SETTLED not in namespace:
            parameters.refuse_changes(given, namespace)
        for key in (given.keys() & defaults.keys()) - {*as_given}:
            namespace[key] = overrides[key] = parameters.convert(key, given[key], defaults[key])
    else:  # we take the parameters cell to be the one that sets quick, out or a size
        cells = [parameters.assignments(cell).keys() for cell in _history()]
        cells = [cell for cell in cells if cell & {*parameters.CONTROLS, *sizes}][:1]
        names = [key for cell in [*cells, *map(parameters.assignments, added)] for key in cell]
        values = {key: namespace[key] for key in names if key in namespace and key not in PATHS}
        defaults = {key: value for key, value in values.items() if parameters.is_plain(value)}
        defaults |= {"quick": False, "out": ""}
    return Job(Path(f"{name}.ipynb"), "", defaults, cell=defaults, overrides=overrides)


def _history() -> list[str]:
    cells = get_ipython().history_manager.input_hist_raw
    return [TransformerManager().transform_cell(cell) for cell in cells]


def stage() -> Path:
    """A folder in which the results wait for `report.save()`."""
    place = tempfile.mkdtemp(prefix="paperlib-")
    atexit.register(shutil.rmtree, place, ignore_errors=True)
    return Path(place)


def publisher(name: str, staged: Path, namespace: Values) -> Callable[[], None]:
    """What `report.save()` is to do. Whatever would stop it is said now, as far as we can tell."""
    out = namespace.get("out")
    path, target = project.find_notebook(name), project.scratch_folder(out)
    folder.adopt(target)
    folder.refuse_foreign(target, manifests.files(name, manifests.expected(path)))
    skipped = manifests.code_cells(path, "skip-execution")
    cells = _own_code([cell for cell in manifests.code_cells(path) if cell not in skipped])
    if not (cells and _calls_save(cells[-1])):
        if path and out:
            raise RunError(f"{path.name} {NEEDS_SAVE}; add that cell to get them in {out}")
        _tell_the_terminal(f"paperlib: {name} {NEEDS_SAVE}.")

    def publish() -> None:
        if hasattr(sys, "last_value"):  # the last error that a cell raised
            raise RunError(f"a cell failed, so nothing is saved. {project.NO_FAILED_CELLS}")
        parameters.refuse_changes(namespace[SETTLED], namespace)
        if path and cells != _own_code(_history()):
            raise RunError(
                f"the cells that ran are not those of {path}, so nothing is saved. If this is a "
                "copy, give notebook.start the name of its own file, and run papermill in its "
                "folder. Keep report.save() in the last cell"
            )
        if not path:
            _refuse_to_remove(name, staged, target)
        folder.publish(target, name, staged)
        _tell_the_terminal(f"The results are in {out or project.SCRATCH}")

    return publish


def _calls_save(source: str) -> bool:
    return any(getattr(node, "attr", "") == "save" for node in ast.walk(ast.parse(source)))


def _tell_the_terminal(message: str) -> None:
    """papermill shows no cell's output there, and nbval would miss one that only papermill gets."""
    try:
        terminal = sys.stderr.fileno()
    except io.UnsupportedOperation:  # the kernel has left the real one in its place
        terminal = 2
    os.write(terminal, f"{message}\n".encode())


def _own_code(cells: list[str]) -> list[str]:
    return [cell.strip() for cell in cells if cell.strip() and not cell.startswith(INJECTED)]


def _refuse_to_remove(name: str, staged: Path, target: Path) -> None:
    """With no file to go by, the earlier results under this name may be another notebook's."""
    earlier, now = (manifests.read(place).get(name) for place in (target, staged))
    lost = earlier and now and manifests.files(name, earlier) - manifests.files(name, now)
    if lost:
        raise RunError(
            f"saving as {name} would remove {target / min(lost)}. Give notebook.start the "
            "name of this notebook's file, and run papermill in its folder"
        )
