"""A user's subclass of one of our policies does what it says, or is refused."""

import inspect
from collections.abc import Iterable
from typing import Any

STARTS = ("start", "start_runs")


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


def check_definition(cls: Any) -> None:
    """Refuse a method that nothing would call, and a value that a default would replace."""
    ours, is_own_agent = _ours(cls), own_members(cls).keys() & {*STARTS}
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
            elif callable(value) and name not in declared and not is_own_agent:
                raise _never_used(where, ours)


def check_call(cls: Any, by_position: int, by_name: Iterable[str]) -> None:
    """Refuse what shows only once the decorators have run, or in the arguments."""
    if not (own := own_members(cls)):
        return
    check_definition(cls)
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


def _never_used(where: str, ours: Any) -> TypeError:
    steps = f"override one of {', '.join(ours._steps)}; or " if ours._steps else ""
    return TypeError(
        f"{where} would never be used by paperlib; {steps}write a start() that returns an agent "
        "of your own. If it is a helper of yours, begin its name with _"
    )
