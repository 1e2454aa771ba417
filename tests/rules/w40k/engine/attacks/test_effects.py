"""Modifiers that replace, multiply or divide, ignoring modifiers, re-pooling, and conferred effects."""

import pytest

from rules.w40k.abilities.in_force import profile_of, roll_bonus
from rules.w40k.board import squad_of
from rules.w40k.catalogue.fielding import attached, detached
from rules.w40k.engine.attacks.harm import MortalWounds
from rules.w40k.engine.decisions import Choice
from rules.w40k.engine.interventions import Revive
from tests.support.attacking import Played, body, duel, first_roll, gun, refusals, shoot

PARTS = [{"name": "Troopers"}, {"name": "Captain", "role": "leader"}]
CAPTAIN = {"keywords": ["Character"], "part": 1}


def effect(kind, subject="", value=0, **keys):
    return {"kind": kind, "subject": subject, "value": value, **keys}


def against(*words, **keys):
    return effect(*words, against=True, **keys)


def dealt(weapon, *dice, mine=(), theirs=()):
    """What one unsaved wound takes from a model with 20."""
    position = duel(weapon, targets=1, profile=body(W=20, Sv=7), mine={"effects": mine}, effects=theirs)
    return 20 - shoot(position, [3], [4], *dice).wounds()[0]


@pytest.mark.parametrize(
    ("mine", "theirs", "damage"),
    [
        ([], [against("divide", "D", 2)], 2),
        ([], [against("characteristic", "D", -1), against("divide", "D", 2)], 1),
        ([effect("characteristic", "D", 2)], [against("divide", "D", 2)], 3),
        ([effect("characteristic", "D", 1), effect("multiply", "D", 2)], [], 7),
        ([effect("characteristic", "D", 2)], [against("replace", "D", 1)], 3),
        ([effect("characteristic", "D", 2)], [against("replace", "D", 0)], 0),
        ([], [against("divide", "D", 2), against("characteristic", "D", -5)], 1),
    ],
)
def test_damage_3_is_replaced_multiplied_added_to_divided_subtracted_from_and_rounded_up(
    mine, theirs, damage
):
    assert dealt(gun(D=3), mine=mine, theirs=theirs) == damage


def test_melta_is_added_before_damage_is_halved():
    assert dealt(gun("Melta 2", D="D6"), [5], theirs=[against("divide", "D", 2)]) == 4


def test_replaced_damage_is_not_rolled():
    assert dealt(gun(D="D6+2"), theirs=[against("replace", "D", 1)]) == 1


def test_an_effect_on_damage_to_the_leader_spares_only_the_leader():
    halved = [against("divide", "D", 2, part=1)]
    position = duel(
        gun("Torrent", A=2, D=4), targets=[{}, CAPTAIN], profile=body(W=4, Sv=7), parts=PARTS, effects=halved
    )
    assert shoot(position, [4, 4]).wounds() == [0, 2]


def test_a_profile_and_a_range_follow_the_same_order():
    effects = [
        effect("characteristic", "M", -1),
        effect("divide", "M", 2),
        effect("replace", "OC", 0),
        effect("characteristic", "OC", 1),
        effect("replace", "Sv", 3),
        effect("characteristic", "Sv", -1),
        effect("multiply", "T", 2),
        effect("divide", "range", 3),
    ]
    position = duel(gun(), mine={"effects": effects, "profile": body(M=7)})
    unit = position.unit("a")
    profile = profile_of(unit, unit.models[0])
    assert (profile.M, profile.OC, profile.Sv, profile.T) == (3, 0, 4, 8)
    assert (squad_of(unit).ranges, refusals(position)) == ((("Gun", 8),), ["04.02"])


def test_attacks_and_skill_can_be_set():
    effects = [effect("replace", "A", 4), effect("multiply", "A", 2), effect("replace", "skill", 5)]
    roll = first_roll(duel(gun(A="D6"), mine={"effects": effects}, abilities=["Stealth"]))
    assert (roll.name, roll.count, roll.need) == ("hit", 8, 6)


@pytest.mark.parametrize(("subject", "need"), [("wound", 5), ("hit", 4), ("skill", 4), ("", 3)])
def test_ignoring_modifiers_drops_those_that_it_names_and_keeps_the_helpful(subject, need):
    """BS 4+ in cover, with Heavy's +1 and an enemy's -1 to hit."""
    mine, theirs = [effect("ignore", subject)], [against("roll", "hit", -1)]
    position = duel(gun("Heavy", skill=4), mine={"effects": mine}, abilities=["Stealth"], effects=theirs)
    assert first_roll(position).need == need


def test_ignoring_modifiers_covers_damage_the_profile_and_the_units_other_rolls():
    theirs = [against("divide", "D", 2), against("characteristic", "D", -1)]
    assert dealt(gun(D=4), mine=[effect("ignore", "D")], theirs=theirs) == 4
    own = [
        effect("ignore"),
        effect("divide", "M", 2),
        effect("roll", "charge", -2),
        effect("roll", "charge", 1),
    ]
    unit = duel(mine={"effects": own}).unit("a")
    assert (profile_of(unit, unit.models[0]).M, roll_bonus(unit, "charge")) == (6, 1)


def rending(**theirs):
    mine = {"effects": [effect("characteristic", "AP", 3, on_critical=True)]}
    return duel(gun("Torrent", A=4), mine=mine, profile=body(Sv=3), **theirs)


def test_critical_wounds_with_their_own_profile_make_a_second_pool():
    played = shoot(rending(), [1, 4, 5, 6], [3, 2], [5])
    assert [(dice.count, dice.need) for dice in played.dice[1:]] == [(2, 3), (1, 6)]
    assert played.slain() == 2


def test_the_attacker_orders_the_two_pools():
    played = shoot(rending(), [1, 4, 5, 6], Choice("critical"), [6], [3, 3])
    assert ([dice.need for dice in played.dice[1:]], played.slain()) == ([6, 3], 0)


def led(*weapons):
    """A captain who gives two troopers Feel No Pain, and who has their +1 to saves."""
    effects = [effect("ability", "Feel No Pain 4+", source=1), effect("roll", "save", 1, source=0)]
    return duel(*weapons, targets=[{}, {}, CAPTAIN], parts=PARTS, effects=effects)


def test_what_a_leader_confers_lasts_until_his_killers_finish_and_returns_with_him():
    position = led(gun("Torrent", "Precision", AP=-4), gun("Torrent", AP=-5))
    first = shoot(position, [4], [1], [4], [4])
    assert (first.names, first.wounds()) == (["wound", "feel no pain"] * 2, [1, 1, 0])
    assert "no longer has: Has Feel No Pain 4+" in first.action.text
    assert Played(first.position, MortalWounds("d", 1)).slain() == 2
    revived = Played(first.position, Revive("d", ("d.2",))).position
    assert Played(revived, MortalWounds("d", 1), [4]).slain() == 0


def test_a_conferred_effect_follows_its_leader_into_a_unit_and_out_again():
    position = duel(effects=[effect("roll", "hit", 1, source=0)], targets=1)
    joined = attached(position.unit("a"), [position.unit("d")])
    rest, leader = detached(joined, 1, ())
    assert [[each.source for each in unit.effects] for unit in (joined, rest, leader)] == [[1], [], [0]]


def test_what_a_bodyguard_confers_ends_with_its_last_model():
    position = led(gun("Torrent"))
    assert shoot(position, [4], [6]).roll("save").need == 4
    alone = Played(position, MortalWounds("d", 2), [1, 1]).position
    assert shoot(alone, [4], [6]).roll("save").need == 5


@pytest.mark.parametrize(
    ("limit", "plain", "psychic", "devastating"),
    [
        ("against mortal wounds", False, False, True),
        ("AGAINST PSYCHIC ATTACKS", False, True, False),
        ("against psychic attacks and mortal wounds", False, True, True),
        ("", True, True, True),
    ],
)
def test_feel_no_pain_may_be_limited_to_mortal_wounds_or_psychic_attacks(limit, plain, psychic, devastating):
    def table(*abilities):
        return duel(
            gun("Torrent", *abilities, A=30, S=8, AP=-4),
            abilities=[f"Feel No Pain 5+ {limit}"],
            profile=body(W=30),
        )

    def rolled(played):
        return "feel no pain" in played.names

    assert rolled(shoot(table(), seed=1)) == plain
    assert rolled(shoot(table("Psychic"), seed=1)) == psychic
    assert rolled(shoot(table("Devastating Wounds"), [6] * 30, seed=1)) == devastating
    assert rolled(Played(table(), MortalWounds("d", 1), seed=1)) == devastating
    assert rolled(Played(table(), MortalWounds("d", 1, psychic=True), seed=1))


def test_the_best_feel_no_pain_that_applies_is_used():
    position = duel(
        gun("Torrent", AP=-4), abilities=["Feel No Pain 6+", "Feel No Pain 4+ against mortal wounds"]
    )
    assert shoot(position, [4], [1]).roll("feel no pain").need == 6
    assert Played(position, MortalWounds("d", 1), [1]).roll("feel no pain").need == 4
