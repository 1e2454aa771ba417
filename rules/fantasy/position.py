"""The whole state of a Fantasy Battle table at one moment: its models, units, turn and rules."""

from functools import lru_cache
from typing import Annotated, Literal

import shapely
from msgspec import Meta
from msgspec.structs import replace

from geometry.caches import per_table, weighed
from geometry.shapes import Footprint, Point, turned
from rules.core.notation import dice_of, shape_of
from rules.core.ruleset import State
from rules.core.stored import Angle, Id, InputError, Length, Side, Size, Spot, Stored
from rules.core.terrain import Terrain, polygon

Stat = Annotated[int, Meta(ge=1, le=10)]
Count = Annotated[int, Meta(ge=0, le=100_000)]
Modifier = Annotated[int, Meta(ge=-9, le=9)]
Kind = Literal["missile", "bolt", "stone", "cannon", "diver", "breath"]
Role = Literal["trooper", "character", "monster", "machine", "crew"]
Armour = Literal["shield", "light armour", "heavy armour", "barding"]
Bulk = Literal["small", "man", "cavalry", "big"]
GUESSED: tuple[Kind, ...] = ("stone", "cannon", "diver")


class Profile(Stored, frozen=True):
    M: Annotated[float, Meta(ge=0, le=99)] = 4.0
    BS: Annotated[int, Meta(ge=0, le=10)] = 3
    S: Stat = 3
    T: Stat = 3
    W: Annotated[int, Meta(ge=1, le=20)] = 1
    Ld: Annotated[int, Meta(ge=2, le=10)] = 7


class Weapon(Stored, frozen=True):
    name: str
    range: Size
    """For a guess weapon, the longest guess."""
    kind: Kind = "missile"
    S: Stat | None = None
    """By default its user's."""
    wounds: int | str = 1
    piercing: Modifier = 0
    """Taken off a save, beyond what Strength takes."""
    no_save: bool = False
    move_or_fire: bool = False
    reloads: bool = False
    twice: Modifier | None = None
    """It may fire twice, with this modifier to hit."""
    twice_within: Length = 0.0
    template: Length = 0.0
    """The round template's diameter."""
    splash: Stat | None = None
    """Away from the template's centre it hits at this Strength, for one wound, and armour counts."""

    def __post_init__(self) -> None:
        wounds = dice_of(self.wounds)
        if wounds.count > 2 or wounds.count + wounds.plus < 1:
            raise ValueError(f"{self.name} must cause at least one wound, on at most two dice")
        if self.kind in ("stone", "diver") and not self.template:
            raise ValueError(f'{self.name} needs a "template": its diameter in inches')


class Model(Stored, frozen=True, cache_hash=True):
    id: Id
    at: Spot
    facing: Angle = 0.0
    name: str = ""
    role: Role = "trooper"
    base: str = "hull 20x20"
    profile: Profile = Profile()
    weapon: Weapon | None = None
    armour: tuple[Armour, ...] = ()
    save_bonus: Annotated[int, Meta(ge=0, le=9)] = 0
    """From magic, or a scaly hide."""
    mounted: bool = False
    """On a steed."""
    riding: bool = False
    """On its unit's monster, for as long as that lives."""
    size: Bulk = "man"
    large_target: bool = False
    wounds_lost: Count = 0
    destroyed: bool = False

    def __post_init__(self) -> None:
        if shape_of(self.base).kind != "rectangle":
            raise ValueError(f'the base "{self.base}" is not square or rectangular')
        if self.wounds_lost >= self.profile.W and not self.destroyed:
            raise ValueError(
                f"a model with W {self.profile.W} cannot have lost {self.wounds_lost} wounds and live"
            )

    @property
    @weighed(4096, lambda _: 400)
    def footprint(self) -> Footprint:
        return Footprint(shape_of(self.base), self.at, self.facing)

    @property
    def depth(self) -> float:
        return shape_of(self.base).length

    @property
    def frontage(self) -> float:
        return shape_of(self.base).width

    @property
    def front(self) -> Point:
        """The centre of its front edge."""
        return self.ahead(self.depth / 2)

    @property
    def bulk(self) -> Bulk:
        return "cavalry" if self.mounted else self.size

    @property
    def large_monster(self) -> bool:
        """F5"""
        return self.role == "monster" and self.large_target

    def ahead(self, forward: float, right: float = 0.0) -> Point:
        return turned((self.at[0] + forward, self.at[1] + right), self.facing, self.at)

    def local(self, point: Point) -> Point:
        """How far the point is ahead of the model's centre, and to its right."""
        return turned((point[0] - self.at[0], point[1] - self.at[1]), -self.facing)

    def moved(self, at: Point, facing: float) -> "Model":
        return replace(self, at=(round(at[0], 6), round(at[1], 6)), facing=round(facing % 360, 6))


class Unit(Stored, frozen=True, cache_hash=True):
    id: Id
    side: Side
    models: tuple[Model, ...]
    name: str = ""
    formation: Literal["ranked", "skirmish", "single"] = "ranked"
    """"single" is a character, a monster or a machine, with any rider or crew."""
    points: Count = 0
    melee: str = ""
    """Units with the same name here are in one melee."""
    charging: str = ""
    """The unit that it is charging, which may stand and shoot."""
    moved: bool = False
    marched: bool = False
    charged: bool = False
    fleeing: bool = False
    ready_round: Count = 0
    """It is reloading or being cleared until this round."""
    fired: tuple[Kind, ...] = ()
    """In this phase, as are the next three."""
    losses: Count = 0
    trooper_losses: Count = 0
    panic_tested: bool = False

    @property
    def title(self) -> str:
        return self.name or self.id

    @property
    @weighed(4096, lambda models: 400 * len(models))
    def living(self) -> tuple[Model, ...]:
        return tuple(model for model in self.models if not model.destroyed)

    @property
    @weighed(4096, lambda models: 400 * len(models))
    def bodies(self) -> tuple[Model, ...]:
        """The living models that stand on bases of their own."""
        return tuple(model for model in self.living if self.body(model) is model)

    def body(self, model: Model) -> Model:
        """The model itself, or the monster that it rides."""
        return next(iter(self.of_role("monster")), model) if model.riding else model

    def of_role(self, role: Role) -> tuple[Model, ...]:
        return tuple(model for model in self.models if model.role == role and not model.destroyed)

    def armed(self, kind: Kind) -> tuple[tuple[Model, Weapon], ...]:
        return tuple((m, m.weapon) for m in self.living if m.weapon and m.weapon.kind == kind)

    @property
    def kinds(self) -> tuple[Kind, ...]:
        return tuple(dict.fromkeys(model.weapon.kind for model in self.living if model.weapon))

    @property
    def middle(self) -> Point:
        middle = shapely.MultiPoint([model.at for model in self.bodies or self.models]).centroid
        return middle.x, middle.y

    def with_slain(self, *models: Model) -> "Unit":
        return self.with_models(*(replace(model, destroyed=True) for model in models))

    def with_models(self, *models: Model) -> "Unit":
        given = {model.id: model for model in models}
        return replace(self, models=tuple(given.get(model.id, model) for model in self.models))


Face = Annotated[int, Meta(ge=1, le=6)]
Share = Annotated[float, Meta(gt=0, le=1)]


class Numbers(Stored, frozen=True):
    """The rules' figures. They come from the data file, whose `meanings` say what each is."""

    to_hit: Annotated[int, Meta(ge=2, le=12)]
    over_six: tuple[Face, ...]
    large_target: Modifier
    charging: Modifier
    lone_character: Modifier
    skirmishers: Modifier
    moved: Modifier
    long_range: Modifier
    soft_cover: Modifier
    hard_cover: Modifier
    to_wound: Annotated[tuple[Face, ...], Meta(min_length=1)]
    shield: Modifier
    light_armour: Modifier
    heavy_armour: Modifier
    barding: Modifier
    steed: Modifier
    shelter: Length
    skirmish_gap: Length
    hill_ranks: Count
    wood_depth: Size
    wood_height: Size
    behind_obstacle: Length
    rider_on: Face
    look_out_sir: Face
    template_hit: Face
    half_covered: Share
    panic_share: Share
    fast_flight: Length
    artillery_die: Annotated[tuple[Annotated[int, Meta(ge=1, le=99)], ...], Meta(min_length=5, max_length=5)]
    scatter_hits: Annotated[int, Meta(ge=0, le=6)]
    misfire_destroyed: Annotated[int, Meta(ge=0, le=6)]
    misfire_delayed: Annotated[int, Meta(ge=0, le=6)]
    breath_tip: Size
    breath_width: Size


class HouseRules(Stored, frozen=True):
    guess_first: bool = True
    large_monsters_see_over: bool = True
    excess_hits_reach_characters: bool = False
    machines_over_enemies: bool = False
    doom_diver_no_los: bool = True
    natural_one_misses: bool = True
    handguns_reload: bool = False


class Guess(Stored, frozen=True):
    """A machine's declared shot. The machine faces along its aim."""

    id: Id
    aim: Angle
    range: Size


class Turn(Stored, frozen=True):
    round: Count = 0
    side: Side = "attacker"
    stage: Literal["move", "guess", "shoot"] = "move"
    guesses: tuple[Guess, ...] = ()
    """Those not yet resolved."""
    finished: bool = False


class Player(Stored, frozen=True):
    name: str = ""


class Position(State, frozen=True, kw_only=True):
    numbers: Numbers
    house_rules: HouseRules = HouseRules()
    attacker: Player = Player()
    defender: Player = Player()
    turn: Turn = Turn()
    units: tuple[Unit, ...] = ()

    def name(self, side: Side) -> str:
        return (self.attacker if side == "attacker" else self.defender).name or side.capitalize()

    def unit(self, unit_id: str) -> Unit:
        for unit in self.units:
            if unit.id == unit_id:
                return unit
        known = ", ".join(unit.id for unit in self.units[:12])
        raise InputError(f'there is no unit "{unit_id[:40]}"; the units are {known or "none"}')

    def on_table(self, side: Side | None = None) -> tuple[Unit, ...]:
        return tuple(unit for unit in self.units if unit.living and side in (None, unit.side))

    def enemies(self, unit: Unit) -> tuple[Unit, ...]:
        return tuple(other for other in self.on_table() if other.side != unit.side)

    def opponents(self, unit: Unit) -> tuple[Unit, ...]:
        """The enemy units in its melee. It is in one only while there are any."""
        return tuple(other for other in self.enemies(unit) if other.melee == unit.melee) if unit.melee else ()

    def with_units(self, *units: Unit) -> "Position":
        """Each unit takes the place of the one with its id, or is added at the end."""
        given = {unit.id: unit for unit in units}
        kept = tuple(given.pop(unit.id, unit) for unit in self.units)
        return replace(self, units=(*kept, *given.values()))


@per_table(lru_cache(4096))
def ground(terrain: Terrain, at: Point) -> float:
    """The height of the highest hill under a point."""
    hills = (hill for hill in terrain.floors if shapely.intersects_xy(polygon(hill.outline), *at))
    return max((hill.height for hill in hills), default=0.0)
