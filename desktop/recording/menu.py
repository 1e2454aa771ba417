"""The actions for recording a real game, and for correcting an earlier moment of any game."""

from functools import partial
from typing import TYPE_CHECKING, Any

from desktop.frame.actions import IN_40K, Entry
from rules.record.game import Game
from rules.record.node import ROOT, Action
from rules.record.story.log import counted

if TYPE_CHECKING:
    from desktop.recording.bar import RecordBar
    from desktop.window import Window

MENU = "Game/Record"


class Recording:
    """Whether the player is recording. The bar and its rules load when it is first turned on."""

    def __init__(self, window: "Window") -> None:
        self._window, self._session = window, window.session
        self.on = False
        self.scored = window.settings.value("record_scores", "") == "yes"
        self._bar: RecordBar | None = None
        self._session.opened.connect(self._end)
        self._session.mode_changed.connect(self._leave)

    @property
    def bar(self) -> "RecordBar":
        if self._bar is None:
            from desktop.recording.bar import RecordBar

            self._bar = RecordBar(self._window, self)
            self._window.column.insertWidget(1, self._bar)
        return self._bar

    def toggle(self) -> None:
        if not self.on:
            self._session.set_mode("plan")
        self.on = not self.on
        self.bar.setVisible(self.on)

    def toggle_scoring(self) -> None:
        self.scored = not self.scored
        self._window.settings.setValue("record_scores", "yes" if self.scored else "")

    def _leave(self) -> None:
        if self._session.mode == "play":
            self._end()

    def _end(self) -> None:
        self._session.corrector = None
        if self.on:
            self.toggle()
        self._window.table.refresh()


def _redo(game: Game[Any]) -> Any:
    if game.ruleset.id not in IN_40K.rulesets:
        return None
    from rules.battle.recording import redone

    return redone


def _conflicts(game: Game[Any]) -> list[int]:
    return [node for node in game.walk() if game.nodes[node].conflicts]


def _add_corrections(window: "Window") -> None:
    session = window.session

    def next_conflict() -> None:
        found = _conflicts(session.game)
        if not found:
            window.tell("No moment has a conflict.")
            return
        node = found[(found.index(session.node) + 1) % len(found)] if session.node in found else found[0]
        session.go_to(node)
        window.tell("\n".join(session.game.nodes[node].conflicts[:4]), ("Dismiss", partial(dismiss, node)))

    def dismiss(node: int) -> None:
        if node in session.game.nodes:
            with session.editing() as game:
                game.annotate(node, conflicts=())

    def flag(game: Game[Any]) -> None:
        if found := _conflicts(game):
            window.tell(
                f"The correction is in conflict with {counted(len(found), 'later moment')}.",
                ("Show", next_conflict),
            )

    def correct(game: Game[Any], after: int, action: Action, position: Any) -> int:
        from rules.record.corrections import insert

        node = insert(game, after, action, position, _redo(game))
        flag(game)
        return node

    def toggle() -> None:
        session.corrector = None if session.corrector else correct
        if session.corrector:
            window.tell("Correcting: a change to an earlier moment now carries through to the later ones.")

    def take_this_out() -> None:
        from rules.record.corrections import take_out

        with session.editing() as game:
            session.node = take_out(game, session.node, _redo(game))
        flag(session.game)

    window.table.add(
        Entry("correct", "Correct Earlier Moments", "Game/Correct", toggle,
              "Changes go in ahead of the later moments, in place of starting a variation", ("Ctrl+Shift+R",),
              order=43, checked=lambda: session.corrector is not None),
        Entry("correct.take_out", "Take Out This Action", "Game/Correct", take_this_out,
              "Remove one action, keeping the rest", order=43, enabled=lambda: session.node != ROOT),
        Entry("correct.next", "Next Conflict", "Game/Correct", next_conflict,
              "Go to a moment that no longer fits after a correction", order=43),
    )  # fmt: skip


def install(window: "Window") -> None:
    window.parts[Recording] = recording = Recording(window)
    session = window.session

    def going() -> bool:
        return recording.on and not session.settled_board.status.finished

    def chosen() -> bool:
        return recording.on and bool(session.selection)

    def depleted() -> bool:
        return recording.on and session.squad is not None and session.squad.alive < session.squad.size

    def entry(name: str, text: str, tip: str, run: Any, key: str = "", **more: Any) -> Entry:
        return Entry(name, text, MENU, run, tip, (key,) if key else (), order=42, where=IN_40K, **more)

    window.table.add(
        entry("record", "Record a Real Game", "Write down a game from a real table, with no rules asked",
              recording.toggle, "Ctrl+R", checked=lambda: recording.on),
        entry("record.phase", "End the Phase", "End this phase and begin the next",
              lambda: recording.bar.advance(whole_turn=False), "J", enabled=going),
        entry("record.turn", "End the Turn", "End this turn and begin the next",
              lambda: recording.bar.advance(whole_turn=True), "Shift+J", enabled=going),
        entry("record.wound", "Lose a Wound", "Each selected model loses a wound",
              lambda: recording.bar.hurt_selected(1), enabled=chosen, on_right_click=True),
        entry("record.heal", "Regain a Wound", "Each selected model regains a wound",
              lambda: recording.bar.hurt_selected(-1), enabled=chosen, on_right_click=True),
        entry("record.remove", "Remove as Casualties", "The selected models are destroyed",
              lambda: recording.bar.hurt_selected(None), "Backspace", enabled=chosen, on_right_click=True),
        entry("record.return", "Return a Casualty", "Put one of the unit's destroyed models back",
              lambda: recording.bar.return_casualty(), enabled=depleted, on_right_click=True),
        entry("record.scored", "Score the Missions for Me", "Score the cards as each recorded phase ends",
              recording.toggle_scoring, checked=lambda: recording.scored),
    )  # fmt: skip
    _add_corrections(window)
