"""Working out one unit's check."""

import math
from collections import Counter
from functools import cached_property

from msgspec.structs import replace

from rules.core.landmarks import objective_letter
from rules.w40k.analysis.deployment.approaches import (
    Approach,
    approaches,
    helps_all,
    open_to_them,
    opened_by,
    pilers,
    watchers,
    wounding_harms,
)
from rules.w40k.analysis.deployment.attacks import Attack, attacks_of
from rules.w40k.analysis.deployment.check import (
    Check,
    Threats,
    Verdict,
    can_shoot_it,
    threats_in,
)
from rules.w40k.analysis.deployment.explosions import (
    could_destroy,
    explosions,
    explosions_bought,
    explosives_near,
)
from rules.w40k.analysis.deployment.own_turn import Reaction, reactions
from rules.w40k.analysis.exposure.assumptions import remembered
from rules.w40k.analysis.exposure.doubts import rule_doubts
from rules.w40k.analysis.exposure.harms import beyond_splash, harm_margin, is_by_place, place_margin
from rules.w40k.analysis.exposure.sightings import unit_exposure
from rules.w40k.analysis.exposure.threat import (
    Threat,
    all_spending,
    as_target,
    harms_against,
    opposed,
    reach_spends,
)
from rules.w40k.analysis.foresight.provocations import is_provoked, staying_put
from rules.w40k.analysis.threats.charges import objectives_in_reach, proved_charge_margin
from rules.w40k.rulings.coherency import coherency
from rules.w40k.rulings.placement import is_deploying, placement
from rules.w40k.rulings.resolve import resolve
from rules.w40k.rulings.wording import model_label
from rules.w40k.state.position import Position
from rules.w40k.state.units import Unit


class Checking:
    """The enemy's next turn against one unit. Each part is worked out when it is first asked for."""

    def __init__(self, position: Position, unit: Unit, threat: Threat) -> None:
        self._position, self._unit, self._threat = position, unit, replace(threat, settled=True)
        self._found = approaches(position, unit, self._threat)
        self._direct = threats_in(self._found)

    @cached_property
    def _threats(self) -> Threats:
        return self._direct or explosions(self._position, self._unit, self._threat)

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
            if (threats := threats_in([each for each in found if spend in (*each.spends, *general)]))
        }

    def _standing(self, threat: Threat) -> Position:
        provoking = any(map(is_provoked, threat.spends))
        return staying_put(self._position, self._unit) if provoking else self._position

    def attacks(self, spend: str = "") -> list[Attack]:
        """With `spend`, also those that one more optional rule opens."""
        found = open_to_them(self._found + (self._opened.get(spend, []) if spend else []))
        lobbing = any(each.indirect for each in found)
        return attacks_of(self._position, found, lobbing and bool(self._direct.shot_by or self._seen_by))

    def check(self, tolerance: float, widest: float = 0.0, brief: bool = False) -> Check:
        position, unit, threat, threats = self._position, self._unit, self._threat, self._threats
        opened = {} if brief and threats else self._opened
        added = {name: more for name, found in opened.items() if (more := threats_in(found).beyond(threats))}
        close = False
        if not (threats or added):
            spending = all_spending(position, unit.side, threat)
            added = self._opened_jointly(spending) if len(spending.spends) > 1 else {}
            added = added or explosions_bought(self._standing(spending), unit, threat, spending)
            close = not added and self._margin(spending, tolerance, tolerance) < tolerance
        margin = self._margin(threat, tolerance, widest) if widest else math.inf
        if not threats:
            early = reactions(position, unit, threat, max(tolerance, widest))
            needed = (spend for each in early if not each.margin for spend in each.spends)
            threats, added = _reached(early), added or {spend: _reached(early, spend) for spend in needed}
            close = not (threats or added) and (close or any(each.margin < tolerance for each in early))
            free = (each.margin for each in early if widest and not each.spends)
            margin = math.inf if threats else min([margin, *free])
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
            piled_into_by=() if threats else pilers(position, unit, threat),
        )

    def _margin(self, threat: Threat, tolerance: float, widest: float) -> float:
        """To a change in whether it is shot or, if nothing gets at it, to any threat."""
        if not widest:
            return math.inf
        position, unit = self._standing(threat), self._unit
        if self._threats:
            ruled = unit_exposure(position, unit, threat, min(tolerance, widest / 2), widest)
            return math.inf if ruled.margin is None else ruled.margin
        margin = _clear_by(position, unit, threat, tolerance, widest)
        for each in explosives_near(position, unit, min(margin, widest)):
            if could_destroy(position, each, threat):
                margin = min(margin, each.short)
            elif not approaches(position, each.unit, threat):
                margin = min(
                    margin, max(each.short, _clear_by(position, each.unit, threat, tolerance, widest))
                )
        return margin


@remembered(64)
def _clear_by(position: Position, unit: Unit, threat: Threat, tolerance: float, widest: float) -> float:
    """How near a unit that nothing reaches is to a shot, a charge or a rule's wounds."""
    ruled = unit_exposure(position, unit, threat, min(tolerance, widest / 2), widest)
    if ruled.exposed or ruled.margin is None:
        return 0.0
    charged = proved_charge_margin(position, unit, threat, widest, tolerance)
    wounded = (
        max(beyond_splash(harm, unit, aimed), harm_margin(position.terrain, harm, ways, aimed, widest))
        for harm, ways, aimed in wounding_harms(position, unit, threat, widest)
    )
    by_place = filter(is_by_place, harms_against(position, unit.side, threat))
    bombarded = (place_margin(harm, as_target(position, unit, threat), widest) for harm in by_place)
    return min(ruled.margin, ruled.indirect_margin, charged, *wounded, *bombarded)


def _reached(found: list[Reaction], spend: str = "") -> Threats:
    """By those that need this optional rule, or else none."""
    asked = (each for each in found if (spend in each.spends if spend else not each.spends))
    return Threats(in_its_turn=tuple(dict.fromkeys(each.rule for each in asked if not each.margin)))


def at_a_glance(position: Position, unit_id: str, threat: Threat, tolerance: float) -> tuple[Verdict, str]:
    """One unit's verdict and headline, as the checklist gives them, but soon enough to follow a drag."""
    position, threat = resolve(position), replace(threat, shot=True, settled=True)
    unit = position.unit(unit_id)
    if shooters := watchers(position, unit, threat):
        return "exposed", can_shoot_it(shooters)
    check = Checking(position, unit, threat).check(tolerance, brief=True)
    return check.verdict, check.headline
