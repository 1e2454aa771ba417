"""The players' names."""

from collections.abc import Mapping

from PySide6.QtCore import QSettings
from PySide6.QtWidgets import QLineEdit, QWidget

from desktop.shell.actions import Actions, Entry
from desktop.shell.fields import text_box
from desktop.shell.form import Form
from desktop.shell.layout import form_of
from desktop.shell.session import AnySession
from desktop.shell.widgets import label
from desktop.shell.worker import Worker
from rules.core.ruleset import State
from rules.core.stored import SIDES, Side
from rules.record.game import Game
from rules.record.players import LONGEST_NAME, checked_names, with_players_named

MY_NAME = "my name"


def name_box(name: str, otherwise: str) -> QLineEdit:
    box = text_box("What messages, sheets and exports call this player", name, otherwise)
    box.setMaxLength(max(LONGEST_NAME, len(name)))
    return box


def typed_names(boxes: Mapping[Side, QLineEdit]) -> dict[Side, str]:
    return checked_names({side: box.text() for side, box in boxes.items()})


class PlayersDialog(Form):
    def __init__(self, session: AnySession, worker: Worker, settings: QSettings, parent: QWidget) -> None:
        super().__init__(worker, parent, "Players’ names", "Rename", "Use these names throughout the game")
        self._session, self._settings = session, settings
        ruleset, self._before = session.game.ruleset, session.board.names
        plain = ruleset.names(ruleset.named(session.position, dict.fromkeys(SIDES, "")))
        self.names = {
            side: name_box("" if name == plain[side] else name, plain[side])
            for side, name in self._before.items()
        }
        self.body.addLayout(form_of(None, *((side.capitalize(), box) for side, box in self.names.items())))
        self.body.addWidget(label("The names hold in every plan, and at every moment of the game.", "muted"))
        self.setMinimumWidth(380)
        self.present()

    def finish(self) -> None:
        session, names = self._session, typed_names(self.names)
        nodes = dict(session.game.nodes)

        def named(game: Game[State]) -> None:
            if session.game.nodes != nodes:  # The computer has played on meanwhile.
                self.finish()
                return
            for side in SIDES:
                if names[side] and self._before[side] == self._settings.value(MY_NAME):
                    self._settings.setValue(MY_NAME, names[side])
                    break
            with session.editing():
                session.game = game
            self.accept()

        self.ask(with_players_named, session.game, names, done=named)


def add_players(
    session: AnySession, worker: Worker, actions: Actions, settings: QSettings, parent: QWidget
) -> None:
    actions.add(
        Entry("game.players", "Players’ Names…", "Game",
              lambda: PlayersDialog(session, worker, settings, parent),
              "Say what each player is called", order=90)
    )  # fmt: skip
