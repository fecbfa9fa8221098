"""Strip from an executed notebook whatever would differ between two equal runs."""

import re
import zlib
from pathlib import Path
from typing import Any

import nbformat
from nbformat import NotebookNode

METADATA = {
    "kernelspec": {"display_name": "Python 3 (ipykernel)", "language": "python", "name": "python3"},
    "language_info": {"name": "python", "pygments_lexer": "ipython3"},
}
UNSTEADY = "nbval-ignore-output"
WARNING = re.compile(r"^.*:\d+: (\w*Warning: .*)$", re.MULTILINE)
ADDRESS = re.compile(r" at 0x[0-9a-fA-F]+")
STYLER_ID = re.compile(r"\bT_[0-9a-f]{5}(?=[\"_ ])")


def normalise(notebook: NotebookNode, marks_cells: bool = False) -> NotebookNode:
    """Drop timings, versions, progress bars, random ids and paths, in place.

    With `marks_cells`, nbval is told not to compare the outputs from which something was dropped.
    """
    notebook.metadata = nbformat.from_dict(METADATA)
    notebook.nbformat_minor = 5
    for cell in notebook.cells:
        if "injected-parameters" in cell.metadata.get("tags", []):
            cell.id = "injected-parameters"
        cell.metadata = {
            key: cell.metadata[key] for key in ("tags", "jupyter") if cell.metadata.get(key)
        }
        if cell.cell_type == "code":
            before = _all_text(cell)
            cell.outputs = _steady_outputs(cell.outputs, cell.id)
            if marks_cells and _all_text(cell) != before:
                cell.metadata["tags"] = sorted({*cell.metadata.get("tags", []), UNSTEADY})
    return notebook


def _all_text(cell: NotebookNode) -> str:
    return "".join(str(x.get("data", x.get("text"))) for x in cell.outputs)


def _steady_outputs(outputs: list[NotebookNode], cell_id: str) -> list[NotebookNode]:
    kept: list[NotebookNode] = []
    stderr = ""
    for output in outputs:
        if output.get("name") == "stderr":
            stderr += output.text
        elif output.get("name") == "stdout" and kept and kept[-1].get("name") == "stdout":
            kept[-1].text += output.text  # where a stream is cut depends on timing
        elif "application/vnd.jupyter.widget-view+json" not in output.get("data", {}):
            kept.append(output)
    # The terminal has seen all of stderr. A reader needs the warnings, but not their paths.
    if warnings := WARNING.findall(stderr):
        kept.insert(0, nbformat.v4.new_output("stream", name="stderr", text="\n".join(warnings)))
    for position, output in enumerate(kept):
        texts: dict[str, Any] = output.get("data", output)
        for kind in texts:
            if kind.startswith("text"):
                texts[kind] = _steady_text(
                    texts[kind], f"T_{zlib.crc32(cell_id.encode()):x}{position}"
                )
    return kept


def _steady_text(text: str, table_id: str) -> str:
    text = STYLER_ID.sub(table_id, ADDRESS.sub("", text))
    return text.replace(str(Path.cwd() / "_")[:-1], "") if Path.cwd().name else text
