"""Contrast by the formula of WCAG 2, and colour blindness by the matrices of Machado and others (2009)."""

import re
from itertools import combinations, product

import numpy as np
import pytest
from PySide6.QtGui import QColor

from desktop.canvas import terrain
from desktop.canvas.pieces import unit_colours
from desktop.canvas.sketch import PLATE
from desktop.export import paper, typeset
from desktop.review.replay.timeline import PHASE_TINTS
from desktop.shell import theme

AA = 4.5
MEANINGS = (theme.GOOD, theme.WARNING, theme.DANGER, theme.FAULT)
INKS = (theme.TEXT, theme.MUTED, theme.ACCENT, *MEANINGS, *theme.SIDE.values())
SIGHTS = {
    "usual": np.eye(3),
    "protanopia": [
        [0.152286, 1.052583, -0.204868],
        [0.114503, 0.786281, 0.099216],
        [-0.003882, -0.048116, 1.051998],
    ],
    "deuteranopia": [
        [0.367322, 0.860646, -0.227968],
        [0.280085, 0.672501, 0.047413],
        [-0.01182, 0.04294, 0.968881],
    ],
    "tritanopia": [
        [1.255528, -0.076749, -0.178779],
        [-0.078411, 0.930809, 0.147602],
        [0.004733, 0.691367, 0.3039],
    ],
}
TO_XYZ = np.array([[0.4124, 0.3576, 0.1805], [0.2126, 0.7152, 0.0722], [0.0193, 0.1192, 0.9505]])


def linear(*layers):
    """The light from these colours, each painted over the last."""
    seen = np.zeros(3)
    for *rgb, alpha in (QColor(layer).getRgbF() for layer in layers):
        seen += alpha * (np.array(rgb) - seen)
    return np.where(seen <= 0.04045, seen / 12.92, ((seen + 0.055) / 1.055) ** 2.4)


def contrast(ink, *ground):
    low, high = sorted(TO_XYZ[1] @ linear(*layers) for layers in (ground, (*ground, ink)))
    return (high + 0.05) / (low + 0.05)


def lab(colour, sight):
    shares = TO_XYZ @ np.clip(np.array(SIGHTS[sight]) @ linear(colour), 0, 1) / TO_XYZ.sum(axis=1)
    x, y, z = np.where(shares > 0.008856, np.cbrt(shares), 7.787 * shares + 16 / 116)
    return np.array([116 * y - 16, 500 * (x - y), 200 * (y - z)])


def test_the_formulas_give_the_known_values():
    assert contrast("#000000", "#ffffff") == pytest.approx(21)
    assert contrast("#777777", "#ffffff") == pytest.approx(4.48, abs=0.01)
    assert lab("#ff0000", "usual") == pytest.approx([53.2, 80.1, 67.2], abs=0.1)


def test_every_ink_reads_on_every_surface_and_on_a_label_over_a_wall():
    grounds = [(theme.BACKDROP,), (theme.PANEL,), (theme.RAISED,), (theme.LINE,), (theme.WALL, PLATE)]
    assert [pair for pair in product(INKS, grounds) if contrast(pair[0], *pair[1]) < AA] == []
    assert contrast(theme.TEXT, theme.CHOSEN) >= AA
    assert min(contrast(theme.BACKDROP, fill) for fill in INKS) >= AA


def test_the_style_sheet_reads_in_every_state_but_disabled():
    rules = {}
    for selectors, body in re.findall(r"([^{}]+)\{([^}]*)\}", theme.style_sheet()):
        colours = dict(re.findall(r"(?<![\w-])(color|background): (#\w+)", body))
        for selector in selectors.split(","):
            rules.setdefault(selector.strip(), {}).update(colours)
    wordless = re.compile("disabled|indicator|separator|handle|chunk")
    found = {}
    for selector, own in rules.items():
        plain = rules.get(re.sub(r"(?<!:):\w+$", "", selector), {})
        pair = {"color": theme.TEXT, "background": theme.PANEL} | plain | own
        if not wordless.search(selector):
            found[selector] = contrast(pair["color"], pair["background"])
    assert "QToolButton#main:hover" in found
    assert {selector: ratio for selector, ratio in found.items() if ratio < AA} == {}


@pytest.mark.parametrize("style", ["placed", "provisional", "upstairs"])
def test_a_monogram_reads_on_every_shade_and_over_any_terrain(style):
    shades = [unit_colours(side, f"unit-{n}", style) for side in theme.SIDE for n in range(80)]
    assert min(contrast(c.ink, under, c.fill) for c in shades for under in (theme.TABLE, theme.WALL)) >= AA


def test_the_timeline_and_the_printed_pages_read():
    bands = [theme.colour(ink, tint) for ink in (*theme.SIDE.values(), theme.MUTED) for tint in PHASE_TINTS]
    assert min(contrast(theme.TEXT, theme.PANEL, band) for band in bands) >= AA
    printed = (paper.INK, paper.FAINT, typeset.INK, typeset.FAINT, *map(typeset.side_ink, theme.SIDE))
    assert min(contrast(ink, "#ffffff") for ink in printed) >= AA


@pytest.mark.parametrize("sight", SIGHTS)
def test_the_meanings_stay_apart_and_so_do_the_sides(sight):
    """A difference of about 2 is the least that anyone sees."""
    pairs = [*combinations(MEANINGS, 2), tuple(theme.SIDE.values())]
    apart = {(a, b): np.linalg.norm(lab(a, sight) - lab(b, sight)) for a, b in pairs}
    assert {pair: round(gap) for pair, gap in apart.items() if gap < 20} == {}


def test_no_terrain_is_green():
    fills = [QColor(style[0]) for style in (*terrain._AREAS.values(), *terrain._FEATURES.values())]
    assert [fill.name() for fill in fills if 70 < fill.hue() < 190] == []
