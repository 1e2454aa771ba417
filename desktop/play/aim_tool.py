"""Choosing a target on the table while a unit's attacks are being declared."""

from collections.abc import Collection
from functools import cached_property
from typing import TYPE_CHECKING

from PySide6.QtCore import Qt

from desktop.canvas.pieces import squad_bounds
from desktop.canvas.pointer import Pointer
from desktop.canvas.sketch import Sketch
from desktop.canvas.view import Canvas, Tool
from desktop.play.desk import IN_PLAY, Answering, Desk
from desktop.shell import theme
from desktop.shell.session import Session
from desktop.shell.theme import colour
from desktop.shell.worker import Worker
from rules.record.story.motion import centre
from rules.w40k.engine.decisions import Decision
from rules.w40k.state.position import Position

if TYPE_CHECKING:
    from desktop.play.attack_editor import AttackEditor


class AimTool(Tool):
    session: Session[Position]
    where = IN_PLAY
    cursor = Qt.CursorShape.CrossCursor
    hint = "Click an enemy unit to aim at it. Enter or a double-click rolls the attacks."

    def __init__(self, canvas: Canvas, worker: Worker, desk: Desk) -> None:
        super().__init__(canvas)
        self._worker, self._desk = worker, desk
        self._decision: Decision | None = None
        self.editor: AttackEditor | None = None
        desk.editors.append(self._make_editor)
        desk.changed.connect(self._follow)

    @cached_property
    def _made(self) -> "AttackEditor":
        from desktop.play.attack_editor import AttackEditor

        return AttackEditor(self.session, self.canvas, self._worker, self._desk)

    def _make_editor(self, decision: Decision) -> Answering | None:
        if decision.kind not in ("shoot", "fight"):
            return None
        self._decision, self.editor = decision, self._made
        self.editor.pose(decision)
        self.canvas.usual_tool = self
        self.canvas.use(self)
        return self.editor

    def _follow(self) -> None:
        if self._desk.asked is not self._decision:
            self._decision = self.editor = None
            if self.canvas.usual_tool is self:
                self.canvas.usual_tool = self.canvas.select_tool
            if self.canvas.tool is self:
                self.canvas.put_down_tool()

    def _enemy(self, pointer: Pointer) -> str | None:
        piece = pointer.piece
        return piece.unit if piece and self.editor and piece.side != self.editor.attacker.unit.side else None

    def press(self, pointer: Pointer) -> None:
        if self.editor and pointer.left and (target := self._enemy(pointer)):
            self.editor.aim_at(target)
        elif pointer.piece:
            self.session.select_unit(pointer.piece.unit)

    def double_click(self, pointer: Pointer) -> None:
        self.press(pointer)
        if self.editor and pointer.left and self._enemy(pointer):
            self.editor.confirm()

    def named(self) -> Collection[str]:
        return self.editor.declaration.targets if self.editor else ()

    def paint(self, sketch: Sketch) -> None:
        if not (editor := self.editor):
            return
        board, attacker, aimed = self.canvas.board, editor.attacker, editor.declaration.targets
        ink, means = theme.SIDE[attacker.unit.side], editor.means
        places = {piece.id: piece.base.at for piece in board.pieces()}
        squads = sorted((each for each in board.squads if each.pieces), key=lambda each: each.id not in aimed)
        for squad in (each for each in squads if each.id in aimed):
            middle = centre(squad.pieces)
            for model in {aim.model for aim in editor.declaration.aims if aim.target == squad.id}:
                sketch.hairline([places.get(model, attacker.unit.living[0].at), middle], colour(ink, 0.8))
            for piece in squad.pieces:
                sketch.draw(piece.base, line=ink, width=2.5)
        hovered = self.canvas.hovered_piece
        for squad in squads:
            box = squad_bounds(squad.pieces)
            if squad.id in means:
                sketch.label(box, means[squad.id], ink if squad.id in aimed else theme.TEXT)
            elif hovered and hovered.unit == squad.id and squad.side != attacker.unit.side:
                for refusal in attacker.offer(attacker.position.unit(squad.id)).violations:
                    sketch.label(box, f"✕ {refusal}", theme.FAULT)
