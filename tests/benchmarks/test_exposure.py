"""The proof against a 100-model army: CPU time as a share of the sight baseline's, and how tight it is."""

import random
import statistics

import pytest
import shapely
from msgspec.structs import replace

from geometry import compiled
from rules.w40k.analysis.deployment.aims import Aims
from rules.w40k.analysis.deployment.checklist import at_a_glance, checklist
from rules.w40k.analysis.exposure.maps import shading
from rules.w40k.analysis.exposure.sightings import exposure_at, sightings
from rules.w40k.analysis.exposure.threat import USUAL, Threat, enemy_ways
from rules.w40k.catalogue.layouts import layout_terrain
from rules.w40k.rulings.placement import standing
from rules.w40k.rulings.sight.spots import terrain_prover
from rules.w40k.rulings.wording import TOLERANCE
from tests.benchmarks.gunline import against_a_hundred
from tests.benchmarks.sight_tables import LAYOUT, baseline, nudged, timed

NOW, MOVED, ANYWHERE = Threat(), Threat("normal"), Threat("normal", zone=True)


@pytest.fixture(scope="module")
def table():
    compiled.warm()
    position = against_a_hundred(layout_terrain(LAYOUT)).as_placed()
    unit = next(unit for unit in position.on_table("attacker") if unit.living[0].base == "32")
    return position, unit, unit.living[0]


def afresh(position, step):
    terrain_prover.cache_clear()
    return nudged(position, step)


def share(seconds):
    return seconds / baseline()[0]


@pytest.mark.parametrize(("step", "threat", "target"), [(1, NOW, 0.15), (2, MOVED, 0.5), (3, ANYWHERE, 1)])
def test_map(table, step, threat, target):
    position, model = afresh(table[0], step), table[2]
    unit = position.unit(table[1].id)
    ways, _ = timed(lambda: enemy_ways(position, unit, threat))
    rest, _ = timed(lambda: shading(position, unit, model, threat))
    cells, looks = terrain_prover(position.terrain).work
    print(
        f"\nseen {threat.when}: {share(ways + rest):.2f} of the baseline's {baseline()[0]:.2f} s, "
        f"{share(ways):.2f} of it to find the enemy's ways; {cells:,} cells and {looks:,} looks"
    )
    assert share(ways + rest) <= target


def test_checklist(table):
    position = afresh(table[0], 4)
    seconds, _ = timed(lambda: checklist(position, "attacker", Aims()))
    print(f"\na cold checklist: {share(seconds):.2f} of the baseline")
    assert share(seconds) <= 1


def test_verdict_after_a_drag(table):
    position, times = table[0], []
    for unit in position.on_table("attacker"):
        at_a_glance(position, unit.id, USUAL, TOLERANCE)
        moved = position.with_units(unit.with_models(lambda m: replace(m, at=(m.at[0] + 0.1, m.at[1] + 0.2))))
        times.append(timed(lambda: at_a_glance(moved, unit.id, USUAL, TOLERANCE))[0])  # noqa: B023
    median, worst = share(statistics.median(times)), share(max(times))
    print(f"\none unit's verdict after a drag: median {median:.3f} of the baseline, worst {worst:.3f}")
    assert median <= 0.04


def legal_spots(position, unit, model, count):
    rng, spots = random.Random(1), []
    while len(spots) < count:
        spot = replace(model, id=str(len(spots)), at=(rng.uniform(0, 60), rng.uniform(0, 44)))
        spots += [spot] * (not standing(position.terrain, unit, spot))
    return spots


def test_hover_against_an_army_that_could_be_anywhere(table):
    position, unit, model = table
    threat, spots = replace(USUAL, zone=True), legal_spots(*table, 31)
    _, *times = (timed(lambda s=s: exposure_at(position, unit, model, s.at, threat))[0] for s in spots)
    median, worst = share(statistics.median(times)), share(max(times))
    print(f"\nthe hover ruling: median {median:.3f} of the baseline, worst {worst:.3f}")
    assert median <= 0.04


@pytest.mark.parametrize("threat", [MOVED, ANYWHERE, USUAL])
def test_few_spots_are_undecided(table, threat):
    """Those that are not proved safe, and to which no unit is shown legal moves and a line."""
    position, unit, model = table
    spots, open_spots, pairs, open_pairs = legal_spots(position, unit, model, 300), 0, 0, 0
    for index, spot in enumerate(spots):
        found = sightings(position, unit, threat, [spot]).sightings
        alone = (
            sightings(position, unit, replace(threat, units=(e.unit,)), [spot], moves=True) for e in found
        )
        unsure = (each.sightings[0].undecided for each in alone if each.sightings)
        if index < 40:
            unsure = list(unsure)
            pairs, open_pairs = pairs + len(unsure), open_pairs + sum(unsure)
        open_spots += bool(found) and all(unsure)
    print(
        f"\n{threat.verb} {threat.when}: {open_spots} of {len(spots)} spots undecided; "
        f"at the first 40, {open_pairs} of {pairs} sightings"
    )
    assert open_spots < 0.005 * len(spots)


@pytest.mark.parametrize("threat", [NOW, MOVED])
def test_the_shaded_edge_is_tight_and_on_the_safe_side(table, threat):
    """Spots are put beside the edge, as those far from it tell nothing."""
    position, unit, model = table
    safe, rng, spots = shading(position, unit, model, threat).safe, random.Random(1), []
    while len(spots) < 2000:
        x, y = safe.boundary.interpolate(rng.random(), normalized=True).coords[0]
        spot = replace(model, id=str(len(spots)), at=(x + rng.uniform(-0.2, 0.2), y + rng.uniform(-0.2, 0.2)))
        spots += [spot] * (not standing(position.terrain, unit, spot))
    seen = set(sightings(position, unit, threat, spots).seen)
    gaps = {spot.id: safe.distance(shapely.Point(spot.at)) for spot in spots}
    unshaded = [gap for each, gap in gaps.items() if each not in seen]
    print(
        f"\nseen {threat.when}: of {len(unshaded)} safe spots, {sum(gap > 0.1 for gap in unshaded)} are over "
        f'0.1" from the shading, and the furthest {max(unshaded):.3f}"; {len(seen)} are seen'
    )
    assert all(gaps[each] > 0 for each in seen)
    assert max(unshaded) <= 0.1
