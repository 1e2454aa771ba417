"""The turn tracker: where the battle stands, what is pending and for whom, and what just happened."""

from collections.abc import Collection
from functools import lru_cache

import shapely
from PySide6.QtCore import QEvent, QObject, Qt, Signal
from PySide6.QtGui import QPainterPath, QResizeEvent, QShowEvent
from PySide6.QtWidgets import QScrollArea, QWidget

from desktop.canvas.sketch import Sketch, region_path
from desktop.canvas.view import Canvas, Overlay
from desktop.plan.warming import Warming
from desktop.play.choices import Choices
from desktop.play.desk import IN_PLAY, Answering, Desk
from desktop.play.head import TrackerHead
from desktop.play.mechanics import Mechanics
from desktop.play.offers import OfferList
from desktop.play.opponent import Opponent
from desktop.play.options import END_KEY, OptionList, can_act, ending, ways_out
from desktop.play.questions import DiceEntry, Onward, Start
from desktop.play.recent import Recent, briefly
from desktop.shell import theme
from desktop.shell.actions import Actions, Entry
from desktop.shell.layout import stack
from desktop.shell.panels import Panels
from desktop.shell.roster import RosterList
from desktop.shell.widgets import RulingLabel, label, linked
from desktop.shell.worker import Worker
from rules.core.pieces import Piece
from rules.core.stored import opponent as other_side
from rules.w40k.engine.decisions import DONE, BattleOver, Decision, DiceToRoll

MARGIN, SPACING = 10, 6
LOG_PIXELS = {"shoot": 0, "fight": 0, "move_type": 0, "select_move": 110}
USUAL_LOG, LEAST_QUESTION, LEAST_OFFERS = 170, 150, 110
"""Pixels that each keeps, where the panel is too short for them all."""


class _Area(QScrollArea):
    """Its scroll bar takes the margin, so that the words never wrap anew as it comes and goes."""

    outgrown = Signal()

    def __init__(self, *widgets: QWidget) -> None:
        super().__init__()
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.column = stack(holder := QWidget(), *widgets, spacing=4)
        self.setWidget(holder)
        self._holder = holder

    def _needed(self, width: int) -> int:
        column = self.column
        return max(
            0, column.heightForWidth(width) if column.hasHeightForWidth() else column.sizeHint().height()
        )

    def fill_width(self, width: int) -> int:
        """Returns the height that it needs."""
        self._holder.setFixedSize(width, self._needed(width))
        self.column.activate()
        return self._holder.height()

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        asks = event.type() == QEvent.Type.LayoutRequest and watched is self.widget()
        if asks and self._needed(self._holder.width()) != self._holder.height():
            self.outgrown.emit()
        return super().eventFilter(watched, event)


class Tracker(QWidget):
    def __init__(
        self,
        worker: Worker,
        canvas: Canvas,
        roster: RosterList,
        desk: Desk,
        opponent: Opponent,
        warming: Warming,
    ) -> None:
        super().__init__()
        session = desk.session
        self._canvas, self._roster, self._session, self._desk = canvas, roster, session, desk
        self.standing, self._prompt = TrackerHead(session), RulingLabel(session)
        self.recent, self._opponent, self.mechanics = Recent(session), opponent, Mechanics(desk)
        self._warming = warming
        self.question: Answering | None = None
        self._decision: Decision | None = None
        """The one that the player is being asked."""
        self.options, self.offers, self._ways_out = (
            OptionList(desk, worker),
            OfferList(desk),
            Choices(session),
        )
        self._asking, self._offering = _Area(opponent), _Area(self.offers)
        self._title = label("Just now", "heading", style=f"border-top: 1px solid {theme.LINE}")
        self._head = self.standing, self.mechanics, self._prompt
        for part in (*self._head, self._asking, self._ways_out, self._offering, self._title, self.recent):
            part.setParent(self)
        self.setMinimumHeight(320)
        self.setAutoFillBackground(True)  # So that nothing behind it is painted again.
        for area in (self._asking, self._offering):
            area.outgrown.connect(self._arrange)
        self.options.weighed.connect(self._follow_options)
        desk.changed.connect(self.refresh)
        for signal in (warming.changed, warming.ticked):
            signal.connect(lambda: self.refresh() if desk.thinking else None)
        desk.played.connect(self._select_acting_unit)
        session.selection_changed.connect(self._follow_selection)

    def refresh(self) -> None:
        session, desk, asked = self._session, self._desk, self._desk.asked
        self._decision = None
        if not IN_PLAY.holds(session):
            self._ask(None)
            self._roster.set_badges("play", {})
            return
        node = session.node if desk.showing is None else desk.showing
        position = session.game.position(node)
        board = session.board if node == session.node else session.game.ruleset.board(position)
        mine = other_side(desk.pace.computer) if desk.pace.computer else position.turn.side
        self.standing.show_for(board, position, mine)
        self.mechanics.show_for(position)
        self._prompt.setText(self._prompt_for(asked))
        self._ask(self._question_for(asked))
        if not self._decision:
            self.offers.put([])
        self._show_ways_out()
        self._opponent.setVisible(isinstance(self.question, Start))
        self._roster.set_badges("play", dict.fromkeys(can_act(asked), ("can act", theme.ACCENT)))
        self.recent.show_up_to(node)
        self._arrange()

    def _question_for(self, asked: Decision | DiceToRoll | BattleOver | None) -> Answering | None:
        desk = self._desk
        if desk.showing is not None:
            return Onward(("Skip", "Go straight to your next choice (Enter)", self._opponent.recap.skip))
        if self._opponent.to_decide:
            return self._opponent.waiting()
        if isinstance(asked, DiceToRoll):
            return DiceEntry(desk, asked)
        if not isinstance(asked, Decision):
            earlier = self.question if isinstance(self.question, Start) else None
            return None if asked or desk.thinking else Start(desk, self._opponent.deploy_then, earlier)
        self._decision = asked
        self.offers.pose(asked)
        if self.offers.stops:
            return self.offers
        if editor := next(filter(None, (make(asked) for make in desk.editors)), None):
            return editor
        self.options.pose(asked)
        return self.options

    def _ask(self, question: Answering | None) -> None:
        last, self.question = self.question, question
        if last and last not in (question, self.offers):
            last.hide()
            if not last.lasting:
                self._asking.column.removeWidget(last)
                last.deleteLater()
        if question:
            if question.parent() is None:
                self._asking.column.addWidget(question)
            question.show()
            typing = isinstance(question, DiceEntry) and not self._desk.pace.roll
            (question if typing else self._canvas).setFocus()
        for area in (self._asking, self._offering):
            area.verticalScrollBar().setValue(0)

    def _show_ways_out(self) -> None:
        preferred = self.options.preferred if self.question is self.options else None
        self._ways_out.put(ways_out(self._desk, self._decision, preferred) if self._decision else [])

    def _arrange(self) -> None:
        """Each part gets the height that it needs, or else scrolls. The account gets the rest."""
        width, top = self.width() - 2 * MARGIN, SPACING

        def place(part: QWidget, height: int, extra: int = 0) -> None:
            nonlocal top
            part.setGeometry(MARGIN, top, width + extra, height)
            top += height + SPACING * bool(height)

        for part in self._head:
            place(part, 0 if part.isHidden() else part.heightForWidth(width))
        question, offers = self._asking.fill_width(width), self._offering.fill_width(width)
        ways = self._ways_out.heightForWidth(width)
        free = self.height() - top - ways - 3 * SPACING
        log = LOG_PIXELS.get(self._decision.kind if self._decision else "", USUAL_LOG)
        room = max(free - log, min(free, min(question, LEAST_QUESTION) + min(offers, LEAST_OFFERS)))
        offers = min(
            offers, max(room - question, min(LEAST_OFFERS, room // 2), room - LEAST_QUESTION * 3 // 2)
        )
        for area, height in ((self._asking, min(question, room - offers)), (self._offering, offers)):
            area.setVisible(height > 0)
            place(area, max(0, height), MARGIN)
            if area is self._asking:
                place(self._ways_out, ways)
        title = self._title.sizeHint().height()
        told = self.height() - top - title
        self._title.setVisible(told >= 30)
        self.recent.setVisible(told >= 30)
        self._title.setGeometry(MARGIN, top, width, title)
        self.recent.setGeometry(0, top + title, self.width(), max(0, told))

    def event(self, event: QEvent) -> bool:
        """A part of the head knows its new height only once Qt has laid it out."""
        if event.type() == QEvent.Type.LayoutRequest:
            shown = (part for part in self._head if not part.isHidden())
            if any(part.heightForWidth(part.width()) != part.height() for part in shown):
                self._arrange()
        return super().event(event)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._arrange()

    def showEvent(self, event: QShowEvent) -> None:
        self._arrange()

    def _prompt_for(self, asked: Decision | DiceToRoll | BattleOver | None) -> str:
        def large(text: str) -> str:
            pixels = 15 if len(text) < 80 else 13
            return f'<span style="font-size:{pixels}px; font-weight:600">{linked(text)}</span>'

        if isinstance(asked, BattleOver):
            return large(asked.text)
        if self._desk.showing is not None:
            return large("The computer has played")
        if self._desk.thinking:
            return self._warming.notice() or large("The computer is thinking…")
        if asked is None:
            return large("Play by the rules from this table")
        board = self._session.board
        who = linked(board.names[asked.side], theme.SIDE[asked.side])
        if computer := self._opponent.side.currentData():
            who += linked(" · the computer" if asked.side == computer else " · you", theme.MUTED)
        rule = linked(f" ({asked.rule})", theme.MUTED) if asked.rule else ""
        lines = [f'<span style="font-size:11px">{who}{rule}</span>', large(briefly(asked.prompt, board))]
        if isinstance(asked, DiceToRoll):
            lines += map(linked, filter(None, (f"Needs {asked.need}+" * bool(asked.need), asked.why)))
        return "<br>".join(lines)

    def _select_acting_unit(self) -> None:
        """The unit that has just acted is let go, so that Enter does not pick it again."""
        acting = getattr(self._desk.asked, "unit", "")
        if acting != self._session.unit_id:
            self._session.select_unit(acting)

    def _follow_selection(self) -> None:
        asked = self._decision
        if asked is None or asked is not self._desk.asked:
            return
        self.offers.fill()
        if self.question is self.options and any(option.unit for option in asked.options):
            self.options.pose(asked)
            self._asking.verticalScrollBar().setValue(0)
            self._follow_options()

    def _follow_options(self) -> None:
        self._show_ways_out()
        self._arrange()

    def confirm(self) -> None:
        if self.question:
            self.question.confirm()


@lru_cache(maxsize=128)
def _fence(pieces: tuple[Piece, ...]) -> QPainterPath:
    corners = shapely.multipoints([corner for piece in pieces for corner in piece.base.ring])
    return region_path(corners.convex_hull.buffer(0.3, 2).simplify(0.04))


class Choosable(Overlay):
    """A broken line round each unit that can still act, and a name on the one that Enter takes."""

    where, exported = IN_PLAY, False

    def __init__(self, canvas: Canvas, desk: Desk, tracker: Tracker) -> None:
        super().__init__(canvas)
        self._desk, self._tracker = desk, tracker
        desk.changed.connect(self.update)

    def named(self) -> Collection[str]:
        return can_act(self._desk.asked) & {self._tracker.options.preferred.unit}

    def paint(self, sketch: Sketch) -> None:
        units = can_act(self._desk.asked)
        for squad in self.session.settled_board.squads:
            if squad.id in units and squad.pieces:
                sketch.draw(_fence(squad.pieces), line=theme.ACCENT, dashed=True)


def add_tracker(canvas: Canvas, actions: Actions, panels: Panels, desk: Desk, tracker: Tracker) -> None:
    panels.add("Play", tracker, "The turn tracker", 0, IN_PLAY)
    canvas.add_overlay(Choosable(canvas, desk, tracker))
    actions.add(
        Entry("play.confirm", "Take the Highlighted Choice", "Game", tracker.confirm,
              "Take the tracker's highlighted choice", ("Return", "Enter"), order=1, where=IN_PLAY,
              enabled=lambda: not isinstance(tracker.question, DiceEntry) or not tracker.question.hasFocus()),
        Entry("play.end_phase", "End the Phase", "Game", lambda: desk.choose(DONE),
              "End the phase, though units can still act", (END_KEY,), order=1, where=IN_PLAY,
              enabled=lambda: ending(desk.asked) is not None),
    )  # fmt: skip
    for name in ("play.confirm", "play.end_phase"):
        actions[name].setAutoRepeat(False)
