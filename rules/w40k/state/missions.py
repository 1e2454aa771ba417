"""Mission cards as a game embeds them, and the players' missions as a position stores them."""

from typing import Annotated, Literal

from msgspec import Meta
from msgspec.structs import replace

from rules.core.stored import Id, InputError, Side, Stored
from rules.w40k.state.turn import ROUNDS, Hold

Approach = Literal["fixed", "tactical"]
Subject = Literal[
    "objective", "area", "quarter", "opposite_edges", "friend", "enemy", "enemy_model", "own_marker",
    "enemy_marker", "action",
]  # fmt: skip


class Things(Stored, frozen=True):
    """Every `of` that passes each test in `where`.

    A test is a name, with an argument after a colon if it takes one: "in:enemy_zone". It may start with
    "not ", and several may be joined by " or ". docs/file-format.md lists them.
    """

    of: Subject
    where: tuple[str, ...] = ()


class Condition(Stored, frozen=True):
    """From `least` to `most` of `count`: more than there are of `more_than`, and as many as of `all_of`."""

    count: Things
    least: int = 1
    most: int | None = None
    more_than: Things | None = None
    all_of: Things | None = None


class ScoringLine(Stored, frozen=True):
    """One way to score: `vp` once, or for each of `per`, if all of `needs` and one of `needs_one` hold."""

    text: str
    vp: int
    moment: Literal["command_end", "turn_end", "battle_end"] = "turn_end"
    turn: Literal["own", "enemy", "either"] = "own"
    rounds: tuple[int, int] = (1, ROUNDS)
    per: Things | None = None
    most: int | None = None
    needs: tuple[Condition, ...] = ()
    needs_one: tuple[Condition, ...] = ()
    tier: str = ""
    """Of a card's lines with the same tier, only the best scores."""
    approach: Approach | None = None
    last_turn: bool = False
    """In the last round it scores as the player's own turn ends, if its usual moment would not come again."""


class Operation(Stored, frozen=True):
    """Something that a card has its player do: an action (16.01), or a choice at a set moment."""

    id: Id
    name: str
    target: Things
    at: tuple[Literal["shooting", "battle_start", "turn_start", "turn_end", "drawn", "move"], ...] = (
        "shooting",
    )
    """In the Shooting phase it is an action. After a move it just happens. Otherwise it is a choice."""
    otherwise: Things | None = None
    """One of these is chosen if there is no `target`."""
    least: int = 0
    most: int | None = None
    """How many targets in one turn."""
    reach: float = 0.0
    """How far away a visible enemy target may be."""
    first_round: int = 1
    needs: tuple[Condition, ...] = ()
    completes: Literal["now", "controlled", "uncontested"] = "now"
    """At once, or as the turn ends if the unit controls its target, or no enemy is in it."""
    tag: str = ""
    lasts: Literal["turn", "round", "battle"] = "battle"
    """How long the tag stays: "round" is until its player's next turn starts."""
    marker: bool = False
    removes: Literal["own_marker", "enemy_marker"] | None = None
    pairing: Literal["unit_for_each_target", "target_for_each_killer"] | None = None
    opponent_chooses: bool = False


class Redraw(Stored, frozen=True):
    """When a tactical card that has just been drawn gives way to another."""

    until_round: int = 0
    beside: tuple[str, ...] = ()
    """These two send it back into the deck."""
    optional: bool = False
    """Its player may keep it in spite of them."""
    without: Things | None = None
    """With none of these, its player may discard it."""


class Card(Stored, frozen=True, cache_hash=True):
    id: Id
    name: str
    kind: Literal["primary", "secondary"]
    text: str = ""
    lines: tuple[ScoringLine, ...] = ()
    operations: tuple[Operation, ...] = ()
    redraw: Redraw | None = None

    @property
    def may_be_fixed(self) -> bool:
        return any(line.approach == "fixed" for line in self.lines)


Moment = Literal[
    "muster", "battle_start", "turn_start", "command_start", "command_end", "turn_end", "battle_end"
]
TaskKind = Literal["approach", "fixed", "draw", "replace", "choose", "remove", "score", "swap", "discard"]
Group = Literal["primary", "secondary", "painted"]
Points = Annotated[int, Meta(ge=0, le=100)]
TYPED = "grid-"
"""Begins the id of an award that stands for a cell of the grid."""


class Hand(Stored, frozen=True):
    """One player's cards, by id. Their deck is every secondary that is neither active nor discarded."""

    primary: str = ""
    approach: Approach | None = None
    active: tuple[str, ...] = ()
    discarded: tuple[str, ...] = ()
    swapped: bool = False
    """They have used their one paid swap."""
    rewarded: int = 0
    """The last round in which a discard gave them a CP."""


class Award(Stored, frozen=True):
    id: Id
    side: Side
    group: Group
    card: str = ""
    round: Annotated[int, Meta(ge=0, le=ROUNDS)] = 0
    """0 at the end of the battle, which is outside the round's cap."""
    earned: Points = 0
    vp: Points = 0
    """What the caps left of it."""
    why: str = ""
    changed: bool = False
    """A player set it by hand."""
    units: tuple[str, ...] = ()
    """The player's units that earned it."""

    @property
    def typed(self) -> bool:
        return self.id.startswith(TYPED)


class Cell(Stored, frozen=True):
    """What a player says that a round gave, whatever the cards make of it. Round 0 is the battle's end."""

    side: Side
    group: Group
    round: Annotated[int, Meta(ge=0, le=ROUNDS)]
    vp: Points


class Tag(Stored, frozen=True):
    """What an operation has left on an objective, an area or a unit."""

    side: Side
    card: str
    name: str
    on: str
    lasts: Literal["turn", "round", "battle"] = "battle"
    marker: bool = False
    """It is an operation marker on the table."""
    unit: str = ""
    """The unit that guards the objective."""


class Attempt(Stored, frozen=True):
    """An action started in this turn."""

    side: Side
    card: str
    operation: str
    unit: str
    target: str
    state: Literal["started", "completed", "failed"] = "started"


class Stand(Stored, frozen=True):
    """A unit as the turn began."""

    id: Id
    lost: tuple[int, ...] = ()
    """Which of its models were already destroyed."""
    away: bool = False
    objectives: tuple[str, ...] = ()
    areas: tuple[str, ...] = ()
    returned: tuple[int, ...] = ()
    """Which of its models have since been destroyed, and brought back by a rule."""


class Kill(Stored, frozen=True):
    id: Id
    """The destroyed unit."""
    by: str = ""
    from_objective: bool = False


class Task(Stored, frozen=True):
    """A piece of mission business that is waiting its turn."""

    kind: TaskKind
    side: Side
    card: str = ""
    operation: str = ""
    subject: str = ""
    """The objective or unit that a choice is for."""
    moment: Moment = "turn_end"
    answers: tuple[tuple[str, int], ...] = ()
    """What the player has said of lines that the table cannot decide."""


class Missions(Stored, frozen=True):
    dispositions: tuple[str, ...] = ()
    """The attacker's force disposition, then the defender's. By default the layout's."""
    cards: tuple[Card, ...] = ()
    attacker: Hand = Hand()
    defender: Hand = Hand()
    awards: tuple[Award, ...] = ()
    tags: tuple[Tag, ...] = ()
    attempts: tuple[Attempt, ...] = ()
    stands: tuple[Stand, ...] = ()
    held: tuple[Hold, ...] = ()
    """Who held what as the turn began."""
    kills: tuple[Kill, ...] = ()
    """Those of this turn whose cause is known."""
    last_kills: tuple[Kill, ...] = ()
    """All those of the turn before."""
    tasks: tuple[Task, ...] = ()
    """The next one first."""
    grid: tuple[Cell, ...] = ()
    """A recorded game's score by round, with the rounds still to come."""

    def __post_init__(self) -> None:
        named = {card for hand in (self.attacker, self.defender) for card in (hand.primary, *hand.active)}
        named |= {each.card for each in self.attempts} | {each.card for each in self.tasks}
        if missing := named - {"", *(card.id for card in self.cards)}:
            raise ValueError(f'the card "{min(missing)}" is in play, but is not among the "cards"')
        if len(self.dispositions) not in (0, 2):
            raise ValueError("give two dispositions: the attacker's, then the defender's")

    def hand(self, side: Side) -> Hand:
        return self.attacker if side == "attacker" else self.defender

    def with_hand(self, side: Side, hand: Hand) -> "Missions":
        return replace(self, attacker=hand) if side == "attacker" else replace(self, defender=hand)

    def card(self, card_id: str) -> Card:
        for card in self.cards:
            if card.id == card_id:
                return card
        raise InputError(f'missions: there is no card "{card_id[:40]}"')

    def in_play(self, side: Side) -> tuple[Card, ...]:
        """The player's primary, then their active secondaries."""
        hand = self.hand(side)
        return tuple(self.card(card) for card in (hand.primary, *hand.active) if card)

    def deck(self, side: Side) -> tuple[Card, ...]:
        hand = self.hand(side)
        out = (*hand.active, *hand.discarded)
        return tuple(card for card in self.cards if card.kind == "secondary" and card.id not in out)
