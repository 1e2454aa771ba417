"""What the enemy gains before its turn comes. They have M 6" and a 24" rifle, and it is my Movement phase."""

import pytest
from msgspec.structs import replace

from rules.core.stored import BySide
from rules.w40k.analysis.deployment.aims import Aims
from rules.w40k.analysis.deployment.report import checklist_report
from rules.w40k.analysis.deployment.verdict import shots_at, unit_verdict
from rules.w40k.analysis.exposure.sightings import sightings
from rules.w40k.analysis.exposure.threat import USUAL
from rules.w40k.state.turn import Activity, Agenda
from tests.rules.w40k.analysis.test_foresight import MY_MOVE, army, facing, needs, ruled, spends, used
from tests.support.kernels import kernels  # noqa: F401
from tests.support.referee import RIFLE, gap, ours, theirs
from tests.support.ruled import at_turn
from tests.support.tables import BASE, table

pytestmark = pytest.mark.usefixtures("kernels")


def report(position):
    return checklist_report(position, "attacker", Aims()).data


def witness(position):
    return shots_at(position, "us", Aims(), ["them"]).get("them")


def checked(position):
    return report(position)["units"]["us"]


def fallen(position, count=1):
    unit = position.unit("them")
    return position.with_units(unit.with_models(lambda m: replace(m, destroyed=m in unit.models[-count:])))


RISING = {"at": "destroyed", "limit": "battle", "roll": "D6", "on": 2, "do": {"resurrect": "all"}}


@pytest.mark.parametrize(("rolled", "roll"), [(2, 9), (1, None)])
def test_a_unit_that_will_rise_as_the_phase_ends_acts_in_their_turn(rolled, roll):
    position = used(fallen(ruled(**RISING)), subject="them", rolled=rolled)
    assert needs(position) == roll
    assert checked(position)["shot_by"] == ["them"] * bool(roll)


def test_a_return_that_they_have_yet_to_pay_for_is_shown_apart():
    position = fallen(ruled(**RISING))
    found = checked(position)
    assert (found["verdict"], found["shot_by"]) == ("at_risk", [])
    assert [(each["name"], each["shot_by"]) for each in found["if_they_spend"]] == [("Rule", ["them"])]
    # Under the engine its moment has passed.
    assert checked(replace(position, agenda=Agenda(0)))["verdict"] == "safe"


@pytest.mark.parametrize(
    ("phase", "dead", "roll"), [("shooting", True, 9), ("shooting", False, 9), ("end", False, None)]
)
def test_a_unit_that_is_or_may_be_destroyed_comes_back_from_reserves(phase, dead, roll):
    keys = {
        "kind": "stratagem",
        "cp": 1,
        "who": {"has": "Infantry"},
        "at": "destroyed",
        "do": {"reinforce": True},
    }
    position = at_turn(army(facing(40, abilities=["Deep Strike"]), **keys), phase=phase, cp=BySide(0, 1))
    position = fallen(position) if dead else position
    assert (needs(position), needs(position, spends=("Rule (1 CP)",))) == (None, roll)


def squad(inches, **keys):
    behind = {"at": gap(inches + 2), **keys}
    return table(
        ours(), theirs("them", gap(inches), behind, weapons=[RIFLE]), turn={"round": 2, "phase": "movement"}
    )


MENDING = {"at": "end", "phase": "your_command", "do": {"heal": "D3"}}


def test_a_model_that_returns_may_stand_ahead_of_its_unit():
    # 2" and its own base leave 5.2" of 8.5".
    assert [needs(each) for each in (fallen(squad(14.5)), fallen(ruled(squad(14.5), **MENDING)))] == [9, 6]


def test_a_model_that_returns_brings_its_gun():
    position = ruled(squad(44, weapons=[{**RIFLE, "range": 36}]), **MENDING)
    assert checked(at_turn(fallen(position), phase="end"))["shot_by"] == ["them"]


def test_a_return_that_needs_my_attacks_first_is_shown_apart():
    position = ruled(squad(14.5), **MENDING)
    assert (needs(position), needs(position, spends=("Rule (after your attacks)",))) == (9, 6)
    assert "Rule (after your attacks)" not in spends(at_turn(position, phase="end"))


@pytest.mark.parametrize(("phase", "roll"), [("fight", 6), ("end", 12)])
def test_a_unit_that_will_fight_first_may_pile_in_and_consolidate(phase, roll):
    assert needs(at_turn(facing(17.5, ours("tarpit", gap(19.5))), phase=phase)) == roll


def test_a_normal_move_is_one_from_where_they_stand():
    position = facing(35, ours("tarpit", gap(37)))
    found = (sightings(position, position.unit("us"), each) for each in (USUAL, USUAL.walking))
    assert [each.exposed for each in found] == [True, False]


def test_a_witness_never_rests_on_a_move_that_is_only_bounded():
    near, far = (witness(facing(x, ours("tarpit", gap(x + 2)))) for x in (29, 35))
    assert [each.move.kind for each in near.legs] == ["normal"] and not near.undecided
    assert far.undecided and not far.legs


@pytest.mark.parametrize(("bait", "roll"), [(11.5, 7), (12.5, None)])
def test_a_charge_in_my_turn_changes_where_they_start(bait, roll):
    # 12" of charge, 6" in the fight and 6" on foot.
    position = facing(30.5, ours("bait", gap(30.5 - BASE - bait)))
    assert needs(ruled(position, at="end", phase="enemy_charge", do={"charge": True})) == roll


@pytest.mark.parametrize(("cp", "bait", "roll"), [(2, 5.5, 7), (1, 5.5, None), (2, 6.5, None)])
def test_heroic_intervention_changes_where_they_start(cp, bait, roll):
    position = at_turn(facing(24.5, ours("bait", gap(24.5 - BASE - bait))), cp=BySide(0, cp))
    assert needs(position, spends=("Heroic Intervention (2 CP)",)) == roll


def test_a_unit_that_may_embark_in_my_turn_rides_in_theirs():
    truck = theirs(
        "truck", (52, 10), base="101.6", keywords=["Vehicle"], profile={"M": 20}, capacity={"space": 5}
    )
    position = facing(36, truck)
    boarding = ruled(position, at="end", phase="enemy_fight", do={"embark": True})
    assert [checked(each)["shot_by"] for each in (position, boarding)] == [[], ["them"]]


def test_a_spot_that_is_tried_may_set_off_a_move_that_my_army_does_not():
    rule = {
        "at": "moved",
        "whose": "enemy",
        "phase": "enemy_movement",
        "subject": {"within": 9},
        "do": {"move": 3},
    }
    position = ruled(facing(31), **rule)
    unit = position.unit("us")
    assert [sightings(position, unit, USUAL, models).exposed for models in (None, unit.living)] == [
        False,
        True,
    ]


def test_an_order_reaches_as_far_as_another_rule_lets_it():
    order = {"at": "start", "phase": "your_command", "until": "turn", "to": "friend", "among": {"within": 6}}
    position = ruled(
        facing(14.5, theirs("officer", gap(26))), "officer", name="Order", effects={"M": 3}, **order
    )
    vox = ruled(position, "officer", effects={"aura": 6, "of": "Order"})
    assert [needs(each) for each in (position, vox)] == [9, 6]


@pytest.mark.parametrize(
    ("keys", "verdict"),
    [
        ({"changes": "reach"}, "at_risk"),
        ({"changes": "reach", "at": "during", "kind": "stratagem", "cp": 1}, "at_risk"),
        ({"changes": "reach", "at": "during", "when": {"round": 4}}, "safe"),
        ({"changes": "reach", "at": "destroyed"}, "safe"),
        ({"changes": "detail"}, "safe"),
    ],
)
def test_a_reminder_that_may_add_reach_leaves_no_unit_safe(keys, verdict):
    found = checked(
        (army if "cp" in keys else ruled)(facing(40), name="Leap", reminder="See the card", **keys)
    )
    assert (found["verdict"], list(found["not_counted"])) == (verdict, ["Leap"] * (verdict != "safe"))


def test_a_reminder_of_a_return_counts_once_its_unit_is_destroyed():
    position = fallen(ruled(facing(40), at="destroyed", reminder="It may return", changes="reach"))
    assert checked(position)["verdict"] == "at_risk"


@pytest.mark.parametrize(
    ("turn", "verdict"),
    [({"first": "attacker"}, "exposed"), ({"first": "defender"}, "safe"), ({"finished": True}, "safe")],
)
def test_there_is_no_turn_after_the_last(turn, verdict):
    found = report(at_turn(facing(), round=5, **turn))
    assert found["units"]["us"]["verdict"] == verdict
    assert (found["assumed"] == "The enemy has no turn left") == (verdict == "safe")


def test_a_stratagem_on_a_transport_serves_only_those_who_get_out_of_it():
    keys = {"kind": "stratagem", "cp": 1, "who": {"has": "Vehicle"}, "at": "during", "phase": "your_movement"}
    out = {"free": True, "who": {"has": "Infantry"}, "at": "disembarked", "other": {"marked": "Open"}}
    also = {**out, "until": "turn", "effects": {"allow": "charge_after_disembark"}}
    hull = {"base": "101.6", "keywords": ["Vehicle"], "profile": {"M": 12}, "capacity": {"space": 5}}
    # 12" of ride and 3" out leave 7.5" of 22.5".
    riding = facing(30, theirs("truck", (10 + BASE / 2 + 24.5, 10), **hull), place="embarked", aboard="truck")
    position = army(riding, effects={"mark": "Open"}, also=also, **keys)
    assert (needs(position), needs(position, spends=("Rule (1 CP)",))) == (None, 8)


def provoked(position):
    return {each["use"]: each["shot_by"] for each in checked(position)["if_they_spend"]}


def charger(inches, beyond=35, **keys):
    """They shoot 30", and another unit of mine stands so far to their side."""
    return facing(beyond, ours("charger", (gap(beyond)[0], 10 + BASE + inches), **keys))


@pytest.mark.parametrize(
    ("phase", "inches", "beyond", "risk"),
    [
        ("movement", 17.5, 35, True),
        ("movement", 18.5, 35, False),
        ("movement", 17.5, 36.5, False),
        ("charge", 11.5, 35, True),
        ("charge", 12.5, 35, False),
        ("fight", 11.5, 35, False),
    ],
)
def test_a_fight_that_i_could_yet_start_takes_them_six_inches(phase, inches, beyond, risk):
    position = at_turn(charger(inches, beyond), phase=phase)
    assert provoked(position) == ({"Pile in and consolidate (if you close in)": ["them"]} if risk else {})
    assert checked(position)["verdict"] == ("at_risk" if risk else "safe")


def test_the_card_names_the_enemy_that_a_charge_would_bring_on():
    check = unit_verdict(charger(10), "us", Aims()).check
    assert check.headline == "At risk only if you close in"
    assert check.unless == f"a charge or move of yours lets {check.names['them']} get further"


def test_a_unit_that_has_advanced_starts_no_fight():
    position = charger(5)
    unit = replace(position.unit("charger"), activity=Activity("advance"))
    assert checked(position.with_units(unit))["verdict"] == "safe"


def test_a_unit_that_stays_where_it_is_asked_about_starts_no_fight():
    position = table(ours(profile={"M": 24}), theirs("them", gap(35), weapons=[RIFLE]), turn=MY_MOVE)
    assert checked(position)["verdict"] == "safe"


@pytest.mark.parametrize(
    "rule",
    [
        {"at": "end", "phase": "fight", "when": {"state": "fought"}},
        {"at": "declared_charge", "whose": "enemy", "phase": "enemy_charge", "subject": {"within": 3}},
        {"at": "moved", "whose": "enemy", "phase": "enemy_movement", "subject": {"within": 9}},
    ],
)
def test_a_move_that_answers_my_move_or_my_charge_counts_while_i_could_make_that(rule):
    near, far = (ruled(charger(inches, 37), do={"move": 8}, **rule) for inches in (17, 22))
    assert (checked(near)["shot_by"], provoked(near)) == ([], {"Rule (if you close in)": ["them"]})
    assert checked(far)["verdict"] == "safe"


@pytest.mark.parametrize(
    ("phase", "inches", "beyond", "risk"),
    [
        # An advance of 12" ends within 6" of them. They then gain 6" of charge and 6" in the fight.
        ("movement", 17.5, 41.5, True),
        ("movement", 18.5, 41.5, False),
        ("movement", 17.5, 42.5, False),
        ("charge", 6.5, 41.5, False),
    ],
)
def test_an_intervention_counts_while_i_could_come_near_enough_for_it(phase, inches, beyond, risk):
    position = at_turn(charger(inches, beyond), phase=phase, cp=BySide(0, 2))
    assert provoked(position) == ({"Heroic Intervention (2 CP, if you close in)": ["them"]} if risk else {})


@pytest.mark.parametrize(("apart", "risk"), [(14, True), (16, False), (None, False)])
def test_a_leap_to_defend_needs_a_friend_of_theirs_that_i_could_charge(apart, risk):
    # My charger may stand 2" and its own base from that friend, and they leap 12".
    x = gap(47.5, x=1)[0]
    units = [ours("us", (1, 10)), theirs("them", (x, 10), weapons=[RIFLE]), ours("charger", (x, 33))]
    units += [theirs("friend", (x, 10 + BASE + apart), profile={"M": 0})] if apart else []
    position = at_turn(table(*units, turn=MY_MOVE), phase="charge", cp=BySide(0, 1))
    assert provoked(position) == ({"Heroic Intervention (1 CP, if you close in)": ["them"]} if risk else {})


@pytest.mark.parametrize(("inches", "risk"), [(17.5, True), (18.5, False)])
def test_a_rule_that_charges_in_my_turn_waits_for_me_to_come_as_near_as_it_asks(inches, risk):
    rule = {"at": "end", "phase": "enemy_charge", "when": {"near_enemy": {"within": 6}}}
    position = ruled(charger(inches, 41.5), do={"charge": True}, **rule)
    assert provoked(position) == ({"Rule (if you close in)": ["them"]} if risk else {})
