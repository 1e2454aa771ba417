"""The official FAQ on visibility, cover, terrain and objectives."""

import pytest
import shapely

from rules.w40k.analysis.exposure.sightings import sightings
from rules.w40k.analysis.exposure.threat import Threat
from rules.w40k.rulings.attacks.aiming import Aiming
from rules.w40k.rulings.measure import measure
from rules.w40k.rulings.objectives import control
from rules.w40k.rulings.sight.cover import cover
from rules.w40k.rulings.sight.evidence import mutual_sights
from rules.w40k.rulings.sight.spots import seen_region
from rules.w40k.rulings.sight.visibility import unit_visible
from tests.rules.w40k.rulings.pieces import a, b, floor, piece, upstairs
from tests.support.tables import hidden, table

GUN = {"weapons": [{"name": "Gun", "range": 24, "A": 1, "skill": 3, "S": 3}]}
WINGED = {"base": "60", "silhouette": "hull 100x200", **GUN}


def round_the_end(edge, **terrain):
    """A wing reaches 2.4" past y = `edge`, where the terrain begins."""
    return table(a((10, edge + 1.5), **WINGED), b((26, edge + 0.7)), **terrain)


@pytest.mark.parametrize(("edge", "sees"), [(0, False), (5, True)])
def test_a_wing_over_the_tables_edge_is_seen_but_not_seen_from(edge, sees, either_way):
    position = round_the_end(edge, areas=[piece("ruin", 20, edge, 22, 20)])
    flyer, trooper = position.units
    assert [pair["visible"] for pair in measure(position).data["pairs"]] == [sees, True]
    assert unit_visible(position, trooper, flyer)
    assert (Aiming(position, flyer, trooper, "normal").refusal(flyer.living[0], 0) is None) == sees
    assert (mutual_sights(position, trooper)["a"].incoming.word != "obscured") == sees
    assert sightings(position, trooper, Threat("none")).exposed == sees
    assert sightings(position, flyer, Threat("none")).exposed


@pytest.mark.parametrize(("edge", "sees"), [(0, False), (5, True)])
def test_a_wing_over_the_tables_edge_shades_no_map(edge, sees, kernels):
    position = round_the_end(edge, areas=[piece("ruin", 20, edge, 22, 20)])
    region = seen_region(position, position.units[0], position.units[0].living)
    assert shapely.intersects_xy(region, 26, edge + 0.7) == sees


@pytest.mark.parametrize(("edge", "covered"), [(0, True), (5, False)])
def test_a_wing_over_the_tables_edge_denies_no_cover(edge, covered, either_way):
    position = round_the_end(edge, features=[piece("fence", 14, edge, 15, 20, category="light", height=5)])
    assert cover(position, *position.units) == (covered,)


def test_the_model_that_is_seen_and_the_one_in_range_may_differ():
    position = table(a((2, 20), **GUN), b((26, 20), (28, 24)), areas=[piece("ruin", 20, 15, 22, 21.5)])
    pair = measure(position).data["pairs"][0]
    assert [(m["visible"], m["distance"] <= 24) for m in pair["models"]] == [(False, True), (True, False)]
    assert Aiming(position, *position.units, "normal").refusal(position.units[0].living[0], 0) is None


@pytest.mark.parametrize(("keywords", "within"), [(["Vehicle", "Frame"], True), (["Vehicle"], False)])
def test_a_frame_models_overhang_is_within_an_area(keywords, within):
    skimmer = a(
        {"at": [17.5, 20], "keywords": keywords}, base="60", silhouette="hull 150x100", profile={"OC": 3}
    )
    position = table(skimmer, b((35, 20)), areas=[piece("ruin", 20, 5, 30, 35, objective=True)])
    assert control(position)["ruin"].attacker == 3 * within
    assert unit_visible(position, *position.units) == within


def test_a_model_upstairs_is_within_the_area_below():
    squad = a(upstairs(25, 20, 6), keywords=["Infantry"], profile={"OC": 2})
    ruin = piece("ruin", 20, 15, 30, 25, objective=True)
    position = table(squad, areas=[ruin], floors=[floor(20, 15, 30, 25, height=6)])
    assert control(position)["ruin"].attacker == 2
    assert hidden(position, position.units[0], position.units[0].living[0])


def test_a_model_counts_towards_every_objective_that_it_reaches():
    ruin, marker = piece("ruin", 20, 15, 30, 25, objective=True), {"id": "marker", "at": [17, 20]}
    position = table(a((20, 20), profile={"OC": 2}), areas=[ruin], markers=[marker])
    assert [held.attacker for held in control(position).values()] == [2, 2]


def test_lone_operative_takes_the_highest_range_among_the_units_models():
    models = [
        {"at": [25, 20], "abilities": ['Lone Operative 15"']},
        {"at": [26.5, 20], "abilities": ["Lone Operative"]},
    ]
    seen = [unit_visible(p := table(a((x, 20)), b(*models)), *p.units) for x in (8.6, 8.9)]
    assert seen == [False, True]
