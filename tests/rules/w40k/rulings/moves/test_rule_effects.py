"""What faction rules change about moves, arrivals, shots and sight. Each case has a twin without the rule."""

import pytest
from msgspec.structs import replace

from rules.core.pieces import Pose
from rules.w40k.abilities.attacks import target_of
from rules.w40k.rulings.attacks.aiming import Aiming
from rules.w40k.rulings.attacks.weapons import shooting_violations, supposed_shots, usable_weapons
from rules.w40k.rulings.moves.check import cautions
from rules.w40k.rulings.moves.spec import Move, maximum
from rules.w40k.rulings.permissions import charge_restrictions, move_types, scouting
from rules.w40k.rulings.placement import placement
from rules.w40k.rulings.sight.cover import cover
from rules.w40k.rulings.sight.visibility import unit_visible
from rules.w40k.state.units import Part
from tests.support.attacking import gun, having
from tests.support.moves import ZONES, broken, floor, foe, paths_for, route, us, wall
from tests.support.referee import Battle, gap
from tests.support.ruled import at_turn, with_rule
from tests.support.tables import BASE, box, table

FAR = foe((50, 35))


def given(position, unit="us", **effects):
    return with_rule(position, unit, effects=effects)


def shoots(unit, position):
    return not shooting_violations(position, unit)


def charges(unit, position):
    return not charge_restrictions(unit)


@pytest.mark.parametrize(
    ("permission", "done", "gains", "still_barred"),
    [
        ("shoot_after_fall_back", {"move": "fall_back"}, shoots, charges),
        ("charge_after_fall_back", {"move": "fall_back"}, charges, shoots),
        ("shoot_in_action", {"action": "Cleanse"}, shoots, charges),
        ("charge_in_action", {"action": "Cleanse"}, charges, shoots),
    ],
)
def test_a_permission_lifts_its_own_bar_and_no_other(permission, done, gains, still_barred):
    plain = having(table(us((10, 10), weapons=[gun()]), FAR), "us", **done)
    ruled = given(plain, allow=permission)
    assert [gains(each.unit("us"), each) for each in (plain, ruled)] == [False, True]
    assert not still_barred(ruled.unit("us"), ruled)


@pytest.mark.parametrize(("bar", "free"), [("18.04", True), ("18.07", True), ("03.02.02", False)])
def test_charging_after_getting_out_lifts_only_the_bars_of_getting_out(bar, free):
    plain = having(table(us((10, 10)), FAR), "us", move="disembark", no_charge=bar)
    assert charge_restrictions(plain.unit("us"))
    assert (not charge_restrictions(given(plain, allow="charge_after_disembark").unit("us"))) == free


@pytest.mark.parametrize(
    ("ban", "inches", "left"),
    [
        ("charge", 9, ["normal", "advance"]),
        ("advance", 9, ["normal"]),
        ("move", 9, []),
        ("charge", 1, ["ordered_retreat", "desperate_escape"]),
        ("ordered_retreat", 1, ["desperate_escape"]),
        ("fall_back", 1, []),
        ("move", 1, []),
    ],
)
def test_a_ban_takes_away_its_own_moves(ban, inches, left):
    position = given(table(us((10, 10)), foe(gap(inches))), forbid=ban)
    assert [kind for kind, bars in move_types(position, position.unit("us")).items() if not bars] == left


@pytest.mark.parametrize(("ban", "left"), [("shoot", [False, True]), ("charge", [True, False])])
def test_a_ban_on_shooting_or_charging_leaves_the_other(ban, left):
    position = given(table(us((10, 10), weapons=[gun()]), FAR), forbid=ban)
    assert [may(position.unit("us"), position) for may in (shoots, charges)] == left


def refusal(position, manner="normal", target="them"):
    unit = position.unit("us")
    found = Aiming(position, unit, position.unit(target), manner).refusal(unit.living[0], 0)
    return found and found.rule


def shot(position, manner="normal"):
    unit = position.unit("us")
    return Aiming(position, unit, position.unit("them"), manner).shot(unit.living[0], 0)


def test_shooting_while_engaged_frees_every_weapon_at_a_penalty():
    plain = table(us((10, 10), weapons=[gun()]), foe(gap(1)), foe((10, 20), id="far"))
    ruled = given(plain, allow="shoot_while_engaged")
    assert [shoots(each.unit("us"), each) for each in (plain, ruled)] == [False, True]
    assert [refusal(each, "close-quarters", "far") for each in (plain, ruled)] == ["10.06", None]
    assert shot(ruled, "close-quarters").where.firing_engaged


def test_a_blast_goes_into_a_fight_only_if_nobody_else_is_in_it():
    plain = table(us((10, 10), kind="Vehicle", weapons=[gun("Blast")]), foe(gap(1)))
    ruled = given(plain, allow="shoot_into_combat")
    friend = table({**us(gap(3.5)), "id": "friend"}).unit("friend")
    found = [refusal(each, "close-quarters") for each in (plain, ruled, ruled.with_units(friend))]
    assert found == ["24.05", None, "24.05"]


def test_counting_as_stationary_keeps_heavy_and_a_spotted_indirect_shot():
    plain = table(us((10, 10), weapons=[gun("Heavy", "Indirect Fire")]), foe(gap(10)))
    plain = having(plain, "us", move="normal", furthest=6)
    found = [shot(each, "indirect").where for each in (plain, given(plain, allow="counts_stationary"))]
    assert [(each.steady, each.indirect) for each in found] == [(False, 6), (True, 4)]


@pytest.mark.parametrize("manner", ["normal", "indirect"])
@pytest.mark.parametrize(("inches", "barred"), [(17.9, None), (18.1, "04.02")])
def test_a_limit_on_targeting_binds_direct_and_indirect_fire(manner, inches, barred):
    plain = table(us((10, 10), weapons=[gun("Indirect Fire")]), foe(gap(inches)))
    ruled = given(plain, "them", targeting=18)
    assert (refusal(plain, manner), refusal(ruled, manner)) == (None, barred)
    assert len(supposed_shots(*ruled.units, inches)) == (not barred)
    assert unit_visible(ruled, *ruled.units)


def test_a_limit_on_targeting_leaves_half_range_alone():
    position = given(table(us((10, 10), weapons=[gun()]), foe(gap(11))), "them", targeting=18)
    assert shot(position).where.half_range


def test_a_weapon_with_no_attacks_cannot_be_used():
    plain = table(us((10, 10), weapons=[gun(name="Turret"), gun()]), foe(gap(10)))
    ruled = given(plain, set={"A": 0}, when={"weapon": "Turret"})
    unit = ruled.unit("us")
    assert (refusal(plain), refusal(ruled)) == (None, "04.01")
    assert [each[1] for each in usable_weapons(unit, unit.living, target_of(ruled.unit("them")))] == [1]


def test_a_ban_on_hiding_shows_a_unit_beyond_fifteen_inches():
    ruin = {"id": "ruin", "category": "dense", "outline": box(8, 8, 12, 12)}
    plain = table(us((10, 10)), foe(gap(20)), areas=[ruin])
    found = (plain, given(plain, forbid="hidden"))
    assert [unit_visible(each, each.unit("them"), each.unit("us")) for each in found] == [False, True]


CHARGE = Move("charge", 10, targets=("them",))


@pytest.mark.parametrize(
    ("permission", "in_a_move", "in_a_charge"),
    [("safe_escape", False, False), ("through_{}", True, False), ("charge_through_{}", False, True)],
)
@pytest.mark.parametrize("what", ["models", "terrain"])
def test_passing_through_is_allowed_for_moves_and_for_charges_apart(what, permission, in_a_move, in_a_charge):
    # It goes 9" east, past what stands 4.5" along. The target is then 0.9" away.
    mover, ahead = us((10, 10), kind="Mounted", M=9), foe((14.5, 10), id="screen")
    others, keys = ([ahead], {}) if what == "models" else ([], {"features": [wall(14.3, 0, 14.7, 44)]})
    moving = given(table(mover, *others, **keys), allow=permission.format(what))
    charging = moving.with_units(table(foe(gap(9.9))).unit("them"))
    assert (not broken(moving, "normal", (19, 10)), not broken(charging, CHARGE, (19, 10))) == (
        in_a_move,
        in_a_charge,
    )


@pytest.mark.parametrize(("height", "faults"), [(4, []), (4.1, ["13.06"])])
def test_stepping_over_goes_as_high_as_the_rule_says(height, faults):
    plain = table(us((10, 10), kind="Vehicle"), features=[wall(12, 0, 12.4, 44, height)])
    assert [broken(each, "normal", (15, 10)) for each in (plain, given(plain, step_over=4))] == [
        ["13.06"],
        faults,
    ]


def test_ignoring_height_makes_a_climb_free_and_leaves_enemies_in_the_way():
    plain = table(us((10, 10)), foe((10, 12.7)), floors=[floor(14, 8, 18, 12)])
    ruled, upstairs = given(plain, allow="ignore_height"), (15.9, 10, 0, 3)
    assert [broken(each, "normal", upstairs) for each in (plain, ruled)] == [["09.05"], []]
    unit = ruled.unit("us")
    assert route(ruled, unit, unit.living[0], Move("normal"), Pose((15.9, 10), 0, 3))
    assert broken(ruled, "normal", (10, 16)) == ["03.01"]


def test_piling_in_consolidating_and_getting_out_each_have_their_own_distance():
    kinds = ("pile_in", "engaging_consolidation", "tactical_disembark", "emergency_disembark")
    plain = table(us((10, 10)))

    def distances(**effects):
        unit = given(plain, **effects).unit("us")
        return [maximum(unit, unit.living[0], Move(kind)) for kind in kinds]

    assert distances(pile_in=6) == [6, 3, 3, 6]
    assert distances(consolidate=5) == [3, 5, 3, 6]
    assert distances(disembark=5) == [3, 3, 5, 6]


def test_passengers_get_out_as_far_as_their_transport_allows():
    truck = {**us((20, 20), kind="Vehicle", base="101.6"), "id": "truck", "capacity": {"space": 5}}
    plain = table(truck, us((0, 0), place="embarked", aboard="truck"))
    ruled = with_rule(plain, "truck", to="passengers", effects={"disembark": 6})
    near, far = ((22 + 6 - BASE / 2 + by, 20) for by in (-0.05, 0.05))
    found = [
        broken(each, "tactical_disembark", spot)
        for each, spot in ((plain, near), (ruled, near), (ruled, far))
    ]
    assert found == [["18.04"], [], ["18.04"]]


def waiting(*abilities, round=2):
    mine = us((0, 0), place="reserves", abilities=list(abilities))
    return at_turn(table(mine, foe((30, 22)), zones=ZONES), round=round, phase="movement")


def lands(position, inches):
    return not broken(position, "ingress", gap(inches, 30, 22))


@pytest.mark.parametrize("key", ["arrival", "arrival_without_charge"])
def test_a_closer_arrival_is_anywhere_beyond_its_distance(key):
    ruled = given(waiting(), **{key: 6})
    assert [lands(ruled, 5.95), lands(ruled, 6.05), lands(waiting("Deep Strike"), 6.05)] == [
        False,
        True,
        False,
    ]


@pytest.mark.parametrize(("inches", "may_charge"), [(6.1, False), (8.1, True)])
def test_the_charge_is_lost_only_by_landing_nearer_than_usual(inches, may_charge):
    battle = Battle(us((0, 0), place="reserves", abilities=["Deep Strike"]), foe((30, 22)))
    battle.position = position = given(battle.position, arrival_without_charge=6)
    spot = gap(inches, 30, 22)
    assert (
        bool(cautions(position, position.unit("us"), Move("ingress"), paths_for(position, spot)))
        != may_charge
    )
    battle.select().pick("ingress").place(spot).until("select_charge")
    assert ("us" in battle.pickable()) == may_charge


def test_denial_keeps_reserves_off_unless_they_ignore_it():
    ruled = given(waiting("Deep Strike"), "them", denial=12)
    assert [lands(ruled, 11.95), lands(ruled, 12.05)] == [False, True]
    assert [lands(given(ruled, allow="ignore_denial"), inches) for inches in (7.95, 8.05)] == [False, True]


def test_a_bearer_denies_from_itself_alone():
    position = waiting("Deep Strike").with_units(
        table(foe({"at": [28, 22], "name": "Scanner"}, (30, 22))).unit("them")
    )
    ruled = with_rule(position, "them", bearer="Scanner", to="model", effects={"denial": 12})
    assert [lands(ruled, 9.95), lands(ruled, 10.05)] == [False, True]


def test_an_early_arrival_counts_each_round_as_the_next():
    first, second = waiting(round=1), waiting()
    early = given(first, allow="early_arrival")
    assert [bool(move_types(each, each.unit("us"))["ingress"]) for each in (first, early)] == [True, False]
    found = [
        broken(each, "ingress", (57, 22)) for each in (early, second, given(second, allow="early_arrival"))
    ]
    assert found == [["20.04"], ["20.04"], []]


def led(x=5, **keys):
    """Two bodyguards and their leader."""
    position = table(us((x, 10), (x, 12), (x, 14), **keys), foe((x + 21, 12)), zones=ZONES)
    unit = position.unit("us")
    models = (*unit.models[:2], replace(unit.models[2], part=1))
    return position.with_units(replace(unit, models=models, parts=(Part("Troops"), Part("Lord", "leader"))))


HAS = {
    'Scouts 6"': lambda p: bool(scouting(p, p.unit("us"))),
    "Infiltrators": lambda p: not placement(p, _shifted(p.unit("us"), 10), zone=True),
    "Deep Strike": lambda p: not broken(at_turn(p, round=2), "ingress", (15, 10), (15, 12), (15, 14)),
    "Lone Operative": lambda p: not unit_visible(p, p.unit("them"), p.unit("us")),
    "Stealth": lambda p: cover(p, p.unit("them"), p.unit("us"))[0],
}


def _shifted(unit, inches):
    return unit.with_models(lambda model: replace(model, at=(model.at[0] + inches, model.at[1])))


@pytest.mark.parametrize("ability", HAS)
def test_a_granted_ability_acts_once_every_model_has_it(ability):
    def granted(position, part, to):
        return with_rule(position, "us", part, to=to, effects={"ability": ability})

    leader_only, guards_only = granted(led(), 1, "model"), granted(led(), 0, "model")
    cases = (led(), leader_only, guards_only, granted(leader_only, 0, "model"), granted(led(), 1, "led_unit"))
    assert [bool(HAS[ability](each)) for each in cases] == [False, False, False, True, True]


def test_of_two_lone_operative_ranges_the_shorter_counts():
    position = given(
        table(us((10, 10), abilities=["Lone Operative"]), foe(gap(13))), ability="Lone Operative 15"
    )
    assert not unit_visible(position, position.unit("them"), position.unit("us"))
