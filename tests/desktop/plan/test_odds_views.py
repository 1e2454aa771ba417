import pytest
from msgspec.structs import replace
from PySide6.QtCore import QPoint, Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QComboBox

from desktop.plan.odds.matchups import Matchups
from desktop.plan.odds.section import OddsSection
from desktop.play.aim_tool import AimTool
from desktop.play.desk import Desk
from desktop.review.coach.figures import Figures
from rules.record.game import Game
from rules.w40k.engine.attacks.declaring import Fight
from rules.w40k.engine.interventions import ToReserves
from rules.w40k.ruleset import RULESET
from rules.w40k.rulings.attacks.declarations import Aim
from tests.support.attacking import blade, body, duel, gun, line, shoot

NEAR = line("e", "defender", 10, 5, y=20, name="<b>Near</b>", profile=body(T=8))
FAR = line("f", "defender", 55, 5, name="Far")


def skirmish(*weapons, **keys):
    return Game(RULESET, duel(*weapons or [gun(AP=-4)], **{"shooters": 5, "others": [NEAR, FAR], **keys}))


def rows(targets):
    items = map(targets.topLevelItem, range(targets.topLevelItemCount()))
    return [[item.text(column) for column in range(2)] for item in items]


def pick(box, text):
    box.setCurrentIndex(box.findText(text, Qt.MatchContains))
    box.activated.emit(box.currentIndex())


def test_the_inspector_gives_the_odds_against_each_enemy_and_follows_the_question(make_window):
    player = make_window(skirmish())
    player.click((10, 10))
    player.settle()
    section = player.find(OddsSection)
    assert rows(section.targets) == [["d", "1.7"], ["<b>Near</b>", "0.6"], ["Far", ""]]
    assert "1.67 of 5 models slain" in player.reads(section)
    section.targets.setCurrentItem(section.targets.topLevelItem(2))
    assert "reaches 24" in player.reads(section)
    section.bar.situation.setCurrentText('All shoot from 12"')
    section.bar.cover.setChecked(True)
    player.settle()
    assert (section.target, section.against["f"].mean_slain) == ("f", pytest.approx(1.25))


def test_the_table_sets_each_unit_against_each_enemy_and_leads_to_the_chart(make_window):
    player = make_window(skirmish())
    player.do("plan.matchups")
    player.settle()
    cells = player.window.findChild(Matchups).cells
    assert [cells.item(0, column).text() for column in range(3)] == ["1.7", "0.6", "1.7"]
    QTest.mouseClick(cells.viewport(), Qt.LeftButton, pos=cells.visualItemRect(cells.item(0, 1)).center())
    player.settle()
    assert (player.session.unit_id, player.find(OddsSection).target) == ("a", "e")


def about_to_shoot(make_window, *weapons):
    """The first click of a unit's shooting has been made."""
    player = make_window(skirmish(*weapons))
    player.session.set_mode("play")
    player.find(Desk).begin(round=1, side="attacker", phase="shooting")
    desk = player.find(Desk)
    while desk.asked.kind != "select_shoot":
        desk.choose(desk.asked.default)
    desk.choose(next(option.choice for option in desk.asked.options if option.unit == "a"))
    player.settle()
    return player, player.find(AimTool).editor


def last_attack(player):
    nodes = player.session.game.nodes
    return next(
        nodes[n].action for n in player.session.game.ancestors(player.session.node) if nodes[n].action.targets
    )


def test_a_units_whole_shooting_takes_three_clicks(make_window):
    player, editor = about_to_shoot(make_window)
    assert editor.means == {"d": "1.7 slain", "e": "0.6 slain"}
    player.click((10, 20))
    player.push("Shoot", editor)
    assert (last_attack(player).targets, last_attack(player).rolls[0].name) == (("e",), "hit")
    assert player.canvas.tool is not player.find(AimTool)


def test_a_greyed_target_says_why_and_can_be_overridden(make_window):
    player, editor = about_to_shoot(make_window)
    node = player.session.node
    player.click((55, 10))
    assert "reaches 24" in player.reads(editor)
    player.push("Shoot", editor)
    assert player.session.node == node
    player.push("Override")
    assert (last_attack(player).targets, last_attack(player).override) == (("f",), True)


def test_each_weapon_takes_its_own_target_and_choosing_a_profile_puts_the_other_away(make_window):
    weapons = gun(name="Rifle"), gun(name="Frag", A=3, choice="m"), gun(name="Krak", S=9, choice="m")
    player, editor = about_to_shoot(make_window, *weapons)
    player.push("Weapons", editor)
    pick(editor.findChildren(QComboBox)[2], "Near")
    assert {(aim.weapon, aim.target) for aim in editor.declaration.aims} == {(0, "d"), (2, "e")}
    player.key("Return")
    assert last_attack(player).targets == ("d", "e")


def test_a_melee_weapon_is_split_among_three_targets_and_keeps_an_attack_for_the_first(make_window):
    others = [line("e", "defender", 10, y=8), line("f", "defender", 8)]
    player = make_window(skirmish(blade(A=4), shooters=1, gap=1, others=others))
    player.session.set_mode("play")
    player.find(Desk).intervene(Fight("a"))
    editor = player.find(AimTool).editor
    player.push("Weapons", editor)
    player.settle()
    editor.weapons.by_model.setChecked(True)
    spins = editor.weapons.shares["a.0", 0]
    spins["e"].setValue(1)
    spins["f"].setValue(9)
    assert editor.declaration.aims == (Aim("a.0", 0, "d"), Aim("a.0", 0, "e", 1), Aim("a.0", 0, "f", 2))
    player.push("Fight", editor)
    assert [len(roll.faces) for roll in last_attack(player).rolls if roll.name == "hit"] == [1, 1, 2]


def test_a_lost_target_is_chosen_again_in_the_same_editor(make_window):
    player, editor = about_to_shoot(make_window)
    desk = player.find(Desk)
    desk.set_pace(roll=False)
    player.push("Shoot", editor)
    desk.intervene(ToReserves("d"))
    player.settle()
    assert player.find(AimTool).editor.declaration.targets == ("e",)
    assert "04.03.03" in player.reads()


def test_the_odds_of_a_unit_are_brought_into_view(make_window):
    player = make_window(skirmish(*(gun(name=f"Gun {n}") for n in range(20))))
    player.click((10, 10))
    player.do("plan.odds")
    player.settle()
    section = player.find(OddsSection)
    player.qtbot.waitUntil(lambda: 0 < section.mapTo(player.window.panels, QPoint()).y() < 100)


def test_the_review_tells_luck_and_units_and_its_turning_points_lead_into_the_replay(make_window):
    game = skirmish(points=50)
    result = shoot(game.start, [6] * 5, [6] * 5)
    game.play(0, result.action, replace(result.position, agenda=None))
    player = make_window(game)
    player.session.go_to(0)
    player.session.set_mode("review")
    player.settle()
    review = player.find(Figures)
    for title in review.folds:
        player.push(title, review)
    assert "10 of 10 rolls succeeded, against 5.8 expected" in player.reads(review)
    first = review.units.topLevelItem(0)
    assert (first.text(0), first.text(2)) == ("a", "50")
    review.moments.setFocus()
    review.moments.focusNextPrevChild(True)
    QTest.keyClick(review.moments, Qt.Key_Return)
    assert player.session.node == 1
