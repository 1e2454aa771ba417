"""A gun that cannot move looks down the table. One ruin throws a shadow over a part of the zone."""

import math

import pytest
import shapely

from rules.w40k.analysis.deployment.aims import Aims
from rules.w40k.analysis.deployment.checklist import checklist
from rules.w40k.analysis.deployment.ground import is_legal
from rules.w40k.analysis.deployment.loss import Loss, Share
from rules.w40k.analysis.deployment.tuck import tuck
from rules.w40k.analysis.deployment.verdict import priced, shots_at, unit_verdict
from tests.rules.w40k.analysis.deployment.test_suggestion import TABLE, troops
from tests.support.hosts import gun
from tests.support.kernels import kernels  # noqa: F401
from tests.support.ruled import with_army_rule
from tests.support.tables import BASE, box, table, unit

pytestmark = pytest.mark.usefixtures("kernels")
OPEN = {**TABLE, "areas": []}


def post(inches=60, at=(15, 3), id="post", move=0):
    return unit(id, "defender", at, weapons=[gun(inches)], profile={"M": move})


def tucked(position, aims=Aims()):  # noqa: B008
    found = tuck(position, "troops", aims)
    after = position.placed(found.poses)
    assert found.check.verdict == checklist(after, "attacker", aims).units[0].verdict
    return found, after, [model.at for model in after.unit("troops").models]


def test_it_goes_to_the_near_edge_of_the_shadow_in_its_zone_and_round_a_friend():
    friend = unit("friend", "attacker", (11.25, 31), base="50")
    found, after, spots = tucked(table(post(), troops(), friend, **TABLE))
    assert found.check.safe and is_legal(after, "troops")
    ruin = shapely.box(3, 24, 13, 28)
    assert all(ruin.intersects(shapely.LineString([(15, 3), spot])) for spot in spots)
    # The shadow's edge is at about x = 12.5, and three bases fit within 5" of it.
    assert all(7.5 < x < 12.5 for x, _ in spots)


def test_only_the_model_that_is_in_range_steps_back():
    # The gun reaches a base that is centred 28" + one base from its own centre: y = 32.26.
    squad = unit("troops", "attacker", (15, 32), (13.5, 34), (16.5, 34), points=90)
    found, _, (first, *rest) = tucked(table(post(28), squad, **OPEN))
    assert found.check.safe and rest == [(13.5, 34), (16.5, 34)]
    assert 28 + BASE + 0.25 < math.dist(first, (15, 3)) < 28 + BASE + 0.8


def test_a_safe_unit_stays():
    found, _, _ = tucked(table(post(12), troops(), **OPEN))
    assert (found.check.safe, found.poses) == (True, {})


def test_with_no_safe_ground_it_offers_the_place_that_fewest_can_shoot():
    position = table(post(), post(28, (27, 5), "near"), troops(), **OPEN)
    assert len(unit_verdict(position, "troops", Aims()).check.threats.shot_by) == 2
    found, after, _ = tucked(position)
    assert found.check.threats.shot_by == ("post",) and is_legal(after, "troops")


def test_a_stratagem_that_reaches_everywhere_does_not_keep_it_from_the_maps_safe_ground():
    # The gun reaches to y = 32.26, and with the stratagem past the table's end.
    position = table(post(28), unit("troops", "attacker", (15, 31), points=30), **OPEN)
    keys = {"kind": "stratagem", "cp": 1, "at": "during", "phase": "your_shooting"}
    position = with_army_rule(
        position, "defender", who={"state": "on_table"}, effects=[{"range": 24}], **keys
    )
    found, _, (spot,) = tucked(position)
    assert found.check.headline == "At risk only if they spend" and math.dist(spot, (15, 3)) > 28 + BASE


def test_where_every_place_is_as_bad_it_offers_none():
    found, _, _ = tucked(table(post(), troops(), **OPEN))
    assert (found.check.verdict, found.poses) == ("exposed", {})


def test_ground_out_of_sight_but_in_reach_of_a_charge_is_not_safe():
    # A move of 16" and a roll of 12 reach a base that is centred 28" + one base away, or a little more.
    runner = unit("runner", "defender", (24, 3), profile={"M": 16})
    found, _, spots = tucked(table(runner, troops(), **OPEN))
    assert found.check.safe and all(math.dist(spot, (24, 3)) > 28 + BASE for spot in spots)


def test_a_unit_that_is_not_deploying_need_not_go_back_to_its_zone():
    found, _, spots = tucked(table(post(16), troops(y=17), **OPEN))
    assert found.check.safe and all(y < 22 for _, y in spots)


@pytest.mark.parametrize(("move", "safe"), [(3, False), (14, True)])
def test_in_the_battle_it_goes_no_further_than_a_normal_move(move, safe):
    turn = {"round": 2, "side": "attacker", "phase": "movement"}
    squad = unit("troops", "attacker", (20, 31), (21.5, 31), points=60, profile={"M": move})
    found, _, spots = tucked(table(post(), squad, turn=turn, **TABLE))
    assert found.check.safe == safe
    assert all(math.dist(*ends) <= move for ends in zip(spots, [(20, 31), (21.5, 31)], strict=True))


def test_a_hull_turns_to_fit_the_only_shadow():
    strip = {**OPEN, "zones": {**TABLE["zones"], "attacker": box(0, 30, 30, 36)}}
    tank = unit("troops", "attacker", {"at": [15, 33], "facing": 90}, base="hull 127x50", points=100)
    # Lengthwise it reaches to y = 31 at best, which is in range even in the zone's corners.
    found, after, _ = tucked(table(post(31.5), tank, **strip))
    assert found.check.safe and is_legal(after, "troops")
    assert after.unit("troops").models[0].facing != 90


@pytest.mark.parametrize(
    ("spare", "headline", "warned"),
    [(1.45, 'Safe by 1.4"', False), (0.16, 'Safe by only 0.1"', True), (3, 'Safe by over 2"', False),
     (-0.15, "1 unit can shoot it", True), (-1, "1 unit can shoot it", False)],
)  # fmt: skip
def test_the_verdict_gives_its_margin_and_warns_only_within_the_tolerance(spare, headline, warned):
    lone = unit("troops", "attacker", (15, 3 + 28 + BASE + spare), points=30)
    found = unit_verdict(table(post(28), lone, **OPEN), "troops", Aims())
    assert (found.headline, bool(found.warning(0.25))) == (headline, warned)


def test_without_points_the_loss_is_in_wounds():
    squad = unit("troops", "attacker", (24, 31), (25.5, 31), (27, 31))
    position, counts = priced(table(post(), squad, **OPEN), "attacker")
    # 2 shots, each of which hits on 3+, wounds on 3+ and is saved on a 6.
    expected = 2 * (2 / 3) * (2 / 3) * (5 / 6)
    assert (unit_verdict(position, "troops", Aims()).loss.points, counts) == (
        pytest.approx(expected),
        "wounds",
    )


def test_a_shot_comes_with_the_move_that_opens_it():
    position = table(post(24, move=6), post(id="other", at=(5, 3)), troops(), **OPEN)
    (shot,) = shots_at(position, "troops", Aims(), ["post"]).values()
    assert shot.line and shot.legs[-1].path[-1].at == shot.observer.at
    assert math.dist(shot.observer.at, (15, 3)) <= 6 + 1e-6
    assert math.dist(shot.observer.at, (24, 31)) <= 24 + BASE


def test_an_enemy_with_two_shares_is_one_cause():
    loss = Loss((Share("ark", "a", 30, ""), Share("blades", "a", 25, ""), Share("blades", "b", 10, "")))
    assert [(enemy, part.points) for enemy, part in loss.by_enemy().items()] == [("blades", 35), ("ark", 30)]
