"""What a .warboard file holds: a game, or an event of many."""

import re
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias

import msgspec

from rules.core.stored import InputError
from rules.games import contains, ruleset_named, save_game
from rules.record.game import Game
from rules.record.game_file import EVENT, encode_game, read_game
from rules.record.reading import LARGEST_FILE, MEGABYTE, naming, parse_json, read_bytes
from rules.record.writing import fingerprint, holds_game, write_atomically

if TYPE_CHECKING:
    from rules.w40k.event.event import Event

Document: TypeAlias = "Game[Any] | Event"


def document_from(data: bytes) -> Document:
    if EVENT not in (table := parse_json(data)):
        return read_game(table, ruleset_named)
    from rules.w40k.event.event_file import read_event

    return read_event(table)


def load_document(path: Path) -> Document:
    with naming(path):
        return document_from(read_bytes(path))


def starts_as_event(path: Path) -> bool:
    """A glance, for choosing where to read it."""
    with suppress(OSError):
        if path.is_file():
            with path.open("rb") as file:
                return bool(re.search(rb'"%b"\s*:' % EVENT.encode(), file.read(100)))
    return False


def is_document(path: Path) -> bool:
    """Whether it is a game, a layout or an event, even a damaged one, and so no army list."""
    start = b""
    with suppress(OSError):
        if path.is_file():
            with path.open("rb") as file:
                start = file.read(400).replace(b"\0", b"")
    ours = b'"format"' in start and b'"army"' not in start and b'"roster"' not in start
    return ours or starts_as_event(path) or holds_game(path)


class Parcel(msgspec.Struct, frozen=True):
    """A file that another process has read."""

    document: "Game[Any] | Event"
    seen: str
    """The file's fingerprint."""
    texts: dict[Game[Any], bytes]
    """An event's games as the file has them, which spares the next save from writing each afresh."""

    def unpacked(self) -> Document:
        from rules.w40k.event.event_file import as_written

        as_written.update(self.texts)
        return self.document


def parcel_of(path: Path) -> Parcel:
    from rules.w40k.event.event_file import as_written

    seen, found = fingerprint(path), load_document(path)
    games = () if isinstance(found, Game) else (cell.game for cell in found.cells.values() if cell.game)
    return Parcel(found, seen, {game: as_written[game] for game in games if game in as_written})


def encode_document(document: Document) -> bytes:
    if isinstance(document, Game):
        return encode_game(document)
    from rules.w40k.event.event_file import encode_event

    return encode_event(document)


def save_document(document: Document, path: Path) -> Path | None:
    """Returns where the file's old contents are kept, if this document does not contain them."""
    if isinstance(document, Game):
        return save_game(document, path)
    if len(data := encode_document(document)) > LARGEST_FILE:
        limit = f"{LARGEST_FILE // MEGABYTE} MB"
        raise InputError(
            f"{path}: not written, as an event of over {limit} would not open. Remove an opponent"
        )
    return write_atomically(path, data, partial(_has_all_of, document))


def _has_all_of(event: "Event", saved: bytes) -> bool:
    """Whether the event has every list and plan of a saved one."""
    from rules.w40k.event.event_file import games_as_written, read_event

    try:
        if EVENT not in (table := msgspec.json.decode(saved, type=dict[str, Any])):
            return False
        old = read_event(table, games_as_written(event))
    except (InputError, msgspec.DecodeError, UnicodeError, RecursionError):
        return False

    def kept(game: Game[Any], layout: str) -> bool:
        games = (cell.game for key, cell in event.cells.items() if key.layout == layout)
        return any(each and contains(each, game) for each in games)

    before, after = (
        {(e.name, e.army.points, *e.army.titles) for e in (each.me, *each.opponents.values())}
        for each in (old, event)
    )
    return before <= after and all(kept(c.game, key.layout) for key, c in old.cells.items() if c.game)
