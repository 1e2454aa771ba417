"""A game to and from the JSON of a .warboard file."""

from collections.abc import Callable
from typing import Any

import msgspec
from msgspec.structs import replace

from rules.board.marks import Mark
from rules.board.ruleset import Ruleset
from rules.board.stored import InputError, Stored
from rules.record.game import Game
from rules.record.node import ROOT, Node
from rules.record.reading import check_format, parse_json, typed

FORMAT = 1
DEFAULT_RULESET = "40k-11"


class _Header(Stored, frozen=True):
    ruleset: str = DEFAULT_RULESET
    title: str = ""
    seed: int = 0
    pins: tuple[Mark, ...] = ()
    history: tuple[Node, ...] = ()


GAME_KEYS = ("format", *_Header.__struct_fields__)


def decode_game(data: bytes, ruleset_named: Callable[[str], Ruleset[Any]]) -> Game[Any]:
    table = parse_json(data)
    check_format(table, FORMAT)
    header = typed({key: table.pop(key) for key in GAME_KEYS if key in table}, _Header)
    ruleset = ruleset_named(header.ruleset)
    game = Game(ruleset, ruleset.read(table), header.title, header.seed)
    game.pins = header.pins
    for index, node in enumerate(header.history):
        try:
            _add(game, node, first=index == 0)
        except InputError as error:
            raise InputError(f"history[{index}]: {error}") from error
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
    game.attach(node)
    game.position(node.id)


def encode_game(game: Game[Any]) -> bytes:
    """One key a line, and one line for each item of a list, so that the file reads and compares well."""
    history = tuple(game.nodes[node] for node in game.walk())
    header = _Header(
        game.ruleset.id, game.title, game.seed, game.pins, () if history == (Node(ROOT),) else history
    )
    own = {key: getattr(header, key) for key in _Header.__struct_fields__ if getattr(header, key)}
    last: dict[str, Any] = {key: own.pop(key) for key in ("pins", "history") if key in own}
    return lined_json({"format": FORMAT, **own, **game.ruleset.write(game.start), **last})


def lined_json(keys: dict[str, Any]) -> bytes:
    encode = msgspec.json.encode
    lines = []
    for key, value in keys.items():
        if isinstance(value, list | tuple) and value and isinstance(value[0], dict | msgspec.Struct):
            lines.append(b"%s: [\n  %s\n ]" % (encode(key), b",\n  ".join(map(encode, value))))
        else:
            lines.append(b"%s: %s" % (encode(key), encode(value)))
    return b"{\n %s\n}\n" % b",\n ".join(lines)
