"""One file of each kind, written by the first release. Never make them again: they stand for players' own."""

import json
import shutil
from itertools import pairwise

import pytest

from rules.core.stored import home
from rules.fantasy.data import data
from rules.record.changes import plain
from rules.record.game_file import encode_game
from rules.w40k.catalogue import terrain_parts
from rules.w40k.catalogue.armies import kept_army, read_army
from rules.w40k.catalogue.layouts import layout_terrain, write_layout
from rules.w40k.catalogue.library import library, load_army, write_army
from rules.w40k.engine import engine
from rules.w40k.engine.decisions import Choice, DiceToRoll
from tests.support.tables import SAVED, released, released_bytes


@pytest.fixture
def old_home():
    return shutil.copytree(SAVED / "home", home())


def dropped(old, new, place=""):
    """The places of all that the old JSON has and the new has not."""
    if isinstance(old, dict) and isinstance(new, dict):
        return [each for key in old for each in dropped(old[key], new.get(key, ...), f"{place}.{key}")]
    if isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        return [each for i in range(len(old)) for each in dropped(old[i], new[i], f"{place}[{i}]")]
    return [] if old == new else [place]


def json_of(path):
    return json.loads(path.read_bytes())


@pytest.mark.parametrize("name", ["played", "mid-turn", "recorded", "plan", "fantasy"])
def test_a_game_loses_nothing_when_it_is_opened_and_saved(name):
    saved = json.loads(encode_game(released(name)))
    for feature in saved.get("features", ()):
        feature.setdefault("category", "dense")  # The default, which the release wrote at times.
    assert dropped(json.loads(released_bytes(name)), saved) == []


@pytest.mark.parametrize("name", ["played", "mid-turn"])
def test_the_engine_follows_every_stored_agenda(name):
    game = released(name)
    refereed = [position for position in map(game.position, game.nodes) if position.agenda]
    assert len(refereed) > 60 and all(map(engine.running, refereed))


def test_a_game_saved_in_mid_turn_waits_for_the_same_thing_and_its_dice_do_the_same():
    """A node for each choice and roll, by a unit with every kind of hand-made effect.

    Each node's note says what the release was waiting for there.
    """
    game = released("mid-turn")

    def wounds(position):
        return [(model.wounds_lost, model.destroyed) for unit in position.units for model in unit.models]

    for node, following in pairwise(game.line()[1:]):
        asked = engine.pending(position := game.position(node))
        if isinstance(asked, DiceToRoll):
            assert f"{asked.side}: {asked.count} dice, {asked.title}" == game.nodes[node].note
            after, _ = engine.apply(position, Choice(faces=game.nodes[following].action.rolls[0].faces))
            assert wounds(after) == wounds(game.position(following))
        else:
            assert f"{asked.side}: {asked.prompt}" == game.nodes[node].note


def test_a_saved_army_loses_nothing_and_keeps_its_leader_and_its_hand_made_effect(old_home, tmp_path):
    (path,) = library()
    write_army(load_army(path), again := tmp_path / "again.warmy")
    assert dropped(json_of(path), json_of(again)) == []
    leader, immortals, stand_in = kept_army(path).entries
    assert (leader.joins, stand_in.resolved) == (1, False)
    assert "House rule" in [effect.name for effect in immortals.unit.effects if effect.on]


def test_an_own_layout_loses_nothing(old_home, tmp_path):
    write_layout(layout_terrain("my-club-table"), again := tmp_path / "again.warboard")
    assert dropped(json_of(old_home / "layouts/my-club-table.warboard"), json_of(again)) == []


def test_a_remembered_match_and_a_measured_model_reach_the_next_list(old_home):
    (entry,) = read_army(b"Necrons\n\nTin men (70 Points)\n  5x Immortal\n").entries
    assert entry.unit.parts[0].datasheet == "necrons/immortals"
    assert {(m.base, m.height, m.silhouette) for m in entry.unit.models} == {("40", 2.25, "hull 50x42")}


def test_measured_terrain_loses_nothing_and_reaches_the_event_layouts(old_home, tmp_path):
    terrain_parts.write_measurements(terrain_parts.measurements().values(), again := tmp_path / "again.json")
    assert json_of(again) == json_of(old_home / "terrain-measurements.json")
    terrain = layout_terrain("bm-take-vs-take-01")
    pieces = (*terrain.features, *terrain.floors)
    assert {(p.height, p.estimated) for p in pieces if p.kind == "Ruin AB"} == {(6.5, False), (3.25, False)}


def test_a_players_copy_of_the_fantasy_numbers_is_read(old_home):
    written = json_of(old_home / "fantasy.json")
    (old_home / "fantasy.json").write_text(json.dumps(written | {"troops": written["troops"][:2]}))
    assert plain(data().troops) == written["troops"][:2]
    assert {key: plain(getattr(data().numbers, key)) for key in written["numbers"]} == written["numbers"]
