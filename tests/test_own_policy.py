import subprocess
import sys

import pandas as pd
import pytest


def test_a_users_policy_joins_the_papers_figures(tmp_path):
    (tmp_path / "mine.py").write_text(
        "class First:\n"
        "    def start(self, n_arms, horizon): self.k = n_arms; return self\n"
        "    def probabilities(self): return [1] + [0] * (self.k - 1)\n"
        "    def update(self, arm, reward): pass\n"
    )
    arguments = "reproduce semisynthetic synthetic --quick -p policy mine:First --out made"
    subprocess.run([sys.executable, "-m", "paperlib", *arguments.split()], cwd=tmp_path, check=True)
    six, many = (
        pd.read_csv(tmp_path / "made" / f"{name}.csv").query("policy == 'Yours: First'")
        for name in ("semisynthetic_warmup", "synthetic")
    )
    assert six.regret.to_numpy() == pytest.approx(0.28 * six["round"].to_numpy())
    assert len(many) == 4
