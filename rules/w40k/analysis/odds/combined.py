"""Combined fire: several units shoot one target in turn, each at the models that the others have left."""

from collections import defaultdict
from collections.abc import Callable, Sequence

from msgspec import Struct
from msgspec.structs import replace

from rules.w40k.abilities.in_force import wounds_of
from rules.w40k.analysis.odds.chances import NOTHING, Standing
from rules.w40k.analysis.odds.outcomes import Odds, after_pools, chosen_for, declared, summed_up
from rules.w40k.analysis.situation import Situation
from rules.w40k.rulings.attacks.allocation import Wounds
from rules.w40k.rulings.attacks.pools import Pool, Shot, pools_of
from rules.w40k.state.position import Position
from rules.w40k.state.units import Unit

Left = dict[Wounds, float]
"""The chance of each state of the target, with its wounds in the order of its `standing` models."""


class Volley(Struct, frozen=True):
    """One unit's shooting, with both units as the rules in force leave them."""

    unit: Unit
    target: Unit
    shots: tuple[Shot, ...] = ()
    seen: tuple[str, ...] = ()
    """The characters that its Precision weapons can pick."""
    refusal: str = ""


def volley_from_here(position: Position, unit: Unit, target: Unit) -> Volley:
    return volley_in(position, unit, target, Situation())


def volley_in(position: Position, unit: Unit, target: Unit, situation: Situation) -> Volley:
    chosen = chosen_for(position, unit, target, situation)
    shots, pools, refusal = declared(chosen, situation)
    seen = tuple(dict.fromkeys(model for pool in pools for model in pool.seen))
    return Volley(chosen.unit, chosen.target, tuple(shots), seen, refusal)


def combined(
    target: Unit, volleys: Sequence[Volley], progress: Callable[[float], object] = lambda _: None
) -> Odds:
    """In this order. Sight, range and rules' conditions are judged as the target starts."""
    left: Left = {tuple(wounds_of(target, model) for model in target.standing): 1.0}
    trials = []
    for index, volley in enumerate(volleys):
        progress(index / len(volleys))
        left, simulated = _after(volley, left)
        trials += simulated
    standing = Standing(target, target, melee=False)
    order = _places(target, standing)
    ended = {tuple(wounds[at] for at in order): chance for wounds, chance in left.items()}
    return summed_up(target, standing, ended, min(trials, default=0))


def _places(target: Unit, standing: Standing) -> list[int]:
    ids = [model.id for model in target.standing]
    return [ids.index(model.id) for model in standing.models]


def _without(target: Unit, slain: set[str]) -> Unit:
    return target.with_models(lambda model: replace(model, destroyed=True) if model.id in slain else model)


def _after(volley: Volley, before: Left) -> tuple[Left, list[int]]:
    """Blast counts the models that are left, and what a slain part conferred has ended (19.04)."""
    target, after, trials = volley.target, defaultdict[Wounds, float](float), []
    alike: dict[tuple[frozenset[int], tuple[Pool, ...]], Left] = {}
    for wounds, chance in before.items():
        if not any(wounds):
            after[wounds] = chance
            continue
        rest = _without(target, {m.id for m, has in zip(target.standing, wounds, strict=True) if not has})
        pools = tuple(pools_of(volley.unit, rest, volley.shots, lambda _: volley.seen))
        alike.setdefault((frozenset(model.part for model in rest.standing), pools), {})[wounds] = chance
    for (parts, pools), starts in alike.items():
        rest = _without(target, {model.id for model in target.standing if model.part not in parts})
        standing = Standing(volley.unit, rest, melee=False)
        order = _places(target, standing)
        # Each unit's attacks have their own re-roll and negated save, so none is spent.
        states = {(tuple(wounds[at] for at in order), NOTHING): p for wounds, p in starts.items()}
        ended, simulated = after_pools(standing, states, pools)
        trials += [simulated] * bool(simulated)
        for wounds, chance in ended.items():
            placed = dict(zip(order, wounds, strict=True))
            after[tuple(placed.get(at, 0) for at in range(len(target.standing)))] += chance
    return dict(after), trials
