"""`paperlib check`: regenerate the figures' numbers, and compare them with the committed ones."""

import re
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path

from paperlib.runner import compare, folder, gallery, project, record, workers
from paperlib.runner.execute import run_all
from paperlib.runner.plan import plan
from paperlib.runner.project import RunError


def check(names: Sequence[str] = (), jobs: int | None = None, scheduler: str | None = None) -> None:
    """Raise RunError, listing every disagreement, unless figures/ is what the code makes."""
    checkout = project.checkout()
    if not checkout:
        raise RunError("check compares with the committed figures/; run it in a checkout")
    planned = plan(names, {})
    for job in planned:
        if job.edits:
            raise RunError(
                f"the parameters cell of {job.path.stem} was edited ({', '.join(job.edits)}); "
                "undo that, or accept it with `paperlib reproduce --new-defaults`"
            )
    workers.try_scheduler(scheduler)
    reasons = departures(checkout)
    comparison = "within Monte Carlo error" if reasons else "exactly"
    print(f"Comparing {comparison}: {'; '.join(reasons) or 'Linux, with the pinned versions'}.")

    with tempfile.TemporaryDirectory(prefix="paperlib-") as temporary:
        fresh = Path(temporary)
        run_all(planned, fresh, jobs, scheduler)
        problems = disagreements(checkout, fresh, exact=not reasons)
        count = len(list(fresh.glob("*.csv")))
    if problems:
        raise RunError(
            f"the committed results do not agree {comparison} with this run:\n  "
            + "\n  ".join(problems)
            + "\nIf the change is intended, run `paperlib reproduce` and commit the result."
        )
    print(f"All {count} tables agree {comparison}.")


def departures(checkout: Path) -> list[str]:
    """Why equal numbers cannot be promised here; empty on Linux with the pinned versions."""
    requirements = (checkout / "requirements.txt").read_text(encoding="utf-8")
    pins = dict(re.findall(r"^([\w.-]+)==(\S+)", requirements, re.MULTILINE))
    reasons = [] if sys.platform == "linux" else [f"this is {sys.platform}, not Linux"]
    return reasons + [
        f"{package} is {record.installed(package)}, not the pinned {pins.get(package)}"
        for package in record.NUMERICAL
        if record.installed(package) != pins.get(package)
    ]


def disagreements(checkout: Path, fresh: Path, exact: bool) -> list[str]:
    """Compare figures/ with `fresh`, which may hold the results of only some notebooks."""
    figures = checkout / "figures"
    existing = {path.stem for path in project.all_notebooks()}
    committed = {name: m for name, m in folder.manifests(figures).items() if name in existing}
    expected = dict(sorted((committed | folder.manifests(fresh)).items()))
    wanted = {name for manifest in expected.values() for name in folder.files(manifest)}
    if gallery.claims(expected):
        folder.write_whole(fresh / "claims.csv", gallery.claims_csv(expected))
        wanted.add("claims.csv")

    present = {path.name for path in figures.glob("*") if path.suffix in (".csv", ".png", ".pdf")}
    problems = [f"figures/{name} is missing" for name in sorted(wanted - present)]
    problems += [f"figures/{name} is made by no notebook" for name in sorted(present - wanted)]
    for path in sorted(fresh.glob("*.csv")):
        if path.name in present and (how := compare.difference(figures / path.name, path, exact)):
            problems.append(f"figures/{path.name}: {how}")

    readme = (checkout / "README.md").read_text(encoding="utf-8")
    rows = gallery.claims(expected)
    if rows and not gallery.CLAIMS_BLOCK.search(readme):
        problems.append("README.md lacks the markers <!-- claims:start --> and <!-- claims:end -->")
    elif readme != gallery.with_claims(readme, rows):
        problems.append("README.md: the claims table is out of step with the verdicts")
    return problems
