import json
import re

import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QInputDialog, QToolButton

from desktop.plan.assumptions import AssumptionsDialog
from desktop.plan.card.army import ArmyCard
from desktop.plan.card.checks import Checks
from desktop.plan.card.unit import UnitCard
from desktop.plan.deployment.compare import CompareDialog
from desktop.plan.deployment.scoreboard import Scoreboard
from rules.games import load_game, save_game
from rules.record.game import Game
from rules.w40k.analysis.deployment.ground import is_legal
from rules.w40k.catalogue.layouts import keep_layout
from rules.w40k.ruleset import RULESET
from tests.desktop.test_cli import run
from tests.rules.w40k.analysis.deployment.test_suggestion import TABLE, gunner, troops
from tests.support.hosts import gun
from tests.support.ruled import with_army_rule
from tests.support.tables import game, unit


@pytest.fixture
def player(make_window):
    return planning(make_window, game(gunner(), troops(), **TABLE))


def planning(make_window, table):
    player = make_window(table, folded=True)
    player.find(Checks).begin()
    checked(player)
    return player


def checked(player):
    """The army's checklist, once all the work is done."""
    checks = player.find(Checks)
    player.settle()
    queries = checks.army_query, checks.unit_query, player.find(Scoreboard).query
    player.qtbot.waitUntil(lambda: not any(each.busy for each in queries), timeout=60_000)
    player.settle()
    return checks.army


def click_row(player, row, *, pin=False):
    roster = player.window.roster
    box = roster.visualItemRect(roster.item(row))
    at = QPoint(box.right() - 12, box.center().y()) if pin else box.center()
    QTest.mouseClick(roster.viewport(), Qt.LeftButton, pos=at)


def choose(player, text):
    """From the chooser of plans in the top bar, which it returns."""
    (chooser,) = (b for b in player.window.findChildren(QToolButton) if b.accessibleName() == "Plans")
    chooser.menu().aboutToShow.emit()
    (action,) = (each for each in chooser.menu().actions() if each.text().startswith(text))
    assert chooser.isVisible() and action.isEnabled()
    action.trigger()
    return chooser


def pages(path):
    return len(re.findall(rb"/Type /Page\s", path.read_bytes()))


def test_the_checklist_names_the_shooter_and_a_suggestion_lands_as_a_named_variation(player):
    # 2 shots, each of which hits on 3+, wounds on 3+ and is saved on a 6, at 30 points a model.
    assert "Lose 22<" in player.reads()
    click_row(player, 0)
    assert player.session.unit_id == "troops"
    assert "1 unit can shoot it" in player.reads()
    checked(player)
    assert [(bar.name, bar.figure) for bar in player.find(UnitCard).causes.bars.bars] == [
        ("gunner", "22 pts")
    ]
    player.push("Suggest a deployment")
    assert checked(player).safety == "0 exposed, 0 at risk, 1 safe"
    assert player.session.game.nodes[player.session.node].name == "Balanced 1"
    player.push("Take it back")
    assert player.session.position == player.session.game.start


def test_a_search_can_be_stopped(player):
    player.push("Suggest a deployment")
    player.push("Stop")
    player.settle()
    assert len(player.session.game.nodes) == 1


def test_a_unit_pinned_in_the_list_stays_until_it_is_placed_on_request(player):
    before = player.session.position.unit("troops").models
    click_row(player, 0, pin=True)
    player.do("deploy.suggest")
    player.settle()
    assert player.session.position.unit("troops").models == before
    player.click((24, 31))
    player.do("deploy.place")
    assert checked(player).exposed == 0


def test_plans_are_kept_turned_round_and_compared(player, monkeypatch):
    monkeypatch.setattr(QInputDialog, "getItem", lambda *_: ("Going <b>first", True))
    assert choose(player, "Keep as").text() == "Going <b>first ▾"
    player.do("deploy.suggest")
    player.settle()
    choose(player, "Turn the Plan Round")
    assert player.session.position.unit("troops").side == "defender"
    choose(player, "Compare")
    player.settle()
    dialog = player.window.findChild(CompareDialog)
    shown = player.reads(dialog).splitlines()
    assert {"Going <b>first", "Balanced 1", "On the table now"} <= set(shown)
    assert any("1 unit can shoot it" in line for line in shown)
    player.push("Open", dialog)
    assert player.session.position == player.session.game.start
    assert choose(player, "Balanced 1").text() == "Balanced 1 ▾"
    assert checked(player).safety == "0 exposed, 0 at risk, 1 safe"
    assert choose(player, "Forget").text() == "Plans ▾"


def test_the_set_up_sheet_is_written_as_a_pdf(player, tmp_path, monkeypatch):
    monkeypatch.setattr(player.window.files, "ask_to_write", lambda *_: tmp_path / "sheet.pdf")
    choose(player, "Print")
    player.settle()
    assert pages(tmp_path / "sheet.pdf") == 2, "the sheet and its appendix"


def test_deploy_reports_exposed_points_and_saves_the_plan_on_the_main_line(capsys, tmp_path, monkeypatch):
    save_game(game(gunner(), troops(), **TABLE), tmp_path / "in.warboard")
    monkeypatch.chdir(tmp_path)
    arguments = ("deploy", "in.warboard", "-o", "out.warboard", "--json", "--side")
    status, _, error = run(capsys, *arguments, "left")
    assert (status, "attacker or defender" in error, (tmp_path / "out.warboard").exists()) == (2, True, False)
    report = json.loads(run(capsys, *arguments, "attacker")[1])
    assert (report["exposed_before"], report["exposed_after"]) == (90, 0)
    saved = load_game(tmp_path / "out.warboard")
    assert saved.end and is_legal(saved.position(saved.end), "troops")


def test_the_event_pack_has_a_contents_page_and_a_sheet_for_each_layout(qapp, capsys, tmp_path, monkeypatch):
    terrain = game(**TABLE).start.terrain
    ids = [keep_layout(terrain, name).source.layout for name in ("One", "Two")]
    (tmp_path / "army.txt").write_text("Necrons\n\nLokhust Destroyers (40 points)\n")
    monkeypatch.chdir(tmp_path)
    arguments = ("pack", "army.txt", "--against", "army.txt", "--games", ".")
    status, out, error = run(
        capsys, *arguments, "--layout", ids[0], "--layout", ids[1], "--json", "-o", "p.pdf"
    )
    assert status == 0, error
    assert [plan["layout"] for plan in json.loads(out)["plans"]] == ids
    assert pages(tmp_path / "p.pdf") == 4, "with the appendix"
    assert load_game(tmp_path / "my-two.warboard").start.on_table("attacker")


def test_the_enemy_may_be_taken_to_start_anywhere_in_their_zone(make_window):
    player = planning(
        make_window, game(unit("gunner", "defender", (2, 1), weapons=[gun(22)]), troops(), **TABLE)
    )
    assert checked(player).exposed == 0
    player.do("plan.assume")
    for _ in range(2):
        QTest.keyClick(player.find(AssumptionsDialog).start, Qt.Key_Down)
    assert checked(player).exposed == 90


def test_lining_up_puts_the_army_on_its_front_line(player):
    player.drag((24, 31), (24, 35), (24, 38))
    player.do("deploy.plain")
    player.settle()
    assert all(30 < model.at[1] < 31 for model in player.session.position.unit("troops").models)
    assert all(piece.provisional for piece in player.session.board.squad("troops").pieces)
    at = player.session.position.unit("troops").models[0].at
    player.drag(at, (at[0], 33), (at[0], 35))
    assert not player.session.position.unit("troops").provisional


def test_an_optional_rule_is_one_click_to_suppose_and_the_rules_are_named_on_request(make_window):
    # They are 28.1" apart, so a move of 6" and a range of 20" fall short without 3" more.
    position = game(gunner(20), troops(), **TABLE).start
    keys = {"kind": "stratagem", "cp": 1, "at": "during", "phase": "your_movement", "effects": [{"M": 3}]}
    position = with_army_rule(position, "defender", name="Dash <b>", who={"lacks": "Vehicle"}, **keys)
    player = planning(make_window, Game(RULESET, position))
    card = player.find(ArmyCard).causes.more
    card.linkActivated.emit("fold:spends")
    assert all(text in player.reads() for text in ("Lose 0<", "☐ Dash &lt;b&gt; (1 CP)", "+22"))
    card.linkActivated.emit("spend:Dash <b> (1 CP)")
    checked(player)
    assert all(text in player.reads() for text in ("Lose 22<", "☑ Dash"))
    card.linkActivated.emit("fold:how")
    player.settle()
    assert "with Dash &lt;b&gt; (1 CP)" in card.text()
    player.push("Enemy as placed · any move · using Dash")


@pytest.mark.parametrize(
    ("provisional", "option", "verdict"),
    [
        (True, [], "exposed"),
        (True, ["--as-placed"], "safe"),
        (False, [], "safe"),
        (False, ["--from-zone"], "exposed"),
    ],
)
def test_the_checklist_command_counts_a_provisional_enemy_anywhere(
    capsys, tmp_path, provisional, option, verdict
):
    enemy = unit("gunner", "defender", (2, 1), weapons=[gun(22)], provisional=provisional)
    save_game(game(enemy, troops(), **TABLE), path := tmp_path / "in.warboard")
    found = json.loads(run(capsys, "checklist", str(path), "--side", "attacker", "--json", *option)[1])
    assert found["units"]["troops"]["verdict"] == verdict
