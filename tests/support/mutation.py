"""Seeded damage to a file, as a hand, a script or a full disk does it."""

import copy
import json
import re
from collections import defaultdict

JUNK = (None, True, 0, 2.5, "", "text", [], [[]], [0], {}, {"id": "x"})
WHOLE = (-1, 0, 1, 2, 7, 20, 99, 999, 10**6, 10**30, -(10**30))
DECIMAL = (-1000.0, -1.0, 0.0, 1e-9, 0.01, 99.0, 240.0, 1000.0, 1e308)
WEIGHTS = {"format": 0.1, "history": 10, "units": 8, "agenda": 6, "turn": 5, "missions": 4}
"""Of a file's top keys. These hold most of what refers to something else."""
SIZES = ("1", "2000", "hull 1x2000", "1x300", "hull 2000x2000")


def _places(value, path=()):
    if isinstance(value, list | dict):
        for key in range(len(value)) if isinstance(value, list) else value:
            yield value, (*path, key)
            yield from _places(value[key], (*path, key))


def _sort_of(path):
    """Its last two keys, so that a rare key is hit as often as a coordinate."""
    keys = (key for key in path if isinstance(key, str) and not re.search(r"[-.\d]", key))
    return *tuple(keys)[-2:], isinstance(path[-1], int)


def _other(old, alike, dice):
    """Mostly of the same type, since any other is refused at once."""
    if old is None or dice.random() < 0.12:
        return dice.choice(JUNK)
    if isinstance(old, bool):
        return not old
    if isinstance(old, int | float):
        return dice.choice(WHOLE if isinstance(old, int) else DECIMAL)
    if dice.random() < 0.35:
        return dice.choice(alike)
    if isinstance(old, list):
        return dice.choice(([], old[:1], old[:-1], old[::-1], old + old[-1:], old * 2))
    if isinstance(old, dict):
        return dice.choice(({}, dict(list(old.items())[1:]), {f"no {k}": v for k, v in old.items()}))
    sizes = SIZES if re.match(r"hull|\d\d", old) else ("0", "99D6") if re.match(r"\d*D\d", old) else ()
    return dice.choice(("", "nobody", "nobody", old.upper(), f"<i>{old}\n%s{{}}/..\0", old * 50, *sizes))


def mutated_json(data, dice):
    """The new bytes, the path of what was changed, and how."""
    sorts, whole = defaultdict(list), json.loads(data)
    top = dice.choices(list(whole), [WEIGHTS.get(key, 1) for key in whole])[0]
    for holder, path in ((whole, (top,)), *_places(whole[top], (top,))):
        sorts[_sort_of(path)].append((holder, path))
    holder, path = dice.choice(alike := dice.choice(list(sorts.values())))
    if dice.random() < 0.2:
        del holder[path[-1]]
        how = "dropped"
    else:
        holder[path[-1]] = copy.deepcopy(_other(holder[path[-1]], [h[p[-1]] for h, p in alike], dice))
        how = json.dumps(holder[path[-1]])[:70]
    return json.dumps(whole).encode(), path, how


def mutated_text(data, dice):
    lines = data.splitlines(keepends=True) or [b""]
    line = lines[at := dice.randrange(len(lines))]
    number = dice.choice((b"0", b"-1", b"3", b"99", b"1,000", b"9" * 30, b"2.5", b"nan", "٣²".encode()))
    changes = (
        b"", line * 2, line * 40, line.lstrip(), b"    " + line, line.rstrip(), line.upper(),
        line[: len(line) // 2] + b"\n", dice.choice(lines), dice.choice(lines) + line,
        re.sub(rb"[A-Za-z]{3,}", b"", line, count=1),
        *(re.sub(rb"\d+", number, line, count=count) for count in (0, 1, 1)),
    )  # fmt: skip
    lines[at] = dice.choice(changes)
    return b"".join(lines), (f"line {at + 1}",), repr(lines[at][:70])


def cut_short(data, dice):
    length = dice.randrange(len(data))
    return data[:length] + b"\0" * dice.choice((0, len(data) - length))
