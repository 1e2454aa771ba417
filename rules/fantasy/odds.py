"""The exact chances of a shot, as the number of the target's models that it kills."""

from collections.abc import Sequence

from msgspec.structs import replace

from rules.fantasy import templates, volley
from rules.fantasy.chances import Target, mixed
from rules.fantasy.phase import breath_aim, unfit
from rules.fantasy.position import Position
from rules.fantasy.template_odds import guess_odds, template_odds
from rules.fantasy.templates import bearing
from rules.fantasy.units import Kind, Unit
from rules.fantasy.wounds import blow_of


def volley_odds(position: Position, target: Unit, fired: Sequence[volley.Shot]) -> list[float]:
    model = Target(position, target)
    chances = model.start
    for blow, group in volley.by_blow(fired).items():
        hits = [1.0]
        for odds in (volley.hit_chance(position, shot.need) for shot in group for _ in range(shot.count)):
            hits = [
                same * (1 - odds) + more * odds for same, more in zip([*hits, 0], [0, *hits], strict=True)
            ]
        chances = model.volley(chances, blow, hits)
    return model.slain(chances)


def bolt_odds(position: Position, unit: Unit, target: Unit) -> list[float]:
    model, shot = Target(position, target), volley.shots(position, unit, target, "bolt")[0]
    if not shot.count:
        return model.slain(model.start)
    hits = volley.hit_chance(position, shot.need) / (2 if position.opponents(target) else 1)
    blow, flying = blow_of(shot.model, shot.weapon), model.start
    parts = [(1 - hits, model.start)]
    for rank in range(volley.bolt_line(position, unit, target)[1]):
        after = model.hit(flying, replace(blow, S=blow.S - rank), model.takers)
        flying = {state: odds for state, odds in after.items() if model.dead(state) > rank}
        parts.append((hits, {state: odds for state, odds in after.items() if state not in flying}))
    return model.slain(mixed([*parts, (hits, flying)]))


def best_breath(position: Position, unit: Unit, target: Unit) -> float:
    """The aim, of those at one of its models, that covers most of the target and fewest friends."""
    (model, weapon), *_ = unit.armed("breath")

    def worth(aim: float) -> int:
        touches = (each for each in templates.breath(position, model, weapon, aim) if each.need)
        return sum((each.unit.id == target.id) - (each.unit.side == unit.side) for each in touches)

    return max((breath_aim(unit, bearing(model.front, each.at)) for each in target.bodies), key=worth)


def odds_of(position: Position, unit: Unit, target: Unit, kind: Kind) -> tuple[list[float], str]:
    """The chance of each number slain, and what it assumes or why it is none."""
    if why := unfit(position, unit, kind):
        return volley_odds(position, target, ()), f"{unit.title} {why}"
    if kind == "breath":
        (model, weapon), *_ = unit.armed(kind)
        touches = templates.breath(position, model, weapon, best_breath(position, unit, target))
        return template_odds(position, target, [(1.0, touches)]), "with the best aim"
    if kind not in ("missile", "bolt"):
        return guess_odds(position, unit, target)
    fired = volley.shots(position, unit, target, kind)
    slain = bolt_odds(position, unit, target) if kind == "bolt" else volley_odds(position, target, fired)
    return slain, volley.summary(position, fired)
