"""My models keep arrivals away. They wait in reserves with Deep Strike, and arrive in round 2."""

import pytest
import shapely
from msgspec.structs import replace

from rules.core.pieces import Pose
from rules.core.stored import BySide
from rules.w40k.analysis.deployment.aims import Aims
from rules.w40k.analysis.deployment.report import checklist_report
from rules.w40k.analysis.deployment.verdict import shots_at
from rules.w40k.analysis.exposure.maps import shading
from rules.w40k.analysis.exposure.sightings import exposure_at, sightings
from rules.w40k.analysis.exposure.threat import USUAL
from rules.w40k.analysis.threats.charges import charge_chances
from rules.w40k.analysis.threats.landings import landings, lone_base
from rules.w40k.rulings.moves.check import check_move
from rules.w40k.rulings.moves.spec import Move, make_move
from rules.w40k.rulings.ranges import distances
from tests.support.assuming import assuming
from tests.support.kernels import kernels  # noqa: F401
from tests.support.referee import RIFLE, ours, theirs
from tests.support.ruled import at_turn, with_army_rule, with_rule
from tests.support.tables import BASE, box, table

pytestmark = pytest.mark.usefixtures("kernels")
MY_MOVE = {"round": 2, "side": "attacker", "phase": "movement"}
ZONES = {"attacker": box(0, 0, 20, 2), "defender": box(45, 0, 60, 2)}


def corridor(ahead=None, inches=12, *others, **keys):
    """A strip of table with us at one end. A screen stands so far `ahead`, so they land 8" beyond that."""
    screen = [ours("screen", (1 + ahead, 1))] if ahead else []
    keys = {
        "place": "reserves",
        "abilities": ["Deep Strike"],
        "weapons": [{**RIFLE, "range": inches}],
        **keys,
    }
    units = ours("us", (1, 1)), *screen, theirs("them", (50, 1), **keys), *others
    return table(*units, table=[60, 2], turn=MY_MOVE, zones=ZONES)


def witness(position):
    return shots_at(position, "us", Aims(), ["them"]).get("them")


def checked(position):
    return checklist_report(position, "attacker", Aims()).data["units"]["us"]


def throws(position, **assumed):
    chances = charge_chances(position, position.unit("us"), assuming(position, **assumed))
    return round(36 * chances.get("them", 0), 6)


@pytest.mark.parametrize(
    ("ahead", "verdict", "charge"),
    [(None, "exposed", 10), (2.5, "exposed", 3), (4.1, "at_risk", 0), (5, "safe", 0)],
)
def test_a_screen_keeps_their_guns_and_their_charge_off(ahead, verdict, charge):
    found = checked(corridor(ahead))
    assert (found["verdict"], found["charge"].get("them", 0)) == (verdict, round(charge / 36, 4))


def test_the_margin_allows_for_a_screen_that_stands_elsewhere():
    assert 0.25 <= checked(corridor(5))["margin"] <= 1


def test_each_unit_keeps_its_own_distance():
    found = checked(with_rule(corridor(4.5), "them", effects={"arrival": 6}))
    assert (found["shot_by"], found["charge"]) == (["them"], {"them": round(3 / 36, 4)})


def test_a_unit_that_denies_twelve_inches_is_neither_charged_nor_shot_from_twelve():
    found = checked(with_rule(corridor(inches=11), "us", effects={"denial": 12}))
    assert (found["shot_by"], found["charge"], found["verdict"]) == ([], {}, "safe")


def test_denial_counts_only_if_it_holds_as_they_arrive():
    assert throws(with_rule(corridor(), "us", phase="your_turn", effects={"denial": 12})) == 10


@pytest.mark.parametrize(("phase", "shot"), [("movement", True), ("end", False)])
def test_a_screen_that_may_die_in_a_fight_first_does_not_count(phase, shot):
    brawler = theirs("brawler", (6 + BASE + 1, 1), profile={"M": 0})
    assert ("them" in checked(at_turn(corridor(5, 12, brawler), phase=phase))["shot_by"]) == shot


@pytest.mark.parametrize(("phase", "shot_by"), [("movement", []), ("shooting", ["them"])])
def test_no_screen_counts_if_they_shoot_before_they_next_arrive(phase, shot_by):
    assert checked(at_turn(corridor(5), side="defender", phase=phase))["shot_by"] == shot_by


def test_passengers_keep_their_transports_distance():
    pod = {
        "place": "reserves",
        "abilities": ["Deep Strike"],
        "keywords": ["Vehicle"],
        "capacity": {"space": 5},
    }
    found = [corridor(ahead, 12, theirs("pod", **pod), place="embarked", aboard="pod") for ahead in (3.5, 5)]
    assert [checked(each)["shot_by"] for each in found] == [["them"], []]


def test_rapid_ingress_lands_beyond_the_screen_and_then_moves():
    position = at_turn(corridor(4.5), cp=BySide(0, 1))
    (spend,) = checked(position)["if_they_spend"]
    # 12.5" less 6" on foot needs a 7.
    assert (spend["name"], spend["shot_by"], spend["charge"]) == ("Rapid Ingress", ["them"], {"them": 0.5833})
    assert landings(position, position.unit("them"), 2).rapid["us"] == pytest.approx(21 / 36)


def test_rapid_ingress_has_no_closer_arrival_that_belongs_to_their_own_turn():
    position = with_rule(
        at_turn(corridor(4.5), cp=BySide(0, 1)), "them", phase="your_movement", effects={"arrival": 6}
    )
    assert throws(position, spends=("Rapid Ingress (1 CP)",)) == 21
    assert landings(position, position.unit("them"), 2).rapid["us"] == pytest.approx(21 / 36)


@pytest.mark.parametrize("turn", [{"round": 1, "first": "defender"}, {"phase": "shooting"}])
def test_rapid_ingress_needs_a_movement_phase_of_mine_from_round_two(turn):
    position = at_turn(corridor(), **turn)
    found = landings(position, position.unit("them"), 2)
    assert (found.rapid, found.charges) == ({}, {"us": pytest.approx(10 / 36)})


def _charges_everywhere(position):
    """By the checklist, the reserves map for the unit, and that for any one model."""
    maps = (
        landings(position, each, 2, True) for each in (position.unit("them"), lone_base("defender", "32"))
    )
    return {throws(position), *(round(36 * each.charges["us"], 6) for each in maps)}


@pytest.mark.parametrize(("zone", "charge"), [("wholly_in_your_zone", 10), ("wholly_in_enemy_zone", 21)])
def test_a_closer_arrival_in_a_zone_holds_only_there(zone, charge):
    position = with_rule(corridor(), "them", effects={"arrival": 6, "where": {"state": zone}})
    assert _charges_everywhere(position) == {charge}


@pytest.mark.parametrize(("x", "charge"), [(20, 21), (24, 10)])
def test_a_closer_arrival_at_marked_units_holds_at_those_that_an_aura_could_reach(x, charge):
    # He may advance 12", and his aura reaches 8" from there.
    position = corridor(None, 12, theirs("bearer", (x, 1)))
    position = with_rule(position, "bearer", to="enemies", among={"within": 8}, effects={"mark": "Sick"})
    position = with_rule(
        position, "them", effects={"arrival": 6, "where": {"near_enemy": {"marked": "Sick"}}}
    )
    assert _charges_everywhere(position) == {charge}
    assert landings(position, position.unit("them"), 2).inches == (6 if charge == 21 else 8)


def test_a_mark_that_they_may_yet_give_opens_a_closer_arrival():
    position = with_rule(
        corridor(), "them", effects={"arrival": 6, "where": {"near_enemy": {"marked": "Sick"}}}
    )
    pick = {
        "at": "start",
        "phase": "your_command",
        "to": "enemy",
        "until": "turn",
        "effects": {"mark": "Sick"},
    }
    assert [throws(each) for each in (position, with_army_rule(position, "defender", **pick))] == [10, 21]


@pytest.mark.parametrize(
    ("keys", "x", "charge"), [({}, 25, 21), ({}, 30, 10), ({"place": "reserves"}, 30, 21)]
)
def test_a_closer_arrival_near_a_friend_lets_that_friend_move_first(keys, x, charge):
    position = corridor(None, 12, theirs("lord", (x, 1), keywords=["Infantry", "Lord"], **keys))
    where = {"near_friend": {"has": "Lord", "within": 6}}
    assert _charges_everywhere(with_rule(position, "them", effects={"arrival": 6, "where": where})) == {
        charge
    }


def test_the_witness_of_an_arrival_is_a_legal_set_up():
    position = corridor(2.5)
    found = witness(position)
    (leg,) = found.legs
    assert not found.undecided and not check_move(
        position, position.unit("them"), leg.move, {leg.model: leg.path}
    )
    assert 10.5 < distances([found.observer], position.unit("us").living).min() <= 12
    assert witness(corridor(5)) is None


def test_an_arrival_that_needs_a_screen_dead_is_not_drawn():
    found = witness(at_turn(corridor(5), side="defender", phase="shooting"))
    assert found.undecided and not found.legs


@pytest.mark.parametrize(("inches", "exposed"), [(7, False), (9, True)])
def test_a_model_that_is_tried_elsewhere_keeps_them_from_itself(inches, exposed):
    position = corridor(5, inches)
    unit = position.unit("us")
    ruled = exposure_at(position, unit, unit.living[0], (30, 1), USUAL)
    assert ruled.exposed == exposed and all(each.inches > 8 and each.legs for each in ruled.sightings)
    assert shading(position, unit, unit.living[0], USUAL).safe.is_empty == exposed


def test_the_map_takes_no_credit_for_where_the_unit_stands_now():
    position = corridor(5)
    unit = position.unit("us")
    assert shading(position, unit, unit.living[0], replace(USUAL, move="advance")).safe.is_empty


def yard(depth, **keys):
    """The table's first 14" are walled off, so only an arrival within them sees in."""
    them = theirs("them", place="reserves", abilities=["Deep Strike"], weapons=[RIFLE], **keys)
    wall = {"id": "wall", "outline": box(14, 0, 15, depth), "height": 9, "windows": False}
    return table(ours("us", (1, 1)), them, table=[20, depth], turn=MY_MOVE, features=[wall])


def mapped(position):
    unit = position.unit("us")
    return shading(position, unit, unit.living[0], USUAL).safe


def test_the_map_keeps_an_arrival_its_distance_from_the_mapped_model():
    left, _, right, _ = (mapped(yard(2)) & shapely.LineString([(0, 1), (14, 1)])).bounds
    # They stand in a corner, with their centre over 8" and a base's width from mine.
    along = ((8 + BASE) ** 2 - (1 - BASE / 2) ** 2) ** 0.5
    assert 0 <= left - (14 - BASE / 2 - along) <= 0.1
    assert 0 <= BASE / 2 + along - right <= 0.1


def test_a_hull_keeps_its_distance_on_the_map_as_it_does_in_the_ruling():
    position = yard(4, base="hull 90x30", keywords=["Vehicle"])
    left, _, right, _ = (mapped(position) & shapely.LineString([(0, 2), (14, 2)])).bounds
    unit = position.unit("us")
    spots = (replace(unit.living[0], at=(x, 2)) for x in (left - 0.1, left, right, right + 0.1))
    assert [sightings(position, unit, USUAL, [each]).exposed for each in spots] == [True, False, False, True]


def test_a_long_hull_lands_side_on_and_then_turns_to_come_nearer():
    keys = {"base": "hull 150x50", "keywords": ["Vehicle"], "profile": {"M": 2}, "abilities": ["Deep Strike"]}
    them = theirs("them", place="reserves", weapons=[{**RIFLE, "range": 5}], **keys)
    start = position = at_turn(table(ours("us", (5, 10)), them, turn=MY_MOVE), cp=BySide(0, 1))
    x, model = 5 + BASE / 2 + 8.01 + 25 / 25.4, position.unit("them").living[0].id
    for move, path in (
        (Move("ingress"), (Pose((x, 10), 90),)),
        (Move("normal"), (Pose((x - 2, 10), 90), Pose((x - 2, 10), 18.43))),
    ):
        assert not check_move(position, position.unit("them"), move, {model: path})
        position = make_move(position, position.unit("them"), move, {model: path})
    assert distances(position.unit("them").living, position.unit("us").living).min() < 4
    (spend,) = checked(start)["if_they_spend"]
    # With a corner pointing at us a little under 4" is left, which needs a 4.
    assert (spend["shot_by"], spend["charge"]) == (["them"], {"them": round(33 / 36, 4)})
