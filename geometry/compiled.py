"""Hot loops, which run as plain Python until their machine code is worth loading or compiling.

A kernel and the `inner` functions that it calls are written in the subset of Python that Numba compiles.
They allocate nothing: the caller brings every array.
"""

import hashlib
import importlib
import inspect
import os
import sys
import threading
import zlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, Generic, ParamSpec, TypeVar, cast

import numpy as np
from platformdirs import user_cache_path

from geometry.machine_code import Linked, admit, assemble, flattened, this_processor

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
LOADING, COMPILING = 0.3, 8.0
"""Seconds of plain work after which it pays to load the kernels from their cache, or to compile them."""
SHIPPED = Path(__file__).parent / "kernels"
"""The bundle brings its kernels, compiled for any processor."""


class _Switch:
    on = False
    warm = False
    deferred = False
    spent = 0.0
    unregistered: list[tuple[Callable[..., Any], bool]] = []
    lock = threading.Lock()
    warming = threading.local()


def _noted(function: Callable[P, R]) -> Callable[P, R]:
    """Digests its file on import, or after an upgrade a running process would give old code a new name."""
    _source(function)
    return function


def inner(function: Callable[P, R]) -> Callable[P, R]:
    """Lets kernels call this function."""
    _Switch.unregistered.append((_noted(function), False))
    return function


def inlined(function: Callable[P, R]) -> Callable[P, R]:
    """The same, for one whose call would cost more than its work: each array is passed as seven words."""
    _Switch.unregistered.append((_noted(function), True))
    return function


class Kernel(Generic[P, R]):
    """Decorates a loop that Python calls. It returns an int, or nothing."""

    def __init__(self, function: Callable[P, R]) -> None:
        self.plain = _noted(function)
        self._returns = function.__annotations__.get("return", int) is not None
        self._fast: dict[object, Linked] = {}

    def __call__(self, *args: P.args, **kwargs: P.kwargs) -> R:
        if not in_use():
            return self.plain(*args, **kwargs)
        words: list[Any] = []
        kinds = flattened(args, words)
        if kinds not in self._fast:
            with _Switch.lock:
                if kinds not in self._fast:
                    self._fast[kinds] = Linked(_code(self.plain, args, kinds), args)
        found = self._fast[kinds](words)
        return cast(R, found if self._returns else None)


def _folder() -> Path:
    """Machine code suits one processor, and a home folder may be shared by several."""
    if given := os.environ.get("WARBOARD_KERNELS"):
        return Path(given)
    return user_cache_path("warboard", appauthor=False) / "kernels" / _digest(sys.platform, this_processor())


def _digest(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:16]


def _code(function: Callable[..., Any], arguments: Sequence[Any], kinds: object) -> bytes:
    """It is kept compressed, for the checksum: damaged code must never run."""
    name = f"{function.__name__}-{_digest(kinds, _source(flattened), *_behind(function, set()))}"
    for folder in (SHIPPED, _folder()):
        with suppress(OSError, zlib.error):
            return zlib.decompress((folder / name).read_bytes())
    while _Switch.unregistered:
        admit(*_Switch.unregistered.pop())
    code = assemble(function, arguments)
    with suppress(OSError):  # The next process will only have to compile it again.
        _folder().mkdir(parents=True, exist_ok=True)
        (_folder() / name).write_bytes(zlib.compress(code))
    return code


def _behind(value: Any, seen: set[Any]) -> Iterator[object]:
    """All that goes into a function's code: its file, and the functions and constants that it names."""
    if inspect.isfunction(value) and value not in seen:
        seen.add(value)
        yield _source(value)
        names, own = value.__code__.co_names, value.__globals__
        ours = (
            vars(m) for m in map(own.get, names) if inspect.ismodule(m) and m.__name__.startswith("geometry")
        )
        for space in (own, *ours):
            for name in (each for each in names if each in space):
                yield from _behind(space[name], seen)
    elif isinstance(value, np.ndarray):
        yield value.tolist()
    elif isinstance(value, (int, float, tuple)):
        yield value
    elif isinstance(value, type):
        yield getattr(value, "_fields", ())


def _source(function: Any) -> str:
    return _file_digest(function.__globals__["__file__"])


@cache
def _file_digest(path: str) -> str:
    return hashlib.sha256(Path(path).read_bytes()).hexdigest()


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
    return SHIPPED.exists() or _folder().exists()


def defer() -> None:
    """Keeps this process from compiling, however much work comes, until `warm` has run."""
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
