"""What missions ask of players, and the things that operations have them pick or tag."""

import math
from collections.abc import Callable, Iterable
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from geometry.shapes import Point
from rules.core.stored import Side, opponent
from rules.w40k.engine.missions.actions import KILLER, operation_of, tagged
from rules.w40k.engine.missions.facts import Facts, Thing
from rules.w40k.state.missions import Card, Missions, Operation, Tag, Task, Things
from rules.w40k.state.position import Position
from rules.w40k.state.units import Unit

QuestionKind = Literal[
    "approach", "fixed", "draw", "replace", "choose", "remove", "score", "achieve", "doubt", "swap", "discard"
]


class Question(Struct, frozen=True):
    """Wants from `least` to `most` of its options. With no options there is nothing to decide."""

    kind: QuestionKind
    side: Side
    text: str
    options: dict[str, str] = {}
    """Their labels, by id."""
    least: int = 0
    most: int = 0
    suggested: tuple[str, ...] = ()
    """A sensible answer."""

    @property
    def chance(self) -> bool:
        """A card is drawn: each option is as likely as the next."""
        return self.kind == "draw"

    def takes(self, chosen: tuple[str, ...]) -> bool:
        return set(chosen) <= self.options.keys() and self.least <= len(set(chosen)) <= self.most

    def labels(self, chosen: tuple[str, ...]) -> str:
        return ", ".join(label for key, label in self.options.items() if key in chosen)


def one_of(
    kind: QuestionKind, side: Side, text: str, options: dict[str, str], suggested: str = ""
) -> Question:
    """By default the first is suggested."""
    return Question(kind, side, text, options, 1, 1, (suggested or next(iter(options)),))


class Outcome(Struct, frozen=True):
    position: Position
    text: str
    """What the player did, without their name."""
    then: tuple[Task, ...] = ()
    """Business that now comes next."""


class Business(Struct, frozen=True):
    """A task's question, and what answering it does."""

    ask: Question
    resolve: Callable[[tuple[str, ...]], Outcome]


def tagging(missions: Missions, side: Side) -> list[tuple[Card, Operation]]:
    """The player's operations that leave something on one objective, area or unit."""
    return [
        (card, each)
        for card in missions.in_play(side)
        for each in card.operations
        if each.tag and each.pairing != "unit_for_each_target"
    ]


def targets(position: Position, side: Side, operation: Operation) -> list[Thing]:
    """Everything of the right kind, with those that the card allows first."""
    facts = Facts(position, side)
    allowed = {thing.id for thing in facts.candidates(operation.target)}
    every = (each for each in facts.find(Things(operation.target.of)) if not each.unit or each.unit.living)
    return sorted(every, key=lambda thing: thing.id not in allowed)


def with_tag(position: Position, side: Side, card: Card, operation: Operation, target: str) -> Position:
    return replace(position, missions=tagged(position.missions, side, card.id, operation, target))


def without_tag(position: Position, tag: Tag) -> Position:
    """Of several that are alike, one goes."""
    tags = list(position.missions.tags)
    tags.remove(tag)
    return replace(position, missions=replace(position.missions, tags=tuple(tags)))


def tags_of(position: Position, side: Side) -> list[tuple[Tag, str]]:
    """Each of the player's markers and tags, in words."""
    facts = Facts(position, side)
    names = {place.id: place.name for place in facts.places.values()}
    names |= {unit.id: unit.title for unit in position.units}
    found = []
    for tag in position.missions.tags:
        if tag.side == side and tag.on in names:
            what = "Has destroyed a unit" if tag.name == KILLER else tag.name.capitalize()
            what = f"{names[tag.unit]} is to guard" if tag.unit in names else f"{what}:"
            found.append((tag, f"{what} {names[tag.on]}"))
    return found


def choice_tasks(position: Position, side: Side, card: Card, operation: Operation) -> list[Task]:
    facts = Facts(position, side)
    subjects = [""]
    if operation.pairing == "unit_for_each_target":
        subjects = [thing.id for thing in facts.candidates(operation.target)]
    elif operation.pairing == "target_for_each_killer":
        credited = {kill.id for kill in position.missions.kills}
        unknown = any(thing.id not in credited for thing in facts.find(Things("enemy", ("destroyed",))))
        subjects = [unit.id for unit in position.on_table(side) if unknown or facts.tagged(unit.id, KILLER)]
    return [Task("choose", side, card.id, operation.id, subject) for subject in subjects]


def choose(position: Position, task: Task) -> Business | None:
    if position.missions.card(task.card) not in position.missions.in_play(task.side):
        return None
    operation = operation_of(position.missions, task.card, task.operation)
    facts = Facts(position, task.side)
    if operation.pairing == "unit_for_each_target":
        return _guard(facts, task, operation)
    if operation.pairing == "target_for_each_killer":
        return _claim(facts, task, operation)
    things, most = facts.candidates(operation.target), operation.most
    if not things and operation.otherwise:
        things, most = facts.candidates(operation.otherwise), 1
    placed = {t.on for t in position.missions.tags if (t.side, t.name) == (task.side, operation.tag)}
    if most and operation.lasts == "battle":  # Any that were placed by hand count.
        things, most = [thing for thing in things if thing.id not in placed], max(0, most - len(placed))
    if not things or most == 0:
        return None
    chooser = opponent(task.side) if operation.opponent_chooses else task.side
    most = min(most or len(things), len(things))
    least = min(operation.least, most)
    # A friend is picked to go forward; anything else, to be within the chooser's reach.
    near = position.on_table(opponent(chooser) if operation.target.of == "friend" else chooser)
    suggested = tuple(thing.id for thing in sorted(things, key=lambda t: _apart(_where(t), near))[:most])
    count = str(most) if least == most else f"{least} to {most}"
    noun = {"friend": "unit", "enemy": "enemy unit"}.get(operation.target.of, operation.target.of)
    text = f"{position.missions.card(task.card).name}: choose {count} {noun}{'s' * (most > 1)}"
    text += " for your markers" * operation.marker
    ask = Question("choose", chooser, text, options_of(things), least, most, suggested)

    def resolve(chosen: tuple[str, ...]) -> Outcome:
        missions = position.missions
        for target in chosen:
            missions = tagged(missions, task.side, task.card, operation, target)
        told = f"chooses {ask.labels(chosen)} ({operation.name})"
        return Outcome(replace(position, missions=missions), told)

    return Business(ask, resolve)


def _guard(facts: Facts, task: Task, operation: Operation) -> Business | None:
    position, place = facts.position, facts.places.get(task.subject)
    units = facts.find(Things("friend", ("on_table",)))
    if not place or not units:
        return None
    units.sort(key=lambda thing: math.dist(_where(thing), place.at))
    there = [unit.id for unit in facts.present(place, task.side)]
    text = f"{operation.name} {place.name} with which unit?"
    ask = Question("choose", task.side, text, options_of(units), 0, 1, ((*there, units[0].id)[0],))

    def resolve(chosen: tuple[str, ...]) -> Outcome:
        if not chosen:
            return Outcome(position, f"picks no unit for {place.name}")
        missions = tagged(position.missions, task.side, task.card, operation, place.id, chosen[0])
        return Outcome(replace(position, missions=missions), f"picks {ask.labels(chosen)} for {place.name}")

    return Business(ask, resolve)


def _claim(facts: Facts, task: Task, operation: Operation) -> Business | None:
    position, unit = facts.position, facts.units.get(task.subject)
    if unit is None:
        return None
    things = [t for t in facts.candidates(operation.target) if t.place and facts.reaches(unit, t.place)]
    if not things:
        return None
    known = facts.tagged(unit.id, KILLER)
    text = f"{operation.name} with {unit.title}{'' if known else ', if it has destroyed a unit'}?"
    ask = Question("choose", task.side, text, options_of(things), 0, 1, (things[0].id,) * known)

    def resolve(chosen: tuple[str, ...]) -> Outcome:
        if not chosen:
            return Outcome(position, f"does not {operation.name.lower()} with {unit.title}")
        missions = tagged(position.missions, task.side, task.card, operation, chosen[0])
        spent = Tag(task.side, task.card, KILLER, unit.id)
        missions = replace(missions, tags=tuple(tag for tag in missions.tags if tag != spent))
        told = f"chooses {ask.labels(chosen)} ({operation.name})"
        return Outcome(replace(position, missions=missions), told)

    return Business(ask, resolve)


def remove_marker(position: Position, task: Task) -> Business | None:
    missions = position.missions
    kind = operation_of(missions, task.card, task.operation).removes or "own_marker"
    if not (things := Facts(position, task.side).find(Things(kind))):
        return None
    # The last marker scores for whoever stands on it, so the furthest goes first.
    furthest = max(things, key=lambda thing: _apart(_where(thing), position.on_table(task.side)))
    ask = one_of("remove", task.side, "Remove which operation marker?", options_of(things), furthest.id)

    def resolve(chosen: tuple[str, ...]) -> Outcome:
        owner = task.side if kind == "own_marker" else opponent(task.side)
        tag = next(t for t in missions.tags if t.marker and t.side == owner and t.on == chosen[0])
        return Outcome(without_tag(position, tag), f"removes the marker in {ask.labels(chosen)}")

    return Business(ask, resolve)


def options_of(named: Iterable[Thing | Card]) -> dict[str, str]:
    return {each.id: each.name for each in named}


def _where(thing: Thing) -> Point:
    if thing.unit:
        return (thing.unit.living or thing.unit.models)[0].at
    return thing.place.at if thing.place else (0.0, 0.0)


def _apart(point: Point, units: Iterable[Unit]) -> float:
    """Only for ranking suggestions, so a unit's first model stands for it."""
    return min((math.dist(point, unit.living[0].at) for unit in units), default=0.0)
