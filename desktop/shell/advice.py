"""What a player can do when Warboard cannot start. It needs no Qt."""

import sys

_REINSTALL = "Install Warboard again, into a new folder or environment."
_FOR_QT = {
    "linux": "On Debian or Ubuntu: sudo apt install libegl1 libgl1 libfontconfig1 libdbus-1-3 libglib2.0-0 "
    "libxkbcommon-x11-0 libxcb-cursor0 libxcb-icccm4 libxcb-keysyms1 libxcb-shape0",
    "win32": f"It needs 64-bit Windows 10 or later, and Microsoft's Visual C++ Redistributable. {_REINSTALL}",
    "darwin": f"It needs macOS 12 or later. {_REINSTALL}",
}
NO_DISPLAY = (
    "there is no display to open the window on. Run it from a desktop session (or with ssh -X), "
    "or use a command that needs none: see warboard --help"
)


def for_qt() -> str:
    return _FOR_QT.get(sys.platform, _REINSTALL)


def missing_library(error: ImportError) -> str:
    """`path` is that of the compiled module which the system would not load."""
    if "PySide6" in (error.path or "") or "shiboken6" in (error.path or ""):
        return f"Qt needs a system library that is missing ({error}). {for_qt()}"
    return f"{error.name or 'a library'} could not be loaded ({error}). {_REINSTALL}"
