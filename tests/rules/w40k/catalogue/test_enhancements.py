"""What a list's Warlord, enhancements and special wargear become."""

import pytest

from rules.w40k.catalogue.armies import Memory, read_army
from rules.w40k.catalogue.rule_book import enhancement_rule
from rules.w40k.catalogue.rule_edits import on_parade, with_rule
from rules.w40k.rulings.questions import QuestioningJudge
from rules.w40k.rulings.rule_uses import Happened, usable_at


def orks(*lines, head="Warboss (85 Points)"):
    return read_army("\n".join(("Orks", "", head, *lines)).encode(), Memory())


@pytest.mark.parametrize(
    "army, marked",
    [
        (lambda: orks("• Warlord"), True),
        (lambda: orks("• Seigneur de Guerre"), True),
        (lambda: orks(head="Warboss [WARLORD] [85 pts]"), True),
        (lambda: orks(head="+ WARLORD: Char1: Warboss\n\nWarboss (85 pts)"), True),
        (orks, False),
    ],
)
def test_the_warlord_is_kept_and_asked_for_only_if_unmarked(army, marked):
    position = on_parade(army())
    assert position.units[0].parts[0].warlord == marked
    judge = QuestioningJudge(position)
    found = [each.holding.rule.name for each in usable_at(judge, "attacker", Happened("round_start"))]
    assert ("Da Boss" in found, ("attacker", "it is your Warlord") in judge.open) == (marked, not marked)


def test_an_enhancements_weapon_comes_and_goes_with_it():
    def guns(position):
        weapons = position.units[0].models[0].weapons
        return [(each.range, each.A, each.S) for each in weapons if each.name == "Da Gobshot Thunderbuss"]

    armed = on_parade(orks("• Enhancement: Da Gobshot Thunderbuss"))
    ids, rule = (armed.units[0].models[0].id,), armed.units[0].parts[0].rules[-1]
    plain = with_rule(armed, "attacker", ids, rule, None)
    assert guns(armed) == guns(with_rule(plain, "attacker", ids, None, rule)) == [(24, 6, 7)]
    assert guns(plain) == guns(on_parade(orks())) == []


@pytest.mark.parametrize(
    "faction, written, printed",
    [
        ("orks", "Throat-slittas (Upgrade)", "Throat-Slittas (Upgrade)"),
        ("orks", "Supa-Snazz Dakka Upgrade", "Supa-Snazz Dakka (Upgrade)"),
        ("grey-knights", "Eye of the Augurim", "Eye of the Augurium"),
        ("emperors-children", "Pledge to Eternal Servitude", "Pledge of Eternal Servitude"),
        ("aeldari", "Stave of Kurnos", "Stave of Kurnous"),
    ],
)
def test_another_spelling_finds_the_one_rule(faction, written, printed):
    assert enhancement_rule(written, faction).name == printed


def test_a_translated_enhancement_finds_its_rule():
    army = orks("• Optimisations : Démineurs Attitrés (Amélioration)", head="Gretchin (55 Points)")
    assert army.entries[0].unit.parts[0].rules[-1].name == "Minefield Detail (Upgrade)"


@pytest.mark.parametrize("platform, wounds", [("• 1x Tidewall Defence Platform", 15), ("", 10)])
def test_a_defence_platform_is_part_of_its_shieldline(platform, wounds):
    army = read_army(f"T’au Empire\n\nTidewall Shieldline (85 Points)\n{platform}".encode(), Memory())
    assert [model.profile.W for model in army.entries[0].unit.models] == [wounds]
