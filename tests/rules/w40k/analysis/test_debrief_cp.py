"""The coach on CP: each plain waste, beside its sound twin. A lone CP is worth 30 points."""

import pytest

from rules.record.game import Game
from rules.w40k.analysis.review.debrief import debrief
from rules.w40k.engine import driver, engine
from rules.w40k.engine.decisions import DONE, PASS, Choice, DiceToRoll, legal
from rules.w40k.rulings.moves.spec import Move
from tests.rules.w40k.analysis.test_debrief import at, troopers, turret
from tests.support.attacking import blade, body, gun
from tests.support.ruled import with_army_rule
from tests.support.tables import game, unit

CLAWS, LANCE = [blade(A=4, AP=-3)], [gun(S=20, AP=-4, D=6, range=48)]
SELECT = Choice("select", "a")


@pytest.fixture(params=["asked", "within an entry"])
def wasted(request):
    """Makes these choices, then uses the stratagem at its first chance. Rolls not named show 1s.

    A player stops to be asked. The computer's use may be in one entry with all that led to it.
    """

    def play(played, name, *choices, faces=None, judged=True):
        node, made, choices, used = driver.begin(played, 0), [], list(choices), False
        position = played.position(node)
        while not (used and not isinstance(engine.pending(position), DiceToRoll)):
            asked = engine.pending(position)
            if isinstance(asked, DiceToRoll):
                choice = Choice(faces=((faces or {}).get(asked.name, 1),) * asked.count)
            else:
                own = [each.choice for each in legal(asked.options)]
                uses = [c for c in own if c != PASS and name in (asked.stratagem, c.use and c.use.rule)]
                if used := bool(uses):
                    if request.param == "asked" or not asked.joins:
                        node, made = driver.take(played, node, *made), []
                    choice = uses[0]
                else:
                    choice = choices.pop(0) if choices and choices[0] in own else asked.default
            made.append(choice)
            position = engine.apply(position, choice)[0]
            if not used and not isinstance(asked, DiceToRoll) and (asked.mission or choice == DONE):
                node, made = driver.take(played, node, *made), []
        found = debrief(played, played.line(driver.take(played, node, *made)))
        assert any("stratagem" in each for each in found.unjudged) != judged
        return any(each.kind == "cp" and name in each.did for each in found.mistakes)

    return play


def tank(id, side, x, **keys):
    hull = {"profile": body(T=9, Sv=3, W=12), "points": 240, "keywords": ["Vehicle", "Smoke"], **keys}
    return unit(id, side, (x, 18), **hull)


def table(phase, spender, *units, **keys):
    return game(*units, turn=at(phase, cp={spender: 1}), **keys)


def ruled(played, side, **keys):
    keys = {"kind": "stratagem", "cp": 1, "who": {"state": "on_table"}, **keys}
    return Game(played.ruleset, with_army_rule(played.start, side, **keys))


@pytest.mark.parametrize(("guns", "waste"), [([gun()], True), (LANCE, False)])
@pytest.mark.parametrize(
    ("spender", "faces"), [("attacker", {}), ("attacker", {"hit": 6}), ("defender", {"hit": 6, "wound": 6})]
)
def test_a_re_rolled_hit_wound_or_save(wasted, spender, faces, guns, waste):
    """One wound is 20 points, and a rifle's seldom gets through. The lance takes 120."""
    hull = body(T=9, Sv=3, W=12, InSv=4)
    points = 60 if spender == "defender" and waste else 240
    units = (
        unit("a", "attacker", (12, 18), profile=body(), weapons=guns, points=50),
        tank("d", "defender", 30, profile=hull, points=points),
    )
    assert wasted(table("shooting", spender, *units), "Command Re-roll", SELECT, faces=faces) == waste


@pytest.mark.parametrize(("face", "waste"), [(5, True), (1, False)])
def test_a_re_rolled_damage_die(wasted, face, waste):
    """A D6 averages 3.5, at 20 points a wound."""
    shooter = unit("a", "attacker", (12, 18), profile=body(), weapons=[LANCE[0] | {"D": "D6"}], points=50)
    played = table("shooting", "attacker", shooter, tank("d", "defender", 30))
    assert wasted(played, "Command Re-roll", SELECT, faces={"hit": 6, "wound": 6, "damage": face}) == waste


@pytest.mark.parametrize(("face", "waste"), [(5, True), (1, False)])
def test_a_re_rolled_advance(wasted, face, waste):
    """The objective needs a 2 or a 3."""
    units = troopers("a", "attacker", 12, 18, profile=body(M=6)), turret(weapons=[])
    played = table("movement", "attacker", *units, markers=[{"id": "flag", "at": [24.5, 18]}])
    advance = Choice("advance", move=Move("advance"))
    assert wasted(played, "Command Re-roll", SELECT, advance, faces={"advance": face}) == waste


@pytest.mark.parametrize(("points", "waste"), [(20, True), (400, False)])
def test_a_re_rolled_hazard_roll(wasted, points, waste):
    """It saves one of the four models, two times in three."""
    units = troopers("a", "attacker", 12, 18, points=points), troopers("d", "defender", 15.5, 18)
    escape = Choice("desperate_escape", move=Move("desperate_escape"))
    assert wasted(table("movement", "attacker", *units), "Command Re-roll", SELECT, escape) == waste


@pytest.mark.parametrize(("face", "waste"), [(5, True), (1, False)])
def test_a_re_rolled_number_of_attacks(wasted, face, waste):
    shooter = unit("a", "attacker", (12, 18), profile=body(), weapons=[LANCE[0] | {"A": "D6"}], points=50)
    played = table("shooting", "attacker", shooter, tank("d", "defender", 30))
    assert wasted(played, "Command Re-roll", SELECT, faces={"attacks": face}) == waste


@pytest.mark.parametrize(("guns", "waste"), [([gun()], True), (LANCE, False)])
def test_smoke(wasted, guns, waste):
    units = troopers("a", "attacker", 12, 18, weapons=guns), tank("d", "defender", 30)
    assert wasted(table("movement", "defender", *units), "Smokescreen", DONE) == waste


@pytest.mark.parametrize(("points", "waste"), [(20, True), (200, False)])
def test_crushing_impact(wasted, points, waste):
    """Nine dice slay three of the four, and cost the tank a wound and a half, or 30 points."""
    units = tank("a", "attacker", 12), troopers("d", "defender", 18, 18, points=points)
    assert (
        wasted(table("charge", "attacker", *units), "Crushing Impact", SELECT, faces={"charge": 6}) == waste
    )


@pytest.mark.parametrize(("blades", "waste"), [([], True), (CLAWS, False)])
def test_heroic_intervention(wasted, blades, waste):
    units = troopers("a", "attacker", 12, 18), troopers("d", "defender", 18, 18, weapons=blades)
    played = game(*units, turn=at("charge", cp={"defender": 2}))
    assert wasted(played, "Heroic Intervention", DONE) == waste


@pytest.mark.parametrize(("blades", "waste"), [([], True), (CLAWS, False)])
def test_counteroffensive(wasted, blades, waste):
    """The first pair fight with no weapons. In the second, whoever strikes first slays the other."""
    first = troopers("a", "attacker", 12, 30), troopers("c", "defender", 15.5, 30)
    second = (
        troopers("d", "defender", 15.5, 18, weapons=blades),
        troopers("b", "attacker", 12, 18, weapons=CLAWS),
    )
    played = game(first[0], *second, first[1], turn=at("fight", cp={"defender": 2}))
    assert wasted(played, "Counteroffensive", SELECT) == waste


@pytest.mark.parametrize("led", [False, True])
def test_an_epic_challenge_with_nobody_to_challenge(wasted, led):
    hero = unit("a", "attacker", (12, 18), profile=body(), weapons=CLAWS, keywords=["Character"], points=80)
    foe = troopers("d", "defender", 15.5, 18, keywords=["Infantry", *["Character"] * led])
    assert wasted(table("fight", "attacker", hero, foe), "Epic Challenge", SELECT, judged=not led) != led


@pytest.mark.parametrize(("blades", "waste"), [([], True), (CLAWS, False)])
def test_rapid_ingress(wasted, blades, waste):
    units = (
        troopers("a", "attacker", 12, 18),
        troopers("d", "defender", 40, 18, weapons=blades, place="reserves"),
    )
    assert wasted(table("movement", "defender", *units), "Rapid Ingress", DONE) == waste


@pytest.mark.parametrize(("guns", "waste"), [([gun()], True), (LANCE, False)])
def test_a_factions_defence(wasted, guns, waste):
    played = table(
        "shooting", "defender", troopers("a", "attacker", 12, 18, weapons=guns), tank("d", "defender", 30)
    )
    assert (
        wasted(ruled(played, "defender", at="targeted", effects={"invulnerable": 3}), "Rule", SELECT) == waste
    )


@pytest.mark.parametrize(("points", "waste"), [(24, True), (240, False)])
def test_a_factions_healing(wasted, points, waste):
    hurt = unit("a", "attacker", {"at": [12, 18], "wounds_lost": 3}, profile=body(W=12), points=points)
    played = table("shooting", "attacker", hurt, turret())
    assert wasted(ruled(played, "attacker", at="during", do={"heal": 3}), "Rule") == waste
