"""What a secondary in hand is likely to score if its player keeps it."""

import numpy as np
from msgspec.structs import replace

from rules.core.stored import Side, opponent
from rules.w40k.analysis.evaluation.cards import Cards
from rules.w40k.analysis.evaluation.errands import Errands
from rules.w40k.analysis.evaluation.ground import DASH, following
from rules.w40k.analysis.evaluation.strikes import kill_chance, pace_of
from rules.w40k.analysis.evaluation.table import Evaluation
from rules.w40k.analysis.evaluation.weights import WEIGHTS
from rules.w40k.analysis.stations import spots_of, stations_of
from rules.w40k.engine.missions import tasks
from rules.w40k.engine.missions.awards import verdicts
from rules.w40k.engine.missions.facts import Facts
from rules.w40k.state.missions import Card
from rules.w40k.state.position import Position
from rules.w40k.state.turn import ROUNDS, Activity
from rules.w40k.state.units import Unit


def about_to_move(position: Position, side: Side) -> Evaluation:
    """The side's view of this table as its next Movement phase begins."""
    turn = position.turn
    if turn.side == side and turn.phase == "command":
        return Evaluation(replace(position, turn=replace(turn, phase="movement")), side)
    round_ = max(1, turn.round + (turn.side == side or side == turn.first))
    fresh = position.with_units(*(replace(unit, activity=Activity()) for unit in position.army(side)))
    fresh = replace(fresh, turn=replace(turn, round=round_, side=side, phase="movement"))
    return Evaluation(tasks.begin(fresh, "turn_start"), side)


def chance_to_destroy(evaluation: Evaluation, enemy: Unit) -> float:
    """If the army sets about it."""
    return float(kill_chance(enemy, WEIGHTS.focus * evaluation.intentions.most_harm_to(enemy)))


def due_next(position: Position, side: Side, card: Card) -> int:
    """What the card would score as the next turn ends, if nothing changed."""
    facts = Facts(replace(position, turn=following(position.turn)), side)
    lasting = replace(card, lines=tuple(line for line in card.lines if line.turn == "enemy"))
    return sum(each.vp for each in verdicts(facts, lasting, "turn_end", {}))


def promise(evaluation: Evaluation, card: Card) -> float:
    position, side = evaluation.position, evaluation.side
    cards, stations = Cards(position, side, card), stations_of(position.terrain)
    enemies = position.on_table(opponent(side))
    bounties = {each: vp for each in enemies if (vp := cards.bounty(each))}
    kills = max((vp * chance_to_destroy(evaluation, each) for each, vp in bounties.items()), default=0.0)
    chances = len(bounties) * (ROUNDS + 1 - position.turn.round)
    in_time = WEIGHTS.kept_card * (1 - (1 - WEIGHTS.mortality) ** chances)
    kills = max(kills, in_time * min(bounties.values(), default=0.0))
    errands, anyone = [0.0], dict.fromkeys(evaluation.ground.names, 0.8)
    for unit in (each for each in position.army(side) if each.place != "embarked"):
        own = Errands(evaluation, unit, cards)
        walks = stations.distances(spots_of(unit)) - pace_of(unit) if unit.on_table else np.zeros(1)
        fading = np.where(walks <= 0, 1.0, WEIGHTS.patience ** (1 + walks / (pace_of(unit) + DASH)))
        errands += [
            (own.standing * np.maximum(fading, walks <= DASH - 2)).max(),
            (own.actions(anyone) * fading).max(),
        ]
    return max(kills, float(max(errands)) / WEIGHTS.vp, evaluation.ground.expected(card))
