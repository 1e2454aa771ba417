"""A faction rule, as the rule book gives it and a game embeds it. docs/rule-book.md explains each key."""

from collections.abc import Iterator
from typing import Annotated, Literal, get_args

from msgspec import Meta

from rules.core.notation import dice_of
from rules.core.stored import InputError, Size, Stored
from rules.w40k.state.conditions import Condition, Figure
from rules.w40k.state.effects import Effect

RuleKind = Literal["army", "detachment", "datasheet", "wargear", "enhancement", "stratagem"]
Status = Literal["applied", "optional", "reminder", "missing"]
Time = Literal[
    "muster", "formations", "deployed", "battle_start", "round_start", "round_end", "turn_start", "turn_end",
    "start", "during", "end", "shock_step",
]  # fmt: skip
Happening = Literal[
    "selected", "moved", "moved_over", "falling_back", "fell_back", "arrived", "disembarked", "ended_move",
    "declared_charge", "charged", "attacked", "killed_unit", "killed_model", "targeted", "was_attacked",
    "lost_wounds", "lost_models", "destroyed", "passed_shock", "failed_shock", "stratagem",
    "killed_character", "halved_unit",
]  # fmt: skip
"""What happens to one unit, the subject. In an attack, a charge or a fall-back there is also the other."""
Moment = Literal[Time, Happening]
TIMES: tuple[Moment, ...] = get_args(Time)
BEFORE_BATTLE: tuple[Moment, ...] = ("muster", "formations", "deployed", "battle_start")
PhaseName = Literal[
    "command", "movement", "shooting", "charge", "fight",
    "your_command", "your_movement", "your_shooting", "your_charge", "your_fight", "your_turn",
    "enemy_command", "enemy_movement", "enemy_shooting", "enemy_charge", "enemy_fight", "enemy_turn",
]  # fmt: skip
Recipient = Literal[
    "unit", "model", "led_unit", "friends", "enemies", "friend", "enemy", "subject", "other", "passengers",
    "transport", "objective",
]  # fmt: skip
PICKED: tuple[Recipient, ...] = ("friend", "enemy", "objective")
Span = Literal[
    "attacks", "phase", "turn", "round", "battle", "next_turn", "your_command", "your_movement",
    "your_shooting", "your_next_turn", "enemy_next_turn",
]  # fmt: skip
Period = Literal["phase", "turn", "round", "battle"]
ActKind = Literal[
    "mortal", "heal", "mend", "revive", "resurrect", "reinforce", "destroy", "hazard",
    "move", "surge", "fall_back", "charge", "shoot", "snap_shoot", "fight", "embark", "disembark",
    "reserves", "ingress", "teleport", "redeploy", "secure", "shock_test", "shock", "rally",
    "cp", "discount", "gain", "gain_dice", "discard", "end",
]  # fmt: skip
VOLUNTARY: tuple[ActKind, ...] = (
    "move", "surge", "fall_back", "charge", "shoot", "snap_shoot", "fight", "embark", "disembark", "reserves",
    "ingress", "teleport", "redeploy",
)  # fmt: skip
"""What a player is never made to do."""
Few = Annotated[int, Meta(ge=1, le=99)]


class Act(Stored, frozen=True):
    """Something that is done once, to each recipient."""

    kind: ActKind
    amount: int | str = 0
    """A number, dice, or "all" or "half" of its wounds, models or Move."""
    dice: Few | Literal["models", "engaged_models", "their_models"] | None = None
    """So many D6 are rolled, and each that shows `on` or more gives the amount."""
    on: Annotated[int, Meta(ge=1, le=7)] = 1
    most: Few | None = None
    of: tuple[str, ...] = ()
    """The token, the stratagems or the rule that it is about."""

    def __post_init__(self) -> None:
        if isinstance(self.amount, str) and self.amount not in ("all", "half"):
            dice_of(self.amount)
        if self.kind in ("gain", "gain_dice", "discard", "end") and len(self.of) != 1:
            raise InputError(f'a "{self.kind}" act needs one name in "of"')


class Splash(Stored, frozen=True):
    """Wounds that also reach each enemy near the one that is aimed at."""

    within: Size
    weapon: tuple[str, ...] = ()
    """Words in the name of the gun whose target that is, unless any gun will do."""


class Clause(Stored, frozen=True, cache_hash=True):
    """With no `at`, it holds all the time. With one, it is used at that moment, and lasts `until`."""

    name: str = ""
    who: Condition | None = None
    """Which units hold it. A clause of the army's that has none, and is used at a time, is used once."""
    when: tuple[Condition, ...] = ()
    phase: tuple[PhaseName, ...] = ()
    at: Moment | None = None
    whose: Literal["own", "friend", "enemy"] = "own"
    """Whose happening it answers."""
    subject: Condition | None = None
    other: Condition | None = None
    hit_with: tuple[str, ...] = ()
    to: Recipient | None = None
    """By default the holder's unit or, within another clause, that one's recipients."""
    among: Condition | None = None
    count: Few = 1
    from_unit: bool = False
    """Distances are taken from the bearer's whole unit."""
    models: tuple[str, ...] = ()
    not_models: tuple[str, ...] = ()
    effects: tuple[Effect, ...] = ()
    do: tuple[Act, ...] = ()
    replaces: Condition | None = None
    """A pick that meets this loses all that it has from the earlier uses that gave it those marks."""
    until: Span | None = None
    """By default the phase or, within another clause, as long as that one."""
    cp: Figure = 0
    free: bool = False
    """It follows from a stratagem that has been paid for."""
    token: str = ""
    spend: Figure = 0
    limit: Period | None = None
    times: Few = 1
    per_army: bool = False
    may: bool = False
    """It has a drawback, so it is left to the player."""
    roll: str = ""
    """Dice, or "leadership" or the picked unit's "their_leadership", which give 1 for a pass, else 0."""
    on: tuple[Figure, ...] = ()
    """The least result with which it acts, and perhaps the most."""
    needs: tuple[tuple[Few, Few], ...] = ()
    """A mode uses up one of these from the roll: so many like dice, of at least this."""
    plus: "tuple[Clause, ...]" = ()
    """They act with it."""
    modes: "tuple[Clause, ...]" = ()
    choose: Few = 1
    built_in: bool = False
    """The models' profiles already count it."""
    reminder: str = ""
    changes: tuple[Literal["damage", "reach", "sight", "wounds", "detail"], ...] = ()
    """The numbers that the reminder would change. A "detail" takes no unit beyond what a forecast counts.

    With "wounds" it hurts the enemies that the clause goes `to`, and a forecast counts whom it could reach.
    """
    splash: Splash | None = None
    """It decides the picks after an attack, and is otherwise left to a reminder."""

    def __post_init__(self) -> None:
        if self.roll not in ("", "leadership", "their_leadership"):
            dice_of(self.roll)
        if len(self.on) > 2:
            raise InputError('"on" takes the least result, and perhaps the most')

    def every(self) -> "Iterator[Clause]":
        """Itself, and all that it holds."""
        yield self
        for each in (*self.plus, *self.modes):
            yield from each.every()

    def with_modes(self, names: tuple[str, ...]) -> "tuple[Clause, ...]":
        """Itself, and its modes of these names."""
        return self, *(mode for mode in self.modes if mode.name in names)

    @property
    def picks_the_splashed(self) -> bool:
        return bool(self.splash) and (self.at, self.to) == ("attacked", "enemy")

    @property
    def is_voluntary(self) -> bool:
        return any(act.kind in VOLUNTARY for each in self.every() for act in each.do)

    @property
    def acts(self) -> bool:
        return any(
            each.effects or each.do or each.built_in or each.to == "objective" for each in self.every()
        )


class Rule(Clause, frozen=True, cache_hash=True):
    """One with nothing but a name and a kind is missing from the book."""

    kind: RuleKind = "datasheet"
    detachment: str = ""
    bearer: tuple[str, ...] = ()
    """Which of its part's models have it, by name or keyword."""
    also: tuple[Clause, ...] = ()
    """Further clauses, each with its own moment and holder."""
    targets_picks: bool = False
    """The friends that a stratagem picks are its targets, as well as its holder."""
    one_limit: bool = False
    """The uses of all its clauses count towards the limit of each."""
    off: bool = False
    own: bool = False
    """The player made or corrected it."""

    @property
    def clauses(self) -> tuple[Clause, ...]:
        return self, *self.also

    def cp_of(self, clause: Clause) -> int:
        return clause.cp or (self.cp if self.is_stratagem(clause) else 0)

    def is_stratagem(self, clause: Clause) -> bool:
        return self.kind == "stratagem" and not clause.free

    def costs(self, clause: Clause) -> bool:
        """Whether using it spends CP, a token or one of its few uses in the battle."""
        modes = bool(clause.modes) and all(map(_spends, clause.modes))
        return self.is_stratagem(clause) or _spends(clause) or modes

    def _waits_for_spending(self, clause: Clause) -> bool:
        """It acts only under a mark that one of the rule's other clauses is paid to give."""
        paid = (each for other in self.clauses if self.costs(other) for each in other.every())
        marks = {effect.subject for each in paid for effect in each.effects if effect.kind == "mark"}
        asked = [
            each
            for top in (clause.who, clause.among, clause.subject, *clause.when)
            if top
            for each in (top, top.foe)
            if each
        ]
        return any(each.own_mark in marks or (each.marked and marks >= set(each.marked)) for each in asked)

    @property
    def status(self) -> Status:
        if acting := [clause for clause in self.clauses if clause.acts]:
            paid = all(self.costs(clause) or self._waits_for_spending(clause) for clause in acting)
            return "optional" if paid or self.kind == "stratagem" else "applied"
        told = any(each.reminder for clause in self.clauses for each in clause.every())
        return "reminder" if told else "missing"


def _spends(clause: Clause) -> bool:
    return bool(clause.cp or clause.spend or (clause.limit == "battle" and clause.at not in BEFORE_BATTLE))
