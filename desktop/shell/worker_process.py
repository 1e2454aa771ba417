"""The far end of the worker: a process that runs one job after another. It needs no Qt."""

import gc
import os
import pickle
import platform
import signal
import sys
import time
import traceback
from collections.abc import Callable
from ctypes import CDLL, c_byte
from functools import cache, lru_cache
from typing import TYPE_CHECKING

from rules.core.stored import InputError

if TYPE_CHECKING:
    from multiprocessing.connection import Connection

LARGE = {"numba", "wh40kdc", "PySide6"}
MODULES, CACHED = 250_000, 250_000
"""Python's objects in a process's code, and the most that may gather in its caches: about 20 MB of each."""
_CACHE = type(lru_cache(abs))


class Cancelled(BaseException):
    """Raised from a job's `progress` call once nobody wants its answer."""


def run_job(job: bytes, send: Callable[[tuple[str, object]], None], cancelled: Callable[[], bool]) -> None:
    told = 0.0

    def progress(fraction: float, partial: object = None) -> None:
        nonlocal told
        if cancelled():
            raise Cancelled
        if partial is not None or time.monotonic() - told > 0.05:
            told = time.monotonic()
            send(("progress", (fraction, partial)))

    try:
        function, arguments, reports = pickle.loads(job)
        send(("done", function(*arguments, **({"progress": progress} if reports else {}))))
    except Cancelled:
        send(("cancelled", None))
    except InputError as error:
        send(("refused", str(error)))
    except Exception:
        send(("crashed", traceback.format_exc()))


def serve(pipe: "Connection", cancelled: c_byte) -> None:
    from geometry.proof import prover  # The window has no need of it before the table shows.

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    if hasattr(os, "nice"):
        os.nice(5)  # A drag comes before any analysis.
    lasting = MODULES

    def slim(always: bool = False) -> None:
        """Each cache has a bound, but there are hundreds of them."""
        nonlocal lasting
        if always or sys.getallocatedblocks() > lasting + CACHED:
            forget()
            lasting = max(MODULES, sys.getallocatedblocks())
        trim()

    def send(message: tuple[str, object]) -> None:
        pipe.send((*message, LARGE & sys.modules.keys()))
        slim()

    try:
        while True:
            job, hungry = pipe.recv()
            slim(hungry)
            run_job(job, send, lambda: bool(cancelled.value))
            prover.rest()
            slim(hungry)
    except (EOFError, OSError):
        return


def forget() -> None:
    """Empties every cache that has a bound. Those without one hold fixed data."""
    for each in gc.get_objects():
        if type(each) is _CACHE and each.cache_info().maxsize:
            each.cache_clear()
    gc.collect()


def trim() -> None:
    """Hands freed memory back to the system. Only glibc needs telling."""
    if library := _glibc():
        library.malloc_trim(0)


@cache
def _glibc() -> CDLL | None:
    return CDLL(None) if platform.libc_ver()[0] == "glibc" else None
