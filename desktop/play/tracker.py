"""The turn tracker: where the battle stands, what is pending and for whom, and what just happened."""

from itertools import islice
from typing import TYPE_CHECKING

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QSplitter, QVBoxLayout, QWidget

from desktop.canvas.overlay import Overlay
from desktop.canvas.sketch import Sketch
from desktop.frame import theme
from desktop.frame.actions import Entry
from desktop.frame.widgets import RulingLabel, clear, column, label, linked, scrolling
from desktop.play.desk import IN_PLAY, desk_of
from desktop.play.opponent import add_opponent
from desktop.play.questions import DiceEntry, Options, Question
from desktop.play.rolls import action_markup
from desktop.play.start import Start
from rules.battle.steps import Decision, Dice, End
from rules.board.pieces import Board
from rules.board.stored import SIDES
from rules.table.turn import TURN_PHASES

if TYPE_CHECKING:
    from desktop.window import Window

RECENT_ACTIONS = 4
_SHORT = {"command": "Command", "movement": "Move", "shooting": "Shoot", "charge": "Charge", "fight": "Fight"}


def _standing(board: Board, phase: str) -> str:
    status, cells = board.status, ""
    title = f"Round {status.round}" if status.round else "Before the battle"
    for each in TURN_PHASES if status.round and not status.finished else ():
        fill, ink = (
            (theme.SIDE[status.side], theme.BACKDROP) if each == phase else (theme.RAISED, theme.MUTED)
        )
        cells += f'<td align="center" bgcolor="{fill}" style="color:{ink}">{_SHORT.get(each, "End")}</td>'
    scores = "".join(
        f"<tr><td>{linked(board.names[side][:26], theme.SIDE[side])}</td>"
        f'<td align="right">{status.cp.of(side) if status.cp else 0} CP</td>'
        f'<td align="right"><b>{status.vp.of(side)} VP</b></td></tr>'
        for side in SIDES
    )
    return (
        f'<span style="font-size:16px; font-weight:600">{title}</span>'
        f'<table width="100%" cellspacing="2" cellpadding="3" style="font-size:11px"><tr>{cells}</tr></table>'
        f'<table width="100%" cellspacing="2">{scores}</table>'
    )


class Tracker(QSplitter):
    def __init__(self, window: "Window") -> None:
        super().__init__(Qt.Orientation.Vertical, handleWidth=1)
        self._window, self._session, self._desk = window, window.session, desk_of(window)
        self._standing, self._prompt, self._recent = (RulingLabel(self._session) for _ in range(3))
        self.question: Question | None = None
        self._editor: QWidget | None = None
        self._slot = QVBoxLayout()
        self._slot.setContentsMargins(0, 0, 0, 0)
        (slot := QWidget()).setLayout(self._slot)
        self.addWidget(scrolling(column(self._standing, self._prompt, slot, add_opponent(window))))
        self.addWidget(scrolling(column(label("Just now", "heading"), self._recent)))
        self.setSizes([650, 350])
        self.setChildrenCollapsible(False)
        self._desk.changed.connect(self.refresh)
        self._desk.played.connect(self._select_acting_unit)
        self._session.selection_changed.connect(self._follow_selection)

    def refresh(self) -> None:
        session, asked = self._session, self._desk.asked
        clear(self._slot)
        self.question = self._editor = None
        if not IN_PLAY.holds(session):
            self._window.armies.set_badges("play", {})
            return
        self._standing.setText(_standing(session.board, session.position.turn.phase))
        self._prompt.setText(self._prompt_for(asked))
        if isinstance(asked, Decision):
            self._editor = next(filter(None, (make(asked) for make in self._desk.editors)), None)
            self._ask(Options(self._desk, session, asked, self._editor))
        elif isinstance(asked, Dice):
            self._ask(DiceEntry(self._desk, asked))
        elif asked is None and not self._desk.thinking:
            self._ask(Start(self._desk, session))
        self._window.armies.set_badges("play", dict.fromkeys(can_act(asked), ("can act", theme.GOOD)))
        nodes = (session.game.nodes[node] for node in session.game.ancestors(session.node))
        self._recent.setText("".join(action_markup(node.action) for node in islice(nodes, RECENT_ACTIONS)))

    def _ask(self, question: Question) -> None:
        self.question = question
        self._slot.addWidget(question)
        question.show()
        typing = isinstance(question, DiceEntry) and not self._desk.pace.roll
        (question if typing else self._window.canvas).setFocus()

    def _prompt_for(self, asked: Decision | Dice | End | None) -> str:
        if isinstance(asked, End):
            return f"<b>{linked(asked.text)}</b>"
        if asked is None:
            return "The computer is thinking…" if self._desk.thinking else ""
        text = f"{asked.prompt} ({asked.rule})" if asked.rule else asked.prompt
        if isinstance(asked, Dice):
            text += (f"\nNeeds {asked.need}+" if asked.need else "") + (f"\n{asked.why}" if asked.why else "")
        return f"<b>{linked(self._session.board.names[asked.side], theme.SIDE[asked.side])}</b><br>{linked(text)}"

    def _select_acting_unit(self) -> None:
        """The unit that has just acted is let go, so that Enter does not pick it again."""
        acting = getattr(self._desk.asked, "unit", "")
        if acting != self._session.unit_id:
            self._session.select_unit(acting)

    def _follow_selection(self) -> None:
        asked = self._desk.asked
        if isinstance(asked, Decision) and self._editor is None and can_act(asked):
            clear(self._slot)
            self.question = Options(self._desk, self._session, asked, None)
            self._slot.addWidget(self.question)
            self.question.show()

    def confirm(self) -> None:
        if self.question:
            self.question.confirm()


def can_act(asked: object) -> set[str]:
    """The units among which a player is now choosing."""
    if not isinstance(asked, Decision) or asked.unit:
        return set()
    return {option.unit for option in asked.options if option.unit and not option.violations}


class Choosable(Overlay):
    """Rings the units that can still act, or the one that is acting."""

    layer, where, exported = "ground", IN_PLAY, False

    def paint(self, sketch: Sketch) -> None:
        asked = desk_of(self.window).asked
        units = can_act(asked) | {getattr(asked, "unit", "")}
        for piece in self.session.settled_board.pieces():
            if piece.unit in units:
                sketch.draw(piece.base, line=theme.colour(theme.TEXT, 0.6), width=5)


def install(window: "Window") -> None:
    window.parts[Tracker] = tracker = Tracker(window)
    window.panels.add("Play", tracker, "The turn tracker", 0, IN_PLAY)
    window.add_overlay(choosable := Choosable(window))
    desk_of(window).changed.connect(choosable.update)
    window.table.add(
        Entry("play.confirm", "Take the Highlighted Choice", "Game", tracker.confirm,
              "Take the tracker's highlighted choice", ("Return", "Enter"), order=1, where=IN_PLAY,
              enabled=lambda: not isinstance(tracker.question, DiceEntry) or not tracker.question.hasFocus())
    )  # fmt: skip
