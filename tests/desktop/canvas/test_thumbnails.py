from PySide6.QtCore import QSize
from PySide6.QtWidgets import QApplication, QWidget

from desktop.canvas.thumbnails import Thumbnails
from tests.support.tables import table


def test_one_thumbnail_is_painted_in_each_turn_of_the_event_loop(qapp):
    thumbnails = Thumbnails(owner := QWidget(), QSize(60, 40))
    layouts = [table(table=[width, 40]).terrain for width in (30, 40, 50)]
    for painted in range(4):
        assert sum(not thumbnails.of(each).isNull() for each in layouts) == painted
        QApplication.processEvents()
    owner.deleteLater()
