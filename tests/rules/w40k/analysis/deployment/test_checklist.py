"""The checklist, on tables small enough to work out by hand.

Everyone has M 6", T 3, a 5+ save and one wound. A rifle or a knife hits on 3+ and wounds on 4+, so one attack
slays a model 2/3 x 1/2 x 2/3 = 2/9 of the time.
"""

import pytest
from msgspec.structs import replace

from rules.core.stored import BySide
from rules.w40k.analysis.deployment.aims import Aims
from rules.w40k.analysis.deployment.checklist import at_a_glance, checklist
from rules.w40k.analysis.deployment.report import checklist_report, rules_behind
from rules.w40k.analysis.deployment.verdict import unit_verdict
from rules.w40k.analysis.exposure.threat import USUAL
from tests.support.kernels import kernels  # noqa: F401
from tests.support.referee import KNIFE, RIFLE, gap, ours, theirs
from tests.support.ruled import with_army_rule, with_rule
from tests.support.tables import BASE, box, table

pytestmark = pytest.mark.usefixtures("kernels")
SLAYS = 2 / 9
MY_MOVE = {"round": 2, "side": "attacker", "phase": "movement"}
WALL = {"id": "wall", "outline": box(20, 0, 20.4, 44), "height": 9}
MORTAR = {**RIFLE, "range": 48, "abilities": ["Indirect Fire"]}
CANNON = {**RIFLE, "A": 60, "S": 6, "AP": -3, "abilities": ["Torrent"]}
"""It is all but sure to slay a lone model."""
STRATAGEM = {"kind": "stratagem", "cp": 1, "who": {"has": "Infantry"}, "at": "during"}


def report(position, **changes):
    return checklist_report(position, "attacker", Aims(threat=replace(USUAL, **changes))).data


def loss(*units, **keys):
    return checklist(table(*units, **keys), "attacker", Aims()).loss.points


def us(id="us", y=10, points=90):
    return ours(id, (10, y), points=points)


@pytest.mark.parametrize(
    ("behind", "screen", "verdict"), [(23.5, 10, "at_risk"), (24.5, 10, "safe"), (23.5, 40, "safe")]
)
def test_a_charge_on_a_neighbour_can_go_on_into_a_unit_beyond_all_charges(behind, screen, verdict):
    # A move of 6", a roll of 12, and 3" each to pile in and consolidate. A screen at y = 40 is too far.
    units = theirs("them", (10, 10)), ours("screen", gap(17.5, y=screen)), ours("us", gap(behind))
    position = table(*units)
    check = unit_verdict(position, "us", Aims())
    assert (check.check.verdict, check.headline.startswith("Safe")) == (verdict, verdict == "safe")
    printed = report(position)["units"]["us"]
    assert (printed["verdict"], printed["piled_into_by"]) == ("safe", ["them"] * (verdict == "at_risk"))


def test_passengers_make_their_hazard_rolls_if_their_transport_is_destroyed():
    truck = ours("truck", points=90, capacity={"space": 5})
    aboard = ours("in", (1, 1), (3, 1), (5, 1), points=60, place="embarked", aboard="truck")
    found = checklist(table(truck, aboard, theirs("them", gap(25), weapons=[RIFLE])), "attacker", Aims())
    # Each of the three dies on a 1 or a 2.
    assert (found.loss.points, found.points) == (pytest.approx(SLAYS * (90 + 60 / 3)), 150)


def test_a_slim_chance_is_not_rounded_to_none():
    # A 6 to advance, and then a 12.
    position = table(us(), theirs("them", gap(23.5), effects=[{"kind": "charge_after_advance"}]))
    assert checklist(position, "attacker", Aims()).units[0].headline == "It can be charged: <1%"


def test_a_gunless_unit_sees_but_does_not_shoot():
    found = report(table(us(), theirs("them", gap(25))))["units"]["us"]
    assert (found["verdict"], found["seen_by"], found["shot_by"]) == ("safe", ["them"], [])


@pytest.mark.parametrize(
    ("keys", "reach"),
    [
        ({}, 30),
        ({"weapons": [{**RIFLE, "abilities": ["Assault"]}]}, 36),
        ({"abilities": ['Scouts 7"']}, 37),
    ],
)
def test_advances_and_scout_moves_count_and_the_tolerance_decides_safety(keys, reach):
    def verdict(inches):
        them = theirs("them", gap(inches), **{"weapons": [RIFLE], **keys})
        position = table(us(), them, zones={"defender": box(25, 0, 60, 44)} if "abilities" in keys else {})
        found = report(position)["units"]["us"]["verdict"]
        assert at_a_glance(position, "us", USUAL, 0.25)[0] == found
        return found

    assert [verdict(reach + by) for by in (-0.1, 0.15, 0.4)] == ["exposed", "at_risk", "safe"]


def test_the_margin_of_a_unit_that_nothing_reaches_counts_charges():
    found = report(table(us(), theirs("them", gap(19))))["units"]["us"]
    assert (found["verdict"], found["margin"]) == ("safe", pytest.approx(1, abs=0.1))
    assert report(table(us(), theirs("them", gap(18.2))))["units"]["us"]["verdict"] == "at_risk"


def test_no_model_is_slain_twice():
    them = theirs("them", gap(25), weapons=[{**RIFLE, "A": 3}])
    assert loss(us(), them) == pytest.approx(90 * (1 - (1 - SLAYS) ** 3))


def test_no_unit_is_destroyed_twice_and_each_enemy_attacks_one():
    guns = [theirs(f"gun{n}", gap(25, y=10 + 2 * n), weapons=[CANNON]) for n in range(3)]
    assert loss(us(), *guns) == pytest.approx(90)
    assert loss(us(), us("more", 12, 50), guns[0]) == pytest.approx(90)
    assert loss(us(), us("more", 12, 50), *guns) == pytest.approx(140)


def test_a_gun_with_a_choice_leaves_the_target_that_another_has_alone():
    either = theirs("a", gap(20, y=20), weapons=[CANNON], profile={"M": 0})
    one = theirs("b", gap(23), weapons=[CANNON], profile={"M": 0})
    assert loss(us(points=100), us("more", 30), either, one) == pytest.approx(190)


def test_a_charge_that_would_destroy_a_unit_counts_by_its_chance():
    brute = theirs("them", gap(12.5), weapons=[{**KNIFE, "A": 60, "S": 6, "AP": -3}])
    assert loss(us(), brute) == pytest.approx(90 * 21 / 36)


def test_a_unit_cannot_both_advance_into_half_range_and_charge():
    # After a move it is 11.5" away: one shot, and a charge on a 12. After an advance, two shots and none.
    gun = {**RIFLE, "range": 12, "abilities": ["Assault", "Rapid Fire 1"]}
    assert loss(us(), theirs("them", gap(17.5), weapons=[gun, KNIFE])) == pytest.approx(
        90 * (1 - (7 / 9) ** 2)
    )


def test_an_engaged_enemy_fights_for_certain_and_cannot_fire_its_rifle():
    position = table(us(), theirs("them", gap(0.5), weapons=[RIFLE, KNIFE]), turn=MY_MOVE)
    assert report(position)["expected_loss"] == pytest.approx(90 * SLAYS)


def test_indirect_fire_is_no_shot_but_costs_points_on_sixes():
    mortar = theirs("them", gap(30), weapons=[MORTAR], profile={"M": 0})
    found = report(table(us(), mortar, features=[WALL]))
    assert [found["units"]["us"][key] for key in ("verdict", "shot_by", "indirect")] == [
        "at_risk",
        [],
        ["them"],
    ]
    assert found["expected_loss"] == pytest.approx(90 / 6 / 2 * 2 / 3)


def test_a_spotter_lets_indirect_fire_hit_on_fours():
    mortar = theirs("them", gap(30), weapons=[MORTAR], profile={"M": 0})
    spotter = theirs("spotter", (10, 40), profile={"M": 0})
    assert loss(us(), mortar, spotter, features=[WALL]) == pytest.approx(90 / 2 / 2 * 2 / 3)


def test_with_no_enemy_army_plain_troopers_stand_in():
    def found(front):
        return report(table(us(), zones={"defender": box(10 + BASE / 2 + front, 0, 60, 44)}))

    assert (found(29.5)["units"]["us"]["shot_by"], found(30.5)["units"]["us"]["verdict"]) == (
        ["troopers"],
        "safe",
    )
    assert found(29.5)["assumed"].startswith("No enemy army")


def facing(inches, *more):
    return table(us(), theirs("them", gap(inches), weapons=[RIFLE]), *more, turn=MY_MOVE)


def test_each_optional_rule_that_adds_a_threat_is_named_and_denies_safety():
    position = facing(32)
    for name, inches in (("Surge", 4), ("Dash", 3), ("Shuffle", 1)):
        position = with_army_rule(
            position, "defender", name=name, phase="your_movement", effects=[{"M": inches}], **STRATAGEM
        )
    found = report(position)
    unit = found["units"]["us"]
    assert (unit["verdict"], unit["shot_by"], found["expected_loss"]) == ("at_risk", [], 0)
    assert [(each["name"], each["shot_by"]) for each in unit["if_they_spend"]] == [
        ("Dash", ["them"]),
        ("Surge", ["them"]),
    ]
    assert [each["points"] for each in found["if_they_spend"]] == [20, 20]
    supposed = report(position, spends=("Dash (1 CP)",))
    assert (supposed["units"]["us"]["verdict"], supposed["expected_loss"]) == ("exposed", 20)


def with_two_stratagems(position, second_phase, second, cp):
    position = replace(position, turn=replace(position.turn, cp=BySide(0, cp)))
    for name, phase, effect in (("Dash", "your_movement", {"M": 3}), ("More", second_phase, second)):
        position = with_army_rule(position, "defender", name=name, phase=phase, effects=[effect], **STRATAGEM)
    return position


@pytest.mark.parametrize(
    ("inches", "phase", "effect", "cp", "named"),
    [
        (36, "your_shooting", {"range": 4}, 1, ["Dash", "More"]),
        (38, "your_shooting", {"range": 4}, 1, []),
        (36, "your_movement", {"M": 4}, 1, []),
        (38, "your_shooting", {"allow": "shoot_after_advance"}, 1, ["Dash", "More"]),
    ],
    ids=["both", "beyond both", "one stratagem in a phase", "after an advance"],
)
def test_safe_is_beyond_the_rules_that_they_can_use_together(inches, phase, effect, cp, named):
    # A move of 6" and a range of 24", with the CP that they hold and one from their Command phase.
    unit = report(with_two_stratagems(facing(inches), phase, effect, cp))["units"]["us"]
    assert unit["verdict"] == ("at_risk" if named else "safe")
    assert [(each["name"], each["shot_by"]) for each in unit["if_they_spend"]] == [
        (n, ["them"]) for n in named
    ]


def test_rules_that_are_supposed_count_together_if_they_can_be_paid_for():
    def verdict(cp):
        position = facing(36)
        position = replace(position, turn=replace(position.turn, side="defender"))
        position = with_two_stratagems(position, "your_shooting", {"range": 4}, cp)
        return report(position, spends=("Dash (1 CP)", "More (1 CP)"))["units"]["us"]["verdict"]

    assert (verdict(2), verdict(1)) == ("exposed", "safe")


def test_a_stratagem_serves_one_unit_in_the_loss():
    position = facing(32, us("more", 20), theirs("others", gap(32, y=20), weapons=[RIFLE]))
    position = with_army_rule(
        position, "defender", name="Dash", phase="your_movement", effects=[{"M": 3}], **STRATAGEM
    )
    found = report(position, spends=("Dash (1 CP)",))
    assert ([each["verdict"] for each in found["units"].values()], found["expected_loss"]) == (
        ["exposed"] * 2,
        20,
    )


def test_the_loss_counts_the_rule_book_and_names_its_rules_and_what_spending_adds():
    position = with_rule(facing(25), "them", name="Marksmen", effects=[{"hit": 1}])
    position = with_army_rule(
        position, "defender", name="Overcharge", phase="your_shooting", effects=[{"wound": 1}], **STRATAGEM
    )
    found = report(position)
    # It hits on 2+, and with the stratagem wounds on 3+.
    assert found["expected_loss"] == pytest.approx(90 * 5 / 6 / 2 * 2 / 3)
    (spend,) = found["if_they_spend"]
    assert (spend["name"], spend["points"]) == ("Overcharge", pytest.approx(90 * 5 / 6 / 6 * 2 / 3, abs=0.05))
    assert rules_behind(position, "attacker", Aims()) == {"them": ("Marksmen",)}


def test_rapid_ingress_is_a_threat_if_they_spend():
    position = table(
        us(), theirs(place="reserves", abilities=["Deep Strike"]), turn={**MY_MOVE, "cp": {"defender": 1}}
    )
    found = report(position)["units"]["us"]
    # Just over 8" needs a 9. After a move of 6" it needs a 3.
    assert found["charge"] == {"them": round(10 / 36, 4)}
    assert [(each["name"], each["charge"]) for each in found["if_they_spend"]] == [
        ("Rapid Ingress", {"them": round(35 / 36, 4)})
    ]


def test_a_reminder_about_reach_is_flagged_only_where_it_could_add_a_threat():
    position = with_rule(
        facing(25, us("far", 43)),
        "them",
        name="Blink",
        reminder="It may vanish and return",
        changes=["reach"],
    )
    assert [each["not_counted"] for each in report(position)["units"].values()] == [(), ("Blink",)]


def test_one_unit_loses_more_if_it_is_singled_out():
    position = facing(25, us("cheap", 12, 45))
    assert checklist(position, "attacker", Aims()).loss.of("cheap") == 0
    assert unit_verdict(position, "cheap", Aims()).loss.points == pytest.approx(45 * SLAYS)


@pytest.mark.parametrize(("deck", "lone"), [(2, []), (3, []), (3, [RIFLE])])
def test_passengers_fire_from_the_deck_or_on_foot_but_not_both(deck, lone):
    keys = {"keywords": ["Vehicle"], "profile": {"M": 1}, "capacity": {"space": 5}, "weapons": lone}
    truck = theirs("truck", gap(23), abilities=[f"Firing Deck {deck}"], **keys)
    aboard = theirs("in", (1, 1), (3, 1), (5, 1), weapons=[RIFLE], place="embarked", aboard="truck")
    squad = ours("us", (10, 10), (8.5, 10), (7, 10), (5.5, 10), points=120)
    assert loss(squad, truck, aboard) == pytest.approx((3 + len(lone)) * SLAYS * 30)


@pytest.mark.parametrize("trucks", [1, 2])
@pytest.mark.parametrize(("y", "provisional"), [(13, False), (13, True), (40, True)])
def test_a_unit_that_could_yet_get_in_fires_once(y, provisional, trucks):
    keys = {"keywords": ["Vehicle"], "capacity": {"space": 5}, "abilities": ["Firing Deck 3"]}
    decks = [theirs(f"truck{each}", (30, 10 - 2 * each), **keys) for each in range(trucks)]
    riders = theirs("in", (30, y), (32, y), (34, y), weapons=[RIFLE], provisional=provisional)
    squad = ours("us", (10, 10), (8.5, 10), (7, 10), (5.5, 10), (4, 10), (2.5, 10), points=180)
    zones = {"attacker": box(0, 0, 12, 44), "defender": box(28, 0, 60, 44)}
    assert loss(squad, *decks, riders, zones=zones) == pytest.approx(3 * SLAYS * 30)
