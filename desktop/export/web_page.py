"""One HTML file that replays a game offline. Its script and style are in assets/replay/."""

import html
from collections.abc import Callable
from string import Template

import msgspec
from PySide6.QtCore import QSize
from PySide6.QtGui import QTransform

import assets
from desktop.canvas.sketch import Sketch
from desktop.canvas.terrain import paint_terrain
from desktop.export.still import need_fonts, svg_of
from desktop.export.web_debrief import web_debrief
from desktop.export.web_story import Story
from desktop.review.recording.photo import OPACITY, decoded, encoded
from desktop.shell import theme
from desktop.shell.help import CC_BY, DATA_LINK
from rules.core.ruleset import State
from rules.core.terrain import Terrain
from rules.record.game import Game
from rules.record.story import log
from rules.w40k.analysis.review.summary import Summary

PIXELS_PER_INCH = 15
EDGE = 1.7
"""Room for the inch rulers."""
SCRIPTS = ("game.js", "view.js", "labels.js", "table.js", "frames.js", "panels.js", "debrief.js", "replay.js")
COLOURS = {
    "window": theme.BACKDROP,
    "panel": theme.PANEL,
    "raised": theme.RAISED,
    "border": theme.LINE,
    "text": theme.TEXT,
    "muted": theme.MUTED,
    "accent": theme.ACCENT,
    "fault": theme.FAULT,
    **{str(ink): tint for ink, tint in theme.INK.items()},
}


def web_page(game: Game[State], progress: Callable[[float], object], found: Summary | None = None) -> bytes:
    story = Story(game)
    told = story.told(progress)
    if found:
        told["debrief"] = web_debrief(game, story, found)
    terrains = story.terrains
    width, depth = map(max, zip(*(terrain.table for terrain in terrains), strict=True))
    # With no "<" left in it, nothing that a player wrote can close the script element.
    data = msgspec.json.encode(told).decode().replace("<", "\\u003c")
    page, style, *scripts = (
        assets.read(f"replay/{name}").decode() for name in ("page.html", "style.css", *SCRIPTS)
    )
    filled = Template(page).substitute(
        title=html.escape(log.title_of(game)),
        colours=" ".join(f"--{name}: {tint};" for name, tint in COLOURS.items()),
        style=style,
        view=f"{-EDGE} {-EDGE} {width + EDGE + 0.6} {depth + EDGE + 0.3}",
        terrain="".join(map(_terrain_svg, terrains)) + _photo_svg(game),
        game=data,
        data_link=DATA_LINK,
        cc_by=CC_BY,
        script="\n".join(scripts),
    )
    return filled.encode()


def _terrain_svg(terrain: Terrain) -> str:
    """The battlefield as the window paints it."""
    need_fonts()
    view = QTransform.fromScale(PIXELS_PER_INCH, PIXELS_PER_INCH)
    whole = svg_of(lambda painter, frame: paint_terrain(Sketch(painter, view, frame), terrain), QSize(1, 1))
    drawing = whole.partition("</defs>")[2].rpartition("</svg>")[0]
    return f'<g class="terrain" transform="scale({1 / PIXELS_PER_INCH})">{" ".join(drawing.split())}</g>'


def _photo_svg(game: Game[State]) -> str:
    if (image := decoded(game.photo)).isNull():
        return ""
    width, depth = game.position(game.end).terrain.table
    return (
        f'<image width="{width}" height="{depth}" preserveAspectRatio="none" opacity="{OPACITY}" '
        f'href="data:image/jpeg;base64,{encoded(image)}"/>'
    )
