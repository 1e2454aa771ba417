"""The sparring partner uses a rule where it pays, and keeps its CP where it does not."""

from unittest.mock import Mock

import pytest

from rules.w40k.analysis.computer import orders
from rules.w40k.analysis.computer.play import easy
from rules.w40k.analysis.computer.sparring import sparring
from rules.w40k.analysis.evaluation.strikes import blows
from rules.w40k.engine.decisions import PASS
from tests.support.referee import KNIFE, RIFLE, Battle, gap, ours, theirs
from tests.support.ruled import having

CANNON = {"name": "Cannon", "range": 48, "A": 6, "skill": 4, "S": 10, "AP": -3, "D": 3}
TANK = {"keywords": ["Vehicle"], "profile": {"T": 10, "W": 20, "Sv": 3}, "points": 400}
STRATAGEM = {"kind": "stratagem", "cp": 1, "who": {"state": "on_table"}}


def thought(battle, player=sparring):
    assert battle.kind.startswith(("rule", "miracle"))
    return player(battle.position, battle.asked).choice


@pytest.mark.parametrize(("gun", "used"), [(CANNON, True), (RIFLE, False)])
def test_it_buys_a_bonus_for_guns_that_repay_it(gun, used):
    """Re-rolled hits add 1.5 hits to the cannon's 3, for some 1.9 wounds at 20 points each."""
    ruled = having(STRATAGEM | {"at": "selected", "effects": {"reroll": "hit"}})
    battle = Battle(
        ours(weapons=[gun]), theirs("them", gap(15), **TANK), phase="shooting", cp=(1, 0), ruled=ruled
    )
    assert bool(thought(battle.select()).use) == used


@pytest.mark.parametrize(("gun", "used"), [(CANNON, True), (RIFLE, False)])
def test_it_buys_protection_from_guns_that_would_hurt(gun, used):
    ruled = having(STRATAGEM | {"side": "defender", "at": "targeted", "effects": {"invulnerable": 3}})
    battle = Battle(
        ours(weapons=[gun]), theirs("them", gap(15), **TANK), phase="shooting", cp=(0, 1), ruled=ruled
    )
    assert bool(thought(battle.select().take()).use) == used


def test_a_unit_whose_every_model_is_fighting_on_is_worth_no_more_blows():
    battle = Battle(ours(weapons=[KNIFE]), theirs("them", {"at": list(gap(1)), "dying": "us"}, points=50))
    assert blows(battle["us"], battle["them"]) == 0


def test_it_takes_the_mode_that_suits_its_weapons():
    kinds = {"Blades": "melee", "Guns": "ranged"}
    modes = [{"name": name, "effects": {"hit": 1, "when": {"attack": kind}}} for name, kind in kinds.items()]
    ruled = having(
        {"at": "start", "phase": "your_movement", "to": "friends", "until": "turn", "modes": modes}
    )
    battle = Battle(ours(weapons=[CANNON]), theirs("them", gap(30), **TANK), ruled=ruled)
    assert thought(battle).use.modes == ("Guns",)
    assert thought(battle, easy).use.modes == ("Blades",)


def test_it_marks_an_enemy_that_it_can_hurt_before_a_dearer_one_out_of_reach():
    ruled = having({"at": "start", "to": "enemy", "effects": {"hit": 1, "against": True}})
    enemies = theirs("near", gap(15), **TANK), theirs("far", (58, 42), **TANK | {"points": 500})
    assert thought(Battle(ours(weapons=[CANNON]), *enemies, phase="shooting", ruled=ruled)).use.targets == (
        "near",
    )


@pytest.mark.parametrize(("lost", "used"), [(6, True), (1, False)])
def test_it_keeps_a_once_a_battle_heal_until_it_is_worth_having(lost, used):
    ruled = having(us={"at": "start", "limit": "battle", "do": {"heal": 6}})
    battle = Battle(ours("us", {"at": [10, 10], "wounds_lost": lost}, **TANK), theirs(), ruled=ruled)
    assert bool(thought(battle).use) == used


def test_it_does_not_hurt_itself_for_nothing_or_vouch_for_what_it_cannot_know():
    ruled = having(us={"at": "start", "may": True, "do": {"mortal": 3}, "effects": {"OC": 1}})
    assert thought(Battle(ours(**TANK), theirs(), ruled=ruled)) == PASS
    ruled = having(us={"at": "start", "when": {"ask": "it is the Warlord"}, "do": {"cp": 1}})
    assert thought(Battle(ours(), theirs(), ruled=ruled)) == PASS


@pytest.mark.parametrize(("inches", "die"), [(9, 6), (3, 0)])
def test_it_gives_a_miracle_die_to_a_long_charge(inches, die):
    income = {"at": "start", "do": {"gain_dice": 2, "of": "Miracle dice"}}
    ruled = having(income, us={"effects": {"allow": "miracle_dice"}})
    battle = Battle(ours(), theirs("them", gap(inches)), phase="charge", ruled=ruled).roll(2, 6)
    assert thought(battle.select()).number == die


def test_the_weakest_guns_mark_the_target_of_the_strongest():
    """Whoever marks goes without the bonus. The four tanks are dearer and nearer than the scout."""
    marking = {
        "who": {"state": "on_table"}, "at": "during", "limit": "phase", "to": "enemy",
        "among": {"unmarked": "Spotted"}, "effects": {"mark": "Spotted"},
        "plus": [{"to": "unit", "effects": {"mark": "an Observer"}}],
    }  # fmt: skip
    guided = {"hit": 1, "when": {"foe": {"marked": "Spotted"}}}
    ruled = having(marking, {"name": "Guided", "who": {"unmarked": "an Observer"}, "effects": guided})
    guns = (ours(f"gun{n}", (14, 6 + 3 * n), weapons=[CANNON], **TANK) for n in range(4))
    scout = ours("scout", (2, 10), weapons=[RIFLE], points=20)
    battle = Battle(*guns, scout, theirs("them", (34, 10), **TANK), phase="shooting", ruled=ruled)
    use = thought(battle).use
    assert (use.unit, use.targets) == ("scout", ("them",))


@pytest.mark.parametrize(("cp", "most"), [(0, 3 * 4), (1, 4 + 2 * orders.AUDITIONS)])
def test_many_officers_find_the_best_order_and_weigh_none_twice(monkeypatch, cp, most):
    """Four officers have three orders for four units. Only better aim helps, and the cannon most."""
    effects = {"March": {"M": 3}, "Aim": {"hit": 1}, "Hold": {"OC": 1}}
    modes = [{"name": name, "effects": {**each, "mark": "ordered"}} for name, each in effects.items()]
    order = {"who": {"state": "on_table"}, "at": "start", "to": "friend", "among": {"unmarked": "ordered"}}
    ruled = having(order | {"modes": modes, "cp": cp, "limit": "round"})
    rifles = (ours(f"rifle{n}", (10, 13 + 3 * n), weapons=[RIFLE], points=50) for n in range(3))
    units = *rifles, ours(weapons=[{**CANNON, "A": 18}], points=60), theirs("them", gap(15), **TANK)
    battle = Battle(*units, phase="shooting", cp=(cp, 0), ruled=ruled)
    monkeypatch.setattr(orders, "rule_gain", weighed := Mock(wraps=orders.rule_gain))
    choice = thought(battle)
    assert (choice.use.modes, choice.use.targets) == (("Aim",), ("us",))
    while not cp and battle.take(choice).kind == "rules":
        choice = thought(battle)
    assert weighed.call_count <= most
