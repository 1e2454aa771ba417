"""Whether a weapon may be aimed at a target on the table, and in what circumstances (04.02, 10, 17.03)."""

import math
from collections.abc import Iterable
from functools import cached_property
from itertools import compress
from typing import TypeVar

from msgspec.structs import replace

from geometry.distance import within
from geometry.shapes import EPSILON
from rules.core.pieces import Violation
from rules.w40k.abilities.attacks import (
    AttackEffects,
    Circumstances,
    Equipped,
    equipped_by,
    target_of,
    weapon_abilities,
    weapon_range,
)
from rules.w40k.abilities.in_force import (
    all_have,
    allows,
    distances_given,
    has_keyword,
    model_is,
)
from rules.w40k.abilities.printed import WeaponAbilities
from rules.w40k.rulings.attacks.modifiers import Amount
from rules.w40k.rulings.attacks.pools import (
    Shot,
    is_damaged,
)
from rules.w40k.rulings.attacks.weapons import (
    SMOKESCREEN,
    Manner,
    fires_freely,
    firing_deck,
    is_steady,
    lowest_indirect_hit,
    stood_still,
    weapon_refusal,
    with_distance,
)
from rules.w40k.rulings.ranges import ENGAGEMENT, distances, engaged, engaged_with, in_reach, unit_distance
from rules.w40k.rulings.sight.cover import cover, plunging_fire, screened, screening
from rules.w40k.rulings.sight.evidence import visibility
from rules.w40k.rulings.sight.visibility import lone_operative, sees, unit_visible
from rules.w40k.state.effects import Permission
from rules.w40k.state.position import Position
from rules.w40k.state.turn import Use
from rules.w40k.state.units import Model, Unit

T = TypeVar("T")
SNAP_REACH = 24.0
UNSEEN = "06.01"


class Aiming:
    """One unit's view of one target, in one manner of attack. Sight and cover are asked only when needed."""

    def __init__(
        self, position: Position, unit: Unit, target: Unit, manner: Manner, in_phase: bool = True
    ) -> None:
        self._in_phase = in_phase and manner != "snap"
        """It is shooting in its own Shooting phase, which some rules ask (07.02.01)."""
        self.position, self.unit, self.target, self.manner = position, unit, target, manner
        self._aimed = target_of(target)
        self._own = {model.id for model in unit.living}
        self._locked = engaged(unit, target)
        self._hurtable = bool(target.standing)
        self._open_while_engaged = self._in_phase and has_keyword(target, "Monster", "Vehicle")  # 17.03

    def _by_model(self, values: Iterable[T]) -> dict[str, T]:
        return dict(zip((model.id for model in self.unit.living), values, strict=True))

    @cached_property
    def _gaps(self) -> dict[str, float]:
        return self._by_model(distances(self.unit.living, self.target.living).min(axis=1).tolist())

    @cached_property
    def _in_melee(self) -> dict[str, bool]:
        return self._by_model(map(any, in_reach(self.unit.living, self.target.living, ENGAGEMENT)))

    @cached_property
    def _target_engaged(self) -> bool:
        return self._locked or bool(engaged_with(self.position, self.target))

    @cached_property
    def _sight(self) -> dict[str, list[bool]]:
        return self._by_model(sees(self.position, self.unit, self.target).tolist())

    @cached_property
    def _cover(self) -> dict[str, bool]:
        position, unit, target = self.position, self.unit, self.target
        smoke = (each for each in position.on_table(target.side) if all_have(each, SMOKESCREEN))
        screens = (*smoke, *screening(position, unit, target))
        sources = [cover(position, unit, target), *(screened(position, unit, target, e) for e in screens)]
        return self._by_model(map(any, zip(*sources, strict=True)))

    @cached_property
    def _closest(self) -> bool:
        """Whether no nearer enemy is one that it could shoot."""
        position, unit, inches = self.position, self.unit, unit_distance(self.unit, self.target) - EPSILON
        nearer = (each for each in position.enemies(unit) if unit_distance(unit, each) < inches)
        guns = [(model, i) for model in unit.living for i, each in enumerate(model.weapons) if not each.melee]
        aimings = (Aiming(position, unit, each, self.manner, self._in_phase) for each in nearer)
        return all(aiming.refusal(*gun) for aiming in aimings for gun in guns)

    @cached_property
    def _lowest_indirect_hit(self) -> int:
        spotters = self.position.on_table(self.unit.side)
        spotted = (unit_visible(self.position, each, self.target) for each in spotters)
        return lowest_indirect_hit(stood_still(self.unit) and any(spotted))

    def firer(self, model: Model) -> Model:
        """The model that attacks with this one's weapons: itself, or for a passenger, the transport."""
        if model.id in self._own:
            return model
        deck = firing_deck(self.unit)
        return deck[0] if deck else self.unit.living[0]

    def refusal(self, model: Model, index: int) -> Violation | None:
        """Why that weapon of that model cannot be aimed at the target."""
        weapon = model.weapons[index]
        found = weapon_refusal(self.unit, model, index, self._aimed, self.manner)
        if not (found or self._hurtable):
            found = "05.04.04", f"has nothing to attack: {self.target.title} is already destroyed"
        elif not found and weapon.melee:
            found = self._melee_refusal(model)
        elif not found:
            firer, equipped = self.firer(model), equipped_by(self.unit, model, weapon)
            has = weapon_abilities(equipped, self._aimed)
            found = self._type_refusal(firer, equipped, has) or self._reach_refusal(firer, equipped, has)
        return Violation(found[0], f"{weapon.name} {found[1]}", (model.id,)) if found else None

    def _melee_refusal(self, model: Model) -> tuple[str, str] | None:
        firer = self.firer(model)
        further = (within(self._gaps[firer.id], n) for n in distances_given(self.unit, "strike", firer))
        if not self._locked or not (self._in_melee[firer.id] or any(further)):
            return "04.02", f"is on a model that is not engaged with {self.target.title}"
        if has_keyword(self.target, "Aircraft") and not model_is(self.unit, model, "Fly"):
            return "23.04", "is on a model that cannot fly, so it cannot strike an aircraft"
        if has_keyword(self.unit, "Aircraft") and not has_keyword(self.target, "Fly"):
            return "23.04", "is on an aircraft, which strikes only units that can fly"
        return None

    def _type_refusal(self, firer: Model, equipped: Equipped, has: WeaponAbilities) -> tuple[str, str] | None:
        close = self.manner == "close-quarters"
        if close and not fires_freely(self.unit, firer):
            if not has.close_quarters:
                return "10.06", "is not a Close-quarters weapon, and the unit is engaged"
            if not self._locked:
                return "10.06", "can fire only at a unit that its own is engaged with"
        if self._target_engaged:
            shootable = self._open_while_engaged or (close and self._locked)
            if not shootable and not self._allowed("shoot_at_engaged", firer, equipped):
                return "04.02", f"cannot fire at {self.target.title}, which is engaged"
            if has.blast and not self._shoots_into_its_fight(firer, equipped):
                return "24.05", f"is a Blast weapon, and {self.target.title} is engaged"
        if self.manner == "snap" and not within(unit_distance(self.unit, self.target), SNAP_REACH):
            return "15.09", f'cannot snap fire at a unit more than {SNAP_REACH:g}" away'
        return None

    def _shoots_into_its_fight(self, firer: Model, equipped: Equipped) -> bool:
        alone = [each.id for each in engaged_with(self.position, self.target)] == [self.unit.id]
        return alone and self._allowed("shoot_into_combat", firer, equipped)

    def _allowed(self, permission: Permission, firer: Model, equipped: Equipped) -> bool:
        where = Circumstances(inches=math.ceil(self._gaps[firer.id] - EPSILON), snap=self.manner == "snap")
        return any(AttackEffects(equipped, self._aimed, where).of("allow", permission))

    def _reach_refusal(
        self, firer: Model, equipped: Equipped, has: WeaponAbilities
    ) -> tuple[str, str] | None:
        reach, gap = weapon_range(equipped, self._aimed), self._gaps[firer.id]
        if not within(gap, reach):
            return "04.02", f'reaches {reach:g}", and {self.target.title} is {gap:.1f}" away'
        if (limit := self._aimed.within) and not within(gap, limit):
            return "04.02", f'is {gap:.1f}" from {self.target.title}, which can be shot only within {limit}"'
        if self.manner == "indirect" and has.indirect:
            lone = None if allows(self.unit, "ignore_lone_operative") else lone_operative(self.target)
            if lone is not None and not within(gap, lone):
                return "24.24", f'cannot fire indirectly at a Lone Operative more than {lone:g}" away'
        elif not any(self._sight[firer.id]):
            return UNSEEN, f"is on a model that cannot see {self.target.title}"
        return None

    def nearest_refusal(self, weapons: Iterable[tuple[Model, int]]) -> Violation:
        """Why none of these can attack, told of the longest-ranged weapon on the nearest model."""
        model, index = max(
            weapons,
            key=lambda each: (
                each[1] not in each[0].spent,
                each[0].weapons[each[1]].inches - self._gaps[self.firer(each[0]).id],
            ),
        )
        refusal = self.refusal(model, index)
        assert refusal is not None
        if refusal.rule != UNSEEN:
            return refusal
        firer, living = self.firer(model), self.target.living
        nearest = living[int(distances([firer], living).argmin())]
        why = visibility(self.position, self.unit, firer, self.target, nearest, None)
        return Violation(why.rule, f"{self.target.title} is not visible: {why.reason}", refusal.models)

    def characters_seen(self, bearers: Iterable[Model]) -> tuple[str, ...]:
        """The target's characters that are visible to one of these models, for Precision (24.28)."""
        rows = (self._sight[self.firer(model).id] for model in bearers)
        seen = compress(self.target.living, map(any, zip(*rows, strict=True)))
        return tuple(model.id for model in seen if model_is(self.target, model, "Character"))

    def shot(self, model: Model, index: int, share: Amount | None = None) -> Shot:
        equipped = equipped_by(self.unit, model, model.weapons[index])
        return Shot(model, index, equipped, self._circumstances(model, equipped), share)

    def _circumstances(self, model: Model, equipped: Equipped) -> Circumstances:
        unit, weapon, firer = self.unit, equipped.weapon, self.firer(model)
        done, damaged = unit.activity, is_damaged(unit, firer)
        if weapon.melee:
            epic = Use("Epic Challenge", unit.side, unit.id, model.id) in self.position.turn.stratagems
            return Circumstances(charged=done.charged, damaged=damaged, epic=epic)
        gap, close, snap = self._gaps[firer.id], self.manner == "close-quarters", self.manner == "snap"
        where = Circumstances(half_range=within(gap, weapon_range(equipped, self._aimed) / 2), snap=snap)
        where = with_distance(where, equipped, self._aimed, gap, lambda: self._closest)
        has = weapon_abilities(equipped, self._aimed, where)
        indirect = self._lowest_indirect_hit if self.manner == "indirect" and has.indirect else 0
        point_blank = has.close_quarters and self._locked
        aimed = not (snap or has.torrent)
        return replace(
            where,
            cover=aimed and not (indirect or has.ignores_cover) and self._cover[firer.id],
            plunging=aimed and plunging_fire(self.position, unit, firer, self.target),
            steady=self._in_phase and not close and is_steady(unit),
            charged=done.charged,
            damaged=damaged,
            firing_engaged=close and fires_freely(unit, firer) and not point_blank,
            target_engaged=self._open_while_engaged and self._target_engaged and not point_blank,
            indirect=indirect,
            unseen=bool(indirect) and not any(self._sight[firer.id]),
        )
