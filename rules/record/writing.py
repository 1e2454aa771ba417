"""Writing a file so that nothing is lost: a failure leaves the old one whole, and a replaced game is kept."""

import hashlib
import itertools
import os
import shutil
import time
import uuid
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path

from rules.core.stored import InputError, home
from rules.record.reading import MEGABYTE, parse_json, read_bytes

SUFFIX, ARMY_SUFFIX = ".warboard", ".warmy"
SCRATCH = ".warboard-scratch"
ABANDONED_SECONDS = 60
PAUSES = (0.02, 0.05, 0.1, 0.2, 0.4, 0.7)
"""Seconds between tries. A virus scanner lets go of a file in well under their sum."""
MOST_KEPT, MOST_KEPT_BYTES = 50, 200 * MEGABYTE


@contextmanager
def _writing(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(f"{path}: cannot be written: {error.strerror or error}") from error


def _target(path: Path) -> Path:
    """The file that `path` leads to."""
    target = Path(os.path.realpath(path))
    if not target.parent.is_dir():
        raise OSError("its folder does not exist")
    if os.path.lexists(target):
        if not target.is_file():
            raise OSError("it is a folder" if target.is_dir() else "it is not an ordinary file")
        if not os.access(target, os.W_OK):
            raise OSError("the file is read-only")
    return target


def _patiently(attempt: Callable[[], object]) -> None:
    """Windows refuses to replace a file that another program has open."""
    for pause in PAUSES:
        try:
            attempt()
            return
        except PermissionError:
            time.sleep(pause)
    try:
        attempt()
    except PermissionError as error:
        raise OSError(
            "another program has it open, such as a viewer, a virus scanner or a sync client, "
            "or it is protected. Close it there, or choose another name"
        ) from error


@contextmanager
def _scratch(target: Path, data: bytes) -> Iterator[Path]:
    """A hidden file beside the target, which holds `data` on the disk."""
    scratch = target.with_name(f".{target.name[:40]}.{uuid.uuid4().hex[:8]}{SCRATCH}")
    try:
        with scratch.open("xb") as written:
            if target.exists():
                shutil.copymode(target, scratch)
            written.write(data)
            written.flush()
            os.fsync(written.fileno())
        yield scratch
    finally:
        with suppress(OSError):
            scratch.unlink()


def _put(target: Path, data: bytes) -> None:
    while True:
        with _scratch(target, data) as scratch:
            try:
                _patiently(partial(scratch.replace, target))
                break
            except FileNotFoundError:
                if scratch.exists():  # Otherwise another writer of this file has just cleared it away.
                    raise
    # What killed writers left: of this file at once, and of others when no one can still be writing them.
    for left in target.parent.glob(f".*{SCRATCH}"):
        with suppress(OSError):
            own = left.name.rsplit(".", 2)[0] == f".{target.name[:40]}"
            if own or time.time() - left.stat().st_mtime > ABANDONED_SECONDS:
                left.unlink()


def same_file(one: Path, other: Path) -> bool:
    """Names do not settle it: there are links, and on macOS Game and game are one file."""
    try:
        return one.samefile(other)
    except OSError:
        return Path(os.path.realpath(one)) == Path(os.path.realpath(other))


def check_output(path: Path, spared: Iterable[tuple[str, Path | None]] = ()) -> None:
    """Refuses a file that could not be written, or is one of the `spared`, each given with what it is.

    Long work asks this before it starts.
    """
    for what, other in spared:
        if other and same_file(path, other):
            raise InputError(f"{path}: this is {what}; give the output another name")
    with _writing(path), _scratch(target := _target(path), b""):
        if target.exists():
            _patiently(partial(target.replace, target))  # It changes nothing, and is refused as a write is.


def unused(path: Path) -> Path:
    """This name, or else the first numbered one that no file has."""
    names = (path.with_stem(f"{path.stem} {number}") for number in itertools.count(2))
    return next(each for each in itertools.chain([path], names) if not each.exists())


def make_folder(folder: Path) -> None:
    with _writing(folder):
        folder.mkdir(parents=True, exist_ok=True)


def write_atomically(
    path: Path, data: bytes, outlives: Callable[[bytes], bool] = lambda _: False
) -> Path | None:
    """Writes a scratch file, which takes the place of `path` only if all goes well.

    So a symbolic link is followed, and a hard link's other names keep the old contents.
    A game or an army that was there is kept, unless `outlives` says that `data` has all of it.
    Returns the kept copy.
    """
    with _writing(path):
        target, kept = _target(path), None
        if target.exists():
            _patiently(lambda: target.open("rb").close())
            if (old := target.read_bytes()) != data and not outlives(old):
                if _holds_army(path):
                    kept = keep_copy(target, old, ARMY_SUFFIX)
                elif holds_game(path):
                    kept = keep_copy(target, old)
        _put(target, data)
    return kept


def holds_game(path: Path) -> bool:
    """A file that is named as a game counts even if it is damaged, or of a newer format."""
    if path.suffix.lower() == SUFFIX:
        return path.is_file() and path.stat().st_size > 0
    return not _own_keys(path).isdisjoint(("units", "history", "areas", "layout", "event"))


def _holds_army(path: Path) -> bool:
    if path.suffix.lower() == SUFFIX:
        return False
    keys = _own_keys(path)
    return "army" in keys if keys else path.suffix.lower() == ARMY_SUFFIX and path.stat().st_size > 0


def _own_keys(path: Path) -> set[str]:
    """The top-level keys of a file of Warboard's, and none for any other."""
    try:
        keys = set(parse_json(read_bytes(path)))
    except InputError:
        return set()
    return keys if "format" in keys else set()


def fingerprint(path: Path | None) -> str:
    """Changes when the file's contents do. Empty where there is nothing to read."""
    with suppress(OSError):
        if path and path.is_file():
            with path.open("rb") as file:
                return hashlib.file_digest(file, "sha256").hexdigest()
    return ""


def keep_copy(path: Path, data: bytes, suffix: str = SUFFIX) -> Path:
    """Keeps what `path` held, in Warboard's folder, or beside `path` if that folder cannot be written."""
    name = f"{path.stem[:50]}.{hashlib.sha256(data).hexdigest()[:8]}{suffix}"
    try:
        (kept := home() / "replaced" / name).parent.mkdir(parents=True, exist_ok=True)
        _put(kept, data)
    except OSError:
        with _writing(path):
            _put(kept := path.with_name(name), data)
    with suppress(OSError):
        _trim(kept)
    return kept


def kept_copies(suffix: str = SUFFIX) -> list[Path]:
    """The newest first."""
    found = []
    for path in (home() / "replaced").glob(f"*{suffix}"):
        with suppress(OSError):
            found.append((path.stat().st_mtime_ns, path))
    return [path for _, path in sorted(found, reverse=True)]


def name_of_copy(kept: Path) -> str:
    return kept.stem.rpartition(".")[0] or kept.stem


def _trim(newest: Path) -> None:
    """A name's copies between its first and its last go first, so a script's loop pushes nothing else out."""
    sizes = {path: path.stat().st_size for path in reversed(kept_copies(newest.suffix))}
    while len(sizes) > 1 and (len(sizes) > MOST_KEPT or sum(sizes.values()) > MOST_KEPT_BYTES):
        by_name = defaultdict(list)
        for path in sizes:
            by_name[name_of_copy(path)].append(path)
        between = max(by_name.values(), key=len)[1:-1]
        gone = next(path for path in (*between, *sizes) if path != newest)
        del sizes[gone]
        gone.unlink()


def kept_notice(path: Path, kept: Path) -> str:
    if kept.suffix == ARMY_SUFFIX:
        return f"{path} held an army. It is kept as {kept}, and under Army > My Armies > Earlier versions."
    return f"{path} held a game that the new file does not. It is kept as {kept}, and under File > Recover."
