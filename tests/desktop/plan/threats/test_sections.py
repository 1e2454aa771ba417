import math

import pytest
import shapely
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest

from desktop.plan.assumptions import Assumed, AssumptionsDialog
from desktop.plan.threats.maps import Charges, GapMap, Reserves
from desktop.plan.threats.sections import GapSection, ReserveSection
from tests.support.moves import ZONES, foe, us, wall
from tests.support.tables import BASE, game


def test_the_charge_map_follows_the_selected_unit_and_the_assumptions(make_window):
    player = make_window(game(us((10, 20)), foe((22.5 + BASE, 20))))
    player.click((10, 20))
    player.key("C")
    player.settle()
    assert "them 58%" in player.reads()
    assert [text for _, text in player.find(Charges).captions] == ["Any", "25%", "50%", "75%", "90%"]
    # M 6" and a roll of 7 reach 13" from the enemy's base; the next roll is under 50%.
    (spot,) = [at for at, text in player.find(Charges).captions if text == "50%"]
    assert math.dist(spot, (22.5 + BASE, 20)) == pytest.approx(13 + BASE / 2, abs=0.3)
    assert spot[0] < 22.5
    player.find(Assumed).suppose("Command Re-roll (1 CP)")
    player.settle()
    assert "them 83%" in player.reads()
    player.drag((10, 20), (8, 20), (3, 20))
    player.settle()
    assert "It cannot be charged" in player.reads()
    player.key("C")
    assert player.find(Charges).legend() == []


def test_the_reserves_map_changes_with_the_way_and_the_round(make_window):
    player = make_window(game(us((30, 20)), foe((55, 20)), zones=ZONES))
    player.key("G")
    player.settle()
    section, map = player.find(ReserveSection), player.find(Reserves)
    assert "it can land in your zone" in player.reads()
    section.way.setCurrentText("A table edge")
    player.settle()
    assert "nothing can land in your zone" in player.reads()
    section.round.setCurrentText("Round 3")
    player.settle()
    assert map.query.answer.centres.contains(shapely.Point(3, 20))


def test_gaps_are_marked_for_a_typed_base_and_a_bad_size_is_explained(make_window):
    player = make_window(game(us((10, 20)), features=[wall(20, 0, 21, 20), wall(20, 24, 21, 44)]))
    player.key("Shift+G")
    box = player.find(GapSection).base

    def typed(text):
        box.lineEdit().selectAll()
        QTest.keyClicks(box, text)
        QTest.keyClick(box, Qt.Key_Return)
        player.settle()

    typed("110")
    assert [gap.fits for gap in player.find(GapMap).query.answer.gaps] == [False]
    typed("huge")
    assert "is not a base size" in player.reads()


def test_the_reserves_map_names_a_closer_arrival_and_the_charge_from_it(make_window):
    closer = [{"kind": "distance", "subject": "arrival", "value": 6}]
    player = make_window(game(us((30, 20)), foe((0, 0), name="Burrower", place="reserves", effects=closer)))
    player.key("G")
    player.settle()
    assert 'Burrower may land just over 6" away' in player.reads()
    assert "us 58%" in player.reads()


def test_the_charge_map_counts_what_they_could_pay_for_on_request(make_window):
    player = make_window(game(us((10, 20)), foe((22.5 + BASE, 20))))
    player.click((10, 20))
    player.key("C")
    player.do("plan.assume")
    player.settle()
    rules = player.find(AssumptionsDialog).spends
    for row in range(rules.count()):
        rules.item(row).setCheckState(Qt.Checked)
    player.settle()
    # A 7, with Command Re-roll.
    assert "them 83%" in player.reads()
