"""One way for a unit to act in its next turn, and whether another gives it all that this one does."""

from collections.abc import Iterable, Iterator
from functools import cached_property, lru_cache
from itertools import zip_longest

from msgspec import Struct
from msgspec.structs import replace

from geometry.shapes import inradius
from rules.core.terrain import Terrain
from rules.w40k.abilities.attacks import (
    Target,
    equipped_by,
    longest_range,
    longest_shot,
    makes_no_attacks,
    named_in,
    weapon_abilities,
)
from rules.w40k.abilities.in_force import all_have, allows, detection_change, effects_of, has_keyword
from rules.w40k.rulings import permissions
from rules.w40k.rulings.attacks.weapons import must_assault, shooting_violations, usable_weapons
from rules.w40k.rulings.moves.aims import CHARGE_RANGE
from rules.w40k.rulings.moves.passage import gait_of
from rules.w40k.rulings.moves.spec import (
    DISEMBARKS,
    Move,
    MoveKind,
    arrival_distance,
    arrives_anywhere,
    maximum,
)
from rules.w40k.rulings.ranges import ENGAGEMENT, measured
from rules.w40k.state.position import Position
from rules.w40k.state.turn import Turn
from rules.w40k.state.units import Model, Unit

_ANYONE = Target(1, frozenset(), ())


class Table(Struct, frozen=True, cache_hash=True):
    """All that a unit's reach depends on, besides itself."""

    terrain: Terrain
    round: int
    screens: tuple[Unit, ...] = ()
    pickets: tuple[Unit, ...] = ()
    """For an arrival alone: the enemies that it keeps away from, and the friends that let it come closer."""
    give: float = 0.0
    """The inches by which those may stand elsewhere."""

    def holding(self, *units: Unit) -> Position:
        return Position(self.terrain, (*units, *self.screens, *self.pickets), turn=Turn(self.round))


class Way(Struct, frozen=True, cache_hash=True, dict=True):
    """One way for a unit to act: its last move, and the way that led to that."""

    table: Table
    unit: Unit
    """Where it is now, with the effects that it has in this way."""
    acting: Unit
    """On the table, with these moves noted in its activity. Its models have not been moved."""
    move: Move | None = None
    """None for where it stands. An advance has its best roll, as has an extra move."""
    before: "Way | None" = None
    """Its own way to where the move starts or, for getting out, its transport's."""
    lenders: tuple[Model, ...] = ()
    chosen: tuple[str, ...] = ()
    """The free choices that its player is taken to make."""
    spends: tuple[str, ...] = ()
    """The optional rules that it needs, if any, each with its cost: "Command Re-roll (1 CP)"."""
    loose: bool = False
    """One of its steps is only bounded, so the ruling on moves cannot bear it out."""
    late: bool = False
    """It arrives after its army has shot, and so may find a screen gone."""

    @cached_property
    def kinds(self) -> frozenset[MoveKind]:
        """Every type of move that it takes, its transport's too."""
        earlier = self.before.kinds if self.before else frozenset()
        return earlier | {self.move.kind} if self.move else earlier

    @property
    def last(self) -> MoveKind | None:
        return self.move.kind if self.move else None

    @property
    def start(self) -> Unit:
        """The unit itself, or the transport that it starts in."""
        return self.before.start if self.before else self.unit

    @cached_property
    def inches(self) -> float:
        """How far its slowest model gets from `start` in the open, before any advance roll."""
        if self.move is None:
            return 0.0
        own = min(maximum(self.unit, model, replace(self.move, bonus=0.0)) for model in self.unit.living)
        return own + (self.before.inches if self.before else 0.0)

    def then(self, move: Move) -> "Way":
        acting, unit = after_moving(self.acting, move), self.unit
        if any(effect.when for effect in unit.conferred):
            # Its Move may turn on what it has done, and an advance is declared before it is made.
            unit = replace(unit, activity=(acting if move.kind == "advance" else self.acting).activity)
        return replace(self, unit=unit, acting=acting, move=move, before=self)

    @cached_property
    def shoots(self) -> bool:
        """Whether these moves leave it free to."""
        return not shooting_violations(Position(units=(self.acting,)), self.acting, self.lenders)

    def ranges(self, model: Model, target: Target) -> tuple[float, float]:
        """The model's longest shot at such a target, and its longest indirect one. Negative for none."""
        if model not in self._ranges:
            self._ranges[model] = _ranges_with(self._arms(model))
        if target not in (known := self._ranges[model]):
            known[target] = self.longest(model, target)
        return known[target]

    @cached_property
    def _ranges(self) -> dict[Model, dict[Target, tuple[float, float]]]:
        return {}

    def _arms(self, model: Model) -> object:
        """All that `longest` asks of it."""
        unit = self.acting
        guns = tuple(
            (equipped_by(unit, each, weapon), index in each.spent, each in unit.models)
            for each in (model, *self.lenders)
            for index, weapon in enumerate(each.weapons)
            if not weapon.melee
        )
        return self.shoots and (guns, must_assault(unit), self.nearest)

    def longest(self, model: Model, target: Target, names: tuple[str, ...] = ()) -> tuple[float, float]:
        """As `ranges`, but with only the guns that have any of these words in their names."""
        if not self.shoots:
            return -1.0, -1.0
        usable = [each for _, _, each in usable_weapons(self.acting, (model, *self.lenders), target)]
        usable = [each for each in usable if not names or named_in(each.weapon.name, names)]
        ranges = {each: inches for each in usable if (inches := longest_shot(each, target)) > self.nearest}
        indirect = [ranges[each] for each in ranges if weapon_abilities(each, target).indirect]
        return max([-1.0, *ranges.values()]), -1.0 if must_assault(self.acting) else max([-1.0, *indirect])

    @cached_property
    def chances(self) -> tuple[float, ...]:
        """Of a charge, by the whole inches left to go from the ground of `unrolled`. The last is always 0."""
        return chances_by_inches(self.acting, self.unrolled.nearest, "advance" not in self.kinds)

    @property
    def unrolled(self) -> "Way":
        """With a normal move in place of its own advance, as the chance of a charge counts that roll."""
        if self.move and self.move.kind == "advance":
            return replace(self, move=replace(self.move, kind="normal", bonus=0.0))
        return replace(self, before=self.before.unrolled) if self.before and self.last == "extra" else self

    @property
    def arrives(self) -> bool:
        """Whether its last move keeps an arrival's distance: its own, or its transport's (18.04)."""
        ride, got_out = self.before, self.last in DISEMBARKS and self.acting.activity.move != "ingress"
        landed = got_out and ride is not None and ride.last == ride.acting.activity.move == "ingress"
        return landed or self.last == "ingress"

    @cached_property
    def landing(self) -> "tuple[Way, float] | None":
        """The step at which it arrives, if it does, and the most inches that it then comes nearer."""
        if self.arrives:
            return self, 0.0
        if not (self.move and self.before and self.before.landing) or self.move.sets_up:
            return None
        step, gone = self.before.landing
        gone = gone or swing(self.unit)
        return step, gone + max(maximum(self.unit, model, self.move) for model in self.unit.living)

    @cached_property
    def nearest(self) -> float:
        """After an arrival, it is still further than this from every enemy."""
        if self.landing is None:
            return 0.0
        step, gone = self.landing
        lander = step.before if step.last in DISEMBARKS and step.before else step
        return max(0.0, arrival_distance(lander.unit) - gone)


@lru_cache(maxsize=1024)
def _ranges_with(arms: object) -> dict[Target, tuple[float, float]]:
    """Filled as it is asked. Many ways leave a model the same guns."""
    return {}


def swing(unit: Unit) -> float:
    """The most that a model comes nearer just by turning, which is free (03.01)."""
    shapes = {measured(model).shape for model in unit.living}
    return max((each.reach - inradius(each) for each in shapes), default=0.0)


def after_moving(unit: Unit, move: Move) -> Unit:
    """As if it had used all of the move. One that comes before its turn leaves no mark."""
    if move.kind in ("deploy", "scout_set_up", "scout", "emergency_disembark"):
        return unit
    moved = unit if move.kind == "extra" else permissions.having_moved(unit, move)
    inches = unit.activity.furthest + (0.0 if move.sets_up else maximum(unit, unit.living[0], move))
    return replace(moved, activity=replace(moved.activity, furthest=inches))


@lru_cache(maxsize=1024)
def chances_by_inches(unit: Unit, kept_away: float = 0.0, rolled: bool = False) -> tuple[float, ...]:
    """The chance that a unit which has just moved makes a charge, by the whole inches left to go.

    The inches are counted from before any advance that has yet to be `rolled`, and are more than `kept_away`.
    """
    if permissions.charge_restrictions(unit) or not any(model.profile.M for model in unit.living):
        return (0.0,)
    runs = [(0, 1.0)]
    # A prospect in which it spends a Miracle die gives that die's face.
    miracle = max((e.value for e in effects_of(unit, "allow") if e.subject == "miracle_dice"), default=0)
    if unit.activity.move == "advance" and not rolled:
        again, faces = permissions.advance_rerolls(unit), enumerate(permissions.advances_of(unit), 1)
        runs = [(run, (face not in again) / 6 + len(again) / 36) for face, run in faces]
        sure = permissions.advances_of(unit)[miracle - 1] if miracle else 0
        runs = [(max(run, sure), share) for run, share in runs]
    # It must stop outside engagement range, so that much is always left to roll.
    least = int(ENGAGEMENT) + 1
    good = (permissions.reaching_rolls(unit, max(least, inches)) for inches in range(int(CHARGE_RANGE) + 2))
    rolls = [max(permissions.chance_of_rolling(unit, each, face) for face in {0, miracle}) for each in good]
    left = (max(inches, int(kept_away) + 1) for inches in range(len(rolls) + max(run for run, _ in runs)))
    return tuple(
        sum(share * rolls[min(max(0, inches - run), len(rolls) - 1)] for run, share in runs)
        for inches in left
    )


def unbeaten(ways: Iterable[Way]) -> tuple[Way, ...]:
    """Without each that makes the same moves as an earlier one, and gets, shoots and charges no further.

    One optional rule never beats another, so that each can be supposed alone.
    """
    kept: dict[object, list[tuple[list[float], Way]]] = {}
    found = []
    for way in dict.fromkeys(ways):
        rivals, figures = kept.setdefault(_moves(way), []), [*_ground(way), *_guns(way)]
        if not any(
            set(other.spends) <= set(way.spends)
            and _no_more(figures, each)
            and _no_more(way.chances, other.chances)
            for each, other in rivals
        ):
            rivals.append((figures, way))
            found.append(way)
    return tuple(found)


def ground_of(way: Way) -> object:
    """Equal for two ways of a unit that move it, and let it charge, over the same ground."""
    crosses = (allows(way.acting, each) for each in ("charge_through_models", "charge_through_terrain"))
    return (
        _moves(way),
        *_ground(way),
        *crosses,
        way.table,
        has_keyword(way.unit, "Fly"),
        way.unit.place,
        way.unit.aboard,
    )


def _no_more(these: Iterable[float], those: Iterable[float]) -> bool:
    return all(a <= b + 1e-9 for a, b in zip_longest(these, those, fillvalue=0.0))


def _moves(way: Way) -> object:
    move = way.move and (way.move.kind, way.move.flying, way.move.mobile)
    places = frozenset(e.where for e in way.unit.conferred if e.where) if way.last == "ingress" else None
    return way.unit.id, move, way.loose, way.late, places, way.table.round, way.before and _moves(way.before)


def _kinds_of(models: Iterable[Model]) -> Iterable[Model]:
    return {(m.part, m.name, m.profile, m.weapons, m.keywords, m.wargear): m for m in models}.values()


def _ground(way: Way) -> Iterator[float]:
    """Figures that add ground as they grow."""
    unit, move = way.unit, way.move
    yield from _ground(way.before) if way.before else ()
    if move and move.kind == "ingress":
        yield from (-arrival_distance(unit), arrives_anywhere(unit))
        yield from (allows(unit, each) for each in ("early_arrival", "ignore_denial", "arrive_in_enemy_zone"))
    elif move and move.kind == "deploy":
        yield all_have(unit, "Infiltrators")
    elif move:
        for model in _kinds_of(unit.living):
            gait = gait_of(unit, model, move)
            yield from (
                maximum(unit, model, move),
                gait.step,
                gait.through_floors,
                gait.flying,
                gait.escaping,
                gait.escaping or gait.striding,
                gait.escaping or gait.among_friends,
            )


def _guns(way: Way) -> Iterator[float]:
    """The same, for what it can do from there."""
    unit, shoots = way.acting, way.shoots
    for model in _kinds_of((*unit.living, *way.lenders)):
        yield detection_change(unit, model, looking=True) if shoots else -99
        for each in (equipped_by(unit, model, weapon) for weapon in model.weapons if not weapon.melee):
            has, hurried = weapon_abilities(each), must_assault(unit)
            usable = shoots and (has.assault or not hurried) and not makes_no_attacks(each, _ANYONE)
            yield from (longest_range(each) if usable else -1, usable and has.indirect and not hurried)
    yield shoots and allows(unit, "ignore_lone_operative")
    charges = bool(way.chances[0])
    yield from (
        charges and allows(unit, each) for each in ("charge_through_models", "charge_through_terrain")
    )
