"""One look of a model or unit at another, with all that shows the ruling to both players."""

import math
from collections.abc import Iterator, Sequence

from msgspec import Struct

from geometry import lines
from geometry.caches import per_table, weighed
from geometry.sight.scene import Line
from rules.core.evidence import Evidence, Figure, Obstacle, Slab, Stuff
from rules.core.landmarks import area_name, feature_name
from rules.core.pieces import Pose
from rules.core.terrain import Feature, Floor, polygon
from rules.w40k.rulings.sight import blockers
from rules.w40k.rulings.sight.blockers import Scenery
from rules.w40k.rulings.sight.doubts import seen_or_cover, seen_or_not, sight_doubt
from rules.w40k.rulings.sight.evidence import unit_sights
from rules.w40k.rulings.sight.obstacles import best_failed_line, cover_givers, nearest_to_detection
from rules.w40k.rulings.sight.visibility import Crowd, Party, Sightlines, party
from rules.w40k.rulings.wording import model_label
from rules.w40k.state.position import Position
from rules.w40k.state.units import Model, Unit

_STUFF: dict[int, Stuff] = {
    blockers.OBSCURING: "area",
    blockers.WALL: "wall",
    blockers.WINDOWS: "windows",
    blockers.CLUTTER: "clutter",
    blockers.HULL: "hull",
}


class End(Struct, frozen=True):
    """One end of a look, by ids, so that it follows the models as they move."""

    unit: str
    model: str = ""
    """Without one, it is whichever of the unit's models decides the ruling."""
    ghost: Pose | None = None
    """Where the model is supposed to stand, if not where it does."""

    @staticmethod
    def of(position: Position, what: Unit | Model) -> "End":
        if isinstance(what, Unit):
            return End(what.id)
        unit = next(unit for unit in position.units if any(model.id == what.id for model in unit.models))
        stands_there = unit.on_table and unit.model(what.id).pose == what.pose
        return End(unit.id, what.id, None if stands_there else what.pose)

    def party(self, position: Position) -> Party | None:
        """None once it has left the table."""
        unit = next((unit for unit in position.units if unit.id == self.unit), None)
        if unit is None or not (unit.on_table or self.ghost):
            return None
        if ghost := self.ghost:
            unit = unit.with_models(lambda model: model.posed(ghost) if model.id == self.model else model)
        models = tuple(model for model in unit.living if self.model in ("", model.id))
        return party(position.terrain, unit, models) if models else None


class Part(Struct, frozen=True):
    """What one blocker is a part of."""

    stuff: Stuff
    name: str
    thing: Feature | Floor | Model | None
    """What has its height. An area has none."""


def part_of(position: Position, scenery: Scenery, index: int) -> Part:
    terrain, (blocker, why) = position.terrain, scenery.obstacles[index]
    stuff = _STUFF[blocker.kind]
    if stuff == "area":
        return Part(stuff, area_name(terrain, why.blocker or ""), None)
    if stuff == "hull":
        unit, model = next((u, m) for u in position.on_table() for m in u.living if m.id == why.blocker)
        return Part(stuff, unit.title, model)
    things: Sequence[Feature | Floor] = terrain.features
    if not blockers.is_feature(blocker):
        stuff, things = "floor", [floor for floor in terrain.floors if floor.height == blocker.high]
    thing = next(t for t in things if t.id == why.blocker and polygon(t.outline) == blocker.region)
    return Part(stuff, feature_name(terrain, thing), thing)


class Exhibit(Struct, frozen=True):
    evidence: Evidence
    seen: Sightlines
    row: int
    column: int
    """The pair that is shown."""
    picked: tuple[int, ...]
    """The obstacles' places in the scenery."""
    things: tuple[Feature | Floor | Model, ...]
    """Those whose heights bear on it, the obstacles first."""


def sightlines_of(position: Position, observer: End, target: End) -> Sightlines | None:
    """No model screens a ghost, as none screens against the enemy's next turn."""
    ends = observer.party(position), target.party(position)
    if not (ends[0] and ends[1]):
        return None
    ghostly = observer.ghost or target.ghost
    scenery = blockers.terrain_scenery(position.terrain) if ghostly else blockers.scenery(position)
    return _between(scenery, ends[0], ends[1])


@per_table(weighed(16, lambda seen: 150 * len(seen.observers) * len(seen.targets)))
def _between(scenery: Scenery, observer: Party, target: Party) -> Sightlines:
    return Sightlines(scenery, Crowd([observer]), Crowd([target]))


def doubt_of(position: Position, observer: End, target: End, tolerance: float) -> str:
    """The slow part of the evidence."""
    if not (seen := sightlines_of(position, observer, target)):
        return ""
    whole = len(seen.targets) == len(seen.targets.parties[0].unit.living)
    return sight_doubt(position.terrain, seen, tolerance, seen_or_cover if whole else seen_or_not)


def exhibit(position: Position, seen: Sightlines) -> Exhibit:
    """Of one party's look at another."""
    terrain, (us,), (them,) = position.terrain, seen.observers.parties, seen.targets.parties
    (verdict,) = unit_sights(seen)
    row = [model.id for model in us.models].index(verdict.observer)
    column = [model.id for model in them.models].index(verdict.target)
    word, inches, stopped, detection = verdict.word, float(seen.distance.min()), 1.0, None
    areas: list[Obstacle] = []
    picked: Sequence[int] = ()
    line, why = verdict.line, "It is in the open (06.01)"
    if line is None:
        failed = best_failed_line(seen)
        row, column, line, picked, stopped = (
            failed.row,
            failed.column,
            failed.line,
            failed.stoppers,
            failed.stopped,
        )
        why = str(failed.reason)
    elif word == "hidden":
        row, column = nearest_to_detection(seen)
        denial, line = seen.to_close(row, column), seen.line(row, column) or line
        lone, over = them.lone if denial.rule == "24.24" else None, denial.margin or 0.0
        detection = lone or round(float(seen.distance[row, column]) - over, 6)
        inches, why = detection + over, f'{denial.reason}, by {over:.2f}" ({denial.rule})'
    elif word == "cover":
        # Cover is the whole unit's, even where one model is looked at.
        seeing = [model for model, sees in zip(us.models, seen.visible, strict=True) if sees.any()]
        whole = party(terrain, them.unit)
        shots = _between(seen.scenery, party(terrain, us.unit, tuple(seeing)), whole).open_shots
        if (shooter := int(shots[0, 0, 0])) >= 0:
            row, word = us.models.index(seeing[shooter]), "seen"
            line = seen.line(row, column) or line
            why = f"No cover: {model_label(them.unit, whole.models[shots[0, 0, 1]])} is in the open (13.08)"
        else:
            areas, picked, why = _cover(
                position, seen.scenery, party(terrain, us.unit, (us.models[row],)), whole
            )
    elif len(them.models) > 1:
        why = f"{model_label(them.unit, them.models[seen.open_shots[0, 0, 1]])} is in the open (06.01)"
    section = [*_section(position, seen, row, column, line, picked)]
    parts = [part_of(position, seen.scenery, index) for index in picked]
    named = [
        Obstacle(p.name, seen.scenery.obstacles[i][0].region) for p, i in zip(parts, picked, strict=True)
    ]
    past_help = word == "obscured" and any(part.stuff == "area" for part in parts)
    passed = () if past_help else (part for _, part in section)
    things = (part.thing for part in (*parts, *passed) if part.thing)
    evidence = Evidence(
        word, _figure(us.unit, us.models[row]), _figure(them.unit, them.models[column]),
        (_title(us), _title(them)), line, inches, why, tuple(dict.fromkeys((*areas, *named))), stopped,
        detection, tuple(slab for slab, _ in section),
    )  # fmt: skip
    return Exhibit(evidence, seen, row, column, tuple(picked), tuple(dict.fromkeys(things)))


def _title(end: Party) -> str:
    alone = len(end.models) < len(end.unit.living)
    return model_label(end.unit, end.models[0]) if alone else end.unit.title


def _figure(unit: Unit, model: Model) -> Figure:
    top = model.elevation + model.height
    return Figure(model.id, unit.id, unit.side, model.outline, model.elevation, top)


def _cover(
    position: Position, scenery: Scenery, shooter: Party, them: Party
) -> tuple[list[Obstacle], list[int], str]:
    """The areas that shelter the unit, the things that partly hide the rest of it, and both in words."""
    if them.stealth:
        return [], [], "Stealth gives it cover (24.33)"
    terrain = position.terrain
    within = blockers.areas_of(terrain, them.models)
    shelters = {areas[0].id: areas[0] for areas, small in zip(within, them.sheltered, strict=True) if small}
    areas = [Obstacle(area_name(terrain, area.id), area.region) for area in shelters.values()]
    outside = tuple(model for model, small in zip(them.models, them.sheltered, strict=True) if not small)
    givers = cover_givers(_between(scenery, shooter, party(terrain, them.unit, outside))) if outside else []
    ways = (
        ("within", [area.name for area in areas]),
        ("partly behind", [part_of(position, scenery, index).name for index in givers]),
    )
    said = ", or ".join(f"{way} {' or '.join(dict.fromkeys(names))}" for way, names in ways if names)
    return areas, givers, f"{'Each model' if len(them.models) > 1 else 'It'} is {said} (13.08)"


def _section(
    position: Position, seen: Sightlines, row: int, column: int, line: Line, picked: Sequence[int]
) -> Iterator[tuple[Slab, Part]]:
    scene, pair = seen.scenery.scene, (seen.observers.eyes.each[row], seen.targets.prisms.each[column])
    length = math.dist(line[0][:2], line[1][:2])
    for index in lines.between(scene, sum(_STUFF), pair):
        if lines.counts(scene, index, *pair):
            blocker, cut = scene.blockers[index], lines.cut_along(scene.regions[index], line)
            for start, end in zip(cut.enters[0].tolist(), cut.leaves[0].tolist(), strict=True):
                if start <= 1 and end >= 0:
                    part, span = part_of(position, seen.scenery, index), (start * length, end * length)
                    if not length:
                        span = (-1.0, 1.0)
                    heights = max(0.0, blocker.low), blocker.high
                    yield Slab(part.stuff, part.name, *span, *heights, index in picked), part
