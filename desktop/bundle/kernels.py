"""Kernels are compiled when the bundle is built, for any processor, so that a first start is quick."""

import os
import shutil
import tempfile
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Self


class Locator:
    """Numba's own locators tie a cache to where its source lies, which moves when a bundle is unpacked."""

    @classmethod
    def from_function(cls, function: Callable[..., object], file: str) -> Self:
        return cls()

    def get_cache_path(self) -> str:
        return os.environ["NUMBA_CACHE_DIR"]

    def ensure_cache_path(self) -> None:
        Path(self.get_cache_path()).mkdir(parents=True, exist_ok=True)

    def get_source_stamp(self) -> int:
        """A kernel's name already holds a digest of its source."""
        return 0

    def get_disambiguator(self) -> str:
        return "bundled"


def environment(cache: Path) -> dict[str, str]:
    return {
        "NUMBA_CACHE_DIR": str(cache),
        "NUMBA_CACHE_LOCATOR_CLASSES": f"{__name__}.{Locator.__name__}",
        "NUMBA_CPU_NAME": "generic",
    }


def unpack(shipped: Path, cache: Path) -> None:
    """Numba may add to its cache, and the bundle may be read-only. The copy appears whole or not at all."""
    if not cache.exists():
        cache.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=cache.parent) as scratch:
            copy = Path(scratch, "kernels")
            copy.mkdir()
            for file in shipped.iterdir():
                shutil.copyfile(file, copy / file.name)
            with suppress(OSError):  # Another start got there first.
                copy.rename(cache)
