"""Whether a pile-in or a consolidation should bring another enemy unit into the fight."""

from rules.w40k.analysis.evaluation.strikes import blows, worth
from rules.w40k.analysis.evaluation.table import Evaluation
from rules.w40k.engine.attacks.last_stands import has_fought
from rules.w40k.engine.decisions import Decision
from rules.w40k.engine.driver import Answer
from rules.w40k.engine.moving import STAY, along
from rules.w40k.engine.phases.fight import fights_first
from rules.w40k.rulings.moves.check import check_move
from rules.w40k.rulings.moves.spec import arrived
from rules.w40k.rulings.ranges import engaged, engaged_with, in_the_fight
from rules.w40k.state.position import Position
from rules.w40k.state.units import Unit


def keeping_clear(position: Position, decision: Decision) -> Answer | None:
    """The suggested move less the models that would start a bad fight, or None if it starts none."""
    unit, move, paths = position.unit(decision.unit), decision.move, decision.default.paths
    assert move
    after = arrived(unit, move, paths)
    if not (new := [foe for foe in engaged_with(position, after) if not engaged(unit, foe)]):
        return None
    evaluation = Evaluation(position, unit.side)
    if not (shunned := [foe for foe in new if _engaging_gain(evaluation, unit, foe) <= 0]):
        return None
    clear = {
        model: path
        for model, path in paths.items()
        if not any(engaged(arrived(unit, move, {model: path}), foe) for foe in shunned)
    }
    able = clear and not check_move(position, unit, move, clear)
    return Answer(along(clear) if able else STAY, f"It keeps clear of {shunned[0].title}")


def _engaging_gain(evaluation: Evaluation, unit: Unit, foe: Unit) -> float:
    """What that fight adds to the best that it already has, less the blows that the foe gets for nothing."""
    position = evaluation.position
    gain = evaluation.charge_gain(unit, foe)
    if others := engaged_with(position, unit):
        gain -= max(0.0, *(evaluation.charge_gain(unit, other) for other in others))
    drawn_in = not has_fought(foe) and not in_the_fight(position, foe)
    if not (drawn_in and (others or has_fought(unit) or fights_first(foe))):
        return gain
    taken = blows(foe, unit)
    return gain * (1 - taken / worth(unit)) - float(evaluation.cost(unit, taken))
