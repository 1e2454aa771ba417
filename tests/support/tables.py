"""Small tables for tests, written as a player would write the file."""

import json
import lzma
from pathlib import Path

from rules.games import game_from
from rules.w40k.rulings.sight.visibility import party

BASE = 32 / 25.4
SAVED = Path(__file__).with_name("saved")


def box(x0, y0, x1, y1):
    return [[x0, y0], [x1, y0], [x1, y1], [x0, y1]]


def unit(id, side, *spots, **keys):
    """Each spot is a centre, or a model's own keys."""
    models = [spot if isinstance(spot, dict) else {"at": list(spot)} for spot in spots]
    return {"id": id, "side": side, "height": 1.5, "models": models, **keys}


def game(*units, **keys):
    return game_from(json.dumps({"format": 1, "units": list(units), **keys}).encode())


def released_bytes(name):
    """A game as the first release saved it: "plan", "played", "mid-turn", "recorded" or "fantasy"."""
    if name == "played":
        return (SAVED.parents[1] / "rules/record/format_1.warboard").read_bytes()
    return lzma.decompress((SAVED / f"{name}.warboard.xz").read_bytes())


def released(name):
    return game_from(released_bytes(name))


def table(*units, **keys):
    return game(*units, **keys).start


def hidden(position, unit, model):
    return party(position.terrain, unit).hidden[unit.living.index(model)]
