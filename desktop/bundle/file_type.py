"""Tells the system, for this user alone, that games open here. macOS reads that from the bundle."""

import shutil
import subprocess
import sys
from pathlib import Path

from platformdirs import user_data_path

import assets
from rules.record.writing import SUFFIX

KIND = "Warboard game"
MIME = "application/x-warboard"
_MIME_INFO = f"""<?xml version="1.0" encoding="UTF-8"?>
<mime-info xmlns="http://www.freedesktop.org/standards/shared-mime-info">
  <mime-type type="{MIME}">
    <comment>{KIND}</comment>
    <icon name="warboard"/>
    <glob pattern="*{SUFFIX}"/>
  </mime-type>
</mime-info>
"""


def register(program: Path) -> None:
    if sys.platform == "win32":
        import winreg

        for key, value in (
            (SUFFIX, "Warboard.Game"),
            ("Warboard.Game", KIND),
            (r"Warboard.Game\DefaultIcon", f'"{program}",0'),
            (r"Warboard.Game\shell\open\command", f'"{program}" "%1"'),
        ):
            winreg.SetValue(winreg.HKEY_CURRENT_USER, rf"Software\Classes\{key}", winreg.REG_SZ, value)
    elif sys.platform == "linux":
        _on_a_free_desktop(program, user_data_path())


def _quoted(program: Path) -> str:
    """An `Exec` line is unescaped twice: as a value, and then as a command."""
    escapes = {"\\": r"\\\\", '"': r'\\"', "$": r"\\$", "`": r"\\`", "%": "%%"}
    return '"' + "".join(escapes.get(each, each) for each in str(program)) + '"'


def _on_a_free_desktop(program: Path, data: Path) -> None:
    entry = (
        "[Desktop Entry]\nType=Application\nName=Warboard\nComment=An analysis board for Warhammer 40,000\n"
        f"Exec={_quoted(program)} %f\nIcon=warboard\nMimeType={MIME};\nCategories=Game;BoardGame;\n"
    )
    files = {
        data / "icons/hicolor/scalable/apps/warboard.svg": assets.read("theme/icon.svg"),
        data / "mime/packages/warboard.xml": _MIME_INFO.encode(),
        data / "applications/warboard.desktop": entry.encode(),
    }
    if all(path.exists() and path.read_bytes() == content for path, content in files.items()):
        return
    for path, content in files.items():
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content)
    for tool, folder in (("update-mime-database", "mime"), ("update-desktop-database", "applications")):
        if shutil.which(tool):
            subprocess.run([tool, data / folder], capture_output=True, check=False)
