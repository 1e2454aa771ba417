"""Conditions judged ahead of time: what could hold by then, and what is sure to."""

import math
from functools import lru_cache

from msgspec import Struct

from geometry.distance import within
from rules.core.stored import Side
from rules.w40k.abilities.in_force import is_in, own_state_fits, profile_of, traits_fit
from rules.w40k.analysis.foresight.horizon import Horizon, clauses_in
from rules.w40k.analysis.ways import swing
from rules.w40k.rulings.conditions import Judge, Origin
from rules.w40k.rulings.holders import own_holdings
from rules.w40k.rulings.moves.aims import CHARGE_RANGE
from rules.w40k.rulings.moves.spec import FIGHT_MOVE
from rules.w40k.rulings.ranges import measured, unit_distance
from rules.w40k.state.conditions import Condition, State, keys_of, only, parted
from rules.w40k.state.position import Position, transport_of
from rules.w40k.state.units import Unit

_ADVANCE, _SCOUT, _GETTING_OUT, _REACTION = 6.0, 9.0, 6.0, 6.0
"""The usual longest of each."""
_LASTING: tuple[State, ...] = (
    "attached", "led", "below_starting_strength", "below_half_strength", "half_strength_or_less", "wounded",
)  # fmt: skip
_TRAITS = ("has", "lacks", "marked", "unmarked", "count", "least_tokens")


class Leeway(Struct, frozen=True):
    """How far a unit can be from where it stands: as its own move starts, and once it has moved."""

    start: float = 0.0
    moved: float = 0.0


_ANYWHERE = Leeway(math.inf, math.inf)


class Foresight(Judge):
    """Of a position whose turn is yet to come. With `hopeful`, the mover's conditions hold if they could.

    All others hold only if they are sure to. The other side's units are anywhere, unless they are `placed`.
    """

    def __init__(self, position: Position, horizon: Horizon, hopeful: bool, placed: bool = False) -> None:
        super().__init__(position)
        self.horizon, self.hopeful, self.placed = horizon, hopeful, placed
        turn = position.turn
        self.its_turn = turn.side == horizon.side and turn.round == horizon.round
        self.phase = turn.phase if self.its_turn else "command"
        """As far as its moves go, whatever comes before its turn is like its Command phase."""
        self._leeways: dict[str, Leeway] = {}
        self._grants_scouts, self._reacts, self._boost = _aids(horizon)

    def meets(
        self, condition: Condition, unit: Unit | None, side: Side, origin: Origin | None = None
    ) -> bool:
        if unit and not traits_fit(self.traits_of(unit), condition):
            return False
        hoping = self.hopeful and side == self.horizon.side
        return _Guess(self, hoping, unit.id if unit else "").meets(condition, unit, side, origin)

    def drift(self, unit: Unit, asked_about: bool) -> float:
        """Others may have made their moves before the unit that is asked about starts its own."""
        if unit.id not in self._leeways:
            self._leeways[unit.id] = self._leeway(self.position.unit(unit.id))
        leeway = self._leeways[unit.id]
        if self.phase == "command" or (self.phase == "movement" and asked_about):
            return leeway.start
        fighting = self.phase == "fight" and unit.side == self.horizon.side
        return leeway.moved + (CHARGE_RANGE + FIGHT_MOVE) * fighting

    def _leeway(self, unit: Unit) -> Leeway:
        horizon = self.horizon
        if unit.side != horizon.side:
            return Leeway() if self.placed and unit.on_table else _ANYWHERE
        ride = transport_of(self.position, unit) if unit.place == "embarked" else None
        acts = {act.kind for each in own_holdings(unit) for c in clauses_in((each.rule,)) for act in c.do}
        if horizon.zone or (ride or unit).provisional or not (ride or unit).on_table or not unit.living:
            return _ANYWHERE
        start = _SCOUT * (not horizon.turn.round and self.position.turn.round > 0 and self._may_scout(unit))
        start += 2 * FIGHT_MOVE * horizon.fights * (unit.id in horizon.engaged | horizon.charging)
        start += CHARGE_RANGE * (unit.id in horizon.charging) + _REACTION * self._reacts
        fastest = max(profile_of(each, model).M for each in (unit, ride or unit) for model in each.living)
        if ride:
            start += _GETTING_OUT + 2 * max(measured(model).shape.reach for model in unit.living)
        moved = start + (fastest and fastest + _ADVANCE + self._boost + swing(ride or unit))
        return Leeway(start, math.inf if acts & {"teleport", "reserves", "redeploy"} else moved)

    def _may_scout(self, unit: Unit) -> bool:
        aboard = (each for each in self.position.units if each.aboard == unit.id)
        return self._grants_scouts or any("scout" in self.traits_of(each) for each in (unit, *aboard))


@lru_cache(maxsize=16)
def _aids(horizon: Horizon) -> tuple[bool, bool, int]:
    """Whether a rule grants Scouts, whether one gives a move before their turn, and the most one adds."""
    effects = [effect for each in clauses_in(horizon.rules) for effect in each.effects]
    moving = (
        clause
        for rule in horizon.rules
        for clause in rule.clauses
        if any(act.kind in ("move", "surge", "fall_back") for each in clause.every() for act in each.do)
    )
    return (
        any(each.kind == "scouts" or each.subject.startswith("Scouts") for each in effects),
        any(tick < horizon.tick_of("movement") for each in moving for tick in horizon.ticks_for(each)),
        max([0, *(each.value for each in effects if each.subject in ("M", "advance"))]),
    )


class _Guess(Judge):
    """Whether something could hold or, if not `hoping`, is sure to. Under a "not", each asks the other."""

    def __init__(self, sight: Foresight, hoping: bool, about: str) -> None:
        super().__init__(sight.position, sight.traits)
        self.sight, self.hoping, self.about = sight, hoping, about
        self.__dict__["armies"] = sight.armies

    @property
    def _opposite(self) -> "_Guess":
        return _Guess(self.sight, not self.hoping, self.about)

    def meets(
        self, condition: Condition, unit: Unit | None, side: Side, origin: Origin | None = None
    ) -> bool:
        if unit and not traits_fit(self.traits_of(unit), condition):
            return False
        asked = ((part, key) for part in parted(condition)[:2] for key in keys_of(part))
        return all(self._holds(key, part, unit, side, origin) for part, key in asked if key not in _TRAITS)

    def _holds(
        self, key: str, asked: Condition, unit: Unit | None, side: Side, origin: Origin | None
    ) -> bool:
        match key:
            case "none":
                return not any(self._opposite.meets(each, unit, side, origin) for each in asked.none)
            case "not_state" if unit:
                return not any(self._opposite.is_in(unit, state, side) for state in asked.not_state)
            case "holds" | "holds_half" | "objective":
                return self.hoping
            case "token" if not self.hoping:
                return False
            case "from_edge" | "from_enemy_zone" if unit and self._drifts(unit):
                return self.hoping
            case "most_wounds" | "least_models" | "most_models" if unit:
                return own_state_fits(unit, only(asked, key))
        return super()._holds(key, asked, unit, side, origin)

    def answer(self, side: Side, question: str) -> bool:
        told = (
            each.yes for each in self.position.turn.told if (each.side, each.question) == (side, question)
        )
        return next(told, self.hoping)

    def _drifts(self, unit: Unit) -> bool:
        return self.sight.drift(unit, unit.id == self.about) > 0

    def reaches(self, key: str, asked: Condition, unit: Unit, origin: Origin) -> bool:
        source = origin.unit
        if source.id == unit.id:
            return key != "beyond" and (self.hoping or unit.on_table)
        slack = sum(self.sight.drift(each, each.id == self.about) for each in (unit, source))
        if not slack:
            return super().reaches(key, asked, unit, origin)
        if not self.hoping or slack == math.inf or key == "visible":
            return self.hoping
        gap = unit_distance(*(transport_of(self.position, each) or each for each in (unit, source)))
        if key == "beyond":
            return gap + slack > (asked.beyond or 0.0)
        return within(gap - slack, getattr(asked, key) + origin.further)

    def is_in(self, unit: Unit, state: State, side: Side) -> bool:
        sight, mover = self.sight, unit.side == self.sight.horizon.side
        if state in _LASTING:
            # The mover's attacks may yet wear the other side down.
            return is_in(unit, state) or (self.hoping and not mover and state not in ("attached", "led"))
        match state:
            case "on_table":
                return self.hoping or unit.on_table
            case "embarked" | "carrying":
                return self.hoping and super().is_in(unit, state, side)
            case "engaged" | "in_fight" | "fought" if mover:
                charged = not sight.its_turn and sight.horizon.may_be_charged_by(self.position.turn.tick)
                return self.hoping and (unit.id in sight.horizon.engaged or sight.phase == "fight" or charged)
            case "charged" if mover:
                return self.hoping and sight.phase in ("charge", "fight")
            case "shocked":
                return self.hoping and (
                    not mover or unit.battle_shocked or is_in(unit, "half_strength_or_less")
                )
            case "on_your_objective" | "on_enemy_objective":
                return self.hoping and self.is_in(unit, "on_objective", side)
        by_place = state.startswith(("on_", "wholly_")) or state.endswith(("_zone", "_land", "_terrain"))
        return super().is_in(unit, state, side) if by_place and not self._drifts(unit) else self.hoping
