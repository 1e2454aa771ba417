"""Conditions that each attack decides. Unchanged, the gun hits on 3+ and wounds on 4+, and the save is 5+."""

import pytest
from msgspec.structs import replace

from rules.w40k.abilities.attacks import target_of
from rules.w40k.rulings.attacks.aiming import Aiming
from rules.w40k.rulings.attacks.modifiers import attack_of, save_test
from rules.w40k.rulings.attacks.pools import suffering, typical_target
from rules.w40k.rulings.attacks.weapons import supposed
from rules.w40k.rulings.rule_results import with_use
from rules.w40k.rulings.rule_uses import usables
from tests.support.attacking import blade, body, duel, gun, line, shoot
from tests.support.ruled import with_rule
from tests.support.tables import box


def attack(position, manner="normal", model=0):
    unit, target = position.unit("a"), position.unit("d")
    manner = "fight" if unit.models[0].weapons[0].melee else manner
    shot = Aiming(position, unit, target, manner).shot(unit.models[model], 0)
    return attack_of(shot.equipped, target_of(target), shot.where)


RUIN = {"areas": [{"id": "ruin", "outline": box(20, 5, 30, 20), "category": "light", "objective": True}]}
NEARER = [line("near", "defender", 15, y=20)]
CASES = [
    ({"attack": "ranged"}, duel(gun()), duel(blade(), gap=1)),
    ({"attack": "melee"}, duel(blade(), gap=1), duel(gun())),
    ({"foe": {"has": "Vehicle"}}, duel(gun(), keywords=["Vehicle"]), duel(gun())),
    ({"foe": {"lacks": "Vehicle"}}, duel(gun()), duel(gun(), keywords=["Vehicle"])),
    (
        {"foe": {"state": "shocked"}},
        duel(gun(), battle_shocked=True),
        duel(gun(), mine={"battle_shocked": True}),
    ),
    ({"foe": {"state": "on_objective"}}, duel(gun(), terrain=RUIN), duel(gun())),
    ({"foe": {"within": 12}}, duel(gun(), gap=12), duel(gun(), gap=12.1)),
    ({"foe": {"beyond": 12}}, duel(gun(), gap=12.1), duel(gun(), gap=12)),
    ({"weapon": "bolt rifles"}, duel(gun(name="Heavy bolt rifle")), duel(gun(name="Bolt pistol"))),
    ({"not_weapon": "pistol"}, duel(gun()), duel(gun(name="Bolt pistol"))),
    ({"weapon_has": "Rapid Fire"}, duel(gun("Rapid Fire 2")), duel(gun("Blast"))),
    ({"weapon_lacks": "Pistol"}, duel(gun()), duel(gun("Close-quarters"))),
    ({"strength": "not_higher"}, duel(gun()), duel(gun(), profile=body(T=3))),
    ({"strength": "higher"}, duel(gun(S=5)), duel(gun())),
    ({"strength": "lower"}, duel(gun(S=3)), duel(gun())),
    ({"strength": "not_lower"}, duel(gun()), duel(gun(S=3))),
    ({"least_strength": 5}, duel(gun(S=5)), duel(gun())),
    ({"most_strength": 4}, duel(gun()), duel(gun(S=5))),
    ({"damage": 1}, duel(gun()), duel(gun(D="D3"))),
    ({"half_range": True}, duel(gun(), gap=12), duel(gun(), gap=12.1)),
    ({"closest": True}, duel(gun()), duel(gun(), others=NEARER)),
    ({"cover": True}, duel(gun(), terrain=RUIN, keywords=["Infantry"]), duel(gun())),
]


@pytest.mark.parametrize(("when", "met", "unmet"), CASES, ids=lambda each: str(each) * (type(each) is dict))
def test_an_effect_counts_only_in_the_attacks_that_meet_its_condition(when, met, unmet):
    assert [attack(with_rule(each, "a", when=when, effects={"AP": 2})).AP for each in (met, unmet)] == [-2, 0]


def test_against_a_unit_the_foe_is_the_attacker():
    guard = {"effects": {"wound": -1, "against": True, "when": {"foe": {"has": "Psyker"}}}}
    assert attack(with_rule(duel(gun(), mine={"keywords": ["Psyker"]}), "d", **guard)).wound.need == 5
    assert attack(with_rule(duel(gun(), keywords=["Psyker"]), "d", **guard)).wound.need == 4


def test_strength_is_compared_after_its_modifiers():
    position = with_rule(
        duel(gun()), "d", when={"strength": "higher"}, effects={"wound": -1, "against": True}
    )
    assert attack(position).wound.need == 4
    assert attack(with_rule(position, "a", effects={"S": 1})).wound.need == 4
    assert attack(with_rule(duel(gun()), "a", effects={"S": 1})).wound.need == 3


def test_overwatch_has_its_own_effects():
    position = with_rule(duel(gun()), "a", effects=[{"overwatch": 5}, {"AP": 1, "when": {"overwatch": True}}])
    assert [(each.hit.need, each.AP) for each in (attack(position, "snap"), attack(position))] == [
        (5, -1),
        (3, 0),
    ]


def test_an_ability_that_is_granted_only_nearby_adds_its_dice_only_there():
    def dice(gap):
        near = {"when": {"foe": {"within": 9}}, "effects": {"weapon_ability": "Rapid Fire 2"}}
        return shoot(with_rule(duel(gun(), gap=gap), "a", **near), seed=1).roll("hit").count

    assert (dice(9), dice(10)) == (3, 1)


def test_wargear_helps_only_its_bearer_in_play():
    position = duel(gun(), shooters=[{"wargear": ["Scope"]}, {}])
    position = with_rule(position, "a", name="Scope", kind="wargear", to="model", effects={"hit": 1})
    rolls = [dice for dice in shoot(position, seed=1).dice if dice.name == "hit"]
    assert [(dice.count, dice.need) for dice in rolls] == [(1, 2), (1, 3)]


def test_a_supposed_charge_counts_what_charging_gives():
    """One attack, 3+ to hit and no save: wounding on 3+ for 4+ makes 4/9 of 1/3."""
    position = with_rule(
        duel(blade(), profile=body(Sv=7)), "a", when={"state": "charged"}, effects={"wound": 1}
    )
    assert supposed(position.unit("a"), position.unit("d"), None).wounds == pytest.approx(4 / 9)
    engaged = with_rule(duel(blade(), gap=1), "a", when={"state": "charged"}, effects={"wound": 1})
    assert attack(engaged).wound.need == 4


def test_a_mark_of_its_own_is_not_another_units():
    hunt = {"at": "during", "to": "enemy", "effects": {"mark": "prey"}}
    hunt["also"] = {"when": {"foe": {"own_mark": "prey"}}, "effects": {"hit": 1}}
    position = duel(gun(), others=[line("b", "attacker", 10, y=30)])
    position = with_rule(with_rule(position, "a", **hunt), "b", **hunt)
    uses = [each.use(position.turn, ("d",)) for each in usables(position, "attacker")]
    assert [attack(with_use(position, use)).hit.need for use in uses] == [2, 3]


def saved(position):
    made, target = attack(position), typical_target(position.unit("d"), attack(position).melee).body
    return save_test(made, target.Sv, target.InSv).need, suffering(made, target, False)[1], made.wound.need


@pytest.mark.parametrize(
    ("effect", "found"),
    [
        ({"invulnerable": 4}, (4, None, 4)),
        ({"Sv": 3, "limit": 3}, (3, None, 4)),
        ({"feel_no_pain": 5}, (5, 5, 4)),
        ({"T": 1}, (5, None, 5)),
    ],
)
@pytest.mark.parametrize("when", [{"attack": "ranged"}, {"weapon": "Gun"}])
def test_a_defence_may_hold_against_some_attacks_only(effect, found, when):
    assert saved(with_rule(duel(gun()), "d", when=when, effects=effect)) == found
    assert saved(with_rule(duel(blade(), gap=1), "d", when=when, effects=effect)) == (5, None, 4)


def test_cover_may_be_given_and_taken_away():
    covered = with_rule(duel(gun()), "d", effects={"cover": True})
    stripped = with_rule(covered, "a", to="enemies", effects={"forbid": "cover"})
    assert [attack(each).hit.need for each in (covered, stripped)] == [4, 3]


def test_the_bare_die_may_be_made_to_fail_or_to_be_critical():
    position = with_rule(duel(gun(S=8)), "d", effects={"wound_fails_below": 4, "against": True})
    assert attack(position).wound.need == 4
    assert attack(with_rule(duel(gun()), "a", effects={"all_critical": "hit"})).hit.critical == 3


def test_only_critical_wounds_pierce_more():
    made = attack(with_rule(duel(gun()), "a", when={"critical_wound": True}, effects={"AP": 2}))
    assert (made.AP, replace(made.critical, critical=None).AP) == (0, -2)
