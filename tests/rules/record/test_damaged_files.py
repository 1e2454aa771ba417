"""A damaged file is refused by name and left alone, or it works. The long run is among the benchmarks."""

import json
from collections import Counter

import pytest

from rules.core.stored import InputError, home
from rules.fantasy.data import own_copy
from rules.fantasy.ruleset import sample_game
from rules.games import game_from
from rules.record.game import Game
from rules.record.game_file import encode_game
from rules.w40k.engine import engine
from rules.w40k.engine.faction.offers import offers_at
from rules.w40k.rulings.rule_uses import Happened, moments_of, rules_in
from rules.w40k.state.rules import TIMES
from tests.support.games import short_game
from tests.support.users_files import KINDS, battle, damage, old_game, use


@pytest.mark.parametrize("name", KINDS)
def test_a_damaged_file_is_refused_or_can_be_used(name):
    tally = Counter()
    use(damage(KINDS[name], 1, tally, []))
    assert tally["opened"] > 1


def test_a_later_moment_cannot_leave_a_unit_without_models():
    written = json.loads(encode_game(short_game()))
    written["history"][1]["changes"] = {"units": {"blue": {"models": []}}}
    with pytest.raises(InputError, match=r'history\[1\]: the unit "blue" would have no models'):
        game_from(json.dumps(written).encode())


def waiting_at(game, wanted):
    """The file of the first position whose next step is one that is wanted, and that step in it."""
    agendas = ((each, each.agenda) for each in map(game.position, game.nodes))
    position = next(each for each, agenda in agendas if agenda and wanted(agenda.steps[-1]))
    written = json.loads(encode_game(Game(game.ruleset, position)))
    return written, written["agenda"]["steps"][-1]


def test_an_agenda_lapses_if_a_step_within_a_step_cannot_be_read():
    written, step = waiting_at(battle(), lambda step: "of" in step)
    assert engine.running(game_from(json.dumps(written).encode()).start)
    step["of"]["unheard_of"] = 1
    assert not engine.running(game_from(json.dumps(written).encode()).start)


def test_a_roll_of_endless_dice_is_refused():
    written, step = waiting_at(old_game("mid-turn"), lambda step: step["step"] == "SaveRolls")
    step["wounding"]["saveable"] = 10**12
    with pytest.raises(InputError, match="dice cannot be rolled"):
        engine.pending(game_from(json.dumps(written).encode()).start)


def test_what_happened_to_nobody_offers_no_rule():
    position = battle().position(battle().end)
    happenings = [Happened(at) for at in moments_of(rules_in(position)) if at not in TIMES]
    assert happenings and offers_at(position, "attacker", happenings) == []


def test_a_fault_in_the_players_own_troops_names_their_file():
    written = json.loads(own_copy().read_bytes())
    written["troops"] = [troop | {"profile": {"T": 99}} for troop in written["troops"]]
    (home() / "fantasy.json").write_text(json.dumps(written))
    with pytest.raises(InputError, match=r"profile\.T.*fantasy\.json"):
        sample_game()


def test_a_value_that_may_be_of_two_types_is_refused_in_plain_words():
    written = json.loads(encode_game(short_game()))
    written["history"][1]["parent"] = "none"
    with pytest.raises(InputError, match="expected a whole number or null, got text"):
        game_from(json.dumps(written).encode())
