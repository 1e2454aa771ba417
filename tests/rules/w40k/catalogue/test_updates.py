"""The saved games were all written by the first release, on Take vs Take 01.

In the plan, the towers were measured, and the second Allarus were given another base, T and launcher by hand.
"""

import json
import re

import pytest
import shapely
from msgspec.structs import replace

import assets
from rules.games import game_from
from rules.record.game_file import encode_game
from rules.record.node import ROOT, Action
from rules.w40k.analysis.computer.play import computer
from rules.w40k.catalogue.armies import SAMPLES, sample_army
from rules.w40k.catalogue.layouts import layout_terrain
from rules.w40k.catalogue.updates import outdated, updated
from rules.w40k.engine import driver
from rules.w40k.new_game import new_game
from rules.w40k.rulings.regions import places
from tests.support.tables import box, game, released, unit

LAYOUT = "bm-take-vs-take-01"
ALLARUS, CTAN = "a-allarus-custodians", "d-ctan-shard-of-the-nightbringer"


def update_of(old):
    return updated(old, old.end)


@pytest.fixture
def plan():
    return released("plan")


@pytest.mark.parametrize("name", ["plan", "played", "recorded"])
def test_an_update_keeps_every_node_and_all_that_befell_each_model(name):
    def story(game):
        for at in game.walk():
            position = game.position(at)
            models = [(m.id, m.pose, m.wounds_lost, m.destroyed) for u in position.units for m in u.models]
            yield (
                replace(game.nodes[at], changes={}),
                models,
                position.turn,
                position.agenda,
                game.dice_seed(at),
            )

    old = released(name)
    new = game_from(encode_game(update_of(old).game))
    assert list(story(new)) == list(story(old))
    assert (new.title, new.seed, new.pins) == (old.title, old.seed, old.pins)
    assert new.position(new.end).terrain.areas == layout_terrain(LAYOUT).areas
    assert encode_game(old) == encode_game(released(name))
    assert (outdated(new, new.end), update_of(new)) == (set(), None)


def test_an_updated_battle_plays_on():
    new = update_of(released("played")).game
    turn = new.position(new.end).turn
    both = computer({"attacker": "easy", "defender": "easy"})
    end = driver.run_on(new, new.end, player=both, until=lambda position: position.turn.side != turn.side)
    assert new.position(end).turn.side != turn.side


def test_it_says_what_differs(plan):
    update = update_of(plan)
    layout = " ".join(update.layouts["Take vs Take 01"])
    assert layout.count("are one area") == 2
    assert re.search(r'The footprint of ruin [A-Z] was up to 1.0" out', layout)
    assert "territories" in layout
    assert "base 40 → 90 mm" in update.units["C’tan Shard of the Nightbringer (Dynasty)"][0]
    assert "Plasmancer (Dynasty)" not in update.units


def test_datasheets_are_corrected_at_every_node_and_priced_by_copy(plan):
    new = update_of(plan).game
    for position in map(new.position, new.walk()):
        allarus = position.unit(ALLARUS)
        assert [(m.profile.T, m.profile.W) for m in allarus.models] == [(8, 6)] * 2
        assert [(w.melee, w.S) for w in allarus.models[0].weapons] == [(False, 5), (False, 5), (True, 8)]
        assert (allarus.points, position.unit(CTAN).points) == (180, 333)
        assert position.unit(CTAN).models[0].base == "90"


def test_a_stand_in_becomes_its_new_datasheet(plan):
    talons = update_of(plan).game.start.unit("a-aquilon-terminators-with-solarite-power-talons")
    assert not talons.parts[0].stand_in
    for model in talons.models:
        assert (model.base, model.profile.T) == ("50", 8)
        assert [weapon.name for weapon in model.weapons] == ["Lastrum Storm Bolter", "Solarite Power Talon"]


def _as_saved(datasheet, name, faction, **keys):
    saved = unit(
        "u", "attacker", {"at": [5, 5], "name": name}, parts=[{"name": name, "datasheet": datasheet}], **keys
    )
    return game(saved, attacker={"faction": faction})


def test_another_armys_datasheet_gives_way_to_the_armys_own():
    update = update_of(_as_saved("chaos-space-marines/defiler", "Defiler", "Emperor’s Children"))
    assert update.game.start.unit("u").parts[0].datasheet == "emperors-children/defiler"


def test_a_weapon_that_has_left_the_datasheet_gives_way_to_its_successor():
    old = {"name": "Close combat weapon", "A": 2, "skill": 3, "S": 3}
    saved = _as_saved("adeptus-custodes/prosecutors", "Prosecutor", "Adeptus Custodes", weapons=[old])
    (weapon,) = update_of(saved).game.start.unit("u").models[0].weapons
    assert weapon.melee and weapon.name != old["name"]


def test_what_the_player_edited_or_measured_stays(plan):
    position = update_of(plan).game.position(plan.end)
    model = position.unit(f"{ALLARUS}-2").models[0]
    assert (model.base, model.profile.T, model.profile.W) == ("50", 9, 4)
    assert [weapon.S for weapon in model.weapons] == [13, 5, 8]
    assert [f.height for f in position.terrain.features if f.kind == "Tower"] == [6.5, 6.5]
    assert [floor.height for floor in position.terrain.floors if floor.kind == "Tower"] == [6, 6]


def test_an_old_value_set_again_after_an_update_is_the_players_own(plan):
    new = update_of(plan).game
    position = new.position(new.end)
    small = position.unit(CTAN).with_models(lambda model: replace(model, base="40"))
    new.play(new.end, Action("edit", "Edit"), position.with_units(small))
    assert update_of(new) is None


def test_it_names_the_plans_in_which_models_now_stand_illegally(plan):
    """In Tight the two stand 1.6" apart, and a 90 mm and a 32 mm base need 2.4"."""
    named = [line.split(":")[0] for line in update_of(plan).illegal]
    assert [name for name in named if name.startswith(("C’tan", "Plasmancer"))] == [
        "C’tan Shard of the Nightbringer in Tight",
        "Plasmancer in Tight",
    ]


def test_a_plan_with_its_own_terrain_is_corrected_too(plan):
    old, loose = plan.start.terrain, plan.end
    plan.set_terrain(layout_terrain("bm-take-vs-take-02"))
    assert plan.position(loose).terrain == old
    new = update_of(plan).game
    assert new.start.terrain == plan.start.terrain
    assert new.position(loose).terrain.areas == layout_terrain(LAYOUT).areas


def test_a_marker_on_a_footprint_is_on_the_area_that_it_has_joined():
    old = released("recorded")
    was, now = old.position(old.end), update_of(old).game.position(old.end)
    before, after = (places(each.terrain)[each.missions.tags[0].on].region for each in (was, now))
    assert after.contains(shapely.centroid(before))
    assert after.area > before.area + 10


def test_edited_terrain_is_the_players_own(plan):
    moved = json.loads(encode_game(plan))
    moved["features"][0]["outline"] = box(1, 1, 2, 2)
    plan_with = game_from(json.dumps(moved).encode())
    update = update_of(plan_with)
    assert (update.layouts, update.game.start.terrain) == ({}, plan_with.start.terrain)


def test_nothing_is_looked_up_for_new_games_and_tables_of_the_players_own(plan):
    source = plan.start.terrain.source
    tables = [game(unit("a", "attacker", (5, 5)), layout=LAYOUT), game(unit("a", "attacker", (5, 5)))]
    tables += [
        new_game(replace(plan.start.terrain, source=replace(source, layout=own)), None, None)
        for own in ("", "my-club")
    ]
    tables.append(new_game(layout_terrain(LAYOUT), sample_army(SAMPLES[0]), None))
    for table in tables:
        assert (outdated(table, ROOT), update_of(table)) == (set(), None)


@pytest.mark.parametrize("name", ["deployment", "annotated"])
def test_the_samples_need_no_update(name):
    sample = game_from(assets.read(f"samples/{name}.warboard"))
    assert outdated(sample, sample.end) == set()
