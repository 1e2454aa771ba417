"""A gun looks down the table at a zone with one ruin in front of it."""

import pytest
from msgspec.structs import replace

from rules.core.pieces import Pose
from rules.core.stored import InputError
from rules.w40k.analysis.deployment import suggestion
from rules.w40k.analysis.deployment.aims import Aims
from rules.w40k.analysis.deployment.checklist import checklist
from rules.w40k.analysis.deployment.ground import is_legal
from rules.w40k.analysis.deployment.suggestion import suggest
from rules.w40k.analysis.exposure.sightings import unit_exposure
from rules.w40k.analysis.exposure.threat import Threat
from tests.support.hosts import gun
from tests.support.tables import BASE, box, table, unit

TABLE = {
    "table": [30, 40],
    "zones": {"attacker": box(0, 30, 30, 40), "defender": box(0, 0, 30, 6)},
    "areas": [{"id": "ruin", "category": "dense", "outline": box(3, 24, 13, 28)}],
    "markers": [{"id": "prize", "at": [27, 21]}],
}


def gunner(inches=60, **keys):
    return unit("gunner", "defender", (15, 3), weapons=[gun(inches, **keys)])


def troops(id="troops", y=31, **keys):
    return unit(id, "attacker", (24, y), (25.5, y), (27, y), points=90, **keys)


def only(position):
    (check,) = checklist(position, "attacker", Aims()).units
    return check


def test_an_objective_is_in_reach_within_a_move_and_its_range():
    edge = 21 + 20 / 25.4 + 3 + 6 + BASE / 2
    assert only(table(gunner(), troops(y=edge - 0.1), **TABLE)).objectives == ("prize",)
    assert only(table(gunner(), troops(y=edge + 0.1), **TABLE)).objectives == ()


def test_a_cautious_suggestion_hides_by_the_tolerance_and_a_bold_one_goes_for_the_objective():
    position = table(gunner(), troops(y=38), **TABLE)
    cautious = suggest(position, "attacker", Aims(boldness=0, tolerance=0.5))
    assert (cautious.before.exposed, cautious.after.exposed) == (90, 0)
    assert (
        unit_exposure(cautious.position, cautious.position.unit("troops"), Threat("normal", True)).margin
        >= 0.45
    )
    assert is_legal(cautious.position, "troops")
    assert cautious.position.unit("gunner") == position.unit("gunner")
    assert suggest(position, "attacker", Aims(boldness=1)).after.objectives == {"prize"}


def test_pinned_reserve_and_embarked_units_stay_as_they_are():
    others = [troops(name, y) for name, y in (("pinned", 33), ("late", 35), ("riding", 37))]
    position = table(gunner(), troops(), *others, **TABLE)
    kept = (
        replace(position.unit("pinned"), pinned=True),
        replace(position.unit("late"), place="reserves"),
        replace(position.unit("riding"), place="embarked", aboard="pinned"),
    )
    found = suggest(position.with_units(*kept), "attacker", Aims()).position
    assert tuple(found.unit(each.id) for each in kept) == kept
    assert found.unit("troops") != position.unit("troops")


def test_one_unit_is_placed_on_request_even_from_off_the_table():
    position = table(gunner(), troops(), troops("new"), **TABLE)
    position = position.with_units(replace(position.unit("new"), place="undeployed"))
    found = suggest(position, "attacker", Aims(), ["new"])
    checks = checklist(found.position, "attacker", Aims()).units
    assert found.position.unit("troops") == position.unit("troops")
    assert [(check.unit, check.safe) for check in checks] == [("troops", False), ("new", True)]


def test_there_is_no_deploying_once_the_battle_has_begun():
    position = table(gunner(), troops(), **TABLE)
    with pytest.raises(InputError, match="battle has begun"):
        suggest(replace(position, turn=replace(position.turn, round=1)), "attacker", Aims())


def test_a_charge_is_counted_and_a_suggestion_steps_back_from_it():
    # After its 6" move the brute is 6.74" from the nearest base, and needs a 7 on 2D6.
    position = table(unit("brute", "defender", (24, 17)), troops(), **TABLE)
    assert only(position).threats.charges == {"brute": pytest.approx(21 / 36)}
    assert only(suggest(position, "attacker", Aims(boldness=0)).position).threats.charge == 0


def test_a_suggestion_plans_against_a_lined_up_enemy_anywhere_and_says_what_the_checklist_says():
    # From its corner the gun reaches nothing. From the front of its zone it reaches y = 6 + 6 + 26 = 38.
    lined_up = unit("gunner", "defender", (1, 1), weapons=[gun(26)], provisional=True)
    position = table(lined_up, troops(provisional=True), **{**TABLE, "areas": []})
    assert only(position.as_placed()).safe
    found = suggest(position, "attacker", Aims(boldness=0))
    assert (found.before.exposed, found.after.exposed) == (90, 0)
    assert all(model.at[1] > 38.25 + BASE / 2 for model in found.position.unit("troops").models)
    assert [each.provisional for each in found.position.units] == [True, False]
    assert found.action.text == "troops is placed. Safe"


def test_a_suggestion_does_not_call_safe_what_an_advance_reaches():
    position = table(gunner(29, abilities=["Assault"]), troops(), **{**TABLE, "areas": []})
    found = suggest(position, "attacker", Aims(boldness=0))
    assert found.after.exposed == 0
    assert found.action.text == "troops is placed. 1 unit can shoot it"


MOB = unit("mob", "attacker", *((1 + 1.3 * (n % 10), 31 + 1.3 * (n // 10)) for n in range(60)))
ODD_TABLES = {
    "no enemy and no zones": ([troops()], {"table": [30, 40]}),
    "an enemy that cannot attack": ([troops(), unit("post", "defender", (5, 5), profile={"M": 0})], TABLE),
    "a vast table": ([gunner(), troops()], {**TABLE, "table": [240, 240]}),
    "a base wider than its zone": ([gunner(), unit("titan", "attacker", (10, 33.5), base="330")], TABLE),
    "a unit too large to be coherent": ([gunner(), MOB, troops()], TABLE),
    "no army": ([gunner()], TABLE),
}


@pytest.mark.parametrize("name", ODD_TABLES)
def test_on_an_odd_table_no_unit_is_lost_or_made_illegal(name):
    position = table(*ODD_TABLES[name][0], **ODD_TABLES[name][1])
    found = suggest(position, "attacker", Aims()).position
    assert [each.id for each in found.on_table()] == [each.id for each in position.on_table()]
    assert all(is_legal(found, each.id) for each in position.units if is_legal(position, each.id))


def test_only_a_bold_plan_may_lose_more_than_the_sound_deployment_that_it_started_from(monkeypatch):
    # The gun sees both spots. Rapid Fire doubles its shots at the nearer, from which the prize is in reach.
    far = table(gunner(40, A=1, abilities=["Rapid Fire 1"]), troops(y=39), **{**TABLE, "areas": []})
    near = far.with_units(table(troops(y=30.7), **TABLE).unit("troops"))
    far, near = (each.placed({each.unit("gunner").models[0].id: Pose((25, 5.3))}) for each in (far, near))
    monkeypatch.setattr(suggestion, "searched", lambda *_: [near] * 3)
    cautious, balanced, bold = suggestion.suggestions(far, "attacker", Aims())
    assert bold.position == near and bold.after.objectives == {"prize"}
    assert bold.after.loss.points == pytest.approx(2 * bold.before.loss.points, rel=0.05)
    assert cautious.position == balanced.position == far
