"""Short names for the terrain, such as "ruin A": the same in every message, on the table and on every sheet.

Letters follow the order of the file, with the objectives first, so moving a piece renames nothing.
An area that is an objective has one letter for both: "ruin B" is "objective B".
"""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import count, product

from msgspec import Struct
from shapely.geometry.base import BaseGeometry

from geometry.caches import TABLES
from geometry.shapes import Point
from rules.core.terrain import SLIVER, Feature, Floor, Terrain, WholeArea, polygon, whole_areas

LETTERS = "ABCDEFGHJKLMNPQRSTUVWXYZ"
"""Without I and O, which read as numbers."""
_MADE_UP = re.compile(
    r"(area|feature|floor|marker|group|hill|wood|hedge|wall|building)-\d+(-.+)?|objective-.+|"
)
"""The ids that Warboard gives. Any other is a name that a player chose."""
_ROLES = ("center", "expansion", "home", None)


class Landmark(Struct, frozen=True):
    """An area, a marker, or a feature or hill that stands on no area."""

    id: str
    letter: str
    """What is written on the table: a letter, or the name that a player chose."""
    name: str
    region: BaseGeometry
    at: Point
    objective: bool = False


class _Names(Struct, frozen=True):
    every: tuple[Landmark, ...]
    places: dict[str, Landmark]
    """Areas and markers, whose ids do not repeat."""
    parts: dict[Feature | Floor, str]


def landmarks(terrain: Terrain) -> tuple[Landmark, ...]:
    return _names(terrain).every


def area_name(terrain: Terrain, area: str) -> str:
    """By the id of a whole area."""
    return _names(terrain).places[area].name


def objective_letter(terrain: Terrain, objective: str) -> str:
    return _names(terrain).places[objective].letter


def objective_name(terrain: Terrain, objective: str) -> str:
    letter = objective_letter(terrain, objective)
    return objective if letter == objective else f"objective {letter}"


def feature_name(terrain: Terrain, feature: Feature | Floor) -> str:
    return _names(terrain).parts[feature]


def _is_chosen(given: str) -> bool:
    return not _MADE_UP.fullmatch(given)


def _is_ruin(feature: Feature) -> bool:
    return feature.windows or feature.kind.lower().startswith(("ruin", "low "))


def _part_noun(part: Feature | Floor) -> str:
    if isinstance(part, Floor):
        return "hill" if part.kind == "hill" else "floor"
    if part.kind and not _is_ruin(part):
        return part.kind.lower().split()[-1]
    return "wall" if part.category == "dense" else "low wall"


def _area_noun(area: WholeArea, features: Sequence[Feature]) -> str:
    if area.parts[0].kind == "wood":
        return "wood"
    if not features:
        return "area"
    tallest = max(features, key=lambda feature: feature.height)
    return "ruin" if _part_noun(tallest).endswith("wall") else _part_noun(tallest)


def _standing_on(part: Feature | Floor, areas: Sequence[WholeArea]) -> WholeArea | None:
    """A hill is a landmark even under a wood, and so is a hedge in one."""
    region = polygon(part.outline)
    near = (area for area in areas if area.parts[0].kind != "wood" and area.region.intersects(region))
    shares = [((area.region & region).area, area) for area in near]
    share, area = max(shares, key=lambda each: each[0], default=(0.0, None))
    return area if share > SLIVER and part.kind != "hill" else None


def _letters(taken: set[str]) -> Iterator[str]:
    every = ("".join(letters) for size in count(1) for letters in product(LETTERS, repeat=size))
    return (letter for letter in every if letter not in taken)


@lru_cache(maxsize=TABLES)
def _names(terrain: Terrain) -> _Names:
    areas = whole_areas(terrain)
    standing: list[Feature | Floor] = [*terrain.features, *terrain.floors]
    hosts = {part: _standing_on(part, areas) for part in standing}
    ids = [*(area.id for area in areas), *(each.id for each in terrain.markers), *(part.id for part in hosts)]
    letters = _letters({each.upper() for each in ids})

    def named(given: str, noun: str, region: BaseGeometry, at: Point, objective: bool = False) -> Landmark:
        letter = given if _is_chosen(given) else next(letters)
        return Landmark(
            given, letter, given if letter == given else f"{noun} {letter}", region, at, objective
        )

    def of_area(area: WholeArea) -> Landmark:
        features = [each for each in terrain.features if hosts[each] is area]
        return named(area.id, _area_noun(area, features), area.region, area.middle, area.objective)

    held = sorted((a for a in areas if a.objective), key=lambda a: min(_ROLES.index(p.role) for p in a.parts))
    found = [*map(of_area, held)]
    found += (named(each.id, "objective", each.footprint.grown(), each.at, True) for each in terrain.markers)
    found += (of_area(area) for area in areas if not area.objective)
    places, parts = {each.id: each for each in found}, {}
    for part, host in hosts.items():
        noun, region = _part_noun(part), polygon(part.outline)
        if host and _is_chosen(part.id):
            parts[part] = part.id
        elif host:
            whole, joint = places[host.id].name, "of" if noun.endswith(("wall", "floor")) else "at"
            parts[part] = whole if whole.startswith(f"{noun} ") else f"the {noun} {joint} {whole}"
        elif noun == "floor" and not _is_chosen(part.id):
            parts[part] = "the floor"
        else:
            spot = region.representative_point()
            found.append(named(part.id, noun, region, (spot.x, spot.y)))
            parts[part] = found[-1].name
    return _Names(tuple(found), places, parts)
