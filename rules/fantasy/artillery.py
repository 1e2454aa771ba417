"""Machines that guess their range: aiming, scatter, bounce and misfires."""

import math

import shapely
from msgspec.structs import replace

from geometry.shapes import Point
from rules.core.pieces import Mark
from rules.core.stored import InputError
from rules.core.terrain import polygon
from rules.fantasy import templates
from rules.fantasy.dice import HIT, MISFIRE
from rules.fantasy.formation import swung
from rules.fantasy.position import GUESSED, Guess, Model, Numbers, Position, Unit, Weapon
from rules.fantasy.sight import FAR, sightlines
from rules.fantasy.templates import along, bearing, under
from rules.fantasy.wounds import Blow, Toll

WILD_FLIGHT = 10
"""Inches for each pip, when a Doom Diver misfires."""


def machine_of(unit: Unit) -> tuple[Model, Weapon]:
    for kind in GUESSED:
        if armed := unit.armed(kind):
            return armed[0]
    raise InputError(f"{unit.title} has no weapon that guesses its range")


def needs_sight(position: Position, weapon: Weapon) -> bool:
    """F3, F17"""
    return weapon.kind != "diver" or not position.house_rules.doom_diver_no_los


def aim_point(position: Position, unit: Unit, target: Unit) -> Point | None:
    """The model nearest the target's middle that the machine may aim at."""
    (machine, weapon), view = machine_of(unit), sightlines(position)
    middle, blind = target.middle, not needs_sight(position, weapon)
    for model in sorted(target.bodies, key=lambda each: math.dist(each.at, middle)):
        if blind or _aimed_at_enemy(position, unit, bearing(machine.at, model.at), target):
            return model.at
    seen = view.nearest(unit, machine, target)
    return seen.model.at if seen.line else None


def _aimed_at_enemy(position: Position, unit: Unit, aim: float, only: Unit | None = None) -> bool:
    (machine, _), view = machine_of(unit), sightlines(position)
    ray = shapely.LineString([machine.at, along(machine.at, aim, FAR)])
    crossed = ((each, model) for each, model in under(position, ray) if each.side != unit.side)
    return any(view.sees(unit, machine, t, m).line for t, m in crossed if only is None or t.id == only.id)


def checked(position: Position, unit: Unit, aim: float, inches: float) -> Guess:
    """Only the direction and the longest guess are checked, so a shot may go over its target (F3, F4)."""
    _, weapon = machine_of(unit)
    if not 0 < inches <= weapon.range:
        most = f' and at most {weapon.range:g}"' if weapon.kind != "diver" or inches > 0 else ""
        raise InputError(f'A {weapon.name.lower()}\'s guess must be over 0"{most}, not {inches:g}"')
    if needs_sight(position, weapon) and not _aimed_at_enemy(position, unit, aim):
        raise InputError(f"{unit.title} must be aimed at an enemy that it can see (F3)")
    return Guess(unit.id, round(aim % 360, 6), inches)


def pivoted(unit: Unit, machine: Model, aim: float) -> Unit:
    return swung(unit, aim - machine.facing, machine.at)


def short_handed(unit: Unit) -> bool:
    """Having lost two crew, it misses a turn after each shot."""
    return sum(model.role == "crew" and model.destroyed for model in unit.models) >= 2


def missing_a_turn(position: Position, unit: Unit) -> Unit:
    return replace(unit, ready_round=max(unit.ready_round, position.turn.round + 1) + 1)


def flies_wild(numbers: Numbers, face: int) -> bool:
    """Whether a Doom Diver still takes off, on this die of the misfire chart."""
    return face > max(numbers.misfire_destroyed, numbers.misfire_delayed)


def fire(toll: Toll, unit: Unit, guess: Guess) -> int:
    """Returns 0, or on a misfire the chart's die."""
    (machine, weapon), dice = machine_of(unit), toll.dice
    spot = along(machine.front, guess.aim, guess.range)
    dice.marks.append(Mark("line", (machine.front, spot), "white"))
    if weapon.kind == "cannon":
        if (further := dice.artillery("how far beyond the guess it lands", unit.side)) != MISFIRE:
            landing = along(spot, guess.aim, further)
            dice.marks[-1] = Mark("line", (machine.front, landing), "white")
            _bounce(toll, unit, guess.aim, landing)
            return 0
    else:
        arrow, scatter = dice.heading("scatter", unit.side), dice.artillery("how far it scatters", unit.side)
        if scatter != MISFIRE:
            dice.told.append("on target" if arrow == HIT else f'scatters {scatter}"')
            centre = spot if arrow == HIT else along(spot, arrow, scatter)
            if centre != spot:
                dice.marks.append(Mark("arrow", (spot, centre), "white"))
            _fall(toll, unit, _steered(toll, unit, centre) if weapon.kind == "diver" else centre)
            return 0
    dice.marks[-1] = Mark(
        "circle", (machine.at,), "red", "Misfire", math.dist(machine.at, machine.front) + 0.5
    )
    (face,) = dice.roll("misfire", 1, unit.side)
    if weapon.kind == "diver" and flies_wild(toll.position.numbers, face):
        _wild_flight(toll, unit, guess.aim, straight=face < 6)
    return face


def _bounce(toll: Toll, unit: Unit, aim: float, start: Point) -> None:
    bounce = toll.dice.artillery("the bounce", unit.side)
    end = along(start, aim, bounce) if bounce != MISFIRE else start
    toll.dice.told.append(f'bounces {bounce}"' if bounce != MISFIRE else "sticks where it lands")
    toll.dice.marks.append(Mark("circle", (start,), unit.side, radius=0.2))
    if end != start:
        toll.dice.marks.append(Mark("arrow", (start, end), unit.side))
    templates.land(toll, templates.ball(toll.position, start, end, *machine_of(unit)))


def _fall(toll: Toll, unit: Unit, centre: Point) -> None:
    machine, weapon = machine_of(unit)
    toll.dice.marks.append(Mark("circle", (centre,), unit.side, radius=weapon.template / 2))
    templates.land(toll, templates.stone(toll.position, centre, machine, weapon))


def _steered(toll: Toll, unit: Unit, centre: Point) -> Point:
    (most,) = toll.dice.roll("steering", 1, unit.side, "how many inches it may be shifted")
    toll.dice.marks.append(Mark("circle", (centre,), "white", radius=most))
    enemies = (model.at for enemy in toll.position.enemies(unit) for model in enemy.bodies)
    end = toll.dice.steer(centre, most, min(enemies, key=lambda at: math.dist(at, centre), default=centre))
    toll.dice.marks[-1] = Mark("arrow", (centre, end), unit.side)
    return end


def _wild_flight(toll: Toll, unit: Unit, aim: float, straight: bool) -> None:
    (machine, weapon), dice = machine_of(unit), toll.dice
    inches = WILD_FLIGHT * dice.roll("flight", 1, unit.side, f'{WILD_FLIGHT}" a pip')[0]
    end = along(machine.front, aim if straight else dice.heading("direction", unit.side), inches)
    dice.told.append(f'misfires and flies {inches}" {"straight ahead" if straight else "at random"}')
    if not straight:
        dice.marks.append(Mark("arrow", (machine.front, end), "white"))
        _fall(toll, unit, end)
        return
    flown, struck = first_met(toll.position, unit, machine.front, end)
    dice.marks.append(Mark("arrow", (machine.front, along(machine.front, aim, flown)), unit.side))
    if struck:
        (hits,) = dice.roll("hits", 1, unit.side, f"on {struck.title}")
        toll.share_hits(struck, crash(machine, weapon), hits)


def crash(machine: Model, weapon: Weapon) -> Blow:
    """Of a Doom Diver that flies straight into something."""
    return Blow(weapon.splash or weapon.S or machine.profile.S)


def first_met(position: Position, unit: Unit, start: Point, end: Point) -> tuple[float, Unit | None]:
    """How far a level flight from the unit gets, and the unit that stops it, unless scenery does."""
    path, origin, terrain = shapely.LineString([start, end]), shapely.Point(start), position.terrain
    pieces = (terrain.floors, terrain.features, terrain.areas)
    shapes = (polygon(each.outline) for kind in pieces for each in kind)
    met: list[tuple[shapely.Geometry, Unit | None]] = [
        *((shape, None) for shape in shapes if shape.intersects(path) and not shape.covers(origin)),
        *((model.footprint.core, each) for each, model in under(position, path) if each.id != unit.id),
    ]
    reached = [(origin.distance(path.intersection(shape)), struck) for shape, struck in met]
    return min(reached, key=lambda pair: pair[0], default=(path.length, None))


def after_misfire(position: Position, unit: Unit, weapon: Weapon, face: int) -> tuple[Unit, str]:
    numbers = position.numbers
    if face <= numbers.misfire_destroyed:
        return unit.with_slain(*unit.living), "misfires, and is destroyed with its crew"
    if face > numbers.misfire_delayed:
        return unit, "" if weapon.kind == "diver" else "misfires, and cannot fire this turn"
    crew = unit.of_role("crew")[-1:] if weapon.kind == "stone" else ()
    unit = missing_a_turn(position, unit.with_slain(*crew))
    return unit, f"misfires{', loses a crewman' * len(crew)}, and cannot fire this turn or next"
