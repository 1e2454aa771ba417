"""The Movement phase (09), with transports (18), arrivals from reserves (20) and the reactions at its end."""

from collections.abc import Iterator

from msgspec.structs import replace

from geometry.distance import within
from rules.core.pieces import Violation
from rules.core.stored import opponent
from rules.w40k.abilities.in_force import (
    allows,
    distances_given,
    fixed_advance,
    forbidding,
    has_keyword,
    roll_bonus,
)
from rules.w40k.engine.attacks.declaring import Shoot
from rules.w40k.engine.attacks.harm import Hazard, remove_models
from rules.w40k.engine.attacks.restricted import Restricted
from rules.w40k.engine.decisions import (
    DONE,
    PASS,
    Choice,
    Decision,
    DiceToRoll,
    Option,
    dice_needing,
    legal,
    unit_option,
)
from rules.w40k.engine.moments import happen, moments
from rules.w40k.engine.moving import MakeMove, embarked
from rules.w40k.engine.phases.command import ShockRoll, shock
from rules.w40k.engine.steps import Ask, Event, Flow, Step, Throw
from rules.w40k.engine.stratagems import (
    may_afford,
    stratagem_option,
    stratagem_violations,
    use_stratagem,
    window,
)
from rules.w40k.rulings import permissions
from rules.w40k.rulings.moves.spec import DISEMBARKS, FALL_BACKS, Move, MoveKind
from rules.w40k.rulings.ranges import distances, engaged_with, may_be_within
from rules.w40k.rulings.rule_uses import Happened
from rules.w40k.state.position import Position, passengers
from rules.w40k.state.units import Unit

_LABELS: dict[MoveKind, str] = {
    "normal": "Normal move",
    "advance": "Advance",
    "ordered_retreat": "Fall back: Ordered Retreat",
    "desperate_escape": "Fall back: Desperate Escape",
    "ingress": "Arrive from reserves",
}
STATIONARY = Choice("stationary")


class SelectMover(Ask, frozen=True):
    def decision(self, position: Position) -> Decision:
        side = position.turn.side
        options = [
            unit_option(unit, "select", self._violations(position, unit), _whereabouts(unit))
            for unit in position.army(side)
        ]
        options.append(Option("End the Movement phase", DONE))
        return Decision("select_move", side, "Choose a unit to move", "09.02", tuple(options), DONE)

    def _violations(self, position: Position, unit: Unit) -> list[Violation]:
        if "selected" in unit.activity.this_phase or unit.activity.move != "none":
            return [Violation("09.02", "It has already had its move in this phase")]
        if unit.place == "table":
            return []
        return min(permissions.move_types(position, unit).values(), key=len, default=[])

    def decide(self, flow: Flow, choice: Choice) -> None:
        if choice.key == "select":
            flow.did(choice.unit, "selected")
            flow.say("", "move", choice.unit)
            flow.then(ChooseMove(choice.unit), self)
            happen(flow, Happened("selected", choice.unit))
            return
        for unit in flow.position.on_table(flow.position.turn.side):
            if unit.activity.move == "none":
                flow.did(unit.id, move="stationary")


def _whereabouts(unit: Unit) -> str:
    return {"table": "", "embarked": "embarked"}.get(unit.place, "in reserves")


class ChooseMove(Ask, frozen=True):
    unit: str
    onward: bool = False
    """The normal or advance move that follows a tactical disembark."""

    def decision(self, position: Position) -> Decision | None:
        unit = position.unit(self.unit)
        if not unit.living:
            return None
        still = (
            "Go no further"
            if self.onward
            else "Stay aboard"
            if unit.place == "embarked"
            else "Remain stationary"
        )
        options = (*self._options(position, unit), Option(still, STATIONARY, rule="09.04"))
        prompt = f"How does {unit.title} move?"
        default = legal(options)[0].choice
        return Decision("move_type", unit.side, prompt, "09.02", options, default, unit.id, joins=True)

    def _options(self, position: Position, unit: Unit) -> Iterator[Option]:
        for kind, violations in permissions.move_types(position, unit).items():
            if not (self.onward and kind in FALL_BACKS):
                label = _LABELS.get(kind) or kind.replace("_", " ").capitalize()
                for move in permissions.declarable(unit, Move(kind))[: 1 if violations else None]:
                    how = ", taking to the skies" * move.flying + ", as MOBILE" * move.mobile
                    yield Option(label + how, Choice(kind, move=move), "", tuple(violations), move.rule)

    def decide(self, flow: Flow, choice: Choice) -> None:
        unit = flow.unit(self.unit)
        if (move := choice.move) is None:
            _remain(flow, unit)
            return
        kind = move.kind
        if kind == "ingress":
            flow.then(Ingress(unit.id, move))
        elif kind == "advance":
            flow.did(unit.id, move="advance")
            flow.then(AdvanceRoll(unit.id, move))
        elif kind in FALL_BACKS:
            foes = tuple(enemy.id for enemy in engaged_with(flow.position, unit))
            if reactions := moments(flow.position, Happened("falling_back", unit.id, foes)):
                flow.then(*reactions, FallBack(unit.id, move))
            else:
                _fall_back(flow, unit, move)
        else:
            flow.then(LeaveTransport(unit.id, move) if kind in DISEMBARKS else Manoeuvre(unit.id, move))
        if kind == "combat_disembark":
            flow.then(Hazard(unit.id, len(unit.living)))


def escape_hazards(unit: Unit, move: Move) -> list[Step]:
    """09.07"""
    risky = move.kind == "desperate_escape" and not allows(unit, "safe_escape")
    return [Hazard(unit.id, len(unit.living))] if risky else []


def _fall_back(flow: Flow, unit: Unit, move: Move) -> None:
    flow.then(*escape_hazards(unit, move), Manoeuvre(unit.id, move))


class FallBack(Event, frozen=True):
    """Follows the reactions to a fall-back, which may have barred it or made it desperate."""

    unit: str
    move: Move

    def run(self, flow: Flow) -> None:
        unit = flow.unit(self.unit)
        if rule := forbidding(unit, "fall_back") or forbidding(unit, "move"):
            flow.say(f"{rule} keeps {unit.title} from falling back")
            _remain(flow, unit)
        elif unit.battle_shocked or forbidding(unit, "ordered_retreat"):
            _fall_back(flow, unit, replace(self.move, kind="desperate_escape"))
        else:
            _fall_back(flow, unit, self.move)


def _remain(flow: Flow, unit: Unit) -> None:
    if unit.activity.move == "none":
        flow.did(unit.id, move="stationary")
    text = {"table": "stays where it is", "embarked": "stays aboard"}.get(unit.place, "stays in reserves")
    flow.say(f"{unit.title} {text}", "move", unit.id)


class AdvanceRoll(Throw, frozen=True):
    unit: str
    move: Move

    def dice(self, position: Position) -> DiceToRoll | None:
        unit = position.unit(self.unit)
        if fixed_advance(unit) is not None:
            return None
        bonus = roll_bonus(unit, "advance")
        dice = DiceToRoll(
            "advance", unit.side, 1, f"Advance roll for {unit.title}", "09.06", unit.id, joins=True
        )
        return replace(
            dice, why=f"{bonus:+} to the roll" if bonus else "", reroll=permissions.advance_rerolls(unit)
        )

    def rolled(self, flow: Flow, faces: tuple[int, ...]) -> None:
        inches = permissions.advances_of(flow.unit(self.unit))[faces[0] - 1]
        flow.then(Manoeuvre(self.unit, replace(self.move, bonus=inches)))

    def skip(self, flow: Flow) -> None:
        self.rolled(flow, (1,))


class _OwnMove(MakeMove, frozen=True):
    """The unit's own move for the turn."""

    def moved(self, flow: Flow) -> None:
        flow.put(permissions.having_moved(flow.unit(self.unit), self.move))

    def stayed(self, flow: Flow) -> None:
        _remain(flow, flow.unit(self.unit))


class Manoeuvre(_OwnMove, frozen=True):
    """A normal, advance or fall-back move."""

    def moved(self, flow: Flow) -> None:
        super().moved(flow)
        flow.then(Embark(self.unit))
        if self.move.kind == "desperate_escape" and not flow.unit(self.unit).battle_shocked:
            flow.then(ShockRoll(self.unit))
        if self.move.mobile:
            flow.then(StrideRoll(self.unit))


class StrideRoll(Throw, frozen=True):
    """The price of a Super-heavy Walker's taking MOBILE (24.35)."""

    unit: str

    def dice(self, position: Position) -> DiceToRoll:
        unit = position.unit(self.unit)
        prompt = f"{unit.title} moved as MOBILE"
        return dice_needing(2, "mobile", unit, 1, prompt, "24.35", "A 1 leaves it battle-shocked")

    def rolled(self, flow: Flow, faces: tuple[int, ...]) -> None:
        if faces == (1,):
            shock(flow, self.unit)
            flow.say(f"{flow.unit(self.unit).title} rolls a 1 and is battle-shocked")


class Ingress(_OwnMove, frozen=True):
    staying = "Stay in reserves"


class LeaveTransport(_OwnMove, frozen=True):
    staying = "Stay aboard"

    def moved(self, flow: Flow) -> None:
        super().moved(flow)
        if self.move.kind in ("combat_disembark", "emergency_disembark"):
            shock(flow, self.unit)
        elif self.move.kind == "tactical_disembark":
            flow.then(ChooseMove(self.unit, onward=True))


class EmergencyDisembark(LeaveTransport, frozen=True):
    staying = "It cannot be placed, and is destroyed"

    def stayed(self, flow: Flow) -> None:
        unit = flow.unit(self.unit)
        flow.say(f"{unit.title} cannot get out")
        remove_models(flow, unit.id, tuple(model.id for model in unit.living))


class Evacuate(Event, frozen=True):
    """The passengers of a destroyed transport get out (18.05)."""

    unit: str

    def run(self, flow: Flow) -> None:
        transport = flow.unit(self.unit)
        for unit in reversed(passengers(flow.position, transport)):
            if transport.place == "table":
                move = Move("emergency_disembark")
                flow.then(Hazard(unit.id, len(unit.living)), EmergencyDisembark(unit.id, move))
            else:
                remove_models(flow, unit.id, tuple(model.id for model in unit.living))


def _embark_range(unit: Unit, transport: Unit) -> float:
    return max(
        [permissions.EMBARK_RANGE, *distances_given(unit, "embark"), *distances_given(transport, "embark")]
    )


class Embark(Ask, frozen=True):
    """Offered right after a normal, advance or fall-back move (18.02)."""

    unit: str
    granted: bool = False
    """A rule that the player has just used allows it, so it is the default."""
    into: str = ""
    """The only transport that the rule allows."""

    def decision(self, position: Position) -> Decision | None:
        unit = position.unit(self.unit)
        fresh = unit.activity.set_up and not allows(unit, "embark_after_set_up")
        if not unit.on_table or fresh or forbidding(unit, "embark"):
            return None
        options = [
            Option(
                f"Embark in {ride.title}", Choice("embark", ride.id), ride.id, self._barred(position, ride)
            )
            for ride in position.on_table(unit.side)
            if ride.capacity and ride.id != unit.id and self.into in ("", ride.id)
            if may_be_within(unit, ride, _embark_range(unit, ride))
        ]
        if not legal(options):
            return None
        options.append(Option("Stay outside", PASS))
        prompt = f"{unit.title} may embark"
        default = legal(options)[0].choice if self.granted else PASS
        return Decision("embark", unit.side, prompt, "18.02", tuple(options), default, unit.id, joins=True)

    def _barred(self, position: Position, transport: Unit) -> tuple[Violation, ...]:
        unit = position.unit(self.unit)
        violations = permissions.boarding_violations(position, unit, transport)
        furthest = float(distances(unit.living, transport.living).min(axis=1).max())
        if not within(furthest, inches := _embark_range(unit, transport)):
            text = f'Every model must be within {inches:g}" of the transport'
            violations.append(Violation("18.02", text, over=furthest - inches))
        return tuple(violations)

    def decide(self, flow: Flow, choice: Choice) -> None:
        if choice.key == "embark":
            unit = flow.unit(self.unit)
            flow.put(embarked(unit, choice.unit))
            flow.did(unit.id, "embarked")
            flow.say(f"{unit.title} embarks in {flow.unit(choice.unit).title}", "move", unit.id)


class FireOverwatch(Ask, frozen=True):
    def decision(self, position: Position) -> Decision | None:
        side = opponent(position.turn.side)
        if not may_afford(position, side):
            return None
        options = [
            replace(
                stratagem_option(position, "Fire Overwatch", unit),
                violations=self._violations(position, unit),
            )
            for unit in position.on_table(side)
        ]
        return window("Fire Overwatch", side, "snap-shoot with a unit?", options)

    def _violations(self, position: Position, unit: Unit) -> tuple[Violation, ...]:
        violations = stratagem_violations(position, "Fire Overwatch", unit)
        if rule := forbidding(unit, "overwatch"):
            violations.append(Violation("15.08", f"{rule} keeps it from firing Overwatch"))
        if has_keyword(unit, "Titanic"):
            violations.append(Violation("15.08", "A TITANIC unit cannot fire Overwatch"))
        if engaged_with(position, unit):
            violations.append(Violation("15.08", "It is engaged"))
        if not violations and not Restricted(position, unit, "snap").can_attack_any():
            violations.append(Violation("15.09", 'It has no target in sight and range within 24"'))
        return tuple(violations)

    def decide(self, flow: Flow, choice: Choice) -> None:
        if choice.key == "use":
            use_stratagem(flow, "Fire Overwatch", choice.unit, "shoot")
            flow.then(Shoot(choice.unit, snap=True))


class RapidIngress(Ask, frozen=True):
    def decision(self, position: Position) -> Decision | None:
        side = opponent(position.turn.side)
        early, options = permissions.ingress_violations(position), []
        for unit in position.army(side):
            if unit.place == "reserves":
                flies = [Violation("15.07", "An aircraft cannot use Rapid Ingress")] * has_keyword(
                    unit, "Aircraft"
                )
                options.append(stratagem_option(position, "Rapid Ingress", unit, *early, *flies))
        return window("Rapid Ingress", side, "bring a unit in from reserves now?", options)

    def decide(self, flow: Flow, choice: Choice) -> None:
        if choice.key == "use":
            use_stratagem(flow, "Rapid Ingress", choice.unit, "place")
            flow.then(Ingress(choice.unit, Move("ingress")))
