"""The main window: it lays out the table and its panels, which `features.furnish` then fills."""

from pathlib import Path

from PySide6.QtCore import QByteArray, QSettings, QSize, Qt, Signal
from PySide6.QtGui import QCloseEvent, QCursor, QDragEnterEvent, QDropEvent
from PySide6.QtWidgets import QMainWindow, QSplitter, QStackedWidget, QToolBar, QWidget

from desktop.canvas.select_tool import SelectTool
from desktop.canvas.view import Canvas
from desktop.shell.actions import Actions
from desktop.shell.files import Files
from desktop.shell.inspector import Inspector
from desktop.shell.layout import column, stack
from desktop.shell.panels import Panels
from desktop.shell.roster import RosterList
from desktop.shell.session import AnySession, Session
from desktop.shell.status import ColourKey
from desktop.shell.worker import Worker
from rules.core.ruleset import State
from rules.core.stored import home
from rules.record.game import Game

PANEL_PIXELS = 400


class Window(QMainWindow):
    started = Signal()
    """The application has just shown its window: the time for slow preparations."""
    closing = Signal()

    def __init__(self, game: Game[State], path: Path | None = None, worker: Worker | None = None) -> None:
        super().__init__()
        self.settings = QSettings(str(home() / "settings.ini"), QSettings.Format.IniFormat)
        self.session: AnySession = Session(game)
        self.session.setParent(self)
        self.worker = worker or Worker()
        self.canvas = Canvas(self.session)
        self.banner = self.canvas.banner
        self.action_table = Actions(self, self.session)
        self.files = Files(self.session, self.banner, self.action_table, self.settings, self)
        self.panels, self.key = Panels(self.session), ColourKey()
        self.roster = RosterList(self.session, self.action_table)
        self.inspector = Inspector(self.session, self.settings, self.panels, self.roster)
        self.select_tool = SelectTool(self.canvas)
        self._lay_out()
        self.canvas.start_with(self.select_tool)
        self._connect()
        self.session.open(self.session.game, path)

    def _lay_out(self) -> None:
        self._splitter = QSplitter(handleWidth=1)
        self._splitter.addWidget(self.canvas)
        self._splitter.addWidget(column(self.panels, self.key, spacing=0, grow=self.panels))
        self._splitter.setStretchFactor(0, 1)
        self._splitter.setCollapsible(0, False)
        self._splitter.setSizes((800, PANEL_PIXELS))
        self.statusBar().setFixedHeight(24)
        self._pages = QStackedWidget()
        self._pages.addWidget(central := QWidget())
        self.setCentralWidget(self._pages)
        self.column = stack(central, self._splitter, spacing=0, grow=self._splitter)
        """Holds the table and its panels; the timeline goes under them."""
        self.setAcceptDrops(True)
        self.resize(QSize(1600, 960).boundedTo(self.screen().availableSize()))
        for key, restore in (("geometry", self.restoreGeometry), ("panel", self._splitter.restoreState)):
            if isinstance(saved := self.settings.value(key), QByteArray):
                restore(saved)
        self.canvas.setFocus()

    def cover(self, page: QWidget | None) -> None:
        """Shows a page in place of the table and its bars, or with None, those again."""
        if page and self._pages.indexOf(page) < 0:
            self._pages.addWidget(page)
        self._pages.setCurrentIndex(self._pages.indexOf(page) if page else 0)
        for bar in (
            *self.findChildren(QToolBar, options=Qt.FindChildOption.FindDirectChildrenOnly),
            self.statusBar(),
        ):
            bar.setVisible(not page)
        self.banner.move_over(page or self.canvas)
        (page or self.canvas).setFocus()

    def _connect(self) -> None:
        for signal in (self.session.changed, self.session.saved, self.session.touched):
            signal.connect(self._name_window)
        self.canvas.tool_changed.connect(self.action_table.refresh)
        self.canvas.menu_asked.connect(lambda: self.action_table.right_click_menu().popup(QCursor.pos()))
        self.canvas.legend_changed.connect(self.key.show_items, Qt.ConnectionType.QueuedConnection)
        self.session.opened.connect(self.worker.slim)
        self.worker.refused.connect(self.banner.complain)
        self.session.held_changed.connect(self._offer_override)
        self.banner.closed.connect(self._put_back)

    def _offer_override(self) -> None:
        session = self.session
        if session.held:
            offers = ("Override", session.override), ("Try as a what-if", session.try_held)
            self.banner.complain("The rules allow no such move now. Esc puts it back.", *offers)
        else:
            self.banner.hide()

    def _put_back(self) -> None:
        if self.session.held:
            self.session.preview(None)

    def _name_window(self) -> None:
        self.setWindowTitle(f"{self.files.name}[*] – Warboard")
        self.setWindowModified(self.session.dirty)

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        if event.mimeData().hasUrls() or event.mimeData().hasText():
            event.acceptProposedAction()

    def dropEvent(self, event: QDropEvent) -> None:
        paths = [Path(url.toLocalFile()) for url in event.mimeData().urls() if url.isLocalFile()]
        event.setDropAction(Qt.DropAction.CopyAction)
        event.accept()
        if paths:
            self.files.open(paths[0])
        elif not any(opener(event.mimeData().text()) for opener in self.files.text_openers):
            self.banner.complain("Drop a saved game, an army list or a layout here.")

    def closeEvent(self, event: QCloseEvent) -> None:
        if not self.files.may_leave():
            event.ignore()
            return
        self.session.interrupted.emit()
        self.settings.setValue("geometry", self.saveGeometry())
        self.settings.setValue("panel", self._splitter.saveState())
        self.closing.emit()
        self.worker.close()
        self.settings.sync()
