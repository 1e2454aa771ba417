"""Models and units with their datasheets, as printed. `abilities.in_force` counts their effects in."""

import re
from collections.abc import Callable, Iterable
from functools import cache, cached_property, lru_cache
from typing import Annotated, Literal

import msgspec
from msgspec import Meta
from msgspec.structs import replace

import assets
from geometry.shapes import Footprint, Shape
from rules.core.notation import dice_of, shape_of
from rules.core.pieces import Pose
from rules.core.stored import Angle, Id, Length, Side, Size, Spot, Spots, Stored
from rules.w40k.state.effects import Effect
from rules.w40k.state.rules import Rule
from rules.w40k.state.turn import Activity

Stat = Annotated[int, Meta(ge=1, le=999)]
Needed = Annotated[int, Meta(ge=2, le=7)]


class Profile(Stored, frozen=True):
    """By default a plain trooper's. M 0 cannot move, and Sv 7 is no save."""

    M: Length = 6.0
    T: Stat = 3
    Sv: Needed = 5
    W: Stat = 1
    Ld: Annotated[int, Meta(ge=2, le=12)] = 7
    OC: Annotated[int, Meta(ge=0, le=999)] = 1
    InSv: Needed | None = None
    InSv_ranged: Needed | None = None
    InSv_melee: Needed | None = None


class Weapon(Stored, frozen=True, cache_hash=True):
    """One profile of one weapon. A model with two of a weapon lists it twice."""

    name: str = "Weapon"
    range: Size | Literal["melee"] = "melee"
    A: int | str = 1
    skill: Needed | None = 4
    S: Stat = 3
    AP: Annotated[int, Meta(ge=-9, le=0)] = 0
    D: int | str = 1
    abilities: tuple[str, ...] = ()
    """As printed: "Rapid Fire 1", "Anti-Vehicle 4+", "Lethal Hits: Monster/Vehicle"."""
    choice: str = ""
    """A model's profiles with the same `choice` are one weapon, which uses one of them (04.01.03)."""

    def __post_init__(self) -> None:
        dice_of(self.A)
        dice_of(self.D)

    @property
    def melee(self) -> bool:
        return self.range == "melee"

    @property
    def inches(self) -> float:
        return 0.0 if self.range == "melee" else self.range


@lru_cache(maxsize=8192)
def folded(printed: str) -> str:
    """A keyword or ability without its letter case, brackets, hyphens and inch marks."""
    return " ".join(re.sub(r'[\[\]"”″_\u2010-\u2014-]', " ", printed.casefold().replace("’", "'")).split())


@lru_cache(maxsize=4096)
def keyword(printed: str) -> str:
    """Singular and plural are one keyword (02.05)."""
    return folded(printed).removesuffix("s")


class _HeightClass(msgspec.Struct):
    keyword: str
    per_inch_of_base: float
    least: float
    most: float


class _Heights(msgspec.Struct):
    classes: list[_HeightClass]


@cache
def _classes() -> list[_HeightClass]:
    return msgspec.json.decode(assets.read("heights.json"), type=_Heights).classes


def estimated_height(keywords: Iterable[str], base: Shape) -> float:
    has = {"", *map(keyword, keywords)}
    found = next(each for each in _classes() if keyword(each.keyword) in has)
    return round(min(found.most, max(found.least, found.per_inch_of_base * min(base.length, base.width))), 1)


Role = Literal["bodyguard", "leader", "support"]
UnitRole = Literal["hold_home", "screen", "stage", "shoot", "infiltrate", "ride", "reserve"]
Place = Literal["table", "reserves", "embarked", "undeployed"]
Count = Annotated[int, Meta(ge=0, le=1_000_000)]


class Model(Stored, frozen=True, cache_hash=True):
    id: Id
    """Unique in the game."""
    at: Spot
    facing: Angle = 0.0
    elevation: Length = 0.0
    name: str = ""
    base: str | Spots = "32"
    silhouette: str | Spots | None = None
    height: Size = 1.5
    solid: bool | None = None
    """Whether it blocks other units' sight. By default hulls do, and models on bases do not."""
    profile: Profile = Profile()
    weapons: tuple[Weapon, ...] = ()
    keywords: tuple[str, ...] = ()
    abilities: tuple[str, ...] = ()
    estimated: tuple[Literal["base", "height", "silhouette"], ...] = ()
    part: Count = 0
    """Which of its unit's `parts` it comes from."""
    space: Count = 1
    """The room that it takes in a transport."""
    wounds_lost: Count = 0
    destroyed: bool = False
    dying: str = ""
    """The unit that has destroyed it, while it stays on the table to fight (05.04.05)."""
    spent: tuple[int, ...] = ()
    """Which of its `weapons` have used their one shot."""
    wargear: tuple[str, ...] = ()
    """The wargear rules of its part that it bears."""

    def __post_init__(self) -> None:
        shape_of(self.base)
        if self.silhouette is not None:
            shape_of(self.silhouette)

    @property
    def footprint(self) -> Footprint:
        return Footprint(shape_of(self.base), self.at, self.facing)

    @property
    def outline(self) -> Footprint:
        """Its silhouette on the table."""
        return Footprint(shape_of(self.silhouette or self.base), self.at, self.facing)

    @property
    def pose(self) -> Pose:
        return Pose(self.at, self.facing, self.elevation)

    def posed(self, pose: Pose) -> "Model":
        return replace(self, at=pose.at, facing=pose.facing, elevation=pose.elevation)


class Hint(Stored, frozen=True):
    """A note on a rule, with any effects that stand for it. Only older files have these."""

    name: str
    text: str = ""
    effects: tuple[Effect, ...] = ()


class Part(Stored, frozen=True, cache_hash=True):
    """One entry of an army list. An attached unit has several."""

    name: str
    role: Role = "bodyguard"
    datasheet: str = ""
    points: Count = 0
    stand_in: bool = False
    hints: tuple[Hint, ...] = ()
    revision: Count = 0
    """That of the catalogue which it came from."""
    rules: tuple[Rule, ...] = ()
    warlord: bool = False


class Capacity(Stored, frozen=True):
    space: Count
    needs: tuple[str, ...] = ("Infantry",)
    """A passenger has at least one of these keywords."""
    bars: tuple[str, ...] = ()


class Unit(Stored, frozen=True, cache_hash=True, dict=True):
    id: Id
    side: Side
    models: tuple[Model, ...]
    """All that it started with: the destroyed stay listed."""
    name: str = ""
    points: Count = 0
    parts: tuple[Part, ...] = ()
    place: Place = "table"
    aboard: str | None = None
    """The transport that it is embarked in."""
    capacity: Capacity | None = None
    fired: bool = False
    """It made ranged attacks in this turn or the last."""
    battle_shocked: bool = False
    pinned: bool = False
    """The deployment search leaves it where it is."""
    provisional: bool = False
    """Warboard lined it up, and no player has placed it."""
    role: UnitRole | None = None
    """What its player wants of it in a deployment. With None, Warboard chooses."""
    effects: tuple[Effect, ...] = ()
    activity: Activity = Activity()
    under_fire: tuple[int, ...] = ()
    """The parts that were alive when the attacks now being made on it began (19.04)."""
    fired_unseen: bool = False
    """It made ranged attacks in the last turn, by a rule that kept it Hidden."""
    conferred: tuple[Effect, ...] = ()
    """What rules give it where it stands. `resolve` works these out, and no file holds them."""

    @property
    def title(self) -> str:
        return self.name or self.id

    @cached_property
    def living(self) -> tuple[Model, ...]:
        return tuple(model for model in self.models if not model.destroyed)

    @cached_property
    def standing(self) -> tuple[Model, ...]:
        """The living models that can still be hurt."""
        return tuple(model for model in self.living if not model.dying)

    @cached_property
    def on_table(self) -> bool:
        return self.place == "table" and bool(self.living)

    def model(self, model_id: str) -> Model:
        return next(model for model in self.models if model.id == model_id)

    def with_models(self, change: Callable[[Model], Model]) -> "Unit":
        return replace(self, models=tuple(map(change, self.models)))

    def part_role(self, model: Model) -> Role:
        return self.parts[model.part].role if model.part < len(self.parts) else "bodyguard"
