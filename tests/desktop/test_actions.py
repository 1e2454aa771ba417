from collections import defaultdict

import pytest
from PySide6.QtGui import QKeySequence
from PySide6.QtWidgets import QTextBrowser

from desktop.frame.session import MODES
from rules.games import RULESETS
from tests.tables import game, unit


@pytest.fixture
def player(make_window):
    return make_window(game(unit("a", "attacker", (10, 10), name="<b>Bold</b> & co")))


def test_no_two_actions_on_offer_together_share_a_key(player):
    users = defaultdict(list)
    for entry in player.window.table.entries.values():
        for ruleset in entry.where.rulesets or RULESETS:
            for mode in set(entry.where.modes) & set(MODES):
                for key in entry.keys:
                    assert QKeySequence(key).toString(), key
                    users[ruleset, mode, QKeySequence(key).toString()].append(entry.id)
    assert {key: ids for key, ids in users.items() if len(ids) > 1} == {}


def test_the_help_sheet_lists_every_action_that_has_a_key(player):
    player.key("F1")
    sheet = player.window.findChildren(QTextBrowser)[-1].toPlainText()
    assert [e.id for e in player.window.table.entries.values() if e.keys and e.tip not in sheet] == []


def test_the_about_box_gives_the_credits_that_the_data_requires(player):
    player.do("help.about")
    text = " ".join(page.toPlainText() for page in player.window.findChildren(QTextBrowser))
    for owed in ("Powered by 40kdc-data", "https://40kdc.alpacasoft.dev", "CC BY 4.0", "unofficial", "MIT"):
        assert owed in text


def test_a_unit_name_is_shown_as_text(player):
    player.click((10, 10))
    player.settle()
    assert "&lt;b&gt;Bold&lt;/b&gt; &amp; co" in player.reads(player.window.inspector)
