"""Mortal wounds in the expected loss. Each of our wounds is worth a point."""

import pytest

from rules.core.stored import BySide
from rules.w40k.analysis.deployment.aims import Aims
from rules.w40k.analysis.deployment.checklist import checklist
from tests.support.kernels import kernels  # noqa: F401
from tests.support.referee import KNIFE, RIFLE, gap, ours, theirs
from tests.support.ruled import at_turn, with_army_rule, with_rule
from tests.support.tables import table

pytestmark = pytest.mark.usefixtures("kernels")
BLOW = 2 / 9
"""One attack hits on 3, wounds on 4, and is saved on 5."""
IMPACT = {"at": "charged", "to": "other", "do": {"mortal": 1, "dice": 4, "on": 4}}


def lost(position):
    return checklist(position, "attacker", Aims()).loss.points


def facing(weapon, **keys):
    """They need a 7 to charge, and can come within 6.5"."""
    return table(ours(points=30, profile={"W": 30}, **keys), theirs("them", gap(12.5), weapons=[weapon]))


@pytest.mark.parametrize(("keys", "share"), [({}, 1), ({"abilities": ["Feel No Pain 5+"]}, 2 / 3)])
def test_wounds_on_the_charge_need_the_charge(keys, share):
    assert lost(with_rule(facing(KNIFE, **keys), "them", **IMPACT)) == pytest.approx(
        21 / 36 * (BLOW + 2) * share
    )


@pytest.mark.parametrize(("inches", "wounds"), [(12, 5 / 6 * 2), (3, 0)])
def test_wounds_from_a_distance_need_their_range_and_their_roll(inches, wounds):
    keys = {"at": "during", "phase": "your_shooting", "to": "enemy", "among": {"within": inches}}
    keys["when"] = {"not_state": "advanced"}
    position = with_rule(facing(RIFLE), "them", roll="D6", on=2, do={"mortal": "D3"}, **keys)
    assert lost(position) == pytest.approx(BLOW + wounds)


def test_a_stratagem_that_only_wounds_is_shown_apart():
    position = with_army_rule(
        facing(KNIFE), "defender", kind="stratagem", cp=1, who={"has": "Infantry"}, **IMPACT
    )
    found = checklist(at_turn(position, cp=BySide(0, 1)), "attacker", Aims())
    assert found.loss.points == pytest.approx(21 / 36 * BLOW)
    assert found.if_they_spend["Rule (1 CP)"] == pytest.approx(21 / 36 * 2)


@pytest.mark.parametrize(("inches", "wounds"), [(5.9, 2), (6.1, 0)])
def test_deadly_demise_catches_friends_within_six_inches(inches, wounds):
    bomb = ours("bomb", (20, 10), points=100, abilities=["Deadly Demise D3"])
    friend = ours("friend", gap(inches, 20, 10), points=30, profile={"W": 30})
    gunner = theirs("them", (2, 10), weapons=[RIFLE], profile={"M": 0})
    assert lost(table(bomb, friend, gunner)) == pytest.approx(BLOW * (100 + wounds / 6))
