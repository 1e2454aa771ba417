"""A game recorded from memory: its phases, its grid of scores, and what its cards are told."""

from random import Random

import pytest
from msgspec.structs import replace

from rules.core.pieces import Pose
from rules.core.stored import BySide
from rules.games import game_from
from rules.record.corrections import insert
from rules.record.game import Game
from rules.record.game_file import encode_game
from rules.record.node import ROOT, Action
from rules.record.story.chapters import when
from rules.w40k.analysis.review.ledger import ledger
from rules.w40k.engine import recording
from rules.w40k.engine.filing import Filing, likely_attack
from rules.w40k.engine.missions import grid, tasks
from rules.w40k.engine.recording import ALL, Losses, Scorer, Unanswered
from rules.w40k.ruleset import RULESET
from rules.w40k.rulings.attacks.pools import wounds_left
from rules.w40k.state.missions import Cell
from tests.support.missions import CENTRE, ELSEWHERE, HOME, NEAR, NOWHERE, at, ours, playing, settled, theirs
from tests.support.tables import BASE, game, released, unit

GUN = {"name": "Gun", "range": 24, "A": 1, "skill": 3, "S": 4, "AP": 0, "D": 1}


def filing_of(played, scorer=None):
    return Filing(played, played.end, scorer, reordering=True, correcting=False)


def with_card(card, units, scorer=None, **keys):
    return filing_of(Game(RULESET, settled(playing(card, units, **keys))), scorer)


@pytest.fixture
def filing():
    units = [unit(name, "attacker", (10, y), weapons=[GUN]) for name, y in (("a", 10), ("b", 20))]
    made = filing_of(game(*units, unit("tank", "defender", (20, 10), profile={"W": 10})))
    made.end_turn()
    return made


def put(filing, **spots):
    poses = {f"{name}.0": Pose(spot) for name, spot in spots.items()}
    filing.by_hand(Action("place", "Place"), filing.position.placed(poses))


def deeds(filing):
    played = filing.game
    assert filing.node == played.end and not any(node.conflicts for node in played.nodes.values())
    actions = ((when(played, node)[2], played.nodes[node].action) for node in played.line()[1:])
    return [f"{phase} {action.kind} {action.unit}" for phase, action in actions if action.kind != "phase"]


def test_a_turn_that_is_remembered_backwards_is_filed_in_order(filing):
    filing.strike("fight", "a", "tank", Losses(wounds=5))
    filing.strike("charge", "a", "tank")
    filing.strike("shoot", "b", "tank", Losses(wounds=4))
    put(filing, b=(14, 20))
    assert deeds(filing) == ["Movement move b", "Shooting shoot b", "Charge charge a", "Fight fight a"]
    assert wounds_left(filing.position.unit("tank")) == 1
    assert [each.dealt.wounds for each in ledger(filing.game, filing.game.line()).accounts] == [5, 4, 0]


def test_a_kill_is_not_put_ahead_of_an_attack_on_the_dead_unit(filing):
    filing.strike("fight", "a", "tank", Losses(wounds=5))
    filing.strike("shoot", "b", "tank", Losses(ALL))
    assert deeds(filing) == ["Fight fight a", "Fight shoot b"]


def test_ground_that_an_enemy_held_is_taken_after_it_fell(filing):
    filing.strike("shoot", "b", "tank", Losses(ALL))
    put(filing, a=(20, 10))
    assert deeds(filing) == ["Shooting shoot b", "Shooting move a"]


def test_units_that_are_dragged_together_or_twice_make_one_move_each(filing):
    put(filing, a=(12, 10), b=(12, 20))
    put(filing, a=(10, 13))
    assert deeds(filing) == ["Movement move b", "Movement move a"]
    assert filing.position.unit("a").activity.furthest == 3


def test_a_drag_into_engagement_range_is_a_charge_and_dragging_clear_takes_it_back(filing):
    def attack():
        return likely_attack(filing.position.unit("a"), filing.position.unit("tank"))

    put(filing, a=(20 - BASE - 1.9, 10))
    assert (deeds(filing), attack()) == (["Charge charge a"], "fight")
    put(filing, a=(20 - BASE - 2.1, 10))
    assert (deeds(filing), attack()) == (["Movement move a"], "shoot")


def test_a_unit_that_moved_and_then_fought_has_charged(filing):
    put(filing, a=(15, 10))
    filing.strike("fight", "a", "tank")
    assert deeds(filing) == ["Movement move a", "Charge charge a", "Fight fight a"]


def test_models_are_killed_from_the_ends_and_the_leader_last():
    leader = {"at": [16, 30], "keywords": ["Character"]}
    mob = unit("mob", "defender", (13, 30), leader, (10, 30), (19, 30))
    start = game(unit("a", "attacker", (5, 5)), mob).start
    left = [recording.struck(start, "shoot", "a", "mob", Losses(n))[1].unit("mob").living for n in (1, 3)]
    assert [[model.at[0] for model in each] for each in left] == [[13, 16, 19], [16]]


def rescored(played, *cells):
    return grid.rescored(played, cells, set(played.line()).__contains__)


def scores(played):
    return {(*when(played, node),): played.position(node).turn.vp for node in played.line()}


def test_the_score_at_each_moment_follows_the_grid(filing):
    for _ in range(3):
        put(filing, a=(10, 10 + filing.node))
        filing.end_turn()
    cells = Cell("attacker", "secondary", 1, 3), Cell("attacker", "primary", 2, 10)
    at_each = scores(game_from(encode_game(rescored(filing.game, *cells, Cell("defender", "primary", 3, 5)))))
    moments = (1, "Movement"), (1, "End of turn"), (2, "Command"), (2, "Movement")
    assert [at_each[number, "attacker", phase].attacker for number, phase in moments] == [0, 3, 3, 13]
    assert at_each[2, "defender", "Command"] == BySide(13, 0)


def test_a_typed_round_overrules_the_cards_until_it_is_cleared():
    filing = with_card("battlefield-dominance", ours(HOME, NEAR), Scorer(), approach="fixed")
    filing.end_turn()
    played, by_the_cards = filing.game, 8 + 2
    for typed in (3, 14):
        played = rescored(played, Cell("attacker", "primary", 2, typed))
        assert played.position(played.end).turn.vp.attacker == typed
    assert rescored(played).position(played.end).turn.vp.attacker == by_the_cards


def test_the_grid_keeps_to_the_battles_cap(filing):
    filing = filing_of(rescored(filing.game, *(Cell("defender", "primary", n, 15) for n in range(1, 6))))
    filing.end_battle()
    assert filing.position.turn.vp == BySide(0, 45)


def test_a_what_if_gets_only_what_was_scored_before_it(filing):
    fork = filing.node
    filing.end_turn()
    other = filing.game.play(fork, Action("phase", "Played on"), at(filing.game.position(fork), round=3))
    played = rescored(filing.game, Cell("attacker", "secondary", 1, 3))
    assert [played.position(node).turn.vp.attacker for node in (filing.node, other)] == [3, 0]


def test_a_typed_round_replaces_the_total_that_was_entered_in_it(filing):
    for total in (7, 12):
        action = Action("edit", f"Attacker has {total} VP")
        filing.node = filing.game.play(filing.node, action, at(filing.position, vp=BySide(total, 0)))
        filing.end_turn()
        filing.end_turn()
    played = rescored(filing.game, Cell("attacker", "primary", 1, 4))
    assert played.position(played.end).turn.vp.attacker == 4 + 5


def test_a_kill_counts_from_where_its_killer_is_later_said_to_have_moved():
    filing = with_card("purge-and-secure", ours(NOWHERE) + theirs(ELSEWHERE), Scorer(), round=1)
    filing.strike("shoot", "a0", "d0", Losses(ALL))
    put(filing, a0=CENTRE)
    filing.end_turn()
    assert [(award.vp, award.units) for award in filing.position.missions.awards] == [(3, ("a0",))]


def test_a_kill_counts_in_its_own_turn_alone_though_the_cards_are_not_scored():
    filing = with_card("no-prisoners", ours(NOWHERE) + theirs(ELSEWHERE, CENTRE))
    filing.strike("shoot", "a0", "d0", Losses(ALL))
    assert [award.vp for award in tasks.forecast(filing.position, "attacker")] == [2]
    filing.end_turn()
    assert tasks.forecast(filing.position, "attacker") == []


def test_an_arrival_is_noted():
    filing = with_card("no-prisoners", ours(NOWHERE, place="reserves"))
    put(filing, a0=CENTRE)
    done = filing.position.unit("a0").activity
    assert (deeds(filing), done.move, done.set_up) == (["Movement move a0"], "ingress", True)


def test_an_action_is_asked_about_and_the_answer_outlasts_a_correction():
    with pytest.raises(Unanswered) as missing:
        with_card("cleanse", ours(CENTRE, NOWHERE), Scorer()).end_turn()
    ask = missing.value.question
    filing = with_card("cleanse", ours(CENTRE, NOWHERE), Scorer([(ask.text, tuple(ask.options))]))
    filing.end_turn()
    played = filing.game
    insert(played, ROOT, *recording.with_cp(played.start, "defender", 3), recording.redone)
    assert played.position(played.end).turn.vp.attacker == 2


def test_losses_marked_after_a_shot_are_credited(filing):
    played, node = filing.game, filing.node
    node = played.play(node, *recording.struck(played.position(node), "shoot", "b", "tank"))
    played.play(node, *recording.wounded(played.position(node), "tank", ["tank.0"], 3))
    assert [each.dealt.wounds for each in ledger(played, played.line()).accounts] == [0, 3, 0]


def test_a_game_that_the_first_release_recorded_is_left_whole_by_the_grid_and_goes_on():
    old = released("recorded")
    played = rescored(old, Cell("defender", "painted", 0, 10))
    for node in old.nodes:
        position = played.position(node)
        if not position.turn.finished:
            assert replace(position, missions=replace(position.missions, grid=())) == old.position(node)
    filing = filing_of(played)
    filing.end_battle()
    assert filing.position.turn.vp == old.position(old.end).turn.vp.plus("defender", 10)


@pytest.mark.parametrize("seed", range(40, 50))
def test_in_any_order_no_wound_and_no_move_is_lost(filing, seed):
    random, dealt, spots = Random(seed), 0, {"a": (10, 10), "b": (10, 20)}
    for _ in range(9):
        name, kind = random.choice("ab"), random.choice(("move", "move", "shoot", "fight", "wound", "turn"))
        if kind == "move":
            spots[name] = (random.uniform(14, 18), spots[name][1])
            put(filing, **{name: spots[name]})
        elif kind == "turn":
            filing.end_turn()
        elif kind == "wound":
            filing.wound("tank", ["tank.0"], 1)
        else:
            filing.strike(kind, name, "tank", Losses(wounds=1))
        dealt += kind not in ("move", "turn")
    loaded = game_from(encode_game(filing.game))
    end, ticks = loaded.position(loaded.end), [loaded.position(node).turn.tick for node in loaded.line()]
    assert {name: end.unit(name).models[0].at for name in spots} == spots
    assert wounds_left(end.unit("tank")) == 10 - dealt
    assert ticks == sorted(ticks) and not any(deed.startswith("Command") for deed in deeds(filing))


def test_a_rescored_game_is_what_its_file_gives_back_though_no_moment_is_resolved_again(monkeypatch):
    old = released("recorded")
    old.position(old.end)
    asked, resolved = [], type(old.ruleset).resolved
    monkeypatch.setattr(type(old.ruleset), "resolved", lambda *given: asked.append(1) or resolved(*given))
    played = rescored(old, Cell("attacker", "primary", 1, 4))
    positions = [played.position(node) for node in played.line()]
    assert len(asked) == 1 < len(positions)
    assert positions == [*map(game_from(encode_game(played)).position, played.line())]
