"""Steps out of the usual order, for faction rules and for the player's own hand (`driver.intervene`)."""

from msgspec.structs import replace

from rules.core.pieces import Violation
from rules.core.stored import InputError, Side
from rules.record.story.log import counted
from rules.w40k.abilities.in_force import model_is, profile_of
from rules.w40k.engine.decisions import Choice, Decision, Option, minor_decision
from rules.w40k.engine.missions.actions import note_return
from rules.w40k.engine.moving import STAY, MakeMove, to_reserves
from rules.w40k.engine.phases.movement import Ingress
from rules.w40k.engine.steps import Event, Flow
from rules.w40k.rulings.moves.proposals import propose
from rules.w40k.rulings.moves.spec import Move, arrived, without_returning
from rules.w40k.rulings.objectives import objectives
from rules.w40k.rulings.permissions import has_just_arrived
from rules.w40k.rulings.ranges import engaged_with
from rules.w40k.rulings.regions import told_places
from rules.w40k.rulings.wording import model_label
from rules.w40k.state.position import Position, room_aboard
from rules.w40k.state.turn import Hold
from rules.w40k.state.units import Model, Unit


def _on_table(flow: Flow, unit_id: str) -> Unit:
    unit = flow.unit(unit_id)
    if not unit.on_table:
        raise InputError(f"{unit.title} is not on the table")
    return unit


class ExtraMove(Event, frozen=True):
    """A move that does not count as the unit's own for the turn. From reserves, it is an arrival."""

    unit: str
    inches: float | None = None
    """By default its Move."""

    def run(self, flow: Flow) -> None:
        unit = flow.unit(self.unit)
        if unit.place == "reserves":
            flow.then(Ingress(unit.id, Move("ingress")))
        else:
            flow.then(MakeMove(_on_table(flow, unit.id).id, Move("extra", self.inches)))
        flow.say(f"{unit.title} is given an extra move", unit=unit.id)


class Surge(Event, frozen=True):
    unit: str
    inches: float

    def run(self, flow: Flow) -> None:
        unit = _on_table(flow, self.unit)
        flow.say(f'{unit.title} is given a surge of {self.inches:g}"', unit=unit.id)
        flow.then(SurgeMove(unit.id, Move("surge", self.inches)))


def surge_violations(position: Position, unit: Unit) -> list[Violation]:
    violations = {
        "is battle-shocked": unit.battle_shocked,
        "is engaged": bool(engaged_with(position, unit)),
        "has already moved in this phase": "moved" in unit.activity.this_phase,
        "has just arrived from reserves": has_just_arrived(position, unit),
    }
    return [Violation("21.02", f"{unit.title} {bar}") for bar, holds in violations.items() if holds]


class SurgeMove(MakeMove, frozen=True):
    def decision(self, position: Position) -> Decision | None:
        decision = super().decision(position)
        if decision and (violations := tuple(surge_violations(position, position.unit(self.unit)))):
            options = (o if o.choice == STAY else replace(o, violations=violations) for o in decision.options)
            return replace(decision, options=tuple(options), default=STAY)
        return decision

    def check(self, position: Position, decision: Decision, choice: Choice) -> list[Violation]:
        violations = [] if choice == STAY else surge_violations(position, position.unit(self.unit))
        return violations + super().check(position, decision, choice)

    def moved(self, flow: Flow) -> None:
        if flow.position.turn.phase in ("movement", "charge"):
            flow.did(self.unit, "selected")


class ReturnModels(Event, frozen=True):
    """Brings back the unit's own dead, on full wounds, characters last (01.02.03)."""

    unit: str
    count: int = 1

    def run(self, flow: Flow) -> None:
        unit = flow.unit(self.unit)
        dead = sorted((m for m in unit.models if m.destroyed), key=lambda m: model_is(unit, m, "Character"))
        if not (back := tuple(model.id for model in dead[: max(0, self.count)])):
            raise InputError(f"{unit.title} has no destroyed model to return")
        if unit.place != "table":
            flow.then(Revive(unit.id, back))
            return
        flow.put(
            unit.with_models(lambda m: replace(m, destroyed=False, wounds_lost=0) if m.id in back else m)
        )
        flow.say(f"{unit.title} gets {counted(len(back), 'model')} back", unit=unit.id)
        flow.then(PlaceReturned(unit.id, Move("return", models=back)))


class PlaceReturned(MakeMove, frozen=True):
    staying = "They cannot be placed, and stay destroyed"

    def stayed(self, flow: Flow) -> None:
        unit = flow.unit(self.unit)
        flow.put(unit.with_models(lambda m: replace(m, destroyed=True) if m.id in self.move.models else m))


class ToReserves(Event, frozen=True):
    """20.02"""

    unit: str

    def run(self, flow: Flow) -> None:
        unit = _on_table(flow, self.unit)
        flow.put(to_reserves(unit))
        flow.set_turn(arrived=tuple(dict.fromkeys((*flow.position.turn.arrived, unit.id))))
        flow.say(f"{unit.title} goes into reserves", unit=unit.id)


class SetCP(Event, frozen=True):
    side: Side
    to: int

    def run(self, flow: Flow) -> None:
        cp, to = flow.position.turn.cp, max(0, self.to)
        flow.set_turn(cp=cp.plus(self.side, to - cp.of(self.side)))
        flow.say(f"{flow.position.name_of(self.side)} now has {to} CP", side=self.side)


class SetVP(Event, frozen=True):
    side: Side
    to: int

    def run(self, flow: Flow) -> None:
        vp, to = flow.position.turn.vp, max(0, self.to)
        flow.set_turn(vp=vp.plus(self.side, to - vp.of(self.side)))
        flow.say(f"{flow.position.name_of(self.side)} now has {to} VP", side=self.side)


class Secure(Event, frozen=True):
    """Secures an objective (14.03), or with no side, releases it."""

    objective: str
    side: Side | None

    def run(self, flow: Flow) -> None:
        if self.objective not in (each.id for each in objectives(flow.position.terrain)):
            raise InputError(f'"{self.objective}" is not an objective')
        name = told_places(flow.position)[self.objective].name
        holds = tuple(hold for hold in flow.position.turn.holds if hold.id != self.objective)
        if self.side:
            flow.set_turn(holds=(*holds, Hold(self.objective, self.side, secured=True)))
            flow.say(f"{flow.position.name_of(self.side)} secures {name}", side=self.side)
        else:
            flow.set_turn(holds=holds)
            flow.say(f"Nobody has {name} secured now")


def _with(unit: Unit, model: Model) -> Unit:
    return unit.with_models(lambda each: model if each.id == model.id else each)


def _returned(position: Position, unit: Unit, model: Model, fresh: tuple[str, ...]) -> Unit | None:
    """The unit with the model back in a legal place, if there is one. The `fresh` ones have just returned."""
    after = _with(unit, model)
    if unit.place == "embarked" and unit.aboard:
        return after if model.space <= room_aboard(position, position.unit(unit.aboard)) else None
    if unit.place != "table":
        return after
    move = Move("return", models=(*fresh, model.id))
    # With nobody to stand beside, it looks ever further from where it fell.
    for reach in (0.0,) if without_returning(after, move).living else (0.0, 3.0, 6.0, 9.0):
        for dx, dy in dict.fromkeys(((reach, 0.0), (-reach, 0.0), (0.0, reach), (0.0, -reach))):
            tried = _with(unit, replace(model, at=(model.at[0] + dx, model.at[1] + dy)))
            if (paths := propose(position.with_units(tried), tried, move, model.at)) is not None:
                return arrived(tried, move, paths)
    return None


def revive(flow: Flow, unit_id: str, model: Model, wounds: int, fresh: tuple[str, ...] = ()) -> bool:
    unit = flow.unit(unit_id)
    alive = replace(model, destroyed=False, wounds_lost=profile_of(unit, model).W - wounds)
    after = _returned(flow.position, unit, alive, fresh)
    if after:
        flow.put(after)
        flow.position = note_return(flow.position, unit_id, (model.id,))
    name = model_label(unit, model)
    flow.say(f"{name} returns" if after else f"There is no room for {name} to return", unit=unit_id)
    return after is not None


class Heal(Event, frozen=True):
    """Each point restores a wound, or if no model is wounded, returns one that is no character (02.02.04)."""

    unit: str
    count: int
    adjust: bool = False
    """The player may then place the returned models otherwise."""

    def run(self, flow: Flow) -> None:
        healed, fresh = 0, list[str]()
        for _ in range(self.count if flow.unit(self.unit).living else 0):
            unit = flow.unit(self.unit)
            if hurt := next((model for model in unit.standing if model.wounds_lost), None):
                flow.put(_with(unit, replace(hurt, wounds_lost=hurt.wounds_lost - 1)))
            else:
                fallen = next(
                    (m for m in unit.models if m.destroyed and not model_is(unit, m, "Character")), None
                )
                if fallen is None or not revive(flow, self.unit, fallen, 1, tuple(fresh)):
                    break
                fresh.append(fallen.id)
            healed += 1
        flow.say(f"{flow.unit(self.unit).title} heals {counted(healed, 'wound')}", unit=self.unit)
        if self.adjust and fresh:
            flow.then(AdjustReturned(self.unit, Move("return", models=tuple(fresh))))


class AdjustReturned(MakeMove, frozen=True):
    """The models already stand in legal places."""

    staying = "Leave them where they are"

    def decision(self, position: Position) -> Decision | None:
        unit = position.unit(self.unit)
        if not unit.on_table or not {model.id for model in unit.living} >= set(self.move.models):
            return None
        prompt = f"Place the returning models of {unit.title}"
        asked = minor_decision("move", unit, prompt, self.move.rule, [Option(self.staying, STAY)])
        return replace(asked, move=self.move)


class Revive(Event, frozen=True):
    """Returns these destroyed models with all their wounds. A spent One Shot weapon stays spent (24.26)."""

    unit: str
    models: tuple[str, ...]
    adjust: bool = False

    def run(self, flow: Flow) -> None:
        unit, fresh = flow.unit(self.unit), tuple[str, ...]()
        for model in (model for model in unit.models if model.destroyed and model.id in self.models):
            if revive(flow, self.unit, model, profile_of(unit, model).W, fresh if self.adjust else ()):
                fresh += (model.id,)
        if self.adjust and fresh:
            flow.then(AdjustReturned(self.unit, Move("return", models=fresh)))
