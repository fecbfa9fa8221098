"""The paper's part imports nothing from the rest, and within it imports run one way."""

import ast
from pathlib import Path

PACKAGE = Path(__file__).parents[1] / "paperlib"
# A module may import from its own layer, and from those before it.
LAYERS = [
    ["cache", "checks", "escaping"],
    ["estimators", "theory", "intervals"],
    ["arms", "policies", "agent"],
    ["simulation"],
    ["plots"],
    ["studies"],
    ["logs"],
    ["notebook"],
    ["tools"],
]


def imported_modules(source):
    for node in ast.walk(ast.parse(source.read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import | ast.ImportFrom):
            prefix = f"{node.module}." if isinstance(node, ast.ImportFrom) else ""
            names = [(prefix + alias.name).split(".") for alias in node.names]
            yield from (name[1] for name in names if name[0] == "paperlib" and len(name) > 1)


def test_no_module_imports_from_a_later_layer():
    layer = {name: number for number, names in enumerate(LAYERS) for name in names}
    wrong = []
    for source in PACKAGE.rglob("*.py"):
        module = source.relative_to(PACKAGE).with_suffix("").parts[0]
        if not module.startswith("__"):
            assert module in layer, f"add {module} to LAYERS"
            wrong += [(module, x) for x in imported_modules(source) if layer[x] > layer[module]]
    assert not wrong
