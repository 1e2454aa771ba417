"""Units, terrain and paths for tests of movement. The moving unit is called "us"."""

from rules.core.pieces import Pose
from rules.w40k.rulings.moves.check import check_move
from rules.w40k.rulings.moves.routes import Routes
from rules.w40k.rulings.moves.spec import Move, allowance
from tests.support.tables import box, unit

ZONES = {"attacker": box(0, 0, 12, 44), "defender": box(48, 0, 60, 44)}


def us(*spots, kind="Infantry", M=6, **keys):
    return unit("us", "attacker", *spots, keywords=kind.split(), profile={"M": M}, **keys)


def foe(*spots, id="them", kind="Infantry", M=6, **keys):
    return unit(id, "defender", *spots, keywords=kind.split(), profile={"M": M}, **keys)


def wall(x0, y0, x1, y1, height=5, category="dense"):
    return {"id": f"wall {x0} {y0}", "outline": box(x0, y0, x1, y1), "height": height, "category": category}


def floor(x0, y0, x1, y1, height=3):
    return {"outline": box(x0, y0, x1, y1), "height": height}


def paths_for(position, *ways):
    """A way for each model in turn: None, a stop (x, y, facing, elevation), or a list of stops."""
    return {
        model.id: tuple(Pose(stop[:2], *stop[2:]) for stop in (way if isinstance(way, list) else [way]))
        for model, way in zip(position.unit("us").living, ways, strict=False)
        if way is not None
    }


def faults(position, move, *ways):
    move = Move(move) if isinstance(move, str) else move
    return check_move(position, position.unit("us"), move, paths_for(position, *ways))


def broken(position, move, *ways):
    """The numbers of the rules that the move breaks."""
    return sorted({fault.rule for fault in faults(position, move, *ways)})


def route(position, unit, model, move, end):
    return Routes(position, unit, move).route(model, allowance(unit, model, move), end)
