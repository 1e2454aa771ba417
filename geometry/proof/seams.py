"""Covers the seams between floors and the walls that they meet."""

import shapely

from geometry.sight.scene import Blocker, Scene

_LAP, _DEEP = 1.0, 0.2
_SPARE = 0.004
"""More than a scene's simplifying adds to an outline."""


def sealed(scene: Scene) -> Scene:
    """It blocks the same lines. But a beam must be stopped by one blocker, and none is across a bare seam."""
    plain = [(b, region) for b, region in zip(scene.blockers, scene.regions, strict=True) if not b.group]
    index, slabs = shapely.STRtree([region for _, region in plain]), []
    for floor, ground in ((b, region) for b, region in plain if b.low == b.high):
        met = (plain[i] for i in index.query(ground, predicate="intersects"))
        walls = [
            region
            for wall, region in met
            if wall.kind == floor.kind and wall.low <= floor.low <= wall.high and wall is not floor
        ]
        if not shapely.intersects(walls, ground.buffer(-_DEEP, join_style="mitre")).all():
            whole = shapely.union_all([ground, *walls]) & ground.buffer(_LAP, join_style="mitre")
            slabs.append(
                Blocker(whole.buffer(-_SPARE, join_style="mitre"), floor.low, floor.high, floor.kind)
            )
    return Scene(slabs, 0.0, scene) if slabs else scene
