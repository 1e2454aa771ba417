"""Finds the things that a card counts, as one player sees the table and the turn so far."""

from collections.abc import Callable, Iterable, Iterator
from functools import cached_property

from msgspec import Struct
from msgspec.structs import replace

from rules.core.stored import Side, opponent
from rules.core.terrain import Terrain, table_region
from rules.w40k.abilities.in_force import has_keyword, model_is, profile_of
from rules.w40k.rulings import regions
from rules.w40k.rulings.objectives import control, models_in_range
from rules.w40k.rulings.regions import Place, Undecided, unit_wholly_in, unit_within
from rules.w40k.state.missions import Condition, Stand, Subject, Things
from rules.w40k.state.position import Position
from rules.w40k.state.units import Model, Unit


class Thing(Struct, frozen=True):
    """A marker or an action has the place where it is, so the tests of places apply to it too."""

    id: str
    name: str
    place: Place | None = None
    unit: Unit | None = None
    model: Model | None = None
    operation: str = ""


def stand_of(terrain: Terrain, unit: Unit) -> Stand:
    return Stand(
        unit.id,
        tuple(index for index, model in enumerate(unit.models) if model.destroyed),
        not unit.on_table,
        tuple(models_in_range(terrain, unit)),
        regions.areas_holding(terrain, unit),
    )


class Facts:
    def __init__(self, position: Position, side: Side, *, settled: bool = False) -> None:
        """With `settled`, objectives are held as the last phase ended, not as the models stand."""
        self.position, self.side, self.settled = position, side, settled
        self.terrain, self.missions = position.terrain, position.missions
        self.places = regions.told_places(position)
        self.units = {unit.id: unit for unit in position.units}

    def find(self, things: Things) -> list[Thing]:
        """Raises Undecided."""
        found = self._every(things.of)
        return [thing for thing in found if all(self.passes(thing, test) for test in things.where)]

    def candidates(self, things: Things) -> list[Thing]:
        """Those that pass, or that the table cannot rule out."""

        def may_pass(thing: Thing, test: str) -> bool:
            try:
                return self.passes(thing, test)
            except Undecided:
                return True

        return [t for t in self._every(things.of) if all(may_pass(t, test) for test in things.where)]

    def meets(self, condition: Condition) -> list[Thing] | None:
        """The things that meet the condition, or None if it is not met."""
        found = self.find(condition.count)
        if len(found) < condition.least or (condition.most is not None and len(found) > condition.most):
            return None
        if condition.more_than and len(found) <= len(self.find(condition.more_than)):
            return None
        if condition.all_of and len(found) < len(self.find(condition.all_of)):
            return None
        return found

    def passes(self, thing: Thing, test: str) -> bool:
        if " or " in test:
            return any(self.passes(thing, each) for each in test.split(" or "))
        if test.startswith("not "):
            return not self.passes(thing, test[4:])
        name, _, argument = test.partition(":")
        try:
            if thing.place and name in _PLACE_TESTS:
                return _PLACE_TESTS[name](self, thing.place, argument)
            if thing.unit and thing.model and name in _MODEL_TESTS:
                return _MODEL_TESTS[name](self, thing.unit, thing.model, argument)
            if thing.unit and name in _UNIT_TESTS:
                return _UNIT_TESTS[name](self, thing.unit, argument)
            return _OTHER_TESTS[name](self, thing, argument)
        except (KeyError, ValueError) as error:
            raise Undecided(f'"{test}" is not a test that Warboard knows') from error

    def earners(self, thing: Thing) -> Iterator[str]:
        """The player's units that have this thing to their credit."""
        if thing.unit and thing.unit.side == self.side:
            yield thing.unit.id
        elif thing.unit:
            yield from (kill.by for kill in self.missions.kills if kill.id == thing.unit.id and kill.by)
        elif thing.place:
            yield from (unit.id for unit in self.present(thing.place, self.side))
        elif thing.id in regions.quarters(self.terrain):
            quarter = regions.quarters(self.terrain)[thing.id]
            there = [unit for unit in self.position.on_table(self.side) if unit_wholly_in(unit, quarter)]
            yield from (unit.id for unit in [each for each in there if each in self.fit_friends] or there)

    def _every(self, subject: Subject) -> Iterator[Thing]:
        whose = self.side if subject in ("friend", "own_marker", "action") else opponent(self.side)
        units = (unit for unit in self.position.units if unit.side == whose)
        match subject:
            case "objective" | "area":
                return (Thing(p.id, p.name, p) for p in self.places.values() if getattr(p, subject))
            case "quarter":
                return (Thing(name, name) for name in regions.quarters(self.terrain))
            case "opposite_edges":
                return (Thing(name, name) for name in regions.opposite_edges(self.terrain))
            case "friend" | "enemy":
                return (Thing(unit.id, unit.title, unit=unit) for unit in units)
            case "enemy_model":
                return (Thing(m.id, m.name or u.title, unit=u, model=m) for u in units for m in u.models)
            case "own_marker" | "enemy_marker":
                marked = (self.places.get(t.on) for t in self.missions.tags if t.marker and t.side == whose)
                return (Thing(place.id, place.name, place) for place in marked if place)
            case "action":
                done = (a for a in self.missions.attempts if a.side == whose and a.state == "completed")
                return (
                    Thing(a.unit, unit.title, self.places.get(a.target), unit, operation=a.operation)
                    for a in done
                    if (unit := self.units.get(a.unit))
                )

    @cached_property
    def holders(self) -> dict[str, Side | None]:
        if self.settled:
            return {hold.id: hold.side for hold in self.position.turn.holds}
        return {name: each.side for name, each in control(self.position).items()}

    @cached_property
    def fit_friends(self) -> list[Unit]:
        return [unit for unit in self.position.on_table(self.side) if _fit(self, unit, "")]

    def stand(self, unit: Unit) -> Stand:
        """Where the record has no start of the turn, the unit began it whole, where its models last stood."""
        for stand in self.missions.stands:
            if stand.id == unit.id:
                return stand
        return stand_of(self.terrain, unit.with_models(lambda model: replace(model, destroyed=False)))

    def reaches(self, unit: Unit, place: Place) -> bool:
        if place.objective:
            return place.id in models_in_range(self.terrain, unit)
        return place.id in regions.areas_holding(self.terrain, unit)

    def present(self, place: Place, side: Side) -> list[Unit]:
        return [unit for unit in self.position.on_table(side) if self.reaches(unit, place)]

    def tagged(self, target: str, name: str) -> bool:
        return any(t.side == self.side and t.name == name and t.on == target for t in self.missions.tags)

    def any_place(self, ids: tuple[str, ...], test: str) -> bool:
        found = (self.places[name] for name in ids if name in self.places)
        return any(self.passes(Thing(place.id, place.name, place), test) for place in found)


def _role(place: Place, role: str) -> bool:
    if place.objective and place.role is None:
        raise Undecided(f"{place.name} is not marked as central or expansion")
    return place.role == role


def _home(place: Place, side: Side) -> bool:
    if place.role == "home" and place.home is None:
        raise Undecided(f"{place.name} is a home objective in neither deployment zone")
    return place.home == side


def _guarded(facts: Facts, place: Place, _: str) -> bool:
    guards = {tag.unit for tag in facts.missions.tags if tag.side == facts.side and tag.on == place.id}
    return any(unit.id in guards for unit in facts.present(place, facts.side))


def _fit(_: Facts, unit: Unit, __: str) -> bool:
    return unit.on_table and not unit.battle_shocked and not has_keyword(unit, "Aircraft")


def _carried(facts: Facts, unit: Unit, _: str) -> bool:
    transport = facts.units.get(unit.aboard or "")
    return bool(unit.living) and transport is not None and transport.on_table


def _destroyed(facts: Facts, unit: Unit, _: str) -> bool:
    if unit.living:
        return any(kill.id == unit.id for kill in facts.missions.kills) and bool(facts.stand(unit).returned)
    return len(facts.stand(unit).lost) < len(unit.models)


def _model_destroyed(facts: Facts, unit: Unit, model: Model, _: str) -> bool:
    index, stand = unit.models.index(model), facts.stand(unit)
    return index in stand.returned or (model.destroyed and index not in stand.lost)


def _left(facts: Facts, unit: Unit, _: str) -> bool:
    """A set-up shows that a unit which began and is on the table has been off it, and the reverse."""
    began, set_up = not facts.stand(unit).away, unit.activity.set_up
    return _destroyed(facts, unit, "") or (began and set_up if unit.on_table else began or set_up)


def _killed_from_objective(facts: Facts, unit: Unit, _: str) -> bool:
    for kill in facts.missions.kills:
        if kill.id == unit.id:
            return kill.from_objective
    raise Undecided(f"the record does not say what destroyed {unit.title}")


def _killed_last_turn(facts: Facts, unit: Unit, _: str) -> bool:
    lost = [
        k for k in facts.missions.last_kills if k.id in facts.units and facts.units[k.id].side != unit.side
    ]
    if any(kill.by == unit.id for kill in lost):
        return True
    if any(not kill.by for kill in lost):
        raise Undecided("the record does not say what made each kill of the last turn")
    return False


def _presence(facts: Facts, thing: Thing, inches: str, units: Iterable[Unit]) -> bool:
    quarter, middle = regions.quarters(facts.terrain)[thing.id], regions.centre(facts.terrain)
    return any(
        unit_wholly_in(unit, quarter) and not unit_within(unit, middle, float(inches)) for unit in units
    )


def _flanked(facts: Facts, thing: Thing, inches: str) -> bool:
    one, other = (
        [unit for unit in facts.fit_friends if unit_within(unit, edge, float(inches))]
        for edge in regions.opposite_edges(facts.terrain)[thing.id]
    )
    return any(
        not unit_within(unit, regions.region(facts.terrain, facts.side, "own_territory"))
        for a in one
        for b in other
        if a is not b
        for unit in (a, b)
    )


_PLACE_TESTS: dict[str, Callable[[Facts, Place, str], bool]] = {
    "area": lambda f, p, _: p.area,
    "objective": lambda f, p, _: p.objective,
    "central": lambda f, p, _: _role(p, "center"),
    "expansion": lambda f, p, _: _role(p, "expansion"),
    "own_home": lambda f, p, _: _home(p, f.side),
    "enemy_home": lambda f, p, _: _home(p, opponent(f.side)),
    "in": lambda f, p, name: regions.place_in(f.terrain, p.id, f.side, name),
    "controlled": lambda f, p, _: f.holders.get(p.id) == f.side,
    "enemy_controlled": lambda f, p, _: f.holders.get(p.id) == opponent(f.side),
    "held_at_start": lambda f, p, _: any(h.id == p.id and h.side == f.side for h in f.missions.held),
    "occupied": lambda f, p, _: bool(f.present(p, f.side)),
    "contested": lambda f, p, _: bool(f.present(p, opponent(f.side))),
    "tagged": lambda f, p, name: f.tagged(p.id, name),
    "marked": lambda f, p, _: any(t.marker and t.side != f.side and t.on == p.id for t in f.missions.tags),
    "guarded": _guarded,
}
_UNIT_TESTS: dict[str, Callable[[Facts, Unit, str], bool]] = {
    "on_table": lambda f, u, _: u.on_table,
    "carried": _carried,
    "fit": _fit,
    "strength": lambda f, u, models: len(u.models) >= int(models),
    "in": lambda f, u, name: u.on_table and unit_within(u, regions.region(f.terrain, f.side, name)),
    "wholly_in": lambda f, u, name: u.on_table and unit_wholly_in(u, regions.region(f.terrain, f.side, name)),
    "near_centre": lambda f, u, inches: unit_within(u, regions.centre(f.terrain), float(inches)),
    "near_edge": lambda f, u, inches: unit_within(u, table_region(f.terrain).exterior, float(inches)),
    "on": lambda f, u, test: f.any_place(tuple(models_in_range(f.terrain, u)), test),
    "began_on": lambda f, u, test: f.any_place(f.stand(u).objectives, test),
    "began_in": lambda f, u, test: f.any_place(f.stand(u).areas, test),
    "tagged": lambda f, u, name: f.tagged(u.id, name),
    "destroyed": _destroyed,
    "destroyed_last_turn": lambda f, u, _: any(kill.id == u.id for kill in f.missions.last_kills),
    "left": _left,
    "killed_from_objective": _killed_from_objective,
    "killed_last_turn": _killed_last_turn,
}
_MODEL_TESTS: dict[str, Callable[[Facts, Unit, Model, str], bool]] = {
    "alive": lambda f, u, m, _: not m.destroyed,
    "on_table": lambda f, u, m, _: u.on_table and not m.destroyed,
    "destroyed": _model_destroyed,
    "keyword": lambda f, u, m, word: model_is(u, m, word),
    "wounds": lambda f, u, m, least: int(least) <= profile_of(u, m).W,
}
_OTHER_TESTS: dict[str, Callable[[Facts, Thing, str], bool]] = {
    "is": lambda f, thing, operation: thing.operation == operation,
    "presence": lambda f, thing, inches: _presence(f, thing, inches, f.fit_friends),
    "any_presence": lambda f, thing, inches: _presence(f, thing, inches, f.position.on_table(f.side)),
    "flanked": _flanked,
}
