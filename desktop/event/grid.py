"""The event's page: a row for each opponent, and in it a tile for each layout."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QPoint, Qt
from PySide6.QtGui import QKeySequence, QResizeEvent, QShortcut
from PySide6.QtWidgets import QApplication, QFrame, QGridLayout, QMenu, QProgressBar, QWidget

from desktop.canvas.thumbnails import Thumbnails
from desktop.event.desk import EventDesk
from desktop.event.jobs import SUGGESTING, EventJobs
from desktop.event.orders import EXPORTING, Orders
from desktop.event.tiles import PICTURE, CellButton, layout_tile, line, tile_width
from desktop.shell import theme
from desktop.shell.files import Files
from desktop.shell.layout import column, row, scrolling, stack
from desktop.shell.widgets import button, label, show_progress, soon
from desktop.shell.worker import Job, Worker
from rules.w40k.event.departures import departures
from rules.w40k.event.event import Event, Key

MOST_ACROSS, NAME_PIXELS, SPACING = 3, 190, 14
EDGE_PIXELS = 2 * 14 + 2 * 10 + 4 + 9
"""The page's margins, a row's, and the scroll bar."""
KEY = (
    "Lose: your points lost on average if they go first. Take: theirs, if you go first, with the objectives "
    "that you reach. For Lose, they start anywhere that they could set up, make any move and spend nothing. "
    "For Take, they deploy against your plan. A table whose two ends differ has a plan for each zone. "
    "Click a cell to open it; right-click for more."
)
NOBODY = "Copy an opponent’s list as text and press Ctrl+V, drop its file here, or press Add an opponent."


class Grid(QWidget):
    def __init__(
        self, desk: EventDesk, jobs: EventJobs, orders: Orders, worker: Worker, files: Files
    ) -> None:
        super().__init__()
        self._desk, self._jobs, self._orders, self._worker, self._files = desk, jobs, orders, worker, files
        self.cells: dict[Key, CellButton] = {}
        self._built: dict[int, tuple[object, QFrame]] = {}
        """Each opponent's row, with all that it was built from."""
        self._build_soon, self._pictures = soon(self, self._build_row, 0), Thumbnails(self, PICTURE)
        self._nobody = label(NOBODY, "muted")
        self._title, self._mine = line(pixels=18, bold=True), line(ink=theme.MUTED, pixels=13)
        self._count, self._doing = label(role="title", wrap=False), label(role="muted", wrap=False)
        self._bar = QProgressBar()
        self._bar.setFixedWidth(160)
        self._stop = button("Stop", "Stop this work. What is finished stays", self._stop_work)
        self._suggest = button(
            "Suggest for all the empty cells", "Search on every core. No plan that you made is touched",
            orders.suggest_all, primary=True,
        )  # fmt: skip
        self._finish = button(
            "Place the lined-up units", "Suggest places for them in every plan. No other unit moves",
            orders.finish_all,
        )  # fmt: skip
        self._export = button("PDF or phone page…", "Write the set-up sheets of chosen plans", orders.export)
        names = column(self._title, self._mine, spacing=0)
        head = row(
            names, button("Change my list…", "Every plan keeps what it can", orders.change_mine),
            button("Add an opponent…", "Their list and layouts (Ctrl+V)", orders.add_opponent),
            self._export, self._suggest, spacing=8, grow=names,
        )  # fmt: skip
        work = self._doing, self._bar, self._stop
        state = row(self._count, self._finish, gap := QWidget(), *work, spacing=10, grow=gap)
        state.setFixedHeight(46)
        self._rows = stack(rows := QWidget(), self._nobody, spacing=8)
        page, key = scrolling(rows, (0, 0, 4, 0)), label(KEY, "muted")
        key.setFont(theme.font(12))
        self.body = column(state, page, key, spacing=8, grow=page)
        """All but the buttons, which a message must not cover."""
        stack(self, head, self.body, margin=14, spacing=0, grow=self.body)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        paste = QShortcut(QKeySequence.StandardKey.Paste, self)
        paste.activated.connect(lambda: orders.add_opponent(QApplication.clipboard().text()))
        for signal in (desk.changed, jobs.changed):
            signal.connect(self.refresh)
        worker.changed.connect(self._show_work)

    @property
    def _across(self) -> int:
        return max(
            1, min(MOST_ACROSS, (self.width() - NAME_PIXELS - EDGE_PIXELS) // (tile_width() + SPACING))
        )

    def resizeEvent(self, event: QResizeEvent) -> None:
        self.refresh()

    @property
    def _job(self) -> Job | None:
        jobs = self._worker.jobs
        return next((jobs[key] for key in jobs if key.startswith(EXPORTING)), jobs.get(SUGGESTING))

    def _stop_work(self) -> None:
        if self._job:
            self._worker.cancel(self._job.key)

    def _show_work(self) -> None:
        job = self._job
        for each in (self._doing, self._bar, self._stop):
            each.setVisible(job is not None)
        if job:
            done = f": {self._jobs.asked - len(self._jobs.queued)} of {self._jobs.asked}"
            self._doing.setText(job.label + done * (job.key == SUGGESTING))
            show_progress(self._bar, job.fraction or None)

    def refresh(self) -> None:
        desk, jobs = self._desk, self._jobs
        if not ((event := desk.contents) and desk.on_grid):
            return
        for number, (shape, frame) in list(self._built.items()):
            if number not in event.opponents or shape != self._shape(event, number):
                self._rows.removeWidget(frame)
                frame.hide()
                frame.deleteLater()
                del self._built[number]
        self.cells = {key: cell for key, cell in self.cells.items() if key.opponent in self._built}
        if event.opponents and not self._built:
            self._build_row()  # The first at once, so that the page is never blank.
        elif len(self._built) < len(event.opponents):
            self._build_soon()
        self._nobody.setVisible(not event.opponents)
        for key, each in self.cells.items():
            cell = event.cells[key]
            doing = "Opening…" * (key == desk.opening) or "Suggesting…" * jobs.awaits(event, key)
            each.show_cell(event, doing, jobs.problem(key, cell))
        self._title.setText(event.title or self._files.name)
        self._mine.setText(" · ".join(filter(None, (event.me.title, event.me.facts))))
        self._count.setText(event.progress)
        self._suggest.setEnabled(bool(event.to_suggest) and not jobs.queued)
        self._finish.setVisible(bool(event.unfinished) and not jobs.queued)
        self._export.setEnabled(bool(event.planned))
        self._show_work()

    def _shape(self, event: Event, number: int) -> object:
        layouts = [(key, event.layouts[key.layout]) for key in event.row(number)]
        return event.opponents[number], event.opponent_name(number), layouts, self._across

    def _build_row(self) -> None:
        """One at a time, because a whole event's would stall the window."""
        if not ((event := self._desk.contents) and self._desk.on_grid):
            return
        for place, number in enumerate(event.opponents):
            if number not in self._built:
                self.cells |= {key: self._cell(key) for key in event.row(number)}
                self._built[number] = self._shape(event, number), (frame := self._row(event, number))
                self._rows.insertWidget(place, frame)
                self.refresh()
                return

    def _cell(self, key: Key) -> CellButton:
        made = CellButton(key)
        made.clicked.connect(lambda: self._desk.show_cell(key))
        made.customContextMenuRequested.connect(partial(self._open_menu, made))
        return made

    def _row(self, event: Event, number: int) -> QFrame:
        them, tiles, frame = event.opponents[number], QGridLayout(), QFrame()
        tiles.setSpacing(SPACING)
        for index, name in enumerate(event.layouts_of(number)):
            keys = [key for key in event.row(number) if key.layout == name]
            tile = layout_tile(
                event.layout_name(keys[0]),
                event.layouts[name],
                [self.cells[key] for key in keys],
                self._pictures,
            )
            tiles.addWidget(tile, *divmod(index, self._across))
        for index in range(self._across):
            tiles.setColumnStretch(index, 1)
        tools = row(
            button("Change…", "Their name, list or layouts", partial(self._orders.change_opponent, number)),
            button("Remove", "Take this opponent and these plans out", partial(self._orders.remove, number)),
        )
        who = column(
            line(event.opponent_name(number), 15, bold=True),
            label(them.facts, "muted"),
            tools,
            gap := QWidget(),
            grow=gap,
        )
        who.setFixedWidth(NAME_PIXELS)
        frame.setObjectName("opponent")
        stack(frame, row(who, tiles, spacing=SPACING, grow=tiles), margin=10)
        return frame

    def menu_of(self, key: Key) -> QMenu:
        event, orders, menu = self._desk.contents, self._orders, QMenu(self)
        assert event
        menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        offers: dict[str, Callable[[], object]] = {
            "Open": partial(self._desk.show_cell, key),
            "Play as a Game": partial(self._desk.show_cell, key, orders.play),
        }
        if own := event.cells[key].plan:
            if key in event.unfinished and not self._jobs.queued:
                offers["Place Its Lined-up Units"] = partial(self._jobs.finish, [key])
            if departures(own, event.matchup(key)):
                offers["Use Its Edits in Every Plan"] = partial(orders.settle_edits, key, True)
                offers["Follow the List"] = partial(orders.settle_edits, key, False)
            offers["Clear"] = partial(orders.clear, key)
        else:
            offers |= {} if self._jobs.queued else {"Suggest": partial(self._jobs.suggest, [key])}
            for other in (each for each in event.planned if each.layout == key.layout):
                plan = f"{event.opponent_name(other.opponent)}, {event.zone_name(other)}"
                offers[f"Copy the Plan Against {plan}"] = partial(orders.copy, other, key)
        for text, run in offers.items():
            menu.addAction(text.replace("&", "&&")).triggered.connect(lambda _=False, run=run: run())
        return menu

    def _open_menu(self, cell: CellButton, at: QPoint) -> None:
        self.menu_of(cell.key).popup(cell.mapToGlobal(at))
