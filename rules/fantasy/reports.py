"""What `warboard measure` and `warboard odds` say of a Fantasy Battle table."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from geometry.shapes import Point
from geometry.sight.from_a_point import SEEN
from rules.core.ruleset import Entry, Measurement, Report
from rules.core.stored import InputError, opponent
from rules.fantasy import templates, volley
from rules.fantasy.artillery import needs_sight
from rules.fantasy.formation import formation_violations
from rules.fantasy.odds import best_breath, mean, odds_of
from rules.fantasy.phase import unfit
from rules.fantasy.position import Kind, Position, Unit, ground
from rules.fantasy.sight import OWN_RANKS, sightlines


class Outlook(Struct, frozen=True):
    """Whether one unit could shoot at another from where it stands."""

    can_shoot: bool
    brief: str
    why: str
    lines: tuple[tuple[Point, Point], ...] = ()
    """Of the models that could."""
    hits: float = 0.0
    """The mean, for fire that rolls to hit."""


def outlook(position: Position, unit: Unit, target: Unit, kind: Kind | None = None) -> Outlook:
    """While guesses are being made it speaks only of sight, since a range would give them away."""
    kind = kind or next(iter(unit.kinds), None)
    why = unfit(position, unit, kind) if kind else "has no missiles"
    if kind in ("missile", "bolt") and not why and position.turn.stage != "guess":
        every = volley.shots(position, unit, target, kind)
        why = volley.summary(position, every)
        if not (fired := [shot for shot in every if shot.count]):
            return Outlook(False, _commonest(shot.refusal or "out of range" for shot in every), why)
        if not (fired := [shot for shot in fired if volley.hit_rolls(position, shot.need)]):
            return Outlook(False, "cannot be hit", why)
        count = sum(shot.count for shot in fired)
        needs = dict.fromkeys(volley.need_text(position, n) for n in sorted(shot.need for shot in fired))
        lines = tuple(shot.sighting.line for shot in fired if shot.sighting.line)
        hits = sum(shot.count * volley.hit_chance(position, shot.need) for shot in fired)
        return Outlook(True, f"{count} shot{'s' * (count > 1)}, {'/'.join(needs)}", why, lines, hits)
    lookers = [model for model, _ in unit.armed(kind)] if kind else unit.bodies
    seen = [sightlines(position).nearest(unit, model, target) for model in lookers]
    lines = tuple(each.line for each in seen if each.line)
    sight = "in sight" if lines else _commonest(each.reason for each in seen)
    if why:
        return Outlook(False, sight, f"{sight}; {unit.title} {why}")
    if kind == "breath" and lines and position.turn.stage != "guess":
        touches = templates.breath(position, *unit.armed(kind)[0], best_breath(position, unit, target))
        under = sum(bool(touch.need) and touch.unit.id == target.id for touch in touches)
        text = f"{under} under the template" if under else "beyond the template"
        return Outlook(under > 0, text, text, hits=under)
    if kind and not lines and not needs_sight(position, unit.armed(kind)[0][1]):
        return Outlook(True, "needs no sight (F17)", f"{sight}; a Doom Diver needs no sight (F17)")
    return Outlook(bool(lines), sight, sight, lines)


def _commonest(reasons: Iterable[str]) -> str:
    """A rear rank is always blocked by its own front, which says nothing of the target."""
    counts = Counter(reasons)
    return max(counts, key=lambda reason: (reason != OWN_RANKS, counts[reason]))


def measure(position: Position) -> Measurement:
    gap, terrain, every = position.numbers.skirmish_gap, position.terrain, position.on_table()
    broken = {unit.id: list(formation_violations(unit, gap)) for unit in every}
    units: dict[str, Entry] = {
        unit.id: {
            "side": unit.side,
            "coherent": not broken[unit.id],
            "hidden": [False] * len(unit.living),
            "models": [
                {"at": list(m.at), "elevation": ground(terrain, m.at), "base": m.base, "facing": m.facing}
                for m in unit.living
            ],
        }
        for unit in every
    }

    def lines() -> Iterator[str]:
        for unit in every:
            yield f"{unit.title} ({unit.side}, {len(unit.living)})"
            yield from (f"  {each}" for each in broken[unit.id])
            for target, inches, _, shooting in _outlooks(position, unit):
                yield f'  {target.title}, {inches:.1f}": {shooting.why}'

    return Measurement(units, {}, lambda: (p for unit in every for p in _pairs(position, unit)), lines)


def _outlooks(position: Position, unit: Unit) -> Iterator[tuple[Unit, float, bool, Outlook]]:
    """For each enemy: how far it is, whether any model sees it, and an outlook with the right words."""
    view, side = sightlines(position), opponent(unit.side)
    rows = [view.row(unit, model, side) for model in unit.living]
    apart = np.minimum.reduceat(np.min([row.gaps for row in rows], axis=0), view.armies[side].starts)
    blockers = np.array([row.blockers[row.nearest] for row in rows]).T
    # Most targets are out of sight or far out of range, and then the reasons alone settle what is said.
    longest = max(m.footprint.shape.reach + (m.weapon.range if m.weapon else 0) for m in unit.living)
    known: dict[tuple[int, ...], Outlook] = {}
    reasons = map(tuple, blockers.tolist())
    every = zip(position.enemies(unit), apart.tolist(), apart.round(4).tolist(), reasons, strict=True)
    for target, inches, rounded, why in every:
        if SEEN in why and (inches <= longest or volley.lone_character(target)):
            found = outlook(position, unit, target)
        else:
            found = known[why] = known.get(why) or outlook(position, unit, target)
        yield target, rounded, SEEN in why, found


def _pairs(position: Position, unit: Unit) -> Iterator[Entry]:
    view, side, terrain = sightlines(position), opponent(unit.side), position.terrain
    living, every = unit.living, zip(_outlooks(position, unit), view.armies[side].living, strict=True)
    rows = [view.row(unit, model, side) for model in living]
    cells = [(row.gaps.round(4).tolist(), row.blockers.tolist()) for row in rows]
    uncovered = [False] * len(living)
    for (target, inches, visible, shooting), others in every:
        models: list[Entry] = []
        for i, (gaps, blockers) in enumerate(cells):
            for j, other, n in others:
                entry: Entry = {"from": i, "to": j, "distance": gaps[n], "visible": blockers[n] == SEEN}
                if entry["visible"]:
                    end = rows[i].ends.item(n)
                    ends = (rows[i].eye, living[i]), ((end.real, end.imag), other)
                    entry["line"] = [[round(x, 6), round(y, 6), ground(terrain, m.at)] for (x, y), m in ends]
                else:
                    entry["reason"] = view.reason(blockers[n])
                models.append(entry)
        yield {
            "from": unit.id,
            "to": target.id,
            "distance": inches,
            "engaged": bool(unit.melee) and target.melee == unit.melee,
            "visible": visible,
            "cover": [bool(view.nearest(unit, m, target).cover) for m in living] if visible else uncovered[:],
            "can_shoot": shooting.can_shoot,
            "shooting": shooting.why,
            "models": models,
        }


def odds(position: Position, attacker: str, target: str, fight: bool, using: Sequence[str] = ()) -> Report:
    if using:
        raise InputError("--using: the fantasy-5 ruleset has no optional rules")
    if fight:
        raise InputError("--fight: close combat is outside the fantasy-5 ruleset")
    unit, enemy = position.unit(attacker), position.unit(target)
    if not unit.living or enemy not in position.enemies(unit):
        raise InputError(f"{unit.title} and {enemy.title} are not opposing units on the table")
    unit = replace(unit, moved=False, marched=False, ready_round=0)
    slain, note = odds_of(position.with_units(unit), unit, enemy, (*unit.kinds, "missile")[0])
    lines = [f"{unit.title} at {enemy.title}: {note}", f"Mean slain: {mean(slain):.3f}"]
    lines += [f"  {count}: {chance:.1%}" for count, chance in enumerate(slain) if chance >= 0.0005]
    return Report({"slain": slain, "mean_slain": mean(slain), "note": note}, "\n".join(lines))


def outlooks(position: Position, unit: Unit) -> dict[str, Outlook]:
    return {enemy.id: outlook(position, unit, enemy) for enemy in position.enemies(unit)}
