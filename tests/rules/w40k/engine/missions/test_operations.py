import pytest
from msgspec.structs import replace

from rules.w40k.board import mission_marks
from rules.w40k.engine.missions import questions as by_hand
from rules.w40k.engine.missions import tasks
from rules.w40k.engine.missions.actions import offers, start_action
from rules.w40k.engine.missions.wants import wants
from tests.support.missions import (
    CENTRE,
    ELSEWHERE,
    FAR,
    HOME,
    NEAR,
    NOWHERE,
    RUIN,
    THEIRS,
    acting,
    after,
    at,
    destroyed,
    moved,
    new_turn,
    ours,
    playing,
    settled,
    theirs,
    vp,
)


def markers(position):
    return [tag.on for tag in position.missions.tags if tag.marker]


def options(position):
    return set(tasks.pending(position).options)


def test_an_action_pays_once_it_completes():
    position = playing("sabotage", ours(NEAR, FAR, HOME))
    assert offers(position, "a2") == []
    assert vp(position) == 0
    assert vp(acting(position, "a0", "a1")) == 3 + 3 + 2


def test_an_action_fails_if_its_unit_moves_dies_or_loses_the_objective():
    position = acting(playing("secure-asset", ours(NEAR) + theirs(ELSEWHERE)), "a0")
    assert vp(position) == 4
    assert vp(moved(position, "a0", (19.5, 7))) == 0
    assert vp(destroyed(position, "a0")) == 0
    assert vp(moved(position, "d0", (21, 7))) == 0


@pytest.mark.parametrize(
    ("keys", "enemy", "cause"),
    [
        ({"battle_shocked": True}, THEIRS, "battle-shocked"),
        ({"profile": {"OC": 0}}, THEIRS, "no Objective Control"),
        ({"keywords": ["Aircraft"]}, THEIRS, "Aircraft"),
        ({"activity": {"move": "advance"}}, THEIRS, "advanced"),
        ({"activity": {"move": "fall_back"}}, THEIRS, "fell back"),
        ({"activity": {"shot": True}}, THEIRS, "has shot"),
        ({}, (21.5, 7), "engaged"),
    ],
)
def test_who_cannot_start_an_action(keys, enemy, cause):
    position = playing("sabotage", ours(NEAR, **keys) + theirs(enemy))
    (offer,) = offers(position, "a0")
    assert [cause in violation.text for violation in offer.violations] == [True]
    assert start_action(position, "a0", offer.id)[1].override


def test_an_action_keeps_to_its_limit_its_rounds_and_one_unit_a_target():
    def legal(position, name):
        return any(not offer.violations for offer in offers(position, name))

    assert not legal(acting(playing("secure-asset", ours(NEAR, FAR)), "a0"), "a1")
    assert not legal(acting(playing("sabotage", ours(NEAR, (21, 7))), "a0"), "a1")
    assert not legal(playing("triangulation", ours(NEAR), round=1), "a0")


def test_markers_stay_and_keep_paying():
    position = after(acting(playing("smoke-and-mirrors", ours(NEAR, FAR)), "a0", "a1"))
    assert position.turn.vp.attacker == 2 + 2 + 2
    assert len(mission_marks(position)) == 2
    later = new_turn(position, round=3)
    assert offers(later, "a0") == []
    assert vp(destroyed(later, "a0", "a1")) == 6


def test_markers_pile_up_on_a_vital_link():
    position = after(acting(playing("vital-link", ours(CENTRE)), "a0"))
    assert position.turn.vp.attacker == 2 + 1
    assert vp(acting(new_turn(position, round=3), "a0")) == 2 + 2


def test_intelligence_pays_again_at_the_end_of_the_battle():
    position = after(acting(playing("gather-intel", ours(NEAR, FAR, THEIRS)), "a0", "a1", "a2"))
    assert position.turn.vp.attacker == 15
    assert vp(position, "battle_end") == 5 + 5


def test_a_trap_pays_when_set_and_when_it_kills():
    position = playing("death-trap", ours(RUIN, NEAR) + theirs(ELSEWHERE))
    position = acting(position, "a0", "a1")
    assert vp(position) == 2 + 2 + 3
    later = new_turn(moved(moved(position, "a0", NOWHERE), "d0", RUIN), round=3)
    assert vp(destroyed(later, "d0")) == 3


def test_cleansing_lasts_one_turn():
    position = acting(playing("cleanse", ours(NEAR, FAR)), "a0", "a1")
    assert vp(position) == 5
    assert vp(new_turn(after(position, achieve=("keep",)), round=3)) == 0


def test_plunder_and_vanguard_need_an_area_away_from_home():
    assert offers(playing("plunder", ours(NEAR)), "a0") == []
    assert vp(acting(playing("plunder", ours(RUIN)), "a0")) == 5
    position = acting(playing("vanguard-operation", ours((39, 5)) + theirs(THEIRS)), "a0")
    assert vp(position) == 4
    assert vp(moved(position, "d0", (43, 9))) == 0


def test_a_sweep_removes_markers_until_one_is_left():
    position = after(playing("locate-and-deny", ours(CENTRE)), "battle_start")
    assert set(markers(position)) == {"theirs", "centre", "near", "far", "ruin"}
    for gone in ("theirs", "far", "near", "ruin"):
        assert position.turn.vp.attacker == 0
        position = new_turn(after(acting(position, "a0"), remove=(gone,)))
    assert position.turn.vp.attacker == 4
    assert offers(position, "a0")[0].violations


def test_a_relic_hunter_removes_the_enemys_markers():
    position = after(playing("extract-relic", ours(CENTRE), against="locate-and-deny"), "battle_start")
    position = after(acting(position, "a0"), remove=("ruin",))
    assert position.turn.vp.attacker == 4
    assert "ruin" not in markers(position) and len(markers(position)) == 4


def test_surveillance_needs_18_inches_and_a_move_clears_the_enemys_markers():
    position = playing("surveil-the-foe", ours((25, 37), HOME) + theirs(FAR), against="smoke-and-mirrors")
    assert offers(position, "a1") == []
    assert vp(acting(position, "a0")) == 4 + 5
    position = new_turn(after(acting(new_turn(position, side="defender"), "d0")), side="attacker")
    assert vp(acting(position, "a0")) == 0
    assert markers(moved(position, "a0", (38, 35))) == []


def test_only_a_unit_that_has_killed_consecrates():
    position = playing("consecrate", ours(NEAR, FAR) + theirs(ELSEWHERE))
    assert vp(position) == 0
    position = destroyed(position, "d0", by="a1")
    assert [award.vp for award in tasks.forecast(position, "attacker")] == [3]
    position = after(position)
    assert (markers(position), position.turn.vp.attacker) == (["far"], 3)


def test_the_condemned_are_on_objectives_and_pay_in_either_turn():
    position = playing("punishment", ours(NOWHERE) + theirs(FAR, ELSEWHERE))
    assert options(position) == {"d0"}
    position = settled(position)
    assert vp(destroyed(position, "d1")) == 0
    position = new_turn(position, side="defender")
    assert vp(position.with_units(replace(position.unit("d0"), place="reserves"))) == 5
    assert options(new_turn(destroyed(position, "a0", by="d1"), side="attacker")) == {"d0", "d1"}


def drawn(card, units):
    position = playing(card, units)
    hand = replace(position.missions.attacker, active=())
    position = replace(position, missions=replace(position.missions, attacker=hand, tasks=()))
    return tasks.answer(tasks.begin(position, "command_start"), (card,))[0]


def test_the_opponent_picks_the_tempting_target_in_no_mans_land():
    position = drawn("a-tempting-target", ours(NEAR))
    assert (tasks.pending(position).side, options(position)) == ("defender", {"centre", "near", "far"})
    assert vp(settled(position, choose=("near",))) == 5
    assert vp(settled(position, choose=("far",))) == 0


@pytest.mark.parametrize(("spot", "expected"), [(HOME, 0), (NEAR, 3), (FAR, 5)])
def test_a_beacon_scores_by_how_far_it_has_gone(spot, expected):
    position = settled(drawn("beacon", ours(spot, RUIN)), choose=("a0",))
    assert vp(at(position, side="defender")) == expected


def test_only_the_chosen_guard_guards():
    position = settled(drawn("burden-of-trust", ours(HOME, NEAR)), choose=("a0",))
    assert vp(at(position, side="defender")) == 2


def test_wants_name_the_ground_and_the_targets_that_pay():
    held = wants(playing("immovable-object", []), "attacker")
    assert {(want.objective, want.vp) for want in held} == {
        ("centre", 3),
        *((name, 5) for name in ("centre", "near", "far", "theirs")),
    }
    (lines,) = wants(playing("behind-enemy-lines", []), "attacker")
    assert lines.wholly and lines.region.bounds == (48, 0, 60, 44)
    (hunt,) = wants(playing("overwhelming-force", theirs(FAR, RUIN)), "attacker")
    assert (hunt.targets, hunt.vp) == (("d0",), 3)


def test_markers_placed_by_hand_count_towards_those_that_the_battle_starts_with():
    position = playing("locate-and-deny", ours(CENTRE))
    ((card, operation),) = by_hand.tagging(position.missions, "attacker")
    assert by_hand.targets(position, "attacker", operation)[-1].id == "home"
    for area in ("ruin", "centre"):
        position = by_hand.with_tag(position, "attacker", card, operation, area)
    marked = [tag.on for tag in after(position, "battle_start").missions.tags]
    assert sorted(marked) == ["centre", "far", "near", "ruin", "theirs"]
    assert vp(position) == 0
    assert vp(by_hand.without_tag(position, position.missions.tags[0])) == 4
