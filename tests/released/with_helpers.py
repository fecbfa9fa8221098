"""A variant with a helper method, which release 07f8cb3 stored and release 2102eeb refused.

`python -c "from released.with_helpers import *; write_fixtures('FOLDER')"`, run in tests/ with the
Python of 07f8cb3, stores it.
"""

import pickle
from pathlib import Path

import paperlib as pl


class Helped(pl.DATS):
    def __init__(self, decay=0.5):
        super().__init__()
        self.decay = decay

    @staticmethod
    def schedule(t, decay):
        return t**-decay

    def floor(self, t):
        return self.schedule(t, self.decay)


def write_fixtures(folder):
    result = pl.simulate(Helped(0.3), pl.Gaussian([0, 0.2, 0.5], 1.0), 60, 2, 7)
    stored = result, result.log(1).to_numpy(float).tolist()
    Path(folder, "with_helpers.pickle").write_bytes(pickle.dumps(stored))
