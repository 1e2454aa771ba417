import numpy as np
import pytest
import shapely
from msgspec.structs import replace

from geometry.shapes import turned
from geometry.sight.packed import CLEAR
from geometry.sight.scene import Prisms
from rules.w40k.catalogue.layouts import layout_terrain
from rules.w40k.rulings.coherency import coherent
from rules.w40k.rulings.objectives import control
from rules.w40k.rulings.sight.blockers import BLOCKS
from rules.w40k.rulings.sight.cover import cover, plunging_fire, screened
from rules.w40k.rulings.sight.evidence import explained, mutual_sights, visibility
from rules.w40k.rulings.sight.spots import seen_from, seen_region
from rules.w40k.rulings.sight.visibility import sees, sightlines
from tests.benchmarks.sight_tables import scattered
from tests.geometry.plain_sight import plain_sights
from tests.rules.w40k.rulings.pieces import a, b, floor, piece, upstairs
from tests.support.tables import BASE, hidden, table, unit

pytestmark = pytest.mark.usefixtures("kernels")
RUIN = [piece("ruin", 20, 15, 30, 25)]
INFANTRY = {"keywords": ["Infantry"]}


def ruling(*units, tolerance=0.25, **terrain):
    position = table(*units, **terrain)
    observer, target = position.unit("a"), position.unit("b")
    return visibility(position, observer, observer.living[0], target, target.living[0], tolerance)


def has_cover(*units, **terrain):
    position = table(*units, **terrain)
    return cover(position, position.unit("a"), position.unit("b"))


def test_a_hidden_model_at_16_has_a_clear_line_and_is_not_visible(either_way):
    found = ruling(a((41 + BASE, 20)), b((25, 20), **INFANTRY), areas=RUIN)
    assert (found.visible, found.reason, found.rule, found.doubt) == (False, 'Hidden beyond 15"', "13.09", "")
    assert found.line
    assert found.margin == pytest.approx(1)


@pytest.mark.parametrize(("keywords", "hides"), [(["BEASTS"], True), (["swarm"], True), (["Vehicle"], False)])
def test_only_small_models_hide(keywords, hides):
    position = table(b((25, 20), (35, 20), keywords=keywords), areas=RUIN)
    mine = position.unit("b")
    assert [hidden(position, mine, model) for model in mine.living] == [hides, False]


@pytest.mark.parametrize(
    ("mine", "theirs", "limit"),
    [(3, 0, 18), (0, -3, 12), (0, -9, 9), (20, 0, 30)],
)
def test_effects_change_the_detection_range_within_its_limits(mine, theirs, limit):
    keen = [{"kind": "detection", "value": mine, "against": True}]
    target = b((25, 20), effects=[{"kind": "detection", "value": theirs}], **INFANTRY)
    for inches, seen in ((limit, True), (limit + 0.01, False)):
        assert ruling(a((25 + inches + BASE, 20), effects=keen), target, areas=RUIN).visible == seen


def test_granted_keywords_and_abilities_count():
    small = [{"kind": "keyword", "subject": "Infantry"}]
    assert ruling(a((45, 20)), b((25, 20), effects=small), areas=RUIN).rule == "13.09"
    lone = [{"kind": "ability", "subject": 'Lone Operative 18"'}]
    assert ruling(a((45, 20)), b((25, 20), effects=lone)).reason == 'Lone Operative beyond 18"'


def test_lone_operative_is_off_while_another_model_lacks_it():
    leader = {"at": [25, 20], "abilities": ["Lone Operative"]}
    assert ruling(a((45, 20)), b(leader, (25, 22))).visible


def test_lone_operative_is_measured_to_the_unit():
    assert ruling(a((38, 20)), b((23, 20), (25, 20), abilities=["Lone Operative"])).visible


def test_detection_range_counts_height():
    assert not ruling(a(upstairs(39.8 + BASE, 20)), b((25, 20), **INFANTRY), areas=RUIN).visible


@pytest.mark.parametrize(("windows", "seen"), [(True, True), (False, False)])
def test_windows_are_open_above_three_inches(windows, seen, either_way):
    wall = [piece("wall", 24, 0, 24.5, 44, height=9, windows=windows)]
    assert ruling(a((20, 20), height=4), b((30, 20), height=4), features=wall).visible == seen
    assert ruling(a((20, 20), height=3), b((30, 20), height=3), features=wall).blocker == "wall"


def test_an_obscuring_area_blocks_at_any_height():
    assert not ruling(a((10, 20), height=14), b((40, 20), height=14), areas=RUIN).visible


def test_a_silhouette_is_seen_where_the_base_is_not():
    assert ruling(a((10, 24.9)), b((40, 23), silhouette="40x120"), areas=RUIN).visible
    assert not ruling(a((10, 23)), b((40, 23)), areas=RUIN).visible


def test_one_line_must_clear_every_kind_of_blocker():
    area, wall = [piece("wood", 20, 10, 21, 20.1)], [piece("wall", 20, 19.9, 21, 30)]
    assert not ruling(a((10, 20)), b((30, 20)), areas=area, features=wall).visible


@pytest.mark.parametrize(
    ("keys", "seen"),
    [
        ({"base": "hull 100x150"}, False),
        ({"base": "hull 100x150", "solid": False}, True),
        ({"base": "150"}, True),
        ({"base": "150", "solid": True}, False),
        ({"base": "hull 100x150", "height": 1}, True),
    ],
)
def test_hulls_of_other_units_block_and_bases_do_not(keys, seen, either_way):
    found = ruling(a((10, 20)), b((30, 20)), unit("tank", "attacker", (20, 20), **{"height": 3, **keys}))
    assert found.visible == seen
    assert ("depends on a hull" in found.doubt) != seen


def test_a_units_own_hulls_do_not_block():
    assert ruling(a((10, 20), (20, 20), base="hull 100x150"), b((30, 20))).visible


def test_a_ruling_that_would_flip_within_the_tolerance_says_so():
    behind = a((35, 20)), b((19.3, 20))
    # Its base ends 0.07" short of the ruin, which hides it only while it is outside.
    assert ruling(*behind, areas=RUIN).doubt == '0.1" from being seen'
    assert not ruling(*behind, areas=RUIN, tolerance=0.05).doubt


def test_a_ruling_that_rests_on_an_estimated_height_says_so():
    wall = piece("wall", 24, 0, 24.5, 44, height=1.6)
    assert (
        'estimated 1.5" height of a'
        in ruling(a((23, 20), estimated=["height"]), b((30, 20)), features=[wall]).doubt
    )
    assert (
        'estimated 1.6" height of wall'
        in ruling(a((20, 20)), b((30, 20)), features=[{**wall, "estimated": True}]).doubt
    )
    assert not ruling(a((20, 20)), b((30, 20)), features=[wall]).doubt


@pytest.mark.parametrize("category", ["light", "exposed"])
def test_a_low_feature_never_blocks_and_gives_cover(category, either_way):
    hedge = [piece("hedge", 28, 0, 28.5, 44, category=category, height=4)]
    assert ruling(a((20, 20)), b((30, 20)), features=hedge).visible
    assert has_cover(a((20, 20)), b((30, 20)), features=hedge) == (True,)


def test_a_shooter_looks_over_the_barricade_that_it_stands_at():
    assert has_cover(a((27, 20)), b((40, 20)), features=[piece("w", 28, 0, 28.5, 44, height=1)]) == (False,)


def test_standing_beside_a_wall_is_not_cover():
    wall = [piece("wall", 25, 20 + BASE / 2, 35, 22)]
    assert has_cover(a((10, 20)), b((30, 20)), features=wall) == (False,)


def test_peeking_round_a_corner_gives_the_target_no_cover():
    assert has_cover(a((10, 20)), b((30, 20)), features=[piece("wall", 11, 10, 11.5, 20.3)]) == (False,)


def test_a_floor_hides_the_feet_of_a_model_on_it():
    assert has_cover(a((10, 20)), b(upstairs(21.5, 20)), floors=[floor(20, 15, 30, 25)]) == (True,)


def test_one_model_in_the_open_denies_its_unit_cover():
    crater = [piece("crater", 20, 15, 30, 25, category="exposed")]
    assert has_cover(a((40, 20)), b((25, 20), (29, 20), **INFANTRY), areas=crater) == (True,)
    assert has_cover(a((40, 20)), b((29, 20), (31, 20), **INFANTRY), areas=crater) == (False,)


def test_a_model_that_is_wholly_unseen_counts_towards_cover():
    assert has_cover(a((35, 20)), b((21, 20), (19, 20), **INFANTRY), areas=RUIN) == (True,)


def test_stealth_needs_every_model():
    assert has_cover(a((10, 20)), b((30, 20), (30, 22), abilities=["Stealth"])) == (True,)
    assert has_cover(a((10, 20)), b({"at": [30, 20], "abilities": ["Stealth"]}, (30, 22))) == (False,)


def test_a_screen_gives_cover_only_with_smoke():
    position = table(
        a((10, 20), (10, 40)), b((30, 20)), unit("tank", "defender", (27, 19), base="hull 50x60")
    )
    shooter, target, tank = position.units
    assert cover(position, shooter, target) == (False, False)
    assert screened(position, shooter, target, tank) == (True, False)


@pytest.mark.parametrize(
    ("shooter", "target", "plunges"),
    [
        (a(upstairs(10, 20)), b((40, 20)), True),
        (a(upstairs(10, 20, 2.9)), b((40, 20)), False),
        (a(upstairs(10, 20)), b(upstairs(40, 20)), False),
        (a(upstairs(10, 20)), b((40, 20), keywords=["Aircraft"]), False),
        (a(upstairs(10, 20)), b((40, 20), abilities=["Lone Operative"]), False),
        (a((10, 20), keywords=["Towering"]), b((22 + BASE, 20)), True),
        (a((10, 20), keywords=["Towering"]), b((22.1 + BASE, 20)), False),
    ],
)
def test_plunging_fire(shooter, target, plunges):
    position = table(shooter, target)
    mine = position.unit("a")
    assert plunging_fire(position, mine, mine.living[0], position.unit("b")) == plunges


def test_a_unit_off_the_table_neither_sees_nor_is_seen():
    position = table(a((10, 20)), b((20, 20), place="reserves"))
    assert not sees(position, *position.units).any()
    assert mutual_sights(position, position.unit("a")) == {}


def test_verdicts_both_ways_with_their_evidence():
    position = table(
        a((40, 20), (40, 22)),
        unit("open", "defender", (50, 20)),
        unit("sheltered", "defender", (28, 20), **INFANTRY),
        unit("hiding", "defender", (21, 17), **INFANTRY),
        unit("behind", "defender", (15, 20)),
        areas=RUIN,
    )
    found = mutual_sights(position, position.unit("a"))
    assert {name: (each.outgoing.word, each.incoming.word) for name, each in found.items()} == {
        "open": ("seen", "seen"),
        "sheltered": ("cover", "seen"),
        "hiding": ("hidden", "seen"),
        "behind": ("obscured", "obscured"),
    }
    evidence = found["sheltered"].outgoing
    assert (evidence.observer, evidence.target, evidence.seeing) == ("a.0", "sheltered.0", 2)
    assert found["behind"].outgoing.line is None
    said = explained(position, position.unit("a"), position.unit("hiding"))
    assert str(said) == f'Hidden beyond 15", by {np.hypot(19, 3) - BASE - 15:.2f}" (13.09)'


def test_the_seen_region_has_the_shadow_of_the_tangents():
    position = table(a((10, 20)), areas=[piece("p", 20, 18, 22, 22)])
    region = seen_region(position, position.unit("a"), position.unit("a").living)
    # The edge runs from the top of the base past the corner at (20, 22), to about 26.2 at x = 50.
    edge = 22 + 30 * (2 - BASE / 2) / 10
    assert [region.covers(shapely.Point(50, y)) for y in (20, edge - 0.2, edge + 0.2)] == [False, False, True]
    assert region.covers(shapely.Point(21, 20))
    assert seen_from(position, (21, 20)).area == pytest.approx(60 * 44, rel=0.001)


@pytest.fixture(scope="module")
def armies():
    return scattered(layout_terrain("bm-take-vs-take-01"), each=25, mixed=True, seed=4)


def between_the_armies(position):
    return sightlines(position, position.on_table("attacker"), position.on_table("defender"))


def test_sight_is_symmetric_apart_from_hidden(armies):
    there = between_the_armies(armies)
    back = sightlines(armies, armies.on_table("defender"), armies.on_table("attacker"))
    plain = ~there.observers.hidden[:, None] & ~there.targets.hidden
    assert (there.clear == back.clear.T).all()
    assert (there.visible == back.visible.T)[plain].all()
    assert (there.visible != back.visible.T).any()


def test_the_kernel_agrees_with_shapely_on_a_real_layout(armies):
    seen = between_the_armies(armies)
    fast, prisms = seen.clear, Prisms.joined([seen.observers.eyes, seen.targets.prisms])
    pairs = np.argwhere(np.ones_like(fast)) + np.array([0, len(fast)])
    assert ((plain_sights(seen.scenery.scene, prisms, pairs, BLOCKS)[0] == CLEAR) == fast.ravel()).all()
    assert 0.1 < fast.mean() < 0.9


@pytest.mark.parametrize("mirrored", [False, True])
def test_rulings_survive_turning_and_mirroring_the_table(armies, mirrored):
    def moved(point):
        x, y = turned(point, 33, (30, 22))
        return 30 + (60 - x if mirrored else x), 30 + y

    def outlines(things):
        return tuple(replace(thing, outline=tuple(map(moved, thing.outline))) for thing in things)

    def posed(model):
        return replace(model, at=moved(model.at), facing=(model.facing + 33) * (-1 if mirrored else 1))

    old = armies.terrain
    terrain = replace(
        old, areas=outlines(old.areas), features=outlines(old.features), floors=outlines(old.floors)
    )
    terrain = replace(terrain, table=(120, 120))  # Nobody is turned off it.
    other = replace(armies, terrain=terrain, units=tuple(each.with_models(posed) for each in armies.units))
    before, after = between_the_armies(armies), between_the_armies(other)
    assert (before.visible == after.visible).all()
    assert (before.cover == after.cover).all()
    assert before.distance == pytest.approx(after.distance, abs=0.003)
    assert control(armies) == control(other)
    assert list(map(coherent, armies.units)) == list(map(coherent, other.units))


def test_a_model_that_has_gone_to_ground_is_told_its_margin_from_twelve_inches():
    sill = piece("sill", 26, 18, 26.5, 22, height=0.8)
    position = table(a((41 + BASE, 20)), b((25, 20), **INFANTRY), areas=RUIN, features=[sill])
    said = explained(position, position.unit("a"), position.unit("b"))
    assert str(said) == 'Gone to Ground beyond 12", by 4.00" (13.11.01)'


@pytest.mark.parametrize(
    "shot", [{"fired_unseen": True}, {"activity": {"shot": True, "stayed_hidden": True}}]
)
def test_a_unit_that_shot_and_stayed_hidden_has_not_gone_to_ground(shot):
    def said(**keys):
        sill = piece("sill", 26, 18, 26.5, 22, height=0.8)
        position = table(a((39 + BASE, 20)), b((25, 20), **INFANTRY, **keys), areas=RUIN, features=[sill])
        return str(explained(position, position.unit("a"), position.unit("b")))

    assert said().startswith('Gone to Ground beyond 12"')
    assert said(**shot).startswith("Seen")
