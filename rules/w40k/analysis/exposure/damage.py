"""What one enemy unit would do to a unit whose model stood on each node of a map."""

import numpy as np
import shapely

from geometry.grids import Grid
from geometry.shapes import Flags, Floats
from rules.core.terrain import Terrain
from rules.w40k.analysis.exposure.lookouts import Lookout, Vantage
from rules.w40k.rulings.attacks.weapons import supposed
from rules.w40k.rulings.sight.blockers import terrain_scenery
from rules.w40k.rulings.sight.spots import Watchers, grid_probes
from rules.w40k.rulings.sight.visibility import party
from rules.w40k.state.units import Model, Unit

_RANGE_STEP = 0.5


def wounds_from(
    terrain: Terrain, vantage: Vantage, target: Unit, model: Model, grid: Grid, shot: Flags
) -> Floats:
    """For each node that is `shot`, as if all the unit's models fired from as near as any can get."""
    probes = grid_probes(terrain, target, model, grid)
    sheltered = np.array(probes.party.sheltered) | probes.party.stealth
    in_the_open = shot & ~sheltered[probes.spots.targets].reshape(grid.shape)
    # An enemy that chooses its spot is taken to deny all cover but that of an area.
    if all(each.way.move is None for each in vantage):
        shooters = party(terrain, vantage[0].way.acting, tuple(m for each in vantage for m in each.models))
        ranges = np.array([each.range for each in vantage for _ in each.models])
        watchers = Watchers(terrain_scenery(terrain), shooters, ranges, probes, in_the_open=True)
        in_the_open = watchers.shade(in_the_open, np.zeros_like(shot))
    spots, best = grid.points(np.flatnonzero(shot)), np.zeros(np.count_nonzero(shot))
    for way in dict.fromkeys(each.way for each in vantage):
        gaps = np.min([_gaps(each, spots) for each in vantage if each.way == way], axis=0)
        gaps = (gaps - model.footprint.shape.reach).clip(0, sum(terrain.table))
        bands, band = np.unique(np.ceil(gaps / _RANGE_STEP).astype(int), return_inverse=True)
        table = [
            [
                supposed(way.acting, target, each, cover=cover, lent=way.lenders).wounds
                for cover in (True, False)
            ]
            for each in (bands * _RANGE_STEP).tolist()
        ]
        best = np.maximum(best, np.array(table)[band, in_the_open[shot].astype(int)])
    return best


def _gaps(lookout: Lookout, spots: Floats) -> Floats:
    """From each spot to the nearest that its bases come, going straight."""
    found = np.full(len(spots), np.inf)
    for ground in lookout.grounds():
        for trip in ground.trips:
            apart = shapely.distance(trip.starts.simplify(0.05), shapely.points(spots))
            found = np.minimum(found, apart - trip.inches - ground.base.reach)
    return found
