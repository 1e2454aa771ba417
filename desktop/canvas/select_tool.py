"""The select tool, which clicks, boxes, drags, turns and forms up."""

import math
from dataclasses import dataclass, field
from functools import partial
from typing import Literal, get_args

import shapely
from PySide6.QtCore import QRectF

from desktop.canvas import arrange
from desktop.canvas.handle import Handle, handle_for, swing
from desktop.canvas.pieces import squad_bounds
from desktop.canvas.pointer import DRAG_PIXELS, Pointer
from desktop.canvas.selection import paint_fault
from desktop.canvas.sketch import Sketch, inches, outline_path
from desktop.canvas.view import Canvas, Tool
from desktop.shell import theme
from desktop.shell.actions import Actions, Entry
from desktop.shell.theme import colour
from geometry.distance import gap_to, within
from geometry.formations import TIGHT, Formation, form
from geometry.shapes import Footprint
from rules.core.pieces import Piece
from rules.core.snapping import Snap

SPARE = 0.01
"""Kept in hand on the limits of coherency."""
SNAP_PIXELS = 4
HINT = (
    "Drag to move; Ctrl stops the snapping. Alt-click picks one model. Right-drag forms up. ? lists the keys."
)
REFEREED_HINT = (
    "Click a unit to see its choices; Enter takes the highlighted one. A drag now needs an override."
)
Kind = Literal["drag", "turn", "box", "formation"]
VERBS = {"drag": "Place", "turn": "Turn", "formation": "Form up"}


@dataclass
class _Gesture:
    kind: Kind
    start: Pointer
    now: Pointer
    pieces: list[Piece]
    started: bool = False
    degrees: float = 0.0
    """Turned by the keys."""
    snap: Snap | None = None
    poses: arrange.Poses = field(default_factory=dict)


class SelectTool(Tool):
    def __init__(self, canvas: Canvas) -> None:
        super().__init__(canvas)
        self._gesture: _Gesture | None = None
        self._handle: tuple[object, Handle | None] = (None, None)
        self.formation: Formation = "block"
        self.spread = False
        for signal in (self.session.changed, self.session.mode_changed):
            signal.connect(self._choose_hint)
        self.session.opened.connect(self._reset)
        self._choose_hint()

    def _reset(self) -> None:
        self.formation, self.spread = "block", False

    def _choose_hint(self) -> None:
        self.hint = REFEREED_HINT if self.session.overriding else HINT

    def press(self, pointer: Pointer) -> None:
        if self.cancel():
            return
        if pointer.right:
            if pointer.piece and not self.session.selection:
                self.session.select_unit(pointer.piece.unit)
            self._begin("formation", pointer)
        elif pointer.piece:
            self._pick(pointer, pointer.piece, alone=pointer.alt)
        elif (handle := self.handle) and handle.holds(pointer.at, pointer.px):
            self._begin("turn", pointer)
        else:
            self._begin("box", pointer)

    def double_click(self, pointer: Pointer) -> None:
        if pointer.piece:
            self._pick(pointer, pointer.piece, alone=True)
        else:
            self.press(pointer)

    def _pick(self, pointer: Pointer, piece: Piece, alone: bool) -> None:
        picked = {piece.id} if alone else self._whole_units([piece])
        selection = self.session.selection
        if pointer.shift:
            self.session.select(selection - picked if piece.id in selection else selection | picked)
        elif alone or piece.id not in selection:
            self.session.select(picked, piece.unit)
        if piece.id in self.session.selection:
            self._begin("drag", pointer)

    def _whole_units(self, pieces: list[Piece]) -> set[str]:
        units = {piece.unit for piece in pieces}
        return {piece.id for piece in self.session.board.pieces() if piece.unit in units}

    def _begin(self, kind: Kind, pointer: Pointer) -> None:
        self._gesture = _Gesture(kind, pointer, pointer, self.session.selected_pieces)

    @property
    def handle(self) -> Handle | None:
        session, view = self.session, self.canvas.view()
        free = session.recording or (session.mode == "plan" and not session.moves_need_override)
        if not free or session.previewing or self.canvas.board is not session.board:
            return None
        if self._handle[0] != (asked := (session.board.squads, session.selection, view)):
            frame = view.inverted()[0].mapRect(QRectF(self.canvas.viewport().rect()).adjusted(8, 8, -8, -8))
            self._handle = (
                asked,
                handle_for(session.board, session.selected_pieces, 1 / abs(view.m11()), frame),
            )
        return self._handle[1]

    def move(self, pointer: Pointer) -> None:
        if gesture := self._gesture:
            gesture.now = pointer
            gesture.started |= math.dist(gesture.start.at, pointer.at) > DRAG_PIXELS * pointer.px
            self._preview(gesture)

    def _preview(self, gesture: _Gesture) -> None:
        if gesture.started and gesture.kind != "box" and gesture.pieces:
            poses = {"drag": self._dragged, "turn": self._turned, "formation": self._formed}[gesture.kind]
            gesture.poses = poses(gesture)
            self.session.preview(self.session.game.ruleset.placed(self.session.position, gesture.poses))

    def _dragged(self, gesture: _Gesture) -> arrange.Poses:
        (x0, y0), (x1, y1), pieces = gesture.start.at, gesture.now.at, gesture.pieces
        shifted = partial(arrange.shifted, self.session.board.terrain, pieces, level=self.canvas.level)
        poses = shifted((x1 - x0, y1 - y0), gesture.degrees)
        if gesture.now.ctrl:
            return poses
        gesture.snap = gesture.snap or Snap(self.session.settled_board, pieces)
        bases = [Footprint(piece.base.shape, poses[piece.id].at, poses[piece.id].facing) for piece in pieces]
        dx, dy = gesture.snap.shift(bases, SNAP_PIXELS * gesture.now.px)
        return shifted((x1 - x0 + dx, y1 - y0 + dy), gesture.degrees) if dx or dy else poses

    def _turned(self, gesture: _Gesture) -> arrange.Poses:
        pieces, now = gesture.pieces, gesture.now
        degrees = swing(
            arrange.middle(pieces), gesture.start.at, now.at, pieces[0].base.facing, free=now.ctrl
        )
        return arrange.shifted(self.session.board.terrain, pieces, (0, 0), degrees + gesture.degrees)

    def _formed(self, gesture: _Gesture) -> arrange.Poses:
        link, span = self.session.game.ruleset.coherency
        span = span if len({piece.unit for piece in gesture.pieces}) == 1 else math.inf
        gap = link - SPARE if self.spread != gesture.now.shift else TIGHT
        shapes = [piece.base.shape for piece in gesture.pieces]
        spots = form(shapes, gesture.start.at, gesture.now.at, self.formation, gap, span - SPARE)
        return {
            piece.id: arrange.stood(
                self.session.board.terrain, piece, spot.at, spot.facing, self.canvas.level
            )
            for piece, spot in zip(gesture.pieces, spots, strict=True)
        }

    def release(self, pointer: Pointer) -> None:
        gesture, self._gesture = self._gesture, None
        if gesture is None:
            return
        if gesture.poses:
            arrange.drop(self.session, gesture.poses, VERBS[gesture.kind], settle=not pointer.ctrl)
        elif gesture.kind == "box":
            self._select_box(gesture, pointer)
        elif gesture.kind == "formation" and not gesture.started:
            if pointer.piece and pointer.piece.id not in self.session.selection:
                self.session.select_unit(pointer.piece.unit)
            self.canvas.menu_asked.emit()
        elif pointer.piece and not (gesture.start.shift or gesture.start.alt) and len(gesture.pieces) > 1:
            self.session.select_unit(pointer.piece.unit)

    def _select_box(self, gesture: _Gesture, pointer: Pointer) -> None:
        box = shapely.LineString([gesture.start.at, pointer.at]).envelope
        shown = (
            piece for piece in self.session.board.pieces() if self.canvas.level in (None, piece.elevation)
        )
        inside = [piece for piece in shown if gesture.started and gap_to(piece.base, box) == 0]
        picked = {piece.id for piece in inside}
        self.session.select(picked | self.session.selection if pointer.shift else picked)

    def cancel(self) -> bool:
        busy, self._gesture = bool(self._gesture or self.session.held), None
        self.session.preview(None)
        return busy

    def rotate(self, degrees: float) -> None:
        if gesture := self._gesture:
            gesture.degrees += degrees
            gesture.started = True
            self._preview(gesture)
        else:
            super().rotate(degrees)

    def nudge(self, dx: float, dy: float) -> None:
        if not self._gesture:
            super().nudge(dx, dy)

    def climb(self, floors: int) -> None:
        if not self._gesture:
            super().climb(floors)

    def set_formation(self, formation: Formation) -> None:
        self.formation = formation
        if self._gesture:
            self._preview(self._gesture)

    def kept_clear(self) -> list[Footprint]:
        return [self.handle.knob] if self.handle else []

    def paint(self, sketch: Sketch) -> None:
        gesture = self._gesture
        if not gesture or not gesture.started:
            if handle := self.handle:
                handle.paint(sketch)
            return
        (x0, y0), (x1, y1) = gesture.start.at, gesture.now.at
        if gesture.kind == "box":
            box = outline_path(((x0, y0), (x1, y0), (x1, y1), (x0, y1)))
            sketch.draw(box, colour(theme.ACCENT, 0.1), theme.ACCENT)
        elif gesture.poses:
            self._paint_move(sketch, gesture)

    def _paint_move(self, sketch: Sketch, gesture: _Gesture) -> None:
        for piece in gesture.pieces:
            sketch.draw(piece.base, colour(theme.SIDE[piece.side], 0.2))
        in_hand = tuple(self.session.selected_pieces)
        say = partial(sketch.label, squad_bounds(in_hand), pixels=12)
        if self.session.moves_need_override:
            for piece in in_hand:
                paint_fault(sketch, piece.base)
            say("✕ Not allowed now: needs an override", theme.FAULT)
            return
        if gesture.kind == "turn":
            say(f"Facing {gesture.poses[gesture.pieces[0].id].facing:.0f}°")
            return

        def length(piece: Piece) -> float:
            pose = gesture.poses[piece.id]
            return math.dist(piece.base.at, pose.at) + abs(piece.elevation - pose.elevation)

        longest = max(gesture.pieces, key=length)
        squad = self.session.board.squad(longest.unit)
        if squad is None or not self.session.board.measuring:
            return
        ink = theme.TEXT if within(length(longest), squad.move) else theme.WARNING
        sketch.hairline([longest.base.at, gesture.poses[longest.id].at], ink)
        sketch.dot(longest.base.at, ink)
        text = f'{inches(length(longest))} of M {squad.move:g}"'
        if gesture.kind == "formation":
            spacing = "spread out" if self.spread != gesture.now.shift else "tight"
            text += f"\n{self.formation.capitalize()} (1, 2, 3), {spacing} (4 or Shift)"
        say(text, ink)


def add_formations(actions: Actions, tool: SelectTool) -> None:
    def choice(key: str, formation: Formation) -> Entry:
        return Entry(f"formation.{formation}", formation.capitalize(), "Edit/Formation",
                     partial(tool.set_formation, formation),
                     f"A right-drag draws the selection out into a {formation}", (key,), order=40,
                     checked=lambda: tool.formation == formation)  # fmt: skip

    actions.add(
        tool.entry("select", "Select", "Select and move models", "V", "cursor-default-outline", order=1),
        *map(choice, "123", get_args(Formation)),
        Entry("formation.spread", "Spread Out", "Edit/Formation",
              lambda: setattr(tool, "spread", not tool.spread),
              "Formations spread as wide as coherency allows", ("4",), order=41,
              checked=lambda: tool.spread),
    )  # fmt: skip
