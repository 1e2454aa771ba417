"""The terrain editor's tools: arranging, placing standard pieces and drawing outlines."""

import math
from collections.abc import Iterable
from typing import Literal

import shapely
from msgspec.structs import replace
from PySide6.QtCore import Qt
from PySide6.QtGui import QKeyEvent

from desktop.canvas.pointer import DRAG_PIXELS, Pointer
from desktop.canvas.sketch import Sketch, inches, outline_path
from desktop.canvas.view import Canvas, Tool
from desktop.setup.terrain.draft import TerrainDraft
from desktop.shell import theme
from geometry.shapes import Outline, Point
from rules.core import terrain_edits as edits
from rules.core.stored import SIDES
from rules.core.terrain import Area, Feature, Floor, Marker, outline_of
from rules.core.terrain_edits import Key, Thing, Things, Zone

MOST_HANDLES = 40
WALL_THICKNESS = 0.5
Drawing = Literal["area", "wall", "block", "floor", "attacker", "defender", "territory"]


def box_between(a: Point, b: Point) -> Outline:
    return a, (b[0], a[1]), b, (a[0], b[1])


def paint_outlined(sketch: Sketch, things: Iterable[Thing], fill: float) -> None:
    for thing in things:
        path = thing.footprint if isinstance(thing, Marker) else outline_path(thing.outline)
        sketch.draw(path, theme.colour(theme.ACCENT, fill), theme.ACCENT, 1.8)


def _whole_shift(by: Point) -> edits.Move:
    """To the precision that files keep, so that every corner is rounded alike."""
    return edits.shift((round(by[0], 4), round(by[1], 4)))


class EditTool(Tool):
    def __init__(self, draft: TerrainDraft, canvas: Canvas) -> None:
        super().__init__(canvas)
        self.draft = draft

    def nudge(self, dx: float, dy: float) -> None:
        self.draft.nudge((dx, dy))

    def rotate(self, degrees: float) -> None:
        self.draft.rotate(degrees)

    def mirror(self) -> None:
        if self.draft.selected:
            self.draft.mirror()

    def settled(self, things: Things, pointer: Pointer, moving: Iterable[Key] = ()) -> Things:
        """Snapped, unless Ctrl is held."""
        outer = [thing for key, thing in things.items() if key[0] == "areas"] or list(things.values())
        corners = tuple(corner for thing in outer for corner in edits.sharp_corners(thing))
        by = (0.0, 0.0) if pointer.ctrl else self.draft.snap(corners, pointer.px, moving)
        return edits.all_moved(things, things, edits.shift(by))

    def spot(self, pointer: Pointer, moving: Iterable[Key] = ()) -> Point:
        return pointer.at if pointer.ctrl else self.draft.snapped(pointer.at, pointer.px, moving)

    def paint_ghost(self, sketch: Sketch, ghost: Things) -> None:
        paint_outlined(sketch, ghost.values(), 0.25)
        if ghost:
            left, top = edits.bounds_of(ghost.values())[0]
            sketch.tag((left, top), f"{inches(left, 2)}, {inches(top, 2)}", shift=(0, -14))


class ArrangeTool(EditTool):
    hint = "Click or box to select, Shift adds, Alt picks what lies under. Drag to move; Ctrl stops snapping."

    def __init__(self, draft: TerrainDraft, canvas: Canvas) -> None:
        super().__init__(draft, canvas)
        self._start: Point | None = None
        self._corner: int | None = None
        self._boxing = False
        self._box: Outline = ()
        self._ghost: Things = {}

    def _handles(self) -> Outline:
        chosen = self.draft.chosen
        if len(chosen) != 1 or isinstance(chosen[0], Marker) or len(chosen[0].outline) > MOST_HANDLES:
            return ()
        # On a thin wall seen from afar, handles would leave nothing to drag it by.
        roomy = edits.region_of(chosen[0]).minimum_clearance * abs(self.canvas.view().m11()) > 12
        return chosen[0].outline if roomy else ()

    def press(self, pointer: Pointer) -> None:
        if not pointer.left:
            return
        draft, self._start = self.draft, pointer.at
        near = (i for i, at in enumerate(self._handles()) if math.dist(at, pointer.at) <= 6 * pointer.px)
        self._corner = next(near, None)
        under = edits.things_at(draft.things, pointer.at, 3 * pointer.px)
        self._boxing = not under and self._corner is None
        if self._corner is not None:
            return
        if pointer.alt and under:
            last = max((under.index(key) for key in draft.selected if key in under), default=0)
            draft.select([under[(last + 1) % len(under)]])
        elif pointer.shift:
            draft.select(sorted(set(draft.selected) ^ set(under[:1])))
        elif not under or under[0] not in draft.selected:
            draft.select(under[:1])

    def move(self, pointer: Pointer) -> None:
        start, draft = self._start, self.draft
        if start is None or (not self._ghost and math.dist(start, pointer.at) < DRAG_PIXELS * pointer.px):
            return
        if self._boxing:
            self._box = box_between(start, pointer.at)
        elif self._corner is not None and not isinstance(thing := draft.chosen[0], Marker):
            outline = list(thing.outline)
            outline[self._corner] = self.spot(pointer, draft.selected)
            self._ghost = {draft.selected[0]: replace(thing, outline=tuple(outline))}
        elif load := draft.load:
            by = _whole_shift((pointer.at[0] - start[0], pointer.at[1] - start[1]))
            self._ghost = self.settled(
                {key: edits.moved(draft.things[key], by) for key in load}, pointer, load
            )

    def release(self, pointer: Pointer) -> None:
        ghost, box, draft = self._ghost, self._box, self.draft
        self.cancel()
        if ghost:
            draft.change(draft.things | ghost)
        elif box:
            region = shapely.Polygon(box).envelope
            inside = [key for key, thing in draft.things.items() if region.covers(edits.region_of(thing))]
            draft.select([*draft.selected, *inside])

    def cancel(self) -> bool:
        busy = self._start is not None
        self._start, self._box, self._ghost = None, (), {}
        return busy

    def paint(self, sketch: Sketch) -> None:
        for side in SIDES:
            if territory := self.draft.terrain.territories.of(side):
                sketch.draw(outline_path(territory), None, theme.colour(theme.MUTED, 0.35), dashed=True)
        paint_outlined(sketch, self.draft.chosen, 0.12)
        for corner in self._handles():
            sketch.dot(corner, theme.TEXT, 3.5)
        self.paint_ghost(sketch, self._ghost)
        if self._box:
            sketch.draw(outline_path(self._box), theme.colour(theme.ACCENT, 0.08), theme.ACCENT, dashed=True)


class PlaceTool(EditTool):
    hint = "Click to place. Q and E turn it, H mirrors it, Enter puts it in the middle, Esc stops."
    cursor = Qt.CursorShape.CrossCursor

    def __init__(self, draft: TerrainDraft, canvas: Canvas, piece: Things) -> None:
        super().__init__(draft, canvas)
        self._piece = piece

    def _at(self, at: Point) -> Things:
        x, y = edits.centre_of(self._piece.values())
        return edits.all_moved(self._piece, self._piece, _whole_shift((at[0] - x, at[1] - y)))

    def rotate(self, degrees: float) -> None:
        self._piece = edits.all_moved(self._piece, self._piece, edits.turn(degrees, (0, 0)))

    def mirror(self) -> None:
        self._piece = edits.all_moved(self._piece, self._piece, edits.mirror((0, 0)))

    def press(self, pointer: Pointer) -> None:
        if pointer.left:
            self.draft.add(self.settled(self._at(pointer.at), pointer))

    def double_click(self, pointer: Pointer) -> None:
        pass

    def key(self, event: QKeyEvent) -> bool:
        if event.key() not in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            return False
        width, depth = self.draft.terrain.table
        self.draft.add(self._at((width / 2, depth / 2)))
        return True

    def paint(self, sketch: Sketch) -> None:
        if pointer := self.canvas.pointer:
            self.paint_ghost(sketch, self.settled(self._at(pointer.at), pointer))


class OutlineTool(EditTool):
    hint = "Drag, or click corner by corner. Enter or a double click ends; Backspace takes a corner back."
    cursor = Qt.CursorShape.CrossCursor

    def __init__(self, draft: TerrainDraft, canvas: Canvas, drawing: Drawing) -> None:
        super().__init__(draft, canvas)
        self._drawing = drawing
        self._points: list[Point] = []
        self._dragging = False

    def press(self, pointer: Pointer) -> None:
        at = self.spot(pointer)
        closes = len(self._points) > 2 and math.dist(pointer.at, self._points[0]) <= 8 * pointer.px
        if pointer.right or (closes and self._drawing != "wall"):
            self._finish(self._points)
        elif pointer.left and at not in self._points[-1:]:
            self._points.append(at)

    def double_click(self, pointer: Pointer) -> None:
        self._finish(self._points)

    def move(self, pointer: Pointer) -> None:
        held = len(self._points) == 1 and bool(pointer.held & Qt.MouseButton.LeftButton)
        self._dragging = held and math.dist(pointer.at, self._points[0]) > 12 * pointer.px

    def release(self, pointer: Pointer) -> None:
        if self._dragging:
            self._finish(self._with(pointer))

    def takes_backspace(self) -> bool:
        return True

    def key(self, event: QKeyEvent) -> bool:
        if event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            self._finish(self._points)
        elif event.key() == Qt.Key.Key_Backspace:
            del self._points[-1:]
        else:
            return False
        return True

    def cancel(self) -> bool:
        busy, self._points, self._dragging = bool(self._points), [], False
        return busy

    def _with(self, pointer: Pointer) -> list[Point]:
        if self._dragging and self._drawing != "wall":
            return list(box_between(self._points[0], self.spot(pointer)))
        return [*self._points, self.spot(pointer)]

    def _finish(self, points: list[Point]) -> None:
        self.cancel()
        if len(set(points)) > 1:
            self.draft.add(self._things(tuple(points)))

    def _things(self, outline: Outline) -> Things:
        match self._drawing:
            case "area":
                return {("areas", "new"): Area("new", outline)}
            case "block":
                return {("features", "new"): Feature("new", outline)}
            case "floor":
                return {("floors", "new"): Floor(outline)}
            case "wall":
                walls = enumerate(_walls_along(outline))
                return {("features", str(index)): Feature(str(index), wall) for index, wall in walls}
            case "territory":
                side = edits.side_holding(self.draft.terrain, outline)
                return {("territories", side): Zone(side, outline)}
        return {("zones", self._drawing): Zone(self._drawing, outline)}

    def paint(self, sketch: Sketch) -> None:
        pointer = self.canvas.pointer
        points = self._with(pointer) if pointer else self._points
        sketch.line([*points, *points[: self._drawing != "wall"]], theme.ACCENT)
        for point in points:
            sketch.dot(point, theme.ACCENT)
        if pointer:
            x, y = at = self.spot(pointer)
            run = f"  ·  {inches(math.dist(self._points[-1], at), 2)}" if self._points else ""
            sketch.tag(at, f"{inches(x, 2)}, {inches(y, 2)}{run}", shift=(0, -18))


def _walls_along(line: Outline) -> list[Outline]:
    """One wall, or one for each stretch where the line closes a room: an outline has no holes."""
    whole = shapely.LineString(line).buffer(WALL_THICKNESS / 2, cap_style="flat", join_style="mitre")
    if whole.geom_type == "Polygon" and not whole.interiors:
        return [outline_of(whole)]
    stretches = (shapely.LineString(line[start : start + 2]) for start in range(len(line) - 1))
    return [outline_of(each.buffer(WALL_THICKNESS / 2, cap_style="square")) for each in stretches]
