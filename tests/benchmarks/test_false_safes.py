"""The long hunt for false safes, and how tight the proof is. Set SEEDS, such as "2 3", for other tables."""

import os
from collections import Counter

import pytest

from geometry import compiled
from rules.w40k.catalogue.layouts import layout_terrain
from tests.support.adversary.scenes import KINDS, LAYOUTS
from tests.support.adversary.tally import tally
from tests.support.adversary.tightness import GAPS

SEEDS = [int(each) for each in os.environ.get("SEEDS", "0 1").split()]
ANYWHERE = {"deep strike", "rule: closer arrival"}
"""No model of mine counts as a screen, so against these no ground need be safe."""


def row(title, tallies):
    counts = ((each.moves, each.pairs.total(), len(each.false)) for each in tallies)
    moves, pairs, false = map(sum, zip(*counts, strict=True))
    return f"{title:24}{moves:8,}{pairs:12,}{false:13,}{sum(each.seconds for each in tallies):8.1f}"


@pytest.fixture(scope="module")
def tallies():
    compiled.warm()
    for layout in LAYOUTS:
        layout_terrain(layout)  # Loaded once, before the forks.
    found = []
    print(f"\n{'':24}{'moves':>8}{'pairs':>12}{'false safes':>13}{'CPU s':>8}")
    for kind in KINDS:
        found += (done := [tally(kind, seed) for seed in SEEDS])
        print(row(kind, done), *(false for each in done for false in each.false[:2]), sep="\n", flush=True)
    return found


def test_no_false_safe(tallies):
    pairs = sum((each.pairs for each in tallies), Counter())
    print(row("all", tallies), f"\npairs by claim: {dict(pairs)}")
    print(f"hits that fail once my model is there: {sum(each.hindered for each in tallies)}")
    assert [false for each in tallies for false in each.false] == []
    assert pairs.total() > 1_000_000
    assert sum(each.moves for each in tallies) > 10_000
    assert {each.kind for each in tallies if each.moves} == set(KINDS)
    assert {each.kind for each in tallies if each.pairs.total()} >= set(KINDS) - ANYWHERE


def test_every_map_is_finished_in_time(tallies):
    slow = [each.scene for each in tallies if not each.mapped]
    print(f"\n{len(slow)} of {len(tallies)} scenes ran out of time with their maps", *slow, sep="\n")
    assert not slow


def test_few_spots_are_undecided(tallies):
    total = sum((each.answers for each in tallies), Counter())
    print(f"\nspots by lot: {dict(total)}, {total['undecided'] / total.total():.2%} undecided")
    for each in tallies:
        if each.answers["undecided"] or each.answers["unfounded"]:
            print(f"{each.scene}: {dict(each.answers)}")
    assert not total["unfounded"]
    assert total["undecided"] < 0.005 * total.total()


def test_the_map_is_shaded_to_the_true_edge(tallies):
    gaps = [gap for each in tallies for gap in each.gaps]
    told = ", ".join(f'{sum(gap <= most for gap in gaps) / len(gaps):.1%} within {most}"' for most in GAPS)
    print(f"\nof {len(gaps)} points on the edge of safe ground, a spot is shown to be seen for {told}")
    for each in tallies:
        if max(each.gaps, default=0) > 0.1:
            print(f"{each.scene}: {each.gaps}")
    assert max(gaps) <= 0.1
