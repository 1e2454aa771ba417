"""What each timing sets off. A core rule that acts at a moment is added here, with a step of its own."""

from collections.abc import Iterator

from rules.w40k.engine.attacks.harm import DeadlyDemise
from rules.w40k.engine.attacks.last_stands import FightOn
from rules.w40k.engine.faction.using import faction_steps
from rules.w40k.engine.moments import moments
from rules.w40k.engine.phases.charge import CrushingImpact, HeroicIntervention
from rules.w40k.engine.phases.command import CommandAbilities
from rules.w40k.engine.phases.fight import Counteroffensive, EpicChallenge
from rules.w40k.engine.phases.movement import Evacuate, FireOverwatch, RapidIngress
from rules.w40k.engine.phases.muster import SelectScout
from rules.w40k.engine.phases.shooting import Smokescreen
from rules.w40k.engine.steps import Step, Timing
from rules.w40k.rulings.rule_uses import Happened
from rules.w40k.state.position import Position
from rules.w40k.state.rules import Moment


def triggered(position: Position, at: Timing) -> Iterator[Step]:
    """In the order that they are resolved. Each step asks only if it has something to offer."""
    if at.timing == "rules":
        yield from faction_steps(position, at.happened)
        return
    yield from moments(position, *_faction_moments(position, at), asking=at.timing == "phase_start")
    yield from _core(position, at)
    if at.timing == "phase_end" and position.turn.phase == "end":
        last = [Happened("round_end")] * (position.turn.side != position.turn.first)
        yield from moments(position, Happened("turn_end"), *last)


def _faction_moments(position: Position, at: Timing) -> tuple[Happened, ...]:
    turn, names = position.turn, tuple[Moment, ...]()
    match at.timing, turn.phase:
        case "before_battle", _:
            names = ("battle_start",)
        case "phase_start", "command":
            names = ("turn_start", "start")
            names = ("round_start", *names) if turn.side == turn.first else names
        case "command", _:
            names = ("during",)
        case _, "end":
            pass
        case "phase_start", _:
            names = ("start", "during")
        case "phase_end", _:
            names = ("end",)
        case "selected_to_fight", _:
            return (Happened("selected", at.unit),)
    return tuple(map(Happened, names))


def _core(position: Position, at: Timing) -> Iterator[Step]:
    turn = position.turn
    match at.timing, turn.phase:
        case "before_battle", _:
            yield SelectScout()
        case "command", _:
            yield CommandAbilities()
        case "phase_end", "movement":
            yield from (FireOverwatch(), RapidIngress())
        case "phase_start", "shooting":
            yield Smokescreen()
        case "phase_end", "charge":
            yield HeroicIntervention()
        case "charged", _ if position.unit(at.unit).side == turn.side:
            yield CrushingImpact(at.unit)
        case "selected_to_fight", _:
            yield EpicChallenge(at.unit)
        case "fought", _ if position.unit(at.unit).side == turn.side:
            yield Counteroffensive()
        case "struck_down", _:
            yield FightOn(at.unit, at.models)
        case "destroyed", _:
            # Passengers get out before Deadly Demise (24.08).
            unit = position.unit(at.unit)
            yield from [Evacuate(unit.id)] * (not unit.living)
            yield from (DeadlyDemise(unit.id, model) for model in at.models if unit.place == "table")
