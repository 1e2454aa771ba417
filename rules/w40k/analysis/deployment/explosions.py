"""The neighbours that the enemy could destroy, and whose Deadly Demise would then reach a unit (24.08)."""

from collections.abc import Iterator

from msgspec import Struct
from msgspec.structs import replace

from geometry.distance import within
from rules.core.stored import opponent
from rules.w40k.abilities.in_force import wounds_of
from rules.w40k.analysis.deployment.approaches import approaches, helps_all, open_to_them
from rules.w40k.analysis.deployment.attacks import attacks_of
from rules.w40k.analysis.deployment.check import DEMISE, Splashed, Threats
from rules.w40k.analysis.deployment.loss import Reckoning
from rules.w40k.analysis.exposure.assumptions import Threat, opposed, remembered
from rules.w40k.engine.attacks.harm import DEMISE_REACH, explodes_on
from rules.w40k.rulings.attacks.allocation import deadly_demise
from rules.w40k.rulings.ranges import distances
from rules.w40k.state.position import Position
from rules.w40k.state.units import Unit


class Explosive(Struct, frozen=True):
    unit: Unit
    wounds: int
    """The fewest that destroy one of its models that are near enough, and may explode."""
    short: float
    """By how much the blast falls short, if it does."""


def explosives_near(position: Position, unit: Unit, slack: float = 0.0) -> Iterator[Explosive]:
    """The friends whose blast would reach the unit if it went `slack` further."""
    for friend in (e for e in position.on_table(unit.side) if e.id != unit.id and explodes_on(e) <= 6):
        models = (each for each in friend.living if deadly_demise(friend, each))
        gaps = {each: float(distances([each], unit.living).min()) - DEMISE_REACH for each in models}
        if near := [each for each in gaps if within(gaps[each], slack)]:
            yield Explosive(
                friend, min(wounds_of(friend, each) for each in near), max(0.0, min(gaps.values()))
            )


def could_destroy(position: Position, explosive: Explosive, threat: Threat) -> bool:
    """If all that can attack it does."""
    return _could_take(position, explosive.unit, explosive.wounds, threat)


@remembered(64)
def _could_take(position: Position, unit: Unit, wounds: int, threat: Threat) -> bool:
    attacks = attacks_of(position, open_to_them(approaches(position, unit, threat)), spotted=True)
    reckoning = Reckoning(opposed(position, unit.side, threat), opponent(unit.side))
    return reckoning.could_take(attacks, wounds, threat.spends)


def explosions(position: Position, unit: Unit, threat: Threat) -> Threats:
    return _caught_by([e for e in explosives_near(position, unit) if could_destroy(position, e, threat)])


def explosions_bought(position: Position, unit: Unit, threat: Threat, spending: Threat) -> dict[str, Threats]:
    """By each further rule of `spending` that is enough for one or, if none is, that helps."""
    more, found = (
        [each for each in spending.spends if each not in threat.spends],
        dict[str, list[Explosive]](),
    )
    for each in (e for e in explosives_near(position, unit) if more and could_destroy(position, e, spending)):
        used = {spend for near in approaches(position, each.unit, spending) for spend in near.spends}
        helping = [s for s in more if s in used or helps_all(position, each.unit, threat, s)] or more
        enough = [
            s for s in helping if could_destroy(position, each, replace(threat, spends=(*threat.spends, s)))
        ]
        for spend in enough or helping:
            found.setdefault(spend, []).append(each)
    return {spend: _caught_by(near) for spend, near in found.items()}


def _caught_by(near: list[Explosive]) -> Threats:
    splashes = tuple(Splashed("", DEMISE, each.unit.id, DEMISE_REACH) for each in near)
    return Threats(wounded_by=(DEMISE,) * bool(near), splashes=splashes)
