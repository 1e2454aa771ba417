"""A plan after one of its lists has changed: all that still fits stays, and a note names what does not."""

from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from rules.core.stored import Side
from rules.w40k.abilities.in_force import has_keyword
from rules.w40k.analysis.deployment.ground import is_legal
from rules.w40k.analysis.deployment.line_up import plain_poses
from rules.w40k.catalogue.army import Army
from rules.w40k.catalogue.fielding import parts_of, with_army, with_player
from rules.w40k.event.departures import edited_parts
from rules.w40k.rulings.moves.proposals import set_down_by
from rules.w40k.rulings.permissions import boarding_violations
from rules.w40k.rulings.resolve import resolve, unresolved
from rules.w40k.state.position import Position
from rules.w40k.state.units import Model, Unit

LINED_UP = "only lined up"


def _kinds(unit: Unit) -> list[str]:
    return [part.datasheet or part.name for part in parts_of(unit)]


def _forebears(new: Sequence[Unit], old: Sequence[Unit]) -> dict[str, Unit]:
    """By each new unit's id, the old one of its datasheet that is most like it."""

    def likeness(pair: tuple[Unit, Unit]) -> tuple[object, ...]:
        one, other = pair
        arms = [m.weapons for m in one.models] == [m.weapons for m in other.models]
        return _kinds(one) == _kinds(other), -abs(len(one.models) - len(other.models)), arms

    pairs = ((one, other) for one in new for other in old if _kinds(one)[0] == _kinds(other)[0])
    found: dict[str, Unit] = {}
    for one, other in sorted(pairs, key=likeness, reverse=True):
        if one.id not in found and other not in found.values():
            found[one.id] = other
    return found


def _successors(unit: Unit, old: Unit) -> dict[str, Model]:
    """By each model's id, the old one whose place it takes: its like, or else one on the same base."""
    found, spare = dict[str, Model](), list(old.living)
    for keys in (("base", "name", "weapons"), ("base", "name"), ("base",), ("name",)):
        for model in (each for each in unit.models if each.id not in found):
            like = (m for m in spare if all(getattr(m, key) == getattr(model, key) for key in keys))
            if twin := next(like, None):
                spare.remove(twin)
                found[model.id] = twin
    return found


def _unchanged(plan: Sequence[Unit], was: Sequence[Unit], now: Sequence[Unit]) -> Iterator[Unit]:
    """The plan's own units, with any edits, where both lists agree. Not those split or joined in the plan."""
    listed, renamed = {unit.id: unit for unit in was}, {unit.id: unit for unit in now}
    parted = {_kinds(unit)[0] for unit in plan if unit.id not in listed}
    for unit in (each for each in plan if each.id in listed and each.id in renamed):
        old, new = listed[unit.id], renamed[unit.id]
        whole = _kinds(unit) == _kinds(old) and _kinds(unit)[0] not in parted
        if whole and replace(old, name=new.name) == new:
            name = new.name if unit.name == old.name else unit.name
            yield replace(unit, name=name, place="undeployed", aboard=None)


class _Refit:
    def __init__(self, before: Position, side: Side, earlier: Army, army: Army) -> None:
        self._before, plan = before, unresolved(before)
        listed, fielded = with_army(plan, earlier, side).army(side), with_army(plan, army, side)
        kept = {unit.id: unit for unit in _unchanged(plan.army(side), listed, fielded.army(side))}
        had = plan.player(side)
        if (earlier.detachments, earlier.rules) == (army.detachments, army.rules):
            player = replace(fielded.player(side), detachments=had.detachments, rules=had.rules)
            fielded = with_player(fielded, side, player)
        self.position = resolve(fielded.with_units(*kept.values()))
        units, olds = self.position.army(side), before.army(side)
        changed = _forebears(*([unit for unit in each if unit.id not in kept] for each in (units, olds)))
        self._old = old = changed | {each: before.unit(each) for each in kept}
        self.notes = [f"{unit.title} has left the list." for unit in olds if unit not in old.values()]
        own = set(edited_parts(plan, side, earlier)) & set(edited_parts(plan, side, army))
        edited = (unit for unit in changed.values() if any(part.name in own for part in parts_of(unit)))
        self.notes += (f"{unit.title} follows the new list, in place of its edits here." for unit in edited)
        if had.rules not in (earlier.rules, fielded.player(side).rules):
            self.notes.append("The army’s rules follow the new list, in place of their edits here.")
        if self.position.turn != before.turn:
            self.notes.append("Choices that were made for the list’s rules are unmade.")
        self.position = self.position.with_units(
            *(replace(unit, role=old[unit.id].role) for unit in units if unit.id in old)
        )
        ids = [unit.id for unit in units]
        # Those that have not grown go first, so that no new model takes their ground.
        stood = [each for each in ids if each in old and old[each].on_table]
        homeless = [each for each in sorted(stood, key=self._growth) if not self._stand(each)]
        homeless += [each for each in ids if each in old and each not in stood and not self._stay_off(each)]
        for unit in units:
            if unit.id not in old:
                self._line_up(unit.id, "is new")
        for each in homeless:
            was = old[each]
            why = "no longer fits where it stood" if was.on_table else "has lost its place in a transport"
            self._line_up(each, "" if was.provisional and was.on_table else why)

    def _growth(self, unit_id: str) -> int:
        unit = self.position.unit(unit_id)
        return len(unit.models) - len(_successors(unit, self._old[unit_id]))

    def _stand(self, unit_id: str) -> bool:
        unit, old = self.position.unit(unit_id), self._old[unit_id]
        if not (taken := _successors(unit, old)):
            return False
        unit = unit.with_models(lambda m: m.posed(taken[m.id].pose) if m.id in taken else m)
        unit = replace(unit, place="table", pinned=old.pinned, provisional=old.provisional)
        if extra := tuple(model.id for model in unit.models if model.id not in taken):
            unit = set_down_by(self.position, unit, extra, unit.model(list(taken)[-1]))
        tried = self.position.with_units(unit)
        # What the player chose to leave illegal is theirs to mend.
        if not is_legal(tried, unit_id) and (extra or is_legal(self._before, old.id)):
            return False
        self.position = tried
        if extra and not old.provisional:
            count = len(extra)
            self.notes.append(f"{unit.title} has {count} new model{'s' * (count > 1)}, set down beside it.")
        return True

    def _stay_off(self, unit_id: str) -> bool:
        unit, old = self.position.unit(unit_id), self._old[unit_id]
        ride = next((each for each, was in self._old.items() if was.id == old.aboard), None)
        if old.aboard and not (
            ride and not boarding_violations(self.position, unit, self.position.unit(ride))
        ):
            return False
        self.position = self.position.with_units(replace(unit, place=old.place, aboard=ride))
        return True

    def _line_up(self, unit_id: str, why: str) -> None:
        unit = self.position.unit(unit_id)
        if poses := None if has_keyword(unit, "Aircraft") else plain_poses(self.position, unit):
            unit, fate = replace(self.position.placed(poses).unit(unit_id), provisional=True), LINED_UP
        else:
            unit, fate = replace(unit, place="reserves"), "in reserves"
        self.position = self.position.with_units(unit)
        if why:
            self.notes.append(f"{unit.title} {why}, and is {fate}.")


def refitted(plan: Position, side: Side, earlier: Army, army: Army) -> tuple[Position, list[str]]:
    refit = _Refit(plan, side, earlier, army)
    return refit.position, refit.notes
