"""The store of finished runs that `paperlib reproduce` switches on for our own notebooks."""

import contextlib
import hashlib
import io
import logging
import os
import platform
import warnings
import zlib
from collections.abc import Callable, Hashable, Iterator, Sequence
from importlib.metadata import version
from pathlib import Path
from typing import Any

import joblib
import numpy as np
import platformdirs

VARIABLE = "PAPERLIB_CACHE"  # a folder, or "off"
SUBFOLDER = "paperlib-runs"  # of that folder; joblib deletes what it finds there
MOST_BYTES = 1_000_000_000
TRIM_AFTER_BYTES = MOST_BYTES // 10  # also the most that one entry may take
NUMERICAL = ("numpy", "scipy", "numba", "llvmlite", "pandas")  # these decide the numbers
PACKAGE = Path(__file__).parent
# These only draw or publish numbers. An edit to any other module may change them.
PRESENTATION = ("notebook", "plots", "tools")
SOURCE_FILES = sorted(
    path for path in PACKAGE.rglob("*.py") if path.relative_to(PACKAGE).parts[0] not in PRESENTATION
)
EDITED = (
    "paperlib's own source was edited after it was imported, and reloading does not reach compiled "
    "code or workers; restart Python or the kernel to run the new code"
)


def _source_digest() -> str:
    sources = (path.read_bytes() for path in SOURCE_FILES if path.exists())
    return hashlib.sha256(b"".join(sources)).hexdigest()


_AS_IMPORTED = _source_digest()


@contextlib.contextmanager
def _quietly() -> Iterator[None]:
    """A damaged, full or read-only store fails in many ways, and joblib warns or logs of some."""
    level = logging.root.manager.disable
    logging.disable()
    with warnings.catch_warnings(action="ignore"), contextlib.suppress(Exception):
        try:
            yield
        finally:
            logging.disable(level)


def _entry(key: Any, data: bytes) -> bytes:
    """joblib stores only what a function returns, so this one returns what it is given."""
    return data


class Store:
    """Arrays on disk, each under a key. joblib keeps the files, and deletes the least used.

    `self.entry` is `_entry`, remembered by its key alone. So `entry.call(key, data)` stores the
    data, and `entry(key, b"")` gives it back. zlib compresses nothing here, and is used for its
    checksum, so that a damaged file counts as a missing one.
    """

    def __init__(self, folder: Path) -> None:
        self.memory = joblib.Memory(folder, verbose=0)
        self.entry = self.memory.cache(_entry, ignore=["data"])
        self.context = _AS_IMPORTED, platform.platform(), *map(version, NUMERICAL)
        self.untrimmed = TRIM_AFTER_BYTES  # bytes stored since the last trim; the first put trims

    def get(self, key: Any) -> Any:
        with _quietly():
            if self.entry.check_call_in_cache((self.context, key), b""):
                data = zlib.decompress(self.entry((self.context, key), b""))
                return np.load(io.BytesIO(data))

    def put(self, key: Any, rows: Any) -> None:
        if rows.nbytes > TRIM_AFTER_BYTES:
            return
        self.untrimmed += rows.nbytes
        with _quietly():
            if self.untrimmed > TRIM_AFTER_BYTES:
                self.memory.reduce_size(MOST_BYTES - TRIM_AFTER_BYTES)
                self.untrimmed = rows.nbytes
            np.save(data := io.BytesIO(), rows)
            self.entry.call((self.context, key), zlib.compress(data.getbuffer(), level=0))


_store: Store | None = None


def switch_on() -> None:
    """Keep this process's simulations from now on, unless the environment says not to."""
    global _store
    _store, place = None, os.environ.get(VARIABLE)
    if place != "off":
        folder = (
            Path(place, SUBFOLDER) if place else platformdirs.user_cache_path("paperlib") / "runs"
        )
        with _quietly():
            _store = Store(folder)


def cached_runs(key: Hashable, runs: int, play: Callable[[range], Any]) -> Any:
    """`play(range(runs))`, an array with a row a run. A key of None is never kept.

    Run i does not depend on the number of runs, so a longer request plays only the new ones.
    """
    [rows] = cached_together([key], runs, lambda _, missing: [play(missing)])
    return rows


def cached_together(
    keys: Sequence[Hashable], runs: int, play: Callable[[list[int], range], Any]
) -> list[Any]:
    """`cached_runs` for each key. `play` gets the places of the keys that lack the same runs."""
    store = _store
    if _source_digest() != _AS_IMPORTED:
        warnings.warn(EDITED, stacklevel=1)
        store = None
    found: list[Any] = [store.get(key) if store and key is not None else None for key in keys]
    counts = [0 if rows is None else len(rows) for rows in found]
    for count in sorted({count for count in counts if count < runs}):
        places = [place for place in range(len(keys)) if counts[place] == count]
        for place, rows in zip(places, play(places, range(count, runs)), strict=True):
            found[place] = np.r_[found[place], rows] if count else rows
            if store and keys[place] is not None:
                store.put(keys[place], found[place])
    return [rows[:runs] for rows in found]
