"""Stones, cannonballs and breath on the table: whom they touch, and whom they may hit."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence

import shapely
from msgspec import Struct
from shapely.geometry.base import BaseGeometry

from geometry.distance import gaps
from geometry.shapes import EPSILON, Point, turned
from rules.core.pieces import Ink, Mark
from rules.core.stored import SIDES
from rules.core.terrain import outline_of
from rules.fantasy.formation import CONTACT, from_a_flank, rank_of
from rules.fantasy.position import Model, Numbers, Position, Unit, Weapon
from rules.fantasy.wounds import Blow, Toll, allocated, blow_of, nearest_unit, pool_of, shares

SEGMENTS = 64
"""To a quarter circle."""


class Touch(Struct, frozen=True):
    unit: Unit
    model: Model
    need: int | None
    """To be hit: 1 for certain, or None if too little of its base is covered."""
    blow: Blow


def along(start: Point, degrees: float, inches: float) -> Point:
    return turned((start[0] + inches, start[1]), degrees, start)


def bearing(start: Point, end: Point) -> float:
    return math.degrees(math.atan2(end[1] - start[1], end[0] - start[0])) % 360


def under(position: Position, shape: BaseGeometry) -> Iterator[tuple[Unit, Model]]:
    """Every base that the shape meets, lowest id first."""
    left, top, right, bottom = shape.bounds
    for unit in sorted(position.on_table(), key=lambda each: each.id):
        for model in unit.bodies:
            (x, y), reach = model.at, model.footprint.shape.reach
            near = left - reach <= x <= right + reach and top - reach <= y <= bottom + reach
            if near and shape.distance(model.footprint.core) <= EPSILON:
                yield unit, model


def _covered(position: Position, shape: BaseGeometry, blow: Blow) -> Iterator[Touch]:
    numbers = position.numbers
    for unit, model in under(position, shape):
        base = model.footprint.core
        if share := base.intersection(shape).area / base.area:
            yield Touch(unit, model, numbers.template_hit if share >= numbers.half_covered else None, blow)


def stone(position: Position, centre: Point, shooter: Model, weapon: Weapon) -> list[Touch]:
    """The one model under the centre is hit outright."""
    point, blow = shapely.Point(centre), blow_of(shooter, weapon)
    template = point.buffer(weapon.template / 2, SEGMENTS)
    others = _covered(position, template, Blow(weapon.splash) if weapon.splash else blow)
    direct = [Touch(unit, model, 1, blow) for unit, model in under(position, point)][:1]
    return direct + [touch for touch in others if not direct or touch.model.id != direct[0].model.id]


def ball(position: Position, start: Point, end: Point, shooter: Model, weapon: Weapon) -> list[Touch]:
    """One model in each rank that it crosses, or in each file from a flank."""
    path = shapely.Point(start) if start == end else shapely.LineString([start, end])
    crossed = sorted(under(position, path), key=lambda pair: round(math.dist(start, pair[1].at), 4))
    struck: dict[tuple[str, object], Touch] = {}
    for unit, model in crossed[:1] if start == end else crossed:
        row: object = model.id
        if unit.formation == "ranked" and from_a_flank(unit, shooter.at):
            row = round(unit.bodies[0].local(model.at)[1] / model.frontage)
        elif unit.formation == "ranked":
            row = rank_of(unit, model)
        struck.setdefault((unit.id, row), Touch(unit, model, 1, blow_of(shooter, weapon)))
    return list(struck.values())


def teardrop(numbers: Numbers, model: Model, weapon: Weapon, aim: float) -> shapely.Polygon:
    tip, end = numbers.breath_tip / 2, numbers.breath_width / 2
    circles = (
        shapely.Point(along(model.front, aim, reach)).buffer(radius, SEGMENTS // 4)
        for reach, radius in ((tip, tip), (weapon.range - end, end))
    )
    return shapely.Polygon(shapely.get_coordinates(shapely.union_all(list(circles)).convex_hull))


def breath(position: Position, model: Model, weapon: Weapon, aim: float) -> list[Touch]:
    flame = teardrop(position.numbers, model, weapon, aim)
    return [each for each in _covered(position, flame, blow_of(model, weapon)) if each.model.id != model.id]


def touch_marks(touches: Sequence[Touch]) -> Iterator[Mark]:
    """Red for a certain hit, yellow for a roll, and white for a base that is only touched."""
    for touch in touches:
        ink: Ink = "white" if touch.need is None else "red" if touch.need == 1 else "yellow"
        yield Mark("region", outline_of(touch.model.footprint.grown()), ink)


def land(toll: Toll, touches: Sequence[Touch]) -> None:
    """Rolls for the models under a template, shares the hits on a melee (F6), and wounds."""
    position, dice = toll.position, toll.dice
    dice.marks += touch_marks(touches)
    hits = [touch for touch in touches if touch.need == 1]
    for group in rolled_for(touches):
        why = f"{group[0].model.name or group[0].unit.title} under the template"
        dice.target = group[0].unit.id
        passed = dice.test("hit", len(group), position.numbers.template_hit, toll.side, why)
        hits += [touch for touch, hit in zip(group, passed, strict=True) if hit]
    dice.told.append(f"{len(hits)} hit" if touches else "nobody is touched")
    blows: Counter[tuple[Unit, int, Blow]] = Counter()
    for melee in shared_melees(position, touches):
        inside, hits = [t for t in hits if t.unit.melee == melee], [t for t in hits if t.unit.melee != melee]
        split = shares(len(inside), toll.side, dice)
        dice.told.append("shared across the melee (F6)")
        for side in SIDES:
            own = [touch for touch in inside if touch.unit.side == side]
            hits += own[: split[side]]
            for touch in own[split[side] :]:
                blows[across(position, touch), 0, touch.blow] += 1
    for touch in hits:
        blows[touch.unit, _victim(toll, touch), touch.blow] += 1
    for (unit, pool, blow), count in blows.items():
        toll.strike(unit, pool, blow, count)


def rolled_for(touches: Sequence[Touch]) -> list[list[Touch]]:
    """Those that need a roll to be hit, in groups that take hits as one."""
    groups: dict[tuple[str, int], list[Touch]] = {}
    for touch in touches:
        if touch.need and touch.need > 1:
            groups.setdefault((touch.unit.id, pool_of(touch.unit, touch.model)), []).append(touch)
    return list(groups.values())


def shared_melees(position: Position, touches: Sequence[Touch]) -> list[str]:
    """Those in which the template touches both sides, or a model that is fighting (F6)."""
    melees: dict[str, list[Touch]] = {}
    for touch in touches:
        if position.opponents(touch.unit):
            melees.setdefault(touch.unit.melee, []).append(touch)
    return [
        melee
        for melee, touched in melees.items()
        if len({touch.unit.side for touch in touched}) > 1 or any(_fighting(position, t) for t in touched)
    ]


def across(position: Position, touch: Touch) -> Unit:
    """The unit that takes this hit, if it passes to the other side of a melee."""
    others = position.opponents(touch.unit)
    return nearest_unit(others, [touch.model]) if others[1:] else others[0]


def _fighting(position: Position, touch: Touch) -> bool:
    enemies = [model.footprint for unit in position.opponents(touch.unit) for model in unit.bodies]
    return bool(gaps([touch.model.footprint], enemies).min() <= CONTACT)


def guarded(touch: Touch) -> bool:
    """Whether a comrade may take the hit for a character."""
    return touch.model.role == "character" and bool(touch.unit.of_role("trooper"))


def ridden(touch: Touch) -> bool:
    return touch.model.role == "monster" and len(touch.unit.living) > len(touch.unit.bodies)


def _victim(toll: Toll, touch: Touch) -> int:
    unit, numbers, toll.dice.target = touch.unit, toll.position.numbers, touch.unit.id
    if guarded(touch):
        why = f"{numbers.look_out_sir}+ hits {touch.model.name or 'the character'}, and less a comrade"
        if toll.dice.roll("look out, sir", 1, unit.side, why)[0] < numbers.look_out_sir:
            return 0
    if ridden(touch):
        return allocated(numbers, unit, 1, toll.dice, toll.side)[0] or 0
    return pool_of(unit, touch.model)
