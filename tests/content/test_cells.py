"""No cell or solution takes a name from another in a way that a reader could not see."""

import cells
import nbformat
import pytest
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook

SCANS = [
    cells.shared_names_bound_twice,
    cells.needed_from_folded,
    cells.parameters_in_folded,
    cells.rebound_by_solutions,
]
each_notebook = pytest.mark.parametrize("path", cells.NOTEBOOKS, ids=lambda path: path.stem)


@each_notebook
@pytest.mark.parametrize("scan", SCANS, ids=lambda scan: scan.__name__)
def test_no_cell_depends_on_what_a_reader_cannot_see(scan, path):
    assert not scan(nbformat.read(path, 4))


def test_each_scan_finds_its_fault():
    folded = {"tags": ["hide-input"]}
    notebook = new_notebook(
        cells=[
            new_code_cell("runs = 1\ncontrol = 0", metadata={"tags": ["parameters"]}),
            new_code_cell("import os\nreport = notebook.start()\nsame = control", metadata=folded),
            new_code_cell("table = runs\nfor x in []: pass", metadata=folded),
            new_code_cell("def f():\n    return x, os, report"),
            new_code_cell("x = 2\nf()"),
            new_code_cell("table = table + 1"),
            new_code_cell("y = 1"),
            new_markdown_cell(
                "```python\nimport os\ny = z = 3\n```", metadata={"tags": ["solution"]}
            ),
        ]
    )
    assert [scan(notebook) for scan in SCANS] == [
        {"table": [2, 5], "x": [2, 4]},
        {"x": 3, "table": 5},
        {"same": 1, "runs": 2},
        {"y"},
    ]
