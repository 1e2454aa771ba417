"""The mouse, in table terms."""

from dataclasses import dataclass

from PySide6.QtCore import Qt

from geometry.shapes import Point
from rules.core.pieces import Piece

DRAG_PIXELS = 4


@dataclass(frozen=True)
class Pointer:
    at: Point
    px: float
    """One pixel, in inches."""
    piece: Piece | None
    button: Qt.MouseButton
    """The button that went down or up."""
    held: Qt.MouseButton
    modifiers: Qt.KeyboardModifier

    @property
    def left(self) -> bool:
        return self.button == Qt.MouseButton.LeftButton

    @property
    def right(self) -> bool:
        return self.button == Qt.MouseButton.RightButton

    @property
    def shift(self) -> bool:
        return bool(self.modifiers & Qt.KeyboardModifier.ShiftModifier)

    @property
    def alt(self) -> bool:
        return bool(self.modifiers & Qt.KeyboardModifier.AltModifier)

    @property
    def ctrl(self) -> bool:
        return bool(self.modifiers & Qt.KeyboardModifier.ControlModifier)
