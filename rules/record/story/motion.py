"""The frames between two positions, and a stretch of play as one picture."""

import math
from bisect import bisect_right
from collections.abc import Sequence
from itertools import accumulate, pairwise
from statistics import fmean
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from geometry.shapes import Footprint, Point
from rules.core.pieces import Board, Ink, Mark, Piece, Squad
from rules.record.game import Game
from rules.record.node import Action, Path
from rules.record.story.log import DiceRow, board_at, board_before, dice_rows

STRIKES: dict[str, Ink] = {"shoot": "white", "charge": "red", "fight": "white"}
"""The actions that are drawn as an arrow from a unit to its targets."""
STRIKE_KEY: dict[Ink, str] = {"white": "Shoot or fight", "red": "Charge"}
LEAST_MOVE = 0.5
"""A unit that moved less than this gets no arrow in a picture."""
GHOST = 0.22
Place = tuple[float, float, float]


class Frame(Struct, frozen=True):
    """A board, and what a replay draws over it."""

    board: Board
    marks: tuple[Mark, ...] = ()
    trails: tuple[Mark, ...] = ()
    faded: tuple[Piece, ...] = ()
    """Pieces that are not on the board, such as casualties. They are drawn at `opacity`."""
    opacity: float = GHOST
    rolls: tuple[DiceRow, ...] = ()
    rolls_at: Point = (0.0, 0.0)


def route(before: Piece, after: Piece, action: Action) -> tuple[Place, ...]:
    """Where a model went. Its ends are always the two positions', even after a correction."""
    start, end = (*before.base.at, before.elevation), (*after.base.at, after.elevation)
    return (start, *(at for at in action.paths.get(after.id, ()) if at not in (start, end)), end)


def travelled(path: Sequence[Place], share: float) -> tuple[Place, ...]:
    """The first `share` of a path, by length."""
    lengths = [0.0, *accumulate(math.dist(a, b) for a, b in pairwise(path))]
    reached = share * lengths[-1]
    passed = bisect_right(lengths, reached)
    if passed == len(path):
        return tuple(path)
    part = (reached - lengths[passed - 1]) / (lengths[passed] - lengths[passed - 1])
    x, y, z = (a + (b - a) * part for a, b in zip(path[passed - 1], path[passed], strict=True))
    return (*path[:passed], (x, y, z))


def centre(pieces: Sequence[Piece]) -> Point:
    return fmean(piece.base.at[0] for piece in pieces), fmean(piece.base.at[1] for piece in pieces)


def _nearest(pieces: Sequence[Piece], to: Point) -> Piece:
    return min(pieces, key=lambda piece: math.dist(piece.base.at, to))


def _between(a: Point, b: Point, share: float) -> Point:
    return a[0] + (b[0] - a[0]) * share, a[1] + (b[1] - a[1]) * share


def strikes(before: Board, action: Action) -> tuple[Mark, ...]:
    """An arrow from the acting unit to each of its targets."""
    actor = before.squad(action.unit)
    if action.kind not in STRIKES or actor is None or not actor.pieces:
        return ()
    base = _nearest(actor.pieces, centre(actor.pieces)).base
    source = base.at
    arrows = []
    for target in map(before.squad, dict.fromkeys(action.targets)):
        if target is not None and target.pieces and target is not actor:
            hit = _nearest(target.pieces, centre(target.pieces)).base
            gap = max(math.dist(source, hit.at), 1e-6)
            tip = _between(source, hit.at, max(0.5, 1 - hit.shape.width / 2 / gap))
            tail = _between(source, hit.at, min(0.25, base.shape.width / 2 / gap))
            arrows.append(Mark("arrow", (tail, tip), STRIKES[action.kind]))
    return tuple(arrows)


class Motion:
    """One action as it unfolds: models glide, arrows reach their targets, and then casualties fade."""

    def __init__(self, before: Board, after: Board, action: Action) -> None:
        self.before, self.after, self.action = before, after, action
        self._was = {piece.id: piece for piece in before.pieces()}
        now = {piece.id: piece for piece in after.pieces()}
        self.routes = {
            name: route(self._was[name], piece, action)
            for name, piece in now.items()
            if name in self._was and piece is not self._was[name] and piece.pose != self._was[name].pose
        }
        self.gone = tuple(piece for name, piece in self._was.items() if name not in now)
        self.arrows = strikes(before, action)
        self.rolls = dice_rows(action.rolls, before)
        self._arrived = not now.keys() <= self._was.keys()

    @classmethod
    def of(cls, game: Game[Any], *nodes: int) -> "Motion":
        """One node's action, or several successive ones as one."""
        actions = [game.nodes[node].action for node in nodes]
        paths: dict[str, Path] = {}
        for action in actions:
            paths |= {model: paths.get(model, ()) + path for model, path in action.paths.items()}
        joined = replace(
            actions[0],
            text=". ".join(dict.fromkeys(action.text for action in actions)),
            override=any(action.override for action in actions),
            paths=paths,
            targets=tuple(target for action in actions for target in action.targets),
            rolls=tuple(roll for action in actions for roll in action.rolls),
        )
        return cls(board_before(game, nodes[0]), board_at(game, nodes[-1]), joined)

    @property
    def shows(self) -> bool:
        """Whether anything happens on the table."""
        return bool(self.routes or self.gone or self.arrows or self._arrived or self.action.marks)

    @property
    def seconds(self) -> float:
        """How long it takes at normal speed."""
        return 1.2 if self.rolls else 0.8 if self.shows else 0.3

    @property
    def rolls_at(self) -> Point:
        for unit in (*self.action.targets, self.action.unit):
            for board in (self.after, self.before) if self.routes else (self.before, self.after):
                if (squad := board.squad(unit)) is not None and squad.pieces:
                    return centre(squad.pieces)
        return self.after.terrain.table[0] / 2, self.after.terrain.table[1] / 2

    def at(self, progress: float) -> Frame:
        """From 0 to 1. At 1 the board is the position after the action, with its trails, arrows and dice."""
        progress = min(1.0, max(0.0, progress))
        eased, late = progress * progress * (3 - 2 * progress), max(0.0, 2 * progress - 1)
        paths = {name: travelled(path, eased) for name, path in self.routes.items()}
        board = self.after
        if progress < 1:
            squads = tuple(self._squad_at(squad, paths, eased) for squad in self.after.squads)
            board = replace(self.after if late else self.before, squads=squads)
        reach = min(1.0, 2.5 * progress)
        arrows = (
            replace(arrow, points=(arrow.points[0], _between(arrow.points[0], arrow.points[1], reach)))
            for arrow in self.arrows
        )
        return Frame(
            board,
            marks=tuple(arrows) if reach else (),
            trails=tuple(
                Mark("line", tuple(place[:2] for place in path), self._was[name].side)
                for name, path in paths.items()
            ),
            faded=self.gone,
            opacity=1 - late * (1 - GHOST),
            rolls=self.rolls if reach == 1 else (),
            rolls_at=self.rolls_at,
        )

    def _squad_at(self, squad: Squad, paths: dict[str, tuple[Place, ...]], share: float) -> Squad:
        if not any(piece.id in paths for piece in squad.pieces):
            return squad
        pieces = (
            _posed(self._was[piece.id], piece, paths[piece.id][-1], share) if piece.id in paths else piece
            for piece in squad.pieces
        )
        return replace(squad, pieces=tuple(pieces))


def _posed(before: Piece, after: Piece, place: Place, share: float) -> Piece:
    facing = before.base.facing + ((after.base.facing - before.base.facing + 180) % 360 - 180) * share
    silhouette = after.silhouette and Footprint(after.silhouette.shape, place[:2], facing)
    base = Footprint(after.base.shape, place[:2], facing)
    return replace(after, base=base, silhouette=silhouette, elevation=place[2])


def picture(game: Game[Any], nodes: Sequence[int], most_strikes: int | None = None) -> Frame:
    """A stretch of a line as a battle report draws it: the table at its end, an arrow for each unit's move,
    shot and charge, ghosts where models stood or fell, and the count of each unit's losses.

    With `most_strikes`, only so many attacks are drawn: the charges, and then those that did most harm.
    """
    first = board = board_before(game, nodes[0])
    ways: dict[str, list[Point]] = {}
    arrows: dict[tuple[str, str, str], tuple[Mark, ...]] = {}
    harm: dict[tuple[str, str, str], float] = {}
    fallen: dict[str, list[Piece]] = {}
    for node in nodes:
        motion = Motion(board, board_at(game, node), game.nodes[node].action)
        action, board = motion.action, motion.after
        for target in action.targets:
            arrow = strikes(motion.before, replace(action, targets=(target,)))
            arrows.setdefault(key := (action.kind, action.unit, target), arrow)
            harm[key] = harm.get(key, 0.0) + _worth(motion.before, target) - _worth(board, target)
        for squad in board.squads:
            if moved := [piece for piece in squad.pieces if piece.id in motion.routes]:
                _extend_way(ways.setdefault(squad.id, []), squad, moved, motion)
            if (old := motion.before.squad(squad.id)) is not None and squad.alive < old.alive:
                fallen.setdefault(squad.id, []).extend(p for p in motion.gone if p.unit == squad.id)
    sides = {squad.id: squad.side for squad in board.squads}
    far = {u: way for u, way in ways.items() if u in sides and math.dist(way[0], way[-1]) >= LEAST_MOVE}
    marks = [Mark("arrow", tuple(way), sides[unit]) for unit, way in far.items()]
    drawn = sorted(filter(arrows.get, arrows), key=lambda key: (key[0] != "charge", -harm[key]))[
        :most_strikes
    ]
    marks += [arrow for key, each in arrows.items() if key in drawn for arrow in each]
    marks += [mark for node in nodes[:-1] for mark in game.nodes[node].action.marks]
    marks += [Mark("text", (centre(dead),), "white", f"−{len(dead)}") for dead in fallen.values() if dead]
    ghosts = [piece for piece in first.pieces() if piece.unit in far]
    return Frame(board, tuple(marks), faded=(*ghosts, *(piece for dead in fallen.values() for piece in dead)))


def _worth(board: Board, unit: str) -> float:
    """Its points, by the share of each model that is left."""
    if (squad := board.squad(unit)) is None or not squad.size:
        return 0.0
    return max(1, squad.points) / squad.size * sum(1 - p.wounds_lost / max(1, p.wounds) for p in squad.pieces)


def _extend_way(way: list[Point], squad: Squad, moved: list[Piece], motion: Motion) -> None:
    """A unit's arrow runs from centre to centre, by the bends that its middle model took."""
    if not way:
        starts = [motion.routes[p.id][0][:2] if p.id in motion.routes else p.base.at for p in squad.pieces]
        way.append((fmean(x for x, _ in starts), fmean(y for _, y in starts)))
    end = centre(squad.pieces)
    if len(moved) * 2 > len(squad.pieces):
        way += [place[:2] for place in motion.routes[_nearest(moved, end).id][1:-1]]
    elif len(way) > 1:
        way.pop()
    way.append(end)
