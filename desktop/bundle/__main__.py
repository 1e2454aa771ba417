"""Builds the application for the system that this runs on, into `dist/`."""

import os
import platform
import shutil
import subprocess
import sys
from importlib import metadata
from pathlib import Path

from PySide6.QtCore import QByteArray
from PySide6.QtGui import QImage, QPainter
from PySide6.QtSvg import QSvgRenderer

import assets

HERE = Path(__file__).parent
ROOT = HERE.parents[1]
BUILD, DIST = ROOT / "build", ROOT / "dist"
ICON_PIXELS = 1024


def _draw_icon() -> None:
    image = QImage(ICON_PIXELS, ICON_PIXELS, QImage.Format.Format_ARGB32)
    image.fill(0)
    with QPainter(image) as painter:
        QSvgRenderer(QByteArray(assets.read("theme/icon.svg"))).render(painter)
    image.save(str(BUILD / "icon.png"))


def _compile_kernels() -> None:
    """For any processor, so that a first start is quick."""
    shutil.rmtree(BUILD / "kernels", ignore_errors=True)
    warm = [sys.executable, "-c", "from geometry import compiled; compiled.warm()"]
    settings = {"WARBOARD_KERNELS": str(BUILD / "kernels"), "NUMBA_CPU_NAME": "generic"}
    subprocess.run(warm, cwd=ROOT, env=os.environ | settings, check=True)


def build() -> Path:
    BUILD.mkdir(exist_ok=True)
    _draw_icon()
    _compile_kernels()
    freeze = [sys.executable, "-m", "PyInstaller", "--noconfirm", "--log-level=WARN"]
    subprocess.run([*freeze, str(HERE / "warboard.spec")], cwd=ROOT, check=True)
    system = {"darwin": "macos", "win32": "windows"}.get(sys.platform, sys.platform)
    name = f"warboard-{metadata.version('warboard')}-{system}-{platform.machine().lower()}"
    # Only Windows' bundle has no symbolic links, which a zip would not keep.
    kind, folder = "zip" if system == "windows" else "gztar", "Warboard" + ".app" * (system == "macos")
    return Path(shutil.make_archive(str(DIST / name), kind, DIST, folder))


if __name__ == "__main__":
    archive = build()
    print(f"{archive}: {archive.stat().st_size / 1e6:.0f} MB")
