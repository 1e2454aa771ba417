"""A what-if puts the enemy somewhere to try a plan. The game's tree remembers how they were before it."""

from msgspec import Struct
from msgspec.structs import replace

from rules.core.stored import SIDES, Side, opponent
from rules.record.game import Game
from rules.record.node import ROOT, Action
from rules.w40k.abilities.in_force import has_keyword
from rules.w40k.state.position import Position
from rules.w40k.state.units import Unit

REPLY, DROPS, RESTORE = "reply", "drops", "restore"
"""The kinds of action that begin one, whose `side` is the enemy's, and the kind that ends it."""


class WhatIf(Struct, frozen=True):
    enemy: Side
    origin: int
    """The node that it set out from."""
    before: Position
    begun: Position
    by_drops: bool


def what_if(game: Game[Position], node: int) -> WhatIf | None:
    """The one that this node is in. The battle, another layout or a fresh line-up ends it."""
    now, starts = game.position(node), []
    for step in () if game.in_battle(node) else map(game.nodes.__getitem__, game.ancestors(node)):
        if step.action.kind == RESTORE:
            break
        if step.action.kind in (REPLY, DROPS):
            starts.append(step)
    if not (starts and (enemy := starts[0].action.side)):
        return None
    origin = [each for each in starts if each.action.side == enemy][-1].parent or ROOT
    before, begun = game.position(origin), game.position(starts[0].id)
    lined_up = all(unit.provisional for unit in now.on_table(enemy)) and not waiting(now, enemy)
    if lined_up or before.terrain.zones != now.terrain.zones:
        return None
    return WhatIf(enemy, origin, before, begun, starts[0].action.kind == DROPS)


def waiting(position: Position, side: Side) -> list[Unit]:
    return [unit for unit in position.army(side) if unit.place == "undeployed"]


def _put_back(unit: Unit, was: Unit) -> Unit:
    poses = {model.id: model.pose for model in was.models}
    unit = unit.with_models(lambda model: model.posed(poses.get(model.id, model.pose)))
    return replace(unit, place=was.place, aboard=was.aboard, provisional=was.provisional)


def restored(position: Position, trial: WhatIf) -> Position:
    """The enemy is where it was. So is each of my units that is yet to drop, if it still has room."""
    from rules.w40k.analysis.deployment.ground import is_legal

    was, ids = {unit.id: unit for unit in trial.before.units}, {unit.id for unit in position.units}
    theirs = (u for u in position.army(trial.enemy) if u.id in was and was[u.id].aboard in (None, *ids))
    position = position.with_units(*(_put_back(unit, was[unit.id]) for unit in theirs))
    for unit in waiting(position, opponent(trial.enemy)) if trial.by_drops else ():
        if unit.id in was and was[unit.id].on_table:
            back = position.with_units(_put_back(unit, was[unit.id]))
            position = back if is_legal(back, unit.id) or not is_legal(trial.before, unit.id) else position
    return position


def plan_at(game: Game[Position], node: int) -> Position:
    """The deployment at this node, without any what-if."""
    trial = what_if(game, node)
    return game.ruleset.resolved(restored(game.position(node), trial)) if trial else game.position(node)


def before_drops(position: Position, enemy: Side) -> tuple[Action, Position]:
    """With all but pinned units lifted. An enemy that was only lined up first fills its transports."""
    from rules.w40k.analysis.deployment.declarations import declared
    from rules.w40k.analysis.deployment.replies import to_drop

    position = declared(position, enemy, to_drop(position, enemy))
    lifted = (replace(u, place="undeployed", provisional=False) for u in position.on_table() if not u.pinned)
    return Action(DROPS, "The armies deploy drop by drop", enemy), position.with_units(*lifted)


def whose_drop(position: Position, begun: Position) -> Side | None:
    """The defender begins, and a Titanic unit costs the next drop too. None once all are down."""

    def taken(side: Side) -> int:
        lifted = {unit.id for unit in waiting(begun, side)}
        return sum(1 + has_keyword(unit, "Titanic") for unit in position.on_table(side) if unit.id in lifted)

    return min((side for side in SIDES[::-1] if waiting(position, side)), key=taken, default=None)
