"""What the bundle's programs run."""

import multiprocessing
import sys
import threading
from contextlib import suppress
from pathlib import Path


def _register() -> None:
    from desktop.bundle.file_type import register

    program = Path(sys.executable)
    # A locked-down account only loses the double click.
    with suppress(OSError):
        register(program.with_name("Warboard.exe") if sys.platform == "win32" else program)


def start() -> None:
    multiprocessing.freeze_support()
    from desktop.cli import asks_for_window, main

    if asks_for_window(sys.argv[1:]):
        threading.Thread(target=_register).start()
    main()


if __name__ == "__main__":
    start()
