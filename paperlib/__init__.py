"""A reproducible companion to "Online Multi-Armed Bandits with Adaptive Inference".

The names in `__all__` are the public interface. Each is imported at its first use, so that
`import paperlib` waits for neither pandas nor numba.
"""

import importlib
from typing import Any

_EXPORTS = {
    "arms": ["Bernoulli", "Bounded", "Drifting", "Gaussian", "RandomGaussian", "Resampled"],
    "inference": ["contrasts", "estimate"],
    "logs": ["read_log"],
    "policies": [
        *("DATS", "DATSClipping", "TSDR", "TSIPW", "TwoPhase"),
        *("GuardedDATS", "Thompson", "UCB", "Uniform"),
    ],
    "quadrature": ["prob_best"],
    "scenarios": ["scenario"],
    "simulation": ["simulate"],
}
_MODULE_OF = {name: module for module, names in _EXPORTS.items() for name in names}

__all__ = sorted([*_MODULE_OF, "theory"])


def __getattr__(name: str) -> Any:
    if name == "theory":
        return importlib.import_module("paperlib.theory")
    if name not in _MODULE_OF:
        raise AttributeError(f"module 'paperlib' has no attribute {name!r}")
    return getattr(importlib.import_module(f"paperlib.{_MODULE_OF[name]}"), name)


def __dir__() -> list[str]:
    return __all__
