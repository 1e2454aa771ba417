"""How far each enemy unit threatens in its next turn, over open ground, and the rules to watch for."""

from collections import Counter
from collections.abc import Iterable

from msgspec import Struct
from msgspec.structs import replace

from rules.core.stored import Side
from rules.w40k.abilities.attacks import Target, target_of
from rules.w40k.abilities.in_force import all_have
from rules.w40k.analysis.deployment.checklist import Checklist
from rules.w40k.analysis.exposure.threat import (
    CHARGE_REROLL,
    Threat,
    few,
    reach_spends,
    rule_of,
    ways_against,
)
from rules.w40k.analysis.ways import Way
from rules.w40k.catalogue.fielding import parts_of
from rules.w40k.rulings.moves.spec import maximum
from rules.w40k.rulings.placement import INFILTRATION
from rules.w40k.state.position import Position

EVEN = 0.5


class Range(Struct, frozen=True):
    """Inches from the base that it starts on, or from its transport's. 0 where it has no such attack."""

    unit: str
    kind: str
    """Its datasheet, without leaders or a number: what a player looks for across the table."""
    shoots: float
    """With the best advance, if it may shoot after one."""
    charges: float
    """With the best rolls."""
    likely: float
    """As far as a charge is at least an even chance."""
    indirect: float
    rides: bool
    """Its longest charge starts in a transport."""


class Trick(Struct, frozen=True):
    rule: str
    """With its cost."""
    does: str

    def __str__(self) -> str:
        return f"{self.rule}: {self.does}"


def _gone(way: Way) -> float:
    """By its fastest model. Getting out counts, and being deployed does not."""
    if way.move is None or way.last in ("deploy", "scout_set_up"):
        return 0.0
    own = max(maximum(way.unit, model, way.move) for model in way.unit.living)
    return own + (_gone(way.before) if way.before else 0.0)


def _charge(way: Way, chance: float) -> float:
    rolls = [inches for inches, each in enumerate(way.chances) if each and each >= chance - 1e-9]
    return _gone(way.unrolled) + max(rolls) if rolls else 0.0


def _shot(way: Way, targets: Iterable[Target], indirect: bool) -> float:
    longest = max(way.ranges(model, each)[indirect] for model in way.unit.living for each in targets)
    return _gone(way) + longest if longest > 0 else 0.0


def ranges(position: Position, side: Side, threat: Threat) -> list[Range]:
    """Of the enemy of `side`. An arrival from reserves starts nowhere, and so has no range."""
    targets, found = {target_of(unit) for unit in position.army(side)}, []
    for unit, every in ways_against(position, side, threat).items() if targets else ():
        if ways := [way for way in every if "ingress" not in way.kinds]:
            shoots, indirect = (max(_shot(way, targets, lob) for way in ways) for lob in (False, True))
            longest = max(ways, key=lambda way: _charge(way, 0))
            likely, rides = max(_charge(way, EVEN) for way in ways), longest.start.id != unit
            kind = parts_of(ways[0].unit)[0].name
            found.append(Range(unit, kind, shoots, _charge(longest, 0), likely, indirect, rides))
    return found


def infiltrators(position: Position, side: Side, threat: Threat) -> list[Trick]:
    """Their ranges are short, but do not start in their zone."""
    ways = (way for every in ways_against(position, side, threat).values() for way in every)
    starts = (way.start for way in ways if "deploy" in way.kinds)
    kinds = [*dict.fromkeys(parts_of(unit)[0].name for unit in starts if all_have(unit, "Infiltrators"))]
    return [Trick("Infiltrators", f'{few(kinds, 3)} can start {INFILTRATION:g}" from your zone')] * bool(
        kinds
    )


def tricks(position: Position, checks: Checklist, threat: Threat) -> list[Trick]:
    """The optional rules that get at a safe unit, then the costliest, then those that only add reach."""
    side, costs = checks.side, checks.if_they_spend or {}
    usual = {each.unit: each for each in ranges(position, side, threat)}
    reaching = [each for each in reach_spends(position, side, threat) if rule_of(each) != CHARGE_REROLL]
    opened: dict[str, list[str]] = {}
    for check in (each for each in checks.units if not each.threats):
        for spend in check.if_they_spend:
            opened.setdefault(spend, []).append(check.title)
    found = []
    for spend in dict.fromkeys((*opened, *costs, *reaching)):
        gains = Counter[str]()
        spending = replace(threat, spends=(*threat.spends, spend))
        for each in ranges(position, side, spending) if spend in reaching else ():
            if plain := usual.get(each.unit):
                gains[f'{each.kind} can shoot {each.shoots:g}"'] = round(each.shoots - plain.shoots)
                gains[f'{each.kind} can charge {each.charges:g}"'] = round(each.charges - plain.charges)
        further, inches = max(gains.items(), key=lambda each: each[1], default=("", 0))
        points, units = round(costs.get(spend, 0)), opened.get(spend, [])
        does = (
            f"gets at {few(units, 2)}" * bool(units),
            f"+{points} pts" * bool(points),
            further * (inches > 0),
        )
        if any(does) and spend not in threat.spends:
            found.append(((bool(units), points, inches), Trick(spend, "; ".join(filter(None, does)))))
    return [trick for _, trick in sorted(found, key=lambda each: each[0], reverse=True)]
