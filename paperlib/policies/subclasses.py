"""A user's subclass of one of our policies does what it says, or is refused."""

import difflib
import inspect
from collections.abc import Iterable
from typing import Any

STARTS = ("start", "start_runs")
STEPS = ("score", "weight", "average", "believe", "drop", "floor", "share_out")  # of dats.py
OF_AN_AGENT = ("probabilities", "update", "prob_best", "active")


def users_classes(cls: type) -> list[type]:
    return [each for each in cls.__mro__[:-1] if not each.__module__.startswith("paperlib.")]


def own_members(cls: type) -> dict[str, Any]:
    """All that the user's classes define."""
    return {name: x for each in reversed(users_classes(cls)) for name, x in vars(each).items()}


def _ours(cls: type) -> Any:
    """The policy of ours that `cls` builds on."""
    return next(each for each in cls.__mro__ if each not in users_classes(cls))


def _public(names: Iterable[str]) -> list[str]:
    return [name for name in names if not name.startswith("_")]


def _check_members(cls: Any) -> None:
    """Refuse a step that nothing would call, and a value that a default would replace."""
    ours, own = _ours(cls), own_members(cls)
    codes = [getattr(member, "__code__", None) for member in own.values()]
    helpers = {name for code in codes if code for name in code.co_names}
    open_steps = [name for name in (*STEPS, *STARTS) if name not in own.keys() & ours._steps]
    for each in users_classes(cls):
        declared = inspect.get_annotations(each)
        # A dataclass that has its own __init__ does not pass its defaults on.
        has_init = "__init__" in vars(each) and "__dataclass_fields__" not in vars(each)
        for name in _public(vars(each)):
            where, value = f"{each.__name__}.{name}", getattr(each, name)
            if inspect.ismemberdescriptor(value):  # a slot, which holds no default
                continue
            if name in ours.__dataclass_fields__:
                if name not in declared or has_init or not issubclass(each, ours):
                    raise TypeError(f"{where} would be ignored; give {cls.__name__}({name}=...)")
            elif hasattr(ours, name):
                refuse_taken_name(cls, name, value)
                if next(x for x in cls.__mro__ if name in vars(x)) not in users_classes(cls):
                    raise TypeError(
                        f"{where} would never be used by paperlib; list {each.__name__} before "
                        f"{ours.__name__} among the bases of {cls.__name__}"
                    )
            elif callable(value) and not ({*STARTS} & own.keys() or name in declared):
                meant = difflib.get_close_matches(name.lower(), open_steps, 1, 0.75)
                if name in OF_AN_AGENT or (meant and name not in helpers):
                    raise _never_used(where, ours, *meant)


def check(cls: Any, by_position: int, by_name: Iterable[str]) -> None:
    """Refuse a class, or the arguments of its call, if either would not do what it says."""
    if not (own := own_members(cls)):
        return
    _check_members(cls)
    ours, takes = _ours(cls), [*inspect.signature(cls.__init__).parameters][1:]
    values = [name for name in own if not hasattr(own[name], "__get__")]  # and no methods
    settings = [x for x in _public([*cls.__dataclass_fields__, *values]) if not hasattr(ours, x)]
    settings = [name for name in settings if name not in ours.__dataclass_fields__]
    if settings and not own.keys() & {*ours._steps, *STARTS}:
        raise _never_used(f"{cls.__name__}.{settings[0]}", ours)
    wanted = {*ours.__dataclass_fields__, *({*by_name} & {*settings} - {*takes})}
    for each in users_classes(cls):
        if "__dataclass_fields__" not in vars(each) and (lost := wanted & vars(each).keys()):
            raise TypeError(
                f"{each.__name__}.{min(lost)} is no setting yet; declare it with a type, as in "
                f"{min(lost)}: float = 0.5, and put @dataclass(frozen=True) above the class"
            )
    if settings and by_position and takes[0] in ours.__dataclass_fields__:
        raise TypeError(
            f"the first value given to {cls.__name__} would set {takes[0]}, and not {settings[0]}; "
            f"give each setting by name, as in {cls.__name__}({settings[0]}=...)"
        )


def refuse_taken_name(cls: type, name: str, value: Any) -> None:
    """Our steps read some names, such as `delta`, that are no setting of every policy."""
    ours = _ours(cls)
    if _public([name]) and hasattr(ours, name):
        is_step = callable(getattr(ours, name)) and callable(value)
        if not is_step:
            raise TypeError(
                f"{ours.__name__} uses the name {name} itself, so {cls.__name__}.{name} would "
                "change more than it says; give your setting another name"
            )


def _never_used(where: str, ours: Any, meant: str = "") -> TypeError:
    fix = "write a start() that returns an agent of your own"
    if ours._steps:
        fix = f"override one of {', '.join(ours._steps)}; or {fix}"
    if hasattr(ours, meant):
        fix = f"did you mean {meant}? If it is a helper of yours, begin its name with _"
    return TypeError(f"{where} would never be used by paperlib; {fix}")
