"""Which model takes each wound: allocation groups and their order (05.03, 05.04), and mortal wounds (06.02).

Everything here works on a unit's `Body`s and a tuple of their wounds left, so that the exact odds can
follow the same choices through every outcome.
"""

import math
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from functools import lru_cache

from msgspec import Struct
from msgspec.structs import replace

from rules.core.notation import Dice, dice_of
from rules.w40k.abilities.in_force import (
    ability_numbers,
    copies_of,
    invulnerable_against,
    model_is,
    profile_of,
    wounds_of,
)
from rules.w40k.abilities.printed import CoreAbility
from rules.w40k.rulings.coherency import coherent
from rules.w40k.state.units import Model, Unit

Wounds = tuple[int, ...]
MOST_TRIED = 6


class Body(Struct, frozen=True):
    """A living model, as attacks see it."""

    group: int
    character: bool
    W: int
    Sv: int
    InSv: int | None
    part: int = 0
    feels_no_pain: tuple[CoreAbility, ...] = ()

    def feel_no_pain(self, mortal: bool = False, psychic: bool = False) -> int | None:
        """The best that works against such a wound (24.02, 24.12)."""
        return _best_roll(
            each.number
            for each in self.feels_no_pain
            if not (each.mortal or each.psychic) or (each.mortal and mortal) or (each.psychic and psychic)
        )


def _best_roll(needs: Iterable[int | None]) -> int | None:
    return min((max(2, need) for need in needs if need and need <= 6), default=None)


class Defence(Struct, frozen=True):
    """A unit's living models, in the order that its owner would rather lose them."""

    models: tuple[Model, ...]
    bodies: tuple[Body, ...]
    wounds: Wounds


def _expendable_first(unit: Unit) -> list[Model]:
    """Rank and file go before special weapons, and the outermost first, which keeps the unit together."""
    living = unit.standing
    kits = Counter((model.profile, model.weapons) for model in living)
    middle = [sum(model.at[axis] for model in living) / len(living) for axis in (0, 1)] if living else []
    return sorted(
        living,
        key=lambda model: (
            model_is(unit, model, "Character"),
            unit.part_role(model) != "bodyguard",
            -kits[model.profile, model.weapons],
            -math.dist(model.at, middle),
        ),
    )


@lru_cache(maxsize=2048)
def defence_of(unit: Unit, melee: bool = False) -> Defence:
    models = _expendable_first(unit)
    groups: dict[object, int] = {}
    bodies = []
    for model in models:
        profile, character = profile_of(unit, model), model_is(unit, model, "Character")
        limited = profile.InSv_melee if melee else profile.InSv_ranged
        granted = ability_numbers(unit, model, "Invulnerable Save")
        invulnerable = _best_roll(
            (profile.InSv, limited, *granted, *invulnerable_against(unit, model, melee))
        )
        alike = model.id if character else (profile.W, profile.Sv, invulnerable)
        group = groups.setdefault(alike, len(groups))
        feel_no_pain = copies_of(unit, model, "Feel No Pain")
        bodies.append(Body(group, character, profile.W, profile.Sv, invulnerable, model.part, feel_no_pain))
    return Defence(tuple(models), tuple(bodies), tuple(wounds_of(unit, model) for model in models))


def under_fire(unit: Unit) -> Unit:
    """The unit as attacks on it begin: what its parts confer lasts until those attacks end (19.04)."""
    shared = len(unit.parts) > 1 and any(part.rules for part in unit.parts)
    if unit.under_fire or not (shared or any(effect.source is not None for effect in unit.effects)):
        return unit
    return replace(unit, under_fire=tuple(sorted({model.part for model in unit.standing})))


def tiers(bodies: Sequence[Body], wounds: Wounds) -> dict[int, int]:
    """Each living group's tier. An order is legal when its tiers never fall (05.03)."""
    found: dict[int, int] = {}
    for body, left in zip(bodies, wounds, strict=True):
        if left:
            tier = 2 * body.character + (left >= body.W)
            found[body.group] = min(tier, found.get(body.group, tier))
    return found


def group_order(bodies: Sequence[Body], wounds: Wounds) -> tuple[int, ...]:
    """The defender's default order."""
    tier = tiers(bodies, wounds)
    return tuple(sorted(tier, key=lambda group: (tier[group], group)))


def precision_pick(bodies: Sequence[Body], wounds: Wounds, seen: Collection[int]) -> int | None:
    """The attacker's default for Precision: of the `seen` bodies, the character nearest death (24.28)."""
    characters = [index for index in sorted(seen) if bodies[index].character and wounds[index]]
    return min(characters, key=wounds.__getitem__, default=None)


def next_struck(bodies: Sequence[Body], wounds: Wounds, order: Sequence[int]) -> int | None:
    """The body that the next attack is allocated to: in the current group, a wounded one if any is."""
    for group in order:
        alive = [index for index, body in enumerate(bodies) if body.group == group and wounds[index]]
        if alive:
            return next((index for index in alive if wounds[index] < bodies[index].W), alive[0])
    return None


def next_mortal(bodies: Sequence[Body], wounds: Wounds, picked: int | None = None) -> int | None:
    """The body that takes the next mortal wound. One `picked` by Precision comes first (24.28.01)."""
    if picked is not None and wounds[picked]:
        return picked
    alive = (index for index, left in enumerate(wounds) if left)
    return min(alive, key=lambda i: (bodies[i].character, wounds[i] >= bodies[i].W), default=None)


def free_choice(defence: Defence, wounds: list[int], struck: int, mortal: bool) -> list[int]:
    """The bodies that the defender could pick in place of the default."""
    like = defence.bodies[struck]
    return [
        index
        for index, body in enumerate(defence.bodies)
        if wounds[index]
        and (body.character == like.character if mortal else body.group == like.group)
        and (wounds[index] < body.W) == (wounds[struck] < like.W)
    ]


def least_missed(unit: Unit, defence: Defence, wounds: list[int], choices: list[int]) -> int:
    """The defender's default among a free choice: the first whose loss leaves the unit in coherency."""
    first = choices[0]
    if len(choices) > 1:
        for index in choices[:MOST_TRIED]:
            rest = tuple(model for i, model in enumerate(defence.models) if wounds[i] and i != index)
            if defence.bodies[index] == defence.bodies[first] and coherent(replace(unit, models=rest)):
                return index
    return first


def deadly_demise(unit: Unit, model: Model) -> Dice | None:
    """How many mortal wounds the model's Deadly Demise deals."""
    amounts = (each.amount or dice_of(1) for each in copies_of(unit, model, "Deadly Demise"))
    return max(amounts, key=lambda amount: amount.mean, default=None)
