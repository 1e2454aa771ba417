"""Unit coherency (03.03): one chain of 2" links, and no two models more than 9" apart."""

from collections.abc import Iterator
from functools import lru_cache

import numpy as np

from geometry.distance import shortest_line
from geometry.shapes import EPSILON, Flags, Floats
from rules.core.measuring import Link, Tape
from rules.core.pieces import Violation
from rules.w40k.rulings.ranges import VERTICAL_REACH, horizontals, measured, verticals
from rules.w40k.rulings.wording import model_label
from rules.w40k.state.units import Unit

LINK = 2.0
SPAN = 9.0


def coherent(unit: Unit) -> bool:
    return not coherency(unit)


@lru_cache(maxsize=2048)
def coherency(unit: Unit, slack: float = 0.0) -> tuple[Violation, ...]:
    """What breaks the unit's coherency, naming the stragglers. `slack` lengthens both distances."""
    models = unit.living
    if len(models) < 2 or unit.place != "table":
        return ()
    across = horizontals(models, models) - slack
    too_high = verticals(models, models) - VERTICAL_REACH
    violations = []

    link = np.maximum(across - LINK, too_high)
    body = _largest_group(link <= EPSILON)
    if not body.all():
        over = float(link[~body][:, body].min(axis=1).max())
        text = f'more than {LINK:g}" from the rest'
        violations.append(_violation(unit, list(np.flatnonzero(~body)), text, over))

    if (across > SPAN + EPSILON).any():
        text = f'more than {SPAN:g}" from another model'
        violations.append(_violation(unit, _outliers(across - SPAN, body), text, float(across.max()) - SPAN))
    if (too_high > EPSILON).any():
        text = f'more than {VERTICAL_REACH:g}" above or below another model'
        violations.append(_violation(unit, _outliers(too_high, body), text, float(too_high.max())))
    return tuple(violations)


@lru_cache(maxsize=64)
def links(unit: Unit) -> tuple[Link, ...]:
    """The shortest chain that joins the models, and the furthest and highest pairs if they are too far."""
    models = unit.living
    if len(models) < 2 or unit.place != "table":
        return ()
    across, up = horizontals(models, models), verticals(models, models)

    def link(i: int, j: int, most: float) -> Link:
        a, b = measured(models[i]), measured(models[j])
        gap = Tape(*shortest_line(a.core, a.radius, b.core, b.radius))
        if across[i, j] > most + EPSILON:
            return Link(gap, f'{across[i, j]:.2f}" apart, over {most:g}"')
        return Link(
            gap, f'{up[i, j]:g}" up, over {VERTICAL_REACH:g}"' * bool(up[i, j] > VERTICAL_REACH + EPSILON)
        )

    found = [link(i, j, LINK) for i, j in _chain(across + SPAN * (up > VERTICAL_REACH + EPSILON))]
    if not any(each.fault for each in found):
        worst = (link(*divmod(int(each.argmax()), len(models)), SPAN) for each in (across, up))
        found += dict.fromkeys(each for each in worst if each.fault)
    return tuple(found)


def _chain(apart: Floats) -> Iterator[tuple[int, int]]:
    """The pairs of the shortest tree that joins them all."""
    joined = np.arange(len(apart)) == 0
    while not joined.all():
        i, j = divmod(int(np.where(joined[:, None] & ~joined, apart, np.inf).argmin()), len(apart))
        joined[j] = True
        yield i, j


def _largest_group(linked: Flags) -> Flags:
    best = np.zeros(len(linked), dtype=bool)
    left = ~best
    while left.sum() > best.sum():
        group = linked[left.argmax()].copy()
        fresh = group
        while fresh.any():
            fresh = linked[fresh].any(axis=0) & ~group
            group |= fresh
        left &= ~group
        best = group if group.sum() > best.sum() else best
    return best


def _outliers(excess: Floats, body: Flags) -> list[np.intp]:
    """Few models whose removal ends every excess: the worst first, and those cut off from `body`."""
    broken = excess > EPSILON
    counts = broken.sum(axis=1)
    found = []
    while counts.any():
        worst = np.lexsort((np.arange(len(counts)), counts, ~body & (counts > 0)))[-1]
        found.append(worst)
        counts = np.maximum(counts - broken[worst], 0)
        counts[worst] = 0
    return sorted(found)


def _violation(unit: Unit, stragglers: list[np.intp], text: str, over: float) -> Violation:
    models = [unit.living[index] for index in stragglers]
    who = f"{model_label(unit, models[0])} is" if len(models) == 1 else f"{len(models)} models are"
    return Violation("03.03", f"Out of coherency: {who} {text}", tuple(model.id for model in models), over)
