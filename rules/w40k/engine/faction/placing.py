"""The set-ups that only faction rules give: redeploying, teleporting, and acting once destroyed."""

from msgspec.structs import replace

from rules.w40k.abilities.in_force import profile_of
from rules.w40k.engine.attacks.aftermath import EndAttacks
from rules.w40k.engine.attacks.declaring import Fight
from rules.w40k.engine.decisions import Choice, Decision, Option
from rules.w40k.engine.interventions import revive
from rules.w40k.engine.missions.actions import note_return, observe
from rules.w40k.engine.moving import MakeMove, to_reserves
from rules.w40k.engine.phases.movement import Ingress
from rules.w40k.engine.steps import Event, Flow, Step, Timing
from rules.w40k.state.position import Position, transport_of
from rules.w40k.state.turn import Activity, RuleUse
from rules.w40k.state.units import Model, Unit

RESERVE = Choice("reserve")


class Redeploy(MakeMove, frozen=True):
    staying = "Leave it where it is"

    def decision(self, position: Position) -> Decision | None:
        asked = super().decision(position)
        return asked and replace(asked, options=(*asked.options, Option("Put it into reserves", RESERVE)))

    def decide(self, flow: Flow, choice: Choice) -> None:
        if choice == RESERVE:
            flow.put(to_reserves(unit := flow.unit(self.unit)))
            flow.say(f"{unit.title} goes into reserves", "place", unit.id)
        else:
            super().decide(flow, choice)


class Teleport(Ingress, frozen=True):
    staying = "Leave it where it is"

    def stayed(self, flow: Flow) -> None:
        flow.say(f"{flow.unit(self.unit).title} stays where it is")


class GetOut(MakeMove, frozen=True):
    """A disembark that is not the unit's own move."""

    staying = "Stay aboard"

    def decide(self, flow: Flow, choice: Choice) -> None:
        ride = transport_of(flow.position, flow.unit(self.unit))
        super().decide(flow, choice)
        # After a ride it has no move left (18.04).
        if choice.key == "move" and ride and ride.activity.move not in ("none", "stationary"):
            flow.did(self.unit, move="disembark")

    def moved(self, flow: Flow) -> None:
        flow.did(self.unit, disembarked=True)


def _counted_as_destroyed(flow: Flow, unit: Unit, killer: str) -> None:
    """For the missions, which would otherwise miss a destruction that does not last."""
    alive = replace(flow.position, units=(unit.with_models(lambda m: replace(m, destroyed=False)),))
    flow.position = observe(alive, flow.position, killer or unit.id)


def with_last_breath(unit: Unit, models: tuple[str, ...], killer: str) -> Unit:
    """With these destroyed models on the table once more, to attack (05.04.05)."""
    return unit.with_models(
        lambda m: replace(m, destroyed=False, dying=killer or unit.id) if m.id in models else m
    )


class LastBlows(Fight, frozen=True):
    """The models have been mourned already, so their fall sets nothing off again."""

    def ending(self, flow: Flow, end: EndAttacks) -> None:
        flow.then(end)

    def skip(self, flow: Flow) -> None:
        pass


class Fall(Event, frozen=True):
    unit: str
    models: tuple[str, ...]

    def run(self, flow: Flow) -> None:
        unit = flow.unit(self.unit)
        flow.put(
            unit.with_models(lambda m: replace(m, destroyed=True, dying="") if m.id in self.models else m)
        )


def attack_in_death(flow: Flow, unit: Unit, models: tuple[str, ...], killer: str, attack: Step) -> None:
    _counted_as_destroyed(flow, unit, killer)
    flow.put(with_last_breath(unit, models, killer))
    flow.then(attack, Fall(unit.id, models))


class ComeBack(Event, frozen=True):
    unit: str
    models: tuple[str, ...]
    wounds: int
    reserves: bool
    killer: str = ""

    def run(self, flow: Flow) -> None:
        unit = flow.unit(self.unit)
        _counted_as_destroyed(flow, unit, self.killer)
        if not unit.living:
            flow.put(unit := replace(unit, battle_shocked=False, under_fire=()))
        if self.reserves:
            flow.put(to_reserves(replace(unit.with_models(self._renewed), activity=Activity(), fired=False)))
            flow.position = note_return(flow.position, unit.id, self.models)
            flow.set_turn(arrived=tuple(dict.fromkeys((*flow.position.turn.arrived, unit.id))))
            flow.say(f"{unit.title} returns to reserves at full strength")
            return
        for model in (model for model in unit.models if model.destroyed and model.id in self.models):
            revive(flow, unit.id, model, min(self.wounds, profile_of(unit, model).W))

    def _renewed(self, model: Model) -> Model:
        return replace(model, destroyed=False, wounds_lost=0, spent=()) if model.id in self.models else model


def at_phase_end(
    flow: Flow, use: RuleUse, unit: Unit, models: tuple[str, ...], wounds: int, reserves: bool
) -> None:
    """The models come back as this phase ends, or at once if it already is."""
    end = next((index for index, step in flow.waiting(Timing) if step.timing == "phase_end"), None)
    step = ComeBack(unit.id, models, wounds, reserves, use.other)
    flow.steps.insert(len(flow.steps) if end is None else end + 1, step)
    if end is not None:
        flow.say(f"{unit.title} will return as the phase ends")
