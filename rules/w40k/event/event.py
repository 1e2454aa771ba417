"""An event: my list, my opponents' lists, and a cell for each layout and zone on which we may meet."""

from typing import NamedTuple
from weakref import WeakKeyDictionary

from msgspec import Struct
from msgspec.structs import replace

from rules.core.stored import Side, Stored, opponent
from rules.core.terrain import Terrain
from rules.record.game import Game
from rules.w40k.analysis.deployment.plans import unplaced
from rules.w40k.analysis.deployment.what_ifs import plan_at
from rules.w40k.catalogue.army import Army
from rules.w40k.state.position import Position


class Key(NamedTuple):
    opponent: int
    layout: str
    side: Side
    """Whose zone I deploy in."""


class Score(Stored, frozen=True):
    """A plan's two scores, under the usual assumptions."""

    loss: float
    """The points that I lose if they go first."""
    damage: float
    """The points that they lose if I do."""
    objectives: int
    """How many I reach then."""

    def __str__(self) -> str:
        return f"Lose {self.loss:,.0f} · Take {self.damage:,.0f} · {self.objectives} obj."


class Cell(Struct, frozen=True):
    either_zone: bool = False
    """The table is the same from both ends, so this one plan serves whichever zone I get."""
    game: Game[Position] | None = None
    """It is never changed in place. Its main line ends at the plan."""
    suggested: bool = False
    score: Score | None = None
    """Always that of the plan as it is."""
    notes: tuple[str, ...] = ()
    """What a change of list could not keep."""

    @property
    def plan(self) -> Position | None:
        if self.game and self.game not in _plans:
            _plans[self.game] = plan_of(self.game)
        return _plans[self.game] if self.game else None

    @property
    def whose(self) -> str:
        return ("Suggested" if self.suggested else "Mine") if self.game else "To do"

    @property
    def is_untouched(self) -> bool:
        """It holds the search's one plan, and no other, note or drawing of the player's."""
        if not (self.suggested and (game := self.game)) or game.pins or game.photo:
            return False
        worded = [node for node in game.nodes.values() if node.has_words]
        return len(worded) < 2 and not any(node.note or node.marks for node in worded)

    def holding(self, game: Game[Position] | None) -> "Cell":
        """With what the player has made of it. Its score, author and notes last while the plan does."""
        made = Cell(self.either_zone, game)
        return replace(self, game=game) if game and made.plan == self.plan else made


_plans: WeakKeyDictionary[Game[Position], Position] = WeakKeyDictionary()


def plan_node(game: Game[Position]) -> int:
    """The last on the main line from before the battle."""
    line = game.line()
    return next((node for node in reversed(line) if not game.in_battle(node)), line[0])


def plan_of(game: Game[Position]) -> Position:
    """In a what-if, my units as I have moved them, and the enemy as it was."""
    return plan_at(game, plan_node(game))


def enemy_is_placed(plan: Position, side: Side) -> bool:
    """Such a plan is scored against less than the enemy could do."""
    return any(not unit.provisional for unit in plan.on_table(opponent(side)))


class Entrant(Struct, frozen=True):
    army: Army
    name: str = ""
    """The player's."""

    @property
    def title(self) -> str:
        return self.name or self.army.faction or self.army.name or "Unnamed"

    @property
    def facts(self) -> str:
        army = self.army
        parts = army.faction, f"{army.points:,} points", army.disposition_name
        return " · ".join(part for part in parts if part and part != self.title)


class Matchup(Struct, frozen=True):
    """All that a cell's plan is made for."""

    me: Entrant
    them: Entrant
    terrain: Terrain
    side: Side


class Event(Struct, frozen=True):
    me: Entrant
    title: str = ""
    opponents: dict[int, Entrant] = {}
    layouts: dict[str, Terrain] = {}
    cells: dict[Key, Cell] = {}

    def matchup(self, key: Key) -> Matchup:
        return Matchup(self.me, self.opponents[key.opponent], self.layouts[key.layout], key.side)

    def row(self, number: int) -> list[Key]:
        return [key for key in self.cells if key.opponent == number]

    def layouts_of(self, number: int) -> list[str]:
        return list(dict.fromkeys(key.layout for key in self.row(number)))

    @property
    def in_order(self) -> list[Key]:
        return [key for number in self.opponents for key in self.row(number)]

    @property
    def empty(self) -> list[Key]:
        return [key for key in self.in_order if not self.cells[key].game]

    @property
    def planned(self) -> list[Key]:
        return [key for key in self.in_order if self.cells[key].game]

    @property
    def to_do(self) -> list[Key]:
        """The empty cells, and those whose plans leave units to place."""
        plans = ((key, self.cells[key].plan) for key in self.in_order)
        return [key for key, plan in plans if not plan or unplaced(plan, key.side)]

    @property
    def unfinished(self) -> list[Key]:
        """The cells whose plans leave units to place."""
        return [key for key in self.to_do if self.cells[key].game]

    @property
    def to_suggest(self) -> list[Key]:
        """The empty cells, and the untouched suggestions that a change of list has left unfinished."""
        return [key for key in self.to_do if not self.cells[key].game or self.cells[key].is_untouched]

    @property
    def progress(self) -> str:
        if left := len(self.to_do):
            return f"{left} of {len(self.cells)} still to do"
        return "Every cell has a plan" if self.cells else "No opponents yet"

    def with_cell(self, key: Key, cell: Cell) -> "Event":
        return replace(self, cells=self.cells | {key: cell})

    def opponent_name(self, number: int) -> str:
        """Namesakes, such as two unnamed players of one faction, are numbered."""
        title = self.opponents[number].title
        alike = [each for each, them in self.opponents.items() if them.title.casefold() == title.casefold()]
        return f"{title} ({alike.index(number) + 1})" if len(alike) > 1 else title

    def layout_name(self, key: Key) -> str:
        return self.layouts[key.layout].source.name or key.layout

    def zone_name(self, key: Key) -> str:
        return "either zone" if self.cells[key].either_zone else f"{key.side}’s zone"

    def name_of(self, key: Key) -> str:
        return f"{self.opponent_name(key.opponent)} · {self.layout_name(key)} · {self.zone_name(key)}"
