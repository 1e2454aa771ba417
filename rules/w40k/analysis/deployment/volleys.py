"""What each enemy of one unit could fire at it, from where it stands, after a move or at a supposed range."""

from collections.abc import Callable

from msgspec import Struct
from msgspec.structs import replace

from rules.core.stored import opponent
from rules.w40k.abilities.in_force import model_is
from rules.w40k.analysis.deployment.checking import Checking
from rules.w40k.analysis.deployment.loss import Reckoning
from rules.w40k.analysis.exposure.threat import opposed, usual
from rules.w40k.analysis.odds.combined import Volley, combined, volley_from_here, volley_in
from rules.w40k.analysis.odds.outcomes import Odds
from rules.w40k.analysis.situation import Situation
from rules.w40k.rulings.attacks.pools import volley_wounds
from rules.w40k.rulings.resolve import resolve
from rules.w40k.state.position import Position
from rules.w40k.state.units import Unit


class Shooter(Struct, frozen=True):
    volley: Volley
    alone: Odds


def shooters(
    position: Position, target_id: str, moving: bool, zone: bool | None = None, inches: float = 0,
    progress: Callable[[float], object] = lambda _: None,
) -> list[Shooter]:  # fmt: skip
    """Every unit of the other army, the one that does most first. A move starts as `Threat.zone` says.

    With `inches`, the table is left aside, and every model sees the target from that far.
    """
    position = resolve(position)
    target = position.unit(target_id)
    army, found = position.army(opponent(target.side)), []
    moved = _after_a_move(position, target, zone) if moving and target.on_table else None
    for index, unit in enumerate(army):
        progress(index / len(army))
        if inches:
            volley = volley_in(position, unit, target, Situation(supposed=True, inches=inches))
        elif moved is None:
            volley = volley_from_here(position, unit, target)
        else:
            volley = moved.get(unit.id) or Volley(unit, target, refusal="No move gives it a shot")
        found.append(Shooter(volley, combined(target, [volley])))
    return sorted(found, key=lambda each: -each.alone.mean_wounds)


def _after_a_move(position: Position, target: Unit, zone: bool | None) -> dict[str, Volley]:
    """Each by its best way of moving, with all its models firing from the nearest spot, as in the loss."""
    threat, best = replace(usual(zone), settled=True), dict[str, Volley]()
    reckoning = Reckoning(opposed(position, target.side, threat), opponent(target.side))
    seen = tuple(model.id for model in target.living if model_is(target, model, "Character"))

    def worth(volley: Volley) -> float:
        return volley_wounds(volley.target, volley.shots)

    for attack in Checking(position, target, threat).attacks():
        if attack.approach.inches is not None:
            unit, aimed = reckoning.pair(attack, False, ())
            volley = Volley(unit, aimed, tuple(attack.shots(unit, aimed, False)), seen)
            if volley.shots:
                best[unit.id] = max(best.get(unit.id, volley), volley, key=worth)
    return best
