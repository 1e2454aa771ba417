"""The layouts that a game can start from: the 45 event layouts, and the player's own.

A personal layout is a Warboard file that holds terrain alone, so it also opens as a table.
"""

import difflib
import itertools
import re
from collections import Counter
from collections.abc import Collection
from pathlib import Path

import msgspec
import shapely
from msgspec import Struct
from msgspec.structs import replace

from rules.core.stored import InputError, home
from rules.core.terrain import Source, Terrain, outline_of, polygon
from rules.record.game_file import FORMAT
from rules.record.reading import check_format, naming, parse_json, read_bytes
from rules.record.table_file import check_terrain, read_terrain, write_terrain
from rules.record.writing import SUFFIX, make_folder, write_atomically
from rules.w40k.catalogue.event_layouts import event_records, event_source, event_terrain, standard_pieces
from rules.w40k.catalogue.missions import dispositions, primary_for
from rules.w40k.catalogue.terrain_parts import with_measurements

PREFIX = "my-"


class Shelf(Struct, frozen=True):
    layouts: tuple[Terrain, ...]
    problems: tuple[str, ...]
    """Why each file that was left out could not be read."""


def _folder() -> Path:
    return home() / "layouts"


def personal_id(name: str) -> str:
    words = re.findall(r"[^\W_]+", name.casefold())
    if not words:
        raise InputError("a layout's name needs a letter or a digit")
    return PREFIX + "-".join(words)[:50]


def _is_empty(terrain: Terrain) -> bool:
    return terrain == Terrain(table=terrain.table, source=terrain.source)


def read_layout(path: Path) -> Terrain:
    """The terrain of a layout file or a saved game."""
    with naming(path):
        given = parse_json(read_bytes(path))
        check_format(given, FORMAT)
        terrain = read_terrain(given)
        if _is_empty(terrain):
            raise InputError("holds no terrain, objectives or zones")
    return replace(terrain, source=replace(terrain.source, name=terrain.source.name or path.stem))


def write_layout(terrain: Terrain, path: Path) -> Path | None:
    """Returns where a game that it replaced is kept."""
    check_terrain(terrain)
    return write_atomically(path, msgspec.json.encode({"format": FORMAT, **write_terrain(terrain)}))


def personal_layouts() -> Shelf:
    found, problems = [], []
    for path in sorted(_folder().glob(f"{PREFIX}*{SUFFIX}")):
        try:
            terrain = read_layout(path)
        except InputError as error:
            problems.append(str(error))
        else:
            found.append(replace(terrain, source=replace(terrain.source, layout=path.stem.casefold())))
    return Shelf(tuple(found), tuple(problems))


def is_taken(name: str) -> bool:
    return (_folder() / f"{personal_id(name)}{SUFFIX}").exists()


def keep_layout(terrain: Terrain, name: str) -> Terrain:
    """Saves it under this name, in place of any personal layout that has the name."""
    kept = replace(terrain, source=replace(terrain.source, layout=personal_id(name), name=name.strip()))
    if _is_empty(terrain):
        raise InputError("the table is empty: add terrain, an objective or a zone")
    make_folder(_folder())
    write_layout(kept, _folder() / f"{kept.source.layout}{SUFFIX}")
    return kept


def import_layout(path: Path) -> Terrain:
    """Keeps a copy of the file's layout, under a name that is still free."""
    terrain = read_layout(path)
    stem = name = terrain.source.name[:40] if re.search(r"[^\W_]", terrain.source.name[:40]) else "Layout"
    copies = 1
    while is_taken(name):
        copies += 1
        name = f"{stem} {copies}"
    return keep_layout(terrain, name)


def forget_layout(layout_id: str) -> None:
    for path in _folder().glob(f"{PREFIX}*{SUFFIX}"):
        if path.stem.casefold() == layout_id:
            try:
                path.unlink()
            except OSError as error:
                raise InputError(f"{path}: cannot be deleted: {error.strerror or error}") from error


def layouts() -> list[Source]:
    """The event layouts, then the personal ones. Each one's id is its `layout`."""
    return [*map(event_source, event_records()), *(each.source for each in personal_layouts().layouts)]


def layout_terrain(layout_id: str, dispositions: tuple[str, ...] = ()) -> Terrain:
    """`dispositions` are the attacker's and the defender's, where they are not the layout's own."""
    terrain = with_measurements(_find(layout_id))
    source = replace(terrain.source, dispositions=dispositions or terrain.source.dispositions)
    return replace(terrain, source=source)


def _find(layout_id: str) -> Terrain:
    wanted = layout_id.strip().casefold()
    if not wanted.startswith(PREFIX) and wanted in event_records():
        return event_terrain(wanted)
    for terrain in personal_layouts().layouts:
        if terrain.source.layout == wanted:
            return terrain
    nearest = difflib.get_close_matches(wanted[:60], [each.layout for each in layouts()], n=1, cutoff=0)
    raise InputError(f'"{layout_id[:60]}" is not a known layout; the nearest is "{nearest[0]}"')


def event_terrains() -> list[Terrain]:
    return [with_measurements(event_terrain(layout_id)) for layout_id in event_records()]


def measured_pieces() -> dict[str, Terrain]:
    """The event set's footprints, then its parts, for building a layout."""
    pieces = sorted(standard_pieces().items(), key=lambda item: (not item[1].areas, item[0]))
    return {name: with_measurements(piece) for name, piece in pieces}


def is_for(source: Source, dispositions: Collection[str]) -> bool:
    """Whether the layout is for all of these force dispositions, either way round."""
    return Counter(dispositions) <= Counter(source.dispositions)


THUMBNAIL_ERROR = 0.06


class Gallery(Struct, frozen=True):
    """All that a player sees while choosing a layout, small enough to pass between processes at once."""

    layouts: tuple[Terrain, ...]
    """The event layouts with coarse outlines: for pictures only."""
    dispositions: dict[str, str]
    primaries: dict[tuple[str, str], tuple[str, str]]
    """The name and text of a player's mission, by their disposition and their opponent's."""


def gallery() -> Gallery:
    cards = {
        (own, other): primary_for(own, other) for own, other in itertools.product(dispositions(), repeat=2)
    }
    primaries = {pair: (card.name, card.text) for pair, card in cards.items()}
    return Gallery(tuple(map(_coarse, event_terrains())), dispositions(), primaries)


def _coarse(terrain: Terrain) -> Terrain:
    areas = (
        replace(area, outline=outline_of(shapely.simplify(polygon(area.outline), THUMBNAIL_ERROR)))
        for area in terrain.areas
    )
    return replace(terrain, areas=tuple(areas))
