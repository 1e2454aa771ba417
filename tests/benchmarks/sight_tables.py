"""Fixed positions for the sight benchmarks, and the baseline that they are measured against."""

import random
import time
from functools import cache

import numpy as np
import shapely
from msgspec.structs import replace

from geometry.shapes import MM
from rules.core.terrain import polygon, whole_areas
from rules.w40k.catalogue.layouts import layout_terrain
from rules.w40k.rulings.limits import crowded
from rules.w40k.rulings.placement import stacked, standing
from rules.w40k.state.position import Position
from rules.w40k.state.units import Model, Unit

LAYOUT = "bm-purge-vs-recon-02"
TROOPER = Model("-", (0.0, 0.0), keywords=("Infantry",))
OTHERS = (
    replace(TROOPER, base="120x92", height=5.0, keywords=("Monster",)),
    replace(TROOPER, base="hull 117x76", height=2.4, keywords=("Vehicle", "Frame")),
    replace(TROOPER, base="75x42", height=2.0, keywords=("Mounted",)),
    replace(TROOPER, elevation=3.0),
)


def scattered(terrain, each=100, mixed=False, seed=1):
    """Each side's models stand legally anywhere on the table. With `mixed`, a fifth are from OTHERS."""
    rng, placed, units = random.Random(seed), [], []
    width, depth = terrain.table
    for side in ("attacker", "defender"):
        kinds = [OTHERS[n % 4] for n in range(each // 5 if mixed else 0)]
        groups = [[kind] for kind in kinds] + [[TROOPER] * 10] * ((each - len(kinds)) // 10)
        for number, group in enumerate(groups):
            unit, models = Unit(f"{side}-{number}", side, ()), []
            tries = 0
            while len(models) < len(group):
                tries += 1
                model = replace(
                    group[0],
                    id=f"{unit.id}.{len(models)}",
                    at=(rng.uniform(0, width), rng.uniform(0, depth)),
                    facing=rng.uniform(0, 360),
                    elevation=group[0].elevation * (tries < 5000),  # The floors may be full.
                )
                near = (other for other in placed if abs(other.at[0] - model.at[0]) < 6)
                level = [other.footprint for other in near if not stacked(model, other)]
                if not any(standing(terrain, unit, model)) and not any(crowded([model.footprint], level)):
                    models.append(model)
                    placed.append(model)
            units.append(replace(unit, models=tuple(models)))
    return Position(terrain, tuple(units))


@cache
def hundred_a_side(mixed=False):
    return scattered(layout_terrain(LAYOUT), mixed=mixed)


def sampled_sight(position):
    """The baseline: 8 x 8 edge points for each pair, in plan view, against prepared Shapely blockers."""
    terrain = position.terrain
    areas = [area.region for area in whole_areas(terrain) if area.category != "exposed"]
    walls = [polygon(feature.outline) for feature in terrain.features if feature.category == "dense"]
    grown = shapely.simplify(shapely.buffer(areas + walls, MM / 2, quad_segs=2), 0.003)
    shapely.prepare(grown)
    index = shapely.STRtree(grown)

    def prepared(side):
        for model in (model for unit in position.on_table(side) for model in unit.living):
            outline = shapely.Polygon(model.footprint.ring)
            points = shapely.line_interpolate_point(outline.exterior, np.arange(8) / 8, normalized=True)
            yield shapely.get_coordinates(points), set(np.flatnonzero(shapely.intersects(areas, outline)))

    targets, seen = list(prepared("defender")), []
    for mine, my_areas in prepared("attacker"):
        for theirs, their_areas in targets:
            lines = shapely.linestrings(
                np.stack([np.repeat(mine, 8, axis=0), np.tile(theirs, (8, 1))], axis=1)
            )
            for blocker in index.query(shapely.multilinestrings(lines)):
                if len(lines) and blocker not in my_areas and blocker not in their_areas:
                    lines = lines[~shapely.intersects(grown[blocker], lines)]
            seen.append(len(lines) > 0)
    return np.array(seen).reshape(-1, len(targets))


def timed(work, repeats=1):
    """The median CPU time, and the last result."""
    times = []
    for _ in range(repeats):
        start = time.process_time()
        result = work()
        times.append(time.process_time() - start)
    return float(np.median(times)), result


@cache
def baseline(mixed=False):
    position = hundred_a_side(mixed)
    return timed(lambda: sampled_sight(position))


def nudged(position, step):
    """The same table a hair's breadth along, so that nothing about its models is remembered."""
    by = 1e-7 * step
    return position.with_units(
        *(unit.with_models(lambda m: replace(m, at=(m.at[0] + by, m.at[1]))) for unit in position.units)
    )
