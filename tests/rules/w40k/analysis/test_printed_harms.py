"""The book's rules that wound with no attack on their victim, and the reminders among them."""

import re
from functools import cache

import pytest
from msgspec.structs import replace

from rules.core.stored import BySide
from rules.w40k.abilities.sense import conditions_of
from rules.w40k.analysis.foresight.choices import every_choice
from rules.w40k.analysis.foresight.harms import aims_of, wounds_by
from rules.w40k.catalogue.rule_book import pages
from rules.w40k.rulings.resolve import resolve
from rules.w40k.state.turn import Told
from rules.w40k.state.units import Part
from tests.rules.w40k.analysis.test_harms import MY_MOVE
from tests.rules.w40k.analysis.test_out_of_turn import checked
from tests.rules.w40k.catalogue.test_rule_book import FACTIONS
from tests.support.book import printed
from tests.support.kernels import kernels  # noqa: F401
from tests.support.referee import RIFLE, gap, ours, theirs
from tests.support.ruled import at_turn, rule
from tests.support.tables import BASE, box, table

pytestmark = pytest.mark.usefixtures("kernels")
ZONES = {"attacker": box(0, 0, 60, 12), "defender": box(0, 35, 60, 44)}
HURTS = re.compile(r"mortal wounds?\b|attacks each|Fallout|Explosives|target marker")
OF_ITS_OWN_WOUNDS = re.compile(
    r"wait (until|for) a mortal|suffers a mortal wound\.$|any double or triple|answer a mortal"
)
IN_AN_ATTACK = ("targeted", "was_attacked", "attacked", "charged", "declared_charge")
NO_NEW_VICTIM = {
    "Ficklefire": "its own unit",
    "All Is Rot": "its own unit",
    "Point-Blank Barrage": "its own unit",
    "Acceptable Losses": "its own side",
    "Tempting Addendum": "its own side",
    "Esoteric Explosives": "the reach of Explosives",
    "Psyk-out Grenades (Upgrade)": "the reach of Explosives",
    "Hexwrought Reprisal": "a unit that has hurt it",
    "Mutate Landscape": "a unit that moves",
    "Gravitic Pulse": "a unit that moves",
}
"""Reminders that speak of wounds, with whom they hurt."""


@cache
def book():
    return tuple(dict.fromkeys(page.rule for faction in FACTIONS for page in pages(faction)))


def is_uncounted(printed):
    def hurts(clause):
        told = (each.reminder for each in clause.every())
        apart = clause.at not in IN_AN_ATTACK and clause.phase != ("fight",)
        return apart and any(HURTS.search(each) and not OF_ITS_OWN_WOUNDS.search(each) for each in told)

    lines = (line for choice in every_choice((printed,)) for line in choice.lines)
    return any(map(hurts, printed.clauses)) and not any(map(aims_of, lines))


def test_every_reminder_that_wounds_outside_an_attack_has_a_reach():
    assert {each.name for each in book() if is_uncounted(each)} == set(NO_NEW_VICTIM)
    keys = {"at": "start", "reminder": "It takes D3 mortal wounds"}
    assert is_uncounted(rule(**keys)) and not is_uncounted(rule(to="enemy", changes="wounds", **keys))


def test_no_rule_wounds_whichever_enemy_is_picked():
    def is_loose(clause):
        asked = (c for each in clause.every() for c in conditions_of(each))
        bound = clause.picks_the_splashed or any(c.within or c.marked or c.ask for c in asked)
        return clause.to in ("enemy", "objective") and wounds_by(clause) and not bound

    assert [each.name for each in book() if any(map(is_loose, each.clauses))] == []


def against(faction, *names, us=(10, 10), them=(50, 40), **keys):
    """They cannot move, and have a CP."""
    position = table(
        ours("us", us), theirs("them", them, profile={"M": 0, "W": 9}, **keys), turn=MY_MOVE, zones=ZONES
    )
    rules = [printed(faction, name) for name in names]
    shared = tuple(each for each in rules if each.kind in ("detachment", "stratagem"))
    part = Part("Them", rules=tuple(each for each in rules if each not in shared))
    position = replace(position, defender=replace(position.defender, rules=shared))
    position = position.with_units(replace(position.unit("them"), parts=(part,)))
    return at_turn(resolve(position), cp=BySide(0, 1))


def wounding(position):
    found = checked(position)
    rules = [name for each in (found, *found["if_they_spend"]) for name in each["mortal_wounds"]]
    assert not rules or found["verdict"] != "safe"
    return rules


@pytest.mark.parametrize(("inches", "reached"), [(17.9, True), (18.5, False)])
def test_gheistskull_throws_eighteen_inches(inches, reached):
    position = against(
        "agents-of-the-imperium", "Gheistskull", them=gap(inches), weapons=[{**RIFLE, "range": 1}]
    )
    assert wounding(position) == ["Gheistskull"] * reached


@pytest.mark.parametrize(("inches", "round", "reached"), [(5.9, 2, True), (6.5, 2, False), (5.9, 1, False)])
def test_radial_suffusion_reaches_six_inches_beyond_my_zone(inches, round, reached):
    position = against("adeptus-mechanicus", "Radial Suffusion", us=(10, 12 + BASE / 2 + inches))
    assert wounding(at_turn(position, round=round)) == ["Radial Suffusion"] * reached


@pytest.mark.parametrize(("inches", "verdict"), [(0.1, "at_risk"), (1, "safe")])
def test_a_bombardment_is_escaped_only_by_the_tolerance(inches, verdict):
    found = checked(against("adeptus-mechanicus", "Rad-Bombardment", us=(10, 12 + BASE / 2 + inches)))
    assert (found["verdict"], found["mortal_wounds"]) == (verdict, [])
    assert inches - 0.1 <= found["margin"] <= inches


@pytest.mark.parametrize(("inches", "reached"), [(5.9, True), (9.5, False)])
def test_molecular_erosion_needs_a_unit_that_is_unravelling(inches, reached):
    names = "Cosmic Distortion", "Molecular Erosion"
    position = against("necrons", *names, them=gap(inches), keywords=["Necrons", "Monster"])
    assert wounding(position) == ["Molecular Erosion"] * reached


@pytest.mark.parametrize(("inches", "reached"), [(2.9, True), (3.5, False)])
def test_leechspore_eruption_reaches_three_inches(inches, reached):
    position = against("death-guard", "Leechspore Eruption", them=gap(inches), keywords=["Death Guard"])
    hurt = position.unit("them").with_models(lambda model: replace(model, wounds_lost=1))
    assert wounding(at_turn(position.with_units(hurt), phase="end")) == ["Leechspore Eruption"] * reached


@pytest.mark.parametrize(
    ("faction", "name"), [("adeptus-astartes", "Fleet Commander"), ("astra-militarum", "Deathstrike Missile")]
)
def test_a_strike_on_a_marker_may_fall_anywhere_from_the_second_round_unless_none_is_placed(faction, name):
    position = against(faction, name)
    denied = Told("defender", printed(faction, name).also[0].when[0].ask, False)
    spared = at_turn(position, round=1), at_turn(position, told=(denied,))
    assert [wounding(each) for each in (position, *spared)] == [[name], [], []]
