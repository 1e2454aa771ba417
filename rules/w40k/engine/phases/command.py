"""The Command phase (08), and battle-shock wherever it is rolled for (01.06, 01.07)."""

from msgspec.structs import replace

from rules.w40k.abilities.in_force import allows, is_in, profile_of, roll_bonus, rolled_again
from rules.w40k.engine.clock import with_core_cp
from rules.w40k.engine.decisions import (
    DONE,
    Choice,
    Decision,
    DiceToRoll,
    Option,
    routine,
    two_dice,
    unit_option,
)
from rules.w40k.engine.moments import happen
from rules.w40k.engine.steps import Ask, Event, Flow, Throw
from rules.w40k.engine.stratagems import stratagem_violations, use_stratagem, window
from rules.w40k.rulings.rule_uses import Happened
from rules.w40k.state.position import Position
from rules.w40k.state.units import Unit


def leadership(unit: Unit) -> int:
    return min(profile_of(unit, model).Ld for model in unit.living)


def must_roll_for_shock(unit: Unit) -> bool:
    return unit.battle_shocked or is_in(unit, "half_strength_or_less")


def shock(flow: Flow, unit_id: str, shocked: bool = True) -> None:
    flow.put(replace(flow.unit(unit_id), battle_shocked=shocked))


class ShockRoll(Throw, frozen=True):
    unit: str
    recovers: bool = False
    """Passing ends battle-shock, as only the Command phase's roll does (08.03)."""
    modifier: int = 0

    def dice(self, position: Position) -> DiceToRoll | None:
        unit = position.unit(self.unit)
        if not unit.living or allows(unit, "pass_shock"):
            return None
        bonus, count = roll_bonus(unit, "battle-shock") + self.modifier, 2 + allows(unit, "shock_on_3d6")
        need, totals = leadership(unit) - bonus, range(count, 6 * count + 1)
        good = tuple(total for total in totals if total >= need)
        why = f"Ld {leadership(unit)}+" + (f", {bonus:+} to the roll" if bonus else "")
        dice = two_dice("battle-shock", unit, "01.07", need, good, why)
        return replace(dice, count=count, reroll=rolled_again(unit, "battle-shock", totals, good))

    def rolled(self, flow: Flow, faces: tuple[int, ...]) -> None:
        unit = flow.unit(self.unit)
        total = sum(faces) + roll_bonus(unit, "battle-shock") + self.modifier
        self._settle(flow, total >= leadership(unit), f"rolls {sum(faces)} and")

    def skip(self, flow: Flow) -> None:
        if flow.unit(self.unit).living:
            self._settle(flow, True, "needs no dice, and")

    def _settle(self, flow: Flow, passed: bool, how: str) -> None:
        unit = flow.unit(self.unit)
        happen(flow, Happened("passed_shock" if passed else "failed_shock", unit.id))
        if not passed:
            shock(flow, unit.id)
            outcome = "is battle-shocked"
        elif unit.battle_shocked and self.recovers:
            shock(flow, unit.id, False)
            outcome = "recovers from battle-shock"
        else:
            outcome = "passes its battle-shock roll"
        flow.say(f"{unit.title} {how} {outcome}", "shock", unit.id)


class CoreCP(Event, frozen=True):
    def run(self, flow: Flow) -> None:
        flow.position = with_core_cp(flow.position)
        flow.say("Each player gains 1 CP")


class ShockStep(Ask, frozen=True):
    """Each of the active player's units that is shocked, or down to half, rolls once (08.03)."""

    def _next(self, position: Position) -> Unit | None:
        due = (
            unit for unit in position.army(position.turn.side) if "selected" not in unit.activity.this_phase
        )
        return next(filter(must_roll_for_shock, due), None)

    def decision(self, position: Position) -> Decision | None:
        unit = self._next(position)
        return routine(position, f"{unit.title} must make a battle-shock roll", "08.03") if unit else None

    def decide(self, flow: Flow, choice: Choice) -> None:
        if unit := self._next(flow.position):
            flow.did(unit.id, "selected")
            flow.say("", "shock", unit.id)
            flow.then(InsaneBravery(unit.id), self)


class InsaneBravery(Ask, frozen=True):
    unit: str

    def decision(self, position: Position) -> Decision | None:
        unit = position.unit(self.unit)
        if allows(unit, "pass_shock"):
            return None
        violations = stratagem_violations(position, "Insane Bravery", unit)
        option = unit_option(unit, "use", violations, "pass unrolled")
        return window("Insane Bravery", unit.side, "pass this battle-shock roll?", [option], unit.id)

    def decide(self, flow: Flow, choice: Choice) -> None:
        if choice.key == "use":
            use_stratagem(flow, "Insane Bravery", self.unit)
            happen(flow, Happened("passed_shock", self.unit))
        else:
            self.skip(flow)

    def skip(self, flow: Flow) -> None:
        flow.then(ShockRoll(self.unit, recovers=True))


class CommandAbilities(Ask, frozen=True):
    """A pause for the rules that are used in the Command phase (08.04)."""

    def decision(self, position: Position) -> Decision:
        prompt = "Apply any Command phase rules of your army, then go on"
        options = (Option("End the Command phase", DONE),)
        return Decision("command", position.turn.side, prompt, "08.04", options, DONE)

    def decide(self, flow: Flow, choice: Choice) -> None:
        pass
