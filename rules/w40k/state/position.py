"""The whole state of a game of Warhammer 40,000 at one moment, and who is aboard what."""

from collections.abc import Collection, Mapping
from itertools import count

from msgspec.structs import replace

from rules.core.pieces import Pose
from rules.core.ruleset import State
from rules.core.stored import InputError, Side, Stored, opponent
from rules.w40k.state.missions import Missions
from rules.w40k.state.rules import Rule
from rules.w40k.state.turn import Agenda, Turn
from rules.w40k.state.units import Count, Hint, Model, Unit


class Player(Stored, frozen=True, cache_hash=True):
    name: str = ""
    faction: str = ""
    points_limit: Count = 2000
    hints: tuple[Hint, ...] = ()
    detachments: tuple[str, ...] = ()
    rules: tuple[Rule, ...] = ()
    """The army's and its detachments', with their stratagems."""
    army: str = ""
    """The title of the army list."""

    @property
    def army_title(self) -> str:
        """A file with a faction and no `army` has the list's title as the `name`."""
        return self.army or (self.name if self.faction else "")

    def named(self, name: str) -> "Player":
        return replace(self, name=name, army=self.army_title)


class Position(State, frozen=True):
    units: tuple[Unit, ...] = ()
    attacker: Player = Player()
    defender: Player = Player()
    turn: Turn = Turn()
    missions: Missions = Missions()
    agenda: Agenda | None = None
    """None unless the rules engine is running the game."""

    def player(self, side: Side) -> Player:
        return self.attacker if side == "attacker" else self.defender

    def name_of(self, side: Side) -> str:
        """With no name, a player goes by their faction, unless that could mean either of them."""
        own, other = self.player(side), self.player(opponent(side))
        plain = "" if own.faction in (other.faction, other.name) else own.faction
        return own.name or plain or side.capitalize()

    def loose_vp(self, side: Side) -> int:
        """The VP that were entered as a total, and so are in no award."""
        return self.turn.vp.of(side) - sum(each.vp for each in self.missions.awards if each.side == side)

    def unit(self, unit_id: str) -> Unit:
        for unit in self.units:
            if unit.id == unit_id:
                return unit
        raise KeyError(unit_id)

    def army(self, side: Side) -> tuple[Unit, ...]:
        """The side's living units, wherever they are."""
        return tuple(unit for unit in self.units if unit.side == side and unit.living)

    def on_table(self, side: Side | None = None) -> tuple[Unit, ...]:
        return tuple(unit for unit in self.units if side in (None, unit.side) and unit.on_table)

    def enemies(self, unit: Unit) -> tuple[Unit, ...]:
        """The enemy units on the table."""
        return tuple(other for other in self.units if other.side != unit.side and other.on_table)

    def with_units(self, *units: Unit) -> "Position":
        """Each unit takes the place of the one with its id, or is added at the end."""
        given = {unit.id: unit for unit in units}
        kept = tuple(given.pop(unit.id, unit) for unit in self.units)
        return replace(self, units=(*kept, *given.values()))

    def placed(self, poses: Mapping[str, Pose]) -> "Position":
        """With these models put there, legal or not. Their units are then placed on the table."""
        moved = (
            unit.with_models(lambda model: model.posed(poses[model.id]) if model.id in poses else model)
            for unit in self.units
            if any(model.id in poses for model in unit.models)
        )
        return self.with_units(
            *(replace(unit, place="table", aboard=None, provisional=False) for unit in moved)
        )

    def as_placed(self) -> "Position":
        """With no unit provisional."""
        lined_up = [replace(unit, provisional=False) for unit in self.units if unit.provisional]
        return self.with_units(*lined_up) if lined_up else self

    def could_be_anywhere(self, unit: Unit) -> bool:
        """Whether it is provisional, with a zone to set up in and the battle yet to begin."""
        waiting = unit.provisional and unit.on_table and not self.turn.round
        return waiting and bool(self.terrain.zones.of(unit.side))


def passengers(position: Position, transport: Unit) -> list[Unit]:
    return [u for u in position.units if u.place == "embarked" and u.aboard == transport.id and u.living]


def transport_of(position: Position, unit: Unit) -> Unit | None:
    return next((other for other in position.units if other.id == unit.aboard), None)


def hull_of(transport: Unit) -> Model:
    """The model that passengers get out of, even once it is destroyed."""
    return (transport.living or transport.models)[0]


def wreck_of(transport: Unit) -> Unit:
    """The transport as its passengers meet it: still standing."""
    return replace(transport, models=(replace(hull_of(transport), destroyed=False),))


def room_aboard(position: Position, transport: Unit) -> int:
    taken = sum(model.space for unit in passengers(position, transport) for model in unit.living)
    return transport.capacity.space - taken if transport.capacity else 0


def split(position: Position, unit: Unit, leaving: Collection[str] = ()) -> Position:
    """The named models become a unit of their own; with none or all named, the later half does.

    Each part's starting strength is the models that it has, and points are shared by models.
    """
    living = unit.living
    if len(living) < 2:
        raise InputError(f"{unit.title} has too few models to split")
    gone = tuple(model for model in living if model.id in leaving)
    if len(gone) in (0, len(living)):
        gone = living[(len(living) + 1) // 2 :]
    taken = {each.id for each in position.units}
    name = next(name for number in count(2) if (name := f"{unit.id}-{number}") not in taken)
    points = unit.points * len(gone) // len(unit.models)
    rest = tuple(model for model in unit.models if model not in gone)
    own, plus, leaders = unit.title.partition(" + ")
    return position.with_units(
        replace(unit, name=f"{own} A{plus}{leaders}", models=rest, points=unit.points - points),
        replace(unit, id=name, name=f"{own} B{plus}{leaders}", models=gone, points=points),
    )
