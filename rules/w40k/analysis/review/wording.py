"""Two stands compared in plain words, with the marks that show it."""

import math

import shapely

from rules.core.landmarks import landmarks, objective_name
from rules.core.pieces import Mark
from rules.w40k.analysis.deployment.aims import USUAL_AIMS
from rules.w40k.analysis.deployment.verdict import shots_at
from rules.w40k.analysis.exposure.threat import few
from rules.w40k.analysis.review.stands import Stand, gain
from rules.w40k.analysis.stations import centre
from rules.w40k.rulings.objectives import models_in_range
from rules.w40k.rulings.wording import percent
from rules.w40k.state.position import Position
from rules.w40k.state.units import Unit

NEAR = 5.0
TELLING = 0.2
"""A cause is named if it is this share of the cost."""


def listed(parts: list[str]) -> str:
    return " and ".join(filter(None, (", ".join(parts[:-1]), *parts[-1:])))


def whereabouts(position: Position, unit: Unit) -> str:
    """Such as "behind ruin C", as seen from the enemy."""
    here = shapely.Point(centre(unit))
    mark = min(landmarks(position.terrain), key=lambda each: each.region.distance(here), default=None)
    if mark is None or mark.region.distance(here) > NEAR:
        return f'at {here.x:.0f}", {here.y:.0f}"'
    if mark.region.contains(here):
        return f"{'on' if mark.name.startswith(('objective', 'hill')) else 'in'} {mark.name}"
    lines = [shapely.LineString([centre(unit), centre(enemy)]) for enemy in position.enemies(unit)]
    covered = 2 * sum(map(mark.region.intersects, lines)) > len(lines)
    return f"{'behind' if covered and not mark.name.startswith('objective') else 'beside'} {mark.name}"


def _objectives(stand: Stand, names: frozenset[str] | set[str]) -> str:
    return listed(sorted(objective_name(stand.position.terrain, each) for each in names))


def _exposure(stand: Stand) -> str:
    loss = stand.own_loss
    names = [stand.position.unit(each).title for each in loss.by_enemy()]
    enemies = few(names, 2) if len(names) > 3 else listed(names)
    ways = {"shoot": ("shoots", "fires"), "charge": ("charges",)}
    verbs = [verb for verb, hows in ways.items() if any(h in s.how for s in loss.shares for h in hows)]
    return f"let {enemies} {' and '.join(verbs) or 'attack'} it for {loss.points:.0f} points on average"


def _deeds(stand: Stand) -> str:
    if stand.action:
        return f"start {stand.action.label} for about {stand.action.vp} VP"
    parts = []
    if shot := stand.shot:
        parts.append(f"shoot {shot.target.title} for about {shot.estimate.points:.0f} points")
    if charge := stand.charge:
        parts.append(f"charge {charge.target.title} ({percent(charge.chance)})")
    return listed(parts)


def compared(done: Stand, better: Stand) -> tuple[str, str] | None:
    """What the one allowed, and what the other would have done. None if no ruling tells them apart."""
    gained, faults, merits = gain(done, better), [], []
    least, lost = TELLING * gained.total, better.own_loss.points
    if gained.safety > least and done.own_loss.points - lost > least:
        faults.append(_exposure(done) + " if they went first" * (not done.position.turn.round))
    check = better.checking.check(USUAL_AIMS.tolerance, brief=True)
    if check.verdict == "safe":
        merits.append("was safe" + " if it held its fire" * better.holds_fire)
    elif faults and not check.threats:
        merits.append(
            "was out of their reach" + (", but only just" if check.close else " but for their rules")
        )
    elif faults:
        merits.append(f"stood to lose {lost:.0f} points" if round(lost) else "was not their best target")
    standing = set(models_in_range(better.position.terrain, better.unit)) & better.held
    if (taken := better.held - done.held) and gained.scoring > least:
        faults.append(f"left {_objectives(done, taken)} unheld")
        merits.append(f"held {_objectives(done, taken)}")
    elif standing & done.held:
        merits.append(f"still held {_objectives(done, standing & done.held)}")
    if better.vp > done.vp and gained.scoring > least:
        faults += [] if taken else [f"missed {better.vp - done.vp} VP"]
        merits.append(f"scored {better.vp - done.vp} VP more")
    if gained.deeds > least:
        faults.append(f"only let it {_deeds(done)}" if done.deeds else "left it nothing to attack")
    if better.deeds and gained.deeds > -least:
        merits.append(f"could {'still ' * (gained.deeds <= least)}{_deeds(better)}")
    return (listed(faults), listed(merits)) if faults else None


def evidence(start: Unit, done: Stand, better: Stand) -> tuple[Mark, ...]:
    """The way to the better place, and the line of the heaviest shot that the move allowed."""
    marks, origin = [], centre(start if start.on_table and done.position.turn.round else done.unit)
    if math.dist(origin, centre(better.unit)) > 1:
        marks.append(Mark("arrow", (origin, centre(better.unit)), "green"))
    shooters = [each.enemy for each in done.own_loss.shares if "shoots" in each.how][:1]
    if shooters and done.own_loss.points > better.own_loss.points:
        for shot in shots_at(done.position, done.unit.id, USUAL_AIMS, shooters).values():
            if shot.line:
                marks.append(Mark("line", (shot.line[0][:2], shot.line[1][:2]), "red"))
    elif better.shot and better.deeds > done.deeds:
        marks.append(Mark("line", (centre(better.unit), centre(better.shot.target)), "green"))
    return tuple(marks)
