"""When a unit's own effects end."""

from collections.abc import Callable, Collection

from msgspec.structs import replace

from rules.w40k.abilities.attacks import defends
from rules.w40k.abilities.in_force import hinders
from rules.w40k.abilities.printed import AbilityName
from rules.w40k.state.effects import Distance, Duration, Effect
from rules.w40k.state.units import Unit


def _without(unit: Unit, gone: Callable[[Effect], bool]) -> Unit:
    kept = tuple(effect for effect in unit.effects if not gone(effect))
    return unit if kept == unit.effects else replace(unit, effects=kept)


def expired(unit: Unit, ended: Collection[Duration]) -> Unit:
    return _without(unit, lambda effect: effect.until in ended)


def after_attacks(unit: Unit, made_them: bool) -> Unit:
    """Without the effects that lasted only for the attacks that it has just made, or suffered."""
    return _without(unit, lambda effect: effect.until == "attack" and defends(effect) != made_them)


def shortens(unit: Unit, effect: Effect) -> bool:
    """Whether the effect leaves the unit less that it can do."""
    if effect.kind == "replace" and effect.subject == "M":
        return effect.value < max(model.profile.M for model in unit.models)
    if effect.kind == "replace" and effect.subject == "range":
        return any(effect.value < weapon.inches for model in unit.models for weapon in model.weapons)
    if effect.kind == "replace":
        return (effect.subject, effect.value) == ("A", 0)
    return hinders(effect) or effect.kind == "forbid" or (effect.kind == "detection" and effect.value < 0)


def unhindered(unit: Unit) -> Unit:
    """Without the passing effects that shorten its reach. What helps it is kept, in case it is renewed."""
    return _without(unit, lambda effect: effect.until != "always" and shortens(unit, effect))


def without_ability(unit: Unit, name: AbilityName) -> Unit:
    """As if no effect had granted it."""

    def grants(effect: Effect) -> bool:
        return (effect.kind, effect.subject) == ("ability", name)

    return replace(
        _without(unit, grants), conferred=tuple(each for each in unit.conferred if not grants(each))
    )


def is_arrival(effect: Effect) -> bool:
    """Whether it is a distance at which its unit may arrive."""
    return effect.kind == "distance" and effect.subject.startswith("arrival")


def arriving_freely(unit: Unit) -> Unit:
    """With its closer arrivals good anywhere. Its army may yet move, and take ground, before it comes."""
    if not any(effect.where for effect in (*unit.effects, *unit.conferred)):
        return unit
    own, conferred = (tuple(replace(e, where=None) for e in each) for each in (unit.effects, unit.conferred))
    return replace(unit, effects=own, conferred=conferred)


def without_distances(unit: Unit, *distances: Distance) -> Unit:
    """As if no effect had given it these. The same object, if none has."""

    def gives(effect: Effect) -> bool:
        return effect.kind == "distance" and effect.subject in distances

    kept = tuple(each for each in unit.conferred if not gives(each))
    return _without(unit if kept == unit.conferred else replace(unit, conferred=kept), gives)
