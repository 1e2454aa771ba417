"""The computer as an opponent: it thinks in the worker, and its moves join the game like anyone's."""

from collections.abc import Callable, Sequence
from functools import partial
from itertools import takewhile
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, QSettings, QSignalBlocker, QVariantAnimation, Signal
from PySide6.QtWidgets import QComboBox, QWidget

from desktop.canvas.view import Canvas
from desktop.play.desk import IN_PLAY, Desk
from desktop.play.questions import Onward
from desktop.review.replay.playback import Playback
from desktop.shell.actions import IN_40K, Actions, Entry
from desktop.shell.banner import Banner
from desktop.shell.fields import combo
from desktop.shell.layout import form_of
from desktop.shell.session import Session
from desktop.shell.widgets import label
from desktop.shell.worker import Worker
from rules.core.stored import SIDES, Side, opponent
from rules.record.game import Game
from rules.record.story.motion import Frame, Motion
from rules.w40k.analysis.computer.play import play_side, play_their_turn
from rules.w40k.analysis.deployment.aims import Aims
from rules.w40k.engine.decisions import Decision
from rules.w40k.engine.engine import pending, running
from rules.w40k.state.position import Position

if TYPE_CHECKING:
    from rules.w40k.analysis.deployment.suggestion import Draft

LINGER = 1.6
"""An action stays on show for this many times as long as it moves."""
MOVE_SECONDS = 0.65


class Recap(QObject):
    def __init__(self, session: Session[Position], canvas: Canvas, desk: Desk, playback: Playback) -> None:
        super().__init__(session)
        self._canvas, self._session, self._desk = canvas, session, desk
        self._playback = playback
        self._waiting: list[tuple[int, Motion]] = []
        self._motion: Motion | None = None
        self._animation = QVariantAnimation(self, startValue=0.0, endValue=LINGER)
        self._animation.valueChanged.connect(self._show)
        self._animation.finished.connect(self._next)
        for signal in (session.interrupted, session.edited, session.previewing_changed):
            signal.connect(self.skip)
        session.selection_changed.connect(self.skip)

    def play(self, nodes: Sequence[int]) -> None:
        motions = ((node, Motion.of(self._session.game, node)) for node in nodes)
        self._waiting = [(node, motion) for node, motion in motions if motion.shows]
        if self._waiting:
            self._next()

    def skip(self) -> None:
        if self._motion:
            self._animation.stop()
            self._waiting, self._motion, self._desk.showing = [], None, None
            self._draw(None)
            self._desk.changed.emit()

    def _next(self) -> None:
        if not self._waiting:
            self.skip()
            return
        self._desk.showing, self._motion = self._waiting.pop(0)
        self._desk.changed.emit()
        seconds = self._motion.seconds if self._motion.arrows else MOVE_SECONDS
        self._animation.setDuration(round(1000 * LINGER * seconds / self._playback.speed))
        self._animation.start()
        self._show(0.0)

    def _show(self, progress: float) -> None:
        if self._motion:
            self._draw(self._motion.at(progress))

    def _draw(self, frame: Frame | None) -> None:
        self._playback.frame = frame
        self._canvas.show_board(frame.board if frame else None)


Played = tuple[Game[Position], int]
"""The worker's copy of the game, and the node at which it stopped."""
JOB = "computer"
KNOWS = "The computer uses its army's rules and stratagems, but not their reminders."


class Opponent(QWidget):
    replied = Signal()
    """Its whole turn has been added as a variation, to be stepped through."""

    def __init__(self, worker: Worker, banner: Banner, settings: QSettings, desk: Desk, recap: Recap) -> None:
        super().__init__()
        self._worker, self._banner, self._settings = worker, banner, settings
        self._session, self._desk, self.recap = desk.session, desk, recap
        sides = {None: "Nobody: I play both sides"} | {side: side for side in SIDES}
        self.side = combo(f"Who plays the other side. {KNOWS}", sides, settings.value("play/opponent"))
        levels = {"sparring": "Sparring", "easy": "Easy"}
        self.level = combo("How well the computer plays", levels, settings.value("play/level"))
        self._note = label(KNOWS, "muted")
        self._form = form_of(self, ("Opponent", self.side), ("Level", self.level), self._note)
        self._usual: Side | None = self.side.currentData()
        self._retries: dict[int, Side | None] = {}
        """Who plays the other side from each of these nodes on. The setting holds elsewhere."""
        self.side.currentIndexChanged.connect(self._change_sides)
        self.level.currentIndexChanged.connect(
            lambda: settings.setValue("play/level", self.level.currentData())
        )
        desk.set_pace(computer=self.side.currentData())
        desk.played.connect(self.think)
        desk.changed.connect(self._refresh)
        self._session.changed.connect(lambda: worker.cancel(JOB))
        self._session.opened.connect(self._retries.clear)
        self._session.changed.connect(self._follow_cursor)
        self._session.side_taken.connect(self._leave_side)
        worker.changed.connect(self._follow_worker)

    @property
    def to_decide(self) -> bool:
        asked = self._desk.asked
        return isinstance(asked, Decision) and asked.side == self.side.currentData()

    def _refresh(self) -> None:
        for index, side in enumerate(SIDES, 1):
            self.side.setItemText(index, f"Computer: {self._session.board.names[side]}")
        self._form.setRowVisible(self.level, self.side.currentData() is not None)
        self._form.setRowVisible(self._note, self.side.currentData() is not None)

    def stand_in(self, start: int, side: Side) -> None:
        """Has the computer play this side, in this variation alone."""
        self._retries[start] = side
        self._follow_cursor()

    def _retry(self) -> int | None:
        line = self._session.game.ancestors(self._session.node) if self._retries else ()
        return next((node for node in line if node in self._retries), None)

    def _follow_cursor(self) -> None:
        side = self._usual if (start := self._retry()) is None else self._retries[start]
        if side != self.side.currentData():
            with QSignalBlocker(self.side):
                self.side.setCurrentIndex((None, *SIDES).index(side))
            self._desk.set_pace(computer=side)
            self._desk.changed.emit()

    def _change_sides(self) -> None:
        if (start := self._retry()) is None:
            self._usual = self.side.currentData()
            self._settings.setValue("play/opponent", self._usual or "")
        else:
            self._retries[start] = self.side.currentData()
        self._desk.set_pace(computer=self.side.currentData())
        self._worker.cancel(JOB)
        self.think()
        if self._desk.asked:
            self._desk.changed.emit()

    def _leave_side(self, taken: Side) -> None:
        if self.side.currentData() == taken:
            self.side.setCurrentIndex(self.side.findData(opponent(taken)))

    def deploy_then(self, begin: Callable[[], object]) -> None:
        """A line-up is no deployment, so the computer first sets up what no player has placed.

        A retry keeps the table of its game.
        """
        from rules.w40k.analysis.deployment.replies import reply

        def done(found: "Draft") -> None:
            self._session.commit(found.action, found.position)
            begin()

        side, position = self.side.currentData(), self._session.position
        lined_up = side and any(unit.provisional and not unit.pinned for unit in position.on_table(side))
        if lined_up and not position.turn.round and self._retry() is None:
            self._worker.run(
                JOB, reply, position, opponent(side), Aims(tolerance=self._session.tolerance), done=done,
                label="The computer deploys", progress=True,
            )  # fmt: skip
        else:
            begin()

    def think(self) -> None:
        if self.to_decide:
            self._run(play_side, self.side.currentData(), self._desk.pace, done=self._show)
        self._refresh()

    def waiting(self) -> Onward:
        """What to offer where Undo or the timeline has stopped at one of the computer's choices."""
        on = "Let the computer go on", "It is the computer's choice here (Enter)", self.think
        back = "Back to my last choice", "Take back all that it has done since, and that choice"
        return Onward(on, (*back, self._take_back))

    def _take_back(self) -> None:
        game = self._session.game
        for node in game.ancestors(self._session.node):
            asked = pending(position) if running(position := game.position(node)) else None
            if not asked or (
                isinstance(asked, Decision)
                and asked.side != self.side.currentData()
                and not (asked.routine or (asked.minor and self._desk.pace.defaults))
            ):
                self._session.take_back(node)
                return

    def their_turn(self) -> None:
        """The selected unit's side is taken to be the player's own."""
        squad = self._session.squad
        side: Side | None = opponent(squad.side) if squad else self.side.currentData()
        if side:
            self._their_turn(side)
        else:
            names = self._session.board.names
            self._banner.tell("Whose turn?", *((names[s][:24], partial(self._their_turn, s)) for s in SIDES))

    def _their_turn(self, side: Side) -> None:
        def show(result: Played) -> None:
            self._session.explored(self._join(result))
            self.replied.emit()
            self._banner.tell(f"Their turn is a variation: Left and Right step through it. {KNOWS}")

        self._run(play_their_turn, side, done=show)

    def _run(
        self, function: Callable[..., Played], side: Side, *more: object, done: Callable[[Played], object]
    ) -> None:
        game, node, level = self._session.game, self._session.node, self.level.currentData()
        self._worker.run(JOB, function, game, node, side, level, *more, done=done, label="Computer's turn")

    def _follow_worker(self) -> None:
        if self._desk.thinking != (JOB in self._worker.jobs):
            self._desk.thinking = not self._desk.thinking
            self._desk.changed.emit()

    def _show(self, result: Played) -> None:
        start = self._session.node
        self._session.played(self._join(result))
        self._session.select_unit(None)
        if self._desk.recaps and self._session.mode == "play":
            line = takewhile(lambda node: node != start, self._session.game.ancestors(self._session.node))
            self.recap.play(list(line)[::-1])
        if self._desk.showing is None:
            self._session.select_unit(getattr(self._desk.asked, "unit", ""))

    def _join(self, result: Played) -> int:
        played, end = result
        game = self._session.game
        for node in reversed([node for node in played.ancestors(end) if node not in game.nodes]):
            game.attach(played.nodes[node])
        self._session.interrupted.emit()
        return end


def add_opponent(session: Session[Position], actions: Actions, made: Opponent) -> None:
    actions.add(
        Entry("play.their_turn", "Play Their Turn", "Game", made.their_turn,
              "The computer answers this table with a variation, to show how it would be punished",
              ("Ctrl+Return",), "robot-outline", 2, where=IN_40K,
              enabled=lambda: not session.board.status.finished)
    )  # fmt: skip
    choices = (
        (made.side, 0, "nobody", "Nobody", "Play both sides yourself"),
        (made.side, 1, "attacker", "Computer as the Attacker (Orange)", KNOWS),
        (made.side, 2, "defender", "Computer as the Defender (Blue)", KNOWS),
        (made.level, 0, "sparring", "Sparring", "The computer weighs each trade"),
        (made.level, 1, "easy", "Easy", "The computer heads for objectives and attacks what it can"),
    )
    for box, index, name, text, tip in choices:
        actions.add(
            Entry(f"opponent.{name}", text, "Game/Opponent", partial(box.setCurrentIndex, index), tip,
                  order=12 if box is made.side else 22, where=IN_PLAY, checked=partial(_is_at, box, index))
        )  # fmt: skip


def _is_at(box: QComboBox, index: int) -> bool:
    return box.currentIndex() == index
