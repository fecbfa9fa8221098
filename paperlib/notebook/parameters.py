"""A notebook's parameters: their defaults, and values converted to the type of each default."""

import ast
import json
import math
import textwrap
from collections.abc import Iterable
from contextlib import suppress
from datetime import date
from numbers import Integral, Real
from pathlib import Path, PurePath
from typing import Any

import yaml

from paperlib.notebook import manifests, project
from paperlib.notebook.project import RunError, suggest

Values = dict[str, Any]

CONTROLS = ("quick", "out")  # every notebook has these, and they are no part of its experiment
ADDITIONS = ("policy", "policy_runs", "estimators")  # these put a user's own beside ours
QUICK_NOTE = "Quick run: too small to support conclusions."
UNTAGGED = (
    "has no cell tagged 'parameters' with lines such as runs = 64, so none can be set; tag that "
    "cell (in JupyterLab, under Common Tools in the right sidebar)"
)
TRUTH = {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False}
WANTED = {
    bool: "true or false",
    int: "a whole number",
    float: "a finite number",
    str: "text",
    list: "a list of one or more",
    tuple: "a list of one or more",
    dict: "a mapping",
}


def assignments(source: str) -> dict[str, ast.expr]:
    """The `name = value` statements of a cell."""
    found = {}
    for statement in ast.parse(source).body:
        match statement:
            case ast.Assign([ast.Name(name)], value) | ast.AnnAssign(ast.Name(name), _, value):
                if value is not None:
                    found[name] = value
    return found


def literals(source: str) -> Values:
    """The values in a parameters cell. A derived one would ignore overrides, so it is refused."""
    values = {}
    for name, expression in assignments(source).items():
        try:
            values[name] = ast.literal_eval(expression)
        except ValueError:
            raise ValueError(
                f"parameter {name} is {ast.unparse(expression)}; the parameters cell takes plain "
                "values only, so derive it in a later cell"
            ) from None
    return values


def is_plain(value: Any) -> bool:
    """Whether a parameters cell could hold `value`."""
    if type(value) is dict:
        return is_plain(list(value.items()))
    if type(value) in (list, tuple):
        return all(map(is_plain, value))
    if type(value) is float:
        return math.isfinite(value)
    return value is None or type(value) in (bool, int, str)


def in_cell(notebook: Path) -> Values:
    """The values in the notebook's parameters cell, as saved; none if it has no such cell."""
    return literals("".join(manifests.code_cells(notebook, "parameters")[:1]))


def recorded(name: str) -> Values:
    """The values behind the committed results of our notebook of this name, if there is one."""
    manifest = manifests.read(project.root() / "figures").get(name)
    return manifest["parameters"] if manifest else {}


def defaults(notebook: Path) -> Values:
    """The values in the parameters cell, but as they were for the committed results."""
    return as_stored(in_cell(notebook), recorded(notebook.stem))


def as_stored(cell: Values, stored: Values) -> Values:
    """The values of `cell`, with those that a manifest gives otherwise. JSON has no tuples."""
    as_json = json.loads(json.dumps(cell, default=str))
    return cell | {
        name: stored[name] for name in cell if stored.get(name, as_json[name]) != as_json[name]
    }


def as_source(values: Values) -> list[str]:
    """Lines that `literals` reads back."""
    return [f"{name} = {value!r}" for name, value in values.items()]


def changes(values: Values, usual: Values) -> Values:
    """The experiment's settings that differ from the usual ones."""
    return {
        name: value
        for name, value in values.items()
        if name in usual and name not in CONTROLS
        if not (is_plain(value) and value == usual[name])
    }


def note(
    is_quick: bool, changed: Values, longest: int = 10**6, form: str = "Changed parameters: {}."
) -> str:
    """What sets a run apart from the committed one."""
    shown = ", ".join(textwrap.shorten(line, longest) for line in as_source(changed))
    return " ".join([QUICK_NOTE] * is_quick + [form.format(shown)] * bool(changed))


def refuse_changes(settled: Values, namespace: Values) -> None:
    """A run is recorded under its parameters, so no later cell may leave them otherwise."""
    for name in sorted(settled.keys() & namespace.keys() - {"out"}):
        then, now = settled[name], namespace[name]
        with suppress(RunError):  # an array of the same numbers is no change
            now = now if is_plain(now) and now == then else convert(name, now, then)
        if not (is_plain(now) and now == then):
            raise RunError(
                f"the parameter {name} was {then!r}, and a later cell made it {now!r:.80}, so "
                "nothing is saved; set it in the parameters cell alone, and use another name later"
            )


def refuse_unknown(names: Iterable[str], known: Iterable[str], place: str) -> None:
    known = list(known)
    for name in names:
        if name not in known:
            raise RunError(f"there is no parameter {name!r} in {place}; {suggest(name, known)}")


def convert(name: str, value: Any, default: Any) -> Any:
    """Return `value` with the type of `default`; papermill passes '[0,0.1]' and 'false' as text."""
    try:
        return _like(default, value.tolist() if hasattr(value, "tolist") else value)
    except (ValueError, TypeError, OverflowError, yaml.YAMLError):
        wanted = WANTED.get(type(default), "a plain value")
        raise RunError(
            f"parameter {name} is {value!r}; give {wanted}, such as {default!r}"
        ) from None


def _like(default: Any, value: Any) -> Any:
    match default:
        case bool() if str(value).lower() in TRUTH:
            return TRUTH[str(value).lower()]
        case bool():
            raise ValueError
        case int():
            number = _number(value)
            if number != int(number):
                raise ValueError
            return int(number)
        case float():
            return float(_number(value))
        case str() if isinstance(value, list) and all(isinstance(item, str) for item in value):
            return ", ".join(value)
        case str() if value is None or isinstance(value, str | Real | PurePath | date):
            return "" if value is None else str(value)
        case list() | tuple() if default and not _items(value):
            raise ValueError
        case list() | tuple():
            return type(default)(_item_like(default, item) for item in _items(value))
        case dict():
            pairs = dict(yaml.safe_load(value) if isinstance(value, str) else value).items()
            return {key: _item_like(default.values(), item) for key, item in pairs}
        case None:
            return None if value == "None" else _guess(value)
    raise TypeError


def _number(value: Any) -> float:
    if isinstance(value, str):
        value = int(value) if value.isdecimal() else float(value)
    if isinstance(value, bool) or not isinstance(value, Real) or not math.isfinite(value):
        raise ValueError
    return int(value) if isinstance(value, Integral) else float(value)


def _items(value: Any) -> list[Any]:
    if isinstance(value, str):
        text = value.strip()
        inside = text[1:-1] if text[:1] + text[-1:] in ("[]", "()") else text
        return yaml.load(f"[{inside}]", yaml.BaseLoader)  # every item stays text, for _like
    return list(value) if isinstance(value, list | tuple | range) else [value]


def _item_like(examples: Iterable[Any], item: Any) -> Any:
    """An item takes the type that the default's items share; [0, 0.1] counts as floats."""
    examples = list(examples)
    kinds = {type(example) for example in examples}
    if kinds == {int, float}:
        return _like(0.0, item)
    return _like(examples[0], item) if len(kinds) == 1 else _guess(item)


def _guess(value: Any) -> Any:
    try:
        return ast.literal_eval(value) if isinstance(value, str) else value
    except (ValueError, SyntaxError):
        return value
