import itertools
import json
from collections import Counter
from pathlib import Path

import pytest
import shapely
from msgspec.structs import replace
from shapely import affinity

from geometry.shapes import MM
from rules.core.stored import SIDES, InputError, home
from rules.core.terrain import Floor, Terrain, polygon, table_region, whole_areas
from rules.games import load_game
from rules.record.table_file import check_terrain
from rules.w40k.catalogue import terrain_parts
from rules.w40k.catalogue.data import table_data
from rules.w40k.catalogue.layouts import (
    Shelf,
    event_terrains,
    forget_layout,
    import_layout,
    is_for,
    keep_layout,
    layout_terrain,
    layouts,
    personal_layouts,
    write_layout,
)
from rules.w40k.catalogue.missions import dispositions
from rules.w40k.catalogue.terrain_parts import PartSize
from rules.w40k.ruleset import RULESET
from tests.support.tables import box, table, unit

FIRST = "bm-take-vs-take-01"
PRINTED = json.loads(Path(__file__).with_name("printed_layouts.json").read_bytes())
"""From the tracing that docs/credits.md names: a point in each footprint of every marked pair, the ends of
the territory line, points on the footprints' edges, and some objectives."""


def test_the_released_ids_keep_resolving():
    names = ["take", "purge", "disrupt", "recon", "assets"]
    ids = {each.layout for each in layouts()}
    assert len(ids) == 45
    for (a, b), number in itertools.product(itertools.combinations_with_replacement(names, 2), "123"):
        b = "prio" if (a, b) == ("take", "assets") else b
        assert {f"bm-{a}-vs-{b}-0{number}", f"bm-{b}-vs-{a}-0{number}"} & ids


def test_two_dispositions_leave_three_layouts():
    sources = layouts()
    for pair in itertools.product(dispositions(), repeat=2):
        assert sum(is_for(source, pair) for source in sources) == 3


def test_an_unknown_id_names_the_nearest():
    with pytest.raises(InputError, match=f'nearest is "{FIRST}"'):
        layout_terrain("bm-take-v-take-01")


def test_every_layout_has_the_standard_footprints_and_names_its_source():
    for terrain in event_terrains():
        check_terrain(terrain)
        assert Counter(area.kind for area in terrain.areas) == {
            "Large footprint": 4,
            "Wedge footprint": 2,
            "Small footprint": 4,
            "Long strip": 2,
            "Short strip": 4,
        }
        assert sum(area.objective for area in whole_areas(terrain)) in (5, 6)
        assert all(part.estimated for part in (*terrain.features, *terrain.floors))
        assert "1.4.5" in terrain.source.credit
        for side in SIDES:
            homes = [polygon(area.outline) for area in terrain.areas if area.role == "home"]
            assert sum(each.intersects(polygon(terrain.zones.of(side))) for each in homes) == 1


def test_every_wall_and_floor_stands_on_its_own_area():
    for terrain in event_terrains():
        areas = {part.id: area.region for area in whole_areas(terrain) for part in area.parts}
        assert all(table_region(terrain).buffer(0.01).covers(area) for area in areas.values())
        for part in (*terrain.features, *terrain.floors):
            outside = polygon(part.outline) - areas[part.id.split("--")[0]]
            assert outside.area < 0.02, (terrain.source.layout, part.id)


def _area_at(terrain, x, y):
    return min(whole_areas(terrain), key=lambda area: area.region.distance(shapely.Point(x, y)))


def test_footprints_are_joined_and_kept_apart_as_printed():
    assert [sum(len(each[mark]) for each in PRINTED.values()) for mark in ("joined", "apart")] == [103, 116]
    for layout, printed in PRINTED.items():
        terrain = layout_terrain(layout)
        assert len(whole_areas(terrain)) == 16 - len(printed["joined"]), layout
        for mark in ("joined", "apart"):
            for x, y, far_x, far_y in printed[mark]:
                ours = _area_at(terrain, x, y), _area_at(terrain, far_x, far_y)
                twins = _area_at(terrain, 60 - x, 44 - y), _area_at(terrain, 60 - far_x, 44 - far_y)
                for one, other in (ours, twins):
                    assert (one.id == other.id) == (mark == "joined"), (layout, x, y)
                    assert one.region.distance(other.region) < MM, (layout, x, y)


def test_an_area_is_one_piece_without_holes_and_no_other_areas_touch():
    for layout, printed in PRINTED.items():
        regions = [area.region for area in whole_areas(layout_terrain(layout))]
        assert all(each.geom_type == "Polygon" and not each.interiors for each in regions), layout
        near = [(a, b) for a, b in itertools.combinations(regions, 2) if a.dwithin(b, 0.25)]
        assert len(near) == len(printed["apart"]), layout
        assert all((a & b).area < 0.1 for a, b in near), layout


def test_footprints_lie_within_the_tracings_noise_or_the_layout_says_that_they_may_not():
    for layout, printed in PRINTED.items():
        terrain = layout_terrain(layout)
        edges = shapely.MultiLineString([polygon(area.outline).exterior for area in terrain.areas])
        furthest = shapely.distance(edges, shapely.points(printed["edges"])).max()
        doubted = any("from the printed map" in doubt for doubt in terrain.source.doubts)
        assert furthest < (0.6 if doubted else 0.35), layout


def test_printed_objectives_lie_on_ours():
    for layout, printed in PRINTED.items():
        for role, x, y in printed["objectives"]:
            area = _area_at(layout_terrain(layout), x, y)
            assert (area.objective, area.parts[0].role) == (True, role), (layout, x, y)


def test_the_territories_meet_on_the_printed_line_and_hold_their_zones():
    for layout, printed in PRINTED.items():
        terrain = layout_terrain(layout)
        halves = [polygon(terrain.territories.of(side)) for side in SIDES]
        assert shapely.intersection(*halves).equals(shapely.LineString(printed["line"])), layout
        for side, half in zip(SIDES, halves, strict=True):
            assert half.area == 60 * 44 / 2
            assert half.covers(polygon(terrain.zones.of(side)))


def test_both_halves_match_but_for_ragged_edges_unless_the_layout_says_so():
    for terrain in event_terrains():
        areas = shapely.union_all([polygon(area.outline) for area in terrain.areas])
        alike = areas.buffer(0.6, quad_segs=2).covers(affinity.rotate(areas, 180, (30, 22)))
        assert alike or "not the same on both halves" in " ".join(terrain.source.doubts), (
            terrain.source.layout
        )


@pytest.mark.parametrize("spots", [((35, 8.5), (27, 7)), ((25, 35.5), (33, 37))])
def test_a_model_within_one_footprint_sees_across_the_other(spots):
    position = table(*(unit(side, side, at) for side, at in zip(SIDES, spots, strict=True)), layout=FIRST)
    assert [pair["visible"] for pair in RULESET.measure(position).data["pairs"]] == [True, True]


def test_a_gap_within_a_joined_area_is_closed_only_if_it_is_a_seam():
    def region(gap):
        halves = {"a": box(0, 0, 5, 5), "b": box(5 + gap, 0, 10, 5)}
        areas = [{"id": name, "outline": outline, "group": "ruin"} for name, outline in halves.items()]
        return whole_areas(table(areas=areas).terrain)[0].region

    assert (region(0.2) ^ shapely.box(0, 0, 10, 5)).area < 1e-9
    assert region(0.3).area == pytest.approx(50 - 0.3 * 5)


def test_uncorrected_terrain_stands_where_the_library_puts_it():
    for terrain in event_terrains():
        if terrain.source.corrections:
            continue
        ours = {each.id: polygon(each.outline) for each in (*terrain.areas, *terrain.features)}
        for piece in table_data().resolve_terrain(table_data().terrain_layouts.get(terrain.source.layout)):
            theirs = shapely.Polygon([(point["x"], point["y"]) for point in piece["vertices"]])
            assert theirs.buffer(0.02).covers(ours[piece["id"]])
            for point in (point for wall in piece.get("walls", ()) for point in wall["points"]):
                assert ours[piece["id"]].distance(shapely.Point(point["x"], point["y"])) < 0.02


def test_a_measurement_replaces_the_estimate_on_every_copy_and_persists():
    terrain_parts.keep_measurements([PartSize("Tower", 6.5, floor=6)])
    terrain = layout_terrain(FIRST)
    assert [(f.height, f.estimated) for f in terrain.features if f.kind == "Tower"] == [(6.5, False)] * 2
    assert [floor.height for floor in terrain.floors if floor.kind == "Tower"] == [6, 6]
    assert all(f.estimated for f in terrain.features if f.kind != "Tower")


def test_a_bad_measurements_file_names_the_place(tmp_path):
    path = tmp_path / "sizes.json"
    path.write_text(json.dumps({"format": 1, "parts": [{"kind": "Tower", "height": 0}]}))
    with pytest.raises(InputError, match=r"sizes.json: parts\[0\].height"):
        terrain_parts.read_measurements(path)


@pytest.fixture
def club():
    return table(areas=[{"id": "wood", "outline": box(1, 1, 5, 5)}], table=[48, 48]).terrain


def test_a_personal_layout_is_listed_and_can_be_named_in_a_file(club):
    kept = keep_layout(club, "Club: table 3/4")
    assert layouts()[-1].name == "Club: table 3/4"
    assert table(layout="my-club-table-3-4").terrain == kept
    forget_layout(kept.source.layout)
    assert len(layouts()) == 45


def test_importing_an_exported_layout_overwrites_nothing(club, tmp_path):
    kept = keep_layout(club, "Club")
    write_layout(kept, tmp_path / "club.warboard")
    copy = import_layout(tmp_path / "club.warboard")
    assert copy == replace(kept, source=replace(kept.source, layout="my-club-2", name="Club 2"))
    assert load_game(tmp_path / "club.warboard").start.terrain == kept


def test_a_broken_personal_layout_is_reported_and_hides_no_other(club):
    keep_layout(club, "Club")
    (home() / "layouts" / "my-broken.warboard").write_text("{")
    shelf = personal_layouts()
    assert [each.source.name for each in shelf.layouts] == ["Club"]
    assert "my-broken.warboard" in shelf.problems[0]


def test_a_layout_of_floors_alone_can_be_read_once_it_is_kept():
    kept = keep_layout(Terrain(floors=(Floor(((2, 2), (8, 2), (8, 8), (2, 8))),)), "Plateau")
    assert personal_layouts() == Shelf((kept,), ())
