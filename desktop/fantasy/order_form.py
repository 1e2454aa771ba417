"""The tracker's form for one unit's shot: its target, aim and guess, and the odds."""

from collections.abc import Iterable, Iterator

import shapely
from PySide6.QtCore import QEvent, Signal
from PySide6.QtGui import QKeyEvent, QKeySequence
from PySide6.QtWidgets import QDoubleSpinBox, QSpinBox, QWidget

from desktop.canvas.point_tool import PointTool
from desktop.canvas.view import Canvas
from desktop.plan.odds.chart import OddsChart
from desktop.shell import theme
from desktop.shell.fields import combo, fill, tick_box, tipped
from desktop.shell.layout import add_rows, form_of, row
from desktop.shell.session import Session
from desktop.shell.widgets import button, label
from geometry.shapes import Point
from geometry.sweeps import turn_between
from rules.core.pieces import Mark
from rules.core.stored import InputError
from rules.core.terrain import outline_of, table_region
from rules.fantasy import artillery, odds, phase, templates, volley
from rules.fantasy.odds import mean, template_odds
from rules.fantasy.phase import Order
from rules.fantasy.position import GUESSED, Kind, Model, Position, Unit
from rules.fantasy.reports import outlook
from rules.fantasy.sight import FAR
from rules.fantasy.templates import along, bearing


class GuessBox(QDoubleSpinBox):
    """It takes the keyboard unasked, so it leaves Undo to the game."""

    def event(self, event: QEvent) -> bool:
        if isinstance(event, QKeyEvent) and event.matches(QKeySequence.StandardKey.Undo):
            event.ignore()
            return False
        return super().event(event)


class OrderForm(QWidget):
    changed = Signal()

    def __init__(self, session: Session[Position], canvas: Canvas) -> None:
        super().__init__()
        self._canvas = canvas
        self._position: Position = session.position
        self._unit = Unit("-", "attacker", ())
        self._kind: Kind = "missile"
        self._locked = False
        self._drafts: dict[object, tuple[Order, Position]] = {}
        """What was filled in for each shot, and on which table, so that no refresh changes it."""
        session.opened.connect(self._forget)
        self.headline = label(role="title")
        self.target = combo("The unit to shoot at. You can also click it on the table")
        self.second = combo("Allowed if no one target suits every shooter, or if either is a single model")
        self.most = tipped(QSpinBox(minimum=1, suffix=" at the first"), "How many shoot at the first target")
        self.twice = tick_box("Fire twice", "Two shots each, at a penalty to hit", True)
        self.aim = QDoubleSpinBox(maximum=359.99, decimals=2, suffix="°")
        self.aim.setWrapping(True)
        self.aim.setToolTip("Degrees clockwise from the table's +x")
        self.guess = tipped(GuessBox(maximum=999, decimals=2, suffix='"'), "The range, unmeasured")
        self.aiming = row(self.aim, button("Point…", "Aim by clicking on the table", self._point))
        self.summary, self.chart = label(), OddsChart(96)
        self._form = form_of(self, self.headline, ("Target", self.target), ("The rest", self.second))
        add_rows(self._form, ("", self.most))
        add_rows(self._form, ("", self.twice), ("Aim", self.aiming), ("Guess", self.guess))
        add_rows(self._form, self.summary, self.chart)
        self.target.activated.connect(self._retarget)
        self.twice.clicked.connect(self._describe)
        for signal in (self.second.activated, self.most.valueChanged, self.aim.valueChanged):
            signal.connect(self._describe)

    @property
    def order(self) -> Order:
        target, second = self.target.currentData() or "", self.second.currentData() or ""
        most, twice = self.most.value() if second else None, self.twice.isChecked()
        return Order(
            self._unit.id, self._kind, target, second, most, twice, self.aim.value(), self.guess.value()
        )

    @property
    def _shooter(self) -> Model:
        return self._unit.armed(self._kind)[0][0]

    @property
    def _shot(self) -> object:
        turn = self._position.turn
        return turn.round, turn.side, turn.stage == "move", self._unit.id, self._kind

    def _forget(self) -> None:
        self._drafts, self._unit = {}, Unit("-", "attacker", ())

    def open(self, position: Position, unit: Unit, kind: Kind) -> None:
        self._drafts[self._shot] = self.order, self._position
        self._position, self._unit, self._kind = position, unit, kind
        draft, drafted_on = self._drafts.get(self._shot, (None, position))
        guess = phase.guess_of(position, unit) if kind in GUESSED else None
        self._locked = guess is not None and position.turn.stage == "shoot"
        enemies = phase.chargers(position, unit) if position.turn.stage == "move" else position.enemies(unit)
        seen = {enemy: outlook(position, unit, enemy, kind) for enemy in enemies}
        best = sorted(seen, key=lambda e: (not seen[e].can_shoot, bool(position.opponents(e)), -seen[e].hits))
        names = {enemy.id: f"{enemy.title}: {seen[enemy].brief}" for enemy in best}
        target = draft.target if draft else None
        if guess and not (draft and abs(turn_between(draft.aim, guess.aim)) < 0.01):
            target = self._nearest_line(enemies, guess.aim)
        fill(self.target, names, target)
        fill(self.second, {"": "The same target", **names}, draft.second if draft else "")
        armed = unit.armed(kind)
        shown = {
            self.target: not self._locked,
            self.second: kind == "missile" and len(armed) > 1,
            self.twice: any(weapon.twice is not None for _, weapon in armed),
            self.aiming: kind not in ("missile", "bolt") and not self._locked,
            self.guess: kind in GUESSED and not self._locked,
        }
        for widget, visible in shown.items():
            self._form.setRowVisible(widget, visible)
        self.most.setMaximum(len(armed))
        self.most.setValue(draft.most if draft and draft.most else len(armed))
        self.twice.setChecked(draft.twice if draft else True)
        self._retarget()
        fresh = draft and guess == phase.guess_of(drafted_on, unit)
        self.guess.setValue(draft.range if draft and fresh else guess.range if guess else 0)
        stood = {unit, *(each for each in enemies if each.id == target)} <= set(drafted_on.units)
        if draft and fresh and stood:
            self.aim.setValue(draft.aim)
        elif guess:
            self.aim.setValue(guess.aim)
        self._describe()

    def _nearest_line(self, enemies: Iterable[Unit], aim: float) -> str | None:
        """A declared guess keeps only its aim, so this is the unit that it is most nearly aimed at."""
        misses = (
            (abs(turn_between(aim, bearing(self._shooter.at, self._spot(enemy)))), enemy.id)
            for enemy in enemies
        )
        return min(misses, default=(0.0, None))[1]

    def _spot(self, target: Unit) -> Point:
        return artillery.aim_point(self._position, self._unit, target) or target.bodies[0].at

    def choose(self, target: str) -> bool:
        if (index := self.target.findData(target)) >= 0:
            self.target.setCurrentIndex(index)
            self._retarget()
        return index >= 0

    def _retarget(self) -> None:
        position, unit = self._position, self._unit
        if self.order.target and self._kind == "breath":
            self._turn_to(odds.best_breath(position, unit, position.unit(self.order.target)))
        elif self.order.target and self._kind in GUESSED:
            self._turn_to(bearing(self._shooter.at, self._spot(position.unit(self.order.target))))
        self._describe()

    def _turn_to(self, aim: float) -> None:
        if self._kind == "breath":  # Rounding must not take it out of the arc.
            aim = phase.breath_aim(self._unit, aim)
            aim += (self._shooter.facing - aim) * 2e-4
        self.aim.setValue(aim % 360)

    def _point(self) -> None:
        start = self._shooter.front if self._kind == "breath" else self._shooter.at

        def chosen(at: Point) -> None:
            self._turn_to(bearing(start, at))

        self._canvas.use(PointTool(self._canvas, "Click in the direction to aim.", chosen, start))

    def _describe(self) -> None:
        if not self._unit.models:
            return
        self._form.setRowVisible(self.most, bool(self.order.second))
        try:
            text, slain = self._odds()
        except InputError as error:
            text, slain = str(error), []
        if slain:
            self.chart.show_chances(tuple(slain), "slain", theme.SIDE[self._unit.side])
        self.headline.setText(self._unit.title + f": {mean(slain):.2f} slain on average" * bool(slain))
        self.summary.setText(text)
        self._form.setRowVisible(self.chart, bool(slain))
        self.changed.emit()

    def _odds(self) -> tuple[str, list[float]]:
        position, unit, order = self._position, self._unit, self.order
        weapon = unit.armed(order.kind)[0][1]
        if self._locked:
            return f'Locked: a guess of {self.guess.value():g}".', []
        if order.kind in GUESSED:
            limit = "" if order.kind == "diver" else f', up to {weapon.range:g}"'
            return f"Guess the range from the machine's front{limit}.", []
        if not order.target:
            return "There is no enemy on the table.", []
        target = position.unit(order.target)
        if order.kind == "breath":
            touches = templates.breath(position, self._shooter, weapon, order.aim)
            under = sum(bool(touch.need) for touch in touches)
            return f"{under} under the template", template_odds(position, target, [(1.0, touches)])
        every = volley.shots(position, unit, target, order.kind, order.twice)
        if order.kind == "bolt":
            return volley.summary(position, every), odds.bolt_odds(position, unit, target)
        if order.second:
            parts = volley.declared(
                position, unit, target, position.unit(order.second), order.most, order.twice
            )
            text = "\n".join(f"{each.title}: {volley.summary(position, fired)}" for each, fired in parts)
            return text, odds.volley_odds(position, *parts[0])
        melee = "\nHits are shared across the melee" * bool(position.opponents(target))
        return volley.summary(position, every).replace("; ", "\n") + melee, odds.volley_odds(
            position, target, every
        )

    def marks(self) -> Iterator[Mark]:
        """The aim or the template. A guess is not drawn until it is fired, which would measure it."""
        position, aim = self._position, self.aim.value()
        if self._kind == "breath":
            weapon = self._unit.armed("breath")[0][1]
            flame = templates.teardrop(position.numbers, self._shooter, weapon, aim)
            yield Mark("region", outline_of(flame), self._unit.side)
            yield from templates.touch_marks(templates.breath(position, self._shooter, weapon, aim))
        elif self._kind in GUESSED:
            ray = shapely.LineString([self._shooter.at, along(self._shooter.at, aim, FAR)])
            ends = shapely.get_coordinates(ray & table_region(position.terrain)).tolist()
            yield Mark("line", tuple((x, y) for x, y in ends), self._unit.side)
