"""The effects that only the engine reads."""

import pytest
from msgspec.structs import replace

from rules.w40k.engine.attacks.harm import Hazard, MortalWounds
from rules.w40k.engine.decisions import DONE
from rules.w40k.engine.missions.actions import _unit_violations
from rules.w40k.engine.phases.command import ShockRoll
from rules.w40k.rulings.sight.visibility import going_to_ground, has_fired
from rules.w40k.state.turn import Activity
from tests.support.referee import KNIFE, RIFLE, Battle, gap, ours, theirs
from tests.support.ruled import having

NONE = {"M": 1}


def with_effects(effects, *units, **keys):
    return Battle(
        *(units or (ours(profile={"W": 9}), theirs())), ruled=having(us={"effects": effects}), **keys
    )


@pytest.mark.parametrize(("effects", "lost"), [({"hazard": -1}, 3), ({"hazard": 1}, 1), (NONE, 2)])
def test_hazard_rolls(effects, lost):
    assert (
        with_effects(effects).interpose(Hazard("us", 4)).roll(1, 2, 3, 4)["us"].models[0].wounds_lost == lost
    )


def test_hazard_rolls_that_fail_are_rerolled():
    assert with_effects({"reroll": "hazard"}).interpose(Hazard("us", 3)).roll(1, 2, 3).asked.count == 2


@pytest.mark.parametrize(
    ("effects", "dice", "shocked"),
    [
        (NONE, (3, 3), True),
        ({"battle_shock": 1}, (3, 3), False),
        ({"allow": "shock_on_3d6"}, (3, 3, 1), False),
        ({"allow": "shock_on_3d6"}, (3, 2, 1), True),
        ({"allow": "pass_shock"}, (), False),
    ],
)
def test_battle_shock(effects, dice, shocked):
    battle = with_effects(effects).interpose(ShockRoll("us"))
    battle = battle.roll(*dice) if dice else battle
    assert (battle.kind, battle["us"].battle_shocked) == ("select_move", shocked)


@pytest.mark.parametrize(("effects", "asked"), [({"allow": "safe_escape"}, "move"), (NONE, "hazard")])
def test_a_safe_escape(effects, asked):
    assert (
        with_effects(effects, ours(), theirs("them", gap(1))).select().pick("desperate_escape").kind == asked
    )


@pytest.mark.parametrize(("effects", "alive"), [({"explodes": 3}, 0), ({"explodes": 4}, 1), (NONE, 1)])
def test_what_sets_off_deadly_demise(effects, alive):
    battle = with_effects(effects, ours(abilities=["Deadly Demise 1"]), theirs("them", gap(3)))
    assert len(battle.interpose(MortalWounds("us", 1)).roll(3)["them"].living) == alive


@pytest.mark.parametrize(
    ("side", "ban", "asked"),
    [
        ("defender", "overwatch", "select_shoot"),
        ("defender", "being_overwatched", "fire_overwatch"),
        ("attacker", "being_overwatched", "select_shoot"),
        ("attacker", "overwatch", "fire_overwatch"),
    ],
)
def test_overwatch(side, ban, asked):
    units = ours(weapons=[RIFLE]), theirs("them", (20, 10), weapons=[RIFLE])
    assert with_effects({"forbid": ban}, *units, side=side, cp=(1, 1)).take(DONE).kind == asked


@pytest.mark.parametrize(("effects", "first"), [({"forbid": "fights_first"}, "them"), (NONE, "us")])
def test_losing_fights_first(effects, first):
    quick = {"abilities": ["Fights First"], "weapons": [KNIFE]}
    battle = with_effects(effects, ours(**quick), theirs("them", gap(0.01), **quick), phase="fight")
    assert battle.until("select_fight").pickable() == [first]


@pytest.mark.parametrize(
    ("effects", "set_up", "asked"),
    [
        (NONE, False, "embark"),
        ({"forbid": "embark"}, False, "select_move"),
        (NONE, True, "select_move"),
        ({"allow": "embark_after_set_up"}, True, "embark"),
    ],
)
def test_embarking(effects, set_up, asked):
    units = ours(activity={"set_up": set_up}), ours("ride", gap(4), capacity={"space": 5}), theirs()
    assert with_effects(effects, *units).select().pick("normal").shift(2).kind == asked


@pytest.mark.parametrize(
    ("effects", "move", "barred"),
    [
        ({"allow": "action_after_advance"}, "advance", False),
        ({"allow": "action_after_advance"}, "fall_back", True),
        ({"allow": "action_after_fall_back"}, "fall_back", False),
        ({"allow": "action_after_fall_back"}, "advance", True),
        ({"forbid": "action"}, "normal", True),
        (NONE, "normal", False),
    ],
)
def test_who_may_start_an_action(effects, move, barred):
    battle = with_effects(effects)
    assert any(_unit_violations(battle.position, replace(battle["us"], activity=Activity(move)))) == barred


@pytest.mark.parametrize(("effects", "fired"), [({"allow": "stay_hidden"}, False), (NONE, True)])
def test_staying_hidden_outlasts_the_rule_that_allowed_it(effects, fired):
    ruled = having(us={"at": "selected", "effects": effects})
    battle = Battle(ours(weapons=[RIFLE]), theirs("them", (20, 10)), phase="shooting", ruled=ruled)
    assert has_fired(battle.select().take().roll(1)["us"]) == fired
    assert has_fired(battle.until("select_shoot", side="defender")["us"]) == fired
    assert going_to_ground(battle["us"]) == 0
