"""A user's policy and arms run as they are now, and afresh in every run."""

import importlib
import sys
import threading

import joblib
import numpy as np
import pytest

from paperlib import Gaussian, Uniform, simulate

ARMS = Gaussian([0, 1], 1)
MINE = """import numpy as np
import helper
from paperlib import Gaussian

class Helped:
    def start(self, n_arms, horizon):
        return self

    def probabilities(self):
        return np.eye(2)[helper.arm()]

    def update(self, arm, reward):
        pass

class Arms(Gaussian):
    def draw_means(self, rng):
        return self.means * (1 - {arm})
"""


@pytest.fixture
def write(tmp_path, monkeypatch):
    """Saves the user's modules so that their policies pull `arm`, and reloads them."""
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)  # an edit within a second would be missed
    monkeypatch.setenv("PYTHONDONTWRITEBYTECODE", "1")

    def write(arm):
        texts = {"helper": "def arm(): return {arm}", "mine": MINE}
        for name, text in texts.items():
            (tmp_path / f"{name}.py").write_text(text.format(arm=arm))
            importlib.invalidate_caches()
            module = importlib.reload(importlib.import_module(name))
        return module

    yield write
    for name in ("helper", "mine"):
        sys.modules.pop(name, None)


def regret(policy, arms=ARMS, jobs=None):
    return simulate(policy, arms, 100, runs=2, jobs=jobs).runs.regret.mean()


def test_workers_follow_an_edit_to_a_policy_its_arms_and_what_they_import(write):
    for arm, expected in [(0, 100), (1, 0)]:
        mine = write(arm)
        assert regret(mine.Helped(), jobs=2) == expected
        with joblib.parallel_config(backend="loky"):
            assert (regret(Uniform(), mine.Arms([0, 1], 1), jobs=2) == 0) == (expected == 0)


def test_a_policy_plays_in_this_process_unless_workers_are_asked_for(write):
    mine = write(1)
    mine.helper.arm = lambda: 0  # changed in this process alone
    assert regret(mine.Helped()) == 100
    with joblib.parallel_config(n_jobs=2):
        assert regret(mine.Helped()) == 0


class Greedy:
    def __init__(self, held=None):
        self.parts = {"held": held, "pulls": np.zeros(2), "totals": np.zeros(2)}

    def start(self, n_arms, horizon):
        return self

    def probabilities(self):
        pulls, totals = self.parts["pulls"], self.parts["totals"]
        return np.eye(2)[(totals / pulls).argmax() if pulls.all() else pulls.argmin()]

    def update(self, arm, reward):
        self.parts["pulls"][arm] += 1
        self.parts["totals"][arm] += reward


def test_a_policy_that_holds_a_file_or_a_lock_does_not_learn_across_runs(tmp_path):
    expected = simulate(Greedy(), ARMS, 50, runs=12, jobs=1).runs
    with open(tmp_path / "log", "w") as file:
        for held in (file, threading.Lock()):
            assert simulate(Greedy(held), ARMS, 50, runs=12).runs.equals(expected)


def test_a_generator_that_runs_would_share_is_refused():
    with pytest.raises(TypeError, match="because of a generator.*in start"):
        simulate(Greedy(x for x in range(9)), ARMS, 50, runs=2)
