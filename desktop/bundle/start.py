"""What the bundle's programs run."""

import multiprocessing
import os
import sys
import threading
from contextlib import suppress
from pathlib import Path

from platformdirs import user_cache_path

from desktop.bundle import kernels


def _register() -> None:
    from desktop.bundle.file_type import register

    program = Path(sys.executable)
    # A locked-down account only loses the double click.
    with suppress(OSError):
        register(program.with_name("Warboard.exe") if sys.platform == "win32" else program)


def start() -> None:
    multiprocessing.freeze_support()
    from desktop.cli import asks_for_window, main

    (shipped,) = Path(vars(sys)["_MEIPASS"], "geometry", "kernels").iterdir()
    cache = user_cache_path("warboard", appauthor=False) / shipped.name
    kernels.unpack(shipped, cache)
    os.environ |= kernels.environment(cache)
    if asks_for_window(sys.argv[1:]):
        threading.Thread(target=_register).start()
    main()


if __name__ == "__main__":
    start()
