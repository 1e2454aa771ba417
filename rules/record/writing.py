"""Writing a file so that a failure leaves the old one whole."""

import os
import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from rules.board.stored import InputError


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yields a scratch path to write to, which takes the place of `path` only if all goes well."""
    target = path.resolve()
    scratch = target.with_name(f".{uuid.uuid4().hex[:12]}{target.suffix}")
    try:
        scratch.touch(exist_ok=False)
        if target.exists():
            if not os.access(target, os.W_OK):
                raise InputError(f"{path}: cannot be written: the file is read-only")
            shutil.copymode(target, scratch)
        yield scratch
        with scratch.open("rb+") as written:
            os.fsync(written.fileno())
        scratch.replace(target)
    except OSError as error:
        raise InputError(f"{path}: cannot be written: {error.strerror or error}") from error
    finally:
        with suppress(OSError):
            scratch.unlink()


def write_atomically(path: Path, data: bytes) -> None:
    with replacing(path) as scratch:
        scratch.write_bytes(data)
