import math

import pytest

from rules.core.survey import from_edges, placings, stock
from rules.w40k.catalogue.layouts import layout_terrain
from tests.support.tables import box, table


def test_a_corner_is_measured_from_the_nearer_edges():
    assert from_edges((60, 44), (12.5, 36)) == "L 12.5, B 8"
    assert from_edges((60, 44), (54.75, 0)) == "R 5.25, T 0"


def test_footprints_of_one_area_share_a_letter_and_number_their_corners_on():
    terrain = table(
        areas=[
            {"id": "area-1", "outline": box(10, 10, 16, 14)[::-1], "group": "group-1"},
            {"id": "area-2", "outline": box(16, 10, 20, 14), "group": "group-1"},
        ],
        features=[
            {"id": "wall-1", "outline": box(11, 11, 12, 12), "kind": "Crate"},
            {"id": "wall-2", "outline": box(40, 5, 44, 6)},
        ],
        markers=[{"id": "marker-1", "at": [30, 22]}],
    ).terrain
    assert [(each.letter, each.first, each.corners, each.holds) for each in placings(terrain)] == [
        ("A", 1, ((30, 22),), ()),
        ("B", 1, ((10, 10), (16, 10), (16, 14), (10, 14)), ("Crate",)),
        ("B", 5, ((16, 10), (20, 10), (20, 14), (16, 14)), ()),
        ("C", 1, ((40, 5), (44, 5), (44, 6), (40, 6)), ()),
    ]


@pytest.mark.parametrize("layout", ["bm-assets-vs-assets-01", "bm-take-vs-take-02"])
def test_the_corners_of_ragged_footprints_are_those_of_their_rectangles(layout):
    sizes = {"Large": (7, 11.5), "Small": (4, 6), "Long": (2.5, 10), "Short": (2, 6)}
    found = placings(layout_terrain(layout))
    assert len(found) == 16
    for each in (each for each in found if not each.kind.startswith("Wedge")):
        short, long = sizes[each.kind.split()[0]]
        sides = sorted(map(math.dist, each.corners, each.corners[1:] + each.corners[:1]))
        assert sides == pytest.approx([short, short, long, long], abs=0.1)


def test_pieces_are_counted_together_only_if_they_are_alike():
    def wall(n, length, **keys):
        return {"id": f"wall-{n}", "outline": box(n, 0, n + 1, length), "height": 5, **keys}

    walls = [wall(1, 4), wall(3, 4), wall(5, 6), wall(7, 4, estimated=True)]
    floor = {"id": "wall-5-floor", "outline": box(5, 0, 7, 2), "height": 3}
    found = stock(table(features=walls, floors=[floor]).terrain)
    assert [(each.count, each.size, each.height, each.estimated, each.notes) for each in found] == [
        (2, (4, 1), 5, False, "dense"),
        (1, (6, 1), 5, False, 'dense, floor at 3"'),
        (1, (4, 1), 5, True, "dense"),
    ]
