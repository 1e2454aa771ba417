"""Each act, beside a twin in which it does not happen."""

import math

import pytest
from msgspec.structs import replace

from rules.w40k.abilities.in_force import marks_of, wounds_of
from rules.w40k.engine.attacks.harm import LastRites, MortalWounds
from rules.w40k.engine.decisions import DONE, PASS, Choice
from rules.w40k.engine.engine import IllegalChoice
from rules.w40k.rulings.coherency import coherent
from rules.w40k.rulings.placement import placement
from tests.support.referee import KNIFE, RIFLE, Battle, gap, ours, theirs
from tests.support.ruled import having
from tests.support.tables import BASE

NOW = {"at": "during", "may": True}
TOUGH = {"profile": {"W": 10}}


def given(rule, *units, **keys):
    return Battle(*(units or (ours(), theirs())), ruled=having(us=NOW | rule), **keys)


def wounds(battle, name):
    return sum(wounds_of(battle[name], model) for model in battle[name].models)


def squad(*lost, W=2, **keys):
    """A model for each number of wounds lost."""
    models = [{"at": [10 + 1.5 * i, 10], "wounds_lost": n, "destroyed": n == W} for i, n in enumerate(lost)]
    return ours("us", *models, profile={"W": W}, **keys)


@pytest.mark.parametrize(
    ("act", "rolls", "dealt"),
    [
        ({"mortal": 2}, [], 2),
        ({"mortal": "D3+1"}, [(2,)], 3),
        ({"mortal": 1, "dice": 4, "on": 4}, [(3, 4, 6, 1)], 2),
        ({"mortal": 1, "dice": 4, "on": 4}, [(3, 3, 2, 1)], 0),
        ({"mortal": 2, "dice": 4, "on": 4, "most": 5}, [(4, 4, 6, 1)], 5),
        ({"mortal": "D3", "dice": "models", "on": 5}, [(5, 6, 1), (3, 1)], 4),
        ({"mortal": 1, "dice": "engaged_models", "on": 2}, [(2, 2)], 2),
        ({"mortal": 3, "dice": "their_models", "on": 2}, [(2,)], 3),
        ({"mortal": "half"}, [], 5),
        ({"hazard": 3}, [(1, 2, 3)], 2),
        ({"destroy": 1}, [], 10),
    ],
)
def test_harm(act, rolls, dealt):
    """The enemy is 0.24" from the third model, 1.74" from the second and 3.24" from the first."""
    battle = given({"to": "enemy", "do": act}, squad(0, 0, 0), theirs("them", (14.5, 10), **TOUGH)).use()
    for faces in rolls:
        battle.roll(*faces)
    assert (battle.kind, wounds(battle, "them")) == ("select_move", 10 - dealt)


@pytest.mark.parametrize(("face", "left"), [(1, 10), (2, 9), (5, 9), (6, 7)])
def test_a_roll_picks_the_clause_that_acts(face, left):
    plus = [{"on": [2, 5], "do": {"mortal": 1}}, {"on": 6, "do": {"mortal": 3}}]
    battle = given({"to": "enemy", "roll": "D6", "plus": plus}, ours(), theirs(**TOUGH))
    assert wounds(battle.use().roll(face), "them") == left


@pytest.mark.parametrize(
    ("roll", "dice", "left"),
    [
        ("leadership", (3, 4), 10),
        ("leadership", (3, 3), 8),
        ("their_leadership", (3, 3), 10),
        ("their_leadership", (1, 4), 8),
    ],
)
def test_a_leadership_roll_is_against_the_right_unit(roll, dice, left):
    rule = {"to": "enemy", "roll": roll, "on": [0, 0], "do": {"mortal": 2}}
    assert wounds(given(rule, ours(), theirs(profile={"W": 10, "Ld": 6})).use().roll(*dice), "them") == left


@pytest.mark.parametrize(
    ("effects", "left", "again"),
    [
        ({"leadership": 1}, 10, ()),
        ({"battle_shock": 1}, 8, ()),
        ({"reroll": "leadership"}, None, (2, 3, 4, 5, 6)),
    ],
)
def test_a_leadership_roll_has_its_own_modifiers_and_rerolls(effects, left, again):
    rule = {
        "to": "enemy",
        "roll": "leadership",
        "on": [0, 0],
        "do": {"mortal": 2},
        "also": {"effects": effects},
    }
    battle = given(rule, ours(), theirs(profile={"W": 10})).use()
    assert battle.asked.reroll == again
    assert left is None or wounds(battle.roll(3, 3), "them") == left


def test_healing_mends_the_wounded_and_then_places_the_fallen():
    battle = given({"do": {"heal": "D3"}}, squad(1, 0, 2, 2), theirs()).use().roll(2)
    assert [wounds_of(battle["us"], model) for model in battle["us"].models] == [2, 2, 1, 0]
    assert coherent(battle["us"]) and not placement(battle.position, battle["us"], zone=False)
    assert (battle.asked.minor, battle.asked.move.models) == (True, ("us.2",))


def test_a_heal_roll_takes_its_bonus_and_its_reroll():
    ruled = having(
        us=[NOW | {"do": {"heal": "D3"}}, {"name": "Legion", "effects": {"heal": 1, "reroll": "heal"}}]
    )
    battle = Battle(squad(8, W=10), theirs(), ruled=ruled).use().roll(1)
    assert wounds(battle.roll(3), "us") == 2 + 3 + 1


@pytest.mark.parametrize(
    ("act", "after"),
    [({"mend": 3}, [2, 2, 0, 0]), ({"revive": 1}, [1, 2, 2, 0]), ({"revive": "all"}, [1, 2, 2, 2])],
)
def test_mending_returns_no_model_and_reviving_mends_none(act, after):
    unit = given({"do": act}, squad(1, 0, 2, 2), theirs()).use()["us"]
    assert [wounds_of(unit, model) for model in unit.models] == after


@pytest.mark.parametrize(
    "act",
    [
        "heal",
        "mend",
        "revive",
        "rally",
        "fall_back",
        "charge",
        "shoot",
        "fight",
        "embark",
        "disembark",
        "ingress",
        "secure",
    ],
)
def test_what_could_come_to_nothing_is_not_offered(act):
    assert given({"do": {act: True}}).offers() == []


@pytest.mark.parametrize(("face", "left"), [(2, 3), (1, 0)])
def test_a_model_is_resurrected_as_the_phase_ends(face, left):
    rule = {"at": "destroyed", "roll": "D6", "on": 2, "do": {"resurrect": "half"}}
    battle = (
        Battle(squad(0, W=5), theirs(), ruled=having(us=rule))
        .interpose(MortalWounds("us", 5, "them"))
        .roll(face)
    )
    assert wounds(battle, "us") == 0
    assert wounds(battle.take(DONE), "us") == left
    assert [kill.id for kill in battle.position.missions.kills] == ["us"]


def test_a_model_whose_place_is_now_engaged_is_resurrected_clear_of_the_enemy():
    rule = {"at": "destroyed", "do": {"resurrect": 1}}
    battle = Battle(ours(), theirs("them", gap(0.1)), ruled=having(us=rule))
    model = battle.interpose(MortalWounds("us", 1)).take(DONE)["us"].living[0]
    assert 2 < math.dist(model.at, gap(0.1)) - BASE < 2.5


def test_a_destroyed_unit_is_reinforced_whole():
    battle = Battle(squad(1, 0), theirs(), ruled=having(us={"at": "destroyed", "do": {"reinforce": True}}))
    assert battle.interpose(MortalWounds("us", 1))["us"].place == "table"
    battle.interpose(MortalWounds("us", 2)).take(DONE)
    assert (battle["us"].place, wounds(battle, "us")) == ("reserves", 4)


@pytest.mark.parametrize(
    ("amount", "rolls", "inches"), [(4, [], 4), ("D6", [(5,)], 5), (True, [], 6), ("half", [], 3)]
)
def test_an_extra_move_goes_so_far_and_leaves_the_unit_its_own(amount, rolls, inches):
    battle = given({"do": {"move": amount}}).use()
    for faces in rolls:
        battle.roll(*faces)
    with pytest.raises(IllegalChoice):
        battle.shift(inches + 0.1)
    assert battle.shift(inches).pickable() == ["us"]


def test_an_engaged_unit_may_fall_back_but_not_move_or_surge():
    close = ours(), theirs("them", gap(1))
    assert given({"do": {"move": 6}}, *close).offers() == given({"do": {"surge": 6}}, *close).offers() == []
    assert given({"do": {"fall_back": 3}}, *close).use().shift(-3)["us"].living[0].at == (7, 10)


def test_a_surge_goes_at_the_nearest_enemy():
    battle = given({"do": {"surge": 4}}, ours(), theirs("them", (20, 10))).use().take()
    assert battle["us"].living[0].at == pytest.approx((14, 10), abs=0.2)


@pytest.mark.parametrize(("act", "need"), [("shoot", 3), ("snap_shoot", 6)])
def test_shooting_back_is_at_the_attacker_alone(act, need):
    rule = {"at": "was_attacked", "do": {act: True, "of": "other"}}
    units = ours(weapons=[RIFLE]), ours("bystander", (15, 14)), theirs("them", (20, 10), weapons=[RIFLE])
    battle = (
        Battle(*units, phase="shooting", ruled=having(them=rule)).select().take().roll(1).use(side="defender")
    )
    assert [option.unit for option in battle.asked.options if option.unit and not option.violations] == ["us"]
    assert battle.take().asked.need == need


@pytest.mark.parametrize(("act", "inches", "left"), [("shoot", 10, 9), ("fight", 1, 9), ("shoot", 30, 10)])
def test_a_destroyed_model_attacks_its_killer_and_then_explodes_once(act, inches, left):
    rule = {"at": "destroyed", "do": {act: True, "of": "other"}}
    tank = ours(weapons=[RIFLE, KNIFE], abilities=["Deadly Demise 1"])
    battle = Battle(tank, theirs("them", gap(inches), profile={"W": 10, "Sv": 7}), ruled=having(us=rule))
    battle.interpose(MortalWounds("us", 1, "them"))
    if battle.offers():
        battle.use().take().roll(6).roll(6)
    assert (battle.kind, wounds(battle, "them"), battle["us"].living) == ("deadly demise", left, ())
    assert battle.roll(1).kind == "select_move"
    assert [kill.id for kill in battle.position.missions.kills] == ["us"]


def test_fighting_and_charging_out_of_turn():
    battle = given({"do": {"fight": True}}, ours(weapons=[KNIFE]), theirs("them", gap(1))).use().take()
    assert (battle.kind, battle.asked.need) == ("hit", 3)
    battle = given({"do": {"charge": True}}, ours(), theirs("them", gap(5))).use().roll(3, 3).take().take()
    assert battle["us"].activity.charged


@pytest.mark.parametrize(("effects", "place"), [({"embark": 6}, "embarked"), ({"M": 1}, "table")])
def test_embarking_from_further_away(effects, place):
    ride = ours("ride", gap(5), capacity={"space": 5})
    battle = given({"do": {"embark": True}, "effects": effects}, ours(), ride, theirs()).use()
    assert battle.until("select_move")["us"].place == place


def test_getting_out_out_of_turn():
    units = ours(place="embarked", aboard="ride"), ours("ride", (20, 20), capacity={"space": 5}), theirs()
    unit = given({"do": {"disembark": True}}, *units, phase="shooting").use().take()["us"]
    assert (unit.place, unit.activity.disembarked) == ("table", True)


def test_reserves_and_teleports():
    assert given({"do": {"reserves": True}}).use()["us"].place == "reserves"
    battle = given({"do": {"teleport": True}, "effects": {"ability": "Deep Strike"}}).use()
    with pytest.raises(IllegalChoice):
        battle.place((45, 35))
    assert battle.place((40, 35))["us"].activity.move == "ingress"


def test_a_unit_that_has_arrived_makes_no_other_move_until_the_charge_phase():
    """20.04"""
    battle = given({"do": {"move": 6}}, ours(place="reserves", weapons=[RIFLE]), theirs("them", (20, 10)))
    battle.until("select_move").select().pick("ingress").place((3, 10))
    assert (battle.kind, battle.offers()) == ("select_move", [])
    assert battle.until("select_shoot").offers() == []
    assert battle.until("select_charge").offers() == [("Rule", "us")]


def test_a_move_that_is_granted_for_arriving_is_the_exception():
    battle = given({"at": "arrived", "do": {"move": 3}}, ours(place="reserves"), theirs())
    battle.select().pick("ingress").place((3, 10))
    assert battle.use().shift(3)["us"].living[0].at == (6, 10)


def test_an_arrival_beside_the_holder_may_be_near_the_enemy_but_not_far_from_it():
    rule = {"to": "friend", "do": {"ingress": 6}}
    battle = given(rule, ours("us", (30, 20)), ours("late", place="reserves"), theirs("them", (38, 20))).use()
    for spot in ((23, 20), (35.5, 20)):
        with pytest.raises(IllegalChoice):
            battle.place(spot)
    assert battle.place((34, 20))["late"].on_table


@pytest.mark.parametrize(("key", "place"), [("reserve", "reserves"), ("stay", "table")])
def test_redeploying(key, place):
    rule = {"at": "deployed", "do": {"redeploy": True}}
    battle = Battle(ours(), theirs(), round=0, phase="deployment", ruled=having(us=rule)).use()
    assert battle.asked.move.kind == "deploy"
    assert battle.pick(key)["us"].place == place


@pytest.mark.parametrize(("enemy", "secured"), [((50, 35), [True]), ((10, 14), [])])
def test_only_an_objective_that_you_hold_is_secured(enemy, secured):
    rule = {"at": "end", "phase": "your_command", "do": {"secure": True}}
    markers = [{"id": "here", "at": [10, 12]}, {"id": "there", "at": [30, 22]}]
    battle = Battle(ours(), theirs("them", enemy), phase="command", markers=markers, ruled=having(us=rule))
    assert [hold.secured for hold in battle.until("select_move").turn.holds] == secured


@pytest.mark.parametrize(("amount", "shocked"), [(True, False), (-1, True)])
def test_a_forced_battle_shock_roll_takes_its_modifier(amount, shocked):
    assert (
        given({"to": "enemy", "do": {"shock_test": amount}}).use().roll(3, 4)["them"].battle_shocked
        == shocked
    )


def test_a_roll_forced_in_the_battle_shock_step_is_the_units_only_one():
    ruled = having(them={"at": "shock_step", "to": "enemies", "do": {"shock_test": True}})
    battle = Battle(squad(0, 2, 2), theirs(), phase="command", ruled=ruled).until("battle-shock").roll(6, 6)
    assert battle.kind == "command"


def test_shocking_and_rallying():
    assert given({"to": "enemy", "do": {"shock": True}}).use()["them"].battle_shocked
    assert not given({"do": {"rally": True}}, ours(battle_shocked=True), theirs()).use()["us"].battle_shocked


def test_a_player_gains_one_cp_a_round_beyond_the_core_cp():
    battle = Battle(ours(), theirs(), ruled=having({"at": "start", "do": {"cp": 1}}))
    assert battle.until("select_charge").turn.cp.attacker == 1
    assert battle.until("select_move", round=3).turn.cp.attacker == 1 + 2 + 1


def test_tokens_are_gained_spent_and_discarded():
    income = {"name": "Income", "at": "start", "phase": "movement", "do": {"gain": 3, "of": "Pain"}}
    spending = NOW | {"spend": 2, "token": "Pain", "times": 2, "effects": {"M": 1}}
    battle = Battle(
        ours(),
        theirs(),
        ruled=having(income, us=[spending, NOW | {"name": "Purge", "do": {"discard": "all", "of": "Pain"}}]),
    )
    assert battle.use().turn.tokens_of("attacker", "Pain").count == 1
    assert battle.offers() == [("Purge", "us")]
    assert battle.use("Purge").turn.tokens_of("attacker", "Pain").count == 0


def test_one_rule_ends_anothers_uses():
    stance = NOW | {"name": "Stance", "until": "battle", "effects": {"mark": "braced"}}
    battle = Battle(ours(), theirs(), ruled=having(us=[stance, NOW | {"do": {"end": True, "of": "Stance"}}]))
    assert marks_of(battle.use("Stance")["us"]) == ("braced",)
    assert marks_of(battle.use()["us"]) == ()


@pytest.mark.parametrize(
    ("dice", "options"),
    [
        ((1, 1, 4, 4, 2), ["Any double and High double or any triple"]),
        ((4, 4, 4, 1, 2), ["Any double", "High double or any triple"]),
        ((2, 2, 2, 1, 3), ["Any double", "High double or any triple"]),
        ((3, 3, 1, 2, 4), ["Any double"]),
    ],
)
def test_each_blessing_needs_dice_of_its_own(dice, options):
    needs = {"Any double": [[2, 1]], "High double or any triple": [[2, 4], [3, 1]]}
    modes = [{"name": name, "needs": sets, "effects": {"mark": name}} for name, sets in needs.items()]
    rule = {"at": "start", "roll": "5D6", "to": "friends", "choose": 2, "modes": modes}
    battle = Battle(ours(), theirs(), ruled=having(rule)).roll(*dice)
    assert [option.label for option in battle.asked.options] == options
    assert " and ".join(marks_of(battle.take()["us"])) == options[0]
    assert marks_of(Battle(ours(), theirs(), ruled=having(rule)).roll(1, 2, 3, 4, 5)["us"]) == ()


def faithful(phase, **keys):
    income = {"at": "start", "phase": phase, "do": {"gain_dice": 2, "of": "Miracle dice"}}
    ruled = having(income, us={"name": "Faith", "effects": keys.pop("effects", {"allow": "miracle_dice"})})
    return Battle(ours(weapons=[RIFLE]), theirs("them", gap(8), **TOUGH), phase=phase, ruled=ruled).roll(6, 4)


def test_a_miracle_die_takes_the_place_of_one_die_of_a_charge():
    battle = faithful("charge").select()
    assert battle.allowed() == ["use 4", "use 6", "pass"]
    assert battle.pick("use 6").asked.count == 1
    assert battle.roll(2).asked.charge.distance == 8
    assert battle.turn.tokens_of("attacker", "Miracle dice").dice == (4,)
    assert faithful("charge", effects={"M": 1}).select().kind == "charge"
    assert faithful("charge").select().take(PASS).asked.count == 2


def test_a_unit_uses_one_miracle_die_in_a_phase():
    battle = faithful("shooting").select().take().take(Choice("use", number=4))
    assert battle.kind == "wound"
    assert [roll.faces for roll in battle.log[-1].rolls] == [(4,)]


def led(*characters):
    """Two troopers, and characters of 4 wounds that are each alive or not."""
    troopers = [{"at": [10 + 1.5 * i, 10]} for i in range(2)]
    leaders = [
        {
            "at": [10 + 1.5 * i, 11.5],
            "part": i + 1,
            "keywords": ["Character"],
            "profile": {"W": 4},
            "destroyed": not alive,
        }
        for i, alive in enumerate(characters)
    ]
    parts = [{"name": "Troopers"}, *({"name": f"Lord {i}", "role": "leader"} for i in range(len(characters)))]
    return ours("us", *troopers, *leaders, parts=parts)


REVENANT = {"kind": "stratagem", "cp": 1, "who": {"has": "Character"}, "at": "destroyed"}


def slay(battle, *models):
    doomed = tuple(f"us.{each}" for each in models)
    battle.position = battle.position.with_units(
        battle["us"].with_models(lambda m: replace(m, destroyed=True) if m.id in doomed else m)
    )
    return battle.interpose(LastRites("us", doomed, "them"))


@pytest.mark.parametrize(
    ("bearer", "slain", "offered"), [("Character", 2, True), ("Character", 0, False), ([], 2, False)]
)
def test_a_stratagem_answers_its_bearers_death_though_the_unit_lives(bearer, slain, offered):
    rule = REVENANT | {"bearer": bearer, "to": "other", "effects": {"mark": "cursed"}}
    battle = slay(Battle(led(True), theirs(), cp=(1, 0), ruled=having(rule)), slain)
    assert battle.offers() == [("Rule", "us")] * offered


def test_only_the_character_that_has_just_died_is_brought_back():
    rule = REVENANT | {"bearer": "Character", "do": {"resurrect": "half"}}
    battle = slay(Battle(led(False, True), theirs(), cp=(1, 0), ruled=having(rule)), 3).use().take(DONE)
    assert [wounds_of(battle["us"], model) for model in battle["us"].models] == [1, 1, 0, 2]


@pytest.mark.parametrize(("save", "uses"), [(6, 0), (1, 1)])
def test_a_limited_negation_is_used_up_only_by_a_failed_save(save, uses):
    rule = {"at": "targeted", "limit": "battle", "until": "attacks", "effects": {"negate": True}}
    units = ours(weapons=[RIFLE]), theirs("them", gap(10))
    battle = Battle(*units, phase="shooting", ruled=having(them=rule)).select()
    battle.take(Choice("attack", targets=("them",))).use(side="defender").roll(6).roll(6).roll(save)
    assert (len(battle.turn.uses), wounds(battle, "them")) == (uses, 1)


@pytest.mark.parametrize(("marker", "secured"), [([10, 12], [True]), ([10, 20], None)])
def test_a_unit_secures_the_objective_that_it_falls_on(marker, secured):
    rule = {"at": "destroyed", "do": {"secure": True}}
    markers = [{"id": "here", "at": marker}]
    battle = Battle(ours(), theirs(), markers=markers, ruled=having(us=rule)).interpose(MortalWounds("us", 9))
    assert ([hold.secured for hold in battle.turn.holds] or None) == secured


def test_a_rule_may_allow_a_second_miracle_die_in_a_phase():
    effects = {"allow": "miracle_dice", "extra_uses": 1, "of": "Acts of Faith"}
    battle = faithful("shooting", effects=effects).select().take().take(Choice("use", number=4))
    assert battle.allowed() == ["use 6", "pass"]


def test_rules_give_a_unit_one_move_in_a_phase():
    other = NOW | {"name": "Other", "do": {"move": 2}}
    battle = Battle(ours(), theirs(), ruled=having(us=[NOW | {"do": {"move": 4}}, other]))
    assert ("Other", "us") in battle.offers()
    assert battle.use().shift(4).offers() == []
