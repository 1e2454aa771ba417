"""Rules that wound a target's neighbours, or a unit that fails a roll."""

import pytest
from msgspec.structs import replace

from rules.w40k.analysis.computer.faction_rules import offers
from rules.w40k.engine.decisions import Choice, DiceToRoll
from rules.w40k.engine.engine import IllegalChoice
from rules.w40k.rulings.resolve import resolve
from tests.support.book import printed
from tests.support.referee import RIFLE, Battle, gap, ours, theirs
from tests.support.ruled import having

WAVE = {"at": "attacked", "phase": "your_shooting", "to": "enemy", "count": 9, "do": {"mortal": 1}}


def after_a_shot(face, weapon="Rifle"):
    """At a target of one wound, with a die that always shows this."""
    units = (
        ours(weapons=[{**RIFLE, "AP": -6}]),
        theirs("target", (20, 10), points=10),
        theirs("near", gap(2.9, 20), points=20),
        theirs("dear", (20, 14.5), points=500),
    )
    ruled = having(us={**WAVE, "splash": {"within": 3, "weapon": weapon}})
    battle = Battle(*units, phase="shooting", ruled=ruled).select()
    battle.take(Choice("attack", targets=("target",)))
    while isinstance(battle.asked, DiceToRoll):
        battle.roll(*[face] * battle.asked.count)
    return battle


@pytest.mark.parametrize(("face", "reached"), [(1, {"target", "near"}), (6, {"near"})])
def test_a_splash_falls_round_the_target_whether_that_is_missed_or_destroyed(face, reached):
    battle = after_a_shot(face)
    assert set(battle.asked.default.use.targets) == reached
    assert set(offers(battle.position, battle.asked).choice.use.targets) == reached
    with pytest.raises(IllegalChoice, match="cannot pick"):
        battle.use(targets=("dear",))


def test_another_gun_makes_no_splash():
    assert after_a_shot(1, "Cannon").offers() == []


@pytest.mark.parametrize(("face", "lost"), [(1, 2), (6, 0)])
def test_molecular_erosion_wounds_for_its_own_roll_alone(face, lost):
    def ruled(position):
        rules = tuple(printed("necrons", name) for name in ("Cosmic Distortion", "Molecular Erosion"))
        return resolve(replace(position, attacker=replace(position.attacker, rules=rules)))

    units = ours(keywords=["Necrons", "Monster"]), theirs("them", gap(4), profile={"W": 9})
    battle = Battle(*units, phase="command", cp=(1, 0), ruled=ruled)
    while ("Molecular Erosion", "us") not in battle.offers():
        battle.take()
    battle.use("Molecular Erosion")
    while isinstance(battle.asked, DiceToRoll) or battle.kind == "insane_bravery":
        battle.roll(*[face] * battle.asked.count) if isinstance(battle.asked, DiceToRoll) else battle.take()
    assert battle["them"].models[0].wounds_lost == lost
    assert [bool(use.ended) for use in battle.turn.uses if not use.clause] == [True]
