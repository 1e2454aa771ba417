"""A unit shoots or fights: the decision that declares its attacks, and what follows the last of them."""

from collections import deque

import msgspec
from msgspec.structs import replace

from rules.battle.attacks.declarations import Attacker, Declaration
from rules.battle.attacks.estimates import wounds_left
from rules.battle.attacks.harm import Harm, Hazard, LastRites, TellLosses, with_last_rites
from rules.battle.attacks.modifiers import defends, target_of, weapon_abilities
from rules.battle.attacks.sequence import CountAttacks
from rules.battle.attacks.targets import MANNER_RULES, Occasion, passengers
from rules.battle.steps import Ask, Choice, Decision, Event, Flow, Option, Step, option_for
from rules.board.pieces import Violation
from rules.board.stored import InputError
from rules.table.position import Position
from rules.table.units import Model, Unit

_VERBS = {
    "normal": "shoots at",
    "assault": "shoots on the run at",
    "close-quarters": "shoots from close quarters at",
    "indirect": "fires indirectly at",
    "snap": "snap fires at",
    "fight": "fights",
}
_recent: deque[Attacker] = deque(maxlen=4)
"""A decision is described, checked and then carried out, each time on the same units."""


def attacker_in(position: Position, unit_id: str, occasion: Occasion) -> Attacker:
    for known in tuple(_recent):
        same = known.position
        if (known.unit.id, known.occasion) == (unit_id, occasion) and (
            same.units is position.units and same.terrain is position.terrain and same.turn is position.turn
        ):
            return known
    _recent.append(Attacker(position, position.unit(unit_id), occasion))
    return _recent[-1]


def declared(attacker: Attacker, choice: Choice) -> Declaration:
    """What a choice stands for. Raises InputError if its `data` is no declaration."""
    if choice.data is not None:
        try:
            return msgspec.convert(msgspec.to_builtins(choice.data), Declaration)
        except (msgspec.ValidationError, TypeError) as error:
            raise InputError(f"That is not a declaration of attacks: {error}") from error
    if choice.key == "spread":
        return attacker.spread()[0]
    if choice.key == "attack":
        return attacker.at(attacker.position.unit(choice.targets[0]))
    return Declaration(attacker.manners[0])


class _Declare(Ask, frozen=True):
    """Its options are `Choice("attack", targets=(id,))`, and when shooting "spread" and "hold".

    Any other split is `Choice("attack", data=Declaration(...))`. The decision's `data` is the `Attacker`.
    """

    unit: str

    @property
    def occasion(self) -> Occasion:
        raise NotImplementedError

    def decision(self, position: Position) -> Decision | None:
        attacker = attacker_in(position, self.unit, self.occasion)
        unit, fight = attacker.unit, self.occasion == "fight"
        if not unit.on_table or not attacker.weapons or not (offers := attacker.offers()):
            return None
        able = sum(bool(offer.shots) for offer in offers)
        if fight and not able:
            return None
        options = [
            Option(
                offer.target.title,
                Choice("attack", targets=(offer.target.id,)),
                offer.target.id,
                offer.violations,
            )
            for offer in offers
        ]
        if able > 1 and self.occasion == "shoot":
            options.append(Option("Each weapon at its best target", Choice("spread")))
        if not fight:
            options.append(Option("Hold fire", Choice("hold")))
        return Decision(
            "fight" if fight else "shoot",
            unit.side,
            f"{unit.title}: choose what to {'fight' if fight else 'shoot'}",
            MANNER_RULES[attacker.manners[0]],
            tuple(options),
            options[0].choice if able else Choice("hold"),
            unit.id,
            data=attacker,
        )

    def check(self, position: Position, decision: Decision, choice: Choice) -> list[Violation]:
        if choice.data is None:
            return list(option_for(decision, choice).violations)
        attacker = attacker_in(position, self.unit, self.occasion)
        return attacker.violations(declared(attacker, choice))

    def decide(self, flow: Flow, choice: Choice) -> None:
        attacker = attacker_in(flow.position, self.unit, self.occasion)
        declaration, unit = declared(attacker, choice), attacker.unit
        if not declaration.aims:
            flow.say(f"{unit.title} makes no attacks", unit=unit.id)
            return
        targets = [flow.unit(target) for target in declaration.targets]
        names = " and ".join(target.title for target in targets)
        kind = "fight" if self.occasion == "fight" else "shoot"
        flow.say(f"{unit.title} {_VERBS[declaration.manner]} {names}", kind, unit.id, declaration.targets)
        steps: list[Step] = []
        hazardous, spent = set(), set()
        for target, shots in zip(targets, attacker.shots(declaration).values(), strict=True):
            pools = attacker.pools(target, declaration.manner, shots)
            Harm(target.id, unit.id, pools=tuple(pools)).note(flow)
            steps += (CountAttacks(unit.id, target.id, pool) for pool in pools)
            steps.append(TellLosses(target.id, len(target.living), wounds_left(target)))
            for shot in shots:
                has = weapon_abilities(shot.arm, target_of(target))
                if has.hazardous:
                    hazardous.add((shot.model.id, shot.index))
                if has.one_shot:
                    spent.add((shot.model.id, shot.index))
        self._note_attacks(flow, unit, spent, {aim.model for aim in declaration.aims})
        watched = tuple(model for target in targets for model in with_last_rites(target))
        flow.then(*steps, EndAttacks(unit.id, declaration.targets, len(hazardous), watched))

    def _note_attacks(self, flow: Flow, unit: Unit, spent: set[tuple[str, int]], bearers: set[str]) -> None:
        """A unit has fired as soon as it declares, whatever the dice then say (13.09)."""
        if spent:
            unit = unit.with_models(lambda model: replace(model, spent=_spent(model, spent)))
        if self.occasion == "fight":
            flow.put(replace(unit, activity=replace(unit.activity, fought=True)))
            return
        flow.put(replace(unit, fired=True, activity=replace(unit.activity, shot=True)))
        if not bearers <= {model.id for model in unit.models}:
            for aboard in passengers(flow.position, unit):
                flow.did(aboard.id, no_shooting="24.14")


def _spent(model: Model, fired: set[tuple[str, int]]) -> tuple[int, ...]:
    """A weapon's one shot is shared by all its profiles."""
    used = {index for bearer, index in fired if bearer == model.id}
    choices = {model.weapons[index].choice for index in used} - {""}
    shared = {index for index, weapon in enumerate(model.weapons) if weapon.choice in choices}
    return tuple(sorted({*model.spent, *used, *shared}))


class Shoot(_Declare, frozen=True):
    snap: bool = False

    @property
    def occasion(self) -> Occasion:
        return "snap" if self.snap else "shoot"


class Fight(_Declare, frozen=True):
    @property
    def occasion(self) -> Occasion:
        return "fight"


class EndAttacks(Event, frozen=True):
    """Effects for these attacks end. Then come hazard rolls, and what the destroyed set off (05.04.04)."""

    unit: str
    targets: tuple[str, ...]
    hazards: int = 0
    watched: tuple[str, ...] = ()
    """The targets' models, alive when the attacks began, whose destruction sets something off."""

    def run(self, flow: Flow) -> None:
        steps: list[Step] = [Hazard(self.unit, self.hazards)] if self.hazards else []
        for unit in map(flow.unit, (self.unit, *self.targets)):
            attacking = unit.id == self.unit
            kept = tuple(e for e in unit.effects if e.until != "attack" or defends(e) == attacking)
            if kept != unit.effects:
                flow.put(replace(unit, effects=kept))
            # Settled now: a model that a later explosion destroys has last rites of its own.
            if dead := tuple(m.id for m in unit.models if m.destroyed and m.id in self.watched):
                steps.append(LastRites(unit.id, dead))
        flow.then(*steps)
