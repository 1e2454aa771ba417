"""What only the standalone application does. tests/benchmarks/test_bundle.py runs a built one."""

import configparser
import json
import sys
from pathlib import Path

import pytest

from desktop.bundle import file_type
from rules.games import save_game
from rules.record.node import ROOT
from rules.w40k.engine import driver
from tests.desktop.test_cli import in_a_process
from tests.support.games import skirmish


@pytest.mark.skipif(sys.platform != "linux", reason="other systems have no desktop entries")
def test_the_desktop_entry_follows_the_program_and_quotes_its_path(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path))
    file_type.register(Path("/old/warboard"))
    file_type.register(Path("/my games/100% $/warboard"))
    entry = configparser.ConfigParser(interpolation=None)
    entry.read(tmp_path / "applications/warboard.desktop", encoding="utf-8")
    assert entry["Desktop Entry"]["Exec"] == r'"/my games/100%% \\$/warboard" %f'
    kinds = (tmp_path / "mime/packages/warboard.xml").read_text(encoding="utf-8")
    assert entry["Desktop Entry"]["MimeType"].rstrip(";") in kinds and "*.warboard" in kinds


WATCHED = """
import os
from PySide6.QtCore import QTimer
from PySide6.QtGui import QFileOpenEvent
from PySide6.QtWidgets import QApplication, QLabel
from desktop import features
def furnish(window, furnish=features.furnish):
    {early}
    furnish(window)
    def tell():
        print(window.files.name, *(each.text() for each in window.banner.findChildren(QLabel)), flush=True)
        window.worker.close()
        os._exit(0)
    QTimer.singleShot(0, tell)
features.furnish = furnish
"""


def test_a_file_that_macos_hands_over_while_starting_is_opened(tmp_path):
    (path := tmp_path / "Round two.warboard").write_text(json.dumps({"format": 1}))
    early = f"QApplication.sendEvent(QApplication.instance(), QFileOpenEvent({str(path)!r}))"
    ended = in_a_process(WATCHED.format(early=early) + "main([])", QT_QPA_PLATFORM="offscreen")
    assert ended.stdout.startswith("Round two")


def test_a_battle_under_way_that_is_double_clicked_opens_in_play(tmp_path):
    driver.begin(battle := skirmish(), ROOT)
    save_game(battle, path := tmp_path / "battle.warboard")
    early = "window.started.connect(lambda: print(window.session.mode))"
    ended = in_a_process(WATCHED.format(early=early) + f"main([{str(path)!r}])", QT_QPA_PLATFORM="offscreen")
    assert ended.stdout.split()[:2] == ["play", "battle"]


def test_a_broken_file_that_is_double_clicked_is_explained_in_the_window(tmp_path):
    (path := tmp_path / "bad.warboard").write_text('{"format": 1,\n "units": [}')
    frozen = f"sys.frozen = True\nmain([{str(path)!r}])"
    ended = in_a_process(WATCHED.format(early="del sys.frozen") + frozen, QT_QPA_PLATFORM="offscreen")
    assert "line 2" in ended.stdout and not ended.stdout.startswith("bad")
