import pytest

from rules.w40k.rulings.moves.aims import consolidation, possible_targets
from rules.w40k.rulings.moves.check import check_move
from rules.w40k.rulings.moves.proposals import propose, suggested
from rules.w40k.rulings.moves.spec import Move, make_move
from rules.w40k.rulings.ranges import distances, engaged_with
from tests.support.moves import broken, faults, floor, foe, us, wall
from tests.support.tables import BASE, box, table

RUIN = [{"id": "ruin", "outline": box(13, 0, 20, 20), "objective": True}]


def proposed(position, move):
    paths = propose(position, position.unit("us"), move)
    assert paths is not None
    assert check_move(position, position.unit("us"), move, paths) == []
    return make_move(position, position.unit("us"), move, paths)


def test_a_charge_target_must_be_within_the_roll_with_no_discount_for_engagement_range():
    position = table(us((10, 10)), foe((17.5 + BASE, 10)))
    assert broken(position, Move("charge", 7, targets=("them",)), (17, 10)) == ["11.04"]
    assert broken(position, Move("charge", 8, targets=("them",)), (17, 10)) == []


def test_flying_shortens_the_range_of_a_charges_targets():
    position = table(us((10, 10), kind="Fly"), foe((17.5 + BASE, 10)))
    assert not possible_targets(position, position.unit("us"), Move("charge", 9, flying=True))
    assert possible_targets(position, position.unit("us"), Move("charge", 10, flying=True))


def test_no_charge_reaches_a_target_beyond_twelve_inches():
    position = table(us((10, 10)), foe((22.1 + BASE, 10)))
    assert not possible_targets(position, position.unit("us"), Move("charge", 14))


def test_a_charger_ends_within_an_inch_if_it_can():
    position = table(us((10, 10)), foe((16 + BASE, 10)))
    (fault,) = faults(position, Move("charge", 6), (14.5, 10))
    assert 'within 1"' in fault.text


def test_a_charger_that_cannot_get_within_an_inch_need_only_be_engaged():
    position = table(us((10, 10), kind="Vehicle"), foe((17, 10)), features=[wall(14.8, 0, 16.3, 44)])
    assert broken(position, Move("charge", 7), (14, 10)) == []


def test_every_charger_ends_nearer_and_engaged_if_it_can():
    position = table(us((12, 10), (9, 10)), foe((16 + BASE, 10)))
    charge = Move("charge", 5.5)
    assert any("nearer" in fault.text for fault in faults(position, charge, (15.5, 10)))
    (fault,) = faults(position, charge, (15.9, 10), (13, 10))
    assert "engaged with a target" in fault.text
    assert broken(position, charge, (15.9, 10), (14.4, 10)) == []


def test_a_charge_engages_every_target_and_nothing_else():
    position = table(us((10, 10)), foe((16, 10)), foe((16, 13), id="others"))
    assert broken(position, Move("charge", 8, targets=("them",)), (14.5, 9)) == []
    assert broken(position, Move("charge", 8, targets=("them",)), (14.8, 11.3)) == ["11.04"]
    assert broken(position, Move("charge", 8, targets=("them", "others")), (14.5, 9)) == ["11.04"]
    assert broken(position, Move("charge", 8, targets=("them", "others")), (14.8, 11.3)) == []


def test_only_flyers_charge_aircraft():
    plane = foe((15, 10), kind="Aircraft Fly")
    charge = Move("charge", 8, targets=("them",))
    assert broken(table(us((10, 10)), plane), charge, (13, 10)) == ["23.04"]
    assert broken(table(us((10, 10), kind="Fly"), plane), charge, (13, 10)) == []


def test_a_model_a_fifth_of_an_inch_away_piles_in_to_contact():
    position = table(us((10, 10)), foe((10.2 + BASE, 10)))
    assert broken(position, "pile_in", (10.2, 10)) == []
    assert broken(position, "pile_in", (10.21, 10)) == ["03.01"]


def test_a_model_in_base_contact_cannot_pile_in():
    position = table(us((10, 10)), foe((10 + BASE, 10)))
    (fault,) = faults(position, "pile_in", (10, 9))
    assert "base contact" in fault.text
    assert broken(position, "pile_in") == []


def test_a_pile_in_is_three_inches_toward_the_closest_target_and_engages_if_it_can():
    position = table(us((13, 10), (10, 10)), foe((15, 10)))
    assert broken(position, "pile_in", None, (13, 11.3)) == ["12.03"]
    assert "nearer" in faults(position, "pile_in", None, (10, 10.5))[0].text
    assert "engaged" in faults(position, "pile_in", None, (10.5, 10))[0].text
    assert broken(position, "pile_in", None, (12.3, 11.2)) == []


def test_a_model_that_piles_in_keeps_its_engagements():
    position = table(us((10, 10)), foe((12.5, 10)), foe((7, 10), id="others"))
    assert "Must stay engaged with others" in [fault.text for fault in faults(position, "pile_in", (11, 10))]


def test_an_unengaged_unit_piles_in_at_an_enemy_within_five_inches_and_must_end_engaged():
    near, far = (table(us((10, 10)), foe((10 + inches + BASE, 10))) for inches in (4.9, 5.1))
    pile_in = Move("pile_in", targets=("them",))
    assert broken(near, pile_in, (13, 10)) == []
    assert broken(near, pile_in, (12, 10)) == ["12.03"]
    assert broken(far, Move("pile_in", 6, targets=("them",)), (14, 10)) == ["12.03"]
    after = proposed(near, pile_in)
    assert engaged_with(after, after.unit("us"))


@pytest.mark.parametrize(
    ("gap", "x", "kind"),
    [(1, 10, "ongoing"), (2.9, 10, "engaging"), (3.1, 10, "objective"), (3.1, 9, None)],
)
def test_the_first_consolidation_mode_that_fits_is_forced(gap, x, kind):
    position = table(us((x, 10)), foe((x, 10 + gap + BASE)), areas=RUIN)
    move = consolidation(position, position.unit("us"))
    assert (move and move.kind) == (kind and f"{kind}_consolidation")


def test_an_engaging_consolidation_ends_engaged_with_all_that_it_chose():
    position = table(us((10, 10)), foe((14, 10)), foe((6, 10), id="others"))
    assert broken(position, Move("engaging_consolidation", targets=("them",)), (12, 10)) == []
    both = Move("engaging_consolidation", targets=("them", "others"))
    assert broken(position, both, (12, 10)) == ["12.08"]


def test_an_ongoing_consolidation_goes_toward_the_enemy():
    position = table(us((10, 10)), foe((13, 10)))
    assert broken(position, "ongoing_consolidation", (11, 10)) == []
    assert broken(position, "ongoing_consolidation", (9.8, 10)) == ["12.08"]


def test_an_objective_consolidation_ends_in_range_and_unengaged():
    position = table(us((10, 10)), foe((15, 12)), areas=RUIN)
    move = Move("objective_consolidation", objective="ruin")
    assert broken(position, move, (12.5, 8.5)) == []
    assert broken(position, move, (12, 9)) == ["12.08"]
    assert broken(position, move, (12.8, 10.5)) == ["12.08"]


def test_a_model_in_range_of_the_objective_may_consolidate_anywhere_in_range():
    position = table(us((15, 10)), areas=RUIN)
    assert broken(position, "objective_consolidation", (12.5, 10)) == []
    assert broken(position, "objective_consolidation", (12.2, 10)) == ["12.08"]


def test_a_surge_goes_as_near_as_it_can_to_the_closest_enemy():
    position = table(us((10, 10)), foe((20, 10)), foe((10, 22), id="others"))
    assert broken(position, Move("surge", 4), (14, 10)) == []
    assert broken(position, Move("surge", 4), (12, 10)) == ["21.02"]
    assert broken(position, Move("surge", 4, targets=("others",)), (10, 14)) == ["21.02"]
    assert proposed(position, Move("surge", 4)).unit("us").models[0].at == pytest.approx((14, 10), abs=0.01)


def test_a_proposed_charge_strings_out_to_two_targets():
    squad = us(*[(10 + 1.4 * (i // 5), 8 + 1.4 * (i % 5)) for i in range(10)])
    position = table(squad, foe((17, 6)), foe((17, 15), id="others"))
    after = proposed(position, Move("charge", 9, targets=("them", "others")))
    assert {enemy.id for enemy in engaged_with(after, after.unit("us"))} == {"them", "others"}


def test_a_proposed_charge_goes_upstairs_to_get_within_an_inch():
    position = table(us((10, 10)), foe({"at": [15, 10], "elevation": 3}), floors=[floor(11, 5, 20, 15)])
    after = proposed(position, Move("charge", 8))
    assert distances(after.unit("us").living, after.unit("them").living).min() <= 1


def test_no_charge_is_proposed_where_the_way_round_a_wall_is_too_long():
    position = table(us((10, 20), kind="Vehicle"), foe((18, 20)), features=[wall(13, 10, 13.5, 30, 9)])
    assert propose(position, position.unit("us"), Move("charge", 12)) is None


@pytest.mark.parametrize("inches", [0.5, 3.5])
def test_an_impossible_charge_of_a_fractional_distance_has_no_suggestion(inches):
    position = table(us((10, 10)), foe((20, 10)))
    assert suggested(position, position.unit("us"), Move("charge", inches, targets=("them",))) is None
