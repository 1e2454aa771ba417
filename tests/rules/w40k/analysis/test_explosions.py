"""A neighbour's Deadly Demise. The enemy has M 0 and a 24" gun of one shot, which costs one wound."""

import pytest

from rules.core.stored import BySide
from rules.w40k.analysis.deployment.aims import Aims
from rules.w40k.analysis.deployment.checklist import checklist
from rules.w40k.analysis.deployment.verdict import unit_verdict
from rules.w40k.rulings.ranges import unit_distance
from tests.rules.w40k.analysis.test_harms import BOMB
from tests.rules.w40k.analysis.test_out_of_turn import checked
from tests.rules.w40k.analysis.test_splash import behind, headline, tucked
from tests.support.kernels import kernels  # noqa: F401
from tests.support.referee import RIFLE, ours
from tests.support.ruled import at_turn, with_army_rule, with_rule
from tests.support.tables import table

pytestmark = pytest.mark.usefixtures("kernels")
BLAST = "A neighbour may explode"


def by_a_wreck(apart, shot=23.5, wounds=1, **keys):
    return behind(apart, shot, abilities=["Deadly Demise D3"], profile={"W": wounds}, points=10, **keys)


@pytest.mark.parametrize(
    ("apart", "shot", "said"),
    [
        (5.9, 23.9, BLAST),
        (6.1, 23.9, "Only just safe"),
        (5.9, 24.1, "Only just safe"),
        (6.5, 23.9, "Safe"),
        (5.9, 24.5, "Safe"),
    ],
)
def test_a_blast_needs_a_neighbour_that_is_both_near_and_in_range(apart, shot, said):
    assert headline(by_a_wreck(apart, shot)) == said


@pytest.mark.parametrize(
    ("wounds", "shots", "said"), [(2, 1, "Safe"), (2, 2, BLAST), (9, 9, BLAST), (10, 10, "Safe")]
)
def test_they_must_have_more_than_a_faint_chance_of_destroying_it(wounds, shots, said):
    # A shot wounds 2 times in 9. Nine all do so 1.3 times in a million, and ten 0.3.
    assert headline(by_a_wreck(4, wounds=wounds, weapons=[{**RIFLE, "A": shots}])) == said


@pytest.mark.parametrize(("wounds", "said"), [(4, BLAST), (5, "Safe")])
def test_mortal_wounds_help_to_destroy_it(wounds, said):
    assert headline(with_rule(by_a_wreck(4, wounds=wounds), "them", **BOMB)) == said


def test_it_counts_though_they_have_a_better_target():
    position = by_a_wreck(4)
    position = position.with_units(*table(ours("dear", (30, 14), points=500)).units)
    listed, found = checklist(position, "attacker", Aims()), checked(position)
    assert [each.target for each in listed.loss.shares] == ["dear"]
    assert (found["verdict"], found["mortal_wounds"], found["splash_from"]) == (
        "at_risk",
        ["Deadly Demise"],
        ["bait"],
    )
    why = f'{position.unit("bait").title} is within 6", and they could destroy it (Deadly Demise).'
    assert unit_verdict(position, "us", Aims()).check.why == why


def test_a_blast_that_they_must_pay_for_is_shown_apart():
    keys = {"kind": "stratagem", "cp": 1, "who": {"has": "Infantry"}, **BOMB}
    found = checked(at_turn(with_army_rule(by_a_wreck(4, weapons=[]), "defender", **keys), cp=BySide(0, 1)))
    assert (found["verdict"], found["splash_from"]) == ("at_risk", [])
    assert [(e["use"], e["splash_from"]) for e in found["if_they_spend"]] == [("Rule (1 CP)", ["bait"])]


def test_the_margin_is_the_way_into_the_blast():
    assert checked(by_a_wreck(7))["margin"] == pytest.approx(1)


def test_a_tuck_steps_just_out_of_a_blast():
    after = tucked(by_a_wreck(4))
    assert 6.25 < unit_distance(after.unit("us"), after.unit("bait")) < 7
