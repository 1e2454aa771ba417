"""The strip of controls for recording a real game."""

from functools import partial
from typing import get_args

from PySide6.QtCore import QSignalBlocker, Qt
from PySide6.QtGui import QHideEvent, QResizeEvent, QShowEvent
from PySide6.QtWidgets import QSlider, QSpinBox, QToolButton

from desktop.canvas.view import Canvas, Tool
from desktop.review.recording.photo import Photo
from desktop.review.recording.recorder import Recorder
from desktop.review.recording.tools import StrikeTool, Told, WoundTool
from desktop.shell import theme
from desktop.shell.actions import Actions
from desktop.shell.fields import combo, fill
from desktop.shell.files import Files
from desktop.shell.layout import Strip, add_widgets
from desktop.shell.session import Session
from desktop.shell.widgets import action_button, button, icon_button, label, tip
from rules.core.stored import SIDES, Side
from rules.w40k.engine import recording
from rules.w40k.engine.filing import Filing
from rules.w40k.state.position import Position

ICONS = ("skull-outline", "heart-broken-outline", "target", "run-fast", "sword-cross")
_BOTH, _WORD, _ICON = (
    Qt.ToolButtonStyle.ToolButtonTextBesideIcon,
    Qt.ToolButtonStyle.ToolButtonTextOnly,
    Qt.ToolButtonStyle.ToolButtonIconOnly,
)
STYLES = ((_BOTH, _BOTH), (_BOTH, _ICON), (_WORD, _ICON), (_ICON, _ICON))
"""Of the tools and of the other buttons, the widest first."""


class RecordBar(Strip):
    def __init__(
        self, session: Session[Position], canvas: Canvas, actions: Actions, files: Files, recorder: Recorder
    ) -> None:
        super().__init__()
        self._canvas, self._session, self._recorder = canvas, session, recorder
        self.setMinimumWidth(800)  # On a narrow screen its buttons give way, not the window.
        self.photo = Photo(canvas, files)
        canvas.add_overlay(self.photo)
        self._tools: dict[Tool, QToolButton] = {}
        self._add_tool(canvas.select_tool, "Move", "cursor-move")
        for told, icon in zip(get_args(Told), ICONS, strict=True):
            self._add_tool(StrikeTool(canvas, recorder, told), told.capitalize(), icon)
        self._add_tool(WoundTool(canvas, recorder), "Wounds", "water-outline")
        self.cp: dict[Side, QSpinBox] = {}
        self.row.addSpacing(8)
        self.row.addWidget(label("CP", "muted"))
        for side in SIDES:
            self._add_cp(side)
        self.row.addSpacing(8)
        self._extras = self._add_photo(), action_button(actions["correct"], "history", "Correct")
        self.row.addWidget(self._extras[1])
        self.row.addStretch(1)
        self.first = combo("Who has the first turn")
        self.first.setMinimumContentsLength(14)
        self.first.activated.connect(
            lambda index: session.commit(*recording.going_first(session.position, SIDES[index]))
        )
        self.row.addWidget(self.first)
        about = "End this turn and begin the next (Shift+J)"
        self._next = button("Next turn", about, actions["record.turn"].trigger, primary=True)

        def review() -> None:
            actions["record"].trigger()
            session.set_mode("review")

        self._review = button("Review it", "Stop recording, and hear from the coach", review, primary=True)
        self.row.addSpacing(4)
        add_widgets(self.row, self._next, self._review)
        session.changed.connect(self._refresh)
        canvas.tool_changed.connect(self._refresh)

    def _add_tool(self, tool: Tool, text: str, icon: str) -> None:
        made = self._tools[tool] = icon_button(
            text, theme.icon(icon), partial(self._take_up, tool), f"{text}. {tool.hint}"
        )
        made.setCheckable(True)
        self.row.addWidget(made)

    def _take_up(self, tool: Tool) -> None:
        self._canvas.use(tool)
        self._canvas.setFocus()
        self._refresh()

    def _add_cp(self, side: Side) -> None:
        box = self.cp[side] = QSpinBox(maximum=99)
        box.setKeyboardTracking(False)
        palette = box.palette()
        palette.setColor(palette.ColorRole.Text, theme.colour(theme.SIDE[side]))
        box.setPalette(palette)
        box.valueChanged.connect(partial(self._set_cp, side))
        self.row.addWidget(box)

    def _add_photo(self) -> QToolButton:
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
        return choose

    def _set_cp(self, side: Side, total: int) -> None:
        self._session.commit(*recording.with_cp(self._session.position, side, total), merge=("cp", side))

    def advance(self, whole_turn: bool) -> None:
        self._recorder.record(Filing.end_turn if whole_turn else Filing.advance)
        if whole_turn and self._canvas.tool in self._tools:
            self._take_up(self._canvas.select_tool)

    def _refresh(self) -> None:
        if not self._session.recording:
            return
        turn, name_of = self._session.position.turn, self._session.position.name_of
        for tool, made in self._tools.items():
            made.setChecked(self._canvas.tool is tool)
        for side, box in self.cp.items():
            box.setToolTip(tip(f"{name_of(side)}: CP in hand"))
            with QSignalBlocker(box):
                box.setValue(turn.cp.of(side))
        self.first.setVisible(not turn.round)
        fill(self.first, {side: f"{name_of(side)} first" for side in SIDES}, turn.first)
        self._next.setVisible(not turn.finished)
        self._review.setVisible(turn.finished)
        self._fit()

    def _fit(self) -> None:
        """Qt would cut the words short."""
        for tools, extras in STYLES:
            for buttons, style in ((self._tools.values(), tools), (self._extras, extras)):
                for each in buttons:
                    each.setToolButtonStyle(style)
            if self.row.sizeHint().width() <= self.width():
                return

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._fit()

    def showEvent(self, event: QShowEvent) -> None:
        self._refresh()
        self.photo.set_shown(True)

    def hideEvent(self, event: QHideEvent) -> None:
        if not self._session.recording:
            self.photo.set_shown(False)
            if self._canvas.tool in self._tools:
                self._canvas.put_down_tool()
