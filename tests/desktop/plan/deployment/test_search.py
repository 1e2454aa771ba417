"""The suggestion as it runs. The worker's reports are held back, so that a test can act between them."""

import pytest

from desktop.plan.deployment.compare import CompareDialog
from desktop.plan.deployment.search import SEARCH, Search
from desktop.plan.deployment.sections import PlansOnOffer, RoleSection
from rules.core.pieces import Pose
from rules.games import load_game, save_game
from rules.record.node import Action
from rules.w40k.analysis.deployment.plans import plans
from tests.desktop.plan.deployment.test_planning import checked, planning
from tests.rules.w40k.analysis.deployment.test_suggestion import TABLE, gunner, troops
from tests.support.hosts import gun
from tests.support.tables import game, unit


@pytest.fixture
def player(make_window):
    return planning(make_window, game(gunner(), troops(), **TABLE))


def names(player):
    return [player.session.game.nodes[node].name for node in plans(player.session.game)]


def halfway(player, monkeypatch):
    """Starts a search and delivers its drafts. Returns what delivers its answer."""
    worker, held = player.window.worker, []
    hear = worker._hear

    def hold(job, kind, value):
        held.append((job, kind, value)) if (job.key, kind) == (SEARCH, "done") else hear(job, kind, value)

    monkeypatch.setattr(worker, "_hear", hold)
    player.push("Suggest a deployment")
    player.qtbot.waitUntil(lambda: bool(held and player.session.node), timeout=60_000)
    return lambda: hear(*held[0])


def test_both_scores_stand_in_the_card_and_in_compare(make_window):
    # One shot of 3+, 3+ and a failed 6+ takes 20/54 of a model: of 54 points one way, and of 30 the other.
    keys = {"weapons": [gun(60, A=1)]}
    theirs = unit("gunner", "defender", (15, 3), points=54, **keys)
    player = planning(
        make_window, game(theirs, unit("troops", "attacker", (27, 31), points=27, **keys), **TABLE)
    )
    assert all(
        text in player.reads() for text in ("If they go first", "Lose 10<", "If I go first", "Take 20<")
    )
    assert "1 objective" in player.reads()
    with player.session.editing() as edited:
        edited.annotate(0, name="Mine")
    player.do("deploy.compare")
    assert all(text in player.reads(player.find(CompareDialog)) for text in ("Lose 10<", "Take 20<"))


def test_three_plans_are_a_click_apart_and_one_undo_from_the_start(player):
    session, tempers = player.session, player.find(PlansOnOffer).tempers
    player.push("Suggest a deployment")
    checked(player)
    assert names(player) == ["Cautious 1", "Balanced 1", "Bold 1"] and len(session.game.nodes) == 4
    assert tempers["Cautious"].text() == "Cautious\nlose 0\ntake 0 · 0 VP"
    player.push("Bold")
    assert checked(player).objectives == {"prize"} and session.game.nodes[session.node].name == "Bold 1"
    assert [each.isChecked() for each in tempers.values()] == [False, False, True]
    assert not player.window.inspector.area.horizontalScrollBar().maximum()
    session.undo()
    assert session.position == session.game.start


def test_keep_improving_offers_a_new_set_if_it_betters_a_plan_and_else_says_so(player):
    session = player.session
    player.push("Suggest a deployment")
    checked(player)
    player.push("Cautious")
    player.push("Keep improving")
    checked(player)
    assert "nothing better" in player.window.banner.message.text() and len(names(player)) == 3
    # In the place of that plan, one that stands in the open.
    with session.editing() as edited:
        edited.annotate(session.node, name="")
        spoilt = edited.play(
            0, Action("place", "Spoilt", "attacker"), edited.start.placed({"troops.0": Pose((22, 31))})
        )
        edited.annotate(spoilt, name="Cautious 1")
    session.go_to(spoilt)
    assert checked(player).loss.points > 0
    player.push("Keep improving")
    assert checked(player).loss.points == 0 and session.game.nodes[session.node].name == "Cautious 2"
    assert {"Cautious 1", "Balanced 2", "Bold 2"} < set(names(player))
    player.push("Take it back")
    assert session.node == session.as_seen().end == spoilt
    session.redo()
    assert session.game.nodes[session.node].name == "Cautious 2"
    player.push("Bold")
    assert session.game.nodes[session.node].name == "Bold 2"
    player.push("Keep improving")
    checked(player)
    assert "nothing better" in player.window.banner.message.text()
    session.undo()
    assert session.node == spoilt


def test_stopping_keeps_the_best_so_far_as_one_step(player, monkeypatch):
    session = player.session
    halfway(player, monkeypatch)
    player.qtbot.waitUntil(lambda: "the best so far" in player.reads())
    player.push("Cautious")
    best = session.position
    player.push("Stop")
    assert session.position == best != session.game.start and not player.find(Search).running
    assert session.game.nodes[session.node].name == "Cautious 1" and len(session.game.nodes) == 4
    session.undo()
    assert session.position == session.game.start


def test_a_drag_during_the_search_stays_and_so_do_the_plans(player, monkeypatch):
    session, finish = player.session, halfway(player, monkeypatch)
    at = session.position.unit("troops").models[0].at
    player.press(at)
    player.hover((20, 36))
    finish()
    player.qtbot.wait(200)
    player.release((20, 36))
    mine = session.position
    assert mine.unit("troops").models[0].at == pytest.approx((20, 36), abs=0.3)
    player.qtbot.waitUntil(lambda: len(names(player)) == 3)
    assert session.position == mine
    player.push("Show it")
    assert session.game.nodes[session.node].name == "Balanced 1"


@pytest.mark.parametrize("allowed", [True, False])
def test_a_role_is_saved_and_undone_and_reserves_are_used_only_if_allowed(make_window, tmp_path, allowed):
    player = planning(make_window, game(gunner(), troops(), troops("more", 35), **TABLE))
    session, box = player.session, player.find(RoleSection).role
    session.select_unit("more")
    checked(player)
    assert box.currentText().endswith("(automatic)") and "in the open." in player.reads()
    box.setCurrentText("Reserve")
    box.activated.emit(box.currentIndex())
    checked(player)
    assert box.currentText() == "Reserve" and "A suggestion puts it in reserves" in player.reads()
    save_game(session.as_seen(), tmp_path / "a.warboard")
    saved = load_game(tmp_path / "a.warboard")
    assert saved.position(saved.end).unit("more").role == "reserve"
    session.undo()
    assert session.position.unit("more").role is None
    session.redo()
    session.select_unit(None)
    if not allowed:
        player.do("deploy.formations")
    player.do("deploy.suggest")
    checked(player)
    assert (session.position.unit("more").place == "reserves") == allowed
    assert ("In reserves: more" in player.reads()) == allowed


def test_with_no_enemy_a_search_cancelled_from_the_status_bar_is_kept_and_compared(make_window, monkeypatch):
    player = planning(make_window, game(troops(), **TABLE))
    halfway(player, monkeypatch)
    player.window.worker.cancel(SEARCH)
    player.qtbot.waitUntil(lambda: len(names(player)) == 3)
    player.do("deploy.compare")
    checked(player)
    assert player.reads(player.find(CompareDialog)).count("Take 0<") == 3
