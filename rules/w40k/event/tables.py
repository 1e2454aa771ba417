"""The tables on which two lists may meet, and the game that a cell starts from."""

from collections import defaultdict
from collections.abc import Iterable
from functools import lru_cache

import shapely
from msgspec.structs import replace
from shapely import affinity
from shapely.geometry.base import BaseGeometry

from rules.core.stored import SIDES, Side, opponent
from rules.core.terrain import Source, Terrain, polygon, whole_areas
from rules.record.game import Game
from rules.w40k.analysis.deployment.line_up import lined_up
from rules.w40k.catalogue.army import Army
from rules.w40k.catalogue.layouts import is_for
from rules.w40k.event.event import Matchup
from rules.w40k.ruleset import RULESET
from rules.w40k.state.position import Position

ALIKE = 0.02
"""The inches by which a piece may differ from its twin."""


def allowed(sources: Iterable[Source], *armies: Army) -> list[str]:
    """The event layouts of these lists' pairing. A list with no disposition may have any."""
    known = [army.disposition for army in armies if army.disposition]
    return [source.layout for source in sources if source.credit and is_for(source, known)]


def _by_kind(terrain: Terrain, side: Side) -> dict[object, BaseGeometry]:
    found: dict[object, list[BaseGeometry]] = defaultdict(list)
    for whole in whole_areas(terrain):
        found["area", whole.category].append(whole.region)
    for area in terrain.areas:
        found["objective", area.objective, area.role].append(polygon(area.outline))
    for feature in terrain.features:
        found["feature", feature.category, feature.height, feature.windows].append(polygon(feature.outline))
    for floor in terrain.floors:
        found["floor", floor.height].append(polygon(floor.outline))
    for marker in terrain.markers:
        found["marker"].append(shapely.Point(marker.at))
    for name, zones in (("zone", terrain.zones), ("territory", terrain.territories)):
        for each in filter(zones.of, SIDES):
            found[name, each == side].append(polygon(zones.of(each)))
    return {kind: shapely.union_all(shapely.make_valid(shapes)) for kind, shapes in found.items()}


@lru_cache(maxsize=64)
def same_from_both_ends(terrain: Terrain) -> bool:
    """Whether half a turn about the centre leaves every piece as it is, and swaps the zones."""
    near, far = (_by_kind(terrain, side) for side in SIDES)
    centre = terrain.table[0] / 2, terrain.table[1] / 2
    return near.keys() == far.keys() and all(
        near[kind].buffer(ALIKE).covers(affinity.rotate(far[kind], 180, centre)) for kind in near
    )


def dispositions_of(matchup: Matchup) -> tuple[str, ...]:
    """The attacker's, then the defender's. The layout gives what a list does not."""
    own = matchup.terrain.source.dispositions
    given = {matchup.side: matchup.me.army.disposition, opponent(matchup.side): matchup.them.army.disposition}
    spare = list(own)
    for each in given.values():
        if each in spare:
            spare.remove(each)
    pair = tuple(given[side] or (spare.pop(0) if spare else "") for side in SIDES)
    return pair if all(pair) else own


def names_of(matchup: Matchup) -> dict[Side, str]:
    return {matchup.side: matchup.me.name, opponent(matchup.side): matchup.them.name}


def title_of(matchup: Matchup) -> str:
    return " on ".join(filter(None, (f"Against {matchup.them.title}", matchup.terrain.source.name)))


def fresh_game(matchup: Matchup) -> Game[Position]:
    """Both armies lined up, and so provisional."""
    terrain, armies = matchup.terrain, (matchup.me.army, matchup.them.army)
    terrain = replace(terrain, source=replace(terrain.source, dispositions=dispositions_of(matchup)))
    position = lined_up(terrain, *(armies if matchup.side == "attacker" else armies[::-1]))
    return Game(RULESET, RULESET.named(position, names_of(matchup)), title_of(matchup))
