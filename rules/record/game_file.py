"""A game to and from the JSON of a .warboard file."""

import gc
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import msgspec
from msgspec.structs import replace

from rules.core.pieces import Mark
from rules.core.ruleset import Ruleset
from rules.core.stored import InputError, Stored
from rules.record.game import Game
from rules.record.node import ROOT, Node
from rules.record.reading import check_format, naming, parse_json, typed
from rules.record.table_file import check_terrain

FORMAT = 1
DEFAULT_RULESET = "40k-11"
EVENT = "event"
"""The key under which a file holds many games, in place of one."""


class _Header(Stored, frozen=True):
    ruleset: str = DEFAULT_RULESET
    title: str = ""
    seed: int = 0
    pins: tuple[Mark, ...] = ()
    history: tuple[Node, ...] = ()
    photo: str = ""


GAME_KEYS = ("format", *_Header.__struct_fields__)


@contextmanager
def _uncollected() -> Iterator[None]:
    """Loading makes many objects and no cycles, so collecting would only slow a long game down."""
    collecting = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if collecting:
            gc.enable()


@_uncollected()
def decode_game(data: bytes, ruleset_named: Callable[[str], Ruleset[Any]]) -> Game[Any]:
    return read_game(parse_json(data), ruleset_named)


@_uncollected()
def read_game(
    table: dict[str, Any], ruleset_named: Callable[[str], Ruleset[Any]], *, checked: bool = True
) -> Game[Any]:
    """Checking that each node's changes make a position takes most of the time."""
    check_format(table, FORMAT)
    if EVENT in table:
        raise InputError(
            "is an event, not one game: open it in the window, or take its games with pack --games"
        )
    header = typed({key: table.pop(key) for key in GAME_KEYS if key in table}, _Header)
    ruleset = ruleset_named(header.ruleset)
    game = Game(ruleset, ruleset.read(table), header.title, header.seed)
    game.pins, game.photo = header.pins, header.photo
    for index, node in enumerate(header.history):
        with naming(f"history[{index}]"):
            _add(game, node, first=index == 0)
            if checked:
                game.position(node.id)
    return game


def _add(game: Game[Any], node: Node, first: bool) -> None:
    if first and node.id == ROOT:
        game.nodes[ROOT] = replace(node, parent=None, changes={})
        return
    if node.id in game.nodes:
        raise InputError(f"the id {node.id} is repeated")
    if node.parent not in game.nodes:
        raise InputError(f"its parent, {node.parent}, is not an earlier node")
    if "terrain" in node.changes:
        raise InputError("a node cannot change the terrain")
    if node.terrain:
        check_terrain(node.terrain)
    game.attach(node)


class GameEncoder:
    """One key a line, and one line for each item of a list, so that the file reads and compares well.

    It remembers its work, so encoding a game again after one more action costs little.
    """

    def __init__(self) -> None:
        self._start: tuple[object, dict[str, Any]] = (None, {})
        self._lines: dict[int, tuple[Node, msgspec.Raw]] = {}

    def encode(self, game: Game[Any]) -> bytes:
        if self._start[0] is not game.start:
            self._start = (game.start, game.ruleset.write(game.start))
        nodes = [game.nodes[node] for node in game.walk()]
        self._lines = {node.id: self._line(node) for node in nodes}
        history = [] if nodes == [Node(ROOT)] else [line for _, line in self._lines.values()]
        first = {"format": FORMAT, "ruleset": game.ruleset.id, "title": game.title, "seed": game.seed}
        last = {"pins": game.pins, "history": history, "photo": game.photo}
        return _lined_json(_given(first) | self._start[1] | _given(last))

    def _line(self, node: Node) -> tuple[Node, msgspec.Raw]:
        known = self._lines.get(node.id)
        return known if known and known[0] is node else (node, msgspec.Raw(msgspec.json.encode(node)))


def _given(keys: dict[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in keys.items() if value}


def encode_game(game: Game[Any]) -> bytes:
    return GameEncoder().encode(game)


def _lined_json(keys: dict[str, Any]) -> bytes:
    encode = msgspec.json.encode
    lines = []
    for key, value in keys.items():
        first = value[0] if value and isinstance(value, list | tuple) else None
        if isinstance(first, dict | msgspec.Struct | msgspec.Raw):
            lines.append(b"%s: [\n  %s\n ]" % (encode(key), b",\n  ".join(map(encode, value))))
        else:
            lines.append(b"%s: %s" % (encode(key), encode(value)))
    return b"{\n %s\n}\n" % b",\n ".join(lines)
