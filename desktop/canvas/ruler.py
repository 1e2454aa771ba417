"""The ruler, with its legs and the way round for the selected model, and pinning what is measured."""

import math
from itertools import pairwise

from PySide6.QtCore import Qt
from PySide6.QtGui import QKeyEvent

from desktop.canvas import arrange
from desktop.canvas.marks import paint_tapes
from desktop.canvas.pointer import DRAG_PIXELS, Pointer
from desktop.canvas.sketch import Sketch, footprint_path, inches
from desktop.canvas.view import Canvas, Tool
from desktop.shell import theme
from desktop.shell.actions import Actions, Entry
from desktop.shell.live_query import LiveQuery
from desktop.shell.session import AnySession
from desktop.shell.worker import Worker
from geometry.distance import within
from rules.core.measuring import End, Route, Tape, snapped, tape
from rules.core.pieces import Mark, Piece

SNAP_PIXELS = 7


class Ruler(Tool):
    cursor = Qt.CursorShape.CrossCursor
    exported = True
    hint = (
        "Drag or click twice; Shift-click adds a leg. From the selected model it goes round walls. "
        "Alt frees an end. P pins."
    )

    def __init__(self, canvas: Canvas, worker: Worker) -> None:
        super().__init__(canvas)
        self._ends: list[End] = []
        self._stretching = False
        self._under: End | None = None
        self.route = LiveQuery[Route | None](self, worker, delay=25, patient=True)
        self.route.changed.connect(self.update)
        self.session.selection_changed.connect(self._pace)

    @property
    def legs(self) -> list[Tape]:
        pairs = pairwise(self._ends if self.session.board.measuring else ())
        return [tape(start, end) for start, end in pairs if start != end]

    @property
    def _walker(self) -> Piece | None:
        """The model that the tape starts on, if it is selected and the tape goes on over open ground."""
        first, *rest = self._ends or [End((0, 0))]
        walks = first.piece and first.piece.id in self.session.selection and self.legs
        return first.piece if walks and not any(end.piece for end in rest) else None

    def _pace(self) -> None:
        session, walker = self.session, self._walker
        if walker is None:
            self.route.drop()
            return
        terrain, level = session.board.terrain, self.canvas.level
        stops = [arrange.stood(terrain, walker, end.at, walker.base.facing, level) for end in self._ends[1:]]
        self.route.ask(session.game.ruleset.route, session.position, walker.id, stops)

    def _end(self, pointer: Pointer) -> End:
        if pointer.alt:
            return End(pointer.at)
        return snapped(self.session.board, pointer.at, SNAP_PIXELS * pointer.px)

    def press(self, pointer: Pointer) -> None:
        if not self.session.board.measuring:
            self.canvas.banner.tell("The rules forbid measuring just now.")
        elif pointer.right:
            self.cancel()
        elif not self._stretching:
            self._ends = [
                *(self._ends if pointer.shift and self._ends else [self._end(pointer)]),
                self._end(pointer),
            ]
            self._stretching = True
        elif pointer.shift:
            self._ends.append(self._end(pointer))

    def move(self, pointer: Pointer) -> None:
        self._under = self._end(pointer)
        if self._stretching:
            self._ends[-1] = self._under
            self._pace()

    def release(self, pointer: Pointer) -> None:
        self.move(pointer)
        if self._stretching:
            self._stretching = (
                math.dist(self._ends[-2].at, pointer.at) <= (SNAP_PIXELS + DRAG_PIXELS) * pointer.px
            )

    def takes_backspace(self) -> bool:
        return True

    def key(self, event: QKeyEvent) -> bool:
        if event.key() != Qt.Key.Key_Backspace:
            return False
        if len(self._ends) > 2:
            del self._ends[-1 - self._stretching]
            self._pace()
        else:
            self.cancel()
        return True

    def cancel(self) -> bool:
        had, self._ends, self._stretching, self._under = bool(self._ends), [], False, None
        self.route.drop()
        return had

    def pin(self) -> Mark | None:
        if not (legs := self.legs):
            return None
        if route := self.route.answer:
            return Mark("arrow", route.points, "white", self._told(route))
        ends = [self._ends[0], *(end for start, end in pairwise(self._ends) if start != end)]
        pieces = tuple(end.piece.id if end.piece else "" for end in ends)
        points = (legs[0].start, *(leg.end for leg in legs))
        return Mark("ruler", points, "white", pieces=pieces if any(pieces) else ())

    def _told(self, route: Route) -> str:
        squad, length = self.session.squad, inches(route.length, 2)
        if route.problem:
            return f"✕ {length}, but {route.problem}"
        limit = f' of M {squad.move:g}"' if squad and squad.move else ""
        over = f", {inches(route.length - squad.move, 2)} too far" if squad and self._too_far(route) else ""
        return f"{'Flies' if route.flying else 'Moves'} {length}{limit}{over}"

    def _too_far(self, route: Route) -> bool:
        return bool(self.session.squad and not within(route.length, self.session.squad.move))

    def paint(self, sketch: Sketch) -> None:
        for end in filter(None, (*self._ends, self._under)):
            if end.piece or end.edge is not None:
                sketch.draw(end.piece.base if end.piece else end.core, line=theme.TEXT, width=1.6)
        route = self.route.answer
        paint_tapes(sketch, self.legs, theme.MUTED if route else theme.TEXT)
        if route and self._walker:
            tint = theme.SIDE[self._walker.side]
            ink = theme.FAULT if route.problem else theme.WARNING if self._too_far(route) else theme.TEXT
            sketch.draw(route.end, theme.colour(tint, 0.25), tint, 1.5, dashed=True)
            sketch.arrow(route.points, tint, 2, dashed=bool(route.problem))
            sketch.label(footprint_path(route.end).boundingRect(), self._told(route), ink, pixels=12)


def _pin(session: AnySession, canvas: Canvas) -> None:
    """Pins what the tool or an overlay shows, or unpins it if it is pinned already."""
    offers = (overlay.pin() for overlay in reversed(canvas.active_overlays()))
    if mark := next(filter(None, offers), None):
        with session.editing() as game:
            others = tuple(pin for pin in game.pins if pin != mark)
            game.pins = others if mark in game.pins else (*others, mark)
    else:
        canvas.banner.tell(
            "To pin: measure with the ruler (M), or select a unit and hover over an enemy. Then press P."
        )


def add_ruler(session: AnySession, canvas: Canvas, worker: Worker, actions: Actions) -> None:
    def unpin() -> None:
        with session.editing() as game:
            game.pins = ()

    ruler = Ruler(canvas, worker)
    actions.add(ruler.entry("ruler", "Ruler", "Measure edge to edge", "M", "ruler", order=2))
    actions.add(
        Entry("pin", "Pin", "Tools", lambda: _pin(session, canvas),
              "Keep the ruler or sight line on the table", ("P",), order=20),
        Entry("unpin", "Clear Pins", "Tools", unpin, "Remove all pinned rulers, ranges and sight lines",
              ("Shift+P",), order=21, on_right_click=True, enabled=lambda: bool(session.game.pins)),
    )  # fmt: skip
