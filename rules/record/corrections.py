"""Correcting an earlier moment without losing the later ones.

Each later node keeps its id, its notes and what it changed, and is laid over the corrected position. Scores
and CP move by as much as they were corrected. Whatever no longer fits is flagged on the node.
"""

from collections.abc import Callable, Iterator
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from rules.core.pieces import Board
from rules.core.ruleset import S
from rules.core.stored import SIDES, BySide
from rules.record.changes import distinct
from rules.record.game import Game
from rules.record.node import Action

Redo = Callable[[S, Action], S | None]
"""Does an action again from a corrected position, or gives None to have its recorded changes carried over."""
_LATER_STANDS = ("at", "facing", "elevation", "agenda", "this_phase", "furthest")
"""No conflict arises over these: a model sets off from its corrected place, and the rest is book-keeping."""


def insert(game: Game[S], after: int, action: Action, position: S, redo: Redo[S] | None = None) -> int:
    """Puts an action in after a node, ahead of all that followed it. Returns the new node."""
    old = game.copy()
    for child in old.children(after):
        game.delete(child)
    node = game.play(after, action, position)
    _carry(old, game, after, node, redo)
    return node


def take_out(game: Game[S], node: int, redo: Redo[S] | None = None) -> int:
    """Removes one action, and keeps all that followed it. Returns the node before it."""
    old = game.copy()
    parent = old.nodes[node].parent
    game.delete(node)
    assert parent is not None
    _carry(old, game, node, parent, redo)
    order = (old.children(node) if child == node else (child,) for child in old.children(parent))
    game.reorder(parent, tuple(child for children in order for child in children))
    return parent


def laid_over(was: S, became: S, now: S) -> S:
    """`now` with the change from `was` to `became` made."""
    merged: S = _merged(was, became, now, (), [])
    return merged


def _carry(old: Game[S], game: Game[S], top: int, onto: int, redo: Redo[S] | None) -> None:
    for at in old.walk(top):
        node = old.nodes[at]
        if at == top or node.parent is None:
            continue
        parent = onto if node.parent == top else node.parent
        was, became, now = old.position(node.parent), old.position(at), game.position(parent)
        clashes: list[str] = []
        result = (redo and redo(now, node.action)) or _merged(was, became, now, (), clashes)
        if result != became or now != was:
            clashes += _misfits(game, node.action, (was, became), (now, result), bool(node.changes))
        conflicts = tuple(dict.fromkeys((*node.conflicts, *clashes)))
        changes = game.changes_between(now, result)
        game.attach(replace(node, parent=parent, changes=changes, conflicts=conflicts))


def _merged(was: Any, became: Any, now: Any, place: tuple[str, ...], clashes: list[str]) -> Any:
    """`now` with the change from `was` to `became` made. Where both changed one value, the later stands."""
    if was is became or was == became:
        return now
    if now is was or now == was or (place and place[-1] in _LATER_STANDS):
        return became
    if isinstance(was, BySide) and isinstance(became, BySide) and isinstance(now, BySide):
        totals = [now.of(side) + became.of(side) - was.of(side) for side in SIDES]
        if min(totals) < 0:
            clashes.append(f"{place[-1].upper()} would fall below 0 here")
        return BySide(*(max(0, total) for total in totals))
    if isinstance(was, Struct) and type(was) is type(became) is type(now):
        values = {
            name: _merged(
                getattr(was, name), getattr(became, name), getattr(now, name), (*place, name), clashes
            )
            for name in was.__struct_fields__
        }
        return replace(now, **values)
    if all(map(_keyed, (was, became, now))):
        return _merged_by_id(was, became, now, place[:-1], clashes)
    if all(isinstance(each, tuple) for each in (was, became, now)) and became[: len(was)] == was:
        return now + became[len(was) :]
    if became != now:
        clashes.append(f"{_named(place)} is set again here, which replaces the correction")
    return became


def _keyed(things: Any) -> bool:
    return isinstance(things, tuple) and all(hasattr(thing, "id") for thing in things) and distinct(things)


def _merged_by_id(was: Any, became: Any, now: Any, place: tuple[str, ...], clashes: list[str]) -> Any:
    old, later, merged = ({thing.id: thing for thing in things} for things in (was, became, now))
    for name, thing in later.items():
        here = (*place, getattr(thing, "name", "") or name)
        if name not in old:
            if merged.get(name, thing) != thing:
                clashes.append(f"{_named(here)} is added again here, which replaces the correction")
            merged[name] = thing
        elif name in merged:
            merged[name] = _merged(old[name], thing, merged[name], here, clashes)
        elif thing != old[name]:
            clashes.append(f"{_named(here)} changes here, but the correction removed it")
    return tuple(thing for name, thing in merged.items() if name in later or name not in old)


def _named(place: tuple[str, ...]) -> str:
    named = ", ".join(dict.fromkeys((*place[:-1], place[-1].replace("_", " "))))
    return named[:1].upper() + named[1:]


def _misfits(game: Game[S], action: Action, old: tuple[S, S], new: tuple[S, S], acts: bool) -> Iterator[str]:
    """Units that take part though they are gone, lost models that move or die, and new violations."""
    if not (acts or action.unit):
        return
    was, became, now, result = map(game.ruleset.board, (*old, *new))
    for unit in dict.fromkeys((action.unit, *action.targets)):
        before, after = was.squad(unit), now.squad(unit)
        if before and before.pieces and not (after and after.pieces):
            yield f"{before.name} takes part here, but is no longer on the table"
    touched = _touched(was, became)
    standing = {piece.id for piece in now.pieces()}
    for piece in was.pieces():
        if piece.id in touched and piece.id not in standing:
            yield f"{piece.name} moves or is hurt here, but has already been removed"
    if units := {piece.unit for piece in result.pieces() if piece.id in touched}:
        known = {(v.rule, v.models) for v in game.ruleset.violations(old[1], units)}
        yield from (str(v) for v in game.ruleset.violations(new[1], units) if (v.rule, v.models) not in known)


def _touched(before: Board, after: Board) -> set[str]:
    old, new = ({piece.id: piece for piece in board.pieces()} for board in (before, after))
    return {name for name in old.keys() | new.keys() if old.get(name) != new.get(name)}
