"""Which rules affect each unit now.

The record, the engine and the planner pass every position through `resolve`, so that what a unit is given
follows the models, and ends with its giver. `in_force` then reads it together with the unit's own effects.
"""

from collections.abc import Collection, Iterator
from functools import lru_cache

from msgspec.structs import replace

from rules.core.stored import BySide, Side, opponent
from rules.core.terrain import Terrain
from rules.w40k.abilities.grants import Grant, grants_of, in_phase, lasts
from rules.w40k.abilities.in_force import (
    all_have,
    has_keyword,
    mark_by,
    model_named,
    scout_distance,
    traits_of,
)
from rules.w40k.abilities.printed import AbilityName
from rules.w40k.abilities.sense import OF_HOLDER, asks, conditions_in
from rules.w40k.rulings.conditions import Judge, Origin
from rules.w40k.rulings.holders import Holding, holding_of, own_holdings, reached
from rules.w40k.state.conditions import ALWAYS, Condition, parted, without
from rules.w40k.state.effects import Effect
from rules.w40k.state.position import Player, Position, passengers
from rules.w40k.state.turn import Activity, RuleUse, Turn
from rules.w40k.state.units import Unit

_FOR_PASSENGERS: tuple[AbilityName, ...] = ("Assault Disembark", "Shock Disembark")
_DEEPEST = 3
"""How many marks or keywords may rest one on another."""
Given = dict[tuple[Grant, Effect], None]
"""What one unit is given, each grant once for the same models."""
Standing = tuple[Holding, Grant, RuleUse | None]


def resolve(position: Position) -> Position:
    """With each unit's `conferred` effects up to date: the same object if they already are."""
    bare = tuple(map(_bare, position.units))
    turn = replace(position.turn, cp=BySide(), vp=BySide(), stratagems=(), spent=(), arrived=())
    return _with(position, _resolved(position.terrain, bare, position.attacker, position.defender, turn))


def unresolved(position: Position) -> Position:
    """As it is stored."""
    return _with(position, tuple(map(_bare, position.units)))


def _with(position: Position, units: tuple[Unit, ...]) -> Position:
    return position if units == position.units else replace(position, units=units)


def _bare(unit: Unit) -> Unit:
    return _given(unit, ()) if unit.conferred else unit


@lru_cache(maxsize=4096)
def _given(unit: Unit, effects: tuple[Effect, ...]) -> Unit:
    """Remembered, so that an unchanged unit stays the one object that rulings are cached by."""
    return unit if unit.conferred == effects else replace(unit, conferred=effects)


@lru_cache(maxsize=32)
def _resolved(
    terrain: Terrain, units: tuple[Unit, ...], attacker: Player, defender: Player, turn: Turn
) -> tuple[Unit, ...]:
    return resolved_by(Judge(Position(terrain, units, attacker, defender, turn)))


def resolved_by(judge: Judge, only: Collection[str] = ()) -> tuple[Unit, ...]:
    """The units of the judge's position, which have nothing conferred yet, with all that they are given.

    If `only` some are wanted, the rest get just their marks and keywords.
    """
    position, giving = judge.position, _Giving(judge)
    named = position.units
    for _ in range(_DEEPEST):
        marks = giving.conferred(named, True)
        before, named = named, tuple(_given(unit, _effects(marks[unit.id])) for unit in position.units)
        judge.traits = {unit.id: traits_of(unit) for unit in named}
        if named == before:
            break
    given = giving.conferred(named, False, only)
    effects = {unit.id: unit.conferred + _effects(given.get(unit.id, {})) for unit in named}
    asked = (
        (unit.side, grant.side, each)
        for unit in named
        for grant, _ in given.get(unit.id, {})
        for each in grant.of_foe
    )
    for side, owner, (mark, condition) in dict.fromkeys(asked):
        for foe in judge.armies[opponent(side)]:
            if foe.id in given and judge.meets(condition, foe, owner):
                effects[foe.id] += (Effect("mark", mark),)
    return _with_transports(replace(position, units=tuple(_given(u, effects[u.id]) for u in position.units)))


def _effects(given: Given) -> tuple[Effect, ...]:
    return tuple(effect for _, effect in given)


def _used(position: Position) -> Iterator[Standing]:
    turn = position.turn
    for use in turn.uses:
        if use.ended != "all" and (holding := holding_of(position, use)):
            for grant in grants_of(holding.rule, use.clause, use.side, use.modes, use.rolled):
                # What a bearer has done to others outlives it, but not its aura.
                aura = grant.to == "led_unit" or (
                    grant.to in ("friends", "enemies") and _asks_holder(grant.of_recipient)
                )
                if lasts(use, grant.until, turn) and (not aura or holding.alive):
                    yield holding, grant, use


def _replaced(position: Position, used: tuple[Standing, ...]) -> dict[tuple[RuleUse, str], Condition]:
    """Each use and pick that a later use takes over, as one Order does another, with what else that asks."""
    found, uses = dict[tuple[RuleUse, str], Condition](), position.turn.uses
    for later, clause in {use: holding.rule.clauses[use.clause] for holding, _, use in used if use}.items():
        if asked := clause.replaces:
            marking = (
                use for _, g, use in used if g.effect.kind == "mark" and g.effect.subject in asked.marked
            )
            earlier = (
                use for use in marking if use and use.side == later.side and use in uses[: uses.index(later)]
            )
            picks = (later.subject,) if clause.to == "subject" else later.targets or (later.unit,)
            found |= {(use, pick): without(asked, "marked") for use in earlier for pick in picks}
    return found


class _Giving:
    """Hands out the grants of one position. It runs on every frame of a drag, so nothing is judged twice."""

    def __init__(self, judge: Judge) -> None:
        self.judge, self.used = judge, tuple(_used(judge.position))
        self._replaced = _replaced(judge.position, self.used)
        self._found: dict[str, Given] = {}
        self._spread: set[Grant] = set()
        """Those that reach the same units whoever gives them, and have been given."""
        self._meeting: dict[tuple[object, ...], list[Unit]] = {}

    def conferred(self, named: tuple[Unit, ...], names: bool, only: Collection[str] = ()) -> dict[str, Given]:
        """Marks and keywords, or all the rest. `named` are the units with those that are known so far."""
        position, turn = self.judge.position, self.judge.position.turn
        self._found, self._spread, self._meeting = {}, set(), {}
        now = Turn(turn.round, turn.side, turn.phase)
        abroad = [
            (holding, grant, use)
            for holding, grant, use in self.used
            if grant.names_things == names
            and all(in_phase(each, turn, holding.side) for each in grant.phases)
        ]
        for unit in position.units:
            own, rest = _standing(unit, position.player(unit.side), self.judge.traits_of(unit), now, names)
            if not only or unit.id in only:
                self._found[unit.id] = dict(own)
            abroad += rest
        auras = {unit.id: _auras(unit) for unit in named}
        for holding, grant, use in abroad:
            if grant in self._spread:
                continue
            longer = auras[holding.unit.id] if holding.unit and grant.to in ("friends", "enemies") else ()
            further = sum(e.value for e in longer if e.subject in ("", holding.rule.name)) if longer else 0
            self.give(self._found, holding, grant, use, further)
        return self._found

    def give(
        self,
        found: dict[str, Given],
        holding: Holding,
        grant: Grant,
        use: RuleUse | None = None,
        further: int = 0,
    ) -> None:
        judge, side, holder = self.judge, holding.side, holding.unit
        at_home = holder is None or grant.to in ("unit", "model", "led_unit")
        if not (
            at_home or all(judge.meets(each, holder, side, holding.origin()) for each in grant.of_holder)
        ):
            return
        asked = grant.of_recipient + grant.of_holder if at_home else grant.of_recipient
        now, effect = _put_off(grant.effect, asked, holder.id if holder else "")
        origin, wide = holding.origin(grant.from_unit, further), grant.to in ("friends", "enemies")
        if wide:
            recipients = self._within(now, origin, side, side if grant.to == "friends" else opponent(side))
            if use is None and not _asks_holder(now + grant.effect.when):
                self._spread.add(grant)
        else:
            near = (unit for unit in reached(judge, holding, grant.to, use) if unit.id in found)
            recipients = [unit for unit in near if all(judge.meets(c, unit, side, origin) for c in now)]
        bearers = holding.bearers if grant.to == "model" else ()
        whole = not (bearers or grant.models or grant.not_models)
        for unit in (each for each in recipients if each.id in found):
            if use and (over := self._replaced.get((use, unit.id))) and judge.meets(over, unit, side):
                continue
            if use and use.unit and effect.kind == "mark":
                found[unit.id][grant, Effect("mark", mark_by(effect.subject, use.unit))] = None
            given = effect if whole else _for_models(unit, effect, bearers, grant.models, grant.not_models)
            if given:
                found[unit.id][grant, given] = None

    def _within(
        self, asked: tuple[Condition, ...], origin: Origin | None, side: Side, whose: Side
    ) -> list[Unit]:
        """The units of one side that an aura reaches. Many of its effects ask the same."""
        judge, (inches, rest) = self.judge, _range_apart(asked)
        if (near := judge.ranges.get(ranged := (inches, origin, side, whose))) is None:
            near = judge.ranges[ranged] = list(judge.meeting(inches, whose, side, origin))
        if (met := self._meeting.get(key := (ranged, rest))) is None:
            near = [unit for unit in near if unit.id in self._found]
            met = self._meeting[key] = [u for u in near if all(judge.meets(c, u, side, origin) for c in rest)]
        return met


@lru_cache(maxsize=1024)
def _auras(unit: Unit) -> list[Effect]:
    return [effect for effect in unit.conferred if effect.kind == "aura"]


@lru_cache(maxsize=4096)
def _range_apart(asked: tuple[Condition, ...]) -> tuple[Condition, tuple[Condition, ...]]:
    """The shortest `within` of these conditions, and all else that they ask."""
    inches = min((each.within for each in asked if each.within and not each.to_models), default=None)
    return Condition(within=inches), tuple(
        rest for each in asked if (rest := each if each.to_models else without(each, "within")) != ALWAYS
    )


@lru_cache(maxsize=4096)
def _asks_holder(asked: tuple[Condition, ...]) -> bool:
    return any(asks(each, *OF_HOLDER, "own_mark") for top in asked for each in conditions_in(top))


@lru_cache(maxsize=2048)
def _standing(
    unit: Unit, player: Player, traits: frozenset[str], turn: Turn, names: bool
) -> tuple[Given, tuple[Standing, ...]]:
    """What the unit gives itself wherever it stands, and the rest of what it may give in this phase."""
    own: Given = {}
    rest: list[Standing] = []
    for holding, grant, given in _held(_as_mustered(unit), player, traits, max(1, turn.round))[names]:
        if not grant.phases or all(in_phase(each, turn, unit.side) for each in grant.phases):
            if given is None:
                rest.append((replace(holding, unit=unit), grant, None))
            else:
                own |= given
    return own, tuple(rest)


@lru_cache(maxsize=1024)
def _as_mustered(unit: Unit) -> Unit:
    """Without its place and deeds, which only an effect of its own could make its rules turn on."""
    if unit.effects:
        return unit
    models = (replace(model, at=(0.0, 0.0), facing=0.0, elevation=0.0) for model in unit.models)
    return replace(unit, models=tuple(models), activity=Activity(), fired=False)


@lru_cache(maxsize=1024)
def _held(
    unit: Unit, player: Player, traits: frozenset[str], round: int
) -> dict[bool, list[tuple[Holding, Grant, Given | None]]]:
    """Its grants in any phase, by whether they name things. Those that stay home have what they give."""
    judge = Judge(Position(units=(unit,), turn=Turn(round)), {unit.id: traits})
    giving, shared = _Giving(judge), (Holding(rule, unit.side, unit) for rule in player.rules if not rule.off)
    found: dict[bool, list[tuple[Holding, Grant, Given | None]]] = {True: [], False: []}
    for holding in (each for each in (*shared, *own_holdings(unit)) if each.alive):
        for index, clause in enumerate(holding.rule.clauses):
            for grant in () if clause.at else grants_of(holding.rule, index, unit.side):
                if not all(judge.meets(each, unit, unit.side) for each in grant.settled):
                    continue
                if grant.stays_home:
                    giving.give(given := {unit.id: Given()}, holding, grant)
                    found[grant.names_things].append((holding, grant, given[unit.id]))
                elif unit.living or grant.to in ("unit", "model", "led_unit"):
                    found[grant.names_things].append((holding, grant, None))
    return found


@lru_cache(maxsize=4096)
def _put_off(
    effect: Effect, asked: tuple[Condition, ...], holder: str
) -> tuple[tuple[Condition, ...], Effect]:
    """What must be judged now, and the effect with what its unit alone decides left for `in_force`."""
    own = tuple(each for each in asked if parted(each)[0] == ALWAYS)
    when = (
        replace(each, foe=replace(foe, own_mark="", marked=(mark_by(foe.own_mark, holder),)))
        if (foe := each.foe) and foe.own_mark
        else each
        for each in effect.when
    )
    return tuple(each for each in asked if each not in own), replace(effect, when=(*own, *when))


@lru_cache(maxsize=2048)
def _for_models(
    unit: Unit, effect: Effect, bearers: tuple[str, ...], names: tuple[str, ...], barred: tuple[str, ...]
) -> Effect | None:
    models = [
        model
        for model in unit.models
        if (not bearers or model.id in bearers) and (not names or model_named(unit, model, names))
        if not model_named(unit, model, barred)
    ]
    if len(models) in (0, len(unit.models)):
        return effect if models else None
    if models == [model for model in unit.models if model.part == models[0].part]:
        return replace(effect, part=models[0].part)
    return replace(effect, models=tuple(model.id for model in models))


def _with_transports(position: Position) -> tuple[Unit, ...]:
    more: dict[str, tuple[Effect, ...]] = {}
    rides = {unit.aboard for unit in position.units}
    for transport in (unit for unit in position.units if unit.id in rides):
        for unit_id, effect in _aboard(transport, passengers(position, transport)):
            more[unit_id] = (*more.get(unit_id, ()), effect)
    return tuple(_given(u, u.conferred + more[u.id]) if u.id in more else u for u in position.units)


def _aboard(transport: Unit, aboard: list[Unit]) -> Iterator[tuple[str, Effect]]:
    for name in _FOR_PASSENGERS:
        if all_have(transport, name):
            yield from ((unit.id, Effect("ability", name, name=transport.title)) for unit in aboard)
    inches = min(map(scout_distance, aboard), default=0)
    if inches and transport.place != "reserves" and has_keyword(transport, "Dedicated Transport"):
        yield transport.id, Effect("scouts", value=inches, name="Its passengers (24.31)")
