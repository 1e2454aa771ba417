"""The Fight phase (12): all pile-ins, all fights, all consolidations."""

from geometry.distance import within
from rules.core.pieces import Violation
from rules.core.stored import SIDES, Side, opponent
from rules.w40k.abilities.in_force import all_have, forbidding, has_keyword, model_is
from rules.w40k.engine.attacks.declaring import Fight
from rules.w40k.engine.attacks.last_stands import has_fought
from rules.w40k.engine.decisions import DONE, PASS, Choice, Decision, DecisionKind, Option, unit_option
from rules.w40k.engine.moving import MakeMove
from rules.w40k.engine.steps import Ask, Event, Flow, Timing
from rules.w40k.engine.stratagems import stratagem_option, stratagem_violations, use_stratagem, window
from rules.w40k.rulings.moves.aims import PILE_IN_RANGE, consolidation, near_objectives, possible_targets
from rules.w40k.rulings.moves.spec import Move
from rules.w40k.rulings.ranges import engaged_with, in_the_fight, may_be_within, unit_distance
from rules.w40k.rulings.regions import told_places
from rules.w40k.state.position import Position
from rules.w40k.state.units import Unit

ALL = Choice("all")


def yet_to_fight(position: Position, side: Side) -> list[Unit]:
    """The side's units that are eligible to fight (12.04)."""
    return [unit for unit in position.on_table(side) if not has_fought(unit) and in_the_fight(position, unit)]


def fights_first(unit: Unit) -> bool:
    return (unit.activity.charged or all_have(unit, "Fights First")) and not forbidding(unit, "fights_first")


def _enemies_near(position: Position, unit: Unit) -> list[Unit]:
    near = (enemy for enemy in position.enemies(unit) if may_be_within(unit, enemy, PILE_IN_RANGE))
    return [enemy for enemy in near if within(unit_distance(unit, enemy), PILE_IN_RANGE)]


class FightMoves(Ask, frozen=True):
    """One player's pile-ins (12.02), or consolidations (12.07)."""

    side: Side
    consolidating: bool = False
    unasked: bool = False

    def _moves(self, position: Position, unit: Unit) -> list[Move]:
        """The unit's move with each target that it could choose, the nearest first."""
        deeds = unit.activity.this_phase
        if ("consolidated" if self.consolidating else "piled_in") in deeds or has_keyword(unit, "Aircraft"):
            return []
        if not self.consolidating:
            return _pile_ins(position, unit) if in_the_fight(position, unit) else []
        if not ("selected" in deeds or in_the_fight(position, unit)):
            return []
        if (move := consolidation(position, unit)) is None:
            return []
        if move.objective:
            return [Move(move.kind, objective=each) for each in near_objectives(position, unit)]
        return _aimed(position, unit, move) if move.targets else [move]

    def decision(self, position: Position) -> Decision | None:
        options = [
            Option(
                _label(position, unit, move), Choice("select", unit.id, number=index), unit.id, rule=move.rule
            )
            for unit in position.on_table(self.side)
            for index, move in enumerate(self._moves(position, unit))
        ]
        if not options:
            return None
        verb, rule = ("Consolidate", "12.07") if self.consolidating else ("Pile in", "12.02")
        kind: DecisionKind = "consolidate" if self.consolidating else "pile_in"
        listed = Option(f"{verb} with all, as suggested", ALL), *options, Option("No more", DONE)
        return Decision(kind, self.side, f"{verb} with which units?", rule, listed, ALL, routine=self.unasked)

    def decide(self, flow: Flow, choice: Choice) -> None:
        if choice == DONE:
            return
        position, unasked = flow.position, choice == ALL
        if unasked:
            unit, index = next(u for u in position.on_table(self.side) if self._moves(position, u)), 0
        else:
            unit, index = flow.unit(choice.unit), choice.number
            flow.say("", "move", unit.id)
        move = self._moves(position, unit)[index]
        flow.did(unit.id, "consolidated" if self.consolidating else "piled_in")
        step = Consolidate if self.consolidating else MakeMove
        flow.then(step(unit.id, move, unasked), FightMoves(self.side, self.consolidating, unasked))


def _pile_ins(position: Position, unit: Unit) -> list[Move]:
    move = Move("pile_in")
    if engaged_with(position, unit) and possible_targets(position, unit, move):
        return [move]
    return _aimed(position, unit, move)


def _aimed(position: Position, unit: Unit, move: Move) -> list[Move]:
    near = tuple(enemy.id for enemy in possible_targets(position, unit, move))
    return [Move(move.kind, targets=group) for group in [(each,) for each in near] + [near] * (len(near) > 1)]


def _label(position: Position, unit: Unit, move: Move) -> str:
    toward = " and ".join(position.unit(target).title for target in move.targets)
    if move.objective:
        toward = told_places(position)[move.objective].name
    return f"{unit.title}, toward {toward}" if toward else unit.title


class Consolidate(MakeMove, frozen=True):
    def moved(self, flow: Flow) -> None:
        flow.then(DrawnIn(self.unit))


class DrawnIn(Ask, frozen=True):
    """Enemies that a consolidation has engaged fight at once, if they have not yet (12.08)."""

    unit: str

    def decision(self, position: Position) -> Decision | None:
        unit = position.unit(self.unit)
        fresh = [e for e in engaged_with(position, unit) if "selected" not in e.activity.this_phase]
        if not fresh:
            return None
        options = tuple(unit_option(enemy, "select") for enemy in fresh)
        prompt = f"{unit.title} has drawn more units into the fight. Choose one to fight with"
        return Decision("select_fight", fresh[0].side, prompt, "12.08", options, options[0].choice)

    def decide(self, flow: Flow, choice: Choice) -> None:
        flow.then(self)
        _fight(flow, choice.unit)


class FightStep(Event, frozen=True):
    def run(self, flow: Flow) -> None:
        for unit in flow.position.on_table():
            if engaged_with(flow.position, unit):
                flow.did(unit.id, "was_engaged")
        flow.then(SelectFighter(flow.position.turn.side, firsts=True))


class SelectFighter(Ask, frozen=True):
    """The players pick in turn, Fights First units before the rest (12.04)."""

    due: Side
    firsts: bool = False
    """The last pick was among Fights First units."""
    passed: bool = False
    """The other player has just passed."""

    def _picking(self, position: Position) -> tuple[Side, list[Unit], bool] | None:
        """Who picks, among which units, and whether those fight first."""
        sides = (self.due,) if self.passed else SIDES
        eligible = {side: yet_to_fight(position, side) for side in sides}
        first = {side: list(filter(fights_first, units)) for side, units in eligible.items()}
        firsts = any(first.values())
        due = position.turn.side if firsts and not self.firsts else self.due
        among = first if firsts else eligible
        return next(((side, among[side], firsts) for side in (due, opponent(due)) if among.get(side)), None)

    def decision(self, position: Position) -> Decision | None:
        if (picking := self._picking(position)) is None:
            return None
        side, among, firsts = picking
        eligible = yet_to_fight(position, side)
        later = [Violation("12.04", "Units with Fights First go before it")]
        options = [unit_option(unit, "select", () if unit in among else later) for unit in eligible]
        near = any(_enemies_near(position, unit) for unit in eligible)
        must = (Violation("12.04.01", 'A unit within 5" of the enemy must fight'),) if near else ()
        options.append(Option("Pass", PASS, violations=must, rule="12.04.01"))
        prompt = f"Choose a {'Fights First ' * firsts}unit to fight with"
        default = Choice("select", among[0].id) if near else PASS
        return Decision("select_fight", side, prompt, "12.04", tuple(options), default, minor=not near)

    def decide(self, flow: Flow, choice: Choice) -> None:
        picking = self._picking(flow.position)
        assert picking
        side, _, firsts = picking
        if choice != PASS:
            flow.then(Timing("fought", choice.unit), SelectFighter(opponent(side), firsts))
            _fight(flow, choice.unit)
        elif not self.passed:
            flow.then(SelectFighter(opponent(side), firsts, passed=True))


def _fight(flow: Flow, unit_id: str) -> None:
    unit = flow.unit(unit_id)
    overrun = not engaged_with(flow.position, unit) or "was_engaged" not in unit.activity.this_phase
    flow.did(unit_id, "selected")
    flow.say("", "fight", unit_id)
    flow.then(Timing("selected_to_fight", unit_id), *([Overrun(unit_id)] if overrun else []), Strike(unit_id))


class Strike(Fight, frozen=True):
    def skip(self, flow: Flow) -> None:
        flow.say(f"{flow.unit(self.unit).title} has nothing that it can strike")
        super().skip(flow)


class Overrun(Ask, frozen=True):
    """The extra pile-in of a unit that is not, or was not, engaged (12.06)."""

    unit: str

    def decision(self, position: Position) -> Decision | None:
        unit = position.unit(self.unit)
        if not unit.on_table or len(moves := _pile_ins(position, unit)) < 2:
            return None
        options = tuple(
            Option(_label(position, unit, m), Choice("pile_in", number=i)) for i, m in enumerate(moves)
        )
        prompt = f"{unit.title} overruns. Which way does it pile in?"
        return Decision(
            "overrun", unit.side, prompt, "12.06", options, options[0].choice, unit.id, joins=True
        )

    def decide(self, flow: Flow, choice: Choice) -> None:
        flow.then(MakeMove(self.unit, _pile_ins(flow.position, flow.unit(self.unit))[choice.number]))

    def skip(self, flow: Flow) -> None:
        if (unit := flow.unit(self.unit)).on_table:
            flow.then(*(MakeMove(unit.id, move) for move in _pile_ins(flow.position, unit)))


class EpicChallenge(Ask, frozen=True):
    unit: str

    def decision(self, position: Position) -> Decision | None:
        unit = position.unit(self.unit)
        if not unit.on_table or not has_keyword(unit, "Character"):
            return None
        violations = tuple(stratagem_violations(position, "Epic Challenge", unit))
        options = [
            Option(model.name or unit.title, Choice("use", unit.id, model=model.id), unit.id, violations)
            for model in unit.living
            if model_is(unit, model, "Character")
        ]
        guarded = any(
            has_keyword(e, "Character") and len(e.living) > 1 for e in _enemies_near(position, unit)
        )
        return window(
            "Epic Challenge", unit.side, "give a character Precision?", options, unit.id, not guarded
        )

    def decide(self, flow: Flow, choice: Choice) -> None:
        if choice.key == "use":
            use_stratagem(flow, "Epic Challenge", self.unit, model=choice.model)


class Counteroffensive(Ask, frozen=True):
    """The unit must be its player's next pick, so it takes that pick and fights straight away."""

    def decision(self, position: Position) -> Decision | None:
        side = opponent(position.turn.side)
        eligible = yet_to_fight(position, side)
        options = [stratagem_option(position, "Counteroffensive", u) for u in eligible]
        waiting = any(map(fights_first, yet_to_fight(position, position.turn.side)))
        return window("Counteroffensive", side, "fight next with a unit?", options, minor=not waiting)

    def decide(self, flow: Flow, choice: Choice) -> None:
        if choice.key == "use":
            flow.steps.pop()
            flow.then(SelectFighter(flow.position.turn.side, firsts=True))
            use_stratagem(flow, "Counteroffensive", choice.unit, "fight")
            _fight(flow, choice.unit)
