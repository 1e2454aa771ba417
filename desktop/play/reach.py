"""Shading where a pending move can end."""

from PySide6.QtGui import QPainterPath
from shapely.geometry.base import BaseGeometry

from desktop.canvas.sketch import Sketch, region_path
from desktop.canvas.terrain import Legend
from desktop.canvas.view import Canvas, Overlay
from desktop.play.desk import IN_PLAY
from desktop.shell import theme
from desktop.shell.live_query import LiveQuery
from desktop.shell.theme import colour
from desktop.shell.worker import Worker
from rules.w40k.rulings.moves.draft import MoveDraft, open_ground


class ReachShading(Overlay):
    """The ground that the models in hand can end on."""

    layer, where, exported = "ground", IN_PLAY, False

    def __init__(self, canvas: Canvas, worker: Worker) -> None:
        super().__init__(canvas)
        self.query = LiveQuery[dict[float, BaseGeometry]](self, worker)
        self._paths: dict[float, QPainterPath] = {}
        self.query.changed.connect(self._show)

    def follow(self, draft: MoveDraft | None, models: frozenset[str]) -> None:
        if draft:
            self.query.ask(open_ground, draft.position, draft.unit, draft.move, draft.waypoints, models)
        else:
            self.query.drop()

    def _show(self) -> None:
        paths = {level: region_path(region) for level, region in sorted((self.query.answer or {}).items())}
        if paths or self._paths:
            self._paths = paths
            self.update()

    def paint(self, sketch: Sketch) -> None:
        for level, path in self._paths.items():
            fill = None if level else colour(theme.TEXT, 0.1)
            sketch.draw(path, fill, colour(theme.TEXT, 0.8), dashed=bool(level))

    def legend(self) -> Legend:
        return [(theme.TEXT, "In reach (dashed: upstairs)" if any(self._paths) else "In reach")] * bool(
            self._paths
        )
