"""Hot loops, which run as plain Python until Numba is worth its start-up.

A kernel and the `inner` functions that it calls are written in the subset of Python that Numba compiles.
They allocate nothing: the caller brings every array.
"""

import hashlib
import importlib
import inspect
import os
import sys
import threading
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, Generic, ParamSpec, TypeVar

P = ParamSpec("P")
R = TypeVar("R")

REHEARSED = (
    "geometry.sight.queries",
    "geometry.sight.watch",
    "geometry.proof.prover",
    "geometry.proof.outline",
    "geometry.rasters",
    "geometry.huddles",
)
"""Modules whose `rehearse()` calls each of their kernels once."""
LOADING, COMPILING = 1.0, 8.0
"""Seconds of plain work after which it pays to load the kernels from their cache, or to compile them."""
SHORT_CUTS = {"_nrt": False, "no_cfunc_wrapper": True}
"""Undocumented options, used only while Numba has them. The first drops the counting of references to
arrays, which kernels that allocate nothing do not need, and which slows them by a fifth to three quarters."""
PATCHED_UP_TO = (0, 68)
"""The newest Numba on which `_compile_kernels_only` has been tried. A later one compiles in its own way."""
_INNER = "_in_kernel"


class _Switch:
    on = False
    warm = False
    deferred = False
    spent = 0.0
    unregistered: list[tuple[Callable[..., Any], bool]] = []
    lock = threading.Lock()
    warming = threading.local()


def inner(function: Callable[P, R]) -> Callable[P, R]:
    """Lets kernels call this function."""
    _Switch.unregistered.append((function, False))
    return function


def inlined(function: Callable[P, R]) -> Callable[P, R]:
    """The same, for one whose call would cost more than its work: each array is passed as seven words."""
    _Switch.unregistered.append((function, True))
    return function


class Kernel(Generic[P, R]):
    """Decorates a loop that Python calls."""

    def __init__(self, function: Callable[P, R]) -> None:
        self.plain = function
        self._fast: Callable[P, R] | None = None

    def __call__(self, *args: P.args, **kwargs: P.kwargs) -> R:
        if not in_use():
            return self.plain(*args, **kwargs)
        if self._fast is None:
            with _Switch.lock:
                self._fast = self._fast or _compile(self.plain)
        return self._fast(*args, **kwargs)


def _compile(function: Callable[P, R]) -> Callable[P, R]:
    import numba
    from numba.extending import register_jitable

    known = getattr(sys.modules.get("numba.core.options"), "DefaultOptions", None)
    options: dict[str, Any] = {name: on for name, on in SHORT_CUTS.items() if hasattr(known, name)}
    options["error_model"] = "numpy"
    if numba.version_info.short <= PATCHED_UP_TO:
        _compile_kernels_only()
    while _Switch.unregistered:
        called, inline = _Switch.unregistered.pop()
        called.__qualname__ += _INNER
        register_jitable(**options, forceinline=inline)(called)
    # Numba's cache watches only the kernel's own file, so its name carries a digest of all that it calls.
    sources = b"".join(path.read_bytes() for path in sorted(_files_behind(function, set())))
    function.__qualname__ = f"{function.__name__}_{hashlib.sha256(sources).hexdigest()[:12]}"
    fast: Callable[P, R] = numba.njit(cache=True, nogil=True, **options)(function)
    return fast


@cache
def _compile_kernels_only() -> None:
    """Numba would optimise and assemble each inner function with all that it calls, and use none of that.

    The steps that are skipped are private, and a change in what they do could crash rather than raise.
    """
    codegen = importlib.import_module("numba.core.codegen")
    library, engine = codegen.JITCodeLibrary, codegen.JITCPUCodegen
    optimise, assemble, bind = library._optimize_final_module, library._finalize_final_module, engine.set_env

    def finish(self: Any) -> None:
        if self.name.endswith(_INNER):
            self._finalized = True
        else:
            assemble(self)

    def skip(self: Any) -> None:
        if not self.name.endswith(_INNER):
            optimise(self)

    library._optimize_final_module, library._finalize_final_module = skip, finish
    engine.set_env = lambda self, name, env: None if _INNER in name else bind(self, name, env)


def _files_behind(function: Any, seen: set[Any]) -> set[Path]:
    seen.add(function)
    files = {Path(function.__globals__["__file__"])}
    for name in function.__code__.co_names:
        called = function.__globals__.get(name)
        if inspect.isfunction(called) and called not in seen:
            files |= _files_behind(called, seen)
    return files


def in_use() -> bool:
    """Whether kernels run compiled."""
    return _Switch.on or getattr(_Switch.warming, "now", False)


def expect(seconds: float) -> bool:
    """Announces work that would take this long as plain Python. Returns whether it will run compiled."""
    _Switch.spent += seconds
    if not (_Switch.on or _Switch.deferred) and _Switch.spent > LOADING:
        _Switch.on = _Switch.spent > COMPILING or _may_be_cached()
    return in_use()


@cache
def _may_be_cached() -> bool:
    """Numba caches beside the source, or where that is read-only, somewhere that only it knows."""
    folder = Path(__file__).parent
    return not os.access(folder, os.W_OK) or any(folder.rglob("*.nbi"))


def defer() -> None:
    """Keeps this process from loading Numba, however much work comes, until `warm` has run."""
    _Switch.deferred = True


def warm() -> None:
    """Loads every kernel, compiling those not yet cached. Other threads run plain until it is done."""
    _Switch.warming.now = True
    try:
        for name in REHEARSED:
            importlib.import_module(name).rehearse()
    finally:
        _Switch.warming.now = False
    _Switch.on = _Switch.warm = True


def ready() -> bool:
    return _Switch.warm
