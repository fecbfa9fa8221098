"""`paperlib reproduce` and `paperlib check` on tiny notebooks, in real kernels."""

import json
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import joblib
import nbformat
import pandas as pd
import psutil
import pytest
import yaml
from conftest import PARAMETERS

from paperlib.notebook import Report, workers
from paperlib.tools.book.build import book_of_results
from paperlib.tools.cli import main
from paperlib.tools.normalise import normalise
from paperlib.tools.plan import plan

pytestmark = pytest.mark.usefixtures("no_book")
BOOK = "paperlib.tools.reproduce.book_of_results", book_of_results
UNSTEADY = """import os, sys, time, warnings
figure, ax = plt.subplots(figsize=(2, 1))
ax.plot(means)
report.figure(figure, "demo", pd.DataFrame({"mean": means}), "The means.")
from paperlib.studies.verdicts import Condition, Verdict
report.verdicts([Verdict("Wins", "B.1", [Condition("gap", -9, 1)], "")])
print(f"\\r{time.time()}", file=sys.stderr)
warnings.warn("take care")
print(object(), os.path.abspath("log.csv"), {"a", "b", "c", "d"}, sys.prefix)
pd.DataFrame({"x": [1]}).style
"""


def test_a_full_run_refreshes_the_checkout_and_a_second_changes_no_byte(
    checkout, tmp_path, monkeypatch
):
    monkeypatch.setattr(*BOOK)
    broken = tmp_path / "jupyter" / "kernels" / "python3"
    broken.mkdir(parents=True)
    spec = {"argv": ["no-such-python"], "display_name": "Other", "language": "python"}
    (broken / "kernel.json").write_text(json.dumps(spec))
    monkeypatch.setenv("JUPYTER_PATH", str(tmp_path / "jupyter"))
    path = checkout.add("01_demo", UNSTEADY)

    assert main(["reproduce"]) == 0
    first = checkout.contents()
    assert main(["reproduce", "demo"]) == 0
    assert checkout.contents() == first

    outputs = nbformat.read(path, as_version=4).cells[-1].outputs
    streams = {output.name: output.text for output in outputs if "name" in output}
    assert streams["stderr"] == "UserWarning: take care"
    assert streams["stdout"].startswith("<object object> log.csv {")
    assert "| Wins | B.1 | **reproduced** (gap" in (checkout.root / "README.md").read_text()
    assert "(../notebooks/01_demo.ipynb)" in (checkout.figures / "README.md").read_text()
    record = json.loads((checkout.figures / "record.json").read_text())
    assert record["01_demo"]["parameters"]["seed"] == 0
    index = (checkout.figures / "index.html").read_text(encoding="utf-8")
    assert 'href="executed/01_demo.html"' in index and "About 01_demo" in index

    # An edit to the parameters cell leaves the committed defaults behind.
    path.write_text(path.read_text().replace("seed = 0\\n", "seed = 1\\n"))
    assert plan([], {})[0].edits == {"seed": 1}
    assert plan([], {}, new_defaults=True)[0].edits == {}
    assert main(["check"]) == 1


def test_a_failure_names_the_cell_and_leaves_earlier_results_whole(checkout, capsys):
    checkout.add("01_demo", 'report.table(pd.DataFrame({"x": [2]}), "demo", "")', "1 / seed")
    Report("01_demo", checkout.figures, {}, "").table(pd.DataFrame({"x": [1]}), "demo", "")
    before = checkout.contents()
    assert main(["reproduce"]) == 1
    message = capsys.readouterr().err
    assert "01_demo failed in cell In [4]" in message
    assert "1 / seed\nZeroDivisionError" in message
    assert checkout.contents() == before


def test_a_value_that_we_refuse_gets_one_line(checkout, capsys):
    checkout.add(
        "01_demo", 'from paperlib import checks\nchecks.whole_number("runs", runs, at_least=2)'
    )
    assert main(["reproduce", "-p", "runs", "1"]) == 1
    last = capsys.readouterr().err.splitlines()[-1]
    assert last.startswith("paperlib: 01_demo failed in cell In [4]: runs is 1; give")


@pytest.mark.parametrize("dropped", ["the notebook's metadata", "the cells' tags too"])
def test_an_edited_size_never_reaches_figures_whatever_an_editor_drops(checkout, dropped):
    Report("01_demo", checkout.figures, {"runs": 512})
    path = checkout.add("01_demo", parameters="runs = 4")
    notebook = nbformat.read(path, as_version=4)
    for each in [notebook, *notebook.cells] if "tags" in dropped else [notebook]:
        each.metadata = {}
    nbformat.write(notebook, path)
    before = checkout.contents()
    assert main(["reproduce"]) == ("tags" in dropped)
    assert checkout.contents() == before


def test_a_quick_run_never_becomes_the_defaults(checkout, capsys):
    checkout.add("01_demo", parameters=PARAMETERS.replace("quick = False", "quick = True"))
    before = checkout.contents()
    assert main(["reproduce", "--new-defaults"]) == 1
    assert "quick = False" in capsys.readouterr().err and checkout.contents() == before


def test_new_defaults_say_that_the_prose_is_stale(checkout, capsys):
    Report("01_demo", checkout.figures, {"seed": 0, "runs": 512, "means": [0.0, 0.1]})
    checkout.add("01_demo", parameters=PARAMETERS.replace("0.1]", "0.7]"))
    assert main(["reproduce", "--new-defaults"]) == 0
    assert "01_demo, the README and the report still describes" in capsys.readouterr().err


def test_the_papers_figures_have_names_and_the_choices_say_so(checkout):
    paths = [checkout.add(name) for name in ("01_toy_domain", "04_sensitivity", "08_other")]
    assert [job.path for job in plan(["figure3", "figure4"], {})] == paths[:2]
    with pytest.raises(ValueError, match="paper's figures are figure3 and figure4"):
        plan(["figure1"], {})


def test_a_changed_run_on_a_dask_cluster_leaves_the_checkout_alone(checkout, monkeypatch):
    distributed = pytest.importorskip("distributed")
    source = """import mine
from paperlib import DATS, simulate
[pid] = simulate(DATS(), mine.Where([0, 0], 1), 5, 1).per_arm["mean"].unique().astype(int)
report.table(pd.DataFrame({"pid": [pid], "runs": [runs]}), "where", "")"""
    module = """import os, paperlib
class Where(paperlib.Gaussian):
    def draw_means(self, rng): return self.means + os.getpid()"""
    cell = 'runs = 512\npolicy = ""\nquick = False\nout = ""'
    checkout.add("01_demo", source, parameters=cell)
    (checkout.root / "mine.py").write_text(module)
    monkeypatch.syspath_prepend(checkout.root)  # so that the cluster can import it
    with distributed.LocalCluster(n_workers=1, host="127.0.0.1", dashboard_address=None) as cluster:
        before = checkout.contents()
        options = ["--quick", "-p", "policy", "mine:Where", "--scheduler"]
        assert main(["reproduce", *options, cluster.scheduler_address]) == 0
        worker = cluster.workers[0].pid
    assert (checkout.root / "paperlib-output/where.csv").read_text() == f"pid,runs\n{worker},16\n"
    after = checkout.contents()
    assert {path: data for path, data in after.items() if path.suffix != ".pyc"} == before


@pytest.mark.skipif(sys.platform == "win32", reason="Windows cannot send SIGINT to one process")
@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_stops_a_deaf_kernel_and_changes_nothing(checkout, tmp_path, stop):
    marker = tmp_path / "pid"
    source = f"""import os, pathlib, signal, time
signal.signal(signal.SIGINT, signal.SIG_IGN)
pathlib.Path({str(marker)!r}).write_text(str(os.getpid()))
time.sleep(600)"""
    checkout.add("01_demo", source, start=False)
    before = checkout.contents()
    with subprocess.Popen(
        [sys.executable, "-m", "paperlib", "reproduce"],
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),  # ignored under nohup
    ) as process:
        try:
            while process.poll() is None and not (marker.exists() and marker.read_text()):
                time.sleep(0.05)
            process.send_signal(stop)
            assert process.wait(timeout=60) == 130
        finally:
            process.kill()
    assert not psutil.pid_exists(int(marker.read_text()))
    assert checkout.contents() == before


def test_a_command_leaves_its_callers_signal_handler_alone(checkout):
    """A worker that is forked later inherits the handler, and might then never terminate."""
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    assert main(["reproduce", "no_such_notebook"]) == 1
    assert signal.getsignal(signal.SIGTERM) is signal.SIG_DFL


def test_a_new_cell_leaves_the_other_cells_ids_alone(checkout):
    path = checkout.add("01_demo", "1 + 1")
    ids = [cell.id for cell in nbformat.read(path, as_version=4).cells]
    assert main(["reproduce"]) == 0
    notebook = nbformat.read(path, as_version=4)
    notebook.cells.insert(1, nbformat.v4.new_markdown_cell("New.", id="new"))
    assert [cell.id for cell in normalise(notebook).cells] == [ids[0], "new", *ids[1:]]


def test_your_own_notebooks_run_by_their_paths_and_leave_the_checkout_alone(checkout, tmp_path):
    saves = 'report.table(pd.DataFrame({"seed": [seed]}), "mine", "")'
    copy = checkout.add("01_demo", saves).rename(tmp_path / "My copy.ipynb")
    checkout.add("01_demo")
    plain = tmp_path / "plain.ipynb"
    nbformat.write(nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell("6 * 7")]), plain)
    before, results = checkout.contents(), checkout.root / "paperlib-output"
    assert main(["reproduce", str(copy), str(plain)]) == 0
    assert (results / "mine.csv").read_text() == "seed\n0\n" and checkout.contents() == before
    assert nbformat.read(results / "executed" / plain.name, 4).cells[0].outputs[0].data == {
        "text/plain": "42"
    }
    assert plan([str(copy)], {"seed": "3"})[0].overrides == {"seed": 3}
    (tmp_path / "notes.ipynb").write_text("no JSON")
    for arguments, message in [
        (([str(plain)], {"seed": "3"}), "no cell tagged 'parameters'"),
        (([str(tmp_path / "notes.ipynb")], {}), "is no notebook"),
        (([str(shutil.copy(plain, tmp_path / "index.ipynb"))], {}), "rename"),
    ]:
        with pytest.raises(ValueError, match=message):
            plan(*arguments)


def test_the_version_is_that_of_the_citation(capsys):
    cited = yaml.safe_load((Path(__file__).parents[2] / "CITATION.cff").read_bytes())["version"]
    with pytest.raises(SystemExit):
        main(["--version"])
    assert capsys.readouterr().out == f"paperlib {cited}\n"


def test_an_override_reaches_only_the_notebooks_that_have_it(checkout):
    checkout.add("01_demo")
    checkout.add("02_other", parameters='gap = 0.5\nquick = False\nout = ""')
    assert [job.overrides for job in plan([], {"gap": "1e-2"})] == [{}, {"gap": 0.01}]
    for name in ("other", "02", "02_other", "notebooks/02_other.ipynb"):
        assert [job.path.stem for job in plan([name], {})] == ["02_other"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["dmeo"], "no notebook 'dmeo'; did you mean 'demo'?"),
        (["gone.ipynb"], "there is no file 'gone.ipynb'"),
        (["-p", "run", "3"], "no parameter 'run' in 01_demo; did you mean 'runs'?"),
        (["-p", "runs", "2.5"], "parameter runs is '2.5'; give a whole number"),
        (["--quick", "--out", "figures"], "holds committed files"),
        (["-p", "seed", "1", "-p", "out", "."], "holds committed files"),
        (["--quick", "--new-defaults"], "without --quick"),
        (["--out", "mine"], "README.md is not ours"),
        (["-p", "seed", "1", "-p", "seed", "2"], "-p seed is given as both '1' and '2'"),
        (["--style", "absent.mplstyle"], "cannot use the style file 'absent.mplstyle'"),
        (["--out", "README.md"], "cannot write to"),
    ],
)
def test_bad_requests_are_refused_before_anything_runs(checkout, capsys, arguments, message):
    checkout.add("01_demo")
    (checkout.root / "mine").mkdir()
    (checkout.root / "mine" / "README.md").write_text("My notes")
    before = checkout.contents()
    assert main(["reproduce", *arguments]) == 1
    errors = capsys.readouterr().err
    assert message in errors and "running" not in errors
    assert checkout.contents() == before


def test_a_scheduler_with_no_workers_or_none_at_all_is_a_clear_error(checkout, capsys, monkeypatch):
    distributed = pytest.importorskip("distributed")
    monkeypatch.setattr(workers, "CONNECT_SECONDS", 1)
    checkout.add("01_demo")
    with distributed.LocalCluster(n_workers=0, host="127.0.0.1", dashboard_address=None) as cluster:
        address = cluster.scheduler_address
        assert main(["reproduce", "--scheduler", address]) == 1
        assert "has no workers" in capsys.readouterr().err
    assert main(["reproduce", "--scheduler", address]) == 1
    assert f"cannot reach a Dask scheduler at '{address}'" in capsys.readouterr().err

    monkeypatch.setitem(sys.modules, "distributed", None)
    assert main(["reproduce", "--scheduler", address]) == 1
    assert 'pip install "dask[distributed]"' in capsys.readouterr().err


def test_jobs_reach_joblib():
    with joblib.parallel_config(n_jobs=1):  # restores the configuration afterwards
        workers.use_workers(3, None)
        assert joblib.effective_n_jobs(None) == 3


def test_help_imports_nothing_heavy():
    command = [sys.executable, "-X", "importtime", "-m", "paperlib", "--help"]
    result = subprocess.run(command, capture_output=True, text=True, check=True)
    imported = {line.rpartition("|")[2].strip() for line in result.stderr.splitlines()}
    assert "paperlib.tools.cli" in imported and "reproduce" in result.stdout
    assert not imported & {"matplotlib", "numba", "pandas", "papermill", "scipy"}


def test_a_notebook_that_simulates_nothing_waits_for_no_library_that_it_does_not_need():
    def loaded(module):
        code = f"import sys, {module}; print(*sys.modules)"
        return {*subprocess.check_output([sys.executable, "-c", code], text=True).split()}

    assert not loaded("paperlib.tools.reproduce") & {"matplotlib", "numba", "scipy.stats"}
    assert not loaded("paperlib.notebook.starting") & {"numba", "scipy.stats", "seaborn"}


def test_the_folder_in_the_parameters_cell_is_used_and_git_passes_over_its_pages(
    checkout, monkeypatch
):
    monkeypatch.setattr(*BOOK)
    saves = 'report.table(pd.DataFrame({"x": [1]}), "demo", "")'
    checkout.add("01_demo", saves, parameters='runs = 1\nout = "mine"')
    assert main(["reproduce"]) == 0 and not checkout.figures.exists()
    subprocess.run(["git", "init", "-q", "mine"], check=True)
    kept = subprocess.check_output(["git", "-C", "mine", "ls-files", "-o", "--exclude-standard"])
    assert kept.decode().split() == [
        *(".gitignore", ".paperlib-digests.json", "README.md", "demo.csv"),
        *("executed/01_demo.ipynb", "manifests/01_demo.json", "record.json"),
    ]


def test_a_notebook_that_runs_the_command_on_itself_is_told_and_does_not_wait(checkout):
    path = checkout.add("01_demo", f'!"{sys.executable}" -m paperlib reproduce')
    assert main(["reproduce"]) == 0
    assert "in a terminal" in nbformat.read(path, 4).cells[-1].outputs[0].text
