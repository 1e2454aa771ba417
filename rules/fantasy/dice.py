"""Dice that are typed in or rolled. A shot is worked out afresh with each answer that it is given."""

import math
import re
from collections.abc import Sequence
from random import Random
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from geometry.shapes import Point
from rules.core.pieces import Mark
from rules.core.stored import InputError, Side
from rules.fantasy.position import Numbers
from rules.record.node import Roll

Answer = tuple[float, ...]
MISFIRE = 0
HIT = -1
"""The scatter die's face with no arrow."""


class Call(Struct, frozen=True):
    """The next thing that a shot needs to be told."""

    kind: Literal["dice", "artillery", "scatter", "direction", "steer"]
    prompt: str
    count: int = 1
    sides: int = 6
    marks: tuple[Mark, ...] = ()
    """The shot so far."""
    suggested: Answer = ()


class Unanswered(Exception):
    def __init__(self, call: Call, told: list[str]) -> None:
        super().__init__(call.prompt)
        self.call, self.told = call, told


class Roller:
    """Hands a shot its dice, and keeps its account: rolls, words and templates."""

    def __init__(
        self, numbers: Numbers, given: Sequence[Answer] = (), seed: int | None = None, steers: bool = True
    ) -> None:
        """Once `given` runs out it rolls from `seed`, or with none raises Unanswered.

        Unless it `steers`, it also stops to ask where a Doom Diver goes.
        """
        self._numbers, self._given, self._seed, self._steers = numbers, list(given), seed, steers
        self.answers: list[Answer] = []
        self.rolls: list[Roll] = []
        self.told: list[str] = []
        self.marks: list[Mark] = []
        self.weapon = self.target = ""
        """What the coming rolls are for, as a Roll has them."""

    def _keep(self, roll: Roll) -> None:
        self.rolls.append(replace(roll, weapon=self.weapon, target=self.target))

    def _ask(self, call: Call) -> Answer:
        number = len(self.answers)
        if number < len(self._given):
            answer = self._given[number]
        elif self._seed is None or (call.kind == "steer" and not self._steers):
            raise Unanswered(replace(call, marks=tuple(self.marks)), self.told)
        else:
            answer = rolled(call, self._numbers, Random(f"{self._seed} {number}"))
        self.answers.append(answer)
        return answer

    def roll(self, name: str, count: int, side: Side, why: str = "", sides: int = 6) -> list[int]:
        faces = self._faces(f"{name.capitalize()}{': ' if why else ''}{why}", count, sides)
        if faces:
            self._keep(Roll(name, tuple(faces), side, why=why, sides=sides))
        return faces

    def test(self, name: str, count: int, need: int, side: Side, why: str = "") -> list[bool]:
        """Which of the dice show `need` or more. A sure thing is not rolled."""
        if not count or not 1 < need <= 6:
            return [need <= 1] * count
        faces = self._faces(f"{name.capitalize()} on {need}+{': ' if why else ''}{why}", count, 6)
        passed = [face >= need for face in faces]
        self._keep(Roll(name, tuple(faces), side, need, why, sum(passed), round(chance(need), 4)))
        return passed

    def leadership(self, most: int, side: Side, why: str) -> bool:
        faces = self._faces(f"Panic test, {most} or less: {why}", 2, 6)
        odds = sum(a + b <= most for a in range(1, 7) for b in range(1, 7)) / 36
        passed = sum(faces) <= most
        self._keep(Roll("leadership", tuple(faces), side, None, why, int(passed), round(odds, 4)))
        return passed

    def _faces(self, prompt: str, count: int, sides: int) -> list[int]:
        return list(map(int, self._ask(Call("dice", prompt, count, sides)))) if count else []

    def artillery(self, why: str, side: Side) -> int:
        face = int(self._ask(Call("artillery", f"Artillery die: {why}"))[0])
        self._keep(Roll("artillery", (face,) if face else (), side, why=why if face else "misfire"))
        return face

    def heading(self, kind: Literal["scatter", "direction"], side: Side) -> float:
        """An arrow's angle, or HIT."""
        angle = self._ask(Call(kind, "Scatter die" if kind == "scatter" else "A random direction"))[0]
        self._keep(Roll(kind, (), side, why="hit" if angle == HIT else f"{angle:g} degrees"))
        return angle

    def steer(self, start: Point, most: int, towards: Point) -> Point:
        x, y = self._ask(Call("steer", f'Steer the Doom Diver up to {most}"', suggested=towards))
        return steered(start, (x, y), most)


def steered(start: Point, towards: Point, most: float) -> Point:
    share, (x, y) = most / max(math.dist(start, towards), 1e-9), start
    return towards if share >= 1 else (x + (towards[0] - x) * share, y + (towards[1] - y) * share)


def chance(need: int) -> float:
    """Of `need` or more on a D6."""
    return min(1.0, max(0.0, (7 - need) / 6))


def rolled(call: Call, numbers: Numbers, random: Random) -> Answer:
    match call.kind:
        case "dice":
            return tuple(random.randint(1, call.sides) for _ in range(call.count))
        case "artillery":
            return (random.choice((*numbers.artillery_die, MISFIRE)),)
        case "steer":
            return call.suggested
    hit = call.kind == "scatter" and random.randint(1, 6) <= numbers.scatter_hits
    return (HIT if hit else random.randrange(360),)


def how_to_type(call: Call, numbers: Numbers) -> str:
    angle = "degrees clockwise from the table's +x (right)"
    return {
        "dice": f"{call.count} {'die' if call.count == 1 else 'dice'}, 1 to {call.sides}",
        "artillery": f"{', '.join(map(str, numbers.artillery_die))} or M for a misfire",
        "scatter": f"H for a hit, or the arrow's {angle}",
        "direction": f"the arrow's {angle}",
        "steer": "the x and y to steer towards",
    }[call.kind]


def typed_answer(call: Call, numbers: Numbers, text: str) -> Answer:
    words = re.split(r"[\s,;]+", text.strip().strip("°").lower())
    if call.kind == "dice" and call.sides < 10:
        words = list("".join(words))
    if call.kind == "artillery" and words in (["m"], ["misfire"]):
        return (MISFIRE,)
    if call.kind == "scatter" and words in (["h"], ["hit"]):
        return (HIT,)
    values = tuple(float(word) for word in words if re.fullmatch(r"-?\d{1,3}(\.\d+)?", word))
    if len(values) == len(words) == (2 if call.kind == "steer" else call.count):
        if call.kind in ("scatter", "direction"):
            return (values[0] % 360,)
        faces = numbers.artillery_die if call.kind == "artillery" else range(1, call.sides + 1)
        if call.kind == "steer" or all(value in faces for value in values):
            return values
    raise InputError(f'"{text[:30]}" is not this roll: type {how_to_type(call, numbers)}')
