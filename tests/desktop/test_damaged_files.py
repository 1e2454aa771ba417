"""Damaged games, autosaves and settings, in the real window."""

import random
from collections import Counter

import pytest

from desktop.event.desk import EventDesk
from desktop.shell.autosave import Autosave
from rules.core.stored import home
from rules.documents import encode_document
from rules.record.game import Game
from tests.desktop.monkey import contents
from tests.support.games import short_game
from tests.support.mutation import cut_short
from tests.support.users_files import KINDS, damage

SETTINGS = (
    "[General]", "tolerance", "folder", "recent", "export", "geometry", "panel", "my%20name",
    "[play]", "opponent", "level", "roll", "[sight]", "marks",
)  # fmt: skip


def look_round(player, document):
    """Every mode and tab, at the first moment and the last, each with another unit selected."""
    window, session = player.window, player.session
    session.dirty = False
    window.files.replace_game(document)
    if not isinstance(document, Game):
        player.settle()
        window.grab()
        for key in document.planned[:1]:
            player.find(EventDesk).show_cell(key)
    units = [squad.id for squad in session.board.squads] or [None]
    for number, mode in enumerate(("plan", "review", "play")[: 3 if isinstance(document, Game) else 2]):
        session.set_mode(mode)
        session.go_to(session.game.line()[-(number % 2)])
        session.select_unit(units[-number % len(units)])
        for tab in filter(window.panels.isTabVisible, range(window.panels.count())):
            window.panels.setCurrentIndex(tab)
            window.grab()
        player.settle()
    assert window.files.save_to(home() / "saved.warboard")


@pytest.mark.parametrize("name", ["mid-turn", "event"])
def test_a_damaged_file_that_opens_can_be_shown(make_window, name):
    look_round(make_window(short_game(), folded=True), damage(KINDS[name], 2, Counter(), []))


@pytest.mark.parametrize("name", ["plans", "event"])
def test_an_autosave_that_is_cut_short_stays_and_so_does_the_open_game(make_window, name):
    player, dice = make_window(short_game()), random.Random(0)
    (path := home() / "autosave/left.warboard").parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(data := cut_short(KINDS[name].sample(dice), dice))
    player.find(Autosave).offer()
    player.push("Recover")
    player.settle()
    assert "left.warboard: " in player.reads() and path.read_bytes() == data
    assert contents(player.session.game) == contents(short_game())


@pytest.mark.parametrize(
    "note",
    [b'{"name": "\xff', b'{"node": 99, "mode": "play", "recording": true}', rb'{"path": "a\u0000b"}'],
    ids=["cut short", "no such node", "no path"],
)
def test_an_autosave_is_recovered_whatever_its_note_holds(make_window, note):
    player = make_window(Game(short_game().ruleset, short_game().start), folded=True)
    (path := home() / "autosave/left.warboard").parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(encode_document(short_game()))
    path.with_suffix(".json").write_bytes(note)
    player.find(Autosave).offer()
    player.push("Recover")
    assert contents(player.session.game) == contents(short_game())


@pytest.mark.parametrize("value", ["nan", "0,5"])
def test_a_setting_that_makes_no_sense_takes_its_default(make_window, value):
    home().mkdir(exist_ok=True)
    lines = (key if key.startswith("[") else f"{key}={value}" for key in SETTINGS)
    (home() / "settings.ini").write_text("\n".join(lines))
    player = make_window(short_game(), folded=True)
    for action in ("mode.play", "file.export"):
        player.do(action)
    assert player.session.tolerance == 0.25
