"""The dialogs that start a game, and that put the open game on another layout."""

from collections.abc import Callable
from functools import partial
from typing import TypeVar

from PySide6.QtCore import QSettings, Qt
from PySide6.QtGui import QKeySequence, QShortcut
from PySide6.QtWidgets import QComboBox, QHBoxLayout, QVBoxLayout, QWidget

from desktop.canvas.view import Canvas
from desktop.setup.armies.picker import ArmyPicker
from desktop.setup.players import MY_NAME, name_box, typed_names
from desktop.setup.terrain.picker import LayoutPicker
from desktop.shell import theme
from desktop.shell.banner import Banner, reporting
from desktop.shell.fields import fill, tipped
from desktop.shell.files import Files
from desktop.shell.layout import Dialog, add_widgets, column, row
from desktop.shell.session import Session
from desktop.shell.widgets import button, label
from desktop.shell.worker import Worker
from rules.core.ruleset import S
from rules.core.stored import SIDES, Side
from rules.record.game import Game
from rules.record.node import Action
from rules.record.players import with_players_named
from rules.w40k.catalogue.army import Army
from rules.w40k.new_game import game_on, left_out, on_layout
from rules.w40k.state.position import Position

RULESETS = {"40k-11": "Warhammer 40,000 (11th edition)", "fantasy-5": "Fantasy Battle (5th edition)"}
T = TypeVar("T")
JOB = "layouts.game"


class _LayoutDialog(Dialog):
    verb = about = heading = ""

    def __init__(self, worker: Worker, parent: QWidget, layouts: LayoutPicker) -> None:
        super().__init__(parent, self.heading)
        self._worker, self.layouts = worker, layouts
        self.status = label("", "muted")
        self.go = button(self.verb, self.about, self.start, primary=True)
        self.go.setDefault(True)
        self.body, self.footer = QVBoxLayout(self), QHBoxLayout()
        self.footer.addWidget(self.status, 1)
        add_widgets(self.footer, button("Cancel", "Keep the open game as it is", self.reject), self.go)
        self.resize(1130, 690)
        self.layouts.changed.connect(self.check)
        self.layouts.activated.connect(self.go.click)
        self.rejected.connect(lambda: worker.cancel(JOB))

    def check(self) -> None:
        self.go.setEnabled(self.layouts.chosen is not None)

    def start(self) -> None:
        raise NotImplementedError

    def work(self, function: Callable[..., T], *arguments: object, done: Callable[[T], object]) -> None:
        self.status.setText("Deploying the armies…")
        self._worker.run(JOB, function, *arguments, done=done, failed=self.status.setText)


class NewGameDialog(_LayoutDialog):
    heading, verb, about = "New game", "Create", "Set the table and line up both armies"

    def __init__(
        self,
        session: Session[Position],
        worker: Worker,
        banner: Banner,
        files: Files,
        settings: QSettings,
        layouts: LayoutPicker,
    ) -> None:
        super().__init__(worker, banner.window(), layouts)
        self._session, self._banner, self._files, self._settings = session, banner, files, settings
        self.ruleset = tipped(QComboBox(), "The rules to play by")
        fill(self.ruleset, RULESETS)
        self.mine, self.theirs = (ArmyPicker(session, worker, files) for _ in SIDES)
        self.my_name = name_box(str(settings.value(MY_NAME, "")), "Your name")
        self.their_name = name_box("", "Their name")
        sides = {side: f"You are the {side}" for side in SIDES}
        self.my_side = tipped(QComboBox(), "Which deployment zone is yours")
        fill(self.my_side, sides)
        self._titles = [label(text, "title", wrap=False) for text in ("1  Your army", "2  Their army")]
        self._unsampled = {self.mine: "space-marines", self.theirs: "necrons"}
        self._followed: dict[ArmyPicker, Army] = {}
        self._lay_out()
        for each in (self.mine, self.theirs, layouts):
            each.changed.connect(self._follow_armies)
        self.my_side.currentIndexChanged.connect(self._change_sides)
        self.ruleset.currentIndexChanged.connect(self.check)
        QShortcut(QKeySequence.StandardKey.Paste, self).activated.connect(
            lambda: self._next_to_paste().paste()
        )
        self.layouts.cards.setFocus()
        self._change_sides()

    def _lay_out(self) -> None:
        mine = column(row(self._titles[0], self.my_name, self.my_side, spacing=10), self.mine)
        theirs = column(row(self._titles[1], self.their_name, spacing=10), self.theirs)
        self.layouts.put_first(label("3  The table", "title", wrap=False))
        self._scenario = label("It opens with its sample scenario: two armies drawn up to shoot.", "muted")
        self._scenario.setAlignment(Qt.AlignmentFlag.AlignCenter)
        armies = QHBoxLayout()
        armies.setSpacing(24)
        for each in (mine, theirs):
            armies.addWidget(each, 1)
        self.body.addLayout(armies)
        self.body.addSpacing(6)
        self.body.addWidget(self.layouts, 1)
        self.body.addWidget(self._scenario, 1)
        self.footer.insertWidget(0, self.ruleset)
        self.body.addLayout(self.footer)

    def _by_side(self, mine: T, theirs: T) -> dict[Side, T]:
        both = (mine, theirs) if self.my_side.currentData() == SIDES[0] else (theirs, mine)
        return dict(zip(SIDES, both, strict=True))

    @property
    def armies(self) -> dict[Side, ArmyPicker]:
        return self._by_side(self.mine, self.theirs)

    @property
    def _is_fantasy(self) -> bool:
        return bool(self.ruleset.currentData() == "fantasy-5")

    def _next_to_paste(self) -> ArmyPicker:
        return self.theirs if self.mine.is_own else self.mine

    def _change_sides(self) -> None:
        """Each army takes its disposition along."""
        for side, title in self._by_side(*self._titles).items():
            title.setStyleSheet(f"color: {theme.SIDE[side]}")
        first, second = self.layouts.dispositions.values()
        chosen = first.currentIndex(), second.currentIndex()
        second.setCurrentIndex(chosen[0])
        first.setCurrentIndex(chosen[1])
        self.check()

    def _follow_armies(self) -> None:
        """The player's own list narrows the layouts to its disposition; a sample does not."""
        for side, picker in self.armies.items():
            army, box = picker.army, self.layouts.dispositions[side]
            loaded = box.count() > 1 and not picker.busy
            if army and loaded and picker.is_own and self._followed.get(picker) is not army:
                self._followed[picker] = army
                if army.disposition:
                    box.setCurrentIndex(max(0, box.findData(army.disposition)))
        self.check()

    def check(self) -> None:
        fantasy, pickers = self._is_fantasy, (self.mine, self.theirs)
        for each in (*pickers, self.layouts):
            each.setHidden(fantasy)
        self._scenario.setVisible(fantasy)
        ready = self.layouts.chosen is not None and not any(picker.busy for picker in pickers)
        self.go.setEnabled((ready and not self._unsampled) or fantasy)
        whose = "their" if self.mine.is_own else "your"
        hint = f"Copy {whose} army list as text, then press Ctrl+V here."
        self.status.setText("" if fantasy or all(picker.is_own for picker in pickers) else hint)
        # One job at a time, so that one process loads the data set and not three.
        if ready and self._unsampled:
            sample = self._unsampled.pop(picker := next(iter(self._unsampled)))
            self.check() if picker.army else picker.choose(sample)

    def start(self) -> None:
        with reporting(self.status.setText):
            names = typed_names(self._by_side(self.my_name, self.their_name))
            self._settings.setValue(MY_NAME, names[self.my_side.currentData()])
            if self._is_fantasy:
                from rules.fantasy.ruleset import sample_game

                self._open(names, sample_game())
            elif source := self.layouts.chosen:
                armies = (picker.army for picker in self.armies.values())
                self.work(game_on, source.layout, self.layouts.pair, *armies, done=partial(self._open, names))

    def _open(self, names: dict[Side, str], game: Game[S]) -> None:
        self.status.clear()
        if self._files.replace_game(with_players_named(game, names) if any(names.values()) else game):
            self.accept()
            self._session.set_mode("plan")
            self._session.side_taken.emit(self.my_side.currentData())
            if isinstance(game.start, Position) and (notes := left_out(game.start)):
                self._banner.tell(" ".join(notes))


class ChangeLayoutDialog(_LayoutDialog):
    heading, verb, about = "Change layout", "Change", "Put the open game on this layout"

    def __init__(
        self, session: Session[Position], canvas: Canvas, worker: Worker, layouts: LayoutPicker
    ) -> None:
        super().__init__(worker, canvas.window(), layouts)
        self._session, self._canvas = session, canvas
        self.body.addWidget(self.layouts, 1)
        self.body.addLayout(self.footer)
        self.status.setText(
            "An army that no longer fits deploys afresh. Kept plans stay on their own layouts."
        )
        self.layouts.cards.setFocus()
        self.check()

    def start(self) -> None:
        if source := self.layouts.chosen:
            self.work(on_layout, self._session.position, source.layout, self.layouts.pair, done=self._change)

    def _change(self, position: Position) -> None:
        session, before = self._session, self._session.board.terrain.source.name
        with session.editing() as game:
            if before:
                game.title = game.title.replace(f" on {before}", f" on {position.terrain.source.name}")
            action = Action("edit", f"Set up on {position.terrain.source.name}")
            session.set_terrain(position.terrain, None if position.turn.round else action, position)
        self._canvas.fit()
        self.accept()
