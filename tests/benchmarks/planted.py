"""Games between sparring partners with one blunder each. The rules that pick it ask nothing of the coach."""

import math
from random import Random

from msgspec.structs import replace

from geometry.shapes import turned
from rules.core.stored import SIDES
from rules.record.game import Game
from rules.w40k.analysis.computer.play import computer
from rules.w40k.analysis.deployment.approaches import watchers
from rules.w40k.analysis.exposure.threat import USUAL
from rules.w40k.analysis.stations import centre
from rules.w40k.catalogue.armies import SAMPLES
from rules.w40k.catalogue.layouts import event_terrains
from rules.w40k.engine import driver, engine
from rules.w40k.engine.decisions import Choice, Decision, legal
from rules.w40k.engine.missions.awards import next_command_phase
from rules.w40k.engine.missions.tasks import forecast
from rules.w40k.engine.moving import along
from rules.w40k.new_game import new_game
from rules.w40k.rulings.attacks.declarations import Attacker
from rules.w40k.rulings.moves.proposals import propose
from rules.w40k.rulings.moves.spec import Move, allowance, arrived
from rules.w40k.rulings.objectives import control, models_in_range
from rules.w40k.rulings.permissions import move_types
from rules.w40k.rulings.ranges import nearest_enemy, unit_distance
from rules.w40k.state.position import passengers
from rules.w40k.state.turn import Activity
from tests.support.whole_games import army

SPARRING = computer(dict.fromkeys(SIDES, "sparring"))
WALK = Move("normal")
LONG_CHARGE = 9


def small_game(seed):
    """Every fourth unit of two sample armies. Five seeds in a row share a layout, which saves time."""
    random, terrain = Random(seed), Random(seed // 5).choice(list(event_terrains()))
    whole = new_game(terrain, *(army(random.choice(sorted(SAMPLES))) for _ in SIDES))
    units = tuple(unit for side in SIDES for unit in whole.start.army(side)[seed % 4 :: 4])
    return Game(whole.ruleset, replace(whole.start, units=units), seed=seed)


def _walkers(position, decision):
    units = (position.unit(o.unit) for o in legal(decision.options) if o.choice.key == "select")
    free = (u for u in units if u.on_table and not passengers(position, u))
    return sorted((u for u in free if not move_types(position, u)["normal"]), key=lambda u: -u.points)


def _walks(position, unit):
    """Legal normal moves in eight directions that gain no objective, no VP and no likely charge."""
    x, y = here = centre(unit)
    for angle in range(0, 360, 45):
        if paths := propose(position, unit, WALK, turned((x + 12, y), angle, here)):
            there = position.with_units(after := arrived(unit, WALK, paths))
            idle = (
                not models_in_range(position.terrain, after) and nearest_enemy(there, after)[1] > LONG_CHARGE
            )
            if idle and _vp(there, unit.side) <= _vp(position, unit.side):
                yield after, (Choice("select", unit.id), Choice("normal", move=WALK), along(paths))


def _vp(position, side):
    return sum(each.vp for each in forecast(position, side))


def _shots(position, unit):
    return [offer for offer in Attacker(position, unit, "shoot").offers() if offer.shots]


def _fire(position, unit):
    """The points that each enemy with sight and range could shoot off it without moving."""
    position = position.with_units(unit)
    enemies = (replace(enemy, activity=Activity()) for enemy in position.enemies(unit))
    offers = (Attacker(position, enemy, "shoot").offer(unit) for enemy in enemies)
    return [offer.estimate.points for offer in offers if offer.shots]


def _exchange(position, unit):
    """The sum of those, less the best that it could shoot."""
    best = max((o.estimate.points for o in _shots(position.with_units(unit), unit)), default=0)
    return min(sum(_fire(position, unit)), unit.points) - best


def _shooters(position, unit):
    """The enemies that could see it after a normal move."""
    return set(watchers(position.with_units(unit), unit, USUAL.walking))


def _out_of_charge(position, unit):
    """Any enemy would need a long charge after a normal move."""
    enemies = position.enemies(unit)
    return enemies and all(
        unit_distance(unit, enemy)
        > LONG_CHARGE + max(allowance(enemy, model, WALK) for model in enemy.living)
        for enemy in enemies
    )


def into_the_open(position, decision):
    """A unit that no enemy can shoot or likely charge walks to where it loses the exchange by 40 points.

    Several enemies could then move to see it, and at least twice as many as before.
    """
    for unit in _walkers(position, decision):
        if _out_of_charge(position, unit) and not _fire(position, unit):
            walks = (
                (_exchange(position, after), after, choices) for after, choices in _walks(position, unit)
            )
            lost, after, choices = max(walks, key=lambda each: each[0], default=(0, unit, ()))
            if lost >= 40 and len(_shooters(position, after)) >= 2 * max(1, len(_shooters(position, unit))):
                return choices
    return ()


def _primary(position, side):
    later = next_command_phase(position, side)
    awards = (*forecast(position, side), *forecast(later, side, "command_end"))
    return sum(each.vp for each in awards if each.group == "primary")


def _held(position, unit):
    """The objectives in its range that its side controls."""
    return {n for n in models_in_range(position.terrain, unit) if control(position)[n].side == unit.side}


def _escapes(position, unit, after):
    """Whether it gets out of the sight of a shooter, or further from one."""
    shooters = _shooters(position, unit)
    further = (unit_distance(after, e) > unit_distance(unit, e) for e in map(position.unit, shooters))
    return any(further) or not shooters <= _shooters(position, after)


def off_an_objective(position, decision):
    """A unit that is out of charge range gives up an objective that pays 3 VP, and escapes no shooter."""
    for unit in _walkers(position, decision):
        if _held(position, unit) and _out_of_charge(position, unit):
            pay = _primary(position, unit.side)
            if pay - _primary(position.with_units(replace(unit, place="reserves")), unit.side) < 3:
                continue
            near = centre(nearest_enemy(position, unit)[0])
            for after, choices in sorted(
                _walks(position, unit), key=lambda e: -math.dist(centre(e[0]), near)
            ):
                costs = pay - _primary(position.with_units(after), unit.side) >= 3
                if costs and not _escapes(position, unit, after):
                    return choices
    return ()


def wrong_target(position, decision):
    """A unit shoots its worst target, for under half the points of its best and at least 30 fewer.

    It takes under half of what is left of that target, so it is not finishing it off.
    """
    for option in (each for each in legal(decision.options) if each.choice.key == "select"):
        offers = _shots(position, position.unit(option.unit))
        best, worst = offers[0].estimate.points, offers[-1].estimate.points
        if worst <= best / 2 and worst <= best - 30 and offers[-1].estimate.share < 0.5:
            return option.choice, Choice("attack", targets=(offers[-1].target.id,))
    return ()


BLUNDERS = {into_the_open: "select_move", wrong_target: "select_shoot", off_an_objective: "select_move"}


def make(game, node, choices):
    """Whatever else is asked on the way takes its default. An advance is rolled from the seed."""
    for choice in choices:
        while isinstance(asked := engine.pending(game.position(node)), Decision) and asked.kind == "rules":
            node = driver.take(game, node, asked.default)
        node = driver.take(game, node, choice)
    return node


def finish(game, node):
    game.promote(end := driver.run_on(game, node, player=SPARRING))
    return end


def _phase_end(game, node):
    tick = game.position(node).turn.tick
    return driver.run_on(game, node, player=SPARRING, until=lambda position: position.turn.tick != tick)


def _choosing(position):
    asked = engine.pending(position)
    return isinstance(asked, Decision) and asked.kind in BLUNDERS.values()


def planted(seed, blunders):
    """At the first occasion for one of these as a phase begins, or in rounds 3 and 4 for any blunder.

    Gives the game, the blunder, the unit and the blunder's nodes, or None.
    """
    game = small_game(seed)
    node = driver.run_on(game, driver.begin(game, 0, deploy=True), player=SPARRING, until=_choosing)
    while (position := game.position(node)).turn.round < 5:
        asked = engine.pending(position)
        wanted = (
            blunders if position.turn.round < 3 else (*blunders, *(b for b in BLUNDERS if b not in blunders))
        )
        for blunder in (each for each in wanted if BLUNDERS[each] == asked.kind):
            if choices := blunder(position, asked):
                unit, made = position.unit(choices[0].unit), make(game, node, choices)
                after = game.position(end := _phase_end(game, made))
                left = (control(after)[name].side for name in models_in_range(position.terrain, unit))
                # An objective that a friend took over was not left.
                if blunder is not off_an_objective or unit.side not in left:
                    line = list(game.ancestors(finish(game, end)))
                    return game, blunder, unit, line[line.index(made) : line.index(node)]
        node = driver.run_on(game, _phase_end(game, node), player=SPARRING, until=_choosing)
    return None
