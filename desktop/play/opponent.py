"""The computer as an opponent: it thinks in the worker, and its moves join the game like anyone's."""

from functools import partial
from typing import TYPE_CHECKING, Any

from PySide6.QtWidgets import QFormLayout, QWidget

from desktop.frame.actions import IN_40K, Entry
from desktop.frame.widgets import button, label
from desktop.play.desk import desk_of
from desktop.play.start import chooser
from rules.analysis.computer.play import play_side, play_their_turn
from rules.battle.steps import Decision
from rules.board.stored import SIDES, Side, opponent
from rules.record.game import Game

if TYPE_CHECKING:
    from desktop.window import Window

JOB = "computer"
KNOWS = "The computer uses the core rules and the effects that you have switched on. It knows no other faction rules."


class Opponent(QWidget):
    def __init__(self, window: "Window") -> None:
        super().__init__()
        self._window, self._session, self._desk = window, window.session, desk_of(window)
        sides = ((f"Computer as the {side}", side) for side in SIDES)
        self.side = chooser("Who plays the other side", ("Nobody: I play both sides", None), *sides)
        levels = (("Sparring", "sparring"), ("Easy", "easy"))
        self.level = chooser(
            "How well the computer plays", *levels, current=window.settings.value("play/level")
        )
        self._note = label(KNOWS, "muted")
        self._go_on = button(
            "Let the computer go on", "It is the computer's choice here", self.think, primary=True
        )
        self._form = QFormLayout(self)
        self._form.setContentsMargins(0, 0, 0, 0)
        self._form.addRow(self._go_on)
        self._form.addRow("Opponent", self.side)
        self._form.addRow("Level", self.level)
        self._form.addRow(self._note)
        self.side.currentIndexChanged.connect(self.think)
        self.level.activated.connect(lambda: window.settings.setValue("play/level", self.level.currentData()))
        self._desk.played.connect(self.think)
        self._desk.changed.connect(self._refresh)
        self._session.changed.connect(lambda: window.worker.cancel(JOB))
        window.worker.changed.connect(self._follow_worker)

    @property
    def to_decide(self) -> bool:
        asked = self._desk.asked
        return isinstance(asked, Decision) and asked.side == self.side.currentData()

    def _refresh(self) -> None:
        self._form.setRowVisible(self._go_on, self.to_decide)
        self._form.setRowVisible(self.level, self.side.currentData() is not None)
        self._form.setRowVisible(self._note, self.side.currentData() is not None)

    def think(self) -> None:
        if self.to_decide:
            self._run(play_side, self.side.currentData(), self._desk.pace, done=self._join)
        self._refresh()

    def their_turn(self) -> None:
        """The selected unit's side is taken to be the player's own."""
        squad = self._session.squad
        side: Side | None = opponent(squad.side) if squad else self.side.currentData()
        if side:
            self._their_turn(side)
        else:
            names = self._session.board.names
            self._window.tell("Whose turn?", *((names[s][:24], partial(self._their_turn, s)) for s in SIDES))

    def _their_turn(self, side: Side) -> None:
        def show(result: tuple[Game[Any], int]) -> None:
            self._join(result)
            self._session.set_mode("review")
            self._window.tell(f"Their turn is a variation: Left and Right step through it. {KNOWS}")

        self._run(play_their_turn, side, done=show)

    def _run(self, function: Any, side: Side, *more: object, done: Any) -> None:
        game, node, level = self._session.game, self._session.node, self.level.currentData()
        self._window.worker.run(
            JOB, function, game, node, side, level, *more, done=done, label="Computer's turn"
        )

    def _follow_worker(self) -> None:
        if self._desk.thinking != (JOB in self._window.worker.jobs):
            self._desk.thinking = not self._desk.thinking
            self._desk.changed.emit()

    def _join(self, result: tuple[Game[Any], int]) -> None:
        played, end = result
        game = self._session.game
        for node in reversed([node for node in played.ancestors(end) if node not in game.nodes]):
            game.attach(played.nodes[node])
        self._session.interrupted.emit()
        self._session.played(end)


def add_opponent(window: "Window") -> Opponent:
    window.parts[Opponent] = made = Opponent(window)
    window.table.add(
        Entry("play.their_turn", "Play Their Turn", "Game", made.their_turn,
              "The computer answers this table with a variation, to show how it would be punished",
              ("Ctrl+Return",), "robot-outline", 2, where=IN_40K,
              enabled=lambda: not window.session.board.status.finished)
    )  # fmt: skip
    return made
