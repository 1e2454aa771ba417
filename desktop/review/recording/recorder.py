"""Puts each gesture of a recording into the game, as one step to undo."""

from collections.abc import Callable, Mapping
from itertools import takewhile

from desktop.shell.banner import Banner
from desktop.shell.session import Session
from rules.core.pieces import Piece
from rules.core.stored import Side
from rules.record.game import Game
from rules.record.node import Action
from rules.w40k.engine import recording
from rules.w40k.engine.filing import Filing
from rules.w40k.engine.missions import grid
from rules.w40k.engine.missions.questions import Question
from rules.w40k.engine.recording import Said, Scorer, Unanswered
from rules.w40k.state.missions import Cell, Group
from rules.w40k.state.position import Position

Ask = Callable[[Question, Mapping[Side, str], Callable[[tuple[str, ...] | None], None]], None]
"""Puts a question to the player, and hands on the answer unless they cancel."""


class Recorder:
    def __init__(
        self,
        session: Session[Position],
        banner: Banner,
        ask: Ask,
        scored: Callable[[], bool],
        corrected: Callable[[Game[Position]], None],
    ) -> None:
        self._session, self._ask, self._scored, self._corrected = session, ask, scored, corrected
        self._banner = banner

    def record(self, do: Callable[[Filing], None], merge: object = None, said: tuple[Said, ...] = ()) -> None:
        """If the cards have a question, nothing is recorded until it has an answer."""
        session = self._session
        correcting = session.corrector is not None and not session.at_line_end
        scorer, reordering = Scorer(said) if self._scored() else None, correcting or session.at_line_end
        filing = Filing(session.game, session.node, scorer, reordering=reordering, correcting=correcting)
        try:
            do(filing)
        except Unanswered as missing:
            text = missing.question.text
            session.preview(None)
            self._ask(
                missing.question,
                session.board.names,
                lambda chosen: self.record(do, merge, (*said, (text, chosen))),
            )
            return
        game, old = filing.game, session.game
        if game.start is old.start and all(game.nodes.get(at) is node for at, node in old.nodes.items()):
            added = [*takewhile(lambda node: node != session.node, game.ancestors(filing.node))][::-1]
            session.commit_together([(game.nodes[n].action, game.position(n)) for n in added], merge)
            return
        with session.editing():
            session.game, session.node = game, filing.node
        if correcting:
            self._corrected(game)

    def by_hand(self, action: Action, position: Position, merge: object = None) -> None:
        turn, units = self._session.position.turn, self._session.position.units
        if turn.tick and not turn.finished and len(position.units) == len(units):
            fresh = self._session.game.next_id
            self.record(lambda filing: filing.by_hand(action, position))
            for at, node in self._session.game.nodes.items():
                if at >= fresh and node.action.kind == "charge" and node.action.targets:
                    self._banner.tell(f"{node.action.text}. If it only moved, drag it clear.")
        else:
            self._session.commit(action, position, merge=merge)

    def hurt(self, pieces: list[Piece], wounds: int) -> None:
        units = tuple(dict.fromkeys(piece.unit for piece in pieces))

        def each(filing: Filing) -> None:
            for unit in units:
                filing.wound(unit, {piece.id for piece in pieces}, wounds)

        self.record(each, ("damage", units, wounds > 0))

    def score(self, side: Side, group: Group, when: int, vp: int | None) -> None:
        """Fills one cell of the grid. One of the turn that is being recorded counts at once."""
        session = self._session
        turn, cells = (
            session.position.turn,
            grid.filled(session.position.missions.grid, side, group, when, vp),
        )
        real = {*session.game.line(), *session.line()}
        real |= {at for at, node in session.game.nodes.items() if recording.note_of(node.action)}

        def fill(filing: Filing) -> None:
            filing.game = grid.rescored(filing.game, cells, real.__contains__)
            now = (
                (turn.side, turn.round) == (side, when)
                and session.at_line_end
                and not session.position.agenda
            )
            if now and vp is not None:
                filing.reach(grid.phase_of(Cell(side, group, when, vp)))

        if cells != session.position.missions.grid:
            self.record(fill)
