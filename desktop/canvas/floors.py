"""Looking at one floor at a time, and filling it."""

from functools import partial

import shapely
from PySide6.QtWidgets import QMenu

from desktop.canvas import arrange
from desktop.canvas.terrain import Legend
from desktop.canvas.view import Canvas, Overlay
from desktop.shell.actions import IN_40K, Actions, Entry
from geometry.shapes import Point
from rules.core.terrain import polygon

MOST_TRIED = 2
"""Many a ruin has a second floor that is too narrow for a base."""


def level_name(level: float | None) -> str:
    return "All floors" if level is None else f'The {level:g}" floor' if level else "The ground floor"


class FloorSwitcher(Overlay):
    """While one level is on show, only its models are picked, and those dragged over a floor of it go up."""

    where, exported = IN_40K, False

    def __init__(self, canvas: Canvas) -> None:
        super().__init__(canvas)
        self._pointed: Point | None = None
        """Where the pointer last was. A menu takes it off the table."""
        canvas.pointed.connect(self._point)
        self.session.changed.connect(self._check)
        self.session.opened.connect(partial(self.show, None))

    def _point(self) -> None:
        self._pointed = self.canvas.pointer.at if self.canvas.pointer else self._pointed

    @property
    def levels(self) -> list[float | None]:
        board = self.session.settled_board
        heights = {floor.height for floor in board.terrain.floors} | {p.elevation for p in board.pieces()}
        return [None, *sorted(heights | {0.0})]

    def _check(self) -> None:
        if self.canvas.level is not None and self.canvas.level not in self.levels:
            self.show(None)

    def show(self, level: float | None) -> None:
        self.canvas.level = level
        self.canvas.redraw(ground=True)

    def step(self) -> None:
        levels = self.levels
        self.show(levels[(levels.index(self.canvas.level) + 1) % len(levels)])

    def legend(self) -> Legend:
        level = self.canvas.level
        return [] if level is None else [("", f"{level_name(level)} only: U for the next")]

    def fill(self) -> None:
        """The floor under the pointer, or else the one nearest the unit. The lowest, if none is on show."""
        session, squad, level = self.session, self.session.squad, self.canvas.level
        floors = [floor for floor in session.board.terrain.floors if not level or floor.height == level]
        if squad is None or not floors:
            return
        pointer = shapely.Point(self._pointed or ())
        under = [floor for floor in floors if polygon(floor.outline).covers(pointer)]
        near = pointer if under else shapely.Point(arrange.middle(squad.pieces))
        nearest = sorted(
            under or floors, key=lambda f: (round(polygon(f.outline).distance(near), 1), f.height)
        )
        for floor in nearest[:MOST_TRIED]:
            spot = polygon(floor.outline).representative_point()
            if poses := session.game.ruleset.filling(
                session.position, squad.id, floor.height, (spot.x, spot.y)
            ):
                break
        else:
            self.canvas.banner.tell(f"No model of {squad.name} can stand on a floor there.")
            return
        session.interrupted.emit()
        arrange.place(session, poses, "Place")
        up = sum(pose.elevation == floor.height for pose in poses.values())
        if not session.held:
            self.canvas.banner.tell(f"{up} of {len(poses)} stand on {level_name(floor.height).lower()}.")


def add_floors(canvas: Canvas, actions: Actions) -> None:
    session, switcher = canvas.session, canvas.add_overlay(FloorSwitcher(canvas))

    def can_fill() -> bool:
        return bool(session.squad and session.squad.pieces and session.board.terrain.floors)

    actions.add(
        Entry("floor.switch", "Show the Next Floor", "View", switcher.step, "Show one floor at a time",
              ("U",), "layers-outline", 14, "view", where=IN_40K,
              checked=lambda: canvas.level is not None),
        Entry("floor.fill", "Fill This Floor", "Edit", switcher.fill,
              "Stand as many of the unit as fit on the nearest floor, and the rest below", ("Shift+U",),
              order=33, on_right_click=True, where=IN_40K, enabled=can_fill),
    )  # fmt: skip
    menu = QMenu(actions.rail)

    def choose(level: float | None) -> None:
        switcher.show(level)
        actions.refresh()

    def list_levels() -> None:
        menu.clear()
        for level in switcher.levels:
            each = menu.addAction(level_name(level), partial(choose, level))
            each.setCheckable(True)
            each.setChecked(level == canvas.level)
        menu.addSeparator()
        menu.addAction(actions["floor.fill"])

    menu.aboutToShow.connect(list_levels)
    actions.rail.menus[actions["floor.switch"]] = menu
