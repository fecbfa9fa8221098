"""`paperlib reproduce`: run notebooks, and publish each one's results once it has finished."""

import sys
import tempfile
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import nbformat
from nbformat import NotebookNode

from paperlib.runner import folder, gallery, pages, parameters, project, record, workers
from paperlib.runner.execute import execute
from paperlib.runner.parameters import Values
from paperlib.runner.project import RunError


@dataclass(frozen=True)
class Job:
    """A notebook, and what to run it with."""

    path: Path
    defaults: Values
    edits: Values  # where its parameters cell has left the defaults
    overrides: Values


def reproduce(
    names: Sequence[str] = (),
    *,
    out: str | Path | None = None,
    overrides: Values | None = None,
    jobs: int | None = None,
    scheduler: str | None = None,
    new_defaults: bool = False,
) -> Path:
    """Run the notebooks, and return the folder that holds the results."""
    overrides = dict(overrides or {})
    out = overrides.pop("out", out)
    planned = plan(names, overrides, new_defaults)
    checkout = _checkout_to_refresh(planned, out)
    if new_defaults and not checkout:
        raise RunError("--new-defaults works in a checkout, without --quick, --out or -p")
    target = checkout / "figures" if checkout else project.scratch_folder(out)
    _prepare(target)
    workers.try_scheduler(scheduler)
    if checkout:
        for gone in folder.manifests(target).keys() - {p.stem for p in project.all_notebooks()}:
            folder.withdraw(gone, target)

    for job in planned:
        notebook = run(job, target, jobs, scheduler)
        text = nbformat.writes(notebook) + "\n"
        folder.write_whole(target / folder.EXECUTED / job.path.name, text)
        gallery.write_gallery(target, "../notebooks" if checkout else folder.EXECUTED)
        if checkout:
            folder.write_whole(job.path, text)
            gallery.update_readme(checkout / "README.md", target)
        record.write_record(target, job.path.stem)
        pages.write_page(target, job.path.stem, notebook)
        pages.write_index(target)
    return target


def plan(names: Sequence[str], overrides: Values, new_defaults: bool = False) -> list[Job]:
    """Give each notebook the overrides that it knows, and refuse bad ones before anything runs."""
    planned = []
    known: Values = {}
    try:
        for path in project.choose_notebooks(names):
            cell = parameters.in_cell(path)
            defaults = cell if new_defaults else parameters.defaults(path)
            edits = {k: v for k, v in cell.items() if k != "out" and (k, v) not in defaults.items()}
            own = {
                name: parameters.convert(name, value, defaults.get(name, cell[name]))
                for name, value in overrides.items()
                if name in cell
            }
            if own.get("quick") is False and not cell["quick"]:
                del own["quick"]
            planned.append(Job(path, defaults, edits, own))
            known |= cell
    except (ValueError, SyntaxError) as error:
        raise RunError(f"{path.stem}: {error}") from None
    try:
        place = planned[0].path.stem if len(planned) == 1 else "any of these notebooks"
        parameters.refuse_unknown(overrides, known, place)
    except ValueError as error:
        raise RunError(str(error)) from None
    return planned


def run(job: Job, target: Path, jobs: int | None, scheduler: str | None) -> NotebookNode:
    """Run one notebook aside, and only then move its figures into `target`."""
    name, started = job.path.stem, time.monotonic()
    print(f"{name}: running", file=sys.stderr)
    defaults = parameters.as_source(job.defaults)
    with tempfile.TemporaryDirectory(prefix="paperlib-", ignore_cleanup_errors=True) as temporary:
        stage = Path(temporary)
        notebook = execute(
            job.path, job.overrides, stage, defaults=defaults, jobs=jobs, scheduler=scheduler
        )
        if name not in folder.manifests(stage):
            raise RunError(f'{name} must call notebook.start("{name}", globals())')
        folder.publish(name, stage, target)
    notebook.metadata["paperlib"] = {"defaults": defaults}
    print(f"{name}: done in {time.monotonic() - started:.0f} s", file=sys.stderr)
    return notebook


def _checkout_to_refresh(planned: list[Job], out: str | Path | None) -> Path | None:
    """The checkout around the working directory, if this run may replace its committed files."""
    checkout = project.checkout_around(Path.cwd())
    if not checkout or any(job.overrides for job in planned):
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


def _prepare(target: Path) -> None:
    """Find out now, not after minutes of work, that the folder cannot take the results."""
    try:
        target.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=target).close()
    except OSError as error:
        raise RunError(f"cannot write to {target} ({error.strerror}); give --out DIR") from None
    for path in (target / "README.md", target / "index.html"):
        if path.exists() and gallery.GENERATED.encode() not in path.read_bytes():
            raise RunError(f"{path} is not ours and would be overwritten; give another --out DIR")
