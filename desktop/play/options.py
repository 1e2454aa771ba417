"""A decision's options in the tracker: the next sensible step first, and the way out of the phase below."""

from functools import partial

from PySide6.QtCore import Signal

from desktop.play.choices import Choices, Line, Row
from desktop.play.desk import Desk
from desktop.shell.live_query import LiveQuery
from desktop.shell.widgets import linked
from desktop.shell.worker import Worker
from rules.w40k.analysis.prospects import Prospect, next_step, prospects, weighs_charges
from rules.w40k.engine.decisions import DONE, PASS, Choice, Decision, Option

MOST_BARRED = 4
"""With nothing else to choose, so many greyed choices say why at once."""
_STILL_TO = {
    "select_move": "move",
    "select_shoot": "shoot",
    "select_charge": "charge",
    "select_scout": "scout",
}
END_KEY = "Shift+Return"


def can_act(asked: object) -> set[str]:
    """The units among which a player is now choosing."""
    if not isinstance(asked, Decision) or asked.unit:
        return set()
    return {option.unit for option in asked.options if option.unit and not option.violations}


def ending(asked: object) -> Option | None:
    """The option that ends a phase in which units are chosen one by one."""
    if not isinstance(asked, Decision) or asked.kind not in _STILL_TO:
        return None
    return next((option for option in asked.options if option.choice == DONE), None)


class OptionList(Choices):
    weighed = Signal()
    """The charges' odds have come, and may change what Enter takes."""

    def __init__(self, desk: Desk, worker: Worker) -> None:
        super().__init__(desk.session)
        self._desk = desk
        self._decision: Decision | None = None
        self._prospects: list[Prospect] = []
        self._charges = LiveQuery[list[Prospect]](self, worker, patient=True)
        self._charges.changed.connect(self._hear)
        self._unfolded = False
        self.preferred = Choice()

    def pose(self, decision: Decision) -> None:
        """Again when the selection changes, since the selected unit's options come to the top."""
        if decision is not self._decision:
            self._decision, self._unfolded = decision, False
            position = self._desk.session.position
            if weighs_charges(decision):
                self._prospects = [
                    Prospect("…" * bool(o.unit and not o.violations)) for o in decision.options
                ]
                self._charges.ask(prospects, position, decision)
            else:
                self._charges.drop()
                self._prospects = prospects(position, decision)
        unit = self._desk.session.unit_id
        self.preferred = next_step(decision, self._prospects, unit)

        def chosen(option: Option) -> bool:
            return bool(unit) and option.unit == unit

        def place(pair: tuple[Option, Prospect]) -> tuple[float, ...]:
            option, prospect = pair
            usual = option.choice == self.preferred
            last = bool(option.violations), option.choice == PASS
            return not usual, not chosen(option), *last, bool(option.unit), -prospect.chance

        listed = sorted(zip(decision.options, self._prospects, strict=True), key=place)
        if self.preferred != DONE and (end := ending(decision)):
            listed = [pair for pair in listed if pair[0] is not end]
        folded = sum(bool(option.violations) and not chosen(option) for option, _ in listed)
        idle = not any(option.unit and not option.violations for option, _ in listed) and not decision.unit
        if self._unfolded or (idle and folded <= MOST_BARRED):
            folded = 0
        lines: list[Line] = []
        for option, prospect in listed[: len(listed) - folded]:
            lines.append(self._row(option, prospect))
            lines += [linked("; ".join(map(str, option.violations)))] * bool(option.violations)
        more = Row(f"▸ {folded} not allowed", "List the choices that a rule bars", self._unfold, "quiet")
        self.put(lines + [more] * bool(folded))

    def _hear(self) -> None:
        if self._decision and self._charges.answer:
            self._prospects = self._charges.answer
            self.pose(self._decision)
            self.weighed.emit()

    def _unfold(self) -> None:
        if self._decision:
            self._unfolded = True
            self.pose(self._decision)

    def _row(self, option: Option, prospect: Prospect) -> Row:
        best = option.choice == self.preferred
        tooltip = option.label + " (Enter)" * best
        tooltip += "\nNot allowed. Click it to override the rule." * bool(option.violations)
        return Row(
            option.label[:1].upper() + option.label[1:],
            tooltip,
            partial(self._desk.choose, option.choice),
            "barred" if option.violations else "next" if best else "plain",
            prospect.figure,
            prospect.detail,
        )

    def confirm(self) -> None:
        if self._decision and self._charges.busy:
            # A quick Enter must take the same step as a slow one.
            self._prospects = prospects(self._desk.session.position, self._decision)
            self.pose(self._decision)
        if self.preferred == DONE and (left := _still_to(self._decision)):
            self._desk.choose_if_sure(DONE, f"{left}. Press Enter again to go on without.")
        else:
            self._desk.choose(self.preferred)


def _still_to(decision: Decision | None) -> str:
    if not decision or decision.kind not in _STILL_TO or not (left := len(can_act(decision))):
        return ""
    return f"{left} unit{'s' * (left > 1)} can still {_STILL_TO[decision.kind]}"


def ways_out(desk: Desk, decision: Decision, preferred: Choice | None) -> list[Line]:
    """What stays in view under a list of any length."""

    def mute() -> None:
        desk.set_pace(muted=desk.pace.muted | {decision.window})
        desk.choose(decision.default)

    lines: list[Line] = []
    if preferred != DONE and (end := ending(decision)):
        tooltip = f"{_still_to(decision)} (Shift+Enter)"
        lines.append(
            Row(end.label, tooltip, partial(desk.choose, DONE), figure=f"{len(can_act(decision))} left")
        )
    if decision.window:
        tooltip = "Decline this for the rest of this game. Game > Pace brings it back"
        lines.append(Row(f"Stop offering {decision.window}", tooltip, mute, "quiet"))
    if desk.unit_choice() is not None:
        tooltip = "Nothing has been rolled, so this unit keeps its turn"
        lines.append(Row("Choose another unit", tooltip, desk.choose_again, "quiet"))
    return lines
