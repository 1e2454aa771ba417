"""The two characters that stand for a unit on the table, such as "LR" or "I2"."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import count
from string import ascii_uppercase

from rules.core.pieces import Squad
from rules.core.stored import SIDES

_MINOR = {"squad", "team", "mob", "with", "in", "on", "of", "the", "mm", "x"}


def monograms(squads: Iterable[Squad]) -> dict[str, str]:
    """By unit id, and unique within a side. Units of one name share a letter and keep their numbers."""
    return _monograms(tuple((squad.side, squad.id, squad.name) for squad in squads))


@lru_cache(maxsize=16)
def _monograms(units: tuple[tuple[str, str, str], ...]) -> dict[str, str]:
    found = {}
    for side in SIDES:
        read = {unit: _read(name) for of, unit, name in units if of == side}
        taken: set[str] = set()
        for words, alike in Counter(words for words, _ in read.values()).items():
            numbers = _numbered({unit: number for unit, (own, number) in read.items() if own == words})
            if alike == 1 and not any(read[unit][1] for unit in numbers):
                found[next(iter(numbers))] = _free(_pairs(words), taken)
            else:
                letter = _free(_initials(words), taken)
                found |= {unit: f"{letter}{number}" for unit, number in numbers.items()}
    return found


def _read(name: str) -> tuple[tuple[str, ...], int]:
    """The words of a name, without its leader's, and its number or 0."""
    own = name.split(" + ")[0].strip()
    number = re.search(r"(?<![0-9])[0-9]{1,2}$", own)
    words = re.findall(r"[^\W\d_]+", re.sub("['’]", "", own).lower())
    return tuple(word for word in words if word not in _MINOR) or ("unit",), int(number[0]) if number else 0


def _numbered(given: dict[str, int]) -> dict[str, int]:
    spare = (number for number in count(1) if number not in given.values())
    found: dict[str, int] = {}
    for unit, number in given.items():
        found[unit] = number if number and number not in found.values() else next(spare)
    return found


def _initials(words: tuple[str, ...]) -> Iterator[str]:
    yield from (letter.upper() for letter in (*(word[0] for word in words), *"".join(words)))
    yield from ascii_uppercase
    yield from (f"{letter}·" for letter in _pairs(words))


def _pairs(words: tuple[str, ...]) -> Iterator[str]:
    first = words[0][0].upper()
    yield from (first + word[0].upper() for word in words[1:])
    yield from (first + letter for letter in "".join(words)[1:])
    for length in count(1):
        yield from (first * length + letter for letter in ascii_uppercase)


def _free(options: Iterator[str], taken: set[str]) -> str:
    chosen = next(each for each in options if each.upper() not in taken)
    taken.add(chosen.upper())
    return chosen
