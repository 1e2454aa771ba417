"""The end of a unit's attacks: what lapses, what they set off, and the faction rules that answer them."""

from collections.abc import Iterator, Mapping, Sequence

from msgspec.structs import replace

from rules.core.stored import Stored
from rules.w40k.abilities.in_force import (
    in_force,
    is_in,
    model_is,
)
from rules.w40k.abilities.lasting import after_attacks
from rules.w40k.abilities.wording import described
from rules.w40k.engine.attacks.harm import Hazard, last_rites
from rules.w40k.engine.moments import happen
from rules.w40k.engine.steps import Event, Flow, Step, Timing
from rules.w40k.rulings.attacks.pools import Pool, Shot, wounds_left
from rules.w40k.rulings.holders import holding_of
from rules.w40k.rulings.rule_uses import Happened, moments_of, rules_in, splashed
from rules.w40k.state.position import Position
from rules.w40k.state.turn import RuleUse
from rules.w40k.state.units import Model, Unit


class Strength(Stored, frozen=True):
    """A target's, before the attacks."""

    target: str
    models: int
    wounds: int
    characters: int = 0
    halved: bool = False
    """It was below half strength."""


def _strength(unit: Unit) -> Strength:
    characters = sum(model_is(unit, model, "Character") for model in unit.standing)
    halved = not unit.standing or is_in(
        replace(unit, models=tuple(map(_fallen, unit.models))), "below_half_strength"
    )
    return Strength(unit.id, len(unit.standing), wounds_left(unit), characters, halved)


def _fallen(model: Model) -> Model:
    """One that stays only to fight is already lost."""
    return replace(model, destroyed=True) if model.dying else model


class AfterAttacks(Event, frozen=True):
    unit: str
    before: tuple[Strength, ...]
    hits: tuple[tuple[str, str], ...] = ()
    splashed: tuple[tuple[str, str], ...] = ()

    def run(self, flow: Flow) -> None:
        position = flow.position
        uses = (replace(u, ended="attacks") if self._ends(position, u) else u for u in position.turn.uses)
        flow.set_turn(uses=tuple(uses))
        happen(flow, *self._happenings(flow.position))

    def _ends(self, position: Position, use: RuleUse) -> bool:
        """Whether it lasts for the attacks that this unit makes, or that its target suffers."""
        involved = {use.unit, use.subject, use.other, *use.targets}
        struck = use.side != position.unit(self.unit).side and any(e.target in involved for e in self.before)
        holding = holding_of(position, use) if not use.ended and (self.unit in involved or struck) else None
        return holding is not None and any(
            c.until == "attacks" for c in holding.rule.clauses[use.clause].every()
        )

    def _happenings(self, position: Position) -> Iterator[Happened]:
        units, by = {unit.id: unit for unit in position.units}, (self.unit,)
        targets = [(units[each.target], each) for each in self.before if each.target in units]
        thinned = tuple(unit.id for unit, before in targets if len(unit.standing) < before.models)
        slain = tuple(name for name in thinned if not units[name].standing)
        hit = tuple(dict.fromkeys(name for name, _ in self.hits))
        yield Happened("attacked", self.unit, hit, self.hits, splashed=self.splashed)
        if thinned:
            yield Happened("killed_model", self.unit, thinned, self.hits)
        yield from (Happened("killed_unit", self.unit, (each,), self.hits) for each in slain)
        changes = [(before, _strength(unit)) for unit, before in targets]
        if bereft := tuple(now.target for was, now in changes if now.characters < was.characters):
            yield Happened("killed_character", self.unit, bereft, self.hits)
        if halved := tuple(now.target for was, now in changes if now.models and now.halved > was.halved):
            yield Happened("halved_unit", self.unit, halved, self.hits)
        for unit, before in targets:
            yield Happened("was_attacked", unit.id, by)
            if wounds_left(unit) < before.wounds:
                yield Happened("lost_wounds", unit.id, by)
            if unit.id in thinned:
                yield Happened("lost_models", unit.id, by)


def return_unused(flow: Flow, target: Unit) -> None:
    """A rule that negates a failed save is used only when one fails, though it is offered before the dice."""

    def unused(use: RuleUse) -> bool:
        holding = holding_of(flow.position, use) if use.subject == target.id and not use.ended else None
        if holding is None:
            return False
        clause = holding.rule.clauses[use.clause]
        paid = holding.rule.cp_of(clause) or clause.spend or clause.do
        kinds = {effect.kind for each in clause.every() for effect in each.effects}
        return clause.at == "targeted" and clause.until == "attacks" and kinds == {"negate"} and not paid

    uses = flow.position.turn.uses
    if "negate" not in target.activity.changed_once and any(map(unused, uses)):
        flow.set_turn(uses=tuple(use for use in uses if not unused(use)))


def _waiting(flow: Flow, unit: str) -> tuple[int, AfterAttacks] | None:
    return next((each for each in flow.waiting(AfterAttacks) if each[1].unit == unit), None)


def watch_attacks(flow: Flow, unit: Unit, targets: Mapping[Unit, Sequence[Shot]], further: bool) -> None:
    """`further` targets are those of weapons that have chosen again, within the same attacks."""
    if not moments_of(rules_in(flow.position)):
        return
    before = tuple(map(_strength, targets))
    aimed = ((target, {shot.weapon.name for shot in shots}) for target, shots in targets.items())
    near = tuple(each for target, weapons in aimed for each in splashed(flow.position, target, weapons))
    if further and (found := _waiting(flow, unit.id)):
        index, step = found
        new = (each for each in before if all(each.target != old.target for old in step.before))
        flow.steps[index] = replace(step, before=(*step.before, *new), splashed=(*step.splashed, *near))
    else:
        flow.then(AfterAttacks(unit.id, before, splashed=near))


def note_hit(flow: Flow, unit: str, target: str, pool: Pool) -> None:
    if found := _waiting(flow, unit):
        index, step = found
        flow.steps[index] = replace(step, hits=tuple(dict.fromkeys((*step.hits, (target, pool.title)))))


def _spent(model: Model, fired: tuple[tuple[str, int], ...]) -> tuple[int, ...]:
    """A weapon's one shot is shared by all its profiles."""
    used = {index for bearer, index in fired if bearer == model.id}
    choices = {model.weapons[index].choice for index in used} - {""}
    shared = {index for index, weapon in enumerate(model.weapons) if weapon.choice in choices}
    return tuple(sorted({*model.spent, *used, *shared}))


class EndAttacks(Event, frozen=True):
    """Effects for these attacks end. Then come hazard rolls, and what the destroyed set off (05.04.04)."""

    unit: str
    targets: tuple[str, ...]
    hazards: int = 0
    watched: tuple[str, ...] = ()
    """The targets' models, alive when the attacks began, whose destruction sets something off."""
    spent: tuple[tuple[str, int], ...] = ()
    """The One Shot weapons that were selected."""
    dying: tuple[str, ...] = ()
    """The targets' models that were already fighting on."""

    def run(self, flow: Flow) -> None:
        steps: list[Step] = [Hazard(self.unit, self.hazards)] if self.hazards else []
        if self.spent:
            flow.put(flow.unit(self.unit).with_models(lambda m: replace(m, spent=_spent(m, self.spent))))
        for unit in map(flow.unit, (self.unit, *self.targets)):
            attacking = unit.id == self.unit
            struck = tuple(m.id for m in unit.living if m.dying and m.id not in self.dying and not attacking)
            if struck:
                steps.append(Timing("struck_down", unit.id, struck))
            flow.put(after_attacks(unit, attacking))
            if not attacking:
                return_unused(flow, unit)
            if unit.activity.changed_once:
                flow.did(unit.id, changed_once=())
            if unit.under_fire and not attacking:
                steps.append(ConferralsEnd(unit.id))
            # Settled now: a model that a later explosion destroys has last rites of its own.
            if dead := tuple(m.id for m in unit.models if m.destroyed and m.id in self.watched):
                steps.append(last_rites(flow.position, unit.id, dead, self.unit))
        flow.then(*steps)


class ConferralsEnd(Event, frozen=True):
    """What a destroyed leader or bodyguard gave the unit ends once the attacker has finished (19.04)."""

    unit: str

    def run(self, flow: Flow) -> None:
        before = flow.unit(self.unit)
        flow.put(after := replace(before, under_fire=()))
        if after.living and (ended := [e for e in in_force(before) if e not in in_force(after)]):
            names = dict.fromkeys(effect.name or described(effect) for effect in ended)
            flow.say(f"{after.title} no longer has: {', '.join(names)}")
