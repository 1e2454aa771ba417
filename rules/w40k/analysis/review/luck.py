"""Each side's dice, against the chances that they had."""

import math
from collections.abc import Iterable
from statistics import NormalDist

from msgspec import Struct

from rules.core.stored import Side
from rules.record.node import Roll
from rules.record.story.log import SUMMED
from rules.w40k.engine.decisions import RollName

BY_PIPS: tuple[RollName, ...] = ("advance", "charge", "attacks", "damage", "sustained hits", "mortal wounds")
"""Rolls that are better the higher they are. Where they have no pass mark, their pips are counted."""
FIRST = ("hit", "wound", "save", "feel no pain", "damage", "attacks", "charge", "advance")


class Luck(Struct):
    """Rolls of one kind. Each die is judged by the chance that it had when it was rolled."""

    name: str
    pips: bool = False
    """Whether `got` and `expected` are pips, rather than successes."""
    rolls: int = 0
    got: int = 0
    expected: float = 0.0
    variance: float = 0.0

    @property
    def deviations(self) -> float:
        """How many standard deviations better than expected."""
        return (self.got - self.expected) / math.sqrt(self.variance) if self.variance else 0.0

    @property
    def percentile(self) -> float:
        """Roughly the share of fair games with worse dice."""
        return NormalDist().cdf(self.deviations)

    def add(self, rolls: int, got: int, mean: float, variance: float) -> None:
        self.rolls += rolls
        self.got += got
        self.expected += rolls * mean
        self.variance += rolls * variance


def luck_of(rolls: Iterable[Roll], side: Side) -> list[Luck]:
    """By kind of roll. A re-roll counts as one more roll of its kind."""
    kinds: dict[tuple[str, bool], Luck] = {}
    for roll in rolls:
        name = roll.name.removesuffix(" re-roll")
        if roll.side != side or not roll.faces:
            continue
        if roll.passed is not None and roll.chance is not None:
            if 0 < roll.chance < 1:
                count = 1 if name in SUMMED else len(roll.faces)
                luck = kinds.setdefault((name, False), Luck(name))
                luck.add(count, roll.passed, roll.chance, roll.chance * (1 - roll.chance))
        elif name in BY_PIPS:
            luck = kinds.setdefault((name, True), Luck(name, pips=True))
            luck.add(len(roll.faces), sum(roll.faces), (roll.sides + 1) / 2, (roll.sides**2 - 1) / 12)
    return sorted(kinds.values(), key=lambda luck: (*FIRST, luck.name).index(luck.name))


def overall(kinds: Iterable[Luck]) -> Luck:
    """All the rolls that pass or fail, as one."""
    tests = ((luck.rolls, luck.got, luck.expected, luck.variance) for luck in kinds if not luck.pips)
    return Luck("all", False, *map(sum, zip(*tests, strict=True)))


def verdict(luck: Luck) -> str:
    size = abs(luck.deviations)
    if size < 1:
        return "ordinary dice"
    return ("very " if size >= 2 else "") + ("lucky" if luck.deviations > 0 else "unlucky")
