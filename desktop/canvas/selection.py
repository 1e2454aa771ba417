"""The rings on the selection, and what is wrong with where units stand."""

from desktop.canvas.pieces import squad_bounds
from desktop.canvas.sketch import Sketch
from desktop.canvas.view import Canvas, Overlay
from desktop.shell import theme
from desktop.shell.roster import RosterList
from desktop.shell.theme import colour
from desktop.shell.widgets import soon
from geometry.shapes import Footprint
from rules.core.pieces import Squad, Violation

MOST_CAUSES = 3
UNITS_AT_A_TIME = 4


class Selection(Overlay):
    exported = False

    def __init__(self, canvas: Canvas, roster: RosterList) -> None:
        super().__init__(canvas)
        self._roster = roster
        self.violations: dict[str, list[Violation]] = {}
        """By unit. The selected units' are live; the rest follow when the table is at rest."""
        self.session.shown_changed.connect(self._judge_selected)
        self.session.selection_changed.connect(self._judge_selected)
        self._judged: object = None
        self._begin_judging = soon(self, self._judge_more, 80)
        self._go_on = soon(self, self._judge_more, 0)
        self.session.changed.connect(self._forget)
        self.session.mode_changed.connect(self._begin_judging)

    def _judge(self, units: set[str]) -> None:
        for unit in units:
            self.violations[unit] = self.session.game.ruleset.violations(self.session.shown, [unit])

    def _selected(self) -> set[str]:
        return set(filter(None, (self.session.unit_id, *(p.unit for p in self.session.selected_pieces))))

    def _judge_selected(self) -> None:
        self._judge(self._selected())

    def _forget(self) -> None:
        """Most actions of a refereed battle move nothing, and so change no verdict."""
        session, before = self.session, self._judged
        board = session.settled_board
        self._judged = board.terrain, board.status.phase, [squad.pieces for squad in board.squads]
        if not (session.overriding and self._judged == before):
            self.violations = {}
        self._begin_judging()

    def _judge_more(self) -> None:
        """A few units at a time, so that a large table never holds up the pointer."""
        waiting = [s.id for s in self.session.board.squads if s.pieces and s.id not in self.violations]
        self._judge(set(waiting[:UNITS_AT_A_TIME]))
        if waiting[UNITS_AT_A_TIME:]:
            self._go_on()
            return
        marked = {unit: ("fault", theme.FAULT) for unit, violations in self.violations.items() if violations}
        self._roster.set_badges("violations", {} if self.session.rough else marked)
        self.update()

    def paint(self, sketch: Sketch) -> None:
        session, hovered = self.session, self.canvas.hovered_piece
        settled = {piece.id: piece for piece in session.settled_board.pieces()} if session.held else None
        for squad in self.canvas.board.squads:
            violations = [] if session.rough else self.violations.get(squad.id, [])
            in_breach = {model for violation in violations for model in violation.models}
            if settled is not None:
                in_breach |= {piece.id for piece in squad.pieces if piece != settled.get(piece.id)}
            chosen, under_pointer = 0, hovered is not None and hovered.unit == squad.id
            for piece in squad.pieces:
                if piece.id in in_breach:
                    paint_fault(sketch, piece.base)
                if piece.id in session.selection:
                    chosen += 1
                    if piece.id not in in_breach:
                        sketch.draw(piece.base, line=theme.TEXT, width=1.8)
                elif under_pointer and not session.previewing:
                    sketch.draw(piece.base, colour(theme.TEXT, 0.15))
            parting = session.previewing and not session.rough and 0 < chosen < len(squad.pieces)
            if (parting or violations) and squad.pieces and (chosen or under_pointer):
                self._explain(sketch, squad, violations, parting)

    def _explain(self, sketch: Sketch, squad: Squad, violations: list[Violation], parting: bool) -> None:
        """The links show when one is too long, and while some models are being dragged from the rest."""
        links = self.session.game.ruleset.links(self.session.shown, squad.id, if_broken=not parting)
        for link in links:
            ends = link.tape.start, link.tape.end
            sketch.line(ends, theme.FAULT if link.fault else theme.TEXT, 2, dashed=bool(link.fault))
        for link in [link for link in links if link.fault][:MOST_CAUSES]:
            (x0, y0), (x1, y1) = link.tape.start, link.tape.end
            sketch.label(((x0 + x1) / 2, (y0 + y1) / 2), link.fault, theme.FAULT)
        if causes := list(dict.fromkeys(f"✕ {each}" for each in violations))[:MOST_CAUSES]:
            sketch.label(squad_bounds(squad.pieces), "\n".join(causes), theme.FAULT)


def paint_fault(sketch: Sketch, base: Footprint) -> None:
    """A heavy, broken ring, which leaves the monogram to be read."""
    sketch.draw(base, None, theme.FAULT, 3, dashed=True)
