"""Units as files write them: model by model, or as a count of one troop drawn up at a point."""

import re
from typing import Annotated, Any

import msgspec
from msgspec import Meta
from msgspec.structs import replace

from rules.core.notation import shape_of
from rules.core.stored import Angle, InputError, Spot, Stored, home
from rules.fantasy.data import NAME, data
from rules.fantasy.formation import formed, in_the_ranks
from rules.fantasy.position import Model, Profile, Unit
from rules.record.reading import MOST_MODELS, naming, typed
from rules.record.table_file import refuse_repeated_ids, written_unit

SHARED_KEYS = ("role", "base", "profile", "weapon", "armour", "save_bonus", "mounted", "size", "large_target")
_Few = Annotated[int, Meta(ge=0, le=MOST_MODELS)]


class _Block(Stored, frozen=True):
    """`at` is the centre of its front edge."""

    at: Spot
    facing: Angle = 0.0
    count: Annotated[int, Meta(ge=1, le=MOST_MODELS)] = 1
    files: int | None = None
    crew: _Few = 0
    characters: tuple[dict[str, Any], ...] = ()


_BLOCK_KEYS = _Block.__struct_fields__


def read_units(written: Any) -> tuple[Unit, ...]:
    units: list[Unit] = []
    for index, entry in enumerate(typed(written, list[dict[str, Any]], "units")):
        units.append(read_unit(entry, f"units[{index}]"))
        if sum(len(unit.models) for unit in units) > MOST_MODELS:
            raise InputError(f"units: there are over {MOST_MODELS:,} models, which is the limit")
    refuse_repeated_ids(units)
    return tuple(units)


def _over(own: dict[str, Any], usual: dict[str, Any]) -> dict[str, Any]:
    """What `own` leaves out, of its keys or of its profile's, is as usual."""
    merged = usual | own
    if isinstance(usual.get("profile"), dict) and isinstance(own.get("profile"), dict):
        merged["profile"] = usual["profile"] | own["profile"]
    return merged


def _with_troop(entry: dict[str, Any], place: str) -> dict[str, Any]:
    if "troop" not in entry:
        return entry
    troop = data().troop(typed(entry["troop"], str, f"{place}.troop"), f"{place}.troop")
    merged = _over({key: value for key, value in entry.items() if key != "troop"}, troop)
    unwanted = (*_BLOCK_KEYS,) if "models" in entry else ("files",) if "count" in entry else ()
    return {key: value for key, value in merged.items() if key in entry or key not in unwanted}


def read_unit(entry: dict[str, Any], place: str) -> Unit:
    try:
        return _read_unit(_with_troop(entry, place), place)
    except InputError as error:
        own = home() / NAME
        if ("troop" in entry or "characters" in entry) and own.exists() and NAME not in str(error):
            raise InputError(f"{error} (troops are read from {own})") from error
        raise


def _read_unit(entry: dict[str, Any], place: str) -> Unit:
    shared = {key: entry[key] for key in SHARED_KEYS if key in entry}
    block = {key: entry[key] for key in _BLOCK_KEYS if key in entry}
    own = {key: value for key, value in entry.items() if key not in shared and key not in block}
    unit = typed({**own, "models": []}, Unit, place, also=(*SHARED_KEYS, *_BLOCK_KEYS, "troop"))
    first = _read_model({"id": f"{unit.id}.0", "at": [0, 0], **shared}, place)
    if "formation" not in entry and first.role != "trooper":
        unit = replace(unit, formation="single")
    if "models" not in entry:
        return _drawn_up(unit, first, typed(block, _Block, place), place)
    listed = typed(entry["models"], list[dict[str, Any]], f"{place}.models")
    if block or not 0 < len(listed) <= MOST_MODELS:
        raise InputError(f'{place}: give from 1 to {MOST_MODELS:,} "models", or else "at" with a "count"')
    models = (
        _read_model({"id": f"{unit.id}.{i}", **_over(model, shared)}, f"{place}.models[{i}]")
        for i, model in enumerate(listed)
    )
    return _checked(replace(unit, models=tuple(models)), place)


def _drawn_up(unit: Unit, first: Model, block: _Block, place: str) -> Unit:
    models = [first] * block.count + [Model("-", (0, 0), name="Crew", role="crew")] * block.crew
    for index, entry in enumerate(block.characters):
        here = f"{place}.characters[{index}]"
        keys = {key: value for key, value in _with_troop(entry, here).items() if key != "formation"}
        hero = {"id": "-", "at": [0, 0], "role": "character", "riding": first.role == "monster", **keys}
        models.append(_read_model({"name": "Character", **hero}, here))
    unit = replace(unit, models=tuple(replace(m, id=f"{unit.id}.{i}") for i, m in enumerate(models)))
    usual = min(5, len(in_the_ranks(_checked(unit, place))))
    with naming(f"{place}.files"):
        unit = formed(unit, usual if block.files is None else block.files, block.at, block.facing)
    for index, model in enumerate(unit.models):  # Or else the game would save, and not open again.
        typed(msgspec.to_builtins(model), Model, f"{place}.models[{index}]")
    return unit


def _checked(unit: Unit, place: str) -> Unit:
    for role in ("trooper", "crew"):
        kinds = {
            (m.profile, m.base, frozenset(m.armour), m.save_bonus, m.mounted) for m in unit.of_role(role)
        }
        if len(kinds) > 1:
            raise InputError(
                f"{place}: every {role} of a unit must have the same profile, base and armour; "
                'give one that differs "role": "character"'
            )
    if any(model.riding for model in unit.models) and not any(m.role == "monster" for m in unit.models):
        raise InputError(f'{place}: a model is "riding", but the unit has no monster')
    if any(model.riding and model.role == "monster" for model in unit.models):
        raise InputError(f'{place}: a monster cannot be "riding"')
    return unit


def _read_model(written: dict[str, Any], place: str) -> Model:
    if isinstance(base := written.get("base"), str | int) and not isinstance(base, bool):
        # Players of this game give the frontage first, and one number for a square.
        if short := re.fullmatch(r"\s*(\d{1,4})\s*(?:mm)?\s*(?:[x×]\s*(\d{1,4}))?\s*(?:mm)?\s*", str(base)):
            base = f"hull {short[2] or short[1]}x{short[1]}"
        with naming(f"{place}.base"):
            shape_of(str(base))
        written["base"] = str(base)
    if isinstance(written.get("weapon"), str):
        written["weapon"] = msgspec.to_builtins(data().weapon(written["weapon"], f"{place}.weapon"))
    if isinstance(written.get("armour"), list):
        written["armour"] = [each.lower() if isinstance(each, str) else each for each in written["armour"]]
    return typed(written, Model, place)


def write_unit(unit: Unit) -> dict[str, Any]:
    written = written_unit(unit, SHARED_KEYS, ("base", "profile"), _plain)
    return {"id": unit.id, "side": unit.side, "formation": unit.formation} | written


def _plain(value: Any) -> Any:
    return msgspec.structs.asdict(value) if isinstance(value, Profile) else msgspec.to_builtins(value)
