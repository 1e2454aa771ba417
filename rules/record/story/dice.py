"""An action's dice as a replay shows them: one row for each kind of roll, whatever the weapon."""

from collections.abc import Iterable

from msgspec import Struct

from rules.record.node import Roll

SUMMED = ("charge", "battle-shock", "leadership")
AMOUNTS = ("attacks", "damage", "wounds")
"""The rolls whose dice add up to something."""
MOST_FACES = 4
"""More dice than this are told by their count alone."""


class DiceRow(Struct, frozen=True):
    heading: str
    faces: tuple[int, ...]
    missed: tuple[bool, ...]
    tested: bool
    """Whether its dice succeed or fail, and are not just a number."""

    @property
    def tally(self) -> str:
        if self.tested:
            return f"{self.missed.count(False)} of {len(self.faces)}"
        total = f"{sum(self.faces)} on " if self.heading.lower().startswith(AMOUNTS) else ""
        return f"{total}{len(self.faces)} dice"

    def __str__(self) -> str:
        return f"{self.heading}: {self.tally if self.faces[MOST_FACES:] else ', '.join(map(str, self.faces))}"


def _missed(roll: Roll) -> list[bool]:
    """A summed roll, such as a charge, fails or succeeds as one."""
    if roll.passed is None or roll.name.startswith(SUMMED):
        return [roll.passed == 0] * len(roll.faces)
    best_first = sorted(range(len(roll.faces)), key=lambda index: -roll.faces[index])
    good = set(best_first[: roll.passed])
    return [index not in good for index in range(len(roll.faces))]


def dice_rows(rolls: Iterable[Roll]) -> tuple[DiceRow, ...]:
    by_name: dict[str, list[Roll]] = {}
    for roll in rolls:
        if roll.faces:
            by_name.setdefault(roll.name, []).append(roll)
    rows = []
    for name, same in by_name.items():
        need = f" {same[0].need}+" if same[0].need and len({roll.need for roll in same}) == 1 else ""
        faces = tuple(face for roll in same for face in roll.faces)
        missed = tuple(miss for roll in same for miss in _missed(roll))
        rows.append(DiceRow(name.capitalize() + need, faces, missed, same[0].passed is not None))
    return tuple(rows)
