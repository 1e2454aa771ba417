"""The ways into an event, and the strip over the table that says which of its cells is on show."""

from collections.abc import Callable
from functools import cache
from pathlib import Path

from PySide6.QtCore import QSettings, QTimer
from PySide6.QtWidgets import QVBoxLayout, QWidget

from desktop.event.desk import EventDesk
from desktop.event.grid import Grid
from desktop.event.jobs import EventJobs
from desktop.event.orders import Orders
from desktop.event.tiles import INKS, line
from desktop.event.update import EventUpdater
from desktop.plan.assumptions import Assumed
from desktop.plan.deployment.planner import PLANNING
from desktop.shell.actions import Actions, Entry
from desktop.shell.banner import Banner
from desktop.shell.files import Files
from desktop.shell.layout import Strip, add_widgets, row
from desktop.shell.live_query import LiveQuery
from desktop.shell.session import Session
from desktop.shell.widgets import button, label, tip
from desktop.shell.worker import Worker
from rules.core.stored import SIDES
from rules.documents import is_document
from rules.w40k.analysis.deployment.plans import unplaced
from rules.w40k.analysis.exposure.threat import few
from rules.w40k.catalogue.layouts import Gallery
from rules.w40k.event.departures import departures
from rules.w40k.event.event import Key
from rules.w40k.state.position import Position

ON_THE_GRID = (
    "file.new", "file.blank", "file.sample", "file.open", "file.forget", "file.recover", "file.save",
    "file.save_as", "file.quit", "event.new", "event.export", "event.update", "help.keys", "help.rules",
    "help.about",
)  # fmt: skip
NOT_IN_A_CELL = ("record", "table.layout", "deploy.turn", "event.from_game", "file.update")
"""Each would make the table something other than the cell says."""
NOT_IN_A_GAME = ("event.grid", "event.export", "event.update")


class CellStrip(Strip):
    def __init__(self, desk: EventDesk, orders: Orders, finish: Callable[[], object]) -> None:
        super().__init__()
        self._desk = desk
        self._name, self._whose = line(pixels=13, bold=True), label(wrap=False)
        self._next = button("Next to do ›", "Open the next cell that has units to place", self._go_on)
        self.row.setSpacing(10)
        self.row.setContentsMargins(8, 3, 8, 3)
        self.row.addWidget(
            button("‹ Event grid", "Back to every opponent and layout (Ctrl+G)", desk.show_grid)
        )
        self.row.addWidget(self._whose)
        self.row.addWidget(self._name, 1)
        self._edits = row(
            label("▲ Differs from the list", wrap=False, style=f"color: {INKS['To do']}"),
            button("Use in every plan", "Make these edits the list’s", lambda: self._settle(orders, True)),
            button(
                "Follow the list", "Drop these edits, and keep places", lambda: self._settle(orders, False)
            ),
        )
        self.row.addWidget(self._edits)
        play = button("Play as a game", "Play a copy of this plan. The event stays as it is", orders.play)
        self._finish = button("", "Suggest places for them, and move no other unit", finish)
        add_widgets(self.row, self._finish, play, self._next)
        for signal in (desk.changed, desk.turned):
            signal.connect(self._refresh)
        self.hide()

    def _settle(self, orders: Orders, shared: bool) -> None:
        if self._desk.key:
            orders.settle_edits(self._desk.key, shared)

    def _following(self) -> Key | None:
        event, key = self._desk.contents, self._desk.key
        if not (event and key):
            return None
        order, waiting = event.in_order, event.to_do
        at = order.index(key)
        return next((each for each in (*order[at + 1 :], *order[:at]) if each in waiting), None)

    def _go_on(self) -> None:
        if key := self._following():
            self._desk.show_cell(key)

    def _refresh(self) -> None:
        event, key = self._desk.contents, self._desk.key
        self.setVisible(bool(event and key))
        if event and key:
            whose = event.cells[key].whose if self._desk.agrees(key) else "To do"
            self._name.setText(event.name_of(key))
            self._whose.setText(whose)
            self._whose.setStyleSheet(f"color: {INKS[whose]}; font-weight: 600")
            plan = event.cells[key].plan if self._desk.agrees(key) else None
            edited = departures(plan, event.matchup(key)) if plan else {}
            self._edits.setVisible(bool(edited))
            self._edits.setToolTip(tip("\n".join(few(names, 6) for names in edited.values())))
            left = len(unplaced(plan, key.side)) if plan else 0
            self._finish.setText(f"Place {left} lined-up unit{'s' * (left > 1)}")
            self._finish.setVisible(bool(left))
            self._next.setEnabled(self._following() is not None)


def add_event(
    session: Session[Position], worker: Worker, banner: Banner, actions: Actions, files: Files,
    settings: QSettings, layouts: LiveQuery[Gallery], assumed: Assumed, over_table: QVBoxLayout,
    cover: Callable[[QWidget | None], None],
) -> None:  # fmt: skip
    files.binder = desk = EventDesk(session, worker, banner)
    jobs = EventJobs(desk, worker, banner)
    orders = Orders(session, worker, banner, files, settings, layouts, desk, jobs)
    grid = cache(lambda: Grid(desk, jobs, orders, worker, files))

    def finish() -> None:
        """The cell's own side, whichever one the player is looking from."""
        if desk.key:
            session.set_mode("plan")
            assumed.play_as(desk.key.side)
            actions["deploy.rest"].trigger()

    over_table.insertWidget(0, CellStrip(desk, orders, finish))

    def allowed(name: str) -> bool:
        if desk.on_grid:
            return name in ON_THE_GRID
        return name not in (NOT_IN_A_CELL if desk.contents else NOT_IN_A_GAME)

    def turn() -> None:
        cover(grid() if desk.on_grid else None)
        actions.allow(allowed)
        if desk.on_grid:
            banner.move_over(grid().body)
            grid().refresh()

    def play_a_copy() -> None:
        """A battle never joins an event."""
        if desk.contents and session.mode == "play":
            session.set_mode("plan")
            orders.play()

    def take_list(given: Path | str) -> bool:
        if taken := desk.on_grid and not (isinstance(given, Path) and is_document(given)):
            orders.add_opponent(given)
        return taken

    def has_armies() -> bool:
        return all(map(session.position.army, SIDES))

    actions.add(
        Entry("event.new", "New Event…", "File", orders.new_event,
              "Plan your list against every opponent, on every layout", order=2),
        Entry("event.grid", "Event Grid", "File", desk.show_grid, "Back to every opponent and layout",
              ("Ctrl+G",), order=2),
        Entry("event.export", "Event as a PDF or Phone Page…", "File", orders.export,
              "Write the set-up sheets of chosen plans", order=12,
              enabled=lambda: bool(desk.contents and desk.contents.planned)),
        Entry("event.update", "Update Event…", "File", EventUpdater(desk, jobs, worker, banner).compare,
              "See what has since been corrected in its layouts and lists", order=6),
        Entry("event.from_game", "Make an Event of This Game", "Plan", lambda: orders.from_game(assumed.mine),
              "Start an event with these two lists, and this plan", order=81, where=PLANNING,
              enabled=has_armies),
    )  # fmt: skip
    actions.allow(allowed)
    desk.turned.connect(turn)
    desk.changed.connect(actions.refresh)
    session.saved.connect(desk.changed)
    session.mode_changed.connect(lambda: QTimer.singleShot(0, desk, play_a_copy))
    files.openers.insert(0, take_list)
    files.text_openers.insert(0, take_list)
