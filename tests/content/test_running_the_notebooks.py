"""Every notebook runs once at quick size, and once at full size against the committed results."""

from contextlib import chdir
from unittest import mock

import nbformat
import pytest
from cells import NOTEBOOKS
from nbformat.v4 import new_code_cell

from paperlib.notebook import manifests, parameters
from paperlib.notebook.project import SCRATCH
from paperlib.tools import check, reproduce

ROOT = NOTEBOOKS[0].parents[1]
each_notebook = pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: path.stem)


def code_cells(path):
    return [cell for cell in nbformat.read(path, 4).cells if cell.cell_type == "code"]


# Rendering is most of a quick run, so a figure that is made again is compared by its numbers alone.
DRAW_ONCE = """
def draw_once(figure, name, table, caption, draw=report.figure, drawn=set(), **options):
    if name not in drawn:
        draw(figure, name, table, caption, **options)
    drawn.add(name)
    plt.close(figure)
    display({"text/csv": table.to_csv() + caption}, raw=True)

import matplotlib.pyplot as plt
report.figure = draw_once
"""


def there_and_back(path, folder):
    """A copy whose cells run again from the last to the first, as a reader might run them."""
    notebook = nbformat.read(path, 4)
    _parameters, set_up, *others, _save = code_cells(path)
    notebook.cells.insert(notebook.cells.index(set_up) + 1, new_code_cell(DRAW_ONCE))
    notebook.cells += [new_code_cell(cell.source) for cell in reversed(others)]
    nbformat.write(notebook, folder / path.name)
    return str(folder / path.name)


@pytest.fixture(scope="module")
def quick(request, tmp_path_factory):
    """The selected notebooks, run together: that is faster, and shows clashing figure names."""
    tests = [test for test in request.session.items if "quick" in test.fixturenames]
    place = tmp_path_factory.mktemp("elsewhere")
    copies = [there_and_back(path, place) for path in {x.callspec.params["path"] for x in tests}]
    with chdir(place), mock.patch.object(reproduce, "book_of_results"):
        reproduce.reproduce(copies, overrides={"quick": True})
    return place / SCRATCH


@each_notebook
def test_at_quick_size_it_makes_what_it_promises(path, quick):
    manifest = manifests.read(quick)[path.stem]
    assert manifest["figures"] and manifest["note"] == parameters.QUICK_NOTE
    files = manifests.files(path.stem, manifest)
    assert all((quick / name).stat().st_size for name in files)
    assert manifests.files(path.stem, manifests.expected(path)) == files
    if committed := manifests.read(ROOT / "figures").get(path.stem):
        assert manifest["figures"].keys() == committed["figures"].keys()
    assert code_cells(path)[-1].source == "report.save()"

    outputs = [x for cell in code_cells(quick / "executed" / path.name) for x in cell.outputs]
    assert str(ROOT) not in str(outputs) and str(quick.parent) not in str(outputs)
    # A bare value is what a cell's last line happened to return.
    assert [x.data for x in outputs if list(x.get("data", [])) == ["text/plain"]] == []


@each_notebook
def test_a_cell_that_is_run_again_shows_what_it_did_before(path, quick):
    shown = {}
    for cell in code_cells(quick / "executed" / path.name):
        outputs = [x.data for x in cell.outputs if "data" in x]
        for place, data in reversed([*enumerate(outputs)]):
            if any(kind.startswith("image/") for kind in data):
                del outputs[place : place + 2]  # the picture and its caption
        shown.setdefault(cell.source, []).append(outputs)
    twice = {source: runs for source, runs in shown.items() if len(runs) == 2}
    assert any(first for first, _ in twice.values())
    assert [source for source, (first, second) in twice.items() if first != second] == []


def text_shown(path):
    """All of a notebook's outputs but the pictures, whose pixels depend on the processor."""
    outputs = [x.get("data", x) for cell in code_cells(path) for x in cell.outputs]
    return [{k: v for k, v in data.items() if not k.startswith("image/")} for data in outputs]


@pytest.mark.full_size
def test_at_full_size_they_give_the_committed_numbers_and_outputs(tmp_path):
    with chdir(ROOT):
        check.check(out=tmp_path)
        is_exact = not check.departures([check._pinned()])
    for path in NOTEBOOKS if is_exact else ():
        assert text_shown(tmp_path / "executed" / path.name) == text_shown(path), path.name
