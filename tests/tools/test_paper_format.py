"""`paperlib reproduce --paper`."""

import re
import shutil
import subprocess

import matplotlib.pyplot as plt
import numpy as np
import pytest
from matplotlib.colors import to_rgb

from paperlib import DATS, Gaussian, sweep
from paperlib.notebook import Report, manifests
from paperlib.plots import paper
from paperlib.tools.cli import main

pytestmark = pytest.mark.usefixtures("no_book")
DRAWS = r"""
figure, ax = plt.subplots(figsize=(9, 4))
for line in range(9):
    ax.loglog([1, 10, 1e4], label=f"a rather long label, $x_{line}$")
figure.legend(loc="outside lower center", ncols=9)
figure.suptitle("Secret title")
table = pd.DataFrame({"arm": ["50% & $a_$ #1", r"\bad{", "[γ] 甲 ~^<é>"], "x": 1.5})
report.figure(figure, "demo", table, "A caption with 5% & √σ̂.")
report.table(table, "labels", "Labels.")
"""


def test_a_full_size_run_says_what_changed_in_the_caption_and_not_on_the_image(checkout):
    checkout.add("01_demo", DRAWS)
    assert main(["reproduce", "--paper", "-p", "seed", "7"]) == 0
    made = checkout.root / "paperlib-paper"
    figure = (made / "paper.tex").read_text().partition(r"\end{figure}")[0]
    assert "Changed parameters: seed = 7" in figure
    stamp = np.array(to_rgb("#B00020"))
    assert np.abs(plt.imread(made / "demo.png")[..., :3] - stamp).max(axis=-1).min() > 0.05


def test_a_longer_legend_does_not_flatten_the_plot():
    heights = []
    for lines in (2, 12):
        figure, ax = plt.subplots(figsize=(8.4, 2.9))
        for line in range(lines):
            ax.plot([0, 1], label=f"a policy with a rather long name, {line}")
        figure.legend()
        paper.fit(figure)
        figure.draw_without_rendering()
        heights.append(ax.bbox.height)
        plt.close(figure)
    assert heights[1] == pytest.approx(heights[0], rel=0.02)


def test_a_studys_summary_is_set_in_narrow_parts_with_every_number():
    summary = sweep({"DATS": DATS()}, {"two": Gaussian([0, 1], 1)}, horizon=50, runs=9).summary()
    text = paper.table(summary)
    assert max(line.count("&") for line in text.splitlines()) < 6 < summary.shape[1] / 3
    assert text.count(" (") == len(summary.filter(like="_low").columns)


def test_a_caption_gives_its_size_once(tmp_path):
    study = sweep({"DATS": DATS()}, {"two": Gaussian([0, 1], 1)}, horizon=50, runs=9)
    report = Report("mine", tmp_path, {}, paper_note="")
    report.figure(study.plot(), "regret", study.curves, f"Regret in {study.caption}.")
    assert manifests.read(tmp_path)["mine"]["figures"]["regret"].count("9 runs of 50") == 1


def test_figures_and_tables_fit_a_paper(checkout):
    checkout.add("01_demo", DRAWS)
    (checkout.root / "mine.mplstyle").write_text(
        "font.size: 4\nxtick.labelsize: 3\npdf.fonttype: 3\nsavefig.bbox: tight\n"
        "figure.facecolor: ff0000\npdf.compression: 0\n"
    )
    before = checkout.contents()
    assert main(["reproduce", "--paper", "--style", "mine.mplstyle", "--quick"]) == 0
    assert before.items() <= checkout.contents().items()
    made = checkout.root / "paperlib-paper"
    pdf = (made / "demo.pdf").read_bytes()
    assert re.search(rb"/MediaBox \[ 0 0 396 ", pdf)
    assert b"/FontFile2" in pdf and b"/Type3" not in pdf
    sizes = {round(float(size), 1) for size in re.findall(rb"/F\d+ ([\d.]+) Tf", pdf)}
    assert sizes == {8, 5.6}  # exponents and subscripts are smaller
    assert plt.imread(made / "demo.png")[-1, 0, :3].tolist() == [1, 0, 0]
    assert "Secret title" in (made / "paper.tex").read_text()

    if not (shutil.which("pdflatex") and shutil.which("pdftotext")):
        pytest.skip("the rest needs pdflatex and pdftotext")
    subprocess.run(["pdflatex", "-halt-on-error", "paper"], cwd=made, check=True)
    figure, document = (
        subprocess.check_output(["pdftotext", made / name, "-"], text=True)
        for name in ("demo.pdf", "paper.pdf")
    )
    assert "Quick run" in figure and "Secret" not in figure
    assert figure.count("a rather long label") == 9
    assert "√" in document
    assert "50% & $a" in document and "\\bad{" in document and "[U+7532]" in document
