import json

import pytest
from msgspec.structs import replace

from desktop.cli import main
from rules.core.stored import InputError, home
from rules.w40k.abilities.in_force import all_have
from rules.w40k.catalogue.armies import new_entry, open_army, read_army, sample_army
from rules.w40k.catalogue.fielding import (
    army_of,
    army_units,
    detached,
    ids_in,
    told_apart,
    with_army,
    without_units,
)
from rules.w40k.catalogue.library import keep_army, library, write_army
from rules.w40k.catalogue.personal import KitSize, Match, by_kit, remember_matches, remember_measurements
from rules.w40k.state.effects import Effect
from tests.rules.w40k.catalogue.lists.test_dialects import FIXTURES, fixture
from tests.support.tables import table


def sisters():
    return read_army(fixture("app.txt").encode())


def test_a_leader_and_its_squad_are_one_unit_with_parts():
    units = army_units(sisters(), "defender")
    assert [(unit.id, len(unit.models), unit.points) for unit in units] == [
        ("d-battle-sisters-squad", 11, 160),
        ("d-battle-sisters-squad-2", 11, 140),
        ("d-sororitas-rhino", 1, 65),
        ("d-seraphim-squad", 5, 75),
    ]
    assert [units[1].part_role(model) for model in units[1].models] == ["bodyguard"] * 10 + ["support"]
    assert {unit.place for unit in units} == {"undeployed"}


def test_a_mirror_match_has_no_repeated_id():
    position = with_army(with_army(table(), sisters(), "attacker"), sisters(), "defender")
    assert len({model.id for unit in position.units for model in unit.models}) == 56


def test_a_detached_leader_takes_its_points_and_its_own_effects():
    position = with_army(table(), sisters(), "attacker")
    shared, own = Effect("roll", "hit", 1), Effect("ability", "Stealth", part=1)
    squad, leader = detached(replace(position.units[0], effects=(shared, own)), 1, ids_in(position))
    assert (squad.title, squad.points, squad.effects) == ("Battle Sisters Squad 1", 100, (shared,))
    assert (leader.title, leader.points, all_have(leader, "Stealth")) == ("Canoness", 60, True)


def test_an_effect_that_a_leader_confers_comes_and_goes_with_it():
    army = sisters()
    conferred = Effect("roll", "hit", 1, source=0)
    army = army.with_entry(
        0, replace(army.entries[0], unit=replace(army.entries[0].unit, effects=(conferred,)))
    )
    joined = army_units(army, "attacker")[0]
    assert joined.effects == (replace(conferred, source=1),)
    assert [unit.effects for unit in detached(joined, 1, ())] == [(), (conferred,)]


def test_passengers_of_a_removed_transport_wait_to_be_deployed():
    position = with_army(table(), sisters(), "attacker")
    position = position.with_units(replace(position.units[0], place="embarked", aboard="a-sororitas-rhino"))
    left = without_units(position, ["a-sororitas-rhino"]).units[0]
    assert (left.place, left.aboard) == ("undeployed", None)


def test_an_army_file_keeps_attachments_and_lasting_effects_but_no_wounds(tmp_path):
    position = with_army(table(), sisters(), "attacker")
    fresh = replace(position.units[0], effects=(Effect("reroll", "hit", 1, part=1),))
    worn = replace(
        fresh, effects=(*fresh.effects, Effect("roll", "hit", 1, until="turn")), battle_shocked=True
    )
    worn = worn.with_models(lambda model: replace(model, destroyed=model.part == 0))
    write_army(army_of(position.with_units(worn), "attacker"), tmp_path / "a.warmy")
    again = with_army(table(), open_army(tmp_path / "a.warmy"), "attacker")
    assert again == position.with_units(fresh)


def test_two_armies_of_one_name_are_both_kept_whatever_the_name():
    for _ in range(2):
        keep_army(replace(sisters(), name="../a/b: <c>"))
    assert [path.name for path in library()] == ["a b c 2.warmy", "a b c.warmy"]


def test_an_army_file_from_a_newer_release_is_refused(tmp_path):
    (tmp_path / "a.warmy").write_text('{"format": 2, "army": {}}')
    with pytest.raises(InputError, match=r"a\.warmy: is in format 2"):
        open_army(tmp_path / "a.warmy")


def test_measurements_override_estimates_in_every_faction_and_in_armies_read_before():
    before = sample_army("transports")
    remember_measurements([KitSize("chaos-rhino", "Chaos Rhino", base="hull 120x81")])
    remember_measurements([KitSize("chaos-rhino", "Chaos Rhino", height=2.5)])
    for army in (before, read_army(b"Death Guard\n\nChaos Rhino (75 Points)")):
        rhino = next(unit for unit in army_units(army, "attacker") if "Rhino" in unit.title).models[0]
        assert (rhino.base, rhino.height, rhino.estimated) == ("hull 120x81", 2.5, ())


def test_a_damaged_file_of_choices_is_reported_and_never_overwritten():
    home().mkdir()
    (home() / "matches.json").write_text("{oops")
    assert "matches.json" in sisters().problems[0]
    with pytest.raises(InputError):
        remember_matches([Match("Orks", "Kamion", "orks/trukk")])
    assert (home() / "matches.json").read_text() == "{oops"


def run(capsys, *arguments):
    try:
        status = main(["army", *map(str, arguments)])
    except SystemExit as stop:
        status = stop.code
    return status or 0, *capsys.readouterr()


def test_the_army_command_reports_unknown_units_without_failing(capsys):
    status, out, _ = run(capsys, FIXTURES / "app-german.txt", "--json")
    found = json.loads(out)
    assert status == 0
    assert [unit["models"] for unit in found["units"]] == [1, 10, 1, 10, 1, 5]
    assert (found["units"][0]["name"], found["units"][0]["resolved"]) == ("Ordensprincipalis", False)
    assert any(problem.startswith("Ordensprincipalis: No datasheet") for problem in found["problems"])


def test_the_army_command_gives_the_detachments_the_disposition_and_each_models_loadout(capsys):
    found = json.loads(run(capsys, FIXTURES / "app.txt", "--json")[1])
    assert (found["detachments"], found["disposition"]) == (["Hallowed Martyrs"], "Priority Assets")
    canoness = {"name": "Canoness", "base": "32", "weapons": ["Blessed blade", "Bolt Pistol"]}
    assert found["units"][0]["loadout"] == [canoness]
    assert all(len(unit["loadout"]) == unit["models"] for unit in found["units"])


def test_the_army_command_names_a_file_that_is_no_list(capsys, tmp_path):
    (tmp_path / "notes.txt").write_text("Bring dice.")
    status, out, error = run(capsys, tmp_path / "notes.txt")
    assert (status, out) == (2, "")
    assert "notes.txt: is not an army list" in error


def test_an_army_saved_while_a_model_fights_on_has_that_model_whole_again():
    position = with_army(table(), sisters(), "attacker")
    dying = position.units[0].with_models(lambda model: replace(model, dying="d-boyz"))
    assert army_of(position.with_units(dying), "attacker") == army_of(position, "attacker")


def test_a_measurement_follows_a_model_that_a_new_codex_has_renamed():
    stored = by_kit([KitSize("venatari-custodians", "Venatari Custodian", height=3.3)])
    models = new_entry("adeptus-custodes/venatari-custodians", 3, stored).unit.models
    assert {(model.name, model.height) for model in models} == {("Venatari", 3.3)}


def test_units_of_one_datasheet_never_share_a_name():
    army = sisters()
    canoness = army.entries[0]
    position = with_army(
        table(), army.with_entry(len(army.entries), replace(canoness, joins=None)), "attacker"
    )
    assert [u.title for u in position.units if "Canoness" in u.title] == [
        "Battle Sisters Squad 1 + Canoness 1",
        "Canoness 2",
    ]
    assert told_apart(position, canoness.unit).title == "Canoness 3"
    position = without_units(position, ["a-battle-sisters-squad"])
    squad = army.entries[canoness.joins].unit
    for number in (3, 4):
        added = replace(told_apart(position, squad), id=f"new-{number}")
        assert added.title == f"Battle Sisters Squad {number}"
        position = position.with_units(added)
