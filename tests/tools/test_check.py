"""Publishing results and comparing them, on folders that a Report fills directly."""

import platform
import re

import pandas as pd
import pytest

from paperlib.notebook import Report, folder, gallery, manifests
from paperlib.notebook.project import RunError
from paperlib.studies.verdicts import Condition, Verdict
from paperlib.tools import check
from paperlib.tools.cli import main

pytestmark = pytest.mark.usefixtures("no_book")
VALUES = {"reproduced": -9, "inconclusive": 0, "not reproduced": 9}
SAVES = 'report.table(pd.DataFrame({"runs": [runs], "x": [seed + %d]}), "%s", "")'


def results(place, notebook, tables, verdicts=(), note=""):
    report = Report(notebook, place, note=note)
    for name, value in tables.items():
        report.table(pd.DataFrame({"x": [value]}), name, "")
    for variant, verdict in verdicts:
        gap = Condition("gap", VALUES[verdict], stderr=1)
        report.verdicts([Verdict(f"{notebook} | wins", "B.1", [gap], "", variant)])
    return place


def problems(checkout, fresh, exact=True):
    tables = check.disagreements(checkout.figures, fresh, exact)
    return tables + check.out_of_step(checkout.root, fresh, exact)


@pytest.fixture
def committed(checkout, tmp_path):
    for notebook, tables, verdicts in [
        ("01_a", {"a": 1.0}, [("plain", "reproduced")]),
        ("02_b", {"b": 2.0, "old": 3.0}, [("plain", "not reproduced"), ("warm", "inconclusive")]),
    ]:
        checkout.add(notebook)
        stage = results(tmp_path / notebook, notebook, tables, verdicts)
        folder.publish(checkout.figures, notebook, stage)
    for path, text in gallery.pages_with_passages(
        checkout.root, manifests.read(checkout.figures)
    ).items():
        path.write_bytes(text.encode())
    return checkout


def test_the_readme_gets_a_row_a_verdict(committed):
    text = (committed.root / "README.md").read_text(encoding="utf-8")
    assert "**reproduced** (gap -9.000 [-11, -7.040], claimed below 0) |" in text
    assert re.sub(r" \(gap .*?\)|Beside .*\n\n", "", text).splitlines() == [
        "# What we found",
        "<!-- claims:start -->",
        "",
        "| Claim | Source | Verdict | Note |",
        "| --- | --- | --- | --- |",
        r"| 01_a \| wins | B.1 | **reproduced** | (plain) |",
        r"| 02_b \| wins | B.1 | **not reproduced** | (plain) |",
        r"| 02_b \| wins | B.1 | **inconclusive** | (warm) |",
        "",
        "<!-- claims:end -->",
        "End",
    ]


def test_a_rerun_drops_its_stale_files_and_keeps_the_others_claims(committed, tmp_path):
    stage = results(tmp_path / "new", "02_b", {"b": 5.0}, [("plain", "inconclusive")])
    folder.publish(committed.figures, "02_b", stage)
    assert {path.stem for path in committed.figures.glob("*.csv")} == {"a", "b", "claims"}
    claims = pd.read_csv(committed.figures / "claims.csv")
    assert ",".join(claims.columns) == "claim,source,variant,verdict,evidence,assumptions"
    assert list(claims.verdict) == ["reproduced", "inconclusive"]


def test_two_notebooks_cannot_share_a_name(committed, tmp_path):
    before = committed.contents()
    with pytest.raises(RunError, match="02_b and 01_a both make a.csv"):
        folder.publish(committed.figures, "02_b", results(tmp_path / "new", "02_b", {"a": 5.0}))
    assert committed.contents() == before


def test_a_run_leaves_the_results_of_a_notebook_that_is_gone(committed):
    (committed.root / "notebooks" / "02_b.ipynb").unlink()
    assert main(["reproduce"]) == 0
    assert {path.stem for path in committed.figures.glob("*.csv")} == {"b", "old", "claims"}


def test_a_check_that_compares_nothing_fails(checkout, capsys):
    checkout.add("01_a")
    results(checkout.root / "study", "01_a", {})
    assert main(["check", "--against", "study"]) == 1
    assert "nothing to compare" in capsys.readouterr().err


def test_equal_results_of_one_notebook_agree(committed, tmp_path):
    assert problems(committed, tmp_path / "01_a", exact=True) == []


def test_every_kind_of_disagreement_is_listed(committed, tmp_path):
    fresh = results(tmp_path / "new", "02_b", {"b": 2.00001, "new": 1.0}, [("plain", "reproduced")])
    (committed.figures / "a.png").touch()
    assert problems(committed, fresh, exact=True) == [
        "figures/old.csv is no longer made",
        "figures/b.csv: 1 of 1 values differ. The largest change is in line 2, where x "
        "was '2' and is now '2.00001'",
        "figures/claims.csv: had 3 rows and now has 2",
        "figures/new.csv is missing",
        "figures/a.png is made by no notebook",
        "README.md: its generated text is out of step with the results",
    ]


def test_a_verdict_typed_into_the_readme_is_noticed(committed, tmp_path):
    readme = committed.root / "README.md"
    readme.write_bytes(readme.read_bytes().replace(b"not reproduced", b"reproduced"))
    [problem] = problems(committed, tmp_path / "01_a", exact=True)
    assert "out of step" in problem


def test_only_linux_with_the_same_versions_is_compared_exactly(monkeypatch):
    monkeypatch.setattr(platform, "platform", lambda: "Linux-6.1-x86_64-with-glibc2.36")
    same = gallery.environment()
    assert check.departures([same]) == []
    arm = same | {"platform": "Linux-6.1-aarch64"}
    older = same | {"versions": same["versions"] | {"numpy": "1.0"}}
    system, numpy = check.departures([same, arm, older, older])
    assert "aarch64 is not Linux on x86-64" in system and "and was 1.0" in numpy


def test_a_quick_verdict_is_marked_and_a_full_one_beside_it_is_not(committed, tmp_path):
    stage = results(tmp_path / "new", "02_b", {}, [("plain", "reproduced")], note="Quick run.")
    folder.publish(committed.figures, "02_b", stage)
    claims = pd.read_csv(committed.figures / "claims.csv", na_filter=False)
    assert list(claims.run) == ["", "Quick run."]


def test_a_folder_is_checked_at_its_own_parameters_and_size(checkout, capsys):
    checkout.add("02_never_run", "1 / 0")
    checkout.add("01_a", SAVES % (0, "a"))
    assert main(["reproduce", "01", "--quick", "-p", "seed", "3", "--out", "study"]) == 0
    before = checkout.contents()
    assert main(["check", "--against", "study"]) == 0 and checkout.contents() == before

    checkout.add("01_a", SAVES % (1, "a"))
    assert main(["check", "--against", "study"]) == 1
    assert "study/a.csv: 1 of 2 values differ" in (errors := capsys.readouterr().err)
    assert "runs = '16' (line 2), where x was '3' and is now '4'" in errors


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--against", "absent"], "holds no results"),
        (["01", "--against", "study"], "no results of 01_a, only of mine"),
        (["--against", "study"], "no mine.ipynb in the working directory; give its path"),
        (["notebooks/my/mine.ipynb", "--against", "study", "--out", "study"], "would replace"),
    ],
)
def test_a_check_that_cannot_be_made_says_why(checkout, capsys, arguments, message):
    checkout.add("01_a")
    (checkout.root / "notebooks" / "my").mkdir()
    checkout.add("my/mine")
    results(checkout.root / "study", "mine", {"a": 1})
    assert main(["check", *arguments]) == 1
    assert message in capsys.readouterr().err


# An interval of +-1.96 is a standard error of 1, so two runs may differ by 4.5 * sqrt(2) = 6.36.
@pytest.mark.parametrize(
    ("header", "old", "new", "agree"),
    [
        ("x,x_low,x_high", "10,8.04,11.96", "16,14.04,17.96", True),
        ("x,x_low,x_high", "10,8.04,11.96", "17,15.04,18.96", False),
        ("estimate,low,high", "10,8.04,11.96", "16,14.04,17.96", True),
        ("x,x_low,x_high", "10,9.999,10.001", "10.1,10.099,10.101", False),
        ("x", "100", "104", True),
        ("x", "100", "106", False),
        ("x,y", "1,1", ",1", False),
        ("x", "inf", "5", False),
        ("evidence", "regret 12.5 against 14", "regret 12.6 against 14", True),
        ("noise", "sd 0.32", "sd 1.28", False),
        ("verdict", "reproduced", "not reproduced", False),
    ],
)
def test_monte_carlo_comparison(tmp_path, header, old, new, agree):
    paths = tmp_path / "old.csv", tmp_path / "new.csv"
    for path, row in zip(paths, (old, new), strict=True):
        path.write_text(f"{header}\n{row}\n")
    assert (check.difference(*paths, exact=False) is None) == agree
    assert check.difference(*paths, exact=True)


def test_a_single_run_may_take_another_path_only_off_the_pinned_platform(tmp_path):
    for place, x in {"stored": [1.0], "fresh": [7.0, 8.0]}.items():
        Report("01_a", tmp_path / place).table(pd.DataFrame({"x": x}), "a", "", one_run=True)
    assert check.disagreements(tmp_path / "stored", tmp_path / "fresh", exact=False) == []
    assert len(check.disagreements(tmp_path / "stored", tmp_path / "fresh", exact=True)) == 1


def test_a_passage_in_the_docs_is_held_to_its_notebook(committed, tmp_path):
    Report("03_c", tmp_path / "03_c").passage("finding", "It is 3.")
    (page := committed.root / "docs" / "report.md").parent.mkdir()
    for number, count in [(3, 0), (4, 1)]:
        page.write_text(f"<!-- finding:start -->\n\nIt is {number}.\n\n<!-- finding:end -->\n")
        assert len(problems(committed, tmp_path / "03_c")) == count


def test_markers_that_are_not_ours_are_left_alone(committed):
    readme = committed.root / "README.md"
    readme.write_text(
        readme.read_text("utf-8") + "<!-- toc:start -->\nMine\n<!-- toc:end -->\n", "utf-8"
    )
    filled = gallery.pages_with_passages(committed.root, manifests.read(committed.figures))
    assert filled[readme] == readme.read_text("utf-8")


def test_a_difference_names_the_row_by_its_labels_and_the_largest_change(tmp_path):
    paths = tmp_path / "old.csv", tmp_path / "new.csv"
    rows = "regret,round,policy\n{},1,TS\n5,2,TS\n6,1,DATS\n{},2,DATS\n"
    for path, values in zip(paths, [(4, 7), (4.1, 9)], strict=True):
        path.write_text(rows.format(*values))
    assert check.difference(*paths, exact=True) == (
        "2 of 12 values differ. The largest change is in the row with policy = 'DATS', "
        "round = '2' (line 5), where regret was '7' and is now '9'"
    )


def test_a_failing_check_keeps_the_fresh_results_if_asked(checkout, capsys):
    checkout.add("01_a", 'report.table(pd.DataFrame({"x": [2]}), "a", "")')
    results(checkout.figures, "01_a", {"a": 1})
    assert main(["check", "--out", "fresh"]) == 1
    assert "The fresh results are in fresh" in capsys.readouterr().err
    assert (checkout.root / "fresh" / "a.csv").read_text() == "x\n2\n"
