"""A manifest says what one notebook made, and with which parameters."""

import ast
import json
import re
from pathlib import Path
from typing import Any, NotRequired, TypedDict

from IPython.core.inputtransformer2 import TransformerManager

MANIFESTS = "manifests"
NAME = re.compile(r"\w[\w-]*")


class Manifest(TypedDict):
    note: str  # what sets the run apart from the committed one
    parameters: dict[str, Any]
    figures: dict[str, str]  # each one's name and caption
    tables: dict[str, str]
    claims: list[dict[str, Any]]
    alts: NotRequired[dict[str, str]]  # each figure in words
    passages: NotRequired[dict[str, str]]  # generated text for the README and the docs
    single_runs: NotRequired[list[str]]  # the figures and tables that follow runs one by one
    paper: NotRequired[bool]
    paper_note: NotRequired[str]  # the note as it ends a paper's captions


def read(folder: Path) -> dict[str, Manifest]:
    """The manifest of each notebook that has results in `folder`; other JSON is passed over."""
    found = {}
    for path in sorted((folder / MANIFESTS).glob("*.json")):
        try:
            manifest = json.loads(path.read_bytes())
            names = [*manifest["figures"].keys(), *manifest["tables"].keys()]
        except (OSError, ValueError, LookupError, TypeError, AttributeError):
            continue
        if Manifest.__required_keys__ <= manifest.keys() and all(map(NAME.fullmatch, names)):
            found[path.stem] = manifest
    return found


def files(notebook: str, manifest: Manifest) -> set[str]:
    """The names of the files that a notebook made, its manifest among them."""
    kinds = ["csv", "tex"] if manifest.get("paper") else ["csv"]
    return {
        f"{MANIFESTS}/{notebook}.json",
        *(f"{name}.{kind}" for name in manifest["figures"] for kind in ("png", "pdf", "csv")),
        *(f"{name}.{kind}" for name in manifest["tables"] for kind in kinds),
    }


def code_cells(notebook: Path | None, tag: str = "") -> list[str]:
    """The code of each cell, or of each that has this tag, with IPython's magics as Python."""
    cells = json.loads(notebook.read_bytes())["cells"] if notebook else []
    return [
        TransformerManager().transform_cell("".join(cell["source"]))
        for cell in cells
        if cell["cell_type"] == "code" and tag in ["", *cell["metadata"].get("tags", [])]
    ]


def expected(notebook: Path | None, paper: bool = False) -> Manifest:
    """What a notebook will make, as far as its calls of `figure` and `table` spell out names."""
    manifest = Manifest(note="", parameters={}, figures={}, tables={}, claims=[], paper=paper)
    for source in code_cells(notebook):
        try:
            nodes = ast.walk(ast.parse(source))
        except SyntaxError:  # the run will say so
            continue
        for node in nodes:
            match node:
                case ast.Call(ast.Attribute(_, "figure"), [_, ast.Constant(str(name)), *_]):
                    manifest["figures"][name] = ""
                case ast.Call(ast.Attribute(_, "table"), [_, ast.Constant(str(name)), *_]):
                    manifest["tables"][name] = ""
    return manifest
