"""What every built-in policy does with its settings."""

from collections.abc import Hashable, Sequence
from dataclasses import fields
from typing import Any, ClassVar, Self

from paperlib import checks
from paperlib.policies import subclasses
from paperlib.policies.agent import Agent
from paperlib.policies.state import Rule


def share(name: str, value: Any) -> float:
    return checks.number(name, value, at_least=0, at_most=1)


class BuiltIn:
    """A frozen dataclass of settings, which `_rule` checks and hands to compiled code."""

    __dataclass_fields__: ClassVar[dict[str, Any]]
    _steps: ClassVar[tuple[str, ...]] = ()  # the methods that a variant may override

    def _rule(self) -> Rule:
        raise NotImplementedError

    def start(self, n_arms: int, horizon: int) -> Agent:
        """A fresh agent for one experiment of `horizon` rounds."""
        return Agent(self._rule(), n_arms, horizon)

    def _for_arms(self, labels: Sequence[Hashable]) -> Self:
        """The same policy, with any value that was given by label put in the order of `labels`."""
        return self

    def _overridden(self) -> set[str]:
        """Which of the steps, `start` and `start_runs` are a user's own."""
        own = subclasses.own_members(type(self)) | vars(self)
        return own.keys() & {*self._steps, *subclasses.STARTS}

    def __post_init__(self) -> None:
        self._rule()

    def __init_subclass__(cls) -> None:
        if subclasses.users_classes(cls) and "__repr__" not in subclasses.own_members(cls):
            cls.__repr__ = BuiltIn.__repr__  # type: ignore[method-assign]  # @dataclass keeps it

    def __new__(cls, *by_position: Any, **by_name: Any) -> Self:
        subclasses.check(cls, len(by_position), by_name)
        return super().__new__(cls)

    def __setattr__(self, name: str, value: Any) -> None:
        subclasses.refuse_taken_name(type(self), name, value)
        super().__setattr__(name, value)

    def __repr__(self) -> str:
        """Leaves out those of our keywords that have their defaults."""
        own = subclasses.own_members(type(self))
        ordered = sorted(fields(self), key=lambda field: bool(field.kw_only))
        shown = {
            field.name: getattr(self, field.name)
            for field in ordered
            if not field.kw_only or field.name in own or getattr(self, field.name) != field.default
        }
        for name, value in vars(self).items():  # what a variant's own __init__ has set
            is_other = name not in self.__dataclass_fields__ and not name.startswith("_")
            if is_other and isinstance(value, int | float | str | tuple):
                shown[name] = value
        return f"{type(self).__name__}({', '.join(f'{k}={v!r}' for k, v in shown.items())})"
