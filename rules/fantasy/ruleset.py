"""Fantasy Battle shooting, as the record, the canvas and the commands see it."""

from collections.abc import Collection, Mapping
from typing import Any

import msgspec
from msgspec.structs import asdict, replace

import assets
from geometry.caches import per_table, weighed
from rules.core.pieces import Board, Piece, Pose, Squad, Status, Violation
from rules.core.ruleset import Ruleset
from rules.core.stored import SIDES, InputError, Side
from rules.core.terrain import Terrain
from rules.fantasy import computer, reports
from rules.fantasy.data import data
from rules.fantasy.edits import read_scenery
from rules.fantasy.formation import posed, violations
from rules.fantasy.position import Numbers, Player, Position, Unit, ground
from rules.fantasy.units_file import read_units, write_unit
from rules.record.game import Game
from rules.record.game_file import GAME_KEYS, decode_game
from rules.record.reading import typed
from rules.record.table_file import TERRAIN_KEYS, read_terrain, write_terrain

_PHASES = {"move": "Movement", "guess": "Shooting", "shoot": "Shooting"}


class FantasyBattle(Ruleset[Position]):
    id = "fantasy-5"
    title = "Warhammer Fantasy Battle (5th edition), shooting"

    def read(self, table: dict[str, Any]) -> Position:
        terrain, units = read_scenery(read_terrain(table)), table.pop("units", [])
        if "terrain" in table:
            raise InputError('unknown key "terrain"; the nearest known key is "areas"')
        given = typed(table.get("numbers", {}), dict[str, Any], "numbers")
        if not given.keys() >= set(Numbers.__struct_fields__):
            table["numbers"] = msgspec.to_builtins(data().numbers) | given
        rest = typed(table, Position, also=(*GAME_KEYS, *TERRAIN_KEYS))
        return replace(rest, terrain=terrain, units=read_units(units))

    def write(self, position: Position) -> dict[str, Any]:
        rest = msgspec.to_builtins(replace(position, terrain=Terrain(), units=()))
        rest.pop("terrain", None)
        rest |= {"house_rules": asdict(position.house_rules), "units": list(map(write_unit, position.units))}
        return write_terrain(position.terrain) | dict(rest)

    def names(self, position: Position) -> dict[Side, str]:
        return {side: position.name(side) for side in SIDES}

    def named(self, position: Position, names: Mapping[Side, str]) -> Position:
        return replace(position, attacker=Player(names["attacker"]), defender=Player(names["defender"]))

    def board(self, position: Position) -> Board:
        return Board(
            position.terrain,
            tuple(_squad(position.terrain, unit, bool(position.opponents(unit))) for unit in position.units),
            self.names(position),
            self.status(position),
            measuring=position.turn.stage != "guess",
        )

    def status(self, position: Position) -> Status:
        turn = position.turn
        phase = _PHASES[turn.stage] if turn.round else "Deployment"
        return Status(turn.round, turn.side, phase, finished=turn.finished)

    def placed(self, position: Position, poses: Mapping[str, Pose]) -> Position:
        changed = (posed(unit, poses) for unit in position.units if any(m.id in poses for m in unit.models))
        return repositioned(position, *changed)

    def violations(self, position: Position, units: Collection[str]) -> list[Violation]:
        return [
            each for unit in position.on_table() if unit.id in units for each in violations(position, unit)
        ]

    def refereed(self, position: Position) -> bool:
        return position.turn.stage != "move" and not position.turn.finished

    measure = staticmethod(reports.measure)
    odds = staticmethod(reports.odds)
    play = staticmethod(computer.play)


def repositioned(position: Position, *units: Unit) -> Position:
    """To turn or re-form in its own turn is also to move, but a machine pivots freely."""
    turn, marked = position.turn, []
    for unit in units:
        was = position.unit(unit.id)
        machines = [[model.at for model in each.of_role("machine")] for each in (was, unit)]
        stirred = machines[0] != machines[1] if machines[0] else was.models != unit.models
        own_move = turn.round > 0 and turn.stage == "move" and unit.side == turn.side
        marked.append(replace(unit, moved=True) if stirred and own_move else unit)
    return position.with_units(*marked)


@per_table(weighed(1024, lambda squad: 800 * squad.size))
def _squad(terrain: Terrain, unit: Unit, in_melee: bool) -> Squad:
    pieces = (
        Piece(
            model.id,
            unit.id,
            unit.side,
            model.name or unit.title,
            model.footprint,
            ground(terrain, model.at),
            leader=model.role == "character",
            wounds=model.profile.W,
            wounds_lost=model.wounds_lost,
        )
        for model in unit.living
    )
    badges = {"fleeing": unit.fleeing, "melee": in_melee, "fired": unit.fired, "moved": unit.moved}
    weapons = (model.weapon for model in unit.living if model.weapon and model.weapon.kind != "diver")
    return Squad(
        unit.id,
        unit.title,
        unit.side,
        tuple(pieces),
        alive=len(unit.living),
        size=len(unit.models),
        points=unit.points,
        away="" if unit.living else "Destroyed",
        badges=tuple(badge for badge, has in badges.items() if has and unit.living),
        move=min((model.profile.M for model in unit.bodies), default=0.0),
        ranges=tuple({weapon.name: weapon.range for weapon in weapons}.items()),
        block=unit.formation != "skirmish",
    )


RULESET = FantasyBattle()


def sample_game() -> Game[Position]:
    return decode_game(assets.read("fantasy_scenario.json"), lambda _: RULESET)
