"""A position in the ruleset-neutral terms that are drawn: its squads, score and markers."""

from collections import Counter
from functools import lru_cache

from geometry.caches import per_table
from geometry.shapes import Point
from rules.core.pieces import Mark, Piece, ScoreLine, Squad, Status
from rules.core.stored import SIDES
from rules.core.terrain import Terrain, whole_areas
from rules.w40k.abilities.attacks import equipped_by, longest_range
from rules.w40k.abilities.in_force import has_keyword, model_is, profile_of
from rules.w40k.state.missions import Award, Missions
from rules.w40k.state.position import Position
from rules.w40k.state.units import Model, Unit

_AWAY = {"table": "", "reserves": "Reserves", "embarked": "Embarked", "undeployed": "Not deployed"}
_MOVES = {"advance": "advanced", "fall_back": "fell back"}


def status_of(position: Position) -> Status:
    turn = position.turn
    phase = "End of turn" if turn.phase == "end" else turn.phase.capitalize()
    return Status(turn.round, turn.side, phase, turn.vp, turn.cp, turn.finished)


@lru_cache(maxsize=2048)
def squad_of(unit: Unit) -> Squad:
    living = unit.living
    badges = {
        "stand-in": any(part.stand_in for part in unit.parts),
        "shocked": unit.battle_shocked,
        "fired": unit.fired,
        "charged": unit.activity.charged,
        "pinned": unit.pinned,
        "effects": any(effect.on for effect in unit.effects),
        "fighting on": any(model.dying for model in living),
        _MOVES.get(unit.activity.move, ""): unit.activity.move in _MOVES,
    }
    guns = (equipped_by(unit, model, each) for model in living for each in model.weapons if not each.melee)
    ranges = {gun.weapon.name: longest_range(gun) for gun in sorted(dict.fromkeys(guns), key=longest_range)}
    return Squad(
        unit.id,
        unit.title,
        unit.side,
        pieces=tuple(_piece(unit, model) for model in living) if unit.place == "table" else (),
        alive=len(living),
        size=len(unit.models),
        points=unit.points,
        away=_AWAY[unit.place] if living else "Destroyed",
        badges=tuple(badge for badge, has in badges.items() if has),
        move=min((profile_of(unit, model).M for model in living), default=0.0),
        ranges=tuple(sorted(ranges.items(), key=lambda pair: pair[1])),
    )


def _piece(unit: Unit, model: Model) -> Piece:
    return Piece(
        model.id,
        unit.id,
        unit.side,
        model.name or unit.title,
        model.footprint,
        model.elevation,
        model.height,
        silhouette=model.outline if model.silhouette else None,
        leader=model_is(unit, model, "Character")
        or (unit.part_role(model) != "bodyguard" and not has_keyword(unit, "Character")),
        wounds=profile_of(unit, model).W,
        wounds_lost=model.wounds_lost,
        stand_in=model.part < len(unit.parts) and unit.parts[model.part].stand_in,
        provisional=unit.provisional,
    )


MARKER_RADIUS = 0.45
_ORDER = ("primary", "secondary", "painted")


def award_name(missions: Missions, award: Award) -> str:
    named = (card.name for card in missions.cards if card.id == award.card)
    return next(named, "Battle Ready" if award.group == "painted" else award.group.capitalize())


def award_reason(award: Award) -> str:
    if award.typed:
        return f"Typed in the grid as {award.earned} VP."
    capped = f" {award.earned - award.vp} VP are over a cap." if award.vp < award.earned else ""
    return f"{award.why}{' Set by hand.' if award.changed else ''}{capped}".strip()


def score_lines(position: Position) -> tuple[ScoreLine, ...]:
    """Every award, and whatever a player has added to or taken from a total directly."""
    missions = position.missions
    lines = [
        ScoreLine(a.side, a.round, a.group.capitalize(), award_name(missions, a), a.vp, award_reason(a))
        for a in sorted(missions.awards, key=lambda award: _ORDER.index(award.group))
    ]
    for side in SIDES:
        if rest := position.loose_vp(side):
            lines.append(ScoreLine(side, 0, "Other", "Entered by hand", rest))
    return tuple(lines)


def mission_marks(position: Position) -> tuple[Mark, ...]:
    """The operation markers, side by side where several share a place."""
    marks = []
    placed: Counter[str] = Counter()
    for tag in position.missions.tags:
        if tag.marker and (middle := _middle_of(position.terrain, tag.on)):
            row, column = divmod(placed[tag.on], 3)
            placed[tag.on] += 1
            at = middle[0] + (0, 1, -1)[column], middle[1] + 1.2 + row
            marks.append(Mark("circle", (at,), tag.side, radius=MARKER_RADIUS))
    return tuple(marks)


@per_table(lru_cache(256))
def _middle_of(terrain: Terrain, place: str) -> Point | None:
    """A point well inside an area, or an objective marker's centre."""
    for area in whole_areas(terrain):
        if area.id == place:
            return area.middle
    return next((marker.at for marker in terrain.markers if marker.id == place), None)
