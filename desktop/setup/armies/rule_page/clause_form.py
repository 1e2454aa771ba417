"""The common keys of one clause, as a form. It changes only the key that is edited."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any, get_args

from msgspec.structs import replace
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QComboBox, QSpinBox, QWidget

from desktop.setup.armies.condition_rows import OF_ANOTHER, OF_HOLDER, ConditionRows, when_rows
from desktop.setup.armies.effect_form import EffectForm
from desktop.setup.armies.picks import Picks
from desktop.setup.armies.rule_page.act_row import ActRow
from desktop.setup.armies.widgets import small_tool
from desktop.shell.fields import combo, number_box, text_box, tick_box
from desktop.shell.layout import add_rows, clear, form_of, row, stack
from desktop.shell.widgets import button, label
from desktop.shell.worker import Worker
from rules.core.stored import InputError
from rules.w40k.abilities.rule_wording import HAPPENINGS, SPANS, moment_of, phases_of
from rules.w40k.abilities.wording import capitalised, described
from rules.w40k.state.conditions import ALWAYS
from rules.w40k.state.effects import Effect
from rules.w40k.state.rules import PICKED, TIMES, Act, Clause, Moment, Period, PhaseName

_MOMENTS: dict[Moment | None, str] = {None: "All the time"}
_MOMENTS |= {at: capitalised(moment_of(Clause(at=at))).replace("any", "a") for at in TIMES}
_MOMENTS |= {at: f"When a unit {words}" for at, (words, _) in HAPPENINGS.items()}
_MOMENTS["moved_over"] += " over an enemy"
_WHOSE = {"own": "The rule’s own unit", "friend": "Any friendly unit", "enemy": "Any enemy unit"}
_RECIPIENTS = {
    "unit": "The whole unit",
    "model": "Only the model that has the rule",
    "led_unit": "The unit that it leads",
    "friends": "Every friendly unit that fits (an aura)",
    "enemies": "Every enemy unit that fits (an aura)",
    "friend": "A friendly unit that you pick",
    "enemy": "An enemy unit that you pick",
    "subject": "The unit that it happened to",
    "other": "The other unit: the attacker, or the target",
    "passengers": "Its passengers",
    "transport": "Its transport",
    "objective": "An objective that you pick",
}
_LIMITS = {None: "at each such moment"} | {each: f"a {each}" for each in get_args(Period)}
_BLANK = Clause()


class ClauseForm(QWidget):
    def __init__(
        self, worker: Worker, line: tuple[Clause, ...], shared: bool, run: Callable[[], object]
    ) -> None:
        """`line` ends with the clause, after those that hold it. A `shared` rule is the army's."""
        super().__init__()
        self._worker, self._line, self._shared, self._run = worker, line, shared, run
        self.clause, self.fault = line[-1], ""
        self._is_mode = len(line) > 1 and any(self.clause is each for each in line[-2].modes)
        self.fields: dict[str, QWidget] = {}
        self._acts: list[ActRow] = []
        self._rows = form_of(self)
        self._rows.setLabelAlignment(Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignTop)
        self._add_moment()
        self._add_reach()
        self._add_deeds()
        self._add_costs()
        self._follow()

    def _put(self, key: str, value: object) -> None:
        self.clause = replace(self.clause, **{key: value})
        self._follow()
        self._run()

    def _add(self, key: str, name: str, field: QWidget) -> None:
        self.fields[key] = field
        add_rows(self._rows, (name, field))

    def _choice(self, key: str, tooltip: str, options: Mapping[Any, str]) -> QComboBox:
        box = combo(tooltip, options, getattr(self.clause, key))
        box.setMaxVisibleItems(24)
        box.activated.connect(lambda: self._put(key, box.currentData()))
        return box

    def _number(self, key: str, tooltip: str, least: int, suffix: str = "") -> QSpinBox:
        value = getattr(self.clause, key)
        box = number_box(tooltip, least, max(99, value), value, suffix)
        box.valueChanged.connect(partial(self._put, key))
        return box

    def _text(self, key: str, tooltip: str, placeholder: str = "") -> QWidget:
        box = text_box(tooltip, getattr(self.clause, key), placeholder)
        box.textChanged.connect(lambda text: self._put(key, text.strip()))
        return box

    def _tick(self, key: str, text: str, tooltip: str) -> QWidget:
        return tick_box(text, tooltip, getattr(self.clause, key), partial(self._put, key))

    def _condition(self, key: str, offered: tuple[str, ...]) -> QWidget:
        return ConditionRows(
            getattr(self.clause, key) or ALWAYS,
            offered,
            lambda made: self._put(key, None if made == ALWAYS else made),
        )

    def _add_moment(self) -> None:
        if self._is_mode:
            self._add("name", "Called", self._text("name", "The name of this option"))
        self._add("who", "Which units", self._condition("who", OF_HOLDER))
        self._add("at", "When", self._choice("at", "The moment at which it is used", _MOMENTS))
        self._add("whose", "Happening to", self._choice("whose", "The unit that this must happen to", _WHOSE))
        self._add("subject", "That unit", self._condition("subject", OF_ANOTHER))
        self._add("other", "The other unit", self._condition("other", OF_ANOTHER))
        phases = {name: capitalised(phases_of((name,))) for name in get_args(PhaseName)}
        self._add(
            "phase",
            "In",
            Picks("The phases", phases, self.clause.phase, partial(self._put, "phase"), "Any phase"),
        )
        self._add("when", "Only if", when_rows(self.clause.when, partial(self._put, "when")))

    def _add_reach(self) -> None:
        usual = "The same units" if len(self._line) > 1 else _RECIPIENTS["unit"]
        twin = "unit" if self.clause.to == "unit" else None
        options = (
            {None: usual} | _RECIPIENTS
            if len(self._line) > 1
            else {twin if k == "unit" else k: v for k, v in _RECIPIENTS.items()}
        )
        self._add("to", "Goes to", self._choice("to", "Whom it reaches", options))
        self._add("count", "Pick up to", self._number("count", "How many you pick", 1))
        self._add("among", "Which of them", self._condition("among", OF_ANOTHER))

    def _add_deeds(self) -> None:
        self._effects = stack(effects := QWidget(), spacing=2)
        self._add("effects", "Effects", effects)
        self._list_effects()
        spans = {span: capitalised(words) for span, words in SPANS.items()}
        usual = "As long as the rest" if len(self._line) > 1 else spans["phase"]
        spans_shown = {None: usual} | {k: v for k, v in spans.items() if v != usual or k == self.clause.until}
        self._add("until", "Lasting", self._choice("until", "How long the effects last", spans_shown))
        self._deeds = stack(deeds := QWidget(), spacing=2)
        self._add("do", "Done once", deeds)
        self._list_acts(self.clause.do)

    def _add_costs(self) -> None:
        token = self._text("token", "What is spent", "tokens, such as Pain tokens")
        spend = self._number("spend", "How many tokens it costs", 0)
        self._add(
            "cp",
            "Costs",
            row(
                self._number("cp", "What it costs", 0, " CP"), label("and", "muted"), spend, token, grow=token
            ),
        )
        limit = self._choice("limit", "How often it may be used", _LIMITS)
        army = self._tick("per_army", "for the whole army", "And not for each unit that has it")
        may = self._tick("may", "Ask me first", "It has a drawback, so it is never used unasked")
        self._add(
            "limit",
            "At most",
            row(self._number("times", "How many uses", 1, " ×"), limit, army, may, grow=limit),
        )
        self._add(
            "reminder",
            "Remind me",
            self._text("reminder", "Shown at its moment", "of what Warboard cannot do"),
        )

    def _follow(self) -> None:
        """A row that cannot act is hidden, unless it holds something that the player must see to clear."""
        clause, inner = self.clause, len(self._line) > 1
        at = self._line[0].at if inner else clause.at
        happening, paid = (
            at is not None and at not in TIMES and not inner,
            at and (self._is_mode or not inner),
        )
        fits = {
            "who": self._shared and not inner,
            "at": not inner,
            "whose": happening,
            "subject": happening and clause.whose != "own",
            "other": happening and HAPPENINGS[at or "selected"][1] != "beside",
            "count": clause.to in PICKED,
            "among": clause.to in ("friends", "enemies", "friend", "enemy", "passengers"),
            "until": at,
            "do": at,
            "cp": paid or clause.spend or clause.token,
            "limit": paid or clause.may or clause.per_army or clause.times > 1,
        }
        for key, shown in fits.items():
            self._rows.setRowVisible(
                self.fields[key], bool(shown) or getattr(clause, key) != getattr(_BLANK, key)
            )

    def _list_effects(self) -> None:
        clear(self._effects)
        for index, effect in enumerate(self.clause.effects):
            words = label(described(effect))
            change = small_tool("pencil-outline", "Change this effect", partial(self.edit_effect, index))
            remove = small_tool("close", "Remove this effect", partial(self._put_effect, index, None))
            self._effects.addWidget(row(words, change, remove, grow=words))
        add = button("Add an effect…", "A modifier, re-roll, ability or permission", self.edit_effect)
        self._effects.addWidget(add, 0, Qt.AlignmentFlag.AlignLeft)

    def edit_effect(self, index: int | None = None) -> None:
        effects = self.clause.effects
        put = partial(self._put_effect, len(effects) if index is None else index)
        EffectForm(self._worker, self, None, None if index is None else effects[index], put)

    def _put_effect(self, index: int, effect: Effect | None) -> None:
        effects = self.clause.effects
        self._put("effects", (*effects[:index], *([effect] if effect else ()), *effects[index + 1 :]))
        self._list_effects()

    def _list_acts(self, acts: tuple[Act, ...]) -> None:
        add = button(
            "Add something done…",
            "Mortal wounds, healing, a move or CP",
            lambda: self._add_act(Act("mortal", 1), True),
        )
        self._deeds.addWidget(add, 0, Qt.AlignmentFlag.AlignLeft)
        for act in acts:
            self._add_act(act)

    def _add_act(self, act: Act, new: bool = False) -> None:
        def remove() -> None:
            self._acts.remove(made)
            whole.hide()
            whole.deleteLater()
            self._read_acts()

        made = ActRow(act, self._read_acts)
        whole = row(made, small_tool("close", "Remove this", remove), grow=made)
        self._deeds.insertWidget(self._deeds.count() - 1, whole)
        self._acts.append(made)
        if new:
            self._read_acts()

    def _read_acts(self) -> None:
        try:
            acts, self.fault = tuple(each.act() for each in self._acts), ""
        except InputError as error:
            acts, self.fault = self.clause.do, str(error)
        self._put("do", acts)
