"""A suggested deployment, with the rulings on it and on the one that it would replace."""

import math
import random
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from itertools import product

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from geometry.shapes import Floats
from rules.core.pieces import Pose
from rules.core.stored import InputError, Side
from rules.record.node import Action
from rules.w40k.abilities.in_force import has_keyword, profile_of
from rules.w40k.analysis.deployment.aims import TEMPERS, Aims
from rules.w40k.analysis.deployment.checklist import Checklist, checklist
from rules.w40k.analysis.deployment.danger import Danger, DangerMap
from rules.w40k.analysis.deployment.ground import BULKY, Cell, ground_of, is_legal
from rules.w40k.analysis.deployment.line_up import plain_poses
from rules.w40k.analysis.evaluation import deployment_risk
from rules.w40k.rulings.moves.room import largest_first
from rules.w40k.rulings.objectives import objective_distance, objectives
from rules.w40k.state.position import Position
from rules.w40k.state.units import Model, Unit

SPACING = 0.1
FAR = 16.0
"""A unit that ends its first move this far from every forward objective is out of the game."""
UNPLACED = 1e9
SEEDS = 5
RESTARTS = 4
REPAIRS = 90
MAPPING = 0.5
"""About how much of the time goes on the maps."""


class Placing(Struct, frozen=True):
    """One unit's place, and what the search makes of it."""

    unit: Unit
    cost: float
    reaches: frozenset[int] = frozenset()
    safe: bool = False
    spots: tuple[tuple[Model, DangerMap, Cell], ...] = ()


Placings = dict[str, Placing]


class Search:
    """It sets units down, lifts a few, and keeps what is better."""

    def __init__(self, position: Position, side: Side, aims: Aims, movers: Sequence[str]) -> None:
        self._position, self._side, self._movers = position, side, movers
        self._danger = Danger(position, side, aims)
        self._ground = ground = ground_of(position.terrain, side)
        self._random = random.Random(0)
        goals = objectives(position.terrain)
        self._gaps = [ground.distance_to(goal.region) - goal.radius - goal.range for goal in goals]
        forward = [not ground.zone.covers(goal.region.centroid) for goal in goals]
        self._ahead: Floats = np.min(np.array(self._gaps)[forward], axis=0) if any(forward) else ground.depth
        self._haste = 0.04 + 1.8 * (aims.boldness**2 + aims.boldness**4)
        # A unit with no points given still wants to be safe.
        worth = {unit: unit.points or 1 for unit in position.units if unit.side == side and unit.living}
        self._prize = sum(worth.values()) * (0.004 + 0.06 * aims.boldness**2)
        self._stake = {u.id: worth[u] + sum(worth[p] for p in worth if p.aboard == u.id) / 2 for u in worth}
        self._prices: dict[tuple[DangerMap, float], Floats] = {}

    def best(self, progress: Callable[[float], object]) -> Position:
        """With the movers in their best places. Those that fit nowhere else stay."""
        for index, unit in enumerate(map(self._position.unit, self._movers)):
            progress(MAPPING * index / len(self._movers))
            for model, facing in product(unit.living, self._facings(unit)):
                self._danger.danger_map(unit, model, facing)
        best = {unit.id: self._as_it_stands(unit) for unit in self._position.on_table(self._side)}
        steps = RESTARTS + REPAIRS if len(self._movers) > 1 else 1
        for step in range(steps):
            progress(MAPPING + (1 - MAPPING) * step / steps)
            lifted = self._in_order(step) if step < RESTARTS else self._some(best)
            best = self._better(best, lifted, step > 0)
        return self._with(best)

    def _with(self, stands: Placings) -> Position:
        return self._position.with_units(*(stand.unit for stand in stands.values()))

    def _facings(self, unit: Unit) -> list[float]:
        return self._ground.facings(unit.living)[:2]

    def _total(self, stands: Placings) -> float:
        return sum(stand.cost for stand in stands.values()) - self._prize * len(_reached(stands))

    def _better(self, stands: Placings, lifted: list[str], daring: bool = True) -> Placings:
        tried = self._set_down({k: v for k, v in stands.items() if k not in lifted}, lifted, daring)
        if tried is None or self._total(tried) >= self._total(stands):
            return stands
        position = self._with(tried)
        return tried if all(is_legal(position, unit) for unit in lifted) else stands

    def _in_order(self, step: int) -> list[str]:
        """Large bases first, as few spots hide them; then by points, or by points for the room taken."""

        def rank(unit: Unit) -> tuple[bool, float]:
            room = sum(model.footprint.shape.length * model.footprint.shape.width for model in unit.living)
            luck = self._random.uniform(0.5, 2) if step > 1 else 1
            return not (_bulky(unit) and step % 3 < 2), -luck * self._stake[unit.id] / room ** (step % 2 / 2)

        return [unit.id for unit in sorted(map(self._position.unit, self._movers), key=rank)]

    def _some(self, stands: Placings) -> list[str]:
        """A costly unit, and a few that stand together, whose places it might take."""
        ids = list(self._movers)
        (first,) = self._random.choices(ids, [stands[unit].cost + 1e-6 for unit in ids])
        safe = [unit for unit in ids if stands[unit].safe and unit != first]
        at = stands[self._random.choice(safe or ids)].unit.living[0].at
        ids.sort(key=lambda unit: min(math.dist(model.at, at) for model in stands[unit].unit.living))
        return list(dict.fromkeys([first, *ids[: self._random.randint(1, 3)]]))

    def _set_down(self, stands: Placings, lifted: list[str], daring: bool) -> Placings | None:
        """Those that can be safe choose first, so that the others take no shelter from them.

        Unless it is `daring`, large bases do not wait, and so are sure of room.
        """
        units = [self._position.unit(unit) for unit in lifted]
        position = self._with(stands).with_units(*(replace(unit, place="undeployed") for unit in units))
        waiting = [(unit, len(units) > 1 and (daring or not _bulky(unit))) for unit in units]
        for unit, only_safe in waiting:
            reached = _reached(stands)
            tries = self._tries(position, unit, reached, only_safe)
            stand = min(tries, key=lambda s: s.cost - self._prize * len(s.reaches - reached), default=None)
            if stand:
                poses = {m.id: Pose(self._ground.spot(*cell), m.facing) for m, _, cell in stand.spots}
                position = position.placed(poses)
                stands[unit.id] = replace(stand, unit=position.unit(unit.id))
            elif only_safe:
                waiting.append((unit, False))
            else:
                return None
        return stands

    def _tries(
        self, position: Position, unit: Unit, reached: frozenset[int], only_safe: bool
    ) -> Iterator[Placing]:
        ground = self._ground
        wanted = [gap for index, gap in enumerate(self._gaps) if index not in reached and _holds(unit)]
        for facing in self._facings(unit):
            models = [model.posed(Pose(model.at, facing)) for model in largest_first(unit.living)]
            danger_maps = [self._danger.danger_map(unit, model, facing) for model in models]
            rooms = ground.rooms(position, unit, models, SPACING)
            made: dict[DangerMap, Floats] = {}
            for model, danger_map, room in zip(models, danger_maps, rooms, strict=True):
                if danger_map not in made:
                    free = room & ~danger_map.guns if only_safe else room
                    made[danger_map] = np.where(free, self._price(danger_map, _stride(unit, model)), np.inf)
            costs = {model: made[danger_map] for model, danger_map in zip(models, danger_maps, strict=True)}
            first = costs[models[0]]
            starts = list(ground.seeds(first, SEEDS if len(models) > 1 else 2, 2.5))
            for gap in wanted if starts else ():
                starts += ground.seeds(np.where(gap <= _stride(unit, models[0]), first, np.inf), 1, 0)
            for cells in ground.grown(position, unit, costs, dict.fromkeys(starts)):
                yield self._judge(unit, zip(models, danger_maps, cells, strict=True))

    def _price(self, danger_map: DangerMap, stride: float) -> Floats:
        """What each spot costs one model. One exposed model exposes its unit, so danger weighs heavily."""
        if (price := self._prices.get((danger_map, stride))) is None:
            price = 10 * (danger_map.risk + self._lag(self._ahead - stride))
            self._prices[danger_map, stride] = price
        return price

    def _lag(self, short: Floats) -> Floats:
        return np.asarray(self._haste * np.maximum(short, 0) / FAR)

    def _judge(self, unit: Unit, placed: Iterable[tuple[Model, DangerMap, Cell]]) -> Placing:
        spots = tuple(placed)
        worst = np.max([danger_map.layers[cell] for _, danger_map, cell in spots], axis=0)
        at = tuple(np.array([cell for _, _, cell in spots]).T)
        strides = np.array([_stride(unit, model) for model, _, _ in spots])
        cost = self._stake[unit.id] * float(
            deployment_risk(*worst) + self._lag(self._ahead[at] - strides).mean()
        )
        reaches = (index for index, gap in enumerate(self._gaps) if (gap[at] <= strides).any())
        return Placing(unit, cost, frozenset(reaches if _holds(unit) else ()), not worst[0], spots)

    def _as_it_stands(self, unit: Unit) -> Placing:
        """Any legal place that the search finds beats the one that a mover starts from."""
        if unit.id in self._movers:
            return Placing(unit, UNPLACED)
        near = (
            any(
                objective_distance(goal, model) <= profile_of(unit, model).M + goal.range
                for model in unit.living
            )
            for goal in objectives(self._position.terrain)
        )
        return Placing(unit, 0.0, frozenset(index for index, is_near in enumerate(near) if is_near))


def _reached(stands: Placings) -> frozenset[int]:
    return frozenset[int]().union(*(stand.reaches for stand in stands.values()))


def _stride(unit: Unit, model: Model) -> float:
    """From its centre to the furthest that its base gets in a normal move."""
    shape = model.footprint.shape
    return profile_of(unit, model).M + min(shape.length, shape.width) / 2


def _holds(unit: Unit) -> bool:
    return any(profile_of(unit, model).OC for model in unit.living)


def _bulky(unit: Unit) -> bool:
    return any(model.footprint.shape.reach >= BULKY for model in unit.living)


CAREFUL = 0.5
"""Up to this boldness, a suggestion never exposes more than the legal deployment that it started from."""


class Draft(Struct, frozen=True):
    """A legal deployment that has not been put to the checklist: a search's best so far, or a reply."""

    position: Position
    action: Action
    name: str = ""
    """One of `TEMPERS`, if several plans were asked for."""


class Suggestion(Struct, frozen=True):
    position: Position
    before: Checklist
    after: Checklist
    action: Action
    name: str = ""


def suggestions(
    position: Position,
    side: Side,
    aims: Aims,
    units: Collection[str] | None = None,
    progress: Callable[..., object] = lambda *_: None,
) -> list[Suggestion]:
    """A cautious, a balanced and a bold plan. `progress` also gets each one's `Draft`s."""
    found: list[Suggestion] = []
    for name, boldness in TEMPERS.items():

        def report(part: float, draft: Draft | None = None, name: str = name) -> None:
            progress((len(found) + part) / len(TEMPERS), draft and replace(draft, name=name))

        found.append(
            replace(suggest(position, side, replace(aims, boldness=boldness), units, report), name=name)
        )
    return found


def drafted(position: Position, side: Side, aims: Aims, units: Collection[str]) -> Position:
    """The search's best places for these units, with no checklist."""
    start = _all_down(position, units)
    movers = [unit.id for unit in start.on_table(side) if unit.id in units]
    if movers and ground_of(position.terrain, side).x.size:
        start = Search(start, side, aims, movers).best(lambda _: None)
    return start.with_units(*(replace(start.unit(each), provisional=False) for each in movers))


def suggest(
    position: Position,
    side: Side,
    aims: Aims,
    units: Collection[str] | None = None,
    progress: Callable[..., object] = lambda *_: None,
) -> Suggestion:
    """Moves these units, by default all of the side's on the table that are not pinned.

    `progress` gets the share that is done and, when there is a better one, a `Draft`.
    The search only proposes. All that is said of the result is the checklist's.
    """
    if position.turn.round:
        raise InputError("the battle has begun, so there is nothing to deploy")
    before = checklist(position, side, aims, lambda part, _: progress(0.2 * part), brief=True)
    start = found = _all_down(position, units or ())
    movers = [u.id for u in start.on_table(side) if (not u.pinned if units is None else u.id in units)]
    if movers and ground_of(position.terrain, side).x.size:
        found = Search(start, side, aims, movers).best(lambda part: progress(0.2 + 0.7 * part))
        progress(0.9, Draft(found, Action("place", "Suggested: the best so far", side)))
    after = checklist(found, side, aims, lambda part, _: progress(0.9 + 0.1 * part), brief=True)
    was_sound = start == position and all(is_legal(position, unit) for unit in movers)
    if was_sound and aims.boldness <= CAREFUL and _is_worse(after, before):
        found, after = position, before
    found = found.with_units(*(replace(found.unit(each), provisional=False) for each in movers))
    if len(movers) == 1:
        (check,) = (each for each in after.units if each.unit == movers[0])
        text = f"{check.title} is placed. {check.headline}"
        return Suggestion(found, before, after, Action("place", text, side, check.unit))
    text = f"Suggested: expect to lose {after.loss.points:,.0f} points, from {before.loss.points:,.0f}"
    return Suggestion(found, before, after, Action("place", f"{text}. {after.safety}", side))


def _is_worse(after: Checklist, before: Checklist) -> bool:
    """More can be shot; or just as much, with more lost and no objective gained."""
    costlier = round(after.loss.points) > round(before.loss.points) and after.objectives <= before.objectives
    return after.exposed > before.exposed or (after.exposed == before.exposed and costlier)


def _all_down(position: Position, units: Collection[str]) -> Position:
    for unit in map(position.unit, units):
        if unit.place == "undeployed" and has_keyword(unit, "Aircraft"):
            position = position.with_units(replace(unit, place="reserves"))
        elif unit.place == "undeployed":
            position = position.placed(plain_poses(position, unit) or {})
    return position
