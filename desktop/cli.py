"""The `warboard` command."""

import io
import os
import sys
from pathlib import Path

from desktop.commands.terminal import printable
from desktop.launch import launch
from desktop.shell.advice import missing_library
from rules.core.stored import InputError

THRIFT = {
    # No sum here is worth a thread for each core, and the proof's large arrays are mostly left untouched.
    "OPENBLAS_NUM_THREADS": "1",
    "NUMPY_MADVISE_HUGEPAGE": "0",
    # For the workers. Left to itself, glibc comes to keep every freed array of up to 32 MB.
    "MALLOC_MMAP_THRESHOLD_": "2000000",
    "MALLOC_TRIM_THRESHOLD_": "8000000",
}


def main(arguments: list[str] | None = None) -> None:
    for name, value in THRIFT.items():
        os.environ.setdefault(name, value)
    arguments = sys.argv[1:] if arguments is None else arguments
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="replace")
    try:
        if asks_for_window(arguments):
            sys.exit(launch(Path(arguments[0]) if arguments else None))
        from desktop.commands.app import run

        run(arguments)
    except InputError as error:
        _fail(str(error))
    except ImportError as error:
        if (error.name or "").partition(".")[0] in ("assets", "desktop", "geometry", "rules"):
            raise
        _fail(missing_library(error))


def asks_for_window(arguments: list[str]) -> bool:
    return not arguments or (len(arguments) == 1 and _names_a_file(arguments[0]))


def _names_a_file(word: str) -> bool:
    """No command has a dot or a slash in its name."""
    return not word.startswith("-") and not word.replace("-", "").isalpha()


def _fail(message: str) -> None:
    print(printable(f"warboard: {message}"), file=sys.stderr)
    sys.exit(2)
