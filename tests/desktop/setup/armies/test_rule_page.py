"""The rules page and the inspector's section, driven as a player would."""

import pytest
from msgspec.structs import replace
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QCheckBox, QComboBox

from desktop.setup.armies.edits import ArmyEdits
from desktop.setup.armies.in_force import RulesSection
from desktop.setup.armies.picks import Picks
from desktop.setup.armies.rule_page.act_row import ActRow
from desktop.setup.armies.rule_page.editor import RuleEditor
from rules.core.stored import home
from rules.record.changes import plain
from rules.record.game import Game
from rules.record.node import Action
from rules.w40k.abilities.in_force import in_force, marks_of, profile_of
from rules.w40k.catalogue.armies import read_army
from rules.w40k.catalogue.fielding import with_army
from rules.w40k.catalogue.rule_book import pages
from rules.w40k.catalogue.shorthand import read_rule
from rules.w40k.state.rules import Act
from rules.w40k.state.turn import Told
from tests.desktop.setup.armies.test_review import dialog, pick
from tests.support.tables import box, game, unit

LIST = b"""Tomb (500 Points)
Necrons
Awakened Dynasty

Plasmancer (60 Points)
  Leading: Immortals
Immortals (70 Points)
Overlord (90 Points)
"""
GIFT = "Harbinger of Destruction"


def written(**keys):
    return plain(read_rule(keys))


def gift_in(army):
    return next(r for entry in army.entries for r in entry.unit.parts[0].rules if r.name == GIFT)


def criticals(position):
    return [e.value for each in position.units for e in in_force(each) if e.name == GIFT]


@pytest.fixture
def necrons(make_window):
    empty = game(zones={"attacker": box(0, 0, 60, 12), "defender": box(0, 32, 60, 44)})
    return make_window(Game(empty.ruleset, with_army(empty.start, read_army(LIST), "attacker")))


def page_of(player, search=""):
    player.do("army.rules_attacker")
    player.settle()
    dialog().rules.search.setText(search)
    return dialog()


def choose(picks, text):
    next(action for action in picks.menu().actions() if action.text().startswith(text)).trigger()


def test_switching_off_holds_in_every_plan_and_later_games_until_it_is_undone(necrons):
    session = necrons.session
    session.commit(
        Action("edit", "Later"),
        replace(session.position, turn=replace(session.position.turn, first="defender")),
    )
    page = page_of(necrons, "harbinger")
    assert "score critical hits on 5+" in page.rules.words.text()
    page.rules.table.currentItem().setCheckState(0, Qt.Unchecked)
    necrons.settle()
    assert (criticals(session.position), criticals(session.game.start)) == ([], [])
    assert gift_in(read_army(LIST)).off
    necrons.push("Done", page)
    necrons.do("undo")
    assert (criticals(session.position), gift_in(read_army(LIST)).off) == ([5], False)
    necrons.do("redo")
    assert gift_in(read_army(LIST)).off


def test_a_correction_is_marked_remembered_and_put_back(necrons):
    book, page = gift_in(read_army(LIST)), page_of(necrons, "harbinger")
    necrons.push("Correct", page)
    editor = dialog()
    editor.form.edit_effect(0)
    dialog().value.setValue(4)
    necrons.push("Apply", dialog())
    assert "critical hits on 4+" in editor.words.text()
    necrons.push("Save", editor)
    necrons.settle()
    assert criticals(necrons.session.position) == [4]
    assert "Corrected by you" in page.rules.about.text()
    assert gift_in(read_army(LIST)) == replace(book, own=True, effects=(replace(book.effects[0], value=4),))
    necrons.push("Put back", page)
    necrons.settle()
    assert (criticals(necrons.session.position), gift_in(read_army(LIST))) == ([5], book)


def test_a_missing_rule_is_written_and_later_lists_have_it(make_window):
    def relic(army):
        return army.entries[-1].unit.parts[0].rules[-1]

    text, empty = LIST + b"  Enhancement: Unheard-of Relic\n", game()
    assert relic(read_army(text)).status == "missing"
    player = make_window(Game(empty.ruleset, with_army(empty.start, read_army(text), "attacker")))
    player.push("Write it", page_of(player, "unheard"))
    pick(dialog().form.fields["at"], "At the end of a phase")
    player.push("Add something done", dialog())
    amount = dialog().form.findChild(ActRow).amount
    amount.setText("lots")
    assert "Suffers mortal wounds" in dialog().error.text()
    amount.setText("d3")
    player.push("Save", dialog())
    player.settle()
    assert (relic(read_army(text)).status, relic(read_army(text)).do) == ("applied", (Act("mortal", "D3"),))


def test_a_damaged_file_is_named_and_left_alone_and_the_game_still_changes(necrons):
    home().mkdir(exist_ok=True)
    (path := home() / "rules.json").write_text('{"format": 1, "rules": [{"owner"')
    page = page_of(necrons, "harbinger")
    assert "rules.json: line 1" in page.error.text()
    page.rules.table.currentItem().setCheckState(0, Qt.Unchecked)
    necrons.settle()
    assert "not remembered" in page.error.text()
    assert (criticals(necrons.session.position), path.read_text()[-7:]) == ([], '"owner"')


def test_a_rule_is_made_for_the_army_with_the_form(necrons):
    page = page_of(necrons)
    pick(page.rules.make, "For the whole army")
    editor = dialog()
    necrons.push("Save", editor)
    assert "does nothing yet" in editor.error.text()
    pick(editor.form.fields["who"].adder, "Has any of these keywords")
    editor.form.fields["who"].fields["has"].setText("Overlord")
    necrons.push("Add an effect", editor)
    pick(dialog().kind, "Modify a characteristic")
    pick(dialog().subject, "Move")
    necrons.push("Apply", dialog())
    pick(editor.form.fields["to"], "An enemy unit that you pick")
    assert "needs a moment" in editor.error.text()
    pick(editor.form.fields["to"], "The whole unit")
    assert editor.words.text() == 'Each of your OVERLORD units has +1" Move.'
    editor.name.setText("Haste")
    necrons.push("Save", editor)
    necrons.settle()
    gained = [profile_of(u, u.models[0]).M - u.models[0].profile.M for u in necrons.session.position.units]
    assert (gained, "Made by you" in page.rules.about.text()) == ([0, 1], True)
    necrons.push("Remove", page)
    necrons.settle()
    assert "Haste" not in [rule.name for rule in necrons.session.position.attacker.rules]


def test_the_editor_drops_no_key_that_it_does_not_show(necrons):
    rules = sorted((page.rule for page in pages("drukhari")), key=lambda rule: -len(str(plain(rule))))
    for rule in rules[:2]:
        saved = []
        editor = RuleEditor(necrons.window.worker, necrons.window, rule, "", saved.append)
        for index in range(editor.parts.count()):
            editor.parts.activated.emit(index)
            for place in range(len(editor.form.clause.effects)):
                editor.form.edit_effect(place)
                necrons.push("Apply", dialog())
        editor.parts.activated.emit(0)
        editor.form.fields["reminder"].setText("Mind this")
        necrons.push("Save", editor)
        assert saved == [replace(rule, reminder="Mind this")]


def test_half_typed_shorthand_is_neither_saved_nor_overwritten(necrons):
    necrons.push("Correct", page_of(necrons, "harbinger"))
    editor = dialog()
    editor.shorthand.setPlainText("effects = { critcal_hit = 3 }")
    necrons.push("Save", editor)
    assert 'the nearest known key is "critical_hit"' in editor.error.text()
    assert not editor.form.isEnabled()
    editor.shorthand.setPlainText('to = "led_unit"\neffects = { critical_hit = 3 }')
    necrons.push("Save", editor)
    necrons.settle()
    assert criticals(necrons.session.position) == [3]


def test_detachments_enhancements_and_wargear_are_changed(necrons):
    def field(kind, name):
        return [
            each for each in page.equipment.findChildren(kind) if each.isVisible() and name in each.toolTip()
        ][-1]

    def overlord():
        return necrons.session.position.unit("a-overlord")

    page = page_of(necrons)
    page.tabs.setCurrentIndex(2)
    pick(field(QComboBox, "Overlord"), "Veil of Darkness (20 points)")
    necrons.settle()
    choose(field(Picks, "Resurrection Orb"), "Overlord")
    necrons.settle()
    assert {"Veil of Darkness", "Resurrection Orb"} <= {rule.name for rule in overlord().parts[0].rules}
    assert (overlord().points, overlord().models[0].wargear) == (110, ("Resurrection Orb",))
    for name in ("Annihilation Legion", "Awakened Dynasty"):
        choose(field(Picks, "Detachments"), name)
        necrons.settle()
    player = necrons.session.position.attacker
    assert (
        {rule.detachment for rule in player.rules} == {"", *player.detachments} == {"", "Annihilation Legion"}
    )


def test_the_review_changes_rules_and_remembers_them_once_the_army_is_used(player):
    player.find(ArmyEdits).review(read_army(LIST))
    review = dialog()
    player.push("Rules", review)
    player.settle()
    dialog().rules.search.setText("harbinger")
    dialog().rules.table.currentItem().setCheckState(0, Qt.Unchecked)
    player.settle()
    player.push("Done", dialog())
    assert (gift_in(review.army).off, gift_in(read_army(LIST)).off) == (True, False)
    player.push("Use this army", review)
    player.settle()
    assert (criticals(player.session.position), gift_in(read_army(LIST)).off) == ([], True)


@pytest.fixture
def banner(make_window):
    aura = written(name="Banner", to="friends", among={"within": 6}, effects={"OC": 1, "mark": "inspired"})
    rules = [
        written(
            name="Vow", kind="army", at="formations", until="battle",
            modes=[
                {"name": "Hunt", "to": "enemy", "effects": {"mark": "hunted"}},
                {"name": "Haste", "to": "friends", "effects": {"M": 1}},
            ],
        ),
        written(name="Night", kind="army", when={"ask": "it is dark"}, effects={"ability": "Stealth"}),
        written(name="Dash", kind="stratagem", cp=1, at="selected", until="battle", effects={"M": 2}),
    ]  # fmt: skip
    units = (
        unit("lord", "attacker", (10, 10), parts=[{"name": "Lord", "rules": [aura]}]),
        unit("men", "attacker", (30, 10)),
    )
    return make_window(game(*units, unit("foes", "defender", (30, 40)), attacker={"rules": rules}))


def move_of(player):
    men = player.session.position.unit("men")
    return profile_of(men, men.models[0]).M


def test_choices_before_the_battle_are_stored_once_they_are_whole(banner):
    def boxes(kind):
        banner.settle()
        return [each for each in page.choices.findChildren(kind) if each.isVisible()]

    page, session = page_of(banner), banner.session
    assert page.tabs.tabText(1) == "Before the battle (1 to choose)"
    page.tabs.setCurrentIndex(1)
    choose(boxes(Picks)[0], "Hunt")
    assert session.position.turn.uses == ()
    choose(boxes(Picks)[1], "foes")
    assert marks_of(session.position.unit("foes")) == ("hunted",)
    choose(boxes(Picks)[0], "Haste")
    assert (marks_of(session.position.unit("foes")), move_of(banner)) == ((), 7)
    pick(boxes(QComboBox)[0], "Yes")
    assert session.position.turn.told == (Told("attacker", "it is dark", True),)
    banner.push("Undo", page)
    choose(boxes(Picks)[0], "Haste")
    assert (session.position.turn.uses, session.position.turn.told) == ((), ())


def test_the_inspector_follows_a_drag_into_an_aura(banner):
    banner.session.select_unit("men")
    banner.settle()
    now = banner.find(RulesSection).now
    banner.press((30, 10))
    banner.hover((20, 10))
    assert "Banner" not in now.text()
    banner.hover((15, 10))
    banner.qtbot.waitUntil(lambda: all(each in now.text() for each in ("Banner", "Has +1 OC", "Inspired")))
    banner.release((15, 10))


def test_a_stratagem_is_supposed_and_taken_back_with_one_click_each(banner):
    def tick():
        banner.settle()
        (found,) = (b for b in banner.find(RulesSection).findChildren(QCheckBox) if not b.parent().isHidden())
        return found

    banner.session.select_unit("men")
    tick().click()
    assert (move_of(banner), tick().isChecked(), "1 CP" in banner.reads(banner.find(RulesSection))) == (
        8,
        True,
        True,
    )
    tick().click()
    assert move_of(banner) == 6
    banner.do("undo")
    assert move_of(banner) == 8
