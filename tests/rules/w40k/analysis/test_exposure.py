import math
import random

import numpy as np
import pytest
import shapely
from msgspec.structs import replace

from geometry.grids import Grid
from rules.w40k.analysis.exposure.doubts import left_out
from rules.w40k.analysis.exposure.maps import exposure_map, shading
from rules.w40k.analysis.exposure.sightings import exposure_at, sightings, unit_exposure
from rules.w40k.analysis.exposure.threat import Threat, stand_in
from rules.w40k.analysis.exposure.vantages import vantages
from rules.w40k.catalogue.layouts import layout_terrain
from rules.w40k.rulings.placement import standing
from tests.rules.w40k.rulings.pieces import a, b, floor, piece
from tests.support.kernels import kernels  # noqa: F401
from tests.support.ruled import with_rule
from tests.support.tables import BASE, box, table, unit

pytestmark = pytest.mark.usefixtures("kernels")
INFANTRY = {"keywords": ["Infantry"]}
TROOPER, WALKER = stand_in("attacker"), stand_in("attacker", "60", infantry=False)
MOVED = Threat("normal")


def gun(inches, *abilities):
    return [{"name": "Gun", "range": inches, "A": 6, "skill": 3, "S": 3, "abilities": list(abilities)}]


def ruling(position, spot, threat, mine=TROOPER):
    return sightings(position, mine, threat, [replace(mine.living[0], at=spot)])


def longest_shot(position, threat):
    """The gap at which an attacker's model on the line y = 22 stops being exposed to a defender at x = 59."""
    near, far = 2.0, 56.0
    for _ in range(11):
        middle = (near + far) / 2
        exposed = ruling(position, (59 - BASE - middle, 22), threat).exposed
        near, far = (middle, far) if exposed else (near, middle)
    return near


@pytest.mark.parametrize(
    ("keys", "threat", "inches"),
    [
        ({"weapons": gun(12)}, Threat("none", True), 12),
        ({"weapons": gun(12)}, Threat("normal", True), 18),
        ({"weapons": gun(12)}, Threat("advance", True), 18),
        ({"weapons": gun(12, "Assault")}, Threat("advance", True), 24),
        ({"weapons": gun(12), "effects": [{"kind": "shoot_after_advance"}]}, Threat("advance", True), 24),
        ({"weapons": gun(12), "abilities": ['Scouts 7"']}, Threat("normal", True), 18),
        ({"weapons": gun(12), "abilities": ['Scouts 7"']}, Threat("normal", True, scouts=True), 25),
        ({"weapons": gun(12), "keywords": ["Aircraft"]}, Threat("normal", True), 12),
        ({"weapons": gun(12)}, Threat("none", True, zone=True), 12 + 11 - BASE / 2),
        ({"weapons": gun(12)}, Threat("normal", True, zone=True), 18 + 11 - BASE / 2),
    ],
)
def test_how_far_a_shot_reaches(keys, threat, inches):
    position = table(b((59, 22), **keys), zones={"defender": box(48, 0, 60, 44)})
    assert longest_shot(position, threat) == pytest.approx(inches, abs=0.12)


def test_passengers_shoot_from_three_inches_beyond_a_transport_that_has_moved():
    truck = unit("truck", "defender", (57, 22), base="127", profile={"M": 12}, keywords=["Vehicle"])
    position = table(truck, b((0, 0), place="embarked", aboard="truck", weapons=gun(12), **INFANTRY))
    front = 57 - 2.5 - 12 - 3
    assert longest_shot(position, Threat("normal", True)) == pytest.approx(
        59 - BASE / 2 - front + 12, abs=0.12
    )
    assert not ruling(position, (50, 22), Threat("none", True)).exposed


@pytest.mark.parametrize(
    ("keywords", "seen"), [(["Infantry"], True), (["Vehicle"], False), (["Vehicle", "Fly"], True)]
)
def test_only_some_get_through_a_wall(keywords, seen):
    position = table(b((32, 22), keywords=keywords), features=[piece("wall", 30, 0, 30.5, 44, height=9)])
    assert not ruling(position, (10, 22), Threat()).exposed
    assert ruling(position, (10, 22), MOVED).exposed == seen


def test_infantry_climbs_to_look_over_a_wall():
    terrain = {"features": [piece("wall", 20, 0, 20.5, 44, height=2)], "floors": [floor(28, 18, 33, 26)]}
    (found,) = ruling(table(b((30, 22), **INFANTRY), **terrain), (10, 22), MOVED).sightings
    assert found.observer.elevation == 3
    assert not ruling(table(b((30, 22), keywords=["Vehicle"]), **terrain), (10, 22), MOVED).exposed


@pytest.mark.parametrize(("x", "seen"), [(36.55, True), (36.7, False)])
def test_a_toe_in_an_area_opens_it(x, seen):
    assert ruling(table(b((x, 22)), areas=[piece("wood", 20, 0, 30, 44)]), (10, 22), MOVED).exposed == seen


def test_the_margin_and_its_doubt():
    position = table(b((40, 22)), areas=[piece("ruin", 10, 10, 30, 34)])
    edge = 40 - BASE - 15

    def at(x, threat=Threat()):  # noqa: B008
        return exposure_at(position, TROOPER, TROOPER.living[0], (x, 22), threat)

    assert (at(edge - 0.45).headline, at(edge - 0.45).doubt) == ('Safe by 0.4"', "")
    assert at(edge - 0.2).doubt == 'a shift of under 0.25" changes it'
    assert at(edge + 0.65).headline == 'Seen by 1 unit, 0.6" from safety'
    assert at(edge - 5).margin == math.inf
    assert at(edge - 5, Threat(fired=True)).exposed


def test_one_seen_model_exposes_its_unit():
    sergeant = {"at": [10, 31], "name": "Sergeant"}
    position = table(a((10, 27), (10, 29), sergeant), b((40, 29)), areas=[piece("ruin", 12, 10, 18, 30)])
    found = unit_exposure(position, position.unit("a"), Threat())
    assert (found.exposed, found.culprit, found.seen) == (True, "Sergeant", ("a.2",))


def test_the_model_that_is_seen_and_the_one_in_range_may_differ():
    wall = [piece("wall", 22, 21, 22.5, 23)]
    position = table(a((21, 22), (18, 26)), b((34, 22), weapons=gun(12)), features=wall)
    assert unit_exposure(position, position.unit("a"), Threat(shot=True)).seen == ("a.1",)


def test_indirect_fire_is_shown_apart():
    position = table(b((40, 22), weapons=gun(30, "Indirect Fire")), areas=[piece("wood", 20, 0, 30, 44)])
    found, shaded = ruling(position, (15, 22), Threat(shot=True)), map_of(position, Threat(shot=True))
    assert (found.exposed, len(found.indirect)) == (False, 1)
    assert [len(ruling(position, (x, 22), Threat(shot=True)).indirect) for x in (8.5, 9)] == [0, 1]
    assert not shaded.counts[shaded.grid.nearest((15, 22))]


def map_of(position, threat, mine=TROOPER, damage=False):
    grid, enemies = Grid.over((0, 0, 60, 44), 0.25), vantages(position, [mine], threat)
    everywhere = np.ones(grid.shape, dtype=bool)
    return exposure_map(position.terrain, enemies, mine, mine.living[0], threat, grid, everywhere, damage)


def test_expected_damage_counts_cover_and_range():
    crater = piece("crater", 25, 10, 30, 15, category="exposed")
    position = table(
        a((1, 1), profile={"W": 9, "Sv": 7}, **INFANTRY), b((40, 22), weapons=gun(24)), areas=[crater]
    )
    shaded = map_of(position, Threat(shot=True), position.unit("a"), damage=True)
    found = [shaded.wounds[shaded.grid.nearest(spot)] for spot in ((28, 30), (28, 12), (5, 22))]
    assert found == pytest.approx([6 * 4 / 6 / 2, 6 * 3 / 6 / 2, 0])


def test_a_barricade_gives_cover_only_against_an_enemy_that_stays():
    hedge = piece("hedge", 29, 0, 29.2, 44, category="light", height=1)
    position = table(a((1, 1), profile={"W": 9, "Sv": 7}), b((40, 22), weapons=gun(24)), features=[hedge])
    for move, wounds in (("none", 1.5), ("normal", 2)):
        shaded = map_of(position, Threat(move, True), position.unit("a"), damage=True)
        assert shaded.wounds[shaded.grid.nearest((28, 22))] == pytest.approx(wounds)


def test_an_enemy_that_need_not_advance_fires_all_its_guns():
    position = table(a((1, 1), profile={"W": 9, "Sv": 7}), b((40, 22), weapons=gun(24, "Assault") + gun(18)))
    shaded = map_of(position, Threat("advance", True), position.unit("a"), damage=True)
    # Each gun has 6 shots, which hit on 3 and wound on 4.
    assert [shaded.wounds[shaded.grid.nearest((x, 22))] for x in (20, 6)] == pytest.approx([4, 2])


def test_an_enemy_with_no_zone_starts_where_it_stands():
    assert ruling(table(b((40, 22))), (10, 22), Threat(zone=True)).exposed


def test_an_answer_says_what_it_left_out():
    position = table(a((1, 1), estimated=["height"]), b((40, 22), place="reserves", name="Drop troops"))
    notes = " ".join(left_out(position, position.unit("a"), MOVED))
    assert all(words in notes for words in ("Not counted: Drop troops", "model heights"))


@pytest.fixture(scope="module")
def layout():
    squad = b((44, 14), (45.5, 14), (44, 15.5), **INFANTRY)
    tank = unit(
        "tank", "defender", (55, 41), base="hull 117x76", height=3.2, profile={"M": 8}, keywords=["Vehicle"]
    )
    return replace(table(squad, tank), terrain=layout_terrain("bm-purge-vs-recon-02"))


def random_spots(count, seed):
    rng = random.Random(seed)
    return [(rng.uniform(0, 60), rng.uniform(0, 44)) for _ in range(count)]


@pytest.mark.parametrize(("threat", "mine", "count"), [(Threat(), WALKER, 1000), (MOVED, TROOPER, 300)])
def test_the_map_agrees_with_the_ruling(layout, threat, mine, count):
    safe, spots = shading(layout, mine, mine.living[0], threat).safe, random_spots(count, 1)
    models = [replace(mine.living[0], id=str(n), at=spot) for n, spot in enumerate(spots)]
    models = [model for model in models if not standing(layout.terrain, mine, model)]
    seen = set(sightings(layout, mine, threat, models).seen)
    assert 0.2 < len(seen) / len(models) < 0.85
    gaps = {model.id: safe.distance(shapely.Point(model.at)) for model in models}
    assert all(gaps[each] > 0 for each in seen)
    assert max(gap for each, gap in gaps.items() if each not in seen) <= 0.1


@pytest.mark.parametrize("allow, exposed", [("ignore_lone_operative", True), ("stay_hidden", False)])
def test_a_lone_operative_is_not_safe_from_a_shooter_that_ignores_it(allow, exposed):
    position = table(a((10, 22), abilities=["Lone Operative"], **INFANTRY), b((45, 22), weapons=gun(48)))
    position = with_rule(position, position.army("defender")[0].id, effects={"allow": allow})
    mine = position.army("attacker")[0]
    assert ruling(position, (10, 22), MOVED, mine).exposed == exposed
    assert shapely.intersects_xy(shading(position, mine, mine.living[0], MOVED).safe, 10, 22) != exposed
