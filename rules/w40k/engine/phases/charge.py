"""The Charge phase (11), with Crushing Impact and Heroic Intervention."""

from collections.abc import Iterator

from msgspec.structs import replace

from rules.core.pieces import Violation
from rules.core.stored import InputError, opponent
from rules.w40k.abilities.in_force import all_have, has_keyword, profile_of, roll_bonus
from rules.w40k.engine.attacks.harm import MortalWounds
from rules.w40k.engine.decisions import (
    DONE,
    PASS,
    Choice,
    Decision,
    DiceToRoll,
    Option,
    dice_needing,
    two_dice,
    unit_option,
)
from rules.w40k.engine.moments import happen
from rules.w40k.engine.moving import MakeMove
from rules.w40k.engine.steps import Ask, Flow, Throw, Timing
from rules.w40k.engine.stratagems import may_afford, stratagem_violations, use_stratagem, window
from rules.w40k.rulings.charges import Need, Targets, charge_need, groups_of, hindrance, way_in, within_roll
from rules.w40k.rulings.moves.aims import CHARGE_RANGE
from rules.w40k.rulings.moves.spec import Move
from rules.w40k.rulings.permissions import (
    ChargeMode,
    charge_violations,
    chargeable,
    declarable,
    reaching_rolls,
    rolled_charge,
)
from rules.w40k.rulings.ranges import ENGAGEMENT, engaged_with, in_reach, unit_distance
from rules.w40k.rulings.rule_uses import Happened
from rules.w40k.state.position import Position
from rules.w40k.state.units import Model, Unit

MOST_CRUSHED = 6
_MODES: dict[ChargeMode, str] = {"leap": "Leap to Defend", "fray": "Into the Fray (2 CP)"}


def _declarations(unit: Unit, violations: list[Violation], key: str, suffix: str = "") -> Iterator[Option]:
    yield unit_option(unit, key, violations, suffix)
    for move in () if violations else declarable(unit, Move("charge"))[1:]:
        label = f"{unit.title}: {suffix and suffix + ', '}flying"
        yield Option(label, Choice(key, unit.id, move=move), unit.id, rule="21.03")


class SelectCharger(Ask, frozen=True):
    def decision(self, position: Position) -> Decision:
        side, options = position.turn.side, list[Option]()
        for unit in position.on_table(side):
            again = "selected" in unit.activity.this_phase or unit.activity.charged
            tried = [Violation("11.02", "It has already declared a charge in this phase")] * again
            options += _declarations(unit, tried or charge_violations(position, unit), "select")
        options.append(Option("End the Charge phase", DONE))
        return Decision("select_charge", side, "Choose a unit to charge with", "11.02", tuple(options), DONE)

    def decide(self, flow: Flow, choice: Choice) -> None:
        if choice != DONE:
            flow.did(choice.unit, "selected")
            flow.say(f"{flow.unit(choice.unit).title} declares a charge", "charge", choice.unit)
            flow.then(ChargeRoll(choice.unit, bool(choice.move and choice.move.flying)), self)
            happen(flow, declared_charge(flow.position, flow.unit(choice.unit)))


def declared_charge(position: Position, unit: Unit, mode: ChargeMode = "") -> Happened:
    return Happened("declared_charge", unit.id, tuple(enemy.id for enemy in chargeable(position, unit, mode)))


class ChargeRoll(Throw, frozen=True):
    unit: str
    flying: bool = False
    mode: ChargeMode = ""
    only: str = ""
    """The one unit that a rule lets it charge."""

    def dice(self, position: Position) -> DiceToRoll | None:
        unit = position.unit(self.unit)
        if not unit.on_table:
            return None
        need = charge_need(position, unit, self.flying, self.mode, self.only)
        good, why = need.good, self._distance(position, unit, need)
        why += [f"{bonus:+} to the roll"] if (bonus := roll_bonus(unit, "charge")) else []
        why += ['2" less for flying'] if self.flying and not all_have(unit, "Hover") else []
        return two_dice("charge", unit, "11.02", min(good, default=None), good, ", ".join(why))

    def _distance(self, position: Position, unit: Unit, need: Need) -> list[str]:
        near = within_roll(position, unit, Move("charge", CHARGE_RANGE), self.mode, self.only)
        if not (target := next(iter(need.targets or near), None)):
            return []
        inches = unit_distance(unit, target)
        words = [f'{target.title} is {inches:.1f}" away']
        if reaching_rolls(unit, inches, self.flying, self.mode) != need.good:
            words.append("but the way there is longer" if need.good else "but no legal move gets there")
        return words

    def rolled(self, flow: Flow, faces: tuple[int, ...]) -> None:
        move = rolled_charge(flow.unit(self.unit), sum(faces), self.flying, self.mode)
        flow.say(f"It rolls {move.distance:g}", "charge", self.unit)
        flow.then(ChargeTargets(self.unit, move, self.mode, self.only))


class ChargeTargets(Ask, frozen=True):
    """Besides the options, `Choice("charge", targets=...)` may name any enemies within reach (11.04)."""

    unit: str
    move: Move
    mode: ChargeMode = ""
    only: str = ""

    def _reached(self, position: Position, move: Move | None = None) -> Targets:
        unit = position.unit(self.unit)
        return within_roll(position, unit, move or self.move, self.mode, self.only) if unit.on_table else ()

    def decision(self, position: Position) -> Decision | None:
        if not (reached := self._reached(position)):
            return None
        unit = position.unit(self.unit)
        options = [
            Option(
                " and ".join(enemy.title for enemy in group),
                Choice("charge", targets=tuple(enemy.id for enemy in group)),
                group[0].id if len(group) == 1 else "",
            )
            for group in groups_of(reached)
        ]
        found = tuple(enemy.id for enemy in way_in(position, unit, self.move, reached))
        prompt = f"{unit.title} rolled {self.move.distance:g}. "
        prompt += "What does it charge?" if found else "No legal move was found, but you may try by hand"
        listed = *options, Option("Do not charge", PASS, rule="11.02")
        default = Choice("charge", targets=found) if found else PASS
        asked = Decision("charge_targets", unit.side, prompt, "11.04", listed, default, unit.id)
        return replace(asked, joins=True, charge=self.move)

    def check(self, position: Position, decision: Decision, choice: Choice) -> list[Violation]:
        if choice.key != "charge":
            return super().check(position, decision, choice)
        enemies = {enemy.id: enemy for enemy in position.enemies(position.unit(self.unit))}
        if not choice.targets or not enemies.keys() >= set(choice.targets):
            raise InputError("A charge needs one or more enemy units on the table as its targets")
        reached = self._reached(position)
        return [
            Violation("11.04", f"{enemies[target].title} is not within the charge's reach")
            for target in choice.targets
            if enemies[target] not in reached
        ]

    def decide(self, flow: Flow, choice: Choice) -> None:
        if choice == PASS:
            flow.say(
                _not_charging(flow.position, flow.unit(self.unit), self.move, self._reached(flow.position))
            )
        else:
            flow.then(ChargeMove(self.unit, replace(self.move, targets=choice.targets)))

    def skip(self, flow: Flow) -> None:
        near = self._reached(flow.position, Move("charge", CHARGE_RANGE))
        inches = [f'{e.title} is {unit_distance(flow.unit(self.unit), e):.1f}" away' for e in near[:1]]
        flow.say(": ".join(["The charge falls short", *inches]))


def _not_charging(position: Position, unit: Unit, move: Move, reached: Targets) -> str:
    if not reached or way_in(position, unit, move, reached):
        return "It chooses not to charge"
    why = hindrance(position, unit, move, reached[0])
    return f'The charge fails: no move of {move.distance:g}" reaches {reached[0].title}, as {why}'


class ChargeMove(MakeMove, frozen=True):
    staying = "Do not charge"

    def moved(self, flow: Flow) -> None:
        flow.did(self.unit, charged=True)
        flow.then(Timing("charged", self.unit))

    def stayed(self, flow: Flow) -> None:
        unit, targets = flow.unit(self.unit), tuple(map(flow.unit, self.move.targets))
        flow.say(_not_charging(flow.position, unit, self.move, targets))


def _rammer(unit: Unit, enemy: Unit) -> Model | None:
    touching = (m for m in unit.living if in_reach([m], enemy.living, ENGAGEMENT).any())
    return max(touching, key=lambda model: profile_of(unit, model).T, default=None)


class CrushingImpact(Ask, frozen=True):
    unit: str

    def decision(self, position: Position) -> Decision | None:
        unit = position.unit(self.unit)
        if not has_keyword(unit, "Monster", "Vehicle"):
            return None
        violations = tuple(stratagem_violations(position, "Crushing Impact", unit))
        options = [unit_option(enemy, "use", violations) for enemy in engaged_with(position, unit)]
        return window("Crushing Impact", unit.side, f"ram a unit with {unit.title}?", options, unit.id)

    def decide(self, flow: Flow, choice: Choice) -> None:
        if choice.key == "use":
            use_stratagem(flow, "Crushing Impact", self.unit)
            flow.then(ImpactRoll(self.unit, choice.unit))


class ImpactRoll(Throw, frozen=True):
    unit: str
    target: str

    def dice(self, position: Position) -> DiceToRoll | None:
        unit, target = position.unit(self.unit), position.unit(self.target)
        if not (model := _rammer(unit, target)):
            return None
        count, prompt = profile_of(unit, model).T, f"Crushing Impact on {target.title}"
        why = "A die for each point of Toughness. Each 1 wounds the charger"
        return dice_needing(5, "impact", unit, count, prompt, "15.06", why)

    def rolled(self, flow: Flow, faces: tuple[int, ...]) -> None:
        dealt, taken = (min(MOST_CRUSHED, n) for n in (faces.count(5) + faces.count(6), faces.count(1)))
        flow.then(
            MortalWounds(self.target, dealt, by=self.unit, why="Crushing Impact"),
            MortalWounds(self.unit, taken, why="Crushing Impact"),
        )


class HeroicIntervention(Ask, frozen=True):
    def decision(self, position: Position) -> Decision | None:
        side, options = opponent(position.turn.side), list[Option]()
        if not may_afford(position, side):
            return None
        for unit in position.on_table(side):
            for mode, label in _MODES.items():
                if chargeable(position, unit, mode):
                    violations = stratagem_violations(position, "Heroic Intervention", unit, mode == "fray")
                    if has_keyword(unit, "Vehicle") and not has_keyword(unit, "Character", "Walker"):
                        violations.append(Violation("15.11", "A vehicle must be a character or a walker"))
                    violations += charge_violations(position, unit)
                    options += _declarations(unit, violations, mode, label)
        return window("Heroic Intervention", side, "charge with a unit now?", options)

    def decide(self, flow: Flow, choice: Choice) -> None:
        if choice != PASS:
            mode: ChargeMode = "fray" if choice.key == "fray" else "leap"
            use_stratagem(flow, "Heroic Intervention", choice.unit, "charge", extra=int(mode == "fray"))
            flow.then(ChargeRoll(choice.unit, bool(choice.move and choice.move.flying), mode))
            happen(flow, declared_charge(flow.position, flow.unit(choice.unit), mode))
