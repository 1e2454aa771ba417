"""The inspector's section for the rules that are in force on a unit, and those that it might use."""

import html
import re
from collections.abc import Callable, Iterator
from functools import partial

from msgspec.structs import replace
from PySide6.QtCore import Qt
from PySide6.QtGui import QMouseEvent
from PySide6.QtWidgets import QApplication, QLabel, QWidget

from desktop.setup.armies.rule_page.keepers import GameKeeper
from desktop.shell import theme
from desktop.shell.actions import IN_40K, Actions, Entry
from desktop.shell.banner import Banner
from desktop.shell.fields import tick_box
from desktop.shell.inspector import Inspector
from desktop.shell.layout import clear, row, stack
from desktop.shell.session import Session, selected_unit
from desktop.shell.widgets import button, label, tip
from desktop.shell.worker import Worker
from rules.core.stored import SIDES, Side, opponent
from rules.record.node import Action
from rules.w40k.abilities.in_force import in_force, marks_of
from rules.w40k.abilities.rule_wording import clause_words, cost_of, mode_words
from rules.w40k.abilities.wording import capitalised, summary
from rules.w40k.analysis.suppositions import Supposition, suppositions, toggled
from rules.w40k.rulings.resolve import resolve
from rules.w40k.state.effects import Effect
from rules.w40k.state.position import Position
from rules.w40k.state.units import Unit

NOTHING = "No rule is changing it now."


def _bearers(unit: Unit, effect: Effect) -> str:
    if effect.models:
        return ", ".join(dict.fromkeys(model.name for model in unit.models if model.id in effect.models))
    return (
        unit.parts[effect.part].name if effect.part is not None and effect.part < len(unit.parts) > 1 else ""
    )


def lines_in_force(position: Position, unit: Unit) -> Iterator[tuple[str, str]]:
    """Each rule's name, and what it gives. An effect with no name is a rule's own bookkeeping."""
    groups: dict[str, dict[str, list[Effect]]] = {}
    for effect in in_force(replace(unit, effects=())):
        if effect.name and effect.kind != "mark":
            groups.setdefault(effect.name, {}).setdefault(_bearers(unit, effect), []).append(effect)
    titles = {each.id: each.title for each in position.units}
    for name, given in groups.items():
        words = ". ".join(
            summary(effects) + f" ({only} only)" * bool(only) for only, effects in given.items()
        )
        yield name, re.sub(r"(?<= by )[\w-]+", lambda found: titles.get(found[0], found[0]), words) + "."


def _markup(position: Position, unit: Unit) -> str:
    marks = ", ".join(map(capitalised, marks_of(unit)))
    lines = [f'<b style="color:{theme.WARNING}">{html.escape(marks)}</b>'] * bool(marks)
    for name, words in lines_in_force(position, unit):
        lines.append(
            f'<b>{html.escape(name)}</b> <span style="color:{theme.MUTED}">{html.escape(words)}</span>'
        )
    return "".join(f'<p style="margin:0 0 3px; font-size:12px">{line}</p>' for line in lines or [NOTHING])


class RulesSection(QWidget):
    def __init__(self, session: Session[Position], open_page: Callable[[], object]) -> None:
        super().__init__()
        self._session = session
        self._shown: object = None
        self._offered: object = None
        self.now = QLabel(textFormat=Qt.TextFormat.RichText, wordWrap=True)
        self._options = stack(options := QWidget(), spacing=1)
        stack(
            self,
            self.now,
            options,
            button("All the army’s rules…", "Read, switch off or correct them", open_page),
        )
        session.shown_changed.connect(self._follow_drag)

    def _follow_drag(self) -> None:
        if self.isVisible() and self._session.unit_id and self._session.game.ruleset.id in IN_40K.rulesets:
            self._show_in_force()

    def _show_in_force(self) -> None:
        position = resolve(self._session.shown)
        unit = next((each for each in position.units if each.id == self._session.unit_id), None)
        if unit and (shown := (unit.id, in_force(unit))) != self._shown:
            self._shown = shown
            self.now.setText(_markup(position, unit))

    def refresh(self) -> bool:
        if (unit := selected_unit(self._session)) is None:
            return False
        self._show_in_force()
        found = suppositions(self._session.position, unit) if self._session.mode == "plan" else []
        offered = unit.side, [(each.use, each.made, each.usable.holding.rule) for each in found]
        if offered != self._offered:
            self._offered = offered
            focus = QApplication.focusWidget()
            name = focus.objectName() if focus and self.isAncestorOf(focus) else ""
            clear(self._options)
            for side in (unit.side, opponent(unit.side)):
                if some := [each for each in found if each.use.side == side]:
                    enemy = f"Suppose that {self._session.position.name_of(side)} picks it for"
                    self._options.addWidget(
                        label("Suppose that it uses" if side == unit.side else enemy, "muted")
                    )
                for each in some:
                    self._offer(each, name)
        return True

    def summary(self) -> str:
        position = resolve(self._session.position)
        count = sum(
            1 for u in position.units if u.id == self._session.unit_id for _ in lines_in_force(position, u)
        )
        return f"{count} rule{'s' * (count > 1)} in force" * bool(count)

    def _offer(self, offer: Supposition, focused: str) -> None:
        rule, clause, mode = offer.usable.holding.rule, offer.usable.clause, offer.mode
        name = rule.name + (f": {mode.name}" if mode else "")
        words = mode_words(rule, clause, mode) if mode else clause_words(rule, clause)
        cost = ", ".join(filter(None, (cost_of(rule, each) for each in (clause, mode) if each))) or "free"
        box = tick_box("", words, offer.made, lambda _: self._suppose(offer, name))
        box.setObjectName(f"{name} {offer.use.side} {offer.use.clause}")
        box.setAccessibleName(name)
        text = _Caption(name, box.click, theme.ACCENT if offer.made else theme.TEXT)
        text.setToolTip(tip(words))
        price = label(
            cost.replace(" for the army", "").replace(", ", "\n"),
            "muted",
            wrap=False,
            style="font-size: 12px",
        )
        price.setAlignment(Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
        self._options.addWidget(row(box, text, price, spacing=2, grow=text))
        if box.objectName() == focused:
            box.setFocus()

    def _suppose(self, offer: Supposition, name: str) -> None:
        session, use = self._session, offer.use
        position = toggled(session.position, offer)
        action = Action(
            "edit", f"Suppose that {name} is {'not ' * offer.made}used", use.side, session.unit_id or ""
        )
        if session.game.in_battle(session.node) and session.on_main_line:
            # Nothing is paid, so it must never become part of the real battle.
            session.explored(session.game.play(session.node, action, position))
        else:
            session.commit(action, position)
        self.refresh()


class _Caption(QLabel):
    """A tick box cannot wrap its own text."""

    def __init__(self, text: str, run: Callable[[], object], ink: str) -> None:
        super().__init__(textFormat=Qt.TextFormat.PlainText, wordWrap=True)
        self.setText(text)
        self.setStyleSheet(f"color: {ink}")
        self._run = run

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        if event.button() == Qt.MouseButton.LeftButton and self.rect().contains(event.position().toPoint()):
            self._run()


def add_army_rules(
    session: Session[Position], worker: Worker, banner: Banner, actions: Actions, inspector: Inspector
) -> None:
    keeper = GameKeeper(session, worker, banner.complain)

    def open_page(side: Side | None = None) -> None:
        from desktop.setup.armies.rule_page.page import RulesPage

        unit = selected_unit(session)
        RulesPage(worker, banner.window(), keeper, side or (unit.side if unit else "attacker"))

    section = RulesSection(session, open_page)
    inspector.add("Datasheet and rules", section, section.refresh, 51, IN_40K, section.summary)
    for order, side in enumerate(SIDES, 5):
        actions.add(
            Entry(f"army.rules_{side}", f"Rules of {side.title()}…", "Army", partial(open_page, side),
                  "Read, choose, switch off or correct the army’s rules", order=order, where=IN_40K,
                  side=side)
        )  # fmt: skip
