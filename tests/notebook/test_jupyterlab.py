"""A reader at work in the real JupyterLab, in Chromium."""

import json
import os
import secrets
import shutil
import subprocess
import sys
import time
from pathlib import Path

import nbformat
import pytest
from playwright.sync_api import expect, sync_playwright

ROOT = Path(__file__).parents[2]
CHROMIUM = shutil.which("chromium")
PATIENCE = 180_000  # milliseconds

pytestmark = [pytest.mark.slow, pytest.mark.skipif(not CHROMIUM, reason="there is no chromium")]


class Lab:
    """One open notebook, driven through the commands behind JupyterLab's menus."""

    def __init__(self, page, path):
        self.page, self.path = page, path

    def _notebook(self, script, argument=None):
        start = "const panel = jupyterapp.shell.currentWidget, notebook = panel.content;"
        return self.page.evaluate(f"async argument => {{ {start} {script} }}", argument)

    def command(self, name):
        self.page.evaluate("async name => { await jupyterapp.commands.execute(name); }", name)

    def cell(self, text):
        """Select the first code cell that holds `text`."""
        found = (
            "cell => cell.model.type == 'code' && cell.model.sharedModel.source.includes(argument)"
        )
        self._notebook(f"notebook.activeCellIndex = notebook.widgets.findIndex({found})", text)
        return self.page.locator(".jp-Cell.jp-mod-active")

    def edit(self, old, new):
        self.cell(old)
        source = "notebook.activeCell.model.sharedModel.source"
        self._notebook(f"{source} = {source}.replace(...argument)", [old, new])

    def run(self, *texts):
        for text in texts:
            cell = self.cell(text)
            self.command("notebook:run-cell")
        return cell

    def run_new(self, source):
        self._notebook("notebook.activeCellIndex = notebook.widgets.length - 1")
        self.command("notebook:insert-cell-below")
        self._notebook("notebook.activeCell.model.sharedModel.source = argument", source)
        return self.run(source)

    def outputs(self):
        cells = self._notebook("return notebook.model.toJSON().cells")
        return [output for cell in cells for output in cell.get("outputs", [])]

    def numbers(self, name):
        """The table that the cell of this name shows once it has run again."""
        self.run(f'"{name}"')
        outputs = self._notebook("return notebook.activeCell.model.toJSON().outputs")
        return outputs[0]["data"]["text/plain"]

    def files(self):
        return [x for x in self.path.parent.iterdir() if ".ipynb" not in x.name]

    def faults(self):
        return [
            x for x in self.outputs() if x["output_type"] == "error" or x.get("name") == "stderr"
        ]


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    home, token = tmp_path_factory.mktemp("jupyter"), secrets.token_hex()
    (folder := home / "work").mkdir()
    places = ("JUPYTER_RUNTIME_DIR", "JUPYTER_CONFIG_DIR", "JUPYTER_DATA_DIR", "IPYTHONDIR")
    environment = os.environ | dict.fromkeys(places, str(home)) | {"JUPYTER_TOKEN": token}
    environment["PATH"] = str(Path(sys.executable).parent) + os.pathsep + os.environ["PATH"]
    del environment["MPLBACKEND"]
    command = [sys.executable, "-m", "jupyterlab", "--no-browser", "--allow-root", "--ip=127.0.0.1"]
    command += ["--expose-app-in-browser", "--LabApp.news_url=None"]
    command += ["--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate"]
    command += ["--LabApp.extension_manager=readonly"]
    with subprocess.Popen(command, cwd=folder, env=environment) as process:
        try:
            while not [path for path in home.glob("jpserver-*.json") if path.stat().st_size]:
                assert process.poll() is None
                time.sleep(0.2)
            address = json.loads(next(home.glob("jpserver-*.json")).read_bytes())["url"]
            yield folder, f"{address}lab/tree/{{}}?reset&token={token}"
        finally:
            process.terminate()


@pytest.fixture
def opened(server):
    folder, address = server
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=CHROMIUM).new_page()
        page.set_default_timeout(PATIENCE)
        page.set_viewport_size({"width": 1280, "height": 1000})

        def opened(name, source=ROOT / "notebooks"):
            path = Path(shutil.copy(source / f"{name}.ipynb", folder))
            page.goto(address.format(path.name))
            # The notebook learns Python's version from the kernel's first answer.
            model = "window.jupyterapp?.shell.currentWidget?.model"
            page.wait_for_function(f"{model}?.getMetadata('language_info')?.version")
            return Lab(page, path)

        yield opened


def test_a_reader_changes_a_parameter_and_back_loops_and_pastes_a_solution(opened):
    lab = opened("03_semisynthetic")
    lab.edit("quick = False", "quick = True")
    lab.command("notebook:run-all-cells")
    expect(lab.cell("notebook.start")).to_contain_text("To get its results as files")
    first = lab.numbers("semisynthetic_table")

    lab.run_new("previous = study")
    lab.edit("kappa = 1.0", "kappa = 3.0")
    lab.command("notebook:run-all-cells")
    assert lab.numbers("semisynthetic_table") != first
    verdicts = lab.cell("report.verdicts").locator(".jp-OutputArea")
    expect(verdicts).to_contain_text("changed in this kernel, and are now: kappa = 3.0")
    expect(verdicts).not_to_contain_text("Our default reading")
    lab.edit("kappa = 3.0", "kappa = 1.0")
    lab.run("kappa = 1.0")
    lab.run_new("assert runs == 16")
    lab.run("notebook.start", "semisynthetic_table", "semisynthetic_reconstructed")
    lab.run_new("assert previous is study")
    assert lab.faults() == []
    lab.command("notebook:run-all-cells")
    assert lab.numbers("semisynthetic_table") == first
    expect(lab.cell("semisynthetic_table")).to_contain_text("are now: kappa = 1.0")

    lab.run_new("for policy in [Uniform(), Uniform(1)]:\n    plt.plot([1, 2, 4])")
    expect(lab.cell("for policy in [Uniform").locator(".jp-OutputArea img")).to_be_visible()
    solution = next(x for x in nbformat.read(lab.path, 4).cells[::-1] if "```python" in x.source)
    lab.run_new(solution.source.partition("```python")[2].partition("```")[0])
    lab.run("notebook.start")
    assert lab.numbers("semisynthetic_table") == first
    assert lab.faults() == [] and lab.files() == []


def test_the_answer_follows_the_control(opened):
    lab = opened("09_your_experiment")
    lab.edit("quick = False", "quick = True")
    lab.command("notebook:run-all-cells")
    lab.edit('control = ""', 'control = "video"')
    lab.run('control = "video"', "analysis = analyze(")
    shown = lab.run_new("print('against', *set(analysis.contrasts.control))")
    expect(shown.locator(".jp-OutputArea")).to_contain_text("against video")
    assert lab.faults() == [] and lab.files() == []


def test_your_own_notebook_passes_nbval_as_jupyterlab_saved_it(opened, checkout):
    saves = 'report.table(pd.DataFrame({"runs": [runs]}), "demo", "The size.")'
    lab = opened("mine", checkout.add("mine", saves).parent)
    lab.edit("quick = False", "quick = True")
    lab.command("notebook:run-all-cells")
    lab.command("docmanager:save")
    assert "16" in nbformat.read(lab.path, 4).cells[-1].outputs[0].data["text/plain"]
    options = ["--nbval", "--nbval-current-env", "-p", "no:cacheprovider"]
    subprocess.run([sys.executable, "-m", "pytest", *options, lab.path], check=True)
    assert lab.files() == []


def test_the_progress_bar_shows_and_leaves_nothing_behind(opened):
    lab = opened("00_start_here")
    lab.run_new("from paperlib import *\nfrom paperlib.simulation import progress")
    lab.run_new("progress.DELAY_SECONDS = 0")
    lab.page.evaluate("""() => new MutationObserver(() => {
        window.sawBar ||= document.body.innerText.includes('%|');
    }).observe(document.body, {childList: true, subtree: true})""")
    cell = lab.run_new("long = simulate(DATS(), Gaussian([0, 0, 0], 1), runs=2_000)")
    expect(cell.locator(".jp-OutputArea")).to_have_text("")
    assert lab.page.evaluate("window.sawBar") and lab.faults() == []


def test_a_slider_moves_after_its_cell_has_run(opened):
    lab = opened("01_toy_domain")
    lab.edit("quick = False", "quick = True")
    lab.command("notebook:run-all-cells")
    plot = lab.cell("toy_mixture").locator(".js-plotly-plot")
    plot.scroll_into_view_if_needed()
    rail, title = plot.locator(".slider-rail-touch-rect"), plot.locator(".gtitle")
    before, line = title.text_content(), plot.locator(".js-line").first.get_attribute("d")
    rail.click(position={"x": 2, "y": 10}, force=True)
    expect(title).not_to_have_text(before)
    expect(plot.locator(".js-line").first).not_to_have_attribute("d", line)
    lab.page.wait_for_timeout(1000)  # a responsive plot would collapse a moment later
    assert plot.bounding_box()["height"] > 300 and lab.faults() == []


def test_opening_and_saving_a_notebook_keeps_its_cells(opened):
    lab = opened("07_proof_k_arms")
    before = lab.path.read_text(encoding="utf-8")
    lab.command("docmanager:save")
    after = lab.path.read_text(encoding="utf-8")
    assert after != before  # JupyterLab adds the kernel's version
    cells = [json.dumps(nbformat.reads(text, 4).cells, sort_keys=True) for text in (before, after)]
    assert cells[0] == cells[1]
