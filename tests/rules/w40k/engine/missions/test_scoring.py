import pytest
from msgspec.structs import replace

from rules.core.pieces import score_table
from rules.w40k.board import score_lines
from rules.w40k.catalogue.missions import cards, primary_for
from rules.w40k.engine.missions import tasks
from rules.w40k.engine.missions.awards import add_award, change_award
from rules.w40k.engine.missions.facts import Facts, Thing
from rules.w40k.state.missions import Award
from tests.support.missions import (
    CENTRE,
    ELSEWHERE,
    FAR,
    HOME,
    NEAR,
    NOWHERE,
    RUIN,
    TERRAIN,
    THEIRS,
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
)  # fmt: skip
from tests.support.tables import BASE, unit

EDGE = BASE / 2
QUARTERS = (10, 10), (50, 10), (10, 34), (50, 34)


def test_the_dispositions_choose_each_primary():
    assert primary_for("take-and-hold", "purge-the-foe").name == "Immovable Object"
    assert primary_for("purge-the-foe", "take-and-hold").name == "Unstoppable Force"
    assert primary_for("reconnaissance", "disruption").name == "Surveil the Foe"
    kinds = [card.kind for card in cards().values()]
    assert (kinds.count("primary"), kinds.count("secondary")) == (25, 18)


@pytest.mark.parametrize("card", cards().values(), ids=lambda card: card.id)
def test_a_full_table_decides_every_test_on_every_card(card):
    position = destroyed(playing(card.id, ours(CENTRE, HOME) + theirs(FAR, THEIRS)), "d0", "d1", by="a0")
    facts = Facts(position, "attacker")
    named = [operation.target for operation in card.operations]
    for line in card.lines:
        assert line.text and (line.per or line.needs or line.needs_one)
        named += [each.count for each in (*line.needs, *line.needs_one)] + [line.per] * bool(line.per)
    for things in named:
        found = facts.find(replace(things, where=())) or [Thing("-", "-", facts.places["centre"])]
        for test in things.where:
            assert all(facts.passes(thing, test) in (True, False) for thing in found)


@pytest.mark.parametrize(
    ("card", "moment", "round", "own", "enemy", "expected"),
    [
        ("battlefield-dominance", "turn_end", 1, [HOME, NEAR], [THEIRS], 2),
        ("battlefield-dominance", "turn_end", 1, [HOME], [THEIRS], 0),
        ("battlefield-dominance", "turn_end", 3, [HOME, NEAR], [THEIRS], 0),
        ("battlefield-dominance", "command_end", 1, [HOME, NEAR], [], 0),
        ("battlefield-dominance", "command_end", 2, [HOME, NEAR], [], 3 + 3 + 2),
        ("battlefield-dominance", "command_end", 2, [CENTRE, NEAR], [], 3 + 3),
        ("battlefield-dominance", "command_end", 5, [HOME, NEAR], [], 0),
        ("battlefield-dominance", "turn_end", 5, [HOME, NEAR], [], 8),
        ("determined-acquisition", "command_end", 2, [NEAR, FAR], [], 3 + 3 + 3),
        ("immovable-object", "turn_end", 5, [CENTRE, HOME], [], 3 + 5),
        ("immovable-object", "turn_end", 2, [CENTRE], [(31.5, 22)], 0),
        ("inescapable-dominion", "battle_end", 5, [THEIRS], [], 5),
        ("delaying-action", "turn_end", 2, [CENTRE, FAR], [], 3),
        ("delaying-action", "turn_end", 2, [NEAR, FAR], [], 0),
        ("forward-position", "turn_end", 2, [THEIRS], [], 5),
        ("forward-position", "turn_end", 2, [CENTRE], [], 0),
        ("forward-position", "turn_end", 2, [FAR], [], 0),
        ("forward-position", "turn_end", 2, [NEAR, FAR], [], 5),
        ("determined-acquisition", "turn_end", 1, [HOME, NEAR], [], 2),
        ("secure-no-mans-land", "turn_end", 2, [CENTRE, NEAR], [], 5),
        ("secure-no-mans-land", "turn_end", 2, [CENTRE, HOME, THEIRS], [], 0),
        ("reconnaissance-sweep", "turn_end", 1, QUARTERS, [], 6),
        ("reconnaissance-sweep", "turn_end", 1, QUARTERS[:3], [], 3),
        ("reconnaissance-sweep", "turn_end", 1, [*QUARTERS[:3], (30.5, 34)], [], 3),
        ("reconnaissance-sweep", "turn_end", 1, [*QUARTERS[:3], (34, 26)], [], 3),
        ("search-and-scour", "battle_end", 5, [], [(30, 10)], 5),
        ("search-and-scour", "battle_end", 5, [], [(29, 10)], 0),
        ("behind-enemy-lines", "turn_end", 2, [(48 + EDGE, 5)], [], 3),
        ("behind-enemy-lines", "turn_end", 2, [(48.5, 5)], [], 0),
        ("behind-enemy-lines", "turn_end", 2, [(50, 5), (50, 40)], [], 5),
        ("centre-ground", "turn_end", 2, [(33 + EDGE, 22)], [], 5),
        ("centre-ground", "turn_end", 2, [(33.1 + EDGE, 22)], [], 0),
        ("centre-ground", "turn_end", 2, [CENTRE], [(30, 28 + EDGE)], 3),
        ("centre-ground", "turn_end", 2, [CENTRE], [(30, 25)], 0),
        ("outflank", "turn_end", 2, [(40, 6 + EDGE)], [], 3),
        ("outflank", "turn_end", 2, [(20, 2), (20, 42)], [], 0),
        ("outflank", "turn_end", 2, [(40, 2), (20, 42)], [], 5),
        ("outflank", "turn_end", 2, [(40, 2), (2, 22)], [], 3),
        ("display-of-might", "turn_end", 2, [NOWHERE, NEAR], [FAR], 2),
        ("display-of-might", "turn_end", 2, [NOWHERE, (12, 5)], [FAR], 0),
    ],
)
def test_where_the_units_stand_scores(card, moment, round, own, enemy, expected):
    assert vp(playing(card, ours(*own) + theirs(*enemy), round=round), moment) == expected


@pytest.mark.parametrize("keys", [{"battle_shocked": True}, {"keywords": ["Aircraft"]}])
def test_shocked_units_and_aircraft_give_no_presence(keys):
    assert vp(playing("engage-on-all-fronts", ours(*QUARTERS, **keys))) == 0


def test_fixed_and_tactical_cards_pay_their_own_rates():
    assert vp(playing("engage-on-all-fronts", ours(*QUARTERS))) == 5
    assert vp(playing("engage-on-all-fronts", ours(*QUARTERS), approach="fixed")) == 4


def test_only_an_objective_not_held_as_the_turn_began_is_new():
    position = playing("unstoppable-force", ours(NEAR, NOWHERE))
    assert vp(position) == 0
    assert vp(moved(position, "a1", HOME)) == 0
    assert vp(moved(position, "a1", CENTRE)) == 3


@pytest.mark.parametrize(
    ("card", "spot", "keys", "approach", "expected"),
    [
        ("no-prisoners", ELSEWHERE, {}, "tactical", 2),
        ("overwhelming-force", FAR, {}, "tactical", 3),
        ("overwhelming-force", RUIN, {}, "tactical", 0),
        ("search-and-scour", RUIN, {}, "tactical", 2),
        ("search-and-scour", ELSEWHERE, {}, "tactical", 0),
        ("secure-asset", CENTRE, {}, "tactical", 2),
        ("secure-asset", FAR, {}, "tactical", 0),
        ("bring-it-down", FAR, {"profile": {"W": 10}}, "fixed", 4),
        ("bring-it-down", FAR, {"profile": {"W": 9}}, "fixed", 0),
        ("assassination", FAR, {"keywords": ["Character"], "profile": {"W": 4}}, "fixed", 4),
        ("assassination", FAR, {"keywords": ["Character"], "profile": {"W": 3}}, "fixed", 3),
        ("assassination", FAR, {"keywords": ["Character"]}, "tactical", 5),
    ],
)
def test_a_kill_is_judged_by_how_its_victim_began_the_turn(card, spot, keys, approach, expected):
    position = playing(card, ours(NOWHERE) + theirs(spot, **keys), approach=approach)
    assert vp(position) == 0
    position = destroyed(moved(position, "d0", (24, 40)), "d0", by="a0")
    assert vp(position) == expected


@pytest.mark.parametrize(("size", "expected"), [(12, 0), (13, 5)])
def test_a_grievous_blow_needs_thirteen_models(size, expected):
    horde = unit("horde", "defender", *((35 + 1.5 * i, 14) for i in range(size)))
    assert vp(destroyed(playing("a-grievous-blow", [horde]), "horde")) == expected


def test_a_kill_counts_in_one_turn_only_and_is_compared_with_the_last():
    position = playing("meatgrinder", ours(NOWHERE, HOME) + theirs(FAR, RUIN, ELSEWHERE))
    position = destroyed(new_turn(destroyed(position, "d0"), side="defender"), "a1")
    position = new_turn(position, side="attacker", round=3)
    assert vp(position) == 0
    assert vp(destroyed(position, "d1")) == 3
    assert vp(destroyed(position, "d1", "d2")) == 3 + 5


def test_the_killer_on_an_objective_is_taken_from_the_record_or_else_asked():
    position = playing("purge-and-secure", ours(NEAR, NOWHERE) + theirs(ELSEWHERE))
    assert vp(destroyed(position, "d0", by="a0")) == 3
    assert vp(destroyed(position, "d0", by="a1")) == 0
    ask = tasks.pending(tasks.begin(destroyed(position, "d0"), "turn_end"))
    assert ask.kind == "doubt" and "does not say what destroyed d0" in ask.text
    assert vp(destroyed(position, "d0"), doubt=("1",)) == 3


def test_a_table_without_territories_asks_for_the_count():
    bare = {key: TERRAIN[key] for key in ("areas", "zones")}
    position = playing("determined-acquisition", ours(NEAR, FAR), terrain=bare)
    assert vp(position, "command_end", doubt=("2",)) == 6 + 6


def test_a_card_for_the_enemys_turn_waits_for_it_unless_none_is_left():
    position = playing("defend-stronghold", ours(HOME) + theirs(FAR))
    assert vp(position) == 0
    assert vp(at(position, side="defender")) == 5
    assert vp(at(moved(position, "d0", (12.5, 5)), side="defender")) == 3
    assert vp(at(position, round=5)) == 0
    assert vp(at(position, round=5, first="defender")) == 5


def test_each_award_says_why_and_the_forecast_agrees_with_it():
    position = playing("immovable-object", ours(CENTRE))
    (award,) = after(position).missions.awards
    assert award.why == "You control a central objective: centre."
    assert award.units == ("a0",)
    assert tasks.forecast(position, "attacker") == [award]


def scored(position, *awards):
    for group, card, round, earned in awards:
        position = add_award(position, Award("new", "attacker", group, card, round, earned))
    return position


def test_a_round_pays_fifteen_and_the_end_of_the_battle_is_outside_that():
    position = playing("outmanoeuvre", ours(THEIRS, CENTRE, NEAR), round=4)
    assert vp(position) == 15
    assert scored(position, ("primary", "", 5, 15), ("primary", "", 0, 10)).turn.vp.attacker == 25


def test_the_battle_pays_45_primary_45_secondary_and_10_for_paint():
    rounds = [(group, "", round, 15) for round in range(1, 6) for group in ("primary", "secondary")]
    position = scored(playing("sabotage", []), *rounds, ("primary", "", 0, 10), ("painted", "", 0, 12))
    assert position.turn.vp.attacker == 100


def test_a_fixed_card_pays_twenty():
    awards = [("secondary", "assassination", round, 8) for round in (1, 2, 3)]
    assert scored(playing("assassination", [], approach="fixed"), *awards).turn.vp.attacker == 20
    assert scored(playing("assassination", []), *awards).turn.vp.attacker == 24


def test_changing_an_award_frees_the_cap_for_later_ones():
    position = scored(playing("sabotage", []), ("primary", "", 2, 10), ("primary", "", 2, 10))
    first = position.missions.awards[0].id
    changed = change_award(position, first, 2)
    assert [award.vp for award in changed.missions.awards] == [2, 10]
    assert changed.turn.vp.attacker == 12
    assert change_award(position, first, None).turn.vp.attacker == 10


def test_the_sheet_adds_up_to_the_score_with_points_entered_by_hand():
    position = scored(playing("sabotage", []), ("primary", "", 2, 7), ("secondary", "", 3, 4))
    position = at(position, vp=position.turn.vp.plus("attacker", 1))
    rows = score_table(score_lines(position), {"attacker": "Ann", "defender": "Bo"})
    assert rows[1] == ("Ann", "", "7", "4", "", "", "1", "12")
    assert [row[0] for row in rows] == ["", "Ann", "Primary", "Secondary", "Other", "Bo"]


def test_a_recorded_game_scores_as_its_phases_pass():
    position = settled(playing("battlefield-dominance", ours(HOME, NEAR), round=1, approach="fixed"))
    while not position.turn.finished:
        position = tasks.next_phase(position)
    assert position.turn.vp.attacker == 2 + 2 + 4 * 8


def test_an_award_added_to_an_earlier_moment_does_not_take_a_later_ones_id():
    position = playing("immovable-object", ours(CENTRE))
    corrected = add_award(position, Award("new", "attacker", "painted", earned=10, changed=True))
    ids = [each.missions.awards[0].id for each in (corrected, after(position), after(at(position, round=3)))]
    assert len(set(ids)) == 3
