"""Changing the files of a folder: one run at a time, and all of them or none."""

import contextlib
import os
import shutil
import sys
from collections.abc import Iterator, Mapping
from pathlib import Path

from filelock import FileLock, Timeout

from paperlib.notebook.project import RunError

LOCK, HIDDEN = ".paperlib.lock", ".paperlib.partial"
PATIENCE_SECONDS = 3


@contextlib.contextmanager
def locked(folder: Path) -> Iterator[None]:
    """Keep other runs out of `folder`."""
    lock = FileLock(folder / LOCK, mode=0o666, is_singleton=True)
    try:
        folder.mkdir(parents=True, exist_ok=True)
        lock.acquire(timeout=PATIENCE_SECONDS)
    except Timeout:
        print(f"Waiting for another run to finish with {folder}", file=sys.stderr)
        lock.acquire()
    except OSError as error:
        raise RunError(
            f"cannot write to {folder} ({error.strerror}); give another folder"
        ) from None
    try:
        yield
    finally:
        if lock.lock_counter == 1:
            with contextlib.suppress(OSError):  # Windows refuses, and there filelock removes it
                os.unlink(folder / LOCK)
        lock.release()


def change(folder: Path, files: Mapping[str, bytes | None]) -> None:
    """Write `files` by relative path, and remove those given as None.

    The new files are first written to a hidden folder. Then all the old files are moved out, and
    only then are the new ones moved in, so that even a kill cannot leave two runs mixed. The first
    of `files` is moved out last and moved in first. Put the list of digests there, so that no file
    of ours is ever in the folder without being on that list.
    """
    hidden = folder / HIDDEN
    leaving: list[tuple[Path, Path]] = []
    coming: list[tuple[Path, Path]] = []
    try:
        shutil.rmtree(hidden, ignore_errors=True)
        hidden.mkdir()
        for number, (name, data) in enumerate(files.items()):
            path = folder / name
            if data == (path.read_bytes() if path.is_file() else None):
                continue
            if path.is_file():
                leaving.insert(0, (path, hidden / f"old-{number}"))
            if data is not None:
                (hidden / f"new-{number}").write_bytes(data)
                coming.append((hidden / f"new-{number}", path))
        _move_all(leaving + coming)
    except OSError as error:
        raise RunError(
            f"cannot write {error.filename or folder} ({error.strerror}), so the earlier results "
            "are as they were. Make room, or close the program that holds the file, and run again"
        ) from None
    finally:
        shutil.rmtree(hidden, ignore_errors=True)


def _move_all(moves: list[tuple[Path, Path]]) -> None:
    """If one move fails or is interrupted, those before it are undone."""
    try:
        for source, target in moves:
            target.parent.mkdir(parents=True, exist_ok=True)
            source.replace(target)
    except BaseException:
        for source, target in reversed(moves):
            if target.exists() and not source.exists():
                target.replace(source)
        raise
