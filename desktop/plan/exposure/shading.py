"""The exposure map on the table. It is light, so that the terrain keeps its colours."""

from PySide6.QtGui import QColor, QPainterPath

from desktop.canvas.sketch import Sketch, region_path
from desktop.canvas.terrain import Legend
from desktop.canvas.view import Canvas, Overlay
from desktop.plan.exposure.planner import ExposurePlanner
from desktop.shell import theme
from desktop.shell.actions import IN_40K

COAT = 0.03
"""Each band of Damage is one more coat of the same paint."""


def _swatch(coats: int) -> str:
    """Stronger than on the table, where a small square of it could not be seen."""
    return QColor(theme.DANGER).darker(260 - 40 * coats).name()


class ExposureShading(Overlay):
    layer = "ground"
    where = IN_40K

    def __init__(self, canvas: Canvas, planner: ExposurePlanner) -> None:
        super().__init__(canvas)
        self._planner = planner
        self._safe, self._bands = QPainterPath(), list[QPainterPath]()
        for signal in (planner.map.changed, planner.switched):
            signal.connect(self._take)

    def _take(self) -> None:
        shading, maps = self._planner.finished, self._planner.maps
        self._safe = region_path(shading.safe) if shading and "safe" in maps else QPainterPath()
        self._bands = [region_path(band) for _, band in shading.bands] if shading and "damage" in maps else []
        self.update()

    def paint(self, sketch: Sketch) -> None:
        for band in self._bands:
            sketch.draw(band, theme.colour(theme.DANGER, COAT), theme.colour(theme.DANGER, 0.45))
        sketch.draw(self._safe, theme.colour(theme.GOOD, 0.2), theme.colour(theme.GOOD, 0.9))

    def legend(self) -> Legend:
        shading, maps = self._planner.finished, self._planner.maps
        bands = enumerate(shading.bands if shading and "damage" in maps else (), 1)
        safe = [(theme.GOOD, f"With its centre here, it cannot be {self._planner.question.verb}")]
        return safe * ("safe" in maps) + [(_swatch(coats), text) for coats, (text, _) in bands]
