import math
import random
from itertools import combinations

import pytest
from msgspec.structs import replace

from geometry.formations import form
from geometry.shapes import MM, Shape
from rules.core.pieces import Pose
from rules.w40k.ruleset import RULESET
from rules.w40k.rulings.coherency import coherent, links
from rules.w40k.rulings.moves.settling import filling, settled
from tests.support.tables import BASE, box, table, unit

WALL = {"id": "wall", "outline": box(20, 10, 20.5, 30), "height": 5}
ZONES = {"attacker": box(0, 0, 12, 44), "defender": box(48, 0, 60, 44)}


def squad(count, **keys):
    spots = [(3 + 1.4 * (i % 5), 3 + 1.4 * (i // 5)) for i in range(count)]
    return unit("squad", "attacker", *spots, keywords=["Infantry"], **keys)


def moved(position, by, name="squad"):
    return {m.id: Pose((m.at[0] + by[0], m.at[1] + by[1]), m.facing) for m in position.unit(name).living}


def faults(position, poses):
    after = position.placed(poses)
    return [each.rule for each in RULESET.violations(after, [each.id for each in after.units])]


def test_a_model_in_a_wall_slides_to_its_nearer_face_and_the_rest_stay():
    position = table(unit("squad", "attacker", (5, 5), (5, 7), (3, 6)), features=[WALL])
    put = {"squad.0": Pose((20.1, 15)), "squad.1": Pose((19, 17)), "squad.2": Pose((17.5, 16))}
    found = settled(position, put)
    assert found["squad.0"].at == pytest.approx((20 - BASE / 2, 15), abs=0.03)
    assert [found[name] for name in ("squad.1", "squad.2")] == [put["squad.1"], put["squad.2"]]


@pytest.mark.parametrize(
    ("count", "base"), [(5, "40"), (10, "32"), (20, "28"), (3, "75x42"), (1, "hull 150x100")]
)
def test_a_unit_dropped_anywhere_on_a_layout_stands_legally(count, base):
    spots = [(3 + 3.2 * (i % 2), 3 + 2 * (i // 2)) for i in range(count)] if count < 5 else []
    made = unit("squad", "attacker", *spots, base=base) if spots else squad(count, base=base)
    position, dice = table(made, layout="bm-take-vs-take-02", turn={"round": 1}), random.Random(count)
    mended = 0
    for _ in range(8):
        put = moved(position, (dice.uniform(3, 48), dice.uniform(3, 34)))
        mended += bool(faults(position, put))
        assert faults(position, settled(position, put)) == []
    assert mended


def test_one_model_leaves_a_mates_base_but_may_be_taken_out_of_coherency():
    position = table(squad(3))
    for name, onto in (("squad.0", (5.9, 3.2)), ("squad.2", (3.1, 3.2))):
        assert "03.01" not in faults(position, settled(position, {name: Pose(onto)}))
    assert settled(position, {"squad.0": Pose((30, 30))}) == {"squad.0": Pose((30, 30))}


def test_a_model_may_settle_against_an_enemy():
    position = table(squad(1), unit("foe", "defender", (30, 20)))
    at = settled(position, {"squad.0": Pose((29.5, 20))})["squad.0"].at
    assert [math.dist(at, x) for x in ((30, 20), (29.5, 20))] == pytest.approx([BASE, BASE - 0.5], abs=0.03)


def test_a_toe_over_the_line_is_drawn_back_but_a_unit_in_mid_table_is_left_there():
    position = table(squad(5), zones=ZONES)
    assert max(p.at[0] for p in settled(position, moved(position, (3.5, 9))).values()) <= 12 - BASE / 2
    assert settled(position, out := moved(position, (25, 9))) == out


def test_a_model_in_mid_table_is_a_fault_only_while_its_side_is_deploying():
    home = [unit(name, "attacker", (5, y)) for name, y in (("a", 20), ("b", 30))]
    lone, army = table(squad(1), zones=ZONES), table(squad(1), *home, zones=ZONES)
    out = {"squad.0": Pose((30, 20))}
    assert (faults(lone, out), faults(army, out)) == ([], ["03.02"])
    assert faults(replace(lone, turn=replace(lone.turn, deploying=True)), out) == ["03.02"]
    assert faults(replace(army, turn=replace(army.turn, deploying=False)), out) == []


@pytest.mark.parametrize(("count", "up"), [(4, 4), (10, 6)])
def test_a_floor_is_filled_and_the_rest_stand_below(count, up):
    # Three 32 mm bases by two need 3.78" by 2.52".
    position = table(squad(count), floors=[{"outline": box(20, 20, 23.9, 22.6), "height": 3}])
    poses = filling(position, position.unit("squad"), 3, (21, 21))
    assert sorted(pose.elevation for pose in poses.values()) == [0] * (count - up) + [3] * up
    assert faults(position, poses) == []


def test_those_below_stand_on_the_floors_side_of_its_wall():
    floors = [{"outline": box(20.5, 20, 22, 21.5), "height": 3}]
    position = table(squad(9), floors=floors, features=[WALL])
    poses = filling(position, position.unit("squad"), 3, (21, 21))
    assert [pose.at[0] > 20.5 for pose in poses.values()] == [True] * 9 and faults(position, poses) == []


def test_a_vehicle_fills_no_floor():
    floors = [{"outline": box(20, 20, 30, 30), "height": 3}]
    position = table(unit("squad", "attacker", (5, 5), keywords=["Vehicle"]), floors=floors)
    assert filling(position, position.unit("squad"), 3, (21, 21)) == {}


def test_the_links_show_the_gap_that_is_too_long():
    broken = links(table(unit("u", "attacker", (5, 5), (8, 5), (12, 5))).unit("u"))
    assert [link.fault for link in broken] == ["", f'{4 - BASE:.2f}" apart, over 2"']
    assert broken[1].tape.start == pytest.approx((8 + BASE / 2, 5))
    long = links(table(unit("u", "attacker", *[(5 + 3 * i, 5) for i in range(5)])).unit("u"))
    assert [link.fault for link in long if link.fault] == [f'{12 - BASE:.2f}" apart, over 9"']


@pytest.mark.parametrize("formation", ["line", "block", "ring"])
@pytest.mark.parametrize(("count", "mm"), [(3, 32), (5, 32), (10, 32), (20, 28), (20, 32), (6, 60)])
def test_a_spread_formation_is_legal_and_a_line_is_as_wide_as_any_can_be(formation, count, mm):
    spots = form([Shape.round(mm * MM)] * count, (20, 20), (32, 20), formation, 1.99, 8.99)
    position = table(unit("u", "attacker", *[spot.at for spot in spots], base=str(mm)))
    assert coherent(position.unit("u")) and not RULESET.violations(position, ["u"])
    widest = max(math.dist(a.at, b.at) for a, b in combinations(spots, 2)) - mm * MM
    if formation == "line":
        assert widest == pytest.approx(min(9, 2 * (count - 1) + (count - 2) * mm * MM), abs=0.04)
