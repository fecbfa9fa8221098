"""A notebook, and the parts of it that the book looks for."""

import re
from pathlib import Path
from typing import Any

import nbformat

from paperlib.notebook.project import RunError

Notebook = dict[str, Any]
Cell = dict[str, Any]
Output = dict[str, Any]
ANSWER = re.compile(r"<details>\s*<summary>.*?</summary>(.*?)</details>", re.S)


def read(path: Path) -> Notebook:
    """Without its `report.save()` and the hint on saving, which are no part of a chapter."""
    try:
        notebook = nbformat.read(path, as_version=4)
    except (ValueError, AttributeError, nbformat.ValidationError) as error:
        raise RunError(f"{path} is no notebook ({error}); restore it, or run it again") from None
    notebook.cells = [cell for cell in notebook.cells if cell.source != "report.save()"]
    for cell in notebook.cells:
        if "outputs" in cell:
            cell.outputs = [x for x in cell.outputs if "paperlib_hint" not in x.get("metadata", {})]
    return notebook


def tags(cell: Cell) -> list[str]:
    return cell["metadata"].get("tags", [])


def prose(cell: Cell) -> str:
    return cell["source"] if cell["cell_type"] == "markdown" else ""


def title(notebook: Notebook) -> str:
    """The heading that opens the notebook's first text, if it has one."""
    first = next(filter(None, map(prose, notebook["cells"])), "")
    return first.splitlines()[0][2:].strip() if first.startswith("# ") else ""
