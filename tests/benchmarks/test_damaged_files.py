"""Thousands of damaged files of every kind. Each is refused by name, or can be used and shown."""

import os
import traceback
from collections import Counter

import pytest

from tests.desktop.conftest import make_window  # noqa: F401
from tests.desktop.test_damaged_files import look_round
from tests.support.games import short_game
from tests.support.users_files import KINDS, damage, use

FIRST, FILES = int(os.environ.get("FIRST_SEED", "0")), int(os.environ.get("FILES", "100"))
SHOWN = 10
"""One in so many goes into the window."""


@pytest.mark.parametrize("name", KINDS)
def test_damaged_files(make_window, monkeypatch, tmp_path, name):  # noqa: F811
    player, tally, faults = make_window(short_game()), Counter(), []
    for seed in range(FIRST, FIRST + FILES):
        monkeypatch.setenv("WARBOARD_HOME", str(tmp_path / str(seed)))
        changes = []
        try:
            use(document := damage(KINDS[name], seed, tally, changes))
            if document and not seed % SHOWN:
                look_round(player, document)
        except Exception:
            faults.append(f"seed {seed}: {changes}\n{traceback.format_exc(-6)}")
    print(f"\n{name}: {dict(tally)}")
    assert not faults, "\n".join(faults)
