"""Playing a battle into a game's tree. Each function returns the node that play has reached."""

import gc
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from msgspec import Struct
from msgspec.structs import replace

from rules.core.stored import InputError, Side
from rules.record.game import Game
from rules.record.node import Action
from rules.w40k.engine.decisions import PASS, BattleOver, Choice, Decision, DiceToRoll, option_for
from rules.w40k.engine.engine import apply, interpose, pending, running
from rules.w40k.engine.phases.sequence import Begin, Resume
from rules.w40k.engine.rolls import thrown
from rules.w40k.engine.steps import Step, joined
from rules.w40k.state.position import Position
from rules.w40k.state.turn import ROUNDS, Phase


class Pace(Struct, frozen=True):
    """What play runs on through without asking."""

    roll: bool = True
    """Dice are rolled from the game's seed. Otherwise they wait to be typed in."""
    defaults: bool = True
    """Minor decisions take their default."""
    muted: frozenset[str] = frozenset()
    """Play never stops for these stratagems and rules."""
    always: frozenset[str] = frozenset()
    """These faction rules are used whenever they are offered."""
    computer: Side | None = None
    """The side that is not the player's. Play does not run on to its choices past the player's offers."""


class Answer(Struct, frozen=True):
    choice: Choice
    why: str = ""


class Skipped(Struct, frozen=True):
    """A small choice that took its default, and where play stood then. See `go_back`."""

    decision: Decision
    node: int
    position: Position
    action: Action
    throws: int


Chooser = Callable[[Position, Decision], Answer | None]
"""Answers the decisions that are its own, and gives None for the rest."""

QUICK = Pace()
_NOTHING = Action("", "")


def begin(
    game: Game[Position],
    node: int,
    *,
    round: int | None = None,
    side: Side | None = None,
    phase: Phase | None = None,
    first: Side | None = None,
    deploy: bool = False,
) -> int:
    """Starts the engine on this node's table, unless it is running there and nothing is given.

    With `round`, `side` or `phase`, play starts there. With `deploy`, the units leave the table to be
    deployed in turn. Otherwise play goes on from where the table stands. Before the battle, that means
    deploying any units not yet placed, and rolling for the first turn unless `first` settles it.
    """
    position = game.position(node)
    turn = position.turn
    step: Step
    if round is not None and not 0 <= round <= ROUNDS:
        raise InputError(f"A battle has rounds 1 to {ROUNDS}, not {round}")
    if deploy or round == 0 or phase == "deployment":
        step = Begin(first=first, deploy=deploy)
    elif round or side or phase:
        first = first or (side if side and turn.round == 0 else turn.first)
        step = Begin(round or max(1, turn.round), side or first, phase or "command", first)
    elif turn.finished or running(position):
        return node
    else:
        step = Begin(first=first) if turn.phase == "deployment" else Resume()
    entry = _Entry(game, node)
    entry.add(*interpose(game.ruleset.ready_for_battle(replace(position, agenda=None)), step))
    return entry.close()


def take(
    game: Game[Position],
    node: int,
    *choices: Choice,
    override: bool = False,
    pace: Pace | None = None,
    skipped: list[Skipped] | None = None,
) -> int:
    """Makes one choice, or several in a row as one entry, and runs on at `pace` if one is given.

    Raises IllegalChoice, leaving the game as it was. `skipped` is given the small choices passed on the way.
    """
    entry = _Entry(game, node, skipped)
    for choice in choices:
        entry.answer(Answer(choice), override=override, joins=True)
    return entry.run(pace) if pace else entry.close()


def go_back(
    game: Game[Position], to: Skipped, choice: Choice | None, pace: Pace, skipped: list[Skipped] | None = None
) -> int:
    """Makes a skipped choice otherwise, or with None stops at it. All before it, dice included, stands."""
    entry = _Entry(game, to.node, skipped)
    entry.position, entry.action, entry.throws = to.position, to.action, to.throws
    if choice is None:
        return entry.close()
    entry.answer(Answer(choice), joins=True)
    return entry.run(pace)


def roll(game: Game[Position], node: int, *, pace: Pace | None = None) -> int:
    """Rolls the pending dice from the seed."""
    dice = pending(game.position(node))
    if not isinstance(dice, DiceToRoll):
        raise InputError("No dice are to be rolled now")
    return take(game, node, thrown(dice, game.dice_seed(node)), pace=pace)


def run_on(
    game: Game[Position],
    node: int,
    pace: Pace = QUICK,
    player: Chooser | None = None,
    *,
    until: Callable[[Position], bool] | None = None,
) -> int:
    """Plays until something must be asked, the battle ends, or `until` holds."""
    with seldom_collected():
        return _Entry(game, begin(game, node)).run(pace, player, until)


@contextmanager
def seldom_collected() -> Iterator[None]:
    """Play fills the rulings' caches and makes few cycles, so a collection walks them for nothing."""
    usual = gc.get_threshold()
    gc.set_threshold(100_000, *usual[1:])
    try:
        yield
    finally:
        gc.set_threshold(*usual)


def intervene(game: Game[Position], node: int, *steps: Step, pace: Pace | None = None) -> int:
    """Plays the steps of a rule that the engine does not know, ahead of whatever is pending."""
    entry = _Entry(game, node)
    before = pending(entry.position)
    position, action = interpose(entry.position, *steps)
    asked = pending(position)
    if isinstance(asked, BattleOver) or (
        not isinstance(before, BattleOver) and asked.prompt == before.prompt
    ):
        entry.plainly = "Nothing comes of it"
    else:
        entry.plainly = f"Out of sequence: {asked.prompt}"
    entry.add(position, replace(action, kind=action.kind or "edit"))
    return entry.run(pace) if pace else entry.close()


class _Entry:
    """Gathers what belongs together, such as one unit's whole shooting, into one node.

    Where a node ends never depends on dice rolled for the next one, so a game taken up again at any node
    goes on as it did before.
    """

    def __init__(self, game: Game[Position], node: int, skipped: list[Skipped] | None = None) -> None:
        self.game, self.node = game, node
        self.skipped = [] if skipped is None else skipped
        self.position = game.position(node)
        self.action = _NOTHING
        self.plainly = ""
        """What to call the node if its steps say nothing."""
        self.throws = 0

    def add(self, position: Position, action: Action) -> None:
        self.position, self.action = position, joined(self.action, action)

    def answer(self, answer: Answer, *, joins: bool, override: bool = False) -> None:
        asked = pending(self.position)
        position, action = apply(self.position, answer.choice, override=override)
        if action != _NOTHING:
            only_selected = not self.action.text and self.action.unit == action.unit
            if not (joins or only_selected):
                self._turn_page()
            action = replace(action, why=answer.why)
        if isinstance(asked, DiceToRoll):
            self.throws += 1
            self.plainly = f"{asked.prompt}: {', '.join(map(str, answer.choice.faces))}"
        elif isinstance(asked, Decision) and not self.plainly:
            option = option_for(asked, answer.choice)
            self.plainly = f"{position.name_of(asked.side)}: {option.label if option else asked.prompt}"
        self.add(position, action)

    def run(
        self, pace: Pace, player: Chooser | None = None, until: Callable[[Position], bool] | None = None
    ) -> int:
        while not isinstance(asked := pending(self.position), BattleOver) and not (
            until and until(self.position)
        ):
            if isinstance(asked, DiceToRoll):
                if not pace.roll:
                    break
                if not asked.joins:
                    self._turn_page()
                seed = self.game.dice_seed(self.node) + self.throws
                self.answer(Answer(thrown(asked, seed)), joins=True)
            elif answer := _unasked(self.position, asked, pace, player):
                if asked.minor or (asked.recurs and answer.choice == PASS):
                    self.skipped.append(Skipped(asked, self.node, self.position, self.action, self.throws))
                self.answer(answer, joins=asked.joins)
            else:
                break
        return self.close()

    def _turn_page(self) -> None:
        if self.action != _NOTHING:
            self.close()

    def close(self) -> int:
        if self.action != _NOTHING or self.position != self.game.position(self.node):
            action = self.action
            action = replace(action, kind=action.kind or "choice", text=action.text or self.plainly)
            self.node = self.game.play(self.node, action, self.position)
        self.action, self.plainly, self.throws = _NOTHING, "", 0
        return self.node


def _unasked(position: Position, decision: Decision, pace: Pace, player: Chooser | None) -> Answer | None:
    if player and (decision.move or not decision.routine) and (answer := player(position, decision)):
        return answer
    if _takes_default(decision, pace):
        return Answer(decision.default)
    if decision.kind != "rules" or decision.side == pace.computer:
        return None
    uses = [option.choice for option in decision.options if option.choice.use]
    if always := next((each for each in uses if each.use and each.use.rule in pace.always), None):
        return Answer(always)
    names = {each.use.rule for each in uses if each.use} - pace.muted
    if not _last_chance(position, pace):
        names -= set(decision.recurs)
    return (
        Answer(PASS)
        if not names or (names <= set(decision.lingers) and _stays_open(position, pace))
        else None
    )


def _last_chance(position: Position, pace: Pace) -> bool:
    """Whether attacks have just ended and the computer plays on, so that the player could not go back."""
    turn = position.turn
    return bool(pace.computer) and (
        turn.phase == "fight" or (turn.phase, turn.side) == ("shooting", pace.computer)
    )


def _takes_default(decision: Decision, pace: Pace) -> bool:
    return decision.routine or (decision.minor and pace.defaults) or decision.window in pace.muted


def _stays_open(position: Position, pace: Pace) -> bool:
    """Whether the player's next choice comes before any dice, move, scoring or change of phase."""
    tick, choice = position.turn.tick, PASS
    while (position := apply(position, choice)[0]).turn.tick == tick:
        if not isinstance(asked := pending(position), Decision) or asked.mission:
            return False
        if asked.move and asked.routine:
            return False
        if asked.kind != "rules" and not _takes_default(asked, pace):
            return asked.side != pace.computer
        choice = PASS if asked.kind == "rules" else asked.default
    return False
