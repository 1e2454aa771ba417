"""What a good player would do, on tables small enough that there is no doubt of it."""

import numpy as np
import pytest
from msgspec.structs import replace

from rules.w40k.analysis.computer.sparring import sparring
from rules.w40k.analysis.evaluation.outlook import Outlook
from rules.w40k.analysis.evaluation.table import Evaluation
from rules.w40k.analysis.evaluation.weights import WEIGHTS
from rules.w40k.analysis.stations import centre
from rules.w40k.catalogue.missions import with_missions
from rules.w40k.engine.missions import tasks
from rules.w40k.engine.phases.scoring import MissionQuestion
from rules.w40k.rulings.objectives import control
from rules.w40k.rulings.ranges import engaged, unit_distance
from rules.w40k.state.missions import Task
from tests.rules.w40k.analysis.computer.test_sparring import CANNON, CLAWS, TANK, thought, through
from tests.support.referee import KNIFE, RIFLE, Battle, gap, ours, theirs
from tests.support.tables import box

ZONES = {"attacker": box(0, 0, 12, 44), "defender": box(48, 0, 60, 44)}
ELITE = {"profile": {"T": 6, "W": 3, "Sv": 2, "OC": 2}, "weapons": [CLAWS], "points": 250}
RUIN = {"id": "ruin", "category": "dense", "outline": box(6, 6, 14, 14)}


def hill(name, x, y):
    return {"id": name, "objective": True, "role": "expansion", "outline": box(x - 3, y - 3, x + 3, y + 3)}


def file_of(x, y, count):
    return [(x, y + 1.4 * n) for n in range(count)]


def battle(*units, cards=(), **keys):
    """Take and Hold, in which the attacker holds these cards."""

    def dealt(position):
        position = with_missions(position)
        hand = replace(position.missions.attacker, approach="tactical", active=cards)
        return replace(position, missions=position.missions.with_hand("attacker", hand))

    return Battle(*units, zones=ZONES, ruled=dealt, **keys)


def holders(played):
    return {name: each.side for name, each in control(played.position).items()}


def test_elites_go_forward_to_secure_no_mans_land_under_fire():
    elites = (ours(name, *file_of(16, y, 3), **ELITE) for name, y in (("north", 10), ("south", 30)))
    guns = theirs("guns", *file_of(44, 18, 5), weapons=[{**RIFLE, "A": 4, "S": 5, "AP": -1}], points=150)
    hills = [hill("a", 24, 11), hill("b", 24, 31)]
    played = through(battle(*elites, guns, cards=("secure-no-mans-land",), areas=hills), "select_shoot")
    assert holders(played) == {"a": "attacker", "b": "attacker"}


def test_a_melee_elite_with_nothing_in_reach_closes_in():
    played = Battle(
        ours("us", *file_of(6, 20, 3), **ELITE), theirs("them", (45, 21), weapons=[RIFLE], **TANK)
    )
    assert centre(through(played, "select_shoot")["us"])[0] >= 6 + 5


def test_it_takes_their_objective_before_an_empty_one():
    """Either scores it 3 VP, and theirs denies them as much."""
    hills = [hill("empty", 30, 14), hill("theirs", 30, 30)]
    units = (
        ours("us", *((27 + 1.4 * n, 22) for n in range(5)), points=50),
        theirs("them", (32.5, 32.5), points=10),
    )
    assert holders(through(battle(*units, areas=hills), "select_shoot"))["theirs"] == "attacker"


def test_in_the_last_turn_an_objective_is_worth_what_the_card_pays_as_that_turn_ends():
    """Battlefield Dominance pays 3 VP for each, and the enemy will not score again."""
    played = battle(ours(), theirs(), areas=[hill("a", 30, 22)], round=5, first="defender")
    ground = Evaluation(played.position, "attacker").ground
    assert ground.stakes_now["a"] / WEIGHTS.vp - WEIGHTS.foothold == pytest.approx([3, 0])
    assert ground.stakes_after["a"] / WEIGHTS.vp - WEIGHTS.foothold == pytest.approx([0, 0])


def test_the_cheap_unit_does_the_action_and_the_gunner_shoots():
    units = ours("gunner", (29, 22), weapons=[CANNON], points=200), ours("grot", (32, 22), points=20)
    enemy = theirs("tank", (50, 22), **TANK)
    played = battle(*units, enemy, cards=("cleanse",), areas=[hill("a", 30, 22)], phase="shooting")
    through(played, "select_charge")
    assert (played["gunner"].activity.shot, played["grot"].activity.action) == (True, "Cleanse")


def test_each_weapon_takes_the_target_that_it_suits():
    guns = [{**CANNON, "A": 2}, {**RIFLE, "A": 12, "S": 4}]
    us = ours(weapons=guns, **TANK)
    chaff = theirs("chaff", *file_of(14, 18, 10), points=65)
    played = Battle(us, theirs("tank", gap(15), **TANK), chaff, phase="shooting").select()
    assert {aim.weapon: aim.target for aim in thought(played).declaration.aims} == {0: "tank", 1: "chaff"}


def test_anti_tank_guns_leave_chaff_on_an_objective_for_a_tank():
    chaff = theirs("chaff", *file_of(30, 16, 10), points=65)
    units = ours(weapons=[{**CANNON, "A": 2}], **TANK), theirs("tank", gap(25), **TANK), chaff
    played = battle(*units, cards=("no-prisoners",), areas=[hill("a", 30, 22)], phase="shooting")
    assert thought(played.select()).targets == ("tank",)


def test_guns_that_would_destroy_a_tank_twice_over_share_two():
    tanks = theirs("one", gap(15), **TANK), theirs("other", (10, 28), **TANK)
    played = Battle(ours("us", *file_of(10, 10, 2), weapons=[CANNON]), *tanks, phase="shooting").select()
    assert set(thought(played).declaration.targets) == {"one", "other"}


@pytest.mark.parametrize(("weapons", "charges"), [([{**RIFLE, "A": 4, "S": 5}], False), ([], True)])
def test_a_gun_unit_does_not_charge_for_a_few_blows(weapons, charges):
    us = ours("us", *file_of(10, 10, 5), weapons=[*weapons, {**KNIFE, "A": 2, "S": 4}], points=110)
    played = Battle(us, theirs("them", *file_of(gap(4)[0], 10, 10), points=65), phase="charge")
    assert (thought(played).key == "select") == charges


@pytest.mark.parametrize(("gun", "fires"), [({**RIFLE, "range": 48}, False), (CANNON, True)])
def test_it_stays_hidden_unless_the_shot_is_worth_being_seen(gun, fires):
    units = ours(weapons=[gun], points=100), theirs("them", gap(30), weapons=[CANNON], **TANK)
    assert (thought(Battle(*units, areas=[RUIN], phase="shooting").select()).key == "attack") == fires


def test_a_cheap_unit_screens_its_own_ground_from_reserves():
    def saved(place):
        waiting = theirs("drop", place=place, abilities=["Deep Strike"], points=400)
        played = battle(ours("grot", (6, 22), points=20), waiting, theirs())
        evaluation = Evaluation(played.position, "attacker")
        at = evaluation.danger.stations.at
        return at, evaluation.danger.screening(played["grot"])

    at, points = saved("reserves")
    assert at[points.argmax()][0] <= 12
    assert not points[at[:, 0] > 12 + 8 + 1].any()
    assert not saved("table")[1].any()


def test_a_cheap_unit_stands_in_the_way_of_a_charge_at_a_tank():
    units = ours("tank", (20, 22), **TANK), ours("grot", (23, 27), points=10)
    played = Battle(*units, theirs("them", (31, 22), **ELITE))
    through(played.select("tank").pick("stationary"), "select_shoot")
    x, y = centre(played["grot"])
    assert 22 < x < 30 and abs(y - 22) < 2


def test_passengers_ride_while_the_enemy_is_far_and_get_out_to_charge():
    def after_moving(x):
        truck = ours(
            "truck", (8, 22), keywords=["Vehicle"], profile={"M": 12}, capacity={"space": 1}, points=70
        )
        riders = ours("riders", place="embarked", aboard="truck", **ELITE)
        return through(
            Battle(truck, riders, theirs("them", (x, 22), weapons=[CANNON], **TANK)), "select_shoot"
        )

    assert after_moving(50)["riders"].place == "embarked"
    near = after_moving(20)
    assert near["riders"].activity.move == "normal" and unit_distance(near["riders"], near["them"]) < 5


@pytest.mark.parametrize(
    ("cards", "given_up"),
    [
        (("centre-ground", "behind-enemy-lines"), ("behind-enemy-lines",)),
        (("centre-ground", "display-of-might"), ()),
    ],
)
def test_it_discards_a_card_that_is_out_of_reach_and_keeps_those_that_it_can_score(cards, given_up):
    position = battle(ours("us", (22, 22), points=50), theirs(), cards=cards, cp=(1, 0)).position
    position = replace(position, turn=replace(position.turn, phase="end"))
    position = replace(position, missions=replace(position.missions, tasks=(Task("discard", "attacker"),)))
    assert tasks.pending(position).kind == "discard"
    assert sparring(position, MissionQuestion().decision(position)).choice.targets == given_up


@pytest.mark.parametrize(("inches", "drops"), [(12, True), (48, False)])
def test_short_guns_deep_strike_and_long_ones_start_on_the_table(inches, drops):
    suits = ours(weapons=[{**CANNON, "range": inches}], abilities=["Deep Strike"], place="undeployed", **TANK)
    played = Battle(
        suits, theirs("them", place="undeployed", **TANK), zones=ZONES, round=0, phase="deployment"
    )
    assert played.kind == "formations"
    assert (thought(played).key == "reserve") == drops


@pytest.mark.parametrize(("abilities", "keeps_still"), [(["Heavy"], True), ([], False)])
def test_heavy_guns_keep_still_where_others_would_close_in(abilities, keeps_still):
    gun = {**CANNON, "A": 2, "skill": 4, "abilities": abilities}
    played = Battle(ours("us", (4, 22), weapons=[gun], points=150), theirs("them", (45, 22), **TANK))
    assert (through(played, "select_shoot")["us"].activity.furthest <= 3) == keeps_still


@pytest.mark.parametrize(("cp", "feared"), [(1, True), (0, False)])
def test_it_fears_flamers_in_overwatch_within_their_range_while_they_have_cp(cp, feared):
    flamer = {"name": "Flamer", "range": 12, "A": 10, "skill": None, "S": 6, "abilities": ["Torrent"]}
    played = Battle(ours(points=100), theirs("them", (30, 22), weapons=[flamer]), cp=(0, cp))
    danger = Evaluation(played.position, "attacker").danger
    burnt, gaps = danger.overwatch(played["us"]), np.hypot(*(danger.stations.at - (30, 22)).T)
    assert burnt[gaps < 12].all() == feared
    assert not burnt[gaps > 14].any()


def test_a_foe_that_fights_two_units_is_half_the_threat_to_each():
    def staying(friend_at):
        units = ours("us", (10, 10), **TANK), ours("friend", friend_at, **TANK)
        played = Battle(*units, theirs("them", gap(1), weapons=[{**CLAWS, "A": 2}], profile={"M": 0}))
        return Outlook(played.position, played["us"]).in_its_fight()

    # Two attacks take 2 x 5/6 x 2/3 x 5/6 x 6 = 5.6 wounds of 12, or 93 points, and half of that is spared.
    assert staying((gap(1)[0] + 2, 10)) - staying((50, 40)) == pytest.approx(46, abs=15)


BANSHEES = {"weapons": [CLAWS], "abilities": ["Fights First"], "points": 100}
GUNNERS = {"weapons": [CANNON], "points": 200}


@pytest.mark.parametrize(("bystander", "drawn_in"), [(BANSHEES, False), (GUNNERS, True)])
def test_it_piles_in_to_a_second_unit_only_if_that_pays(bystander, drawn_in):
    """The north model's way to its foe ends beside the bystander, and the south model's does not."""
    us = ours("us", (10, 10), (10, 13), weapons=[{**KNIFE, "A": 6, "S": 5}], points=100)
    foe = theirs("foe", (13, 10), (13, 13), points=10)
    played = Battle(us, foe, theirs("bystander", (13.2, 15.6), **bystander), phase="fight")
    assert not engaged(played["us"], played["bystander"])
    played.take(thought(played.select("us")))
    assert engaged(played["us"], played["bystander"]) == drawn_in
    assert played["us"].living[0].at[0] > 11


@pytest.mark.parametrize(("bystander", "drawn_in"), [(BANSHEES, False), (GUNNERS, True)])
def test_it_consolidates_into_a_fresh_unit_only_if_that_pays(bystander, drawn_in):
    units = ours(weapons=[CLAWS], points=100), theirs("foe", gap(0), points=10)
    played = Battle(*units, theirs("bystander", (10, 14), **bystander), phase="fight")
    through(played, "consolidate")
    played.take(thought(played.select("us")))
    assert engaged(played["us"], played["bystander"]) == drawn_in
