"""Spreading runs over joblib's workers, with a progress bar and a prompt Ctrl-C."""

import threading
from collections.abc import Callable
from typing import Any

import joblib
import numpy as np
from tqdm import tqdm

from paperlib import checks

CHUNKS_A_WORKER = 16
# Keeps a chunk's results, and the work lost with a worker, small.
MOST_RUNS_A_CHUNK = 1_000
PROGRESS_DELAY_SECONDS = 2.0

Work = Callable[[range, Callable[[int], None]], Any]


class _Watch:
    """Lets threads report rounds as they play, and ends them once nobody is waiting.

    Python cannot interrupt a thread from outside. Other processes get a watch that does nothing:
    joblib ends those itself, and their rounds are counted as their chunks come back.
    """

    def __init__(self, bar: tqdm | None = None) -> None:
        self.bar, self.rounds, self.abandoned = bar, 0, False
        self._lock = threading.Lock()

    def __reduce__(self) -> tuple[type, tuple[()]]:
        return _Watch, ()

    def __call__(self, rounds: int) -> None:
        if self.abandoned:
            raise InterruptedError("the simulation was abandoned")
        with self._lock:
            self.rounds += rounds
        self.show(self.rounds)

    def show(self, rounds: int) -> None:
        with self._lock:
            if self.bar is not None and rounds > self.bar.n:
                self.bar.update(rounds - self.bar.n)


def _workers(jobs: int | None) -> int:
    if jobs is None:
        _, configured = joblib.parallel.get_active_backend()
        return configured or -1
    return -1 if jobs == -1 else checks.whole_number("jobs", jobs, at_least=1)


def spread(work: Work, out: Any, horizon: int, jobs: int | None, in_threads: bool = True) -> None:
    """Fill `out`, a record a run, with `work(chunk of runs, progress callback)`.

    Compiled work releases the GIL and goes to threads; a backend chosen through
    `joblib.parallel_config` takes precedence.
    """
    runs, jobs = len(out), _workers(jobs)
    size = -(-runs // (CHUNKS_A_WORKER * max(joblib.effective_n_jobs(jobs), 1)))
    size = int(np.clip(size, 1, MOST_RUNS_A_CHUNK))
    chunks = [range(start, min(start + size, runs)) for start in range(0, runs, size)]
    pool = joblib.Parallel(
        jobs, prefer="threads" if in_threads else "processes", return_as="generator", batch_size=1
    )
    with tqdm(
        total=runs * horizon,
        unit=" rounds",
        unit_scale=True,
        delay=PROGRESS_DELAY_SECONDS,
        leave=False,
    ) as bar:
        watch = _Watch(bar)
        try:
            results = pool(joblib.delayed(work)(chunk, watch) for chunk in chunks)
            for chunk, result in zip(chunks, results, strict=True):
                out[chunk.start : chunk.stop] = result
                watch.show(chunk.stop * horizon)
        finally:
            watch.abandoned = True
