"""Faction and datasheet rules that the player applies by hand."""

from typing import Annotated, Literal

from msgspec import Meta

from rules.board.stored import Stored

EffectKind = Literal[
    "characteristic",
    "roll",
    "detection",
    "reroll",
    "critical",
    "ability",
    "weapon_ability",
    "keyword",
    "fixed_advance",
    "shoot_after_advance",
    "charge_after_advance",
]
Duration = Literal["attack", "phase", "turn", "round", "always"]


class Effect(Stored, frozen=True):
    """
    characteristic: `subject` (M, T, Sv, InSv, W, Ld, OC; range, A, skill, S, AP, D) is `value` better.
    roll: `subject` (hit, wound, save, advance, charge, battle-shock) gets `value` added.
    detection: the detection range is `value` longer.
    reroll: `subject` rolls (those, damage, attacks) are re-rolled: 1s if `value` is 1, else every failure.
    critical: `subject` (hit, wound) is critical on `value` or more.
    ability, weapon_ability, keyword: grants `subject`, as printed.
    fixed_advance: advancing adds `value`, with no roll.
    """

    kind: EffectKind
    subject: str = ""
    value: Annotated[int, Meta(ge=-99, le=99)] = 0
    name: str = ""
    scope: Literal["all", "ranged", "melee"] = "all"
    against: bool = False
    """It applies to attacks made against the unit, not by it. For detection: to what the unit looks at."""
    until: Duration = "always"
    """It ends with the unit's next attacks, or with the phase, turn or round."""
    on: bool = True
    part: Annotated[int, Meta(ge=0)] | None = None
    """Only the models of this part of an attached unit have it."""
    versus: tuple[str, ...] = ()
    """It counts only in attacks between the unit and an enemy with one of these keywords."""
