"""The line-ups of policies in the paper's experiments, and a user's additions to them."""

import ast
import pkgutil
import re
import sys
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from paperlib import checks
from paperlib.arms import Arms, Gaussian
from paperlib.checks import RunError
from paperlib.estimators import Estimator, Weighted
from paperlib.policies import DATS, TSDR, TSIPW, UCB, DATSClipping, Kind, Policy, Thompson, kind_of
from paperlib.studies.study import Entry, Study, Tuned, policy_for, sweep
from paperlib.studies.verdicts import is_theirs

CLOSEST_KAPPA = 0.7  # of the closest reading
TS_READINGS: dict[str, tuple[str, Entry]] = {
    "known": ("TS, known sd", lambda arms: Thompson(arms.sds)),
    "pooled": ("TS, pooled sd", Thompson()),
    "own": ("TS, own sds", Thompson("per_arm")),
}
# A policy that plays one run at a time, in Python, gets this many times fewer runs.
SLOWER, FEWEST_RUNS = 32, 4
# LABEL=module:Name(arguments), where the label and the arguments may be left out.
REFERENCE = re.compile(
    r"""(?: (?P<label> (?: (?!\), | \w:\w) . )+? ) \s* = \s* )??
        (?P<module> \w[\w.]* ) : (?P<name> \w+ )
        (?P<arguments> \( (?: [^()] | \([^()]*\) )* \) )?
        (?: [,\s]+ | $ )""",
    re.VERBOSE,
)


def causal_policies(gamma: float, delta: float, **shared: Any) -> dict[str, Policy]:
    """The paper's four policies; `shared` holds settings of all four, such as kappa and warmup."""
    return {
        "TS-IPW": TSIPW(gamma, **shared),
        "TS-DR": TSDR(gamma, **shared),
        "DATS": DATS(gamma, **shared),
        "DATS-clipping": DATSClipping(delta, **shared),
    }


def thompson(ts_sd: str) -> tuple[str, Entry]:
    """The label and the policy for one reading of TS: what it takes the rewards' sd to be."""
    if ts_sd in TS_READINGS:
        return TS_READINGS[ts_sd]
    if not re.fullmatch(r"\d+\.?\d*", ts_sd):
        raise ValueError(
            f"ts_sd is {ts_sd!r}; give {', '.join(TS_READINGS)}, or a number such as 1"
        )
    return f"TS, assumed sd {float(ts_sd):g}", Thompson(float(ts_sd))


def who_got_help(ours: Any, others: Iterable[str]) -> str:
    """A sentence on the κ and the warm-up that we gave to `ours` alone; empty if there are none."""
    given = [f"κ = {ours.kappa:g}"] * (ours.kappa != 1)
    given += [f"a warm-up of {ours.warmup:,} rounds"] * (ours.warmup > 0)
    if not given:
        return ""
    rest = " or ".join(others)
    return f"The paper's policies get {' and '.join(given)}; we do not give that to {rest}"


def tuned_ucb(betas: Sequence[float]) -> Tuned:
    return Tuned([UCB(float(beta)) for beta in checks.numbers("betas", betas)])


def rivals(ts_sd: str, betas: Sequence[float], ts_policy: str, ucb_policy: str) -> dict[str, Entry]:
    """The TS and then the UCB that DATS is judged against, by label. They may be a user's."""
    chosen = {}
    for family, (label, entry), references in [
        ("TS", thompson(ts_sd), ts_policy),
        ("UCB", ("UCB", tuned_ucb(betas)), ucb_policy),
    ]:
        if given := yours(references, f"{family.lower()}_policy"):
            names = " or ".join(f"“{name.removeprefix('Yours: ')}”" for name in given)
            label, entry = f"{family} {names}", Tuned(list(given.values()))
        chosen[label] = entry
    return chosen


def refuse_unplayable(references: str, parameter: str) -> None:
    """Load a user's policies as a notebook's kernel would, from the working directory."""
    sys.path.insert(0, "")
    try:
        for entry in yours(references, parameter).values():
            kind_of(policy_for(entry, Gaussian([0, 1], 1)))
    finally:
        sys.path.remove("")


def yours(references: str, parameter: str = "policy") -> dict[str, Any]:
    """`{label: object}` for text such as "Top-two=mine:TopTwo, paperlib:DATS(power=0.75)".

    A class is called, with the arguments if there are any.
    """
    if not isinstance(references, str):
        raise RunError(
            f"the parameter {parameter} is a {type(references).__name__}, and must be text such as "
            f"mine:Name; if a cell of yours has used the name {parameter}, run the parameters cell"
        )
    found: dict[str, Any] = {}
    rest = references.strip().removeprefix("[").removesuffix("]").strip(", ")
    while rest:
        if not (parts := REFERENCE.match(rest)):
            raise RunError(
                f"cannot read {rest!r} in the parameter {parameter}; write each as module:Name or "
                "LABEL=module:Name, as in Greedy=mine:Greedy for mine.py in the working directory. "
                f"If a cell of yours has used the name {parameter}, run the parameters cell"
            )
        label, module, name, arguments = parts.groups("")
        if label in found:
            raise RunError(f"the label {label!r} is given twice; give each a label of its own")
        value = _load(module, name, arguments)
        if label and isinstance(value, Estimator):
            value = Weighted(label, value.weight, timed=value.timed)
        if not label:
            label = f"Yours: {name}{arguments}"
            label = f"Yours: {module}:{name}{arguments}" if label in found else label
        found[label], rest = value, rest[parts.end() :]
    return found


def sweep_rivals(
    both: Mapping[str, Entry],
    scenarios: Mapping[Any, Arms],
    runs: int,
    policy_runs: int,
    **setting: Any,
) -> Study:
    """Sweep what `rivals` gave. Only a user's heeds `policy_runs`."""
    ts, ucb = (
        sweep_yours({label: entry}, scenarios, runs, policy_runs * is_theirs(label), **setting)
        for label, entry in both.items()
    )
    return ts | ucb


def sweep_yours(
    policies: Mapping[str, Entry],
    scenarios: Mapping[Any, Arms],
    runs: int,
    policy_runs: int,
    names: Sequence[str],
    **setting: Any,
) -> Study:
    """Sweep a user's policies with `policy_runs` runs each.

    If that is 0, a policy gets all `runs`, or only a few if it plays one run at a time.
    """
    study, few = Study({}, names), min(runs, max(runs // SLOWER, FEWEST_RUNS))
    for label, entry in policies.items():
        first = entry.candidates[0] if isinstance(entry, Tuned) else entry
        policy = policy_for(first, next(iter(scenarios.values())))
        is_quick = kind_of(policy) is not Kind.ONE_RUN
        count = checks.whole_number("policy_runs", policy_runs) or (runs if is_quick else few)
        study |= sweep({label: entry}, scenarios, runs=count, names=names, **setting)
    return study


def _load(module: str, name: str, arguments: str) -> Any:
    reference = f"{module}:{name}{arguments}"
    try:
        value = pkgutil.resolve_name(f"{module}:")
    except ModuleNotFoundError as error:
        if not f"{module}.".startswith(f"{error.name}."):
            raise  # something that the user's module imports is missing, and says so itself
        fix = f"put {module.replace('.', '/')}.py in the working directory or install it"
        if module.endswith(".py"):
            fix = f"leave out the .py, as in {module.removesuffix('.py')}:{name}"
        raise RunError(f"{reference!r}: there is no module {module!r}; {fix}") from None
    if (value := getattr(value, name, None)) is None:
        raise RunError(f"{reference!r}: {module} defines no {name}; check the spelling")
    try:
        call: Any = ast.parse(f"_{arguments or '()'}", mode="eval").body
        by_position = [ast.literal_eval(each) for each in call.args]
        by_keyword = {each.arg: ast.literal_eval(each.value) for each in call.keywords}
    except (SyntaxError, ValueError):
        fix = "give plain values, as in paperlib:DATS(power=0.75), or define it in a module"
        raise RunError(f"cannot read the arguments of {reference!r}; {fix}") from None
    return value(*by_position, **by_keyword) if arguments or isinstance(value, type) else value
