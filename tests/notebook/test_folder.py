"""A results folder keeps a user's files, and describes one run of each notebook."""

import errno
import html
import shutil
import tempfile
import threading
from pathlib import Path

import pandas as pd
import pytest
from markdown_it import MarkdownIt

from paperlib.notebook import Report, folder, manifests, writing
from paperlib.notebook.project import RunError
from paperlib.tools.cli import main

pytestmark = pytest.mark.usefixtures("no_book")
SAVES = 'report.table(pd.DataFrame({"seed": [seed]}), "demo", "")'
RELEASED = Path(__file__).parents[1] / "released"


def publish(place, seed, notebook="01_demo", caption=""):
    with tempfile.TemporaryDirectory() as stage:
        report = Report(notebook, Path(stage), {"seed": seed})
        for name in ("same", f"only_{seed}"):
            report.table(pd.DataFrame({"seed": [seed]}), f"{notebook}_{name}", caption)
        folder.publish(place, notebook, Path(stage))


def contents(place):
    return {p.relative_to(place): p.read_bytes() for p in place.rglob("*") if p.is_file()}


@pytest.mark.parametrize(
    "name",
    [
        "claims.csv",
        "record.json",
        "demo.csv",
        "demo.csv/notes.txt",
        "manifests",
        "manifests/01_demo.json",
        "executed/01_demo.ipynb",
    ],
)
def test_a_users_file_in_the_way_is_refused_by_name_before_the_work(checkout, capsys, name):
    checkout.add("01_demo", SAVES)
    path = checkout.root / "mine" / name
    path.parent.mkdir(parents=True)
    path.write_text('{"mine": 1}')
    before = checkout.contents()
    assert main(["reproduce", "--out", "mine"]) == 1
    errors = capsys.readouterr().err
    assert f"{Path(name.removesuffix('/notes.txt'))} is not ours" in errors
    assert "running" not in errors and checkout.contents() == before


@pytest.mark.parametrize("release", ["6548d8b", "a4bbd41"])
def test_a_folder_with_no_digests_takes_a_new_run_and_keeps_a_copy(checkout, release):
    checkout.add("05_synthetic", SAVES)
    place = shutil.copytree(RELEASED / release / "results", checkout.root / "results")
    (place / "synthetic.csv").write_text("edited")
    before = contents(place)
    assert main(["reproduce", "--out", "results"]) == 0
    assert (place / "demo.csv").read_text() == "seed\n0\n"
    assert not (place / "synthetic.csv").exists()
    assert before.items() <= (contents(place) | contents(place / "earlier-1")).items()


@pytest.mark.parametrize("journey", ["a clone on Windows", "an artifact with no dot files"])
def test_a_folder_takes_a_new_run_after_its_journey(tmp_path, journey):
    publish(tmp_path, 0)
    for path in filter(Path.is_file, tmp_path.rglob("*")):
        path.write_bytes(path.read_bytes().replace(b"\n", b"\r\n"))
        if "artifact" in journey and path.name.startswith("."):
            path.unlink()
    folder.adopt(tmp_path)
    publish(tmp_path, 1)
    assert (tmp_path / "01_demo_same.csv").read_text() == "seed\n1\n"
    assert (tmp_path / "earlier-1").exists() == ("artifact" in journey)


@pytest.mark.parametrize("other", ["demo", "Demo"])
def test_two_results_of_one_name_are_refused(tmp_path, other):
    report = Report("01_demo", tmp_path, {})
    report.table(pd.DataFrame({"x": [1]}), "demo", "")
    with pytest.raises(RunError):
        report.table(pd.DataFrame({"x": [2]}), other, "")
    assert (tmp_path / "demo.csv").read_text() == "x\n1\n"


def test_a_result_that_the_user_has_changed_is_not_replaced(tmp_path):
    publish(tmp_path, 0)
    (tmp_path / "01_demo_same.csv").write_text("my remark")
    before = contents(tmp_path)
    with pytest.raises(RunError, match="same.csv is not ours.*changed after we wrote it"):
        publish(tmp_path, 1)
    assert contents(tmp_path) == before


@pytest.mark.parametrize("label", ["<b>x</b> [a](b) *c* _d_ `e` &lt;", "# x\n\n![a](b)", "- a_b"])
def test_a_label_in_a_caption_stays_text_in_the_gallery(tmp_path, label):
    publish(tmp_path, 0, caption=label)
    page = MarkdownIt().render((tmp_path / "README.md").read_text())
    assert f"<p>{html.escape(' '.join(label.split()))}</p>" in page


def test_an_outdated_file_is_removed_only_if_it_is_as_we_wrote_it(tmp_path):
    publish(tmp_path, 0)
    folder.publish_book(tmp_path, {"students/a.ipynb": b"a", "students/b.ipynb": b"b"})
    for name in ("01_demo_only_0.csv", "students/a.ipynb"):
        (tmp_path / name).write_text("mine")
    publish(tmp_path, 1)
    left = [*tmp_path.glob("*only_0*"), *tmp_path.glob("students/*")]
    assert [path.read_text() for path in left] == ["mine", "mine"]


def test_a_notebook_of_the_book_that_a_student_has_worked_in_is_kept(tmp_path, capsys):
    folder.publish_book(tmp_path, {"page.html": b"old", "students/a.ipynb": b"old"})
    (tmp_path / "students/a.ipynb").write_text("mine")
    folder.publish_book(tmp_path, {"page.html": b"new", "students/a.ipynb": b"new"})
    assert [(tmp_path / x).read_text() for x in ("page.html", "students/a.ipynb")] == [
        "new",
        "mine",
    ]
    assert "a.ipynb may hold your work" in capsys.readouterr().err


def test_a_second_run_waits_for_the_first_and_no_lock_is_left(tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(writing, "PATIENCE_SECONDS", 0)
    second = threading.Thread(target=publish, args=(tmp_path, 2))
    with writing.locked(tmp_path):
        second.start()
        while second.is_alive() and "Waiting for another run" not in capsys.readouterr().err:
            second.join(0.01)
        publish(tmp_path, 1)
    second.join()
    assert manifests.read(tmp_path)["01_demo"]["parameters"] == {"seed": 2}
    assert not list(tmp_path.glob("*.lock"))


def test_reproduce_holds_its_folder_while_the_notebooks_run(checkout):
    probe = 'import filelock\nfilelock.FileLock("results/.paperlib.lock").acquire(timeout=0)'
    checkout.add("01_demo", f"import pytest\nwith pytest.raises(TimeoutError): exec({probe!r})")
    assert main(["reproduce", "--out", "results"]) == 0


@pytest.mark.parametrize("error", [OSError(errno.ENOSPC, "full"), KeyboardInterrupt()])
@pytest.mark.parametrize("method", ["write_bytes", "replace"])
def test_a_failure_at_any_step_leaves_the_earlier_run_whole(tmp_path, method, error):
    publish(tmp_path, 0)
    before, real = contents(tmp_path), getattr(Path, method)
    for fatal in range(99):
        calls = iter(range(99))

        def failing(path, *args, calls=calls, fatal=fatal):
            if path.is_relative_to(tmp_path) and next(calls) == fatal:
                raise error
            return real(path, *args)

        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(Path, method, failing)
            try:
                publish(tmp_path, 1)
                break
            except (RunError, KeyboardInterrupt):
                assert contents(tmp_path) == before
    assert fatal > 3 and (tmp_path / "01_demo_same.csv").read_text() == "seed\n1\n"


def test_a_kill_between_two_moves_would_not_mix_two_runs(tmp_path, monkeypatch):
    publish(tmp_path, 0)
    real, seen = Path.replace, set()

    def watched(path, target):
        real(path, target)
        seen.add(frozenset(each.read_text() for each in tmp_path.glob("*.csv")))

    monkeypatch.setattr(Path, "replace", watched)
    publish(tmp_path, 1)
    assert sorted(map(len, seen)) == [0, 1, 1]


def test_a_notebook_edited_while_it_runs_keeps_the_edit(checkout):
    path = checkout.add("01_demo", 'open("notebooks/01_demo.ipynb", "a").write(" ")')
    before = path.read_text()
    assert main(["reproduce"]) == 0
    assert path.read_text() == before + " "
