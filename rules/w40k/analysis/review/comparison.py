"""Two stands compared in plain words, with the marks that show it."""

import math
from collections.abc import Iterable

from rules.core.landmarks import objective_name
from rules.core.pieces import Mark
from rules.w40k.analysis.deployment.aims import USUAL_AIMS
from rules.w40k.analysis.deployment.verdict import shots_at
from rules.w40k.analysis.evaluation.strikes import blows
from rules.w40k.analysis.review.names import errand, foe, in_points, listed
from rules.w40k.analysis.review.stands import Gain, Stand
from rules.w40k.analysis.stations import centre
from rules.w40k.rulings.objectives import models_in_range
from rules.w40k.rulings.wording import percent
from rules.w40k.state.units import Unit

TELLING = 0.2
"""A cause is named if it is this share of the cost."""
_VERBS = {"shoots": "shoot", "fires": "shoot", "charges": "charge"}


def _objectives(stand: Stand, names: Iterable[str]) -> str:
    return listed(sorted(objective_name(stand.position.terrain, each) for each in names))


def _exposure(stand: Stand) -> str:
    loss, position = stand.loss, stand.position
    names = [foe(position, position.unit(each)) for each in loss.by_enemy()]
    enemies = listed(names if len(names) < 3 else [names[0], f"{len(names) - 1} more units"])
    verbs = dict.fromkeys(verb for how, verb in _VERBS.items() if any(how in s.how for s in loss.shares))
    taken = in_points(loss.of(stand.unit.id))
    said = f"let {enemies} {' and '.join(verbs) or 'attack'} it for {taken} on average"
    return said + " if they went first" * (not position.turn.round)


def _safety(stand: Stand) -> str:
    """Only the checklist's verdict calls it safe."""
    if not stand.unit.on_table:
        return "was at risk only if its transport was destroyed"
    check = stand.checking.check(USUAL_AIMS.tolerance, brief=True)
    if check.threats:
        said = f"stood to lose {in_points(max(1.0, stand.loss.of(stand.unit.id)))}"
    elif check.verdict == "safe":
        said = "was safe"
    else:
        said = "was only just out of their reach" if check.close else "was at risk only from a special rule"
    return said + " if it held its fire" * stand.holds_fire


def _deeds(stand: Stand) -> str:
    if stand.action:
        return f"start {errand(stand.action)} for about {stand.action.vp} VP"
    parts = []
    if shot := stand.shot:
        parts.append(f"shoot {foe(stand.position, shot.target)} for {in_points(shot.estimate.points)}")
    if charge := stand.charge:
        whom = "it" if shot and shot.target.id == charge.target.id else foe(stand.position, charge.target)
        dealt = in_points(blows(stand.unit, charge.target))
        parts.append(f"charge {whom} for {dealt} ({percent(charge.chance)})")
    return listed(parts)


def compared(done: Stand, better: Stand, gained: Gain) -> tuple[str, str] | None:
    """What the one allowed, and what the other would have done. None if no ruling tells them apart."""
    faults, merits, least = list[str](), list[str](), TELLING * gained.total
    if gained.safety > least and done.loss.points - better.loss.points > least:
        faults.append(_exposure(done))
        merits.append(_safety(better))
    elif gained.safety > least:
        merits.append("faced a weaker reply")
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
        idle = "left it out of place for an action" if better.action else "left it nothing to attack"
        faults.append(f"only let it {_deeds(done)}" if done.deeds else idle)
    if better.deeds and gained.deeds > -least:
        merits.append(f"could {'still ' * (gained.deeds <= least)}{_deeds(better)}")
    return (listed(faults), listed(merits)) if faults else None


def evidence(start: Unit, done: Stand, better: Stand) -> tuple[Mark, ...]:
    """The way to the better place, and the line of the heaviest shot that the move allowed."""
    marks, origin = [], centre(start if start.on_table and done.position.turn.round else done.unit)
    if math.dist(origin, centre(better.unit)) > 1:
        marks.append(Mark("arrow", (origin, centre(better.unit)), "green"))
    shooters = [each.enemy for each in done.loss.shares if "shoots" in each.how][:1]
    if shooters and done.loss.points > better.loss.points:
        for shot in shots_at(done.exposed, done.unit.id, USUAL_AIMS, shooters).values():
            if shot.line:
                marks.append(Mark("line", (shot.line[0][:2], shot.line[1][:2]), "red"))
    if better.shot and better.deeds > done.deeds:
        marks.append(Mark("line", (centre(better.unit), centre(better.shot.target)), "green"))
    return tuple(marks)
