"""Each army's own mechanic, on show under its score: tokens, dice, stances, marks and open questions."""

import html
from collections.abc import Iterator
from functools import lru_cache, partial
from itertools import chain

from PySide6.QtGui import QCursor
from PySide6.QtWidgets import QMenu, QToolButton, QWidget

from desktop.play.desk import Desk
from desktop.shell import theme
from desktop.shell.fields import tipped
from desktop.shell.layout import row, stack
from desktop.shell.names import short_name
from desktop.shell.widgets import LinkLabel, linked, tip
from rules.core.stored import SIDES, Side
from rules.w40k.abilities.grants import in_phase
from rules.w40k.abilities.in_force import effects_of
from rules.w40k.engine.faction.offers import way_words
from rules.w40k.engine.faction.using import Tell
from rules.w40k.rulings.holders import holding_of, own_holdings
from rules.w40k.rulings.questions import questions_of, told
from rules.w40k.rulings.rule_results import is_live
from rules.w40k.rulings.rule_uses import Usable
from rules.w40k.state.effects import Effect
from rules.w40k.state.position import Position
from rules.w40k.state.rules import Rule
from rules.w40k.state.units import Unit

MOST_SHOWN = 5
LONGEST = 32
"""Letters of detail beside a name. More is left to the tooltip."""
_ANSWERS = {"Yes": True, "No": False, "Ask me": None}
Shown = tuple[str, list[str]]
"""A name, and what stands beside it."""


@lru_cache(maxsize=256)
def _held_by(unit: Unit) -> tuple[Rule, ...]:
    return tuple(each.rule for each in own_holdings(unit) if each.alive)


def _rules_of(position: Position, side: Side) -> list[Rule]:
    own = (rule for unit in position.army(side) for rule in _held_by(unit))
    return [rule for rule in (*position.player(side).rules, *own) if not rule.off]


@lru_cache(maxsize=256)
def _marks_on(unit: Unit) -> tuple[Effect, ...]:
    return tuple(effects_of(unit, "mark"))


def _innate_marks(rule: Rule) -> Iterator[tuple[str, str]]:
    """Those that its units have all game, which are no news."""
    for clause in rule.clauses:
        if not (clause.at or clause.when or clause.phase or clause.to):
            yield from ((rule.name, each.subject) for each in clause.effects if each.kind == "mark")


def mechanics(position: Position, side: Side) -> list[Shown]:
    """Its pools, then the uses that are in force, then the marks that its rules have put on units."""
    turn, found, modes = position.turn, dict[str, list[str]](), set[str]()
    for pool in (each for each in turn.tokens if each.side == side):
        found[pool.name] = [" ".join(map(str, pool.dice)) or str(pool.count)]
    for use in turn.uses:
        if use.side == side and is_live(position, use) and (holding := holding_of(position, use)):
            usable = Usable(holding, use.clause, use.subject, use.other)
            way, holder = way_words(position, usable, use), holding.unit
            at_home = holder is not None and way == ", ".join(use.modes)
            words = f"{holder.title} ({way})".removesuffix(" ()") if holder and at_home else way
            found.setdefault(usable.clause.name or use.rule, []).extend(filter(None, [words]))
            modes.update(use.modes)
    rules = _rules_of(position, side)
    names, innate = {rule.name for rule in rules} - set(found), {*chain(*map(_innate_marks, rules))}
    for unit in position.on_table():
        for mark in _marks_on(unit):
            if mark.name in names and mark.subject not in modes and (mark.name, mark.subject) not in innate:
                found.setdefault(mark.subject[:1].upper() + mark.subject[1:], []).append(unit.title)
    return [(name, list(dict.fromkeys(details))) for name, details in found.items()]


def reminders(position: Position, side: Side) -> Iterator[str]:
    """Those that hold all through this phase. One with a moment is told in the log."""
    for rule in dict.fromkeys(_rules_of(position, side)):
        for clause in rule.clauses:
            if (
                clause.reminder
                and clause.phase
                and not clause.at
                and in_phase(clause.phase, position.turn, side)
            ):
                yield f"{rule.name}: {clause.reminder}"


def _chip(name: str, details: list[str]) -> str:
    beside = ", ".join(details)
    if len(beside) > LONGEST:
        beside = f"{len(details)} units" if len(details) > 1 else short_name(beside)
    return linked(name, theme.MUTED) + f" <b>{html.escape(beside)}</b>" * bool(beside)


class ArmyStrip(QWidget):
    def __init__(self, desk: Desk, side: Side) -> None:
        super().__init__()
        self._desk, self._side = desk, side
        self.label = LinkLabel(desk.session.rule_asked.emit)
        self.label.setStyleSheet("font-size: 11px")
        self._asks = tipped(QToolButton(), "What this army's rules ask you, and your answers")
        self._asks.setText("?")
        self._asks.setStyleSheet("padding: 0 6px")
        self._asks.clicked.connect(lambda: self.answers().popup(QCursor.pos()))
        stack(self, row(self.label, self._asks, spacing=0, grow=self.label))

    def show_for(self, position: Position) -> None:
        shown, notes = mechanics(position, self._side), list(reminders(position, self._side))
        more = [linked(f"{len(shown) - MOST_SHOWN} more", theme.MUTED)] * (len(shown) > MOST_SHOWN)
        chips = " · ".join([*(_chip(*each) for each in shown[:MOST_SHOWN]), *more])
        answered = sum(each.side == self._side for each in position.turn.told)
        lines = [
            chips or linked("Your answers", theme.MUTED) * bool(answered),
            *map(linked, notes),
        ]
        self.label.setText(linked("● ", theme.SIDE[self._side]) + "<br>".join(filter(None, lines)))
        self.label.setToolTip(
            tip("\n".join(f"{name}: {', '.join(details)}".rstrip(": ") for name, details in shown))
        )
        self._asks.setVisible(bool(questions_of(position, self._side)))
        self.setVisible(any(lines))

    def answers(self) -> QMenu:
        menu, position = QMenu(self), self._desk.session.position
        for question, rule in questions_of(position, self._side).items():
            inner = menu.addMenu(f"{rule}: {question}".replace("&", "&&"))
            for text, yes in _ANSWERS.items():
                action = inner.addAction(text, partial(self._desk.intervene, Tell(self._side, question, yes)))
                action.setCheckable(True)
                action.setChecked(told(position, self._side, question) is yes)
        return menu


class Mechanics(QWidget):
    def __init__(self, desk: Desk) -> None:
        super().__init__()
        self.strips = {side: ArmyStrip(desk, side) for side in SIDES}
        stack(self, *self.strips.values(), spacing=2)

    def show_for(self, position: Position) -> None:
        for strip in self.strips.values():
            strip.show_for(position)
        self.setHidden(all(strip.isHidden() for strip in self.strips.values()))
