import pytest

from rules.core.stored import InputError
from rules.fantasy import phase
from rules.fantasy.dice import HIT, Unanswered
from rules.fantasy.ruleset import RULESET
from rules.fantasy.wounds import base_save
from tests.support.fantasy import BASE, DOWN, HERO, archers, field, hero_in, lost, ours, shoot, shots, theirs
from tests.support.tables import box

STONE, BOLT = {"troop": "Stone thrower"}, {"troop": "Bolt thrower"}
SCREEN = {"count": 10, "files": 10}
HILL = [{"kind": "hill", "height": 1, "outline": box(20, 2, 40, 11)}]
HOUSE = [{"id": "house", "outline": box(20, 14, 40, 16)}]


def test_f1_panic_is_part_of_the_shot_that_causes_it():
    position = field(archers(), theirs(inches=8, count=4))
    with pytest.raises(Unanswered, match="Panic test"):
        shoot(position, 6, 6)
    fled = shoot(position, 6, 6, (6, 6), (2, 3)).unit("them")
    assert fled.fleeing and fled.living[0].at[1] == pytest.approx(18 + BASE / 2 + 5, abs=0.5)


def test_f2_guesses_are_locked_unmeasured_and_resolved_before_other_fire():
    units = ours(**STONE), ours("idle", 40, troop="Cannon"), archers(id="bows", x=25), theirs(count=5)
    position, _ = phase.advance(field(*units, stage="move"))
    assert not RULESET.board(position).measuring
    with pytest.raises(InputError, match="F2"):
        shoot(position, unit="bows")
    position, _ = phase.advance(phase.declare(position, "us", DOWN, 30)[0])
    assert RULESET.board(position).measuring
    assert [unit.id for unit, _ in phase.ready(position)] == ["us"]
    with pytest.raises(InputError, match="cannot guess now"):
        phase.declare(position, "us", DOWN, 12)
    assert [unit.id for unit, _ in phase.ready(shoot(position, HIT, 2, kind="stone"))] == ["bows"]


def test_f2_a_locked_shot_goes_ahead_though_its_target_has_died():
    position = field(ours(**STONE), ours("b", 36, **STONE), theirs(), stage="guess")
    position = phase.declare(phase.declare(position, "us", DOWN, 12.4)[0], "b", 114, 14)[0]
    position = shoot(phase.advance(position)[0], HIT, 2, 6, kind="stone")
    assert lost(position) == 1
    assert shoot(position, HIT, 2, unit="b", kind="stone").turn.guesses == ()


def test_f2_switched_off_has_no_guessing_step():
    position, _ = phase.advance(field(ours(**STONE), theirs(), stage="move", rules={"guess_first": False}))
    assert position.turn.stage == "shoot" and phase.ready(position)


@pytest.mark.parametrize(("aim", "features"), [(DOWN + 20, []), (DOWN, HOUSE)])
def test_f3_a_machine_must_be_aimed_at_an_enemy_that_it_sees(aim, features):
    with pytest.raises(InputError, match="F3"):
        phase.declare(field(ours(**STONE), theirs(count=5), features=features, stage="guess"), "us", aim, 12)


def test_f4_a_guess_may_overshoot_onto_a_hidden_unit():
    position = field(ours(**STONE), theirs("screen", **SCREEN), theirs(inches=20))
    assert lost(shoot(position, HIT, 2, 6, kind="stone", range=20.4)) == 1


@pytest.mark.parametrize(
    ("troop", "on", "seeing"),
    [("Dragon", True, 10), ("Dragon", False, 0), ("Chariot", True, 0), ("Cannon", True, 0)],
)
def test_f5_a_large_monster_is_seen_over_troops_even_by_rear_ranks(troop, on, seeing):
    units = archers(10), theirs("screen", 6, **SCREEN), theirs(troop=troop)
    position = field(*units, rules={"large_monsters_see_over": on})
    assert sum(shot.count for shot in shots(position)) == seeing


def test_f5_its_rider_sees_over_troops_but_not_over_a_monster_or_scenery():
    rider = ours(troop="Monster", characters=[{**HERO, "weapon": "Bow"}])
    assert shots(field(rider, theirs("screen", 6, **SCREEN), theirs()))[0].count == 1
    assert shots(field(rider, theirs("big", 6, troop="Monster"), theirs()))[0].refusal == "blocked by Monster"
    assert shots(field(rider, theirs(), features=HOUSE))[0].refusal == "blocked by house"


def test_f6_a_template_that_touches_both_sides_is_shared():
    enemy = theirs(inches=20, melee="m")
    friend = {**theirs("friend", 20, 31.7, melee="m"), "side": "attacker"}
    position = field(ours(**STONE), enemy, friend)
    after = shoot(position, HIT, 2, 3, 6, kind="stone", range=20.4)
    assert (lost(after, "friend"), lost(after)) == (1, 0)
    after = shoot(position, HIT, 2, 4, 6, kind="stone", range=20.4)
    assert (lost(after, "friend"), lost(after)) == (0, 1)


def test_f7_shelter_is_judged_for_each_shooter_and_needs_five_friends_of_his_size():
    def barred(hero=HERO, count=5, side="defender"):
        troops = {**theirs("troops", 10, 34, count=count), "side": side}
        position = field(archers(12, files=12), theirs(inches=10.2, x=27, **hero), troops)
        return sum("F7" in shot.refusal for shot in shots(position))

    assert 0 < barred() < 12
    assert barred(count=4) == barred(side="attacker") == barred({**HERO, "mounted": True}) == 0


def test_f7_a_tie_allows_the_shot():
    position = field(archers(), theirs(x=29.5, **HERO), theirs("troops", 12, 30 + 2.5 * BASE, count=5))
    assert not shots(position)[0].refusal


def test_f8_a_bolt_kills_only_rank_and_file():
    position = field(ours(**BOLT), theirs(count=4, files=1, characters=[HERO]))
    after = shoot(position, 6, 6, 6, 6, 6, 6, (1, 1), kind="bolt")
    assert (lost(after), hero_in(after).wounds_lost) == (4, 0)


def test_f9_a_unit_that_began_with_six_shields_its_hero_all_phase():
    position = field(archers(3, x=27), archers(2, id="b", x=32), theirs(inches=8, count=5, characters=[HERO]))
    position = shoot(shoot(position, (6, 6, 6), (6, 6, 6), (1, 1)), (6, 6), (6, 6), unit="b")
    assert (lost(position), hero_in(position).wounds_lost) == (5, 0)


@pytest.mark.parametrize(("rule", "wounds"), [(False, 0), (True, 1)], ids=["f10", "f11"])
def test_excess_wounds_reach_a_character_only_by_the_house_rule(rule, wounds):
    target = theirs(inches=8, count=5, files=6, characters=[HERO])
    position = field(archers(6, files=6), target, rules={"excess_hits_reach_characters": rule})
    after = shoot(position, (6,) * 6, *([6] * 6 if rule else [(6,) * 6]), (1, 1))
    assert (lost(after), hero_in(after).wounds_lost) == (5, wounds)


@pytest.mark.parametrize(("large", "need"), [(False, 4), (True, 3)])
def test_f12_only_the_flag_makes_a_large_target(large, need):
    target = theirs(count=3, base="50", size="big", profile={"W": 4}, large_target=large)
    assert shots(field(archers(), target))[0].need == need


def test_f13_a_skirmishing_character_is_one_penalty_and_cover_adds_to_it():
    hedge = [{"id": "h", "kind": "hedge", "outline": box(20, 21.7, 40, 22)}]
    target = theirs(formation="skirmish", **HERO)
    assert shots(field(archers(), target))[0].need == 5
    assert shots(field(archers(), target, features=hedge))[0].need == 6


@pytest.mark.parametrize(
    ("target", "need"),
    [
        (HERO, 5),
        ({**HERO, "size": "small"}, 5),
        ({**HERO, "mounted": True}, 4),
        ({**HERO, "size": "big"}, 4),
        ({}, 4),
    ],
)
def test_f14_only_a_lone_character_on_foot_is_harder_to_hit(target, need):
    assert shots(field(archers(), theirs(**target)))[0].need == need


@pytest.mark.parametrize(("floors", "count"), [([], 0), (HILL, 1)])
def test_f15_a_raised_machine_sees_over_friends(floors, count):
    position = field(ours(**BOLT), ours("friends", y=15, **SCREEN), theirs(), floors=floors)
    assert shots(position, kind="bolt")[0].count == count


@pytest.mark.parametrize(
    ("on", "side", "count"), [(False, "defender", 0), (True, "defender", 1), (True, "attacker", 0)]
)
def test_f16_a_machine_may_fire_past_enemies_by_the_house_rule(on, side, count):
    screen = {**theirs("screen", 6, **SCREEN), "side": side}
    position = field(ours(**BOLT), screen, theirs(), rules={"machines_over_enemies": on})
    assert shots(position, kind="bolt")[0].count == count


def test_f17_a_doom_diver_needs_no_sight_but_still_guesses():
    units = ours(troop="Doom Diver"), theirs()
    position, _ = phase.advance(field(*units, features=HOUSE, stage="move"))
    assert phase.declare(position, "us", DOWN, 100)[0].turn.guesses[0].range == 100
    with pytest.raises(InputError, match="F3"):
        phase.declare(
            field(*units, features=HOUSE, stage="guess", rules={"doom_diver_no_los": False}), "us", DOWN, 12
        )


def test_f18_no_save_is_better_than_one_and_a_one_needs_no_roll():
    knight = {"armour": ["heavy armour", "shield", "barding"], "mounted": True, "save_bonus": 3}
    position = field(archers(), archers(id="x", x=33, weapon="Crossbow"), theirs(inches=8, **knight))
    assert base_save(position.numbers, position.unit("them").models[0]) == 1
    assert lost(shoot(position, 6, 6)) == 0
    assert lost(shoot(position, 6, 6, 1, unit="x")) == 1
