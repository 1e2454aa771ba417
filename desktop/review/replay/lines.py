"""What a player does to the tree: naming, promoting, deleting and comparing variations, and notes."""

from collections.abc import Callable
from typing import TYPE_CHECKING

import assets
from desktop.canvas.pieces import paint_pieces
from desktop.canvas.sketch import Sketch
from desktop.canvas.terrain import Legend
from desktop.canvas.view import Canvas, Extra, Overlay
from desktop.review.replay.playback import Playback
from desktop.shell import theme
from desktop.shell.actions import Actions, Entry, Where
from desktop.shell.files import Files
from desktop.shell.layout import OnDemand
from desktop.shell.panels import Panels
from desktop.shell.session import AnySession
from rules.core.pieces import Board, Piece
from rules.games import game_from
from rules.record.node import ROOT
from rules.record.story.log import board_at, counted, score_line
from rules.record.story.motion import centre
from rules.record.variations import name_of, variation_start

if TYPE_CHECKING:
    from desktop.review.replay.story import Story


class Comparison(Overlay):
    def __init__(self, canvas: Canvas) -> None:
        super().__init__(canvas)
        self.node: int | None = None
        self._board: Board | None = None
        self.session.opened.connect(lambda: self.compare_with(None))
        self.session.edited.connect(lambda: self.compare_with(self.node))

    def compare_with(self, node: int | None) -> None:
        game = self.session.game
        self.node = node if node in game.nodes else None
        self._board = None if self.node is None else board_at(game, self.node)
        self.update()

    def toggle(self) -> None:
        self.compare_with(self.session.node if self.node is None else None)
        if self.node is not None:
            self.canvas.banner.tell(
                "This moment is now the ghost. Go to any other moment or variation to compare."
            )

    def extra(self) -> Extra | None:
        return None if self.node is None else Extra.GHOSTS

    def ghosts(self) -> list[Piece]:
        """The other moment's models that are elsewhere, or gone, in this one."""
        if self._board is None:
            return []
        here = {piece.id: piece.pose for piece in self.canvas.board.pieces()}
        return [piece for piece in self._board.pieces() if here.get(piece.id) != piece.pose]

    def paint(self, sketch: Sketch) -> None:
        if not (ghosts := self.ghosts()):
            return
        with sketch.faded(0.35):
            paint_pieces(sketch, ghosts)
        for piece in ghosts:
            sketch.draw(piece.base, line=theme.colour(theme.TEXT, 0.7), dashed=True)
        moved = {piece.id for piece in ghosts}
        for squad in self.canvas.board.squads:
            if now := [piece for piece in squad.pieces if piece.id in moved]:
                then = [piece for piece in ghosts if piece.unit == squad.id] or now
                sketch.line([centre(then), centre(now)], theme.colour(theme.TEXT, 0.6), 1.2, dashed=True)

    def legend(self) -> Legend:
        if self._board is None or self.node is None or self.node not in self.session.game.nodes:
            return []
        name = " ".join(name_of(self.session.game.nodes[self.node]).split())[:40]
        return [(theme.MUTED, f"Ghost: {name}   {score_line(self._board)}".strip())]


MENU = "Game/Variation"


class OffTheMainLine(Overlay):
    """A frame round the table, for as long as it shows a variation."""

    exported = False

    def paint(self, sketch: Sketch) -> None:
        if not self.session.on_main_line:
            width, depth = self.canvas.board.terrain.table
            sketch.line([(0, 0), (width, 0), (width, depth), (0, depth), (0, 0)], theme.ACCENT, 3)


def add_variations(
    session: AnySession, canvas: Canvas, actions: Actions, panels: Panels, playback: Playback
) -> "Callable[[], Story]":
    """Returns what brings the Story tab forward."""
    comparison = Comparison(canvas)

    def build() -> "Story":
        from desktop.review.replay.story import Story

        return Story(session, actions, playback)

    def story() -> "Story":
        session.set_mode("review")
        panels.setCurrentWidget(tab)
        tab.panel.refresh()
        return tab.panel

    tab = OnDemand(build, scrolls=False)
    canvas.add_overlay(comparison)
    canvas.add_overlay(OffTheMainLine(canvas))
    panels.add("Story", tab, "Notes, the log, variations and the chart", 0, Where(modes=("review",)))

    def promote() -> None:
        end = session.line()[-1]
        with session.editing() as game:
            game.promote(end)

    def delete(node: int) -> None:
        count = sum(1 for _ in session.game.walk(node))
        with session.editing() as game:
            game.delete(node)
        canvas.banner.tell(f"Deleted {counted(count, 'action')}. Undo brings back whatever you delete.")

    def off_main() -> bool:
        return not session.on_main_line

    actions.add(
        Entry("note", "Write a Note", "Game", lambda: story().note.setFocus(), "Annotate this moment",
              ("Shift+N",), order=40, on_right_click=True),
        Entry("line.name", "Name This Line", MENU, lambda: story().name.setFocus(),
              "Name the line on show", order=41),
        Entry("line.promote", "Make This the Main Line", MENU, promote, "Make the line on show the main line",
              ("Ctrl+Up",), order=41, enabled=off_main),
        Entry("line.main", "Back to the Main Line", MENU, session.go_to_main_line,
              "Go to where this variation left the main line", ("Ctrl+Down",), order=41, enabled=off_main),
        Entry("line.delete", "Delete This Variation", MENU,
              lambda: delete(variation_start(session.game, session.node)),
              "Delete the variation on show, from where it branches", order=41, enabled=off_main),
        Entry("line.cut", "Delete from Here On", MENU, lambda: delete(session.node),
              "Delete this action and all that follows it", order=41, enabled=lambda: session.node != ROOT),
        Entry("line.compare", "Compare with This Moment", MENU, comparison.toggle,
              "Keep this moment as a ghost, to lay over any other", ("Ctrl+K",), order=41,
              checked=lambda: comparison.node is not None),
    )  # fmt: skip
    return story


def add_sample(
    session: AnySession, canvas: Canvas, actions: Actions, files: Files, show_story: Callable[[], object]
) -> None:
    def open_sample() -> None:
        canvas.setFocus()
        if files.replace_game(game_from(assets.read("samples/annotated.warboard"))):
            session.go_to(ROOT)
            show_story()

    actions.add(
        Entry("file.sample", "Watch a Sample Game", "File", open_sample,
              "Replay a short game with notes and a variation", order=5)
    )  # fmt: skip
