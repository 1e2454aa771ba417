"""Miracle dice: one from the pool stands in for a die that has yet to be rolled."""

from typing import Any

from msgspec.structs import replace

from rules.core.stored import Side
from rules.w40k.abilities.in_force import allows, effects_of
from rules.w40k.engine.decisions import PASS, Choice, Decision, DiceToRoll, Option, RollName
from rules.w40k.engine.rolls import land, throw_from
from rules.w40k.engine.steps import Ask, Flow, Step, Throw, stored
from rules.w40k.rulings.rule_results import with_tokens
from rules.w40k.state.position import Position
from rules.w40k.state.turn import Tokens
from rules.w40k.state.units import Unit

MIRACULOUS: tuple[RollName, ...] = ("advance", "battle-shock", "charge", "damage", "hit", "save", "wound")
ACTS_OF_FAITH = "Acts of Faith"
FEW_DICE, HARD = 2, 4
"""Quick play stops only for a roll of so few dice, and for wounds and saves, only if they need so much."""


def _pool(position: Position, side: Side) -> Tokens | None:
    pools = (each for each in position.turn.tokens if each.side == side and each.dice)
    return max(pools, key=lambda each: "miracle" in each.name.casefold(), default=None)


def _has_had_its_acts(unit: Unit) -> bool:
    """One in a phase, or two where a rule gives more."""
    twice = any(effect.subject == ACTS_OF_FAITH for effect in effects_of(unit, "extra_uses"))
    return ("second_miracle" if twice else "miracle") in unit.activity.this_phase


def _faces(position: Position, dice: DiceToRoll) -> list[int]:
    """Those of the pool that could help, the lowest first."""
    if dice.name not in MIRACULOUS or not dice.count or not dice.unit or dice.again or dice.sides != 6:
        return []
    unit, pool = position.unit(dice.unit), _pool(position, dice.side)
    if not pool or _has_had_its_acts(unit) or not allows(unit, "miracle_dice"):
        return []
    return sorted({face for face in pool.dice if dice.summed or dice.good is None or face in dice.good})


def act_of_faith(position: Position, step: Throw, dice: DiceToRoll) -> Step | None:
    """The question that comes before the roll, if there is one."""
    asks = position.turn.tokens and not isinstance(step, FaithfulThrow) and _faces(position, dice)
    return ActOfFaith(stored(step)) if asks else None


class ActOfFaith(Ask, frozen=True):
    of: Any

    def decision(self, position: Position) -> Decision | None:
        dice = throw_from(self.of).dice(position)
        if dice is None or not (faces := _faces(position, dice)):
            return None
        options = [Option(f"Use the {face}", Choice("use", number=face), dice.unit) for face in faces]
        options.append(Option("Roll them all" if dice.count > 1 else "Roll it", PASS))
        prompt = dice.prompt + f", needing {dice.need}+" * bool(dice.need) + ". Use a Miracle die?"
        asked = Decision("miracle", dice.side, prompt, "", tuple(options), PASS, dice.unit, joins=True)
        easy = dice.name == "hit" or (dice.name in ("wound", "save") and (dice.need or 0) < HARD)
        return replace(asked, minor=easy or dice.count > FEW_DICE, rolled=(dice, ()))

    def decide(self, flow: Flow, choice: Choice) -> None:
        dice = throw_from(self.of).dice(flow.position)
        if choice == PASS or dice is None or not (pool := _pool(flow.position, dice.side)):
            self.skip(flow)
            return
        left = list(pool.dice)
        left.remove(choice.number)
        flow.position = with_tokens(flow.position, pool.side, pool.name, len(left), tuple(left))
        again = "miracle" in flow.unit(dice.unit).activity.this_phase
        flow.did(dice.unit, "second_miracle" if again else "miracle")
        flow.say(
            f"{flow.unit(dice.unit).title} uses a Miracle die of {choice.number} for its {dice.name} roll"
        )
        flow.then(FaithfulThrow(self.of, (choice.number,)))

    def skip(self, flow: Flow) -> None:
        flow.then(FaithfulThrow(self.of))


class FaithfulThrow(Throw, frozen=True):
    """The roll, less any die that is given."""

    of: Any
    given: tuple[int, ...] = ()

    def aim(self) -> tuple[str, str]:
        return throw_from(self.of).aim()

    def dice(self, position: Position) -> DiceToRoll | None:
        dice = throw_from(self.of).dice(position)
        if dice is None or not dice.count:
            return None
        return replace(dice, count=dice.count - len(self.given), given=self.given)

    def rolled(self, flow: Flow, faces: tuple[int, ...]) -> None:
        throw_from(self.of).rolled(flow, faces)

    def skip(self, flow: Flow) -> None:
        if dice := self.dice(flow.position):
            land(flow, self, dice, ())
        else:
            throw_from(self.of).skip(flow)
