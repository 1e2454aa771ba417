"""What one model sees of another, from its best point, among the very things that the ruling counts."""

import shapely
from msgspec import Struct

from geometry import lines
from geometry.lines import Solid
from geometry.perspective import Camera, Picture, Thing, picture
from geometry.sight.scene import SKIN
from rules.core.evidence import Stuff
from rules.core.terrain import table_region, whole_areas
from rules.w40k.rulings.sight.blockers import BLOCKS
from rules.w40k.rulings.sight.exhibit import End, exhibit, part_of, sightlines_of
from rules.w40k.state.position import Position

BACKGROUND = 6.0
"""Things this much further off than the target are left out."""


class Seen(Struct, frozen=True):
    """One thing in the picture."""

    stuff: Stuff | None
    """None for the table. An area is there twice: unnamed as a footprint, and as the air above it."""
    name: str = ""
    picked: bool = False


class EyeView(Struct, frozen=True):
    picture: Picture
    things: tuple[Seen, ...]
    spot: tuple[int, int] | None
    """The pixel at the end of the ruling's line, where the clear part is too narrow to fill one."""


def eye_view(position: Position, observer: End, target: End, size: tuple[int, int]) -> EyeView | None:
    if not (seen := sightlines_of(position, observer, target)):
        return None
    shown, scene = exhibit(position, seen), seen.scenery.scene
    pair = seen.observers.eyes.each[shown.row], seen.targets.prisms.each[shown.column]
    clear, (start, end) = bool(seen.clear[shown.row, shown.column]), shown.evidence.line
    body = Solid(lines.hull_of(pair[1:]), pair[1].low + 2 * SKIN, pair[1].high)
    ground = [Thing(Solid(table_region(position.terrain), -0.5, -2 * SKIN), False)]
    ground += (Thing(Solid(area.region, -2 * SKIN, -SKIN), False) for area in whole_areas(position.terrain))
    things, named = ground, [Seen(None), *[Seen("area")] * (len(ground) - 1)]
    here = shapely.Point(start[:2])
    reach = shapely.hausdorff_distance(here, body.region) + 2 * pair[0].outline.shape.reach + BACKGROUND
    for index, blocker in enumerate(scene.blockers):
        if lines.counts(scene, index, *pair) and blocker.region.dwithin(here, reach):
            part = part_of(position, seen.scenery, index)
            see_through, barred = part.stuff in ("area", "windows", "clutter"), part.stuff == "windows"
            things.append(
                Thing(lines.solid_of(scene, index), bool(blocker.kind & BLOCKS), see_through, barred)
            )
            named.append(Seen(part.stuff, part.name, index in shown.picked))

    def seen_from(eye: tuple[float, float, float]) -> Picture:
        return picture(Camera.framing(eye, pair[1], size), things, body)

    best = lines.best_eye(scene, BLOCKS, *pair) if clear else None
    found = seen_from(best or start)
    if not clear or found.shown.any():
        return EyeView(found, tuple(named), None)
    found = seen_from(start) if best else found
    return EyeView(found, tuple(named), None if found.shown.any() else found.camera.pixel(end))
