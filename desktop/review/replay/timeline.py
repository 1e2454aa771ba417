"""The strip along the bottom: where the game stands, the replay's buttons, and the track to scrub along."""

import html
from functools import partial
from itertools import groupby
from typing import TYPE_CHECKING

from PySide6.QtCore import QEvent, QPointF, QRectF, Qt
from PySide6.QtGui import QFontMetrics, QHelpEvent, QMouseEvent, QPainter, QPaintEvent, QPen, QPixmap
from PySide6.QtWidgets import QComboBox, QLabel, QSizePolicy, QToolTip, QWidget

from desktop.canvas.sketch import clear_pixmap, polygon_of
from desktop.canvas.view import Canvas
from desktop.review.coach.coach import Coach
from desktop.review.replay.playback import SPEEDS, Playback, Traces
from desktop.shell import theme
from desktop.shell.actions import Actions, Entry
from desktop.shell.fields import tipped
from desktop.shell.layout import Strip, add_widgets
from desktop.shell.session import AnySession
from desktop.shell.widgets import action_button, icon_button, tip, write
from rules.core.stored import SIDES
from rules.record.story.chapters import Chapter, chapter_of
from rules.record.story.log import keeps_score
from rules.record.variations import name_of, variation_start

if TYPE_CHECKING:
    from rules.w40k.analysis.review.summary import ToldMistake

PHASE_TINTS = (0.42, 0.3)
EDGE = 6
BAR = (6.0, 15.0)
"""Its top and its height."""
REACH = 8
FLAG = 5
"""Half the width of a mistake's mark."""
WIDEST_STATUS = "Round 5 · Movement   VP 100–100  CP 10–10"
"""Fixed, so that the track stays still under the pointer."""


class Track(QWidget):
    def __init__(self, session: AnySession, playback: Playback, coach: Coach) -> None:
        super().__init__()
        self._session, self._playback, self._coach = session, playback, coach
        self._scrubbing = False
        self._drawn: list[Chapter] = []
        self._picture = QPixmap()
        self.setFixedHeight(29)
        self.setMinimumWidth(160)
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Fixed)
        self.setCursor(Qt.CursorShape.PointingHandCursor)
        self.setAccessibleName("Timeline")
        self.setToolTip("Click or drag to move through the game")
        playback.changed.connect(self.update)
        coach.changed.connect(self.update)

    def x_of(self, step: float) -> float:
        """Each step has an equal slot. This gives the middle of one."""
        return EDGE + (self.width() - 2 * EDGE) * (step + 0.5) / len(self._playback.line)

    def _node_at(self, x: float) -> int:
        line = self._playback.line
        step = int((x - EDGE) / (self.width() - 2 * EDGE) * len(line))
        return line[min(max(step, 0), len(line) - 1)]

    def _forks(self) -> list[tuple[float, list[int]]]:
        """Where other lines leave this one, and their first nodes."""
        line, children = self._playback.line, self._session.game.children
        return [
            (self.x_of(step + 0.5), [child for child in children(node) if child != line[step + 1]])
            for step, node in enumerate(line)
            if len(children(node)) > 1
        ]

    def _fork_at(self, spot: QPointF) -> list[int]:
        near = [(abs(x - spot.x()), nodes) for x, nodes in self._forks() if abs(x - spot.x()) <= REACH]
        return min(near)[1] if near and spot.y() > sum(BAR) else []

    def _mistakes(self) -> "list[tuple[float, ToldMistake]]":
        steps = {node: step for step, node in enumerate(self._playback.line)}
        on_line = (each for each in self._coach.mistakes if each.mistake.node in steps)
        return [(self.x_of(steps[each.mistake.node]), each) for each in on_line]

    def _mistake_at(self, spot: QPointF) -> "ToldMistake | None":
        near = [
            (x, each) for x, each in self._mistakes() if abs(x - spot.x()) <= FLAG and spot.y() <= BAR[0] + 3
        ]
        return min(near, key=lambda each: abs(each[0] - spot.x()))[1] if near else None

    def paintEvent(self, event: QPaintEvent) -> None:
        phases, size = self._playback.phases, self.size() * self.devicePixelRatioF()
        if phases is not self._drawn or self._picture.size() != size:
            self._drawn, self._picture = phases, clear_pixmap(self.size(), self.devicePixelRatioF())
            self._paint_line()
        with QPainter(self) as painter:
            painter.drawPixmap(0, 0, self._picture)
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(theme.colour(theme.BACKDROP))
            painter.setBrush(theme.colour(theme.DANGER))
            for x, _ in self._mistakes():
                painter.drawPolygon(polygon_of([(x - FLAG, 0), (x + FLAG, 0), (x, BAR[0] + 3)]))
            painter.setBrush(theme.colour(theme.TEXT))
            x = self.x_of(self._playback.line.index(self._session.node))
            painter.drawRoundedRect(QRectF(x - 2.5, BAR[0] - 3, 5, BAR[1] + 6), 2, 2)

    def _paint_line(self) -> None:
        game, line, (top, height) = self._session.game, self._playback.line, BAR
        with QPainter(self._picture) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            self._paint_chapters(painter)
            painter.setBrush(theme.colour(theme.TEXT))
            for step, node in enumerate(map(game.nodes.__getitem__, line)):
                if not (node.conflicts or node.note or node.marks):
                    continue
                x = self.x_of(step)
                if node.conflicts:
                    painter.setPen(QPen(theme.colour(theme.FAULT), 1.6))
                    for way in (2.5, -2.5):
                        painter.drawLine(QPointF(x - way, 0.5), QPointF(x + way, 5.5))
                else:
                    painter.setPen(Qt.PenStyle.NoPen)
                    painter.drawEllipse(QPointF(x, 3), 2.6, 2.6)
            painter.setPen(QPen(theme.colour(theme.ACCENT), 2))
            foot = top + height
            for x, _ in self._forks():
                painter.drawPolyline(
                    polygon_of([(x, foot), (x, foot + 4), (x + 3, foot + 7), (x + 8, foot + 7)])
                )
            if start := variation_start(game, line[-1]):
                left = self.x_of(line.index(start) - 0.5)
                painter.drawLine(QPointF(left, foot + 1), QPointF(self.width() - EDGE, foot + 1))

    def _paint_chapters(self, painter: QPainter) -> None:
        step, (top, height) = -0.5, BAR
        painter.setFont(theme.font(11, bold=True))
        for (number, side), phases in groupby(self._playback.phases, lambda phase: (phase.round, phase.side)):
            left = self.x_of(step)
            for index, phase in enumerate(phases):
                start, step = self.x_of(step), step + len(phase.nodes)
                tint = theme.colour(theme.SIDE[side] if side else theme.MUTED, PHASE_TINTS[index % 2])
                painter.fillRect(QRectF(start, top, self.x_of(step) - start, height), tint)
            painter.fillRect(QRectF(left - 1, top, 2, height), theme.colour(theme.PANEL))
            room = QRectF(left + 5, top, self.x_of(step) - left - 6, height)
            names = (
                (f"Round {number}", f"R{number}", str(number)) if number else ("Before the battle", "Set-up")
            )
            fitting = (
                name for name in names if painter.fontMetrics().horizontalAdvance(name) <= room.width()
            )
            write(painter, room, next(fitting, ""), theme.TEXT)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        others, told = self._fork_at(event.position()), self._mistake_at(event.position())
        self._scrubbing = not (others or told)
        if told:
            self._coach.choose(told.mistake)
        elif others:
            # Clicking a fork again goes on to its next line.
            self._session.go_to(next((node for node in others if node > self._session.node), others[0]))
        self.mouseMoveEvent(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self._scrubbing:
            self._session.go_to(self._node_at(event.position().x()))

    def event(self, event: QEvent) -> bool:
        if event.type() == QEvent.Type.ToolTip and isinstance(event, QHelpEvent):
            QToolTip.showText(event.globalPos(), tip(self._about(QPointF(event.pos()))), self)
            return True
        return super().event(event)

    def _about(self, spot: QPointF) -> str:
        nodes = self._session.game.nodes
        if told := self._mistake_at(spot):
            return f"{told.when}, {told.cost}\n{told.did}"
        if others := self._fork_at(spot):
            return "\n".join(f"Other line: {name_of(nodes[node])}" for node in others)
        node = nodes[self._node_at(spot.x())]
        title = chapter_of(self._playback.phases, node.id).title(self._session.board.names)
        return "\n".join(filter(None, (title, node.action.text, node.note[:300], *node.conflicts)))


class Timeline(Strip):
    def __init__(self, session: AnySession, actions: Actions, playback: Playback, coach: Coach) -> None:
        super().__init__()
        self._session, self._actions, self._playback = session, actions, playback
        self.status = QLabel(textFormat=Qt.TextFormat.RichText)
        self.status.setFixedWidth(QFontMetrics(theme.font(12, bold=True)).horizontalAdvance(WIDEST_STATUS))
        self.setMinimumWidth(800)  # On a narrow screen its buttons give way, not the window.
        self.row.setContentsMargins(10, 0, 8, 0)
        self.setStyleSheet(f"{self.styleSheet()} * {{ font-size: 12px }} QToolButton {{ padding: 2px 4px }}")
        self.track = Track(session, playback, coach)
        self.speed = tipped(QComboBox(), "How fast the replay runs (, and .)")
        self.speed.addItems([f"{speed:g}×" for speed in SPEEDS])
        self.speed.activated.connect(lambda index: playback.set_speed(SPEEDS[index]))
        self._icons = {False: theme.icon("play"), True: theme.icon("pause")}
        self._shown_playing = False
        self.row.addWidget(self.status)
        self.line = QLabel(textFormat=Qt.TextFormat.RichText)
        self.line.setMinimumWidth(70)
        promote = actions["line.promote"]
        self._ways_back = (
            action_button(actions["line.main"], "keyboard-return", "Back to main"),
            icon_button("Make main", theme.icon("arrow-up-bold"), promote.trigger, promote.toolTip()),
        )
        add_widgets(self.row, self.line, *self._ways_back)
        for name, icon in (
            ("replay.back_phase", "rewind"),
            ("step.back", "skip-previous"),
            ("replay.play", "play"),
            ("step.forward", "skip-next"),
            ("replay.on_phase", "fast-forward"),
        ):
            self.row.addWidget(action_button(actions[name], icon))
        self.row.addWidget(self.track, 1)
        self.row.addWidget(self.speed)
        self.row.addWidget(action_button(actions["replay.picture"], "arrow-decision-outline", "Arrows"))
        self.record = action_button(actions["record"], "record-circle-outline", "Record")
        self.row.addWidget(self.record)
        actions["record"].visibleChanged.connect(self._offer_record)
        playback.changed.connect(self._refresh)
        for signal in (session.changed, session.mode_changed):
            signal.connect(self._appear)
        self.hide()

    def _appear(self) -> None:
        """A plan has no time in it, so until there is a battle the table gets the room."""
        session, game = self._session, self._session.game
        self.setVisible(session.mode != "plan" or game.in_battle(session.node) or game.in_battle(game.end))

    def _offer_record(self) -> None:
        self.record.setVisible(self._actions["record"].isVisible())

    def _show_line(self) -> None:
        session = self._session
        main = session.on_main_line
        words = "Variation" if not main else "Main line" if session.at_line_end else "Earlier"
        tint = theme.MUTED if words == "Main line" else theme.ACCENT
        self.line.setText(f'<b style="color:{tint}">{words}</b>')
        self.line.setToolTip(
            "The main line is the real game: the one that is scored, replayed and reopened. "
            "A move at an earlier moment starts a variation"
        )
        for each in self._ways_back:
            each.setVisible(not main)

    def _refresh(self) -> None:
        self._show_line()
        board, playback = self._session.settled_board, self._playback
        status = board.status
        when = f"Round {status.round} · {status.phase}" if status.round else status.phase
        tint = theme.SIDE[status.side] if status.round and not status.finished else theme.TEXT
        figures = [
            f'<span style="color:{theme.MUTED}">{name}</span> '
            + "–".join(f'<b style="color:{theme.SIDE[side]}">{value.of(side)}</b>' for side in SIDES)
            for name, value in (("VP", status.vp), ("CP", status.cp))
            if value is not None and keeps_score(status)
        ]
        heading = "The battle is over" if status.finished else html.escape(when)
        self.status.setText(f'<b style="color:{tint}">{heading}</b> &nbsp; {" &nbsp;".join(figures)}')
        turn = f"\nThe turn of {board.names[status.side]}" if status.round else ""
        self.status.setToolTip(tip(" – ".join(board.names[side] for side in SIDES) + turn))
        self.speed.setCurrentIndex(SPEEDS.index(playback.speed))
        if playback.playing != self._shown_playing:
            self._shown_playing = playback.playing
            self._actions["replay.play"].setIcon(self._icons[playback.playing])
        self._actions["replay.picture"].setChecked(playback.pictured)


def add_replay(canvas: Canvas, actions: Actions, playback: Playback) -> None:
    canvas.add_overlay(Traces(canvas, playback))

    def faster(by: int) -> None:
        playback.set_speed(SPEEDS[min(max(SPEEDS.index(playback.speed) + by, 0), len(SPEEDS) - 1)])

    for name, text, key, by, whole_turn in (
        ("back_phase", "Previous Phase", "Shift+Left", -1, False),
        ("on_phase", "Next Phase", "Shift+Right", 1, False),
        ("back_turn", "Previous Turn", "Ctrl+Left", -1, True),
        ("on_turn", "Next Turn", "Ctrl+Right", 1, True),
    ):
        run = partial(playback.skip, by, whole_turn)
        actions.add(Entry(f"replay.{name}", text, "Game/Go To", run, text.capitalize(), (key,), order=31))
    actions.add(
        Entry("replay.play", "Play or Pause", "Game/Replay", playback.toggle, "Replay the game", ("K",),
              order=32),
        Entry("replay.slower", "Slower", "Game/Replay", partial(faster, -1), "Replay slower", (",",),
              order=32),
        Entry("replay.faster", "Faster", "Game/Replay", partial(faster, 1), "Replay faster", (".",),
              order=32),
        Entry("replay.picture", "Whole Phase with Arrows", "Game/Replay", playback.toggle_picture,
              "Show each phase as one picture with arrows", ("Shift+K",), order=32,
              checked=lambda: playback.pictured),
    )  # fmt: skip
