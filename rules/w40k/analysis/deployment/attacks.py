"""The weapons that an enemy unit brings to bear by one approach, and in what circumstances."""

from collections.abc import Iterable
from functools import lru_cache

from msgspec import Struct
from msgspec.structs import replace

from rules.core.terrain import Terrain
from rules.w40k.abilities.attacks import equipped_by, weapon_abilities
from rules.w40k.analysis.deployment.approaches import Approach
from rules.w40k.analysis.situation import Situation, Spend
from rules.w40k.rulings.attacks.pools import Shot
from rules.w40k.rulings.attacks.weapons import fires_freely, lowest_indirect_hit, stood_still, supposed_shots
from rules.w40k.rulings.sight.cover import cover
from rules.w40k.rulings.sight.visibility import party
from rules.w40k.state.position import Position
from rules.w40k.state.units import Model, Unit


class Attack(Struct, frozen=True, cache_hash=True):
    """An approach, with what the rest of the table decides about it."""

    approach: Approach
    cover: bool
    spotted: bool
    """A unit of its army can see the target (10.07)."""

    @property
    def fights(self) -> float:
        return 1.0 if self.approach.locked else self.approach.charge

    def situation(self, fight: bool, using: tuple[Spend, ...] = ()) -> Situation:
        return Situation(fight, True, self.approach.inches or 0.0, self.cover, using=using, hopeful=True)

    def phases(self) -> list[bool]:
        """False for its shooting, and True for its fight."""
        return [False] * (self.approach.inches is not None) + [True] * bool(self.fights)

    def essence(self, fight: bool) -> "Attack":
        """Without what makes no difference to that phase, so that like ones share their answers."""
        inches = None if fight else self.approach.inches
        return replace(self, approach=replace(self.approach, inches=inches, charge=0.0, seen=(), spends=()))

    def shots(self, unit: Unit, target: Unit, fight: bool) -> list[Shot]:
        near = self.approach
        if fight:
            blows = supposed_shots(unit, target, None)
            return [replace(each, where=replace(each.where, charged=not near.locked)) for each in blows]
        if near.locked:
            unit = unit.with_models(lambda model: _at_close_quarters(unit, model))
        found = supposed_shots(unit, target, near.inches, cover=self.cover, lent=near.way.lenders)
        if not near.indirect:
            return found
        least = lowest_indirect_hit(self.spotted and (near.way.last in (None, "deploy") or stood_still(unit)))
        lobbed = (each for each in found if weapon_abilities(each.equipped).indirect)
        return [replace(each, where=replace(each.where, indirect=least, cover=False)) for each in lobbed]


def _at_close_quarters(unit: Unit, model: Model) -> Model:
    """With the guns that it cannot fire at an engaged target marked as spent (10.06, 24.05)."""
    has = (weapon_abilities(equipped_by(unit, model, weapon)) for weapon in model.weapons)
    free = fires_freely(unit, model)
    barred = (index for index, each in enumerate(has) if each.blast or not (free or each.close_quarters))
    return replace(model, spent=(*model.spent, *barred))


def attacks_of(position: Position, found: Iterable[Approach], spotted: bool) -> list[Attack]:
    """An enemy that chooses its spot is taken to deny all cover but that of an area."""

    def covered(near: Approach) -> bool:
        unit, fixed = near.way.unit, near.way.move is None
        if near.inches is None or near.locked:
            return False
        if fixed or (unit.on_table and "deploy" not in near.way.kinds and not _can_move(unit)):
            return _has_cover(position.terrain, unit, near.target)
        return all(party(position.terrain, near.target).sheltered)

    return [Attack(each, covered(each), spotted) for each in found]


@lru_cache(maxsize=512)
def _has_cover(terrain: Terrain, unit: Unit, target: Unit) -> bool:
    return all(cover(Position(terrain, (unit, target)), unit, target))


def _can_move(unit: Unit) -> bool:
    return any(model.profile.M for model in unit.living)
