"""The wh40kdc data set, loaded on first use."""

from datetime import date
from functools import cache
from importlib.resources import files
from typing import Any, TypedDict

import msgspec

from rules.w40k.state.position import Position
from rules.w40k.state.units import Part

DATA_DATE = date(2026, 10, 16)
"""That of the newest release of the publisher's data that assets/datasheets follows."""
DATA_NOTE = f"Datasheets and points as of {DATA_DATE.day} {DATA_DATE:%B %Y}"
REVISION = 1
"""Raise it when layouts or datasheets change after a release, so that saved games are offered them."""
EVENT_PREFIX = "bm-"
"""How the id of each event layout starts."""


def is_older(part: Part) -> bool:
    """Whether it came from an earlier catalogue. One that was written by hand never did."""
    return part.revision < REVISION and bool(part.datasheet or part.stand_in)


def older_data(position: Position) -> set[str]:
    """Its layout and units that come from an earlier revision. It reads no data itself."""
    source, parts = position.terrain.source, (part for unit in position.units for part in unit.parts)
    found = {p.datasheet or p.name for p in parts if is_older(p)}
    older = source.revision < REVISION and source.layout.startswith(EVENT_PREFIX)
    return found | {source.layout} if older else found


class _Named(TypedDict, total=False):
    """All that is read of an ability or a stratagem: the rule book says what they do."""

    id: str
    ability_id: str | None
    faction_id: str | None
    name: str


_OF_TABLES = dict.fromkeys(
    ("deployment_patterns", "force_dispositions", "mission_cards", "mission_matchups", "terrain_layouts",
     "terrain_templates"), Any,
)  # fmt: skip
_OF_ARMIES = dict.fromkeys(
    ("detachments", "enhancements", "factions", "hull_shapes", "leader_attachments", "unit_compositions",
     "units", "wargear", "wargear_options", "weapon_keywords", "weapons"), Any,
) | dict.fromkeys(("abilities", "stratagems"), list[_Named])  # fmt: skip


def _only(wanted: dict[str, Any]) -> Any:
    """wh40kdc's own loader reads every collection whole, which takes 90 MB."""
    import wh40kdc

    written = files(wh40kdc).joinpath("_bundle.json").read_bytes()
    found = msgspec.json.decode(written, type=dict[str, msgspec.Raw])
    return wh40kdc.Dataset(
        {
            key: msgspec.json.decode(raw, type=wanted[key]) if key in wanted else []
            for key, raw in found.items()
        }
    )


@cache
def dataset() -> Any:
    """What armies are made of. Everyone shares its records, so never change one."""
    return _only(_OF_ARMIES)


@cache
def table_data() -> Any:
    """The same, of layouts and missions."""
    return _only(_OF_TABLES)
