"""Finding room for words on the table, where they cover no model and no other words."""

from collections.abc import Callable, Iterable
from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from PySide6.QtCore import QPointF, QRectF, QSizeF

_TURNS = np.radians([90, 270, 0, 180, 45, 135, 225, 315, 68, 112, 248, 292])
_WAYS = np.stack([np.cos(_TURNS), np.sin(_TURNS)], axis=1)
_WAYS /= np.abs(_WAYS).max(axis=1, keepdims=True)
_GAPS = (3, 12, 24, 40, 60, 85, 115, 150, 200, 260)
"""Pixels between a label and what it names, the nearest first."""


class LabelRoom:
    """All in pixels. `models` is asked only once a label is wanted."""

    def __init__(self, frame: QRectF, models: Callable[[], Iterable[QRectF]] = tuple) -> None:
        self._frame, self._models = frame, models

    @cached_property
    def _taken(self) -> NDArray[np.float64]:
        return np.array([box.getCoords() for box in self._models()], dtype=float).reshape(-1, 4)

    def take(self, about: QRectF, size: QSizeF) -> QRectF:
        """The nearest free place beside `about`, or if there is none, the one that covers least."""
        half = np.array([size.width(), size.height()]) / 2
        clear = half + np.array([about.width(), about.height()]) / 2
        middle, frame = np.array(about.center().toTuple()), np.array(self._frame.getCoords())
        best = (np.inf, middle)
        for gap in _GAPS:
            centres = np.clip(middle + _WAYS * (clear + gap), frame[:2] + half, frame[2:] - half)
            low = np.maximum((centres - half)[:, None], self._taken[:, :2])
            high = np.minimum((centres + half)[:, None], self._taken[:, 2:])
            covered = np.clip(high - low, 0, None).prod(axis=2).sum(axis=1)
            if covered.min() < best[0]:
                best = (covered.min(), centres[covered.argmin()])
            if not best[0]:
                break
        box = QRectF(QPointF(*(best[1] - half).tolist()), size)
        self._taken = np.vstack([self._taken, np.array(box.getCoords())])
        return box
