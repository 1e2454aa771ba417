"""A dialog that opens no larger than the screen."""

from PySide6.QtCore import QSize, Qt

from desktop.shell.layout import Dialog

WINDOW_FRAME = QSize(20, 40)


class FittedDialog(Dialog):
    def open(self) -> None:
        if self.testAttribute(Qt.WidgetAttribute.WA_Resized):
            self.resize(self.size().boundedTo(self.screen().availableSize() - WINDOW_FRAME))
        super().open()
