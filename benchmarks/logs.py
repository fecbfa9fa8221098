"""Time and peak memory of `paperlib analyze` on large logs: python benchmarks/logs.py

Each log has 10 arms, a timestamp, and every arm's probability in full precision. Each analysis is
a fresh process, imports included, with estimates and contrasts by three methods. Needs Linux.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

ARMS = 10
BATCH = 1000


def write_log(path: Path, rows: int) -> None:
    """A batch at a time, so that this process stays small: a child inherits its peak memory."""
    rng = np.random.default_rng(0)
    with path.open("w") as file:
        print("time,arm,reward", *(f"p_offer {k}" for k in range(ARMS)), sep=",", file=file)
        for start in range(0, rows, BATCH):
            pi = rng.dirichlet(np.full(ARMS, 5.0))
            arms = rng.choice(ARMS, BATCH, p=pi)
            times = np.datetime64("2024-01-01T00:00:00") + np.arange(start, start + BATCH)
            rest = ",".join(map(str, pi))
            for when, arm, reward in zip(times, arms, rng.normal(arms / 100), strict=True):
                file.write(f"{when}Z,offer {arm},{reward},{rest}\n")


def measure(path: Path) -> tuple[float, float, float]:
    """Wall seconds, CPU seconds and peak GB of one analysis."""
    command = [sys.executable, "-m", "paperlib", "analyze", str(path), "--control", "offer 0"]
    start = time.perf_counter()
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"this failed: {' '.join(command)}")
    wall = time.perf_counter() - start
    return wall, usage.ru_utime + usage.ru_stime, usage.ru_maxrss * 1024 / 1e9


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rows", nargs="*", type=int, default=[250_000, 1_000_000, 2_000_000])
    print("| Rows | File (MB) | Wall (s) | CPU (s) | Peak memory (GB) |\n|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "log.csv")
        for rows in parser.parse_args().rows:
            write_log(path, rows)
            wall, cpu, peak = measure(path)
            size = path.stat().st_size / 1e6
            print(f"| {rows:,} | {size:.0f} | {wall:.1f} | {cpu:.1f} | {peak:.2f} |", flush=True)


if __name__ == "__main__":
    main()
