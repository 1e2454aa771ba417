"""Opening and saving games of any ruleset."""

from functools import partial
from importlib import import_module
from pathlib import Path
from typing import Any

from rules.core.ruleset import Ruleset
from rules.core.stored import InputError
from rules.record.game import Game
from rules.record.game_file import decode_game, encode_game, read_game
from rules.record.reading import LARGEST_FILE, MEGABYTE, naming, parse_json, read_bytes
from rules.record.writing import write_atomically

RULESETS = {"40k-11": "rules.w40k.ruleset", "fantasy-5": "rules.fantasy.ruleset"}


def ruleset_named(name: str) -> Ruleset[Any]:
    if name not in RULESETS:
        raise InputError(f'ruleset: "{name[:40]}" is not known; it may be {" or ".join(RULESETS)}')
    ruleset: Ruleset[Any] = import_module(RULESETS[name]).RULESET
    return ruleset


def game_from(data: bytes) -> Game[Any]:
    return decode_game(data, ruleset_named)


def load_game(path: Path) -> Game[Any]:
    with naming(path):
        return game_from(read_bytes(path))


def save_game(game: Game[Any], path: Path) -> Path | None:
    """Returns where the file's old game is kept, if this one does not contain it."""
    if len(data := encode_game(game)) > LARGEST_FILE:
        advice = "Remove its photo" if game.photo else "Delete some variations"
        limit = f"{LARGEST_FILE // MEGABYTE} MB"
        raise InputError(f"{path}: not written, as a game of over {limit} would not open again. {advice}")
    return write_atomically(path, data, partial(_outlives, game))


def _outlives(game: Game[Any], saved: bytes) -> bool:
    try:
        return contains(game, read_game(parse_json(saved), ruleset_named, checked=False))
    except InputError:
        return False


def contains(game: Game[Any], old: Game[Any]) -> bool:
    """Whether the game has every moment, word and drawing of an older one."""
    return (
        old.start == game.start
        and old.title in game.title
        and old.photo in ("", game.photo)
        and all(pin in game.pins for pin in old.pins)
        and all(
            (new := game.nodes.get(node.id))
            and (new.parent, new.action, new.changes) == (node.parent, node.action, node.changes)
            and new.terrain == node.terrain
            and node.name in new.name
            and node.note in new.note
            and all(mark in new.marks for mark in node.marks)
            for node in old.nodes.values()
            if not old.only_waits(node.id)
        )
    )
