"""A small event: three troopers and a cart, against one gun, on a lopsided table and an even one."""

from msgspec.structs import replace

from rules.core.pieces import Pose
from rules.record.node import ROOT, Action
from rules.w40k.catalogue.fielding import army_of
from rules.w40k.catalogue.layouts import keep_layout
from rules.w40k.event.edits import with_opponent
from rules.w40k.event.event import Entrant, Event, Key
from rules.w40k.event.tables import fresh_game
from tests.support.hosts import gun
from tests.support.tables import box, table, unit

ZONES = {"attacker": box(0, 32, 30, 40), "defender": box(0, 0, 30, 8)}
NEAR, FAR = (
    {"id": name, "category": "dense", "outline": outline}
    for name, outline in (("near", box(3, 26, 13, 30)), ("far", box(17, 10, 27, 14)))
)
EVEN, NEAR_END, FAR_END = (
    Key(1, "my-even", "attacker"),
    Key(1, "my-odd", "attacker"),
    Key(1, "my-odd", "defender"),
)


def terrain(*areas, **keys):
    return table(table=[30, 40], zones=ZONES, areas=list(areas), **keys).terrain


def squad(id, count=3, **keys):
    return unit(id, "attacker", *((2 + 2 * n, 2) for n in range(count)), points=30 * count, **keys)


def army(*units):
    return army_of(table(*units), "attacker")


def gunner(name="Anna", inches=60):
    return Entrant(army(squad("gunner", 1, weapons=[gun(inches)])), name)


def small_event(*units):
    keep_layout(terrain(NEAR, FAR), "Even")
    keep_layout(terrain(NEAR), "Odd")
    me = Entrant(army(*(units or [squad("troops")])), "Me")
    return with_opponent(Event(me, "Open day"), gunner(), ["my-even", "my-odd"])


def in_a_row(position, unit_id, x, y=35):
    return position.placed(
        {m.id: Pose((x + 1.5 * n, y)) for n, m in enumerate(position.unit(unit_id).models)}
    )


def planned(event, key, change):
    """With the player's own plan in that cell."""
    game = fresh_game(event.matchup(key))
    game.play(ROOT, Action("place", "By hand"), change(game.start))
    return event.with_cell(key, event.cells[key].holding(game))


def with_list(event, *units):
    return replace(event.me, army=army(*units))
