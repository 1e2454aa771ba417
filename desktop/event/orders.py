"""What a player can do to an event."""

from functools import partial
from typing import TYPE_CHECKING

from msgspec.structs import replace
from PySide6.QtCore import QSettings

from desktop.event.desk import EventDesk
from desktop.event.jobs import EventJobs
from desktop.setup.armies.picker import ArmyPicker
from desktop.setup.players import MY_NAME
from desktop.shell.banner import Banner
from desktop.shell.files import Files
from desktop.shell.live_query import LiveQuery
from desktop.shell.prompts import Button, agreed, ask
from desktop.shell.session import Session
from desktop.shell.worker import Worker
from rules.core.stored import SIDES, Side
from rules.record.game import Game
from rules.w40k.analysis.deployment.plans import turned_round
from rules.w40k.catalogue.layouts import Gallery
from rules.w40k.event.event import Cell, Event, Key, plan_of
from rules.w40k.state.position import Position

if TYPE_CHECKING:
    from desktop.event.forms import Given, ListForm

EXPORTING, MAKING = "event.export", "event.making"
FILTERS = {".pdf": "PDF (*.pdf)", ".html": "Web page (*.html)"}
MOST_NOTES = 5


class Orders:
    def __init__(
        self, session: Session[Position], worker: Worker, banner: Banner, files: Files, settings: QSettings,
        layouts: LiveQuery[Gallery], desk: EventDesk, jobs: EventJobs,
    ) -> None:  # fmt: skip
        self._session, self._worker, self._banner, self._files = session, worker, banner, files
        self._settings, self._layouts, self._desk, self._jobs = settings, layouts, desk, jobs
        self._window = banner.window()
        desk.closed.connect(lambda: worker.cancel(MAKING))

    @property
    def _event(self) -> Event:
        assert self._desk.contents
        return self._desk.contents

    def _picker(self) -> ArmyPicker:
        return ArmyPicker(self._session, self._worker, self._files)

    def new_event(self) -> None:
        from desktop.event.forms import MyListForm

        form = MyListForm(self._worker, self._window, self._picker(), self._layouts, None)

        def create() -> None:
            event = Event(form.entrant, form.title.text().strip())
            if self._files.replace_game(event, dirty=True):
                self._settings.setValue(MY_NAME, event.me.name)
                form.accept()

        form.take = create
        form.begin(str(self._settings.value(MY_NAME, "")), None)

    def from_game(self, side: Side) -> None:
        from rules.w40k.event.edits import event_from

        self._worker.run(
            MAKING, event_from, self._session.as_seen(), side, label="Making the event",
            done=lambda event: self._files.replace_game(event, dirty=True),
            failed=lambda cause: self._banner.complain(f"No event was made: {cause}."),
        )  # fmt: skip

    def change_mine(self) -> None:
        from desktop.event.forms import MyListForm
        from rules.w40k.event.edits import with_me

        form = MyListForm(self._worker, self._window, self._picker(), self._layouts, self._event)

        def change() -> None:
            asked = replace(self._event, title=form.title.text().strip())
            form.ask(
                with_me,
                asked,
                form.entrant,
                done=partial(self._changed, form, asked, "Your list is changed."),
            )

        form.take = change
        form.begin(self._event.me.name, self._event.me.army)

    def add_opponent(self, given: "Given" = None) -> None:
        self._ask_opponent(None, "", given)

    def change_opponent(self, number: int) -> None:
        them = self._event.opponents[number]
        self._ask_opponent(number, them.name, them.army)

    def _ask_opponent(self, number: int | None, name: str, given: "Given") -> None:
        from desktop.event.forms import OpponentForm
        from rules.w40k.event.edits import with_opponent

        form = OpponentForm(self._worker, self._window, self._picker(), self._layouts, self._event, number)

        def change() -> None:
            row = self._event.row(number or 0)
            if not self._may_drop([key for key in row if key.layout not in form.layouts.ticked]):
                return
            asked, them = self._event, form.entrant
            done = partial(self._changed, form, asked, f"{them.title} is changed." if number else "")
            form.ask(with_opponent, asked, them, form.layouts.ticked, number, done=done)

        form.take = change
        form.begin(name, given)

    def _changed(self, form: "ListForm", asked: Event, said: str, made: Event) -> None:
        """Suggestions and scores may have come while the change was worked out."""
        now = self._event
        for key in (key for key in made.cells if key in asked.cells):
            if made.matchup(key) == asked.matchup(key):
                made = made.with_cell(key, now.cells[key])
            elif now.cells[key].game is not asked.cells[key].game and not now.cells[key].suggested:
                form.attempt(form.finish)
                return
        form.accept()
        if not said:
            self._banner.hide()
            self._desk.set(made)
        elif made != now:
            if any(
                key not in made.cells or made.matchup(key) != now.matchup(key) for key in self._jobs.queued
            ):
                self._jobs.stop()
            self._desk.edit(made, "\n".join((said, *_losses(now, made))))

    def _may_drop(self, keys: list[Key]) -> bool:
        count = sum(self._event.cells[key].whose == "Mine" for key in keys)
        return not count or agreed(self._window, f"Delete {count} plan{'s' * (count > 1)} that you made?")

    def remove(self, number: int) -> None:
        from rules.w40k.event.edits import without_opponent

        if self._may_drop(self._event.row(number)):
            event, made = self._event, without_opponent(self._event, number)
            self._desk.edit(
                made, " ".join((f"{event.opponent_name(number)} is removed.", *_losses(event, made)))
            )

    def clear(self, key: Key) -> None:
        if self._may_drop([key]):
            empty = Cell(self._event.cells[key].either_zone)
            self._desk.edit(self._event.with_cell(key, empty), "The plan is cleared.")

    def copy(self, source: Key, key: Key) -> None:
        from rules.w40k.event.edits import copied

        asked = self._event

        def land(cell: Cell) -> None:
            if key in self._event.empty and self._event.matchup(key) == asked.matchup(key):
                self._desk.set(self._event.with_cell(key, cell))

        self._worker.run(MAKING, copied, asked, source, key, done=land)

    def settle_edits(self, key: Key, shared: bool) -> None:
        """A cell's edited units become the list's, or follow it again."""
        from rules.w40k.event.edits import with_edits_dropped, with_edits_shared

        def held(event: Event) -> tuple[object, ...]:
            return event.title, event.me, event.opponents, {k: c.game for k, c in event.cells.items()}

        def land(made: Event) -> None:
            if held(now := self._event) != held(asked):
                self._banner.tell("The event changed meanwhile, so the lists stay as they are.")
                return
            same = {k: cell for k, cell in now.cells.items() if cell.game is made.cells[k].game}
            made = replace(made, cells=made.cells | same)
            said = "The list and every plan have those edits." if shared else "The plan follows the list."
            self._desk.show_grid()
            self._desk.edit(made, "\n".join((said, *_losses(now, made))))

        if shared:
            self._jobs.stop()
        asked, work = self._event, with_edits_shared if shared else with_edits_dropped
        self._worker.run(MAKING, work, asked, key, done=land, label="Changing the plans")

    def suggest_all(self) -> None:
        self._jobs.suggest(self._event.to_suggest)

    def finish_all(self) -> None:
        self._jobs.finish(self._event.unfinished)

    def play(self) -> None:
        """The cell on the table becomes a game of its own, with no file."""
        if not (key := self._desk.key):
            return
        game, side = self._session.as_seen(), key.side
        if self._event.cells[key].either_zone:
            zones = dict(zip((Button.Yes, Button.No), SIDES, strict=True))
            names = {each: f"The {name}’s" for each, name in zones.items()}
            answer = ask(self._window, "Which zone is yours?", Button.Yes | Button.No | Button.Cancel, names)
            if answer not in (Button.Yes, Button.No):
                return
            side = zones[Button(answer)]
        if side != key.side:
            game = Game(game.ruleset, turned_round(plan_of(game)), game.title)
        if self._session.dirty:
            question = f"Save {self._files.name} first? The game takes its place in the window."
            if (
                ask(self._window, question, Button.Save | Button.Cancel) != Button.Save
                or not self._files.save()
            ):
                return
        if (path := self._session.path) and self._files.replace_game(game):
            self._session.side_taken.emit(side)
            self._session.set_mode("play")
            back = "Back to the event", partial(self._files.open, path)
            self._banner.tell("This game is a copy. Playing it leaves the event as it is.", back)

    def export(self) -> None:
        from desktop.event.forms import ExportForm

        ExportForm(self._worker, self._window, self._event, self._write)

    def _write(self, keys: list[Key], suffix: str) -> bool:
        from desktop.export.event_pack import brief_and_save
        from rules.w40k.event.work import wanted_of

        event, name = self._event, self._files.name
        if path := self._files.ask_to_write("PDF or phone page", FILTERS[suffix], name + suffix):
            self._worker.run(
                f"{EXPORTING} {path}", brief_and_save, path, event.title or name,
                [wanted_of(event, key) for key in keys],
                done=lambda _: self._banner.wrote(path), label=f"Writing {path.name}", progress=True,
            )  # fmt: skip
        return path is not None


def _losses(before: Event, after: Event) -> list[str]:
    """Each new note once, with how many plans it is on."""
    notes = [
        note
        for key in after.planned
        for note in after.cells[key].notes
        if key not in before.cells or note not in before.cells[key].notes
    ]
    gone = sum(key not in after.cells for key in before.planned)
    counts = {note: notes.count(note) for note in notes}
    lines = [f"{note} ({count} plan{'s' * (count > 1)})" for note, count in counts.items()]
    more = ["Each cell says the rest when it opens."] * (len(lines) > MOST_NOTES)
    return [f"{gone} plan{'s are' if gone > 1 else ' is'} gone."] * bool(gone) + lines[:MOST_NOTES] + more
