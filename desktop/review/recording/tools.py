"""The tools for recording a real game: who did what to whom, and wounds model by model."""

from functools import partial
from typing import Literal

from PySide6.QtCore import QPointF, Qt
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QMenu

from desktop.canvas.pieces import squad_bounds
from desktop.canvas.pointer import Pointer
from desktop.canvas.sketch import Sketch
from desktop.canvas.view import Canvas, Tool
from desktop.review.recording.recorder import Recorder
from desktop.shell import theme
from desktop.shell.actions import IN_40K
from desktop.shell.session import Session
from rules.core.pieces import Piece
from rules.record.story.motion import STRIKES
from rules.w40k.engine.filing import likely_attack
from rules.w40k.engine.recording import ALL, Losses, Strike, losses_on_offer
from rules.w40k.state.position import Position, passengers

Told = Literal["destroyed", "damaged", "shot", "charged", "fought"]
_STRIKES: dict[Told, Strike] = {"shot": "shoot", "charged": "charge", "fought": "fight"}
_HOW = {"shoot": "by shooting", "fight": "in a fight"}


class WoundTool(Tool):
    cursor = Qt.CursorShape.CrossCursor
    where = IN_40K
    hint = "Click a model: it loses a wound. Shift-click: it is destroyed. Right-click: it regains a wound."

    def __init__(self, canvas: Canvas, recorder: Recorder) -> None:
        super().__init__(canvas)
        self._recorder = recorder

    def press(self, pointer: Pointer) -> None:
        if pointer.piece:
            self._recorder.hurt([pointer.piece], -1 if pointer.right else ALL if pointer.shift else 1)

    def paint(self, sketch: Sketch) -> None:
        hovered = self.canvas.hovered_piece
        for piece in self.canvas.board.pieces() if hovered else ():
            if hovered and piece.id == hovered.id:
                sketch.draw(piece.base, line=theme.TEXT, width=2)
                left = f"{piece.wounds - piece.wounds_lost} of {piece.wounds}"
                sketch.label(squad_bounds((piece,)), left)


class StrikeTool(Tool):
    cursor = Qt.CursorShape.CrossCursor
    session: Session[Position]
    where = IN_40K

    def __init__(self, canvas: Canvas, recorder: Recorder, told: Told) -> None:
        super().__init__(canvas)
        self._recorder = recorder
        self._told: Told = told
        self.hint = f"Drag from a unit to the one that it {told}, or select each and press Enter."
        self._source: Piece | None = None

    def press(self, pointer: Pointer) -> None:
        if pointer.right or not pointer.piece:
            self.cancel()
        elif not self._source or self._source.side == pointer.piece.side:
            self._source = pointer.piece

    def release(self, pointer: Pointer) -> None:
        if self._source and pointer.piece and pointer.piece.side != self._source.side:
            self._take(pointer.piece, pointer.shift)

    def key(self, event: QKeyEvent) -> bool:
        pieces = self.session.selected_pieces
        if used := event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter) and bool(pieces):
            self._take(pieces[0], bool(event.modifiers() & Qt.KeyboardModifier.ShiftModifier))
        return used

    def _kind(self, source: Piece, target: Piece, other: bool) -> Strike:
        if self._told in _STRIKES:
            return _STRIKES[self._told]
        likely = likely_attack(*(self.session.position.unit(each.unit) for each in (source, target)))
        return "shoot" if (likely == "shoot") != other else "fight"

    def _take(self, piece: Piece, other: bool) -> None:
        source, self._source = self._source, piece
        if not source or source.side == piece.side:
            return
        self.cancel()
        strike = partial(self._strike, self._kind(source, piece, other), source.unit, piece.unit)
        if self._told != "damaged":
            strike(Losses(models=ALL) if self._told == "destroyed" else Losses())
            return
        menu = QMenu(self.canvas)
        menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        offered = losses_on_offer(self.session.position.unit(piece.unit)) | {Losses(ALL): "Destroyed it"}
        for losses, text in offered.items():
            menu.addAction(text, partial(strike, losses))
        menu.popup(
            self.canvas.viewport().mapToGlobal(self.canvas.view().map(QPointF(*piece.base.at)).toPoint())
        )

    def _strike(self, kind: Strike, unit: str, target: str, losses: Losses) -> None:
        self._recorder.record(lambda filing: filing.strike(kind, unit, target, losses))
        wreck = self.session.position.unit(target)
        if not wreck.living and (riders := passengers(self.session.position, wreck)):
            self.session.select_unit(riders[0].id)
            names = " and ".join(each.title for each in riders)
            self.canvas.banner.tell(f"{wreck.title} carried {names}. B sets the selected unit down.")

    def cancel(self) -> bool:
        busy, self._source = self._source is not None, None
        return busy

    def paint(self, sketch: Sketch) -> None:
        if not (source := self._source):
            return
        ink = theme.INK[STRIKES[_STRIKES.get(self._told, "shoot")]]
        sketch.dot(source.base.at, ink, 5)
        if not (pointer := self.canvas.pointer):
            return
        sketch.arrow([source.base.at, pointer.at], ink, dashed=True)
        if (target := pointer.piece) and target.side != source.side and self._told not in _STRIKES:
            how, otherwise = (
                _HOW[self._kind(source, target, pointer.shift != flip)] for flip in (False, True)
            )
            text = f"{self._told.capitalize()} {how}" + f"\nShift: {otherwise}" * (not pointer.shift)
            sketch.label(squad_bounds((target,)), text)
