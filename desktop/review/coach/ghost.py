"""The better move, drawn as a ghost with its evidence."""

from collections.abc import Collection
from typing import TYPE_CHECKING

from msgspec.structs import replace

from desktop.canvas.marks import paint_marks
from desktop.canvas.pieces import squad_bounds
from desktop.canvas.sketch import Sketch
from desktop.canvas.terrain import Legend
from desktop.canvas.view import Canvas, Extra, Overlay
from desktop.review.coach.coach import Coach
from desktop.shell import theme
from desktop.shell.actions import Where
from geometry.shapes import Footprint
from rules.core.pieces import Board, Piece
from rules.record.game import Game
from rules.record.story.log import board_at
from rules.w40k.state.position import Position

if TYPE_CHECKING:
    from rules.w40k.analysis.review.findings import Mistake


def better_ghost(game: Game[Position], mistake: "Mistake") -> tuple[Piece, ...]:
    """A unit may have come on to the table in that action, or been lost in it."""
    pieces = {p.id: p for node in (mistake.before, mistake.node) for p in board_at(game, node).pieces()}
    return tuple(
        replace(piece, base=Footprint(piece.base.shape, pose.at, pose.facing), silhouette=None)
        for piece in pieces.values()
        if (pose := mistake.ghost.get(piece.id))
    )


def paint_better(sketch: Sketch, board: Board, mistake: "Mistake", ghost: tuple[Piece, ...]) -> None:
    for piece in ghost:
        sketch.draw(piece.base, theme.colour(theme.GOOD, 0.3), theme.GOOD, 1.6, dashed=True)
    paint_marks(sketch, board, mistake.marks)
    for shot in (mark for mark in mistake.marks if (mark.kind, mark.ink) == ("line", "red")):
        sketch.dot(shot.points[0], theme.DANGER, 5)
        sketch.label(shot.points[0], "They can shoot from here", theme.DANGER)
    if (target := board.squad(mistake.target)) and target.pieces and not ghost:
        sketch.label(squad_bounds(target.pieces), "Better target", theme.GOOD, pixels=12)
    elif ghost:
        sketch.label(squad_bounds(ghost), "Better", theme.GOOD, pixels=12)


class BetterMove(Overlay):
    where = Where(("40k-11",), ("review", "play"))

    def __init__(self, canvas: Canvas, coach: Coach) -> None:
        super().__init__(canvas)
        self._coach = coach
        self.mistake: Mistake | None = None
        self.ghost: tuple[Piece, ...] = ()
        for signal in (coach.pointed, coach.changed, self.session.changed):
            signal.connect(self._follow)

    def _follow(self) -> None:
        mistake = self._coach.on_show
        if mistake and mistake.node != self.session.node:
            # In a retry the unit is not where it was shot.
            mistake = replace(mistake, marks=tuple(mark for mark in mistake.marks if mark.ink != "red"))
        if mistake != self.mistake:
            self.mistake, self.ghost = mistake, ()
            if mistake:
                self.ghost = better_ghost(self._coach.session.game, mistake)
            self.update()

    def paint(self, sketch: Sketch) -> None:
        if self.mistake:
            paint_better(sketch, self.canvas.board, self.mistake, self.ghost)

    def kept_clear(self) -> Collection[Footprint]:
        return [piece.base for piece in self.ghost]

    def named(self) -> Collection[str]:
        return (self.mistake.target,) if self.mistake else ()

    def leads(self) -> bool:
        return self.mistake is not None and self.session.mode == "review"

    def extra(self) -> Extra | None:
        return Extra.GHOSTS if self.mistake else None

    def legend(self) -> Legend:
        inks = {mark.ink for mark in self.mistake.marks} if self.mistake else set()
        better = [(theme.GOOD, "The better option")] * bool(self.ghost or "green" in inks)
        return better + [(theme.DANGER, "The shot that it allowed")] * ("red" in inks)
