"""A notebook of one's own under bare papermill and under nbval, in real kernels."""

import shutil
import subprocess
import sys
from pathlib import Path

import nbformat
import papermill
import pytest
from nbclient import NotebookClient

from paperlib.notebook import manifests, parameters
from paperlib.tools.cli import main

pytestmark = pytest.mark.usefixtures("no_book")
NOTEBOOKS = sorted(Path(__file__).parents[2].glob("notebooks/[0-9]*.ipynb"))
SAVES = 'report.table(pd.DataFrame({"runs": [runs], "mean": [means[0]]}), "demo", "")'


@pytest.fixture
def mine(checkout):
    checkout.add("01_demo")
    return lambda *cells, end="report.save()": checkout.add("mine", *cells, end).rename(
        "mine.ipynb"
    )


def run(path, **parameters):
    papermill.execute_notebook(path, None, parameters | {"out": "study"}, progress_bar=False)


def test_a_whole_run_saves_and_a_failed_one_leaves_it(checkout, mine):
    path, study = mine(SAVES, "1 / means[0]"), checkout.root / "study"
    study.mkdir()
    (study / "README.md").write_text("My notes")
    run(path, quick="true", runs=40, means="[1,2]")
    assert (study / "demo.csv").read_text() == "runs,mean\n40,1\n"
    assert (study / "README.md").read_text() == "My notes"
    note = manifests.read(study)["mine"]["note"]
    assert note.startswith("Quick run") and note.endswith("runs = 40, means = [1.0, 2.0].")

    before = checkout.contents()
    with pytest.raises(papermill.PapermillExecutionError, match="ZeroDivisionError"):
        run(path)
    assert checkout.contents() == before


def test_a_run_that_is_interrupted_between_two_cells_saves_nothing(checkout, mine):
    def interrupt(cell, **_):
        if cell.source == "last = True":
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        papermill.execute_notebook(mine(SAVES, "last = True"), None, on_cell_start=interrupt)
    assert not list(checkout.root.rglob("*.csv"))


def test_a_notebook_whose_file_has_another_name_saves_too(checkout, mine):
    run(mine(SAVES).rename("other.ipynb"), quick=True, seed=3)
    saved = manifests.read(checkout.root / "study")["mine"]["parameters"]
    assert saved == {"seed": 3, "runs": 16, "means": [0.0, 0.1], "quick": True}

    with pytest.raises(papermill.PapermillExecutionError, match="would remove .*demo.csv"):
        run(mine(SAVES.replace("demo", "another")).rename("third.ipynb"))
    assert [path.name for path in checkout.root.glob("study/*.csv")] == ["demo.csv"]


def test_a_copy_that_keeps_the_originals_name_leaves_its_results(checkout, mine):
    copy = mine(SAVES.replace("demo", "another")).rename("copy.ipynb")
    run(mine(SAVES))
    before = checkout.contents()
    with pytest.raises(papermill.PapermillExecutionError, match="the name of its own file"):
        run(copy)
    assert checkout.contents() == before


def test_a_notebook_without_the_call_is_told_at_its_start(checkout, mine, capfd):
    path = mine(SAVES, end="1 + 1")
    with pytest.raises(papermill.PapermillExecutionError, match="report.save()") as refusal:
        run(path)
    assert refusal.value.exec_count == 3
    NotebookClient(nbformat.read(path, 4)).execute()  # as nbconvert does, with no folder asked for
    assert "only if its last cell is report.save()" in capfd.readouterr().err
    assert not (checkout.root / "paperlib-output").exists()


def test_an_early_exit_or_a_cell_that_may_fail_saves_nothing(checkout, mine, capsys):
    assert main(["reproduce", str(mine(SAVES, end="1 + 1")), "--out", "study"]) == 0
    earlier = (checkout.root / "study" / "demo.csv").read_text()
    path = mine("import sys\nsys.exit(0)", SAVES)
    run(path, runs=1)
    assert main(["reproduce", str(path), "--out", "study"]) == 1
    assert "ended early in cell In [3]" in capsys.readouterr().err

    notebook = nbformat.read(mine("1 / 0", SAVES), 4)
    notebook.cells[3].metadata.tags = ["raises-exception"]
    nbformat.write(notebook, path)
    with pytest.raises(papermill.PapermillExecutionError):
        run(path, runs=1)
    assert main(["reproduce", str(path), "--out", "study", "-p", "runs", "1"]) == 1
    assert "tagged raises-exception" in capsys.readouterr().err
    assert (checkout.root / "study" / "demo.csv").read_text() == earlier


def test_a_misspelt_parameter_is_refused(mine):
    with pytest.raises(papermill.PapermillExecutionError, match="'sed'.*did you mean 'seed'"):
        run(mine(), sed=3)


def test_results_that_cannot_be_saved_fail_the_run(checkout, mine):
    (checkout.root / "study").mkdir()
    with pytest.raises(papermill.PapermillExecutionError, match="demo.csv is not ours"):
        run(mine(SAVES, "from pathlib import Path\nPath('study/demo.csv').write_text('mine')"))
    assert (checkout.root / "study" / "demo.csv").read_text() == "mine"


def test_nbval_runs_it_and_saves_nothing(checkout, mine):
    path = mine(SAVES)
    options = ["--nbval-lax", "--nbval-current-env", "-p", "no:cacheprovider"]
    subprocess.run([sys.executable, "-m", "pytest", *options, path], check=True)
    assert not (checkout.root / "paperlib-output").exists()


def test_nbval_passes_on_what_reproduce_and_papermill_made_and_on_a_copy_of_ours(checkout, mine):
    path = mine(SAVES, "object()")
    assert main(["reproduce", str(path), "--quick", "-p", "seed", "3", "--out", "made"]) == 0
    given = {"seed": 3, "quick": True, "runs": 512, "out": "study"}
    papermill.execute_notebook(mine(SAVES), "ran.ipynb", given, progress_bar=False)
    copy = shutil.copy(NOTEBOOKS[0], "my copy.ipynb")
    options = ["--nbval", "--nbval-current-env", "-p", "no:cacheprovider"]
    notebooks = ["made/executed/mine.ipynb", "ran.ipynb", copy]
    (checkout.root / "pyproject.toml").unlink()
    before = checkout.contents()
    subprocess.run([sys.executable, "-m", "pytest", *options, *notebooks], check=True)
    assert checkout.contents() == before


@pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: path.stem)
def test_papermill_reads_every_parameter_of_ours(path, caplog):
    assert papermill.inspect_notebook(path).keys() == parameters.in_cell(path).keys()
    assert not [line for line in caplog.records if line.name == "papermill" and line.levelno > 20]


def test_a_save_that_is_commented_out_counts_as_missing(mine):
    with pytest.raises(papermill.PapermillExecutionError, match=r"report\.save\(\)"):
        run(mine(SAVES, end="# report.save()"))


@pytest.mark.parametrize("cell", ["runs, other = 8, 1", "%%time\nmeans.append(1)"])
def test_a_parameter_that_a_later_cell_changes_saves_nothing(checkout, mine, cell, capsys):
    path = mine(cell, SAVES)
    with pytest.raises(papermill.PapermillExecutionError, match="a later cell made it"):
        run(path, runs=512)
    assert main(["reproduce", str(path), "--out", "study", "-p", "runs", "512"]) == 1
    assert "mine failed: the parameter" in capsys.readouterr().err
    assert not list(checkout.root.rglob("*.csv"))


def test_other_globals_and_an_array_of_the_same_numbers_are_no_changes(checkout, mine):
    notebook = nbformat.read(path := mine("import numpy\nmeans = numpy.array(means)", SAVES), 4)
    notebook.cells.insert(2, nbformat.v4.new_code_cell("exec('HORIZON = 5')"))
    nbformat.write(notebook, path)
    given = {"means": "1,2", "PAPERMILL_INPUT_PATH": str(path)}
    run(path, **given)
    saved = manifests.read(checkout.root / "study")["mine"]["parameters"]
    assert saved == {"seed": 0, "runs": 512, "means": [1, 2], "quick": False}
