"""Warhammer 40,000, 11th edition, as the record, the canvas and the commands see it."""

from collections.abc import Collection, Mapping, Sequence
from typing import Any

import msgspec
from msgspec.structs import replace

from geometry.shapes import Point
from rules.core.measuring import Link, Route
from rules.core.pieces import Board, Pose, Status, Violation
from rules.core.ruleset import Measurement, Report, Ruleset
from rules.core.stored import SIDES, BySide, InputError, Side
from rules.core.terrain import Terrain
from rules.record.game import Game
from rules.record.game_file import GAME_KEYS
from rules.record.reading import typed
from rules.record.table_file import TERRAIN_KEYS, read_terrain, write_terrain
from rules.w40k.board import mission_marks, score_lines, squad_of, status_of
from rules.w40k.rulings.coherency import LINK, SPAN, coherency, links
from rules.w40k.rulings.objectives import control
from rules.w40k.rulings.placement import is_deploying, placement
from rules.w40k.rulings.resolve import resolve, unresolved
from rules.w40k.state.position import Position
from rules.w40k.state.units_file import read_units, write_unit


class Warhammer40k(Ruleset[Position]):
    id = "40k-11"
    title = "Warhammer 40,000 (11th edition)"
    coherency = (LINK, SPAN)

    def read(self, table: dict[str, Any]) -> Position:
        terrain = _layout_terrain(table) if "layout" in table else read_terrain(table)
        units = table.pop("units", [])
        if "terrain" in table:
            raise InputError('unknown key "terrain"; the nearest known key is "areas"')
        rest = typed(table, Position, also=(*GAME_KEYS, *TERRAIN_KEYS, "layout"))
        return replace(rest, terrain=terrain, units=read_units(units))

    def write(self, position: Position) -> dict[str, Any]:
        rest = msgspec.to_builtins(replace(position, terrain=Terrain(), units=()))
        rest.pop("terrain", None)
        return {**write_terrain(position.terrain), **rest, "units": list(map(write_unit, position.units))}

    def resolved(self, position: Position) -> Position:
        return resolve(position)

    def stored(self, position: Position) -> Position:
        return unresolved(position)

    def names(self, position: Position) -> dict[Side, str]:
        return {side: position.name_of(side) for side in SIDES}

    def named(self, position: Position, names: Mapping[Side, str]) -> Position:
        attacker, defender = (position.player(side).named(names[side]) for side in SIDES)
        return replace(position, attacker=attacker, defender=defender)

    def board(self, position: Position) -> Board:
        held = control(position)
        return Board(
            position.terrain,
            tuple(map(squad_of, position.units)),
            self.names(position),
            status_of(position),
            {name: each.side for name, each in held.items()},
            score=score_lines(position),
            marks=mission_marks(position),
            control_totals={name: BySide(c.attacker, c.defender) for name, c in held.items() if c.units},
        )

    def status(self, position: Position) -> Status:
        return status_of(position)

    def placed(self, position: Position, poses: Mapping[str, Pose]) -> Position:
        return resolve(position.placed(poses))

    def violations(self, position: Position, units: Collection[str]) -> list[Violation]:
        judged = [unit for unit in position.on_table() if unit.id in units]
        return [
            violation
            for unit in judged
            for violation in (
                *placement(position, unit, zone=is_deploying(position, unit.side)),
                *coherency(unit),
            )
        ]

    def links(self, position: Position, unit: str, *, if_broken: bool) -> Sequence[Link]:
        return () if if_broken and not coherency(position.unit(unit)) else links(position.unit(unit))

    def settled(self, position: Position, poses: Mapping[str, Pose]) -> Mapping[str, Pose]:
        from rules.w40k.rulings.moves.settling import settled

        return settled(position, poses)

    def filling(self, position: Position, unit: str, level: float, near: Point) -> Mapping[str, Pose]:
        from rules.w40k.rulings.moves.settling import filling

        return filling(position, position.unit(unit), level, near)

    def route(self, position: Position, model: str, stops: Sequence[Pose]) -> Route:
        from rules.w40k.rulings.moves.pacing import paced

        return paced(position, model, stops)

    def refereed(self, position: Position) -> bool:
        return position.agenda is not None

    # What only a command needs is imported when it is asked for, so that opening a game stays quick.

    def ready_for_battle(self, position: Position) -> Position:
        if all(position.missions.hand(side).primary for side in SIDES):
            return position
        from rules.w40k.catalogue.missions import with_missions

        return with_missions(position)

    def measure(self, position: Position) -> Measurement:
        from rules.w40k.rulings.measure import measure

        return measure(position)

    def odds(
        self, position: Position, attacker: str, target: str, fight: bool, using: Sequence[str] = ()
    ) -> Report:
        from rules.w40k.analysis.odds.report import report

        return report(position, attacker, target, fight, using)

    def play(self, game: Game[Position], seed: int) -> None:
        from rules.w40k.analysis.computer.play import play_out

        play_out(game, seed)


def _layout_terrain(table: dict[str, Any]) -> Terrain:
    from rules.w40k.catalogue.layouts import layout_terrain

    if both := [key for key in TERRAIN_KEYS if key in table and key not in ("table", "markers")]:
        raise InputError(f'"layout" takes the place of the terrain and zones, so leave out "{both[0]}"')
    try:
        terrain = layout_terrain(typed(table.pop("layout"), str))
    except InputError as error:
        raise InputError(f"layout: {error}") from error
    if "table" in table and typed(table["table"], tuple[float, float], "table") != terrain.table:
        raise InputError("table: this layout is for a table of {:g} x {:g}".format(*terrain.table))
    return replace(terrain, markers=terrain.markers + read_terrain(table).markers)


RULESET = Warhammer40k()
