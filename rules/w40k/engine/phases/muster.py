"""Before the battle: formations, deployment, the first turn and Scouts."""

from collections.abc import Iterator

from msgspec.structs import replace

from rules.core.pieces import Violation
from rules.core.stored import SIDES, Side, opponent
from rules.w40k.abilities.in_force import has_keyword
from rules.w40k.engine.attacks.harm import destroy
from rules.w40k.engine.decisions import DONE, Choice, Decision, DiceToRoll, Option, legal, unit_option
from rules.w40k.engine.moving import MakeMove, embarked, to_reserves
from rules.w40k.engine.steps import Ask, Flow, Throw
from rules.w40k.rulings.moves.spec import Move
from rules.w40k.rulings.permissions import boarding_violations, scouting
from rules.w40k.state.position import Position, passengers, transport_of
from rules.w40k.state.units import Unit


def undeployed(position: Position, side: Side) -> list[Unit]:
    return [unit for unit in position.army(side) if unit.place == "undeployed"]


def reserves_room(position: Position, side: Side) -> int:
    """The points that the side may yet put into reserves before the battle (20.01)."""
    held = (unit for unit in position.units if unit.side == side and unit.place == "reserves")
    points = sum(each.points for unit in held for each in (unit, *passengers(position, unit)))
    return position.player(side).points_limit // 2 - points


def reserves_violations(position: Position, side: Side) -> list[Violation]:
    """What is wrong with the side's reserves before the battle (20.01)."""
    held = [unit for unit in position.units if unit.side == side and unit.place == "reserves"]
    cap = position.player(side).points_limit // 2
    points = cap - reserves_room(position, side)
    violations = [
        Violation("20.01", f"{u.title} is a fortification") for u in held if has_keyword(u, "Fortification")
    ]
    if points > cap:
        violations.append(Violation("20.01", f"Reserves would hold {points} points; the most is {cap}"))
    return violations


def whereabouts_violations(position: Position, unit: Unit) -> list[Violation]:
    """What is wrong with its being aboard, or in reserves before the battle."""
    if transport := transport_of(position, unit):
        ashore = replace(unit, place="undeployed", aboard=None)
        return boarding_violations(position.with_units(ashore), ashore, transport)
    declared = unit.place == "reserves" and not position.turn.round
    return reserves_violations(position, unit.side) if declared else []


class Formations(Ask, frozen=True):
    """Who starts embarked, and who in reserves (18.01, 20.01)."""

    side: Side

    def decision(self, position: Position) -> Decision | None:
        if not undeployed(position, self.side):
            return None
        options = list(self._options(position))
        empty = self._empty(position)
        filling = [o.choice for o in legal(options) if o.choice.targets and o.choice.targets[0] in empty]
        label = "Done" + "".join(f"; {position.unit(each).title} is empty and will be lost" for each in empty)
        prompt, default = "Declare which units start embarked or in reserves", filling[0] if filling else DONE
        return Decision("formations", self.side, prompt, "20.01", (Option(label, DONE), *options), default)

    def _options(self, position: Position) -> Iterator[Option]:
        units = position.army(self.side)
        known = reserves_violations(position, self.side)

        def fresh_violations(changed: Unit) -> tuple[Violation, ...]:
            return tuple(
                b for b in reserves_violations(position.with_units(changed), self.side) if b not in known
            )

        for unit in units:
            if unit.place == "undeployed":
                violations = fresh_violations(to_reserves(unit))
                yield unit_option(unit, "reserve", violations, "into reserves", "20.01")
                for ride in units:
                    if ride.capacity and ride.id != unit.id and not boarding_violations(position, unit, ride):
                        choice = Choice("embark", unit.id, (ride.id,))
                        violations = fresh_violations(embarked(unit, ride.id))
                        yield Option(f"{unit.title}: into {ride.title}", choice, unit.id, violations, "18.01")
            elif unit.place != "table":
                flying = [Violation("23.01", "Aircraft start in reserves")] * has_keyword(unit, "Aircraft")
                yield unit_option(unit, "deploy", flying, "deploy it after all")

    def _empty(self, position: Position) -> list[str]:
        waiting = (unit for unit in position.army(self.side) if unit.place != "table")
        return [
            u.id for u in waiting if has_keyword(u, "Dedicated Transport") and not passengers(position, u)
        ]

    def decide(self, flow: Flow, choice: Choice) -> None:
        if choice == DONE:
            for empty in self._empty(flow.position):
                destroy(flow, flow.unit(empty), "is a dedicated transport with nobody aboard")
            return
        unit = flow.unit(choice.unit)
        if choice.key == "embark":
            flow.put(embarked(unit, choice.targets[0]))
            where = f"in {flow.unit(choice.targets[0]).title}"
        elif choice.key == "reserve":
            flow.put(to_reserves(unit))
            where = "in reserves"
        else:
            flow.put(replace(unit, place="undeployed", aboard=None))
            where = "on the table"
        flow.say(f"{unit.title} will start {where}", "place", unit.id)
        flow.then(self)


class SelectDeployment(Ask, frozen=True):
    """The players place a unit each in turn. Placing a TITANIC unit forfeits the next placement."""

    due: Side = "defender"
    forfeits: tuple[Side, ...] = ()

    def decision(self, position: Position) -> Decision | None:
        side = self.due if undeployed(position, self.due) else opponent(self.due)
        if not (waiting := undeployed(position, side)):
            return None
        options = tuple(unit_option(unit, "select") for unit in waiting)
        bulkiest = max(waiting, key=lambda unit: max(m.footprint.shape.reach for m in unit.living))
        default = Choice("select", bulkiest.id)
        return Decision("select_deploy", side, "Choose a unit to deploy", "03.02", options, default)

    def decide(self, flow: Flow, choice: Choice) -> None:
        unit = flow.unit(choice.unit)
        forfeits = [*self.forfeits, *[unit.side] * has_keyword(unit, "Titanic")]
        due = opponent(unit.side)
        while due in forfeits:
            forfeits.remove(due)
            due = opponent(due)
        flow.say("", "place", unit.id)
        flow.then(Deploy(unit.id, Move("deploy")), SelectDeployment(due, tuple(forfeits)))


class Deploy(MakeMove, frozen=True):
    staying = "It does not fit: put it in reserves"

    def stayed(self, flow: Flow) -> None:
        unit = flow.unit(self.unit)
        flow.put(to_reserves(unit))
        flow.say(f"{unit.title} does not fit, and goes into reserves")


class FirstTurn(Throw, frozen=True):
    """A roll-off (01.05.05), whose winner goes first."""

    def dice(self, position: Position) -> DiceToRoll:
        why = f"A die for {', then for '.join(map(position.name_of, SIDES))}. The higher goes first"
        return DiceToRoll(
            "roll-off", "attacker", 2, "Roll off for the first turn", "01.05.05", why=why, final=True
        )

    def rolled(self, flow: Flow, faces: tuple[int, ...]) -> None:
        if faces[0] == faces[1]:
            flow.say("The roll-off for the first turn is tied", "roll")
            flow.then(self)
            return
        first: Side = "attacker" if faces[0] > faces[1] else "defender"
        flow.set_turn(first=first)
        flow.say(f"{flow.position.name_of(first)} wins the roll-off and goes first", "roll", side=first)


class SelectScout(Ask, frozen=True):
    """The players take turns, starting with the one who goes first."""

    due: Side | None = None
    done: tuple[Side, ...] = ()

    def _scouts(self, position: Position) -> list[Unit]:
        due = self.due or position.turn.first
        for side in (due, opponent(due)):
            units = [unit for unit in position.units if unit.side == side and scouting(position, unit)]
            if units and side not in self.done:
                return units
        return []

    def decision(self, position: Position) -> Decision | None:
        if not (units := self._scouts(position)):
            return None
        options = (*(unit_option(unit, "select") for unit in units), Option("No more scouting", DONE))
        return Decision("select_scout", units[0].side, "Choose a unit to scout with", "24.31", options, DONE)

    def decide(self, flow: Flow, choice: Choice) -> None:
        side = self._scouts(flow.position)[0].side
        if choice == DONE:
            flow.then(SelectScout(opponent(side), (*self.done, side)))
        elif move := scouting(flow.position, flow.unit(choice.unit)):
            flow.did(choice.unit, "selected")
            flow.say("", "move", choice.unit)
            flow.then(MakeMove(choice.unit, move), SelectScout(opponent(side), self.done))
