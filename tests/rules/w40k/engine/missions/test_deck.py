import json

import pytest
from msgspec.structs import replace

from rules.core.stored import BySide, InputError
from rules.games import game_from
from rules.record.game_file import encode_game
from rules.record.node import ROOT, Action
from rules.w40k.catalogue.missions import with_missions
from rules.w40k.engine.missions import tasks
from rules.w40k.engine.missions.hands import given_up
from tests.support.missions import CENTRE, FAR, TERRAIN, after, at, ours, playing, settled, theirs
from tests.support.tables import game, table


def mustered(round=2, **answers):
    position = table(*ours(CENTRE), *theirs(FAR), turn={"round": round, "phase": "command"}, **TERRAIN)
    return after(with_missions(position), "muster", **answers)


def drawing(position, *cards):
    position = tasks.begin(position, "command_start")
    for card in cards:
        position, _ = tasks.answer(position, (card,))
    return position


def on_offer(position):
    return set(tasks.pending(position).options)


def test_the_layout_sets_both_missions():
    position = with_missions(table(layout="bm-purge-vs-recon-02"))
    primaries = {position.missions.hand(side).primary for side in ("attacker", "defender")}
    assert primaries == {"consecrate", "triangulation"}


def test_a_tactical_player_draws_two_different_cards_by_chance():
    position = drawing(mustered())
    assert tasks.pending(position).chance and len(on_offer(position)) == 18
    assert "outflank" not in on_offer(drawing(mustered(), "outflank"))
    assert tasks.pending(drawing(mustered(), "outflank", "no-prisoners")) is None


def test_a_card_that_must_go_straight_back_is_not_drawn():
    assert on_offer(drawing(mustered())) - on_offer(drawing(mustered(round=1))) == {"defend-stronghold"}


@pytest.mark.parametrize(
    ("round", "card"), [(1, "forward-position"), (1, "behind-enemy-lines"), (2, "plunder")]
)
def test_a_card_that_may_go_back_is_kept_or_replaced_by_another(round, card):
    kept = drawing(mustered(round), "cleanse", card, "keep")
    assert kept.missions.attacker.active == ("cleanse", card) and tasks.pending(kept) is None
    position = drawing(mustered(round), "cleanse", card, "replace")
    assert card not in on_offer(position)
    position, _ = tasks.answer(position, ("outflank",))
    assert position.missions.attacker.active == ("cleanse", "outflank")
    assert card in [each.id for each in position.missions.deck("attacker")]


def test_a_card_with_no_target_may_be_replaced():
    position = drawing(mustered(), "bring-it-down", "replace", "outflank", "no-prisoners")
    assert position.missions.attacker.active == ("outflank", "no-prisoners")
    assert position.missions.attacker.discarded == ("bring-it-down",)


def test_a_fixed_player_picks_two_of_four_and_never_draws_or_discards():
    position, _ = tasks.answer(tasks.begin(with_missions(table()), "muster"), ("fixed",))
    assert on_offer(position) == {"assassination", "bring-it-down", "a-grievous-blow", "engage-on-all-fronts"}
    with pytest.raises(InputError, match="choose 2, not 1"):
        tasks.answer(position, ("assassination",))
    position = at(settled(position), round=1, cp=BySide(3, 3))
    for moment in ("command_start", "command_end", "turn_end"):
        assert tasks.pending(tasks.begin(position, moment)) is None


def test_a_scored_tactical_card_is_discarded_and_a_kept_one_is_not():
    position = playing("centre-ground", ours(CENTRE))
    assert after(position).missions.attacker.discarded == ("centre-ground",)
    kept = after(position, achieve=("keep",))
    assert (kept.missions.attacker.active, kept.turn.vp.attacker) == (("centre-ground",), 0)


def test_discarding_any_number_gives_one_cp():
    position = after(drawing(mustered(), "outflank", "cleanse"), discard=("outflank", "cleanse"))
    assert (position.missions.attacker.active, position.turn.cp.attacker) == ((), 1)


def test_discards_give_one_cp_a_round_and_none_in_the_enemys_turn():
    position = drawing(mustered(), "outflank", "cleanse")
    once = given_up(position, "attacker", ("outflank",)).position
    assert after(once, discard=("cleanse",)).turn.cp.attacker == 1
    assert after(at(once, round=3), discard=("cleanse",)).turn.cp.attacker == 2
    assert given_up(at(position, side="defender"), "attacker", ("outflank",)).position.turn.cp.attacker == 0


def test_the_swap_costs_one_cp_once_a_battle():
    position = at(drawing(mustered(round=1), "outflank", "cleanse"), cp=BySide(2, 0))
    position = after(position, "command_end", swap=("outflank",), draw=("no-prisoners",))
    assert (position.missions.attacker.active, position.turn.cp.attacker) == (("cleanse", "no-prisoners"), 1)
    assert tasks.pending(tasks.begin(position, "command_end")) is None


def test_a_saved_game_keeps_its_cards_and_resumes_a_draw():
    played = game(*ours(CENTRE), *theirs(FAR), **TERRAIN)
    position = replace(drawing(mustered(), "outflank"), terrain=played.start.terrain)
    played.play(ROOT, Action("mission", "Draw"), position)
    loaded = game_from(encode_game(played))
    assert loaded.position(loaded.end) == position
    assert tasks.pending(loaded.position(loaded.end)).kind == "draw"


def test_a_card_in_play_must_be_in_the_file():
    with pytest.raises(InputError, match='"sabotage" is in play'):
        game_from(json.dumps({"format": 1, "missions": {"attacker": {"primary": "sabotage"}}}).encode())
