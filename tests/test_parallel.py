import os
import threading
import time

import joblib
import numpy as np
import pytest

from paperlib import DATS, Gaussian, simulate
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
        spread(work, np.zeros(2), horizon=1, jobs=2)
    assert ended.wait(20)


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
