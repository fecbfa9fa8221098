"""`paperlib reproduce`: choose the results' folder, run the notebooks, and index it."""

import sys
from collections.abc import Sequence
from pathlib import Path

import nbformat
from nbformat import NotebookNode

from paperlib.notebook import folder, gallery, manifests, parameters, project, workers, writing
from paperlib.notebook.job import Job, Options
from paperlib.notebook.parameters import Values
from paperlib.notebook.project import RunError
from paperlib.tools import settings
from paperlib.tools.book import as_in_jupyter
from paperlib.tools.book.build import book_of_results
from paperlib.tools.execute import run_all
from paperlib.tools.plan import plan

PAPER_FOLDER = "paperlib-paper"
STALE = (
    "The text of {}, the README and the report still describes the old defaults. To find the "
    "conclusions that no longer hold, run: pytest tests/content/test_conclusions.py"
)
NO_BOOK_YET = f"""<!doctype html>
<!-- {gallery.MARK} -->
<title>No book yet</title>
<p>This folder has no book yet. The notebooks that have finished are in executed/, and
<code>paperlib book --results FOLDER</code> makes the book of them.
"""


def reproduce(
    names: Sequence[str] = (),
    *,
    out: str | Path | None = None,
    overrides: Values | None = None,
    settings_file: str | Path | None = None,
    new_defaults: bool = False,
    options: Options = Options(),  # noqa: B008
) -> Path:
    """Run the notebooks, and return the folder that holds the results."""
    overrides = dict(overrides or {})
    out = overrides.pop("out", out)
    given = settings.read(settings_file) if settings_file else settings.Settings()
    planned = plan(names, overrides, new_defaults, given)
    out = out or _out_of_cells(planned) or (PAPER_FOLDER if options.paper else None)
    checkout = None if options.paper or options.style else _checkout_to_refresh(planned, out)
    if new_defaults and not checkout:
        raise RunError(
            "--new-defaults works in a checkout, without --quick or any other change, and with "
            "quick = False in the parameters cell"
        )
    if options.style:
        _check_style(options.style)
    target = checkout / "figures" if checkout else project.scratch_folder(out)
    edited = [job.path.stem for job in planned if job.cell != parameters.defaults(job.path)]

    def finished(job: Job, notebook: NotebookNode, stage: Path) -> None:
        publish(target, job, notebook, stage)
        if checkout:
            _refresh(checkout, job, notebook)

    with writing.locked(target):  # to the end, so that the book is of these very results
        refuse_files_in_the_way(target, planned, options.paper)
        workers.try_scheduler(options.scheduler)
        run_all(planned, options, finished)
        book_of_results(target)
    if new_defaults and edited:
        print(STALE.format(", ".join(edited)), file=sys.stderr)
    return target


def _out_of_cells(planned: list[Job]) -> str | None:
    outs = {job.path.name: x for job in planned if (x := (job.cell | job.overrides).get("out"))}
    if len(set(outs.values())) > 1:
        raise RunError(f"the notebooks set out differently ({outs}); choose one folder with --out")
    return next(iter(outs.values()), None)


def publish(target: Path, job: Job, notebook: NotebookNode, stage: Path) -> None:
    """Bring a finished notebook's files from its stage into `target`."""
    name = job.path.stem
    if not job.is_ours:
        as_in_jupyter.keep_local_files(notebook, job.path.parent, target)
    pages = {folder.executed(name)[0]: _as_file(notebook), "index.html": NO_BOOK_YET.encode()}
    folder.publish(target, name, stage, pages)


def _as_file(notebook: NotebookNode) -> bytes:
    return f"{nbformat.writes(notebook)}\n".encode()


def _refresh(checkout: Path, job: Job, notebook: NotebookNode) -> None:
    """Bring the committed notebook and the generated passages into step with figures/."""
    pages = gallery.pages_with_passages(checkout, manifests.read(checkout / "figures"))
    files = {path: text.encode() for path, text in pages.items()}
    if job.path.read_text(encoding="utf-8") == job.text:
        files[job.path] = _as_file(notebook)
    else:
        print(f"{job.path.name} was edited while it ran, and is left as it is.", file=sys.stderr)
    writing.change(checkout, {str(path.relative_to(checkout)): files[path] for path in files})


def _check_style(path: str) -> None:
    import matplotlib  # the command needs it for nothing else

    try:
        settings = matplotlib.rc_params_from_file(path, True, use_default_template=False)
    except (OSError, ValueError) as error:
        raise RunError(f"cannot use the style file {path!r} ({error}); mend it") from None
    if not settings:
        raise RunError(f"the style file {path!r} sets nothing; write lines such as font.size: 9")


def _checkout_to_refresh(planned: list[Job], out: str | Path | None) -> Path | None:
    """The checkout around the working directory, if this run may replace its committed files."""
    checkout = project.checkout_around(Path.cwd())
    if not checkout or any(x.overrides or x.cell.get("quick") or not x.is_ours for x in planned):
        return None
    if out and Path(out).resolve() != checkout / "figures":
        return None
    for job in planned:
        if job.edits:
            print(
                f"{job.path.stem}: its parameters cell was edited "
                f"({', '.join(parameters.as_source(job.edits))}), so figures/ is left alone. "
                "To make these the project's defaults, add --new-defaults.",
                file=sys.stderr,
            )
    return None if any(job.edits for job in planned) else checkout


def refuse_files_in_the_way(target: Path, planned: list[Job], paper: bool) -> None:
    """Find out now, not after minutes of work, that the folder cannot take the results."""
    names = [*folder.INDEXES, folder.BOOK, *(folder.PAPER_INDEXES if paper else ())]
    for job in planned:
        names += manifests.files(job.path.stem, manifests.expected(job.path, paper))
        names += folder.executed(job.path.stem)
    folder.adopt(target)
    folder.refuse_foreign(target, names)
