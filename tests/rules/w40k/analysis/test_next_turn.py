from collections import Counter
from random import Random

import numpy as np
import pytest
import shapely
from msgspec.structs import replace

from rules.core.stored import SIDES, opponent
from rules.w40k.abilities.attacks import target_of
from rules.w40k.analysis.deployment.aims import Aims
from rules.w40k.analysis.deployment.report import checklist_report
from rules.w40k.analysis.evaluation.strikes import charge_odds, fire
from rules.w40k.analysis.exposure.sightings import sightings
from rules.w40k.analysis.exposure.threat import Threat
from rules.w40k.analysis.next_turn import next_turn
from rules.w40k.analysis.reachable import centres
from rules.w40k.analysis.threats.charges import charge_chances
from rules.w40k.engine import engine
from rules.w40k.engine.attacks.declaring import declared
from rules.w40k.engine.decisions import PASS, Choice, DiceToRoll, legal
from rules.w40k.engine.faction.offers import ways_of
from rules.w40k.engine.moving import along
from rules.w40k.engine.phases.sequence import Begin
from rules.w40k.engine.rolls import thrown
from rules.w40k.rulings.attacks.weapons import shooting_violations
from rules.w40k.rulings.moves.proposals import propose
from rules.w40k.rulings.permissions import charge_restrictions
from rules.w40k.rulings.ranges import distances
from tests.support.assuming import assuming
from tests.support.kernels import kernels  # noqa: F401
from tests.support.referee import KNIFE, RIFLE, gap, ours, theirs
from tests.support.ruled import with_army_rule, with_rule
from tests.support.tables import BASE, box, table

LONGER = {"kind": "characteristic", "subject": "range", "value": 6}
TRUCK = {
    "base": "hull 100x60",
    "keywords": ["Vehicle"],
    "profile": {"M": 12, "W": 30},
    "capacity": {"space": 9},
}


@pytest.mark.parametrize(("keyword", "shot"), [("Vehicle", True), ("Infantry", False)])
def test_range_that_is_longer_against_vehicles_is_longer_against_them_alone(keyword, shot):
    gunner = theirs("them", gap(26.7), weapons=[RIFLE], effects=[{**LONGER, "versus": ["Vehicle"]}])
    position = table(ours(keywords=[keyword]), gunner)
    assert sightings(position, position.unit("us"), Threat(shot=True)).exposed == shot


@pytest.mark.parametrize(("abilities", "throws"), [(["Assault Disembark"], 15), ([], 0)])
def test_passengers_charge_after_a_ride_only_with_assault_disembark(abilities, throws):
    # 12" of ride and 3" out leave 7.5" of 22.5", so an 8. Out first and 6" on foot leave 13.5".
    truck = theirs("truck", (10 + BASE / 2 + 22.5 + 2, 10), **{**TRUCK, "base": "101.6"}, abilities=abilities)
    position = table(ours(), truck, theirs(place="embarked", aboard="truck"))
    assert charge_chances(position, position.unit("us")).get("them", 0) == pytest.approx(throws / 36)


def test_the_map_and_the_computer_both_count_a_bonus_and_a_re_roll():
    effects = [{"kind": "roll", "subject": "charge", "value": 1}, {"kind": "reroll", "subject": "charge"}]
    position = table(ours(), theirs("them", gap(6 + 8.9), effects=effects))
    eight_twice = pytest.approx(1 - (21 / 36) ** 2)
    assert charge_chances(position, position.unit("us"))["them"] == eight_twice
    assert charge_odds(position.unit("them"), np.array([8.9]))[0] == eight_twice


def test_the_computer_counts_a_longer_range():
    position = table(ours(weapons=[RIFLE], effects=[LONGER]), theirs(points=36))
    # It hits on 3, wounds on 4, and the save fails on 1 to 4.
    assert fire(*position.units, np.array([27.0, 30.1])).tolist() == pytest.approx(
        [36 * 2 / 3 / 2 * 2 / 3, 0]
    )


def test_a_re_rolled_advance_counts_towards_a_charge():
    effects = [{"kind": "charge_after_advance"}, {"kind": "reroll", "subject": "advance"}]
    position = table(ours(), theirs("them", gap(6 + 17.5), effects=effects))
    # Only a 6 and then a 12 reach. The 6 comes at once, or after a 1, 2 or 3.
    assert charge_chances(position, position.unit("us"))["them"] == pytest.approx((1 / 6 + 1 / 12) / 36)


def test_an_enemy_that_is_engaged_now_may_be_free_by_its_turn():
    position = table(ours(), ours("tarpit", gap(13.5)), theirs("them", gap(11.5)))
    assert charge_chances(position, position.unit("us")) == {"them": pytest.approx(26 / 36)}


def test_a_hindrance_that_ends_before_their_turn_does_not_slow_them():
    slowed = {"kind": "characteristic", "subject": "M", "value": -2}
    for until, throws in (("turn", 21), ("always", 10)):
        position = table(ours(), theirs("them", gap(12.5), effects=[{**slowed, "until": until}]))
        assert charge_chances(position, position.unit("us"))["them"] == pytest.approx(throws / 36)


@pytest.mark.usefixtures("kernels")
def test_the_checklist_gives_each_verdict():
    gunner = theirs("gunner", (4, 4), weapons=[{**RIFLE, "range": 12, "abilities": ["Assault"]}, KNIFE])
    mine = [ours(str(inches), gap(inches, 4, 4), points=36) for inches in (16.5, 23, 24.1, 30)]
    found = checklist_report(table(*mine, gunner), "attacker", Aims()).data
    near, run, close, far = found["units"].values()
    assert [each["verdict"] for each in (near, run, close, far)] == ["exposed", "exposed", "at_risk", "safe"]
    assert (near["shot_by"], near["charge"]) == (["gunner"], {"gunner": round(3 / 36, 4)})
    assert (run["shot_by"], run["charge"], far["seen_by"], far["margin"]) == (
        ["gunner"],
        {},
        ["gunner"],
        None,
    )
    assert close["margin"] == pytest.approx(0.1, abs=0.06)
    # One shot and, if it lives, one blow on an 11. Each hits on 3, wounds on 4, and is saved on 5.
    assert found["expected_loss"] == pytest.approx(36 * 2 / 9 * (1 + 7 / 9 * 3 / 36), abs=0.05)


def test_the_checklist_counts_reserves_from_the_round_in_which_they_may_arrive():
    position = table(ours(), theirs(place="reserves", weapons=[RIFLE], abilities=["Deep Strike"]))
    later = replace(position, turn=replace(position.turn, round=2, phase="command"))
    before, after = (
        checklist_report(each, "attacker", Aims()).data["units"]["us"] for each in (position, later)
    )
    assert (before["verdict"], after["shot_by"], after["charge"]) == ("safe", ["them"], {"them": 0.2778})


def _verdicts(*units, **keys):
    return checklist_report(table(*units, **keys), "attacker", Aims()).data["units"]


MY_TURN = {"round": 2, "side": "attacker", "phase": "shooting"}


@pytest.mark.parametrize("slowed", [{"kind": "characteristic", "value": -4}, {"kind": "replace", "value": 2}])
@pytest.mark.parametrize("side", ["attacker", "defender"])
def test_a_hindrance_ends_with_the_turn_whoever_has_it(slowed, side):
    them = theirs("them", gap(12.5), effects=[{**slowed, "subject": "M", "until": "turn"}])
    position = table(ours(), them, turn={**MY_TURN, "side": side})
    assert charge_chances(position, position.unit("us"))["them"] == pytest.approx(21 / 36)


@pytest.mark.parametrize(
    ("until", "first", "verdict"),
    [("turn", "attacker", "exposed"), ("round", "attacker", "safe"), ("round", "defender", "exposed")],
)
def test_my_protection_counts_only_if_it_lasts_into_their_turn(until, first, verdict):
    us = ours(effects=[{"kind": "ability", "subject": "Lone Operative", "until": until}])
    found = _verdicts(us, theirs("them", gap(28), weapons=[RIFLE]), turn={**MY_TURN, "first": first})
    assert found["us"]["verdict"] == verdict


def test_passengers_of_a_transport_destroyed_by_hand_get_out_and_act():
    wreck = theirs(
        "truck", {"at": [10 + BASE / 2 + 18.5 + 2, 10], "destroyed": True}, **{**TRUCK, "base": "101.6"}
    )
    found = _verdicts(ours(), wreck, theirs(place="embarked", aboard="truck", weapons=[RIFLE]), turn=MY_TURN)
    # 6" out and 6" on foot leave 6.5", so a 7.
    assert (found["us"]["shot_by"], found["us"]["charge"]) == (["them"], {"them": round(21 / 36, 4)})


def test_a_unit_that_was_never_deployed_arrives_as_reserves_do():
    zones = {"attacker": box(0, 0, 12, 44), "defender": box(48, 0, 60, 44)}
    them = theirs(place="undeployed", abilities=["Deep Strike"])
    assert _verdicts(ours(), them, turn=MY_TURN, zones=zones)["us"]["charge"] == {"them": 0.2778}


def test_an_army_that_has_been_wiped_out_threatens_nothing():
    zones = {"attacker": box(0, 0, 12, 44), "defender": box(20, 0, 60, 44)}
    them = theirs("them", {"at": [50, 35], "destroyed": True})
    assert _verdicts(ours(), them, turn=MY_TURN, zones=zones)["us"]["verdict"] == "safe"


@pytest.mark.parametrize(("inches", "verdict"), [(23.9, "at_risk"), (24.1, "at_risk"), (25, "safe")])
def test_the_tolerance_holds_for_indirect_fire_too(inches, verdict):
    mortar = theirs(
        "them", gap(inches), weapons=[{**RIFLE, "abilities": ["Indirect Fire"]}], profile={"M": 0}
    )
    wall = {"id": "wall", "outline": box(20, 0, 20.4, 44), "height": 9}
    assert _verdicts(ours(), mortar, features=[wall])["us"]["verdict"] == verdict


def _gets_to(position, spot, last, level=0, **options):
    """Whether a way that ends with this type of move lets them stand there."""
    ways = [
        way
        for way in next_turn(position, "defender", **options)["them"]
        if way.move and way.move.kind == last
    ]
    reached = [each for way in ways for each in centres(way, way.unit.living) if each.elevation == level]
    return any(each.region.contains(shapely.Point(spot)) for each in reached)


def test_a_scout_that_a_screen_drives_back_may_move_without_scouting():
    # A scout move must end 8" from us, so it can only lead away.
    position = table(ours("us", (30, 17.3)), theirs("them", (30, 10), abilities=['Scouts 3"']))
    assert _gets_to(position, (27, 15), "normal", screens=True)


def test_a_transport_scouts_as_far_as_its_passengers_if_that_beats_its_own_distance():
    keys = {**TRUCK, "keywords": ["Vehicle", "Dedicated Transport"], "abilities": ['Scouts 3"']}
    riders = theirs("riders", place="embarked", aboard="them", abilities=['Scouts 9"'])
    position = table(theirs("them", (30, 10), **keys), riders)
    assert [_gets_to(position, (x, 10), "scout") for x in (38.9, 39.1)] == [True, False]


@pytest.mark.parametrize("last", ["tactical_disembark", "rapid_disembark"])
def test_passengers_get_out_straight_under_a_transport_that_is_three_inches_up(last):
    keys = {**TRUCK, "base": "90", "keywords": ["Vehicle", "Fly"], "profile": {"M": 2.1}}
    truck = theirs("truck", {"at": [17, 13], "elevation": 3}, **keys)
    floor = {"outline": box(14, 10, 20, 16), "height": 3}
    assert _gets_to(table(truck, theirs(place="embarked", aboard="truck"), floors=[floor]), (17.5, 13), last)


def test_an_advance_has_its_best_roll():
    position = table(theirs("them", (30, 10)))
    assert [_gets_to(position, (x, 10), "advance") for x in (41.9, 42.1)] == [True, False]


def test_a_flying_vehicle_crosses_a_wall_for_two_inches_or_keeps_them_on_the_ground():
    wall = {"id": "wall", "outline": box(33, 0, 33.4, 44), "height": 9}
    position = table(
        theirs("them", (30, 10), keywords=["Vehicle", "Fly"], profile={"M": 10}), features=[wall]
    )
    assert [_gets_to(position, (x, 10), "normal") for x in (20.1, 37.9, 38.1)] == [True, True, False]


def test_an_aircraft_on_the_table_comes_back_from_reserves():
    assert _gets_to(table(theirs(keywords=["Aircraft", "Fly"]), turn=MY_TURN), (3, 20), "ingress")


@pytest.mark.parametrize(
    ("base", "level", "inches"),
    [("32", 0, 3 - BASE / 2), ("32", 2, 5**0.5 - BASE / 2), ("101.6", 0, 1 + 2)],
    ids=["wholly within 3", "2 up", "too large, so within 1"],
)
def test_passengers_are_set_down_as_far_from_a_ride_as_the_rules_allow(base, level, inches):
    truck = theirs("truck", (10, 10), **{**TRUCK, "base": "101.6"})
    floor = {"outline": box(24.5, 5, 32, 15), "height": 2}
    position = table(truck, theirs(place="embarked", aboard="truck", base=base), floors=[floor] * bool(level))
    spots = ((10 + 12 + 2 + inches + by, 10) for by in (-0.1, 0.1))
    assert [_gets_to(position, spot, "rapid_disembark", level) for spot in spots] == [True, False]


@pytest.mark.parametrize(
    ("where", "longest"),
    [({"place": "embarked", "aboard": "truck"}, 24), ({}, 24), ({"keywords": ["Monster"]}, -1)],
    ids=["aboard", "may get in", "may not"],
)
def test_a_firing_deck_has_the_guns_of_all_who_could_be_aboard(where, longest):
    truck = theirs("truck", (40, 35), **TRUCK, abilities=["Firing Deck 2"])
    position = table(ours(), truck, theirs(weapons=[RIFLE], **where))
    stays = next_turn(position, "defender")["truck"][0]
    assert stays.ranges(stays.unit.living[0], target_of(position.unit("us")))[0] == longest


def _army(side, random):
    """Tough, so that they last, and each with something that the others lack."""
    y, make = (9, ours) if side == "attacker" else (27, theirs)
    guns = [{**RIFLE, "range": 12}, {**RIFLE, "name": "Carbine", "range": 8, "abilities": ["Assault"]}, KNIFE]
    effects = [
        {"kind": "charge_after_advance"},
        {"kind": "shoot_after_advance"},
        {"kind": "fixed_advance", "value": 7},
        {"kind": "roll", "subject": "advance", "value": 2},
        {"kind": "roll", "subject": "charge", "value": 2},
        {"kind": "characteristic", "subject": "M", "value": 3},
        {**LONGER, "versus": ["Vehicle"]},
    ]

    def unit(name, *xs, **keys):
        keys = {"profile": {"W": 20}, "weapons": guns, "effects": random.sample(effects, 2), **keys}
        return make(f"{side} {name}", *((x, y) for x in xs), **keys)

    rules = ["Firing Deck 2", "Assault Disembark", "Shock Disembark"]
    return [
        unit("scouts", 4, 6, abilities=['Scouts 6"']),
        unit("flyers", 11, 13, keywords=["Infantry", "Fly"], base="40"),
        unit("walker", 19, keywords=["Vehicle"], base="90x52"),
        unit("truck", 27, **TRUCK, abilities=rules),
        unit("riders", 0, 0, place="embarked", aboard=f"{side} truck"),
        unit("late", 0, place="reserves", abilities=random.choice([[], ["Deep Strike"]])),
    ]


_STANCE = {"at": "start", "phase": "your_command", "until": "your_command"}
_MOVING = {"at": "during", "phase": "your_movement", "until": "turn"}
_STRATAGEM = {"kind": "stratagem", "cp": 1, "who": {"has": ["Infantry", "Vehicle"]}}
OWN_RULES = {
    "Stance": {
        **_STANCE,
        "modes": [
            {"name": "Swift", "effects": {"M": 4}},
            {"name": "Keen", "effects": {"range": 9, "allow": "shoot_after_fall_back"}},
            {
                "name": "Eager",
                "effects": {"charge": 3, "allow": ["charge_after_advance", "charge_after_fall_back"]},
            },
        ],
    },
    "Order": {**_STANCE, "to": "friend", "among": {"within": 9}, "effects": {"M": 3}},
    "Aura": {"to": "friends", "among": {"within": 5}, "effects": {"M": 2, "range": 5}},
    "Ghost": {"phase": "your_movement", "effects": {"allow": ["through_terrain", "through_models"], "M": 1}},
    "Late": {"when": {"round": 2}, "effects": {"M": 3, "arrival_without_charge": 3}},
    "Lookout": {"when": {"state": "on_table", "near_enemy": {"within": 12}}, "effects": {"range": 8}},
    "Blink": {
        **_MOVING,
        "may": True,
        "limit": "turn",
        "do": {"teleport": True},
        "effects": {"forbid": "charge"},
    },
    "Dart": {"at": "moved", "phase": "your_movement", "limit": "turn", "do": {"move": "D3+2"}},
    "Sprint": {**_MOVING, "limit": "battle", "effects": {"M": 5, "allow": "shoot_after_advance"}},
}
ARMY_RULES = {
    "Dash": {**_STRATAGEM, **_MOVING, "effects": {"M": 6}},
    "Reach": {**_STRATAGEM, "at": "selected", "phase": "your_shooting", "effects": {"range": 12}},
    "Early": {**_STRATAGEM, **_MOVING, "effects": {"allow": "early_arrival", "arrival": 4}},
}


_LAST = {"at": "end", "phase": "enemy_fight", "limit": "turn"}
OUT_OF_TURN = {
    "scouts": {"name": "Mend", "at": "end", "phase": "your_command", "do": {"revive": 1}},
    "flyers": {"name": "Pounce", **_LAST, "do": {"charge": True}},
    "walker": {"name": "Scurry", **_LAST, "do": {"move": "D6"}},
    "riders": {"name": "Mount", **_LAST, "do": {"embark": True}},
    "late": {"name": "Drop", **_LAST, "do": {"ingress": True}},
}


def _with_rules_out_of_turn(position):
    for side in SIDES:
        scouts = position.unit(f"{side} scouts")
        fallen = replace(scouts.models[0], id=f"{side} fallen", destroyed=True)
        position = position.with_units(replace(scouts, models=(*scouts.models, fallen)))
        for name, keys in OUT_OF_TURN.items():
            position = with_rule(position, f"{side} {name}", **keys)
    return position


def _ruled(position, random):
    for unit in position.units:
        for name in random.sample(sorted(OWN_RULES), 2):
            position = with_rule(position, unit.id, name=name, **OWN_RULES[name])
    for side in SIDES:
        for name in ARMY_RULES:
            position = with_army_rule(position, side, name=name, **ARMY_RULES[name])
    return position


def _any_rule(position, random, spent):
    """One of the offers to the side whose turn it is. It pays for one rule at most, another in each turn."""
    offers = engine.offered(position, position.turn.side) if position.turn.round else []
    wanted = "" if spent else ("Early", "Sprint", "Reach", "Dash")[(position.turn.tick - 1) // 6 % 4]
    offers = [each for each in offers if each.name == wanted or not each.usable.costs]
    if not offers or random.random() < 0.6:
        return None
    offer = random.choice(offers)
    spent += [offer.name] * offer.usable.costs
    return Choice("rule", use=random.choice(ways_of(position, offer)))


def _any_answer(position, asked, random):
    if isinstance(asked, DiceToRoll):
        return thrown(asked, random.random())
    if asked.kind == "rules":
        using = [each.choice for each in legal(asked.options) if each.choice.use]
        wanted = [each for each in using if any(each.use.rule == k["name"] for k in OUT_OF_TURN.values())]
        return wanted[0] if wanted and random.random() < 0.7 else PASS
    if asked.move and asked.move.kind in (
        "normal",
        "advance",
        "scout",
        "ingress",
        "tactical_disembark",
        "extra",
    ):
        goal = random.uniform(2, 34), random.uniform(6, 30)
        paths = propose(position, position.unit(asked.unit), asked.move, goal)
        return along(paths) if paths else asked.default
    if asked.move or asked.stratagem or asked.kind in ("straggler", "mission", "shoot"):
        return asked.default
    options = legal(asked.options)
    if asked.kind == "select_move" and random.random() < 0.6:
        # Passengers can ride only if their transport goes first.
        options = [option for option in options if "truck" in option.unit] or options
    return random.choice(options[:-1] or options).choice


def _ways_taken(ways, unit, early):
    """Those that leave it with the same permissions as its real moves have, and hold all its models."""

    def holds(way):
        reached = centres(way, way.unit.living)
        return all(
            any(
                each.elevation == model.elevation and each.region.distance(shapely.Point(model.at)) < 0.06
                for each in reached
                if model.id in [other.id for other in each.models] or way.unit.model(model.id).destroyed
            )
            for model in unit.living
        )

    # An advance or a fall-back before a teleport only takes permissions away.
    moves = {unit.activity.move.replace("stationary", "none"), *["ingress"] * unit.activity.set_up}
    moves -= {"ingress"} if unit.activity.move == "disembark" else set()
    # One that has become engaged since falls back over a normal move's ground, with less to follow.
    moves |= {"normal"} if early and "fall_back" in moves else set()
    return [way for way in ways if moves & {way.acting.activity.move, way.last} and holds(way)]


def _paid_for(ways, spent):
    """Any rule may stand for the one that was used, as a way that reaches no further is left out."""
    return [way for way in ways if spent or not way.spends]


def _is_idle(position, name):
    unit = position.unit(name)
    return shooting_violations(position, unit) and charge_restrictions(unit)


def checked_rounds(seed, ruled=False, early=False):
    """Where models stand is judged as the Movement phase ends, since charges and fights move them again.

    An `early` forecast is made as the other side's Fight phase starts.
    """
    terrain = {
        "table": [36, 36],
        "features": [{"id": "wall", "outline": box(12, 17, 22, 17.4), "height": 5}],
        "floors": [{"outline": box(12, 13, 18, 17), "height": 3}],
    }
    met = Counter()
    random = Random(seed)
    before = table(*_army("attacker", random), *_army("defender", random), **terrain)
    before, spent = _ruled(before, random) if ruled else before, []
    before, fighting = _with_rules_out_of_turn(before) if early else before, None
    position, side, taken = engine.interpose(before, Begin(first="attacker"))[0], "attacker", {}
    while position.turn.round < 3:
        asked, turn = engine.pending(position), position.turn
        if turn.round and turn.side != side:
            before, side, taken, spent, fighting = fighting or position, opponent(side), {}, [], None
        if early and turn.phase == "fight":
            fighting = fighting or position
        if turn.phase == "shooting" and not taken:
            ways = next_turn(before, side, spending=True)
            taken = {unit.id: _ways_taken(ways[unit.id], unit, early) for unit in position.on_table(side)}
            # The planner pays for no way that leads to neither a shot nor a charge.
            missed = [
                name
                for name in taken
                if not (_paid_for(taken[name], spent) or (spent and _is_idle(position, name)))
            ]
            assert not missed, (seed, turn, missed)
            met.update("Mend" for unit in position.on_table(side) for m in unit.living if "fallen" in m.id)
        choice = _any_rule(position, random, spent) or _any_answer(position, asked, random)
        if choice.use:
            met[choice.use.rule] += 1
        elif getattr(asked, "kind", "") == "shoot":
            for aim in declared(asked.attacker, choice).aims:
                model, target = asked.attacker.resolved(aim)
                firer = asked.attacker.aiming(target, "normal").firer(model)
                longest = max(
                    way.ranges(firer, target_of(target))[0] for way in _paid_for(taken[asked.unit], spent)
                )
                assert distances([firer], target.living).min() <= longest, (seed, turn, aim)
                met["shot"] += 1
        if (move := getattr(asked, "move", None)) and choice.paths:
            met.update([move.kind, *["flying"] * move.flying])
            # A scout move before the first turn has shifted the targets since.
            for target in move.targets if move.kind == "charge" and before.turn.round and not early else ():
                chances = charge_chances(
                    before, before.unit(target), assuming(before, opponent(side), bool(spent))
                )
                assert asked.unit in chances, (seed, turn, asked.unit)
        position = engine.apply(position, choice)[0]
    return met


def test_whatever_the_engine_allows_in_a_turn_was_counted_before_it():
    unmet = {"shot", "charge", "flying", "advance", "scout", "ingress", "ordered_retreat"}
    unmet |= {"tactical_disembark", "rapid_disembark", "assault_disembark"}
    for seed in range(20):
        if not (unmet := unmet - checked_rounds(seed).keys()):
            break
    assert not unmet


def test_whatever_the_rule_book_allows_in_a_turn_was_counted_before_it():
    unmet = {"shot", "charge", "extra", "Stance", "Blink", "Dart", *ARMY_RULES}
    for seed in range(5):
        if not (unmet := unmet - checked_rounds(seed, ruled=True).keys()):
            break
    assert not unmet


def test_whatever_they_gain_before_their_turn_was_counted_in_mine():
    unmet = {"Mend", "pile_in", "Pounce", "Scurry", "Mount", "Drop"}
    for seed in range(2, 8):
        if not (unmet := unmet - checked_rounds(seed, early=True).keys()):
            break
    assert not unmet
