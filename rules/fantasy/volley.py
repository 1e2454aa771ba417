"""Fire that rolls to hit: who may shoot at what, what they need, and bows and bolts resolved."""

import math
from collections import Counter
from collections.abc import Sequence
from typing import get_args

from msgspec import Struct
from msgspec.structs import replace

from geometry.distance import gaps, within
from geometry.shapes import EPSILON
from rules.core.pieces import Mark
from rules.core.stored import InputError
from rules.fantasy.dice import Roller, chance
from rules.fantasy.formation import file_of, from_a_flank, rank_of, ranks
from rules.fantasy.position import Bulk, Kind, Model, Position, Unit, Weapon
from rules.fantasy.sight import Sighting, sightlines
from rules.fantasy.wounds import SHIELDING, Blow, Toll, blow_of, nearest_unit, shares

_BULKS = get_args(Bulk)


class Shot(Struct, frozen=True):
    """One model's fire at one unit."""

    model: Model
    weapon: Weapon
    sighting: Sighting
    refusal: str = ""
    """Why it may not shoot at this unit."""
    count: int = 0
    """0 if it is out of range, and so misses."""
    skill: int = 0
    need: int = 0
    modifiers: tuple[tuple[str, int], ...] = ()

    @property
    def why(self) -> str:
        return ", ".join((f"BS{self.skill}", *(f"{name} {value:+}" for name, value in self.modifiers)))


def lone_character(unit: Unit) -> Model | None:
    return unit.living[0] if len(unit.living) == 1 and unit.living[0].role == "character" else None


def sheltering(position: Position, target: Unit) -> Unit | None:
    """The friends that a lone character is near enough to hide among (F7)."""
    if (hero := lone_character(target)) is None:
        return None
    for unit in position.on_table(target.side):
        big_enough = _BULKS.index(unit.living[0].bulk) >= _BULKS.index(hero.bulk)
        if len(unit.living) >= SHIELDING and big_enough:
            apart = gaps([hero.footprint], [model.footprint for model in unit.bodies]).min()
            if within(apart, position.numbers.shelter):
                return unit
    return None


def shots(position: Position, unit: Unit, target: Unit, kind: Kind, twice: bool = True) -> list[Shot]:
    """One for each model with that kind of weapon. With `twice`, those that may fire twice do."""
    view, shelter, found = sightlines(position), sheltering(position, target), []
    for model, weapon in unit.armed(kind):
        sighting = view.nearest(unit, model, target)
        refusal = sighting.reason
        if shelter and not refusal:
            others = (view.nearest(unit, model, e) for e in position.enemies(unit) if e.id != target.id)
            if any(other.line and other.distance < sighting.distance - EPSILON for other in others):
                refusal = f"sheltered by {shelter.title}, and not the closest target (F7)"
        if not refusal and weapon.move_or_fire and unit.moved:
            refusal = f"moved, and a {weapon.name.lower()} cannot move and fire"
        shot = Shot(model, weapon, sighting, refusal)
        found.append(shot if refusal else _aimed(position, unit, target, shot, twice))
    return found


def _aimed(position: Position, unit: Unit, target: Unit, shot: Shot, twice: bool) -> Shot:
    numbers, weapon, seen = position.numbers, shot.weapon, shot.sighting
    hero = lone_character(target)
    small = hero is not None and hero.bulk in ("small", "man")  # F14
    double = twice and weapon.twice is not None
    applies = (
        ("large target", numbers.large_target, any(model.large_target for model in target.living)),  # F12
        ("charging", numbers.charging, target.charging == unit.id),
        ("lone character", numbers.lone_character, small),
        ("skirmishers", numbers.skirmishers, target.formation == "skirmish" and not small),  # F13
        ("moved", numbers.moved, unit.moved),
        ("long range", numbers.long_range, not within(seen.distance, weapon.range / 2)),
        ("soft cover", numbers.soft_cover, seen.cover == "soft"),
        ("hard cover", numbers.hard_cover, seen.cover == "hard"),
        ("two shots", weapon.twice or 0, double),
    )
    modifiers = tuple((name, value) for name, value, holds in applies if holds and value)
    aimers = unit.of_role("crew") if shot.model.role == "machine" else ()
    skill = max(model.profile.BS for model in aimers or (shot.model,))
    close = weapon.twice_within > 0 and within(seen.distance, weapon.twice_within)
    count = (2 if double or close else 1) * within(seen.distance, weapon.range)
    need = numbers.to_hit - skill - sum(value for _, value in modifiers)
    return replace(shot, count=count, skill=skill, need=need, modifiers=modifiers)


def hit_rolls(position: Position, need: int) -> tuple[int, ...]:
    """What each roll in turn must show. 7 and over take a 6 and then another roll; none means no hit."""
    if need <= 6:
        return (max(need, 1 + position.house_rules.natural_one_misses),)
    return tuple(face for then in position.numbers.over_six[need - 7 : need - 6] for face in (6, then))


def hit_chance(position: Position, need: int) -> float:
    rolls = hit_rolls(position, need)
    return math.prod(map(chance, rolls)) if rolls else 0.0


def _by_need(fired: Sequence[Shot]) -> Counter[tuple[int, str]]:
    """How many shots need each roll, for each set of reasons."""
    alike: Counter[tuple[int, str]] = Counter()
    for shot in fired:
        alike[shot.need, shot.why] += shot.count
    return alike


def _hits(position: Position, unit: Unit, fired: Sequence[Shot], dice: Roller) -> int:
    total = 0
    for (need, why), count in _by_need(fired).items():
        rolls = hit_rolls(position, need)
        for again, face in enumerate(rolls):
            note = f"{why}; {'the sixes again, for ' if again else 'needs '}{need}" if need > 6 else why
            count = sum(dice.test("hit", count, face, unit.side, note))
        total += count if rolls else 0
    return total


def by_blow(fired: Sequence[Shot]) -> dict[Blow, list[Shot]]:
    groups: dict[Blow, list[Shot]] = {}
    for shot in fired:
        if shot.count:
            groups.setdefault(blow_of(shot.model, shot.weapon), []).append(shot)
    return groups


def declared(
    position: Position, unit: Unit, target: Unit, second: Unit | None, most: int | None, twice: bool
) -> list[tuple[Unit, list[Shot]]]:
    """Who fires at each target. At most `most` take the first, and those left over take any second."""
    every = shots(position, unit, target, "missile", twice)
    first = [shot for shot in every if not shot.refusal][: most if second else None]
    if not first:
        raise InputError(f"{unit.title} cannot shoot at {target.title}: {reasons(every)}")
    if second is None:
        return [(target, first)]
    volleys = (shots(position, unit, enemy, "missile") for enemy in position.enemies(unit))
    able = [{shot.model.id for shot in each if shot.count} for each in volleys]
    if set().union(*able) in able and min(len(target.bodies), len(second.bodies)) > 1:
        raise InputError(f"{unit.title} cannot split its fire: one target suits all its shooters")
    taken = {shot.model.id for shot in first}
    others = shots(position, unit, second, "missile", twice)
    rest = [shot for shot in others if not shot.refusal and shot.model.id not in taken]
    if not rest or second.id == target.id:
        raise InputError(f"{unit.title} has nobody left to shoot at {second.title}")
    return [(target, first), (second, rest)]


def reasons(every: Sequence[Shot]) -> str:
    """Why those who do not fire do not."""
    idle = Counter(shot.refusal or "out of range" for shot in every if not shot.count)
    return "; ".join(f"{count} {why}" if len(every) > 1 else why for why, count in idle.items())


def volley(toll: Toll, unit: Unit, target: Unit, fired: Sequence[Shot]) -> None:
    position, dice = toll.position, toll.dice
    if short := sum(not shot.count for shot in fired):
        dice.told.append(f"{short} out of range")
    for blow, group in by_blow(fired).items():
        dice.weapon, dice.target = group[0].weapon.name, target.id
        hits = _hits(position, unit, group, dice)
        dice.told.append(f"{hits} of {sum(shot.count for shot in group)} hit")
        toll.share_hits(target, blow, hits)


def bolt_line(position: Position, unit: Unit, target: Unit) -> tuple[Sighting, int]:
    """The visible model with most behind it, and how many that makes. From a flank, files count as ranks."""
    (machine, _), *_ = unit.armed("bolt")
    view, flank = sightlines(position), from_a_flank(target, machine.at)

    def depth(seen: Sighting) -> int:
        if target.formation != "ranked":
            return 1
        return len(ranks(target)[rank_of(target, seen.model)] if flank else file_of(target, seen.model))

    visible = (seen for model in target.bodies if (seen := view.sees(unit, machine, target, model)).line)
    best = max(visible, key=lambda seen: (depth(seen), -seen.distance))
    return best, depth(best)


def bolt(toll: Toll, unit: Unit, target: Unit, shot: Shot) -> None:
    position, dice = toll.position, toll.dice
    seen, depth = bolt_line(position, unit, target)
    dice.weapon, dice.target = shot.weapon.name, target.id
    dice.marks.append(Mark("line", seen.line or (), unit.side))
    if not _hits(position, unit, [shot], dice):
        dice.told.append("a miss" if shot.count else "out of range")
        return
    dice.told.append("a hit")
    if (friends := position.opponents(target)) and shares(1, unit.side, dice)[unit.side]:
        target = nearest_unit(friends, target.bodies)
        depth = len(ranks(target)) if target.formation == "ranked" else 1
    blow = blow_of(shot.model, shot.weapon)
    for rank in range(depth):
        pool = toll.next_victim(target)
        if pool is None or not toll.strike(target, pool, replace(blow, S=blow.S - rank), 1):
            break


def need_text(position: Position, need: int) -> str:
    """As it is rolled: a natural 1 may miss, and a high enough need cannot be met."""
    rolls = hit_rolls(position, need)
    return f"{max(need, rolls[0])}+" if rolls else f"{need}+, which cannot be rolled"


def summary(position: Position, every: Sequence[Shot]) -> str:
    """Who fires and what they need, then who does not and why."""
    fired = []
    for (need, why), count in (+_by_need(every)).items():
        verb = "shot needs" if count == 1 else "shots need"
        fired.append(f"{count} {verb} {need_text(position, need)} ({why})")
    return "; ".join(filter(None, (*fired, reasons(every))))
