"""What is assumed of the enemy's next turn: one value, for the maps, the checklist and the suggestion."""

import math
from collections.abc import Callable, Sequence
from functools import lru_cache, wraps
from typing import Concatenate, Literal, ParamSpec, TypeVar

from msgspec import Struct
from msgspec.structs import replace

from rules.core.notation import shape_of
from rules.core.stored import Side, opponent
from rules.w40k.analysis.arrivals import screened, sure_to_stand
from rules.w40k.analysis.exposure.harms import unhurt
from rules.w40k.analysis.foresight.caveats import Caveat, caveats
from rules.w40k.analysis.foresight.defences import as_attacked, as_pickets, paid_rules, revealing_spends
from rules.w40k.analysis.foresight.harms import Harm, harms
from rules.w40k.analysis.foresight.horizon import (
    Horizon,
    has_next_turn,
    has_turn_left,
    horizon_of,
    is_attacking,
)
from rules.w40k.analysis.foresight.returns import deaths, returned
from rules.w40k.analysis.next_turn import Way, next_round, next_turn
from rules.w40k.analysis.this_turn import rest_of_turn
from rules.w40k.rulings.moves.spec import MoveKind
from rules.w40k.rulings.resolve import resolve
from rules.w40k.state.effects import Effect
from rules.w40k.state.position import Position
from rules.w40k.state.turn import Agenda
from rules.w40k.state.units import Model, Unit, Weapon, estimated_height

P = ParamSpec("P")
R = TypeVar("R")
Moving = Literal["none", "normal", "advance"]
_UNUSUAL: frozenset[MoveKind] = frozenset({"advance", "ingress"})
_SCOUTING: frozenset[MoveKind] = frozenset({"scout", "scout_set_up"})
CHARGE_REROLL = "Command Re-roll"
"""It betters every charge, and makes none possible."""
_MOVING: dict[Moving, str] = {"none": "no move", "normal": "a normal move", "advance": "any move"}


class Threat(Struct, frozen=True):
    move: Moving = "none"
    """The most that the enemy does first. "advance" is anything that it may, and so arriving too."""
    shot: bool = False
    """It counts only those that also have a weapon in range, which they may fire after that move."""
    units: tuple[str, ...] | None = None
    """The enemy units that count, or None for all."""
    zone: bool | None = None
    """Whether they start anywhere that they could set up. With None, only provisional units do."""
    scouts: bool = False
    """Scouts make their scout move before the move."""
    fired: bool = False
    """The exposed unit has just shot, so it is not Hidden."""
    spends: tuple[str, ...] = ()
    """The optional rules that they may use, as `Way.spends` names them. One unit may use several."""
    screens: bool = False
    """The threatened side's models stay where they are, and get in a charger's way."""
    run_and_charge: bool = False
    """Every enemy unit may charge after advancing."""
    settled: bool = False
    """The threatened side's models stay where they stand until then, as they do not for a map.

    So they keep arrivals away, and set off only the moves that answer a unit so near.
    """
    pickets: tuple[Unit, ...] = ()
    """Units of the threatened side that keep arrivals away, whether or not it is `settled`."""
    give: float = 0.0
    """The inches by which any that keep arrivals away may stand elsewhere."""

    @property
    def verb(self) -> str:
        return "shot" if self.shot else "seen"

    @property
    def when(self) -> str:
        after = "" if self.move == "none" else f"after {_MOVING[self.move]}"
        return " ".join(filter(None, ("from the enemy zone" * bool(self.zone), after))) or "now"

    @property
    def walking(self) -> "Threat":
        """With no more than a normal move, and nothing spent."""
        return replace(self, move="none" if self.move == "none" else "normal", scouts=False, spends=())

    def allows(self, way: Way) -> bool:
        """Whether it assumes as much as this way of acting takes."""
        moves = way.kinds - {"deploy"}
        unusual = moves & _UNUSUAL or way.loose
        moved = self.move == "advance" or not (unusual if self.move == "normal" else moves)
        return moved and (self.scouts or not moves & _SCOUTING) and set(way.spends) <= set(self.spends)


USUAL = Threat("advance", shot=True, scouts=True)
"""The enemy as they could really play, with nothing spent."""


def usual(zone: bool | None) -> Threat:
    return replace(USUAL, zone=zone)


def _remembered(
    most: int,
) -> Callable[[Callable[Concatenate[Position, P], R]], Callable[Concatenate[Position, P], R]]:
    """Caches a question about a position. Its agenda cannot be hashed, and only its deaths matter."""

    def decorate(function: Callable[Concatenate[Position, P], R]) -> Callable[Concatenate[Position, P], R]:
        cached: Callable[..., R] = lru_cache(most)(function)

        @wraps(function)
        def ask(position: Position, /, *args: P.args, **keys: P.kwargs) -> R:
            agenda = position.agenda and Agenda(0, open=deaths(position))
            return cached(replace(position, agenda=agenda), *args, **keys)

        return ask

    return decorate


def stand_in(side: Side, base: str = "32", infantry: bool = True) -> Unit:
    """A unit of one model that is in no army, at the default height for its base."""
    keywords = ("Infantry",) if infantry else ()
    height = estimated_height(keywords, shape_of(base))
    model = Model("", (0.0, 0.0), base=base, height=height, keywords=keywords, estimated=("height",))
    return Unit("", side, (model,), f"A {base} mm {'infantry ' * infantry}model", place="undeployed")


def _all_anywhere(position: Position, side: Side, threat: Threat) -> bool:
    """On a table that gives the enemy no zone, it starts where it stands."""
    return bool(threat.zone and position.terrain.zones.of(opponent(side)))


def _counts_undeployed(position: Position, side: Side, threat: Threat) -> bool:
    """Taken as placed, a unit that has no place is left out, unless its whole army has none."""
    waiting = threat.move != "none" and not position.on_table(opponent(side))
    return threat.zone is not False or threat.move == "advance" or waiting


def _has_no_enemy(position: Position, side: Side) -> bool:
    return all(unit.side == side for unit in position.units)


def opposed(position: Position, side: Side, threat: Threat) -> Position:
    """The table with the enemy of `side` as it is assumed to be. Plain troopers stand in for no army."""
    enemy = opponent(side)
    position = position.as_placed() if threat.zone is False else position
    position = position if threat.move == "none" else returned(position, enemy)
    if _has_no_enemy(position, side) and position.terrain.zones.of(enemy):
        taken = {unit.id for unit in position.units}
        name = next(
            name for count in range(len(taken) + 1) if (name := "troopers" + "+" * count) not in taken
        )
        trooper = Model(f"{name}.0", (0.0, 0.0), keywords=("Infantry",), weapons=(Weapon("Rifle", 24.0),))
        position = position.with_units(Unit(name, enemy, (trooper,), "Plain troopers", place="undeployed"))
    if threat.run_and_charge:
        allowed = Effect("charge_after_advance")
        position = position.with_units(
            *(replace(u, effects=(*u.effects, allowed)) for u in position.army(enemy))
        )
    return position


def as_target(position: Position, unit: Unit, threat: Threat) -> Unit:
    """An enemy that moves first does so in its own turn, when some of the unit's effects will have ended."""
    move: Moving = "none" if threat.move == "none" else "normal"
    asked = Threat(move, zone=threat.zone, fired=threat.fired, spends=threat.spends)
    return _as_target(position, unit, asked)


@_remembered(512)
def _as_target(position: Position, unit: Unit, threat: Threat) -> Unit:
    if threat.move != "none":
        table, zone = opposed(position, unit.side, threat), _all_anywhere(position, unit.side, threat)
        unit = as_attacked(table, unit, zone=zone, spending=threat.spends)
    return replace(unit, fired=True) if threat.fired else unit


def enemy_ways(position: Position, unit: Unit, threat: Threat) -> dict[str, tuple[Way, ...]]:
    """The ways from which the enemy may look at the unit. No model stands in their way."""
    return ways_against(position, unit.side, replace(threat, screens=False))


@_remembered(64)
def ways_against(position: Position, side: Side, threat: Threat) -> dict[str, tuple[Way, ...]]:
    """What the threat to a side is made of, by enemy unit."""
    found = _allowed(position, side, threat)
    if not (threat.settled or threat.pickets) or not _arrives(found):
        return found
    table, horizon = _ahead(position, side, threat)
    standing = {unit.id: unit for unit in (*screens(position, side, threat), *threat.pickets)}
    pickets = as_pickets(table, horizon, list(standing.values()))
    return {each: tuple(screened(w, horizon, pickets, threat.give) for w in found[each]) for each in found}


def _allowed(position: Position, side: Side, threat: Threat) -> dict[str, tuple[Way, ...]]:
    if threat.move != "none" and not has_turn_left(position.turn, opponent(side)):
        return {}
    sets_up = _counts_undeployed(position, side, threat)
    waiting = {unit.id for unit in position.units if unit.place == "undeployed"}

    def counted(way: Way) -> bool:
        return threat.allows(way) and (sets_up or not ("deploy" in way.kinds or way.unit.id in waiting))

    army = _army(position, side, threat, spending=bool(threat.spends))
    asked = (each for each in army if threat.units is None or each in threat.units)
    return {each: ways for each in asked if (ways := tuple(filter(counted, army[each])))}


@_remembered(16)
def _ahead(position: Position, side: Side, threat: Threat) -> tuple[Position, Horizon]:
    table, enemy = resolve(opposed(position, side, threat)), opponent(side)
    return table, horizon_of(
        table, enemy, next_round(table.turn, enemy), _all_anywhere(position, side, threat)
    )


def harms_against(position: Position, side: Side, threat: Threat, paid: bool = False) -> list[Harm]:
    """Those that are free or that it spends on; with `paid`, all that cost."""
    if threat.move == "none" or not has_turn_left(position.turn, opponent(side)):
        return []
    horizon = _ahead(position, side, Threat(threat.move, zone=threat.zone))[1]
    bought = harms(horizon, True) if paid or threat.spends else ()
    if paid:
        return list(bought)
    return [*harms(horizon, False), *(each for each in bought if set(each.spends) <= set(threat.spends))]


def screens(position: Position, side: Side, threat: Threat) -> tuple[Unit, ...]:
    """The side's units that will still stand whole as the enemy arrives. None unless it is `settled`."""
    whole = replace(threat, shot=True, units=None, settled=False, pickets=(), give=0.0, screens=False)
    return _screens(position, side, whole) if threat.settled else ()


@_remembered(32)
def _screens(position: Position, side: Side, threat: Threat) -> tuple[Unit, ...]:
    table, horizon = _ahead(position, side, threat)
    standing = sure_to_stand(table, horizon)
    early = [each for each in harms_against(position, side, threat) if each.stage in ("before", "moving")]
    if not (early and standing):
        return standing
    army = _allowed(position, side, replace(threat, settled=True))
    while True:
        # What hurts as it arrives is itself kept away by those that are left.
        pickets = as_pickets(table, horizon, standing)
        ways = {each: tuple(screened(way, horizon, pickets, 0.0) for way in army[each]) for each in army}
        targets = (as_target(position, each, threat) for each in standing)
        left = {each.id for each in unhurt(table.terrain, early, ways, targets)}
        if len(left) == len(standing):
            return standing
        standing = tuple(each for each in standing if each.id in left)


def _arrives(army: dict[str, tuple[Way, ...]]) -> bool:
    return any("ingress" in way.kinds for ways in army.values() for way in ways)


def loosened(
    position: Position, side: Side, threat: Threat, safe: Callable[[Threat], bool], inches: Sequence[float]
) -> tuple[Threat, float]:
    """For a margin, as a model that shifts takes its screen with it: the threat, and the most that it proves.

    Its screens give by the first of these `inches` at which the answer is still `safe`, or else not at all.
    """
    if not _arrives(ways_against(position, side, threat)):
        return threat, math.inf
    give = next((each for each in inches if safe(replace(threat, give=each))), 0.0)
    return replace(threat, give=give), math.inf if give == inches[0] else give


def gives(widest: float, tolerance: float) -> list[float]:
    """Those that are tried for a margin, the widest first."""
    return sorted({widest, widest / 2, widest / 4, min(tolerance, widest)}, reverse=True)


def _army(position: Position, side: Side, threat: Threat, spending: bool) -> dict[str, tuple[Way, ...]]:
    zone, scouts = _all_anywhere(position, side, threat), threat.scouts and threat.move != "none"
    table, together = opposed(position, side, threat), frozenset(threat.spends * (len(threat.spends) > 1))
    enemy = opponent(side)
    army = _next_turn(table, enemy, zone, scouts, threat.screens, spending, together, threat.settled)
    if not is_attacking(position.turn, enemy):
        return army
    rest, onward = _rest_of_turn(table, enemy, spending, together), has_next_turn(position.turn, enemy)
    later = army if onward or threat.move == "none" else {}
    return {each: (*later.get(each, ()), *rest.get(each, ())) for each in later | rest}


_rest_of_turn = _remembered(16)(rest_of_turn)


@_remembered(16)
def _next_turn(
    position: Position,
    side: Side,
    zone: bool,
    scouts: bool,
    screens: bool,
    spending: bool,
    together: frozenset[str],
    settled: bool,
) -> dict[str, tuple[Way, ...]]:
    return next_turn(
        position,
        side,
        zone=zone,
        scouts=scouts,
        screens=screens,
        spending=spending,
        together=together,
        settled=settled,
    )


@_remembered(8)
def reach_spends(position: Position, side: Side, threat: Threat) -> tuple[str, ...]:
    """The enemy's optional rules that could take them further, show them more, wound or clear a screen."""
    if not has_turn_left(position.turn, opponent(side)):
        return ()
    army = _army(position, side, threat, spending=True)
    moving = (name for ways in army.values() for way in ways for name in way.spends)
    seeing = revealing_spends(opposed(position, side, threat), side, _all_anywhere(position, side, threat))
    paid, settled = harms_against(position, side, threat, paid=True), replace(threat, settled=True)
    wounding = {name for each in paid if each.aim.means == "wounds" for name in each.spends}
    attacking = {name for each in paid for name in each.spends} - wounding if _arrives(army) else set()
    clearing = (each for each in attacking if clears_a_screen(position, side, settled, each))
    return tuple(sorted({*moving, *seeing, *wounding, *clearing}))


def clears_a_screen(position: Position, side: Side, threat: Threat, spend: str) -> bool:
    """Whether one more optional rule could destroy a model that keeps arrivals away."""
    paid = harms_against(position, side, threat, paid=True)
    if not any(spend in each.spends and each.stage in ("before", "moving") for each in paid):
        return False
    richer = replace(threat, spends=(*threat.spends, spend))
    return screens(position, side, richer) != screens(position, side, threat)


@_remembered(8)
def all_spending(position: Position, side: Side, threat: Threat) -> Threat:
    """With every optional rule that could add a threat, even if only together with another."""
    spends = paid_rules(opposed(position, side, threat), side, _all_anywhere(position, side, threat))
    more = (
        each
        for each in sorted({*spends, *reach_spends(position, side, threat)})
        if rule_of(each) != CHARGE_REROLL
    )
    return replace(threat, spends=tuple(dict.fromkeys((*threat.spends, *more))))


def rule_of(spend: str) -> str:
    """The name in "Name: mode (cost)", with its mode."""
    return spend.rpartition(" (")[0]


def stated(position: Position, side: Side, threat: Threat) -> str:
    """All that is assumed of the enemy of `side`, in one line."""
    enemy = opponent(side)
    if threat.move != "none" and not has_turn_left(position.turn, enemy):
        return "The enemy has no turn left"
    army, zoned = position.army(enemy), bool(position.terrain.zones.of(enemy))
    standing = position.on_table(enemy)
    waiting = sum(u.place == "undeployed" for u in army) * _counts_undeployed(position, side, threat)
    loose = waiting + sum(map(position.could_be_anywhere, standing)) * (threat.zone is None)
    if _has_no_enemy(position, side):
        counted = zoned and _counts_undeployed(position, side, threat)
        start = (
            'No enemy army: infantry with 24" guns, anywhere in their zone' if counted else "No enemy army"
        )
    elif _all_anywhere(position, side, threat) or (loose and loose == waiting + len(standing)):
        start = "Enemy anywhere they could set up"
    else:
        start = f"Enemy as placed, but {loose} anywhere" if loose else "Enemy as placed"
    counted_units = len(army) if threat.units is None else sum(unit.id in threat.units for unit in army)
    before_battle = not position.turn.round and threat.move != "none"
    parts = {
        start: True,
        f"only {counted_units} of {len(army)} units": counted_units < len(army),
        "the rest of this turn": is_attacking(position.turn, enemy) and threat.move != "none",
        _MOVING[threat.move] + f" in round {next_round(position.turn, enemy)}" * bool(position.turn.round): (
            has_next_turn(position.turn, enemy) or threat.move == "none"
        ),
        "no scout move": before_battle and not threat.scouts,
        "advance and charge": threat.run_and_charge,
        f"using {few([*map(rule_of, threat.spends)], 2)}" if threat.spends else "nothing spent": True,
        "after you shoot": threat.fired,
        "your models screen charges": threat.screens,
    }
    return " · ".join(text for text, applies in parts.items() if applies)


def rule_doubts(position: Position, unit: Unit, threat: Threat, spending: bool = False) -> tuple[Caveat, ...]:
    """The rules that may change whether the unit is reached or seen, and that are not counted in full."""
    enemy, counted = opponent(unit.side), enemy_ways(position, unit, threat)
    if threat.move != "none" and not has_turn_left(position.turn, enemy):
        return ()

    def bears(caveat: Caveat, holder: str) -> bool:
        """A reminder may bring in a unit that has no way of its own."""
        asked = caveat.side == enemy and threat.move == "advance" and holder in (threat.units or (holder,))
        return holder == unit.id or holder in counted or (caveat.kind == "reminder" and asked)

    return tuple(
        each
        for each in _caveats(position, enemy, spending or bool(threat.spends))
        if each.kind != "assumed"
        if not each.units or any(bears(each, holder) for holder in each.units)
    )


@_remembered(8)
def _caveats(position: Position, side: Side, spending: bool) -> tuple[Caveat, ...]:
    return caveats(position, side, spending=spending)


def flagged(rules: Sequence[str]) -> str:
    return f"Not counted, and may change this: {few(list(dict.fromkeys(rules)))}." if rules else ""


def left_out(position: Position, unit: Unit, threat: Threat) -> tuple[str, ...]:
    """The units that an answer does not count, and what it only estimates."""
    enemy = opponent(unit.side)
    army = position.army(enemy)
    counted = [ways[0].unit for ways in enemy_ways(position, unit, threat).values()]
    ids, notes = {each.id for each in counted}, []
    unplaced = threat.zone or (threat.zone is None and any(each.provisional for each in army))
    if (unplaced or _has_no_enemy(position, unit.side)) and not position.terrain.zones.of(enemy):
        notes.append("This table gives the enemy no zone, so its units count where they stand.")
    absent = [each.title for each in army if each.id not in ids]
    if absent and has_turn_left(position.turn, enemy):
        notes.append(f"Not counted: {few(absent)}.")
    sizes = {size for each in (unit, *counted) for model in each.living for size in model.estimated}
    guesses = {
        "model heights": "height" in sizes,
        "hull sizes": bool(sizes - {"height"}),
        "terrain heights": any(feature.estimated for feature in position.terrain.features),
    }
    if guessed := [what for what, is_guessed in guesses.items() if is_guessed]:
        notes.append(f"Estimated: {', '.join(guessed)}.")
    return (*notes, "No model counts as a screen against shooting.")


def few(names: Sequence[str], most: int = 3) -> str:
    return ", ".join(names[:most]) + (f" and {len(names) - most} more" if len(names) > most else "")
