import math

import pytest

from rules.core.stored import InputError
from rules.w40k.analysis.fairness import fairness
from tests.support.tables import BASE, box, table

ZONES = {"attacker": box(0, 22, 20, 30), "defender": box(0, 0, 20, 8)}
KNIGHT = 109 / 25.4


def report(**keys):
    found = fairness(table(**{"table": [20, 30], "zones": ZONES, **keys}).terrain)
    return found, found.sides["attacker"], found.sides["defender"]


def wall(*corners, height=10):
    return {"id": f"wall-{corners[0]:.0f}", "outline": box(*corners), "height": height}


def test_a_bare_table_hides_nothing_and_its_longest_lane_runs_corner_to_corner():
    found, mine, theirs = report()
    assert found.verdict == "Even for both sides"
    assert (mine.infantry.share, mine.tank.share, theirs.infantry.share) == (0, 0, 0)
    assert mine.longest == theirs.longest == pytest.approx(math.hypot(18, 28) - BASE)
    assert (mine.lanes[0].ends[0][1], theirs.lanes[0].ends[0][1]) == (29, 1)


def test_a_wall_across_a_zone_hides_what_is_behind_it():
    found, mine, theirs = report(features=[wall(0, 25, 20, 25.5)])
    before, behind = 3 - BASE, 4.5 - BASE
    assert mine.infantry.share == pytest.approx(behind / (before + behind), abs=0.03)
    assert mine.tank.share == 1, "a 100 mm base fits only behind it"
    assert mine.infantry.region.bounds[1] > 25.5
    assert theirs.infantry.share == 0
    assert found.verdict == "Favours the attacker: more hiding for infantry and tanks"


def test_infantry_in_an_area_are_hidden_beyond_15_inches_and_a_tank_is_not():
    _, mine, _ = report(areas=[{"id": "area-1", "outline": box(0, 22, 20, 30), "category": "light"}])
    # The enemy's bases come up to y = 8, so a base is Hidden once its front is past y = 23.
    assert mine.infantry.share == pytest.approx((7 - BASE) / (8 - BASE), abs=0.03)
    assert mine.tank.share == 0


def test_an_obscuring_strip_across_the_table_ends_the_lanes():
    _, mine, theirs = report(areas=[{"id": "area-1", "outline": box(0, 10, 20, 12), "category": "dense"}])
    assert (mine.infantry.share, theirs.tank.share) == (1, 1)
    assert mine.longest == pytest.approx(math.hypot(18, 29 - 11) - BASE)
    assert theirs.longest == pytest.approx(math.hypot(18, 11 - 1) - BASE)


def test_objectives_are_measured_until_a_base_is_in_range():
    area = {"id": "area-1", "outline": box(2, 17, 6, 20), "objective": True}
    found, mine, theirs = report(areas=[area], markers=[{"id": "marker-1", "at": [15, 15]}])
    marker = 7 - 3 - 20 / 25.4
    assert mine.objectives == pytest.approx({"A": 2, "B": marker})
    assert theirs.objectives == pytest.approx({"A": 9, "B": marker})
    assert found.verdict == 'Favours the attacker: an objective 5.8" nearer'


@pytest.mark.parametrize(("gap", "height", "stopped"), [(4, 5, True), (4.5, 5, False), (4, 4, False)])
def test_a_knight_is_stopped_by_a_gap_under_its_width_between_walls_over_4_inches(gap, height, stopped):
    walls = [wall(0, 19, 8, 20, height=height), wall(8 + gap, 19, 20, 20, height=height)]
    found, mine, theirs = report(features=walls, markers=[{"id": "marker-1", "at": [10, 11]}])
    assert [each.spare for each in mine.tight] == pytest.approx([gap - KNIGHT] * stopped, abs=1e-3)
    assert (mine.barred, theirs.barred, theirs.tight) == (("A",) * stopped, (), ())
    assert ("room for a Knight" in found.verdict) == stopped


def test_a_table_without_both_zones_says_what_it_lacks():
    with pytest.raises(InputError, match="defender a deployment zone"):
        report(zones={"attacker": ZONES["attacker"]})
