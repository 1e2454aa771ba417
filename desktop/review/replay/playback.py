"""Playing a game back on the table: each action in motion, or a whole phase as one picture."""

from PySide6.QtCore import QObject, QTimer, QVariantAnimation, Signal

from desktop.canvas.sketch import Sketch
from desktop.canvas.terrain import Legend
from desktop.canvas.view import Canvas, Extra, Overlay
from desktop.review.replay.frames import paint_frame
from desktop.shell import theme
from desktop.shell.session import AnySession
from rules.record.node import ROOT
from rules.record.story.chapters import Chapter, chapter_of, phases, turns
from rules.record.story.motion import STRIKE_KEY, STRIKES, Frame, Motion, picture

SPEEDS = (0.5, 1.0, 2.0, 4.0, 8.0)
PICTURE_SECONDS = 2.0


class Playback(QObject):
    """It follows the session's cursor, so a step forward is animated however it was asked for."""

    changed = Signal()

    def __init__(self, session: AnySession, canvas: Canvas) -> None:
        super().__init__(session)
        self._session, self._canvas = session, canvas
        self.playing = self.pictured = False
        self.speed = 1.0
        self.frame: Frame | None = None
        self._motion: Motion | None = None
        self._last = session.node
        self._expected: int | None = None
        self._chapters: tuple[list[int], list[Chapter]] | None = None
        self._animation = QVariantAnimation(self, startValue=0.0, endValue=1.0)
        self._animation.valueChanged.connect(self._show)
        self._animation.finished.connect(self._rest)
        self._pause = QTimer(self, singleShot=True)
        self._pause.timeout.connect(self._advance)
        for signal in (session.edited, session.opened):
            signal.connect(self._forget)
        session.opened.connect(self._reset)
        session.changed.connect(self._follow)
        session.mode_changed.connect(self._stop)
        session.previewing_changed.connect(self._stop)

    def _reset(self) -> None:
        self.pictured, self.speed = False, 1.0

    @property
    def animating(self) -> bool:
        return self._animation.state() == QVariantAnimation.State.Running

    @property
    def line(self) -> list[int]:
        return self._cut()[0]

    @property
    def phases(self) -> list[Chapter]:
        return self._cut()[1]

    def _cut(self) -> tuple[list[int], list[Chapter]]:
        """The line on show changes only with an edit, or when the cursor leaves it or turns off it."""
        session = self._session
        ends = session.node, session.following(session.node) or ROOT
        if self._chapters is None or not all(node in self._chapters[0] for node in ends):
            line = session.line()
            self._chapters = line, phases(self._session.game, line)
        return self._chapters

    def toggle(self) -> None:
        if self.playing:
            self._stop()
            return
        self._session.set_mode("review")
        if self._session.node == self.line[-1]:
            self._session.go_to(self.line[0])
        self.playing = True
        self._advance()

    def set_speed(self, speed: float) -> None:
        self.speed = speed
        self.changed.emit()

    def toggle_picture(self) -> None:
        wanted = not self.pictured
        self._session.set_mode("review")
        self.pictured = wanted
        if wanted:
            self._session.go_to(chapter_of(self.phases, self._session.node).nodes[-1])
        self._stop()

    def skip(self, by: int, whole_turn: bool = False) -> None:
        """To the next or the last phase's start, or to its end while phases are shown as pictures."""
        chapters = turns(self._session.game, self.line) if whole_turn else self.phases
        stops = {chapter.nodes[-1 if self.pictured else 0] for chapter in chapters}
        here = self.line.index(self._session.node)
        ahead = self.line[here + 1 :] if by > 0 else self.line[:here][::-1]
        if ahead:
            self._session.go_to(next((node for node in ahead if node in stops), ahead[-1]))

    def _forget(self) -> None:
        self._chapters, self._last = None, -1

    def _advance(self) -> None:
        self._expected = self._session.following(self._session.node)
        if self._expected is None:
            self._stop()
            return
        if self.pictured:
            self._expected = chapter_of(self.phases, self._expected).nodes[-1]
        self._session.go_to(self._expected)

    def _follow(self) -> None:
        session = self._session
        stepped = session.game.nodes[session.node].parent == self._last
        self.playing = self.playing and session.node == self._expected
        self._last, self._expected = session.node, None
        self._prepare()
        if self._motion and stepped and session.mode == "review":
            self._animation.setDuration(round(1000 * self._motion.seconds / self.speed))
            self._animation.start()
            self._show(0.0)
        else:
            self._rest()
        self.changed.emit()

    def _stop(self) -> None:
        self.playing = False
        self._prepare()
        self._rest()
        self.changed.emit()

    def _prepare(self) -> None:
        self._animation.stop()
        self._pause.stop()
        session = self._session
        self.pictured = self.pictured and session.mode == "review"
        # Outside Review, only what leaves no other trace on the table is drawn: who attacked whom.
        wanted = session.mode == "review" or session.game.nodes[session.node].action.kind in STRIKES
        self._motion = self.frame = None
        if self.pictured:
            nodes = chapter_of(self.phases, session.node).nodes
            self.frame = picture(session.game, nodes[: nodes.index(session.node) + 1])
        elif wanted and not session.previewing:
            self._motion = Motion.of(session.game, session.node)

    def _show(self, progress: float) -> None:
        if self._motion and self.animating:
            self.frame = self._motion.at(progress)
            self._canvas.show_board(self.frame.board)

    def _rest(self) -> None:
        if self._motion:
            self.frame = self._motion.at(1)
        self._canvas.show_board(None)
        if self.playing:
            note = self._session.game.nodes[self._session.node].note
            reading = min(5.0, 1 + len(note) / 30) if note else 0.0
            self._pause.start(
                round(1000 * ((PICTURE_SECONDS if self.pictured else 0.1) + reading) / self.speed)
            )


class Traces(Overlay):
    """The trails, arrows, dice and casualties of the moment on show."""

    def __init__(self, canvas: Canvas, playback: Playback) -> None:
        super().__init__(canvas)
        self._playback = playback

    def extra(self) -> Extra | None:
        return Extra.GHOSTS if self._playback.frame and not self.session.board.status.round else None

    def paint(self, sketch: Sketch) -> None:
        if frame := self._playback.frame:
            paint_frame(sketch, frame)

    def legend(self) -> Legend:
        return [(theme.INK[ink], words) for ink, words in STRIKE_KEY.items() if self._playback.pictured]
