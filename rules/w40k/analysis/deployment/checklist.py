"""For each unit of an army: what the enemy's next turn could do to it, and what it can reach."""

from collections import Counter
from collections.abc import Callable
from typing import get_args

from msgspec import Struct
from msgspec.structs import replace

from rules.core.stored import Side, opponent
from rules.w40k.analysis.deployment.aims import Aims
from rules.w40k.analysis.deployment.check import (
    Check,
    Threats,
    Verdict,
)
from rules.w40k.analysis.deployment.checking import Checking, at_a_glance
from rules.w40k.analysis.deployment.loss import Loss, Reckoning
from rules.w40k.analysis.deployment.spending import optional_rules
from rules.w40k.analysis.exposure.doubts import left_out
from rules.w40k.analysis.exposure.threat import (
    CHARGE_REROLL,
    opposed,
    rule_of,
    stated,
)
from rules.w40k.analysis.foresight.caveats import caveats
from rules.w40k.rulings.objectives import objectives
from rules.w40k.rulings.resolve import resolve
from rules.w40k.state.position import Position, passengers

__all__ = ["Check", "Checking", "Checklist", "Threats", "Verdict", "at_a_glance"]


class Checklist(Struct, frozen=True):
    side: Side
    units: tuple[Check, ...]
    loss: Loss
    objective_count: int
    assumed: str
    left_out: tuple[str, ...]
    if_they_spend: dict[str, float] | None = None
    """The points that each optional rule adds, or has added if it is supposed. None until worked out."""
    aboard: int = 0
    """The points of the passengers of its `units`."""

    @property
    def points(self) -> int:
        return sum(check.points for check in self.units) + self.aboard

    @property
    def exposed(self) -> int:
        """The points of the units that the enemy could see and have in range after a normal move."""
        return sum(check.points for check in self.units if check.shot_after_a_move)

    @property
    def objectives(self) -> frozenset[str]:
        return frozenset(name for check in self.units for name in check.objectives)

    @property
    def names(self) -> dict[str, str]:
        return self.units[0].names if self.units else {}

    @property
    def unsure(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(rule for check in self.units for rule in check.unsure))

    @property
    def headline(self) -> str:
        if not self.units:
            return "This army has nothing on the table"
        return f"Expect to lose {self.loss.points:,.0f} of {self.points:,} points"

    @property
    def safety(self) -> str:
        counts = Counter(check.verdict for check in self.units)
        return ", ".join(f"{counts[each]} {each.replace('_', ' ')}" for each in get_args(Verdict))

    @property
    def totals(self) -> list[tuple[str, str]]:
        shot = sum(check.points for check in self.units if check.threats.shot_by)
        charged = sum(check.points for check in self.units if check.threats.charge)
        return [
            ("Expected loss", f"{self.loss.points:,.0f} pts"),
            ("Units safe", f"{sum(check.safe for check in self.units)} of {len(self.units)}"),
            ("Can be shot", f"{shot:,} pts"),
            ("In charge reach", f"{charged:,} pts"),
            ("Objectives", f"{len(self.objectives)} of {self.objective_count}"),
        ]


def checklist(
    position: Position,
    side: Side,
    aims: Aims,
    progress: Callable[..., object] = lambda *_: None,
    *,
    widest: float = 0.0,
    brief: bool = False,
) -> Checklist:
    """`progress` gets the share that is done, with the checks so far and then the list without its spending.

    Margins are sought out to `widest`. A `brief` list has the same verdicts and loss, but does not say who
    sees a unit, or what spending adds where that changes no verdict.
    """
    position, threat, enemy = resolve(position), replace(aims.shooting, settled=True), opponent(side)
    mine, checking, checks = position.on_table(side), list[Checking](), list[Check]()
    for index, unit in enumerate(mine):
        progress(0.7 * index / len(mine), tuple(checks))
        checking.append(Checking(position, unit, threat))
        checks.append(checking[-1].check(aims.tolerance, widest, brief))
    reckoning = Reckoning(opposed(position, side, threat), enemy)
    attacks = [attack for each in checking for attack in each.attacks()]
    assumed = (each.text for each in caveats(position, enemy) if each.kind == "assumed")
    notes = (*left_out(position, mine[0], threat), *assumed) if mine else ()
    loss, count = reckoning.loss(attacks, threat.spends), len(objectives(position.terrain))
    aboard = sum(each.points for unit in mine for each in passengers(position, unit))
    found = Checklist(side, tuple(checks), loss, count, stated(position, side, threat), notes, aboard=aboard)
    if brief:
        return found
    spends, added = optional_rules(position, side, threat), {}
    for index, spend in enumerate(spends):
        progress(0.7 + 0.3 * index / len(spends), None if index else found)
        if spend in threat.spends:
            unpaid = [each for each in attacks if spend not in each.approach.spends]
            added[spend] = (
                loss.points - reckoning.loss(unpaid, [s for s in threat.spends if s != spend]).points
            )
        else:
            more = [attack for each in checking for attack in each.attacks(spend)]
            added[spend] = reckoning.loss(more, (*threat.spends, spend)).points - loss.points
    telling = {
        *threat.spends,
        *(spend for check in checks for spend in check.if_they_spend if rule_of(spend) != CHARGE_REROLL),
    }
    kept = (each for each in sorted(spends, key=lambda s: -added[s]) if added[each] >= 0.5 or each in telling)
    return replace(found, if_they_spend={each: max(0.0, added[each]) for each in kept})


def brief_checklist(position: Position, side: Side, aims: Aims, progress: Callable[..., object]) -> Checklist:
    """`progress` gets only the share that is done."""
    return checklist(position, side, aims, lambda part, _: progress(part), brief=True)
