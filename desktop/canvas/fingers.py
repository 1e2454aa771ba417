"""Telling two fingers on a trackpad from a mouse's wheel."""

import math

from PySide6.QtCore import Qt
from PySide6.QtGui import QInputDevice, QWheelEvent

WHEEL_STEPS = (8, 12, 15, 20)
"""A wheel turns by multiples of one of these: a notch is 120, and a fine wheel divides it evenly."""
STROKE_MS = 300


class Fingers:
    """Windows reports a trackpad as a wheel that turns sideways or by odd amounts, though not every time."""

    def __init__(self) -> None:
        self._last = -math.inf

    def made(self, event: QWheelEvent) -> bool:
        turn = event.angleDelta()
        named = event.deviceType() == QInputDevice.DeviceType.TouchPad
        odd = turn.x() or all(turn.y() % step for step in WHEEL_STEPS)
        if named or odd or event.phase() != Qt.ScrollPhase.NoScrollPhase:
            self._last = event.timestamp()
        return 0 <= event.timestamp() - self._last < STROKE_MS
