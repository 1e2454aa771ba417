"""The moves and arrivals that rules add to a unit's own, in its turn or before it."""

from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from rules.core.notation import dice_of
from rules.w40k.abilities.grants import recipients_of
from rules.w40k.abilities.in_force import model_is, profile_of
from rules.w40k.analysis.foresight.choices import AT_HOME, Choice
from rules.w40k.analysis.foresight.horizon import Horizon
from rules.w40k.rulings.coherency import LINK, SPAN
from rules.w40k.rulings.moves.aims import CHARGE_RANGE
from rules.w40k.rulings.moves.spec import Move, MoveKind, maximum
from rules.w40k.rulings.ranges import measured
from rules.w40k.rulings.rule_results import Deed
from rules.w40k.state.conditions import ALWAYS, Condition, State
from rules.w40k.state.effects import Effect
from rules.w40k.state.rules import Act, Clause, Moment
from rules.w40k.state.turn import RuleUse
from rules.w40k.state.units import Unit

_MOVED: tuple[State, ...] = (
    "stationary", "normal_move", "advanced", "fell_back", "arrived", "set_up", "disembarked",
)  # fmt: skip
"""The states that a way of acting settles."""
PILING_IN = "Pile in and consolidate"
FIGHTING: tuple[State, ...] = ("engaged", "in_fight", "fought")
_AFTER: dict[Moment | None, Condition] = {
    "moved": Condition(not_state=("stationary", "arrived")),
    "ended_move": Condition(not_state=("stationary",)),
    "moved_over": Condition(not_state=("stationary", "arrived")),
    "fell_back": Condition(state=("fell_back",)),
    "arrived": Condition(state=("arrived",)),
    "disembarked": Condition(state=("disembarked",)),
}


class Extra(Struct, frozen=True):
    """A move or an arrival that a rule adds to a unit's own."""

    rule: str
    kind: Literal["move", "reserves", "arrival", "redeploy", "get_out", "embark"]
    """From "reserves" it arrives when the round allows. An "arrival" is whatever the round."""
    time: Literal["before", "moving", "after_shooting"]
    """The first is before its own move, and leaves it that."""
    inches: float | None = None
    """A move's best roll, or None for its Move. An arrival may be wholly within so far of its `holder`."""
    holder: str = ""
    after: Condition = ALWAYS
    """What it, or the transport that it gets out of, or the enemy that it answers, must have done."""
    near: float | None = None
    """It answers an enemy that comes so near its `holder`."""
    answers: Literal["", "move", "charge", "fight", "nearing"] = ""
    """What such an enemy may yet do to set it off. For a "fight", its holder is in none so far.

    "nearing" is by a move, or by a charge on another unit.
    """
    effects: tuple[Effect, ...] = ()
    """What the unit has for this set-up alone."""
    round: int = 0
    """That of an arrival before its turn."""
    loose: bool = False
    """Its inches only bound what happens: a charge, a fight, a surge or a model's return."""
    revives: bool = False
    """Its fallen models come back, with their guns."""
    if_hurt: bool = False
    """It needs models to be destroyed first."""


def needs_of(choice: Choice, after_moving: bool) -> Condition:
    """What a unit that uses it on itself must have done in the turn."""
    clause = choice.clause
    if clause.whose != "own" or any(recipients_of(line, True)[0] not in AT_HOME for line in choice.lines):
        return ALWAYS
    return _moves_in(clause.who or ALWAYS, *clause.when) if after_moving else _AFTER.get(clause.at, ALWAYS)


def moves_asked(clause: Clause) -> Condition:
    """What its holder must have done in the turn, by its moment and by its conditions."""
    moment = _AFTER.get(clause.at, ALWAYS) if clause.whose == "own" else ALWAYS
    return _moves_in(moment, clause.who or ALWAYS, *clause.when)


def _moves_in(*asked: Condition) -> Condition:
    return Condition(
        state=tuple(state for each in asked for state in each.state if state in _MOVED),
        not_state=tuple(state for each in asked for state in each.not_state if state in _MOVED),
    )


def fight_moves(unit: Unit) -> float:
    """How far it can get in a Fight phase (12.03, 12.08)."""
    kinds: tuple[MoveKind, ...] = ("pile_in", "objective_consolidation")
    return sum(max(maximum(unit, model, Move(kind)) for model in unit.living) for kind in kinds)


def fights_of(unit: Unit, phases: int = 1) -> Extra:
    return Extra(PILING_IN, "move", "before", phases * fight_moves(unit), loose=True)


def width_of(unit: Unit) -> float:
    """The most that it can span, from one base's edge to another's (03.03)."""
    return SPAN * (len(unit.living) > 1) + 2 * max(measured(model).shape.reach for model in unit.living)


def early_charge(rule: str, unit: Unit, inches: float) -> Extra:
    """It charges a unit so near in the other side's turn, destroys it, and sets off from there."""
    gone = inches + fight_moves(unit)
    return Extra(rule, "move", "before", gone, unit.id, near=inches, answers="nearing", loose=True)


def extra_of(horizon: Horizon, choice: Choice, use: RuleUse, deed: Deed, unit: Unit) -> Extra | None:
    extra, clause = _extra(horizon, choice, use, deed, unit), choice.clause
    if extra is None or not horizon.may_be_charged_by(use.made):
        return extra
    holder_fights = any(map(_asks_a_fight, (clause.who, *clause.when)))
    fighter = use.unit if holder_fights and use.unit else unit.id
    fights = holder_fights or _asks_a_fight(clause.among) or _asks_a_fight(clause.subject)
    if fights and clause.whose != "enemy" and fighter not in horizon.engaged:
        return replace(extra, holder=fighter, near=None, answers="fight")
    return extra


def _asks_a_fight(asked: Condition | None) -> bool:
    if asked is None:
        return False
    return not set(FIGHTING).isdisjoint(asked.state) or bool(asked.any and all(map(_asks_a_fight, asked.any)))


def _extra(horizon: Horizon, choice: Choice, use: RuleUse, deed: Deed, unit: Unit) -> Extra | None:
    clause, act = choice.clause, deed.act
    moving, shooting = horizon.tick_of("movement"), horizon.tick_of("shooting")
    if act.kind == "redeploy":
        return Extra(choice.title, "redeploy", "before")
    early = use.made < moving or (use.made == moving and clause.at == "start")
    has_shot = any("shot" in each.state for each in (clause.who or ALWAYS, *clause.when))
    late = use.made > shooting or (
        use.made == shooting and (has_shot or clause.at not in ("start", "during", "selected"))
    )
    if use.made > shooting and clause.at not in ("start", "during", "declared_charge"):
        return None
    time: Literal["moving", "after_shooting"] = "after_shooting" if late else "moving"
    inches = _inches(act, unit)
    match act.kind:
        case "reserves":
            return Extra(choice.title, "reserves", "moving") if early or clause.at == "during" else None
        case "reinforce":
            back = Extra(choice.title, "reserves", "moving", revives=True, if_hurt=True)
            return back if early and unit.on_table and horizon.is_attacked_by(use.made) else None
        case "embark":
            return Extra(choice.title, "embark", "before") if early and unit.on_table else None
        case "heal" | "revive":
            return _revival(
                horizon, Extra(choice.title, "move", "before" if early else time), use, deed, unit
            )
        case "charge" if early:
            return _early_charge(horizon, choice, use, unit)
        case "charge":
            inches = CHARGE_RANGE
        case "ingress" if unit.place in ("table", "embarked"):
            return None
        case "ingress" | "teleport":
            arrival = Extra(choice.title, "arrival", time, inches, use.unit if inches else "")
            # An arrival in its own turn is its move.
            if use.made >= horizon.tick_of("command"):
                return arrival
            return replace(arrival, time="before", round=horizon.at(use.made).turn.round)
        case "disembark" if not early:
            unmoved = "selected" in (clause.who or ALWAYS).not_state
            after = Condition(state=("stationary",)) if unmoved else _AFTER.get(clause.at, ALWAYS)
            return Extra(choice.title, "get_out", time, inches, after=after)
    loose = act.kind in ("surge", "charge")
    if not early:
        after = needs_of(choice, use.made > moving)
        return Extra(choice.title, "move", time, inches, after=after, loose=loose)
    near = clause.subject.within if clause.whose == "enemy" and clause.subject and use.unit else None
    kind: Literal["get_out", "move"] = "get_out" if act.kind == "disembark" else "move"
    extra = Extra(choice.title, kind, "before", inches, use.unit, near=near, loose=loose)
    if near is None:
        return extra
    return replace(extra, answers="charge" if horizon.may_be_charged_by(use.made) else "move")


def _early_charge(horizon: Horizon, choice: Choice, use: RuleUse, unit: Unit) -> Extra:
    """An enemy that has yet to close in must come as near as the rule asks."""
    clause, extra = choice.clause, early_charge(choice.title, unit, CHARGE_RANGE)
    if use.unit != unit.id:
        return extra
    asked = [each.near_enemy for each in (clause.who or ALWAYS, *clause.when)]
    asked += [clause.subject] * (clause.whose == "enemy")
    near = min([CHARGE_RANGE, *(each.within for each in asked if each and each.within)])
    return replace(extra, near=near, answers="nearing" if horizon.may_be_charged_by(use.made) else "move")


def _inches(act: Act, unit: Unit) -> float | None:
    """With its best roll."""
    if act.amount == "half":
        return -(-max(profile_of(unit, model).M for model in unit.living) // 2)
    if act.amount in (0, "all"):
        return None
    dice = dice_of(act.amount)
    return float(dice.count * dice.sides + dice.plus)


def _revival(horizon: Horizon, move: Extra, use: RuleUse, deed: Deed, unit: Unit) -> Extra | None:
    """A model returns in coherency with those that stand, and so may be that far ahead of them (01.02.03)."""
    named = deed.models if deed.act.kind == "revive" else ()
    models = [m for m in unit.models if (m.id in named if named else not model_is(unit, m, "Character"))]
    if not (models and unit.on_table) or (deed.act.kind == "heal" and len(deed.models) == 1):
        return None
    fallen = [model for model in models if model.destroyed]
    if not (fallen or (len(unit.living) > 1 and horizon.is_attacked_by(use.made))):
        return None
    inches = LINK + 2 * max(model.footprint.shape.reach for model in fallen or models)
    return replace(move, inches=inches, loose=True, revives=True, if_hurt=not fallen)
