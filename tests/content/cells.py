"""Which names a notebook's cells set, and which they need from other cells."""

import ast
import re
import symtable
from collections import defaultdict
from pathlib import Path
from types import SimpleNamespace

import matplotlib.pyplot as plt
import nbformat

NOTEBOOKS = sorted(Path(__file__).parents[2].glob("notebooks/[0-9]*.ipynb"))
PYTHON = re.compile(r"^```python\n(.*?)^```", re.DOTALL | re.MULTILINE)
SCOPES = ast.FunctionDef, ast.ClassDef, ast.Lambda
SCOPES += ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp


def _globals_read(table):
    own = {each.get_name() for each in table.get_symbols() if each.is_global()}
    read = {name for name in own if table.lookup(name).is_referenced()}
    return read.union(*map(_globals_read, table.get_children()))


def _uses(node):
    """("read" or "set", name) for each use of a global, in the order of execution."""
    if isinstance(node, SCOPES):
        if name := getattr(node, "name", None):
            yield "set", name
        table = symtable.symtable(ast.unparse(node), "cell", "exec")
        yield from (("read", name) for name in _globals_read(table))
    elif isinstance(node, ast.Name):
        yield "read" if isinstance(node.ctx, ast.Load) else "set", node.id
    elif isinstance(node, ast.alias):
        yield "set", node.asname or node.name.partition(".")[0]
    else:
        if isinstance(node, ast.AugAssign) and isinstance(node.target, ast.Name):
            yield "read", node.target.id
        first = [getattr(node, field, None) for field in ("value", "iter")]
        for child in sorted(ast.iter_child_nodes(node), key=lambda child: child not in first):
            yield from _uses(child)


def names(source):
    """The names that a cell sets, and those that it reads without having set them."""
    made, needed = set(), set()
    for kind, name in _uses(ast.parse(source)):
        if kind == "set":
            made.add(name)
        elif name not in made:
            needed.add(name)
    return made, needed


def variables(source):
    """The names that a cell sets other than by importing them."""
    imports = [node for node in ast.walk(ast.parse(source)) if isinstance(node, ast.alias)]
    return names(source)[0] - {name for node in imports for _, name in _uses(node)}


def has_tag(cell, tag):
    return tag in cell.metadata.get("tags", [])


def is_set_up(cell):
    return "notebook.start(" in cell.source


def run_until(number, name, **parameters):
    """A chapter's names under these parameters, once the cell that makes `name` has run."""
    [path] = [path for path in NOTEBOOKS if path.name.startswith(number)]
    namespace = {}
    with plt.rc_context():
        for _, cell in _code(nbformat.read(path, 4)):
            exec(cell.source, namespace)
            namespace |= parameters if has_tag(cell, "parameters") else {}
            if name in namespace:
                return SimpleNamespace(**namespace)


def solutions(notebook):
    """The code of each solution."""
    texts = [cell.source for cell in notebook.cells if has_tag(cell, "solution")]
    return [block for text in texts for block in PYTHON.findall(text)]


def _code(notebook):
    return [(n, cell) for n, cell in enumerate(notebook.cells) if cell.cell_type == "code"]


def shared_names_bound_twice(notebook):
    """Each name that one cell needs from another and that several set, with their numbers."""
    setters, shared, functions = defaultdict(list), set(), []
    for number, cell in _code(notebook):
        made, needed = names(cell.source)
        shared |= needed
        for name in made:
            setters[name].append(number)
        functions += [x for x in ast.parse(cell.source).body if isinstance(x, ast.FunctionDef)]
    for function in reversed(functions):  # it reads its globals whenever another cell calls it
        if function.name in shared:
            shared |= names(ast.unparse(function))[1]
    return {name: setters[name] for name in sorted(shared) if len(setters[name]) > 1}


def needed_from_folded(notebook):
    """The variables that cells in view take from folded ones, other than the report."""
    hidden, found = set(), {}
    for number, cell in _code(notebook):
        made, needed = names(cell.source)
        if has_tag(cell, "hide-input"):
            hidden |= variables(cell.source) - {"report"}
        else:
            found |= dict.fromkeys(needed & hidden, number)
            hidden -= made
    return found


def parameters_in_folded(notebook):
    """The copies that the set-up cell makes, and the parameters that other folded cells read.

    A reader who edits a parameter cannot see either. Without them, a folded cell can take a
    caption's settings only from the results that it draws.
    """
    [parameters] = [variables(x.source) for x in notebook.cells if has_tag(x, "parameters")]
    found = {}
    for number, cell in _code(notebook):
        if is_set_up(cell):
            found |= dict.fromkeys(variables(cell.source) - {"report"}, number)
        elif has_tag(cell, "hide-input"):
            found |= dict.fromkeys(names(cell.source)[1] & parameters, number)
    return found


def rebound_by_solutions(notebook):
    ours = set().union(*(variables(cell.source) for _, cell in _code(notebook)))
    return {name for code in solutions(notebook) for name in names(code)[0] & ours}
