"""Wounds that reach a unit from an attack on its neighbour. The enemy has M 0 and a 24" gun."""

import math

import pytest
from msgspec.structs import replace

from rules.core.pieces import Pose
from rules.core.stored import BySide, InputError
from rules.w40k.analysis.deployment.aims import Aims
from rules.w40k.analysis.deployment.approaches import approaches
from rules.w40k.analysis.deployment.checklist import at_a_glance, checklist
from rules.w40k.analysis.deployment.tuck import tuck
from rules.w40k.analysis.deployment.verdict import unit_verdict
from rules.w40k.analysis.exposure.threat import USUAL
from rules.w40k.catalogue.armies import read_army
from rules.w40k.new_game import lined_up
from rules.w40k.rulings.ranges import unit_distance
from rules.w40k.rulings.resolve import resolve
from rules.w40k.state.units import Part
from tests.rules.w40k.analysis.test_harms import BOMB, MY_MOVE, TOUGH, WALL, screened
from tests.rules.w40k.analysis.test_out_of_turn import checked
from tests.support.kernels import kernels  # noqa: F401
from tests.support.moves import ZONES
from tests.support.referee import RIFLE, gap, ours, theirs
from tests.support.ruled import at_turn, rule, with_army_rule, with_rule
from tests.support.tables import BASE, box, table

pytestmark = pytest.mark.usefixtures("kernels")
ARCING = {
    "at": "attacked",
    "phase": "your_shooting",
    "to": "other",
    "do": {"mortal": "D3"},
    "reminder": "Roll for its neighbours too",
    "splash": {"within": 3, "weapon": "Rifle"},
}
MINE = {**BOMB, "reminder": "Roll for its neighbours too", "splash": {"within": 6}}
PISTOL = {**RIFLE, "name": "Pistol", "range": 12}
SPLASHED = "Splash damage can reach it"


def behind(apart, shot=23.5, weapons=(RIFLE,), features=(), **keys):
    """The bait stands so far in front of us, and the enemy so far in front of that."""
    them = theirs("them", gap(apart + BASE + shot), weapons=list(weapons), profile={"M": 0})
    return table(ours(), ours("bait", gap(apart), **keys), them, turn=MY_MOVE, features=list(features))


def headline(position):
    said = unit_verdict(position, "us", Aims()).check.headline
    assert at_a_glance(position, "us", USUAL, 0.25)[1] == said
    return said


@pytest.mark.parametrize(
    ("apart", "shot", "said"),
    [
        (2.9, 23.9, SPLASHED),
        (3.1, 23.9, "Only just safe"),
        (2.9, 24.1, "Only just safe"),
        (3.5, 23.9, "Safe"),
        (2.9, 24.5, "Safe"),
    ],
)
def test_a_splash_needs_a_neighbour_that_is_both_near_and_in_range(apart, shot, said):
    assert headline(with_rule(behind(apart, shot), "them", **ARCING)) == said


def test_the_card_and_the_report_name_the_neighbour():
    position = with_rule(behind(2), "them", name="Arcing", **ARCING)
    check, found = unit_verdict(position, "us", Aims()).check, checked(position)
    them, bait = (position.unit(each).title for each in ("them", "bait"))
    assert check.why == f'{bait} is within 3", and {them} can aim at it (Arcing).'
    assert (found["verdict"], found["mortal_wounds"], found["splash_from"]) == (
        "at_risk",
        ["Arcing"],
        ["bait"],
    )


def test_the_margin_is_the_way_into_the_splash():
    assert checked(with_rule(behind(4), "them", **ARCING))["margin"] == pytest.approx(1)


@pytest.mark.parametrize(("weapon", "said"), [("Pistol", "Safe"), ([], SPLASHED)])
def test_only_the_named_gun_splashes(weapon, said):
    keys = {**ARCING, "splash": {"within": 3, "weapon": weapon}}
    assert headline(with_rule(behind(2, weapons=[RIFLE, PISTOL]), "them", **keys)) == said


@pytest.mark.parametrize(("abilities", "said"), [([], "Safe"), (["Indirect Fire"], SPLASHED)])
def test_a_neighbour_behind_a_wall_is_reached_only_by_indirect_fire(abilities, said):
    wall = {"id": "wall", "outline": box(20, 0, 20.4, 44), "height": 9, "windows": False}
    position = behind(2, weapons=[{**RIFLE, "abilities": abilities}], features=[wall])
    assert headline(with_rule(position, "them", **ARCING)) == said


def test_a_splash_that_costs_is_shown_apart():
    position = with_army_rule(
        behind(2), "defender", kind="stratagem", cp=1, who={"has": "Infantry"}, **ARCING
    )
    found = checked(at_turn(position, cp=BySide(0, 1)))
    assert (found["verdict"], found["splash_from"]) == ("at_risk", [])
    assert [(each["use"], each["splash_from"]) for each in found["if_they_spend"]] == [
        ("Rule (1 CP)", ["bait"])
    ]


@pytest.mark.parametrize(
    ("apart", "keywords", "said"),
    [(5.9, ["Vehicle"], SPLASHED), (6.5, ["Vehicle"], "Safe"), (5.9, [], "Safe")],
)
def test_what_a_bomb_asks_is_asked_of_the_neighbour(apart, keywords, said):
    keys = {**MINE, "among": {"within": 24, "has": "Vehicle"}}
    assert headline(with_rule(behind(apart, weapons=[], keywords=keywords), "them", **keys)) == said


@pytest.mark.parametrize(("keys", "verdict"), [(MINE, "exposed"), (BOMB, "safe")])
def test_a_screen_may_die_to_a_splash_before_they_arrive(keys, verdict):
    # The bomb falls 1" short of the screen, and a friend stands 2" nearer to the bomber.
    position = screened(25)
    screen, bomber = position.unit("screen"), position.unit("other")
    (friend,) = table(ours("friend", (8, 1))).units
    assert unit_distance(friend, bomber) < 24 < unit_distance(screen, bomber)
    assert checked(with_rule(position.with_units(friend), "other", **keys))["verdict"] == verdict


@pytest.mark.parametrize(
    ("weapon", "abilities", "walled", "wounds"),
    [("Rifle", [], False, 2), ("Pistol", [], False, 0), ("Rifle", ["Indirect Fire"], True, 2)],
)
def test_the_loss_counts_a_splash_on_its_target_only_if_that_gun_fires(weapon, abilities, walled, wounds):
    guns = [{**RIFLE, "abilities": abilities}, PISTOL]
    position = behind(5, 20, guns, [{**WALL, "outline": box(25, 0, 25.4, 44)}] * walled, **TOUGH)
    keys = {**ARCING, "to": "enemy", "count": 9, "splash": {"within": 3, "weapon": weapon}}
    plain, ruled = (
        checklist(e, "attacker", Aims()).loss for e in (position, with_rule(position, "them", **keys))
    )
    assert (ruled.of("bait") - plain.of("bait"), ruled.of("us")) == (pytest.approx(wounds), 0)


def test_a_splash_that_no_forecast_could_place_is_refused():
    with pytest.raises(InputError, match="splash"):
        rule(**{**ARCING, "phase": "fight"})


@pytest.mark.parametrize(
    ("army", "name", "inches"),
    [
        ("Aeldari\n\nMaugan Ra (100 points)", "Harvester of Souls", 3),
        ("Astra Militarum\n\nStormsword (465 points)", "Concussive Wave", 3),
        ("Death Guard\n\nPlagueburst Crawler (195 points)", "Spore-laced Shock Waves", 3),
        ("Drukhari\n\nVoidraven Bomber (245 points)", "Void Mine", 6),
        ("Imperial Knights\n\nKnight Valiant (410 points)", "Thundershock", 6),
        ("Necrons\n\nAnnihilation Barge (105 points)", "Malevolent Arcing", 3),
        ("Orks\nMadcap Meks\n\nMorkanaut (280 points)", "Unpredictable Genius", 3),
    ],
)
def test_each_printed_splash_reaches_its_distance(army, name, inches):
    position = lined_up(table(zones=ZONES).terrain, None, read_army(army.encode())).as_placed()
    (them,) = position.units
    # Maugan Ra's needs a bodyguard.
    them = replace(them, parts=(*them.parts, Part("Reapers"))) if them.title == "Maugan Ra" else them
    position = at_turn(position.with_units(them).placed({them.models[0].id: Pose((32, 10))}), **MY_MOVE)

    def splashes(apart):
        mine = position.with_units(*table(ours(), ours("bait", gap(apart))).units)
        found = approaches(resolve(mine), mine.unit("us"), USUAL)
        return {each.harm.title for each in found if each.by_a_neighbour == "bait" and each.harm.aim.splash}

    assert [splashes(inches - 0.1), splashes(inches + 0.1)] == [{name}, set()]


def tucked(position):
    found = tuck(position, "us", Aims())
    assert found.check.safe and not unit_verdict(position, "us", Aims()).check.safe
    return position.placed(found.poses)


def test_a_tuck_steps_just_out_of_a_splash():
    after = tucked(with_rule(behind(1), "them", **ARCING))
    assert 3.25 < unit_distance(after.unit("us"), after.unit("bait")) < 4


def test_a_tuck_steps_just_out_of_range_of_mortal_wounds():
    after = tucked(with_rule(behind(2, 18, weapons=[]), "them", **BOMB))
    assert 24.25 < unit_distance(after.unit("us"), after.unit("them")) < 25


def test_a_tuck_leaves_a_zone_that_is_bombarded():
    keys = {"at": "start", "phase": "your_command", "to": "enemies", "among": {"state": "in_enemy_zone"}}
    zones = {"attacker": box(0, 0, 60, 12), "defender": box(0, 35, 60, 44)}
    position = table(ours(), theirs(), turn=MY_MOVE, zones=zones)
    after = tucked(with_army_rule(position, "defender", do={"mortal": 1}, **keys))
    assert 12 + BASE / 2 < after.unit("us").models[0].at[1] < 14.5


def test_a_tuck_steps_just_beyond_a_pile_in():
    # A move of 6", a roll of 12, and 3" each to pile in and consolidate.
    after = tucked(
        table(theirs("them", (10, 10)), ours("screen", gap(17.5)), ours("us", gap(22)), turn=MY_MOVE)
    )
    them, screen, us = after.units
    assert unit_distance(us, them) > 24 or unit_distance(us, screen) > 2 + BASE + 6
    assert math.dist(us.models[0].at, gap(22)) < 3
