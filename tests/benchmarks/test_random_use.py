"""Thousands of seeded random actions in the real window, with real background processes for odd seeds."""

import os
import re
import sys
import traceback
from collections import Counter

import pytest

import assets
from rules.documents import document_from, encode_document
from rules.fantasy.ruleset import sample_game
from rules.games import game_from
from rules.w40k.catalogue.armies import read_army
from rules.w40k.catalogue.layouts import layout_terrain
from rules.w40k.event import cores
from rules.w40k.new_game import new_game
from tests.desktop.conftest import make_window  # noqa: F401
from tests.desktop.monkey import LIST, Monkey
from tests.desktop.test_random_use import skirmish
from tests.support.events import EVEN, in_a_row, planned, small_event

FIRST, ACTIONS = int(os.environ.get("FIRST_SEED", "0")), int(os.environ.get("ACTIONS", "500"))


def event():
    return encode_document(planned(small_event(), EVEN, lambda plan: in_a_row(plan, "a-troops", 22)))


def played():
    game = game_from(skirmish())
    game.ruleset.play(game, 1)
    return encode_document(game)


def patrols():
    army = read_army(LIST.encode())
    return encode_document(new_game(layout_terrain("bm-take-vs-take-02"), army, army))


SCENES = {
    "event": (event, ("event.", "file.save", "deploy.keep", "army.edit"), None),
    "plans": (skirmish, ("deploy.", "plan.", "undo"), None),
    "coach": (played, ("mode.review",), "mode.review"),
    "recording": (skirmish, ("record", "correct", "hand."), "record"),
    "rules": (patrols, ("army.rules", "army.e", "undo"), "army.rules_attacker"),
    "exports": (played, ("file.export", "file.copy", "deploy.sheet", "table.map", "file.recover"), None),
    "play": (patrols, ("play.", "mode.play"), "mode.play"),
    "fantasy": (lambda: encode_document(sample_game()), ("fantasy.", "mode."), None),
    "sample": (lambda: assets.read("samples/deployment.warboard"), (), None),
}


@pytest.mark.parametrize("seed", range(FIRST, FIRST + 2))
@pytest.mark.parametrize("scene", SCENES)
def test_random_use_raises_nothing_and_loses_nothing(make_window, monkeypatch, tmp_path, scene, seed):  # noqa: F811
    monkeypatch.setattr(cores, "core_count", lambda: 1)
    make, favoured, first = SCENES[scene]
    player = make_window(game_from(skirmish()), processes=bool(seed % 2))
    player.window.files.replace_game(document_from(file := make()))
    monkey, faults = Monkey(player, f"{scene} {seed}", tmp_path, monkeypatch, [file], favoured, True), []

    def tell(_, error, __):
        """At once, in case the process does not live to the end."""
        faults.append(repr(error))
        print(monkey.did[-12:], *traceback.format_exception(error), sep="\n", flush=True)

    monkeypatch.setattr(sys, "excepthook", tell)
    if first:
        player.do(first)
    while len(monkey.did) < ACTIONS:
        monkey.step()
    kinds = Counter(re.sub(r"use \w+ of |:.*|\d.*", "", each)[:24] for each in monkey.did if " (" not in each)
    print(f"\n{scene}: {len(monkey.did)} actions, of {len(kinds)} kinds: {dict(kinds)}")
    assert not faults
    assert monkey.nothing_is_lost()
