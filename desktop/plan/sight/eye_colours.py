"""Colouring the model's-eye picture. What is visible of the target is bright, and the rest an outline.

It runs in the worker, so it needs no Qt.
"""

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

from geometry.shapes import Flags
from rules.core.evidence import Stuff
from rules.w40k.rulings.sight.exhibit import End
from rules.w40k.rulings.sight.eye_view import EyeView, eye_view
from rules.w40k.state.position import Position

_DASH = 7


class Inks(Struct, frozen=True):
    """Each is written as #rrggbb."""

    sky: str
    table: str
    footprint: str
    target: str
    visible_edge: str
    picked: str
    """For the edge of what decides the ruling."""
    stuff: dict[Stuff, tuple[str, float]]
    """Each one's colour, and how opaque it is."""


class ColouredView(EyeView, frozen=True):
    rgb: bytes


def coloured_view(
    position: Position, observer: End, target: End, size: tuple[int, int], inks: Inks
) -> ColouredView | None:
    view = eye_view(position, observer, target, size)
    return ColouredView(view.picture, view.things, view.spot, _coloured(view, inks)) if view else None


def _rgb(name: str) -> NDArray[np.float32]:
    return np.array([*bytes.fromhex(name[1:])], np.float32)


def _edge(values: NDArray[np.generic]) -> Flags:
    """The pixels that differ from a neighbour."""
    edge = np.zeros(values.shape, bool)
    for flags, each in ((edge, values), (edge.T, values.T)):
        step = each[1:] != each[:-1]
        flags[1:] |= step
        flags[:-1] |= step
    return edge


def _coloured(view: EyeView, inks: Inks) -> bytes:
    seen, ink = view.picture, _rgb(inks.picked)
    tints = [
        _rgb(inks.table if each.stuff is None else inks.stuff[each.stuff][0] if each.name else inks.footprint)
        * (0.72 if each.name else 1)
        for each in view.things
    ]
    light = np.where(seen.nearest < 0, 1, seen.light / np.float32(255))
    pixels = np.array([*tints, _rgb(inks.sky)])[seen.nearest] * light[..., None]
    pixels[_edge(seen.nearest)] *= 0.55
    pixels[seen.shown] = _rgb(inks.target) * (0.55 + seen.target[seen.shown, None] / 570)
    for index, thing in enumerate(view.things):
        veil = seen.veils.get(index)
        if veil is not None and thing.stuff:
            tint, opacity = inks.stuff[thing.stuff]
            share = np.where(veil[veil > 0] > 1, 0.6, opacity * 0.8)[:, None]
            pixels[veil > 0] += (_rgb(tint) - pixels[veil > 0]) * share
            pixels[_edge(veil > 0)] = ink if thing.picked else _rgb(tint) * 0.7
        elif thing.picked:
            pixels[_edge(seen.nearest == index)] = ink
    columns, rows = np.indices(seen.shown.shape)
    pixels[_edge(seen.target > 0) & ((columns + rows) // _DASH % 2 == 0)] = _rgb(inks.target)
    pixels[_edge(seen.shown)] = _rgb(inks.visible_edge)
    return bytes(pixels.transpose(1, 0, 2).clip(0, 255).astype(np.uint8).tobytes())
