"""Putting the selected models somewhere by hand."""

import math
from collections.abc import Mapping, Sequence

from desktop.shell.session import AnySession
from geometry.formations import TIGHT, form
from geometry.shapes import Footprint, Point, Shape, turned
from rules.core.pieces import Piece, Pose
from rules.core.terrain import Terrain, floor_heights
from rules.record.node import Action

Poses = dict[str, Pose]
FURTHEST_OFF_TABLE = 30.0


def middle(pieces: Sequence[Piece]) -> Point:
    return sum(p.base.at[0] for p in pieces) / len(pieces), sum(p.base.at[1] for p in pieces) / len(pieces)


def stood(terrain: Terrain, piece: Piece, at: Point, facing: float, level: float | None = None) -> Pose:
    """The pose there, on its own level or the one given, or else on the next floor down."""
    x, y = (min(max(at[i], -FURTHEST_OFF_TABLE), terrain.table[i] + FURTHEST_OFF_TABLE) for i in (0, 1))
    elevation = piece.elevation if level is None else level
    if elevation and ((x, y), elevation) != (piece.base.at, piece.elevation):
        heights = floor_heights(terrain, Footprint(piece.base.shape, (x, y), facing))
        elevation = max(height for height in heights if height <= elevation)
    return Pose((round(x, 6), round(y, 6)), round(facing % 360, 6), elevation)


def shifted(
    terrain: Terrain, pieces: Sequence[Piece], by: Point, degrees: float = 0.0, level: float | None = None
) -> Poses:
    """Turned about their middle, and then moved."""
    about = middle(pieces)
    spots = [turned(piece.base.at, degrees, about) if degrees else piece.base.at for piece in pieces]
    return {
        piece.id: stood(terrain, piece, (x + by[0], y + by[1]), piece.base.facing + degrees, level)
        for piece, (x, y) in zip(pieces, spots, strict=True)
    }


def block(shapes: Sequence[Shape], at: Point, heading: float) -> list[Footprint]:
    """A tight, squarish block round a point."""
    width = (math.ceil(math.sqrt(len(shapes))) - 0.5) * max(shape.width for shape in shapes)
    spots = form(shapes, (0, 0), turned((width, 0), heading), "block", TIGHT)
    x, y = (at[i] - sum(spot.at[i] for spot in spots) / len(spots) for i in (0, 1))
    return [Footprint(s.shape, (round(s.at[0] + x, 4), round(s.at[1] + y, 4)), s.facing) for s in spots]


def place(session: AnySession, poses: Mapping[str, Pose], verb: str, *, merge: bool = False) -> None:
    position = session.game.ruleset.placed(session.position, poses)
    if position == session.position:
        session.preview(None)
        return
    squads = [s for s in session.game.ruleset.board(position).squads if any(p.id in poses for p in s.pieces)]
    first = squads[0]
    what = f"{len(squads)} units" if len(squads) > 1 else first.name
    if len(squads) == 1 and len(poses) < len(first.pieces):
        what = f"{len(poses)} of {first.name}"
    action = Action("place", f"{verb} {what}", first.side, first.id)
    session.move_by_hand(action, position, merge=frozenset(poses) if merge else None)


def drop(session: AnySession, poses: Mapping[str, Pose], verb: str, *, settle: bool = True) -> None:
    """Lets go of models, which then slide off walls and other bases, and into coherency."""
    place(session, session.game.ruleset.settled(session.position, poses) if settle else poses, verb)


def nudge(session: AnySession, dx: float, dy: float) -> None:
    if pieces := session.selected_pieces:
        place(session, shifted(session.board.terrain, pieces, (dx, dy)), "Adjust", merge=True)


def rotate(session: AnySession, degrees: float) -> None:
    if pieces := session.selected_pieces:
        place(session, shifted(session.board.terrain, pieces, (0, 0), degrees), "Adjust", merge=True)


def climb(session: AnySession, floors: int) -> bool:
    """Takes each selected model up or down a floor, where it has one. Returns whether any had."""
    poses = {}
    for piece in session.selected_pieces:
        levels = floor_heights(session.board.terrain, piece.base)
        beyond = [level for level in levels if (level - piece.elevation) * floors > 0]
        if beyond:
            poses[piece.id] = Pose(piece.base.at, piece.base.facing, beyond[0 if floors > 0 else -1])
    if poses:
        place(session, poses, "Adjust", merge=True)
    return bool(poses)
