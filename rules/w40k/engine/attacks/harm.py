"""Losing wounds and models: mortal wounds (06.02), hazard rolls (06.03), and what destruction sets off."""

from collections.abc import Collection, Iterator
from contextlib import suppress

import msgspec
from msgspec.structs import replace

from geometry.distance import within
from rules.core.notation import dice_of
from rules.core.stored import Stored
from rules.record.changes import plain
from rules.record.node import Action
from rules.record.story.log import counted
from rules.w40k.abilities.in_force import (
    effects_of,
    profile_of,
    roll_bonus,
    rolled_again,
    wounds_of,
)
from rules.w40k.engine.decisions import DiceToRoll, dice_needing
from rules.w40k.engine.moments import happen
from rules.w40k.engine.steps import Event, Flow, OptionalThrow, Throw, Timing
from rules.w40k.rulings.attacks.allocation import (
    Wounds,
    deadly_demise,
    defence_of,
    free_choice,
    least_missed,
    next_mortal,
)
from rules.w40k.rulings.attacks.pools import Pool, hazard_cost, wounds_left
from rules.w40k.rulings.ranges import distances
from rules.w40k.rulings.rule_uses import Happened, moments_of, rules_in
from rules.w40k.state.position import Position, passengers
from rules.w40k.state.units import Model, Unit

DEMISE_REACH = 6.0


class Harm(Stored, frozen=True):
    """What one cause did to one unit. Actions list these in their `detail`, for the game review."""

    harm: str
    by: str = ""
    wounds: int = 0
    slain: int = 0
    pools: tuple[Pool, ...] = ()
    """Given when attacks are declared, so that their result can be set against their odds."""

    def note(self, flow: Flow) -> None:
        flow.say("", detail=[plain(self)])


def harms_in(action: Action) -> Iterator[Harm]:
    """A file's `detail` may hold anything."""
    for entry in action.detail if isinstance(action.detail, list) else ():
        with suppress(msgspec.ValidationError):
            yield msgspec.convert(entry, Harm)


def losses(unit: Unit, models_before: int, wounds_before: int) -> str:
    """A sentence on what the unit has lost since."""
    slain, wounds = models_before - len(unit.standing), wounds_before - wounds_left(unit)
    if not unit.standing:
        return f"{unit.title} is destroyed"
    if wounds <= 0:
        return f"{unit.title} is unharmed"
    if slain <= 0:
        return f"{unit.title} loses {counted(wounds, 'wound')}"
    return f"{unit.title} loses {counted(slain, 'model')}" + f" ({wounds} wounds in all)" * (wounds > slain)


def set_wounds(
    flow: Flow, unit: Unit, models: tuple[Model, ...], wounds: Wounds, by: str, staying: Collection[str] = ()
) -> None:
    """Leaves each of these models with that many wounds, and notes the harm. Those `staying` fight on."""
    left = {m.id: now for m, now in zip(models, wounds, strict=True) if now != wounds_of(unit, m) or m.dying}
    if not left:
        return

    def hurt(model: Model) -> Model:
        if model.id not in left:
            return model
        dead, stays = not left[model.id], model.id in staying
        lost = profile_of(unit, model).W - left[model.id]
        return replace(
            model, wounds_lost=lost, destroyed=dead and not stays, dying=by if dead and stays else ""
        )

    after = unit.with_models(hurt)
    flow.put(after)
    Harm(unit.id, by, wounds_left(unit) - wounds_left(after), len(unit.living) - len(after.living)).note(flow)


def remove_models(flow: Flow, unit_id: str, models: Collection[str]) -> None:
    """Destroys models without triggering any rule, as for lost coherency or late reserves."""
    unit = flow.unit(unit_id)
    doomed = tuple(model for model in unit.living if model.id in models)
    set_wounds(flow, unit, doomed, (0,) * len(doomed), "")


def destroy(flow: Flow, unit: Unit, why: str) -> None:
    """Removes a unit and its passengers, with nothing triggered."""
    flow.say(f"{unit.title} {why}")
    for each in (*passengers(flow.position, unit), unit):
        remove_models(flow, each.id, tuple(model.id for model in each.living))


def _has_death_rules(position: Position) -> bool:
    return "destroyed" in moments_of(rules_in(position))


def models_with_last_rites(position: Position, unit: Unit) -> tuple[str, ...]:
    """The living models whose destruction may set something off."""
    every = unit.capacity or _has_death_rules(position)
    return tuple(model.id for model in unit.standing if every or deadly_demise(unit, model))


def last_rites(position: Position, unit: str, models: tuple[str, ...], by: str) -> "LastRites":
    return LastRites(unit, models, by if _has_death_rules(position) else "")


def feel_no_pain(unit: Unit, need: int, count: int) -> DiceToRoll:
    prompt = f"{unit.title}: Feel No Pain for {counted(count, 'wound')}"
    return dice_needing(need, "feel no pain", unit, count, prompt, "24.12", f"Feel No Pain {need}+ (24.12)")


class MortalWounds(Event, frozen=True):
    unit: str
    count: int
    by: str = ""
    """The unit that causes them."""
    why: str = ""
    psychic: bool = False
    """A psychic ability causes them (22.03)."""

    def run(self, flow: Flow) -> None:
        unit = flow.unit(self.unit)
        if self.count > 0 and unit.standing:
            cause = f" from {self.why}" if self.why else ""
            flow.say(f"{unit.title} suffers {counted(self.count, 'mortal wound')}{cause}")
            flow.then(
                SufferMortalWounds(self.unit, self.count, self.by, self.psychic),
                TellLosses(self.unit, len(unit.standing), wounds_left(unit)),
                last_rites(flow.position, self.unit, models_with_last_rites(flow.position, unit), self.by),
            )


class SufferMortalWounds(OptionalThrow, frozen=True):
    """Takes as many at once as share one Feel No Pain roll, or the lack of one."""

    unit: str
    count: int
    by: str = ""
    psychic: bool = False

    def aim(self) -> tuple[str, str]:
        return "", self.unit

    def _batch(self, unit: Unit) -> tuple[int, int | None]:
        defence = defence_of(unit)
        first = next_mortal(defence.bodies, defence.wounds)
        if first is None:
            return 0, None
        needs = [body.feel_no_pain(True, self.psychic) for body in defence.bodies]
        most = sum(defence.wounds) if len(set(needs)) == 1 else defence.wounds[first]
        return min(self.count, most), needs[first]

    def dice(self, position: Position) -> DiceToRoll | None:
        unit = position.unit(self.unit)
        count, need = self._batch(unit)
        return feel_no_pain(unit, need, count) if need else None

    def rolled(self, flow: Flow, faces: tuple[int, ...]) -> None:
        unit = flow.unit(self.unit)
        defence = defence_of(unit)
        count, need = self._batch(unit)
        wounds = list(defence.wounds)
        for _ in range(count - sum(face >= (need or 7) for face in faces[:count])):
            struck = next_mortal(defence.bodies, tuple(wounds))
            assert struck is not None
            wounds[least_missed(unit, defence, wounds, free_choice(defence, wounds, struck, True))] -= 1
        set_wounds(flow, unit, defence.models, tuple(wounds), self.by)
        if 0 < count < self.count:
            flow.then(replace(self, count=self.count - count))


class TellLosses(Event, frozen=True):
    unit: str
    models: int
    wounds: int

    def run(self, flow: Flow) -> None:
        flow.say(losses(flow.unit(self.unit), self.models, self.wounds))


def hazard_need(unit: Unit) -> int:
    return max(1, min(7, 3 - roll_bonus(unit, "hazard")))


class Hazard(Throw, frozen=True):
    unit: str
    count: int

    def dice(self, position: Position) -> DiceToRoll | None:
        unit = position.unit(self.unit)
        if not unit.living:
            return None
        need = hazard_need(unit)
        failing = "1 or 2" if need == 3 else f"die below {need}"
        why = f"Each {failing} is {counted(hazard_cost(unit), 'mortal wound')} (06.03)"
        prompt = f"{unit.title}: {counted(self.count, 'hazard roll')}"
        dice = dice_needing(need, "hazard", unit, self.count, prompt, "06.03", why)
        return replace(dice, reroll=rolled_again(unit, "hazard", range(1, 7), range(need, 7)))

    def rolled(self, flow: Flow, faces: tuple[int, ...]) -> None:
        unit = flow.unit(self.unit)
        wounds = sum(face < hazard_need(unit) for face in faces) * hazard_cost(unit)
        flow.then(MortalWounds(self.unit, wounds, self.unit, "hazard rolls"))


class LastRites(Event, frozen=True):
    """Sets off what the destruction of these models triggers, for those that are now destroyed."""

    unit: str
    models: tuple[str, ...] = ()
    by: str = ""
    """Their killer, if a faction rule may ask."""

    def run(self, flow: Flow) -> None:
        if dead := tuple(m.id for m in flow.unit(self.unit).models if m.destroyed and m.id in self.models):
            flow.then(Timing("destroyed", self.unit, dead))
            killers = (self.by,) if self.by not in ("", self.unit) else ()
            happen(flow, Happened("destroyed", self.unit, killers, models=dead))


def explodes_on(unit: Unit) -> int:
    return min((effect.value for effect in effects_of(unit, "explodes")), default=6)


def _wreck(unit: Unit, model_id: str) -> tuple[Model, str] | None:
    """The model and its Deadly Demise, unless the player has edited either away."""
    model = next((model for model in unit.models if model.id == model_id), None)
    blast = model and deadly_demise(unit, model)
    return (model, str(blast)) if model and blast else None


class DeadlyDemise(Throw, frozen=True):
    unit: str
    model: str

    def dice(self, position: Position) -> DiceToRoll | None:
        unit = position.unit(self.unit)
        if not (wreck := _wreck(unit, self.model)):
            return None
        need = explodes_on(unit)
        why = f'On a {need}{"+" * (need < 6)}, each unit within 6" suffers {wreck[1]} mortal wounds (24.08)'
        prompt = f"{unit.title}: Deadly Demise"
        return DiceToRoll(
            "deadly demise", unit.side, 1, prompt, "24.08", unit.id, need=need, why=why, joins=True
        )

    def rolled(self, flow: Flow, faces: tuple[int, ...]) -> None:
        unit = flow.unit(self.unit)
        if faces[0] >= explodes_on(unit) and (wreck := _wreck(unit, self.model)):
            model, blast = wreck
            gaps = {each.id: distances([model], each.living).min() for each in flow.position.on_table()}
            flow.say(f"{model.name or unit.title} explodes")
            flow.then(
                *(CaughtInBlast(self.unit, each, blast) for each in gaps if within(gaps[each], DEMISE_REACH))
            )


class CaughtInBlast(OptionalThrow, frozen=True):
    unit: str
    target: str
    wounds: str

    def aim(self) -> tuple[str, str]:
        return "", self.target

    def dice(self, position: Position) -> DiceToRoll | None:
        dice, target = dice_of(self.wounds), position.unit(self.target)
        prompt = f"Deadly Demise: {dice} mortal wounds to {target.title}"
        side, count = position.unit(self.unit).side, dice.count
        return DiceToRoll(
            "mortal wounds", side, count, prompt, "24.08", "", dice.sides, True, why=prompt, joins=True
        )

    def rolled(self, flow: Flow, faces: tuple[int, ...]) -> None:
        flow.then(
            MortalWounds(self.target, sum(faces) + dice_of(self.wounds).plus, self.unit, "Deadly Demise")
        )
