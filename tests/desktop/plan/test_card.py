"""The card and the roster, as a player meets them."""

import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtGui import QFontMetrics
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QPushButton

import assets
from desktop.plan import warming
from desktop.plan.card.checks import Checks
from desktop.plan.card.threats import ThreatLines, route_of
from desktop.plan.card.unit import UnitCard
from desktop.plan.exposure.planner import ExposurePlanner
from desktop.plan.exposure.section import open_on_safe_ground
from desktop.plan.odds.section import OddsSection
from desktop.plan.sight.inset import ModelsEye
from desktop.plan.verdicts import MARKS
from desktop.shell import theme
from desktop.shell.names import fitted, short_name
from rules.games import game_from
from rules.record.game import Game
from rules.w40k.ruleset import RULESET
from tests.desktop.plan.deployment.test_planning import checked, click_row, planning
from tests.desktop.setup.armies.test_review import paste
from tests.rules.w40k.analysis.deployment.test_suggestion import TABLE, troops
from tests.rules.w40k.analysis.deployment.test_tuck import OPEN, post
from tests.rules.w40k.analysis.test_splash import ARCING, behind
from tests.support.attacking import blade
from tests.support.hosts import gun
from tests.support.kernels import kernels  # noqa: F401
from tests.support.referee import gap, ours, theirs
from tests.support.ruled import with_rule
from tests.support.tables import game, unit

pytestmark = pytest.mark.usefixtures("kernels")
NECRONS = "Necrons\n\nLokhust Destroyers (40 points)\n"
MARINES = "Space Marines\n\nIntercessor Squad (80 points)\n"


@pytest.fixture
def player(make_window):
    hidden = unit("hidden", "attacker", (7, 31), points=50)
    waiting = unit("waiting", "attacker", (0, 0), place="reserves", points=40)
    enemies = post(), post(24, (24, 3), "runner", move=6)
    return planning(make_window, game(*enemies, troops(weapons=[gun(60)]), waiting, hidden, **TABLE))


def select(player, name):
    player.session.select_unit(name)
    checked(player)
    return player.find(UnitCard)


def test_the_roster_gives_each_verdict_a_mark_and_a_figure_and_the_rest_a_tray(player):
    roster = player.window.roster

    def listed():
        return [(name, s and (roster.standing(s).mark, roster.standing(s).figure)) for name, s in roster.rows]

    # Each gun slays 0.74 models on average, at 30 points each, less what would be a fourth casualty.
    assert listed() == [
        ("troops", ("●", "−44")),
        ("hidden", ("✓", "safe")),
        ("Reserves", None),
        ("waiting", ("", "1 model")),
    ]
    assert roster.summary.text() == "1 of 2 units safe"
    player.push("Theirs")
    assert listed() == [("post", ("", "takes 22")), ("runner", ("", "takes 22"))]
    player.click((24, 31))
    assert roster.rows[0][0] == "troops"


def test_a_click_on_a_name_selects_all_of_a_unit_that_is_partly_selected(player):
    player.drag((22.5, 29.5), (23, 32), (24.3, 32.5))
    assert player.session.selection == {"troops.0"}
    click_row(player, 0)
    assert len(player.session.selection) == 3


def test_the_card_leads_with_the_verdict_and_folds_the_rest(player):
    card = select(player, "troops")
    assert "2 units can shoot it" in card.lead.text() and "44 points" in card.loss.text()
    assert [chip.text for chip in card.chips.chips] == ["In coherency", "Charge 0%"]
    assert card.warning.isHidden()
    inspector, odds = player.window.inspector, player.find(OddsSection)
    assert not odds.isVisible() and inspector.area.verticalScrollBar().maximum() == 0
    assert inspector.folds["Its targets and odds"].heading.summary.endswith(("post", "runner"))
    player.push("Its targets and odds")
    player.settle()
    assert odds.targets.visibleRegion().boundingRect() == odds.targets.rect()
    assert "Safe by" in select(player, "hidden").lead.text()


def test_a_fault_is_a_chip_in_its_own_colour(player):
    player.double_click((27, 31))
    player.drag((27, 31), (27, 34), (27, 38))
    chips = select(player, "troops").chips.chips
    assert (chips[0].text, chips[0].ink) == ("✕ Out of coherency", theme.FAULT)


def test_a_bar_picks_out_its_threat_whose_ghost_can_be_looked_from(player):
    card, lines, checks = select(player, "troops"), player.find(ThreatLines), player.find(Checks)
    assert lines.drawn() == []
    index = [bar.unit for bar in card.causes.bars.bars].index("runner")
    QTest.mouseMove(card.causes.bars, QPoint(20, 10 + 21 * index))
    assert lines.drawn() == ["runner"]
    route = route_of(player.session.position, shot := checks.shots["runner"])
    assert (route[0], route[-1]) == ((24, 3), shot.observer.at) and route[-1][1] > 5.7
    player.key("X")
    assert lines.drawn() == ["post", "runner"] and lines.named() == ["post"]
    player.canvas.grab()
    player.push("Look from")
    assert [end.unit for end in player.find(ModelsEye).ends] == [checks.threats[0], "troops"]


def test_the_stand_in_for_a_missing_army_is_drawn_but_cannot_be_looked_from(make_window):
    player = planning(make_window, game(troops(), **OPEN))
    player.find(Checks).point_at("troopers")
    player.canvas.grab()
    assert "1 unit can shoot it" in select(player, "troops").lead.text()
    assert player.find(ThreatLines).drawn() == ["troopers"]
    player.canvas.grab()
    assert not player.window.action_table["plan.look"].isEnabled()


def test_while_a_unit_is_in_hand_the_card_keeps_nothing_of_where_it_stood(player):
    card = select(player, "troops")
    player.press((27, 31))
    for at in ((20, 33), (8, 35)):
        player.hover(at)
    player.qtbot.waitUntil(lambda: "Safe" in card.lead.text(), timeout=30_000)
    assert "44 points" not in player.reads() and not card.causes.isVisible()
    player.key("Esc")
    assert "44 points" in player.reads()


def test_tucking_is_one_step_and_ends_on_the_cards_own_verdict(player):
    card = select(player, "troops")
    player.push("Tuck into safety")
    checked(player)
    assert "Safe by" in card.lead.text() and player.window.roster.summary.text() == "2 of 2 units safe"
    player.key("Ctrl+Z")
    assert player.session.position == player.session.game.start


def test_with_no_safe_ground_the_least_exposed_place_is_only_offered(make_window):
    player = planning(make_window, game(post(), post(28, (27, 5), "near"), troops(), **OPEN))
    card = select(player, "troops")
    player.key("Shift+T")
    player.settle()
    assert "No safe ground fits" in player.reads() and len(player.session.game.nodes) == 1
    player.push("Move it there")
    checked(player)
    assert "1 unit can shoot it" in card.lead.text()


def test_in_a_battle_with_no_points_the_card_counts_wounds_and_the_roster_models(make_window):
    squad = unit("troops", "attacker", (24, 31), (25.5, 31), {"at": [27, 31], "destroyed": True})
    player = planning(make_window, game(post(), squad, turn={"round": 2, "phase": "movement"}, **OPEN))
    player.session.set_mode("review")
    player.window.inspector.bring_forward()
    assert "0.7 wounds" in select(player, "troops").loss.text()
    roster = player.window.roster
    assert roster.standing(roster.rows[0][1]).figure == "2 of 3"


def test_plan_opens_on_safe_ground_and_leaves_the_players_choice_alone(player):
    maps = player.find(ExposurePlanner)
    open_on_safe_ground(player.session, player.window.action_table, maps)
    assert [entry.short for entry in player.window.action_table.overlays_on()] == ["Safe ground"]
    player.session.set_mode("review")
    assert not maps.maps
    player.session.set_mode("plan")
    assert maps.maps
    player.do("view.plain")
    player.drag((24, 31), (24, 33), (24, 35))
    assert not maps.maps
    player.session.open(game(post(), troops()))
    assert not maps.maps


def test_while_the_kernels_compile_the_card_says_so_and_asks_nothing(player, monkeypatch):
    monkeypatch.setattr(warming, "LOADING_MS", 0)
    monkeypatch.setattr(player.window.worker, "_dispatch", lambda: None)
    player.window.worker.run(warming.COMPILE, int, done=str)
    player.key("X")
    player.qtbot.waitUntil(lambda: "takes a minute or two" in player.reads())
    assert list(player.window.worker.jobs) == [warming.COMPILE]
    player.window.worker.cancel(warming.COMPILE)
    assert player.find(ExposurePlanner).map.busy
    player.qtbot.waitUntil(lambda: "takes a minute or two" not in player.reads())


def test_a_newcomer_pastes_two_lists_and_gets_a_verdict(make_window):
    player = make_window(game_from(assets.read("samples/deployment.warboard")), folded=True)
    jobs = [each.accessibleName() for each in player.window.findChildren(QPushButton) if each.isVisible()]
    assert {"Plan a deployment", "Settle a dispute", "Play or replay a game"} <= set(jobs)
    for text in (MARINES, NECRONS):
        player.push("Use this army", paste(player, text))
        player.settle()
        player.window.activateWindow()
        player.qtbot.waitUntil(player.window.isActiveWindow)
    assert {each.side: each.title for each in player.session.position.units} == {
        "attacker": "Intercessor Squad",
        "defender": "Lokhust Destroyers",
    }
    player.find(Checks).begin()
    checked(player)
    assert "Lose " in player.reads() and "Plan a deployment" not in player.reads()
    click_row(player, 0)
    (check,) = checked(player).units
    assert player.find(UnitCard).isVisible() and MARKS[check.verdict] in player.find(UnitCard).lead.text()


def test_the_dispute_job_clears_the_table(player):
    (job,) = (b for b in player.window.findChildren(QPushButton) if b.accessibleName() == "Settle a dispute")
    QTest.mouseClick(job, Qt.LeftButton)
    assert not player.session.position.units and not QApplication.activeModalWidget()


def test_a_long_name_gives_up_its_wargear_then_its_leader_and_never_its_number(qapp):
    metrics, name = (
        QFontMetrics(theme.font(13)),
        "Assault Intercessors with Jump Packs 2 + Captain with Jump Pack",
    )
    for form in (name, "Assault Intercessors 2 + Captain", "Assault Intercessors 2"):
        assert fitted(name, metrics, metrics.horizontalAdvance(form)) == form
    assert fitted(name, metrics, 90).endswith(" 2")


def test_a_short_name_keeps_what_tells_two_datasheets_apart():
    names = (
        "Captain",
        "Captain in Gravis Armour",
        "Captain with Jump Pack 2",
        "Scout Squad 2 + Captain on Bike",
    )
    assert [*map(short_name, names)] == ["Captain", "Captain (Gravis)", "Captain (Jump) 2", "Scout 2"]
    assert short_name("Chaos Cerastus Knight Castigator 2") == "Cerastus Knight Castigator 2"


def test_a_unit_that_a_blast_may_catch_is_not_called_safe(make_window):
    bomb = unit("bomb", "attacker", (15, 31), points=100, abilities=["Deadly Demise 6"])
    behind = unit("behind", "attacker", (15, 36), points=100)
    player = planning(make_window, game(post(28), bomb, behind, **OPEN))
    roster, card = player.window.roster, select(player, "behind")
    standing = roster.standing(player.session.squad)
    # The gun stops at y = 32.26. It slays the bomb 60% of the time, and that explodes one time in six.
    assert (standing.mark, standing.figure, roster.summary.text()) == ("▲", "−10", "0 of 2 units safe")
    assert "may explode" in card.lead.text() and "10 points to Deadly Demise" in card.loss.text()


def test_a_blank_table_opens_on_sight_and_calls_nothing_safe_until_it_has_an_enemy(player):
    open_on_safe_ground(player.session, player.window.action_table, player.find(ExposurePlanner))
    player.key("Ctrl+Shift+N")
    player.click((20, 20))
    checked(player)
    assert [each.id for each in player.window.action_table.overlays_on()] == ["sight.marks"]
    assert "No enemy yet" in player.reads() and "safe" not in player.reads().lower()
    player.click((30, 20), Qt.RightButton)
    checked(player)
    assert "1 unit can shoot it" in player.reads()


def test_a_message_keeps_off_the_models(player):
    banner = player.window.banner
    banner.tell("A message that is long enough to lie across the middle of the table's top edge")
    assert not any(banner.geometry().contains(player.pixel(p.base.at)) for p in player.session.board.pieces())
    player.session.open(game(unit("u", "attacker", (30, 1.5))))
    banner.tell("Short")
    assert banner.y() > player.pixel((30, 2.2)).y()


def test_a_splash_names_and_draws_the_neighbour(make_window):
    player = planning(make_window, Game(RULESET, with_rule(behind(2), "them", **ARCING)))
    player.do("exposure.map")
    card, lines = select(player, "us"), player.find(ThreatLines)
    assert "Splash damage can reach it" in card.lead.text()
    assert "bait is within 3" in card.loss.text() and "Expect" not in card.loss.text()
    assert set(lines.named()) == {"them", "bait"}
    player.canvas.grab()


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ({"provisional": True, "abilities": ["Infiltrators"]}, ", if it infiltrates"),
        ({"provisional": True}, ", from its best start"),
        ({"abilities": ["Infiltrators"]}, ""),
    ],
)
def test_a_drawn_charge_says_when_it_starts_elsewhere(make_window, monkeypatch, keys, words):
    brute = unit("brute", "defender", (24, 3), profile={"M": 26}, weapons=[blade()], **keys)
    player, said = planning(make_window, game(brute, troops(), **TABLE)), []
    player.do("exposure.map")
    select(player, "troops")
    monkeypatch.setattr(player.find(ThreatLines), "_paint_reach", lambda *given: said.append(given[-1]))
    player.canvas.grab()
    assert {each.partition("%")[2] for each in said} == {words}


def test_a_fight_that_could_spill_is_told_in_whole_sentences(make_window):
    units = theirs("them", (10, 10)), ours("screen", gap(17.5, y=10)), ours("us", gap(23.5))
    card = select(planning(make_window, game(*units)), "us")
    assert ". But them could charge a neighbour" in card.loss.text()
