"""Declaring weapons and targets (04.01, 04.02): checking a declaration, and making sensible ones."""

import math
from collections import Counter
from collections.abc import Iterable, Iterator
from functools import cached_property

from msgspec import Struct
from msgspec.structs import replace

from geometry.distance import within
from rules.core.notation import Dice
from rules.core.pieces import Violation, merged
from rules.core.stored import InputError, Stored
from rules.w40k.abilities.attacks import Equipped, equipped_by, target_of, weapon_abilities, weapon_range
from rules.w40k.abilities.printed import WeaponAbilities
from rules.w40k.rulings.attacks.aiming import Aiming
from rules.w40k.rulings.attacks.modifiers import Amount, attacks_characteristic
from rules.w40k.rulings.attacks.pools import (
    Estimate,
    Pool,
    Shot,
    estimate,
    estimate_of,
    is_big,
    pools_of,
    shot_wounds,
)
from rules.w40k.rulings.attacks.weapons import (
    MANNER_RULES,
    Manner,
    Occasion,
    best_selection,
    firing_deck,
    lenders,
    manners,
    rated,
)
from rules.w40k.rulings.ranges import engaged, may_be_within, unit_distance
from rules.w40k.rulings.sight.visibility import unit_visible
from rules.w40k.rulings.wording import model_label
from rules.w40k.state.position import Position, passengers
from rules.w40k.state.units import Count, Model, Unit, Weapon


class Aim(Stored, frozen=True):
    """One weapon, by its place among its model's, and its target."""

    model: str
    weapon: Count
    target: str
    attacks: Count = 0
    """For a melee weapon split between targets, how many go at this one. 0 is all that are left."""


class Declaration(Stored, frozen=True):
    manner: Manner
    aims: tuple[Aim, ...] = ()

    @property
    def targets(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(aim.target for aim in self.aims))


class Wielded(Stored, frozen=True):
    """A weapon that has been selected, with its share of its A if that is split between targets."""

    model: str
    weapon: Count
    share: Amount | None = None


class Unaimed(Stored, frozen=True):
    """Selected weapons whose target has stopped being eligible (04.03.03)."""

    manner: Manner
    weapons: tuple[Wielded, ...]


class Offer(Struct, frozen=True):
    """Everything that can attack one target, or why nothing can."""

    target: Unit
    manner: Manner
    shots: tuple[Shot, ...]
    estimate: Estimate
    violations: tuple[Violation, ...] = ()


def _aims(target: Unit, shots: Iterable[Shot]) -> Iterator[Aim]:
    return (Aim(shot.model.id, shot.index, target.id) for shot in shots)


class Attacker:
    """A unit that is about to attack, with all its weapons or `only` with some."""

    def __init__(
        self,
        position: Position,
        unit: Unit,
        occasion: Occasion,
        only: Unaimed | None = None,
        in_phase: bool = True,
    ) -> None:
        self.position, self.unit, self.occasion, self.only = position, unit, occasion, only
        self.manners = (only.manner,) if only else manners(position, unit, occasion)
        self._shares = {(each.model, each.weapon): each.share for each in only.weapons} if only else {}
        self._in_phase = in_phase
        self.lenders = lenders(position, unit) if occasion == "shoot" and in_phase else []
        self._aimings: dict[tuple[str, Manner], Aiming] = {}
        self._offers: dict[str, Offer] = {}

    @cached_property
    def weapons(self) -> list[tuple[Model, int]]:
        """Those of the right kind, on its own models and then on passengers."""
        melee, models = self.occasion == "fight", (*self.unit.living, *self.lenders)
        every = ((m, index) for m in models for index, each in enumerate(m.weapons) if each.melee == melee)
        return [(m, index) for m, index in every if not self.only or (m.id, index) in self._shares]

    def aiming(self, target: Unit, manner: Manner) -> Aiming:
        if (key := (target.id, manner)) not in self._aimings:
            self._aimings[key] = Aiming(self.position, self.unit, target, manner, self._in_phase)
        return self._aimings[key]

    @cached_property
    def _carried(self) -> set[Equipped]:
        return {equipped_by(self.unit, model, model.weapons[index]) for model, index in self.weapons}

    def _hopeful(self, target: Unit, manner: Manner) -> bool:
        """Rules out most targets without asking about each weapon."""
        if manner == "fight":
            return engaged(self.unit, target)
        longest = max((weapon_range(equipped, target_of(target)) for equipped in self._carried), default=-1.0)
        return (
            may_be_within(self.unit, target, longest)
            and within(unit_distance(self.unit, target), longest)
            and (manner == "indirect" or unit_visible(self.position, self.unit, target))
        )

    def can_attack(self, target: Unit) -> bool:
        aimings = (self.aiming(target, manner) for manner in self.manners if self._hopeful(target, manner))
        return any(aiming.refusal(*weapon) is None for aiming in aimings for weapon in self.weapons)

    def can_attack_any(self) -> bool:
        if not (self.unit.on_table and self.weapons):
            return False
        here, enemies = self.unit.living[0].at, self.position.enemies(self.unit)
        return any(map(self.can_attack, sorted(enemies, key=lambda u: math.dist(u.living[0].at, here))))

    def legal_shots(self, target: Unit, manner: Manner, overriding: bool = False) -> list[Shot]:
        if not (overriding or self._hopeful(target, manner)):
            return []
        aiming = self.aiming(target, manner)
        able = (weapon for weapon in self.weapons if overriding or aiming.refusal(*weapon) is None)
        return [aiming.shot(model, index, self._shares.get((model.id, index))) for model, index in able]

    def offer_in(self, target: Unit, manner: Manner, overriding: bool = False) -> Offer:
        candidates = (rated(self.unit, target, shot) for shot in self.legal_shots(target, manner, overriding))
        shots = best_selection(self.unit, candidates, self.lenders, manner == "close-quarters")
        return Offer(target, manner, tuple(shots), estimate(target, shots))

    def offer(self, target: Unit) -> Offer:
        if target.id not in self._offers:
            offers = (self.offer_in(target, manner) for manner in self.manners)
            best = max(offers, key=lambda offer: (bool(offer.shots), offer.estimate.wounds))
            self._offers[target.id] = replace(best, violations=() if best.shots else (self._why_not(target),))
        return self._offers[target.id]

    def _why_not(self, target: Unit) -> Violation:
        """The refusal of the weapon that comes nearest to being allowed."""
        if not self.weapons:
            kind = "melee" if self.occasion == "fight" else "ranged"
            return Violation("04.01.01", f"{self.unit.title} has no {kind} weapon")
        return self.aiming(target, self.manners[-1]).nearest_refusal(self.weapons)

    def offers(self) -> list[Offer]:
        """One for each enemy unit on the table, the best first."""
        offers = map(self.offer, self.position.enemies(self.unit))
        return sorted(offers, key=lambda each: (not each.shots, -each.estimate.points, -each.estimate.wounds))

    def at(self, target: Unit) -> Declaration:
        """Everything that can, at this target. In a fight, models that cannot reach it strike what they can.

        Where nothing can, it is all the unit's weapons, for a player who overrides the refusal.
        """
        offer = self.offer(target)
        if not offer.shots:
            offer = self.offer_in(target, self.manners[0], overriding=True)
        aims = list(_aims(target, offer.shots))
        if self.occasion == "fight":
            for other in self.offers():
                busy = {aim.model for aim in aims}
                aims += _aims(other.target, (shot for shot in other.shots if shot.model.id not in busy))
        return Declaration(offer.manner, tuple(aims))

    def spread(self) -> tuple[Declaration, Estimate]:
        """Each weapon at the target where it adds most, the heaviest first, so that little is wasted."""
        offers = [offer for offer in self.offers() if offer.shots]
        manner = offers[0].manner if offers else self.manners[0]
        options: dict[tuple[str, int], list[tuple[Unit, Shot, float]]] = {}
        candidates: dict[tuple[str, int], tuple[Shot, float]] = {}
        for offer in offers:
            for shot in self.legal_shots(offer.target, manner):
                key, wounds = (shot.model.id, shot.index), shot_wounds(offer.target, shot)
                options.setdefault(key, []).append((offer.target, shot, wounds))
                worth = rated(self.unit, offer.target, shot)
                candidates[key] = max(worth, candidates.get(key, worth), key=lambda each: each[1])
        selected = best_selection(self.unit, candidates.values(), self.lenders, manner == "close-quarters")
        keys = [(shot.model.id, shot.index) for shot in selected]
        dealt = {offer.target.id: 0.0 for offer in offers}

        def gain(option: tuple[Unit, Shot, float]) -> tuple[float, float]:
            target, _, wounds = option
            before, after = (estimate_of(target, [dealt[target.id], more]) for more in (0.0, wounds))
            return after.points - before.points, after.wounds - before.wounds

        aimed = {}
        for key in sorted(keys, key=lambda key: -candidates[key][1]):
            target, _, wounds = max(options[key], key=gain)
            dealt[target.id] += wounds
            aimed[key] = Aim(*key, target.id)
        totals = [estimate_of(offer.target, [dealt[offer.target.id]]) for offer in offers]
        total = Estimate(sum(each.wounds for each in totals), sum(each.points for each in totals))
        return Declaration(manner, tuple(aimed[key] for key in keys)), total

    @cached_property
    def _bearers(self) -> dict[str, Model]:
        aboard = (model for unit in passengers(self.position, self.unit) for model in unit.living)
        return {model.id: model for model in (*self.unit.living, *aboard)}

    def resolved(self, aim: Aim) -> tuple[Model, Unit]:
        """The aim's model and target. Raises InputError where no override could give it a meaning."""
        model = self._bearers.get(aim.model)
        if model is None:
            raise InputError(f'{self.unit.title} has no living model "{aim.model}"')
        if not 0 <= aim.weapon < len(model.weapons):
            raise InputError(f'The model "{aim.model}" has no weapon number {aim.weapon}')
        target = next((unit for unit in self.position.enemies(self.unit) if unit.id == aim.target), None)
        if target is None:
            raise InputError(f'"{aim.target}" is not an enemy unit on the table')
        return model, target

    def name_of(self, model: Model) -> str:
        units = (self.unit, *passengers(self.position, self.unit))
        return model_label(next(unit for unit in units if model in unit.models), model)

    def clash(self, one: Aim, other: Aim, manner: Manner) -> bool:
        """Whether these are two weapons that their model cannot use together."""
        if one.model != other.model:
            return False
        model = self._bearers[one.model]
        aims = [replace(aim, attacks=0) for aim in (one, other)]
        return any(self._selection_violations(model, aims, manner, lent=model in self.lenders))

    def _abilities(self, model: Model, weapon: Weapon) -> WeaponAbilities:
        return weapon_abilities(equipped_by(self.unit, model, weapon))

    def attacks(self, aim: Aim) -> Amount:
        """All that the weapon has to share out."""
        if share := self._shares.get((aim.model, aim.weapon)):
            return share
        model, target = self.resolved(aim)
        shot = self.aiming(target, self.manners[0]).shot(model, aim.weapon)
        return attacks_characteristic(shot.equipped, target_of(target), shot.where)

    def shots(self, declaration: Declaration) -> dict[str, list[Shot]]:
        """By target, in the declared order."""
        given: Counter[tuple[str, int]] = Counter()
        for aim in declaration.aims:
            given[aim.model, aim.weapon] += aim.attacks
        copies = Counter((aim.model, aim.weapon) for aim in declaration.aims)
        found: dict[str, list[Shot]] = {}
        for aim in declaration.aims:
            model, target = self.resolved(aim)
            share = self._shares.get((aim.model, aim.weapon))
            if copies[aim.model, aim.weapon] > 1:
                rest = self.attacks(aim).less(given[aim.model, aim.weapon])
                share = Amount(Dice(0, 6, aim.attacks)) if aim.attacks else rest
            shot = self.aiming(target, declaration.manner).shot(model, aim.weapon, share)
            found.setdefault(target.id, []).append(shot)
        return found

    def pools(self, target: Unit, manner: Manner, shots: Iterable[Shot]) -> list[Pool]:
        return pools_of(self.unit, target, shots, self.aiming(target, manner).characters_seen)

    def violations(self, declaration: Declaration) -> list[Violation]:
        manner = declaration.manner
        found: list[Violation] = []
        if manner not in self.manners:
            text = f"{self.unit.title} cannot use {manner} attacks now"
            found.append(Violation(MANNER_RULES[manner], text))
        if manner == "snap" and len(declaration.targets) > 1:
            found.append(Violation("15.09", "Snap shooting has one target"))
        by_model: dict[str, list[Aim]] = {}
        for aim in declaration.aims:
            model, target = self.resolved(aim)
            by_model.setdefault(aim.model, []).append(aim)
            if refusal := self.aiming(target, manner).refusal(model, aim.weapon):
                found.append(refusal)
            if self.only and (aim.model, aim.weapon) not in self._shares:
                found.append(Violation("04.03.03", "Only weapons that lost their target choose again"))
        own = {model.id for model in self.unit.living}
        for model_id, aims in by_model.items():
            broken = self._selection_violations(self._bearers[model_id], aims, manner, model_id not in own)
            found += (Violation(rule, text, (model_id,)) for rule, text in broken)
        deck = firing_deck(self.unit)
        if deck and len(by_model.keys() - own) > deck[1]:
            found.append(Violation("24.14", f"At most {deck[1]} passengers may fire from the Firing Deck"))
        if self.occasion == "fight":
            found += self._idle(by_model)
        return merged(found)

    def _selection_violations(
        self, model: Model, aims: list[Aim], manner: Manner, lent: bool
    ) -> Iterator[tuple[str, str]]:
        copies = Counter(aim.weapon for aim in aims)
        weapons = [model.weapons[index] for index in copies]
        has = [self._abilities(model, weapon) for weapon in weapons]
        if any(count > 1 for count in Counter(w.choice for w in weapons if w.choice).values()):
            yield "04.01.03", "A weapon uses only one of its profiles"
        if lent and model not in self.lenders:
            yield "24.14", "That passenger cannot fire from the transport now"
        if lent and len(weapons) > 1:
            yield "24.14", "Each passenger lends only one weapon"
        if manner == "fight":
            if sum(not each.extra_attacks for each in has) > 1:
                yield "04.01", "A model fights with one melee weapon, besides any with Extra Attacks"
            for index in copies:
                yield from self._split_violations(model, [aim for aim in aims if aim.weapon == index])
            return
        if max(copies.values()) > 1 or any(aim.attacks for aim in aims):
            yield "04.02", "A ranged weapon fires all its attacks at one target"
        mixed = len({each.close_quarters for each in has}) > 1
        if mixed and manner != "close-quarters" and not is_big(self.unit, model):
            yield "24.07", "A model fires either its Close-quarters weapons or its others"

    def _split_violations(self, model: Model, aims: list[Aim]) -> Iterator[tuple[str, str]]:
        whole = self.attacks(aims[0])
        least = whole.least
        given, open_ended = sum(aim.attacks for aim in aims), sum(not aim.attacks for aim in aims)
        fits = open_ended == 1 and given < least if open_ended else given == least and not whole.dice.count
        if (given or len(aims) > 1) and not fits:
            name = model.weapons[aims[0].weapon].name
            yield "04.03.02", f"{name} has {whole} attacks to share out, at least one for each target"

    def _idle(self, by_model: dict[str, list[Aim]]) -> Iterator[Violation]:
        """Fighting is compulsory: one weapon for each model that can, and all with Extra Attacks (24.11)."""
        near = [enemy for enemy in self.position.enemies(self.unit) if self.offer(enemy).shots]
        for model, index in self.weapons:
            weapon = model.weapons[index]
            used = [model.weapons[aim.weapon] for aim in by_model.get(model.id, ())]
            busy = any(each == weapon or (each.choice and each.choice == weapon.choice) for each in used)
            if not self._abilities(model, weapon).extra_attacks:
                busy = busy or any(not self._abilities(model, each).extra_attacks for each in used)
            if not busy and any(self.aiming(enemy, "fight").refusal(model, index) is None for enemy in near):
                yield Violation("04.01", "Every model that can fight must do so", (model.id,))


def can_shoot(position: Position, unit: Unit) -> bool:
    """Whether any weapon has a legal target. `shooting_violations` says whether it may shoot at all."""
    return Attacker(position, unit, "shoot").can_attack_any()
