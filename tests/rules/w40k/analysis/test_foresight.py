"""The rule book in the enemy's next turn. They are the defender, with M 6" and a 24" rifle."""

import pytest
from msgspec.structs import replace

from rules.core.stored import BySide
from rules.w40k.abilities.attacks import target_of
from rules.w40k.abilities.in_force import detection_change
from rules.w40k.analysis.exposure.sightings import sightings
from rules.w40k.analysis.exposure.threat import Threat, stand_in
from rules.w40k.analysis.foresight.caveats import caveats
from rules.w40k.analysis.foresight.defences import as_attacked
from rules.w40k.analysis.foresight.provocations import staying_put
from rules.w40k.analysis.next_turn import next_turn
from rules.w40k.analysis.threats.charges import charge_chances
from rules.w40k.analysis.threats.landings import first_round, landings, lone_base
from rules.w40k.catalogue.armies import read_army
from rules.w40k.catalogue.fielding import attached
from rules.w40k.new_game import new_game
from rules.w40k.rulings.permissions import scouting
from rules.w40k.rulings.resolve import resolve
from rules.w40k.rulings.rule_results import with_tokens, with_use
from rules.w40k.rulings.sight.visibility import lone_operative
from rules.w40k.state.turn import Agenda, RuleUse, Told
from tests.support.assuming import assuming
from tests.support.kernels import kernels  # noqa: F401
from tests.support.moves import ZONES
from tests.support.referee import RIFLE, gap, ours, theirs
from tests.support.ruled import at_turn, with_army_rule, with_rule
from tests.support.tables import BASE, box, table

AT_LEAST = {3: 35, 4: 33, 5: 30, 6: 26, 7: 21, 8: 15, 9: 10, 10: 6, 11: 3, 12: 1}
"""Throws of 2D6, of 36."""
MY_MOVE = {"round": 2, "side": "attacker", "phase": "movement"}
STANCE = {"at": "start", "phase": "your_command", "until": "your_command"}
STRATAGEM = {"kind": "stratagem", "cp": 1, "who": {"has": "Infantry"}, "at": "during"}


def facing(inches=14.5, *others, **keys):
    """By default they need a 9."""
    return table(
        ours(), theirs("them", gap(inches), weapons=[RIFLE], **keys), *others, turn=MY_MOVE, zones=ZONES
    )


def ruled(position=None, unit="them", **keys):
    return with_rule(position or facing(), unit, **keys)


def army(position=None, **keys):
    return with_army_rule(position or facing(), "defender", **keys)


def chance(position, **assumed):
    return charge_chances(position, position.unit("us"), assuming(position, **assumed)).get("them", 0)


def needs(position, **assumed):
    """The charge roll, or None."""
    return {throws: roll for roll, throws in AT_LEAST.items()}.get(round(36 * chance(position, **assumed), 6))


def ways(position, unit="them", **options):
    return next_turn(staying_put(position, position.unit("us")), "defender", **options)[unit]


def spends(position, unit="them"):
    return {name for way in ways(position, unit, spending=True) for name in way.spends}


def shoots_from(position, **options):
    """The longest move and shot together."""
    target = target_of(as_attacked(position, position.unit("us")))
    shots = ((way, way.ranges(way.unit.living[0], target)[0]) for way in ways(position, **options))
    return max(
        way.inches + (way.move.bonus if way.move else 0) + inches for way, inches in shots if inches >= 0
    )


def used(position, name="Rule", side="defender", unit="them", **keys):
    return with_use(position, RuleUse(name, side, unit=unit, **{"made": position.turn.tick, **keys}))


@pytest.mark.parametrize(
    ("keys", "roll"),
    [
        ({"phase": "your_movement"}, 7),
        ({"phase": "enemy_movement"}, 9),
        ({"phase": "your_shooting"}, 9),
        ({"when": {"round": 2}}, 7),
        ({"when": {"round": 3}}, 9),
    ],
)
def test_a_longer_move_counts_if_it_holds_in_their_next_movement_phase(keys, roll):
    assert needs(ruled(effects={"M": 2}, **keys)) == roll


def test_the_round_is_that_of_their_turn():
    position = at_turn(ruled(effects={"M": 2}, when={"round": 3}), first="defender")
    assert needs(position) == 7


def test_a_free_stance_counts_at_its_worst_and_never_two_at_once():
    modes = [{"name": "Swift", "effects": {"M": 1}}, {"name": "Eager", "effects": {"charge": 2}}]
    modes.append({"name": "Keen", "effects": {"range": 6}})
    position = ruled(modes=modes, **STANCE)
    assert (needs(position), shoots_from(position)) == (7, 36)
    assert {way.chosen for way in ways(position)} == {("Rule: Swift",), ("Rule: Eager",), ("Rule: Keen",)}
    both = ruled(modes=modes, choose=3, **STANCE)
    assert (needs(both), shoots_from(both)) == (6, 37)


MODES = [{"name": "Swift", "effects": {"M": 2}}, {"name": "Tough", "effects": {"T": 1}}]


def test_a_choice_before_the_battle_is_open_until_it_is_made():
    position = ruled(at="formations", until="battle", modes=MODES)
    found = [position, *(used(position, modes=(mode,), made=0) for mode in ("Swift", "Tough"))]
    assert list(map(needs, found)) == [7, 7, 9]


def test_a_choice_for_this_round_is_open_only_if_nobody_was_asked_for_it():
    position = ruled(at="round_start", until="round", modes=MODES)
    played = replace(position, agenda=Agenda(0))
    assert [needs(each) for each in (position, used(position, modes=("Tough",)), played)] == [7, 9, 9]


def test_a_choice_acts_through_the_mark_that_it_gives():
    also = {"when": {"marked": "Hasty"}, "effects": {"M": 2}}
    found = [ruled(effects={"mark": mark}, may=True, also=also, **STANCE) for mark in ("Hasty", "Slow")]
    assert list(map(needs, found)) == [7, 9]


def with_giver(inches, **keys):
    """An officer so far behind them."""
    return facing(14.5, theirs("officer", gap(14.5 + BASE + inches), **keys))


@pytest.mark.parametrize(("inches", "roll"), [(5.9, 6), (6.1, 9)])
def test_an_order_reaches_those_in_range_in_their_command_phase(inches, roll):
    order = {"to": "friend", "among": {"within": 6}, "effects": {"M": 3}, **STANCE}
    assert needs(ruled(with_giver(inches), "officer", **order)) == roll


AURA = {"to": "friends", "among": {"within": 6}}


@pytest.mark.parametrize(
    ("effects", "inches", "keys", "roll"),
    [
        ({"M": 2}, 5.9, {"profile": {"M": 0}}, 7),
        ({"M": 2}, 6.1, {"profile": {"M": 0}}, 9),
        # The officer may advance 12", and 2" more by his own aura, before they set off.
        ({"M": 2}, 19.9, {}, 7),
        ({"M": 2}, 20.1, {}, 9),
        ({"M": 2}, 25, {"place": "reserves"}, 7),
        # By their charge they have moved too.
        ({"charge": 2}, 17.9, {"profile": {"M": 0}}, 7),
        ({"charge": 2}, 18.1, {"profile": {"M": 0}}, 9),
    ],
)
def test_an_aura_counts_if_it_could_reach_them_by_then(effects, inches, keys, roll):
    assert needs(ruled(with_giver(inches, **keys), "officer", effects=effects, **AURA)) == roll


def test_a_move_that_depends_on_the_ground_is_judged_where_it_starts():
    rule = {"when": {"state": "in_no_mans_land"}, "effects": {"M": 2}}
    elsewhere = {**rule, "when": {"state": "in_your_zone"}}
    assert [needs(ruled(**each)) for each in (rule, elsewhere)] == [7, 9]


def test_a_move_that_is_longer_in_an_advance_is_longer_in_no_other():
    position = ruled(when={"state": "advanced"}, effects={"M": 2})
    assert {way.last: way.inches for way in ways(position)} == {None: 0, "normal": 6, "advance": 8}


@pytest.mark.parametrize(("told", "roll"), [(None, 7), (True, 7), (False, 9)])
def test_an_open_question_is_answered_in_their_favour(told, roll):
    position = ruled(when={"ask": "the wind is behind it"}, effects={"M": 2})
    position = at_turn(
        position, told=() if told is None else (Told("defender", "the wind is behind it", told),)
    )
    assert needs(position) == roll
    assert [each.question for each in caveats(position, "defender")] == ["the wind is behind it"] * (
        told is None
    )


def test_a_hindrance_that_rests_on_an_open_question_is_not_counted():
    rules = ({"effects": {"M": -2}}, {"when": {"ask": "it is muddy"}, "effects": {"M": -2}})
    assert [needs(ruled(**each)) for each in rules] == [11, 9]


@pytest.mark.parametrize(("until", "roll"), [("turn", 9), ("your_command", 11)])
def test_my_hindrance_slows_them_only_if_it_lasts(until, roll):
    position = ruled(unit="us", at="during", to="enemy", until=until, effects={"M": -2})
    assert (needs(position), needs(used(position, side="attacker", unit="us", targets=("them",)))) == (
        9,
        roll,
    )


@pytest.mark.parametrize(("until", "roll"), [("turn", 9), ("battle", 7)])
def test_their_use_counts_only_if_it_lasts(until, roll):
    position = ruled(at="during", limit="battle", until=until, effects={"M": 2})
    assert needs(used(position)) == roll


AFTER_SHOOTING = {"at": "attacked", "phase": "your_shooting", "may": True, "until": "turn", "do": {"move": 3}}


def test_a_move_after_shooting_adds_to_a_charge_and_not_to_a_shot():
    free, barred = ruled(**AFTER_SHOOTING), ruled(**AFTER_SHOOTING, effects={"forbid": "charge"})
    assert (needs(free), needs(barred), shoots_from(free)) == (6, 9, 30)


def test_a_move_before_shooting_adds_its_best_roll_to_a_shot():
    assert shoots_from(ruled(at="end", phase="your_movement", do={"move": "D3+1"})) == 34


@pytest.mark.parametrize(
    ("reach", "phase", "roll"), [(15, "movement", 6), (14, "movement", 9), (15, "charge", 9)]
)
def test_a_reactive_move_counts_while_i_may_yet_set_it_off(reach, phase, roll):
    rule = {"at": "moved", "whose": "enemy", "subject": {"within": reach}, "do": {"move": 3}}
    assert needs(at_turn(ruled(phase="enemy_movement", **rule), phase=phase)) == roll


@pytest.mark.parametrize(
    ("first", "round", "roll"), [("attacker", 2, 9), ("attacker", 1, None), ("defender", 1, 9)]
)
def test_a_unit_that_may_go_into_reserves_comes_back_when_the_round_allows(first, round, roll):
    position = facing(30, abilities=["Deep Strike"])
    leaving = ruled(position, at="turn_end", phase="enemy_turn", do={"reserves": True})
    assert (needs(position), needs(at_turn(leaving, first=first, round=round))) == (None, roll)


def test_a_teleport_that_costs_the_charge_leaves_the_charge_on_foot():
    keys = {"at": "during", "phase": "your_movement", "until": "turn", "effects": {"forbid": "charge"}}
    found = ways(ruled(facing(abilities=["Deep Strike"]), may=True, do={"teleport": True}, **keys))
    assert [
        (way.last, way.chosen, bool(way.chances[0])) for way in found if way.last in ("normal", "ingress")
    ] == [
        ("normal", (), True),
        ("ingress", ("Rule",), False),
    ]


def test_a_unit_that_may_redeploy_starts_anywhere_in_its_zone_until_it_has():
    position = ruled(table(ours(), theirs(), zones=ZONES), at="deployed", do={"redeploy": True})
    assert ["deploy" in {way.last for way in ways(each)} for each in (position, used(position))] == [
        True,
        False,
    ]


def test_a_stratagem_counts_only_apart_and_is_named_with_its_cost():
    position = army(name="Dash", phase="your_movement", effects={"M": 4}, **STRATAGEM)
    assert (needs(position), needs(position, spending=True)) == (9, 5)
    assert not any(way.spends for way in ways(position))
    assert spends(position) == {"Dash (1 CP)", "Command Re-roll (1 CP)"}
    assert max(len(way.spends) for way in ways(position, spending=True)) == 1


def test_command_re_roll_gives_a_second_throw_if_they_have_a_point():
    assert chance(facing(), spending=True) == pytest.approx(1 - (26 / 36) ** 2)
    assert needs(at_turn(facing(), side="defender"), spending=True) == 9


@pytest.mark.parametrize(("held", "affordable"), [(0, False), (1, True)])
def test_they_can_spend_what_they_hold_and_what_their_command_phase_gives(held, affordable):
    position = army(name="Dash", phase="your_movement", effects={"M": 4}, **{**STRATAGEM, "cp": 2})
    assert ("Dash (2 CP)" in spends(at_turn(position, cp=BySide(0, held)))) == affordable


def test_a_stratagem_for_other_units_or_other_numbers_opens_nothing():
    others = army(phase="your_movement", effects={"M": 4}, **{**STRATAGEM, "who": {"has": "Vehicle"}})
    harder = army(phase="your_shooting", effects={"S": 1}, **STRATAGEM)
    assert spends(others) == spends(harder) == {"Command Re-roll (1 CP)"}


def test_a_rule_that_has_been_used_up_opens_nothing():
    position = ruled(at="during", phase="your_shooting", limit="battle", effects={"range": 6})
    assert [shoots_from(each, spending=True) for each in (position, used(position, made=1))] == [36, 30]
    assert "Rule (once a battle)" in spends(position)


def test_a_rule_that_spends_a_token_needs_one():
    position = ruled(at="during", phase="your_shooting", spend=1, token="Pain", effects={"range": 6})
    assert [shoots_from(with_tokens(position, "defender", "Pain", n), spending=True) for n in (0, 1)] == [
        30,
        36,
    ]


def test_spending_adds_only_the_ways_that_gain_by_it():
    position = army(
        name="Onward", phase="your_charge", effects={"allow": "charge_after_advance"}, **STRATAGEM
    )
    assert [way.last for way in ways(position, spending=True) if way.spends == ("Onward (1 CP)",)] == [
        "advance"
    ]
    # Each face of the advance leaves 8, 7, 6, 5, 4 or 3 to roll.
    assert chance(position, spending=True) == pytest.approx((15 + 21 + 26 + 30 + 33 + 35) / 216)


def test_a_stratagem_for_those_who_got_out_helps_no_other_way():
    keys = {**STRATAGEM, "who": {"state": "disembarked"}, "phase": "your_shooting", "effects": {"range": 6}}
    truck = theirs("truck", (50, 10), base="hull 100x60", keywords=["Vehicle"], capacity={"space": 5})
    riding = facing(14.5, truck, place="embarked", aboard="truck")
    assert ["Rule (1 CP)" in spends(army(each, **keys)) for each in (facing(), riding)] == [False, True]


def test_passengers_gain_by_what_is_spent_on_their_transport():
    truck = theirs("truck", (50, 10), base="hull 100x60", keywords=["Vehicle"], capacity={"space": 5})
    keys = {**STRATAGEM, "who": {"has": "Vehicle"}, "phase": "your_movement", "effects": {"M": 6}}
    position = army(facing(14.5, truck, place="embarked", aboard="truck"), **keys)
    # Out 3" and on 6", or after a ride of 12".
    assert (shoots_from(position), shoots_from(position, spending=True)) == (33, 39)


@pytest.mark.parametrize(("at", "roll"), [("arrived", 9), ("moved", None)])
def test_passengers_that_a_rule_lets_out_on_landing_may_charge(at, roll):
    keys = {"keywords": ["Vehicle"], "capacity": {"space": 5}, "profile": {"M": 0}, "place": "reserves"}
    position = facing(
        30, theirs("pod", base="100", abilities=["Deep Strike"], **keys), place="embarked", aboard="pod"
    )
    assert (
        needs(position),
        needs(ruled(position, "pod", at=at, to="passengers", do={"disembark": True})),
    ) == (None, roll)


DROPPING = {"place": "reserves", "abilities": ["Deep Strike"]}


@pytest.mark.parametrize(("phase", "names"), [("movement", {"Rapid Ingress (1 CP)"}), ("shooting", set())])
def test_rapid_ingress_lets_them_land_and_then_move(phase, names):
    position = at_turn(facing(**DROPPING), phase=phase, cp=BySide(0, 1))
    assert spends(position) - {"Command Re-roll (1 CP)"} == names
    # Over 8" away, and then 6" on foot, leaves a 3. Their Command phase pays for a re-roll.
    assert chance(position, spending=True) == pytest.approx(1 - ((1 if names else 26) / 36) ** 2)


@pytest.mark.parametrize(("key", "roll"), [("arrival", 7), ("arrival_without_charge", 9)])
def test_a_closer_arrival_shortens_the_charge_unless_it_costs_it(key, roll):
    position = ruled(facing(**DROPPING), phase="your_movement", effects={key: 6})
    found = landings(position, position.unit("them"), 2)
    assert (needs(position), found.charges) == (roll, {"us": pytest.approx(AT_LEAST[roll] / 36)})
    assert position.unit("us").living[0].footprint.core.distance(found.ground) - BASE / 2 == pytest.approx(
        6, abs=0.05
    )


def test_any_one_model_lands_as_near_as_the_nearest_of_their_reserves():
    waiting, landed = (ruled(facing(**keys), effects={"arrival": 6}) for keys in (DROPPING, {}))
    found = [landings(each, lone_base("defender", "32"), 2, True) for each in (waiting, landed)]
    assert [(each.inches, each.like) for each in found] == [(6, "them"), (8, "")]


@pytest.mark.parametrize(("inches", "charges"), [(10, {"us": pytest.approx(3 / 36)}), (12, {})])
def test_the_reserves_map_respects_denial(inches, charges):
    position = ruled(facing(**DROPPING), "us", effects={"denial": inches})
    assert landings(position, position.unit("them"), 2).charges == charges


def test_an_early_arrival_threatens_in_round_one():
    late = at_turn(facing(**DROPPING), round=1)
    early = ruled(late, effects={"allow": "early_arrival"})
    assert [(needs(each), first_round(each, each.unit("them"))) for each in (late, early)] == [
        (None, 2),
        (9, 1),
    ]


@pytest.mark.usefixtures("kernels")
@pytest.mark.parametrize(("inches", "exposed"), [(23.9, True), (24.1, False)])
def test_a_limit_on_targeting_shortens_their_reach(inches, exposed):
    position = ruled(facing(inches), "us", effects={"targeting": 18})
    assert shoots_from(position) == 24
    assert sightings(position, position.unit("us"), Threat("normal", shot=True)).exposed == exposed


@pytest.mark.parametrize(("until", "reach"), [("turn", 30), ("your_command", 24)])
def test_my_use_protects_me_only_if_it_lasts(until, reach):
    position = ruled(unit="us", at="during", limit="battle", until=until, effects={"targeting": 18})
    assert (shoots_from(position), shoots_from(used(position, side="attacker", unit="us"))) == (30, reach)


@pytest.mark.parametrize(("phase", "inches"), [("your_turn", None), ("enemy_shooting", 12)])
def test_my_rule_protects_me_only_if_it_holds_as_they_shoot(phase, inches):
    position = ruled(unit="us", phase=phase, effects={"ability": "Lone Operative"})
    assert lone_operative(as_attacked(position, position.unit("us"))) == inches


def test_an_open_question_of_mine_is_answered_against_me():
    asking = ruled(unit="us", when={"ask": "it is dark"}, effects={"targeting": 18})
    unless = ruled(unit="us", when={"none": {"ask": "it is lit"}}, effects={"targeting": 18})
    answered = at_turn(asking, told=(Told("attacker", "it is dark", True),))
    assert list(map(shoots_from, (asking, unless, answered))) == [30, 30, 24]
    assert [each.text for each in caveats(asking, "defender")] == ["Rule: taken as false that it is dark."]


@pytest.mark.usefixtures("kernels")
@pytest.mark.parametrize(("keys", "exposed"), [({}, True), ({"limit": "battle"}, False)])
def test_their_free_choice_that_reveals_me_counts(keys, exposed):
    ruin = {"id": "ruin", "category": "dense", "outline": box(8, 8, 12, 12)}
    plain = table(ours(), theirs("them", gap(23), weapons=[RIFLE]), areas=[ruin], turn=MY_MOVE)
    position = ruled(plain, at="start", phase="your_shooting", to="enemy", effects={"detection": 3}, **keys)
    # They come to 17": beyond 15", and within 18".
    found = (sightings(each, each.unit("us"), Threat("normal", shot=True)) for each in (plain, position))
    assert [each.exposed for each in found] == [False, exposed]
    anyone = as_attacked(position, stand_in("attacker"))
    assert detection_change(anyone, anyone.models[0], looking=False) == 3 * exposed


def test_only_rules_that_may_change_reach_or_sight_are_named():
    position = facing()
    for name, changes in (("Leap", "reach"), ("Gaze", "sight"), ("Rage", "damage")):
        position = ruled(position, name=name, reminder="See the card", changes=changes)
    position = ruled(ruled(position, name="Unknown"), "us", name="Mine", reminder="Mine", changes="reach")
    found = [(each.kind, each.rule, each.units) for each in caveats(position, "defender")]
    assert found == [
        ("reminder", "Leap", ("them",)),
        ("reminder", "Gaze", ("them",)),
        ("missing", "Unknown", ("them",)),
    ]


def listed(faction, *entries):
    text = "\n\n".join((f"Test (2000 points)\n\n{faction}", *entries))
    return read_army(text.encode())


def fielded(army, **changes):
    """Its first unit, as "them", in a file that starts 19.5" from us."""
    position = new_game(facing().terrain, None, army).start
    unit = position.army("defender")[0]
    radius = unit.living[0].footprint.shape.reach
    models = (replace(m, at=(10 + BASE / 2 + 19.5 + radius + 1.2 * i, 10)) for i, m in enumerate(unit.models))
    unit = replace(unit, id="them", models=tuple(models), **{"place": "table", **changes})
    return resolve(replace(position, units=(facing().unit("us"), unit), turn=facing().turn))


def test_hormagaunts_advance_and_charge():
    position = fielded(listed("Tyranids", "Hormagaunts (65 points)\n  • 10x Hormagaunt"))
    # M 10" leaves 9.5". Each face of the advance then leaves 9, 8, 7, 6, 5 or 4 to roll.
    assert chance(position) == pytest.approx((10 + 15 + 21 + 26 + 30 + 33) / 216)


def test_a_trygon_may_land_at_six_inches_and_charges_from_eight():
    position = fielded(listed("Tyranids", "Trygon (140 points)"), place="reserves")
    found = landings(position, position.unit("them"), 2)
    assert (found.inches, found.charges) == (6, {"us": pytest.approx(10 / 36)})


@pytest.mark.parametrize(("guards", "scouts"), [("Infractors", 6), ("Noise Marines", None)])
def test_a_lord_exultant_scouts_with_infractors(guards, scouts):
    both = listed("Emperor's Children", f"{guards} (85 points)", "Lord Exultant (80 points)")
    position = new_game(table().terrain, None, both).start
    lord, troops = sorted(position.army("defender"), key=lambda unit: len(unit.models))
    position = resolve(replace(position, units=(replace(attached(troops, [lord]), place="table"),)))
    move = scouting(position, position.units[0])
    assert (move and move.distance) == scouts
