"""Where a player's cards want their units, and whom they want destroyed: for the map and the computer."""

from collections.abc import Iterator

import shapely
from msgspec import Struct
from msgspec.structs import replace
from shapely.geometry.base import BaseGeometry

from rules.core.stored import Side
from rules.core.terrain import table_region
from rules.w40k.engine.missions.actions import things_wanted, worth
from rules.w40k.engine.missions.awards import lines_in_use
from rules.w40k.engine.missions.facts import Facts
from rules.w40k.rulings import regions
from rules.w40k.state.missions import Card, ScoringLine, Things
from rules.w40k.state.position import Position
from rules.w40k.state.turn import ROUNDS

_TO_BE_DONE = {"controlled", "guarded", "destroyed", "left", "killed_from_objective", "occupied"}
"""Tests that a player sets out to pass, as against those that say which things are worth the effort."""


class Want(Struct, frozen=True):
    text: str
    vp: float
    """Its share of what a line pays."""
    card: str
    region: BaseGeometry | None = None
    """Where a unit should stand."""
    objective: str = ""
    wholly: bool = False
    action: bool = False
    """The unit must then start an action, so it cannot advance, shoot or charge."""
    targets: tuple[str, ...] = ()
    """Enemy units, each worth `vp` to destroy."""
    units: tuple[str, ...] = ()
    """If only certain units will do."""


def wants(position: Position, side: Side) -> list[Want]:
    """For the lines that can score in this round or the next."""
    facts, now = Facts(position, side), max(1, position.turn.round)
    found: list[Want] = []
    for card in position.missions.in_play(side):
        for _, line in lines_in_use(position.missions, side, card):
            first, last = (ROUNDS, ROUNDS) if line.moment == "battle_end" else line.rounds
            if first - 1 <= now <= last:
                found += _line_wants(facts, card, line)
        for operation in card.operations:
            if "shooting" in operation.at and now >= operation.first_round:
                want = Want(operation.name, worth(card, operation), card.id, action=True)
                for place in filter(None, (thing.place for thing in facts.candidates(operation.target))):
                    found.append(replace(want, region=place.region, objective=place.id * place.objective))
    return found


def named_regions(position: Position, side: Side, card: Card) -> dict[str, BaseGeometry]:
    """The zones, territories, quarters and distances that the card names, where the table has them."""
    found: dict[str, BaseGeometry] = {}
    named = [operation.target for operation in card.operations]
    for _, line in lines_in_use(position.missions, side, card):
        named += [each.count for each in (*line.needs, *line.needs_one)] + ([line.per] if line.per else [])
    for things in named:
        if things.of == "quarter":
            found |= {
                name[4:].capitalize(): each for name, each in regions.quarters(position.terrain).items()
            }
        for test in " or ".join(things.where).split(" or "):
            if (drawn := _region(Facts(position, side), test.removeprefix("not "))) is not None:
                found[drawn[0]] = drawn[1]
    return found


def _region(facts: Facts, test: str) -> tuple[str, BaseGeometry] | None:
    name, _, argument = test.partition(":")
    table = table_region(facts.terrain)
    try:
        if name in ("in", "wholly_in"):
            shape = regions.region(facts.terrain, facts.side, argument)
            return regions.REGION_NAMES[argument], shape
        if name in ("near_centre", "presence", "any_presence"):
            return f'{argument}" from the centre', regions.centre(facts.terrain).buffer(float(argument), 32)
        if name in ("near_edge", "flanked"):
            return f'{argument}" from an edge', table.difference(table.buffer(-float(argument)))
    except (regions.Undecided, ValueError):
        return None
    return None


def _line_wants(facts: Facts, card: Card, line: ScoringLine) -> Iterator[Want]:
    for things, least in things_wanted(line):
        vp = line.vp / least
        aims = {test for test in things.where if test in _TO_BE_DONE}
        worthwhile = Things(things.of, tuple(test for test in things.where if test not in aims))
        if things.of == "quarter" and (middle := _region(facts, "".join(things.where))):
            for name, quarter in regions.quarters(facts.terrain).items():
                yield Want(f"Be in {name}", vp, card.id, quarter.difference(middle[1]), wholly=True)
        elif things.of == "friend":
            yield from _standing(facts, card, line, things)
        elif aims and things.of.startswith("enemy") and things.of != "enemy_marker":
            units = (thing.unit for thing in facts.candidates(worthwhile))
            if targets := tuple(dict.fromkeys(unit.id for unit in units if unit and unit.on_table)):
                yield Want(card.name, vp, card.id, targets=targets)
        elif aims:
            for place in (thing.place for thing in facts.candidates(worthwhile) if thing.place):
                yield Want(f"Hold {place.name}", vp, card.id, place.region, place.id * place.objective)


def _standing(facts: Facts, card: Card, line: ScoringLine, things: Things) -> Iterator[Want]:
    where: BaseGeometry = table_region(facts.terrain)
    for test in things.where:
        if drawn := _region(facts, test.removeprefix("not ")):
            where = (shapely.difference if test.startswith("not ") else shapely.intersection)(where, drawn[1])
    tags = tuple(test for test in things.where if test.startswith("tagged:"))
    units = tuple(thing.id for thing in facts.candidates(Things("friend", tags))) if tags else ()
    wholly = any(test.startswith(("wholly_in:", "not in:")) for test in things.where)
    if not where.is_empty and (units or not tags):
        yield Want(card.name, line.vp, card.id, where, wholly=wholly, units=units)
