"""Whether a vehicle or a monster has a lane out of its place in a deployment."""

from msgspec.structs import replace

from geometry.shapes import EPSILON, Footprint, turned
from geometry.sweeps import Obstacles, Sweep
from rules.core.stored import Side
from rules.w40k.abilities.in_force import has_keyword, model_is, profile_of
from rules.w40k.analysis.deployment.ground import ground_of
from rules.w40k.rulings.moves.passage import gait_of, terrain_barriers
from rules.w40k.rulings.moves.routes import long_way
from rules.w40k.rulings.moves.spec import Move
from rules.w40k.state.position import Position
from rules.w40k.state.units import Model, Unit

LONGEST_LANE = 4.0
_HEADINGS = (0, 22.5, -22.5, 45, -45, 67.5, -67.5, 90, -90)


def lane_length(unit: Unit, model: Model) -> float:
    """The clear run that it needs: half its Move, and at most 4". Troops and flyers need none."""
    large = model_is(unit, model, "Vehicle", "Monster") and not model_is(unit, model, "Infantry")
    return min(profile_of(unit, model).M / 2, LONGEST_LANE) if large and not has_keyword(unit, "Fly") else 0.0


def boxed_in(position: Position, side: Side) -> list[str]:
    """The side's units in which a model has no lane."""
    army = position.on_table(side)
    return [u.id for u in army if any(lane_length(u, m) and not _has_lane(position, u, m) for m in u.living)]


def _has_lane(position: Position, unit: Unit, model: Model) -> bool:
    """Forward or sideways, past every wall and every other unit, and on by some way to the middle."""
    terrain, gait = position.terrain, gait_of(unit, model, Move("normal"))
    others = [
        m.footprint for u in position.on_table() if u.id != unit.id for m in u.living if not m.elevation
    ]
    obstacles = Obstacles([*others, *(each.footprint for each in terrain_barriers(terrain, gait, 0.0))])
    ahead, (width, depth) = ground_of(terrain, unit.side).facing, terrain.table
    for heading in (ahead + turn for turn in _HEADINGS):
        end = turned((model.at[0] + lane_length(unit, model), model.at[1]), heading, model.at)
        run = Sweep(Footprint(model.footprint.shape, model.at, model.facing), end)
        clear = run.beyond(width, depth) <= EPSILON and not obstacles.hit_by(run)
        if clear and long_way(terrain, gait, replace(model, at=end), (width / 2, depth / 2)):
            return True
    return False
