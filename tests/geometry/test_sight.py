"""Sight between prisms, on seeded random scenes and on awkward ones."""

import random
from types import SimpleNamespace

import numpy as np
import pytest
import shapely
from msgspec.structs import replace
from shapely import affinity

from geometry.shapes import MM, Footprint, Shape, turned
from geometry.sight import queries
from geometry.sight.corridor import gather
from geometry.sight.packed import BLOCKED, CLEAR, DOUBTFUL, body_at
from geometry.sight.queries import line_of
from geometry.sight.scene import EVERY_KIND, Blocker, Prism, Prisms, Scene
from geometry.sight.search import try_beams
from tests.geometry.plain_sight import plain_sights
from tests.geometry.sight_scenes import are_clear, hull, is_clear, random_scene, sampling_sees, surface

pytestmark = pytest.mark.usefixtures("kernels")
ONE_PAIR = np.array([(0, 1)])


def sight(scene, a, b):
    prisms = Prisms.of((a, b))
    (found,), (ends,) = queries.sights(scene, prisms, ONE_PAIR)
    if found == CLEAR:
        return SimpleNamespace(line=line_of(ends), blocker=None, doubtful=False)
    blocker = queries.blockers(scene, prisms, ONE_PAIR)[0]
    return SimpleNamespace(line=None, blocker=blocker, doubtful=found == DOUBTFUL)


def fully_visible(scene, observer, target):
    return (
        queries.first_in_full_view(scene, Prisms.of((observer, target)), ONE_PAIR, ONE_PAIR[:, 0], 1)[0] >= 0
    )


@pytest.fixture(scope="module", params=[False, True], ids=["plan", "heights"])
def scenes(request):
    made = (random_scene(random.Random(seed), request.param) for seed in range(150))
    return [
        (a, b, blockers, Scene(blockers, MM)) for a, b, blockers in made if not hull(a).intersects(hull(b))
    ]


def post(x, y, height=1.5, low=0.0, size=1.0):
    return Prism(Footprint(Shape.round(size), (x, y)), low, low + height)


def test_the_scenes_hold_both_answers_in_number(scenes):
    seen = [sight(scene, a, b).line is not None for a, b, _, scene in scenes]
    assert min(sum(seen), len(seen) - sum(seen)) >= 20


def test_beams_alone_never_block_a_pair_that_has_a_clear_line():
    rng, clear = random.Random(3), 0
    for _ in range(60):
        # The tip of a finely toothed area reaches over the line between the centres.
        tip = rng.uniform(-0.2, 0.4)
        teeth = [(10 + x / 8, abs(x) / 8 - tip + rng.uniform(0, 0.05)) for x in range(-24, 25)]
        scene = Scene([Blocker(shapely.Polygon([*teeth, (13, 6), (7, 6)]))], MM)
        a, b = post(0, 0), post(rng.uniform(16, 24), 0, size=rng.uniform(1, 4))
        if sight(scene, a, b).line:
            prisms, clear = Prisms.of((a, b)), clear + 1
            field, bodies = queries.field_of(scene, prisms), [body_at(prisms.bodies, i, 0, 0) for i in (0, 1)]
            assert try_beams(field, gather(field, *bodies, EVERY_KIND), *bodies, 64) != BLOCKED
    assert clear > 40


def test_sight_is_symmetric(scenes):
    for a, b, _, scene in scenes:
        there, back = sight(scene, a, b).line, sight(scene, b, a).line
        assert there == (back and back[::-1])


def test_every_returned_line_is_clear(scenes):
    for a, b, blockers, scene in scenes:
        line = sight(scene, a, b).line
        assert line is None or is_clear(line, a, b, blockers)


def test_dense_sampling_finds_no_line_that_was_missed(scenes):
    for a, b, blockers, scene in scenes:
        found = sight(scene, a, b)
        if found.line is None:
            assert found.blocker is not None
            assert not sampling_sees(a, b, blockers, *((24, 3) if a.high != b.high else (60, 1)))


def test_the_kernel_agrees_with_the_shapely_ruling(scenes):
    for a, b, blockers, scene in scenes:
        found, ends = plain_sights(scene, Prisms.of((a, b)), ONE_PAIR, EVERY_KIND)
        assert (found[0] == CLEAR) == (sight(scene, a, b).line is not None)
        assert found[0] != CLEAR or is_clear(line_of(ends[0]), a, b, blockers)


def test_sight_survives_turning_the_scene(scenes):
    def about(prism):
        outline = prism.outline
        return replace(prism, outline=Footprint(outline.shape, turned(outline.at, 37), outline.facing + 37))

    for a, b, blockers, scene in scenes:
        moved = Scene([replace(e, region=affinity.rotate(e.region, 37, (0, 0))) for e in blockers], MM)
        assert bool(sight(moved, about(a), about(b)).line) == bool(sight(scene, a, b).line)


def test_full_visibility_agrees_with_sampling(scenes):
    """Sampled with room to spare each way, so that only a clear-cut difference fails."""

    def each_point_seen(a, b, blockers, room):
        body = hull(b).buffer(-MM, join_style="mitre")
        ring = shapely.get_coordinates(shapely.segmentize(body.exterior, 0.1))[:-1]
        eye = np.array(hull(a).centroid.coords[0])
        outwards = (np.roll(ring, -1, axis=0) - np.roll(ring, 1, axis=0))[:, ::-1] * (1, -1)
        outwards *= 1 if body.exterior.is_ccw else -1
        facing = ring[((eye - ring) * outwards).sum(axis=1) > 0][::3]
        points = np.array([(x, y, z) for x, y in facing for z in np.linspace(b.low + MM, b.high - MM, 3)])
        eyes = surface(a, 16, 3)
        clear = are_clear(
            np.tile(eyes, (len(points), 1)), np.repeat(points, len(eyes), axis=0), blockers, room
        )
        return clear.reshape(len(points), -1).any(axis=1).all()

    answers = []
    for a, b, blockers, scene in scenes[:45]:
        answers.append(fully_visible(scene, a, b))
        if answers[-1]:
            thinner = [
                Blocker(e.region.buffer(-0.15), e.low + 0.2, e.high - 0.2) for e in blockers if e.low < e.high
            ]
            assert each_point_seen(a, b, [e for e in thinner if not e.region.is_empty], 0.0)
        else:
            assert not each_point_seen(a, b, [replace(e, high=e.high + 0.2) for e in blockers], 0.35)
    assert set(answers) == {True, False}


@pytest.mark.parametrize(("height", "seen"), [(3.9, False), (4.1, True)])
def test_the_highest_line_runs_from_the_tall_models_front_to_the_short_ones_back(height, seen):
    # From (0.5, height) to (10.5, 1.5), a line is 2" up at the wall's far edge, 8.5, when height is 4.
    scene = Scene([Blocker(shapely.box(8, -9, 8.5 - MM / 2, 9), high=2)], MM)
    assert bool(sight(scene, post(0, 0, height), post(10, 0)).line) == seen


def test_a_wall_as_high_as_both_models_blocks():
    scene = Scene([Blocker(shapely.box(4, -9, 5, 9), high=1.5)], MM)
    assert sight(scene, post(0, 0), post(10, 0)).blocker == 0


@pytest.mark.parametrize(("x", "seen"), [(0, False), (2, False), (6.4, False), (7.2, True)])
def test_a_floor_blocks_lines_from_one_side_of_it_to_the_other(x, seen):
    # From the top front of the upper model, (0.5, 4.5), over the floor's edge at (4, 3), to 1.5" up at 7.5.
    scene = Scene([Blocker(shapely.box(-4 + MM / 2, -9, 4 - MM / 2, 9), 3, 3)], MM)
    found = sight(scene, post(0, 0, low=3), post(x, 0))
    assert (bool(found.line), found.doubtful) == (seen, False)


def test_a_line_passes_under_a_raised_blocker():
    scene = Scene([Blocker(shapely.box(4, -9, 5, 9), 1, 9)], MM)
    (_, _, start), (_, _, end) = sight(scene, post(0, 0), post(10, 0)).line
    assert (start + end) / 2 < 1


def test_models_wholly_inside_a_blocker_do_not_see_each_other():
    scene = Scene([Blocker(shapely.box(-9, -9, 19, 9))], MM)
    assert sight(scene, post(0, 0), post(10, 0)).line is None


def test_models_in_the_hole_of_a_blocker_do():
    scene = Scene([Blocker(shapely.box(-9, -9, 19, 9).difference(shapely.box(-2, -2, 12, 2)))], MM)
    assert sight(scene, post(0, 0), post(10, 0)).line
    assert sight(scene, post(0, 0), post(25, 0)).line is None


def test_bases_that_touch_or_coincide_see_each_other():
    assert sight(Scene([], MM), post(0, 0), post(1, 0)).line
    assert sight(Scene([], MM), post(0, 0), post(0, 0)).line


def test_the_width_of_the_line_is_the_callers():
    slit = [Blocker(shapely.box(4, 0.015, 5, 9)), Blocker(shapely.box(4, -9, 5, -0.015))]
    assert sight(Scene(slit, 0.0), post(0, 0), post(10, 0)).line
    assert sight(Scene(slit, MM), post(0, 0), post(10, 0)).line is None


def test_a_model_whose_centre_is_within_a_hull_has_it_in_full_view():
    """No side of the hull faces it, so there is none for the wall to hide."""
    scene = Scene([Blocker(shapely.box(3, 1, 3.2, 5))], MM)
    assert fully_visible(scene, post(0, 0), Prism(Footprint(Shape.rectangle(6, 4), (2, 0))))
