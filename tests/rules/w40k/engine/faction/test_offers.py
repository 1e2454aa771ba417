"""What is offered, at what price, and when play stops for it."""

import pytest
from msgspec.structs import replace

from rules.core.stored import InputError
from rules.games import game_from
from rules.record.game import Game
from rules.record.game_file import encode_game
from rules.w40k.engine import driver, engine
from rules.w40k.engine.decisions import DONE, PASS, Choice
from rules.w40k.engine.driver import QUICK, Pace
from rules.w40k.engine.engine import IllegalChoice
from rules.w40k.engine.faction.using import Tell
from rules.w40k.ruleset import RULESET
from tests.support.referee import RIFLE, Battle, ours, theirs
from tests.support.ruled import having

STRATAGEM = {"kind": "stratagem", "cp": 1, "who": {"has": "Infantry"}, "at": "during", "effects": {"M": 2}}
DISCOUNT = {"name": "Will", "at": "stratagem", "limit": "round", "do": {"discount": 1}}


def pair(*rules, cp=(1, 0), us=(), **keys):
    units = (
        ours(weapons=[RIFLE], **keys.pop("ours", {})),
        ours("other", (10, 20)),
        theirs("them", (20, 10), **keys.pop("theirs", {})),
    )
    return Battle(*units, cp=cp, ruled=having(*rules, us=list(us)), **keys)


def test_a_stratagem_is_paid_for_applied_and_ended():
    battle = pair(STRATAGEM, cp=(2, 0)).take(PASS)
    assert (battle.kind, battle.offers()) == ("select_move", [("Rule", "us"), ("Rule", "other")])
    battle.use(unit="us")
    assert (battle.turn.cp.attacker, len(battle["us"].conferred), battle["other"].conferred) == (1, 1, ())
    assert (battle.kind, battle.offers()) == ("select_move", [])
    assert battle.take(DONE)["us"].conferred == ()


def test_a_stratagem_is_not_offered_without_the_cp_out_of_its_phase_or_to_a_shocked_unit():
    assert pair(STRATAGEM, cp=(0, 5)).offers() == []
    assert pair(STRATAGEM | {"phase": "enemy_movement"}).offers() == []
    assert pair(STRATAGEM, ours={"battle_shocked": True}).offers() == [("Rule", "other")]


def test_an_armys_stratagem_cannot_pick_a_shocked_unit_or_too_many():
    rule = {key: value for key, value in STRATAGEM.items() if key != "who"} | {"to": "friend"}
    with pytest.raises(IllegalChoice, match="battle-shocked"):
        pair(rule, ours={"battle_shocked": True}).use(targets=("us",))
    with pytest.raises(IllegalChoice, match="at most 1"):
        pair(rule).use(targets=("us", "other"))
    with pytest.raises(IllegalChoice, match="cannot pick"):
        pair(rule).use(targets=("them",))
    with pytest.raises(InputError, match="not a pick"):
        pair(rule).use(targets=("nobody",))


@pytest.mark.parametrize(("targets", "used_on"), [(False, ["other"]), (True, ["other", "us"])])
def test_a_pick_that_is_a_target_has_had_its_stratagem(targets, used_on):
    battle = pair(STRATAGEM | {"to": "friend", "targets_picks": targets}).use(unit="other", targets=("us",))
    assert [use.unit for use in battle.turn.stratagems] == used_on


def test_a_pick_that_is_a_target_cannot_be_shocked():
    battle = pair(STRATAGEM | {"to": "friend", "targets_picks": True}, ours={"battle_shocked": True})
    with pytest.raises(IllegalChoice, match="battle-shocked"):
        battle.use(unit="other", targets=("us",))


@pytest.mark.parametrize(("one_limit", "left"), [(False, 1), (True, 0)])
def test_clauses_with_one_limit_share_their_count(one_limit, left):
    clause = {"at": "during", "limit": "round", "may": True, "effects": {"M": 2}}
    battle = pair(us=[clause | {"also": clause | {"effects": {"T": 1}}, "one_limit": one_limit}])
    assert len(battle.offers()) == 2
    assert len(battle.use(unit="us").offers()) == left


def test_a_discount_makes_a_stratagem_affordable_once():
    battle = pair(STRATAGEM, cp=(0, 0), us=[DISCOUNT])
    assert battle.offers() == [("Rule", "us")]
    assert "for 0 CP (Will)" in battle.use().told
    assert battle.take(DONE).offers() == []


@pytest.mark.parametrize(
    ("named", "asked"), [("Fire Overwatch", "fire_overwatch"), ("Rapid Ingress", "select_shoot")]
)
def test_a_discount_opens_only_the_core_stratagem_that_it_names(named, asked):
    free = DISCOUNT | {"do": {"discount": "all", "of": named}}
    assert pair(cp=(0, 0), us=[free], side="defender").take(DONE).kind == asked


@pytest.mark.parametrize(("inches", "left"), [(12, 0), (6, 1)])
def test_an_enemy_raises_the_cost_within_its_reach(inches, left):
    tax = {"side": "defender", "name": "Tax", "who": {"has": "Infantry"}, "at": "stratagem", "whose": "enemy"}
    tax |= {"subject": {"within": inches}, "do": {"discount": -1}}
    assert pair(STRATAGEM, tax, cp=(2, 0)).use(unit="us").turn.cp.attacker == left


@pytest.mark.parametrize(("own", "left"), [(0, 2), (1, 2), (2, 1)])
def test_separate_rules_raise_the_cost_by_one_in_all(own, left):
    """02.02.01. One rule that asks for more, as a titan's does, is the exception."""
    tax = {"side": "defender", "at": "stratagem", "whose": "enemy", "do": {"discount": -1}}
    dearer = [{"name": "Vect", "effects": {"stratagem_cost": own}}]
    battle = pair(STRATAGEM, tax | {"name": "Tax"}, tax | {"name": "Toll"}, us=dearer, cp=(4, 0))
    assert battle.use(unit="us").turn.cp.attacker == left


def test_an_effect_raises_the_cost():
    assert pair(STRATAGEM, us=[{"name": "Vect", "effects": {"stratagem_cost": 1}}]).offers() == [
        ("Rule", "other")
    ]


@pytest.mark.parametrize(("face", "left"), [(5, 1), (4, 0)])
def test_a_rolled_discount_is_a_refund(face, left):
    refund = {"name": "Luck", "at": "stratagem", "roll": "D6", "on": 5, "do": {"discount": 1}}
    assert pair(STRATAGEM, us=[refund]).use(unit="us").roll(face).turn.cp.attacker == left


def test_a_once_a_battle_mode_is_gone_in_the_next_round():
    modes = [{"name": name, "limit": "battle", "effects": {"mark": name}} for name in ("First", "Second")]
    battle = pair({"at": "start", "phase": "your_movement", "to": "friends", "modes": modes}).use(
        modes=("First",)
    )
    battle.until("rules", round=3)
    assert battle.asked.options[0].choice.use.modes == ("Second",)
    with pytest.raises(IllegalChoice):
        battle.use(modes=("First",))


def test_a_standing_question_is_asked_once_it_matters_and_can_be_changed():
    rule = {"phase": "shooting", "when": {"ask": "it is raining"}, "effects": {"hit": 1}}
    battle = pair(us=[rule], cp=(0, 0))
    assert battle.kind == "select_move"
    assert "it is raining" in battle.take(DONE).asked.prompt
    assert battle.pick("yes")["us"].conferred
    assert not battle.interpose(Tell("attacker", "it is raining", False))["us"].conferred


def test_an_offer_that_hangs_on_a_question_says_so_and_goes_once_it_is_denied():
    battle = pair(STRATAGEM | {"when": {"ask": "it is your Warlord"}})
    assert battle.kind == "select_move"
    assert engine.offered(battle.position, "attacker")[0].provided == ("it is your Warlord",)
    assert battle.interpose(Tell("attacker", "it is your Warlord", False)).offers() == []


def played(battle, *choices, pace=QUICK):
    game = Game(RULESET, battle.position)
    node = driver.run_on(game, 0, pace)
    for choice in choices:
        node = driver.take(game, node, choice, pace=pace)
    return game, node


def stands(battle, *choices, pace=QUICK, side="attacker"):
    game, node = played(battle, *choices, pace=pace)
    position = game.position(node)
    return engine.pending(position).kind, [offer.name for offer in engine.offered(position, side)]


SELECT, FIRE = Choice("select", "us"), Choice("attack", targets=("them",))
SAFE = {"theirs": {"profile": {"W": 9}}, "phase": "shooting"}


def test_an_offer_stays_open_beside_the_next_choice_and_no_longer():
    rule = STRATAGEM | {"at": "attacked"}
    assert stands(pair(rule, **SAFE), SELECT, FIRE) == ("select_shoot", ["Rule"])
    assert stands(pair(rule, **SAFE), SELECT, FIRE, DONE) == ("select_charge", [])
    assert stands(pair(STRATAGEM | {"at": "selected"}, **SAFE), SELECT) == ("shoot", ["Rule"])


def test_play_stops_once_for_all_the_defenders_reactions_unless_they_are_muted():
    rules = [STRATAGEM | {"name": name, "side": "defender", "at": "targeted"} for name in ("Duck", "Dodge")]

    def after(cp=1, **pace):
        return stands(pair(*rules, cp=(0, cp), **SAFE), SELECT, FIRE, pace=Pace(**pace), side="defender")

    assert after() == after(muted=frozenset({"Duck"})) == ("rules", ["Duck", "Dodge"])
    assert after(cp=0) == after(muted=frozenset({"Duck", "Dodge"})) == ("select_shoot", [])


def test_a_rule_that_is_always_taken_needs_no_click():
    rule = STRATAGEM | {"side": "defender", "at": "targeted"}
    game, node = played(pair(rule, cp=(0, 1), **SAFE), SELECT, FIRE, pace=Pace(always=frozenset({"Rule"})))
    assert (game.position(node).turn.cp.defender, engine.pending(game.position(node)).kind) == (
        0,
        "select_shoot",
    )


def test_play_stops_for_a_free_choice_and_at_the_end_of_a_phase():
    modes = [{"name": name, "effects": {"mark": name}} for name in ("Lethal", "Sustained")]
    assert stands(pair(us=[{"at": "selected", "modes": modes}], **SAFE), SELECT) == ("rules", ["Rule"])
    last = STRATAGEM | {"at": "end", "phase": "shooting"}
    assert stands(pair(last, **SAFE), DONE) == ("rules", ["Rule", "Rule"])


def test_a_rule_for_the_end_of_any_phase_stops_play_only_after_the_computers_attacks():
    rule = STRATAGEM | {"at": "end", "side": "defender"}
    assert stands(pair(rule, cp=(0, 1), **SAFE), DONE)[0] == "select_charge"
    assert stands(pair(rule, cp=(0, 1), **SAFE), DONE, pace=Pace(computer="attacker"))[0] == "rules"


def test_play_does_not_run_past_the_players_offer_to_the_computers_next_choice():
    rule = STRATAGEM | {"side": "defender", "at": "was_attacked"}
    assert stands(pair(rule, cp=(0, 1), **SAFE), SELECT, FIRE, side="defender") == ("select_shoot", ["Rule"])
    assert stands(pair(rule, cp=(0, 1), **SAFE), SELECT, FIRE, pace=Pace(computer="attacker"))[0] == "rules"


def test_open_offers_survive_saving():
    game, node = played(pair(STRATAGEM | {"at": "attacked"}, **SAFE), SELECT, FIRE)
    again = game_from(encode_game(game))
    assert [offer.name for offer in engine.offered(again.position(node), "attacker")] == ["Rule"]


def test_going_back_to_a_command_reroll_keeps_the_dice_before_it():
    battle = pair(**SAFE)
    many = battle["us"].with_models(lambda m: replace(m, weapons=(replace(m.weapons[0], A=30),)))
    battle.position = battle.position.with_units(many)
    (game, node), skipped = played(battle, SELECT), []
    first = driver.take(game, node, FIRE, pace=QUICK, skipped=skipped)
    wounding = next(each for each in skipped if each.decision.rolled[0].name == "wound")
    second = driver.go_back(game, wounding, wounding.decision.options[0].choice, QUICK)
    before, after = (game.nodes[each].action.rolls for each in (first, second))
    assert after[:2] == before[:2]
    assert (after[2].name, len(after[2].faces)) == ("wound re-roll", 1)
    assert (game.position(first).turn.cp.attacker, game.position(second).turn.cp.attacker) == (1, 0)


@pytest.mark.parametrize(("spot", "offers"), [((12, 10), [("Fury", "us")]), ((20, 10), [])])
def test_a_rule_for_one_fight_phase_is_not_offered_when_nobody_fights(spot, offers):
    fury = {"name": "Fury", "at": "start", "phase": "fight", "limit": "battle", "effects": {"A": 3}}
    assert Battle(ours(), theirs("them", spot), phase="fight", ruled=having(us=fury)).offers() == offers
