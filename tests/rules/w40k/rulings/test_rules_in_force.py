"""Whom a rule reaches, when, and for how long. Each case has a twin that it must not reach."""

import pytest
from msgspec.structs import replace

from rules.core.pieces import Pose
from rules.core.stored import BySide
from rules.games import load_game, save_game
from rules.record.game import Game
from rules.w40k.abilities.in_force import marks_of, profile_of
from rules.w40k.engine.clock import phase_changed
from rules.w40k.ruleset import RULESET
from rules.w40k.rulings.conditions import Judge
from rules.w40k.rulings.resolve import resolve
from rules.w40k.rulings.rule_results import with_tokens, with_use
from rules.w40k.rulings.rule_uses import Happened, candidates, open_modes, usable_at, usables, use_violations
from rules.w40k.state.turn import Told
from tests.support.attacking import having
from tests.support.ruled import at_turn, with_army_rule, with_rule
from tests.support.tables import BASE, box, table, unit

PARTS = [{"name": "Troopers"}, {"name": "Captain", "role": "leader"}]
TERRAIN = {
    "zones": {"attacker": box(0, 0, 12, 44), "defender": box(48, 0, 60, 44)},
    "areas": [
        {"id": "home", "outline": box(2, 30, 8, 36), "objective": True},
        {"id": "middle", "outline": box(27, 19, 33, 25), "objective": True, "category": "dense"},
    ],
}
TOUGHER = {"effects": {"T": 1}}


def field(at=(20, 10), models=1, friend=(20, 40), enemy=(55, 40), **keys):
    spots = [(at[0], at[1] + 1.5 * index) for index in range(models)]
    us = unit("us", "attacker", *spots, **{"keywords": ["Infantry", "Red"], "profile": {"W": 4}, **keys})
    others = unit("friend", "attacker", friend, keywords=["Blue"]), unit("enemy", "defender", enemy)
    return table(us, *others, **TERRAIN)


def led(alive=(True, True, True)):
    models = [{"at": [20, 10]}, {"at": [20, 12], "wargear": ["Rule"]}, {"at": [20, 14], "part": 1}]
    models = [each | {"destroyed": not lives} for each, lives in zip(models, alive, strict=True)]
    friend = unit("friend", "attacker", (20, 6))
    return table(unit("us", "attacker", *models, parts=PARTS), friend, unit("enemy", "defender", (50, 10)))


def toughness(position, unit_id="us"):
    found = position.unit(unit_id)
    return [profile_of(found, model).T for model in found.living]


def apart(inches, at=(20, 10)):
    return at[0] + BASE + inches, at[1]


def hurt(position, destroyed=0, lost=0):
    us = position.unit("us")
    models = [replace(m, destroyed=i < destroyed, wounds_lost=lost) for i, m in enumerate(us.models)]
    return position.with_units(replace(us, models=tuple(models)))


def told(position, yes):
    return at_turn(position, told=(Told("attacker", "it rains", yes),))


def carrying(**keys):
    riders = unit("riders", "attacker", (0, 0), place="embarked", aboard="us", **keys)
    return table(unit("us", "attacker", (20, 10), capacity={"space": 5}), riders)


MIDDLE, HOME = (30, 22), (5, 33)
CONDITIONS = [
    ({"has": ["Blue", "Red"]}, field(), field(keywords=["Green"])),
    ({"has": "Red+Infantry"}, field(), field(keywords=["Red"])),
    ({"has": "Deep Strike"}, field(abilities=["Deep Strike"]), field()),
    ({"lacks": "Red"}, field(keywords=[]), field()),
    ({"state": "below_starting_strength"}, hurt(field(models=4), 1), hurt(field(models=4), lost=1)),
    ({"state": "below_starting_strength"}, hurt(field(), lost=1), field()),
    ({"state": "below_half_strength"}, hurt(field(models=4), 3), hurt(field(models=4), 2)),
    ({"state": "below_half_strength"}, hurt(field(), lost=3), hurt(field(), lost=2)),
    ({"state": "half_strength_or_less"}, hurt(field(models=4), 2), hurt(field(models=4), 1)),
    ({"state": "wounded"}, hurt(field(), lost=1), field()),
    ({"most_wounds": 2}, hurt(field(), lost=2), hurt(field(), lost=1)),
    ({"least_models": 3}, field(models=3), hurt(field(models=3), 1)),
    ({"most_models": 2}, hurt(field(models=3), 1), field(models=3)),
    ({"not_state": "shocked"}, field(), field(battle_shocked=True)),
    ({"state": "stationary"}, field(), having(field(), "us", move="normal")),
    ({"state": "normal_move"}, having(field(), "us", move="normal"), having(field(), "us", move="advance")),
    ({"state": "advanced"}, having(field(), "us", move="advance"), field()),
    ({"state": "fell_back"}, having(field(), "us", move="fall_back"), field()),
    ({"state": "arrived"}, having(field(), "us", move="ingress"), having(field(), "us", set_up=True)),
    *(
        ({"state": state}, having(field(), "us", **{state: True}), field())
        for state in ("set_up", "disembarked", "charged", "shot", "fought")
    ),
    ({"state": "selected"}, having(field(), "us", this_phase=("selected",)), field()),
    ({"state": "in_action"}, having(field(), "us", action="cleanse"), field()),
    ({"state": "in_reserves"}, field(place="reserves"), field()),
    ({"state": "on_table"}, field(), field(place="reserves")),
    ({"state": "carrying"}, carrying(), field(capacity={"space": 5})),
    ({"carrying": {"has": "Red"}}, carrying(keywords=["Red"]), carrying()),
    ({"state": "engaged"}, field(enemy=apart(2)), field(enemy=apart(2.1))),
    ({"state": "in_fight"}, having(field(), "us", charged=True), field()),
    ({"state": "can_shoot"}, field(), having(field(), "us", move="fall_back")),
    ({"state": "in_terrain"}, field(HOME), field()),
    ({"state": "hidden"}, field(MIDDLE), field(MIDDLE, fired=True)),
    # One hidden model makes a hidden unit (01.02.07). The area ends at y = 25.
    ({"state": "hidden"}, field((30, 25), models=2), field((30, 26), models=2)),
    ({"state": "on_objective"}, field((26.5, 22)), field((26, 22))),
    ({"state": "on_forward_objective"}, field(MIDDLE), field(HOME)),
    ({"state": "on_your_objective"}, field(MIDDLE), field(MIDDLE, enemy=(32, 22))),
    ({"state": "on_enemy_objective"}, field(MIDDLE, enemy=(32, 22), battle_shocked=True), field(MIDDLE)),
    ({"state": "in_your_zone"}, field((12.5, 10)), field((13, 10))),
    ({"state": "wholly_in_your_zone"}, field((11, 10)), field((11.5, 10))),
    ({"state": "wholly_outside_your_zone"}, field((13, 10)), field((12.5, 10))),
    ({"state": "in_enemy_zone"}, field((47.5, 10)), field((47, 10))),
    ({"state": "wholly_in_enemy_zone"}, field((49, 10)), field((48.5, 10))),
    ({"state": "wholly_outside_enemy_zone"}, field((47, 10)), field((47.5, 10))),
    ({"state": "in_no_mans_land"}, field((11.5, 10)), field((11, 10))),
    ({"state": "wholly_in_no_mans_land"}, field((13, 10)), field((12.5, 10))),
    ({"from_edge": 9}, field((20, 9.5)), field((20, 10))),
    ({"near_friend": {"within": 6, "has": "Blue"}}, field(friend=apart(6)), field(friend=apart(6.1))),
    ({"near_friend": {"within": 6, "other": True}}, field(friend=apart(6)), field()),
    ({"near_friend": {"within": 6, "count": 2}}, field(friend=apart(6)), field()),
    ({"near_enemy": {"within": 9}}, field(enemy=apart(9)), field(friend=apart(9))),
    ({"near_enemy": {"visible": True}}, field((20, 22), enemy=(25, 22)), field((20, 22), enemy=(40, 22))),
    ({"any": [{"state": "shocked"}, {"state": "on_objective"}]}, field(HOME), field()),
    ({"none": [{"state": "shocked"}, {"state": "on_objective"}]}, field(), field(battle_shocked=True)),
    ({"round": [1, 2]}, field(), at_turn(field(), round=3)),
    ({"army_has": "Red"}, field(), field(keywords=[])),
    ({"holds_half": "no_mans_land"}, field(friend=MIDDLE), field(friend=HOME)),
    ({"holds": "home"}, field(friend=HOME), field(friend=MIDDLE)),
    ({"holds": "one_forward"}, field(friend=MIDDLE), field(friend=HOME)),
    ({"holds": "more"}, field(friend=HOME), field(friend=HOME, enemy=MIDDLE)),
    (
        {"token": "Yield", "least_tokens": 7},
        with_tokens(field(), "attacker", "Yield", 7),
        with_tokens(with_tokens(field(), "attacker", "Yield", 6), "defender", "Yield", 7),
    ),
    ({"ask": "it rains"}, told(field(), True), told(field(), False)),
    ({"ask": "it rains"}, told(field(), True), field()),
]


@pytest.mark.parametrize(
    ("when", "met", "unmet"), CONDITIONS, ids=lambda each: str(each)[:50] * (type(each) is dict)
)
def test_a_rule_acts_only_where_its_condition_is_met(when, met, unmet):
    assert [toughness(with_rule(each, "us", when=when, **TOUGHER))[0] for each in (met, unmet)] == [4, 3]


@pytest.mark.parametrize(
    ("phase", "acts"),
    [
        ("shooting", True),
        ("enemy_shooting", True),
        ("enemy_turn", True),
        ("your_shooting", False),
        ("fight", False),
    ],
)
def test_a_rule_keeps_to_its_phase_and_turn(phase, acts):
    position = at_turn(field(), round=1, side="defender", phase="shooting")
    assert toughness(with_rule(position, "us", phase=phase, **TOUGHER)) == [3 + acts]


@pytest.mark.parametrize(
    ("keys", "found"),
    [
        ({"part": 1, "to": "unit"}, [4, 4, 4]),
        ({"part": 1, "to": "led_unit"}, [4, 4, 4]),
        ({"part": 1, "to": "model"}, [3, 3, 4]),
        ({"to": "model"}, [4, 4, 3]),
        ({"to": "model", "kind": "wargear"}, [3, 4, 3]),
        ({"models": "Captain"}, [3, 3, 4]),
        ({"not_models": "Captain"}, [4, 4, 3]),
        ({"when": {"state": "led"}}, [4, 4, 4]),
        ({"off": True}, [3, 3, 3]),
        ({"built_in": True}, [3, 3, 3]),
    ],
)
def test_a_rule_reaches_the_models_that_it_names(keys, found):
    assert toughness(with_rule(led(), "us", **keys, **TOUGHER)) == found


def test_a_gift_ends_with_its_giver_and_a_leaders_outlives_the_bodyguard():
    assert toughness(with_rule(led((True, True, False)), "us", part=1, to="led_unit", **TOUGHER)) == [3, 3]
    assert toughness(with_rule(led((True, True, False)), "us", when={"state": "led"}, **TOUGHER)) == [3, 3]
    assert toughness(with_rule(led((True, False, True)), "us", kind="wargear", **TOUGHER)) == [3, 3]
    assert toughness(with_rule(led((False, False, True)), "us", part=1, to="led_unit", **TOUGHER)) == [4]
    assert toughness(with_rule(field(), "us", to="led_unit", **TOUGHER)) == [3]


def test_a_slain_leaders_gift_lasts_until_the_attacks_end():
    position = with_rule(led((True, True, False)), "us", part=1, to="led_unit", **TOUGHER)
    assert toughness(resolve(position.with_units(replace(position.unit("us"), under_fire=(0, 1))))) == [4, 4]


AURA = {"to": "friends", "among": {"within": 6}, **TOUGHER}


def test_an_aura_follows_the_models():
    position = with_rule(field(friend=apart(6)), "us", **AURA)
    assert [toughness(position, each) for each in ("us", "friend", "enemy")] == [[4], [4], [3]]
    assert toughness(RULESET.placed(position, {"friend.0": Pose(apart(6.1))}), "friend") == [3]
    assert toughness(with_rule(field(friend=apart(1), place="reserves"), "us", **AURA), "friend") == [3]


def test_the_same_aura_counts_once_and_different_ones_add_up():
    position = with_rule(field(friend=apart(3)), "us", **AURA)
    assert toughness(with_rule(position, "friend", **AURA)) == [4]
    assert toughness(with_rule(position, "friend", name="Another", **AURA)) == [5]


def test_a_leaders_aura_is_measured_from_the_leader():
    """The friend's base is 2.7" from the nearest trooper's, and 6.7" from the captain's."""
    assert toughness(with_rule(led(), "us", part=1, **AURA), "friend") == [3]
    assert toughness(with_rule(led(), "us", part=1, from_unit=True, **AURA), "friend") == [4]


def test_nearness_may_be_measured_from_the_bearer_or_to_some_models():
    """The same distances, asked by the captain and then by the friend."""
    for narrowed, found in ((False, 4), (True, 3)):
        near = {"within": 6, "other": True, "from_bearer": narrowed}
        assert toughness(with_rule(led(), "us", part=1, when={"near_friend": near}, **TOUGHER))[2] == found
        near = {"within": 6, "has": "Captain", "to_models": narrowed}
        assert toughness(with_rule(led(), "friend", when={"near_friend": near}, **TOUGHER), "friend") == [
            found
        ]


def test_wholly_within_takes_in_the_whole_base():
    aura = AURA | {"among": {"wholly_within": 6}}
    found = (with_rule(field(friend=apart(gap)), "us", **aura) for gap in (5.99 - BASE, 6.01 - BASE))
    assert [toughness(each, "friend") for each in found] == [[4], [3]]


def test_another_rule_lengthens_an_aura():
    position = with_rule(field(friend=apart(9)), "us", **AURA)
    assert toughness(
        with_rule(position, "us", name="Banner", effects={"aura": 3, "of": "Rule"}), "friend"
    ) == [4]
    assert toughness(
        with_rule(position, "us", name="Banner", effects={"aura": 3, "of": "Else"}), "friend"
    ) == [3]


def test_one_rule_marks_and_another_reads_the_mark():
    def plagued(gap):
        gift = {"to": "enemies", "among": {"within": 3}, "effects": {"mark": "Afflicted"}}
        position = with_army_rule(field(enemy=apart(gap)), who={"has": "Red"}, **gift)
        weak = {"to": "enemies", "among": {"marked": "Afflicted"}, "effects": {"T": -1}}
        return with_army_rule(position, name="Plague", **weak)

    assert (marks_of(plagued(3).unit("enemy")), toughness(plagued(3), "enemy")) == (("Afflicted",), [2])
    assert (marks_of(plagued(3.1).unit("enemy")), toughness(plagued(3.1), "enemy")) == ((), [3])


def test_a_limit_stops_a_figure():
    for printed, left in ((2, 1), (1, 1), (0, 0)):
        us = with_rule(field(profile={"OC": printed}), "us", effects={"OC": -1, "limit": 1}).unit("us")
        assert left == profile_of(us, us.models[0]).OC


def used(position, targets=(), modes=(), side="attacker"):
    return with_use(position, next(usables(position, side)).use(position.turn, targets, modes))


@pytest.mark.parametrize(
    ("until", "phases"),
    [
        ("phase", 1), ("turn", 4), ("round", 10), ("next_turn", 10), ("enemy_next_turn", 10),
        ("your_command", 10), ("your_movement", 11), ("your_shooting", 12), ("your_next_turn", 16),
    ],
)  # fmt: skip
def test_a_use_in_the_first_players_shooting_phase_ends_on_time(until, phases):
    """A turn has five phases and its end."""
    position = at_turn(field(), round=1, phase="shooting")
    position, lasted = used(with_rule(position, "us", at="during", until=until, **TOUGHER)), 0
    while toughness(position) == [4]:
        position, lasted = resolve(phase_changed(position)), lasted + 1
    assert (lasted, position.turn.uses) == (phases, ())


@pytest.mark.parametrize(
    ("until", "phases"), [("round", 6), ("your_shooting", 2), ("your_command", 12), ("enemy_next_turn", 12)]
)
def test_a_use_in_the_second_players_command_phase_ends_on_time(until, phases):
    position = at_turn(field(), round=2, phase="command", first="defender")
    position, lasted = used(with_rule(position, "us", at="during", until=until, **TOUGHER)), 0
    while toughness(position) == [4]:
        position, lasted = resolve(phase_changed(position)), lasted + 1
    assert lasted == phases


def test_a_pick_reaches_only_the_unit_picked_wherever_it_then_goes():
    pick = {"at": "during", "to": "friend", "among": {"within": 6, "other": True}, **TOUGHER}
    position = with_rule(field(friend=apart(6)), "us", **pick)
    assert candidates(Judge(position), next(usables(position, "attacker"))) == ["friend"]
    position = RULESET.placed(used(position, ("friend",)), {"friend.0": Pose((50, 10))})
    assert (toughness(position), toughness(position, "friend")) == ([3], [4])


def test_a_rule_knows_the_objective_that_was_picked_for_it():
    vow = {"at": "during", "to": "objective", "also": {"when": {"objective": "Rule"}, **TOUGHER}}
    position = with_rule(field(MIDDLE), "us", **vow)
    assert [toughness(used(position, (each,))) for each in ("middle", "home")] == [[4], [3]]


def test_only_the_chosen_mode_acts_and_a_limited_one_is_used_up():
    modes = [{"name": "Hard", "limit": "battle", **TOUGHER}, {"name": "Fast", "effects": {"M": 2}}]
    position = with_army_rule(
        at_turn(field(), round=1, phase="command"), at="start", to="friends", modes=modes
    )
    assert toughness(used(position, modes=("Fast",))) == [3]
    position = used(position, modes=("Hard",))
    assert toughness(position) == [4]
    later = at_turn(position, round=2)
    assert [mode.name for mode in open_modes(Judge(later), next(usables(later, "attacker")))] == ["Fast"]
    later = with_army_rule(later, name="Drill", effects={"extra_uses": 1, "of": "Rule"})
    assert len(open_modes(Judge(later), next(usables(later, "attacker")))) == 2


@pytest.mark.parametrize(("per_army", "barred"), [(False, [True, False]), (True, [True, True])])
def test_a_limit_is_each_holders_unless_it_is_the_armys(per_army, barred):
    once = {"who": {}, "at": "during", "limit": "round", "per_army": per_army, **TOUGHER}
    position = used(with_army_rule(at_turn(field(), round=1, phase="command"), **once))
    for turn, found in (({"phase": "fight", "side": "defender"}, barred), ({"round": 2}, [False, False])):
        later = at_turn(position, **turn)
        assert [bool(use_violations(later, each)) for each in usables(later, "attacker")] == found


def test_a_stratagem_needs_its_cp_and_a_unit_that_is_not_shocked():
    def bars(cp, **keys):
        position = with_army_rule(field(**keys), kind="stratagem", cp=2, who={}, at="during", **TOUGHER)
        position = at_turn(position, cp=BySide(cp, 5))
        return [each.rule for each in use_violations(position, next(usables(position, "attacker")))]

    assert (bars(2), bars(1), bars(2, battle_shocked=True)) == ([], ["15.01"], ["01.07"])


def test_a_shot_at_a_unit_that_arrives_needs_no_other_unit():
    hunt = {
        "at": "arrived",
        "whose": "enemy",
        "subject": {"within": 18},
        "do": {"shoot": True, "of": "other"},
    }
    for gap, subjects in ((18, ["enemy"]), (19, [])):
        judge = Judge(with_rule(field(enemy=apart(gap)), "us", **hunt))
        assert [
            each.subject for each in usable_at(judge, "attacker", Happened("arrived", "enemy"))
        ] == subjects


def test_a_game_embeds_its_rules_and_their_uses(tmp_path):
    position = with_rule(field(friend=apart(3)), "us", at="during", until="battle", **AURA)
    save_game(Game(RULESET, used(position)), path := tmp_path / "game.warboard")
    assert load_game(path).start == used(position)
    assert toughness(load_game(path).start, "friend") == [4]


@pytest.mark.parametrize(("keys", "found"), [({"replaces": {"marked": "drilled"}}, 4), ({}, 5)])
def test_a_units_own_choice_may_replace_an_earlier_one(keys, found):
    drill = {"at": "during", "effects": {"mark": "drilled", "T": 1}, **keys}
    position = with_rule(with_rule(field(), "us", **drill), "us", name="Another", **drill)
    for usable in list(usables(position, "attacker")):
        position = with_use(position, usable.use(position.turn))
    assert toughness(position) == [found]
