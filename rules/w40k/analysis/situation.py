"""An attack that has yet to be made: when it would be, and how conditions are judged for it."""

from msgspec import Struct
from msgspec.structs import replace

from geometry.distance import within
from rules.core.stored import Side, opponent
from rules.w40k.abilities.grants import in_phase
from rules.w40k.rulings.conditions import Judge, Origin
from rules.w40k.rulings.holders import holding_of
from rules.w40k.rulings.rule_results import is_live
from rules.w40k.state.conditions import Condition, State
from rules.w40k.state.position import Position
from rules.w40k.state.turn import TURN_PHASES, Activity, RuleUse, Told, Turn
from rules.w40k.state.units import Unit

_DISTANCES = ("within", "wholly_within", "beyond", "visible")
_NOT_BY_MOVING: tuple[State, ...] = ("carrying", "engaged", "in_fight", "can_shoot")


class Spend(Struct, frozen=True):
    """An optional rule that its player would use."""

    side: Side
    rule: str
    mode: str = ""
    """By default, its best."""


class Situation(Struct, frozen=True):
    fight: bool = False
    supposed: bool = False
    """Leave the table aside: every model has charged the target, or sees it from `inches` away."""
    inches: float = 12.0
    cover: bool = False
    """For supposed shooting."""
    moved: bool = False
    """The unit has moved too far for Heavy, and for the better indirect fire."""
    using: tuple[Spend, ...] = ()
    told: tuple[Told, ...] = ()
    """Answers to questions that the game leaves open."""
    hopeful: bool = False
    """For a supposed attack: its army will have moved to suit its rules, and open questions go its way."""


def turn_at(turn: Turn, tick: int) -> Turn:
    turns, phase = divmod(tick - 1, len(TURN_PHASES))
    side = opponent(turn.first) if turns % 2 else turn.first
    return replace(turn, round=1 + turns // 2, side=side, phase=TURN_PHASES[phase])


def _turn_of_attack(turn: Turn, side: Side, situation: Situation) -> Turn:
    """Before the battle either side may go first: the target's, with its choices made, unless hopeful."""
    if not turn.tick:
        turn = replace(turn, round=0, first=side if situation.hopeful else opponent(side))
    either = bool(turn.tick) and situation.fight and not situation.supposed
    phase, start = "fight" if situation.fight else "shooting", max(1, turn.tick)
    coming = (turn_at(turn, tick) for tick in range(start, start + 2 * len(TURN_PHASES)))
    return next(each for each in coming if each.phase == phase and (either or each.side == side))


def _is_planned(position: Position, use: RuleUse) -> bool:
    """Whether a player has set it ahead of its moment, so that it is meant for the attack."""
    turn, holding = position.turn, holding_of(position, use)
    if holding is None or use.made != turn.tick or not is_live(position, use):
        return False
    return not turn.tick or not in_phase(holding.rule.clauses[use.clause].phase, turn, use.side)


def when_it_attacks(position: Position, unit: Unit, target: Unit, situation: Situation) -> Position:
    """In the next phase in which the unit could make the attack. It has done just what it is given with."""
    now, then = position.turn, _turn_of_attack(position.turn, unit.side, situation)
    changed = {(each.side, each.rule) for each in situation.using if each.mode}
    kept = (use for use in now.uses if (use.side, use.rule) not in changed or not is_live(position, use))
    uses = tuple(replace(use, made=then.tick) if _is_planned(position, use) else use for use in kept)
    position = position.with_units(target)
    if now.tick and then.tick != now.tick:
        same_turn = (now.round, now.side) == (then.round, then.side)
        done = {u: replace(u.activity, this_phase=()) if same_turn else Activity() for u in position.units}
        position = position.with_units(*(replace(u, activity=a) for u, a in done.items() if a != u.activity))
    if situation.fight and situation.supposed:
        unit = replace(unit, activity=replace(unit.activity, charged=True))
    stratagems = now.stratagems if then.tick == now.tick or not now.tick else ()
    turn = replace(then, uses=uses, told=(*now.told, *situation.told), stratagems=stratagems)
    return replace(position.with_units(unit), turn=turn)


class SituationJudge(Judge):
    """Takes what the situation supposes of the two units, and the rest from the table."""

    def __init__(self, position: Position, unit: Unit, target: Unit, situation: Situation) -> None:
        super().__init__(position)
        self._unit, self._situation = unit, situation
        self._pair = {unit.id, target.id} if situation.supposed else set()
        self._wanted = True
        """The answer that meets the condition being judged. It turns over within a negative one."""

    def _holds(
        self, key: str, asked: Condition, unit: Unit | None, side: Side, origin: Origin | None
    ) -> bool:
        if not (self._situation.hopeful and side == self._unit.side):
            return super()._holds(key, asked, unit, side, origin)
        if self._is_open(key, asked, unit, origin):
            return self._wanted
        negative = key in ("none", "not_state")
        self._wanted ^= negative
        holds = super()._holds(key, asked, unit, side, origin)
        self._wanted ^= negative
        return holds

    def _is_open(self, key: str, asked: Condition, unit: Unit | None, origin: Origin | None) -> bool:
        """Whether the attacking player could still make it so."""
        side = self._unit.side
        if key == "ask":
            return all((each.side, each.question) != (side, asked.ask) for each in self.position.turn.told)
        if unit and origin and key in _DISTANCES:
            others = [each for each in (unit, origin.unit) if each.id not in self._pair]
            return len(others) == 1 and others[0].side == side
        by_place = key in ("from_edge", "from_enemy_zone", "objective")
        return by_place and unit is not None and unit.id == self._unit.id

    def reaches(self, key: str, asked: Condition, unit: Unit, origin: Origin) -> bool:
        if not {unit.id, origin.unit.id} <= self._pair:
            return super().reaches(key, asked, unit, origin)
        if key == "visible":
            return True
        apart = 0.0 if unit.id == origin.unit.id or self._situation.fight else self._situation.inches
        return within(apart, getattr(asked, key) + origin.further * (key != "beyond")) != (key == "beyond")

    def is_in(self, unit: Unit, state: State, side: Side) -> bool:
        if unit.id not in self._pair:
            return super().is_in(unit, state, side)
        if state in ("on_table", "in_reserves", "embarked"):
            return state == "on_table"
        if state in ("engaged", "in_fight"):
            return self._situation.fight
        if unit.id == self._unit.id:
            if state == "can_shoot":
                return True
            if self._situation.hopeful and side == unit.side and state not in _NOT_BY_MOVING:
                return self._wanted
        return super().is_in(unit, state, side)
