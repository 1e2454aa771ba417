"""Colours, type and icons. The sides are blue and orange, which colour-blind players can tell apart."""

import json
from functools import cache, lru_cache
from importlib.resources import files
from importlib.util import find_spec
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtGui import QColor, QFont, QFontDatabase, QIcon, QPainter, QPalette, QPixmap
from PySide6.QtWidgets import QApplication

import assets
from rules.core.pieces import Ink
from rules.core.stored import Side

BACKDROP = "#101318"
PANEL = "#191d24"
RAISED = "#262c36"
LINE = "#2f3642"
CHOSEN = "#38465c"
"""Behind what is selected or switched on."""
TEXT = "#e4e8ee"
MUTED = "#9ca8b8"
FAINT = "#667080"
"""For what is disabled, and for lines. It is too dim for words that must be read."""
ACCENT = "#8fd6c4"
"""The next thing to do, and links."""
GOOD = "#60ecba"
"""Safe. Its mark is ✓."""
WARNING = "#f5d94e"
"""At risk, or in doubt. Its mark is ▲."""
DANGER = "#ff7280"
"""The enemy can see it, shoot it or charge it. Its mark is ●."""
FAULT = "#d9a0ff"
"""Against the rules, or refused. Its mark is ✕."""
TABLE = "#20262f"
DENSE = "#3b4655"
DENSE_EDGE = "#68788d"
WALL = "#c4cedb"
LIGHT = "#403d30"
LIGHT_EDGE = "#8a8158"
BARRICADE = "#c9ba76"
SIDE: dict[Side, str] = {"attacker": "#f5973d", "defender": "#4fa5ff"}
INK: dict[Ink, str] = {
    "yellow": WARNING,
    "green": GOOD,
    "red": DANGER,
    "white": TEXT,
    "attacker": SIDE["attacker"],
    "defender": SIDE["defender"],
}


def colour(name: str | QColor, alpha: float = 1.0) -> QColor:
    made = QColor(name)
    made.setAlphaF(made.alphaF() * alpha)
    return made


def font(pixels: int = 12, *, bold: bool = False) -> QFont:
    made = QFont()
    made.setFamilies(["Inter", made.family()])
    made.setPixelSize(pixels)
    made.setWeight(QFont.Weight.DemiBold if bold else QFont.Weight.Normal)
    return made


@cache
def _icon_font() -> tuple[str, dict[str, str]]:
    """Its family, and each icon's code. Importing QtAwesome would load all its fonts and all of Qt: 22 MB."""
    package = find_spec("qtawesome")
    assert package and package.submodule_search_locations
    folder = Path(*package.submodule_search_locations, "fonts")
    face, codes = (
        next(folder.glob(f"materialdesignicons6-*.{kind}")).read_bytes() for kind in ("ttf", "json")
    )
    (family, *_) = QFontDatabase.applicationFontFamilies(QFontDatabase.addApplicationFontFromData(face))
    return family, json.loads(codes)


@lru_cache(maxsize=256)
def icon(name: str, tint: str = TEXT) -> QIcon:
    """A Material Design icon, such as "ruler", drawn once for each likely size."""
    (family, codes), made = _icon_font(), QIcon()
    face = QFont(family)
    face.setHintingPreference(QFont.HintingPreference.PreferNoHinting)
    for size in (18, 20, 30, 40, 60):
        face.setPixelSize(round(0.875 * size))
        for mode, ink in ((QIcon.Mode.Normal, tint), (QIcon.Mode.Disabled, FAINT)):
            picture = QPixmap(size, size)
            picture.fill(Qt.GlobalColor.transparent)
            with QPainter(picture) as painter:
                painter.setFont(face)
                painter.setPen(QColor(ink))
                painter.drawText(picture.rect(), Qt.AlignmentFlag.AlignCenter, chr(int(codes[name], 16)))
            made.addPixmap(picture, mode)
    return made


def apply_theme(app: QApplication) -> None:
    if app.styleSheet():
        return
    app.setStyle("Fusion")
    app.setFont(font(13))
    role = QPalette.ColorRole
    palette = QPalette(QColor(RAISED), QColor(PANEL))
    for roles, name in (
        ((role.Base,), BACKDROP),
        ((role.AlternateBase,), PANEL),
        ((role.WindowText, role.Text, role.ButtonText, role.ToolTipText, role.HighlightedText), TEXT),
        ((role.ToolTipBase,), RAISED),
        ((role.PlaceholderText,), MUTED),
        ((role.Highlight,), CHOSEN),
        ((role.Link, role.LinkVisited), ACCENT),
    ):
        for each in roles:
            palette.setColor(each, QColor(name))
    for each in (role.WindowText, role.Text, role.ButtonText):
        palette.setColor(QPalette.ColorGroup.Disabled, each, QColor(FAINT))
    app.setPalette(palette)
    app.setStyleSheet(style_sheet())


def style_sheet() -> str:
    sheet = assets.read("theme/theme.qss").decode()
    named = {"BACKDROP": BACKDROP, "PANEL": PANEL, "RAISED": RAISED, "LINE": LINE, "CHOSEN": CHOSEN}
    named |= {"TEXT": TEXT, "MUTED": MUTED, "FAINT": FAINT, "ACCENT": ACCENT, "FAULT": FAULT}
    named["FOLDER"] = Path(str(files(assets) / "theme")).as_posix()
    for name, value in named.items():
        sheet = sheet.replace(f"@{name}", value)
    return sheet
