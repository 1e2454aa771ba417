"""What faction rules ask of their player, and which of those questions matter on the table now."""

from collections.abc import Iterator
from functools import lru_cache

from msgspec.structs import replace

from rules.core.stored import Side
from rules.w40k.abilities.sense import conditions_of
from rules.w40k.rulings.conditions import Judge
from rules.w40k.rulings.resolve import resolved_by, unresolved
from rules.w40k.state.position import Position
from rules.w40k.state.rules import Clause, Rule
from rules.w40k.state.turn import Told


def asks_of(clause: Clause) -> Iterator[str]:
    return (asked.ask for each in clause.every() for asked in conditions_of(each) if asked.ask)


@lru_cache(maxsize=64)
def questions_in(rules: tuple[Rule, ...]) -> dict[str, str]:
    """Each with the name of a rule that asks it."""
    return {asked: rule.name for rule in rules for clause in rule.clauses for asked in asks_of(clause)}


def questions_of(position: Position, side: Side) -> dict[str, str]:
    own = (rule for unit in position.units if unit.side == side for part in unit.parts for rule in part.rules)
    return questions_in(tuple(rule for rule in (*position.player(side).rules, *own) if not rule.off))


def told(position: Position, side: Side, question: str) -> bool | None:
    return next((t.yes for t in position.turn.told if (t.side, t.question) == (side, question)), None)


def with_answer(position: Position, side: Side, question: str, yes: bool | None) -> Position:
    """With None, the question is open again."""
    others = tuple(each for each in position.turn.told if (each.side, each.question) != (side, question))
    answer = () if yes is None else (Told(side, question, yes),)
    return replace(position, turn=replace(position.turn, told=others + answer))


class QuestioningJudge(Judge):
    """It notes each open question that it comes to, and takes the answer to be `supposed`."""

    def __init__(self, position: Position, supposed: bool = False) -> None:
        super().__init__(position)
        self.supposed, self.open = supposed, dict[tuple[Side, str], None]()

    def answer(self, side: Side, question: str) -> bool:
        if (yes := told(self.position, side, question)) is not None:
            return yes
        self.open[side, question] = None
        return self.supposed


def open_questions(position: Position) -> list[tuple[Side, str]]:
    """Those on which an effect now hangs."""
    judge = QuestioningJudge(unresolved(position))
    resolved_by(judge)
    return list(judge.open)
