"""From hits to casualties: who takes them, wounds, saves, and closing the ranks."""

from collections import Counter
from collections.abc import Iterable, Sequence
from functools import lru_cache

from msgspec import Struct
from msgspec.structs import replace

from geometry.distance import gaps
from rules.core.notation import dice_of
from rules.core.stored import Side, opponent
from rules.fantasy.dice import Roller
from rules.fantasy.formation import formation_violations, formed_like, ranks
from rules.fantasy.position import Model, Numbers, Position, Unit, Weapon

NO_ROLL = 7
SHIELDING = 5
"""The size of unit that hides its characters (F8 to F10)."""


class Blow(Struct, frozen=True):
    S: int
    wounds: int | str = 1
    piercing: int = 0
    no_save: bool = False


class Pool(Struct, frozen=True):
    """Models that take hits as one: a unit's rank and file, a machine's crew, or any other single model."""

    name: str
    models: tuple[Model, ...]
    """In the order that they are removed."""

    @property
    def each(self) -> int:
        return self.models[0].profile.W

    @property
    def lost(self) -> int:
        return self.models[0].wounds_lost

    def hurt(self, lost: int, wounds: int) -> int:
        """The wounds lost in all. A hit's wounds stay on one model, and none spills over (F10)."""
        return min(lost + min(wounds, self.each - lost % self.each), self.each * len(self.models))

    def spent(self, lost: int) -> bool:
        return lost >= self.each * len(self.models)


def blow_of(model: Model, weapon: Weapon) -> Blow:
    return Blow(weapon.S or model.profile.S, weapon.wounds, weapon.piercing, weapon.no_save)


def wound_need(numbers: Numbers, blow: Blow, model: Model) -> int:
    step = max(0, model.profile.T - blow.S + 2)
    return numbers.to_wound[step] if step < len(numbers.to_wound) and blow.S > 0 else NO_ROLL


def base_save(numbers: Numbers, model: Model) -> int:
    """Never better than 1+ (F18)."""
    worn = sum(getattr(numbers, piece.replace(" ", "_")) for piece in set(model.armour))
    return max(1, NO_ROLL - int(worn) - numbers.steed * model.mounted - model.save_bonus)


def save_need(numbers: Numbers, blow: Blow, model: Model) -> int:
    """1 saves without a roll."""
    if blow.no_save:
        return NO_ROLL
    return min(NO_ROLL, max(1, base_save(numbers, model) + max(0, blow.S - 3) + blow.piercing))


@lru_cache(maxsize=512)
def pools(unit: Unit) -> tuple[Pool, ...]:
    """The rank and file come first, where there are any."""
    found = []
    if troopers := unit.of_role("trooper"):
        order = _from_the_rear(unit) if unit.formation == "ranked" else troopers[::-1]
        found.append(Pool(unit.title, tuple(sorted(order, key=lambda model: -model.wounds_lost))))
    found += [Pool(m.name or unit.title, (m,)) for m in unit.living if m.role not in ("trooper", "crew")]
    if crew := unit.of_role("crew"):
        found.append(Pool(f"{unit.title} crew", tuple(sorted(crew, key=lambda m: m.wounds_lost))[::-1]))
    return tuple(found)


def _from_the_rear(unit: Unit) -> list[Model]:
    """Rank by rank, from each end in turn."""
    order = []
    for rank in reversed(ranks(unit)):
        left = list(rank)
        while left:
            order.append(left.pop(-1 if len(left) % 2 else 0))
    return [model for model in order if model.role == "trooper"]


def pool_of(unit: Unit, model: Model) -> int:
    return next(index for index, pool in enumerate(pools(unit)) if model in pool.models)


def shielded(unit: Unit) -> bool:
    """Whether its characters are safe from fire that rolls to hit (F8, F9, F10)."""
    had_troopers = bool(unit.of_role("trooper")) or unit.trooper_losses > 0
    return had_troopers and (len(unit.living) + unit.losses > SHIELDING or len(unit.living) >= SHIELDING)


def hits_spill(position: Position, unit: Unit) -> bool:
    """Whether hits reach its shielded characters once the rank and file have fallen (F11)."""
    return position.house_rules.excess_hits_reach_characters and shielded(unit)


def next_in_line(unit: Unit, lost: Sequence[int]) -> list[int]:
    """The pools that the next such hit may go to, once each has lost these wounds."""
    left = [index for index, pool in enumerate(pools(unit)) if not pool.spent(lost[index])]
    return [0] if 0 in left and unit.of_role("trooper") else left


def spread(numbers: Numbers, unit: Unit) -> Sequence[int | None]:
    """Where a hit on the unit goes, for each face of one fair die: a pool's number, or nowhere."""
    found = pools(unit)
    if shielded(unit):
        return [0 if unit.of_role("trooper") else None]
    roles = [pool.models[0].role for pool in found]
    if sorted(roles) == ["crew", "machine"]:
        return [roles.index("machine")] * 4 + [roles.index("crew")] * 2
    if len(found) == 2 and len(unit.bodies) == 1:
        mount = roles.index("monster")
        return [mount] * (numbers.rider_on - 1) + [1 - mount] * (7 - numbers.rider_on)
    return [0] if len(found) == 1 else [index for index, pool in enumerate(found) for _ in pool.models]


def allocated(numbers: Numbers, unit: Unit, hits: int, dice: Roller, side: Side) -> list[int | None]:
    faces, found = spread(numbers, unit), pools(unit)
    if len(faces) == 1:
        return [faces[0]] * hits
    bands: dict[int, list[int]] = {}
    for face, pool in enumerate(faces, 1):
        bands.setdefault(pool or 0, []).append(face)
    why = ", ".join(f"{b[0]}{f'-{b[-1]}' if b[1:] else ''} {found[pool].name}" for pool, b in bands.items())
    return [faces[face - 1] for face in dice.roll("who is hit", hits, side, why, len(faces))]


class Toll:
    """The wounds that one shot has dealt so far. Nobody is removed until it is over."""

    def __init__(self, position: Position, side: Side, dice: Roller) -> None:
        self.position, self.side, self.dice = position, side, dice
        self._lost: dict[tuple[str, int], int] = {}

    def lost(self, unit: Unit, pool: int) -> int:
        return self._lost.get((unit.id, pool), pools(unit)[pool].lost)

    def strike(self, unit: Unit, index: int, blow: Blow, hits: int) -> int:
        """Rolls to wound and to save. Returns how many models fell."""
        pool, numbers, dice = pools(unit)[index], self.position.numbers, self.dice
        model, before, dice.target = pool.models[0], self.lost(unit, index), unit.id
        why = f"S{blow.S} against {pool.name}, T{model.profile.T}"
        wounds = sum(dice.test("wound", hits, wound_need(numbers, blow, model), self.side, why))
        wounds -= sum(dice.test("save", wounds, save_need(numbers, blow, model), unit.side, pool.name))
        damage, lost = dice_of(blow.wounds if pool.each > 1 else 1), before
        faces = dice.roll("wounds", wounds * damage.count, self.side, f"{damage} each", damage.sides)
        for hit in range(wounds):
            lost = pool.hurt(lost, damage.plus + sum(faces[hit * damage.count : (hit + 1) * damage.count]))
        self._lost[unit.id, index] = lost
        return lost // pool.each - before // pool.each

    def share_hits(self, unit: Unit, blow: Blow, hits: int) -> None:
        """Hits on a unit as a whole. In a melee, half go to the other side."""
        if others := self.position.opponents(unit):
            split = shares(hits, self.side, self.dice)
            self._spread_hits(nearest_unit(others, unit.bodies), blow, split[opponent(unit.side)])
            hits = split[unit.side]
        self._spread_hits(unit, blow, hits)

    def _spread_hits(self, unit: Unit, blow: Blow, hits: int) -> None:
        if hits_spill(self.position, unit):
            for _ in range(hits):
                if (index := self.next_victim(unit)) is not None:
                    self.strike(unit, index, blow, 1)
            return
        victims = allocated(self.position.numbers, unit, hits, self.dice, self.side)
        for pool, count in Counter(victims).items():
            if pool is not None:
                self.strike(unit, pool, blow, count)

    def next_victim(self, unit: Unit) -> int | None:
        """Of one hit on the unit. Under F11: the rank and file while any stand, then any character."""
        if not hits_spill(self.position, unit):
            return allocated(self.position.numbers, unit, 1, self.dice, self.side)[0]
        left = next_in_line(unit, [self.lost(unit, index) for index in range(len(pools(unit)))])
        if len(left) < 2:
            return next(iter(left), None)
        why = ", ".join(f"{face} {pools(unit)[index].name}" for face, index in enumerate(left, 1))
        return left[self.dice.roll("who is hit", 1, self.side, why, len(left))[0] - 1]

    def counted(self) -> Position:
        """With the casualties removed."""
        position = self.position
        for (name, index), lost in self._lost.items():
            pool = pools(self.position.unit(name))[index]
            dead, rest = divmod(lost, pool.each)
            hurt = (replace(model, wounds_lost=rest) for model in pool.models[dead : dead + 1])
            fallen = (replace(model, destroyed=True) for model in pool.models[:dead])
            position = position.with_units(position.unit(name).with_models(*hurt, *fallen))
        struck = dict.fromkeys(name for name, _ in self._lost)
        return position.with_units(*(closed_up(self.position.unit(n), position.unit(n)) for n in struck))


def closed_up(before: Unit, after: Unit) -> Unit:
    """With its losses counted, and any gap in its ranks filled from the rear."""
    after = replace(
        after,
        losses=before.losses + len(before.living) - len(after.living),
        trooper_losses=before.trooper_losses + len(before.of_role("trooper")) - len(after.of_role("trooper")),
    )
    if (
        after.formation != "ranked"
        or after.losses == before.losses
        or not any(formation_violations(after, 0))
    ):
        return after
    return formed_like(after, before)


def shares(hits: int, side: Side, dice: Roller) -> dict[Side, int]:
    """Hits on a melee, halved between the sides. A die gives an odd one to the shooter's side on 1 to 3."""
    split = {side: hits // 2, opponent(side): hits // 2}
    if hits % 2:
        (face,) = dice.roll("odd hit", 1, side, "1-3 the shooter's side, 4-6 the enemy")
        split[side if face <= 3 else opponent(side)] += 1
    return split


def nearest_unit(units: Iterable[Unit], to: Sequence[Model]) -> Unit:
    bases = [model.footprint for model in to]
    return min(units, key=lambda unit: gaps(bases, [model.footprint for model in unit.bodies]).min())
