"""`paperlib check`: run notebooks again, and compare their numbers with the stored ones."""

import contextlib
import re
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from nbformat import NotebookNode

from paperlib.cache import NUMERICAL
from paperlib.notebook import folder, gallery, manifests, project, workers, writing
from paperlib.notebook.job import Job, Options
from paperlib.notebook.manifests import Manifest
from paperlib.notebook.project import RunError
from paperlib.tools.compare import difference
from paperlib.tools.execute import run_all
from paperlib.tools.plan import plan, plan_again
from paperlib.tools.reproduce import publish, refuse_files_in_the_way


def check(
    names: Sequence[str] = (),
    jobs: int | None = None,
    scheduler: str | None = None,
    out: str | Path | None = None,
    against: str | Path | None = None,
) -> None:
    """Raise RunError, listing every disagreement, unless stored results are what the code makes.

    They are those of the folder `against`, or else figures/, in the checkout or in the package.
    """
    figures = project.root() / "figures"
    stored = Path(against).expanduser().resolve() if against else figures
    is_figures = stored == figures
    planned = _plan_defaults(names) if is_figures else plan_again(names, stored)
    kept = [project.scratch_folder(out)] if out else []
    if stored in kept:
        raise RunError(f"--out would replace the results in {stored}; give another folder")
    workers.try_scheduler(scheduler)

    record = {} if is_figures else folder.read_json(stored / folder.RECORD)
    reasons = departures([record.get(job.path.stem) or _pinned() for job in planned])
    comparison = "within Monte Carlo error" if reasons else "exactly"
    why = "; ".join(reasons) or "x86-64 Linux, with the same versions"
    print(f"Comparing with {stored} {comparison}: {why}.")

    with contextlib.ExitStack() as stack:
        # The folder `out` may hold other runs too, so it only gets a copy.
        fresh = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="paperlib-")))
        for place in kept:
            stack.enter_context(writing.locked(place))
            refuse_files_in_the_way(place, planned, paper=False)

        def finished(job: Job, notebook: NotebookNode, stage: Path) -> None:
            for place in [fresh, *kept]:
                publish(place, job, notebook, stage)

        run_all(planned, Options(jobs, scheduler, fresh=True), finished)
        problems = disagreements(stored, fresh, exact=not reasons)
        if is_figures:
            problems += out_of_step(project.root(), fresh, exact=not reasons)
        count = len(list(fresh.glob("*.csv")))
        made = manifests.read(fresh).values()
        if not any(each["figures"] or each["tables"] or each["claims"] for each in made):
            problems.append("the notebooks saved no table, so there was nothing to compare")
    advice = f"The fresh results are in {out}." if out else "--out DIR keeps the fresh results."
    if problems:
        if is_figures and project.checkout():
            advice += " If the change is intended, run `paperlib reproduce` and commit the result."
        listing = "".join(f"\n  {problem}" for problem in problems)
        raise RunError(
            f"the stored results do not agree {comparison} with this run:{listing}\n{advice}"
        )
    unchecked = " Those of single runs were compared by their columns alone." if reasons else ""
    print(f"All {count} tables agree {comparison}.{unchecked}")


def _plan_defaults(names: Sequence[str]) -> list[Job]:
    planned = plan(names, {})
    for job in planned:
        if not job.is_ours:
            raise RunError(f"figures/ has no results of {job.path}; give their folder as --against")
        if job.edits:
            raise RunError(
                f"the parameters cell of {job.path.stem} was edited ({', '.join(job.edits)}); "
                "undo that, or accept it with `paperlib reproduce --new-defaults`"
            )
    return planned


def _pinned() -> dict[str, Any]:
    """What made the committed results, in the form of an entry of record.json."""
    requirements = (project.root() / "requirements.txt").read_text(encoding="utf-8")
    pins = dict(re.findall(r"^([\w.-]+)==(\S+)", requirements, re.MULTILINE))
    return {"platform": "Linux-x86_64", "versions": pins}


def departures(records: list[dict[str, Any]]) -> list[str]:
    """Why the numbers of the runs on record cannot be promised here; empty if they can."""
    here = gallery.environment()
    reasons = [
        f"{each['platform']} is not Linux on x86-64"
        for each in [here, *records]
        if not re.match("Linux-.*x86_64", each["platform"])
    ]
    for record in records:
        for package in NUMERICAL:
            now, then = here["versions"][package], record["versions"].get(package)
            if now != then:
                reasons.append(f"{package} is {now}, and was {then}")
    return list(dict.fromkeys(reasons))


def disagreements(stored: Path, fresh: Path, exact: bool) -> list[str]:
    """Compare the tables of two folders. `fresh` may hold the results of only some notebooks."""
    before, now = manifests.read(stored), manifests.read(fresh)
    both = dict(sorted((before | now).items()))
    if gallery.claims(both):
        (fresh / "claims.csv").write_bytes(gallery.claims_csv(both).encode())
    single_runs = {name for each in now.values() for name in each.get("single_runs", [])}
    problems = [
        f"{name} is no longer made"
        for name in sorted(_files(before) - _files(both))
        if name.endswith(".csv")
    ]
    for path in sorted(fresh.glob("*.csv")):
        if not (stored / path.name).is_file():
            problems.append(f"{path.name} is missing")
        elif how := difference(stored / path.name, path, exact, path.stem in single_runs):
            problems.append(f"{path.name}: {how}")
    return [f"{stored.name}/{problem}" for problem in problems]


def out_of_step(root: Path, fresh: Path, exact: bool) -> list[str]:
    """What else the project must keep up: every file of figures/, and the generated text."""
    figures, ours = root / "figures", {path.stem for path in project.all_notebooks()}
    committed = {name: m for name, m in manifests.read(figures).items() if name in ours}
    kinds = (".csv", ".png", ".pdf") if project.is_checkout(root) else (".csv",)
    listed = {name for name in _files(committed) if name.endswith(kinds)}
    present = {path.name for path in figures.glob("*") if path.suffix in kinds} - {"claims.csv"}
    compared = {path.name for path in fresh.glob("*.csv")}
    problems = [f"figures/{name} is missing" for name in sorted(listed - present - compared)]
    problems += [f"figures/{name} is made by no notebook" for name in sorted(present - listed)]

    # Off the pinned platform fresh numbers differ, so the text is held to the committed ones.
    made = dict(sorted((committed | manifests.read(fresh)).items())) if exact else committed
    marker, pages = "<!-- claims:start -->", gallery.pages_with_passages(root, made)
    if gallery.claims(made) and not any(marker in text for text in pages.values()):
        problems.append(f"no page has the markers {marker} and <!-- claims:end -->")
    for path, text in pages.items():
        if text != path.read_text(encoding="utf-8"):
            problems.append(f"{path.name}: its generated text is out of step with the results")
    return problems


def _files(made: dict[str, Manifest]) -> set[str]:
    return {name for each in made.items() for name in manifests.files(*each)}
