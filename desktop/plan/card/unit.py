"""The card for the selected unit: its name, the verdict, what it stands to lose, and what to do about it."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QWidget

from desktop.plan.card.causes import Causes
from desktop.plan.card.checks import NO_ENEMY, Checks
from desktop.plan.card.drag import DragVerdict
from desktop.plan.card.widgets import Chip, Chips, Name
from desktop.plan.verdicts import counted, figure, flag, verdict_lead, waiting_lead
from desktop.shell import theme
from desktop.shell.actions import Actions
from desktop.shell.layout import row, stack
from desktop.shell.names import fitted
from desktop.shell.session import selected_unit
from desktop.shell.widgets import RulingLabel, label, linked
from desktop.shell.worker import Worker
from rules.core.pieces import Squad
from rules.w40k.abilities.in_force import model_is, profile_of, wounds_of
from rules.w40k.rulings.coherency import coherency
from rules.w40k.rulings.ranges import engaged_with
from rules.w40k.rulings.sight.visibility import SMALL, party
from rules.w40k.rulings.wording import percent
from rules.w40k.state.units import Unit

if TYPE_CHECKING:
    from rules.w40k.analysis.deployment.verdict import UnitVerdict

_AWAY = {"Reserves": "In reserves"}
LOOKER_PIXELS = 130
DRAG_MS = 250


class UnitCard(QWidget):
    def __init__(self, checks: Checks, worker: Worker, actions: Actions, drag: DragVerdict) -> None:
        super().__init__()
        self._checks, self._session, self._actions, self._drag = checks, checks.session, actions, drag
        self._name, self._size = Name(), label(role="muted", wrap=False)
        self.lead, self.loss, self.warning = (RulingLabel(checks.session) for _ in range(3))
        self.warning.setFont(theme.font(12))
        self.chips, self.causes = Chips(), Causes(checks, worker)
        self._tuck = actions.button("plan.tuck", "Tuck into safety")
        self._look = actions.button("plan.look", "Look")
        self._fire = actions.button("plan.combined", "Combined fire…")
        self._buttons = row(self._tuck, self._fire, self._look, spare := QWidget(), grow=spare)
        heading = row(self._name, self._size, grow=self._name)
        stack(
            self,
            heading,
            self.lead,
            self.loss,
            self.warning,
            self.chips,
            self.causes,
            self._buttons,
            spacing=4,
        )
        for signal in (checks.changed, checks.pointed, checks.session.previewing_changed):
            signal.connect(lambda: self.refresh() if self.isVisible() else None)
        # A few times a second is enough to read, and spares each frame of the drag.
        pace = QTimer(self, singleShot=True, interval=DRAG_MS)
        pace.timeout.connect(self._follow_drag)
        drag.query.changed.connect(lambda: None if pace.isActive() else pace.start())

    def refresh(self) -> bool:
        session = self._session
        squad = session.settled_board.squad(session.unit_id) if session.unit_id else None
        if squad is None or not self._checks.in_40k or (unit := selected_unit(session)) is None:
            self.causes.clear()
            return False
        if session.previewing and self.isVisible():
            self._follow_drag()
            return True
        found = self._checks.unit
        self._name.say(unit.title, theme.SIDE[unit.side])
        self._size.setText(self._facts(unit, squad))
        self.lead.setText(self._lead(squad, found))
        self.chips.show_chips(list(self._chips(unit, found)))
        for line, parts in ((self.loss, self._loss(found)), (self.warning, self._warnings(found))):
            line.setText(text := "<br>".join(parts))
            line.setVisible(bool(text))
        self._show_causes(found)
        self._show_buttons(found)
        return True

    def _follow_drag(self) -> None:
        """The rest is about where it stood, so it goes while the unit is in hand."""
        session = self._session
        if session.previewing and session.unit_id and self._checks.in_40k and self.isVisible():
            verdict, text = self._drag.shown or (None, "")
            self.lead.setText(verdict_lead(text, verdict) if text else waiting_lead("Moving…"))
            self.chips.show_chips(list(self._chips(session.shown.unit(session.unit_id), None)))
            for widget in (self.loss, self.warning, self.causes, self._buttons):
                widget.hide()

    def _facts(self, unit: Unit, squad: Squad) -> str:
        chosen = [model for model in unit.living if model.id in self._session.selection] or unit.living
        if len(chosen) == 1:
            left, whole = wounds_of(unit, chosen[0]), profile_of(unit, chosen[0]).W
            size = f"{left} of {whole} W" + f' · {chosen[0].elevation:g}" up' * bool(chosen[0].elevation)
        else:
            size = (
                f"{squad.alive} of " * (squad.alive < squad.size)
                + f"{squad.size} model{'s' * (squad.size > 1)}"
            )
        return size + f" · {unit.points} pts" * bool(unit.points)

    def _lead(self, squad: Squad, found: "UnitVerdict | None") -> str:
        if found:
            return verdict_lead(found.headline, found.check.verdict)
        if squad.away or not self._checks.wanted:
            return verdict_lead(_AWAY.get(squad.away, squad.away) or "On the table", None)
        if not self._checks.has_enemy(squad.side):
            return verdict_lead(NO_ENEMY, None)
        return waiting_lead(self._checks.unit_query.waiting("Working it out…"))

    def _loss(self, found: "UnitVerdict | None") -> Iterator[str]:
        checks = self._checks
        if not found:
            return
        if not found.check.threats:
            unless = f", unless {found.check.unless}" if found.check.unless else " in their next turn"
            spill = found.check.spill and f". But {found.check.spill}"
            yield linked(f"Nothing can shoot or charge it{unless}{spill}", theme.MUTED)
            return
        if found.check.why:
            yield linked(found.check.why, theme.MUTED)
            if not (found.loss and found.loss.points):
                lost = figure(checks.army.loss.of(found.check.unit) if checks.army else 0, checks.army_counts)
                if lost.strip("0."):
                    yield linked(
                        f"Expect to lose {counted(lost, checks.army_counts)} to Deadly Demise", theme.MUTED
                    )
                return
        counts, army = checks.unit_counts, checks.army
        alone = figure(found.loss.points, counts) if found.loss is not None else "…"
        shared = army and counts == checks.army_counts and found.check.unit in checks.so_far
        likely = figure(army.loss.of(found.check.unit), counts) if army and shared else alone
        strong = f'<b style="color:{theme.TEXT}">{{}}</b>'.format
        # An exploding neighbour can take it past what the attacks on it would.
        if army and shared and found.loss and army.loss.of(found.check.unit) > found.loss.points:
            alone = likely
        if likely == alone:
            said = f"Expect to lose {strong(counted(alone, counts))}"
            said += " in their next turn" if shared else " if all attack it"
        elif likely.strip("0."):
            said = f"Expect to lose {strong(counted(likely, counts))}, or {strong(alone)} if all attack it"
        else:
            said = f"Not their best target; {strong(counted(alone, counts))} if all attack it"
        yield f'<span style="color:{theme.MUTED}">{said}</span>'
        if (
            (seen := found.exposure)
            and seen.culprit
            and 0 < len(seen.seen) < len(self._session.position.unit(found.check.unit).living)
        ):
            more = f" and {len(seen.seen) - 1} more" * (len(seen.seen) > 1)
            yield linked(f"Exposed by {seen.culprit}{more} (06.01)", theme.MUTED)

    def _warnings(self, found: "UnitVerdict | None") -> Iterator[str]:
        if found:
            if text := found.warning(self._session.tolerance):
                yield linked(f"▲ {text}", theme.WARNING)
            # A rule that is not counted can only add to a threat, so it matters where there seems to be none.
            yield from flag(found.check.unsure if found.check.verdict != "exposed" else ())

    def _chips(self, unit: Unit, found: "UnitVerdict | None") -> Iterator[Chip]:
        if not unit.on_table:
            return
        position, apart = self._session.shown, coherency(unit)
        faults = self._session.game.ruleset.violations(position, [unit.id])
        rough = self._session.rough
        if not rough and (misplaced := [each for each in faults if each not in apart]):
            yield Chip("✕ Cannot stand there", "\n".join(map(str, misplaced)), theme.FAULT)
        if apart and not rough:
            yield Chip("✕ Out of coherency", "\n".join(map(str, apart)), theme.FAULT)
        elif len(unit.living) > 1 and not apart:
            yield Chip("In coherency", "Each model is near enough to the rest (03.03)")
        if any(model_is(unit, model, *SMALL) for model in unit.living):
            hidden = party(position.terrain, unit).hidden
            some = f"{sum(hidden)} of {len(hidden)} Hidden" if any(hidden) else "Not Hidden"
            yield Chip("Hidden" if all(hidden) else some, "A Hidden model is seen only from near by (13.09)")
        if locked := engaged_with(position, unit):
            yield Chip("Engaged", f"With {', '.join(each.title for each in locked)} (03.04)", theme.DANGER)
        if found:
            charge = found.check.threats.charge
            ink = theme.DANGER if charge > 0.5 else theme.WARNING if charge else theme.TEXT
            yield Chip(
                f"Charge {percent(charge)}", "The best chance that an enemy unit has of charging it", ink
            )
        if unit.battle_shocked:
            yield Chip("Battle-shocked", "It controls no objectives", theme.WARNING)

    def _show_causes(self, found: "UnitVerdict | None") -> None:
        if not (found and found.loss is not None and (question := self._checks.unit_question)):
            self.causes.clear()
            return
        check, exposure = found.check, found.exposure
        spends = {spend: "; ".join(more.told(check.names)) for spend, more in check.if_they_spend.items()}
        notes = [check.account]
        if exposure:
            notes += [f"{exposure.headline}."] * exposure.exposed
            notes += [*(f"{each}." for each in exposure.sightings), *exposure.left_out]
        self.causes.show_loss(question, check.unit, found.loss, check.names, spends, " ".join(notes))

    def _show_buttons(self, found: "UnitVerdict | None") -> None:
        shot = self._checks.worst_shot
        squad = self._session.squad
        theirs = bool(squad and squad.pieces and squad.side != self._checks.assumed.mine)
        unsafe = bool(found and not found.check.safe and self._actions["plan.tuck"].isEnabled())
        self._tuck.setVisible(unsafe and not theirs)
        self._fire.setVisible(theirs)
        self._look.setVisible(shot is not None)
        if shot:
            name = fitted(shot.shooter.title.split(" + ")[0], self.fontMetrics(), LOOKER_PIXELS)
            self._look.setText(f"Look from {name}".replace("&", "&&"))
        self._buttons.setVisible(theirs or unsafe or shot is not None)
