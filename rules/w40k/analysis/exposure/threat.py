"""What a threat is made of: the enemy's ways and harms, the screens against them, and their spending."""

from msgspec.structs import replace

from rules.core.stored import Side, opponent
from rules.w40k.analysis.arrivals import screened, sure_to_stand
from rules.w40k.analysis.exposure.assumptions import (
    USUAL,
    Threat,
    all_anywhere,
    as_target,
    counts_undeployed,
    few,
    flagged,
    opposed,
    remembered,
    rule_of,
    stand_in,
    stated,
    usual,
)
from rules.w40k.analysis.exposure.harms import is_unhurt
from rules.w40k.analysis.foresight.defences import as_pickets, paid_rules, revealing_spends
from rules.w40k.analysis.foresight.harms import Harm, harms
from rules.w40k.analysis.foresight.horizon import (
    Horizon,
    has_next_turn,
    has_turn_left,
    horizon_of,
    is_attacking,
)
from rules.w40k.analysis.next_turn import Way, next_round, next_turn
from rules.w40k.analysis.this_turn import rest_of_turn
from rules.w40k.rulings.resolve import resolve
from rules.w40k.state.position import Position
from rules.w40k.state.units import Unit

__all__ = [
    "USUAL",
    "Threat",
    "as_target",
    "few",
    "flagged",
    "opposed",
    "rule_of",
    "stand_in",
    "stated",
    "usual",
]

CHARGE_REROLL = "Command Re-roll"
"""It betters every charge, and makes none possible."""


def enemy_ways(position: Position, unit: Unit, threat: Threat) -> dict[str, tuple[Way, ...]]:
    """The ways from which the enemy may look at the unit. No model stands in their way."""
    return ways_against(position, unit.side, replace(threat, screens=False))


@remembered(64)
def ways_against(position: Position, side: Side, threat: Threat) -> dict[str, tuple[Way, ...]]:
    """What the threat to a side is made of, by enemy unit."""
    found = _allowed(position, side, threat)
    if not (threat.settled or threat.pickets) or not any_arrives(found):
        return found
    table, horizon = _ahead(position, side, threat)
    standing = {unit.id: unit for unit in (*screens(position, side, threat), *threat.pickets)}
    pickets = as_pickets(table, horizon, list(standing.values()))
    return {each: tuple(screened(w, horizon, pickets, threat.give) for w in found[each]) for each in found}


def _allowed(position: Position, side: Side, threat: Threat) -> dict[str, tuple[Way, ...]]:
    if threat.move != "none" and not has_turn_left(position.turn, opponent(side)):
        return {}
    sets_up = counts_undeployed(position, side, threat)
    waiting = {unit.id for unit in position.units if unit.place == "undeployed"}

    def counted(way: Way) -> bool:
        return threat.allows(way) and (sets_up or not ("deploy" in way.kinds or way.unit.id in waiting))

    army = _army(position, side, threat, spending=bool(threat.spends))
    asked = (each for each in army if threat.units is None or each in threat.units)
    return {each: ways for each in asked if (ways := tuple(filter(counted, army[each])))}


@remembered(16)
def _ahead(position: Position, side: Side, threat: Threat) -> tuple[Position, Horizon]:
    table, enemy = resolve(opposed(position, side, threat)), opponent(side)
    zone = all_anywhere(position, side, threat)
    return table, horizon_of(table, enemy, next_round(table.turn, enemy), zone)


def horizon_against(position: Position, side: Side, threat: Threat) -> Horizon:
    return _ahead(position, side, Threat(threat.move, zone=threat.zone))[1]


def harms_against(position: Position, side: Side, threat: Threat, paid: bool = False) -> list[Harm]:
    """Those that are free or that it spends on; with `paid`, all that cost."""
    if threat.move == "none" or not has_turn_left(position.turn, opponent(side)):
        return []
    horizon = horizon_against(position, side, threat)
    bought = harms(horizon, True) if paid or threat.spends else ()
    if paid:
        return list(bought)
    return [*harms(horizon, False), *(each for each in bought if set(each.spends) <= set(threat.spends))]


def screens(position: Position, side: Side, threat: Threat) -> tuple[Unit, ...]:
    """The side's units that will still stand whole as the enemy arrives. None unless it is `settled`."""
    whole = replace(threat, shot=True, units=None, settled=False, pickets=(), give=0.0, screens=False)
    return _screens(position, side, whole) if threat.settled else ()


@remembered(32)
def _screens(position: Position, side: Side, threat: Threat) -> tuple[Unit, ...]:
    table, horizon = _ahead(position, side, threat)
    standing = sure_to_stand(table, horizon)
    early = [each for each in harms_against(position, side, threat) if each.stage in ("before", "moving")]
    if not (early and standing):
        return standing
    army = _allowed(position, side, replace(threat, settled=True))
    targets = {each.id: as_target(position, each, threat) for each in position.on_table(side)}
    friends = list(targets.values())
    while True:
        # What hurts as it arrives is itself kept away by those that are left.
        pickets = as_pickets(table, horizon, standing)
        ways = {each: tuple(screened(way, horizon, pickets, 0.0) for way in army[each]) for each in army}
        left = {e.id for e in standing if is_unhurt(table.terrain, early, ways, targets[e.id], friends)}
        if len(left) == len(standing):
            return standing
        standing = tuple(each for each in standing if each.id in left)


def any_arrives(army: dict[str, tuple[Way, ...]]) -> bool:
    return any("ingress" in way.kinds for ways in army.values() for way in ways)


def _army(position: Position, side: Side, threat: Threat, spending: bool) -> dict[str, tuple[Way, ...]]:
    zone, scouts = all_anywhere(position, side, threat), threat.scouts and threat.move != "none"
    table, together = opposed(position, side, threat), frozenset(threat.spends * (len(threat.spends) > 1))
    enemy = opponent(side)
    army = _next_turn(
        table, enemy, zone=zone, scouts=scouts, screens=threat.screens, spending=spending, together=together,
        settled=threat.settled,
    )  # fmt: skip
    if not is_attacking(position.turn, enemy):
        return army
    rest, onward = _rest_of_turn(table, enemy, spending, together), has_next_turn(position.turn, enemy)
    later = army if onward or threat.move == "none" else {}
    return {each: (*later.get(each, ()), *rest.get(each, ())) for each in later | rest}


_next_turn, _rest_of_turn = remembered(16)(next_turn), remembered(16)(rest_of_turn)


@remembered(8)
def reach_spends(position: Position, side: Side, threat: Threat) -> tuple[str, ...]:
    """The enemy's optional rules that could take them further, show them more, wound or clear a screen."""
    if not has_turn_left(position.turn, opponent(side)):
        return ()
    army = _army(position, side, threat, spending=True)
    moving = (name for ways in army.values() for way in ways for name in way.spends)
    seeing = revealing_spends(opposed(position, side, threat), side, all_anywhere(position, side, threat))
    paid, settled = harms_against(position, side, threat, paid=True), replace(threat, settled=True)
    wounding = {name for each in paid if each.aim.means == "wounds" for name in each.spends}
    attacking = {name for each in paid for name in each.spends} - wounding if any_arrives(army) else set()
    clearing = (each for each in attacking if clears_a_screen(position, side, settled, each))
    return tuple(sorted({*moving, *seeing, *wounding, *clearing}))


def clears_a_screen(position: Position, side: Side, threat: Threat, spend: str) -> bool:
    """Whether one more optional rule could destroy a model that keeps arrivals away."""
    paid = harms_against(position, side, threat, paid=True)
    if not any(spend in each.spends and each.stage in ("before", "moving") for each in paid):
        return False
    richer = replace(threat, spends=(*threat.spends, spend))
    return screens(position, side, richer) != screens(position, side, threat)


@remembered(8)
def all_spending(position: Position, side: Side, threat: Threat) -> Threat:
    """With every optional rule that could add a threat, even if only together with another."""
    spends = paid_rules(opposed(position, side, threat), side, all_anywhere(position, side, threat))
    more = (
        each
        for each in sorted({*spends, *reach_spends(position, side, threat)})
        if rule_of(each) != CHARGE_REROLL
    )
    return replace(threat, spends=tuple(dict.fromkeys((*threat.spends, *more))))
