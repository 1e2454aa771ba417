"""The actions for recording a real game, and for correcting an earlier moment of any game."""

from collections.abc import Callable
from functools import cache, cached_property, partial
from typing import TYPE_CHECKING, Any, cast

from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QBoxLayout

from desktop.canvas.view import Canvas
from desktop.shell.actions import IN_40K, Actions, Entry
from desktop.shell.banner import Banner
from desktop.shell.files import Files
from desktop.shell.inspector import Inspector
from desktop.shell.layout import OnDemand
from desktop.shell.session import AnySession, Session
from rules.core.ruleset import State
from rules.record.game import Game
from rules.record.node import ROOT, Action
from rules.record.story.log import counted
from rules.w40k.state.position import Position

if TYPE_CHECKING:
    from desktop.review.recording.bar import RecordBar
    from desktop.review.recording.recorder import Ask, Recorder
    from desktop.review.recording.scores import ScoreGrid
    from rules.record.corrections import Redo

MENU = "Game/Record"


class Recording(QObject):
    """Whether the player is recording. The bar and its rules load when it is first turned on."""

    toggled = Signal(bool)

    def __init__(self, session: Session[Position], banner: Banner, ask: "Ask") -> None:
        super().__init__(session)
        self._session, self._banner, self._ask = session, banner, ask
        self.scored = False
        session.opened.connect(self._opened)
        session.mode_changed.connect(self._leave)

    @property
    def on(self) -> bool:
        return self._session.recording

    @cached_property
    def recorder(self) -> "Recorder":
        from desktop.review.recording.recorder import Recorder

        flag = partial(_flag, cast("AnySession", self._session), self._banner)
        return Recorder(self._session, self._banner, self._ask, lambda: self.scored, flag)

    def toggle(self) -> None:
        session = self._session
        if not self.on:
            session.set_mode("plan")
        session.recording = not self.on
        session.recorder = self.recorder.by_hand if self.on else None
        self.toggled.emit(self.on)
        session.changed.emit()
        session.shown_changed.emit()

    def toggle_scoring(self) -> None:
        self.scored = not self.scored
        if self.scored and self._session.position.turn.round:
            self._banner.tell("Draws are asked from the next turn. Add any cards in hand in the Mission tab.")

    def _opened(self) -> None:
        self.scored = False
        self._end()
        if self._session.game.photo:
            self._banner.tell(
                "This game has a photo of the table.", ("Show it", lambda: None if self.on else self.toggle())
            )

    def _leave(self) -> None:
        if self._session.mode == "play":
            self._end()

    def _end(self) -> None:
        self._session.corrector = None
        if self.on:
            self.toggle()


def add_recording(
    session: Session[Position],
    canvas: Canvas,
    actions: Actions,
    files: Files,
    inspector: Inspector,
    place: QBoxLayout,
    recording: Recording,
) -> None:
    @cache
    def bar() -> "RecordBar":
        from desktop.review.recording.bar import RecordBar

        place.addWidget(made := RecordBar(session, canvas, actions, files, recording.recorder))
        return made

    def grid() -> "ScoreGrid":
        from desktop.review.recording.scores import ScoreGrid

        return ScoreGrid(session, canvas.banner, recording.recorder)

    def show_scores() -> bool:
        if recording.on:
            scores.panel.refresh()
        return recording.on

    def show(on: bool) -> None:
        bar().setVisible(on)
        if on and actions["exposure.map"].isChecked():  # It would be worked out afresh after every drag.
            actions["exposure.map"].trigger()
        if on:
            inspector.bring_forward()

    inspector.add("", scores := OnDemand(grid, scrolls=False), show_scores, -20, IN_40K)
    recording.toggled.connect(show)
    session.mode_changed.connect(actions.refresh)

    def going() -> bool:
        return recording.on and not session.settled_board.status.finished

    def entry(
        name: str,
        text: str,
        tip: str,
        run: Callable[[], object],
        *keys: str,
        enabled: Callable[[], bool] | None = None,
        checked: Callable[[], bool] | None = None,
    ) -> Entry:
        return Entry(
            name, text, MENU, run, tip, keys, order=42, where=IN_40K, enabled=enabled, checked=checked
        )

    actions.add(
        entry("record", "Record a Real Game", "Write down a game from a real table, with no rules asked",
              recording.toggle, "Ctrl+R", checked=lambda: recording.on),
        entry("record.phase", "End the Phase", "End this phase and begin the next",
              lambda: bar().advance(whole_turn=False), "J", enabled=going),
        entry("record.turn", "End the Turn", "End this turn and begin the next",
              lambda: bar().advance(whole_turn=True), "Shift+J", enabled=going),
        entry("record.no_photo", "Remove the Photo", "Take the photo of the table out of this game",
              lambda: bar().photo.lay(None), enabled=lambda: bool(session.game.photo)),
        entry("record.scored", "Score the Missions for Me", "Score the cards as each recorded phase ends",
              recording.toggle_scoring, checked=lambda: recording.scored),
    )  # fmt: skip


def _redo(game: Game[State]) -> "Redo[State] | None":
    if game.ruleset.id not in IN_40K.rulesets:
        return None
    from rules.w40k.engine.recording import redone

    return cast("Redo[State]", redone)


def _conflicts(game: Game[State]) -> list[int]:
    return [node for node in game.walk() if game.nodes[node].conflicts]


def _next_conflict(session: AnySession, banner: Banner) -> None:
    found = _conflicts(session.game)
    if not found:
        banner.tell("No moment has a conflict.")
        return
    node = found[(found.index(session.node) + 1) % len(found)] if session.node in found else found[0]

    def dismiss() -> None:
        if node in session.game.nodes:
            with session.editing() as game:
                game.annotate(node, conflicts=())

    session.go_to(node)
    banner.tell("\n".join(session.game.nodes[node].conflicts[:4]), ("Dismiss", dismiss))


def _flag(session: AnySession, banner: Banner, game: Game[Any]) -> None:
    if found := _conflicts(game):
        banner.tell(
            f"The correction is in conflict with {counted(len(found), 'later moment')}.",
            ("Show", partial(_next_conflict, session, banner)),
        )


def add_corrections(session: AnySession, banner: Banner, actions: Actions) -> None:
    flag, next_conflict = partial(_flag, session, banner), partial(_next_conflict, session, banner)

    def correct(game: Game[State], after: int, action: Action, position: State) -> int:
        from rules.record.corrections import insert

        node = insert(game, after, action, position, _redo(game))
        flag(game)
        return node

    def toggle() -> None:
        session.corrector = None if session.corrector else correct
        if session.corrector:
            banner.tell("Correcting: a change to an earlier moment now carries through to the later ones.")

    def take_this_out() -> None:
        from rules.record.corrections import take_out

        with session.editing() as game:
            session.node = take_out(game, session.node, _redo(game))
        flag(session.game)

    actions.add(
        Entry("correct", "Correct Earlier Moments", "Game/Correct", toggle,
              "Changes go in ahead of the later moments, in place of starting a variation", ("Ctrl+Shift+R",),
              order=43, checked=lambda: session.corrector is not None),
        Entry("correct.take_out", "Take Out This Action", "Game/Correct", take_this_out,
              "Remove one action, keeping the rest", order=43, enabled=lambda: session.node != ROOT),
        Entry("correct.next", "Next Conflict", "Game/Correct", next_conflict,
              "Go to a moment that no longer fits after a correction", order=43),
    )  # fmt: skip
