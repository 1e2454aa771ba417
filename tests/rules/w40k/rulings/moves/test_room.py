"""The ruling and the searches agree on where a model may stand, sponsons and all."""

import numpy as np
import pytest
import shapely
from msgspec.structs import replace

from geometry.shapes import MM
from rules.core.pieces import Pose
from rules.core.terrain import polygon
from rules.w40k.analysis.deployment.line_up import deploy_plainly
from rules.w40k.catalogue.editing import groups_of, regrouped
from rules.w40k.rulings.coherency import coherency
from rules.w40k.rulings.moves.draft import MoveDraft
from rules.w40k.rulings.moves.proposals import propose
from rules.w40k.rulings.moves.reach import reach
from rules.w40k.rulings.moves.room import Room, end_violations, oversized
from rules.w40k.rulings.moves.spec import Move, make_move
from rules.w40k.rulings.placement import placement
from tests.rules.w40k.rulings.moves.test_set_ups import aboard, waiting
from tests.support.moves import broken, floor, foe, us, wall
from tests.support.tables import box, table

TANK = {"base": "hull 120x80", "silhouette": "hull 125x115", "height": 3, "kind": "Vehicle", "M": 10}
FRAME = {**TANK, "kind": "Vehicle Frame"}
SKIMMER = {"base": "60", "silhouette": "hull 90x70", "kind": "Vehicle Frame"}
WALL = wall(0, 20, 60, 20.2)
HULL, SPONSON = 40 * MM, 57.5 * MM
"""How far each reaches to the side of the tank's centre."""


@pytest.mark.parametrize(
    ("y", "keys", "feature", "rules"),
    [
        (20 - HULL, {}, {}, ["13.06.01"]),
        (20.01 - SPONSON, {}, {"windows": True}, ["13.06.01"]),
        (20 - SPONSON, {}, {}, []),
        (20 - HULL, {}, {"category": "light"}, []),
        (20 - HULL, {}, {"height": 1}, []),
        (20 - HULL, {"height": 8}, {"windows": True}, []),
        (20 - HULL, {"height": 8}, {"height": 9}, ["13.06.01"]),
    ],
)
def test_no_part_of_a_model_ends_through_a_solid_wall(y, keys, feature, rules):
    assert broken(table(us((30, 12), **TANK | keys), features=[WALL | feature]), "normal", (30, y)) == rules


def test_a_sponson_may_cross_a_wall_on_the_way():
    position = table(us((10, 20 - HULL - 0.01), **TANK), features=[wall(13, 20, 15, 20.2)])
    assert broken(position, "normal", (19, 20 - HULL - 0.01)) == []


def test_reach_proposals_and_drags_stop_the_sponson_at_the_wall():
    position, move = table(us((30, 12), **TANK), features=[WALL]), Move("normal")
    tank = position.unit("us")
    sideways = next(each for each in reach(position, tank, move) if each.facing == 0)
    assert sideways.region.bounds[3] == pytest.approx(20 - SPONSON, abs=0.01)
    draft = MoveDraft(position, tank, move)
    draft.pull({tank.living[0].id: Pose((30, 19))})
    for paths in (draft.paths, propose(position, tank, move, (30, 19))):
        outline = make_move(position, tank, move, paths).unit("us").living[0].outline
        assert 19.4 < outline.ring[:, 1].max() <= 20


def test_a_long_body_on_a_round_base_turns_to_fit_between_walls():
    slot = [wall(0, 0, 28.5, 44), wall(31.5, 0, 60, 44)]
    position = waiting(place="undeployed", zones={}, features=slot, base="60", silhouette="110x60")
    (path,) = propose(position, position.unit("us"), Move("deploy")).values()
    assert path[-1].facing % 180 == 90


def test_a_line_up_keeps_sponsons_out_of_walls():
    walls = [wall(0, y, 12, y + 0.2) for y in (15, 20, 23.8, 28.8)]
    position = deploy_plainly(waiting(place="undeployed", features=walls, **TANK), "attacker")
    tank = position.unit("us")
    assert tank.on_table
    assert not any(
        tank.living[0].outline.core.intersects(polygon(w.outline)) for w in position.terrain.features
    )


@pytest.mark.parametrize(("keys", "depth", "rules"), [(TANK, 12, []), (FRAME, 12, ["03.02"]), (FRAME, 4, [])])
def test_a_frame_model_overhangs_its_zone_only_if_it_must(keys, depth, rules):
    position = waiting(place="undeployed", zones={"attacker": box(0, 0, 60, depth)}, **keys)
    assert broken(position, "deploy", (30, depth - HULL)) == rules


def test_only_a_base_too_large_for_the_band_must_touch_the_edge_and_pay():
    position = waiting(**FRAME | {"base": "hull 230x140", "silhouette": "hull 240x190"})
    assert broken(position, "ingress", (30, 6 - 70 * MM)) == []
    assert broken(position, "ingress", (30, 6.01 - 70 * MM)) == ["20.04"]
    assert not oversized(position, position.unit("us"), Move("ingress"))


def test_a_passenger_too_large_to_fit_is_never_set_up_engaged():
    position = aboard(foe((32, 24)), base="160")
    assert broken(position, "combat_disembark", (33 + 80 * MM, 19)) == []
    assert broken(position, "combat_disembark", (33 + 80 * MM, 22)) == ["18.04"]


@pytest.mark.parametrize("keys", [{}, {"base": "75x42", "abilities": ["Infiltrators"]}, SKIMMER])
@pytest.mark.parametrize("kind", ["normal", "scout", "deploy", "scout_set_up", "ingress", "combat_disembark"])
def test_the_room_holds_what_the_ruling_accepts_and_nothing_else(kind, keys):
    position = aboard(
        foe((36, 20), (37, 22)), features=[wall(5, 10, 28, 10.3), wall(25, 15, 25.3, 40)], **keys
    )
    floors = table(floors=[floor(5, 10, 10, 15, 1.2)]).terrain.floors
    position = replace(position, terrain=replace(position.terrain, floors=floors))
    unit, move = position.unit("us"), Move(kind)
    model = replace(unit.living[0], facing=30.0)
    room = Room(position, unit, move, model)
    points = np.random.default_rng(1).uniform((0, 0), (45, 32), (250, 2))
    afters = (replace(unit, place="table", models=(replace(model, at=(x, y)),)) for x, y in points.tolist())
    legal = np.array([not end_violations(position, unit, move, after) for after in afters])
    for held in (room.holds(points), shapely.intersects_xy(room.region(), *points.T)):
        assert not (held & ~legal).any()
        assert 0 < legal.sum() <= held.sum() + 2


def test_a_wall_is_a_close_call_for_a_sponson_too():
    position = table(us((30, 19.9 - SPONSON), **TANK), features=[WALL])
    (tight,) = placement(position, position.unit("us"), zone=False, slack=0.25)
    assert (tight.rule, tight.over) == ("13.06.01", pytest.approx(0.15))


def test_infantry_may_stand_on_a_light_feature_that_bears_the_base():
    position = table(us((10, 10)), features=[wall(12, 8, 16, 12, 2, "light")])
    assert broken(position, "normal", (13, 10, 0, 2)) == []
    assert 2 in {each.elevation for each in reach(position, position.unit("us"), Move("normal"))}


@pytest.mark.parametrize("mover", [TANK, SKIMMER])
def test_reach_leaves_out_only_the_ground_that_the_walls_bar(mover):
    position = table(us((30, 15), **{**mover, "M": 4}), features=[wall(0, 20, 60, 20.2), wall(0, 40, 60, 41)])
    (square,) = (each for each in reach(position, position.units[0], Move("normal")) if each.facing == 0)
    overhang = SPONSON if mover is TANK else 35 * MM
    assert square.region.bounds == pytest.approx((26, 11, 34, 20 - overhang), abs=0.02)


def test_models_added_by_hand_stand_clear_of_walls_and_other_units():
    position = table(us((10, 19.3)), foe((14, 19.3)), features=[WALL])
    unit = position.units[0]
    grown = regrouped(unit, [replace(group, count=12) for group in groups_of(unit)], position)
    assert len({model.id for model in grown.models}) == 12
    assert grown.models[0] == unit.models[0]
    assert not (*end_violations(position, grown, Move("normal"), grown), *coherency(grown))
