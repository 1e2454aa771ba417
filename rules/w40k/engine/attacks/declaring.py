"""A unit shoots or fights: the decision that declares its attacks."""

from collections import deque

from msgspec.structs import replace

from rules.core.pieces import Violation
from rules.record.story.log import counted
from rules.w40k.abilities.attacks import target_of, weapon_abilities
from rules.w40k.engine.attacks.aftermath import EndAttacks, watch_attacks
from rules.w40k.engine.attacks.harm import Harm, TellLosses, models_with_last_rites
from rules.w40k.engine.attacks.last_stands import LastStandsEnd
from rules.w40k.engine.attacks.restricted import Restricted
from rules.w40k.engine.attacks.sequence import CountAttacks, opening_roll
from rules.w40k.engine.clock import having_shot
from rules.w40k.engine.decisions import Choice, Decision, DecisionKind, DiceToRoll, Option
from rules.w40k.engine.moments import moments
from rules.w40k.engine.steps import Ask, Event, Flow, Step, Throw, step_from
from rules.w40k.rulings.attacks.aiming import Aiming
from rules.w40k.rulings.attacks.allocation import under_fire
from rules.w40k.rulings.attacks.declarations import Attacker, Declaration, Unaimed, Wielded
from rules.w40k.rulings.attacks.pools import Pool, Shot, wounds_left
from rules.w40k.rulings.attacks.weapons import MANNER_RULES, Manner, Occasion
from rules.w40k.rulings.rule_uses import Happened
from rules.w40k.state.position import Position, passengers
from rules.w40k.state.units import Unit

_VERBS: dict[Manner, str] = {
    "normal": "shoots at",
    "assault": "shoots on the run at",
    "close-quarters": "shoots from close quarters at",
    "indirect": "fires indirectly at",
    "snap": "snap fires at",
    "fight": "fights",
}
_recent: deque[Restricted] = deque(maxlen=4)
"""A decision is described, checked and then carried out, each time on the same units."""


def attacker_in(
    position: Position, unit_id: str, occasion: Occasion, only: Unaimed | None = None, at: str = ""
) -> Attacker:
    for known in tuple(_recent):
        same = known.position
        if (known.unit.id, known.occasion, known.only, known.sole) == (unit_id, occasion, only, at) and (
            same.units is position.units and same.terrain is position.terrain and same.turn is position.turn
        ):
            return known
    unit, turn = position.unit(unit_id), position.turn
    in_phase = not turn.round or (turn.phase, turn.side) == ("shooting", unit.side)
    _recent.append(Restricted(position, unit, occasion, only, in_phase, at))
    return _recent[-1]


def declared(attacker: Attacker, choice: Choice) -> Declaration:
    if choice.declaration is not None:
        return choice.declaration
    if choice.key == "spread":
        return attacker.spread()[0]
    if choice.key == "attack":
        return attacker.at(attacker.position.unit(choice.targets[0]))
    return Declaration(attacker.manners[0])


class _Declare(Ask, frozen=True):
    """Its options are `Choice("attack", targets=(id,))`, and when shooting "spread" and "hold".

    Any other split is `Choice("attack", declaration=...)`.
    """

    unit: str

    @property
    def occasion(self) -> Occasion:
        raise NotImplementedError

    def attacker(self, position: Position) -> Attacker:
        return attacker_in(position, self.unit, self.occasion)

    def decision(self, position: Position) -> Decision | None:
        attacker = self.attacker(position)
        unit, fight = attacker.unit, self.occasion == "fight"
        if not unit.on_table or not attacker.weapons or not (offers := attacker.offers()):
            return None
        able = sum(bool(offer.shots) for offer in offers)
        if fight and not able:
            return None
        options = [
            Option(o.target.title, Choice("attack", targets=(o.target.id,)), o.target.id, o.violations)
            for o in offers
        ]
        if able > 1 and self.occasion == "shoot":
            options.append(Option("Each weapon at its best target", Choice("spread")))
        if not fight:
            options.append(Option("Hold fire", Choice("hold")))
        kind: DecisionKind = "fight" if fight else "shoot"
        prompt, rule = f"{unit.title}: choose what to {kind}", MANNER_RULES[attacker.manners[0]]
        default = options[0 if able else -1].choice
        return Decision(kind, unit.side, prompt, rule, tuple(options), default, unit.id, attacker=attacker)

    def check(self, position: Position, decision: Decision, choice: Choice) -> list[Violation]:
        if choice.declaration is None:
            return super().check(position, decision, choice)
        attacker = self.attacker(position)
        return attacker.violations(declared(attacker, choice))

    def decide(self, flow: Flow, choice: Choice) -> None:
        attacker = self.attacker(flow.position)
        declaration, unit = declared(attacker, choice), attacker.unit
        if not declaration.aims:
            flow.say(f"{unit.title} makes no {'more ' * bool(attacker.only)}attacks", unit=unit.id)
            self.skip(flow)
            return
        targets = [flow.unit(target) for target in declaration.targets]
        names = " and ".join(target.title for target in targets)
        kind = "fight" if self.occasion == "fight" else "shoot"
        flow.say(f"{unit.title} {_VERBS[declaration.manner]} {names}", kind, unit.id, declaration.targets)
        steps: list[Step] = []
        hazardous, spent = set[tuple[str, int]](), set()
        aimed = dict(zip(targets, attacker.shots(declaration).values(), strict=True))
        for target, shots in aimed.items():
            steps.append(_attack_on(flow, attacker, target, declaration.manner, shots))
            for shot in shots:
                if weapon_abilities(shot.equipped, target_of(target), shot.where).one_shot:
                    spent.add((shot.model.id, shot.index))
            hazardous |= _hazardous(target, shots)
        self._note_attacks(flow, unit, {aim.model for aim in declaration.aims})
        flow.put(*map(under_fire, targets))
        watched = tuple(
            model for target in targets for model in models_with_last_rites(flow.position, target)
        )
        dying = tuple(model.id for target in targets for model in target.living if model.dying)
        end = EndAttacks(unit.id, declaration.targets, len(hazardous), watched, tuple(sorted(spent)), dying)
        watch_attacks(flow, unit, aimed, further=attacker.only is not None)
        self.ending(flow, end)
        flow.then(*steps)
        if reactions := moments(flow.position, *(Happened("targeted", t.id, (unit.id,)) for t in targets)):
            flow.then(*reactions, Reaim(unit.id, len(flow.position.turn.uses)))

    def ending(self, flow: Flow, end: EndAttacks) -> None:
        flow.then(end)

    def _note_attacks(self, flow: Flow, unit: Unit, bearers: set[str]) -> None:
        """A unit has fired as soon as it declares, whatever the dice then say (13.09)."""
        if self.occasion == "fight":
            flow.did(unit.id, fought=True)
            return
        flow.put(having_shot(unit))
        if not bearers <= {model.id for model in unit.models}:
            for aboard in passengers(flow.position, unit):
                flow.did(aboard.id, no_shooting="24.14")


def _hazardous(target: Unit, shots: list[Shot]) -> set[tuple[str, int]]:
    risky = (s for s in shots if weapon_abilities(s.equipped, target_of(target), s.where).hazardous)
    return {(shot.model.id, shot.index) for shot in risky}


def _attack_on(flow: Flow, attacker: Attacker, target: Unit, manner: Manner, shots: list[Shot]) -> "AttackOn":
    pools, aiming = tuple(attacker.pools(target, manner, shots)), attacker.aiming(target, manner)
    Harm(target.id, attacker.unit.id, pools=pools).note(flow)
    overridden = any(aiming.refusal(shot.model, shot.index) for shot in shots)
    weapons = () if overridden else tuple(Wielded(shot.model.id, shot.index, shot.share) for shot in shots)
    return AttackOn(attacker.unit.id, target.id, manner, pools, weapons)


class Shoot(_Declare, frozen=True):
    snap: bool = False
    at: str = ""
    """The one unit that a rule lets it shoot."""

    def attacker(self, position: Position) -> Attacker:
        return attacker_in(position, self.unit, self.occasion, at=self.at)

    @property
    def occasion(self) -> Occasion:
        return "snap" if self.snap else "shoot"


class Fight(_Declare, frozen=True):
    at: str = ""

    def attacker(self, position: Position) -> Attacker:
        return attacker_in(position, self.unit, self.occasion, at=self.at)

    @property
    def occasion(self) -> Occasion:
        return "fight"

    def ending(self, flow: Flow, end: EndAttacks) -> None:
        flow.then(end, LastStandsEnd(self.unit))

    def skip(self, flow: Flow) -> None:
        flow.then(LastStandsEnd(self.unit))


def _occasion(manner: Manner) -> Occasion:
    return "fight" if manner == "fight" else "snap" if manner == "snap" else "shoot"


class AttackOn(Throw, frozen=True):
    """All of a unit's attacks on one target. It stands in for their first roll, so that until those dice
    land, a reaction that the player applies can still make the target ineligible (04.03.03)."""

    unit: str
    target: str
    manner: Manner
    pools: tuple[Pool, ...]
    weapons: tuple[Wielded, ...] = ()
    """None are listed if the player overrode a refusal."""

    def lost(self, position: Position) -> tuple[Wielded, ...]:
        unit, target = position.unit(self.unit), position.unit(self.target)
        if not (unit.on_table and target.on_table):
            return self.weapons
        aiming = Aiming(position, unit, target, self.manner)
        bearers = {m.id: m for each in (unit, *passengers(position, unit)) for m in each.living}
        return tuple(
            each
            for each in self.weapons
            if not (model := bearers.get(each.model))
            or each.weapon >= len(model.weapons)
            or aiming.refusal(model, each.weapon)
        )

    def aim(self) -> tuple[str, str]:
        return self.pools[0].title, self.target

    def _opening(self, position: Position) -> Throw:
        return opening_roll(position, self.unit, self.target, self.pools[0])

    def _queue_rest(self, flow: Flow) -> None:
        target = flow.unit(self.target)
        later = (CountAttacks(self.unit, self.target, pool) for pool in self.pools[1:])
        flow.then(*later, TellLosses(target.id, len(target.standing), wounds_left(target)))

    def dice(self, position: Position) -> DiceToRoll | None:
        return None if self.lost(position) else self._opening(position).dice(position)

    def rolled(self, flow: Flow, faces: tuple[int, ...]) -> None:
        self._queue_rest(flow)
        self._opening(flow.position).rolled(flow, faces)

    def skip(self, flow: Flow) -> None:
        if not (lost := self.lost(flow.position)):
            self._queue_rest(flow)
            flow.then(CountAttacks(self.unit, self.target, self.pools[0]))
            return
        target = flow.unit(self.target)
        flow.say(f"{target.title} is no longer a target for {counted(len(lost), 'weapon')}")
        flow.then(ChooseAgain(self.unit, Unaimed(self.manner, lost)))
        if kept := tuple(each for each in self.weapons if each not in lost):
            attacker = attacker_in(
                flow.position, self.unit, _occasion(self.manner), Unaimed(self.manner, kept)
            )
            if shots := attacker.legal_shots(target, self.manner):
                flow.then(_attack_on(flow, attacker, target, self.manner, shots))


class Reaim(Event, frozen=True):
    """A reaction may have changed cover, the number of attacks or what is Hazardous."""

    unit: str
    uses: int
    """How many uses of rules there were before the reactions."""

    def run(self, flow: Flow) -> None:
        position, hazardous = flow.position, set[tuple[str, int]]()
        for index, step in list(flow.waiting(AttackOn)) if len(position.turn.uses) != self.uses else ():
            if step.unit == self.unit and step.weapons and not step.lost(position):
                unaimed, target = Unaimed(step.manner, step.weapons), position.unit(step.target)
                attacker = attacker_in(position, self.unit, _occasion(step.manner), unaimed)
                if shots := attacker.legal_shots(target, step.manner):
                    flow.steps[index] = replace(step, pools=tuple(attacker.pools(target, step.manner, shots)))
                    hazardous |= _hazardous(target, shots)
        for index, end in list(flow.waiting(EndAttacks)):
            if end.unit == self.unit and len(hazardous) > end.hazards:
                flow.steps[index] = replace(end, hazards=len(hazardous))


class ChooseAgain(_Declare, frozen=True):
    unaimed: Unaimed

    @property
    def occasion(self) -> Occasion:
        return _occasion(self.unaimed.manner)

    def attacker(self, position: Position) -> Attacker:
        return attacker_in(position, self.unit, self.occasion, self.unaimed)

    def decision(self, position: Position) -> Decision | None:
        decision = super().decision(position)
        if decision is None or not self.attacker(position).can_attack_any():
            return None
        prompt = f"{position.unit(self.unit).title}: choose again for the weapons that lost their target"
        return replace(decision, prompt=prompt, rule="04.03.03")

    def ending(self, flow: Flow, end: EndAttacks) -> None:
        """The new targets join the end that is already waiting, which has counted these weapons."""
        for index in reversed(range(len(flow.steps))):
            waiting = step_from(flow.steps[index])
            if isinstance(waiting, EndAttacks) and waiting.unit == self.unit:
                targets = tuple(dict.fromkeys(waiting.targets + end.targets))
                watched, dying = waiting.watched + end.watched, waiting.dying + end.dying
                flow.steps[index] = replace(waiting, targets=targets, watched=watched, dying=dying)
                return
        flow.then(end)
