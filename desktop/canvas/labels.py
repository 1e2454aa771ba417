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
        self._frame = np.array(frame.getCoords())
        self._taken: Floats = np.empty((0, 4))
        self.labels: list[tuple[str, QRectF]] = []
        """All that has been given a place."""

    def copy(self) -> "LabelRoom":
        """For a layer that is painted over this one."""
        made = LabelRoom(QRectF())
        made._frame, made._taken, made.labels = self._frame, self._taken, [*self.labels]
        return made

    def keep_off(self, boxes: Floats) -> None:
        """Each is a left, a top, a right and a bottom."""
        self._taken = np.concatenate([self._taken, boxes * _FLIP])

    def is_free(self, box: QRectF) -> bool:
        # With its right and bottom negated, a box overlaps another if all four of its numbers are less.
        return not (self._taken < (box.right(), box.bottom(), -box.left(), -box.top())).all(axis=1).any()

    def claim(self, text: str, box: QRectF) -> QRectF:
        self.keep_off(np.array([box.getCoords()]))
        self.labels.append((text, box))
        return box

    def first_free(self, centres: Floats, size: QSizeF) -> QRectF | None:
        half = np.array([size.width(), size.height()]) / 2
        edges = np.concatenate([centres + half, half - centres], axis=1)
        near = self._taken[(self._taken < edges.max(axis=0)).all(axis=1)]
        covers = near[:, 0] < edges[:, :1]
        for side in (1, 2, 3):
            covers &= near[:, side] < edges[:, side, None]
        free = np.flatnonzero(~covers.any(axis=1))
        return QRectF(QPointF(*(centres[free[0]] - half).tolist()), size) if len(free) else None

    def beside(self, about: QRectF, size: QSizeF) -> QRectF | None:
        """The nearest free place in the frame. None if models fill it."""
        found = (self.first_free(centres, size) for centres in self._round(about, size))
        return next((box for box in found if box is not None), None)

    def _round(self, about: QRectF, size: QSizeF) -> Iterator[Floats]:
        half = np.array([size.width(), size.height()]) / 2
        clear = half + np.array([about.width(), about.height()]) / 2
        middle = np.array([about.center().x(), about.center().y()])
        low, high = self._frame[:2] + half, self._frame[2:] - half
        for gaps in _GAPS:
            centres = middle + _WAYS * (clear + gaps[:, None, None])
            yield np.minimum(np.maximum(centres.reshape(-1, 2), low), high)
        across, down = (np.arange(low[axis], max(low[axis] + 1, high[axis]), _SWEEP) for axis in (0, 1))
        every = np.stack(np.meshgrid(across, down), axis=-1).reshape(-1, 2)
        yield every[np.hypot(*(every - middle).T).argsort()]
