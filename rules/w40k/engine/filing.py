"""Filing what a player remembers under the phase in which it happened, in whatever order it comes to mind."""

from collections.abc import Callable, Collection, Iterable, Mapping
from functools import partial
from itertools import takewhile

from rules.core.pieces import Pose
from rules.record.corrections import insert, laid_over, take_out
from rules.record.game import Game
from rules.record.node import ROOT, Action
from rules.w40k.engine import recording
from rules.w40k.engine.recording import Losses, Recorded, Scorer, Strike, note_of, redone
from rules.w40k.rulings.attacks.pools import wounds_left
from rules.w40k.rulings.ranges import engaged, engaged_with
from rules.w40k.state.position import Position
from rules.w40k.state.turn import TURN_PHASES, Phase, Turn
from rules.w40k.state.units import Unit

PHASES: dict[Strike, Phase] = {"shoot": "shooting", "charge": "charge", "fight": "fight"}
Recorder = Callable[[Position], Recorded]


def likely_attack(unit: Unit, target: Unit) -> Strike:
    """How one unit hurt another, where the player does not say."""
    unarmed = not any(not weapon.melee for model in unit.living for weapon in model.weapons)
    return "fight" if unarmed or unit.activity.charged or engaged(unit, target) else "shoot"


def _order(phase: Phase) -> int:
    return TURN_PHASES.index(phase) if phase in TURN_PHASES else -1


def _whose(turn: Turn) -> object:
    return turn.round, turn.side, turn.phase == "deployment", turn.finished


def _outcome(position: Position) -> object:
    return [(wounds_left(unit), unit.place, [model.pose for model in unit.models]) for unit in position.units]


class Filing:
    """Adds to a copy of a game. `node` is where the player then stands.

    With `reordering`, a deed may go in ahead of this turn's later ones. With `correcting`, it also goes in
    ahead of all that follows the node, and whatever no longer fits is flagged.
    """

    def __init__(
        self, game: Game[Position], node: int, scorer: Scorer | None, *, reordering: bool, correcting: bool
    ) -> None:
        self.game, self.node, self._scorer = game.copy(), node, scorer
        self._reordering, self._correcting = reordering, correcting

    @property
    def position(self) -> Position:
        return self.game.position(self.node)

    @property
    def _in_a_turn(self) -> bool:
        return self.position.turn.tick > 0 and not self.position.turn.finished

    def advance(self, to: Phase | None = None) -> None:
        self.node = self._add(self.node, partial(recording.advanced, to=to, scorer=self._scorer))

    def reach(self, phase: Phase) -> None:
        """On to this phase of the turn, unless it has begun."""
        if self._in_a_turn and _order(self.position.turn.phase) < _order(phase):
            self.advance(phase)

    def end_turn(self) -> None:
        self.reach("end")
        self.advance("command")

    def end_battle(self) -> None:
        while not self.position.turn.finished:
            self.end_turn()

    def strike(self, kind: Strike, unit: str, target: str, losses: Losses | None = None) -> None:
        striker = self.position.unit(unit)
        if kind == "fight" and striker.activity.move == "normal" and not striker.activity.charged:
            self.strike("charge", unit, target)  # It ended its move out of the fight.
        deed = partial(recording.struck, kind=kind, unit_id=unit, target_id=target, losses=losses)
        self._file(PHASES[kind], deed)

    def wound(self, unit: str, models: Collection[str], wounds: int) -> None:
        """Losses are put down to the unit that was last said to attack theirs in this turn."""
        deed: Recorder = partial(recording.wounded, unit_id=unit, models=models, wounds=wounds)
        if deed(self.position)[1] == self.position:
            return
        nodes = [self.game.nodes[node] for node in sorted(self._turn_so_far())]
        attacks = [n.action for n in nodes if n.action.kind in PHASES and unit in n.action.targets]
        if wounds < 0:
            self.node = self._add(self.node, deed)
        elif attacks and any(each.id == attacks[-1].unit for each in self.position.units):
            kind: Strike = "shoot" if attacks[-1].kind == "shoot" else "fight"
            by = attacks[-1].unit
            self._file(PHASES[kind], lambda now: recording.wounded_by(now, kind, by, unit, models, wounds))
        else:
            self._file("fight" if engaged_with(self.position, self.position.unit(unit)) else "shooting", deed)

    def by_hand(self, action: Action, result: Position) -> None:
        """Models that are put somewhere move, unit by unit. A mission action is in the Shooting phase."""
        before = self.position
        if action.kind != "place":
            phase: Phase = "shooting" if action.kind == "mission" else "movement"
            self._file(phase, lambda now: (action, laid_over(before, result, now)))
            return
        for was in before.units:
            unit = result.unit(was.id)
            poses = {model.id: model.pose for model in unit.living}
            if (unit.place, poses) != (was.place, {model.id: model.pose for model in was.living}):
                self._move(unit.id, poses)

    def _move(self, unit_id: str, poses: Mapping[str, Pose]) -> None:
        self._drop_rough_move(unit_id, poses)
        phase, foes = self._phase_of_move(unit_id, poses), _foes(self.position, unit_id, poses)
        self._file(
            phase,
            partial(recording.moved, unit_id=unit_id, poses=poses, phase=phase),
            # Ground that an enemy held until it was destroyed was taken afterwards.
            lambda then: _foes(then, unit_id, poses) <= foes,
        )

    def _phase_of_move(self, unit_id: str, poses: Mapping[str, Pose]) -> Phase:
        position = self.position
        unit, ends_engaged = position.unit(unit_id), bool(_foes(position, unit_id, poses))
        done, own_turn = unit.activity, unit.side == position.turn.side
        if unit.on_table and (done.fought or (ends_engaged and not own_turn)):
            return "fight"
        if unit.on_table and done.charged:
            return "charge"
        if unit.on_table and ends_engaged:
            return "fight" if engaged_with(position, unit) else "charge"
        return "movement" if own_turn and not (done.shot and done.move != "none") else self._phase_now()

    def _phase_now(self) -> Phase:
        return max(self.position.turn.phase, "movement", key=_order)

    def _drop_rough_move(self, unit_id: str, poses: Mapping[str, Pose]) -> None:
        """A unit that is dragged again, with nothing said of it since, made the one move."""
        game, movable = self.game, self._open_nodes()
        about = (game.nodes[node] for node in reversed(movable[1:]) if node in self._turn_so_far())
        last = next((n for n in about if unit_id in (n.action.unit, *n.action.targets)), None)
        if not last or last.action.unit != unit_id or last.has_words:
            return
        if game.children(last.parent or ROOT) != (last.id,) or (
            last.id == self.node and game.children(last.id)
        ):
            return
        note, then = note_of(last.action), game.position(last.id).turn.phase
        again = then == self._phase_of_move(unit_id, poses) or last.action.kind == "charge"
        if note and note.recorded == "move" and again:
            flagged = game.copy()
            parent = take_out(game, last.id, redone)
            self._flag_only_as_in(flagged)
            self.node = parent if self.node == last.id else self.node

    def _turn_so_far(self) -> list[int]:
        return [*self._of_this_turn(self.game.ancestors(self.node))][::-1]

    def _of_this_turn(self, nodes: Iterable[int]) -> Iterable[int]:
        turn = _whose(self.position.turn)
        return takewhile(lambda node: _whose(self.game.position(node).turn) == turn, nodes)

    def _open_nodes(self) -> list[int]:
        """Those of this turn that a deed may follow. None is behind a fork, or in refereed play."""
        game, found = self.game, [self.node]
        for node in self._turn_so_far()[-2::-1] if self._reordering else ():
            if game.children(node)[0] != found[0] or game.position(node).agenda:
                break
            found.insert(0, node)
        return [*found, *(self._of_this_turn(game.after(self.node)) if self._correcting else ())]

    def _file(self, phase: Phase, deed: Recorder, fits: Callable[[Position], bool] = lambda _: True) -> None:
        if not self._in_a_turn or self.position.turn.phase == phase:
            self.node = self._add(self.node, deed)
            return
        game, nodes = self.game, self._open_nodes()
        ahead = [node for node in nodes if _order(game.position(node).turn.phase) <= _order(phase)]
        after = ahead[-1] if ahead and fits(game.position(ahead[-1])) else self.node
        if after != self.node and not self._correcting:
            self.game = game.copy()
            self._add_in(phase, after, deed)
            self._flag_only_as_in(game)
            same = _outcome(self.position) == _outcome(deed(game.position(self.node))[1])
            if same and all(map(self._has_its_units, nodes[nodes.index(after) + 1 :])):
                return
            self.game, after = game, self.node
        self.node = self._add_in(phase, after, deed)

    def _has_its_units(self, node: int) -> bool:
        at = self.game.nodes[node]
        gone = (unit.id for unit in self.game.position(at.parent or node).units if not unit.living)
        return {at.action.unit, *at.action.targets}.isdisjoint(gone)

    def _flag_only_as_in(self, earlier: Game[Position]) -> None:
        """The order in which things come to mind is no correction, and rough places are no conflict."""
        for node in earlier.nodes.keys() & self.game.nodes.keys():
            if self.game.nodes[node].conflicts:
                self.game.annotate(node, conflicts=earlier.nodes[node].conflicts)

    def _add_in(self, phase: Phase, after: int, deed: Recorder) -> int:
        ahead = after != self.node
        if _order(self.game.position(after).turn.phase) < _order(phase):
            after = self._add(after, partial(recording.advanced, to=phase, scorer=self._scorer), ahead)
        return self._add(after, deed, ahead)

    def _add(self, after: int, deed: Recorder, ahead: bool = False) -> int:
        action, position = deed(self.game.position(after))
        if ahead or self._correcting:
            return insert(self.game, after, action, position, redone)
        return self.game.play(after, action, position)


def _foes(position: Position, unit_id: str, poses: Mapping[str, Pose]) -> set[str]:
    """The enemies that the unit would be engaged with there."""
    there = position.placed(poses)
    return {unit.id for unit in engaged_with(there, there.unit(unit_id))}
