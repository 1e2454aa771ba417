"""Placing and removing the cards' markers and tags by hand."""

from collections.abc import Callable

import shapely
from PySide6.QtWidgets import QWidget

from desktop.canvas.point_tool import PointTool
from desktop.canvas.view import Canvas
from desktop.play.missions import markup
from desktop.shell.fields import combo, fill
from desktop.shell.layout import row, stack
from desktop.shell.widgets import LinkLabel, button, label
from geometry.distance import gap_to
from geometry.shapes import Point
from rules.core.stored import Side
from rules.core.terrain import Terrain
from rules.w40k.engine.missions import questions as by_hand
from rules.w40k.engine.missions.facts import Thing
from rules.w40k.state.missions import Card, Operation
from rules.w40k.state.position import Position

NEAR_ENOUGH = 1.0
"""Inches by which a click may miss."""


class Markers(QWidget):
    def __init__(self, canvas: Canvas, commit: Callable[[str, Position], None]) -> None:
        super().__init__()
        self._canvas, self._commit = canvas, commit
        self._position = Position(Terrain())
        self._side: Side = "attacker"
        self._kinds: dict[str, tuple[Card, Operation]] = {}
        self.listed = LinkLabel(self._remove)
        self.kind = combo("Which card's marker or tag to place")
        self.target = combo("Place it by hand. What the card allows is listed first")
        self.placing = row(self.target, button("Point…", "Place it by clicking on the table", self._point))
        self.kind.activated.connect(self._list_targets)
        self.target.activated.connect(lambda: self._place(self.target.currentData()))
        stack(self, label("Markers and tags", "heading"), self.listed, self.kind, self.placing)

    def put(self, position: Position, side: Side) -> None:
        if isinstance(self._canvas.tool, PointTool) and (position, side) != (self._position, self._side):
            self._canvas.put_down_tool()
        self._position, self._side = position, side
        self._kinds = {f"{c.id} {each.id}": (c, each) for c, each in by_hand.tagging(position.missions, side)}
        tags = [text for _, text in by_hand.tags_of(position, side)]
        self.setVisible(bool(tags or self._kinds))
        self.listed.setText(markup.removable(tags))
        self.listed.setVisible(bool(tags))
        names = {key: card.name for key, (card, _) in self._kinds.items()}
        fill(self.kind, names, self.kind.currentData() or "")
        self.kind.setVisible(len(names) > 1)
        self.placing.setVisible(bool(names))
        if names:
            self._list_targets()

    @property
    def _targets(self) -> list[Thing]:
        return by_hand.targets(self._position, self._side, self._kinds[self.kind.currentData()][1])

    def _list_targets(self) -> None:
        _, operation = self._kinds[self.kind.currentData()]
        prompt = "Place on…" if operation.marker else f"Tag as {operation.tag}…"
        fill(self.target, {"": prompt, **{thing.id: thing.name for thing in self._targets}})

    def _point(self) -> None:
        subject = self._kinds[self.kind.currentData()][1].target.of
        noun = {"friend": "friendly unit", "enemy": "enemy unit"}.get(subject, subject)

        def chosen(at: Point) -> None:
            misses = {thing.id: _miss(thing, shapely.Point(at)) for thing in self._targets}
            if min(misses.values(), default=NEAR_ENOUGH) < NEAR_ENOUGH:
                self._place(min(misses, key=misses.__getitem__))
            else:
                self._canvas.banner.complain(f"There is no {noun} there.")

        self._canvas.use(PointTool(self._canvas, f"Click the {noun}. Esc cancels.", chosen))

    def _place(self, target: str) -> None:
        if target:
            card, operation = self._kinds[self.kind.currentData()]
            position = by_hand.with_tag(self._position, self._side, card, operation, target)
            self._commit(by_hand.tags_of(position, self._side)[-1][1], position)

    def _remove(self, link: str) -> None:
        tag, text = by_hand.tags_of(self._position, self._side)[int(link.partition(":")[2])]
        what = "marker" if tag.marker else "tag"
        self._commit(f"Remove a {what} ({text})", by_hand.without_tag(self._position, tag))


def _miss(thing: Thing, point: shapely.Point) -> float:
    if thing.place:
        return thing.place.region.distance(point)
    models = thing.unit.living if thing.unit and thing.unit.on_table else ()
    return min((gap_to(model.footprint, point) for model in models), default=NEAR_ENOUGH)
