"""A quick, seeded hunt for false safes. The long one is in the benchmarks."""

import pytest
from msgspec.structs import replace

from rules.w40k.analysis.exposure.sightings import sightings
from tests.support.adversary import hunt
from tests.support.adversary.hunt import Hunt
from tests.support.adversary.scenes import scene
from tests.support.kernels import kernels  # noqa: F401

pytestmark = pytest.mark.usefixtures("kernels")


@pytest.mark.parametrize(
    ("kind", "seed"),
    [
        ("round enemy", 1),
        ("silhouette enemy", 0),
        ("hull target", 1),
        ("drawn enemy", 0),
        ("flyer", 2),
        ("passenger", 0),
        ("zone", 2),
    ],
)
def test_no_legal_move_reaches_a_safe_spot(kind, seed):
    done = Hunt(scene(kind, seed), effort=100).run()
    assert list(map(str, done.found.values())) == []
    assert done.pairs.total() > 2000


@pytest.mark.parametrize(("kind", "seed"), [("screened deep strike", 0), ("screened closer arrival", 2)])
def test_no_legal_arrival_reaches_a_spot_that_my_army_screens(kind, seed):
    done = Hunt(scene(kind, seed), effort=60).run()
    assert list(map(str, done.found.values())) == []
    assert done.pairs.total() > 200


def test_it_catches_answers_that_keep_arrivals_too_far_away(monkeypatch):
    def misled(table, *rest, **keys):
        return sightings(
            table.with_units(replace(table.unit("enemy"), parts=(), conferred=())), *rest, **keys
        )

    monkeypatch.setattr(hunt, "sightings", misled)
    done = Hunt(scene("screened arrival in a zone", 4), effort=60).run()
    assert "ruling" in {claim for claim, _ in done.found}


def test_it_catches_answers_that_take_the_enemy_for_a_little_slower(monkeypatch):
    def slower(model):
        return replace(model, profile=replace(model.profile, M=model.profile.M - 0.4))

    def misled(ask):
        def asking(table, *rest, **keys):
            return ask(table.with_units(table.unit("enemy").with_models(slower)), *rest, **keys)

        return asking

    for name in ("shading", "sightings", "exposure_at", "checklist"):
        monkeypatch.setattr(hunt, name, misled(getattr(hunt, name)))
    done = Hunt(scene("scout", 1), effort=240).run()
    assert {claim for claim, _ in done.found} == {
        "map",
        "ruling",
        "checklist",
        "margin, mine",
        "margin, theirs",
    }
