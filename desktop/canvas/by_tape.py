"""Placing a model by its distances from table edges, terrain and other models."""

from functools import partial

from PySide6.QtCore import QPoint
from PySide6.QtWidgets import QDialogButtonBox, QGridLayout

from desktop.canvas import arrange
from desktop.canvas.marks import paint_tapes
from desktop.canvas.sketch import Sketch
from desktop.canvas.view import Canvas, Overlay
from desktop.shell import theme
from desktop.shell.actions import Actions, Entry
from desktop.shell.fields import combo, inch_box
from desktop.shell.layout import Dialog
from desktop.shell.session import AnySession
from desktop.shell.widgets import label
from rules.core.bearings import Reference, references, spot_from, tape_to
from rules.core.terrain import table_edges

EDGES = ((("left", 3), ("right", 1)), (("top", 0), ("bottom", 2)))
"""For each row, its two edges' names and their places in `table_edges`."""


class Tapes(Overlay):
    """The tapes that the dialog is holding."""

    exported = False

    def __init__(self, canvas: Canvas) -> None:
        super().__init__(canvas)
        self.model, self.references = "", list[Reference]()

    def paint(self, sketch: Sketch) -> None:
        for piece in (
            (p for p in self.session.board.pieces() if p.id == self.model) if self.references else ()
        ):
            for each in self.references:
                sketch.draw(each.core, line=theme.TEXT, width=2)
                paint_tapes(sketch, [tape_to(piece.base, each)])


class ByTape(Dialog):
    def __init__(self, session: AnySession, canvas: Canvas, tapes: Tapes) -> None:
        super().__init__(canvas.window(), "Place by tape")
        self._session, self._tapes, self._pieces = session, tapes, session.selected_pieces
        first, board = self._pieces[0], session.board
        self._typed: set[int] = set()
        """The rows whose distance the player has set."""
        self._choices: list[list[Reference | None]] = []
        self.distances = [inch_box("The distance on the tape", 0, max(board.terrain.table), 1) for _ in EDGES]
        self.edges = [combo("What to measure from") for _ in EDGES]
        text = f"To the nearest point of {first.name}'s base."
        others = " The rest of the selection keeps its formation." * (len(self._pieces) > 1)
        grid, self._problem = QGridLayout(self), label(role="error")
        grid.addWidget(label(text + others, "muted"), 0, 0, 1, 2)
        near, lines = references(board, first, session.selection), table_edges(board.terrain)
        for row, (distance, box) in enumerate(zip(self.distances, self.edges, strict=True)):
            # The edges are named as they lie on the screen.
            names = [name for name, _ in EDGES[row]][:: -1 if canvas.turned else 1]
            edges = [
                Reference(f"the {n} edge", lines[i]) for n, (_, i) in zip(names, EDGES[row], strict=True)
            ]
            self._choices.append([*edges, *[None] * row, *near])
            box.addItems([f"from {each.name}" if each else "and nothing else" for each in self._choices[row]])
            box.setMinimumContentsLength(30)
            box.setCurrentIndex(tape_to(first.base, edges[1]).across < tape_to(first.base, edges[0]).across)
            self._choose(row)
            distance.valueChanged.connect(partial(self._type, row))
            box.currentIndexChanged.connect(partial(self._change, row))
            grid.addWidget(distance, row + 1, 0)
            grid.addWidget(box, row + 1, 1)
        self._buttons = QDialogButtonBox(
            QDialogButtonBox.StandardButton.Ok | QDialogButtonBox.StandardButton.Cancel
        )
        self._buttons.accepted.connect(self.accept)
        self._buttons.rejected.connect(self.reject)
        grid.addWidget(self._problem, 3, 0, 1, 2)
        grid.addWidget(self._buttons, 4, 0, 1, 2)
        self.distances[0].selectAll()
        self.finished.connect(self._finish)
        session.interrupted.connect(self.reject)
        self._preview()
        # Over the roster, so that the tapes and the verdict stay in view.
        self.adjustSize()
        self.move(canvas.window().geometry().bottomRight() - self.rect().bottomRight() - QPoint(8, 64))

    def _chosen(self, row: int) -> Reference | None:
        return self._choices[row][self.edges[row].currentIndex()]

    def _choose(self, row: int) -> None:
        self.distances[row].setEnabled(self._chosen(row) is not None)
        if (chosen := self._chosen(row)) and row not in self._typed:
            self.distances[row].setValue(tape_to(self._pieces[0].base, chosen).across)
            self._typed.discard(row)

    def _type(self, row: int, _: float) -> None:
        self._typed.add(row)
        self._preview()

    def _change(self, row: int, index: int) -> None:
        if row == 0 and index > 1 and self.edges[1].currentIndex() < 2 and 1 not in self._typed:
            self.edges[1].setCurrentIndex(2)
        self._choose(row)
        self._preview()

    def _poses(self) -> arrange.Poses:
        base, terrain = self._pieces[0].base, self._session.board.terrain
        held = [(each, box.value()) for row, box in enumerate(self.distances) if (each := self._chosen(row))]
        self._tapes.model, self._tapes.references = self._pieces[0].id, [each for each, _ in held]
        at = spot_from(terrain, base, held)
        return arrange.shifted(terrain, self._pieces, (at[0] - base.at[0], at[1] - base.at[1])) if at else {}

    def _preview(self) -> None:
        poses = self._poses()
        self._problem.setText("" if poses else "No place on the table is at those distances.")
        self._buttons.button(QDialogButtonBox.StandardButton.Ok).setEnabled(bool(poses))
        self._session.preview(self._session.game.ruleset.placed(self._session.position, poses))

    def _finish(self, accepted: int) -> None:
        self._session.interrupted.disconnect(self.reject)
        poses, self._tapes.references = self._poses(), []
        self._session.preview(None)
        if accepted and poses:
            arrange.place(self._session, poses, "Place")


def add_placing_by_tape(session: AnySession, canvas: Canvas, actions: Actions) -> None:
    tapes = canvas.add_overlay(Tapes(canvas))
    actions.add(
        Entry("place.by_tape", "Place by Tape…", "Edit", lambda: ByTape(session, canvas, tapes).open(),
              "Type a model's distances from edges, terrain or other models", ("T",), order=34,
              on_right_click=True, enabled=lambda: bool(session.selection) and session.board.measuring)
    )  # fmt: skip
