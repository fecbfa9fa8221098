"""Spreading runs over joblib's workers, with a progress bar and a prompt Ctrl-C."""

import functools
from collections.abc import Callable
from typing import Any

import cloudpickle
import joblib
import numpy as np

from paperlib import checks
from paperlib.simulation import progress

CHUNKS_A_WORKER = 16
# Keeps a chunk's results, and the work lost with a worker, small.
MOST_RUNS_A_CHUNK = 1_000
MOST_ROUNDS = 1e14  # over a year on one core
FEW_ROUNDS = 20_000  # these are played before joblib has started and ended its threads
KEPT_BYTES = 16_000_000

Work = Callable[[range, Callable[[int], None]], Any]


class _Parcel:
    """Work that another process unpacks only when it runs it.

    A Dask worker dies if a module is missing as it receives a task, and the caller waits for ever.
    """

    def __init__(self, work: Work) -> None:
        self.work = work

    def __call__(self, *arguments: Any) -> Any:
        return self.work(*arguments)

    def __reduce__(self) -> tuple[Any, ...]:
        return functools.partial, (_unpack_and_run, cloudpickle.dumps(self.work))


def _unpack_and_run(parcel: bytes, *arguments: Any) -> Any:
    try:
        work = cloudpickle.loads(parcel)
    except ModuleNotFoundError as error:
        raise checks.RunError(
            f"a worker cannot import {error.name}; install it where the workers run"
        ) from None
    return work(*arguments)


def _workers(jobs: int | None, is_worth_threads: bool) -> int:
    """How many workers to use. By default compiled work gets every core, and other work one."""
    if jobs is not None:
        return -1 if jobs == -1 else checks.whole_number("jobs", jobs, at_least=1)
    _, configured = joblib.parallel.get_active_backend()
    return configured or (-1 if is_worth_threads else joblib.Parallel().n_jobs)


def _pool(jobs: int, in_threads: bool) -> joblib.Parallel:
    with joblib.parallel_config() as chosen:
        prefer = chosen["prefer"]
    if prefer not in ("threads", "processes"):
        prefer = "threads" if in_threads else "processes"
    backend, _ = joblib.parallel.get_active_backend(prefer=prefer)
    # joblib would reuse idle workers, which still have the user's modules as they once were. It
    # starts new ones when the initializer differs, and no two partials are equal.
    initializer = getattr(backend, "backend_kwargs", {}).get("initializer") or object
    return joblib.Parallel(
        jobs,
        prefer=prefer,
        return_as="generator" if backend.supports_return_generator else "list",
        batch_size=1,
        pre_dispatch=jobs if jobs > 0 else "2*n_jobs",  # a Dask cluster heeds no other limit
        initializer=functools.partial(initializer),
    )


def spread(
    work: Work,
    runs: range,
    horizon: int,
    jobs: int | None,
    in_threads: bool = True,
    chunk_runs: int | None = None,
) -> Any:
    """An array with a row a run, from `work(chunk of runs, progress callback)`.

    Compiled work releases the GIL and goes to threads. Other work stays in this process, unless
    `jobs` or `joblib.parallel_config` asks for workers, and those start afresh.
    """
    total = len(runs) * horizon
    jobs = _workers(jobs, in_threads and total > FEW_ROUNDS)
    if total > MOST_ROUNDS:
        raise ValueError(
            f"{len(runs):,} runs with a horizon of {horizon:.3g} are {total:.2g} rounds, which "
            f"would take years; ask for at most {MOST_ROUNDS:.0e} rounds in all"
        )
    share = -(-len(runs) // (CHUNKS_A_WORKER * max(joblib.effective_n_jobs(jobs), 1)))
    size = chunk_runs or min(share, MOST_RUNS_A_CHUNK)
    chunks = [runs[start : start + size] for start in range(0, len(runs), size)]
    # Having freed a block of this size, glibc keeps such memory. It would otherwise hand each long
    # run's arrays back to the system, and getting them again can take a third of the time.
    np.empty(KEPT_BYTES, np.uint8)
    with progress.bar(total) as bar:
        watch, parts = progress.Watch(bar), []
        try:
            task = joblib.delayed(_Parcel(work))
            results = _pool(jobs, in_threads)(task(each, watch) for each in chunks)
            for chunk, result in zip(chunks, results, strict=True):
                parts.append(result)
                watch.show((chunk.stop - runs.start) * horizon)
        finally:
            watch.abandoned = True
    return np.concatenate(parts)
