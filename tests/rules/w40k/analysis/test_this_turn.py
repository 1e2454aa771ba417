"""What is left of the enemy's own turn, and their Miracle dice. They have M 6" and a 24" rifle."""

import pytest
from msgspec.structs import replace

from rules.w40k.rulings.rule_results import with_tokens
from rules.w40k.state.turn import Activity
from tests.rules.w40k.analysis.test_foresight import STRATAGEM, army, chance, facing, needs, ruled, spends
from tests.rules.w40k.analysis.test_out_of_turn import checked, report
from tests.support.kernels import kernels  # noqa: F401
from tests.support.referee import RIFLE, gap, ours, theirs
from tests.support.ruled import at_turn
from tests.support.tables import table

pytestmark = pytest.mark.usefixtures("kernels")


def theirs_now(position, phase, round=5):
    return at_turn(position, round=round, side="defender", phase=phase)


def having(position, **done):
    return position.with_units(replace(position.unit("them"), activity=Activity(**done)))


@pytest.mark.parametrize(
    ("inches", "phase", "shot_by", "throws"),
    [
        (23.9, "shooting", ["them"], 0),
        (24.5, "shooting", [], 0),
        (8.5, "shooting", ["them"], 10),
        (8.5, "charge", [], 10),
        (8.5, "fight", [], 0),
    ],
)
def test_their_last_turn_counts_until_it_is_over(inches, phase, shot_by, throws):
    found = report(theirs_now(facing(inches), phase))
    us = found["units"]["us"]
    assert (us["shot_by"], us["charge"].get("them", 0)) == (shot_by, round(throws / 36, 4))
    assert (us["verdict"] == "safe") == (not shot_by and not throws)
    assert "the rest of this turn" in found["assumed"]
    assert "round 6" not in found["assumed"]


def test_a_fight_in_their_last_turn_is_a_risk():
    assert checked(theirs_now(facing(1), "fight"))["verdict"] == "at_risk"


def test_what_they_have_done_in_this_turn_binds_them():
    advanced = having(theirs_now(facing(8.5), "shooting"), move="advance")
    assert checked(advanced)["verdict"] == "safe"
    # The advance has been rolled, and so adds nothing more.
    assert needs(ruled(advanced, effects={"allow": "charge_after_advance"})) == 9


@pytest.mark.parametrize(("phase", "verdict"), [("shooting", "exposed"), ("charge", "safe")])
def test_a_rule_of_this_round_alone_counts(phase, verdict):
    position = ruled(facing(35), when={"round": 2}, effects={"range": 12})
    assert checked(theirs_now(position, phase, round=2))["verdict"] == verdict


@pytest.mark.parametrize(("phase", "shot_by"), [("shooting", ["them"]), ("charge", [])])
def test_my_protection_counts_only_if_it_holds_in_this_turn_too(phase, shot_by):
    position = ruled(facing(23), "us", when={"round": 3}, effects={"ability": "Lone Operative"})
    assert checked(theirs_now(position, phase, round=2))["shot_by"] == shot_by


def test_a_stratagem_that_they_may_yet_use_in_this_turn_is_shown_apart():
    position = army(facing(28), phase="your_shooting", effects={"range": 6}, **STRATAGEM)
    rich = at_turn(theirs_now(position, "shooting"), cp=position.turn.cp.plus("defender", 1))
    assert (checked(rich)["verdict"], checked(rich)["shot_by"]) == ("at_risk", [])


@pytest.mark.parametrize(("bait", "shot_by"), [(11, ["them"]), (13, [])])
def test_a_charge_in_this_turn_changes_where_they_start_the_next(bait, shot_by):
    them = theirs("them", at := gap(40), weapons=[RIFLE])
    position = table(ours(), them, ours("bait", gap(-bait - 2 * 32 / 25.4, *at)))
    assert checked(theirs_now(position, "charge", round=2))["shot_by"] == shot_by


FAITH = {"effects": {"allow": "miracle_dice"}}


@pytest.mark.parametrize(("held", "sixths"), [((2, 5), 3), ((4,), 2)])
def test_their_best_miracle_die_stands_in_for_one_die_of_a_charge(held, sixths):
    position = with_tokens(ruled(**FAITH), "defender", "Miracle dice", len(held), held)
    (spend,) = (each for each in spends(position) if "Miracle" in each)
    assert (needs(position), chance(position, spends=(spend,))) == (9, pytest.approx(sixths / 6))


def test_a_miracle_die_that_has_yet_to_be_rolled_may_be_a_six():
    position = army(ruled(**FAITH), at="turn_start", do={"gain_dice": 1, "of": "Miracle dice"})
    assert chance(position, spends=("Acts of Faith (a Miracle die of 6)",)) == pytest.approx(4 / 6)
    assert not any("Miracle" in each for each in spends(ruled(**FAITH)))
