"""docs/file-format.md is true to the code."""

import re
from pathlib import Path

from msgspec import inspect

from rules.games import game_from
from rules.record.game_file import GAME_KEYS
from rules.record.node import Node
from rules.w40k.state.position import Position

DOCS = Path(__file__).parents[3] / "docs"
MANUAL, RULES = ((DOCS / name).read_text(encoding="utf-8") for name in ("file-format.md", "rule-book.md"))


def keys_of(kind, within=()):
    if isinstance(kind, inspect.StructType):
        fields = () if kind.cls in within else kind.fields
        return {
            key for field in fields for key in (field.encode_name, *keys_of(field.type, (*within, kind.cls)))
        }
    inner = (*getattr(kind, "types", ()), getattr(kind, "item_type", None))
    return {key for each in inner if each for key in keys_of(each, within)}


def test_the_manual_names_every_stored_key():
    stored = {*GAME_KEYS, *keys_of(inspect.type_info(Position)), *keys_of(inspect.type_info(Node))}
    assert {key for key in stored - {"terrain", "conferred"} if f"`{key}`" not in MANUAL + RULES} == set()


def test_the_manuals_examples_open():
    table, changes, fantasy = re.findall(r"```json\n(.*?)```", MANUAL, re.DOTALL)
    history = f', "history": [{{"id": 0}}, {{"id": 1, "parent": 0, "changes": {changes}}}]}}'
    end = game_from((table.rstrip().removesuffix("}") + history).encode()).position(1)
    assert (end.unit("guards").models[1].at, end.turn.vp.attacker) == ((31, 22), 5)
    assert [len(unit.models) for unit in game_from(fantasy.encode()).start.units] == [10, 15]
