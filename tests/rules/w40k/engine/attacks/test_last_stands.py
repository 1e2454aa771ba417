from rules.record.game import Game
from rules.w40k.analysis.review.ledger import ledger
from rules.w40k.engine.attacks.declaring import Shoot
from rules.w40k.engine.decisions import Choice
from rules.w40k.ruleset import RULESET
from rules.w40k.rulings.ranges import engaged
from tests.support.attacking import blade, body, gun
from tests.support.referee import Battle, gap, ours, theirs
from tests.support.tables import BASE

AXE = blade("Torrent", A=2, AP=-4)


def brawl(*abilities, others=(), weapon=AXE, **keys):
    """At our first pick of a unit to fight, against two models with these abilities."""
    them = theirs(
        "them", gap(0), gap(0.5, y=11.3), abilities=abilities, weapons=[blade("Torrent")], profile=body()
    )
    battle = Battle(ours(weapons=[weapon], profile=body(W=9, Sv=7)), them, *others, phase="fight", **keys)
    while battle.kind == "pile_in":
        battle.take(Choice("done"))
    return battle


def strike(battle, unit, *faces):
    battle.select(unit).take().roll(*faces)
    while battle.kind == "casualty":
        battle.take()
    return battle


def test_a_model_that_fights_on_death_stays_engaged_strikes_and_then_goes():
    battle = strike(brawl("fight on death"), "us", 4, 4)
    assert (len(battle["them"].living), battle["them"].standing) == (2, ())
    assert engaged(battle["us"], battle["them"])
    strike(battle, "them", 4, 4)
    assert (battle["them"].living, battle["us"].models[0].wounds_lost) == ((), 2)


def test_with_a_number_each_model_rolls_to_stay():
    battle = strike(brawl("Fight on Death 4+"), "us", 4, 4)
    assert (battle.kind, battle.asked.count) == ("fight on death", 2)
    assert len(battle.roll(3, 4)["them"].living) == 1


def test_deadly_demise_comes_after_the_last_blows():
    battle = strike(brawl("Fight on Death", "Deadly Demise 1"), "us", 4, 1)
    assert battle.kind == "select_fight"
    assert strike(battle, "them", 1, 1).kind == "deadly demise"


def test_a_unit_that_has_already_fought_does_not_fight_on():
    battle = strike(brawl("Fight on Death", side="defender"), "them", 1, 1)
    assert strike(battle, "us", 4, 4)["them"].living == ()


def test_a_dying_model_takes_no_more_wounds():
    friend = ours("friend", gap(0, x=gap(0)[0]), weapons=[blade("Torrent", AP=-4)])
    battle = strike(brawl("Fight on Death", others=[friend]), "us", 4, 1)
    battle.take(Choice("pass"), override=True)
    assert strike(battle, "friend", 4)["them"].standing == ()


def test_shooting_leaves_no_model_fighting_on():
    battle = brawl("Fight on Death", weapon=gun("Torrent", "Pistol", A=2, AP=-4)).interpose(Shoot("us"))
    assert battle.take().roll(4, 4).take()["them"].living == ()


def test_models_that_never_fight_go_with_the_phase_and_count_once_for_their_killer():
    battle = brawl("Fight on Death")
    game = Game(RULESET, battle.position)
    node = game.play(0, strike(battle, "us", 4, 4).log[-1], battle.position)
    battle.take(Choice("pass"), override=True)
    while battle["them"].living:
        battle.take(Choice("done"))
    game.play(node, next(action for action in battle.log if "that fought on" in action.text), battle.position)
    us, them = ledger(game, game.line()).accounts
    assert (us.dealt.models, us.dealt.wounds, them.taken.models) == (2, 2, 2)


def test_the_dying_go_once_their_unit_is_picked_even_with_nothing_to_strike_with():
    them = theirs("them", gap(0), gap(0, x=10 - 2 * BASE), abilities=["Fight on Death"], profile=body())
    battle = Battle(ours(weapons=[AXE]), them, phase="fight").until("select_fight")
    assert len(strike(battle, "us", 4, 1)["them"].living) == 2
    battle.select("them")
    assert (battle.turn.phase, len(battle["them"].living)) == ("fight", 1)
