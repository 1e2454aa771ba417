"""Rules that lift a limit on shooting, fighting, moving or arriving, or ask what a unit carries."""

import pytest
import shapely
from msgspec.structs import replace

from rules.core.pieces import Pose
from rules.core.stored import InputError
from rules.w40k.abilities.attacks import target_of, weapon_abilities
from rules.w40k.abilities.in_force import marks_of
from rules.w40k.abilities.rule_wording import rule_words
from rules.w40k.analysis.threats.landings import landings
from rules.w40k.rulings.attacks.aiming import Aiming
from rules.w40k.rulings.attacks.modifiers import attack_of
from rules.w40k.rulings.moves.check import plain_violations
from rules.w40k.rulings.moves.room import Room
from rules.w40k.rulings.moves.spec import Move
from rules.w40k.rulings.rule_results import with_use
from rules.w40k.rulings.rule_uses import usables, use_violations
from rules.w40k.state.units import Part
from tests.support.attacking import blade, body, duel, gun, line
from tests.support.ruled import at_turn, rule, with_rule
from tests.support.tables import BASE, table, unit


def aiming(position, manner="normal"):
    return Aiming(position, position.unit("a"), position.unit("d"), manner)


def may_attack(position, manner="normal", weapon=0, model=0):
    return aiming(position, manner).refusal(position.unit("a").models[model], weapon) is None


def shot(position, manner="normal"):
    return aiming(position, manner).shot(position.unit("a").models[0], 0)


def attack(position, manner="normal"):
    made = shot(position, manner)
    return attack_of(made.equipped, target_of(position.unit("d")), made.where)


def meets(position, **when):
    return "so" in marks_of(with_rule(position, "a", when=when, effects={"mark": "so"}).unit("a"))


FIST, AXE = blade(name="Power fist"), [blade(name=f"Axe {mode}", choice="Axe") for mode in ("hew", "sweep")]


@pytest.mark.parametrize(
    "weapons, when, holds",
    [
        ([FIST], {"wields": "fist"}, True),
        ([gun()], {"wields": "fist"}, False),
        ([gun("Melta 2")], {"wields": ["Torrent", "Melta"]}, True),
        ([FIST, FIST], {"wields": "fist", "least_wielded": 2}, True),
        ([FIST, *AXE], {"wields": ["fist", "axe"], "least_wielded": 2}, True),
        (AXE, {"wields": "axe", "least_wielded": 2}, False),
        ([FIST], {"wields": "fist", "least_wielded": 2}, False),
    ],
)
def test_weapons_are_counted_on_one_model_and_profiles_count_once(weapons, when, holds):
    assert meets(duel(*weapons, shooters=2), **when) == holds


@pytest.mark.parametrize("toughness, need", [(6, 5), (7, 4)])
def test_a_rule_may_ask_the_targets_toughness(toughness, need):
    position = duel(gun(), profile=body(T=toughness))
    position = with_rule(position, "a", when={"foe": {"least_toughness": 7}}, effects={"wound": 1})
    assert attack(position).wound.need == need


@pytest.mark.parametrize("marked", [True, False])
def test_the_warlord_is_asked_for_like_a_keyword(marked):
    position = duel(gun())
    position = position.with_units(replace(position.unit("a"), parts=(Part("Lord", warlord=marked),)))
    assert meets(position, has="Warlord") == marked


@pytest.mark.parametrize(
    "strength, limit, chance",
    [(4, {}, 1 / 2 * 7 / 6), (4, {"limit": 2}, 1 / 2 * 8 / 6), (8, {"limit": 2}, 5 / 6 * 7 / 6)],
)
def test_twos_are_rerolled_only_if_they_fail(strength, limit, chance):
    position = with_rule(duel(gun(S=strength)), "a", effects={"reroll_ones": "wound", **limit})
    assert attack(position).wound.chance == pytest.approx(chance)


@pytest.mark.parametrize("prey, need", [("Infantry", 3), ("Vehicle", 4)])
def test_a_weapon_has_what_a_conditional_effect_grants(prey, need):
    granted = {"weapon_ability": "Assault", "when": {"foe": {"has": prey}}}
    effects = [granted, {"wound": 1, "when": {"weapon_has": "Assault"}}]
    assert attack(with_rule(duel(gun(), keywords=["Infantry"]), "a", effects=effects)).wound.need == need


@pytest.mark.parametrize("unseen", [True, False])
def test_indirect_fire_may_be_at_a_target_in_sight(unseen):
    hull = line("h", "defender", 15, base="hull 100x200", height=10, solid=True, keywords=["Vehicle"])
    position = duel(gun("Indirect Fire"), targets=1, others=[hull] * unseen)
    position = with_rule(position, "a", when={"seen": True}, effects={"wound": 1})
    assert attack(position, "indirect").wound.need == (4 if unseen else 3)


def test_blast_fires_into_its_own_fight_only_with_the_weapon_named():
    position = duel(gun("Blast", name="Siege cannon"), gun("Blast"), gap=1, mine={"keywords": ["Vehicle"]})
    assert not may_attack(position, "close-quarters")
    position = with_rule(position, "a", when={"weapon": "cannon"}, effects={"allow": "shoot_into_combat"})
    assert [may_attack(position, "close-quarters", index) for index in (0, 1)] == [True, False]


@pytest.mark.parametrize("gap, near", [(10, True), (14, False)])
def test_an_engaged_target_may_be_opened_by_either_side_but_not_to_blast(gap, near):
    friend = line("f", "attacker", 10 + BASE + gap + 2)
    position = duel(gun(), gun("Blast"), gap=gap, targets=1, others=[friend])
    assert not may_attack(position)
    own = with_rule(position, "a", when={"foe": {"within": 12}}, effects={"allow": "shoot_at_engaged"})
    assert (may_attack(own), may_attack(own, weapon=1)) == (near, False)
    assert may_attack(with_rule(position, "d", effects={"allow": "shoot_at_engaged", "against": True}))


@pytest.mark.parametrize("holder, against, blast", [("a", False, 0), ("d", True, 0), ("d", False, 1)])
def test_blast_may_be_lost(holder, against, blast):
    position = with_rule(duel(gun("Blast")), holder, effects={"forbid": "blast", "against": against})
    assert weapon_abilities(shot(position).equipped, target_of(position.unit("d"))).blast == blast


@pytest.mark.parametrize("gap, reaches", [(2.9, True), (3.1, False)])
def test_a_model_may_strike_from_further_if_its_unit_is_engaged(gap, reaches):
    spots = [{"at": [20 - BASE - 1, 10]}, {"at": [20 + BASE + gap, 10]}]
    position = table(unit("a", "attacker", *spots, weapons=[blade()]), line("d", "defender", 20))
    assert not may_attack(position, "fight", model=1)
    assert may_attack(with_rule(position, "a", effects={"strike": 3}), "fight", model=1) == reaches


def test_lone_operative_may_be_ignored():
    position = duel(gun(), gap=20, targets=1, abilities=["Lone Operative"])
    assert not may_attack(position)
    assert may_attack(with_rule(position, "a", effects={"allow": "ignore_lone_operative"}))
    assert not may_attack(with_rule(position, "d", effects={"allow": "ignore_lone_operative"}))


@pytest.mark.parametrize(
    "side, y, allow, covered",
    [
        ("defender", 10.3, "screen_friends", True),
        ("attacker", 10.3, "screen_friends", False),
        ("attacker", 10.3, "screen_all", True),
        ("defender", 20, "screen_all", False),
    ],
)
def test_a_model_gives_cover_to_what_it_partly_hides(side, y, allow, covered):
    position = duel(gun(), targets=1, others=[line("s", side, 16, y=y)])
    assert not shot(position).where.cover
    assert shot(with_rule(position, "s", effects={"allow": allow})).where.cover == covered


def ends_legally(position, move, x, y=10):
    mover = position.unit("a")
    return not plain_violations(position, mover, Move(move), {mover.models[0].id: (Pose((x, y)),)})


@pytest.mark.parametrize(
    "side, kind, effects, passes",
    [
        ("defender", "Vehicle", {"allow": "through_models", "forbid": "through_titanic"}, True),
        ("defender", "Titanic", {"allow": "through_models", "forbid": "through_titanic"}, False),
        ("attacker", "Vehicle", {"allow": "through_friends"}, True),
        ("attacker", "Vehicle", {"step_over": 4}, False),
        ("defender", "Vehicle", {"allow": "through_friends"}, False),
    ],
)
def test_a_walker_crosses_only_the_models_that_its_rule_says(side, kind, effects, passes):
    walker = line("a", "attacker", 10, keywords=["Vehicle"], profile=body(M=12))
    position = with_rule(table(walker, line("b", side, 15, keywords=[kind])), "a", effects=effects)
    assert ends_legally(position, "normal", 20) == passes


ZONES = {"attacker": [[0, 0], [20, 0], [20, 44], [0, 44]], "defender": [[50, 0], [60, 0], [60, 44], [50, 44]]}


def arriving(effects, abilities=("Deep Strike",)):
    """An enemy stands at (20, 10), and a friendly Psyker 11" to the east of it."""
    coming = line("a", "attacker", 5, place="reserves", abilities=abilities)
    others = line("d", "defender", 20, keywords=["Swarm"]), line("p", "attacker", 31, keywords=["Psyker"])
    return at_turn(with_rule(table(coming, *others, zones=ZONES), "a", effects=effects), round=2)


@pytest.mark.parametrize(
    "where, west, east",
    [
        ({"state": "wholly_in_your_zone"}, True, False),
        ({"state": "wholly_in_no_mans_land"}, False, True),
        ({"near_friend": {"has": "Psyker", "within": 6}}, False, True),
        ({"near_friend": {"has": "Psyker", "within": 2}}, False, False),
        ({"near_friend": {"has": "Monster", "within": 6}}, False, False),
        ({"near_enemy": {"has": "Swarm"}}, True, True),
        ({"near_enemy": {"has": "Monster"}}, False, False),
    ],
)
def test_a_closer_arrival_holds_only_where_its_rule_says(where, west, east):
    position = arriving({"arrival": 6, "where": where})
    spots = [20 + inches + BASE * (1 if inches > 0 else -1) for inches in (-9, -7, -5, 5, 7)]
    expected = [True, west, False, False, east]
    assert [ends_legally(position, "ingress", x) for x in spots] == expected
    coming = position.unit("a")
    room = Room(position, coming, Move("ingress"), coming.models[0]).region()
    assert [bool(shapely.intersects_xy(room, x, 10)) for x in spots] == expected


def test_a_forecast_lets_it_land_that_near_wherever_its_friend_may_move_first():
    position = arriving({"arrival": 6, "where": {"near_friend": {"has": "Psyker", "within": 6}}})
    centres = landings(position, position.unit("a"), 2).centres
    # Both are 7" from the enemy. An advance of 12" and the 6" reach the first, at 13.8", but not 19.3".
    assert shapely.intersects_xy(centres, [20, 13 - BASE], [17 + BASE, 10]).tolist() == [True, False]


@pytest.mark.parametrize("allow, legal", [("arrive_in_enemy_zone", True), ("ignore_denial", False)])
def test_the_enemy_zone_may_be_opened_in_round_two(allow, legal):
    assert ends_legally(arriving({"allow": allow}, ()), "ingress", 58) == legal


@pytest.mark.parametrize("officers, orders", [(1, 1), (2, 2)])
def test_each_character_in_a_unit_has_its_own_uses(officers, orders):
    position = duel(
        gun(), shooters=[{"part": 0}, {"part": 1}], mine={"parts": [{"name": "A"}, {"name": "B"}]}
    )
    for part in range(officers):
        position = with_rule(position, "a", part, at="during", limit="round", effects={"hit": 1})
    position, made = at_turn(position, round=1, phase="command"), 0
    while made < 5 and not use_violations(position, usable := next(usables(position, "attacker"))):
        position, made = with_use(position, usable.use(position.turn)), made + 1
    assert made == orders


@pytest.mark.parametrize(
    "effects",
    [{"hit": 1, "where": {"state": "wholly_in_your_zone"}}, {"arrival": 6, "where": {"has": "Fly"}}],
)
def test_a_place_that_cannot_act_is_refused(effects):
    with pytest.raises(InputError, match="where"):
        rule(effects=effects)


def test_the_words_give_each_restriction():
    near = {"arrival": 6, "where": {"near_friend": {"has": "Psyker", "within": 6}}}
    assert 'if wholly within 6" of a friendly PSYKER unit' in rule_words(rule(effects=near))
    assert "wound rolls of 1 or 2" in rule_words(rule(effects={"reroll_ones": "wound", "limit": 2}))
