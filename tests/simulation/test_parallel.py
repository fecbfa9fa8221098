import os
import re
import threading
import time

import joblib
import numpy as np
import pytest

from paperlib import DATS, Gaussian, checks, simulate
from paperlib.simulation import progress
from paperlib.simulation.parallel import spread


def test_an_interrupt_ends_the_other_threads():
    started, ended = threading.Event(), threading.Event()

    def work(runs, played):
        if runs.start == 0:
            started.wait(30)
            raise KeyboardInterrupt
        try:
            started.set()
            for _ in range(3_000):
                time.sleep(0.01)
                played(1)
        except InterruptedError:
            ended.set()

    with pytest.raises(KeyboardInterrupt):
        spread(work, range(2), horizon=1, jobs=2)
    assert ended.wait(20)


@pytest.mark.parametrize("backend", ["multiprocessing", "loky", "threading", "sequential"])
def test_each_of_joblibs_backends_gives_the_same_runs(backend):
    arguments = DATS(), Gaussian([0, 1], 1), 50, 4
    expected = simulate(*arguments).runs
    with joblib.parallel_config(backend=backend, n_jobs=2):
        assert simulate(*arguments).runs.equals(expected)


def test_a_dask_cluster_gives_one_cores_results_even_if_a_worker_dies(tmp_path):
    distributed = pytest.importorskip("dask.distributed")
    here, death = os.getpid(), tmp_path / "died"

    class Fatal(DATS):
        """Kills the first worker that gets to its fifth run."""

        def start(self, n_arms, horizon):
            if os.getpid() != here:
                with open(tmp_path / str(os.getpid()), "a") as runs_started:
                    runs_started.write(".")
                    if runs_started.tell() >= 5 and not death.exists():
                        death.touch()
                        os._exit(1)
            return super().start(n_arms, horizon)

    arms = Gaussian([0, 0.2, 0.5], 1)
    alone = simulate(DATS(), arms, 500, runs=40, jobs=1)
    options = {"host": "127.0.0.1", "dashboard_address": None, "local_directory": tmp_path}
    with (
        distributed.LocalCluster(n_workers=2, threads_per_worker=1, **options) as cluster,
        distributed.Client(cluster),
        joblib.parallel_config(backend="dask"),
    ):
        shared = simulate(Fatal(), arms, 500, runs=40)
    assert death.exists()
    assert shared.runs.equals(alone.runs)
    assert shared.curves.equals(alone.curves)


def test_a_module_that_the_cluster_lacks_is_named(tmp_path, monkeypatch):
    distributed = pytest.importorskip("dask.distributed")
    (tmp_path / "only_here.py").write_text("def work(runs, played): return list(runs)")
    options = {"host": "127.0.0.1", "dashboard_address": None, "local_directory": tmp_path}
    with distributed.Client(n_workers=1, **options), joblib.parallel_config(backend="dask"):
        monkeypatch.syspath_prepend(tmp_path)  # too late for the worker
        with pytest.raises(ValueError, match="a worker cannot import only_here"):
            spread(__import__("only_here").work, range(2), 1, jobs=-1)


def test_jobs_limits_the_work_on_a_cluster():
    distributed = pytest.importorskip("dask.distributed")

    def work(runs, played):
        worker = distributed.get_worker()  # raises in the client
        return np.full(len(runs), worker.state.executing_count)

    options = {
        "protocol": "tcp",
        "host": "127.0.0.1",
        "dashboard_address": None,
        "processes": False,
    }
    with (
        distributed.Client(n_workers=1, threads_per_worker=2, **options),
        joblib.parallel_config(backend="dask"),
    ):
        assert spread(work, range(20), 1, jobs=1).tolist() == [1] * 20


@pytest.mark.parametrize(
    ("long_seconds", "expected"), [(600, ""), (0, r".* will take about .* h\n")]
)
def test_a_log_gets_no_bar_but_a_line_on_a_long_wait(monkeypatch, capsys, long_seconds, expected):
    monkeypatch.setattr(progress, "DELAY_SECONDS", 0)
    monkeypatch.setattr(progress, "LONG_SECONDS", long_seconds)
    simulate(DATS(), Gaussian([0, 1], 1), 1_000, runs=8, jobs=1)
    assert re.fullmatch(expected, capsys.readouterr().err)


def test_a_containers_memory_limit_counts(monkeypatch, tmp_path):
    monkeypatch.setattr(checks, "CONTAINER_LIMITS", [tmp_path / "absent", tmp_path / "limit"])
    (tmp_path / "limit").write_text("max\n")
    checks.fits_in_memory("this", 1e6, "")
    (tmp_path / "limit").write_text("2000000\n")
    with pytest.raises(MemoryError, match="the limit is"):
        checks.fits_in_memory("this", 1e6, "")


def test_a_users_own_choices_for_joblib_are_kept():
    def work(runs, played):
        return np.full(len(runs), f"{os.getpid()} {os.environ.get('SET_UP')}")

    def set_up(value):
        os.environ["SET_UP"] = value

    with joblib.parallel_config(prefer="processes"):
        assert f"{os.getpid()} None" not in spread(work, range(2), 1, jobs=2)
    with joblib.parallel_config(prefer="threads"):
        assert f"{os.getpid()} None" in spread(work, range(2), 1, jobs=2, in_threads=False)
    with joblib.parallel_config(backend="loky", initializer=set_up, initargs=("yes",)):
        assert spread(work, range(2), 1, jobs=2)[0].endswith(" yes")
