"""Shortening a unit's name without losing what tells it from the others."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache, partial

from PySide6.QtCore import Qt
from PySide6.QtGui import QFontMetrics

LONGEST, LONGEST_LABEL = 28, 44
_WARGEAR = re.compile(r" (?:with|in|on|of the) (?:the |an? )?")


def _numbered(name: str) -> tuple[str, str]:
    number = re.search(r"( \d+| [AB])+$", name)
    return (name[: number.start()], number[0]) if number else (name, "")


def _bare(part: str) -> str:
    """One entry of an army list, without its wargear and the word for a squad, but with its number."""
    name, number = _numbered(" ".join(part.split()))
    words = _WARGEAR.split(name)[0].split(" ")
    return " ".join(words[:-1] if words[1:] and words[-1] in ("Squad", "Team", "Mob") else words) + number


def _hint(part: str) -> str:
    """What tells a Captain in Gravis Armour from one with a Jump Pack."""
    _, *wargear = _WARGEAR.split(_numbered(" ".join(part.split()))[0])
    return f" ({wargear[-1].split(' ')[0]})" if wargear else ""


@lru_cache(maxsize=1024)
def short_name(name: str) -> str:
    """Leaves out the leader too."""
    short, number = _numbered(_bare(own := name.split(" + ")[0]))
    if len(short) > LONGEST:
        # The last words tell most: a Predator Annihilator from a Predator Destructor.
        words = short[-LONGEST - 1 :].partition(" ")[2]
        short = words if " " in words and words[0].isupper() else short[: LONGEST - 1] + "…"
    return short + _hint(own) + number


def shortener(names: Iterable[str]) -> Callable[[str], str]:
    """Gives a text with these units' short names, except where two would share one."""
    short = {name: short_name(name) for name in names if name}
    shared = Counter(short.values())
    known = re.compile("|".join(map(re.escape, sorted(short, key=len, reverse=True))) or "(?!)")
    return partial(known.sub, lambda found: short[found[0]] if shared[short[found[0]]] == 1 else found[0])


def _shortenings(name: str) -> Iterator[str]:
    unit, *leaders = map(_bare, name.split(" + "))
    yield " ".join(name.split())
    yield " + ".join((unit, *leaders)) if leaders else _hint(name).join(_numbered(unit))
    yield " + ".join((unit, *(_numbered(each)[0].split(" ")[-1] for each in leaders)))
    yield unit


@lru_cache(maxsize=1024)
def long_name(name: str) -> str:
    """As much as a label on the table has room for."""
    return next((each for each in _shortenings(name) if len(each) <= LONGEST_LABEL), short_name(name))


def fitted(name: str, metrics: QFontMetrics, pixels: int) -> str:
    """The fullest form that fits. If none does, letters go from the middle, so that a number stays."""
    forms = list(_shortenings(name))
    fits = (each for each in forms if metrics.horizontalAdvance(each) <= pixels)
    return next(fits, "") or metrics.elidedText(forms[-1], Qt.TextElideMode.ElideMiddle, pixels)
