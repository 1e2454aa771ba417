"""The evidence for a sight ruling, and the model's-eye picture, against the ruling itself."""

import random
from collections import Counter

import numpy as np
import pytest

from rules.w40k.rulings.sight.evidence import explained, visibility
from rules.w40k.rulings.sight.exhibit import End, exhibit, sightlines_of
from rules.w40k.rulings.sight.eye_view import eye_view
from tests.support.tables import BASE, box, table, unit

R = BASE / 2
ENDS = End("a"), End("b")


def a(*spots, **keys):
    return unit("a", "attacker", *spots, **keys)


def b(*spots, **keys):
    return unit("b", "defender", *spots, **keys)


def piece(name, *corners, **keys):
    return {"id": name, "category": "dense", "outline": box(*corners), **keys}


def evidence(position, ends=ENDS):
    return exhibit(position, sightlines_of(position, *ends)).evidence


def names(found):
    return [each.name for each in found.obstacles]


def test_the_best_failed_line_runs_along_the_side_that_is_nearest_to_clear():
    found = evidence(table(a((10, 20)), b((30, 20)), areas=[piece("keep", 18, 10, 22, 21)]))
    assert (found.word, names(found), found.why) == ("obscured", ["keep"], "Obscured by keep (13.10)")
    assert [end[1] for end in found.line] == pytest.approx([20 + R] * 2, abs=0.01)
    assert found.stopped == pytest.approx(8 / 20, abs=0.01)
    assert found.inches == pytest.approx(20 - BASE)


def test_of_a_squad_it_comes_from_the_model_that_nearly_sees_and_the_ruling_names_the_same_thing():
    areas = [piece("keep", 18, 5, 22, 21), piece("hut", 18, 21, 22, 25)]
    position = table(a((12, 18), (11, 20), (10, 22), (9, 24)), b((30, 20), (30, 22), (31, 24)), areas=areas)
    found = evidence(position)
    assert (found.observer.id, found.target.id, names(found)) == ("a.3", "b.2", ["hut"])
    assert explained(position, *position.units, None).text == "Obscured by hut"


def test_the_side_view_has_the_wall_at_its_place_and_height():
    position = table(a((10, 10)), b((20, 10)), features=[piece("rampart", 14, 0, 15, 20, height=2)])
    found = evidence(position)
    (slab,) = found.section
    assert [end[2] for end in found.line] == [1.5, 1.5]
    assert (slab.name, slab.low, slab.high, slab.picked) == ("rampart", 0, 2, True)
    assert (slab.start, slab.end) == pytest.approx((4 - R, 5 - R), abs=0.03)


def test_cover_names_only_what_gives_it():
    features = [piece("fence", 28, 15, 28.2, 25, category="light", height=1), piece("post", 20, 22, 21, 23)]
    found = evidence(table(a((10, 20)), b((30, 20)), features=features))
    assert (found.word, names(found), found.why) == ("cover", ["fence"], "It is partly behind fence (13.08)")
    sheltered = table(a((20, 20)), b((30, 20), keywords=["Infantry"]), areas=[piece("keep", 28, 15, 35, 25)])
    assert evidence(sheltered).why == "It is within keep (13.08)"


def test_a_model_behind_a_fence_has_no_cover_while_its_unit_has_none():
    fence = piece("fence", 28, 15, 28.2, 21, category="light", height=1)
    found = evidence(table(a((10, 20)), b((30, 20), (30, 23)), features=[fence]), (End("a"), End("b", "b.0")))
    assert (found.word, found.target.id, names(found)) == ("seen", "b.0", [])


def test_hidden_gives_the_distance_against_the_detection_range():
    hiding = b((32, 20), (30, 20), keywords=["Infantry"])
    found = evidence(table(a((10, 20)), hiding, areas=[piece("keep", 28, 15, 35, 25)]))
    assert (found.word, found.detection, found.target.id) == ("hidden", 15, "b.1")
    assert found.inches == pytest.approx(20 - BASE)


def random_table(seed):
    dice = random.Random(seed)

    def corners(size):
        x, y = dice.uniform(14, 24), dice.uniform(15, 23)
        return x, y, x + dice.uniform(0.2, size), y + dice.uniform(1, 5)

    def model(x):
        base = dice.choice(["25", "40", "75x42", "hull 90x60"])
        at, up = [x + dice.uniform(-3, 3), dice.uniform(17, 25)], dice.choice([0, 0, 3])
        return {"at": at, "base": base, "facing": dice.uniform(0, 360), "elevation": up}

    walls = [piece(f"w{n}", *corners(1), height=dice.uniform(1, 7), windows=n == 0) for n in range(3)]
    return table(
        a(model(9), height=dice.uniform(1, 4)),
        b(model(29), height=dice.uniform(1, 4)),
        unit("tank", "defender", model(20) | {"base": "hull 90x60", "elevation": 0}, height=2.5),
        features=[*walls, piece("fence", *corners(1), category="light")],
        areas=[piece("keep", *corners(4))],
        floors=[{"outline": box(*corners(8)), "height": 3}],
    )


def test_target_pixels_show_if_and_only_if_the_rulings_line_is_clear():
    met = Counter()
    for seed in range(60):
        position = random_table(seed)
        us, them = position.unit("a"), position.unit("b")
        clear = visibility(position, us, us.models[0], them, them.models[0], None).line is not None
        view = eye_view(position, *ENDS, (96, 48))
        assert (view.picture.shown.any() or view.spot is not None) == clear, seed
        assert view.picture.target.any(), seed
        assert clear or evidence(position).obstacles, seed
        met["sliver" if view.spot else clear] += 1
    assert min(met[True], met[False]) >= 15 > 5 * met["sliver"], met


def test_the_picture_has_the_target_cut_off_where_the_wall_hides_it():
    # From 2" up and 10" away, a wall 1" high and 8" away hides the target up to 0.75" of its 3".
    wall = piece("rampart", 18 + R - 0.02, 0, 18 + R, 44, height=1)
    position = table(a((10, 20), height=2), b((20 + BASE, 20), height=3), features=[wall])
    picture = eye_view(position, *ENDS, (200, 200)).picture
    shown, whole = picture.shown[100], picture.target[100] > 0
    assert shown.sum() / whole.sum() == pytest.approx(0.75, abs=0.03)
    assert np.flatnonzero(shown)[0] == np.flatnonzero(whole)[0]


def test_what_is_on_the_observers_right_is_on_the_pictures_right():
    # It looks along +x, and y runs down the table, so greater y is to its right.
    position = table(
        a((10, 20)), b((30, 20), base="100"), features=[piece("rampart", 26, 20, 27, 30, height=9)]
    )
    shown = eye_view(position, *ENDS, (100, 50)).picture.shown
    assert shown[:50].sum() > 3 * shown[50:].sum()
