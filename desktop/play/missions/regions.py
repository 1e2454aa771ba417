"""Draws the ground that a player's cards name, and what they have tagged."""

from collections.abc import Sequence

import numpy as np
import shapely
from PySide6.QtGui import QPainterPath
from shapely.geometry.base import BaseGeometry

from desktop.canvas.sketch import Sketch, region_path
from desktop.canvas.terrain import Legend
from desktop.canvas.view import Canvas, Overlay
from desktop.shell import theme
from desktop.shell.actions import IN_40K
from desktop.shell.theme import colour
from geometry.shapes import Point
from rules.core.stored import Side
from rules.w40k.engine.missions.wants import named_regions, wants
from rules.w40k.rulings.regions import places
from rules.w40k.state.missions import Card
from rules.w40k.state.position import Position

NAMED = theme.TEXT
LABEL_ROOM = 2.5


class MissionRegions(Overlay):
    layer = "ground"
    where = IN_40K

    def __init__(self, canvas: Canvas) -> None:
        super().__init__(canvas)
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
        taken = [model.at for unit in position.on_table() for model in unit.living]
        taken += [place.at for place in places(position.terrain).values() if place.objective]
        for name, shape in shapes.items():
            taken.append(_clear_spot(shape, taken))
            self.regions[name] = region_path(shape), taken[-1]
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
            sketch.label(at, name, NAMED)
        for at, notes in self.notes.items():
            sketch.label(at, ", ".join(notes), NAMED)

    def legend(self) -> Legend:
        return [(NAMED, "Pays on a mission card")] if self.paying else []


class ChosenPlaces(Overlay):
    """The areas and objectives in an answer that has yet to be confirmed."""

    layer, where, exported = "ground", IN_40K, False
    paths: Sequence[QPainterPath] = ()

    def outline(self, chosen: Sequence[str]) -> None:
        known = places(self.session.board.terrain) if chosen else {}
        paths = [region_path(known[name].region) for name in chosen if name in known]
        if paths or self.paths:
            self.paths = paths
            self.update()

    def paint(self, sketch: Sketch) -> None:
        for path in self.paths:
            sketch.draw(path, colour(NAMED, 0.35), NAMED, 3)


def _clear_spot(shape: BaseGeometry, taken: Sequence[Point]) -> Point:
    """Where the region's name is clear of models and other names, and well inside."""
    left, top, right, bottom = shape.bounds
    spots = np.mgrid[left:right:1.0, top:bottom:1.0].reshape(2, -1).T
    spots = spots[shapely.contains_xy(shape, *spots.T)]
    if not len(spots):
        middle = shape.representative_point()
        return middle.x, middle.y
    room = np.minimum(LABEL_ROOM, shapely.distance(shape.boundary, shapely.points(spots)) / 2)
    if taken:
        apart = np.abs(spots[:, None] - np.array(taken)) / (3, 1)  # A name is wide and low.
        room = np.minimum(room, apart.max(axis=2).min(axis=1))
    best = spots[room >= room.max()]
    x, y = best[np.hypot(*(best - shape.centroid.coords[0]).T).argmin()].tolist()
    return x, y


def _notes(position: Position, side: Side, cards: set[str]) -> dict[Point, list[str]]:
    spots = {unit.id: unit.living[0].at for unit in position.on_table()}
    spots |= {place.id: place.at for place in places(position.terrain).values()}
    missions = position.missions
    titles = {unit.id: unit.title for unit in position.units}
    named = [
        (tag.on, f"guard: {titles.get(tag.unit, '')}" if tag.unit else tag.name)
        for tag in missions.tags
        if tag.side == side and tag.card in cards
    ]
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
