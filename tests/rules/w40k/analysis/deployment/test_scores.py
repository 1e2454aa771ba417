"""One gun against a few squads, across a table with a ruin in front of the enemy's zone."""

import pickle

import pytest

from rules.core.stored import InputError
from rules.w40k.analysis.deployment.aims import Aims
from rules.w40k.analysis.deployment.ground import is_legal
from rules.w40k.analysis.deployment.replies import next_drop, reply
from rules.w40k.analysis.deployment.scores import first_turn, scores
from tests.support.hosts import gun
from tests.support.tables import box, table, unit

TABLE = {
    "table": [30, 40],
    "zones": {"attacker": box(0, 32, 30, 40), "defender": box(0, 0, 30, 8)},
    "areas": [{"id": "ruin", "category": "dense", "outline": box(0, 9, 16, 12)}],
    "markers": [{"id": "left", "at": [8, 24]}, {"id": "right", "at": [16, 24]}],
}
CARD = {
    "id": "hold",
    "name": "Hold",
    "kind": "primary",
    "lines": [
        {
            "text": "each objective",
            "vp": 4,
            "moment": "command_end",
            "rounds": [2, 5],
            "per": {"of": "objective", "where": ["controlled"]},
        }
    ],
}
MISSIONS = {"cards": [CARD], "attacker": {"primary": "hold"}}


def gunner(**keys):
    return unit("gunner", "attacker", (12, 33), weapons=[gun(60, A=1)], points=50, **keys)


def troops(id="troops", x=26, **keys):
    return unit(id, "defender", (x - 1.5, 7), (x, 7), (x + 1.5, 7), points=90, **keys)


def test_going_first_is_what_the_enemy_loses_and_going_second_is_the_checklists_loss():
    found = pickle.loads(
        pickle.dumps(scores(table(gunner(), troops(weapons=[gun(48, A=1)]), **TABLE), "attacker", Aims()))
    )
    # 3+ to hit, 3+ to wound and a save of 6+.
    kills = 2 / 3 * 2 / 3 * 5 / 6
    assert found.first_turn.damage == pytest.approx(30 * kills)
    assert found.loss == pytest.approx(50 * (1 - (1 - kills) ** 3))
    assert (found.first_turn.shoot, found.first_turn.charge) == (90, 0)
    assert found.first_turn.units["gunner"].shoots == ("troops",)


def test_each_objective_in_reach_needs_a_unit_and_is_paid_by_the_card():
    alone = first_turn(table(gunner(), troops(), **TABLE, missions=MISSIONS), "attacker", Aims())
    assert (alone.units["gunner"].objectives, len(alone.objectives), alone.vp) == (("left", "right"), 1, 4)
    # 12" from the marker is too far for a 6" move, a base and the marker's range, but not with Scouts 6".
    for abilities, vp in (([], 4), (['Scouts 6"'], 8)):
        friend = unit("friend", "attacker", (8, 36), abilities=abilities)
        assert (
            first_turn(table(gunner(), friend, troops(), **TABLE, missions=MISSIONS), "attacker", Aims()).vp
            == vp
        )


def test_an_enemy_that_is_only_lined_up_is_taken_to_hide():
    found = first_turn(
        table(gunner(), troops(provisional=True), **{**TABLE, "markers": []}), "attacker", Aims()
    )
    assert (found.damage, found.shoot) == (0, 0)
    assert found.assumed.startswith("Enemy deployed in reply")


def test_a_reply_moves_only_what_no_player_has_placed():
    start = table(gunner(), troops(), troops("late", 20, provisional=True), **TABLE)
    found = reply(start, "attacker").position
    assert found.units[:2] == start.units[:2]
    assert is_legal(found, "late") and not found.unit("late").provisional


def test_drops_come_one_at_a_time_until_none_is_left():
    position = table(gunner(), *(troops(f"squad-{x}", x, provisional=True) for x in (3, 8, 13)), **TABLE)
    for left in (2, 1, 0):
        position = next_drop(position, "attacker").position
        assert sum(each.provisional for each in position.units) == left
        assert all(is_legal(position, each.id) for each in position.units)
    with pytest.raises(InputError, match="no unit left to deploy"):
        next_drop(position, "attacker")
