"""The order of the battle (07): what each phase and turn starts with, consists of and ends with."""

from msgspec.structs import replace

from rules.core.stored import SIDES, Side, opponent
from rules.w40k.abilities.in_force import has_keyword
from rules.w40k.engine.attacks.harm import destroy, remove_models
from rules.w40k.engine.attacks.last_stands import LastStandsEnd
from rules.w40k.engine.clock import following, having_shot, holds_settled, phase_changed
from rules.w40k.engine.decisions import Choice, Decision, Option, routine
from rules.w40k.engine.moments import moments
from rules.w40k.engine.moving import to_reserves
from rules.w40k.engine.phases.charge import SelectCharger
from rules.w40k.engine.phases.command import CoreCP, ShockStep
from rules.w40k.engine.phases.fight import FightMoves, FightStep
from rules.w40k.engine.phases.movement import Evacuate, SelectMover
from rules.w40k.engine.phases.muster import FirstTurn, Formations, SelectDeployment
from rules.w40k.engine.phases.scoring import MissionMoment, MissionQuestion
from rules.w40k.engine.phases.shooting import SelectShooter
from rules.w40k.engine.steps import VERSION, Ask, Event, Flow, Step, Timing
from rules.w40k.rulings.coherency import coherency, coherent
from rules.w40k.rulings.rule_results import is_supposed
from rules.w40k.rulings.rule_uses import Happened
from rules.w40k.rulings.wording import model_label
from rules.w40k.state.position import Position, passengers
from rules.w40k.state.rules import Moment
from rules.w40k.state.turn import ROUNDS, Activity, Agenda, Phase, Turn
from rules.w40k.state.units import Unit

LAST_ARRIVAL = 3
_CHOSEN_BEFORE: tuple[Moment, ...] = ("muster", "formations", "battle_start")
"""The moments that a battle which starts in some later phase still needs."""


class Stragglers(Ask, frozen=True):
    """Each unit out of coherency loses models until it is coherent, the active player's first (03.03)."""

    def decision(self, position: Position) -> Decision | None:
        side = position.turn.side
        units = (*position.on_table(side), *position.on_table(opponent(side)))
        if not (unit := next((unit for unit in units if not coherent(unit)), None)):
            return None
        options = tuple(
            Option(model_label(unit, model), Choice("remove", unit.id, model=model.id), unit.id)
            for model in unit.living
        )
        default = Choice("remove", unit.id, model=coherency(unit)[0].models[0])
        prompt = f"{unit.title} is out of coherency. Choose a model to remove"
        return Decision("straggler", unit.side, prompt, "03.03", options, default, unit.id)

    def decide(self, flow: Flow, choice: Choice) -> None:
        flow.say(f"{flow.unit(choice.unit).title} is out of coherency", "casualty", choice.unit)
        remove_models(flow, choice.unit, (choice.model,))
        flow.then(self)


class AircraftLeave(Event, frozen=True):
    """23.02. After the last turn they stay, rather than be lost in reserves."""

    def run(self, flow: Flow) -> None:
        turn = flow.position.turn
        if turn.round == ROUNDS and turn.side != turn.first:
            return
        for unit in flow.position.on_table(opponent(turn.side)):
            if has_keyword(unit, "Aircraft"):
                flow.put(to_reserves(unit))
                flow.say(f"{unit.title} flies back into reserves")


class ReservesLost(Event, frozen=True):
    """When round 3 ends, those that never arrived (20.03). When the battle ends, all (20.01.02)."""

    def run(self, flow: Flow) -> None:
        turn = flow.position.turn
        if turn.side == turn.first or turn.round not in (LAST_ARRIVAL, ROUNDS):
            return
        for unit in flow.position.units:
            waiting = unit.place in ("reserves", "undeployed") and unit.living
            if waiting and (turn.round == ROUNDS or unit.id not in turn.arrived):
                destroy(flow, unit, "is still in reserves")


class SettleObjectives(Event, frozen=True):
    """Comes before every other rule at the end of a phase or turn (14.02.01)."""

    def run(self, flow: Flow) -> None:
        flow.position = holds_settled(flow.position)


def _opening(turn: Turn) -> list[Step]:
    if turn.phase == "command":
        return [MissionMoment("turn_start"), Timing("phase_start"), MissionMoment("command_start"), CoreCP()]
    return [Timing("phase_start")]


def _rest(position: Position) -> list[Step]:
    """From the phase's first choice of unit to the next phase."""
    turn, shocks = position.turn, moments(position, Happened("shock_step"))
    both, end = (turn.side, opponent(turn.side)), (SettleObjectives(), Timing("phase_end"))
    steps: dict[Phase, list[Step]] = {
        "command": [*shocks, ShockStep(), Timing("command"), *end, MissionMoment("command_end")],
        "movement": [SelectMover(), *end],
        "shooting": [SelectShooter(), *end],
        "charge": [SelectCharger(), *end],
        "fight": [
            *map(FightMoves, both),
            FightStep(),
            *(FightMoves(side, True) for side in both),
            LastStandsEnd(),
            *end,
        ],
        "end": [*end, Stragglers(), AircraftLeave(), MissionMoment("turn_end"), ReservesLost()],
    }
    last = [MissionMoment("battle_end")] if following(turn).finished else []
    return [*steps[turn.phase], *last, NextPhase()]


def _heading(position: Position) -> str:
    turn = position.turn
    phase = "End of turn" if turn.phase == "end" else f"{turn.phase.capitalize()} phase"
    return f"Round {turn.round}, {position.name_of(turn.side)}: {phase}"


class NextPhase(Ask, frozen=True):
    def decision(self, position: Position) -> Decision:
        return routine(position, "The phase is over", "07.02")

    def decide(self, flow: Flow, choice: Choice) -> None:
        flow.position = position = phase_changed(flow.position)
        flow.open = ()
        if position.turn.finished:
            flow.say("The battle ends", "phase")
            return
        flow.say(_heading(position), "phase", side=position.turn.side)
        # A transport that the player has destroyed by hand still has its passengers.
        wrecks = (unit for unit in position.units if not unit.living and passengers(position, unit))
        flow.then(*(Evacuate(unit.id) for unit in wrecks), *_opening(position.turn), *_rest(position))


def _refereed(position: Position) -> Position:
    return replace(position, agenda=Agenda(VERSION))


class Begin(Event, frozen=True):
    """Starts before the battle, or at the start of the phase given."""

    round: int = 0
    side: Side = "attacker"
    phase: Phase = "deployment"
    first: Side | None = None
    deploy: bool = False
    mustered: bool = False
    """The faction rules' choices before the battle have been offered."""

    def run(self, flow: Flow) -> None:
        flow.position = _refereed(flow.position.as_placed())
        skipped = self.phase != "deployment" and not (flow.position.turn.round or self.mustered)
        if skipped and (before := moments(flow.position, *map(Happened, _CHOSEN_BEFORE))):
            flow.say("The armies muster", "phase")
            flow.then(*before, replace(self, mustered=True))
            return
        if flow.position.turn.round and self.round and self.side != flow.position.turn.side:
            _cut_turn_short(flow)
        flow.put(*map(self._ready, flow.position.units))
        first = self.first or flow.position.turn.first
        flow.set_turn(
            round=self.round, side=self.side, phase=self.phase, first=first, finished=False, stratagems=()
        )
        turn, flow.open = flow.position.turn, ()
        made = (use for use in turn.uses if not is_supposed(flow.position, use))
        flow.set_turn(uses=tuple(use for use in made if use.made <= turn.tick))
        if self.phase == "deployment":
            flow.say("The armies muster", "phase")
            flow.then(
                MissionMoment("muster"),
                *moments(flow.position, Happened("muster"), Happened("formations")),
                *map(Formations, SIDES),
                SelectDeployment(),
                *moments(flow.position, Happened("deployed")),
                *([] if self.first else [FirstTurn()]),
                Timing("before_battle"),
                MissionMoment("battle_start"),
                NextPhase(),
            )
            return
        flow.say(_heading(flow.position), "phase", side=turn.side)
        if (turn.round, turn.side, turn.phase) != (1, first, "command"):
            flow.position = holds_settled(flow.position)
        under_way = [] if turn.phase == "command" else [MissionMoment("turn_start")]
        flow.then(*_missions_joined(flow.position), *under_way, *_opening(turn), *_rest(flow.position))

    def _ready(self, unit: Unit) -> Unit:
        if self.deploy and unit.place == "table":
            unit = replace(unit, place="undeployed")
        if unit.place == "undeployed" and (self.round or has_keyword(unit, "Aircraft")):
            unit = to_reserves(unit)
        new_turn = self.phase in ("deployment", "command")
        return replace(unit, activity=Activity() if new_turn else replace(unit.activity, this_phase=()))


def _cut_turn_short(flow: Flow) -> None:
    """Units of the active side that are marked as having fired are taken to have done so in this turn."""
    side = flow.position.turn.side
    flow.put(*(having_shot(unit) for unit in flow.position.units if unit.side == side and unit.fired))
    flow.set_turn(phase="end")
    flow.position = phase_changed(flow.position)


def _missions_joined(position: Position) -> list[Step]:
    """What the missions need when play starts after the battle has."""
    started = position.turn.arrived and position.missions.stands
    return [MissionQuestion() if started else MissionMoment("battle_start")]


class Resume(Event, frozen=True):
    """Takes up a table that has no agenda, or an outdated one, at its phase's next choice of unit."""

    def run(self, flow: Flow) -> None:
        flow.position = _refereed(flow.position)
        flow.set_turn(round=max(1, flow.position.turn.round))
        # A game recorded without the engine says who has shot, but not who was chosen to.
        for unit in flow.position.units if flow.position.turn.phase == "shooting" else ():
            if unit.activity.shot:
                flow.did(unit.id, "selected")
        flow.say(f"Play resumes. {_heading(flow.position)}", "resume", side=flow.position.turn.side)
        flow.then(*_missions_joined(flow.position), *_rest(flow.position))
