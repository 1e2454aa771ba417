"""Units that are only a base or a hull, for measuring with no list."""

from rules.core.notation import shape_of
from rules.w40k.state.units import Model, Part, Profile, Unit, Weapon, estimated_height

KINDS = {"Infantry": 6.0, "Mounted": 12.0, "Monster": 8.0, "Vehicle": 10.0}
"""Each keyword, with a usual Move for it."""
GUN = Weapon("Any gun", 100)
"""It reaches across the table, so that nothing is called safe from a model whose guns are not known."""


def likely_kind(base: str) -> str:
    shape = shape_of(base)
    if shape.kind == "round":
        return "Infantry" if shape.length < 2.2 else "Monster"
    return "Mounted" if shape.kind == "oval" and shape.length < 4 else "Vehicle"


def bare_unit(base: str, kind: str, count: int = 1) -> Unit:
    hull = shape_of(base).kind == "rectangle"
    name, keywords = f"{kind} {base.removeprefix('hull ')} mm", (kind, *["Frame"] * hull)
    height = estimated_height(keywords, shape_of(base))
    models = (
        Model(f"unit.{number}", (0.0, 0.0), name=kind, base=base, height=height, keywords=keywords,
              profile=Profile(M=KINDS[kind]), weapons=(GUN, Weapon("Fists")), estimated=("height",))
        for number in range(count)
    )  # fmt: skip
    return Unit("unit", "attacker", tuple(models), name, parts=(Part(name),), place="undeployed")
