"""Imports run one way, down the table in docs/extending.md."""

import ast
import re
from pathlib import Path

ROOT = Path(__file__).parents[1]


def imported_modules(source):
    for node in ast.walk(ast.parse(source.read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import | ast.ImportFrom):
            prefix = f"{node.module}." if isinstance(node, ast.ImportFrom) else ""
            names = [(prefix + alias.name).split(".") for alias in node.names]
            yield from (name[1] for name in names if name[0] == "paperlib" and len(name) > 1)


def test_no_module_imports_from_a_later_layer():
    page = (ROOT / "docs" / "extending.md").read_text(encoding="utf-8")
    rows = re.findall(r"^\|[^|]+\| (`[^|]+)\|", page, re.MULTILINE)
    layer = {name: i for i, row in enumerate(rows) for name in re.findall(r"`(\w+)`", row)}
    wrong = []
    for source in (ROOT / "paperlib").rglob("*.py"):
        module = source.relative_to(ROOT).with_suffix("").parts[1]
        if not module.startswith("__"):
            assert module in layer, f"add {module} to the table in docs/extending.md"
            wrong += [
                (module, name) for name in imported_modules(source) if layer[name] > layer[module]
            ]
    assert not wrong
