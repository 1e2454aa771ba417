from msgspec.structs import replace

from rules.w40k.analysis.deployment.aims import Aims
from rules.w40k.analysis.deployment.briefing import scored_briefing
from rules.w40k.state.units import Part
from tests.rules.w40k.analysis.deployment.test_suggestion import TABLE, gunner, troops
from tests.support.hosts import gun
from tests.support.ruled import with_army_rule
from tests.support.tables import table, unit


def briefed(position):
    return scored_briefing("Plan A", position, "attacker", Aims())


def test_ranges_add_the_move_the_best_rolls_and_a_ride():
    runner = unit("runner", "defender", (5, 3), profile={"M": 8}, weapons=[gun(12, abilities=["Assault"])])
    truck = unit("truck", "defender", (25, 3), profile={"M": 12}, keywords=["Vehicle"], capacity={"space": 5})
    rider = unit("rider", "defender", (0, 0), keywords=["Infantry"], place="embarked", aboard="truck")
    found = briefed(table(gunner(24), runner, truck, rider, troops(), **TABLE))
    ranges = {each.unit: (each.shoots, each.charges, each.likely, each.rides) for each in found.ranges}
    # 2D6 makes 7" more often than not, and 8" less often.
    assert ranges["gunner"] == (6 + 24, 6 + 12, 6 + 7, False)
    assert ranges["runner"] == (8 + 6 + 12, 8 + 12, 8 + 7, False)
    assert ranges["rider"] == (0, 3 + 6 + 12, 3 + 6 + 7, True)
    assert found.longest_shots() == ['30" gunner', '26" runner']
    assert found.longest_charges(2) == [
        '24" (even odds 19") truck',
        '21" (even odds 16") rider from a transport',
    ]


def test_a_trick_names_the_safe_unit_that_it_gets_at():
    # They are 28.1" apart, so a move of 6" and a range of 20" fall short without 3" more.
    keys = {"kind": "stratagem", "cp": 1, "at": "during", "phase": "your_movement", "effects": [{"M": 3}]}
    position = table(gunner(20), troops(), **TABLE)
    found = briefed(with_army_rule(position, "defender", name="Dash", who={"lacks": "Vehicle"}, **keys))
    (trick,) = found.tricks
    assert trick.rule == "Dash (1 CP)"
    assert trick.does.startswith("gets at troops") and trick.does.endswith('gunner can shoot 29"')
    assert (found.drops[0].safe, found.drops[0].danger) == (False, "At risk only if they spend")


def test_their_infiltrators_are_a_trick_until_they_are_placed():
    def told(provisional):
        sneak = unit("sneak", "defender", (20, 3), abilities=["Infiltrators"], provisional=provisional)
        return [*map(str, briefed(table(gunner(), sneak, troops(), **TABLE)).tricks)]

    assert (told(True), told(False)) == (['Infiltrators: sneak can start 8" from your zone'], [])


def test_infiltrators_drop_first_and_what_is_off_the_table_is_declared():
    truck = unit("truck", "attacker", (8, 35), base="100", points=80, capacity={"space": 5})
    rider = unit("rider", "attacker", (0, 0), keywords=["Infantry"], place="embarked", aboard="truck")
    sneak = unit("sneak", "attacker", (20, 20), points=200, abilities=["Infiltrators"])
    late = unit("late", "attacker", (0, 0), place="reserves", abilities=["Deep Strike"])
    position = table(gunner(), truck, rider, sneak, late, troops(), **TABLE)
    found = briefed(position.with_units(replace(position.unit("troops"), place="undeployed")))
    assert [(each.number, each.unit, each.carries) for each in found.drops] == [
        (1, "sneak", ()),
        (2, "truck", ("rider",)),
    ]
    assert found.away == ("In truck: rider", "In reserves, by Deep Strike: late", "Not yet placed: troops")
    assert [heading for heading, _, _ in found.scores] == ["If they go first", "If I go first"]


def test_ranges_name_each_datasheet_once_and_a_placed_enemy_is_said_to_be_no_worst_case():
    position = table(
        *(unit(each, "defender", (x, 3), weapons=[gun(24)]) for each, x in (("a", 5), ("b", 9))),
        troops(),
        **TABLE,
    )
    named = (
        replace(u, name=f"Guns {n} + Chief", parts=(Part("Guns"),))
        for n, u in enumerate(position.army("defender"))
    )
    found = briefed(position.with_units(*named))
    assert found.longest_shots() == ['30" Guns']
    assert "not the worst case" in found.facts
    lined_up = position.with_units(*(replace(each, provisional=True) for each in position.army("defender")))
    assert "not the worst case" not in briefed(lined_up).facts


def test_a_unit_that_was_only_lined_up_is_not_passed_off_as_planned():
    position = table(gunner(), troops(), troops("late", 35) | {"provisional": True}, **TABLE)
    roles = {drop.unit: drop.role for drop in briefed(position).drops}
    assert ["only lined up" in roles[each] for each in ("late", "troops")] == [True, False]
