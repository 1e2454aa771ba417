"""The time from now to a side's next turn: when a clause may yet be used, and what can pay for it."""

from collections.abc import Iterator
from functools import lru_cache

from msgspec import Struct
from msgspec.structs import replace

from rules.core.stored import BySide, Side, opponent
from rules.core.terrain import Terrain
from rules.w40k.abilities.grants import in_phase
from rules.w40k.analysis.situation import turn_at
from rules.w40k.rulings.permissions import chargeable
from rules.w40k.rulings.ranges import engaged_with
from rules.w40k.rulings.resolve import unresolved
from rules.w40k.state.position import Player, Position
from rules.w40k.state.rules import BEFORE_BATTLE, TIMES, Clause, Moment, Rule
from rules.w40k.state.turn import ROUNDS, TURN_PHASES, Activity, Phase, Tokens, Turn
from rules.w40k.state.units import Unit

_PLENTY = 99
_ATTACKING: tuple[Phase, ...] = ("shooting", "charge", "fight")
_ITS_OWN: dict[Moment, Phase] = {
    **dict.fromkeys(
        ("moved", "moved_over", "falling_back", "fell_back", "arrived", "disembarked", "ended_move"),
        "movement",
    ),
    **dict.fromkeys(("declared_charge", "charged"), "charge"),
}
"""What happens to a unit only in this phase of its own turn."""


class Horizon(Struct, frozen=True, cache_hash=True):
    """All that a side's next turn depends on, but for where the other side's models stand."""

    terrain: Terrain
    units: tuple[Unit, ...]
    attacker: Player
    defender: Player
    turn: Turn
    side: Side
    round: int
    """That of its next turn."""
    engaged: frozenset[str]
    charging: frozenset[str]
    """Those that are near enough to charge in an earlier turn that is under way."""
    zone: bool
    by_hand: bool
    """No engine has asked for its choices as their moments came."""

    def tick_of(self, phase: Phase) -> int:
        if phase == "deployment":
            return self.tick_of("movement") if self.turn.round else 0
        return replace(self.turn, round=self.round, side=self.side, phase=phase).tick

    def at(self, tick: int) -> Position:
        """The table as it is, at that time, with all that the side could have to spend by then."""
        turn = turn_at(self.turn, tick) if tick else replace(self.turn, round=0, phase="deployment")
        used = turn.stratagems if tick == self.turn.tick else ()
        turn = replace(turn, cp=BySide().plus(self.side, self._cp_by(tick)), stratagems=used)
        return Position(
            self.terrain, self.units, self.attacker, self.defender, replace(turn, tokens=_tokens(self))
        )

    @property
    def rules(self) -> tuple[Rule, ...]:
        player = self.attacker if self.side == "attacker" else self.defender
        return rules_of(player, tuple(unit for unit in self.units if unit.side == self.side))

    def _cp_by(self, tick: int) -> int:
        """Each Command phase gives 1 (08.02). So may a rule, or a mission discarded as its turn ends."""
        now = self.turn
        turns = [turn_at(now, each) for each in range(now.tick + 1, tick + 1)]
        gained = sum(each.phase == "command" for each in turns)
        discards = any((each.phase, each.side) == ("end", self.side) for each in (now, *turns))
        return now.cp.of(self.side) + gained + (discards or _saves_cp(self))

    @property
    def best_die(self) -> int:
        """The highest that its pools of dice could show by its Charge phase, or 0."""
        acts = (act for each in _coming(self) for act in each.do)
        held = (face for each in self.turn.tokens if each.side == self.side for face in each.dice)
        return 6 if any(act.kind == "gain_dice" for act in acts) else max(held, default=0)

    def turns_before(self, tick: int) -> list[Turn]:
        """The phases from this one on that come before that time."""
        return [turn_at(self.turn, each) for each in range(max(1, self.turn.tick), tick)]

    @property
    def fights(self) -> int:
        """How many Fight phases come before its move."""
        return sum(each.phase == "fight" for each in self.turns_before(self.tick_of("movement")))

    def may_be_charged_by(self, tick: int) -> bool:
        """Whether the other side's turn is under way, and holds a charge or a fight by then."""
        turn = self.turn
        if not turn.round or turn.side == self.side or turn.phase == "end":
            return False
        return replace(turn, phase="charge").tick <= tick < self.tick_of("movement")

    def is_attacked_by(self, tick: int) -> bool:
        """Whether the other side may have attacked by the end of that phase, and before its turn."""
        coming = self.turns_before(min(tick + 1, self.tick_of("command")))
        return any(t.phase == "fight" or (t.phase == "shooting" and t.side != self.side) for t in coming)

    def ticks_for(self, clause: Clause, last: Phase = "charge") -> list[int]:
        """When it may yet be used. A choice that belongs to the army list stays open until it is made."""
        if clause.at in BEFORE_BATTLE:
            return [0] * (not self.turn.round or clause.at in ("muster", "formations"))
        ticks = range(max(1, self.turn.tick), self.tick_of(last) + 1)
        return [tick for tick in ticks if _falls_in(clause, turn_at(self.turn, tick), self.side)]

    def missed(self, clause: Clause) -> list[int]:
        """The last time that it was due, if nobody need have noted what was chosen then."""
        if not (self.by_hand and self.turn.round and clause.at in TIMES):
            return []
        if clause.at in BEFORE_BATTLE:
            return [0]
        ticks = range(max(1, self.turn.tick - 2 * len(TURN_PHASES)), self.turn.tick)
        return [tick for tick in ticks if _falls_in(clause, turn_at(self.turn, tick), self.side)][-1:]


def next_round(turn: Turn, side: Side) -> int:
    """The round of the side's next Movement phase."""
    if turn.round == 0:
        return 1
    to_come = turn.phase in ("command", "movement") if turn.side == side else turn.side == turn.first
    return turn.round + (not to_come)


def has_next_turn(turn: Turn, side: Side) -> bool:
    """Players who have gone past the last round are taken to play on."""
    return not (turn.finished or turn.round == ROUNDS < next_round(turn, side))


def is_attacking(turn: Turn, side: Side) -> bool:
    """Whether it is the side's turn, with its moves made and some of its attacks still to come."""
    return bool(turn.round and not turn.finished and turn.side == side) and turn.phase in _ATTACKING


def has_turn_left(turn: Turn, side: Side) -> bool:
    return is_attacking(turn, side) or has_next_turn(turn, side)


def horizon_of(position: Position, side: Side, round: int, zone: bool = False) -> Horizon:
    """Before the battle, the side is taken to go first."""
    units = (_unbound(u) if u.side == side else _nowhere(u) for u in unresolved(position).units)
    turn = replace(position.turn, vp=BySide(), holds=(), arrived=())
    turn = turn if turn.round else replace(turn, first=side)
    engaged = frozenset(unit.id for unit in position.on_table(side) if engaged_with(position, unit))
    early = is_attacking(turn, side) and turn.phase != "fight" and round > turn.round
    charging = frozenset(u.id for u in position.on_table(side) if early and chargeable(position, u)) - engaged
    players, by_hand = (position.attacker, position.defender), position.agenda is None
    return Horizon(
        position.terrain, tuple(units), *players, turn, side, round, engaged, charging, zone, by_hand
    )


def has_rules(position: Position) -> bool:
    players = position.attacker.rules or position.defender.rules
    return bool(players) or any(part.rules for unit in position.units for part in unit.parts)


@lru_cache(maxsize=64)
def rules_of(player: Player, units: tuple[Unit, ...]) -> tuple[Rule, ...]:
    own = (rule for unit in units for part in unit.parts for rule in part.rules)
    return tuple(dict.fromkeys(rule for rule in (*player.rules, *own) if not rule.off))


def clauses_in(rules: tuple[Rule, ...]) -> Iterator[Clause]:
    return (each for rule in rules for clause in rule.clauses for each in clause.every())


@lru_cache(maxsize=512)
def _unbound(unit: Unit) -> Unit:
    return unit if unit.activity == Activity() else replace(unit, activity=Activity())


@lru_cache(maxsize=512)
def _nowhere(unit: Unit) -> Unit:
    """The same wherever it is dragged, so that the answer is worked out once."""
    unplaced = unit.with_models(lambda model: replace(model, at=(0.0, 0.0), facing=0.0, elevation=0.0))
    return replace(
        unplaced, place="undeployed", aboard=None, activity=Activity(), pinned=False, provisional=False
    )


@lru_cache(maxsize=16)
def _saves_cp(horizon: Horizon) -> bool:
    return any(
        any(act.kind in ("cp", "discount") for act in each.do)
        or any(effect.kind == "stratagem_cost" and effect.value < 0 for effect in each.effects)
        for each in clauses_in(horizon.rules)
    )


@lru_cache(maxsize=16)
def _coming(horizon: Horizon) -> list[Clause]:
    """Those that may yet be used, with their parts."""
    due = (each for rule in horizon.rules for each in rule.clauses if each.at and horizon.ticks_for(each))
    return [each for clause in due for each in clause.every()]


@lru_cache(maxsize=16)
def _tokens(horizon: Horizon) -> tuple[Tokens, ...]:
    """Those that a rule may yet give are taken to be there."""
    acts = (act for each in _coming(horizon) for act in each.do)
    names = sorted({act.of[0] for act in acts if act.kind in ("gain", "gain_dice")})
    return *(Tokens(horizon.side, name, _PLENTY) for name in names), *horizon.turn.tokens


def _falls_in(clause: Clause, turn: Turn, side: Side) -> bool:
    """Whether its moment can come in this phase."""
    if clause.at is None or not in_phase(clause.phase, turn, side):
        return False
    its_turn = turn.side == (opponent(side) if clause.whose == "enemy" else side)
    match clause.at:
        case "round_start" | "turn_start" | "shock_step":
            return turn.phase == "command" and (clause.at != "round_start" or turn.side == turn.first)
        case "round_end" | "turn_end":
            return turn.phase == TURN_PHASES[-1] and (clause.at != "round_end" or turn.side != turn.first)
        case "selected":
            return turn.phase == "fight" or (its_turn and turn.phase in ("movement", "shooting"))
        case "attacked" | "killed_model" | "killed_unit" | "killed_character" | "halved_unit":
            return turn.phase == "fight" or (its_turn and turn.phase == "shooting")
        case "targeted" | "was_attacked" | "lost_wounds" | "lost_models":
            return turn.phase == "fight" or (not its_turn and turn.phase == "shooting")
    if clause.at in _ITS_OWN:
        return its_turn and turn.phase == _ITS_OWN[clause.at]
    return turn.phase != TURN_PHASES[-1]
