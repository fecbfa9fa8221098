"""Where the notebooks are, and where a run may write."""

import difflib
import tomllib
from collections.abc import Iterable, Sequence
from pathlib import Path

from paperlib.checks import RunError

PACKAGE = Path(__file__).resolve().parents[1]
SCRATCH = "paperlib-output"  # in the working directory, for runs that must not touch figures/
NO_FAILED_CELLS = "Even a cell tagged raises-exception must not fail; catch its error with try"
FIGURES = {"figure3": "toy_domain", "figure4": "sensitivity"}  # of the paper's supplement
ADVICE = (
    "The paper's figures are figure3 and figure4, and semisynthetic and synthetic reconstruct the "
    "experiments of its main text"
)


def is_checkout(folder: Path) -> bool:
    """Whether `folder` is the top of a copy of this project's repository."""
    try:
        settings = tomllib.loads((folder / "pyproject.toml").read_text(encoding="utf-8"))
    except (OSError, ValueError):
        return False
    return settings.get("project", {}).get("name") == "paperlib"


def is_committed(folder: Path) -> bool:
    """Whether `folder` is a checkout's figures/, whose files git replaces and keeps."""
    return folder.name == "figures" and is_checkout(folder.parent)


def checkout_around(path: Path) -> Path | None:
    """The checkout that `path` lies in, if any."""
    path = path.resolve()
    return next(filter(is_checkout, (path, *path.parents)), None)


def checkout() -> Path | None:
    """The checkout we are working in, or else the one that an editable install points to."""
    return checkout_around(Path.cwd()) or (PACKAGE.parent if is_checkout(PACKAGE.parent) else None)


def root() -> Path:
    """The folder with notebooks/, docs/ and figures/: the checkout, or else the wheel's copy."""
    return checkout() or PACKAGE


def all_notebooks() -> list[Path]:
    """The numbered notebooks in reading order; a student's Untitled.ipynb is not among them."""
    paths = (root() / "notebooks").glob("[0-9]*_*.ipynb")
    return sorted(path for path in paths if "-Copy" not in path.stem)


def find_notebook(name: str) -> Path | None:
    """The notebook of this name in the working directory, or else among ours."""
    places = Path(f"{name}.ipynb").resolve(), root() / "notebooks" / f"{name}.ipynb"
    return next(filter(Path.is_file, places), None)


def choose_notebooks(names: Sequence[str]) -> list[Path]:
    """Ours by a name such as figure3, toy_domain or 01, and any by its path; all ours if none."""
    available = all_notebooks()
    if not available:
        raise RunError(f"there are no notebooks in {root() / 'notebooks'}")
    topics = {path.stem.partition("_")[2]: path for path in available}
    topics |= {figure: topics[topic] for figure, topic in FIGURES.items() if topic in topics}
    known = topics | {key: path for path in available for key in (path.stem, path.stem[:2])}
    chosen = set()
    for name in names:
        key = Path(name).name.removesuffix(".ipynb")
        file = Path(name).expanduser().resolve()
        if file.suffix == ".ipynb" and file.is_file():
            chosen.add(file)
        elif key in known and Path(name).parent.name in ("", "notebooks"):
            chosen.add(known[key])
        elif file.suffix == ".ipynb":  # its namesake among ours would be another notebook
            meant = root() / "notebooks" / file.name
            advice = f"did you mean {meant}?" if meant.is_file() else "give its path"
            raise RunError(f"there is no file {name!r} in {Path.cwd()}; {advice}")
        else:
            advice = f"{suggest(key, topics)}, or give the path of a .ipynb file. {ADVICE}"
            raise RunError(f"there is no notebook {name!r}; {advice}")
    return sorted(chosen) or available


def suggest(name: str, choices: Iterable[str]) -> str:
    """The end of a message about a misspelt name."""
    choices = list(choices)
    nearest = difflib.get_close_matches(name.lower(), choices, n=1)
    listing = f"choose from {', '.join(choices)}"
    return f"did you mean {nearest[0]!r}? Otherwise {listing}" if nearest else listing


def scratch_folder(out: str | Path | None) -> Path:
    """The folder for a run that must leave the committed files alone."""
    folder = Path(out or SCRATCH).expanduser().resolve()
    if is_checkout(folder) or (
        is_checkout(folder.parent) and folder.name.lower() in ("figures", "notebooks")
    ):
        raise RunError(
            f"the output folder {str(out)!r} holds committed files, which only a full-size "
            "`paperlib reproduce` with default parameters may replace; give another folder"
        )
    return folder
