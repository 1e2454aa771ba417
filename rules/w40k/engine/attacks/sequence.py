"""The attack sequence for one pool, up to its saves: attacks, hit rolls and wound rolls (05.01, 05.02)."""

from msgspec.structs import replace

from rules.record.story.log import counted
from rules.w40k.engine.attacks.aftermath import note_hit
from rules.w40k.engine.attacks.damage import (
    OfPool,
    PickCharacter,
    Wounding,
    amount_dice,
    attack_now,
    dice_for_test,
    with_six,
)
from rules.w40k.engine.decisions import Choice, Decision, DiceToRoll, Option, minor_decision
from rules.w40k.engine.steps import Ask, Flow, OptionalThrow, Throw
from rules.w40k.rulings.attacks.modifiers import Amount
from rules.w40k.rulings.attacks.pools import Pool
from rules.w40k.state.position import Position


class CountAttacks(OfPool, Throw, frozen=True):
    """Starts a pool. Weapons whose A is the same single die are rolled for together."""

    def _batch(self) -> tuple[Amount, int]:
        first = self.pool.random[0]
        return first, self.pool.random.count(first) if first.dice.count == 1 else 1

    def dice(self, position: Position) -> DiceToRoll | None:
        if not self.pool.random or not position.unit(self.target).standing:
            return None
        amount, copies = self._batch()
        why = f"{self.pool.title}: {amount} attacks{' each' if copies > 1 else ''}"
        return amount_dice("attacks", position.unit(self.unit), amount, why, "04.03", copies)

    def rolled(self, flow: Flow, faces: tuple[int, ...]) -> None:
        amount, copies = self._batch()
        rest = list(self.pool.random)
        for _ in range(copies):
            rest.remove(amount)
        rolls = faces if copies > 1 else (sum(faces),)
        more = sum(amount.modified(roll + amount.dice.plus) for roll in rolls)
        flow.then(replace(self, pool=replace(self.pool, fixed=self.pool.fixed + more, random=tuple(rest))))

    def skip(self, flow: Flow) -> None:
        if flow.unit(self.target).standing:
            flow.then(HitRolls(*self.same))


def opening_roll(position: Position, unit: str, target: str, pool: Pool) -> Throw:
    """The first step of the pool that has dice."""
    if pool.random:
        return CountAttacks(unit, target, pool)
    hits = HitRolls(unit, target, pool)
    return hits if attack_now(position, hits).hit else WoundRolls(unit, target, pool, pool.fixed)


class HitRolls(OfPool, Throw, frozen=True):
    def dice(self, position: Position) -> DiceToRoll | None:
        attack, pool = attack_now(position, self), self.pool
        if attack.hit is None:
            return None
        title = f"{pool.title}, with {pool.why}" if pool.why else pool.title
        prompt = f"{pool.title}: {counted(pool.fixed, 'hit roll')} against {position.unit(self.target).title}"
        unit, once = position.unit(self.unit), attack.once_for("hit")
        dice = dice_for_test("hit", unit, attack.hit, pool.fixed, title, prompt, "05.01", once)
        return replace(dice, final=pool.where.snap or bool(pool.where.indirect))

    def rolled(self, flow: Flow, faces: tuple[int, ...]) -> None:
        attack = attack_now(flow.position, self)
        if attack.hit is None:  # The player has granted Torrent in mid-roll.
            self.skip(flow)
            return
        faces = with_six(flow, self.unit, attack.hit, attack.once_for("hit"), faces)
        hits = sum(face >= attack.hit.need for face in faces)
        critical = sum(face >= attack.hit.critical for face in faces)
        flow.then(SustainedHits(*self.same, hits, critical))

    def skip(self, flow: Flow) -> None:
        flow.then(WoundRolls(*self.same, self.pool.fixed))


class SustainedHits(OfPool, OptionalThrow, frozen=True):
    hits: int
    critical: int

    def dice(self, position: Position) -> DiceToRoll | None:
        each = attack_now(position, self).sustained
        why = f"{self.pool.title}: {each} more hits for each critical hit (24.36)"
        side, count = position.unit(self.unit).side, each.count * self.critical
        return DiceToRoll("sustained hits", side, count, why, "24.36", sides=each.sides, why=why, joins=True)

    def rolled(self, flow: Flow, faces: tuple[int, ...]) -> None:
        more = sum(faces) + attack_now(flow.position, self).sustained.plus * self.critical
        flow.then(LethalHits(*self.same, self.hits + more, self.critical))


class LethalHits(OfPool, Ask, frozen=True):
    """An automatic wound is never critical, so it is worth declining only for Devastating Wounds."""

    hits: int
    critical: int

    def decision(self, position: Position) -> Decision | None:
        attack = attack_now(position, self)
        if not (self.critical and attack.lethal and attack.devastating):
            return None
        roll = Option("Roll to wound, for Devastating Wounds", Choice("roll"))
        options = Option("Wound automatically", Choice("lethal")), roll
        prompt = f"{self.pool.title}: {counted(self.critical, 'critical hit')}. Use Lethal Hits?"
        return minor_decision("lethal_hits", position.unit(self.unit), prompt, "24.23", options)

    def decide(self, flow: Flow, choice: Choice) -> None:
        automatic = self.critical if choice.key == "lethal" else 0
        flow.then(WoundRolls(*self.same, self.hits - automatic, automatic))

    def skip(self, flow: Flow) -> None:
        self.decide(flow, Choice("lethal" if attack_now(flow.position, self).lethal else "roll"))


class WoundRolls(OfPool, OptionalThrow, frozen=True):
    hits: int
    automatic: int = 0

    def dice(self, position: Position) -> DiceToRoll | None:
        attack, title = attack_now(position, self), self.pool.title
        prompt = f"{title}: {counted(self.hits, 'wound roll')} against {position.unit(self.target).title}"
        notes = (
            (attack.hit is None, "hitting automatically (24.37)"),
            (attack.sustained.mean, f"with Sustained Hits {attack.sustained} (24.36)"),
            (self.automatic, f"after {self.automatic} by Lethal Hits (24.23)"),
            (attack.devastating, "with Devastating Wounds (24.10)"),
        )
        title = ", ".join([title, *(note for applies, note in notes if applies)])
        unit, once = position.unit(self.unit), attack.once_for("wound")
        return dice_for_test("wound", unit, attack.wound, self.hits, title, prompt, "05.02", once)

    def rolled(self, flow: Flow, faces: tuple[int, ...]) -> None:
        attack = attack_now(flow.position, self)
        faces = with_six(flow, self.unit, attack.wound, attack.once_for("wound"), faces)
        if self.hits or self.automatic:
            note_hit(flow, *self.same)
        wounds = self.automatic + sum(face >= attack.wound.need for face in faces)
        critical = sum(face >= attack.wound.critical for face in faces) if attack.criticals_apart else 0
        if attack.critical and critical:
            flow.then(Repool(*self.same, wounds - critical, critical))
        elif wounds:
            flow.then(PickCharacter(*self.same, Wounding(wounds - critical, critical)))


class Repool(OfPool, Ask, frozen=True):
    """Critical wounds with a profile of their own make a second pool. The attacker orders them (05.03.02)."""

    ordinary: int
    critical: int

    def decision(self, position: Position) -> Decision | None:
        if not self.ordinary or attack_now(position, self).devastating:
            return None
        options = (
            Option(f"The {counted(self.ordinary, 'ordinary wound')}", Choice("ordinary")),
            Option(f"The {counted(self.critical, 'critical wound')}", Choice("critical")),
        )
        prompt = f"{self.pool.title}: which wounds are saved first?"
        return minor_decision("repool", position.unit(self.unit), prompt, "05.03.02", options)

    def decide(self, flow: Flow, choice: Choice) -> None:
        mortal = attack_now(flow.position, self).devastating
        wounding = Wounding(devastating=self.critical) if mortal else Wounding(self.critical)
        steps = [PickCharacter(self.unit, self.target, self.pool.criticals, wounding)]
        if self.ordinary:
            ordinary = PickCharacter(*self.same, Wounding(self.ordinary))
            steps.insert(choice.key == "critical", ordinary)
        flow.then(*steps)

    def skip(self, flow: Flow) -> None:
        self.decide(flow, Choice("ordinary"))
