"""A copy of a notebook to hand out: no answers, and nothing that needs the rest of the project."""

import re
from importlib.metadata import version

import nbformat

from paperlib.tools.book.library import ELSEWHERE, LINK
from paperlib.tools.book.notebooks import ANSWER, Cell, Notebook, prose, tags

LINK_IN_CODE = re.compile(
    r"\[([^][]*)\]\([\w./]+\.(?:ipynb|md)(?:#[^)\s]*)?\)"
)  # in text to be shown
SET_UP = """\
**Before you start.** This notebook needs Python 3.11 or later and the package `paperlib`, which is
not on PyPI. {source} It brings JupyterLab with it:

```sh
python -m pip install {requirement}
python -m jupyterlab
```

This copy holds no results, so run its cells in order. The other chapters and pages that
the text mentions are in the book, which `python -m paperlib book` builds."""


def has_answers(notebook: Notebook) -> bool:
    return any({"exercise", "solution", "predict"} & set(tags(cell)) for cell in notebook["cells"])


def copy(notebook: Notebook, repository: str) -> bytes:
    """The notebook's file without answers or outputs, with an empty cell under each exercise."""
    cells = []
    for position, cell in enumerate(notebook["cells"]):
        if "solution" not in tags(cell):
            cells.append(_unanswered(cell) | {"id": cell.get("id", f"cell-{position}")})
        if "exercise" in tags(cell):
            cells.append(_unanswered(_new("code", "# Your answer", f"answer-{position}")))
    cells.insert(
        1 if prose(cells[0]) else 0, _new("markdown", _set_up(repository), "what-to-install")
    )
    handed_out = notebook | {"cells": cells, "nbformat_minor": 5}
    return f"{nbformat.writes(nbformat.from_dict(handed_out))}\n".encode()


def _set_up(repository: str) -> str:
    if repository:
        address = f"https://github.com/{repository}"
        source = f"Install it from [its repository]({address}), in a terminal with git."
        return SET_UP.format(source=source, requirement=f"git+{address}")
    source = "Install it from the wheel (a `.whl` file) that your lecturer hands out."
    wheel = f"./paperlib-{version('paperlib')}-py3-none-any.whl"
    return SET_UP.format(source=source, requirement=wheel)


def _new(kind: str, source: str, name: str) -> Cell:
    return {"cell_type": kind, "id": name, "metadata": {}, "source": source}


def _unanswered(cell: Cell) -> Cell:
    if cell["cell_type"] == "code":  # a stored figure or table would give a prediction away
        source = LINK_IN_CODE.sub(r"\1", cell["source"])
        return cell | {"source": source, "outputs": [], "execution_count": None}
    text = cell["source"]
    if "predict" in tags(cell):
        text = ANSWER.sub("*Write down your prediction before you go on.*", text)
    return cell | {"source": LINK.sub(_self_contained, text)}


def _self_contained(link: re.Match[str]) -> str:
    """A link to another of the project's files, or to the solutions, becomes plain text."""
    _, text, target, anchor = link.groups()
    if target is None or ELSEWHERE.match(target) or target.startswith("attachment:"):
        return link[0]
    return text if target or "solution" in (anchor or "").lower() else link[0]
