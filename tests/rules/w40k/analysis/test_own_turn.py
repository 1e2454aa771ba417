"""What hurts a unit that stays put in my own turn. Unless a test says otherwise, it is the battle's last."""

import pytest
from msgspec.structs import replace

from rules.core.stored import BySide
from rules.w40k.analysis.deployment.aims import Aims
from rules.w40k.analysis.deployment.verdict import unit_verdict
from tests.rules.w40k.analysis.test_harms import BOMB, MY_MOVE, WALL
from tests.rules.w40k.analysis.test_out_of_turn import checked
from tests.support.kernels import kernels  # noqa: F401
from tests.support.referee import RIFLE, gap, ours, theirs
from tests.support.ruled import at_turn, with_army_rule, with_rule
from tests.support.tables import BASE, table

pytestmark = pytest.mark.usefixtures("kernels")
LAST = {"round": 5, "side": "attacker", "first": "defender", "phase": "movement"}
HURT = "It can be hurt in your turn"


def facing(inches, *others, cp=0, phase="movement", features=(), **keys):
    position = table(ours(), theirs("them", gap(inches), **keys), *others, turn=LAST, features=list(features))
    return at_turn(position, cp=BySide(0, cp), phase=phase)


def spends(position):
    found = checked(position)
    assert found["verdict"] == ("at_risk" if found["if_they_spend"] else "safe")
    return [each["use"] for each in found["if_they_spend"]]


def headline(position):
    return unit_verdict(position, "us", Aims()).check.headline


@pytest.mark.parametrize(
    ("inches", "keys", "fires"),
    [
        (23.9, {}, True),
        (24.5, {}, False),
        (23.9, {"cp": 0}, False),
        (23.9, {"phase": "shooting"}, False),
        (23.9, {"features": [WALL]}, False),
        (23.9, {"keywords": ["Titanic"]}, False),
    ],
)
def test_overwatch_needs_no_move_by_its_target(inches, keys, fires):
    position = facing(inches, weapons=[{**RIFLE, "range": 48}], **{"cp": 1, **keys})
    assert spends(position) == ["Fire Overwatch (1 CP)"] * fires


def test_overwatch_is_escaped_only_by_the_tolerance():
    assert headline(facing(24.1, weapons=[RIFLE], cp=1)) == "Only just safe"


@pytest.mark.parametrize(("phase", "fires"), [("enemy_turn", True), ([], False)])
def test_a_shelter_for_their_turn_alone_does_not_stop_overwatch(phase, fires):
    # They cannot move, and so never come within 12".
    position = at_turn(facing(20, weapons=[RIFLE], profile={"M": 0}, cp=1), **MY_MOVE)
    position = with_rule(position, "us", phase=phase, effects={"ability": "Lone Operative"})
    assert spends(position) == ["Fire Overwatch (1 CP)"] * fires


@pytest.mark.parametrize(("inches", "cp", "charges"), [(5.9, 2, True), (6.5, 2, False), (5.9, 1, False)])
def test_heroic_intervention_needs_no_charge_of_mine(inches, cp, charges):
    assert spends(facing(inches, cp=cp, phase="charge")) == ["Heroic Intervention (2 CP)"] * charges


@pytest.mark.parametrize(
    ("inches", "phase", "said"),
    [(1, "charge", HURT), (7.9, "charge", HURT), (8.5, "charge", "Safe"), (1, "end", "Safe")],
)
def test_a_fight_reaches_six_inches_and_engagement_range(inches, phase, said):
    assert headline(facing(inches, ours("tarpit", gap(inches + BASE + 1)), phase=phase)) == said


@pytest.mark.parametrize(("inches", "said"), [(23.9, HURT), (24.5, "Safe")])
def test_a_bomb_falls_though_they_have_no_turn_left(inches, said):
    assert headline(with_rule(facing(inches), "them", **BOMB)) == said


def test_a_free_harm_in_my_turn_is_not_hidden_by_one_that_costs():
    position = at_turn(facing(20, weapons=[RIFLE], profile={"M": 0}), **MY_MOVE)
    position = with_rule(position, "us", phase="enemy_turn", effects={"ability": "Lone Operative"})
    position = with_rule(position, "them", at="end", phase="enemy_movement", do={"snap_shoot": True})
    assert headline(with_rule(position, "them", name="Bomb", limit="battle", **BOMB)) == HURT


def test_a_trap_for_a_unit_that_moves_spares_one_that_stays():
    trap = {"at": "moved", "whose": "enemy", "subject": {"within": 9}, "to": "subject", "do": {"mortal": 1}}
    assert headline(with_rule(facing(8), "them", **trap)) == "Safe"


TERROR = {"at": "failed_shock", "whose": "enemy", "to": "subject", "do": {"mortal": "D3"}}


@pytest.mark.parametrize(
    ("side", "phase", "shocked", "said"),
    [
        ("attacker", "command", True, HURT),
        ("attacker", "command", False, "Safe"),
        ("attacker", "movement", True, "Safe"),
        ("defender", "shooting", True, HURT),
        ("defender", "movement", True, "Safe"),
    ],
)
def test_a_battle_shock_roll_that_comes_before_their_turn_may_wound(side, phase, shocked, said):
    position = at_turn(facing(45), round=2, side=side, phase=phase)
    position = position.with_units(replace(position.unit("us"), battle_shocked=shocked))
    assert headline(with_army_rule(position, "defender", name="Terror", **TERROR)) == said


@pytest.mark.parametrize(
    ("inches", "subject", "wounded"),
    [(29.9, "Infantry", True), (30.5, "Infantry", False), (29.9, "Psyker", False)],
)
def test_one_rule_may_punish_a_roll_that_another_forces(inches, subject, wounded):
    howl = {"at": "during", "phase": "your_shooting", "to": "enemy", "among": {"within": 18}}
    position = with_rule(
        at_turn(facing(inches), **MY_MOVE), "them", name="Howl", do={"shock_test": True}, **howl
    )
    position = with_army_rule(position, "defender", name="Terror", subject={"has": subject}, **TERROR)
    assert checked(position)["mortal_wounds"] == ["Howl"] * wounded
