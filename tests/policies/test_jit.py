import ast
import importlib
import inspect
import itertools
import os
import pkgutil
import shutil
import subprocess
import sys
import textwrap
from pathlib import Path

import numba
import pytest
from numba.extending import is_jitted

import paperlib
from paperlib import DATS, UCB, GuardedDATS, Thompson
from paperlib.policies import jit


def test_a_warm_cache_notices_a_change_in_another_module(tmp_path):
    package = tmp_path / "small"
    package.mkdir()
    shutil.copy(jit.__file__, package)
    caller = "from small import jit, inner\n@jit.compiled\ndef outer(): return inner.factor()\n"
    (package / "__init__.py").write_text(caller)

    def run(factor):
        (package / "inner.py").write_text(
            f"from small import jit\n@jit.inlined\ndef factor(): return {factor}\n"
        )
        code = "from small import outer; print(outer(), len(outer.stats.cache_hits))"
        environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path / "cache")}
        return subprocess.check_output(
            [sys.executable, "-Bc", code], cwd=tmp_path, env=environment, text=True
        ).split()

    assert [run(1.0), run(1.0), run(1.01)] == [["1.0", "0"], ["1.0", "1"], ["1.01", "0"]]
    assert not list(Path(package).rglob("*.nbi"))


def test_numbas_cache_folder_is_put_back_even_after_an_interrupt(monkeypatch, tmp_path):
    def interrupt(function):
        raise KeyboardInterrupt

    monkeypatch.setattr(numba.config, "CACHE_DIR", str(tmp_path))
    monkeypatch.setattr(jit, "_cache_folder", lambda file: tmp_path / "ours")
    jit.compiled(lambda: 0)
    assert str(tmp_path) == numba.config.CACHE_DIR
    monkeypatch.setattr(type(jit.compiled(lambda: 0)), "enable_caching", interrupt)
    with pytest.raises(KeyboardInterrupt):
        jit.compiled(lambda: 0)
    assert str(tmp_path) == numba.config.CACHE_DIR


def test_no_familys_record_can_pass_for_anothers():
    rules = [policy._rule() for policy in (DATS(), GuardedDATS(), Thompson(), UCB(1))]
    layouts = [set(rule.arm_type.fields.items()) for rule in rules]
    assert not any(a <= b for a, b in itertools.permutations(layouts, 2))


def words_in(*nodes):
    """The names and attributes that this code mentions."""
    parts = [part for node in nodes for part in ast.walk(node)]
    names = {part.id for part in parts if isinstance(part, ast.Name)}
    return names | {part.attr for part in parts if isinstance(part, ast.Attribute)}


def sources_of(words, module):
    """Our modules that these globals of `module` come from, by imports and by assignments.

    A plain number does not know its module, so this reads the source.
    """
    if not module.__name__.startswith("paperlib"):
        return set()
    sources = {module.__name__}
    for word in words:
        if inspect.ismodule(vars(module).get(word)):
            sources |= sources_of(words - {word}, vars(module)[word])
    for statement in ast.parse(inspect.getsource(module)).body:
        if isinstance(statement, ast.ImportFrom):
            home = importlib.import_module(statement.module)
            for alias in statement.names:
                word = alias.asname or alias.name
                if word in words and not inspect.ismodule(vars(module)[word]):
                    sources |= sources_of({alias.name}, home)
        elif isinstance(statement, ast.Assign | ast.AnnAssign):
            assigned = words_in(*getattr(statement, "targets", None) or [statement.target])
            if assigned & words:
                sources |= sources_of(words_in(statement) - assigned, module)
    return sources


def compiled_functions():
    names = [m.name for m in pkgutil.walk_packages(paperlib.__path__, "paperlib.")]
    modules = [importlib.import_module(name) for name in names if "__main__" not in name]
    found = set()
    for member in (member for module in modules for member in vars(module).values()):
        if is_jitted(member):
            found.add(member.py_func)
        elif inspect.isfunction(member) and member.__code__.co_filename == jit.__file__:
            found |= {member.__wrapped__} if hasattr(member, "__wrapped__") else set()
        elif inspect.isclass(member) and hasattr(member, "arm_type"):
            methods = "observe", "decide", "before_draw"
            found |= {getattr(member, name) for name in methods if hasattr(member, name)}
    assert len(found) > 40
    for function in found:
        (definition,) = ast.parse(textwrap.dedent(inspect.getsource(function))).body
        yield function, words_in(*definition.body, *definition.args.defaults)


def test_compiled_code_reaches_only_source_that_its_cache_is_keyed_on():
    for function, words in compiled_functions():
        sources = sources_of(words, inspect.getmodule(function)) - {function.__module__}
        assert all(name.startswith("paperlib.policies") for name in sources), function


def test_with_compiling_switched_off_logs_are_analysed_and_a_simulation_says_why_not():
    code = """import paperlib as pl
print(len(pl.estimate("examples/signups.csv")))
pl.simulate(pl.DATS(), pl.Gaussian([0, 1], 1), 10, 1)"""
    options = {"env": os.environ | {"NUMBA_DISABLE_JIT": "1"}, "cwd": Path(__file__).parents[2]}
    ran = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, **options)
    assert ran.stdout == "4\n" and "unset NUMBA_DISABLE_JIT" in ran.stderr
