"""What the coach calls units and places."""

import shapely

from rules.core.landmarks import landmarks
from rules.record.story.log import counted
from rules.w40k.analysis.stations import centre
from rules.w40k.engine.missions.actions import ActionOffer
from rules.w40k.state.position import Position
from rules.w40k.state.units import Unit

NEAR = 5.0
_WITHIN = {"ruin": "in", "wood": "in", "area": "in", "hill": "on", "objective": "on"}


def listed(parts: list[str]) -> str:
    return " and ".join(filter(None, (", ".join(parts[:-1]), *parts[-1:])))


def in_points(points: float) -> str:
    return counted(round(points), "point")


def called(unit: Unit) -> str:
    """Without its leaders."""
    return unit.title.partition(" + ")[0]


def foe(position: Position, enemy: Unit) -> str:
    """Both armies may have a unit of that name."""
    shared = any(called(each) == called(enemy) for each in position.units if each.side != enemy.side)
    return "their " * shared + called(enemy)


def errand(offer: ActionOffer) -> str:
    """Such as "Cleanse on objective C"."""
    return offer.label.partition(" (")[0].replace(": ", " on ", 1)


def whereabouts(position: Position, unit: Unit) -> str:
    """Such as "behind ruin C", as seen from the enemy."""
    here = shapely.Point(centre(unit))
    mark = min(landmarks(position.terrain), key=lambda each: each.region.distance(here), default=None)
    if mark is None:
        return f'at {here.x:.0f}", {here.y:.0f}"'
    if (inches := mark.region.distance(here)) > NEAR:
        return f'{inches:.0f}" from {mark.name}'
    if mark.region.contains(here):
        return f"{_WITHIN.get(mark.name.split()[0], 'at')} {mark.name}"
    lines = [shapely.LineString([centre(unit), centre(enemy)]) for enemy in position.enemies(unit)]
    covered = 2 * sum(map(mark.region.intersects, lines)) > len(lines)
    return f"{'behind' if covered and not mark.name.startswith('objective') else 'beside'} {mark.name}"
