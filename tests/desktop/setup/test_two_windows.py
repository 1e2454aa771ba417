"""A dialog that stays open does not undo what another window saves meanwhile."""

import pytest
from msgspec.structs import replace

from desktop.setup.armies.measurements import MyMeasurements
from desktop.setup.armies.review import ArmyReview
from desktop.setup.terrain.measurements import MeasurementsDialog
from rules.w40k.catalogue import terrain_parts
from rules.w40k.catalogue.armies import sample_army
from rules.w40k.catalogue.library import keep_army, library, load_army
from rules.w40k.catalogue.personal import KitSize, load_measurements, remember_measurements
from tests.support.games import skirmish


def test_terrain_measurements_are_merged(make_window):
    window = make_window(skirmish()).window
    dialogs = [MeasurementsDialog(window.session, window.files, window) for _ in range(2)]
    kinds = list(terrain_parts.estimates())[:2]
    for dialog, kind, height in zip(dialogs, kinds, (1.75, 2.25), strict=True):
        dialog.lines[kind].height.setValue(height)
        dialog._save()
    kept = terrain_parts.measurements()
    assert {kind: size.height for kind, size in kept.items()} == {kinds[0]: 1.75, kinds[1]: 2.25}


def test_deleting_one_measurement_spares_a_newer_one(make_window):
    remember_measurements([KitSize("rhino", "Rhino", height=2)])
    player = make_window(skirmish())
    player.do("army.measurements")
    shelf = player.find(MyMeasurements)
    remember_measurements([KitSize("ark", "Ark", height=4)])
    player.push("Delete", shelf)
    shelf.reject()
    assert list(load_measurements()) == [("ark", "Ark")]


@pytest.mark.parametrize(("meanwhile", "limits"), [(False, [2000]), (True, [1500, 2000])])
def test_a_library_army_that_has_changed_is_not_saved_over(make_window, meanwhile, limits):
    path = keep_army(army := replace(sample_army("gunline"), points_limit=2000))
    player = make_window(skirmish())
    review = ArmyReview(
        player.session, player.window.worker, player.window, army, lambda *_: None, "attacker", path
    )
    if meanwhile:
        keep_army(replace(army, points_limit=1500), path)
    player.settle()
    review.finish()
    assert sorted(load_army(each).points_limit for each in library()) == limits
