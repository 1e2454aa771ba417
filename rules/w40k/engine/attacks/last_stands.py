"""Fight on Death (05.04.05). Such a model is `dying`: it can take no more wounds, but stays on the table."""

from collections.abc import Collection

from msgspec.structs import replace

from rules.record.story.log import counted
from rules.w40k.abilities.in_force import (
    ability_numbers,
    copies_of,
)
from rules.w40k.engine.attacks.harm import Harm, last_rites
from rules.w40k.engine.decisions import DiceToRoll, dice_needing
from rules.w40k.engine.steps import Event, Flow, OptionalThrow
from rules.w40k.state.position import Position
from rules.w40k.state.units import Model, Unit


def has_fought(unit: Unit) -> bool:
    """Or has at least been chosen to, in this Fight phase."""
    return unit.activity.fought or "selected" in unit.activity.this_phase


def fights_on(position: Position, unit: Unit) -> frozenset[str]:
    """The models that may stay if a melee attack destroys them now: their unit has yet to fight."""
    if position.turn.phase != "fight" or has_fought(unit):
        return frozenset()
    return frozenset(model.id for model in unit.living if copies_of(unit, model, "Fight on Death"))


def _need(unit: Unit, model: Model) -> int | None:
    """None if it stays without a roll."""
    need = min(ability_numbers(unit, model, "Fight on Death", usual=1), default=1)
    return need if need > 1 else None


def _remove(flow: Flow, unit_id: str, models: Collection[str]) -> None:
    unit = flow.unit(unit_id)
    gone = [model for model in unit.living if model.dying and model.id in models]
    if not gone:
        return
    flow.put(unit.with_models(lambda m: replace(m, dying="", destroyed=True) if m in gone else m))
    for killer in dict.fromkeys(model.dying for model in gone):
        Harm(unit.id, killer, slain=sum(model.dying == killer for model in gone)).note(flow)
    flow.then(last_rites(flow.position, unit.id, tuple(model.id for model in gone), gone[0].dying))


class FightOn(OptionalThrow, frozen=True):
    """Which of the models that one unit's attacks have struck down stay to fight."""

    unit: str
    models: tuple[str, ...]

    def _batch(self, unit: Unit) -> tuple[int | None, list[str]]:
        needs = {m.id: _need(unit, m) for m in unit.living if m.dying and m.id in self.models}
        first = next(iter(needs.values()), None)
        return first, [model for model, need in needs.items() if need == first]

    def dice(self, position: Position) -> DiceToRoll | None:
        unit = position.unit(self.unit)
        need, models = self._batch(unit)
        if need is None:
            return None
        prompt = f"{unit.title}: Fight on Death for {counted(len(models), 'model')}"
        why = f"On a {need}+ a model stays until its unit has fought (05.04.05)"
        return dice_needing(need, "fight on death", unit, len(models), prompt, "05.04.05", why)

    def rolled(self, flow: Flow, faces: tuple[int, ...]) -> None:
        unit = flow.unit(self.unit)
        need, models = self._batch(unit)
        if not models:
            return
        failed = [model for model, face in zip(models, faces, strict=False) if need and face < need]
        if staying := len(models) - len(failed):
            flow.say(f"{unit.title} fights on with {counted(staying, 'destroyed model')}")
        flow.then(FightOn(self.unit, tuple(model for model in self.models if model not in models)))
        _remove(flow, unit.id, failed)


class LastStandsEnd(Event, frozen=True):
    """The dying go once their unit has fought or, with no unit named, when the phase ends."""

    unit: str = ""

    def run(self, flow: Flow) -> None:
        for unit in flow.position.units:
            dying = [model.id for model in unit.living if model.dying]
            if dying and self.unit in ("", unit.id):
                flow.say(f"{unit.title} loses the {counted(len(dying), 'model')} that fought on")
                _remove(flow, unit.id, dying)
