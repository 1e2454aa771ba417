"""Sight rulings as players read them: in words, with the line or the blocker, and any doubt."""

import numpy as np
from msgspec import Struct
from msgspec.structs import astuple

from geometry.sight.scene import Line
from rules.core.evidence import Word
from rules.w40k.rulings.sight import blockers
from rules.w40k.rulings.sight.blockers import Reason
from rules.w40k.rulings.sight.doubts import seen_or_cover, seen_or_not, sight_doubt
from rules.w40k.rulings.sight.obstacles import best_failed_line, nearest_to_detection
from rules.w40k.rulings.sight.visibility import Crowd, Sightlines, party, sightlines
from rules.w40k.rulings.wording import TOLERANCE, Ruling, model_label
from rules.w40k.state.position import Position
from rules.w40k.state.units import Model, Unit


class Visibility(Reason, frozen=True, kw_only=True):
    """Whether one model sees another, with the evidence."""

    visible: bool
    line: Line | None = None
    """A clear line from observer to target. A model that is out of detection range has one too."""
    doubt: str = ""
    """Why it is too close to trust on a real table, if it is."""

    def __str__(self) -> str:
        spare = "" if self.margin is None else f', by {self.margin:.2f}"'
        return f"{self.reason} ({self.rule}){spare}" + (f"; {self.doubt}" if self.doubt else "")


def visibility(
    position: Position,
    observer_unit: Unit,
    observer: Model,
    target_unit: Unit,
    target: Model,
    tolerance: float | None = TOLERANCE,
) -> Visibility:
    """A `tolerance` of None leaves out the doubt, which takes most of the time."""
    terrain, scenery = position.terrain, blockers.scenery(position)
    parties = party(terrain, observer_unit, (observer,)), party(terrain, target_unit, (target,))
    seen = Sightlines(scenery, Crowd(parties[:1]), Crowd(parties[1:]))
    doubt = "" if tolerance is None else sight_doubt(terrain, seen, tolerance, seen_or_not)
    line = seen.line(0, 0)
    if seen.visible[0, 0]:
        return Visibility("Visible", "06.01", visible=True, line=line, doubt=doubt)
    (denial,) = seen.denials(np.zeros((1, 2), np.int64))
    return Visibility(*astuple(denial), visible=False, line=line, doubt=doubt)


class UnitSight(Struct, frozen=True):
    word: Word
    observer: str
    target: str
    """The ids of the two models that show it."""
    line: Line | None
    """Their clear line, unless the word is "obscured"."""
    seeing: int
    """How many of the observing unit's models see the other unit."""


class MutualSight(Struct, frozen=True):
    outgoing: UnitSight
    """How the unit sees this enemy."""
    incoming: UnitSight


def mutual_sights(position: Position, unit: Unit) -> dict[str, MutualSight]:
    """By enemy unit id. Quick enough for every frame of a drag."""
    enemies = position.enemies(unit)
    if not (unit.on_table and enemies):
        return {}
    seen = sightlines(position, [unit], enemies)
    both = zip(enemies, unit_sights(seen), unit_sights(seen.reversed()), strict=True)
    return {enemy.id: MutualSight(outgoing, incoming) for enemy, outgoing, incoming in both}


def unit_sights(seen: Sightlines) -> list[UnitSight]:
    """For each observing party in turn, its verdict on each target party."""
    observers, targets = seen.observers, seen.targets
    seeing, open_shots = seen.by_party(seen.visible), seen.open_shots.tolist()
    # With no model in the open, the evidence is the nearest of the pairs that show the most.
    shows = seen.clear.astype(int) + seen.visible
    offsets = observers.prisms.bodies[:, None, :2] - targets.prisms.bodies[:, :2]
    merit = shows * 1e7 - np.hypot(offsets[..., 0], offsets[..., 1])
    words: tuple[Word, ...] = ("obscured", "hidden", "cover")
    counts = np.add.reduceat(seeing, observers.starts[:-1], dtype=int).tolist()
    found = []
    for i, mine in enumerate(observers.slices):
        for j, theirs in enumerate(targets.slices):
            row, column = open_shots[i][j]
            exposed = row >= 0
            if not (exposed and seen.visible[row, column]):
                rows = slice(row, row + 1) if exposed else mine
                row, column = divmod(int(merit[rows, theirs].argmax()), theirs.stop - theirs.start)
                row, column = row + rows.start, column + theirs.start
            word: Word = "seen" if exposed else words[shows[row, column]]
            ids = observers.models[row].id, targets.models[column].id
            found.append(UnitSight(word, *ids, seen.line(row, column), counts[i][j]))
    return found


def explained(
    position: Position, observer: Unit, target: Unit, tolerance: float | None = TOLERANCE
) -> Ruling:
    """The verdict in plain words. A `tolerance` of None leaves out the doubt, which is the slow part."""
    terrain = position.terrain
    seen = sightlines(position, [observer], [target])
    verdict = unit_sights(seen)[0]
    doubt = "" if tolerance is None else sight_doubt(terrain, seen, tolerance, seen_or_cover)
    size = len(observer.living)
    by = model_label(observer, observer.living[0]) if size == 1 else f"{verdict.seeing} of {size} models"
    if verdict.word == "seen":
        exposed = model_label(target, target.living[seen.open_shots[0, 0, 1]])
        text, rule = f"Seen by {by}; {exposed} is in the open", "06.01"
    elif verdict.word == "cover":
        stealth = seen.targets.parties[0].stealth
        text, rule = f"Seen by {by}, in cover" + " from Stealth" * stealth, "24.33" if stealth else "13.08"
    elif verdict.word == "hidden":
        denied = seen.to_close(*nearest_to_detection(seen))
        text, rule = f'{denied.reason}, by {denied.margin:.2f}"', denied.rule
    else:
        denied = best_failed_line(seen).reason
        text, rule = denied.reason, denied.rule
    return Ruling("Sight", text, rule, doubt, models=(verdict.observer, verdict.target))
