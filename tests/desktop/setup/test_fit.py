"""Every dialog fits a 1366 x 768 screen at 150%, less its frame and the task bar."""

from pathlib import Path

from PySide6.QtCore import QSize
from PySide6.QtWidgets import QApplication, QCheckBox, QLabel, QPushButton, QScrollArea

from rules.games import load_game
from rules.w40k.catalogue.armies import sample_army
from rules.w40k.catalogue.library import keep_army

ROOM = QSize(891, 440)
WAYS = [
    ["file.new"],
    ["file.new", "Review"],
    ["table.layout"],
    ["table.measurements"],
    ["table.terrain"],
    ["game.players"],
    ["army.paste"],
    ["army.swap"],
    ["army.add"],
    ["army.edit"],
    ["army.edit", "Shape"],
    ["army.effect"],
    ["army.library"],
    ["army.library", "Earlier"],
    ["army.save_attacker"],
    ["army.measurements"],
    ["army.rules_attacker"],
    ["army.rules_attacker", "Correct"],
    ["army.rules_attacker", "Correct", "▸ Shorthand"],
    ["army.library", "Review"],
    ["army.make"],
    ["army.attach"],
]


def opened(player, way):
    player.do(way[0])
    player.settle()
    for text in way[1:]:
        player.push(text, QApplication.activeModalWidget())
        player.settle()
    dialog = QApplication.activeModalWidget()
    dialog.resize(ROOM.boundedTo(dialog.size()) if dialog.width() < 700 else ROOM)
    QApplication.processEvents()
    return dialog


def clipped(dialog):
    if dialog.size().expandedTo(ROOM) != ROOM:
        yield f"it is {dialog.width()} x {dialog.height()}"
    for area in dialog.findChildren(QScrollArea):
        if area.isVisible() and area.horizontalScrollBar().maximum():
            yield f"it scrolls sideways by {area.horizontalScrollBar().maximum()}"
    for each in (found for kind in (QPushButton, QCheckBox, QLabel) for found in dialog.findChildren(kind)):
        if each.isVisible() and each.text():
            if isinstance(each, QLabel) and each.wordWrap():
                short = each.heightForWidth(each.width()) > each.height()
            else:
                short = each.sizeHint().width() > each.width() or each.sizeHint().height() > each.height()
            if short:
                yield each.text()


def test_no_dialog_clips_its_text_on_a_small_screen(make_window):
    keep_army(sample_army("necrons"))
    player = make_window(load_game(Path("assets/samples/deployment.warboard")))
    player.session.select_unit("a-impulsor")
    faults = {}
    for way in WAYS:
        faults[" > ".join(way)] = list(clipped(opened(player, way)))
        while dialog := QApplication.activeModalWidget():
            dialog.close()
    assert {way: found for way, found in faults.items() if found} == {}
