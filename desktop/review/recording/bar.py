"""The strip for recording a real game, and its tools: marking wounds, and drawing who attacked whom."""

from functools import partial
from typing import Literal

from PySide6.QtCore import QSignalBlocker, Qt
from PySide6.QtGui import QHideEvent, QKeyEvent, QShowEvent
from PySide6.QtWidgets import QSlider, QSpinBox, QToolButton

from desktop.canvas.pieces import squad_bounds
from desktop.canvas.sketch import Sketch
from desktop.canvas.view import Canvas, Pointer, Tool
from desktop.review.recording.photo import Photo
from desktop.shell import theme
from desktop.shell.actions import IN_40K, Actions
from desktop.shell.fields import combo, fill
from desktop.shell.files import Files
from desktop.shell.layout import Strip, add_widgets
from desktop.shell.session import AnySession, Session
from desktop.shell.widgets import action_button, button, icon_button, label, tip
from rules.core.pieces import Piece
from rules.core.stored import SIDES, Side
from rules.record.story.motion import STRIKES
from rules.w40k.engine import recording
from rules.w40k.engine.recording import VERBS, Strike, struck, wounded
from rules.w40k.state.position import Position

ALL_WOUNDS = 10_000


def hurt(session: Session[Position], pieces: list[Piece], wounds: int) -> None:
    """Losses are put down to the unit that last shot at or fought theirs in this turn."""
    for unit in dict.fromkeys(piece.unit for piece in pieces):
        action, position = wounded(
            session.position, unit, {p.id for p in pieces}, wounds, _attacker(session, unit)
        )
        if position != session.position:
            session.commit(action, position, merge=("damage", unit, wounds > 0))


def _attacker(session: AnySession, unit: str) -> str:
    for node in session.game.ancestors(session.node):
        action = session.game.nodes[node].action
        if action.kind == "phase":
            break
        if action.kind in ("shoot", "fight") and unit in action.targets:
            return action.unit
    return ""


class WoundTool(Tool):
    cursor = Qt.CursorShape.CrossCursor
    session: Session[Position]
    where = IN_40K
    hint = "Click a model: it loses a wound. Shift-click: it is destroyed. Right-click: it regains a wound."

    def press(self, pointer: Pointer) -> None:
        if pointer.piece:
            hurt(self.session, [pointer.piece], -1 if pointer.right else ALL_WOUNDS if pointer.shift else 1)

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

    def __init__(self, canvas: Canvas, kind: Strike) -> None:
        super().__init__(canvas)
        self.kind: Strike = kind
        self.hint = f"Drag from a unit to the one that it {VERBS[kind]}, or select each and press Enter."
        self._source: Piece | None = None

    def press(self, pointer: Pointer) -> None:
        if pointer.right or not pointer.piece:
            self.cancel()
        else:
            self._take(pointer.piece)

    def release(self, pointer: Pointer) -> None:
        if self._source and pointer.piece and pointer.piece.side != self._source.side:
            self._take(pointer.piece)

    def key(self, event: QKeyEvent) -> bool:
        pieces = self.session.selected_pieces
        if used := event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter) and bool(pieces):
            self._take(pieces[0])
        return used

    def _take(self, piece: Piece) -> None:
        source, self._source = self._source, piece
        if source and source.side != piece.side:
            self.cancel()
            self.session.commit(*struck(self.session.position, self.kind, source.unit, piece.unit))

    def cancel(self) -> bool:
        busy, self._source = self._source is not None, None
        return busy

    def paint(self, sketch: Sketch) -> None:
        if self._source:
            sketch.dot(self._source.base.at, theme.INK[STRIKES[self.kind]], 5)
        if self._source and (pointer := self.canvas.pointer):
            sketch.arrow([self._source.base.at, pointer.at], theme.INK[STRIKES[self.kind]], dashed=True)


Total = Literal["vp", "cp"]
TOTALS: tuple[Total, ...] = ("vp", "cp")


class RecordBar(Strip):
    def __init__(self, session: Session[Position], canvas: Canvas, actions: Actions, files: Files) -> None:
        super().__init__()
        self._canvas, self._session = canvas, session
        self.setMinimumWidth(800)  # On a narrow screen its buttons give way, not the window.
        self.photo = Photo(canvas, files)
        canvas.add_overlay(self.photo)
        self._tools: dict[Tool, QToolButton] = {}
        self._add_tool(canvas.select_tool, "Move", "cursor-move")
        self._add_tool(StrikeTool(canvas, "shoot"), "Shot", "target")
        self._add_tool(StrikeTool(canvas, "charge"), "Charged", "run-fast")
        self._add_tool(StrikeTool(canvas, "fight"), "Fought", "sword-cross")
        self._add_tool(WoundTool(canvas), "Wounds", "skull-outline")
        self.totals: dict[tuple[Total, Side], QSpinBox] = {}
        for what in TOTALS:
            self.row.addSpacing(8)
            self.row.addWidget(label(what.upper(), "muted"))
            for side in SIDES:
                self._add_total(what, side)
        self.row.addSpacing(8)
        self._add_photo()
        self.row.addWidget(action_button(actions["correct"], "history", "Correct"))
        self.row.addStretch(1)
        self.first = combo("Who has the first turn")
        self.first.setMinimumContentsLength(14)
        self.first.activated.connect(
            lambda index: session.commit(*recording.going_first(session.position, SIDES[index]))
        )
        self.row.addWidget(self.first)
        phase, turn = actions["record.phase"].trigger, actions["record.turn"].trigger
        self._advances = [
            button("Next phase", "End this phase and begin the next (J)", phase, primary=True),
            button("Next turn", "End this turn and begin the next (Shift+J)", turn),
        ]
        for each in self._advances:
            self.row.addSpacing(4)
            self.row.addWidget(each)
        session.changed.connect(self._refresh)
        canvas.tool_changed.connect(self._refresh)

    def _add_tool(self, tool: Tool, text: str, icon: str) -> None:
        made = self._tools[tool] = icon_button(
            text, theme.icon(icon), partial(self._take_up, tool), tool.hint
        )
        made.setCheckable(True)
        self.row.addWidget(made)

    def _take_up(self, tool: Tool) -> None:
        self._canvas.use(tool)
        self._canvas.setFocus()
        self._refresh()

    def _add_total(self, what: Total, side: Side) -> None:
        box = self.totals[what, side] = QSpinBox(maximum=999)
        box.setKeyboardTracking(False)
        palette = box.palette()
        palette.setColor(palette.ColorRole.Text, theme.colour(theme.SIDE[side]))
        box.setPalette(palette)
        box.valueChanged.connect(partial(self._set_total, what, side))
        self.row.addWidget(box)

    def _add_photo(self) -> None:
        fade = QSlider(Qt.Orientation.Horizontal)
        about = "Lay a photo of the real table under the models, to place them by eye"
        choose = icon_button("Photo", theme.icon("camera-outline"), self.photo.ask, about)
        fade.setValue(round(100 * self.photo.opacity))
        fade.setToolTip("How strongly the photo shows. At the far left it is hidden.")
        fade.setFixedWidth(70)
        fade.valueChanged.connect(lambda value: self.photo.fade(value / 100))
        self._session.changed.connect(lambda: fade.setVisible(bool(self._session.game.photo)))
        add_widgets(self.row, choose, fade)
        fade.setVisible(bool(self._session.game.photo))

    def _set_total(self, what: Total, side: Side, total: int) -> None:
        self._session.commit(
            *recording.totalled(self._session.position, what, side, total), merge=(what, side)
        )

    def advance(self, *, whole_turn: bool, scored: bool) -> None:
        self._session.commit(
            *recording.advanced(self._session.position, whole_turn=whole_turn, scored=scored)
        )

    def hurt_selected(self, wounds: int | None) -> None:
        hurt(self._session, self._session.selected_pieces, ALL_WOUNDS if wounds is None else wounds)

    def return_casualty(self) -> None:
        position, unit = self._session.position, self._session.unit_id
        if unit and (model := recording.last_fallen(position.unit(unit))):
            self._session.commit(*recording.wounded(position, unit, {model.id}, -ALL_WOUNDS))

    def _refresh(self) -> None:
        if not self._session.recording:
            return
        turn, name_of = self._session.position.turn, self._session.position.name_of
        for tool, made in self._tools.items():
            made.setChecked(self._canvas.tool is tool)
        for (what, side), box in self.totals.items():
            box.setToolTip(tip(f"{name_of(side)}: {what.upper()} so far"))
            with QSignalBlocker(box):
                box.setValue(getattr(turn, what).of(side))
        self.first.setVisible(not turn.round)
        fill(self.first, {side: f"{name_of(side)} first" for side in SIDES}, turn.first)
        for each in self._advances:
            each.setEnabled(not turn.finished)

    def showEvent(self, event: QShowEvent) -> None:
        self._refresh()
        self.photo.set_shown(True)

    def hideEvent(self, event: QHideEvent) -> None:
        if not self._session.recording:
            self.photo.set_shown(False)
            if self._canvas.tool in self._tools:
                self._canvas.put_down_tool()
