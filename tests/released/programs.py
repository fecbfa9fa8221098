"""What a user of a release could have run and stored. Only names of commit 6548d8b appear here.

`python programs.py FOLDER`, in a checkout of a release, writes that release's fixtures. From
a4bbd41 on, `python studies.py FOLDER` adds to them, and so do own_policies.py from 2923fa7 on, and
on_arrays.py from 07f8cb3 on.
"""

import json
import os
import pickle
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

import paperlib as pl
from paperlib.policies import DATSReading, GuardedThompson

POLICIES = [
    pl.DATS(),
    pl.DATS(0.05, pl.TwoPhase(3.0, 0.8, 20), 5, first_pulls=2),
    pl.TSDR(warmup=10),
    pl.TSIPW(warmup=10),
    pl.DATSClipping(0.05),
    DATSReading(eliminate=False, plus_one=False, peeking_mean=True, running_centre=True),
    pl.GuardedDATS(),
    pl.GuardedDATS(power=0.75),
    GuardedThompson(),
    pl.Thompson(),
    pl.Thompson([1.0, 2.0, 1.0], gamma=0.1),
    pl.Thompson("per_arm"),
    pl.UCB(2.0),
    pl.Uniform(),
]
ARMS = [
    pl.Gaussian([0, 0.2, 0.5], 1.0, labels=["a", "b", "c"]),
    pl.Bernoulli([0.2, 0.3, 0.5]),
    pl.Bounded([0.3, 0.0, -0.2]),
    pl.RandomGaussian(3, 0.5),
    pl.Resampled({"old": [0, 0, 12.5], "new": [0, 8, 20], "newer": [1, 2, 3]}),
    pl.Drifting(pl.scenario("email"), 0.05),
]


def simulated(policy, arms):
    """Each run's regret and stop time, with and without batches."""
    results = [pl.simulate(policy, arms, 200, 3, 7, jobs=1, batch_size=n) for n in (1, 20)]
    return [result.runs[["regret", "stop_time"]].to_numpy(float).tolist() for result in results]


def estimated(log):
    methods = ["mean", "ipw", "hajek", "dr", "adr"]
    tables = [pl.estimate(log, m) for m in methods] + [pl.contrasts(log, 0, m) for m in methods]
    return [table.drop(columns="note").to_numpy().tolist() for table in tables]


def stepped(agent, seed, rounds):
    """Play on by hand, and return the agent's last probabilities and state."""
    rng = np.random.default_rng(seed)
    for _ in range(rounds):
        arm = rng.choice(3, p=agent.probabilities())
        agent.update(arm, rng.normal(0.2 * arm, 0.5))
    return np.c_[agent.probabilities(), agent.prob_best(), agent.state.to_numpy(float)].tolist()


def write_fixtures(folder):
    folder.mkdir(exist_ok=True)
    agents = [policy.start(3, 200) for policy in POLICIES * 2]
    for position, agent in enumerate(agents):
        stepped(agent, 0, 2 if position < len(POLICIES) else 40)
    setting = {"horizon": 10**4, "gamma": 0.01, "bound": 1.0, "gap": 0.2}
    stored = {
        "policies": POLICIES,
        "arms": ARMS,
        "agents": agents,
        "result": pl.simulate(pl.DATS(warmup=20), ARMS[0], 200, 4, 7),
        "proofs": [pl.theory.two_arms(**setting), pl.theory.k_arms(**setting, arms=6)],
    }
    (folder / "objects.pickle").write_bytes(pickle.dumps(stored))
    numbers = {
        "simulated": [[simulated(policy, arms) for arms in ARMS] for policy in POLICIES],
        "stepped": [stepped(agent, 1, 40) for agent in agents],
        "summary": stored["result"].summary().to_numpy().tolist(),
        "estimated": estimated(stored["result"].log(1)),
        "kappas": [stored["proofs"][0].kappa, stored["proofs"][1].kappa2],
    }
    (folder / "numbers.json").write_text(json.dumps(numbers, separators=(",", ":")) + "\n")

    with tempfile.TemporaryDirectory() as scratch:
        made = Path(scratch, "results")
        command = ["-m", "paperlib", "reproduce", "05", "--quick", "--out", made]
        subprocess.run([sys.executable, *command], check=True)
        for path in made.rglob("*.*"):
            if path.suffix in (".png", ".pdf", ".html"):  # their openings will do
                os.truncate(path, 120 if path.suffix == ".html" else 0)
        for path in made.glob("executed/**/*.*"):
            if path.name != "05_synthetic.html":
                path.unlink()
        shutil.copytree(made, folder / "results")


if __name__ == "__main__":
    write_fixtures(Path(sys.argv[1]).resolve())
