"""What every view assumes of the enemy: its one line in the status bar, and the one place to change it."""

from collections.abc import Callable

from msgspec.structs import replace
from PySide6.QtCore import QObject, Qt, Signal
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QStatusBar, QToolButton, QWidget

from desktop.shell.actions import IN_40K, Actions, Entry
from desktop.shell.fields import TickList, combo, tick_box
from desktop.shell.layout import DIALOG_MARGIN, Dialog, form_of, row, stack
from desktop.shell.live_query import LiveQuery
from desktop.shell.session import Session
from desktop.shell.widgets import button, label, tip
from desktop.shell.worker import Worker
from rules.core.stored import SIDES, Side, opponent
from rules.w40k.analysis.deployment.what_ifs import what_if
from rules.w40k.analysis.exposure.threat import USUAL, Threat, stated
from rules.w40k.state.position import Position

STARTS = {
    None: "Placed units where they stand, the rest anywhere",
    False: "Every unit where it stands",
    True: "Every unit anywhere that it could set up",
}
MOVES = {"advance": "Any: advance, scout, fall back or arrive", "normal": "A normal move", "none": "None"}
TICKS = {
    "fired": ("After I shoot", "A unit that has fired is not Hidden (13.09)"),
    "screens": ("My models screen charges", "They stay where they are, so a charger must go round them"),
    "run_and_charge": ("Advance, then charge", "Every enemy unit may. One with a rule for that always may"),
}
LINE_PIXELS = 520


class Assumed(QObject):
    changed = Signal()
    """What is assumed, or the side that it is said for."""

    def __init__(self, session: Session[Position]) -> None:
        super().__init__(session)
        self._session = session
        self._reset()
        self.mine: Side = "attacker"
        """The side that the player is planning for."""
        session.opened.connect(self._start_afresh)
        session.side_taken.connect(self.play_as)

    def _start_afresh(self) -> None:
        self.mine = "attacker"
        self.reset()

    def _reset(self) -> None:
        self._threats: dict[Side, Threat] = dict.fromkeys(SIDES, USUAL)

    def reset(self) -> None:
        self._reset()
        self.changed.emit()

    @property
    def side(self) -> Side:
        """The threatened side: that of the selected unit, or else the player's."""
        return self._session.squad.side if self._session.squad else self.mine

    def play_as(self, side: Side) -> None:
        if side != self.mine:
            self.mine = side
            self.changed.emit()

    def against(self, side: Side) -> Threat:
        return self._threats[side]

    def change(self, **changes: object) -> None:
        """Units and rules belong to one army. The rest holds whichever side is threatened."""
        shared = {key: value for key, value in changes.items() if key not in ("units", "spends")}
        for side, threat in self._threats.items():
            self._threats[side] = replace(threat, **(changes if side == self.side else shared))
        self.changed.emit()

    def suppose(self, spend: str) -> None:
        """Or no longer, if it is supposed now."""
        self.change(spends=tuple(sorted({*self.against(self.side).spends} ^ {spend})))


class AssumptionsDialog(Dialog):
    def __init__(self, session: Session[Position], worker: Worker, assumed: Assumed, parent: QWidget) -> None:
        super().__init__(parent, "What is assumed of the enemy")
        self._session, self._assumed = session, assumed
        self._rules = LiveQuery[list[str]](self, worker)
        self.start = combo("A lined-up unit is drawn hollow until a player places it", STARTS)
        self.moves = combo("The most that each enemy unit does before it shoots or charges", MOVES)
        self.start.activated.connect(lambda index: assumed.change(zone=list(STARTS)[index]))
        self.moves.activated.connect(lambda index: assumed.change(move=list(MOVES)[index]))
        self.ticks = {key: tick_box(*words, run=self._setter(key)) for key, words in TICKS.items()}
        self.units = TickList[str]("Tick the units that count")
        self.spends = TickList[str]("Tick a rule to suppose that they use it")
        self.units.changed.connect(self._count_units)
        self.spends.changed.connect(lambda: assumed.change(spends=tuple(sorted(self.spends.ticked))))
        self._spending = label(role="heading")
        stack(
            self,
            label("The maps, the checklist, the suggestion and the sheets all use these.", "muted"),
            form_of(None, ("They start", self.start), ("They move", self.moves)),
            *self.ticks.values(),
            label("Units that count", "heading"),
            self.units,
            self._spending,
            self.spends,
            row(
                button("Reset", "Back to the usual assumptions", assumed.reset),
                button("Close", "", self.accept),
            ),
            margin=DIALOG_MARGIN,
        )
        self.resize(520, 540)
        for signal in (assumed.changed, session.changed, session.selection_changed, self._rules.changed):
            signal.connect(self._refresh)
        session.opened.connect(self.reject)
        self.finished.connect(self._rules.drop)

    def _count_units(self) -> None:
        ids = tuple(self.units.ticked)
        self._assumed.change(units=None if len(ids) == self.units.count() else ids)

    def _setter(self, key: str) -> Callable[[bool], None]:
        return lambda on: self._assumed.change(**{key: on})

    def showEvent(self, event: QShowEvent) -> None:
        self._refresh()

    def _refresh(self) -> None:
        from rules.w40k.analysis.deployment.spending import optional_rules

        if not (self.isVisible() and IN_40K.holds(self._session)):
            return
        position, side = self._session.position, self._assumed.side
        threat = self._assumed.against(side)
        self.start.setCurrentIndex(list(STARTS).index(threat.zone))
        self.moves.setCurrentIndex(list(MOVES).index(threat.move))
        for key, box in self.ticks.items():
            box.setChecked(getattr(threat, key))
        enemies = {unit.id: unit.title for unit in position.army(opponent(side))}
        self.units.show_rows(enemies, enemies if threat.units is None else threat.units)
        self._rules.ask(optional_rules, position, side, replace(threat, spends=(), units=None))
        known = dict.fromkeys((*(self._rules.answer or ()), *threat.spends))
        self.spends.show_rows({each: each for each in known}, threat.spends)
        self._spending.setText("IF THEY SPEND" + " (WORKING…)" * self._rules.busy)


def add_assumptions(
    session: Session[Position], worker: Worker, actions: Actions, status_bar: QStatusBar, parent: QWidget
) -> Assumed:
    assumed, line = Assumed(session), QToolButton()

    def change() -> None:
        shown = (each for each in parent.findChildren(AssumptionsDialog) if each.isVisible())
        dialog = next(shown, None) or AssumptionsDialog(session, worker, assumed, parent)
        dialog.show()
        dialog.raise_()

    def refresh() -> None:
        line.setVisible(IN_40K.holds(session) and session.mode != "review")
        if IN_40K.holds(session):
            text = stated(session.position, assumed.side, assumed.against(assumed.side))
            text = "What if: " * bool(what_if(session.game, session.node)) + text
            short = line.fontMetrics().elidedText(text, Qt.TextElideMode.ElideRight, LINE_PIXELS)
            line.setText(f"{short} ▾".replace("&", "&&"))
            line.setToolTip(tip(f"{text}.\nEvery map and check assumes this. Click to change it."))

    line.setFixedHeight(20)
    line.setStyleSheet("padding: 0 6px")
    line.setFocusPolicy(Qt.FocusPolicy.TabFocus)
    line.clicked.connect(change)
    status_bar.insertWidget(0, line)
    for signal in (assumed.changed, session.changed, session.selection_changed, session.mode_changed):
        signal.connect(refresh)
    actions.add(
        Entry("plan.assume", "Assumptions…", "Plan", change,
              "Change what the maps and the checklist assume of the enemy", order=9, where=IN_40K)
    )  # fmt: skip
    return assumed
