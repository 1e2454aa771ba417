"""The inspector's section for the effects that a player has given a unit by hand."""

from collections.abc import Callable
from functools import partial

from msgspec.structs import replace
from PySide6.QtWidgets import QApplication, QWidget

from desktop.setup.armies.widgets import small_tool
from desktop.shell import theme
from desktop.shell.actions import IN_40K, Actions, Entry
from desktop.shell.fields import tick_box
from desktop.shell.inspector import Inspector
from desktop.shell.layout import clear, row, stack
from desktop.shell.session import Session, selected_unit
from desktop.shell.widgets import button, label
from desktop.shell.worker import Worker
from rules.record.node import Action
from rules.w40k.abilities.wording import described
from rules.w40k.state.effects import ESTIMATES, Effect
from rules.w40k.state.position import Position
from rules.w40k.state.units import Unit


class EffectsSection(QWidget):
    def __init__(self, session: Session[Position], worker: Worker) -> None:
        super().__init__()
        self._worker, self._session = worker, session
        self._shown: object = None
        self._rows = stack(self, spacing=3)

    def refresh(self) -> bool:
        unit = selected_unit(self._session)
        if unit is None:
            return False
        shown = (unit.id, unit.effects, unit.parts, {model.part for model in unit.standing})
        if shown != self._shown:
            self._shown = shown
            focus = QApplication.focusWidget()
            name = focus.objectName() if focus and self.isAncestorOf(focus) else ""
            clear(self._rows)
            self._fill(unit)
            if name and (again := [w for w in self.findChildren(QWidget, name) if not w.isHidden()]):
                again[-1].setFocus()
        return True

    def summary(self) -> str:
        unit = selected_unit(self._session)
        return f"{sum(each.on for each in unit.effects)} on" if unit and unit.effects else "none"

    def _fill(self, unit: Unit) -> None:
        for index, effect in enumerate(unit.effects):
            text = f"{effect.name}: " * bool(effect.name) + described(effect)
            if effect.part is not None and effect.part < len(unit.parts) > 1:
                text += f" ({unit.parts[effect.part].name} only)"
            if effect.source is not None and effect.source < len(unit.parts) > 1:
                ended = all(model.part != effect.source for model in unit.standing)
                text += f" ({'ended with' if ended else 'from'} {unit.parts[effect.source].name})"
            tools = (
                small_tool("pencil-outline", "Change this effect", partial(self.edit_effect, index)),
                small_tool("close", "Remove this effect", partial(self._put, index, None)),
            )
            toggle = partial(self._put, index, replace(effect, on=not effect.on))
            self._tick(f"effect {index}", text, effect.on, toggle, *tools)
        self._rows.addWidget(
            button("Add an effect…", "A modifier, re-roll, ability or keyword", self.edit_effect)
        )
        hints = (hint for part in unit.parts for hint in part.hints)
        if guesses := dict.fromkeys(hint.text for hint in hints if hint.name == ESTIMATES):
            self._rows.addWidget(label(f"Estimates, which the data lacks: {', '.join(guesses)}.", "muted"))

    def _tick(self, name: str, text: str, ticked: bool, run: Callable[[], object], *tools: QWidget) -> None:
        """A tick box cannot wrap its own text."""
        box = tick_box("", f"Switch {'off' if ticked else 'on'}: {text}", ticked, lambda _: run())
        box.setObjectName(name)
        box.setAccessibleName(text)
        words = label(text, style=f"color: {theme.ACCENT}" if ticked else "")
        self._rows.addWidget(row(box, words, *tools, spacing=2, grow=words))

    def edit_effect(self, index: int | None = None) -> None:
        from desktop.setup.armies.effect_form import EffectForm

        if unit := selected_unit(self._session):
            effect = None if index is None else unit.effects[index]
            EffectForm(self._worker, self, unit, effect, partial(self._put, index, unit_id=unit.id))

    def _put(self, index: int | None, effect: Effect | None, unit_id: str = "") -> None:
        """Adds the effect, or puts it in place of the one at `index`. With no effect, removes that one."""
        session = self._session
        unit = session.position.unit(unit_id or session.unit_id or "")
        at = len(unit.effects) if index is None else index
        named = effect or next(iter(unit.effects[at:]), None)
        if named is None:
            return
        effects = (*unit.effects[:at], *([effect] if effect else ()), *unit.effects[at + 1 :])
        text = f"{unit.title} {'gains' if effect and effect.on else 'loses'}: {described(named)}"
        action = Action("edit", text + f" ({named.name})" * bool(named.name), unit.side, unit.id)
        session.commit(action, session.position.with_units(replace(unit, effects=effects)))
        self.refresh()


def add_effects(session: Session[Position], worker: Worker, actions: Actions, inspector: Inspector) -> None:
    section = EffectsSection(session, worker)
    inspector.add("Effects", section, section.refresh, 60, IN_40K, section.summary)
    actions.add(
        Entry("army.effect", "Add an Effect…", "Army", section.edit_effect,
              "Give it a modifier, re-roll or ability", order=13, on_right_click=True, where=IN_40K,
              enabled=lambda: session.unit_id is not None)
    )  # fmt: skip
