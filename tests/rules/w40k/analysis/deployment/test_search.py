"""Cover that a search finds only if its maps are true and its units take any shape."""

import pytest

from rules.w40k.analysis.deployment.aims import Aims
from rules.w40k.analysis.deployment.replies import next_drop
from rules.w40k.analysis.deployment.search.firepower import volley
from rules.w40k.analysis.deployment.suggestion import suggest, suggestions
from rules.w40k.rulings.sight.visibility import party
from tests.support.hosts import gun
from tests.support.tables import box, table, unit

TABLE = {"table": [30, 40], "zones": {"attacker": box(0, 28, 30, 40), "defender": box(0, 0, 30, 6)}}


def gunner(**keys):
    return unit(
        "gunner", "defender", (15, 3), weapons=[gun(60, A=10)], points=100, keywords=["Infantry"], **keys
    )


def squad(count, **keys):
    spots = [(20 + 1.5 * (n % 5), 36 + 1.5 * (n // 5)) for n in range(count)]
    return unit("squad", "attacker", *spots, points=100, keywords=["Infantry"], **keys)


def area(id, outline, category="dense"):
    return {"id": id, "category": category, "outline": outline}


def test_a_squad_takes_the_shape_of_an_l_of_ground_on_which_it_is_hidden():
    # The L lies along two table edges, so it casts no shadow. Only a base that touches it is Hidden.
    ell = [[0, 32], [0.5, 32], [0.5, 39.5], [8, 39.5], [8, 40], [0, 40]]
    found = suggest(table(gunner(), squad(8), areas=[area("ell", ell, "light")], **TABLE), "attacker", Aims())
    assert (found.before.exposed, found.after.exposed) == (100, 0)


def test_a_tank_hides_behind_two_areas_that_meet_at_a_point():
    wedges = [area("left", [[9, 23], [15, 26], [9, 27]]), area("right", [[21, 23], [21, 27], [15, 26]])]
    tank = unit("tank", "attacker", (27, 34), base="hull 170x150", points=200, keywords=["Vehicle"])
    found = suggest(table(gunner(profile={"M": 1}), tank, areas=wedges, **TABLE), "attacker", Aims())
    assert (found.before.exposed, found.after.exposed) == (200, 0)


def test_a_floor_that_the_enemy_cannot_reach_does_not_let_it_see_over_a_wall():
    wall = {"id": "wall", "category": "dense", "outline": box(3, 29, 12, 29.5), "height": 2.5}
    tower = {"outline": box(26, 20, 30, 24), "height": 12}
    start = table(gunner(), squad(3), features=[wall], floors=[tower], **TABLE)
    found = suggest(start, "attacker", Aims())
    assert (found.before.exposed, found.after.exposed) == (100, 0)


def test_infiltrators_that_cannot_hide_are_dropped_in_cover():
    scouts = squad(5, abilities=["Infiltrators"], provisional=True)
    ground = {
        "areas": [area("copse", box(2, 18, 9, 27), "light")],
        "markers": [{"id": "prize", "at": [15, 20]}],
    }
    found = next_drop(table(gunner(provisional=True), scouts, **ground, **TABLE), "defender").position
    assert all(party(found.terrain, found.unit("squad")).sheltered)


def test_cover_is_worth_one_pip_of_skill_and_nothing_against_a_torrent():
    def left(**keys):
        shooter = unit("gunner", "defender", (15, 3), weapons=[gun(24, A=6, **keys)])
        bare, covered, _ = volley(*table(shooter, squad(5), **TABLE).units, step=1.0)[:, 12]
        return covered / bare

    assert [left(skill=3), left(skill=4), left(skill=6)] == pytest.approx([3 / 4, 2 / 3, 1])
    assert left(abilities=["Torrent"]) == 1


def test_only_a_cautious_plan_keeps_infiltrators_where_they_can_hide():
    # The gun sees all the table but the ground in the ruin, where they are Hidden.
    start = table(
        gunner(), squad(3, abilities=["Infiltrators"]), areas=[area("ruin", box(2, 31, 12, 40))], **TABLE
    )
    cautious, balanced, _ = (each.position.unit("squad") for each in suggestions(start, "attacker", Aims()))
    assert all(party(start.terrain, cautious).hidden)
    assert all(model.at[1] < 28 for model in balanced.models)
