"""Mission actions (16.01), and the tags and markers that operations leave."""

from collections.abc import Collection, Iterator
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from geometry.distance import within
from rules.core.pieces import Violation
from rules.core.stored import InputError, Side, opponent
from rules.record.node import Action
from rules.w40k.abilities.in_force import allows, forbidding, has_keyword, profile_of
from rules.w40k.engine.missions.facts import Facts, Thing
from rules.w40k.rulings.objectives import models_in_range, objective_control
from rules.w40k.rulings.ranges import engaged_with, unit_distance
from rules.w40k.rulings.sight.visibility import unit_visible
from rules.w40k.state.missions import (
    Attempt,
    Card,
    Kill,
    Missions,
    Moment,
    Operation,
    ScoringLine,
    Stand,
    Tag,
    Task,
    Things,
)
from rules.w40k.state.position import Position
from rules.w40k.state.units import Unit

KILLER = "killer"
"""The tag on a unit that has destroyed another, for a card that cares."""


class ActionOffer(Struct, frozen=True):
    """An action that a unit is in place for. It is legal if it has no violations."""

    id: str
    label: str
    vp: int
    """Roughly what completing it is worth."""
    target: str
    card: str
    operation: str
    violations: tuple[Violation, ...] = ()


def operations(
    missions: Missions, side: Side, at: Moment | Literal["shooting", "move"]
) -> Iterator[tuple[Card, Operation]]:
    return ((card, each) for card in missions.in_play(side) for each in card.operations if at in each.at)


def operation_of(missions: Missions, card: str, operation: str) -> Operation:
    for each in missions.card(card).operations:
        if each.id == operation:
            return each
    raise InputError(f'missions: the card "{card}" has no operation "{operation}"')


def things_wanted(line: ScoringLine) -> list[tuple[Things, int]]:
    """What the line wants more of, and how many it takes to score."""
    wanted = [(each.count, each.least) for each in (*line.needs, *line.needs_one) if each.least]
    return [(line.per, 1)] if line.per else wanted


def worth(card: Card, operation: Operation) -> int:
    signs = {f"is:{operation.id}", f"tagged:{operation.tag}"}
    shares = (
        line.vp / least
        for line in card.lines
        for things, least in things_wanted(line)
        if signs & set(things.where) or things.of.endswith("marker")
    )
    return round(max(shares, default=0))


def offers(position: Position, unit_id: str) -> list[ActionOffer]:
    unit, missions = position.unit(unit_id), position.missions
    allowed = list(operations(missions, unit.side, "shooting"))
    if not allowed or not unit.on_table:
        return []
    facts = Facts(position, unit.side)
    return [
        ActionOffer(
            f"{operation.id}:{thing.id}",
            f"{operation.name}: {thing.name}",
            worth(card, operation),
            thing.id,
            card.id,
            operation.id,
            (*_unit_violations(position, unit), *_card_violations(facts, card, operation, thing)),
        )
        for card, operation in allowed
        for thing in facts.candidates(operation.target)
        if _in_place(facts, unit, operation, thing)
    ]


def _in_place(facts: Facts, unit: Unit, operation: Operation, thing: Thing) -> bool:
    if thing.unit:
        near = within(unit_distance(unit, thing.unit), operation.reach)
        return near and unit_visible(facts.position, unit, thing.unit)
    return thing.place is not None and facts.reaches(unit, thing.place)


def _unit_violations(position: Position, unit: Unit) -> Iterator[Violation]:
    did = unit.activity
    violations = {
        "is an Aircraft or a Fortification": has_keyword(unit, "Aircraft", "Fortification"),
        "is battle-shocked": unit.battle_shocked,
        "has no Objective Control": not any(profile_of(unit, model).OC for model in unit.living),
        "is engaged": not has_keyword(unit, "Titanic") and bool(engaged_with(position, unit)),
        "advanced this turn": did.move == "advance" and not allows(unit, "action_after_advance"),
        "fell back this turn": did.move == "fall_back" and not allows(unit, "action_after_fall_back"),
        f"is kept from actions by {(rule := forbidding(unit, 'action'))}": bool(rule),
        "has started an action this turn": bool(did.action),
        "has shot": did.shot or (position.turn.phase == "shooting" and "selected" in did.this_phase),
    }
    return (Violation("16.01", f"{unit.title} {bar}") for bar, holds in violations.items() if holds)


def _card_violations(facts: Facts, card: Card, operation: Operation, thing: Thing) -> Iterator[Violation]:
    started = [a for a in facts.missions.attempts if a.side == facts.side and a.operation == operation.id]
    violations = {
        f"starts from round {operation.first_round}": max(1, facts.position.turn.round)
        < operation.first_round,
        "has been used this turn": operation.most is not None and len(started) >= operation.most,
        f"has been started on {thing.name}": any(each.target == thing.id for each in started),
        "cannot take the last marker": any(facts.meets(each) is None for each in operation.needs),
    }
    return (Violation(card.name, f"{operation.name} {bar}") for bar, holds in violations.items() if holds)


def start_action(position: Position, unit_id: str, offer_id: str) -> tuple[Position, Action]:
    """Starts it, legal or not. An illegal one is marked as an override."""
    unit = position.unit(unit_id)
    offer = next((each for each in offers(position, unit_id) if each.id == offer_id), None)
    if offer is None:
        raise InputError(f"{unit.title} is not in place for that action")
    missions = position.missions
    operation = operation_of(missions, offer.card, offer.operation)
    attempt = Attempt(unit.side, offer.card, operation.id, unit.id, offer.target)
    if operation.completes == "now":
        attempt = replace(attempt, state="completed")
        missions = tagged(missions, unit.side, offer.card, operation, offer.target)
    busy = replace(unit, activity=replace(unit.activity, action=operation.name))
    missions = replace(missions, attempts=(*missions.attempts, attempt))
    after = replace(position.with_units(busy), missions=missions)
    text = f"{unit.title} {'completes' if operation.completes == 'now' else 'starts'} {offer.label}"
    return after, Action("mission", text, unit.side, unit.id, override=bool(offer.violations))


def tagged(
    missions: Missions, side: Side, card: str, operation: Operation, target: str, unit: str = ""
) -> Missions:
    if not operation.tag:
        return missions
    tag = Tag(side, card, operation.tag, target, operation.lasts, operation.marker, unit)
    return replace(missions, tags=(*missions.tags, tag))


def completed(position: Position, *, settled: bool) -> tuple[Position, list[Task]]:
    """With the turn's actions completed or failed, and the markers that are now to be removed."""
    position = _cleared_by_arrivals(position)
    missions, attempts, tasks = position.missions, [], []
    for attempt in missions.attempts:
        if attempt.state == "started":
            operation = operation_of(missions, attempt.card, attempt.operation)
            done = _completes(Facts(position, attempt.side, settled=settled), attempt, operation)
            attempt = replace(attempt, state="completed" if done else "failed")
            if done:
                missions = tagged(missions, attempt.side, attempt.card, operation, attempt.target)
            if done and operation.removes:
                tasks.append(Task("remove", attempt.side, attempt.card, operation.id))
        attempts.append(attempt)
    return replace(position, missions=replace(missions, attempts=tuple(attempts))), tasks


def _completes(facts: Facts, attempt: Attempt, operation: Operation) -> bool:
    unit, place = facts.units.get(attempt.unit), facts.places.get(attempt.target)
    if unit is None or place is None or unit.battle_shocked or not facts.reaches(unit, place):
        return False
    if operation.completes == "uncontested":
        return not facts.present(place, opponent(unit.side))
    return facts.holders.get(place.id) == unit.side and any(objective_control(unit, m) for m in unit.living)


def observe(before: Position, after: Position, unit_id: str, moved: bool = False) -> Position:
    """`after`, with what the missions must remember of one unit's move or attacks.

    `moved` is for any move but a pile-in or a consolidation.
    """
    if not after.missions.cards or not any(unit.id == unit_id for unit in after.units):
        return after
    actor, missions = after.unit(unit_id), after.missions
    alive = {unit.id for unit in before.units if unit.living} - {kill.id for kill in missions.kills}
    for victim in (unit for unit in after.units if not unit.living and unit.id in alive):
        missions = _credited(missions, after, actor, victim)
    if moved:
        attempts = (
            replace(each, state="failed") if each.unit == unit_id and each.state == "started" else each
            for each in missions.attempts
        )
        missions = replace(missions, attempts=tuple(attempts))
    after = after if missions is after.missions else replace(after, missions=missions)
    return markers_cleared(after, unit_id) if moved else after


def markers_cleared(position: Position, unit_id: str) -> Position:
    """Without the enemy markers that the unit's cards remove where it has ended a move, of any kind."""
    unit, missions = position.unit(unit_id), position.missions
    if not any(operations(missions, unit.side, "move")):
        return position
    reached = models_in_range(position.terrain, unit)
    kept = (t for t in missions.tags if not (t.marker and t.side != unit.side and t.on in reached))
    return replace(position, missions=replace(missions, tags=tuple(kept)))


def _cleared_by_arrivals(position: Position) -> Position:
    """A planned turn reports no moves, but a unit that has come on to an objective made one."""
    side = position.turn.side
    if any(operations(position.missions, side, "move")):
        facts = Facts(position, side)
        for unit in position.on_table(side):
            if models_in_range(position.terrain, unit).keys() - facts.stand(unit).objectives:
                position = markers_cleared(position, unit.id)
    return position


def note_return(position: Position, unit_id: str, models: Collection[str]) -> Position:
    """A rule has brought these models back. Any that fell in this turn were still destroyed in it."""
    back = {index for index, model in enumerate(position.unit(unit_id).models) if model.id in models}

    def noted(stand: Stand) -> Stand:
        returned = tuple(sorted({*stand.returned, *back.difference(stand.lost)}))
        return replace(stand, lost=tuple(i for i in stand.lost if i not in back), returned=returned)

    stands = tuple(noted(each) if each.id == unit_id else each for each in position.missions.stands)
    return replace(position, missions=replace(position.missions, stands=stands))


def _credited(missions: Missions, position: Position, actor: Unit, victim: Unit) -> Missions:
    hostile = actor.side != victim.side
    kill = Kill(victim.id, actor.id, hostile and bool(models_in_range(position.terrain, actor)))
    tags = missions.tags
    for card in missions.in_play(actor.side) if actor.id != victim.id else ():
        tag = Tag(actor.side, card.id, KILLER, actor.id)
        if tag not in tags and any(each.pairing == "target_for_each_killer" for each in card.operations):
            tags = (*tags, tag)
    return replace(missions, kills=(*missions.kills, kill), tags=tags)
