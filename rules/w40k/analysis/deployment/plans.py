"""Named deployments in one game, one turned round to the other zone, and one as a tape measures it."""

import itertools

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from rules.core.pieces import Pose
from rules.core.stored import Side, opponent
from rules.core.terrain_edits import opposite
from rules.record.game import Game
from rules.record.node import Action
from rules.w40k.analysis.deployment.anchors import Seat
from rules.w40k.state.position import Position
from rules.w40k.state.units import Model, Unit


def plans(game: Game[Position]) -> list[int]:
    """The named nodes from before the battle, oldest first."""
    return list(filter(game.is_plan, sorted(game.nodes)))


def keep_plan(game: Game[Position], node: int, name: str) -> int:
    """Names the deployment at this node, and returns the plan's node. An older plan gives the name up."""
    for older in plans(game):
        if game.nodes[older].name == name:
            game.annotate(older, name="")
    if game.nodes[node].name:
        node = game.play(node, Action("edit", f"Copied as {name}"), game.position(node))
    game.annotate(node, name=name)
    return node


def unplaced(position: Position, side: Side) -> list[str]:
    """The side's units that have only been lined up, or not even that. To pin one is to place it."""
    return [
        unit.id
        for unit in position.army(side)
        if unit.place == "undeployed" or (unit.provisional and unit.on_table and not unit.pinned)
    ]


def turned_round(position: Position) -> Position:
    """Each army in the other zone, in the same places about the table's centre.

    Zones belong to the attacker and the defender, so the players change roles, and take their missions along.
    """
    across = opposite(position.terrain)

    def turned(pose: Pose) -> Pose:
        x, y = across(pose.at)
        return Pose((round(x, 6), round(y, 6)), (pose.facing + 180) % 360, pose.elevation)

    units = (
        replace(unit.with_models(lambda model: model.posed(turned(model.pose))), side=opponent(unit.side))
        for unit in position.units
    )
    missions = position.missions
    dispositions = missions.dispositions or position.terrain.source.dispositions
    return replace(
        position,
        units=tuple(units),
        attacker=position.defender,
        defender=position.attacker,
        turn=replace(position.turn, first=opponent(position.turn.first)),
        missions=replace(
            missions, dispositions=dispositions[::-1], attacker=missions.defender, defender=missions.attacker
        ),
        agenda=None,
    )


def side_in(plan: Position, position: Position, side: Side) -> Side:
    """The side that the army on `side` of `position` has in a plan, which may have been turned round."""
    mine = {unit.id for unit in position.units if unit.side == side}
    return next((unit.side for unit in plan.units if unit.id in mine), side)


def free_name(game: Game[Position], stem: str) -> str:
    taken = {node.name for node in game.nodes.values()}
    return next(name for number in itertools.count(1) if (name := f"{stem} {number}") not in taken)


EDGES = (("left", "right"), ("my edge", "their edge"))


class Taped(Struct, frozen=True):
    edges: tuple[str, str]
    """As seen from the seat: the nearer side edge, and the nearer of the other two."""
    models: tuple[tuple[Model, float, float], ...]
    """Each with the gaps from those edges to its base."""


def taped(table: tuple[float, float], unit: Unit, seat: Seat) -> Taped:
    low, high = np.sort([seat.seen((0, 0)), seat.seen(table)], axis=0)
    far = np.mean([seat.seen(model.at) for model in unit.living], axis=0) > (low + high) / 2

    def gaps(model: Model) -> tuple[Model, float, float]:
        ring = np.array([seat.seen(point) for point in model.footprint.ring.tolist()])
        across, deep = np.where(far, high - ring.max(axis=0), ring.min(axis=0) - low).tolist()
        return model, across, deep

    return Taped((EDGES[0][int(far[0])], EDGES[1][int(far[1])]), tuple(map(gaps, unit.living)))
