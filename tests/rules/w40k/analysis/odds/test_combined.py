import icepool
import pytest

from rules.w40k.analysis.deployment.volleys import shooters
from rules.w40k.analysis.odds import chances
from rules.w40k.analysis.odds.combined import combined, volley_from_here
from tests.rules.w40k.analysis.odds.test_odds import ATTACHED, agrees, passes
from tests.support.attacking import body, duel, gun, line
from tests.support.tables import box, table, unit

UNSAVED = passes(3) * passes(4) * (1 - passes(5))


def both(first, second, **target):
    return duel(first, others=[line("b", "attacker", 10, y=14, weapons=[second])], **target)


def fire(position, order="ab"):
    target = position.unit("d")
    return combined(target, [volley_from_here(position, position.unit(each), target) for each in order])


def blows(lost, count, damage):
    """On two models with 3 wounds each."""
    for _ in range(count):
        lost = icepool.map(lambda had, hit: min(6, had + hit * min(damage, 3 - had % 3)), lost, UNSAVED)
    return lost


def test_the_second_unit_finds_the_first_ones_wounds_and_wastes_damage_on_them():
    position, fresh = both(gun(A=4), gun(A=3, D=3), targets=2, profile=body(W=3)), icepool.Die([0])
    assert agrees(fire(position).wounds, blows(blows(fresh, 4, 1), 3, 3))
    assert agrees(fire(position, "ba").wounds, blows(blows(fresh, 3, 3), 4, 1))


def test_blast_counts_the_models_that_are_left():
    slain = (3 @ UNSAVED).map(lambda dead: dead + (2 + (6 - dead) // 5) @ UNSAVED).clip(0, 6)
    assert agrees(fire(both(gun(A=3), gun("Blast", A=2), targets=6)).slain, slain)


def test_a_leader_is_as_tough_as_himself_once_his_guard_is_slain():
    leader = {"keywords": ["Character"], "profile": body(T=8), "part": 1}
    found = fire(both(gun(), gun(), targets=[{}, leader], **ATTACHED))
    # 3+, 4+ and a failed 5+ slay the guard. Strength 4 then wounds Toughness 8 on a 6.
    assert found.slain[-1] == pytest.approx((2 / 3 * 1 / 2 * 2 / 3) * (2 / 3 * 1 / 6 * 2 / 3))
    assert found.characters[0][1] == pytest.approx(found.slain[-1])


def test_what_is_too_costly_is_simulated_from_what_the_others_left(monkeypatch):
    monkeypatch.setattr(chances, "MOST_STATES", 1)
    found = fire(both(gun(A=6), gun(A=3), targets=10))
    assert found.trials and found.mean_slain == pytest.approx(9 * 2 / 9, abs=0.1)


def test_a_unit_out_of_range_joins_in_after_a_move():
    position = both(gun(), gun(range=6), targets=1)
    here, moved = (shooters(position, "d", moving) for moving in (False, True))
    assert [bool(each.volley.refusal) for each in here] == [False, True]
    target = position.unit("d")
    assert combined(target, [each.volley for each in here]).slain[-1] == pytest.approx(2 / 9)
    assert combined(target, [each.volley for each in moved]).slain[-1] == pytest.approx(1 - (7 / 9) ** 2)


@pytest.mark.parametrize(("zone", "fires"), [(None, True), (False, False)])
def test_a_unit_that_is_only_lined_up_moves_from_anywhere_in_its_zone_as_the_card_assumes(zone, fires):
    # It stands 36" away, and its zone comes to 16": a move of 6" and a range of 12" reach only from there.
    gunner = unit("a", "attacker", (2, 5), weapons=[gun(range=12)], provisional=True)
    zones = {"attacker": box(0, 0, 22, 44), "defender": box(36, 0, 60, 44)}
    (found,) = shooters(table(gunner, unit("d", "defender", (38, 5)), zones=zones), "d", True, zone)
    assert bool(found.volley.shots) == fires
