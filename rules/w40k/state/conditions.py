"""What must be true for a rule to act. docs/rule-book.md explains each key."""

from functools import lru_cache
from typing import Annotated, Literal, get_args

from msgspec import Meta
from msgspec.structs import replace

from rules.core.stored import Size, Stored

OwnState = Literal[
    "attached", "led", "below_starting_strength", "below_half_strength", "half_strength_or_less", "wounded",
    "shocked", "stationary", "normal_move", "advanced", "fell_back", "arrived", "set_up", "disembarked",
    "charged", "shot", "fought", "selected", "in_action",
]  # fmt: skip
"""Those that the unit alone decides."""
TableState = Literal[
    "on_table", "in_reserves", "embarked", "carrying", "engaged", "in_fight", "can_shoot", "hidden",
    "in_terrain", "on_objective", "on_your_objective", "on_enemy_objective", "on_forward_objective",
    "in_your_zone", "in_enemy_zone", "in_no_mans_land",
    "wholly_in_your_zone", "wholly_in_enemy_zone", "wholly_in_no_mans_land", "wholly_outside_enemy_zone",
    "wholly_outside_your_zone",
]  # fmt: skip
""" "Your" is always the player whose rule it is."""
State = Literal[OwnState, TableState]
Figure = Annotated[int, Meta(ge=0, le=999)]


class Condition(Stored, frozen=True, cache_hash=True):
    """All of its keys hold of one unit. Distances are taken from the rule's holder."""

    has: tuple[str, ...] = ()
    """Any of these keywords, datasheets or core abilities. "Necrons+Mounted" needs both."""
    lacks: tuple[str, ...] = ()
    marked: tuple[str, ...] = ()
    unmarked: tuple[str, ...] = ()
    own_mark: str = ""
    """The holder itself has given it this mark."""
    state: tuple[State, ...] = ()
    not_state: tuple[State, ...] = ()
    most_wounds: Figure | None = None
    """Its toughest model has no more left than this."""
    least_models: Figure | None = None
    most_models: Figure | None = None
    least_toughness: Figure | None = None
    most_toughness: Figure | None = None
    wields: tuple[str, ...] = ()
    """One of its models has a weapon with any of these words in its name, or as a printed ability."""
    least_wielded: Figure = 1
    within: Size | None = None
    wholly_within: Size | None = None
    beyond: Size | None = None
    visible: bool = False
    other: bool = False
    """It is not the holder."""
    itself: bool = False
    objective: str = ""
    """It is on an objective that was picked for this rule."""
    carrying: "Condition | None" = None
    from_edge: Size | None = None
    from_enemy_zone: Size | None = None
    near_friend: "Condition | None" = None
    near_enemy: "Condition | None" = None
    """Some unit meets this, with distances taken from the unit described. Sides are the rule's player's."""
    count: Figure = 1
    """How many must, within `near_friend` or `near_enemy`."""
    from_bearer: bool = False
    to_models: bool = False
    """Within those, the distance is from the rule's bearer; to the models that meet `has`."""
    any: "tuple[Condition, ...]" = ()
    none: "tuple[Condition, ...]" = ()

    round: tuple[Figure, ...] = ()
    army_has: tuple[str, ...] = ()
    holds_half: Literal["no_mans_land", "enemy_zone"] | None = None
    holds: Literal["home", "one_forward", "two_forward", "more"] | None = None
    token: str = ""
    least_tokens: Figure = 1
    ask: str = ""
    """Something that only the players know."""

    # The rest is judged for each attack.
    attack: Literal["ranged", "melee"] | None = None
    foe: "Condition | None" = None
    """The other unit in the attack."""
    weapon: tuple[str, ...] = ()
    not_weapon: tuple[str, ...] = ()
    weapon_has: tuple[str, ...] = ()
    weapon_lacks: tuple[str, ...] = ()
    strength: Literal["higher", "not_higher", "lower", "not_lower"] | None = None
    """The attack's S beside the target's T."""
    least_strength: Figure | None = None
    most_strength: Figure | None = None
    damage: Figure | None = None
    half_range: bool = False
    closest: bool = False
    seen: bool = False
    overwatch: bool = False
    cover: bool | None = None
    critical_wound: bool = False


ATTACK_KEYS = Condition.__struct_fields__[Condition.__struct_fields__.index("attack") :]
ALWAYS = Condition()
OWN_STATES: tuple[State, ...] = get_args(OwnState)


def only(condition: Condition, *keys: str) -> Condition:
    return Condition(**{key: getattr(condition, key) for key in keys})


def without(condition: Condition, *keys: str) -> Condition:
    return replace(condition, **{key: getattr(ALWAYS, key) for key in keys})


@lru_cache(maxsize=4096)
def keys_of(condition: Condition) -> tuple[str, ...]:
    """Those that ask something."""
    return tuple(
        key for key in Condition.__struct_fields__ if getattr(condition, key) != getattr(ALWAYS, key)
    )


@lru_cache(maxsize=4096)
def parted(condition: Condition) -> tuple[Condition, Condition, Condition]:
    """What the table decides, what the unit alone does, and what each attack does."""
    groups = (
        key for key in ("any", "none") if all(each == parted(each)[1] for each in getattr(condition, key))
    )
    keys = ("most_wounds", "least_models", "most_models", *groups)
    own, table = only(condition, *keys), without(condition, *keys, *ATTACK_KEYS)
    for key in ("state", "not_state"):
        states = getattr(condition, key)
        own = replace(own, **{key: tuple(each for each in states if each in OWN_STATES)})
        table = replace(table, **{key: tuple(each for each in states if each not in OWN_STATES)})
    return table, own, only(condition, *ATTACK_KEYS)
