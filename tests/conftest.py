"""Shared fixtures. `checkout` is a throw-away project with tiny notebooks."""

import os
import shutil
from pathlib import Path

import nbformat
import numpy as np
import pandas as pd
import pytest
from jupyter_client import KernelManager
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook

os.environ["MPLBACKEND"] = "agg"  # tests open no windows
os.environ["PAPERLIB_CACHE"] = "off"  # the tests of the cache give it a folder
# Over TCP, another worker can take a port that a kernel was about to use, and that kernel dies.
KernelManager.transport.default_value = "ipc" if os.name == "posix" else "tcp"

PARAMETERS = """seed = 0
runs = 512  # a comment with an = in it
means = [0.0, 0.1]
quick = False
out = ""
"""
START = """import matplotlib.pyplot as plt
import pandas as pd
from paperlib import notebook
report = notebook.start("{name}", globals(), quick={{"runs": 16}})
"""


def pytest_collection_modifyitems(items):
    """Tests that start processes go first, so that no worker is left with them at the end."""
    first = {"content", "notebook", "tools", "simulation", "test_stored_data.py"}
    items.sort(key=lambda test: first.isdisjoint(test.path.parts[-2:]))


class Checkout:
    def __init__(self, root):
        self.root, self.figures = root, root / "figures"
        (root / "notebooks").mkdir(parents=True)
        (root / "pyproject.toml").write_text('[project]\nname = "paperlib"\n')
        (root / "README.md").write_bytes(
            b"# What we found\n<!-- claims:start -->\n<!-- claims:end -->\nEnd\n"
        )
        shutil.copy(Path(__file__).parents[1] / "requirements.txt", root)

    def add(self, name, *sources, parameters=PARAMETERS, start=True):
        cells = [
            new_markdown_cell(f"# About {name}\n\nThe mean is $\\mu$."),
            new_code_cell(parameters, metadata={"tags": ["parameters"]}),
            *([new_code_cell(START.format(name=name))] if start else []),
            *map(new_code_cell, sources),
        ]
        path = self.root / "notebooks" / f"{name}.ipynb"
        kernel = {"name": "python3", "display_name": "Python", "language": "python"}
        nbformat.write(new_notebook(cells=cells, metadata={"kernelspec": kernel}), path)
        return path

    def contents(self):
        """Every file but scratch output, with its bytes."""
        paths = (path for path in self.root.rglob("*") if "paperlib-output" not in path.parts)
        return {path: path.read_bytes() for path in paths if path.is_file()}


@pytest.fixture
def checkout(tmp_path, monkeypatch):
    made = Checkout(tmp_path.resolve() / "a checkout")
    monkeypatch.chdir(made.root)
    return made


@pytest.fixture
def no_book(monkeypatch):
    """Spares `reproduce` the seconds of building a book that the test does not read."""
    monkeypatch.setattr("paperlib.tools.reproduce.book_of_results", lambda folder: None)


@pytest.fixture
def slider():
    from paperlib.plots.sliders import COLUMNS, Look, Panel, Slider

    rows = [(str(n), "Power", "line", x, x**n) for n in (1, 2) for x in (1, 2, np.nan, 3)]
    table = pd.DataFrame([*rows, ("2", "Power", "late", 1, 5)], columns=COLUMNS)
    looks = {"line": Look("red"), "late": Look("blue", "filled")}
    notes = {"1": "Straight.", "2": "Bent."}
    return Slider(table, "n =", notes, "2", {"Power": Panel("x", "$x^n$", "y")}, looks)
