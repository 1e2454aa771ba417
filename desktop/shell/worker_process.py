"""The far end of the worker: a process that runs one job after another. It needs no Qt."""

import os
import pickle
import signal
import sys
import time
import traceback
from collections.abc import Callable
from ctypes import c_byte
from typing import TYPE_CHECKING

from rules.core.stored import InputError

if TYPE_CHECKING:
    from multiprocessing.connection import Connection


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
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    if hasattr(os, "nice"):
        os.nice(5)  # A drag comes before any analysis.

    def send(message: tuple[str, object]) -> None:
        """A process that has compiled a kernel holds hundreds of megabytes that it cannot give back."""
        pipe.send((*message, "numba" in sys.modules))

    try:
        while True:
            run_job(pipe.recv_bytes(), send, lambda: bool(cancelled.value))
    except (EOFError, OSError):
        return
