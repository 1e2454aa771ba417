"""Shortening a unit's name without losing what tells it from the others."""

import re
from collections.abc import Iterator
from functools import lru_cache

from PySide6.QtCore import Qt
from PySide6.QtGui import QFontMetrics

LONGEST = 22


def _numbered(name: str) -> tuple[str, str]:
    number = re.search(r"( \d+| [AB])+$", name)
    return (name[: number.start()], number[0]) if number else (name, "")


def _bare(part: str) -> str:
    """One entry of an army list, without its wargear and the word for a squad, but with its number."""
    name, number = _numbered(" ".join(part.split()))
    words = re.split(r" (?:with|in|on|of the) ", name)[0].split(" ")
    return " ".join(words[:-1] if words[1:] and words[-1] in ("Squad", "Team", "Mob") else words) + number


@lru_cache(maxsize=1024)
def short_name(name: str) -> str:
    """Leaves out the leader too."""
    short, number = _numbered(_bare(name.split(" + ")[0]))
    return (short if len(short) <= LONGEST else short[: LONGEST - 1] + "…") + number


def _shortenings(name: str) -> Iterator[str]:
    unit, *leaders = map(_bare, name.split(" + "))
    yield from (" ".join(name.split()), " + ".join((unit, *leaders)))
    yield " + ".join((unit, *(_numbered(each)[0].split(" ")[-1] for each in leaders)))
    yield unit


def fitted(name: str, metrics: QFontMetrics, pixels: int) -> str:
    """The fullest form that fits. If none does, letters go from the middle, so that a number stays."""
    forms = list(_shortenings(name))
    fits = (each for each in forms if metrics.horizontalAdvance(each) <= pixels)
    return next(fits, "") or metrics.elidedText(forms[-1], Qt.TextElideMode.ElideMiddle, pixels)
