"""The tool that moves a unit by the rules while the engine is waiting for its move."""

import dataclasses
import math
from collections.abc import Callable
from dataclasses import dataclass, field

from msgspec.structs import replace
from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QKeyEvent

from desktop.canvas.pieces import squad_bounds
from desktop.canvas.pointer import DRAG_PIXELS, Pointer
from desktop.canvas.select_tool import SelectTool
from desktop.canvas.sketch import Sketch, inches
from desktop.canvas.view import Canvas
from desktop.play.desk import IN_PLAY, Desk
from desktop.play.reach import ReachShading
from desktop.shell import theme
from desktop.shell.session import Session
from desktop.shell.theme import colour
from desktop.shell.worker import Worker
from geometry.shapes import Point, turned
from rules.core.pieces import Piece, Pose, Violation
from rules.w40k.engine.decisions import Choice, Decision
from rules.w40k.rulings.moves.check import check_move, plain_violations
from rules.w40k.rulings.moves.draft import MoveDraft
from rules.w40k.rulings.moves.proposals import propose, suggested
from rules.w40k.rulings.moves.spec import Move, Path, Paths, allowance, make_move
from rules.w40k.state.position import Position
from rules.w40k.state.units import Model

_MOVING = (
    "Alt-drag moves one model. Right-click in a drag, or Shift-drag, for a waypoint. "
    "Q and E turn, Page Up and Down change floor, Ctrl ignores the limits, Enter confirms."
)
_SETTING_UP = "Click where the unit should stand, then drag it or Alt-drag one model. Enter confirms."
_CHOOSING = "Drag a unit to make a normal move, or choose it in the Play tab for any other."
_BEFORE_A_MOVE = ("select_move", "move_type")
_PLACING = "play.placing"

_Saved = tuple[dict[str, Path], dict[str, Path]]
"""A draft's paths and waypoints."""


@dataclass
class _Pull:
    start: Pointer
    end: Point
    poses: dict[str, Pose]
    """Where the models in hand were when it began."""
    before: _Saved
    started: bool = False
    degrees: float = 0.0
    unchecked: bool = False
    levels: dict[str, float] = field(default_factory=dict)


class MoveTool(SelectTool):
    """With no move pending it selects, and a drag of a unit that may still move begins its normal move."""

    session: Session[Position]
    where = IN_PLAY
    changed = Signal()

    def __init__(self, canvas: Canvas, worker: Worker, desk: Desk) -> None:
        self.draft: MoveDraft | None = None
        super().__init__(canvas)
        self.desk, self.shading, self._worker = desk, ReachShading(canvas, worker), worker
        self.violations: list[Violation] = []
        self.notice = ""
        self._pull: _Pull | None = None
        self._pressed: Pointer | None = None
        self._dropped: _Saved | None = None
        self._once_placed: Callable[[], object] | None = None
        self.desk.changed.connect(self._follow)
        self.session.selection_changed.connect(self._shade)

    def take_up(self, decision: Decision) -> MoveDraft:
        """The draft for this decision, which is kept for as long as the position is."""
        position = self.session.position
        if not (self.draft and self.draft.position is position):
            assert decision.move
            self._worker.cancel(_PLACING)
            self.draft = MoveDraft(position, position.unit(decision.unit), decision.move)
            self.violations, self.notice, self._pull, self._dropped = [], "", None, None
            self._choose_hint()
        return self.draft

    def _follow(self) -> None:
        asked = self.desk.asked
        deciding = asked if isinstance(asked, Decision) else None
        if deciding and deciding.move:
            self.take_up(deciding)
            if self.session.unit_id != deciding.unit:
                self.session.select_unit(deciding.unit)
        elif self.draft:
            self.draft = None
            self._worker.cancel(_PLACING)
            self.session.preview(None)
        self._choose_hint()
        usual = (
            self if self.draft or (deciding and deciding.kind in _BEFORE_A_MOVE) else self.canvas.select_tool
        )
        if self.canvas.usual_tool in (self, self.canvas.select_tool):
            self.canvas.usual_tool = usual
            if self.canvas.tool in (self, self.canvas.select_tool):
                self.canvas.use(usual)
        self._shade()

    def _choose_hint(self) -> None:
        self.hint = _CHOOSING if self.draft is None else _SETTING_UP if self.draft.move.sets_up else _MOVING

    def _in_hand(self) -> list[Model]:
        """The selected models of the moving unit, or else all of them."""
        movers = self.draft.movers if self.draft else []
        return [model for model in movers if model.id in self.session.selection] or movers

    def _shade(self) -> None:
        draft = self.draft
        models = (draft.unit.living if draft.move.sets_up else self._in_hand()) if draft else ()
        self.shading.follow(draft, frozenset(model.id for model in models))

    def _show(self, *, settled: bool = True) -> None:
        """Previews the draft. What a model must do "if it can" is judged only once it is put down."""
        self._worker.cancel(_PLACING)
        if draft := self.draft:
            given = draft.position, draft.unit, draft.move, draft.paths
            self.violations = (check_move if settled else plain_violations)(*given) if draft.paths else []
            self.session.preview(make_move(*given) if draft.paths else None)
            self._shade()
            self.changed.emit()
            self.canvas.redraw()

    def suggest(self) -> None:
        """The engine has just found it, for the decision."""
        if draft := self.draft:
            self._adopt(draft, suggested(draft.position, draft.unit, draft.move))

    def _place(self, draft: MoveDraft, goal: Point) -> None:
        def done(paths: Paths | None) -> None:
            self._adopt(draft, paths, goal)
            if self._once_placed and not self.violations:
                self._once_placed()

        self._once_placed = None
        given = draft.position, draft.unit, draft.move, goal
        self._worker.run(_PLACING, propose, *given, done=done, label="Finding a place")

    def once_placed(self, run: Callable[[], object]) -> None:
        """Runs it if the place that is being sought turns out legal, and is still wanted."""
        self._once_placed = run

    @property
    def placing(self) -> bool:
        """What is on show is about to be replaced."""
        return _PLACING in self._worker.jobs

    def _adopt(self, draft: MoveDraft, paths: Paths | None, goal: Point | None = None) -> None:
        self.notice = "No legal way was found. You may still try by hand." if paths is None else ""
        if paths == {}:
            self.notice = "No model needs to move."
        if paths is not None:
            draft.restart(paths)
        elif goal is not None:
            draft.line_up(goal)
        self._show()
        self.session.select_unit(draft.unit.id)

    def restart(self) -> None:
        if self.draft:
            self._pull, self.notice = None, ""
            self.draft.restart()
            self._show()

    def press(self, pointer: Pointer) -> None:
        draft = self.draft
        if (
            draft
            and not draft.paths
            and pointer.left
            and pointer.piece
            and pointer.piece.id in draft.move.models
        ):
            # Returning models are already on show, so they can be dragged from there.
            draft.restart({name: (draft.unit.model(name).pose,) for name in draft.move.models})
        if draft is None:
            super().press(pointer)
            self._pressed = pointer if pointer.left and self._may_move(pointer.piece) else None
        elif self._pull:
            if pointer.right:
                draft.add_waypoints(set(self._pull.poses))
                self._shade()
        elif pointer.left and pointer.piece and pointer.piece.id in {model.id for model in draft.movers}:
            self._grab(draft, pointer, pointer.piece, alone=pointer.alt)
        elif pointer.left and draft.move.sets_up and pointer.ctrl:
            self.notice = ""
            draft.line_up(pointer.at)
            self._show()
            self.session.select_unit(draft.unit.id)
        elif pointer.left and draft.move.sets_up:
            self._place(draft, pointer.at)
        elif pointer.piece:
            self.session.select_unit(pointer.piece.unit)
            if pointer.left and pointer.piece.side == draft.unit.side:
                self.canvas.banner.tell(
                    f"{draft.unit.title} is still moving. Finish its move in the Play tab first."
                )

    def double_click(self, pointer: Pointer) -> None:
        if self.draft is None:
            super().double_click(pointer)
            if pointer.left and self._may_move(pointer.piece):
                self._pressed = dataclasses.replace(pointer, modifiers=Qt.KeyboardModifier.AltModifier)
        elif pointer.left and pointer.piece and pointer.piece.id in {m.id for m in self.draft.movers}:
            self._grab(self.draft, pointer, pointer.piece, alone=True)
        else:
            self.press(pointer)

    def _may_move(self, piece: Piece | None) -> bool:
        asked = self.desk.asked
        if piece is None or not isinstance(asked, Decision):
            return False
        if asked.kind == "move_type":
            return piece.unit == asked.unit
        options = asked.options if asked.kind == "select_move" else ()
        return any(option.unit == piece.unit and not option.violations for option in options)

    def _grab(self, draft: MoveDraft, pointer: Pointer, piece: Piece, alone: bool) -> None:
        self._worker.cancel(_PLACING)
        if alone:
            self.session.select({piece.id}, piece.unit)
        elif piece.id not in self.session.selection:
            self.session.select_unit(piece.unit)
        poses = {model.id: model.pose for model in self._in_hand()}
        self._pull = _Pull(pointer, pointer.at, poses, (draft.paths, draft.waypoints))
        if pointer.shift:
            draft.add_waypoints(set(poses))

    def move(self, pointer: Pointer) -> None:
        if pressed := self._pressed:
            if math.dist(pressed.at, pointer.at) <= DRAG_PIXELS * pointer.px:
                return
            self._begin_normal_move(pressed)
        if pull := self._pull:
            pull.end, pull.unchecked = pointer.at, pointer.ctrl
            pull.started |= math.dist(pull.start.at, pointer.at) > DRAG_PIXELS * pointer.px
            self._follow_pull(pull)
        elif self.draft is None:
            super().move(pointer)

    def _begin_normal_move(self, pressed: Pointer) -> None:
        assert pressed.piece is not None
        self.cancel()
        if getattr(self.desk.asked, "kind", "") == "select_move":
            self.desk.choose(Choice("select", pressed.piece.unit))
        asked = self.desk.asked
        if isinstance(asked, Decision) and self.draft is None:
            normal = [o.choice for o in asked.options if o.choice.move == Move("normal") and not o.violations]
            if normal:
                self.desk.choose(normal[0])
        if self.draft and self.draft.unit.id == pressed.piece.unit:
            self._grab(self.draft, pressed, pressed.piece, alone=pressed.alt)

    def _follow_pull(self, pull: _Pull) -> None:
        if pull.started and self.draft:
            by = pull.end[0] - pull.start.at[0], pull.end[1] - pull.start.at[1]
            goals = _shifted(pull.poses, by, pull.degrees)
            goals |= {name: replace(goals[name], elevation=level) for name, level in pull.levels.items()}
            (self.draft.force if pull.unchecked else self.draft.pull)(goals)
            self.notice = ""
            self._show(settled=False)

    def release(self, pointer: Pointer) -> None:
        self._pressed = None
        if self.draft is None:
            super().release(pointer)
        elif pointer.left and (pull := self._pull):
            self._pull = None
            if pull.started:
                self._show()
            elif not (pull.start.alt or len(pull.poses) == 1):
                self.session.select_unit(self.draft.unit.id)

    def cancel(self) -> bool:
        """The drag in hand first, and then the whole draft."""
        self._worker.cancel(_PLACING)
        draft, pull, self._pull, self._pressed, self._dropped = self.draft, self._pull, None, None, None
        if draft is None or not (pull or draft.paths):
            return super().cancel()
        self._dropped = None if pull else (draft.paths, draft.waypoints)
        draft.paths, draft.waypoints = pull.before if pull else ({}, {})
        if draft.position is self.session.position:
            self._show()
        return True

    def deactivate(self) -> None:
        # Taking up another tool cancels this one, but a look with the ruler should not lose the move.
        if self.draft and self._dropped:
            self.draft.paths, self.draft.waypoints = self._dropped
            self._show()

    def activate(self) -> None:
        self._show()

    def takes_backspace(self) -> bool:
        return self.draft is not None

    def key(self, event: QKeyEvent) -> bool:
        if event.key() != Qt.Key.Key_Backspace or not (self.draft and self.draft.waypoints):
            return False
        self.draft.waypoints = {}
        self._adjust({model.id: model.pose for model in self._in_hand()})
        return True

    def _adjust(self, goals: dict[str, Pose]) -> None:
        if self.draft and goals:
            self.draft.pull(goals)
            self._show(settled=self._pull is None)

    def nudge(self, dx: float, dy: float) -> None:
        if self.draft is None:
            super().nudge(dx, dy)
        elif not self._pull:
            self._adjust(_shifted({model.id: model.pose for model in self._in_hand()}, (dx, dy), 0.0))

    def rotate(self, degrees: float) -> None:
        if self.draft is None:
            super().rotate(degrees)
        elif pull := self._pull:
            pull.degrees, pull.started = pull.degrees + degrees, True
            self._follow_pull(pull)
        else:
            self._adjust(_shifted({model.id: model.pose for model in self._in_hand()}, (0.0, 0.0), degrees))

    def climb(self, floors: int) -> None:
        if self.draft is None:
            super().climb(floors)
            return
        models = self._in_hand()
        levels = {m.id: level for m in models if (level := self.draft.next_level(m, floors)) is not None}
        if not levels:
            self.canvas.banner.tell(
                "There is no floor here that it may stand on." if floors > 0 else "It is on the ground."
            )
        elif pull := self._pull:
            pull.levels, pull.started = pull.levels | levels, True
            self._follow_pull(pull)
        else:
            self._adjust({m.id: replace(m.pose, elevation=levels[m.id]) for m in models if m.id in levels})
            if all(model.elevation != levels.get(model.id) for model in self._in_hand()):
                self.canvas.banner.tell("It cannot get to that level in this move.")

    def paint(self, sketch: Sketch) -> None:
        draft = self.draft
        if draft is None:
            super().paint(sketch)
            return
        in_breach = {name for violation in self.violations for name in violation.models}
        for model in draft.movers:
            start = draft.unit.model(model.id)
            if (path := draft.paths.get(model.id)) and not draft.move.sets_up:
                ink = theme.FAULT if model.id in in_breach else theme.TEXT
                sketch.draw(start.footprint, colour(theme.SIDE[draft.unit.side], 0.2))
                sketch.hairline([start.at, *(pose.at for pose in path)], colour(ink, 0.6))
                for pose in draft.waypoints.get(model.id, ())[-1:]:
                    sketch.dot(pose.at, ink)
            if model.id in in_breach:
                sketch.draw(model.footprint, line=theme.FAULT, width=2.5)
        if self._pull and self._pull.started:
            self._paint_distance(sketch, draft, self._pull)

    def _paint_distance(self, sketch: Sketch, draft: MoveDraft, pull: _Pull) -> None:
        lines = [str(violation) for violation in self.violations[:2]]
        if not draft.move.sets_up:
            furthest = max(self._in_hand(), key=draft.travelled)
            limit = allowance(draft.unit, furthest, draft.move)
            lines.insert(0, f'{inches(draft.travelled(furthest))} of {limit:g}"')
        if lines:
            ink = theme.FAULT if self.violations else theme.TEXT
            held = tuple(piece for piece in self.canvas.board.pieces() if piece.id in pull.poses)
            sketch.label(squad_bounds(held), "\n".join(lines), ink, pixels=12)


def _shifted(poses: dict[str, Pose], by: Point, degrees: float) -> dict[str, Pose]:
    """Turned about their middle, and moved."""
    if not poses:
        return {}
    xs, ys = zip(*(pose.at for pose in poses.values()), strict=True)
    middle = sum(xs) / len(xs), sum(ys) / len(ys)
    found = {}
    for name, pose in poses.items():
        x, y = turned(pose.at, degrees, middle)
        found[name] = Pose((x + by[0], y + by[1]), (pose.facing + degrees) % 360, pose.elevation)
    return found
