"""What each unit dealt, took and scored."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import pairwise

from msgspec import Struct

from rules.core.stored import Side
from rules.record.game import Game
from rules.record.node import Action
from rules.w40k.abilities.in_force import wounds_of
from rules.w40k.analysis.odds.outcomes import Odds, odds_of
from rules.w40k.engine.attacks.harm import Harm, harms_in
from rules.w40k.rulings.attacks.pools import wound_worth
from rules.w40k.state.position import Position
from rules.w40k.state.units import Unit


class Toll(Struct):
    wounds: int = 0
    models: int = 0
    points: float = 0.0
    """The wounds' share of their units' points."""

    def add(self, wounds: int, models: int, unit: Unit) -> None:
        self.wounds += wounds
        self.models += models
        self.points += wounds * wound_worth(unit)


class Account(Struct):
    unit: Unit
    """As it last stood."""
    dealt: Toll
    taken: Toll
    scored: float = 0.0
    """Its equal share of each award that it helped to earn."""


class Blow(Struct):
    """One unit's attacks on one enemy, however many nodes their dice took."""

    node: int
    """The last of those nodes."""
    by: Unit
    target: Unit
    toll: Toll
    odds: Odds | None = None
    """As they stood when the attacks were declared. None where the result was entered by hand."""
    before: int = 0
    """The node at which the attacks were yet to be declared."""

    @property
    def surprise(self) -> float:
        """The wounds dealt beyond the mean."""
        return self.toll.wounds - self.odds.mean_wounds if self.odds else 0.0

    @property
    def chance(self) -> float:
        """Of a result at least this far from the mean, on the same side of it."""
        if self.odds is None:
            return 1.0
        dealt = min(self.toll.wounds, len(self.odds.wounds) - 1)
        return sum(self.odds.wounds[dealt:] if self.surprise > 0 else self.odds.wounds[: dealt + 1])


class Ledger(Struct):
    accounts: list[Account]
    blows: list[Blow]

    def against_expectation(self, side: Side) -> tuple[int, float]:
        """The wounds that a side's declared attacks dealt, and the mean of their odds."""
        blows = [(blow.toll, blow.odds) for blow in self.blows if blow.by.side == side and blow.odds]
        return sum(toll.wounds for toll, _ in blows), sum(odds.mean_wounds for _, odds in blows)


def _losses(before: Position, after: Position) -> Iterator[Harm]:
    if before.units is after.units:
        return
    earlier = {unit.id: unit for unit in before.units}
    for unit in after.units:
        old = earlier.get(unit.id, unit)
        if old.models is unit.models:
            continue
        was = {model.id: model for model in old.living}
        hurt = [
            m for m in unit.models if m.id in was and (m.destroyed or m.wounds_lost > was[m.id].wounds_lost)
        ]
        if hurt:
            wounds = sum(max(0, wounds_of(old, was[model.id]) - wounds_of(unit, model)) for model in hurt)
            yield Harm(unit.id, wounds=wounds, slain=sum(model.destroyed for model in hurt))


def _harms(action: Action, before: Position, after: Position, aimed: Mapping[str, str]) -> list[Harm]:
    """The engine's notes, or for an action recorded by hand, its losses laid at the attacker's door."""
    by = action.unit if action.kind in ("shoot", "fight") else ""
    losses = list(_losses(before, after))
    noted = [
        harm for harm in harms_in(action) if harm.pools or any(harm.harm == loss.harm for loss in losses)
    ]
    told = {harm.harm for harm in noted if harm.wounds or harm.slain}
    aimed = aimed if action.kind == "damage" and before.agenda is None else {}
    untold = (loss for loss in losses if loss.harm not in told)
    return noted + [Harm(loss.harm, aimed.get(loss.harm, by), loss.wounds, loss.slain) for loss in untold]


def _odds(harm: Harm, position: Position) -> Odds | None:
    units = {unit.id: unit for unit in position.units if unit.living}
    known = harm.pools and harm.by in units and harm.harm in units
    return odds_of(units[harm.by], units[harm.harm], harm.pools) if known else None


def ledger(game: Game[Position], line: Sequence[int]) -> Ledger:
    end = game.position(line[-1])
    accounts = {unit.id: Account(unit, Toll(), Toll()) for unit in end.units}
    blows: list[Blow] = []
    rolling: dict[tuple[str, str], Blow] = {}
    aimed: dict[str, str] = {}  # Who last attacked each unit in this phase.
    for parent, node in pairwise(line):
        action, before = game.nodes[node].action, game.position(parent)
        if action.kind in ("shoot", "fight", "move", "charge", "phase"):
            rolling = {}
        if action.kind in ("shoot", "fight", "phase"):
            aimed = {} if action.kind == "phase" else aimed | dict.fromkeys(action.targets, action.unit)
        for harm in _harms(action, before, game.position(node), aimed):
            if harm.harm not in accounts:
                continue
            victim, cause = accounts[harm.harm], accounts.get(harm.by)
            victim.taken.add(harm.wounds, harm.slain, victim.unit)
            if cause is None or cause.unit.side == victim.unit.side:
                continue
            cause.dealt.add(harm.wounds, harm.slain, victim.unit)
            if harm.pools or (harm.by, harm.harm) not in rolling:
                blows.append(Blow(node, cause.unit, victim.unit, Toll(), _odds(harm, before), parent))
                rolling[harm.by, harm.harm] = blows[-1]
            blow = rolling[harm.by, harm.harm]
            blow.node = node
            blow.toll.add(harm.wounds, harm.slain, victim.unit)
    for award in end.missions.awards:
        for unit in award.units:
            if unit in accounts:
                accounts[unit].scored += award.vp / len(award.units)
    return Ledger(list(accounts.values()), blows)
