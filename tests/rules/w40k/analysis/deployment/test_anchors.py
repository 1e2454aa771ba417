import math
import random
import re

import pytest
import shapely
from msgspec.structs import replace

from rules.core.landmarks import landmarks
from rules.core.pieces import Pose
from rules.w40k.analysis.deployment.anchors import Seat, anchor_of, corners_of, seat_of, spoken, the_rest
from rules.w40k.catalogue.layouts import event_terrains
from rules.w40k.state.units import Part
from tests.support.tables import box, table, unit

RUIN = {"areas": [{"id": "area-1", "outline": box(20, 30, 30, 36)}]}
AXES = {
    "bottom": ((1, 0), (0, -1)),
    "top": ((-1, 0), (0, 1)),
    "left": ((0, 1), (1, 0)),
    "right": ((0, -1), (-1, 0)),
}
"""The right hand and the way forward of a player at each edge, on a table whose y runs down."""


def told(position, edge="bottom", hiding=False):
    anchor = anchor_of(position, Seat(edge), position.units[0], hiding)
    return str(anchor), the_rest(position.terrain, Seat(edge), position.units[0], anchor)


def rebuilt(terrain, edge, words):
    """A base's centre and its facing, from the printed words and the terrain alone."""
    (rx, ry), (fx, fy) = AXES[edge]
    name, part, corner, steps = re.fullmatch(
        r"(.+?)( footprint| tall walls)?, (.+) corner: (.+)", words
    ).groups()
    points = box(0, 0, *terrain.table)
    if part:
        (region,) = (mark.region for mark in landmarks(terrain) if mark.name.lower() == name.lower())
        tall = (f.outline for f in terrain.features if f.category == "dense" and f.kind.startswith("Ruin"))
        points = [
            p for wall in tall if region.contains(shapely.Polygon(wall).point_on_surface()) for p in wall
        ]
        points = shapely.get_coordinates(region).tolist() if part == " footprint" else points
    right, forward = ("right" in corner) - ("left" in corner), ("far" in corner) - ("near" in corner)
    x, y = max(points, key=lambda p: right * (p[0] * rx + p[1] * ry) + forward * (p[0] * fx + p[1] * fy))
    ways = {"right": (rx, ry), "left": (-rx, -ry), "forward": (fx, fy), "back": (-fx, -fy)}
    for whole, half, way in re.findall(r'(\d*)([¼½¾]?)" (right|left|forward|back)', steps):
        far = int(whole or 0) + {"": 0, "¼": 0.25, "½": 0.5, "¾": 0.75}[half]
        x, y = x + far * ways[way][0], y + far * ways[way][1]
    turn = re.search(r"turned (\d+)° (\w+)", steps)
    angle = int(turn[1]) * (1 if turn[2] == "right" else -1) if turn else 90 * ("side-on" in steps)
    return (x, y), math.degrees(math.atan2(fy, fx)) + angle


@pytest.mark.parametrize(
    ("edge", "words"),
    [
        ("bottom", 'near left corner: 1" right, 2½" back'),
        ("top", 'far right corner: 1" left, 2½" forward'),
        ("left", 'near right corner: 2½" right, 1" forward'),
        ("right", 'far left corner: 2½" left, 1" back'),
    ],
)
def test_left_and_forward_are_those_of_the_player_at_that_edge(edge, words):
    position = table(unit("a", "attacker", (21.1, 38.4)), **RUIN)
    assert told(position, edge) == (f"Area A footprint, {words}", "")


@pytest.mark.parametrize(
    ("zone", "edge"),
    [
        (box(0, 32, 60, 44), "bottom"),
        (box(0, 0, 18, 44), "left"),
        (box(30, 0, 60, 22), "top"),
        ([[60, 44], [30, 0], [60, 0]], "right"),
    ],
)
def test_a_player_stands_at_the_edge_that_most_of_their_zone_lies_along(zone, edge):
    assert seat_of(table(zones={"attacker": zone}).terrain, "attacker") == Seat(edge)


def test_a_corner_is_named_only_where_the_name_fits_no_other():
    def named(outline):
        terrain = table(areas=[{"id": "area-1", "outline": outline}]).terrain
        return {each.which for each in corners_of(terrain, Seat("bottom")) if each.part}

    assert named(box(20, 30, 30, 36)) == {"far left", "far right", "near left", "near right"}
    assert named([[20, 20], [25, 25], [20, 30], [15, 25]]) == {"leftmost", "rightmost", "farthest", "nearest"}
    ell = [[20, 20], [28, 20], [28, 24], [27.5, 24], [27.5, 20.5], [20, 20.5]]
    assert {"far left", "far right", "near right"} <= named(ell)
    assert "near left" not in named(ell)
    assert not named([[20 + 5 * math.cos(n / 10), 20 + 5 * math.sin(n / 10)] for n in range(62)])


def test_a_bare_table_is_measured_from_its_corner_with_floor_and_facing():
    position = table(
        unit("a", "attacker", {"at": [55, 40], "facing": 300, "elevation": 3}, base="hull 127x76")
    )
    words = 'Table, near right corner: 5" left, 4" forward, on the 3" floor, turned 30° right'
    assert told(position)[0] == words


def test_the_rest_of_a_unit_is_told_from_its_anchor_with_its_leader_and_floors():
    spots = (21, 38), (23, 38), {"at": [25, 40], "elevation": 3}, {"at": [22.5, 41], "name": "Captain"}
    position = table(unit("a", "attacker", *spots), **RUIN, zones={"attacker": box(0, 37.2, 60, 44)})
    squad = position.units[0]
    led = replace(squad, parts=(Part("Squad"), Part("Captain", "leader")))
    position = position.with_units(led.with_models(lambda m: replace(m, part=int(m.name == "Captain"))))
    assert told(position) == (
        'Area A footprint, near left corner: 1" right, 2" back',
        'Captain 1½" right, 3" back; 2 more out to 4" right, 2" back; 1 of them on the 3" floor; '
        "up to the zone's line, not over",
    )


def test_lengths_are_spoken_in_fractions():
    assert [spoken(each) for each in (0, 0.5, -1, 2.5, 2.75)] == ['0"', '½"', '1"', '2½"', '2¾"']


def misses(terrains, count, hiding=False):
    """The errors in place and facing of seeded hulls that are set up from the words."""
    draw, hull = random.Random(18), table(unit("a", "attacker", (5, 5), base="hull 100x60"))
    for terrain in terrains:
        for side in ("attacker", "defender"):
            seat = seat_of(terrain, side)
            for _ in range(count):
                pose = Pose((draw.uniform(2, 58), draw.uniform(2, 42)), draw.uniform(0, 360))
                position = replace(hull, terrain=terrain).placed({hull.units[0].models[0].id: pose})
                at, facing = rebuilt(terrain, seat.edge, told(position, seat.edge, hiding)[0])
                yield math.dist(at, pose.at), abs((facing - pose.facing + 90) % 180 - 90)


def test_the_printed_words_put_a_model_back_within_the_rounding_on_the_event_layouts():
    apart, turned = zip(*misses(event_terrains()[::4], 8), strict=True)
    assert max(apart) <= math.hypot(0.25, 0.25)
    assert max(turned) <= 2.5


def test_a_unit_that_is_hiding_is_put_back_within_the_table_tolerance():
    assert max(apart for apart, _ in misses(event_terrains()[::4], 4, hiding=True)) <= 0.25
