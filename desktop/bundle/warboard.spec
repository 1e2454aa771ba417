"""PyInstaller's recipe. `python -m desktop.bundle` prepares what it needs in `build/`."""

import sys
from importlib import metadata
from pathlib import Path

from PyInstaller.utils.hooks import collect_data_files, collect_submodules, copy_metadata

from rules.record.writing import SUFFIX

ROOT = Path(SPECPATH).parents[1]
ICON = None if sys.platform == "linux" else str(ROOT / "build/icon.png")

found = Analysis(
    [str(ROOT / "desktop/bundle/start.py")],
    pathex=[str(ROOT)],
    # Commands, rulesets and the worker's jobs are imported by name.
    hiddenimports=[
        name
        for package in ("desktop", "geometry", "rules")
        for name in collect_submodules(package)
        if not name.endswith("__main__")
    ],
    datas=[
        *collect_data_files("assets"),
        *collect_data_files("wh40kdc"),
        *collect_data_files("qtawesome", includes=["fonts/materialdesignicons6-*"]),
        *copy_metadata("warboard", recursive=True),  # Versions, and the libraries' licences.
        (str(ROOT / "build/kernels"), "geometry/kernels"),
    ],
    excludes=["tkinter", "readline", "setuptools", "pytest", "hypothesis", "mypy", "PySide6.QtNetwork"],
    # A kernel's name holds a digest of its source.
    module_collection_mode={"geometry": "pyz+py"},
)
# The builder's GTK would meet the player's GTK settings and modules. Qt does without it.
GTK = ("libqgtk3", "libgtk", "libgdk", "libatk", "libatspi", "libcairo", "libpango", "libepoxy")
found.binaries = [each for each in found.binaries if not Path(each[0]).name.startswith(GTK)]
code = PYZ(found.pure)


def program(name, console):
    return EXE(code, found.scripts, exclude_binaries=True, name=name, console=console, icon=ICON, upx=False)


# A Windows program has either a terminal or none, so the commands get their own.
programs = {
    "win32": [("Warboard", False), ("warboard-cli", True)],
    "darwin": [("warboard", False)],
}.get(sys.platform, [("warboard", True)])
folder = COLLECT(*(program(*each) for each in programs), found.binaries, found.datas, name="Warboard")

if sys.platform == "darwin":
    BUNDLE(
        folder,
        name="Warboard.app",
        icon=ICON,
        bundle_identifier="app.warboard",
        version=metadata.version("warboard"),
        info_plist={
            "CFBundleDocumentTypes": [
                {
                    "CFBundleTypeName": "Warboard game",
                    "CFBundleTypeExtensions": [SUFFIX[1:]],
                    "CFBundleTypeRole": "Editor",
                    "LSHandlerRank": "Owner",
                }
            ],
        },
    )
