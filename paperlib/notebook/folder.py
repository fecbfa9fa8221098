"""A results folder, such as figures/: which files in it are ours, and how a run replaces them.

NAME.png, .pdf, .csv      a figure and its numbers; a table has only the CSV
manifests/NOTEBOOK.json   what that notebook made, and with which parameters
README.md, claims.csv     the gallery and the verdicts, both built from the manifests
index.html, executed/     each notebook as it ran, and the book of them
.paperlib-book.json       the files that make up that book
.paperlib-digests.json    each file as we wrote it; any other is the user's
.gitignore                keeps the book out of git
record.json               versions, parameters and seeds
paper.tex                 with --paper, a document of all the figures and tables
"""

import hashlib
import itertools
import json
import os
import sys
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from paperlib.notebook import gallery, manifests, writing
from paperlib.notebook.gallery import EXECUTED
from paperlib.notebook.project import RunError, is_committed

RECORD, BOOK, DIGESTS = "record.json", ".paperlib-book.json", ".paperlib-digests.json"
INDEXES = ("README.md", "claims.csv", RECORD, "index.html")
PAPER_INDEXES = ("paper.tex", "claims.tex")


def executed(notebook: str) -> list[str]:
    return [f"{EXECUTED}/{notebook}.{kind}" for kind in ("ipynb", "html")]


def is_recorded(folder: Path) -> bool:
    """Whether we can tell our own files in `folder`."""
    return is_committed(folder) or (folder / DIGESTS).is_file()


def adopt(folder: Path) -> None:
    """Take up results that have lost their digests, or never had any.

    We cannot tell whether they were edited, so a copy of them is kept before any is replaced.
    """
    if is_recorded(folder) or not (made := manifests.read(folder)):
        return
    names = {*INDEXES, *PAPER_INDEXES, ".gitignore", *_book(folder)}
    for notebook, manifest in made.items():
        names |= {*manifests.files(notebook, manifest), *executed(notebook)}
    found = {
        name: (folder / name).read_bytes() for name in sorted(names) if (folder / name).is_file()
    }
    for name in {"README.md", ".gitignore"} & found.keys():
        if gallery.MARK.encode() not in found[name]:  # it is the user's own
            del found[name]
    kept = next(x for n in itertools.count(1) if not (folder / (x := f"earlier-{n}")).exists())
    digests = json.dumps({name: _digest(data) for name, data in found.items()}, indent=0)
    with writing.locked(folder):
        writing.change(folder, {f"{kept}/{name}": data for name, data in found.items()})
        writing.change(folder, {DIGESTS: digests.encode()})
    message = f"{folder} had no record of its files, so a copy of its results is now in {kept}/."
    print(message, file=sys.__stderr__)


def refuse_foreign(folder: Path, names: Iterable[str]) -> None:
    """Refuse to replace a file that is not as paperlib wrote it."""
    if in_the_way := sorted(_foreign(folder, names)):
        others = f" (nor are {', '.join(in_the_way[1:])})" if in_the_way[1:] else ""
        raise RunError(
            f"{folder / in_the_way[0]} is not ours{others}, or was changed after we wrote it, and "
            "would be overwritten. Move it, or give another folder as out"
        )


def publish(
    folder: Path, notebook: str, stage: Path, pages: Mapping[str, bytes] | None = None
) -> None:
    """Put the run of a notebook that lies in `stage` in the place of that notebook's last.

    `pages` are further files of that run. The folder's book is then outdated, and is removed.
    """
    with writing.locked(folder):
        made, record = manifests.read(folder), read_json(folder / RECORD)
        outdated = {*INDEXES, *PAPER_INDEXES, *executed(notebook), *_book(folder)}
        if notebook in made:
            outdated |= manifests.files(notebook, made.pop(notebook))
        manifest = manifests.read(stage)[notebook]
        names = manifests.files(notebook, manifest)
        _refuse_shared(notebook, names, made)
        files = {**(pages or {}), **{name: (stage / name).read_bytes() for name in sorted(names)}}
        refuse_foreign(folder, files)

        made = dict(sorted((made | {notebook: manifest}).items()))
        record[notebook] = {"parameters": manifest["parameters"], **gallery.environment()}
        others_with_copy = {x for x in made if x != notebook and (folder / executed(x)[0]).exists()}
        with_copy = others_with_copy | ({notebook} if pages else set())
        indexes = gallery.indexes(folder, made, record, with_copy)
        files |= {name: text.encode() for name, text in indexes.items()}
        _change_ours(folder, dict.fromkeys(sorted(outdated)) | files)


def publish_book(folder: Path, files: Mapping[str, bytes]) -> None:
    """Put a book in the place of the folder's last, but for any file that someone has changed."""
    listing = gallery.as_json({"files": sorted(files)}).encode()
    with writing.locked(folder):
        refuse_foreign(folder, ["index.html", BOOK])
        for name in _change_ours(folder, {**dict.fromkeys(_book(folder)), **files, BOOK: listing}):
            print(f"{folder / name} may hold your work, and is left as it is.", file=sys.stderr)


def read_json(path: Path) -> dict[str, Any]:
    """One of the folder's records; empty if it is missing or damaged."""
    try:
        return dict(json.loads(path.read_bytes()))
    except (OSError, ValueError, TypeError):
        return {}


def _refuse_shared(notebook: str, names: set[str], made: dict[str, manifests.Manifest]) -> None:
    for other, manifest in made.items():
        if shared := names & manifests.files(other, manifest):
            raise RunError(
                f"{notebook} and {other} both make {min(shared)}; rename one. If {other} no "
                f"longer makes it, run {other} first, or delete manifests/{other}.json"
            )


def _book(folder: Path) -> list[str]:
    """The files of the folder's book, if it has one."""
    listed = read_json(folder / BOOK).get("files", [])
    return [BOOK, *(x for x in listed if Path(os.path.normpath(folder / x)).is_relative_to(folder))]


def _digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:16]


def _matches(data: bytes, digest: str | None) -> bool:
    """On Windows, git may have given a text file other line ends."""
    return digest in (_digest(data), _digest(data.replace(b"\r\n", b"\n")))


def _foreign(folder: Path, names: Iterable[str]) -> set[str]:
    """Those of `names` that are taken by something other than a file as we wrote it."""
    digests, all_ours = read_json(folder / DIGESTS), is_committed(folder)
    found = set()
    for name in names:
        path = folder / name
        is_ours = path.is_file() and (all_ours or _matches(path.read_bytes(), digests.get(name)))
        if path.parent.is_file():
            found.add(path.parent.relative_to(folder).as_posix())
        elif os.path.lexists(path) and not is_ours:
            found.add(name)
    return found


def _change_ours(folder: Path, files: Mapping[str, bytes | None]) -> list[str]:
    """Write or remove `files` and record their digests, but leave and return those not ours."""
    left = _foreign(folder, files)
    changes = {name: data for name, data in files.items() if name not in left}
    if not is_committed(folder):
        digests = {k: v for k, v in read_json(folder / DIGESTS).items() if k not in changes}
        digests |= {name: _digest(data) for name, data in changes.items() if data is not None}
        changes = {DIGESTS: json.dumps(digests, indent=0, sort_keys=True).encode(), **changes}
    writing.change(folder, changes)
    return sorted(left)
