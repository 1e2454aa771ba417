"""Between the window and the rules engine: what is pending, the player's answers, and the pace of play."""

from collections.abc import Callable
from functools import partial
from itertools import islice

from msgspec.structs import replace
from PySide6.QtCore import QObject, QSettings, Signal
from PySide6.QtWidgets import QWidget

from desktop.shell.actions import Actions, Entry, Where
from desktop.shell.banner import Banner
from desktop.shell.session import Session
from rules.core.pieces import Board
from rules.core.stored import InputError, Side
from rules.record.node import Action
from rules.w40k.engine import driver
from rules.w40k.engine.decisions import PASS, Choice, Decision, Pending
from rules.w40k.engine.driver import Pace, Skipped
from rules.w40k.engine.engine import IllegalChoice, pending, running
from rules.w40k.engine.steps import Step
from rules.w40k.state.position import Position
from rules.w40k.state.turn import Phase

IN_PLAY = Where(("40k-11",), ("play",))


def only_a_choice(action: Action, board: Board) -> bool:
    """Whether it merely picks a unit or an option. What comes of that is told by the next action."""
    picked = action.unit and action.side and action.text.startswith(f"{board.names[action.side]}: ")
    return not action.rolls and bool(picked or action.kind == "choice")


class Answering(QWidget):
    """A widget that answers what is pending."""

    lasting = False
    """It is kept for the next question of its kind."""

    def confirm(self) -> None:
        """What Enter does."""


class Desk(QObject):
    changed = Signal()
    played = Signal()
    """The player has moved the battle on, so it may be the computer's turn."""

    def __init__(self, session: Session[Position], banner: Banner, settings: QSettings) -> None:
        super().__init__(session)
        self._banner, self._settings, self.session = banner, settings, session
        self.editors: list[Callable[[Decision], Answering | None]] = []
        """Each may give a widget for answering a decision."""
        self.thinking = False
        self.showing: int | None = None
        """The node whose action is being shown, while the computer's are gone through."""
        self._pending: tuple[Position | None, Pending | None] = None, None
        self._warned: tuple[int, Choice] | None = None
        self._skipped: tuple[int, Position | None, list[Skipped]] = -1, None, []
        self.pace = Pace(
            roll=settings.value("play/roll", True, bool) is True,
            defaults=settings.value("play/defaults", True, bool) is True,
        )
        self.recaps = settings.value("play/recaps", True, bool) is True
        self.session.opened.connect(self.offer_everything)
        self.session.opened.connect(self._forget_skipped)
        self.session.changed.connect(self._forget_warning)
        self.session.changed.connect(self.changed)
        self.session.mode_changed.connect(self.changed)

    @property
    def asked(self) -> Pending | None:
        if self.thinking or self.showing is not None or not IN_PLAY.holds(self.session):
            return None
        position = self.session.position
        if position is not self._pending[0]:
            self._pending = (
                position,
                pending(position) if position.turn.finished or running(position) else None,
            )
        return self._pending[1]

    def set_pace(self, **changes: object) -> None:
        self.pace = replace(self.pace, **changes)
        self._settings.setValue("play/roll", self.pace.roll)
        self._settings.setValue("play/defaults", self.pace.defaults)

    def offer_everything(self) -> None:
        self.set_pace(muted=frozenset(), always=frozenset())

    def pace_rule(self, name: str, muted: bool, always: bool) -> None:
        """If play has stopped for offers, it goes on where the new pace lets it."""
        pace, asked = self.pace, self.asked
        self.set_pace(
            muted=pace.muted | {name} if muted else pace.muted - {name},
            always=pace.always | {name} if always else pace.always - {name},
        )
        if isinstance(asked, Decision) and asked.kind == "rules":
            self._play(lambda node: driver.run_on(self.session.game, node, self.pace))

    @property
    def skipped(self) -> list[Skipped]:
        """The small choices that took their default since the player's last answer."""
        node, position, skipped = self._skipped
        return skipped if skipped and (node, position) == (self.session.node, self.session.position) else []

    def _forget_skipped(self) -> None:
        self._skipped = -1, None, []

    def go_back(self, to: Skipped, choice: Choice | None) -> None:
        game, skipped = self.session.game, list[Skipped]()
        self.session.take_back(to.node)
        self._play(lambda _: driver.go_back(game, to, choice, self.pace, skipped), skipped=skipped)

    def set_recaps(self, wanted: bool) -> None:
        self.recaps = wanted
        self._settings.setValue("play/recaps", wanted)

    def begin(
        self, round: int | None = None, first: Side | None = None, side: Side | None = None,
        phase: Phase | None = None, deploy: bool = False,
    ) -> None:  # fmt: skip
        game = self.session.game
        start = partial(driver.begin, game, round=round, first=first, side=side, phase=phase, deploy=deploy)
        self._play(lambda node: driver.run_on(game, start(node), self.pace))

    def choose(self, choice: Choice, *, override: bool = False) -> bool:
        game, asked_at = self.session.game, self.session.node

        def overrule() -> None:
            if self.session.game is game and self.session.node == asked_at:
                self.choose(choice, override=True)

        # Passing offers by is no reason to lose sight of the dice before them.
        skipped = list(self.skipped) if choice == PASS and getattr(self.asked, "kind", "") == "rules" else []
        take = partial(driver.take, game, override=override, pace=self.pace, skipped=skipped)
        return self._play(lambda node: take(node, choice), overrule, skipped)

    def choose_if_sure(self, choice: Choice, warning: str) -> None:
        """For a choice that gives something up, which one stray Enter must not take."""
        if self._warned == (self.session.node, choice) and self._banner.isVisible():
            self.choose(choice)
        else:
            self._warned = self.session.node, choice
            self._banner.tell(warning)

    def _forget_warning(self) -> None:
        self._warned = None

    def unit_choice(self) -> int | None:
        """The node at which the acting unit was chosen, if nothing has happened since but choosing."""
        game, asked = self.session.game, self.asked
        if not isinstance(asked, Decision) or asked.kind not in ("move_type", "move", "shoot"):
            return None
        for node in map(game.nodes.__getitem__, islice(game.ancestors(self.session.node), 2)):
            action = node.action
            if not only_a_choice(action, self.session.board):
                return None
            if action.unit == asked.unit:
                return node.parent
        return None

    def choose_again(self) -> None:
        if (node := self.unit_choice()) is not None:
            self.session.take_back(node)
            self.session.select_unit(None)

    def roll(self) -> None:
        self._play(lambda node: driver.roll(self.session.game, node, pace=self.pace))

    def intervene(self, *steps: Step) -> None:
        pace = self.pace if running(self.session.position) else None
        self._play(lambda node: driver.intervene(self.session.game, node, *steps, pace=pace))

    def _play(
        self,
        run: Callable[[int], int],
        overrule: Callable[[], None] | None = None,
        skipped: list[Skipped] | None = None,
    ) -> bool:
        try:
            node = run(self.session.node)
        except IllegalChoice as refusal:
            self._banner.complain(f"Not allowed: {refusal}", *[("Override", overrule)] if overrule else ())
            return False
        except InputError as error:
            self._banner.complain(str(error))
            return False
        self._banner.hide()
        self.session.interrupted.emit()
        self._skipped = node, self.session.game.position(node), skipped or []
        self.session.played(node)
        self.played.emit()
        return True


MENU = "Game/Pace"


def add_pace(actions: Actions, desk: Desk) -> None:
    actions.add(
        Entry("pace.typed", "Type the Dice In", MENU, lambda: desk.set_pace(roll=not desk.pace.roll),
              "Stop at each roll, for dice from a real table", order=12, where=IN_PLAY,
              checked=lambda: not desk.pace.roll),
        Entry("pace.minor", "Ask About Small Choices", MENU,
              lambda: desk.set_pace(defaults=not desk.pace.defaults),
              "Ask which models take wounds and the like, in place of taking the sensible default", order=12,
              where=IN_PLAY, checked=lambda: not desk.pace.defaults),
        Entry("pace.recaps", "Show the Computer's Moves", MENU, lambda: desk.set_recaps(not desk.recaps),
              "Play each of the computer's actions on the table before your next choice", order=12,
              where=IN_PLAY, checked=lambda: desk.recaps),
        Entry("pace.unmute", "Offer All Stratagems Again", MENU, desk.offer_everything,
              "Ask again about the stratagems and rules that you muted or always use", order=12,
              where=IN_PLAY, enabled=lambda: bool(desk.pace.muted or desk.pace.always)),
    )  # fmt: skip
