"""What `warboard measure` and `warboard odds` say of a Fantasy Battle table."""

from typing import Any

from msgspec.structs import replace

from geometry.distance import gaps
from rules.board.ruleset import Report
from rules.board.stored import InputError
from rules.fantasy import volley
from rules.fantasy.formation import formation_faults
from rules.fantasy.odds import mean, odds_of
from rules.fantasy.phase import unfit
from rules.fantasy.position import Position, ground
from rules.fantasy.sight import view_of
from rules.fantasy.units import Unit


def outlook(position: Position, unit: Unit, target: Unit) -> tuple[bool, str]:
    """Whether the unit could shoot at the target from where it stands, and why. It gives no distance."""
    view = view_of(position)
    for kind in unit.kinds:
        if why := unfit(position, unit, kind):
            return False, f"{unit.title} {why}"
        if kind in ("missile", "bolt"):
            fired = volley.shots(position, unit, target, kind)
            return any(shot.count for shot in fired), volley.summary(fired)
    armed = [model for model in unit.living if model.weapon]
    seen = [view.nearest(unit, model, target) for model in armed or unit.bodies]
    if any(each.line for each in seen):
        return bool(armed), "in sight"
    if "diver" in unit.kinds and position.house_rules.doom_diver_no_los:
        return True, "unseen, but a Doom Diver needs no sight (F17)"
    return False, seen[0].reason


def measure(position: Position) -> Report:
    units, pairs, lines = {}, [], []
    for unit in position.on_table():
        faults = list(formation_faults(unit, position.numbers.skirmish_gap))
        units[unit.id] = {
            "side": unit.side,
            "coherent": not faults,
            "hidden": [False] * len(unit.living),
            "models": [
                {
                    "at": list(m.at),
                    "elevation": ground(position.terrain, m.at),
                    "base": m.base,
                    "facing": m.facing,
                }
                for m in unit.living
            ],
        }
        lines += [f"{unit.title} ({unit.side}, {len(unit.living)})", *(f"  {fault}" for fault in faults)]
        for target in position.enemies(unit):
            pairs.append(pair := _pair(position, unit, target))
            lines.append(f'  {target.title}, {pair["distance"]:.1f}": {pair["shooting"]}')
    return Report({"units": units, "pairs": pairs, "objectives": {}}, _printable(lines))


def _printable(lines: list[str]) -> str:
    return "\n".join("".join(c if c.isprintable() else " " for c in line) for line in lines)


def _pair(position: Position, unit: Unit, target: Unit) -> dict[str, Any]:
    view, models = view_of(position), []
    apart = gaps(*([each.body(m).footprint for m in each.living] for each in (unit, target)))
    for i, model in enumerate(unit.living):
        for j, other in enumerate(target.living):
            seen = view.sees(unit, model, target, other)
            entry: dict[str, Any] = {"from": i, "to": j, "distance": round(float(apart[i, j]), 4)}
            ends = zip(seen.line or (), (model, other), strict=False)
            line = [[round(x, 6), round(y, 6), ground(position.terrain, m.at)] for (x, y), m in ends]
            models.append(
                entry | {"visible": bool(line)} | ({"line": line} if line else {"reason": seen.reason})
            )
    can_shoot, shooting = outlook(position, unit, target)
    return {
        "from": unit.id,
        "to": target.id,
        "distance": round(float(apart.min()), 4),
        "engaged": target in position.opponents(unit),
        "visible": any(entry["visible"] for entry in models),
        "cover": [bool(view.nearest(unit, model, target).cover) for model in unit.living],
        "can_shoot": can_shoot,
        "shooting": shooting,
        "models": models,
    }


def odds(position: Position, attacker: str, target: str, fight: bool) -> Report:
    if fight:
        raise InputError("--fight: close combat is outside the fantasy-5 ruleset")
    unit, enemy = position.unit(attacker), position.unit(target)
    if not unit.living or enemy not in position.enemies(unit):
        raise InputError(f"{unit.title} and {enemy.title} are not opposing units on the table")
    unit = replace(unit, moved=False, marched=False, ready_round=0)
    slain, note = odds_of(position.with_units(unit), unit, enemy, (*unit.kinds, "missile")[0])
    lines = [f"{unit.title} at {enemy.title}: {note}", f"Mean slain: {mean(slain):.3f}"]
    lines += [f"  {count}: {chance:.1%}" for count, chance in enumerate(slain) if chance >= 0.0005]
    return Report({"slain": slain, "mean_slain": mean(slain), "note": note}, _printable(lines))
