"""The open game, the moment on show and the selection. Views subscribe to this; it has no widgets."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import accumulate, pairwise, takewhile
from pathlib import Path
from typing import Generic, Literal, TypeVar

from msgspec.structs import replace
from PySide6.QtCore import QObject, Signal

from rules.core.pieces import Board, Piece, Squad
from rules.core.ruleset import S, State
from rules.core.terrain import Terrain
from rules.record.game import Game
from rules.record.node import ROOT, Action
from rules.record.variations import variation_start
from rules.w40k.state.position import Position
from rules.w40k.state.units import Unit

Mode = Literal["plan", "play", "review"]
MODES: tuple[Mode, ...] = ("plan", "play", "review")
P = TypeVar("P", bound=State, covariant=True)
MOST_SNAPSHOTS = 200


@dataclass(frozen=True)
class _Snapshot(Generic[S]):
    """The document on the other side of an edit."""

    game: Game[S]
    node: int
    left_at: int
    """Where the edit left the cursor: undo and redo cross it from there."""
    next_id: int
    """Nodes from this id on were played after the edit, and outlive its undoing."""


class Session(QObject, Generic[P]):
    """A feature of one ruleset is handed it as a Session of that ruleset's Position, and acts only `Where`
    that ruleset is in play. The rest get an `AnySession`, and hand back only positions that came from it.
    """

    opened = Signal()
    """Another game has taken this one's place."""
    edited = Signal()
    """The document has changed: there is something new to save."""
    changed = Signal()
    """The cursor has moved, or the document has changed."""
    shown_changed = Signal()
    """As `changed`, and also on every frame of a drag. Slots must be quick."""
    previewing_changed = Signal()
    held_changed = Signal()
    selection_changed = Signal()
    selection_settled = Signal()
    """After `selection_changed`, for a view that shows what its other listeners have worked out."""
    mode_changed = Signal()
    """The mode, or the ruleset with the game, has changed what is on offer."""
    interrupted = Signal()
    """The position is about to change, so any gesture must end."""
    saved = Signal()
    touched = Signal()
    """The event that holds this game has something new to save."""
    rule_asked = Signal(str)
    side_taken = Signal(str)
    """The player has said which side is theirs."""

    def __init__(self, game: Game[P]) -> None:
        super().__init__()
        self.mode: Mode = "plan"
        self.tolerance = 0.25
        self.corrector: Callable[[Game[P], int, Action, P], int] | None = None
        """While set, it puts each action in ahead of the later ones, in place of starting a variation."""
        self.recording = False
        """A real game is being written down, so no rule is asked."""
        self.recorder: Callable[[Action, P, object], None] | None = None
        """While recording, it files each move by hand under its phase."""
        self.held: tuple[Action, P] | None = None
        """A move by hand, and its result, on show until the player overrides the rules or drops it."""
        self._reset(game, None)

    def _reset(self, game: Game[P], path: Path | None) -> None:
        self.game = game
        self.path = path
        self.dirty = False
        self.node = game.end
        self.selection: frozenset[str] = frozenset()
        """Ids of the selected models."""
        self.unit_id: str | None = None
        """The unit that the inspector shows. It may be off the table."""
        self._visited: dict[int, int] = {}
        self._taken_back: set[int] = set()
        """Nodes that Undo has left. They wait for Redo, until another action takes their place."""
        self._taken_back_before: set[int] = set()
        self._midway: dict[int, int] = {}
        """Each node in the middle of one gesture, with its next."""
        self._first_new = self._unseen = game.next_id
        """The first id of a node played since the game was opened, and since the cursor last moved."""
        self._undone: list[_Snapshot[P]] = []
        self._done: list[_Snapshot[P]] = []
        self._merging: tuple[object, int] | None = None
        self._preview: P | None = None
        self.board: Board = game.ruleset.board(self.position)
        """The board as shown, so with any preview."""
        self.settled_board = self.board

    @property
    def position(self) -> P:
        return self.game.position(self.node)

    @property
    def shown(self) -> P:
        """The position under the player's hand: a drag's preview, or else the current node's."""
        return self.position if self._preview is None else self._preview

    @property
    def previewing(self) -> bool:
        return self._preview is not None

    @property
    def overriding(self) -> bool:
        """Whether a change made by hand now goes over the head of the rules engine."""
        return self.mode == "play" and self.game.ruleset.refereed(self.position)

    @property
    def rough(self) -> bool:
        """Whether models stand as a player remembered them, so that a broken rule is no fault of theirs."""
        if self.recording or self.mode != "review":
            return self.recording
        position = self.position
        return isinstance(position, Position) and position.turn.round > 0 and position.agenda is None

    @property
    def on_main_line(self) -> bool:
        return variation_start(self.game, self.node) == ROOT

    @property
    def at_line_end(self) -> bool:
        """Whether the next action carries this line on, and does not branch from it."""
        return all(map(self._gives_way, self.game.children(self.node)[:1]))

    @property
    def moves_need_override(self) -> bool:
        """The engine runs the battle in Play, and in any mode where a move would join the real game."""
        position, ruleset = self.position, self.game.ruleset
        if self.recording or not ruleset.refereed(position) or ruleset.status(position).finished:
            return False
        return self.mode == "play" or (self.at_line_end and self.on_main_line)

    @property
    def squad(self) -> Squad | None:
        return self.board.squad(self.unit_id) if self.unit_id else None

    @property
    def selected_pieces(self) -> list[Piece]:
        return [piece for piece in self.board.pieces() if piece.id in self.selection]

    def open(self, game: Game[P], path: Path | None = None, *, dirty: bool = False) -> None:
        self.interrupted.emit()
        self._reset(game, path)
        self.dirty = dirty
        for signal in (self.opened, self.changed, self.shown_changed, self.selection_changed):
            signal.emit()
        self.selection_settled.emit()
        # Last, because it brings other panels into view, and they must find everything up to date.
        self.mode_changed.emit()

    def mark_saved(self, path: Path) -> None:
        self.path, self.dirty, self._merging = path, False, None
        self.saved.emit()

    def touch(self) -> None:
        self.dirty = True
        self.touched.emit()

    def set_mode(self, mode: Mode) -> None:
        if mode != self.mode:
            self.interrupted.emit()
            self.mode = mode
            self.mode_changed.emit()

    def resume(self) -> None:
        """For a saved game: a battle that the engine was running goes on in Play, and a plan does not."""
        if self.game.ruleset.refereed(self.position) and not self.settled_board.status.finished:
            self.set_mode("play")
        elif self.mode == "play" and not self.game.in_battle(self.node):
            self.set_mode("plan")

    def select(self, pieces: Iterable[str], unit: str | None = None) -> None:
        """Selects models. A block is selected whole."""
        wanted = set(pieces)
        squads = [s for s in self.board.squads if any(piece.id in wanted for piece in s.pieces)]
        chosen = frozenset(p.id for s in squads for p in s.pieces if s.block or p.id in wanted)
        ids = [squad.id for squad in squads]
        unit = unit or (self.unit_id if self.unit_id in ids else next(iter(ids), None))
        if (chosen, unit) != (self.selection, self.unit_id):
            self.selection, self.unit_id = chosen, unit
            self.selection_changed.emit()
            self.selection_settled.emit()

    def select_unit(self, unit: str | None) -> None:
        squad = self.board.squad(unit) if unit else None
        self.select((piece.id for piece in squad.pieces) if squad else (), squad.id if squad else None)

    def preview(self, position: P | None) -> None:
        """Shows a position without recording it. None ends the preview."""
        self._hold(None)
        if position is not None or self._preview is not None:
            began_or_ended = (position is None) != (self._preview is None)
            self._preview = position
            self.board = self.settled_board if position is None else self.game.ruleset.board(position)
            self.shown_changed.emit()
            if began_or_ended:
                self.previewing_changed.emit()

    def commit(self, action: Action, position: P, *, merge: object = None) -> None:  # type: ignore[misc]
        """Records an action here. Successive ones with an equal `merge` key become one."""
        if self.corrector and not self.at_line_end:
            with self.editing() as game:
                self.node = self.corrector(game, self.node, action, position)
            return
        merging = merge is not None and self._merging == (merge, self.node)
        parent = (self.game.nodes[self.node].parent or ROOT) if merging else self.node
        fresh, node = self.game.next_id, self.game.play(parent, action, position)
        if merging:
            self._taken_back.add(self.node)
            self.node = parent
        self.played(node)
        self._merging = (merge, node) if node >= fresh else None

    def commit_together(self, steps: Sequence[tuple[Action, P]], merge: object = None) -> None:
        """Records actions that one Undo takes back."""
        if len(steps) == 1:
            self.commit(*steps[0], merge=merge)
        elif steps:
            nodes = list(accumulate(steps, lambda node, step: self.game.play(node, *step), initial=self.node))
            self._midway.update(pairwise(nodes[1:]))
            self.played(nodes[-1])
            self._merging = (merge, self.node) if self.node == self.game.next_id - 1 else None

    def move_by_hand(self, action: Action, position: P, *, merge: object = None) -> None:  # type: ignore[misc]
        """Every move that no rule has checked comes through here."""
        if self.recorder:
            self.recorder(action, position, merge)
        elif self.moves_need_override:
            self.preview(position)
            self._hold((action, position))
        elif self.settled_board.status.finished and self.on_main_line and not self.corrector:
            self.explored(self.game.play(self.node, action, position))
        else:
            self.commit(action, position, merge=merge)

    def _hold(self, move: tuple[Action, P] | None) -> None:
        if move or self.held:
            self.held = move
            self.held_changed.emit()

    def override(self) -> None:
        if self.held:
            self.commit(replace(self.held[0], override=True), self.held[1])

    def try_held(self) -> None:
        if self.held:
            self.explored(self.game.play(self.node, *self.held))

    def played(self, node: int) -> None:
        """Follows play that was added straight to `self.game`, from the cursor on."""
        self._rank(node)
        self._undone.clear()
        self._arrive(node, edited=True)

    def explored(self, node: int) -> None:
        """As `played`, for a what-if: the line that it leaves stays as it is."""
        game = self.game
        for first in [at for at in game.ancestors(node) if at >= self._unseen][-1:]:
            parent = game.nodes[first].parent or ROOT
            if game.children(parent) == (first,):
                game.stand_at(parent)
        self._undone.clear()
        self._arrive(node, edited=True)

    def _back_to(self, earlier: int, node: int) -> list[int]:
        return list(takewhile(lambda at: at != earlier, self.game.ancestors(node)))

    def _gives_way(self, node: int) -> bool:
        return self.game.only_waits(node) or node in self._taken_back

    def _rank(self, node: int) -> None:
        """New play takes the place of what was undone. Before any battle, the newest line is main."""
        game, steps = self.game, self._back_to(self.node, node)
        if ROOT in steps:
            return
        for step in reversed(steps):
            for old in game.children(game.nodes[step].parent or ROOT):
                if old != step and self._gives_way(old):
                    self._supersede(old, step)
        if steps and self.mode != "review" and not (game.in_battle(self.node) or game.in_battle(game.end)):
            game.promote(node)

    def _supersede(self, old: int, new: int) -> None:
        game, parent = self.game, self.game.nodes[new].parent
        for each in (game, *(done.game for done in self._done if old in done.game.nodes)):
            # A correction gives nodes other parents, so before it these two may not be siblings.
            if any(each.nodes[node].parent != parent for node in (old, new) if node in each.nodes):
                continue
            if new not in each.nodes:
                each.attach(game.nodes[new])
            each.put_ahead(new, old)
        if self._is_slip(old):
            game.delete(old)
        else:
            self._taken_back -= set(game.walk(old))

    def _is_slip(self, undone: int) -> bool:
        """What was undone may go, unless it is annotated, branched or long."""
        game = self.game
        bare = all(self._gives_way(node) and not game.nodes[node].has_words for node in game.walk(undone))
        return bare and self._rounds_apart(game.nodes[undone].parent or ROOT, game.line(undone)[-1]) <= 1

    def _rounds_apart(self, earlier: int, later: int) -> int:
        first, last = (self.game.ruleset.status(self.game.position(node)) for node in (earlier, later))
        return last.round - first.round

    def take_back(self, node: int) -> None:
        """Undoes all since an earlier node.

        It only steps back in mid-line, and in a finished game, unless that ended just now, in this round.
        """
        game, steps = self.game, self._back_to(node, self.node)
        line = game.line(self.node)
        finished = game.ruleset.status(game.position(line[-1])).finished
        if finished and (line[-1] < self._first_new or self._rounds_apart(node, line[-1]) > 0):
            self._taken_back -= set(line)
        elif self.at_line_end and ROOT not in steps:
            self._taken_back.update(steps)
        self.go_to(node)

    def go_to(self, node: int) -> None:
        if node != self.node:
            self.interrupted.emit()
            self._arrive(node)

    def go_to_main_line(self) -> None:
        """To where the line on show left it."""
        main = set(self.game.line())
        self._visited.clear()
        self.go_to(next(node for node in self.game.ancestors(self.node) if node in main))

    def following(self, node: int) -> int | None:
        """The next node on the line last travelled, or else on the main line."""
        children = self.game.children(node)
        return self._visited[node] if self._visited.get(node) in children else next(iter(children), None)

    def line(self) -> list[int]:
        """The line on show, from the root through the cursor to its end."""
        line = list(self.game.ancestors(self.node))[::-1]
        while (node := self.following(line[-1])) is not None:
            line.append(node)
        return line

    def last_standing(self) -> int:
        """The last node of the line on show that has not been undone."""
        return list(takewhile(lambda node: node == self.node or not self._gives_way(node), self.line()))[-1]

    def as_seen(self) -> Game[P]:
        """A copy to save or share. It ends where Undo left it and, before any battle, at the plan on show."""
        game = self.game.copy()
        for node in sorted(self._taken_back & game.nodes.keys(), reverse=True):
            if (parent := self.game.nodes[node].parent or ROOT) not in self._taken_back:
                if self._is_slip(node):
                    game.delete(node)
                if self.game.children(parent)[0] == node:
                    game.stand_at(parent)
        if game.is_plan(self.node) and not game.in_battle(game.end):
            game.promote(self.node)
            game.stand_at(self.node)
        return game

    @contextmanager
    def editing(self) -> Iterator[Game[P]]:
        """Makes a change to notes, pins, terrain or the tree itself that one undo takes back.

        Set `self.node` inside the block to end somewhere else.
        """
        self.interrupted.emit()
        before, node = self.game.copy(), self.node
        try:
            yield self.game
        except BaseException:
            self.game, self.node = before, node
            raise
        kept = (n for n in before.ancestors(node) if n in self.game.nodes)
        at = self.node if self.node in self.game.nodes else next(kept)
        self.node = node
        self._done = [*self._done[-MOST_SNAPSHOTS:], _Snapshot(before, node, at, self.game.next_id)]
        if at not in before.nodes and not self.game.children(at):
            self._rank(at)
        self._undone.clear()
        self._arrive(at, edited=True)

    def set_terrain(self, terrain: Terrain, action: Action | None = None, position: P | None = None) -> None:
        """Changes the terrain of the line on show, and of no kept plan. Call it while `editing`.

        With an action and its result, the change is a new step, and if the game holds a plan or a battle
        then all that came before keeps its terrain.
        """
        game = self.game
        apart = any(game.is_plan(n) or game.in_battle(n) for n in game.nodes) if action else False
        if action or game.is_plan(self.node):
            action = action or Action("edit", "The terrain changes")
            self.node = game.play(self.node, action, position or self.position)
        game.set_terrain(terrain, self.node if apart else game.terrain_start(self.node))

    def use_terrain(self, terrain: Terrain) -> None:
        """Changes the terrain, as one undo step if it differs."""
        if terrain != self.board.terrain:
            with self.editing():
                self.set_terrain(terrain)

    @property
    def can_undo(self) -> bool:
        return bool(self._done) or self.node != ROOT or self.previewing

    @property
    def can_redo(self) -> bool:
        return bool(self._undone) or self.following(self.node) is not None

    def undo(self) -> None:
        """In mid-gesture, takes back only the gesture."""
        gesture = self.previewing
        self.interrupted.emit()
        if gesture:
            return
        if self._done and (self._done[-1].left_at == self.node or self.node < self._done[-1].next_id):
            self._cross(self._done, self._undone)
        elif (parent := self.game.nodes[self.node].parent) is not None:
            self.take_back(next(node for node in self.game.ancestors(parent) if not self._passed(node)))

    def redo(self) -> None:
        self.interrupted.emit()
        following = self.following(self.node)
        if self._undone and (self._undone[-1].left_at == self.node or following is None):
            self._cross(self._undone, self._done)
        elif following is not None:
            while self._passed(following):
                following = self._midway[following]
            self._arrive(following)

    def _passed(self, node: int) -> bool:
        """Undo and Redo do not stop in the middle of a gesture, unless more has since been hung there."""
        return self.game.children(node) == (self._midway.get(node),)

    def _cross(self, source: list[_Snapshot[P]], back: list[_Snapshot[P]]) -> None:
        snapshot = source.pop()
        restored = snapshot.game
        for node in map(self.game.nodes.__getitem__, self.game.walk()):
            if (
                node.id >= snapshot.next_id
                and node.id not in restored.nodes
                and node.parent in restored.nodes
            ):
                restored.attach(node)
        restored.next_id = max(restored.next_id, self.game.next_id)
        back.append(_Snapshot(self.game, self.node, snapshot.node, snapshot.next_id))
        self.game = restored
        self._arrive(snapshot.node, edited=True)

    def _arrive(self, node: int, *, edited: bool = False) -> None:
        self.node, self._preview, self._merging, self._unseen = node, None, None, self.game.next_id
        self._hold(None)
        for at in self.game.ancestors(node):
            self._taken_back.discard(at)
            if (parent := self.game.nodes[at].parent) is not None:
                self._visited[parent] = at
        self.board = self.settled_board = self.game.ruleset.board(self.position)
        selected = (self.selection, self.unit_id)
        self.selection &= {piece.id for piece in self.board.pieces()}
        self.unit_id = self.unit_id if self.squad else None
        if edited or self._taken_back != self._taken_back_before:
            self.dirty, self._taken_back_before = True, set(self._taken_back)
            self.edited.emit()
        self.changed.emit()
        self.shown_changed.emit()
        if selected != (self.selection, self.unit_id):
            self.selection_changed.emit()
            self.selection_settled.emit()


AnySession = Session[State]


def selected_unit(session: Session[Position]) -> Unit | None:
    return session.position.unit(session.unit_id) if session.unit_id else None
