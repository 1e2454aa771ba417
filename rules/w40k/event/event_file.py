"""An event to and from the JSON of a .warboard file. Each layout stands once, and each plan as a game."""

import hashlib
from collections.abc import Container
from functools import cache, lru_cache
from importlib import metadata
from typing import Any
from weakref import WeakKeyDictionary

import msgspec

from rules.core.stored import Id, InputError, Side, Stored
from rules.core.terrain import Terrain, the_one
from rules.record.game import Game
from rules.record.game_file import EVENT, FORMAT, encode_game, read_game
from rules.record.node import ROOT
from rules.record.reading import check_format, naming, refuse_unknown, typed
from rules.record.table_file import TERRAIN_KEYS, read_terrain, write_terrain
from rules.w40k.catalogue.data import REVISION
from rules.w40k.catalogue.library import army_from, written_army
from rules.w40k.event.event import Cell, Entrant, Event, Key, Score
from rules.w40k.ruleset import RULESET, Warhammer40k
from rules.w40k.state.position import Position

_SHARED = tuple(key for key in TERRAIN_KEYS if key != "source")


class _Cell(Stored, frozen=True):
    layout: Id
    side: Side = "attacker"
    either_zone: bool = False
    suggested: bool = False
    score: Score | None = None
    scored: str = ""
    """The fingerprint of what the score is of, and of the release that worked it out."""
    notes: tuple[str, ...] = ()
    game: Any = None


class _Opponent(Stored, frozen=True, kw_only=True):
    name: str = ""
    army: Any
    cells: tuple[_Cell, ...] = ()


class _Event(Stored, frozen=True, kw_only=True):
    title: str = ""
    name: str = ""
    army: Any
    layouts: dict[Id, dict[str, Any]] = {}
    opponents: tuple[_Opponent, ...] = ()


@cache
def _release() -> bytes:
    return f"{metadata.version('warboard')} {REVISION}".encode()


@lru_cache(maxsize=64)
def _shared(terrain: Terrain) -> bytes:
    return msgspec.json.encode({key: each for key, each in write_terrain(terrain).items() if key in _SHARED})


@lru_cache(maxsize=64)
def _layout_json(terrain: Terrain) -> Any:
    return msgspec.Raw(msgspec.json.encode(write_terrain(terrain)))


def _fingerprint(game: bytes, layout: bytes, side: Side) -> str:
    """Of the text, as a value that is read back may be written otherwise: 3 as 3.0."""
    return hashlib.sha256(b"\n".join((_release(), side.encode(), layout, game))).hexdigest()[:16]


as_written: WeakKeyDictionary[Game[Position], bytes] = WeakKeyDictionary()
"""An event's games never change, so an autosave encodes only the one that is new."""


def _game_json(game: Game[Position], terrain: Terrain) -> bytes:
    if game not in as_written:
        keys = msgspec.json.decode(encode_game(game))
        left_out = ("format", *(_SHARED if _shared(game.start.terrain) == _shared(terrain) else ()))
        as_written[game] = msgspec.json.encode(
            {key: each for key, each in keys.items() if key not in left_out}
        )
    return as_written[game]


def encode_event(event: Event) -> bytes:
    def written(key: Key) -> _Cell:
        cell, terrain = event.cells[key], event.layouts[key.layout]
        game = _game_json(cell.game, terrain) if cell.game else b""
        scored = _fingerprint(game, _layout_json(terrain), key.side) if cell.score else ""
        facts = cell.either_zone, cell.suggested, cell.score, scored, cell.notes
        return _Cell(key.layout, key.side, *facts, msgspec.Raw(game) if game else None)

    whole = _Event(
        title=event.title,
        name=event.me.name,
        army=written_army(event.me.army),
        layouts={name: _layout_json(terrain) for name, terrain in event.layouts.items()},
        opponents=tuple(
            _Opponent(name=them.name, army=written_army(them.army), cells=tuple(map(written, event.row(n))))
            for n, them in event.opponents.items()
        ),
    )
    return msgspec.json.encode({"format": FORMAT, EVENT: whole}) + b"\n"


def _only_40k(name: str) -> Warhammer40k:
    if name != RULESET.id:
        raise InputError(f'ruleset: the games of an event are "{RULESET.id}"')
    return RULESET


def _game(keys: dict[str, Any], terrain: Terrain) -> Game[Position]:
    shared = {} if any(key in keys for key in (*_SHARED, "layout")) else msgspec.json.decode(_shared(terrain))
    game: Game[Position] = read_game({"format": FORMAT, **shared, **keys}, _only_40k)
    if game.in_battle(ROOT):
        raise InputError("a plan starts before the battle")
    return game


def _cell(written: _Cell, terrain: Terrain, layout: bytes, skipped: Container[bytes]) -> Cell:
    if written.game is None or (text := msgspec.json.encode(written.game)) in skipped:
        return Cell(written.either_zone)
    with naming("game"):
        game = _game(typed(written.game, dict[str, Any]), terrain)
    if "layout" not in written.game:  # Saving expands that.
        as_written[game] = text
    score = written.score if written.scored == _fingerprint(text, layout, written.side) else None
    return Cell(written.either_zone, game, written.suggested, score, written.notes)


def _layout(written: dict[str, Any]) -> Terrain:
    rest = dict(written)
    terrain = read_terrain(rest)
    if rest:
        raise refuse_unknown(next(iter(rest)), list(TERRAIN_KEYS), "")
    return the_one(terrain)


def games_as_written(event: Event) -> set[bytes]:
    return {
        _game_json(cell.game, event.layouts[key.layout]) for key, cell in event.cells.items() if cell.game
    }


def read_event(table: dict[str, Any], skipped: Container[bytes] = ()) -> Event:
    """A cell whose game is written as one of the `skipped` is read as empty, which is far quicker."""
    check_format(table, FORMAT)
    if extra := [key for key in table if key != EVENT]:
        raise InputError(f'"{extra[0][:60]}" does not belong beside "{EVENT}"')
    written = typed(table[EVENT], _Event, EVENT)
    layouts, opponents, cells = {}, {}, {}
    texts = {name: msgspec.json.encode(each) for name, each in written.layouts.items()}
    with naming(f"{EVENT}.army"):
        me = Entrant(army_from(written.army), written.name)
    for name, each in written.layouts.items():
        with naming(f"{EVENT}.layouts.{name[:60]}"):
            layouts[name] = _layout(each)
    for number, them in enumerate(written.opponents, 1):
        place = f"{EVENT}.opponents[{number - 1}]"
        with naming(f"{place}.army"):
            opponents[number] = Entrant(army_from(them.army), them.name)
        for index, cell in enumerate(them.cells):
            with naming(f"{place}.cells[{index}]"):
                if cell.layout not in layouts:
                    raise InputError(f'the layout "{cell.layout[:60]}" is not among the event\'s "layouts"')
                if (key := Key(number, cell.layout, cell.side)) in cells:
                    raise InputError("an earlier cell has this layout and side")
                cells[key] = _cell(cell, layouts[cell.layout], texts[cell.layout], skipped)
    return Event(me, written.title, opponents, layouts, cells)
