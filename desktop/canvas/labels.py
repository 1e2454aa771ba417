"""Finding room for words on the table, where they cover no model and no other words. All is in pixels."""

from collections.abc import Iterator

import numpy as np
from PySide6.QtCore import QPointF, QRectF, QSizeF

from geometry.shapes import Floats

_TURNS = np.radians([90, 270, 0, 180, 68, 112, 248, 292, 45, 135, 225, 315, 22, 158, 202, 338])
_WAYS = np.stack([np.cos(_TURNS), np.sin(_TURNS)], axis=1)
_WAYS /= np.abs(_WAYS).max(axis=1, keepdims=True)
_GAPS = np.array([(3, 10, 18, 28), (40, 54, 70, 88), (110, 135, 165, 200)])
"""Between a label and what it names, the nearest first. Each row is tried at once."""
_SWEEP = 12
"""The step of the last search, which covers the whole frame."""
_FLIP = np.array([1, 1, -1, -1])


class LabelRoom:
    def __init__(self, frame: QRectF) -> None:
        self._frame = frame
        self._taken: Floats = np.empty((4, 0))
        """A row for each side. With its right and bottom negated, one comparison finds an overlap."""
        self.labels: list[tuple[str, QRectF]] = []
        """All that has been given a place."""

    def copy(self) -> "LabelRoom":
        """For a layer that is painted over this one."""
        made = LabelRoom(self._frame)
        made._taken, made.labels = self._taken, [*self.labels]
        return made

    def keep_off(self, boxes: Floats) -> None:
        """Each is a left, a top, a right and a bottom."""
        self._taken = np.concatenate([self._taken, (boxes * _FLIP).T], axis=1)

    def is_free(self, box: QRectF) -> bool:
        edges = np.array([[box.right()], [box.bottom()], [-box.left()], [-box.top()]])
        return not (self._taken < edges).all(axis=0).any()

    def claim(self, text: str, box: QRectF) -> QRectF:
        self.keep_off(np.array([box.getCoords()]))
        self.labels.append((text, box))
        return box

    def first_free(self, centres: Floats, size: QSizeF) -> QRectF | None:
        half = np.array([size.width(), size.height()]) / 2
        edges = np.concatenate([centres + half, half - centres], axis=1).T
        near = self._taken[:, (self._taken < edges.max(axis=1)[:, None]).all(axis=0)]
        free = np.flatnonzero(~(near[:, :, None] < edges[:, None].copy()).all(axis=0).any(axis=0))
        return QRectF(QPointF(*(centres[free[0]] - half).tolist()), size) if len(free) else None

    def beside(self, about: QRectF, size: QSizeF) -> QRectF | None:
        """The nearest free place in the frame. None if models fill it."""
        box, middle, gap = QRectF(QPointF(), size), about.center(), int(_GAPS[0, 0])
        down = (about.height() + size.height()) / 2 + gap
        # Below or above is usually free, and is much quicker to try than a ring of places.
        for way in (down, -down):
            box.moveCenter(middle + QPointF(0, way))
            if self._frame.contains(box) and self.is_free(box):
                return box
        found = (self.first_free(centres, size) for centres in self._round(about, size))
        return next((box for box in found if box is not None), None)

    def _round(self, about: QRectF, size: QSizeF) -> Iterator[Floats]:
        half = np.array([size.width(), size.height()]) / 2
        clear = half + np.array([about.width(), about.height()]) / 2
        middle = np.array([about.center().x(), about.center().y()])
        frame = np.array(self._frame.getCoords())
        low, high = frame[:2] + half, frame[2:] - half
        for gaps in _GAPS:
            centres = middle + _WAYS * (clear + gaps[:, None, None])
            yield np.minimum(np.maximum(centres.reshape(-1, 2), low), high)
        across, down = (np.arange(low[axis], max(low[axis] + 1, high[axis]), _SWEEP) for axis in (0, 1))
        every = np.stack(np.meshgrid(across, down), axis=-1).reshape(-1, 2)
        yield every[np.hypot(*(every - middle).T).argsort()]
