"""Every notebook runs at quick size, outside the checkout, and makes what it promises."""

from contextlib import chdir
from pathlib import Path

import nbformat
import pytest

from paperlib.notebook import manifests
from paperlib.notebook.project import SCRATCH
from paperlib.tools.reproduce import reproduce

ROOT = Path(__file__).parents[2]


@pytest.fixture(scope="module")
def out(request, tmp_path_factory):
    """The selected notebooks, run together: that is faster, and shows clashing figure names."""
    tests = [test for test in request.session.items if test.path == request.path]
    place = tmp_path_factory.mktemp("elsewhere")
    with chdir(place):
        reproduce([test.callspec.id for test in tests], overrides={"quick": True})
    return place / SCRATCH


@pytest.mark.parametrize(
    "path", sorted(ROOT.glob("notebooks/[0-9]*.ipynb")), ids=lambda path: path.stem
)
def test_notebook_runs_at_quick_size(path, out):
    manifest = manifests.read(out)[path.stem]
    assert manifest["figures"]
    assert manifest["note"] == "Quick run: too small to support conclusions."
    assert all((out / name).stat().st_size for name in manifests.files(path.stem, manifest))
    expected = manifests.expected(path)
    assert manifests.files(path.stem, expected) == manifests.files(path.stem, manifest)
    if committed := manifests.read(ROOT / "figures").get(path.stem):
        assert manifest["figures"].keys() == committed["figures"].keys()

    page = (out / "executed" / f"{path.stem}.html").read_text(encoding="utf-8")
    assert manifest["note"] in page
    assert all(f'src="data/{name}.' in page for name in manifest["figures"])
    executed = nbformat.read(out / "executed" / path.name, as_version=4)
    outputs = [output for cell in executed.cells for output in cell.get("outputs", [])]
    assert str(ROOT) not in str(outputs) and str(out.parent) not in str(outputs)
    # A bare value is what a cell's last line happened to return.
    assert [x.data for x in outputs if list(x.get("data", [])) == ["text/plain"]] == []
