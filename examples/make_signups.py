"""Simulate signups.csv, the example log: python examples/make_signups.py

Thompson sampling with a floor shares 100 visitors a day among four sign-up pages.
"""

from pathlib import Path

import pandas as pd

from paperlib import Bernoulli, Thompson, simulate

RATES = pd.Series({"control": 0.20, "long form": 0.17, "short form": 0.27, "video": 0.24})
DAYS, VISITORS = 20, 100

if __name__ == "__main__":
    policy, arms = Thompson(gamma=0.1), Bernoulli(RATES)
    log = simulate(policy, arms, DAYS * VISITORS, runs=1, seed=0, batch_size=VISITORS).log(0)
    log.columns = ["arm", "reward", *("p_" + RATES.index)]
    log["arm"] = RATES.index[log["arm"]]
    log.to_csv(Path(__file__).with_name("signups.csv"), float_format="%.4g", lineterminator="\n")
