"""For each unit of an army: what the enemy's next turn could do to it, and what it can reach."""

import math
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from functools import cached_property
from typing import Literal, get_args

from msgspec import Struct
from msgspec.structs import replace

from rules.core.landmarks import objective_letter
from rules.core.stored import Side, opponent
from rules.w40k.analysis.deployment.aims import Aims
from rules.w40k.analysis.deployment.approaches import (
    Approach,
    approaches,
    helps_all,
    open_to_them,
    opened_by,
    watchers,
    wounding_harms,
)
from rules.w40k.analysis.deployment.attacks import Attack, attacks_of
from rules.w40k.analysis.deployment.loss import Loss, Reckoning
from rules.w40k.analysis.deployment.spending import optional_rules
from rules.w40k.analysis.exposure.harms import harm_margin
from rules.w40k.analysis.exposure.sightings import unit_exposure
from rules.w40k.analysis.exposure.threat import (
    CHARGE_REROLL,
    Threat,
    all_spending,
    as_target,
    few,
    flagged,
    left_out,
    opposed,
    reach_spends,
    rule_doubts,
    rule_of,
    stated,
)
from rules.w40k.analysis.foresight.caveats import caveats
from rules.w40k.analysis.foresight.provocations import IF_PROVOKED, is_provoked, staying_put
from rules.w40k.analysis.threats.charges import objectives_in_reach, proved_charge_margin
from rules.w40k.rulings.coherency import coherency
from rules.w40k.rulings.objectives import objectives
from rules.w40k.rulings.placement import is_deploying, placement
from rules.w40k.rulings.resolve import resolve
from rules.w40k.rulings.wording import model_label, percent
from rules.w40k.state.position import Position, passengers
from rules.w40k.state.units import Unit

Verdict = Literal["exposed", "at_risk", "safe"]


class Threats(Struct, frozen=True):
    """The enemy units that can get at one unit, by id."""

    shot_by: tuple[str, ...] = ()
    """Directly, after any move that is assumed."""
    shelled_by: tuple[str, ...] = ()
    """Others, which reach it only with indirect fire."""
    charges: dict[str, float] = {}
    fought_by: tuple[str, ...] = ()
    """Those that are engaged with it now."""
    wounded_by: tuple[str, ...] = ()
    """The names of the rules that can wound it without a shot or a charge."""

    @property
    def charge(self) -> float:
        return max(self.charges.values(), default=0.0)

    def __bool__(self) -> bool:
        return bool(self.shot_by or self.shelled_by or self.charges or self.fought_by or self.wounded_by)

    def beyond(self, known: "Threats") -> "Threats":
        return Threats(
            tuple(each for each in self.shot_by if each not in known.shot_by),
            tuple(each for each in self.shelled_by if each not in known.shot_by + known.shelled_by),
            {each: odds for each, odds in self.charges.items() if odds > known.charges.get(each, 0) + 1e-9},
            wounded_by=tuple(
                each for each in self.wounded_by if not (known.shot_by or each in known.wounded_by)
            ),
        )

    def told(self, names: dict[str, str]) -> list[str]:
        def named(ids: Iterable[str]) -> str:
            return few([names[each] for each in ids])

        likeliest = (enemy for enemy, chance in self.charges.items() if chance == self.charge)
        lines = {
            f"shot by {named(self.shot_by)}": self.shot_by,
            f"in reach of indirect fire from {named(self.shelled_by)}": self.shelled_by,
            f"in reach of mortal wounds from {few(self.wounded_by)}": self.wounded_by,
            f"engaged with {named(self.fought_by)}": self.fought_by,
            f"charged by {named(likeliest)} ({percent(self.charge)})": self.charge,
        }
        return [text for text, applies in lines.items() if applies]


def _threats(found: Sequence[Approach]) -> Threats:
    shot_by = tuple(dict.fromkeys(each.enemy for each in found if each.direct))
    return Threats(
        shot_by,
        tuple(dict.fromkeys(each.enemy for each in found if each.indirect and each.enemy not in shot_by)),
        {each.enemy: each.charge for each in sorted(found, key=lambda each: each.charge) if each.charge},
        tuple(each.enemy for each in found if each.locked),
        tuple(dict.fromkeys(each.harm.title for each in found if each.harm)),
    )


def _can_shoot(units: Sequence[str]) -> str:
    return f"{len(units)} unit{'s' * (len(units) > 1)} can shoot it"


class Check(Struct, frozen=True):
    unit: str
    title: str
    points: int
    threats: Threats
    shot_after_a_move: bool
    """It can be seen and is in range after no more than a normal move."""
    seen_by: tuple[str, ...]
    """After a normal move, whatever the range."""
    if_they_spend: dict[str, Threats]
    """What each optional rule adds."""
    objectives: tuple[str, ...]
    """By name."""
    close: bool
    """Nothing gets at it, but by less than the tolerance."""
    culprit: str
    margin: float | None
    names: dict[str, str]
    """The enemy units' titles."""
    unsure: tuple[str, ...]
    """The rules that may change this, and are not counted."""
    violations: tuple[str, ...]
    reminders: tuple[str, ...] = ()
    """Those of the `unsure` rules that are known to add reach or sight, so that it is not proved safe."""

    @property
    def verdict(self) -> Verdict:
        if self.threats.shot_by or self.threats.charge > 0.5:
            return "exposed"
        return "at_risk" if self.close or self.threats or self.if_they_spend or self.reminders else "safe"

    @property
    def safe(self) -> bool:
        return self.verdict == "safe" and not self.violations

    @property
    def headline(self) -> str:
        threats = self.threats
        causes = {
            _can_shoot(threats.shot_by): threats.shot_by,
            "It is engaged": threats.fought_by,
            f"It can be charged: {percent(threats.charge)}": threats.charge,
            f"{few(threats.wounded_by, 1)} can wound it": threats.wounded_by,
            "Only indirect fire reaches it": threats.shelled_by,
            f"At risk only {IF_PROVOKED}": self.if_they_spend and all(map(is_provoked, self.if_they_spend)),
            "At risk only if they spend": self.if_they_spend,
            f"{few(self.reminders, 1)} may get at it": self.reminders,
            "Only just safe": self.close,
        }
        return next((text for text, applies in causes.items() if applies), "Safe")

    @property
    def details(self) -> list[str]:
        count = len(self.seen_by)
        lines = {
            f"The most exposed is {self.culprit}.": self.culprit,
            f"Seen by {count} unit{'s' * (count > 1)}, but not in range.": count and not self.threats.shot_by,
            f"Reaches {_objectives(self.objectives)} with a normal move.": True,
        }
        return [text for text, applies in lines.items() if applies]

    @property
    def account(self) -> str:
        spending = few([rule_of(each) for each in self.if_they_spend])
        lines = (
            *(f"{each}." for each in self.violations),
            *(f"{each[0].upper()}{each[1:]}." for each in self.threats.told(self.names)),
            f"They could do more with {spending}." * bool(spending),
            *self.details,
            flagged(self.unsure),
        )
        return " ".join(filter(None, lines))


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

    def summary(self, check: Check) -> str:
        lost, charge = self.loss.of(check.unit), check.threats.charge
        parts = {
            "Not legal": check.violations,
            check.headline: True,
            f"charge {percent(charge)}": charge and check.threats.shot_by,
            f"loses {lost:.0f} pts": round(lost),
            f"reaches {_objectives(check.objectives)}": check.objectives,
        }
        return " · ".join(text for text, applies in parts.items() if applies)


def _objectives(letters: tuple[str, ...]) -> str:
    return f"objective{'s' * (len(letters) > 1)} {', '.join(letters)}" if letters else "no objective"


class Checking:
    """The enemy's next turn against one unit. Each part is worked out when it is first asked for."""

    def __init__(self, position: Position, unit: Unit, threat: Threat) -> None:
        self._position, self._unit, self._threat = position, unit, replace(threat, settled=True)
        self._found = approaches(position, unit, self._threat)
        self._threats = _threats(self._found)

    @cached_property
    def _seen_by(self) -> list[str]:
        return watchers(self._position, self._unit, replace(self._threat.walking, shot=False))

    @cached_property
    def _opened(self) -> dict[str, list[Approach]]:
        position, unit, threat = self._position, self._unit, self._threat
        spends = (each for each in reach_spends(position, unit.side, threat) if each not in threat.spends)
        return {each: opened_by(position, unit, threat, each) for each in spends}

    def _opened_jointly(self, spending: Threat) -> dict[str, Threats]:
        """Each rule that gets at the unit only together with another."""
        position, unit, threat = self._position, self._unit, self._threat
        if not (found := approaches(self._standing(spending), unit, spending)):
            return {}
        more = [each for each in spending.spends if each not in threat.spends]
        general = [each for each in more if helps_all(position, unit, threat, each)]
        return {
            spend: threats
            for spend in more
            if (threats := _threats([each for each in found if spend in (*each.spends, *general)]))
        }

    def _standing(self, threat: Threat) -> Position:
        provoking = any(map(is_provoked, threat.spends))
        return staying_put(self._position, self._unit) if provoking else self._position

    def attacks(self, spend: str = "") -> list[Attack]:
        """With `spend`, also those that one more optional rule opens."""
        found = open_to_them(self._found + (self._opened.get(spend, []) if spend else []))
        lobbing = any(each.indirect for each in found)
        return attacks_of(self._position, found, lobbing and bool(self._threats.shot_by or self._seen_by))

    def check(self, tolerance: float, widest: float = 0.0, brief: bool = False) -> Check:
        position, unit, threat, threats = self._position, self._unit, self._threat, self._threats
        opened = {} if brief and threats else self._opened
        added = {name: more for name, found in opened.items() if (more := _threats(found).beyond(threats))}
        close = False
        if not (threats or added):
            spending = all_spending(position, unit.side, threat)
            added = self._opened_jointly(spending) if len(spending.spends) > 1 else {}
            close = not added and self._margin(spending, tolerance, tolerance) < tolerance
        margin = self._margin(threat, tolerance, widest) if widest else math.inf
        counts = Counter(model for _, model in {(e.enemy, m) for e in self._found for m in e.seen})
        worst = max(unit.living, key=lambda model: counts[model.id])
        reached, doubts = objectives_in_reach(position, unit), rule_doubts(position, unit, threat)
        paid = rule_doubts(position, unit, threat, spending=True) if not threats else ()
        reminders = tuple(dict.fromkeys(each.rule for each in paid if each.kind == "reminder"))
        broken = (*placement(position, unit, zone=is_deploying(position, unit.side)), *coherency(unit))
        return Check(
            unit.id,
            unit.title,
            unit.points,
            threats,
            shot_after_a_move=any(each.direct and threat.walking.allows(each.way) for each in self._found),
            seen_by=() if brief else tuple(self._seen_by),
            if_they_spend=added,
            objectives=tuple(sorted(objective_letter(position.terrain, each) for each in reached)),
            close=close,
            culprit=model_label(unit, worst) if 0 < len(counts) < len(unit.living) else "",
            margin=margin if math.isfinite(margin) else None,
            names={each.id: each.title for each in opposed(position, unit.side, threat).units},
            unsure=tuple(
                each.rule
                for each in dict.fromkeys((*doubts, *(each for each in paid if each.kind == "reminder")))
                # More reach adds nothing to a unit that gets there already.
                if each.kind == "missing" or not each.units or not set(each.units) <= set(threats.shot_by)
            ),
            violations=tuple(map(str, broken)),
            reminders=reminders,
        )

    def _margin(self, threat: Threat, tolerance: float, widest: float) -> float:
        """To a change in whether it is shot or, if nothing gets at it, to any threat."""
        if not widest:
            return math.inf
        position, unit = self._standing(threat), self._unit
        ruled = unit_exposure(position, unit, threat, min(tolerance, widest / 2), widest)
        if self._threats:
            return math.inf if ruled.margin is None else ruled.margin
        if ruled.exposed or ruled.margin is None:
            return 0.0
        charged = proved_charge_margin(position, unit, threat, widest, tolerance)
        target, wounding = as_target(position, unit, threat), wounding_harms(position, unit, threat)
        wounded = (harm_margin(position.terrain, *each, target, widest) for each in wounding)
        return min(ruled.margin, ruled.indirect_margin, charged, *wounded)


def at_a_glance(position: Position, unit_id: str, threat: Threat, tolerance: float) -> tuple[Verdict, str]:
    """One unit's verdict and headline, as the checklist gives them, but soon enough to follow a drag."""
    position, threat = resolve(position), replace(threat, shot=True, settled=True)
    unit = position.unit(unit_id)
    if shooters := watchers(position, unit, threat):
        return "exposed", _can_shoot(shooters)
    check = Checking(position, unit, threat).check(tolerance, brief=True)
    return check.verdict, check.headline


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
