import pytest
from PySide6.QtWidgets import QCheckBox, QComboBox

from desktop.play.desk import Desk
from desktop.play.missions.forms import ChoiceEditor
from desktop.play.missions.panel import MissionPanel
from rules.record.node import Action
from rules.w40k.catalogue.missions import with_missions
from rules.w40k.engine.missions import tasks
from tests.support.missions import CENTRE, NEAR, NOWHERE, TERRAIN, THEIRS, ours, theirs
from tests.support.tables import game


@pytest.fixture
def player(make_window):
    pairing = {"dispositions": ["take-and-hold", "purge-the-foe"]}
    keys = {"missions": pairing, "attacker": {"name": "<b>Ann"}, **TERRAIN}
    player = make_window(game(*ours(NOWHERE, NEAR), *theirs(THEIRS), **keys), size=(1366, 1200))
    tabs = player.window.panels
    tabs.setCurrentIndex([tabs.tabText(index) for index in range(tabs.count())].index("Mission"))
    player.settle()
    player.panel = player.find(MissionPanel)
    return player


def pick(player, box, data):
    box.setCurrentIndex(box.findData(data))
    box.activated.emit(box.currentIndex())
    player.settle()


def test_dragging_onto_an_objective_shows_what_would_score(player):
    assert "Immovable Object" in player.reads() and "<b>Ann" not in player.reads(player.panel)
    assert "You control a central objective" not in player.panel.outlook.text()
    player.drag(NOWHERE, CENTRE)
    player.settle()
    assert "You control a central objective" in player.panel.outlook.text()


def test_a_card_draws_the_regions_that_it_names(player):
    pick(player, player.panel.deck, "engage-on-all-fronts")
    assert {"Top left quarter", '6" from the centre'} <= set(player.panel.overlay.regions)
    player.panel.follow("draw:engage-on-all-fronts")
    assert not player.panel.overlay.regions


def test_an_action_is_started_scored_and_its_award_changed(player):
    session, panel = player.session, player.panel
    session.commit(Action("phase", "Begin"), tasks.next_phase(panel.position))
    pick(player, panel.deck, "cleanse")
    player.click(NEAR)
    player.settle()
    player.push("Start the action")
    for _ in range(6):
        session.commit(Action("phase", "Next"), tasks.next_phase(session.position))
    assert session.board.status.vp.attacker == 2
    panel.sides.setCurrentIndex(1)
    player.settle()
    panel.sides.setCurrentIndex(0)
    player.settle()
    assert "cleansed exactly 1 objective" in panel.awards.text()
    panel.follow(f"change:{session.position.missions.awards[0].id}")
    panel.award_form.points.setValue(5)
    player.push("Set", panel)
    assert session.board.status.vp.attacker == 5
    player.key("Ctrl+Z")
    assert session.board.status.vp.attacker == 2


def test_a_pending_choice_is_answered_in_the_panel(player):
    pick(player, player.panel.deck, "beacon")
    box = player.panel.ask.findChild(QComboBox)
    box.setCurrentIndex(box.findData("a1"))
    player.push("Confirm", player.panel)
    assert [(tag.name, tag.on) for tag in player.session.position.missions.tags] == [("beacon", "a1")]


def test_changing_the_dispositions_deals_new_primaries(player):
    player.push("Change the primaries")
    player.settle()
    for box in player.panel.pairing.boxes:
        box.setCurrentIndex(box.findData("priority-assets"))
    player.push("Use these")
    player.settle()
    assert player.session.position.missions.defender.primary == "sabotage"


def test_markers_are_placed_and_removed_by_hand(player):
    session, panel, markers = player.session, player.panel, player.panel.markers
    session.commit(Action("edit", "Deal"), with_missions(session.position, ("disruption", "reconnaissance")))
    player.settle()
    pick(player, markers.target, "near")
    for spot in (NOWHERE, THEIRS):
        player.push("Point…", panel)
        player.click(spot)
        player.settle()
    assert "There is no objective there" in player.reads()
    assert "Decoyed: theirs (home of Defender)" in markers.listed.text()
    assert ">6 VP<" in panel.outlook.text()  # 2 for each, and 2 more for the one in enemy territory.
    markers.listed.linkActivated.emit("remove:0")
    assert [(tag.on, tag.marker) for tag in session.position.missions.tags] == [("theirs", True)]
    player.key("Ctrl+Z")
    assert len(session.position.missions.tags) == 2


def test_the_objective_being_chosen_is_outlined(player):
    pick(player, player.panel.deck, "a-tempting-target")
    pick(player, player.panel.ask.findChild(QComboBox), "near")
    assert [path.boundingRect().center().toTuple() for path in player.panel.chosen.paths] == [NEAR]
    player.push("Confirm", player.panel)
    player.settle()
    assert player.panel.chosen.paths == []


def test_a_secondary_is_discarded_for_a_cp_in_a_recorded_game(player):
    session, panel = player.session, player.panel
    session.commit(Action("phase", "Begin"), tasks.next_phase(panel.position))
    pick(player, panel.deck, "outflank")
    before = session.position.turn.cp.attacker
    panel.follow("discard:outflank")
    assert session.position.missions.attacker.discarded == ("outflank",)
    assert session.position.turn.cp.attacker == before + 1


def test_any_five_areas_can_be_chosen_in_play(make_window):
    pairing = {"dispositions": ["disruption", "priority-assets"]}
    keys = {"layout": "bm-disrupt-vs-assets-01", "missions": pairing}
    player = make_window(game(*ours((5, 42)), *theirs((55, 2)), **keys), size=(1366, 1200))
    player.key("Ctrl+2")
    player.push("Start the battle")
    while "markers" not in player.find(Desk).asked.prompt:
        player.key("Return")
    player.settle()
    (editor,) = (each for each in player.window.findChildren(ChoiceEditor) if each.isVisible())
    boxes = editor.findChildren(QCheckBox)
    for box in boxes:
        box.setChecked(box in boxes[-4:])
    assert len(editor.overlay.paths) == 4
    player.push("Confirm")
    assert "choose 5, not 4" in player.reads()
    boxes[-5].setChecked(True)
    chosen, overlay = editor.chosen(), editor.overlay
    player.key("Return")
    assert tuple(tag.on for tag in player.session.position.missions.tags if tag.marker) == chosen
    assert not overlay.paths
