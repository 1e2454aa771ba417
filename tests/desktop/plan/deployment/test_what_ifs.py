import pytest
from msgspec.structs import replace
from PySide6.QtWidgets import QInputDialog

from rules.games import load_game, save_game
from rules.w40k.analysis.deployment.plans import plans
from rules.w40k.analysis.deployment.what_ifs import before_drops, whose_drop
from rules.w40k.event.event import plan_of
from tests.desktop.plan.deployment.test_planning import checked, planning
from tests.rules.w40k.analysis.deployment.test_suggestion import TABLE, troops
from tests.support.hosts import gun
from tests.support.tables import game, table, unit

WHAT_IF = "What if: enemy as placed. Not the worst case."


def enemy(id="gunner", x=2, **keys):
    return unit(id, "defender", (x, 1), weapons=[gun(22)], points=50, provisional=True, **keys)


@pytest.fixture
def player(make_window):
    return planning(make_window, game(enemy(), enemy("other", 6), troops(), troops("more", 35), **TABLE))


def theirs(position):
    return position.army("defender")


def replied(player):
    player.push("Deploy their army against me")
    checked(player)
    assert WHAT_IF in player.reads() and not any(u.provisional for u in theirs(player.session.position))
    return player.session


def test_their_reply_is_a_what_if_that_says_so_and_is_left_in_a_click(player):
    session = replied(player)
    assert session.game.end == 0
    session.select_unit("troops")
    checked(player)
    assert WHAT_IF in player.reads()
    player.push("Leave the what-if")
    checked(player)
    assert session.node == 0 and "What if" not in player.reads()
    session.redo()
    player.push("What if: Enemy as placed")


def test_a_kept_plan_has_my_moves_and_the_provisional_enemy_even_after_a_save(player, monkeypatch, tmp_path):
    session = replied(player)
    player.drag((24, 31), (20, 32), (15, 33))
    moved = session.position.unit("troops")
    save_game(session.as_seen(), tmp_path / "a.warboard")
    session.open(load_game(tmp_path / "a.warboard"))
    checked(player)
    plan = plan_of(session.game)
    assert WHAT_IF in player.reads() and (theirs(plan), plan.unit("troops")) == (
        theirs(session.game.start),
        moved,
    )
    monkeypatch.setattr(QInputDialog, "getItem", lambda *_: ("Mine", True))
    player.do("deploy.keep")
    (kept,) = map(session.game.position, plans(session.game))
    assert theirs(kept) == theirs(session.game.start) and kept.unit("troops") == moved
    assert "as it was before the what-if" in player.reads()


def test_the_next_suggestion_faces_the_provisional_enemy(player):
    session = replied(player)
    player.do("deploy.suggest")
    checked(player)
    kept = [theirs(session.game.position(node)) for node in plans(session.game)]
    assert kept == [theirs(session.game.start)] * 3


def test_they_answer_each_drop_and_undo_can_pass_their_answer(player):
    session = player.session

    def down():
        checked(player)
        return [len(session.position.on_table(side)) for side in ("defender", "attacker")]

    player.push("Drop by drop")
    assert down() == [1, 0], "the defender begins"
    assert all(text in player.reads() for text in ("Your drop", "You have 2 left", "They have 1 left"))
    session.select_unit("more")
    player.push("Set it down")
    player.hover((8, 35))
    player.click((8, 35))
    assert down() == [2, 1]
    session.undo()
    assert down() == [1, 1] and "Their drop" in player.reads()
    player.push("Let them drop")
    assert down() == [2, 1]
    player.push("Suggest my drop")
    assert down() == [2, 2] and WHAT_IF in player.reads()
    mine = session.position.army("attacker")
    player.push("Leave the what-if")
    assert (session.position.army("attacker"), theirs(session.position)) == (mine, theirs(session.game.start))


def test_leaving_halfway_puts_back_the_units_that_had_not_dropped(player):
    player.push("Drop by drop")
    checked(player)
    player.do("deploy.leave")
    assert player.session.node == 0


def test_leaving_names_my_units_that_have_moved_and_offers_the_plan_back(player):
    session = replied(player)
    player.drag((24, 31), (20, 32), (15, 33))
    player.do("deploy.leave")
    assert "Your plan keeps what you did with troops." in player.reads()
    player.push("Take it back")
    assert plan_of(session.as_seen()) == session.game.start


def test_a_titanic_unit_costs_two_drops():
    start = table(enemy(keywords=["Titanic"]), enemy("other", 6), troops(), troops("more", 35), **TABLE)
    position = begun = before_drops(start, "defender")[1]
    order = []
    for each in ("gunner", "troops", "more", "other"):
        order.append(whose_drop(position, begun))
        position = position.with_units(replace(start.unit(each), provisional=False))
    assert [*order, whose_drop(position, begun)] == ["defender", "attacker", "attacker", "defender", None]
