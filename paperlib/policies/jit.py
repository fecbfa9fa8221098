"""How the package compiles: numba without fast-math, cached under a hash of its source.

numba's own cache watches only the file that defines a function. It would go on running an old
formula after a change to a function in another file, so each state of the source gets a folder.
Compiled code may use only what is in its own file or in this folder. It keeps the value that a
constant had when it was compiled, so such constants are private, and settings are arguments.
"""

import functools
import hashlib
import inspect
import tempfile
import threading
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import platformdirs
from numba.extending import overload_method

Function = TypeVar("Function", bound=Callable[..., Any])

# A policy allocates nothing, so it can do without reference counts, which would otherwise
# cost more than the arithmetic. That option, _nrt, is private, so pyproject.toml bounds numba.
# error_model: divide as NumPy does, with no check.
_OPTIONS: dict[str, Any] = {
    "nogil": True,
    "_nrt": False,
    "error_model": "numpy",
    "no_cfunc_wrapper": True,
    "forceinline": True,
}
_INNER_OPTIONS: dict[str, Any] = _OPTIONS | {"no_cpython_wrapper": True}
_CONFIG: Any = numba.config  # it makes its settings at import, out of mypy's sight
_CONFIG_LOCK = threading.Lock()  # or a second thread could take our folder for the user's


@functools.cache
def _cache_folder(own_file: str) -> Path:
    digest = hashlib.sha256()
    for source in [*sorted(Path(__file__).parent.glob("*.py")), Path(own_file)]:
        digest.update(source.read_bytes())
    with _CONFIG_LOCK:
        root = _CONFIG.CACHE_DIR or platformdirs.user_cache_dir("paperlib")
    return Path(root) / digest.hexdigest()[:16]


def _keep_in(folder: Path, dispatcher: Any) -> None:
    """numba reads its setting once, here; other packages' caches stay where they were."""
    with _CONFIG_LOCK:
        users_folder = _CONFIG.CACHE_DIR
        try:
            _CONFIG.CACHE_DIR = str(folder)
            dispatcher.enable_caching()
        finally:
            _CONFIG.CACHE_DIR = users_folder


def _refuse_to_run(*arguments: Any) -> None:
    raise RuntimeError("paperlib's policies run only as compiled code; unset NUMBA_DISABLE_JIT")


def compiled(function: Function, subfolder: str = "", **options: Any) -> Function:
    """Compile a function that Python calls, at its first call, and keep it on disk."""
    if _CONFIG.DISABLE_JIT:
        return cast(Function, _refuse_to_run)
    dispatcher = numba.njit(**_OPTIONS | options)(function)
    folder = _cache_folder(inspect.getfile(function)) / subfolder
    with suppress(OSError):
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()  # or numba would fall back on an unkeyed place
        _keep_in(folder, dispatcher)
    return cast(Function, dispatcher)


def compiled_with_arrays(function: Function) -> Function:
    """`compiled`, with reference counts, for a function that makes arrays or takes a generator."""
    return compiled(function, _nrt=True)


def inlined(function: Function) -> Function:
    """Compile a function that only compiled code calls, into its callers."""
    return cast(Function, numba.njit(**_INNER_OPTIONS)(function))


def called(function: Function) -> Function:
    """`inlined`, for a large function. One copy compiles sooner, and its speed is steadier."""
    options: dict[str, Any] = _INNER_OPTIONS | {"forceinline": False}
    return cast(Function, numba.njit(**options)(function))


def compiled_for_each_rule(function: Function) -> Function:
    """`compiled`, for a function whose first argument is a rule of any family.

    Each family gets a folder: two processes that add to one of numba's indexes can mix them up.
    """
    _cache_folder(inspect.getfile(function))  # from the source as it was imported
    for_family: Any = functools.cache(lambda family: compiled(function, family.__name__))

    @functools.wraps(function)
    def call(rule: Any, *arguments: Any) -> Any:
        return for_family(type(rule))(rule, *arguments)

    return cast(Function, call)


# These let compiled code call a rule's methods.
_rule_method = functools.partial(
    cast(Any, overload_method), numba.types.BaseNamedTuple, jit_options=_INNER_OPTIONS, strict=False
)


@_rule_method("observe")
def _observe(self: Any, run: Any, arms: Any, pulled: Any, reward: Any) -> Any:
    return self.instance_class.observe


@_rule_method("decide")
def _decide(self: Any, run: Any, arms: Any, slots: Any) -> Any:
    return self.instance_class.decide


@_rule_method("before_draw")
def _before_draw(self: Any, draw: Any, run: Any, arms: Any, slots: Any) -> Any:
    return getattr(self.instance_class, "before_draw", lambda self, draw, run, arms, slots: None)
