"""No view leaves an old answer under a new heading. Jobs wait for the event loop, which is not run here."""

import pytest
from msgspec.structs import replace

from desktop.fantasy.arcs import Arcs
from desktop.fantasy.unit_section import UnitSection
from desktop.plan.card.army import ArmyCard
from desktop.plan.card.checks import Checks
from desktop.plan.exposure.planner import ExposurePlanner
from desktop.plan.odds.chart import OddsChart
from desktop.plan.odds.matchups import Matchups
from desktop.plan.odds.section import OddsSection
from desktop.plan.sight.tool import SightTool
from desktop.plan.threats.maps import Charges
from desktop.play.missions.panel import MissionPanel
from desktop.review.coach.figures import Figures
from rules.fantasy.ruleset import sample_game
from rules.record.game import Game
from rules.w40k.ruleset import RULESET
from tests.desktop.plan.test_odds_views import rows, skirmish
from tests.support.attacking import duel, gun, line, shoot


@pytest.fixture
def player(make_window):
    other = line("b", "attacker", 30, 2, y=30, name="Second", weapons=[gun()])
    player = make_window(skirmish(others=[other]))
    player.session.select_unit("a")
    player.settle()
    return player


def open_tab(player, title):
    panels = player.window.panels
    panels.setCurrentIndex([panels.tabText(index) for index in range(panels.count())].index(title))
    player.settle()


def test_the_last_units_chart_does_not_stay_under_the_new_units_name(player):
    section = player.find(OddsSection)
    assert section.findChild(OddsChart).isVisible()
    assert "Models attacking: 5 of 5" in player.reads()
    player.session.select_unit("b")
    assert "Second" in player.reads()
    assert not section.findChild(OddsChart).isVisible()
    assert "Models attacking" not in player.reads()
    assert rows(section.targets) == []
    player.settle()
    assert [name for name, _ in rows(section.targets)] == ["d"]


def test_the_table_of_odds_empties_when_the_other_side_attacks(player):
    player.do("plan.matchups")
    player.settle()
    table = player.find(Matchups)
    assert table.cells.rowCount() == 2
    table.side.setCurrentIndex(1)
    assert table.cells.rowCount() == 0
    player.settle()
    assert table.cells.rowCount() == 1


def test_a_charge_map_goes_with_the_side_that_it_was_for(player):
    player.key("C")
    player.settle()
    assert "chance of a charge" in player.reads(player.window.inspector)
    player.session.select_unit("d")
    assert "chance of a charge" not in player.reads(player.window.inspector)
    assert player.find(Charges).legend() == []


def test_cancelled_work_does_not_say_that_it_is_working(player):
    worker = player.window.worker
    worker.changed.connect(lambda: [worker.cancel(key) for key in list(worker.jobs)])
    player.key("C")
    player.settle()
    assert "Working" not in player.reads()
    assert "Cancelled" in player.reads()


def test_exposure_sight_and_rulings_go_with_their_unit(player):
    player.qtbot.waitUntil(lambda: "Working it out" not in player.reads(), timeout=60_000)
    player.session.select_unit("b")
    assert "Working it out" in player.reads()
    (checks := player.find(Checks)).begin()
    player.key("X", "L")
    player.settle()
    planner, tool = player.find(ExposurePlanner), player.find(SightTool)
    player.qtbot.waitUntil(lambda: None not in (planner.map.answer, checks.unit, tool.seen))
    player.session.select_unit("d")
    assert (planner.map.answer, checks.unit, tool.seen) == (None, None, None)


def test_the_checklist_goes_with_its_side(player):
    player.session.select_unit(None)
    (checks := player.find(Checks)).begin()
    player.qtbot.waitUntil(lambda: checks.army is not None, timeout=60_000)
    assert "Lose " in player.reads()
    player.find(ArmyCard).side.activated.emit(1)
    roster = player.window.roster
    assert "Lose " not in player.reads()
    assert [(name, roster.standing(squad).figure) for name, squad in roster.rows] == [("d", "…")]


def test_the_stats_go_with_their_line_of_play(make_window):
    game = Game(RULESET, duel(gun(AP=-4), shooters=5))
    lucky, unlucky = shoot(game.start, [6] * 5, [6] * 5), shoot(game.start, [1] * 5)
    nodes = [game.play(0, each.action, replace(each.position, agenda=None)) for each in (lucky, unlucky)]
    player = make_window(game)
    player.session.set_mode("review")
    player.session.go_to(nodes[0])
    open_tab(player, "Coach")
    player.push("Luck")
    assert "10 of 10 rolls" in player.reads()
    player.session.go_to(nodes[1])
    assert "10 of 10 rolls" not in player.reads()
    assert rows(player.find(Figures).units) == []


def test_mission_cards_go_with_their_layout(player):
    open_tab(player, "Mission")
    panel = player.find(MissionPanel)
    assert panel.position.missions.cards
    player.session.use_terrain(replace(player.session.board.terrain, table=(44, 30)))
    assert not panel.position.missions.cards


def test_fantasy_targets_go_with_their_shooter(make_window):
    player = make_window(sample_game())
    first, *_, last = player.session.board.squads
    player.session.select_unit(first.id)
    open_tab(player, "Units")
    assert last.name in player.find(UnitSection).targets.text()
    assert last.id in player.find(Arcs).outlooks
    player.session.select_unit(last.id)
    assert last.name not in player.find(UnitSection).targets.text()
    assert last.id not in player.find(Arcs).outlooks
