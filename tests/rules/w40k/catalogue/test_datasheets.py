import pytest

from rules.core.pieces import Pose
from rules.w40k.abilities.in_force import ability_numbers, all_have, has_keyword, model_is
from rules.w40k.catalogue import corrections
from rules.w40k.catalogue.armies import SAMPLES, new_entry, sample_army
from rules.w40k.catalogue.datasheets import datasheet, headings, search
from rules.w40k.rulings.placement import standing
from rules.w40k.state.units import Profile
from rules.w40k.state.units_file import read_units, write_unit
from tests.support.tables import table


def unit_of(key, size=1):
    return new_entry(key, size, {}).unit


def test_every_datasheet_builds_a_unit_that_can_stand_on_the_table_and_be_saved():
    empty = table()
    assert len(headings()) > 1000
    for key in headings():
        least = datasheet(key).sizes[0]
        entry = new_entry(key, least, {})
        assert (key, len(entry.unit.models), entry.problems) == (key, least, ())
        unit = empty.with_units(entry.unit).placed({m.id: Pose((30, 22)) for m in entry.unit.models}).units[0]
        assert not list(standing(empty.terrain, unit, unit.models[0])), key
        assert read_units([write_unit(unit)]) == (unit,), key


def test_every_size_that_the_data_lacks_comes_from_a_kit_and_is_marked_an_estimate():
    ids = {key.partition("/")[2]: key for key in headings()}
    assert set(corrections.kits()) <= set(ids)
    for key in headings():
        kit = corrections.kits().get(key.partition("/")[2], corrections.Kit())
        for kind in datasheet(key).kinds:
            assert "height" in kind.model.estimated
            assert kit.base or "base" not in kind.model.estimated, key
            assert bool(kind.model.silhouette) == ("silhouette" in kind.model.estimated)
            assert kind.model.outline.grown(0.02).covers(kind.model.footprint.grown()), key


def test_a_rhino_is_an_estimated_frame_hull_with_room_for_twelve():
    rhino = unit_of("world-eaters/chaos-rhino")
    assert rhino.models[0].base.startswith("hull") and "base" in rhino.models[0].estimated
    assert has_keyword(rhino, "Frame")
    assert (rhino.capacity.space, "Terminator" in rhino.capacity.bars) == (12, True)


def test_wings_overhang_the_base():
    (mortarion,) = unit_of("death-guard/mortarion").models
    assert mortarion.base == "100"
    assert mortarion.outline.shape.width > 2 * mortarion.footprint.shape.width


def test_abilities_that_the_data_lacks_are_added():
    assert all_have(unit_of("orks/kommandos", 10), "Infiltrators")
    assert all_have(unit_of("orks/stormboyz", 5), "Deep Strike")
    knight = unit_of("imperial-knights/knight-paladin")
    assert all_have(knight, "Super-heavy Walker")
    assert ability_numbers(knight, knight.models[0], "Damaged") == [9]
    assert not all_have(unit_of("imperial-knights/armiger-warglaive"), "Super-heavy Walker")


def test_a_terminator_takes_the_room_of_two():
    assert {model.space for model in unit_of("adeptus-astartes/terminator-squad", 5).models} == {2}


def test_each_kind_of_model_has_its_own_profile_and_companions_are_not_characters():
    unit = unit_of("adeptus-astartes/chaplain-grimaldus", 4)
    assert [model_is(unit, model, "Character") for model in unit.models] == [True, False, False, False]
    enforcer = unit_of("chaos-space-marines/traitor-enforcer", 2)
    assert [m.name for m in enforcer.models if model_is(enforcer, m, "Character")] == ["Traitor Enforcer"]
    boyz = unit_of("orks/boyz", 10).models
    assert [model.profile for model in boyz] == [Profile(6, 5, 5, 3, 7, 2)] + [Profile(6, 5, 5, 1, 7, 2)] * 9


def test_a_weapons_profiles_are_one_choice_and_two_copies_are_two():
    (castellan,) = unit_of("imperial-knights/knight-castellan").models
    assert [w.choice for w in castellan.weapons if "decimator" in w.name] == ["Plasma decimator"] * 2
    assert [w.choice for w in castellan.weapons if w.name == "Twin meltagun"] == ["", ""]


def test_search_puts_the_armys_own_datasheet_first_and_forgives_a_slip():
    every = headings().values()
    assert search(every, "rhino", "Death Guard")[0].key == "death-guard/chaos-rhino"
    assert search(every, "hormagant")[0].name == "Hormagaunts"
    assert search(every, "kabalite warr")[0].name == "Kabalite Warriors"


@pytest.mark.parametrize("name", SAMPLES)
def test_a_sample_army_is_whole(name):
    army = sample_army(name)
    assert army.problems == ()
    assert 1950 <= army.points <= 2000


@pytest.mark.parametrize(
    ("key", "weapon"),
    [
        ("terminator-squad", "Storm Bolter"),
        ("repulsor-executioner", "Heavy Laser Destroyer"),
        ("kaius-konorius", "Severance and Rebuke – strike"),
        ("captain-on-bike", "Heavy Bolt Pistol"),
    ],
)
def test_default_weapons_that_the_data_forgets_are_added(key, weapon):
    for model in unit_of(f"adeptus-astartes/{key}", 5 if "squad" in key else 1).models:
        assert weapon.casefold() in [each.name.casefold() for each in model.weapons]


def test_a_datasheet_whose_options_give_up_a_gun_starts_with_one():
    def guns(sheet, keys):
        return {key for key in keys if any(not weapon.melee for weapon in sheet.gear[key])}

    for sheet in map(datasheet, headings()):
        gained = {key for option in sheet.options for keys in option.choices for key in keys}
        if any(guns(sheet, set(option.lost) - gained) for option in sheet.options):
            assert any(guns(sheet, kind.gear) for kind in sheet.kinds), sheet.heading.key


def test_a_datasheet_with_no_composition_does_not_carry_all_its_options():
    names = {weapon.choice or weapon.name for weapon in unit_of("orks/gunwagon").models[0].weapons}
    assert "Kannon" in names
    assert not names & {"Killkannon", "Zzap Gun", "Zzap gun"}
