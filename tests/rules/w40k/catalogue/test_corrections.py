"""The newest datasheets. Expected figures are the sources' (docs/credits.md)."""

import tomllib
from itertools import chain
from pathlib import Path

import pytest

from rules.w40k.catalogue.armies import new_entry, read_army
from rules.w40k.catalogue.corrections import corrected
from rules.w40k.catalogue.data import dataset
from rules.w40k.catalogue.datasheets import datasheet, headings, named
from rules.w40k.catalogue.factions import detachments_of, enhancement_points, factions
from rules.w40k.catalogue.names import stem
from rules.w40k.rulings.permissions import boarding_violations
from rules.w40k.state.units import Profile, Weapon, folded
from tests.support.tables import table

GUIDE = tomllib.loads(Path(__file__).with_name("base_guide.toml").read_text(encoding="utf-8"))
NOT_AS_IN_THE_GUIDE = {
    # The guide has these two the other way round from the publisher's app.
    "red-corsairs-raiders": "32",
    "red-corsairs-reave-captain": "40",
    # Their codexes are newer than the guide.
    "caladius-grav-tank": "150x95",
    "coronus-grav-carrier": "150x95",
    "nobz": "40",
    "wazdakka-gutsmek": "120x92",
    "wazbom-blastajet": "120x92",
}
FLYING = {"small flying base": "32", "large flying base": "60"}


def models_of(text):
    return [entry.unit.models for entry in read_army(text.encode()).entries]


def weapon(key, name):
    return datasheet(key).gear[stem(name)]


@pytest.mark.parametrize("faction", GUIDE)
def test_every_model_is_on_the_guides_base(faction):
    mixed = GUIDE[faction].get("mixed", {})
    usual = {unit: base for base, units in GUIDE[faction].items() if base != "mixed" for unit in units}
    for unit in usual | mixed:
        sheet = datasheet(f"{faction}/{unit}")
        own = {stem(name): base for name, base in mixed.get(unit, {}).items()}
        for model in (kind.model for kind in sheet.kinds):
            printed = NOT_AS_IN_THE_GUIDE.get(unit) or own.get(stem(model.name)) or usual[unit]
            # A FRAME model is measured from its hull, whatever it stands on (17.02).
            if printed in ("hull", "unique") or ("Frame" in model.keywords and "hull" in model.base):
                assert "hull" in model.base, unit
            else:
                assert model.base == FLYING.get(printed, printed), (unit, model.name)
        for gear in own.keys() - {stem(kind.model.name) for kind in sheet.kinds}:
            assert sheet.equipped(sheet.kinds[-1].model, [gear]).base == own[gear], (unit, gear)


def test_the_falcons_hull_is_as_big_as_its_traced_outline():
    (traced,) = dataset().hull_shapes.all
    length, width = (round(traced[f"bounds_{side}_in"] * 25.4) for side in ("height", "width"))
    assert datasheet("aeldari/falcon").kinds[0].model.base == f"hull {length}x{width}"


def test_a_list_gives_each_model_its_own_base():
    crusaders = "Crusader Squad (150 points)\n• 1x Sword Brother\n• 5x Initiate\n• 4x Neophyte"
    rangers = "Skitarii Rangers (85 points)\n• 1x Skitarii Ranger Alpha\n• 9x Skitarii Ranger\n"
    rangers += "  ◦ 8x Galvanic rifle\n  ◦ 1x Transuranic arquebus"
    assert [m.base for m in models_of(crusaders)[0]] == ["40"] + ["32"] * 5 + ["28.5"] * 4
    bases = {(m.base, any("arquebus" in w.name for w in m.weapons)) for m in models_of(rangers)[0]}
    assert bases == {("25", False), ("60x35.5", True)}


def test_wargear_changes_its_bearer_alone():
    terminators, (impulsor,) = models_of(
        "Terminator Assault Squad (170 points)\n• 1x Assault Terminator Sergeant\n"
        "  ◦ 1x Twin lightning claws\n"
        "• 4x Assault Terminator\n  ◦ 4x Storm Shield\n  ◦ 4x Thunder hammer\n\n"
        "Impulsor (80 points)\n• 1x Armoured hull\n• 1x Shield Dome"
    )
    assert [model.profile.W for model in terminators] == [3, 4, 4, 4, 4]
    assert impulsor.profile.InSv == 5
    assert datasheet("adeptus-astartes/impulsor").kinds[0].model.profile.InSv is None


def test_wargear_gives_keywords_and_core_abilities():
    blades, ethereal = datasheet("necrons/tomb-blades"), datasheet("tau-empire/ethereal")
    blade = blades.equipped(blades.kinds[0].model, [stem("Shieldvanes"), stem("Shadowloom")])
    assert (blade.profile.Sv, blade.profile.M, "Stealth" in blade.abilities) == (3, 8, True)
    flying = ethereal.equipped(ethereal.kinds[0].model, [stem("Hover Drone"), *[stem("Shield Drone")] * 2])
    assert (flying.profile.M, flying.profile.W, "Fly" in flying.keywords) == (10, 5, True)


@pytest.mark.parametrize("faction", corrected())
def test_every_correction_names_something_real(faction):
    fixes = corrected()[faction]
    ids = {key.partition("/")[2] for key in headings()}
    assert faction in factions()
    for unit, fix in fixes.datasheets.items():
        sheet = datasheet(f"{faction}/{unit}")
        carried = {*chain(*((*kind.gear, *kind.options) for kind in sheet.kinds))}
        changed = [name for name, rows in fix.weapons.items() if rows]
        assert set(map(stem, (*fix.wargear, *fix.costs, *fix.renamed.values()))) <= carried, unit
        assert all(sheet.gear[stem(name)] for name in changed), unit
        assert set(map(stem, fix.models)) <= {stem(kind.model.name) for kind in sheet.kinds}, unit
        assert {each.removeprefix("-") for each in fix.leads} <= ids, unit
        assert set(fix.allied or ()) <= {*factions(), "imperium"}, unit
        least, most = (
            sum(each) for each in zip(*((kind.least, kind.most) for kind in sheet.kinds), strict=True)
        )
        assert least <= sheet.sizes[0] <= sheet.sizes[1] <= most, unit


@pytest.mark.parametrize(
    ("key", "profile"),
    [
        ("adeptus-custodes/custodian-guard", Profile(8, 7, 2, 5, 5, 3, 4)),
        ("chaos-space-marines/legionaries", Profile(6, 5, 3, 2, 6, 2)),
        ("grey-knights/paladin-squad", Profile(5, 6, 2, 3, 6, 1, 4)),
        ("world-eaters/khorne-berzerkers", Profile(8, 5, 3, 2, 6, 2)),
        ("imperial-knights/armiger-warglaive", Profile(12, 9, 3, 14, 7, 6, None, 5)),
        ("aeldari/howling-banshees", Profile(8, 3, 4, 1, 6, 1, 5, None, 4)),
    ],
)
def test_profiles_are_the_newest(key, profile):
    assert datasheet(key).kinds[-1].model.profile == profile


def test_weapons_are_the_newest():
    assert weapon("chaos-space-marines/legionaries", "Boltgun") == (Weapon("Boltgun", 24, 2, 3, 5, -1, 1),)
    assert weapon("chaos-space-marines/traitor-guardsmen-squad", "Boltgun")[0].S == 4
    assert weapon("adeptus-custodes/custodian-wardens", "Castellan Axe") == (
        Weapon("Castellan Axe", 24, 2, 2, 5, -1, 2, ("Assault", "Rapid Fire 2")),
        Weapon("Castellan Axe", "melee", 3, 2, 10, -2, 4),
    )
    assert {each.choice for each in weapon("adeptus-custodes/blade-champion", "Vaultswords")} == {
        "Vaultswords"
    }


@pytest.mark.parametrize(
    ("key", "keyword", "has"),
    [
        ("adeptus-mechanicus/belisarius-cawl", "Mobile", True),
        ("adeptus-mechanicus/thulia-ghuld", "Mobile", True),
        ("tyranids/the-red-terror", "Mobile", True),
        ("aeldari/d-cannon-platform", "Frame", True),
        ("aeldari/shadow-weaver-platform", "Frame", True),
        ("aeldari/vibro-cannon-platform", "Frame", True),
        ("adeptus-astartes/thunderhawk-gunship", "Frame", False),
        ("astra-militarum/valkyrie", "Aircraft", False),
    ],
)
def test_keywords_are_the_newest(key, keyword, has):
    assert (keyword in datasheet(key).kinds[0].model.keywords) == has


def test_transports_take_and_bar_keywords_that_some_model_has():
    sheets = [datasheet(key) for key in headings()]
    keywords = {folded(word) for sheet in sheets for kind in sheet.kinds for word in kind.model.keywords}
    asked = {folded(word) for s in sheets if s.capacity for word in (*s.capacity.needs, *s.capacity.bars)}
    assert asked <= keywords


def test_a_renamed_datasheet_is_found_by_both_names_and_one_that_the_data_lacks_is_added():
    assert named("Agamatus Custodians") == named("Gyrfalcon Jetbike Sodality") != []
    assert "emperors-children/defiler" in {each.key for each in named("Defiler")}
    keywords = datasheet("emperors-children/defiler").kinds[0].model.keywords
    assert "Slaanesh" in keywords and "Heretic Astartes" not in keywords


def test_an_older_list_names_wargear_that_has_since_been_renamed():
    (entry,) = read_army(b"Gladiator Lancer\n- 1x Armoured hull\n- 1x Lancer laser destroyer").entries
    assert "Laser Destroyer" in [each.name for each in entry.unit.models[0].weapons]
    assert entry.problems == ()


def test_points_count_the_copy_the_wargear_and_the_army():
    castellan = datasheet("imperial-knights/knight-castellan")
    assert [castellan.points(1, copy=copy) for copy in (1, 2, 3)] == [425, 450, 450]
    wardens = datasheet("adeptus-custodes/custodian-wardens")
    assert [wardens.points(2), wardens.points(3), wardens.points(3, copy=2)] == [200, 295, 325]
    assert datasheet("chaos-space-marines/legionaries").points(7) == 180
    russ = datasheet("astra-militarum/leman-russ-battle-tank")
    assert russ.points(1, map(stem, ("Lascannon", "Multi-melta", "Multi-melta", "Heavy stubber"))) == 175
    inquisitor = datasheet("agents-of-the-imperium/inquisitor")
    assert [inquisitor.points(1, army=army) for army in ("agents-of-the-imperium", "adeptus-custodes")] == [
        55,
        65,
    ]


def test_a_unit_too_large_for_any_price_pays_for_each_model():
    assert [datasheet("adeptus-custodes/allarus-custodians").points(size) for size in (3, 6)] == [270, 540]


def test_a_ghost_ark_takes_only_warriors_and_characters_on_foot():
    units = ("ghost-ark", "necron-warriors", "overlord", "immortals", "lokhust-lord", "the-silent-king")
    ark, *others = (new_entry(f"necrons/{unit}", 1, {}).unit for unit in units)
    refused = [bool(boarding_violations(table(), unit, ark)) for unit in others]
    assert refused == [False, False, True, True, True]


def test_detachments_and_their_enhancements_are_the_newest():
    assert detachments_of("adeptus-custodes")["Talons of the Emperor"]["Radiant Mantle"] == 30
    assert enhancement_points("Radiant Mantle", "adeptus-custodes") == 40
    assert enhancement_points("Radiant Mantle", "orks") == 0


@pytest.mark.parametrize(
    ("leader", "bodyguard", "enhancements", "may"),
    [
        ("adeptus-custodes/trajann-valoris", "adeptus-custodes/allarus-custodians", (), True),
        ("adeptus-custodes/blade-champion", "adeptus-custodes/allarus-custodians", (), False),
        ("agents-of-the-imperium/inquisitor", "adeptus-custodes/sentinel-guard-sodality", (), True),
        ("necrons/plasmancer", "necrons/immortals", (), True),
        ("necrons/plasmancer", "necrons/skorpekh-destroyers", (), False),
        ("necrons/plasmancer", "necrons/skorpekh-destroyers", ("Murdermind",), True),
    ],
)
def test_who_may_lead_whom(leader, bodyguard, enhancements, may):
    assert datasheet(leader).may_join(headings()[bodyguard], enhancements) == may
