"""Telling two fingers on a trackpad from a mouse's wheel."""

import math

from PySide6.QtCore import Qt
from PySide6.QtGui import QInputDevice, QWheelEvent

NOTCH = 120
STROKE_MS = 300


class Fingers:
    """Windows reports a trackpad as a wheel that turns by parts of a notch, and at times by a whole one."""

    def __init__(self) -> None:
        self._last = -math.inf

    def made(self, event: QWheelEvent) -> bool:
        turn = event.angleDelta()
        named = event.deviceType() == QInputDevice.DeviceType.TouchPad
        if named or event.phase() != Qt.ScrollPhase.NoScrollPhase or turn.x() or turn.y() % NOTCH:
            self._last = event.timestamp()
        return 0 <= event.timestamp() - self._last < STROKE_MS
