"""One ruling on sight with all that shows it, as it is drawn, whatever its ruleset."""

from typing import Literal

from msgspec import Struct
from shapely.geometry.base import BaseGeometry

from geometry.shapes import Footprint
from geometry.sight.scene import Line
from rules.core.stored import Side

Word = Literal["seen", "cover", "hidden", "obscured"]
"""A model sees it with no cover; all that see it face cover; only a range rule saves it; no clear line."""
Stuff = Literal["area", "wall", "windows", "clutter", "hull", "floor"]


class Figure(Struct, frozen=True):
    """The model at one end of the line."""

    id: str
    unit: str
    side: Side
    outline: Footprint
    low: float = 0.0
    high: float = 0.0


class Obstacle(Struct, frozen=True):
    name: str
    region: BaseGeometry


class Slab(Struct, frozen=True):
    """Something that the line runs through, over or under, as seen from the side."""

    stuff: Stuff
    name: str
    start: float
    end: float
    """Inches across the table from the start of the line."""
    low: float
    high: float
    picked: bool
    """Whether it is one of the obstacles."""


class Evidence(Struct, frozen=True):
    word: Word
    observer: Figure
    target: Figure
    titles: tuple[str, str]
    """The unit or model that looks, and the one that is looked at."""
    line: Line
    """The clear line, or else the one that comes nearest to it."""
    inches: float | None
    """How far apart they are. None while the rules forbid measuring."""
    why: str
    obstacles: tuple[Obstacle, ...] = ()
    """What stops the line, in order along it, or what gives the cover."""
    stopped: float = 1.0
    """The share of the line that is clear."""
    detection: float | None = None
    """The range beyond which the target is hidden, where that decides."""
    section: tuple[Slab, ...] = ()
    doubt: str = ""
