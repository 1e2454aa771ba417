"""Whole armies of plain shapes, for filling a deployment zone."""

from msgspec.structs import replace

from tests.support.tables import table, unit


def squad(id, side, size, base="32", points=100, keywords=("Infantry",), **keys):
    return unit(id, side, *[(0, 0)] * size, base=base, points=points, keywords=list(keywords), **keys)


def gun(inches, **keys):
    return {"name": "Gun", "range": inches, "A": 2, "skill": 3, "S": 5, "AP": -1, "D": 1, **keys}


def vehicle(id, side, base, points=150, keywords=("Vehicle",), **keys):
    profile = {"M": 10, "T": 10, "Sv": 3, "W": 12, "OC": 3}
    return squad(id, side, 1, base, points, keywords, height=4, profile=profile, **keys)


def horde(side):
    mobs = [squad(f"{side}-mob-{n}", side, 20, points=170) for n in range(7)]
    mobs[0]["models"].append({"at": [0, 0], "base": "50"})
    return [*mobs, squad(f"{side}-riders", side, 6, "75x42", keywords=["Mounted"])]


def knights(side):
    return [
        *(vehicle(f"{side}-knight-{n}", side, "170x109", 400) for n in range(3)),
        *(vehicle(f"{side}-squire-{n}", side, "100") for n in range(6)),
        vehicle(f"{side}-tank", side, "hull 170x100"),
    ]


def on_terrain(terrain, *units):
    position = table(*units)
    waiting = tuple(
        replace(each, place="undeployed") if each.place == "table" else each for each in position.units
    )
    return replace(position, terrain=terrain, units=waiting)
