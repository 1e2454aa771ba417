"""Where the battle stands, and what each unit has done in this turn."""

from typing import Annotated, Any, Literal

from msgspec import Meta

from rules.core.stored import BySide, Side, Stored

Phase = Literal["deployment", "command", "movement", "shooting", "charge", "fight", "end"]
TURN_PHASES: tuple[Phase, ...] = ("command", "movement", "shooting", "charge", "fight", "end")
ROUNDS = 5
Deed = Literal[
    "selected", "moved", "extra_move", "embarked", "piled_in", "was_engaged", "consolidated", "miracle",
    "second_miracle",
]  # fmt: skip


class Activity(Stored, frozen=True):
    """What a unit has done in this turn."""

    move: Literal["none", "stationary", "normal", "advance", "fall_back", "ingress", "disembark"] = "none"
    furthest: float = 0.0
    """The longest way that any of its models has gone."""
    set_up: bool = False
    shot: bool = False
    """It made ranged attacks."""
    stayed_hidden: bool = False
    """A rule let it make them all without giving itself away."""
    charged: bool = False
    fought: bool = False
    action: str = ""
    """The action that it has started."""
    disembarked: bool = False
    no_shooting: str = ""
    """The number of a rule that bars it from shooting, beyond what `move` and `action` imply."""
    no_charge: str = ""
    no_move: str = ""
    this_phase: tuple[Deed, ...] = ()
    changed_once: tuple[str, ...] = ()
    """The rolls of which a rule has changed its one die, in the attacks now under way."""


class Hold(Stored, frozen=True):
    """An objective's holder, as last settled (14.02)."""

    id: str
    side: Side
    secured: bool = False


class Use(Stored, frozen=True):
    """One use of a stratagem."""

    name: str
    side: Side
    unit: str = ""
    model: str = ""


class RuleUse(Stored, frozen=True, cache_hash=True):
    """One use of a faction rule. It stays listed for as long as it acts, or counts against a limit."""

    rule: str
    side: Side
    clause: Annotated[int, Meta(ge=0)] = 0
    unit: str = ""
    """Its holder, unless that is the army."""
    targets: tuple[str, ...] = ()
    """The units that were picked."""
    subject: str = ""
    other: str = ""
    """The units in the happening that it answered."""
    modes: tuple[str, ...] = ()
    rolled: int | None = None
    made: Annotated[int, Meta(ge=0)] = 0
    """The turn's `tick` then."""
    ended: Literal["", "attacks", "all"] = ""
    """What of it has ended early: that which lasts for some attacks, or everything."""


class Tokens(Stored, frozen=True):
    side: Side
    name: str
    count: Annotated[int, Meta(ge=0, le=999)] = 0
    dice: tuple[Annotated[int, Meta(ge=1, le=6)], ...] = ()
    """What each shows, if they are dice."""


class Told(Stored, frozen=True):
    """A player's answer to what one of their rules asks."""

    side: Side
    question: str
    yes: bool


class Turn(Stored, frozen=True):
    round: Annotated[int, Meta(ge=0, le=99)] = 0
    side: Side = "attacker"
    phase: Phase = "deployment"
    first: Side = "attacker"
    cp: BySide = BySide()
    vp: BySide = BySide()
    holds: tuple[Hold, ...] = ()
    finished: bool = False
    stratagems: tuple[Use, ...] = ()
    """Those used in this phase."""
    spent: tuple[Use, ...] = ()
    """The once-a-battle stratagems that have been used."""
    arrived: tuple[str, ...] = ()
    """The units that have been on the table during the battle, which may wait in reserves (20.03)."""
    uses: tuple[RuleUse, ...] = ()
    tokens: tuple[Tokens, ...] = ()
    told: tuple[Told, ...] = ()
    deploying: bool | None = None
    """Whether the player has said that the armies are being deployed, and so must keep to their zones."""

    @property
    def tick(self) -> int:
        """How many phases have begun."""
        if not self.round or self.phase == "deployment":
            return 0
        turns = 2 * (self.round - 1) + (self.side != self.first)
        return 1 + turns * len(TURN_PHASES) + TURN_PHASES.index(self.phase)

    def tokens_of(self, side: Side, name: str) -> Tokens:
        return next((t for t in self.tokens if (t.side, t.name) == (side, name)), Tokens(side, name))

    @property
    def moment(self) -> str:
        return f"{self.round} {self.side} {self.phase}"


class Agenda(Stored, frozen=True):
    """The engine's steps still to come, the next one last.

    They are plain JSON under a version of their own, so that a file opens even when they are outdated.
    """

    version: int
    steps: tuple[Any, ...] = ()
    moment: str = ""
    """The turn's `moment` that they were made for. They lapse if the player sets another."""
    open: tuple[Any, ...] = ()
    """The moments that have just passed, at which a faction rule may still be used."""
