import io
import json
import subprocess
import sys

import matplotlib as mpl
import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from numpy.testing import assert_allclose

from paperlib import contrasts, estimate
from paperlib.logs import load
from paperlib.logs.analysis.whole import analyze
from paperlib.plots.forest import forest_figure
from paperlib.tools.cli import main

LABELS = ["$a_$", "=1+1", "NA"]


@pytest.fixture
def log():
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"arm": rng.choice(LABELS, 300), "reward": rng.normal(size=300)})
    return table.assign(**{f"p_{label}": 1 / 3 for label in LABELS}, p_unused=0.0)


@pytest.fixture
def run(tmp_path, capsys):
    def run(table, *options):
        table.to_csv(tmp_path / "log.csv", index=False)
        status = main(["analyze", str(tmp_path / "log.csv"), *options])
        return status, *capsys.readouterr()

    return run


def test_json_holds_the_librarys_numbers_and_no_nan(log, run):
    status, out, _ = run(log, "--format", "json", "--method", "adr", "--control", "NA")
    content = json.loads(out, parse_constant=pytest.fail)
    assert status == 0
    found = pd.DataFrame(content["estimates"])
    assert found["arm"].tolist() == [*LABELS, "unused"]
    assert_allclose(found["high"], estimate(log, "adr")["high"])
    found = pd.DataFrame(content["contrasts"]).set_index("method")
    for method in ["adr", "dr"]:
        assert_allclose(found.loc[method, "p_holm"], contrasts(log, "NA", method)["p_holm"])


def test_csv_keeps_labels_as_text_and_every_digit(log, run):
    log["reward"] += 1e9
    _, out, _ = run(log, "--format", "csv", "--method", "dr", "--control", "=1+1")
    table = pd.read_csv(io.StringIO(out), keep_default_na=False)
    assert table["arm"].tolist()[:3] == ["$a_$", "'=1+1", "NA"]
    assert table["control"].tolist() == [""] * 4 + ["'=1+1"] * 3
    assert float(table["estimate"][0]) == pytest.approx(estimate(log, "dr").iloc[0, 1], abs=1e-5)


@pytest.mark.parametrize(
    ("columns", "methods", "warning"),
    [
        ({"propensity": 0.3}, ["dr", "hajek", "ipw", "mean"], "ADR needs every arm's"),
        ({}, ["mean"], "biased"),
    ],
)
def test_a_poorer_log_gets_what_it_allows_and_the_reason(log, run, columns, methods, warning):
    poorer = log[["arm", "reward"]].assign(**columns)
    _, out, err = run(poorer, "--format", "csv")
    assert set(pd.read_csv(io.StringIO(out))["method"]) == {methods[0]}
    _, out, _ = run(poorer, "--format", "csv", "--method", "all")
    assert pd.read_csv(io.StringIO(out))["method"].unique().tolist() == methods
    assert warning in err


def test_the_table_with_named_columns(log, run):
    renamed = log.rename(columns={"arm": "page", "reward": "spend"})
    status, out, err = run(renamed, "--arm", "page", "--reward", "spend", "--control", "NA")
    assert status == 0
    assert f"{estimate(log).loc['NA', 'estimate']:.3f}" in out
    assert "never pulled" in out
    assert "Matched difference from arm NA" in out
    assert "reward from 'spend'" in err


def test_the_plot_shows_labels_as_written_and_the_intervals(log, run, tmp_path):
    assert run(log, "--control", "$a_$", "--plot", str(tmp_path / "forest.png"))[0] == 0
    assert (tmp_path / "forest.png").read_bytes().startswith(b"\x89PNG")
    [ax] = forest_figure(analyze(load(log), "adr").estimates, None, 0.95).axes
    assert [label.get_text() for label in ax.get_yticklabels()] == [*LABELS, "unused"]
    ends = np.array(ax.collections[0].get_segments())[:, :, 0]
    assert_allclose(ends, estimate(log, "adr")[["low", "high"]].dropna())


def test_errors_are_one_line_and_a_status(log, run, tmp_path, capsys):
    log.loc[3, "reward"] = np.nan
    status, out, err = run(log)
    assert (status, out, err.count("\n")) == (1, "", 1)
    assert "row 5, column 'reward'" in err
    assert main(["analyze", str(tmp_path / "absent.csv")]) == 1
    assert "absent.csv" in capsys.readouterr().err


def test_the_options_load_without_the_heavy_libraries():
    code = "import sys, paperlib.tools.cli; print({'pandas', 'matplotlib'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


def test_the_plot_replaces_an_earlier_plot_and_nothing_else(log, run, tmp_path, capsys):
    for _ in range(2):
        assert run(log, "--plot", str(tmp_path / "plot.pdf"))[0] == 0
    log.to_csv(odd := tmp_path / "log.svg", index=False)
    with pytest.raises(SystemExit):
        main(["analyze", str(odd), "--plot", str(odd)])
    assert "not an earlier plot" in capsys.readouterr().err
    assert odd.read_text().startswith("arm,reward")


@pytest.mark.skipif(sys.platform != "linux", reason="needs /dev/full")
def test_a_full_stdout_is_not_blamed_on_the_log(log, tmp_path):
    log.to_csv(tmp_path / "log.csv", index=False)
    with open("/dev/full", "w") as full:
        command = [sys.executable, "-m", "paperlib", "analyze", tmp_path / "log.csv"]
        done = subprocess.run(command, stdout=full, stderr=subprocess.PIPE, text=True)
    assert done.returncode == 1
    assert done.stderr.endswith("paperlib: cannot write the output: No space left on device\n")


def test_the_matched_contrast_leads_the_table_and_ends_the_rows(log, run):
    out = run(log, "--control", "NA")[1]
    assert out.index("no part of the paper") < out.index("Mean reward")
    options = "--control", "NA", "--planned-rounds", "900", "--method", "all"
    found = json.loads(run(log, *options, "--format", "json")[1])
    methods = [row["method"] for row in found["contrasts"]]
    assert methods == ["adr", "dr", "mean"] * 3 + ["matched"] * 3
    expected = contrasts(log, "NA", "matched", planned_rounds=900)["low"]
    assert_allclose(pd.DataFrame(found["contrasts"][9:])["low"], expected)


@pytest.mark.parametrize("form", ["table", "csv", "json"])
def test_the_matched_contrast_alone(log, run, form, tmp_path):
    plot = ["--plot", str(tmp_path / "plot.png")]
    status, out, _ = run(log, "--method", "matched", "--control", "NA", "--format", form, *plot)
    assert status == 0 and "matched" in out.lower() and "adr" not in out.lower()
    assert "no estimate for one" in run(log, "--method", "matched")[2]
    assert "give a control" in run(log, "--planned-rounds", "9")[2]


def test_many_arms_get_a_summary_on_top(run):
    arms = np.random.default_rng(0).integers(20, size=2_000)
    out = run(pd.DataFrame({"arm": arms, "reward": arms + np.arange(2_000) % 2}))[1]
    assert out.splitlines()[2].startswith("Highest estimates by Sample average: '19', '18', '17'.")


@pytest.mark.parametrize("form", ["csv", "json"])
def test_by_default_every_format_holds_what_the_functions_give(log, run, form):
    log.loc[log["arm"] == "$a_$", "reward"] = 5.0
    out = run(log, "--control", "NA", "--format", form)[1]
    if form == "csv":
        table = pd.read_csv(io.StringIO(out))
        means, gaps = table[:4], table[4:]
    else:
        means, gaps = (pd.DataFrame(json.loads(out)[key]) for key in ("estimates", "contrasts"))
    assert_allclose(means["low"].astype(float), estimate(log)["low"])
    assert_allclose(gaps["p_holm"].astype(float), contrasts(log, "NA")["p_holm"])
    assert gaps["p_holm"].isna().tolist() == [True, False, True]
    assert "never vary" in gaps["note"].iloc[0]


def test_a_personal_matplotlibrc_does_not_reach_the_plot(log, run, tmp_path):
    run(log, "--plot", str(tmp_path / "plain.png"))
    with mpl.rc_context({"text.usetex": True, "savefig.facecolor": "black"}):
        assert run(log, "--plot", str(tmp_path / "personal.png"))[0] == 0
    assert (tmp_path / "personal.png").read_bytes() == (tmp_path / "plain.png").read_bytes()


def test_a_full_disk_leaves_the_earlier_plot_and_the_tables(log, run, tmp_path, monkeypatch):
    def half_written(self, path, **options):
        path.write_bytes(b"\x89PNG")
        raise OSError(28, "No space left on device")

    run(log, "--plot", str(plot := tmp_path / "plot.png"))
    earlier = plot.read_bytes()
    monkeypatch.setattr(Figure, "savefig", half_written)
    status, out, err = run(log, "--plot", str(plot))
    assert status == 1 and "Mean reward" in out and "No space left" in err
    assert plot.read_bytes() == earlier and len(list(tmp_path.iterdir())) == 2


def test_long_labels_leave_the_legend_whole(log):
    log = log[["reward"]].assign(arm=log["arm"] + " WWWWWWW" * 12, propensity=1 / 3)
    result = analyze(load(log), "all", log["arm"][0])
    figure = forest_figure(result.estimates, result.contrasts, 0.95)
    figure.draw_without_rendering()
    [legend] = figure.legends
    assert len(legend.texts) == 4
    assert all(figure.bbox.contains(*corner) for corner in legend.get_window_extent().corners())
