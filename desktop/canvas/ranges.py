"""Range outlines round the selection."""

from functools import partial

from PySide6.QtWidgets import QInputDialog

from desktop.canvas.marks import paint_range
from desktop.canvas.sketch import Sketch
from desktop.canvas.view import Canvas, Overlay
from desktop.shell import theme
from desktop.shell.actions import Actions, Entry
from desktop.shell.session import AnySession
from rules.core.pieces import Mark

USUAL = (1, 2, 3, 6, 8, 9, 12, 15, 18, 24)
RANGES_MENU = "View/Range Outlines"


class Ranges(Overlay):
    def __init__(self, canvas: Canvas) -> None:
        super().__init__(canvas)
        self._reset()
        self.session.opened.connect(self._reset)

    def _reset(self) -> None:
        self.on = False
        self.chosen: set[float | str] = {"move", "weapons"}

    def outlines(self) -> dict[float, str]:
        """The distances to draw, with their names."""
        squad = self.session.squad
        if not self.on or squad is None or not self.session.board.measuring:
            return {}
        found = {each: "" for each in self.chosen if not isinstance(each, str)}
        if "weapons" in self.chosen:
            found |= {reach: name[:24] for name, reach in squad.ranges}
        if "move" in self.chosen and squad.move:
            found[squad.move] = "Move"
        return found

    def switch(self) -> None:
        self.on = not self.on
        if self.on and not self.session.selection:
            self.canvas.banner.tell(
                "Select a model or a unit to see its ranges. Choose them in View > Range Outlines."
            )
        self.update()

    def choose(self, which: float | str) -> None:
        self.chosen = self.chosen ^ {which} if self.on else {which}
        self.on = True
        self.update()

    def ask(self) -> None:
        typed, given = QInputDialog.getDouble(
            self.canvas.window(), "Range outline", "Inches:", 10, 0.1, 240, 2
        )
        if given:
            self.chosen = {each for each in self.chosen if isinstance(each, str) or each in USUAL} - {typed}
            self.choose(typed)

    def pin_all(self) -> None:
        pieces = self.session.selected_pieces
        ids = tuple(piece.id for piece in pieces)
        marks = [Mark("range", (), pieces[0].side, name, far, ids) for far, name in self.outlines().items()]
        with self.session.editing() as game:
            game.pins = tuple(dict.fromkeys((*game.pins, *marks)))
        self.on = False

    def paint(self, sketch: Sketch) -> None:
        bases = [piece.base for piece in self.canvas.board.pieces() if piece.id in self.session.selection]
        for distance, name in self.outlines().items():
            paint_range(
                sketch,
                bases,
                distance,
                theme.SIDE[self.session.selected_pieces[0].side] if name == "Move" and bases else theme.TEXT,
                name,
            )


def add_ranges(session: AnySession, canvas: Canvas, actions: Actions) -> None:
    ranges = canvas.add_overlay(Ranges(canvas))

    def choice(which: float | str, text: str, tip: str, order: int) -> Entry:
        return Entry(f"range.{which}", text, RANGES_MENU, partial(ranges.choose, which), tip, order=order,
                     checked=lambda: ranges.on and which in ranges.chosen)  # fmt: skip

    actions.add(
        Entry("ranges", "Ranges", "View", ranges.switch, "Outline the selection's Move and weapon ranges",
              ("R",), "radar", 29, "view", checked=lambda: ranges.on),
        choice("move", "Move", "Outline the unit's Move", 22),
        choice("weapons", "Weapons", "Outline the range of each of its weapons", 22),
        *(choice(far, f'{far}"', f'Outline {far}" round the selection', 23) for far in USUAL),
        Entry("range.typed", "Another Distance…", RANGES_MENU, ranges.ask, "Outline a distance that you type",
              ("Shift+R",), order=24),
        Entry("range.pin", "Pin These Outlines", RANGES_MENU, ranges.pin_all,
              "Keep them when the selection changes", order=25, on_right_click=True,
              enabled=lambda: bool(session.selection and ranges.outlines())),
    )  # fmt: skip
