"""The tool that drops a base, a hull or a named unit at the pointer."""

from PySide6.QtCore import Qt

from desktop.canvas import arrange
from desktop.canvas.pointer import Pointer
from desktop.canvas.select_tool import SNAP_PIXELS
from desktop.canvas.sketch import Sketch
from desktop.canvas.view import Canvas, Tool
from desktop.shell import theme
from desktop.shell.actions import IN_40K
from desktop.shell.banner import reporting
from desktop.shell.session import Session
from geometry.shapes import Footprint
from rules.core.pieces import Piece
from rules.core.snapping import Snap
from rules.core.stored import Side, opponent
from rules.record.node import Action
from rules.w40k.state.position import Position
from rules.w40k.state.units import Unit


class DropTool(Tool):
    session: Session[Position]
    where = IN_40K
    cursor = Qt.CursorShape.CrossCursor
    hint = (
        "Click to drop it; right-click for the other side. Q and E turn it. Click a model when you are done."
    )

    def __init__(self, canvas: Canvas) -> None:
        super().__init__(canvas)
        self.unit: Unit | None = None
        self.side: Side = "attacker"
        self._heading = 0.0

    def _ghosts(self, pointer: Pointer, side: Side) -> list[Piece]:
        if self.unit is None:
            return []
        models, terrain = self.unit.living, self.session.board.terrain
        bases = arrange.block([model.footprint.shape for model in models], pointer.at, self._heading)
        pieces = [Piece(str(index), "", side, "", base) for index, base in enumerate(bases)]
        by = Snap(self.session.board, pieces).shift(bases, SNAP_PIXELS * pointer.px * (not pointer.ctrl))
        poses = arrange.shifted(terrain, pieces, by, level=self.canvas.level).values()
        return [
            Piece("", "", side, "", Footprint(base.shape, pose.at, pose.facing), pose.elevation)
            for base, pose in zip(bases, poses, strict=True)
        ]

    def rotate(self, degrees: float) -> None:
        self._heading += degrees
        self.update()

    def press(self, pointer: Pointer) -> None:
        from rules.w40k.analysis.deployment.line_up import with_unit_added

        session, side = self.session, opponent(self.side) if pointer.right else self.side
        if pointer.piece and pointer.left:
            self.canvas.put_down_tool()
            session.select_unit(pointer.piece.unit)
            return
        if self.unit is None:
            return
        with reporting(self.canvas.banner.complain):
            position, unit = with_unit_added(session.position, self.unit, side)
            ghosts = self._ghosts(pointer, side)
            poses = {model.id: ghost.pose for model, ghost in zip(unit.living, ghosts, strict=True)}
            ruleset = session.game.ruleset
            placed = ruleset.placed(position, poses if pointer.ctrl else ruleset.settled(position, poses))
            session.move_by_hand(Action("edit", f"Drop {unit.title}", side, unit.id), placed)
            if not session.held:
                session.select_unit(unit.id)

    def double_click(self, pointer: Pointer) -> None:
        """Its first click has dropped one already."""

    def paint(self, sketch: Sketch) -> None:
        if (pointer := self.canvas.pointer) and not pointer.piece:
            tint = theme.SIDE[self.side]
            for ghost in self._ghosts(pointer, self.side):
                sketch.draw(ghost.base, theme.colour(tint, 0.25), tint, 1.5, dashed=True)
