"""Declaring a unit's attacks in the Play tracker: at one target, or weapon by weapon."""

from functools import partial

from desktop.canvas.view import Canvas
from desktop.plan.odds.chart import OddsChart, mean_text, summary, working
from desktop.play.choices import Choices, Line, Look, Row
from desktop.play.desk import Answering, Desk
from desktop.play.weapon_rows import WeaponRows
from desktop.shell import theme
from desktop.shell.layout import row, stack
from desktop.shell.live_query import LiveQuery
from desktop.shell.session import Session
from desktop.shell.widgets import RulingLabel, button, tip
from desktop.shell.worker import Worker
from rules.w40k.analysis.odds.outcomes import Odds, odds_of, odds_of_each
from rules.w40k.engine.attacks.declaring import declared
from rules.w40k.engine.decisions import Choice, Decision, option_for
from rules.w40k.rulings.attacks.declarations import Attacker, Declaration
from rules.w40k.rulings.attacks.pools import Pool
from rules.w40k.rulings.wording import percent
from rules.w40k.state.position import Position


def _besides(odds: Odds) -> str:
    """What the mean leaves out."""
    wounds = f"{odds.mean_wounds:.1f} wounds" * (len(odds.wounds) > len(odds.slain) > 2)
    destroyed = f"{percent(odds.slain[-1])} to destroy it" * (odds.slain[-1] >= 0.005)
    return " · ".join(filter(None, (wounds, destroyed)))


class AttackEditor(Answering):
    lasting = True

    def __init__(self, session: Session[Position], canvas: Canvas, worker: Worker, desk: Desk) -> None:
        super().__init__()
        self._canvas, self._desk = canvas, desk
        self._others = LiveQuery[dict[str, Odds]](self, worker)
        """The odds on the targets after the best, which is worked out at once."""
        self.targets, self._chart, self._told = Choices(session), OddsChart(80), RulingLabel(session)
        self._told.setStyleSheet("font-size: 12px")
        self._working = RulingLabel(session)
        self.weapons: WeaponRows | None = None
        self._go = button("", "Roll these attacks (Enter)", self.confirm, primary=True)
        self._more = button("Weapons", "Choose a target and a profile for each weapon", self._show_weapons)
        self._more.setCheckable(True)
        self._spread = button("Spread", "", lambda: self._aim(Choice("spread")))
        self._hold = button("Hold", "Make no attacks", lambda: desk.choose(Choice("hold")))
        buttons = row(self._go, self._more, self._spread, self._hold, spacing=4, grow=self._go)
        self._fold, self._charting = Choices(session), False
        parts = buttons, self.targets, self._told, self._fold, self._working, self._chart
        self._layout = stack(self, *parts, spacing=4)
        self._others.changed.connect(self._hear)
        self._unrolled: tuple[Attacker, Choice] | None = None
        """What the player has aimed, and not yet rolled."""

    def pose(self, decision: Decision) -> None:
        assert decision.attacker
        self.attacker = attacker = decision.attacker
        self._known: dict[tuple[str, tuple[Pool, ...]], Odds] = {}
        self._rated: dict[str, Odds] = {}
        self._unfolded = False
        if self.weapons:
            self.weapons.hide()
            self.weapons.deleteLater()
        self.weapons = None
        self._more.setChecked(False)
        self.targets.show()
        labels = {option.choice.key: option.label for option in decision.options}
        self._go.setText("Fight" if decision.kind == "fight" else "Shoot")
        self._spread.setToolTip(tip(labels.get("spread", "")))
        self._spread.setVisible("spread" in labels)
        self._spread_uses = len(attacker.spread()[0].aims) if "spread" in labels else 0
        self._hold.setVisible("hold" in labels)
        able = [offer for offer in attacker.offers() if offer.shots]
        attacks = [(each.target, attacker.pools(each.target, each.manner, each.shots)) for each in able]
        self._rated = {target.id: self._odds(target.id, pools) for target, pools in attacks[:1]}
        self._set(self._kept(decision) or decision.default)
        self._others.drop()
        if attacks[1:]:
            self._others.ask(odds_of_each, attacker.unit, attacks[1:])

    def _kept(self, decision: Decision) -> Choice | None:
        """A stratagem or a note makes play ask again, which must not change the target."""
        if not self._unrolled:
            return None
        (was, choice), now = self._unrolled, self.attacker
        same = [(each.position.turn.moment, each.occasion, each.weapons) for each in (was, now)]
        able = {offer.target.id for offer in now.offers() if offer.shots}
        aimed = choice.declaration.targets if choice.declaration else choice.targets
        offered = able >= set(aimed) if aimed else option_for(decision, choice)
        return choice if was.unit.id == now.unit.id and same[0] == same[1] and offered else None

    def _aim(self, choice: Choice) -> None:
        self._unrolled = self.attacker, choice
        self._set(choice)

    def _hear(self) -> None:
        if self._others.answer:
            self._rated |= self._others.answer
            self._list_targets()
            self._canvas.redraw()

    @property
    def means(self) -> dict[str, str]:
        return {target: mean_text(odds) for target, odds in self._rated.items()}

    def _odds(self, target: str, pools: list[Pool]) -> Odds:
        key = target, tuple(pools)
        if key not in self._known:
            self._known[key] = odds_of(self.attacker.unit, self.attacker.position.unit(target), pools)
        return self._known[key]

    def _list_targets(self) -> None:
        aimed, lines = {*self._choice.targets, *self.declaration.targets}, list[Line]()
        offers = self.attacker.offers()
        shown = [each for each in offers if each.shots or self._unfolded or each.target.id in aimed]
        for offer in shown:
            target, odds = offer.target, self._rated.get(offer.target.id)
            why = detail = "; ".join(map(str, offer.violations))
            figure = f"≈{offer.estimate.wounds:.0f} wounds" * bool(offer.shots)
            if odds:
                figure, detail = mean_text(odds), _besides(odds)
            look: Look = "chosen" if target.id in aimed else "barred" if why else "plain"
            tooltip = why or (summary(odds) if odds else "Aim at this unit")
            aim = partial(self.aim_at, target.id)
            lines.append(Row(target.title, tooltip, aim, look, figure, detail, twice=self.confirm))
        if folded := len(offers) - len(shown):
            lines.append(Row(f"▸ {folded} cannot be attacked", "List them, with why", self._unfold, "quiet"))
        self.targets.put(lines)

    def _unfold(self) -> None:
        self._unfolded = True
        self._list_targets()

    def aim_at(self, target: str) -> None:
        self._aim(Choice("attack", targets=(target,)))

    def _show_weapons(self) -> None:
        if self.weapons is None:
            self.weapons = WeaponRows(self.attacker)
            self.weapons.edited.connect(self._edit)
            self._layout.insertWidget(2, self.weapons)
            self.weapons.show_declaration(self.declaration)
        self.weapons.setVisible(self._more.isChecked())
        # The rows name the targets, and the panel has no room for both.
        self.targets.setVisible(not self._more.isChecked())

    def _edit(self, declaration: Declaration) -> None:
        self._aim(Choice("attack", declaration=declaration))

    def _set(self, choice: Choice) -> None:
        attacker = self.attacker
        self._choice, self.declaration = choice, declared(attacker, choice)
        manner, targets = self.declaration.manner, self.declaration.targets
        self._list_targets()
        if self.weapons:
            self.weapons.show_declaration(self.declaration)
        if choice.targets:
            violations = list(attacker.offer(attacker.position.unit(choice.targets[0])).violations)
        else:
            violations = attacker.violations(self.declaration)
        results = {
            target: self._odds(target, attacker.pools(attacker.position.unit(target), manner, shots))
            for target, shots in attacker.shots(self.declaration).items()
            if not violations
        }
        self._show_working(results[targets[0]] if len(results) == 1 else None)
        if len(results) == 1:
            odds = results[targets[0]]
            models = len({aim.model for aim in self.declaration.aims})
            able = len(attacker.unit.living)
            idle = self._spread_uses - len(self.declaration.aims)
            remarks = {
                f"Only {models} of its {able} models can attack it": models < able,
                f"Spread would fire {idle} more weapon{'s' * (idle > 1)}": idle > 0,
            }
            self._told.say("\n".join((summary(odds), *(text for text, true in remarks.items() if true))))
        elif results:
            lines = (f"{attacker.position.unit(unit).title}: {mean_text(o)}" for unit, o in results.items())
            self._told.say("\n".join(lines))
        elif violations:
            self._told.say("\n".join(map(str, violations)), theme.FAULT)
        else:
            none = not any(offer.shots for offer in attacker.offers())
            text = "Nothing is a target. Choose a unit to see why." if none else "No weapon is used."
            self._told.say(text, theme.MUTED)
        self._go.setEnabled(bool(targets))
        self._canvas.redraw()

    def _show_working(self, odds: Odds | None) -> None:
        def fold() -> None:
            self._charting = not self._charting
            self._show_working(odds)

        text = f"{'▾' if self._charting else '▸'} The rolls needed, and the chance of each result"
        self._fold.put([Row(text, "Fold or unfold the working", fold, "quiet")] * bool(odds))
        for widget in (self._working, self._chart):
            widget.setVisible(self._charting and odds is not None)
        if self._charting and odds:
            self._chart.show_odds(odds, theme.SIDE[self.attacker.unit.side])
            self._working.setText(working(odds.lines))
            self._working.setToolTip(tip("\n\n".join(f"{line.title}\n{line.why}" for line in odds.lines)))

    def confirm(self) -> None:
        self._unrolled = None
        self._desk.choose(self._choice)
