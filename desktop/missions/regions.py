"""Draws the ground that a player's cards name, and what they have tagged."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import shapely
from PySide6.QtGui import QPainterPath

from desktop.canvas.overlay import Overlay
from desktop.canvas.sketch import Sketch, region_path
from desktop.canvas.terrain import Legend
from desktop.frame import theme
from desktop.frame.actions import IN_40K
from desktop.frame.theme import colour
from geometry.shapes import Point
from rules.battle.missions.regions import places
from rules.battle.missions.wants import named_regions, wants
from rules.board.stored import Side
from rules.table.cards import Card
from rules.table.position import Position

if TYPE_CHECKING:
    from desktop.window import Window

NAMED = "#c9a7ff"


class MissionRegions(Overlay):
    layer = "ground"
    where = IN_40K

    def __init__(self, window: "Window") -> None:
        super().__init__(window)
        self.regions: dict[str, tuple[QPainterPath, Point]] = {}
        self.paying: list[QPainterPath] = []
        self.notes: dict[Point, list[str]] = {}

    def clear(self) -> None:
        if self.regions or self.paying or self.notes:
            self.regions, self.paying, self.notes = {}, [], {}
            self.update()

    def show(self, position: Position, side: Side, cards: Sequence[Card]) -> None:
        shapes = {name: s for card in cards for name, s in named_regions(position, side, card).items()}
        self.regions = {}
        for name, shape in shapes.items():
            # Near the top, where no objective is, and lower for each so that names do not collide.
            left, top, right, _ = shape.bounds
            top += 0.9 + 1.4 * sum(
                abs(at[1] - top) < 5 and left <= at[0] <= right for _, at in self.regions.values()
            )
            strip = shape.intersection(shapely.box(left, top - 0.1, right, top + 0.1))
            x, y = (shape if strip.is_empty else strip).representative_point().coords[0]
            self.regions[name] = region_path(shape), (x, y)
        shown = {card.id for card in cards}
        paying = {w.region for w in wants(position, side) if w.card in shown and w.region is not None}
        self.paying = [region_path(region) for region in paying]
        self.notes = _notes(position, side, shown)
        self.update()

    def paint(self, sketch: Sketch) -> None:
        for path in self.paying:
            sketch.draw(path, colour(NAMED, 0.07), colour(NAMED, 0.6), 1.2)
        for name, (path, at) in self.regions.items():
            sketch.draw(path, line=colour(NAMED, 0.85), width=1.4, dashed=True)
            sketch.tag(at, name, NAMED, pixels=10)
        for at, notes in self.notes.items():
            sketch.tag(at, ", ".join(notes), theme.BACKDROP, NAMED, shift=(0, -24), pixels=10)

    def legend(self) -> Legend:
        return [(NAMED, "Pays on a mission card")] if self.paying else []


def _notes(position: Position, side: Side, cards: set[str]) -> dict[Point, list[str]]:
    spots = {unit.id: unit.living[0].at for unit in position.on_table()}
    spots |= {place.id: place.at for place in places(position.terrain).values()}
    missions = position.missions
    named = [(tag.on, tag.name) for tag in missions.tags if tag.side == side and tag.card in cards]
    named += [
        (each.target, f"{each.operation.replace('-', ' ')}: {each.state}")
        for each in missions.attempts
        if each.side == side and each.card in cards
    ]
    notes: dict[Point, list[str]] = {}
    for on, note in dict.fromkeys(named):
        if on in spots:
            notes.setdefault(spots[on], []).append(note)
    return notes
