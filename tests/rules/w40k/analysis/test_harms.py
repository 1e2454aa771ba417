"""What can hurt me with no shot or charge of their next turn. They have M 6" and no weapon."""

import pytest

from rules.core.stored import BySide
from rules.w40k.analysis.deployment.aims import Aims
from rules.w40k.analysis.deployment.checklist import at_a_glance, checklist
from rules.w40k.analysis.exposure.threat import USUAL
from tests.rules.w40k.analysis.test_arrivals import checked, corridor
from tests.support.kernels import kernels  # noqa: F401
from tests.support.moves import ZONES
from tests.support.referee import RIFLE, gap, ours, theirs
from tests.support.ruled import at_turn, with_army_rule, with_rule
from tests.support.tables import BASE, box, table

pytestmark = pytest.mark.usefixtures("kernels")
MY_MOVE = {"round": 2, "side": "attacker", "phase": "movement"}
TOUGH = {"points": 30, "profile": {"W": 30, "M": 0}}
"""Each wound is worth a point."""
BOLT = {
    "at": "during",
    "phase": "your_shooting",
    "to": "enemy",
    "among": {"within": 18},
    "do": {"mortal": "D3"},
}
BOMB = {**BOLT, "at": "end", "phase": "enemy_fight", "among": {"within": 24}}
WOUNDED = "Mortal wounds can reach it"
WALL = {"id": "wall", "outline": box(20, 0, 20.4, 44), "height": 9, "windows": False}


def facing(inches, *others, features=(), **keys):
    units = ours(**TOUGH), theirs("them", gap(inches), **keys), *others
    return table(*units, turn=MY_MOVE, features=list(features), zones=ZONES)


def found(position):
    listed = checklist(position, "attacker", Aims())
    return listed.units[0].headline, pytest.approx(listed.loss.points)


@pytest.mark.parametrize(
    ("rule", "inches", "headline", "lost"),
    [
        # They may advance 12" first.
        (BOLT, 29.9, WOUNDED, 2),
        (BOLT, 30.1, "Only just safe", 0),
        (BOLT, 30.5, "Safe", 0),
        ({**BOLT, "when": {"not_state": "advanced"}}, 23.9, WOUNDED, 2),
        ({**BOLT, "when": {"not_state": "advanced"}}, 24.5, "Safe", 0),
        # It falls before they move.
        (BOMB, 23.9, WOUNDED, 2),
        (BOMB, 24.5, "Safe", 0),
        ({**BOLT, "among": {"within": 18, "has": "Vehicle"}}, 25, "Safe", 0),
        ({**BOLT, "limit": "battle"}, 25, "At risk only if they spend", 0),
    ],
)
def test_mortal_wounds_reach_as_far_as_their_holder_can_take_them(rule, inches, headline, lost):
    position = with_rule(facing(inches), "them", **rule)
    assert found(position) == (headline, lost)
    assert at_a_glance(position, "us", USUAL, 0.25)[1] == headline


def test_a_bomb_whose_moment_has_passed_does_not_count():
    assert found(at_turn(with_rule(facing(23), "them", **BOMB), phase="end")) == ("Safe", 0)


@pytest.mark.parametrize(("visible", "headline"), [(True, "Safe"), (False, WOUNDED)])
def test_a_wall_stops_only_what_needs_a_line(visible, headline):
    rule = {**BOMB, "among": {"within": 24, "visible": visible}}
    assert found(with_rule(facing(23, features=[WALL]), "them", **rule))[0] == headline


@pytest.mark.parametrize(("inches", "lost"), [(11.5, 3), (14.5, 0)])
def test_a_unit_that_cannot_charge_may_still_pass_over(inches, lost):
    rule = {"at": "moved_over", "to": "other", "do": {"mortal": 1, "dice": 6, "on": 4}}
    position = with_rule(
        with_rule(facing(inches), "them", **rule), "them", name="Shy", effects={"forbid": "charge"}
    )
    assert found(position)[1] == lost


@pytest.mark.parametrize(("to", "lost"), [("enemy", 2), ("enemies", 4)])
def test_a_rule_takes_one_unit_unless_it_hits_all(to, lost):
    position = facing(22, ours("friend", (10, 12), **TOUGH))
    assert found(with_rule(position, "them", **{**BOMB, "to": to}))[1] == lost


def test_wounds_that_go_with_a_shot_are_counted_once():
    assert found(with_rule(facing(22, weapons=[RIFLE]), "them", **BOLT))[1] == 2 / 9 + 2


def test_a_bombardment_of_my_zone_needs_no_holder():
    rule = {"at": "start", "phase": "your_command", "to": "enemies", "among": {"state": "in_enemy_zone"}}
    units = ours("in", (2, 2), **TOUGH), ours("out", (2, 20), **TOUGH), theirs("them", (55, 40))
    position = table(
        *units, turn=MY_MOVE, zones={"attacker": box(0, 0, 60, 9), "defender": box(0, 35, 60, 44)}
    )
    position = with_army_rule(position, "defender", do={"mortal": 1, "dice": 1, "on": 3}, **rule)
    listed = checklist(position, "attacker", Aims())
    assert [each.verdict for each in listed.units] == ["at_risk", "safe"]
    assert listed.loss.points == pytest.approx(2 / 3)


@pytest.mark.parametrize(("bait", "headline"), [(17, WOUNDED), (18.5, "Safe")])
def test_an_aura_in_the_fight_reaches_past_a_unit_that_they_charge(bait, headline):
    rule = {**BOLT, "at": "end", "phase": "fight", "to": "enemies", "among": {"within": 6}}
    position = facing(24, ours("bait", gap(24 - BASE - bait), **TOUGH))
    assert found(with_rule(position, "them", **rule))[0] == headline


@pytest.mark.parametrize(("inches", "points"), [(13.9, 3), (14.5, None)])
def test_explosives_are_thrown_eight_inches_after_a_normal_move(inches, points):
    position = at_turn(facing(inches, keywords=["Infantry", "Grenades"]), cp=BySide(0, 1))
    spends = checklist(position, "attacker", Aims()).if_they_spend
    assert spends.get("Explosives (1 CP)") == (points and pytest.approx(points))


@pytest.mark.parametrize(("inches", "headline"), [(29.9, WOUNDED), (30.5, "Safe")])
def test_wounds_for_failing_a_roll_reach_as_far_as_the_rule_that_forces_it(inches, headline):
    failing = {"at": "failed_shock", "whose": "enemy", "subject": {"marked": "Judged"}, "to": "subject"}
    rule = {**BOLT, "do": {"shock_test": True}, "effects": {"mark": "Judged"}}
    position = with_rule(facing(inches), "them", also={**failing, "do": {"mortal": 3}}, **rule)
    assert found(position)[0] == headline


def test_another_rule_may_lengthen_the_reach():
    position = with_rule(facing(32), "them", name="Lens", effects={"aura": 3, "of": "Rule"})
    assert found(with_rule(position, "them", **BOLT))[0] == WOUNDED


@pytest.mark.parametrize(("ahead", "wounded"), [(3.5, ["Rule"]), (5, [])])
def test_a_screen_that_stands_keeps_off_wounds_on_arriving(ahead, wounded):
    position = with_rule(corridor(ahead, 1), "screen", effects={"W": 9})
    rule = {"at": "arrived", "to": "enemy", "among": {"within": 12}, "do": {"mortal": "D3"}}
    assert checked(with_rule(position, "them", **rule))["mortal_wounds"] == wounded


def screened(inches, **keys):
    """The screen keeps an arrival's gun off us. Another enemy stands so far beyond it, and cannot move."""
    return corridor(5, 12, theirs("other", (6 + BASE + inches, 1), profile={"M": 0}, **keys))


@pytest.mark.parametrize(
    ("rule", "inches", "verdict"),
    [(BOMB, 23, "exposed"), (BOMB, 25, "safe"), ({**BOLT, "among": {"within": 24}}, 23, "safe")],
)
def test_a_screen_may_die_to_mortal_wounds_before_they_arrive(rule, inches, verdict):
    assert checked(with_rule(screened(inches), "other", **rule))["verdict"] == verdict


@pytest.mark.parametrize(("wounds", "verdict"), [(3, "exposed"), (4, "safe")])
def test_a_screen_that_can_take_all_the_wounds_stands(wounds, verdict):
    position = with_rule(with_rule(screened(23), "other", **BOMB), "screen", effects={"W": wounds - 1})
    assert checked(position)["verdict"] == verdict


@pytest.mark.parametrize(
    ("inches", "cp", "phase", "spends"),
    [
        (23, 1, "movement", ["Fire Overwatch"]),
        (23, 0, "movement", []),
        (23, 1, "shooting", []),
        (24.5, 1, "movement", []),
    ],
)
def test_a_screen_may_die_to_overwatch(inches, cp, phase, spends):
    position = screened(inches, weapons=[{**RIFLE, "range": 25}])
    # In the first round they cannot answer with Rapid Ingress.
    position = at_turn(position, cp=BySide(0, cp), phase=phase, round=1, first="defender")
    found = checked(position)
    assert [(e["name"], e["shot_by"]) for e in found["if_they_spend"]] == [
        (each, ["them"]) for each in spends
    ]
    assert found["verdict"] == ("at_risk" if spends else "safe")


def test_a_screen_may_die_to_shots_that_answer_mine():
    rule = {"at": "was_attacked", "phase": "enemy_shooting", "do": {"shoot": True}}
    (spend,) = checked(with_rule(screened(23, weapons=[RIFLE]), "other", **rule))["if_they_spend"]
    assert (spend["use"], spend["shot_by"]) == ("Rule (after your attacks)", ["them"])
