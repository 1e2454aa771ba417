"""The end of the attack sequence for one pool: allocation, saves, damage and Feel No Pain (05.03, 05.04)."""

from itertools import chain, groupby, islice, permutations, product

from msgspec.structs import replace

from rules.core.stored import Stored
from rules.record.story.log import counted
from rules.w40k.abilities.attacks import target_of
from rules.w40k.engine.attacks.harm import feel_no_pain, set_wounds
from rules.w40k.engine.attacks.last_stands import fights_on
from rules.w40k.engine.decisions import (
    PASS,
    Choice,
    Decision,
    DiceToRoll,
    Option,
    RollName,
    dice_needing,
    minor_decision,
)
from rules.w40k.engine.rolls import change_once
from rules.w40k.engine.steps import Ask, Event, Flow, OptionalThrow, Step, Throw
from rules.w40k.rulings.attacks.allocation import (
    Defence,
    defence_of,
    free_choice,
    group_order,
    least_missed,
    next_mortal,
    next_struck,
    precision_pick,
    tiers,
)
from rules.w40k.rulings.attacks.modifiers import NEVER, Amount, Attack, Once, Test, save_test
from rules.w40k.rulings.attacks.pools import Pool, suffering
from rules.w40k.rulings.wording import model_label
from rules.w40k.state.position import Position
from rules.w40k.state.units import Unit

MOST_ORDERS = 24


class Wounding(Stored, frozen=True):
    """A pool's wounds that are still to be resolved, and what the players have chosen for them."""

    saveable: int = 0
    devastating: int = 0
    order: tuple[str, ...] = ()
    """The target's models, group by group in the declared order."""
    picked: str = ""
    """The character that Precision has picked."""
    saves: tuple[int, ...] = ()
    """The save dice, lowest first."""
    victim: str = ""
    """The model that the defender has picked to suffer next."""
    asking: bool = True
    """Until the defender leaves the casualties to the default."""

    def without(self, blows: int) -> "Wounding":
        if self.saves:
            return replace(self, saves=self.saves[blows:])
        return replace(self, devastating=self.devastating - blows)


class OfPool(Step, frozen=True):
    """What the steps of one pool's attacks share."""

    unit: str
    target: str
    pool: Pool

    @property
    def same(self) -> tuple[str, str, Pool]:
        """The first fields of the pool's next step."""
        return self.unit, self.target, self.pool

    def aim(self) -> tuple[str, str]:
        return self.pool.title, self.target


def attack_now(position: Position, step: OfPool) -> Attack:
    """Worked out afresh at each step, since casualties change toughness and keywords (19.02, 19.03)."""
    unit, target = position.unit(step.unit), position.unit(step.target)
    spent = unit.activity.changed_once + target.activity.changed_once
    return step.pool.attack(unit, target_of(target)).without_once(spent)


def dice_for_test(
    name: RollName,
    unit: Unit,
    test: Test,
    count: int,
    title: str,
    prompt: str,
    rule: str,
    once: Once | None = None,
) -> DiceToRoll:
    dice = dice_needing(test.need, name, unit, count, prompt, rule, f"{title}: {test.why}")
    if once:
        dice = replace(dice, why=f"{dice.why}; {once}", reroll_one=() if once.six else once.faces(test))
    return replace(dice, reroll=tuple(filter(test.rerolls, range(1, 7))))


def with_six(flow: Flow, unit: str, test: Test, once: Once | None, faces: tuple[int, ...]) -> tuple[int, ...]:
    """The dice, once a rule has made a 6 of one that failed."""
    if not (once and once.six and faces and min(faces) < test.need):
        return faces
    _spend(flow, unit, once)
    return (*sorted(faces)[1:], 6)


def _spend(flow: Flow, unit: str, once: Once) -> None:
    change_once(flow, unit, once.roll)
    flow.say(str(once), unit=unit)


def amount_dice(
    name: RollName, unit: Unit, amount: Amount, why: str, rule: str, copies: int = 1
) -> DiceToRoll:
    count, sides = amount.dice.count, amount.dice.sides
    again = tuple(
        total for total in range(count, count * sides + 1) if amount.rerolls(total + amount.dice.plus)
    )
    dice = DiceToRoll(name, unit.side, count * copies, why, rule, unit.id, sides, summed=count > 1)
    return replace(dice, why=why, reroll=again, joins=True)


def _defence(position: Position, step: OfPool) -> Defence:
    return defence_of(position.unit(step.target), step.pool.weapon.melee)


def _leave(flow: Flow, step: OfPool, defence: Defence, wounds: list[int]) -> None:
    target = flow.unit(step.target)
    staying = fights_on(flow.position, target) if step.pool.weapon.melee and not all(wounds) else ()
    set_wounds(flow, target, defence.models, tuple(wounds), step.unit, staying)


def _index(defence: Defence, model_id: str) -> int | None:
    return next((index for index, model in enumerate(defence.models) if model.id == model_id), None)


def _groups(defence: Defence, wounding: Wounding) -> tuple[int, ...]:
    """The declared order of the groups still alive, with any that the player has added since."""
    group = {model.id: body.group for model, body in zip(defence.models, defence.bodies, strict=True)}
    declared = (group[model] for model in (wounding.picked, *wounding.order) if model in group)
    return tuple(dict.fromkeys((*declared, *group_order(defence.bodies, defence.wounds))))


def _members(defence: Defence, group: int) -> list[int]:
    return [index for index, body in enumerate(defence.bodies) if body.group == group]


def _group_name(unit: Unit, defence: Defence, group: int) -> str:
    first = _members(defence, group)[0]
    body = defence.bodies[first]
    invulnerable = f", {body.InSv}++" if body.InSv else ""
    return f"{defence.models[first].name or unit.title} (W{body.W}, {body.Sv}+{invulnerable})"


class PickCharacter(OfPool, Ask, frozen=True):
    wounding: Wounding

    def decision(self, position: Position) -> Decision | None:
        if not self.pool.seen or not attack_now(position, self).precision:
            return None
        defence, target = _defence(position, self), position.unit(self.target)
        seen = [index for index, model in enumerate(defence.models) if model.id in self.pool.seen]
        default = precision_pick(defence.bodies, defence.wounds, seen)
        if default is None or len(defence.models) == 1:
            return None
        models = [defence.models[index] for index in seen]
        options = [Option(model_label(target, m), Choice("pick", model=m.id), target.id) for m in models]
        options.append(Option(f"Leave it to {position.name_of(target.side)}", PASS))
        unit, prompt = position.unit(self.unit), f"{self.pool.title}: aim at a character with Precision?"
        return minor_decision("precision", unit, prompt, "24.28", options, seen.index(default))

    def decide(self, flow: Flow, choice: Choice) -> None:
        flow.then(OrderGroups(*self.same, replace(self.wounding, picked=choice.model)))

    def skip(self, flow: Flow) -> None:
        self.decide(flow, PASS)


class OrderGroups(OfPool, Ask, frozen=True):
    wounding: Wounding

    def _orders(self, defence: Defence) -> list[tuple[int, ...]]:
        """The legal orders, the default first."""
        tier, picked = tiers(defence.bodies, defence.wounds), _index(defence, self.wounding.picked)
        rest = group_order(defence.bodies, defence.wounds)
        if picked is not None:
            rest = tuple(group for group in rest if group != defence.bodies[picked].group)
        ways = (islice(permutations(groups), MOST_ORDERS) for _, groups in groupby(rest, tier.__getitem__))
        return [tuple(chain(*way)) for way in islice(product(*map(list, ways)), MOST_ORDERS)]

    def decision(self, position: Position) -> Decision | None:
        defence, target = _defence(position, self), position.unit(self.target)
        orders = self._orders(defence)
        if len(orders) < 2 or not self.wounding.saveable:
            return None
        labels = (", then ".join(_group_name(target, defence, group) for group in order) for order in orders)
        options = [Option(label, Choice("order", number=number)) for number, label in enumerate(labels)]
        prompt = (
            f"{target.title}: in what order do its groups take {counted(self.wounding.saveable, 'wound')}?"
        )
        return minor_decision("allocation", target, prompt, "05.03", options)

    def decide(self, flow: Flow, choice: Choice) -> None:
        defence = _defence(flow.position, self)
        groups = self._orders(defence)[choice.number]
        order = tuple(defence.models[index].id for group in groups for index in _members(defence, group))
        wounding = replace(self.wounding, order=order if len(groups) > 1 else ())
        flow.then(SaveRolls(*self.same, wounding))

    def skip(self, flow: Flow) -> None:
        self.decide(flow, Choice("order"))


class SaveRolls(OfPool, Throw, frozen=True):
    wounding: Wounding

    def dice(self, position: Position) -> DiceToRoll | None:
        attack, defence = attack_now(position, self), _defence(position, self)
        target = position.unit(self.target)
        bodies = {body.group: body for body in defence.bodies}
        saves = {g: save_test(attack, bodies[g].Sv, bodies[g].InSv) for g in _groups(defence, self.wounding)}
        if all(save.need >= NEVER for save in saves.values()):
            return None
        first, *later = saves
        count = self.wounding.saveable
        prompt = f"{target.title}: {counted(count, 'save')} against {self.pool.title}"
        dice = dice_for_test(
            "save", target, saves[first], count, f"{target.title}, at {attack.D} damage", prompt, "05.03"
        )
        others = [
            f"then {_group_name(target, defence, group)} "
            + (f"needs {saves[group].need}+" if saves[group].need < NEVER else "has no save")
            for group in later
            if saves[group].need != saves[first].need
        ]
        return replace(dice, need=min(NEVER, saves[first].need), why="; ".join([dice.why, *others]))

    def rolled(self, flow: Flow, faces: tuple[int, ...]) -> None:
        wounding = replace(self.wounding, saveable=0, saves=tuple(sorted(faces)))
        flow.then(InflictDamage(*self.same, wounding))

    def skip(self, flow: Flow) -> None:
        self.rolled(flow, (1,) * self.wounding.saveable)


class InflictDamage(OfPool, Event, frozen=True):
    """Takes the save dice, lowest first, and then the devastating wounds, until a roll or choice is due."""

    wounding: Wounding

    def run(self, flow: Flow) -> None:
        attack, defence = attack_now(flow.position, self), _defence(flow.position, self)
        bodies, wounds, wounding = defence.bodies, list(defence.wounds), self.wounding
        target = flow.unit(self.target)
        order, picked = _groups(defence, wounding), _index(defence, wounding.picked)
        victim = _index(defence, wounding.victim)
        while wounding.saves or wounding.devastating:
            mortal = not wounding.saves
            now = tuple(wounds)
            struck = next_mortal(bodies, now, picked) if mortal else next_struck(bodies, now, order)
            if struck is None:
                break
            need = save_test(attack, bodies[struck].Sv, bodies[struck].InSv).need
            if not mortal and wounding.saves[0] >= need:
                # No group changes without a casualty, so every higher die saves too.
                wounding = replace(wounding, saves=())
                continue
            if not mortal and attack.sparing(need):
                flow.then(SpareOne(*self.same, wounding, need))
                break
            choices = [struck] if struck == picked else free_choice(defence, wounds, struck, mortal)
            if victim in choices:
                struck = victim
            elif wounding.asking and len(choices) > 1:
                among = tuple(defence.models[index].id for index in choices)
                flow.then(PickCasualty(*self.same, wounding, among))
                break
            else:
                struck = least_missed(target, defence, wounds, choices)
            body, model = bodies[struck], defence.models[struck].id
            damage, ignored_on = suffering(attack, body, mortal)
            least = damage.least
            if damage.dice.count and (ignored_on or least < wounds[struck]):
                flow.then(DamageRoll(*self.same, wounding.without(1), model, mortal))
                break
            if ignored_on and least:
                blows = 1
                if least == 1 and not mortal and not wounding.asking:
                    blows = self._single_wounds(defence, wounds, struck, need, wounding)
                rest = wounding.without(blows)
                flow.then(Suffer(*self.same, rest, model, least, blows, mortal))
                break
            wounds[struck] = max(0, wounds[struck] - least)
            wounding = wounding.without(1)
        _leave(flow, self, defence, wounds)

    def _single_wounds(
        self, defence: Defence, wounds: list[int], struck: int, need: int, wounding: Wounding
    ) -> int:
        """How many 1-damage attacks must fall on this group: their Feel No Pain is rolled together."""
        members = _members(defence, defence.bodies[struck].group)
        if len({defence.bodies[index] for index in members}) > 1:
            return 1
        return min(sum(face < need for face in wounding.saves), sum(wounds[index] for index in members))


class SpareOne(OfPool, OptionalThrow, frozen=True):
    """A rule re-rolls the save that has just failed, makes it a 6, or negates it."""

    wounding: Wounding
    need: int

    def dice(self, position: Position) -> DiceToRoll | None:
        once, target = attack_now(position, self).sparing(self.need), position.unit(self.target)
        if once is None or once.spares(self.need) == 1:
            return None
        dice = dice_needing(self.need, "save", target, 1, f"{target.title}: {once}", "01.05.02", str(once))
        return replace(dice, again=True, final=True)

    def rolled(self, flow: Flow, faces: tuple[int, ...]) -> None:
        wounding = self.wounding
        if once := attack_now(flow.position, self).sparing(self.need):
            _spend(flow, self.target, once)
            wounding = wounding.without(all(face >= self.need for face in faces))
        flow.then(InflictDamage(*self.same, wounding))


class PickCasualty(OfPool, Ask, frozen=True):
    wounding: Wounding
    among: tuple[str, ...]

    def decision(self, position: Position) -> Decision | None:
        target = position.unit(self.target)
        models = (model for model in target.living if model.id in self.among)
        options = [Option("Rank and file first, from the outside in", Choice("default"))]
        options += (Option(model_label(target, model), Choice("pick", model=model.id)) for model in models)
        prompt = f"{target.title}: which model takes the damage from {self.pool.title}?"
        return minor_decision("casualty", target, prompt, "05.04", options)

    def decide(self, flow: Flow, choice: Choice) -> None:
        wounding = replace(self.wounding, victim=choice.model, asking=bool(choice.model))
        flow.then(InflictDamage(*self.same, wounding))


class DamageRoll(OfPool, OptionalThrow, frozen=True):
    wounding: Wounding
    model: str
    mortal: bool = False

    def _damage(self, position: Position) -> Amount:
        parts = (model.part for model in position.unit(self.target).models if model.id == self.model)
        return attack_now(position, self).damage_to(next(parts, 0))

    def _worth_changing(self, position: Position, six: bool) -> tuple[int, ...]:
        """The totals that a rule would make a 6, or else those that one would re-roll."""
        once, defence = attack_now(position, self).once_for("damage"), _defence(position, self)
        if not once or once.six != six or (struck := _index(defence, self.model)) is None:
            return ()
        return once.totals(self._damage(position), defence.wounds[struck])

    def dice(self, position: Position) -> DiceToRoll | None:
        attack, damage = attack_now(position, self), self._damage(position)
        why = f"{self.pool.title}: {attack.damage_why}" + f"; {damage} to this model" * (damage != attack.D)
        why += f"; {once}" if (once := attack.once_for("damage")) else ""
        dice = amount_dice("damage", position.unit(self.unit), damage, why, "05.04")
        return replace(dice, reroll_one=self._worth_changing(position, six=False))

    def rolled(self, flow: Flow, faces: tuple[int, ...]) -> None:
        damage, total = self._damage(flow.position), sum(faces)
        once = attack_now(flow.position, self).once_for("damage")
        if once and total in self._worth_changing(flow.position, six=True):
            _spend(flow, self.unit, once)
            total = damage.dice.sides
        rolled = damage.modified(total + damage.dice.plus)
        flow.then(Suffer(*self.same, self.wounding, self.model, rolled, 1, self.mortal))


class Suffer(OfPool, OptionalThrow, frozen=True):
    """A model loses wounds, less those that Feel No Pain keeps. Only separate `blows` go on to its group."""

    wounding: Wounding
    model: str
    damage: int
    blows: int = 1
    mortal: bool = False

    def _need(self, position: Position) -> int | None:
        defence = _defence(position, self)
        if (struck := _index(defence, self.model)) is None:
            return None
        return suffering(attack_now(position, self), defence.bodies[struck], self.mortal)[1]

    def dice(self, position: Position) -> DiceToRoll | None:
        need = self._need(position)
        return feel_no_pain(position.unit(self.target), need, self.damage * self.blows) if need else None

    def rolled(self, flow: Flow, faces: tuple[int, ...]) -> None:
        defence, target = _defence(flow.position, self), flow.unit(self.target)
        wounds = list(defence.wounds)
        if (struck := _index(defence, self.model)) is not None:
            body, need = defence.bodies[struck], self._need(flow.position) or NEVER
            felt = self.damage * self.blows - sum(face >= need for face in faces)
            while felt and struck is not None:
                lost = min(felt, wounds[struck])
                wounds[struck] -= lost
                felt = felt - lost if self.blows > 1 else 0
                struck = next_struck(defence.bodies, tuple(wounds), (body.group,)) if felt else None
                if struck is not None:
                    choices = free_choice(defence, wounds, struck, False)
                    struck = least_missed(target, defence, wounds, choices)
        _leave(flow, self, defence, wounds)
        flow.then(InflictDamage(*self.same, self.wounding))
