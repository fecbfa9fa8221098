"""notebook.start and its report: at the keyboard, and as `reproduce` starts them."""

import os
from pathlib import Path
from unittest import mock

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from conftest import PARAMETERS
from IPython import InteractiveShell

from paperlib import notebook
from paperlib.notebook import Report, folder, gallery, job, keyboard, manifests, parameters, project
from paperlib.studies.verdicts import Condition, Verdict

CELL = parameters.literals(PARAMETERS)


def by_hand(**edits):
    namespace = CELL | edits
    return notebook.start("01_demo", namespace, quick={"runs": 16}), namespace


def planned(defaults, overrides, **options):
    Path("stage").mkdir()
    run = job.Job(Path("01_demo.ipynb"), "", defaults, defaults, overrides)
    return mock.patch.dict(os.environ, job.put(Path("stage"), run, job.Options(**options)))


def reproduced(cell=CELL, **overrides):
    namespace = cell | overrides
    with planned(CELL, overrides):
        return notebook.start("01_demo", namespace, quick={"runs": 16}), namespace


@pytest.fixture(autouse=True)
def demo(checkout):
    with plt.rc_context():
        yield checkout.add("01_demo")


@pytest.mark.parametrize(
    ("value", "default", "expected"),
    [
        ("[0,0.1]", [0.5], [0.0, 0.1]),
        ("0, 1e-2", [0, 0.5], [0.0, 0.01]),
        (["1e-2"], [0.5], [0.01]),
        (0.3, [0.5], [0.3]),
        (np.array([1, 2]), (1,), (1, 2)),
        ("[[1, 2], [3]]", [[0.5]], [[1.0, 2.0], [3.0]]),
        ("[no, 'a, b', 007]", ["x"], ["no", "a, b", "007"]),
        ("{low: 1e-2}", {"high": 0.5}, {"low": 0.01}),
        ("false", True, False),
        (1, False, True),
        (1e4, 5, 10_000),
        ("1e4", 5, 10_000),
        (str(2**63 + 1), 5, 2**63 + 1),
        ("1e-2", 0.5, 0.01),
        (1, 0.5, 1.0),
        (2024, "", "2024"),
    ],
)
def test_values_take_the_type_of_their_default(value, default, expected):
    assert repr(parameters.convert("x", value, default)) == repr(expected)


@pytest.mark.parametrize(
    ("value", "default"),
    [
        ("maybe", False),
        (2.5, 1),
        (True, 1),
        ("nan", 0.5),
        ("[0, a]", [0.5]),
        ("[0, 1", [0.5]),
        ("[]", [0.5]),
        ([1], ""),
    ],
)
def test_values_of_the_wrong_kind_are_refused(value, default):
    with pytest.raises(ValueError, match="parameter x is .*; give"):
        parameters.convert("x", value, default)


def test_a_derived_default_is_refused():
    with pytest.raises(ValueError, match="horizon is 10 . runs.*later cell"):
        parameters.literals("runs = 2\nhorizon = 10 * runs")


def test_by_hand_nothing_is_saved_moved_or_refused(checkout):
    Report("01_demo", checkout.figures, CELL)
    before = checkout.contents()
    edits = {"seed": 1e2, "means": print, "quick": True, "previous": 7, "out": "figures"}
    report, namespace = by_hand(**edits)
    assert namespace.items() >= (edits | {"runs": 16}).items() and repr(namespace["seed"]) == "100"
    figure, _ = plt.subplots(figsize=(6, 1))
    report.figure(figure, "demo", pd.DataFrame({"x": [1]}), "A caption.")
    report.save()
    assert figure.texts and "conclusions. Changed parameters: seed = 100, means = <b" in report.note
    assert checkout.contents() == before and not Path(project.SCRATCH).exists()


@pytest.fixture
def shell(checkout, monkeypatch):
    Report("01_demo", checkout.figures, CELL)
    shell = InteractiveShell()
    monkeypatch.setattr(keyboard, "get_ipython", lambda: shell)
    monkeypatch.setattr(keyboard, "_listeners", [])
    shell.start = lambda: notebook.start("01_demo", shell.user_ns, quick={"runs": 16})
    return shell


def test_by_hand_one_set_of_values_is_named_however_often_its_cell_runs(shell):
    for _ in range(2):
        shell.run_cell(PARAMETERS.replace("quick = False", "quick = True").replace("= 0", "= 3"))
        report = shell.start()
        assert shell.user_ns["runs"] == 16
        assert report.note == f"{parameters.QUICK_NOTE} Changed parameters: seed = 3."


@pytest.mark.parametrize(
    ("cells", "now"),
    [
        (["seed = 1"], "seed = 1"),
        (["seed = 1", PARAMETERS], "seed = 0"),
        (["means[0] = 5"], "means = [5.0, 0.1]"),
        (["seed = range(2)"], "seed = range(0, 2)"),
        (["quick = True", PARAMETERS], "runs = 512, quick = False"),
    ],
)
def test_by_hand_a_second_set_of_values_marks_every_later_label(shell, cells, now):
    shell.run_cell(PARAMETERS)
    assert shell.start().note == ""
    for cell in cells:
        shell.run_cell(cell)
    assert shell.start().note == keyboard.MOVED.format(now)


@pytest.mark.parametrize("note", ["", "Quick run."])
def test_only_a_default_runs_verdicts_stand_under_our_default_reading(note, monkeypatch, tmp_path):
    said, holds = [], [Condition("gap", -9, 1)]
    monkeypatch.setattr(Report, "say", said.append)
    Report("01_demo", tmp_path, note=note).verdicts([Verdict("", "", holds, "", closest=holds)])
    assert ("Our default reading" in said[0]) == (not note) and note in said[0]
    assert ("as reconstructed" in gallery.claims_csv(manifests.read(tmp_path))) == (not note)


def test_the_note_covers_no_legend():
    figure, ax = plt.subplots(figsize=(4, 2), layout="constrained")
    legend = figure.legend(ax.plot([0, 1]), ["line"], loc="outside upper center")
    Report("01_demo", note="Changed. " * 30).figure(figure, "demo", pd.DataFrame({"x": [1]}), "")
    assert figure.texts[0].get_window_extent().y0 > legend.get_window_extent().y1


def test_a_papers_captions_leave_out_the_policies_that_were_added(checkout):
    cell = CELL | {"policy": "", "means": [0.125] * 30}
    Report("01_demo", checkout.figures, cell)
    changes = {"policy": "Ours=mine:Decay(decay=0.3)", "means": [0.25] * 30 + [1.0]}
    with planned(cell, {}, paper=True):
        notebook.start("01_demo", cell | changes).table(pd.DataFrame({"x": [1]}), "demo", "")
    folder.publish(Path("paper"), "01_demo", Path("stage"))
    document = Path("paper/paper.tex").read_text()
    assert document.count("0.25") == 30 and "Decay" not in document


def test_by_hand_an_edited_size_wins_over_the_quick_size(checkout):
    Report("01_demo", checkout.figures, CELL)
    assert by_hand(quick=True, runs=40)[1]["runs"] == 40


def test_a_parameter_can_be_left_as_given(checkout):
    Report("01_demo", checkout.figures, {"control": "", "sheet": ""})
    namespace = {"control": 1.10, "sheet": 2024}
    notebook.start("01_demo", namespace, as_given=["control"])
    assert (namespace["control"], namespace["sheet"]) == (1.1, "2024")


def test_a_default_run_has_no_note():
    report, namespace = reproduced(CELL | {"quick": "false", "runs": 512.0})
    assert (report.note, namespace["quick"], repr(namespace["runs"])) == ("", False, "512")


@pytest.mark.parametrize(("given", "runs"), [({}, 16), ({"runs": 40}, 40), ({"runs": 512}, 512)])
def test_an_explicit_size_wins_over_the_quick_size(given, runs):
    report, namespace = reproduced(quick=True, **given)
    assert namespace["runs"] == runs
    assert report.note.startswith("Quick run")
    assert (f"runs = {runs}" in report.note) == bool(given)


def test_the_defaults_are_those_of_the_committed_results(checkout):
    Report("01_demo", checkout.figures, {"runs": 512, "pair": (1, 2), "gone": 1})
    path = checkout.add("01_demo", parameters="%matplotlib inline\nruns = 4\npair = 1, 2\nnew = 0")
    assert parameters.defaults(path) == {"runs": 512, "pair": (1, 2), "new": 0}


def test_the_note_is_drawn_on_the_figure_as_plain_text(tmp_path):
    report = Report("01_demo", tmp_path, note="Changed parameters: label = '$a_$'.")
    figure, _ = plt.subplots(figsize=(6, 1))
    report.figure(figure, "demo", pd.DataFrame({"x": [1 / 3]}), "A caption.")
    assert [text.get_text() for text in figure.texts] == [report.note]
    assert (tmp_path / "demo.png").read_bytes().startswith(b"\x89PNG")
    assert (tmp_path / "demo.pdf").read_bytes().startswith(b"%PDF")
    assert (tmp_path / "demo.csv").read_text() == "x\n0.333333\n"


def test_bad_names_and_empty_tables_are_refused():
    with pytest.raises(ValueError, match="name is '../x'"):
        Report("01_demo").table(pd.DataFrame({"x": [1]}), "../x", "")
    with pytest.raises(ValueError, match="no numbers"):
        Report("01_demo").table(pd.DataFrame(), "x", "")


def test_a_table_can_be_shown_in_another_form_than_it_is_saved(capsys, tmp_path):
    shown = pd.DataFrame({"x": ["50%"]})
    Report("01_demo", tmp_path).table(pd.DataFrame({"x": [0.5]}), "share", "", shown=shown)
    assert "50%" in capsys.readouterr().out
    assert (tmp_path / "share.csv").read_text() == "x\n0.5\n"
