"""What decides each of a decision's options, and which of them is the next sensible step."""

from collections.abc import Iterable

from msgspec import Struct

from rules.w40k.engine.decisions import PASS, Choice, Decision, DiceToRoll, Option, legal
from rules.w40k.engine.phases.charge import ChargeRoll
from rules.w40k.engine.phases.command import ShockRoll
from rules.w40k.engine.phases.movement import STATIONARY
from rules.w40k.engine.rolls import chance
from rules.w40k.rulings.attacks.weapons import shooting_violations
from rules.w40k.rulings.moves.spec import FALL_BACKS, Move, allowance
from rules.w40k.rulings.permissions import ChargeMode, advances_of, charge_restrictions, having_moved
from rules.w40k.rulings.ranges import engaged_with, unit_distance
from rules.w40k.rulings.wording import percent
from rules.w40k.state.position import Position
from rules.w40k.state.units import Unit

WORTH_CHARGING = 0.25
"""A 9" charge is proposed, and a 10" one is not."""
_INTERVENTIONS: dict[str, ChargeMode] = {"leap": "leap", "fray": "fray"}


class Prospect(Struct, frozen=True):
    figure: str = ""
    detail: str = ""
    chance: float = 0.0


def prospects(position: Position, decision: Decision) -> list[Prospect]:
    """One for each option, in their order."""
    return [Prospect() if each.violations else _of(position, decision, each) for each in decision.options]


def weighs_charges(decision: Decision) -> bool:
    """Such prospects are slow, as each searches for a legal move."""
    return decision.kind == "select_charge" or decision.stratagem == "Heroic Intervention"


def _of(position: Position, decision: Decision, option: Option) -> Prospect:
    choice, kind = option.choice, decision.kind
    if decision.stratagem == "Command Re-roll" and decision.rolled:
        return kept(*decision.rolled) if choice == PASS else rerolled(decision.rolled[0], choice.number)
    if choice.unit and weighs_charges(decision):
        flying, mode = bool(choice.move and choice.move.flying), _INTERVENTIONS.get(choice.key, "")
        return _rolling(ChargeRoll(choice.unit, flying, mode).dice(position))
    if decision.stratagem == "Insane Bravery" and choice == PASS:
        return _rolling(ShockRoll(decision.unit).dice(position))
    if kind == "charge_targets" and choice.targets:
        gaps = (unit_distance(position.unit(decision.unit), position.unit(each)) for each in choice.targets)
        return Prospect(" and ".join(f'{gap:.1f}"' for gap in gaps))
    if kind == "select_move" and choice.unit and (unit := position.unit(choice.unit)).on_table:
        return Prospect("engaged" if engaged_with(position, unit) else _span(_reaches(unit, Move("normal"))))
    if kind == "move_type" and choice.move:
        return _moving(position, position.unit(decision.unit), choice.move)
    return Prospect()


def _rolling(dice: DiceToRoll | None) -> Prospect:
    if dice is None:
        return Prospect()
    first, again = chance(dice) or 0.0, chance(dice, dice.reroll) or 0.0
    words = [f"Needs {dice.need}+" if dice.need else "No roll is enough", "with a re-roll" * bool(again)]
    odds = first + again * first
    return Prospect(percent(odds), " ".join(filter(None, words)) + f" · {dice.why}" * bool(dice.why), odds)


def rerolled(dice: DiceToRoll, result: int) -> Prospect:
    """Rolling one result again. Where no number is needed, the hope is a higher one."""
    if dice.good is None:
        odds = (dice.sides - result) / dice.sides
        return Prospect(percent(odds), f"Needs {result + 1}+ to do better", odds)
    odds = chance(dice) or 0.0
    return Prospect(percent(odds), f"Needs {dice.need}+" if dice.need else "No roll is enough", odds)


def kept(dice: DiceToRoll, faces: tuple[int, ...]) -> Prospect:
    if not dice.summed or dice.good is None:
        return Prospect()
    enough = sum(faces) in dice.good
    words = f"{sum(faces)} {'is enough' if enough else 'falls short'}"
    return Prospect(detail=words + f" · {dice.why}" * bool(dice.why), chance=float(enough))


def _reaches(unit: Unit, move: Move) -> list[float]:
    return [allowance(unit, model, move) for model in unit.living]


def _span(inches: Iterable[float]) -> str:
    least, most = min(inches := list(inches)), max(inches)
    return f'{least:g}"' if least == most else f'{least:g}–{most:g}"'


def _moving(position: Position, unit: Unit, move: Move) -> Prospect:
    extras = advances_of(unit) if move.kind == "advance" else [0]
    after = having_moved(unit, move)
    if move.sets_up:
        return Prospect(detail="It cannot then charge" * bool(charge_restrictions(after)))
    shooting = shooting_violations(position, after)
    # Falling back ends the engagement that bars its guns here, so only the fall-back itself counts.
    silent = any(each.rule == "09.07" for each in shooting) if move.kind in FALL_BACKS else bool(shooting)
    lost = " or ".join(["shoot"] * silent + ["charge"] * bool(charge_restrictions(after)))
    figure = _span(reach + extra for reach in set(_reaches(unit, move)) for extra in extras)
    return Prospect(figure, f"It cannot then {lost}" * bool(lost))


def next_step(decision: Decision, outlook: list[Prospect], unit: str | None = None) -> Choice:
    """With `unit`, the one that the player has selected. It spends no CP and gives up no card."""
    kind, allowed = decision.kind, legal(decision.options)
    if decision.mission and decision.mission.kind in ("swap", "discard"):
        return next(each.choice for each in allowed if not each.choice.targets)
    if kind == "move_type" and decision.default.key in FALL_BACKS:
        return STATIONARY
    # Selecting a unit to look at it must not propose a stratagem, an action or reserves.
    if kind in ("select_shoot", "formations"):
        allowed = [each for each in allowed if each.choice.key == "select"]
    own = [each for each in allowed if unit and each.unit == unit]
    if own and unit != decision.unit and not decision.stratagem:
        return own[0].choice
    if kind == "select_charge":
        odds, best = max(zip(outlook, decision.options, strict=True), key=lambda pair: pair[0].chance)
        return best.choice if odds.chance >= WORTH_CHARGING else decision.default
    if kind in ("select_move", "select_shoot", "select_scout"):
        return next((each.choice for each in allowed if each.choice.key == "select"), decision.default)
    return decision.default
