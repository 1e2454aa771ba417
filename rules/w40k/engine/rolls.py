"""What happens to every roll between the dice landing and their step: re-rolls, then Command Re-roll."""

from itertools import product
from random import Random
from typing import Any

from msgspec.structs import replace

from rules.core.stored import InputError
from rules.record.node import Action, Roll
from rules.w40k.engine.decisions import PASS, Choice, Decision, DiceToRoll, Option, RollName
from rules.w40k.engine.steps import Ask, Flow, Throw, step_from, stored
from rules.w40k.engine.stratagems import core_price, stratagem_violations, use_stratagem
from rules.w40k.state.position import Position

COMMANDED: tuple[RollName, ...] = ("advance", "charge", "damage", "hazard", "hit", "save", "wound", "attacks")


def thrown(dice: DiceToRoll, seed: int) -> Choice:
    random = Random(seed)
    return Choice(faces=tuple(random.randint(1, dice.sides) for _ in range(dice.count)))


def check_faces(dice: DiceToRoll, faces: tuple[int, ...]) -> None:
    if len(faces) != dice.count:
        wanted = "1 die" if dice.count == 1 else f"{dice.count} dice"
        raise InputError(f"This roll is of {wanted}, not {len(faces)}")
    if wrong := [face for face in faces if not 1 <= face <= dice.sides]:
        raise InputError(f"A D{dice.sides} cannot show {wrong[0]}")


def chance(dice: DiceToRoll, results: tuple[int, ...] | None = None) -> float | None:
    """That one result succeeds, or is among `results`, before any re-roll."""
    if (results := dice.good if results is None else results) is None:
        return None
    ways = list(product(range(1, dice.sides + 1), repeat=dice.count if dice.summed else 1))
    return sum(sum((*way, *dice.given * dice.summed)) in results for way in ways) / len(ways)


def land(flow: Flow, step: Throw, dice: DiceToRoll, faces: tuple[int, ...]) -> None:
    """Records the dice, and hands them to their step once no re-roll is left."""
    faces = (*dice.given, *faces)
    if not dice.among:
        odds, results = chance(dice), (sum(faces),) if dice.summed else faces
        passed = None if dice.good is None else sum(each in dice.good for each in results)
        odds = odds and round(odds, 4)
        roll = Roll(dice.title, faces, dice.side, dice.need, dice.why, passed, odds, dice.sides, *step.aim())
        flow.record(Action("", "", rolls=(roll,)))
    if dice.final:
        step.rolled(flow, faces)
    elif again := _dice_showing(dice, faces, dice.reroll) + _the_one(flow, dice, faces):
        flow.then(Reroll(stored(step), dice, faces, again))
    else:
        _offer_command(flow, step, dice, faces, ())


def _the_one(flow: Flow, dice: DiceToRoll, faces: tuple[int, ...]) -> tuple[int, ...]:
    if found := _dice_showing(dice, faces, dice.reroll_one):
        change_once(flow, dice.unit, dice.name)
    return found if dice.summed else found[:1]


def change_once(flow: Flow, unit: str, roll: str) -> None:
    flow.did(unit, changed_once=(*flow.unit(unit).activity.changed_once, roll))


def _dice_showing(dice: DiceToRoll, faces: tuple[int, ...], wanted: tuple[int, ...]) -> tuple[int, ...]:
    if dice.summed:
        return tuple(range(len(dice.given), len(faces))) if sum(faces) in wanted else ()
    return tuple(index for index, face in enumerate(faces) if face in wanted and index >= len(dice.given))


def _offer_command(
    flow: Flow, step: Throw, dice: DiceToRoll, faces: tuple[int, ...], rerolled: tuple[int, ...]
) -> None:
    if _commandable(flow.position, dice, faces, rerolled):
        flow.then(CommandReroll(stored(step), dice, faces, rerolled))
    else:
        step.rolled(flow, faces)


def _commandable(
    position: Position, dice: DiceToRoll, faces: tuple[int, ...], rerolled: tuple[int, ...]
) -> dict[int, tuple[int, ...]]:
    """For each result that Command Re-roll could better, the dice that would be rolled again."""
    if dice.name not in COMMANDED or not dice.unit:
        return {}
    if stratagem_violations(position, "Command Re-roll", position.unit(dice.unit)):
        return {}
    if dice.name == "charge":
        return {} if rerolled or sum(faces) == 12 else {sum(faces): (0, 1)[len(dice.given) :]}
    failed = set(range(1, dice.sides)) if dice.good is None or dice.summed else set(faces) - set(dice.good)
    kept = (*rerolled, *range(len(dice.given)))
    return {face: (i,) for i, face in enumerate(faces) if i not in kept and face in failed}


def throw_from(written: Any) -> Throw:
    step = step_from(written)
    if not isinstance(step, Throw):
        raise ValueError("not a roll")
    return step


class Reroll(Throw, frozen=True):
    of: Any
    first: DiceToRoll
    faces: tuple[int, ...]
    which: tuple[int, ...]

    def aim(self) -> tuple[str, str]:
        return throw_from(self.of).aim()

    def dice(self, position: Position) -> DiceToRoll:
        first, whole = self.first, len(self.which) == len(self.faces)
        return replace(
            first,
            again=True,
            given=(),
            count=len(self.which),
            prompt=f"Re-roll: {first.prompt}",
            rule="01.05.02",
            good=first.good if whole or not first.summed else None,
            final=True,
            joins=True,
        )

    def rolled(self, flow: Flow, faces: tuple[int, ...]) -> None:
        new = dict(zip(self.which, faces, strict=True))
        now = tuple(new.get(index, face) for index, face in enumerate(self.faces))
        _offer_command(flow, throw_from(self.of), self.first, now, self.which)


class CommandReroll(Ask, frozen=True):
    of: Any
    first: DiceToRoll
    faces: tuple[int, ...]
    rerolled: tuple[int, ...] = ()

    def decision(self, position: Position) -> Decision | None:
        dice = self.first
        if not (offers := _commandable(position, dice, self.faces, self.rerolled)):
            return None
        cp = core_price(position, "Command Re-roll", position.unit(dice.unit))
        options = [
            Option(f"Re-roll the {n} ({cp} CP)", Choice("use", number=n), dice.unit) for n in sorted(offers)
        ]
        shown = ", ".join(map(str, self.faces))
        return Decision(
            "stratagem",
            dice.side,
            f"{dice.prompt}: rolled {shown}. Use Command Re-roll?",
            "15.02",
            (*options, Option("Keep the roll", PASS)),
            PASS,
            dice.unit,
            stratagem="Command Re-roll",
            minor=dice.name not in ("advance", "charge"),
            joins=True,
            rolled=(dice, self.faces),
        )

    def decide(self, flow: Flow, choice: Choice) -> None:
        if choice == PASS:
            self.skip(flow)
            return
        which = _commandable(flow.position, self.first, self.faces, self.rerolled)[choice.number]
        use_stratagem(flow, "Command Re-roll", self.first.unit)
        flow.then(Reroll(self.of, self.first, self.faces, which))

    def skip(self, flow: Flow) -> None:
        throw_from(self.of).rolled(flow, self.faces)
