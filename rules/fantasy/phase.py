"""The shooting phase, unit by unit: guesses, shots and panic (F1, F2)."""

from collections import Counter

import shapely
from msgspec import Struct
from msgspec.structs import replace

from geometry.distance import within
from geometry.sweeps import turn_between
from rules.core.pieces import Mark
from rules.core.stored import InputError, opponent
from rules.core.terrain import outline_of, table_region
from rules.fantasy import artillery, templates, volley
from rules.fantasy.dice import Roller
from rules.fantasy.formation import collisions, swung
from rules.fantasy.position import GUESSED, Guess, Kind, Model, Position, Unit
from rules.fantasy.sight import sightlines
from rules.fantasy.templates import along, bearing
from rules.fantasy.wounds import Toll
from rules.record.node import Action

HALF_ARC = 45.0


class Order(Struct, frozen=True):
    """What a unit is to shoot."""

    unit: str
    kind: Kind = "missile"
    target: str = ""
    second: str = ""
    most: int | None = None
    """How many fire at the first target, when there is a second."""
    twice: bool = True
    aim: float = 0.0
    """For breath, and for a guess that was not declared first."""
    range: float = 0.0


def unfit(position: Position, unit: Unit, kind: Kind) -> str:
    """Why the unit cannot use that weapon, whenever it might be asked to."""
    armed = unit.armed(kind)
    machine = any(model.role == "machine" for model, _ in armed)
    crewed = any(model.role == "crew" for model in unit.models)
    reasons = {
        "has no such weapon": not armed,
        "is in melee": bool(position.opponents(unit)),
        "is fleeing": unit.fleeing,
        "marched": unit.marched,
        "charged": unit.charged or bool(unit.charging),
        "has no crew": machine and crewed and not unit.of_role("crew"),
        f"cannot fire until round {unit.ready_round}": position.turn.round < unit.ready_round,
        "moved, and cannot move and fire": unit.moved and all(weapon.move_or_fire for _, weapon in armed),
    }
    return next((why for why, holds in reasons.items() if holds), "")


def guess_of(position: Position, unit: Unit) -> Guess | None:
    return next((guess for guess in position.turn.guesses if guess.id == unit.id), None)


def chargers(position: Position, unit: Unit) -> list[Unit]:
    return [enemy for enemy in position.enemies(unit) if enemy.charging == unit.id]


def barred(position: Position, unit: Unit, kind: Kind) -> str:
    """Why the unit cannot shoot, or in the guessing declare a shot, just now."""
    turn = position.turn
    if kind in unit.fired:
        return "has shot"
    if turn.stage == "shoot" and kind in GUESSED and guess_of(position, unit) and unit.armed(kind):
        return ""  # A locked shot goes ahead.
    if why := unfit(position, unit, kind):
        return why
    if turn.finished or not turn.round:
        return "must wait for the battle"
    if turn.stage == "move":
        standing = unit.side != turn.side and kind == "missile" and chargers(position, unit)
        return "" if standing else "must wait for its shooting phase"
    if unit.side != turn.side:
        return "must wait for its turn"
    if turn.stage == "guess":
        return "" if kind in GUESSED else "must wait for the guesses (F2)"
    if any(not barred(position, each, k) for each, k in _guessers(position) if guess_of(position, each)):
        return "must wait for the guessed shots (F2)"
    return "declared no guess (F2)" if kind in GUESSED and position.house_rules.guess_first else ""


def _guessers(position: Position) -> list[tuple[Unit, Kind]]:
    units = position.on_table(position.turn.side)
    return [(u, kind) for u in units for kind in u.kinds if kind in GUESSED and kind not in u.fired]


def ready(position: Position) -> list[tuple[Unit, Kind]]:
    return [(u, kind) for u in position.on_table() for kind in u.kinds if not barred(position, u, kind)]


def undeclared(position: Position) -> list[Unit]:
    """The machines that would lose their shots if the guesses were locked now."""
    guessing = position.turn.stage == "guess"
    return [unit for unit, _ in ready(position) if guessing and not guess_of(position, unit)]


def next_step(position: Position) -> str:
    """What `advance` would do."""
    turn = position.turn
    if turn.finished:
        return "Play on"
    if not turn.round:
        return "Begin the battle"
    return {"move": "Start shooting", "guess": "Lock the guesses", "shoot": "End the phase"}[turn.stage]


def advance(position: Position) -> tuple[Position, Action]:
    turn = position.turn
    if turn.finished:
        return replace(position, turn=replace(turn, finished=False)), Action("phase", "The battle goes on")
    if turn.stage == "guess":
        after = replace(position, turn=replace(turn, stage="shoot"))
        idle = "".join(f"; {unit.title} made none" for unit in undeclared(position))
        return after, Action("guess", f"The guesses are locked{idle}", turn.side)
    if turn.round and turn.stage == "move":
        units = (replace(u, losses=0, trooper_losses=0, panic_tested=False, fired=()) for u in position.units)
        position = position.with_units(*units)
        guessing = any(not unfit(position, unit, kind) for unit, kind in _guessers(position))
        stage = "guess" if guessing and position.house_rules.guess_first else "shoot"
        after = replace(position, turn=replace(turn, stage=stage))
        return after, Action("phase", f"{position.name(turn.side)}'s shooting phase", turn.side)
    side = opponent(turn.side) if turn.round else turn.side
    number = turn.round + (not turn.round or side == "attacker")
    if turn.round:
        blank = Unit("-", side, ())
        kept = ("id", "side", "models", "name", "formation", "points", "melee", "fleeing", "ready_round")
        rested = (replace(blank, **{key: getattr(unit, key) for key in kept}) for unit in position.units)
        position = position.with_units(*rested)
    after = replace(position, turn=replace(turn, round=number, side=side, stage="move", guesses=()))
    return after, Action("phase", f"Round {number}: {position.name(side)} moves", side)


def finish(position: Position) -> tuple[Position, Action]:
    stage = "move" if position.turn.stage == "move" else "shoot"
    turn = replace(position.turn, stage=stage, finished=True, guesses=())
    return replace(position, turn=turn), Action("phase", "The battle ends")


def declare(position: Position, unit_id: str, aim: float, inches: float) -> tuple[Position, Action]:
    """Aims a machine and guesses its range. Until the guesses are locked, it may be done again."""
    unit = position.unit(unit_id)
    machine, weapon = artillery.machine_of(unit)
    why = barred(position, unit, weapon.kind) if position.turn.stage == "guess" else "cannot guess now (F2)"
    if why:
        raise InputError(f"{unit.title} {why}")
    guess = artillery.checked(position, unit, aim, inches)
    guesses = (*(each for each in position.turn.guesses if each.id != unit.id), guess)
    after = replace(position, turn=replace(position.turn, guesses=guesses))
    after = after.with_units(artillery.pivoted(unit, machine, guess.aim))
    return after, Action("guess", f'{unit.title} aims and guesses {inches:g}"', unit.side, unit.id)


def shoot(position: Position, order: Order, dice: Roller) -> tuple[Position, Action]:
    """One unit's whole shot, with its casualties and any panic (F1). Raises InputError, or Unanswered."""
    unit = position.unit(order.unit)
    guessing = position.turn.stage == "guess"
    if why := "must lock its guess first (F2)" if guessing else barred(position, unit, order.kind):
        raise InputError(f"{unit.title} {why}")
    resolve = _guessed if order.kind in GUESSED else _breathed if order.kind == "breath" else _aimed
    after, text = resolve(position, unit, order, dice)
    shooter = after.unit(unit.id)
    reloading = position.house_rules.handguns_reload and any(w.reloads for _, w in unit.armed(order.kind))
    if reloading or (order.kind in ("stone", "cannon") and artillery.short_handed(unit)):
        shooter = artillery.missing_a_turn(position, shooter)
    after = after.with_units(replace(shooter, fired=(*unit.fired, order.kind)))
    losses = (_losses(position.unit(each.id), each) for each in after.units if each.id != unit.id)
    dice.told += filter(None, losses)
    struck = [each for each in after.units if each.losses > position.unit(each.id).losses]
    for each in struck:
        after = after_panic(after, each, unit, dice)
    told = f"{text}: {'; '.join(dice.told)}" if dice.told else text
    targets = tuple(filter(None, (order.target, order.second))) if order.kind in ("missile", "bolt") else ()
    rolls, marks = tuple(dice.rolls), tuple(dice.marks)
    return after, Action("shoot", told, unit.side, unit.id, targets, rolls=rolls, marks=marks)


def _losses(before: Unit, after: Unit) -> str:
    left = {model.id: model for model in after.living}
    if before.living and not left:
        return f"{after.title} destroyed"
    dead = Counter(_kind_of(after, model) for model in before.living if model.id not in left)
    told = [f"{f'{count} ' * several}{name} slain" for (name, several), count in dead.items()]
    hurt = (left[m.id].wounds_lost - m.wounds_lost for m in before.living if m.id in left)
    if wounds := sum(max(0, each) for each in hurt):
        told.append(f"{wounds} wound{'s' * (wounds > 1)} on {after.title}")
    return ", ".join(told)


def _kind_of(unit: Unit, model: Model) -> tuple[str, bool]:
    """What to call a casualty, and whether such are counted."""
    if model.role in ("trooper", "crew"):
        return f"{'crew ' * (model.role == 'crew')}of {unit.title}", True
    return model.name or f"the {model.role} of {unit.title}", False


def _enemy(position: Position, unit: Unit, name: str) -> Unit:
    target = position.unit(name)
    if target not in position.enemies(unit):
        raise InputError(f"{target.title} is not an enemy of {unit.title} on the table")
    if position.turn.stage == "move":
        apart = min(sightlines(position).nearest(unit, model, target).distance for model in unit.bodies)
        half_charge = min(model.profile.M for model in target.bodies)
        if target.charging != unit.id or within(apart, half_charge):
            raise InputError(f'{unit.title} may stand and shoot only at a charger over {half_charge:g}" away')
    return target


def _aimed(position: Position, unit: Unit, order: Order, dice: Roller) -> tuple[Position, str]:
    target, toll = _enemy(position, unit, order.target), Toll(position, unit.side, dice)
    if order.kind == "bolt":
        shot = volley.shots(position, unit, target, "bolt")[0]
        if shot.refusal:
            raise InputError(f"{unit.title} cannot shoot at {target.title}: {shot.refusal}")
        volley.bolt(toll, unit, target, shot)
        turned = artillery.pivoted(unit, shot.model, bearing(shot.model.at, shot.sighting.model.at))
        return toll.counted().with_units(turned), f"Bolt from {unit.title} at {target.title}"
    second = _enemy(position, unit, order.second) if order.second else None
    parts = volley.declared(position, unit, target, second, order.most, order.twice)
    for each, fired in parts:
        volley.volley(toll, unit, each, fired)
    return toll.counted(), f"Volley from {unit.title} at {' and '.join(each.title for each, _ in parts)}"


def breath_aim(unit: Unit, aim: float) -> float:
    """The nearest aim within its front arc."""
    facing = unit.armed("breath")[0][0].facing
    return facing + max(-HALF_ARC, min(HALF_ARC, turn_between(facing, aim)))


def _breathed(position: Position, unit: Unit, order: Order, dice: Roller) -> tuple[Position, str]:
    (model, weapon), *_ = unit.armed("breath")
    if abs(turn_between(order.aim, breath_aim(unit, order.aim))) > 1e-6:
        raise InputError(f"{unit.title} can breathe only within its front arc")
    toll = Toll(position, unit.side, dice)
    flame = templates.teardrop(position.numbers, model, weapon, order.aim)
    dice.marks.append(Mark("region", outline_of(flame), unit.side))
    templates.land(toll, templates.breath(position, model, weapon, order.aim))
    return toll.counted(), f"{unit.title} breathes"


def _guessed(position: Position, unit: Unit, order: Order, dice: Roller) -> tuple[Position, str]:
    machine, weapon = artillery.machine_of(unit)
    guess = guess_of(position, unit) or artillery.checked(position, unit, order.aim, order.range)
    unit = artillery.pivoted(unit, machine, guess.aim)
    rest = tuple(each for each in position.turn.guesses if each.id != unit.id)
    position = replace(position.with_units(unit), turn=replace(position.turn, guesses=rest))
    toll = Toll(position, unit.side, dice)
    misfire = artillery.fire(toll, unit, guess)
    after = toll.counted()
    if misfire:
        unit, told = artillery.after_misfire(after, after.unit(unit.id), weapon, misfire)
        after = after.with_units(unit)
        dice.told += [told] * bool(told)
    return after, f'{unit.title} fires at a guess of {guess.range:g}"'


def after_panic(position: Position, unit: Unit, shooter: Unit, dice: Roller) -> Position:
    numbers, began = position.numbers, len(unit.living) + unit.losses
    if unit.panic_tested or not unit.living or unit.losses < numbers.panic_share * began:
        return position
    unit, dice.weapon, dice.target = replace(unit, panic_tested=True), "", unit.id
    why = f"{unit.title} lost {unit.losses} of {began}"
    if dice.leadership(max(model.profile.Ld for model in unit.living), unit.side, why):
        dice.told.append(f"no panic in {unit.title}")
        return position.with_units(unit)
    fast = min(model.profile.M for model in unit.bodies) > numbers.fast_flight
    inches = sum(dice.roll("flee", 3 if fast else 2, unit.side, unit.title))
    middle = unit.middle
    away = bearing(shooter.middle, middle)
    unit = replace(unit, fleeing=True, melee="", charging="")
    unit = swung(unit, away - unit.bodies[0].facing, middle, along((0, 0), away, inches))
    while any(collisions(position, unit)):
        unit = swung(unit, 0, middle, along((0, 0), away, 0.5))
    if not shapely.intersects_xy(table_region(position.terrain), *unit.middle):
        dice.told.append(f"panic: {unit.title} off the table")
        return position.with_units(unit.with_slain(*unit.living))
    dice.told.append(f'panic: {unit.title} in flight for {inches}"')
    return position.with_units(unit)
