"""Range, coherency, placement and objectives, and the words and doubts that they come with."""

import math

import pytest
from msgspec.structs import replace

from rules.w40k.rulings.coherency import coherency, coherent
from rules.w40k.rulings.objectives import control
from rules.w40k.rulings.placement import placement
from rules.w40k.rulings.ranges import distance, engaged, engaged_with, nearest_enemy, vertical
from rules.w40k.rulings.standing import unit_rulings
from rules.w40k.state.turn import Agenda, Hold, Turn
from tests.rules.w40k.rulings.pieces import a, b, floor, piece, upstairs
from tests.support.tables import BASE, box, table, unit

ZONES = {"attacker": box(0, 0, 12, 44), "defender": box(48, 0, 60, 44)}
INFANTRY = {"keywords": ["Infantry"]}
OBJECTIVE = [piece("ruin", 20, 15, 30, 25, objective=True)]


def faults(*units, zone=False, **terrain):
    position = table(*units, **terrain)
    return placement(position, position.unit("a"), zone=zone)


def said(subject, *units, **terrain):
    position = table(*units, **terrain)
    return [each for each in unit_rulings(position, position.unit("a")) if each.subject == subject]


def models(*units):
    return [each.living[0] for each in table(*units).units]


def test_range_from_a_hull_has_round_corners():
    tank, spot = models(a((10, 10), base="hull 152.4x101.6"), b((16, 15)))
    assert distance(tank, spot) == pytest.approx(math.hypot(3, 3) - BASE / 2)
    assert distance(tank, spot) == pytest.approx(3.61, abs=0.005)


def test_distance_counts_height():
    assert distance(*models(a((10, 10)), b(upstairs(14 + BASE, 10)))) == pytest.approx(5)


def test_a_frame_model_is_measured_from_all_of_it():
    skimmer, other = models(
        a((10, 10), silhouette="hull 152.4x50", height=4, keywords=["Frame"]), b(upstairs(20, 10, 6))
    )
    assert vertical(skimmer, other) == 2
    assert distance(skimmer, other) == pytest.approx(math.hypot(7 - BASE / 2, 2))


@pytest.mark.parametrize("enemy", [(22.01 + BASE, 20), upstairs(21, 20, 5.01)])
def test_just_outside_engagement_range(enemy):
    assert not engaged(*table(a((20, 20)), b(enemy)).units)


def test_friends_and_reserves_engage_nobody():
    position = table(a((20, 20)), unit("c", "attacker", (22, 20)), b((20, 22), place="reserves"))
    assert engaged_with(position, position.unit("a")) == ()


def test_the_nearest_enemy_is_found_by_its_models_not_its_spread():
    position = table(a((20, 20)), b((10, 10), (30, 30)), unit("c", "defender", (20, 28)))
    enemy, inches = nearest_enemy(position, position.unit("a"))
    assert (enemy.id, inches) == ("c", pytest.approx(8 - BASE))


def test_an_attached_leader_links_its_unit():
    parts = [{"name": "Troopers"}, {"name": "Captain", "role": "leader"}]
    assert coherent(table(a((10, 20), (16, 20), {"at": [13, 20], "part": 1}, parts=parts)).units[0])


def test_coherency_names_the_straggler_and_how_far_out_it_is():
    (fault,) = coherency(table(a((10, 20), (11.5, 20), (15 + BASE, 20))).units[0])
    assert (fault.rule, fault.models, fault.over) == ("03.03", ("a.2",), pytest.approx(1.5))


def test_coherency_reaches_five_inches_up_to_every_model():
    assert not coherent(table(a((10, 20), upstairs(11.5, 20), upstairs(13, 20, 6))).units[0])


@pytest.mark.parametrize(("facing", "over"), [(90, None), (0, 9.5 + 85 / 25.4 - 12)])
def test_deployment_judges_the_whole_oval(facing, over):
    found = faults(a({"at": [9.5, 20], "facing": facing}, base="170x109"), zone=True, zones=ZONES)
    assert [each.over for each in found] == ([] if over is None else [pytest.approx(over, abs=0.002)])


@pytest.mark.parametrize(
    ("x", "enemy", "rules"),
    [(30, 55, []), (40 - BASE / 2, 59, ["24.20"]), (30, 38 + BASE, ["24.20"]), (5, 10, [])],
)
def test_infiltrators_keep_more_than_8_from_the_enemy_and_its_zone(x, enemy, rules):
    found = faults(a((x, 20), abilities=["Infiltrators"]), b((enemy, 20)), zone=True, zones=ZONES)
    assert [each.rule for each in found] == rules


def test_a_base_too_large_for_its_zone_stands_against_its_table_edge():
    narrow = {"attacker": box(0, 0, 4, 44)}
    assert not faults(a((2.5, 20), base="127"), zone=True, zones=narrow)
    assert faults(a((2.7, 20), base="127"), zone=True, zones=narrow)


@pytest.mark.parametrize(
    ("units", "text"),
    [
        ([a((BASE / 2, 20))], None),
        ([a((0.5, 20))], "Over the table's edge"),
        ([a((10, 20)), b((10 + BASE, 20))], None),
        ([a((10, 20)), b((11, 20))], "On top of b"),
        ([a((20 - BASE / 2, 20))], None),
        ([a((19.5, 20))], "Partway through a wall"),
        ([a(upstairs(23, 20), **INFANTRY), b((23, 20))], None),
        ([a(upstairs(25.8, 20), **INFANTRY)], "The base overhangs its floor"),
        ([a(upstairs(40, 20), **INFANTRY)], 'Nothing to stand on 3" up'),
        ([a(upstairs(23, 20), keywords=["Vehicle"])], "Only infantry"),
        ([a((23, 20), height=4)], 'Too tall to stand under the 3" floor'),
    ],
)
def test_placement(units, text):
    found = faults(
        *units, features=[piece("wall", 20, 15, 20.5, 25, height=5)], floors=[floor(20, 15, 26, 25)]
    )
    assert [each.text[: len(text or "")] for each in found] == ([text] if text else [])


@pytest.mark.parametrize(
    ("spot", "level"), [((33 + (40 / 25.4 + BASE) / 2, 20), 1), ((34.5, 20), 0), (upstairs(30, 20, 5.1), 0)]
)
def test_a_marker_reaches_3_across_and_5_up(spot, level):
    assert control(table(a(spot), markers=[{"id": "m", "at": [30, 20]}]))["m"].attacker == level


@pytest.mark.parametrize(
    ("enemies", "secured", "holder"), [(1, False, None), (1, True, "attacker"), (2, True, "defender")]
)
def test_a_tie_leaves_an_objective_only_to_one_who_has_secured_it(enemies, secured, holder):
    position = table(a((22, 17)), b(*[(28, 17), (28, 19)][:enemies]), areas=OBJECTIVE)
    held = replace(position, turn=Turn(holds=(Hold("ruin", "attacker", secured),)))
    assert control(held)["ruin"].side == holder


@pytest.mark.parametrize(
    ("gap", "doubt"),
    [(1.5, ""), (1.9, '0.1" from leaving engagement range'), (2.1, '0.1" from being engaged'), (2.3, "")],
)
def test_engagement_near_its_limit_is_doubted(gap, doubt):
    assert "".join(each.doubt for each in said("Engagement", a((20, 20)), b((20 + gap + BASE, 20)))) == doubt


@pytest.mark.parametrize(
    ("gap", "fault", "doubt"),
    [(1.5, False, ""), (1.9, False, '0.1" from breaking coherency'), (2.1, True, "")],
)
def test_coherency_near_its_limit_is_doubted(gap, fault, doubt):
    (ruling,) = said("Coherency", a((20, 20), (20 + gap + BASE, 20)))
    assert (ruling.rule, ruling.broken, ruling.doubt) == ("03.03", fault, doubt)
    assert ruling.text.endswith('by 0.10"') == fault


@pytest.mark.parametrize(
    ("x", "estimated", "doubted"),
    [(11.3, ["base"], True), (11.3, [], False), (11.2, ["base"], False), (BASE / 2, ["base"], False)],
)
def test_deployment_at_the_front_of_the_zone_is_doubted_if_a_larger_base_would_not_fit(x, estimated, doubted):
    (ruling,) = said("Placement", a((x, 20), estimated=estimated), zones=ZONES)
    assert (ruling.broken, bool(ruling.doubt)) == (False, doubted)


@pytest.mark.parametrize(("other", "doubt"), [(25, '0.13" from a model leaving its area'), (33, "")])
def test_a_toe_in_an_area_is_doubted_only_if_the_unit_hides_by_it(other, doubt):
    assert said("Hidden", a((30.5, 20), (other, 20), **INFANTRY), areas=OBJECTIVE)[0].doubt == doubt


def test_a_toe_on_an_objective_is_doubted():
    (toe,) = said("Objective", a((30.5, 20)), areas=OBJECTIVE)
    assert str(toe) == 'Adds 1 OC to ruin: its side holds it, 1 to 0 (14.02); 0.13" from being out of range'
    assert not said("Objective", a((25, 20)), areas=OBJECTIVE)[0].doubt
    assert said("Objective", a((30.7, 20)), areas=OBJECTIVE)[0].text == "Just out of range of ruin"


def test_hidden_is_explained():
    partly = said("Hidden", a((29, 20), (32, 20), **INFANTRY), areas=OBJECTIVE)[0]
    assert partly.text == '1 of 2 models are Hidden beyond 15", but one seen model exposes the unit'
    assert "has fired" in said("Hidden", a((29, 20), fired=True, **INFANTRY), areas=OBJECTIVE)[0].text


def test_a_unit_that_scouted_out_of_its_zone_under_the_engine_is_not_misdeployed():
    by_hand = table(a((20, 20)), zones={"attacker": box(0, 0, 12, 44)}, turn={"deploying": True})
    refereed = replace(by_hand, agenda=Agenda(version=1))
    broken = [[each.rule for each in unit_rulings(p, p.units[0]) if each.broken] for p in (by_hand, refereed)]
    assert broken == [["03.02"], []]
