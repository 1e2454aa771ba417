from PySide6.QtCore import Qt

from desktop.plan.odds.combined import CombinedFire
from rules.record.game import Game
from rules.w40k.ruleset import RULESET
from tests.rules.w40k.analysis.odds.test_combined import both
from tests.support.attacking import gun


def test_shooters_are_ticked_and_the_chance_follows_them_and_the_table(make_window):
    # Each shot slays with a chance of 2/9, so two do with 32/81.
    player = make_window(Game(RULESET, both(gun(), gun(range=6), targets=1)))

    def says():
        player.settle()
        return player.reads(fire)

    player.session.select_unit("d")
    player.do("plan.combined")
    fire = player.window.findChild(CombinedFire)
    assert "22% to destroy it" in says() and fire.units.topLevelItem(1).isDisabled()
    fire.start.setCurrentText("After a move")
    assert "% to destroy" not in player.reads(fire) and "40% to destroy it" in says()
    fire.units.topLevelItem(0).setCheckState(0, Qt.Unchecked)
    assert "22% to destroy it" in says()
    fire.start.setCurrentText("From where they stand")
    assert "Tick the shooters" in says()
    player.drag((10, 14), (14, 13), (17, 12))
    assert "22% to destroy it" in says()
    player.session.select_unit("a")
    player.settle()
    player.push("With others")
    says()
    fire.units.topLevelItem(1).setCheckState(0, Qt.Checked)
    assert "40% to destroy it" in says()


def test_a_range_can_be_supposed_when_no_unit_has_a_shot(make_window):
    player = make_window(Game(RULESET, both(gun(range=6), gun(range=6), targets=1)))
    player.session.select_unit("d")
    player.do("plan.combined")
    fire = player.window.findChild(CombinedFire)
    player.settle()
    assert "None can shoot it" in player.reads(fire) and "suppose a range" in player.reads(fire)
    for inches, words in ((6, "40% to destroy it"), (9, "None can shoot it")):
        fire.start.setCurrentText(f'All shoot from {inches}"')
        player.settle()
        assert words in player.reads(fire)
