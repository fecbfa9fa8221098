"""The first call of every notebook: settle its parameters, and get a report to show results in."""

import copy
import os
import shlex
from collections.abc import Sequence
from pathlib import Path

import matplotlib
from IPython.display import Markdown, display

from paperlib import cache
from paperlib.notebook import job, keyboard, limits, parameters, unattended
from paperlib.notebook.job import Job, Options
from paperlib.notebook.parameters import Values
from paperlib.notebook.project import RunError
from paperlib.notebook.report import Report
from paperlib.notebook.workers import use_workers
from paperlib.plots import paper
from paperlib.plots.style import use_style

HINT = (
    "Run by hand, this notebook writes no file. To get its results as files, save it, and run "
    "`paperlib reproduce {}` in its folder. If its file has another name, give that name."
)


def start(
    name: str, namespace: Values, quick: Values | None = None, as_given: Sequence[str] = ()
) -> Report:
    """Convert the parameters in `namespace` in place, and apply the sizes `quick` if asked to.

    Only a run from top to bottom saves its results: one by `paperlib reproduce`, or one by
    papermill that ends with `report.save()`. Run by hand, a notebook writes no file.

    Parameters named in `as_given` are not converted: papermill reads the label 1.10 as a number,
    which must not become the label 1.1.
    """
    matplotlib.rcdefaults()  # a personal matplotlibrc must not change the figures
    use_style()
    # It is the same however the notebook is run, since nbval compares one run with another.
    display(Markdown(HINT.format(shlex.quote(f"{name}.ipynb"))), metadata={"paperlib_hint": True})
    if stage := os.environ.get(job.RUN_VARIABLE):
        run, options = job.get(Path(stage))
        if not run.is_ours:  # an edited copy of one of our chapters is a changed run of it
            run = run._replace(defaults=parameters.as_stored(run.cell, parameters.recorded(name)))
        return _start_saving(Path(stage), run, options, namespace, quick or {}, as_given)
    if unattended.is_unattended():
        run, place = unattended.job(name, namespace, quick or {}, as_given), unattended.stage()
        report = _start_saving(place, run, Options(fresh=True), namespace, quick or {}, as_given)
        report.on_save = unattended.publisher(name, place, namespace)
        return report
    return Report(name, note=keyboard.follow(name, namespace, quick or {}, as_given))


def _start_saving(
    stage: Path,
    run: Job,
    options: Options,
    namespace: Values,
    sizes: Values,
    as_given: Sequence[str],
) -> Report:
    name, defaults = run.path.stem, run.defaults
    if sizes and not defaults:
        raise RunError(f"{name} {parameters.UNTAGGED}")
    parameters.refuse_changes(namespace.get(job.SETTLED, run.overrides), namespace)
    values = {key: namespace[key] for key in defaults if key in namespace}
    parameters.refuse_unknown(sizes, values, name)
    for key in values.keys() - {*run.overrides, *as_given}:
        values[key] = parameters.convert(key, values[key], defaults[key])
    changed = parameters.changes(values, defaults)
    if values.get("quick"):
        values |= {key: sizes[key] for key in sizes if key not in [*run.overrides, *changed]}
        changed = parameters.changes(values, defaults | sizes)
    if parameters.recorded(name):
        limits.check(values)
    namespace.update(values)

    use_workers(options.jobs, options.scheduler)
    if options.paper:
        matplotlib.style.use(paper.LOOK)
    if options.style:
        matplotlib.style.use(options.style)
    if run.is_ours and not options.fresh:
        cache.switch_on()
    settings = copy.deepcopy({key: value for key, value in values.items() if key != "out"})
    namespace[job.SETTLED], is_quick = settings, bool(values.get("quick"))
    # A paper's legend names the policies that were added to our figures, so its caption need not.
    added = parameters.ADDITIONS if parameters.recorded(name) else ()
    caption = parameters.note(is_quick, {k: v for k, v in changed.items() if k not in added})
    note = parameters.note(is_quick, changed, longest=80)
    return Report(name, stage, settings, note, caption if options.paper else None)
