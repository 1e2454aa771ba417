"""What the replays are given of dice and templates, by the engines of both rulesets."""

import pytest

from rules.fantasy import phase
from rules.fantasy.dice import HIT, MISFIRE, Roller
from rules.record.node import ROOT, Action, Roll
from rules.record.story.log import details, dice_rows
from rules.w40k.engine.attacks.harm import MortalWounds
from rules.w40k.engine.decisions import Choice
from rules.w40k.ruleset import RULESET
from rules.w40k.rulings.attacks.declarations import Aim, Declaration
from tests.support.attacking import Played, duel, gun, line, shoot
from tests.support.fantasy import DOWN, archers, field, ours, theirs
from tests.support.games import skirmish

BOMB = {"targets": 1, "abilities": ["Deadly Demise D3"]}


def fired(position, kind, *answers, **order):
    dice = Roller(position.numbers, [each if isinstance(each, tuple) else (each,) for each in answers])
    return phase.shoot(position, phase.Order("us", kind, "them", aim=DOWN, **order), dice)[1]


def test_a_deadly_demise_die_fails_below_six_and_each_victim_has_its_own_dice():
    position = duel(gap=5, shooters=5, others=[line("e", "defender", 20, 5)], **BOMB)
    (row,) = dice_rows(Played(position, MortalWounds("d", 1), [5]).action.rolls)
    assert (row.tested, row.missed) == (True, (True,))
    rows = dice_rows(
        Played(position, MortalWounds("d", 1), [6], [1], [3]).action.rolls, RULESET.board(position)
    )
    assert [(row.aim, row.faces, row.missed) for row in rows] == [
        ("", (6,), (False,)),
        ("a", (1,), (False,)),
        ("e", (3,), (False,)),
    ]


def test_dice_are_told_by_weapon_and_target_with_their_re_rolls():
    weapons = gun("Twin-linked", name="Rifle"), gun(name="Cannon", skill=4)
    position = duel(*weapons, name="Boyz", others=[line("e", "defender", 10, y=20, name="Grots")])
    split = Choice("attack", declaration=Declaration("normal", (Aim("a.0", 0, "d"), Aim("a.0", 1, "e"))))
    action, board = shoot(position, split, [3], [1], [4], [5], [2]).action, RULESET.board(position)
    assert details(action, board, board) == (
        "Rifle at Boyz (Hit 3+: 3; Wound 4+: 1; Wound re-roll 4+: 4; Save 5+: 5); Cannon at Grots (Hit 4+: 2)"
    )


def test_naming_the_weapon_does_not_change_the_dice_that_follow():
    def seed(**keys):
        game = skirmish()
        return game.dice_seed(
            game.play(ROOT, Action("shoot", "", rolls=(Roll("hit", (4,), **keys),)), game.start)
        )

    assert seed(weapon="Rifle", target="red") == seed() != seed(need=3)


def test_a_split_volley_keeps_each_targets_dice_apart():
    position = field(archers(4), theirs(x=27, inches=9, count=20), theirs("c", 9))
    rolls = fired(position, "missile", (1, 1, 1), 1, second="c", most=3).rolls
    assert [(roll.weapon, roll.target, len(roll.faces)) for roll in rolls] == [
        ("Bow", "them", 3),
        ("Bow", "c", 1),
    ]


def test_a_cannonball_flies_to_where_it_lands_and_bounces_on_from_there():
    position = field(ours(troop="Cannon"), theirs(inches=40))
    flight, _, bounce = fired(position, "cannon", 6, 4, range=10).marks
    muzzle = flight.points[0][1]
    assert flight.points[1] == bounce.points[0] == pytest.approx((30, muzzle + 16))
    assert bounce.points[1] == pytest.approx((30, muzzle + 20))
    assert [mark.kind for mark in fired(position, "cannon", 6, MISFIRE, range=10).marks] == ["line", "circle"]


@pytest.mark.parametrize(
    ("troop", "kind", "scatter"), [("Cannon", "cannon", ()), ("Stone thrower", "stone", (HIT,))]
)
def test_a_misfire_is_marked_at_the_machine_and_draws_no_shot(troop, kind, scatter):
    position = field(ours(troop=troop), theirs())
    (mark,) = fired(position, kind, *scatter, MISFIRE, 5, range=12).marks
    assert (mark.kind, mark.text, mark.points) == (
        "circle",
        "Misfire",
        (position.unit("us").armed(kind)[0][0].at,),
    )
