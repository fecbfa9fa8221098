"""The line-ups of policies in the paper's experiments, and running a line-up on one set of arms."""

import importlib
from collections.abc import Mapping, Sequence
from typing import Any

from paperlib import checks
from paperlib.arms import Arms
from paperlib.policies import DATS, TSDR, TSIPW, UCB, DATSClipping, Policy
from paperlib.simulation import Result, simulate

RECONSTRUCTED, WARMED_UP = "as reconstructed", "with warm-up"


def causal_policies(gamma: float, delta: float, **shared: Any) -> dict[str, Policy]:
    """The paper's four policies; `shared` holds kappa, warmup and first_pulls."""
    return {
        "TS-IPW": TSIPW(gamma, **shared),
        "TS-DR": TSDR(gamma, **shared),
        "DATS": DATS(gamma, **shared),
        "DATS-clipping": DATSClipping(delta, **shared),
    }


def run_all(policies: Mapping[str, Policy], arms: Arms, **size: Any) -> dict[str, Result]:
    """Simulate each policy. Run i meets the same random numbers under all of them."""
    return {label: simulate(policy, arms, **size) for label, policy in policies.items()}


def best_ucb(betas: Sequence[float], arms: Arms, **size: Any) -> Result:
    """UCB at the β of lowest mean regret, chosen on the very runs it is scored on."""
    results = (simulate(UCB(float(beta)), arms, **size) for beta in checks.numbers("betas", betas))
    return min(results, key=lambda result: result.runs.regret.mean())


def users_policy(reference: str) -> dict[str, Policy]:
    """`{label: policy}` for "module:Name", a policy or a class that makes one; empty for ""."""
    if not reference:
        return {}
    module_name, _, name = reference.partition(":")
    if not (name.isidentifier() and all(part.isidentifier() for part in module_name.split("."))):
        raise ValueError(f"policy is {reference!r}; write module:Name, as in my_policy:Greedy")
    try:
        module = importlib.import_module(module_name)
    except ModuleNotFoundError as error:
        if not f"{module_name}.".startswith(f"{error.name}."):
            raise  # something that the user's module imports is missing, and says so itself
        raise ValueError(
            f"policy is {reference!r}, but there is no module {module_name!r}; "
            f"put {module_name.replace('.', '/')}.py in the working directory or install it"
        ) from None
    if not hasattr(module, name):
        raise ValueError(f"policy is {reference!r}, but {module_name} defines no {name}; check it")
    found = getattr(module, name)
    return {f"Yours: {name}": found() if isinstance(found, type) else found}
