"""A small army with something for each role, facing guns across a table with a ruin in front of its zone."""

from functools import cache
from itertools import combinations

import pytest
import shapely
from msgspec.structs import replace

from geometry.distance import gap
from rules.core.stored import InputError
from rules.games import game_from
from rules.record.game_file import encode_game
from rules.w40k.analysis.deployment.aims import FINGER, Aims
from rules.w40k.analysis.deployment.checklist import checklist
from rules.w40k.analysis.deployment.ground import is_legal
from rules.w40k.analysis.deployment.lanes import boxed_in
from rules.w40k.analysis.deployment.reasons import reasons
from rules.w40k.analysis.deployment.roles import drop_order, holds_home, possible_roles, roles, with_role
from rules.w40k.analysis.deployment.suggestion import suggest, suggestions
from rules.w40k.engine.phases.muster import reserves_violations
from tests.support.hosts import gun
from tests.support.tables import box, game, table, unit

TABLE = {
    "table": [44, 44],
    "zones": {"attacker": box(0, 32, 44, 44), "defender": box(0, 0, 44, 6)},
    "areas": [
        {"id": "ruin", "category": "dense", "outline": box(2, 27, 20, 31)},
        {"id": "home", "category": "dense", "objective": True, "outline": box(6, 35, 14, 41)},
    ],
    "markers": [{"id": "prize", "at": [36, 20]}],
}
BLADE = {"name": "Blade", "A": 4, "skill": 3, "S": 5, "AP": -2}
TANK = {"base": "hull 120x80", "keywords": ["Vehicle"], "profile": {"M": 10, "T": 10, "Sv": 3, "W": 12}}


def squad(id, x, y, points, **keys):
    spots = [(x + 1.5 * n, y) for n in range(3)]
    return unit(id, "attacker", *spots, points=points, keywords=["Infantry"], provisional=True, **keys)


def enemy(**keys):
    return unit(
        "guns", "defender", (22, 3), weapons=[gun(60, A=12, skill=2, S=8, AP=-3, D=2)], points=300, **keys
    )


def army():
    return [
        squad("clerks", 22, 34, 30),
        squad("pickets", 28, 34, 40),
        squad("swords", 34, 34, 200, weapons=[BLADE]),
        squad("snipers", 22, 38, 100, weapons=[gun(36, D=2)]),
        squad("sneaks", 28, 38, 60, abilities=["Infiltrators"]),
        unit("carrier", "attacker", (38, 40), points=300, capacity={"space": 3}, provisional=True, **TANK),
    ]


DROPPERS = unit("droppers", "defender", (5, 3), points=200, abilities=["Deep Strike"], place="reserves")
START = table(enemy(), DROPPERS, *army(), **TABLE)


@cache
def suggested(formations):
    return suggest(START, "attacker", Aims(formations=formations))


def test_roles_come_from_the_datasheet_and_the_table():
    assert roles(START, "attacker") == {
        "clerks": "hold_home",
        "pickets": "screen",
        "swords": "stage",
        "snipers": "shoot",
        "sneaks": "infiltrate",
        "carrier": "stage",
    }
    assert roles(table(enemy(), *army(), **TABLE), "attacker")["pickets"] == "stage"
    assert drop_order(START, "attacker") == ["sneaks", "clerks", "pickets", "swords", "carrier", "snipers"]
    assert {"ride", "infiltrate"} & set(possible_roles(START, START.unit("swords"))) == {"ride"}


def test_a_players_role_is_saved_and_frees_the_unit_that_had_it():
    played = game(enemy(), *army()[:2], squad("swords", 34, 34, 200, role="hold_home"), **TABLE)
    given = roles(game_from(encode_game(played)).start, "attacker")
    assert (given["swords"], given["clerks"]) == ("hold_home", "stage")
    with pytest.raises(InputError, match=r"units\[0\]\.role"):
        table(squad("swords", 34, 34, 200, role="dance"))


def test_a_suggestion_holds_home_infiltrates_and_can_be_put_on_a_table():
    found = suggested(False).position
    mine = found.on_table("attacker")
    assert len(mine) == 6 and all(is_legal(found, each.id) for each in mine)
    assert holds_home(found, "attacker") and not holds_home(START, "attacker")
    assert all(model.at[1] < 32 for model in found.unit("sneaks").models)
    assert boxed_in(found, "attacker") == []
    bases = [model.footprint for each in mine for model in each.models]
    assert min(gap(*pair) for pair in combinations(bases, 2)) >= FINGER
    hulls = [shapely.union_all([m.footprint.grown() for m in each.models]).convex_hull for each in mine]
    assert not any(a.intersects(b) for a, b in combinations(hulls, 2))
    assert suggest(START, "attacker", Aims()).position == found


def test_a_screen_denies_ground_that_the_holder_does_not():
    quiet = table(DROPPERS, *army(), **TABLE)
    found = suggest(quiet, "attacker", Aims()).position
    assert (
        min(
            gap(a.footprint, b.footprint)
            for a in found.unit("pickets").models
            for b in found.unit("clerks").models
        )
        > 8
    )


def test_transports_are_filled_only_when_asked():
    assert suggested(False).position.unit("swords").place == "table"
    found = suggested(True)
    assert found.position.unit("swords").aboard == "carrier"
    lines = reasons(found.position, found.after)
    assert lines["swords"] == "Rides in carrier."
    assert lines["carrier"].startswith("Carries swords, ") and lines["clerks"].startswith("Holds home.")


def test_what_cannot_be_hidden_is_held_back_within_the_limit():
    open_ground = {**TABLE, "areas": []}
    units = [squad(f"fliers-{n}", 2 + 6 * n, 34, 100, abilities=["Deep Strike"]) for n in range(4)]
    start = table(enemy(), *units, **open_ground)
    found = suggest(start, "attacker", Aims(boldness=0, formations=True)).position
    assert [each.place for each in found.army("attacker")].count("reserves") == 1
    small = replace(start, attacker=replace(start.attacker, points_limit=150))
    found = suggest(small, "attacker", Aims(boldness=0, formations=True)).position
    assert len(found.on_table("attacker")) == 4 and not reserves_violations(found, "attacker")


@pytest.mark.parametrize(("move", "held"), [(5, 0), (10, 1)])
def test_a_slow_unit_with_no_guns_is_not_left_to_walk_on(move, held):
    units = [squad(f"swords-{n}", 2 + 6 * n, 34, 100, weapons=[BLADE], profile={"M": move}) for n in range(4)]
    start = table(enemy(), *units, **{**TABLE, "areas": []})
    found = suggest(start, "attacker", Aims(boldness=0, formations=True)).position
    assert [each.place for each in found.army("attacker")].count("reserves") == held


def test_roles_move_units_into_and_out_of_reserves_and_an_impossible_one_is_refused():
    start = START.with_units(replace(START.unit("pickets"), place="reserves", role="stage"))
    found = suggest(with_role(start, start.unit("snipers"), "reserve"), "attacker", Aims(formations=True))
    assert [found.position.unit(each).place for each in ("pickets", "snipers")] == ["table", "reserves"]
    two = START.with_units(*(replace(START.unit(each), role="ride") for each in ("swords", "snipers")))
    with pytest.raises(InputError, match="snipers is to ride, but no transport has room"):
        suggest(two, "attacker", Aims(formations=True))


def test_three_plans_differ_and_each_is_drafted_first():
    drafts = []
    plans = suggestions(START, "attacker", Aims(), progress=lambda _, best=None: best and drafts.append(best))
    assert (
        [each.name for each in plans]
        == [each.name for each in drafts[:3]]
        == ["Cautious", "Balanced", "Bold"]
    )
    assert all(is_legal(each.position, unit.id) for each in drafts for unit in START.units)
    assert len({each.position.units for each in plans}) == 3
    cautious, _, bold = (each.after for each in plans)
    assert cautious.exposed < bold.exposed


def test_gunners_take_an_upper_floor_that_costs_them_no_safety():
    tower = {**TABLE, "zones": {**TABLE["zones"], "attacker": box(4, 33, 12, 39)}}
    tower["floors"] = [{"outline": box(4, 33, 12, 39), "height": 3}]
    found = suggest(table(enemy(), army()[3], **tower), "attacker", Aims()).position
    assert is_legal(found, "snipers") and [m.elevation for m in found.unit("snipers").models] == [3, 3, 3]


@pytest.mark.parametrize(("y", "boxed"), [(37.5, ["tank"]), (33.0, [])])
def test_a_tank_between_walls_is_boxed_in_by_troops_in_its_lane(y, boxed):
    # It is 4.72" long and needs 4", so its lane ends at y = 41 - 2.36 - 4 = 34.64.
    walls = [{"id": f"wall{x}", "outline": box(x, 30, x + 1, 44)} for x in (7, 12)]
    tank = unit("tank", "attacker", {"at": [10, 41], "facing": 270}, **TANK)
    position = table(tank, unit("troop", "attacker", (10, y)), **TABLE, features=walls)
    assert boxed_in(position, "attacker") == boxed
    told = reasons(position, checklist(position, "attacker", Aims()))["tank"]
    assert ("no lane out" in told) == bool(boxed)
