"""The tables that the adversary plays on. It is the defender, and hunts the unit "me"."""

import math
import random
from functools import partial

import shapely
from msgspec import Struct
from msgspec.structs import replace

from rules.core.pieces import Pose
from rules.core.terrain import polygon
from rules.w40k.analysis.exposure.threat import Threat
from rules.w40k.catalogue.layouts import layout_terrain
from rules.w40k.rulings.placement import placement
from rules.w40k.state.position import Position
from tests.support.ruled import at_turn, with_rule
from tests.support.tables import box, table, unit

LAYOUTS = (
    "bm-purge-vs-recon-02", "bm-take-vs-take-02", "bm-assets-vs-assets-01", "bm-disrupt-vs-recon-03",
    "bm-take-vs-prio-01", "bm-recon-vs-recon-01", "bm-purge-vs-purge-03", "bm-take-vs-disrupt-02",
)  # fmt: skip
WINGS = [[2.6, 0], [0.5, 0.5], [-0.4, 2.4], [-0.8, 0.5], [-1.9, 0], [-0.8, -0.5], [-0.4, -2.4], [0.5, -0.5]]
BARREL = [
    [-1.6, -1.1],
    [1.4, -1.1],
    [1.4, -0.2],
    [3.2, -0.2],
    [3.2, 0.2],
    [1.4, 0.2],
    [1.4, 1.1],
    [-1.6, 1.1],
]


def body(base, keywords, height, M, **keys):
    return {"base": base, "keywords": keywords.split(), "height": height, "profile": {"M": M}, **keys}


BODIES = {
    "round": (body("32", "Infantry", 1.5, 6), body("40", "Infantry", 2, 5), body("80", "Vehicle", 3.5, 8)),
    "oval": (
        body("75x42", "Mounted", 2, 10),
        body("120x92", "Monster", 4, 8),
        body("60x35", "Beast", 1.5, 9),
    ),
    "hull": (body("hull 115x75", "Vehicle", 2.5, 10), body("hull 140x60", "Vehicle Frame", 3.2, 8)),
    "silhouette": (
        body("50", "Monster", 3.5, 8, silhouette=WINGS),
        body("60", "Vehicle Frame", 2.5, 9, silhouette=BARREL),
        body("32", "Infantry", 1.8, 6, silhouette="70x30"),
    ),
    "drawn": (
        body([[3.4, 0], [0.8, 1.3], [-1.2, 1.3], [-1.2, -1.3], [0.8, -1.3]], "Vehicle Frame", 2.5, 9),
        body([[2.6, 0.9], [-0.3, 0.4], [-0.2, -1.7]], "Vehicle", 2, 8),
    ),
}
TROOPER, WALKER = BODIES["round"][0], BODIES["round"][2]
FLYERS = (body("32", "Infantry Fly", 1.8, 12), body("75x42", "Mounted Fly", 2.2, 12))
RIDES = (body("hull 115x75", "Vehicle Transport Frame", 3, 12), body("100", "Vehicle Transport", 2.5, 10))
SCOUTS = {"abilities": ['Scouts 7"']}


class Kind(Struct, frozen=True):
    """What a scene is about. Whatever it leaves open is drawn by lot."""

    enemies: tuple[dict, ...] = (*BODIES["round"], *BODIES["oval"], *BODIES["hull"], *BODIES["silhouette"])
    mine: tuple[dict, ...] = (TROOPER, TROOPER, WALKER)
    moves: tuple[str, ...] = ("normal", "normal", "advance")
    enemy: dict = {}
    me: dict = {}
    rule: dict = {}
    """One of the enemy's own, in the rule book's shorthand."""
    start: str = "table"
    """Or "upstairs", "squad", "engaged", "reserves", "zone" or "provisional". It is the ride's, if any."""
    rides: tuple[dict, ...] = ()
    upstairs: bool = False
    """I stand on a floor wherever there is one."""
    screened: bool = False
    """The question is asked with me on the table, and so my army keeps arrivals away."""


CLIMBERS = (TROOPER, BODIES["oval"][2], BODIES["silhouette"][2], BODIES["oval"][1])
ANY = ("advance",)
DEEP_STRIKE = {"abilities": ["Deep Strike"]}
SCREENED = {"moves": ANY, "start": "reserves", "screened": True}
KINDS = {
    **{f"{name} enemy": Kind(bodies) for name, bodies in BODIES.items()},
    **{f"{name} target": Kind(mine=BODIES[name]) for name in ("oval", "hull", "silhouette", "drawn")},
    "standing": Kind(moves=("none",)),
    "mixed squad": Kind((TROOPER,), start="squad"),
    "enemy upstairs": Kind(CLIMBERS[:3], start="upstairs"),
    "target upstairs": Kind(CLIMBERS, CLIMBERS[:3], upstairs=True),
    "flyer": Kind(FLYERS),
    "passenger": Kind(CLIMBERS[:3], rides=RIDES),
    "wide passenger": Kind((body("80", "Infantry", 3, 5), body("120x92", "Infantry", 3, 5)), rides=RIDES),
    "passenger of a flyer": Kind((TROOPER,), rides=(body("60", "Vehicle Transport Fly Frame", 3, 12),)),
    "passenger of a scout": Kind((TROOPER,), moves=ANY, enemy=SCOUTS, rides=(RIDES[1] | SCOUTS,)),
    "passenger from the zone": Kind((TROOPER,), moves=("normal",), start="provisional", rides=RIDES),
    "passenger from reserves": Kind((TROOPER,), moves=ANY, start="reserves", rides=RIDES[1:]),
    "super-heavy walker": Kind((WALKER | {"height": 6.0, "abilities": ["Super-heavy Walker"]},)),
    "scout": Kind(moves=ANY, enemy=SCOUTS),
    "advance": Kind(moves=ANY),
    "fall back": Kind(start="engaged", rule={"effects": {"allow": "shoot_after_fall_back"}}),
    "arrival": Kind(moves=ANY, start="reserves"),
    "deep strike": Kind(moves=ANY, enemy=DEEP_STRIKE, start="reserves"),
    "screened arrival": Kind(**SCREENED),
    "screened deep strike": Kind(enemy=DEEP_STRIKE, **SCREENED),
    "screened closer arrival": Kind(rule={"effects": {"arrival": 6}}, **SCREENED),
    "screened arrival in a zone": Kind(
        enemy=DEEP_STRIKE,
        rule={"effects": {"arrival": 6, "where": {"state": "wholly_in_no_mans_land"}}},
        **SCREENED,
    ),
    "screened passenger": Kind((TROOPER,), rides=(RIDES[1] | DEEP_STRIKE,), **SCREENED),
    "zone": Kind(moves=("none", "normal"), start="zone"),
    "provisional scout": Kind(CLIMBERS, moves=ANY, enemy=SCOUTS, start="provisional"),
    "infiltrator": Kind(
        CLIMBERS, moves=("none", "normal"), enemy={"abilities": ["Infiltrators"]}, start="zone"
    ),
    "hidden": Kind(mine=CLIMBERS[:3]),
    "lone operative": Kind(mine=(TROOPER,), me={"abilities": ["Lone Operative"]}),
    "rule: more Move": Kind(rule={"phase": "your_movement", "effects": {"M": 3}}),
    "rule: through terrain": Kind(BODIES["hull"], rule={"effects": {"allow": "through_terrain"}}),
    "rule: ignores height": Kind(CLIMBERS, rule={"effects": {"allow": "ignore_height"}}),
    "rule: detection": Kind(mine=(TROOPER,), rule={"effects": {"detection": 3, "against": True}}),
    "rule: closer arrival": Kind(moves=ANY, rule={"effects": {"arrival": 3}}, start="reserves"),
    "rule: further out": Kind(CLIMBERS[:3], rule={"effects": {"disembark": 6}}, rides=RIDES),
}


class Scene(Struct, frozen=True):
    kind: str
    seed: int
    position: Position
    """In it "me" has no place yet."""
    threat: Threat
    anywhere: bool = False
    """The enemy has yet to set up."""

    @property
    def screened(self):
        return KINDS[self.kind].screened

    @property
    def me(self):
        return self.position.unit("me")

    def __str__(self):
        where = self.position.terrain.source.layout or "a small table"
        return f"scene({self.kind!r}, {self.seed}), {self.threat.verb} {self.threat.when} on {where}"


def scene(name, seed):
    """Even seeds are on small tables, and odd ones on event layouts."""
    kind, rng = KINDS[name], random.Random(f"{name} {seed}")
    terrain = layout_terrain(rng.choice(LAYOUTS)) if seed % 2 else small_table(rng)
    move = rng.choice(kind.moves)
    shot = kind.start == "reserves" or rng.random() < (0.75 if move == "advance" else 0.3)
    position = replace(table(*_units(kind, rng, seed % 2)), terrain=terrain)
    for each in position.units:
        if each.place == "table":
            position = position.with_units(_stood(position, each, kind, rng))
    me = position.unit("me")
    level = min((floor.height for floor in terrain.floors), default=0.0) * kind.upstairs
    pose = Pose((0.0, 0.0), rng.uniform(0, 360), level)
    position = position.with_units(me.with_models(lambda model: model.posed(pose)))
    if kind.start in ("reserves", "engaged"):
        position = at_turn(position, round=rng.choice((2, 3)), phase="end")
    if kind.rule:
        position = with_rule(position, "enemy", **kind.rule)
    threat = Threat(move, shot, scouts=move == "advance")
    if kind.start == "zone":
        threat = replace(threat, zone=True)
    return Scene(name, seed, position, threat, kind.start in ("zone", "provisional"))


def _units(kind, rng, large):
    def guns(inches):
        return [{"range": inches}, {"name": "Carbine", "range": inches - 3, "abilities": ["Assault"]}]

    inches = rng.choice((9, 10) if kind.start == "reserves" else (18, 24, 36) if large else (12, 18))
    enemy = rng.choice(kind.enemies) | {"weapons": guns(inches)} | kind.enemy
    spots = [(0, 0)]
    if kind.start == "squad":
        leader = body("50", "Infantry Character", 2.8, 5, weapons=guns(inches - 6))
        spots += [{"at": [2, 0], **leader}, {"at": [0, 1.8], **body("25", "Infantry", 1, 7)}]
    start = {"reserves": {"place": "reserves"}, "provisional": {"provisional": True}}.get(kind.start, {})
    if kind.rides:
        yield unit("ride", "defender", (0, 0), **rng.choice(kind.rides), capacity={"space": 10}, **start)
        start = {"place": "embarked", "aboard": "ride"}
    yield unit("enemy", "defender", *spots, **enemy, **start)
    pickets = (9 if large else 4) * (1 + kind.screened)
    for number in range({"reserves": pickets, "engaged": 1}.get(kind.start, 0)):
        yield unit(f"picket {number}", "attacker", (0, 0), **TROOPER)
    yield unit("me", "attacker", (0, 0), **rng.choice(kind.mine), **kind.me, place="undeployed")


def _stood(position, mover, kind, rng):
    """Somewhere legal, and for the enemy most often in its zone."""
    terrain, enemy = position.terrain, position.unit("enemy")
    tied = kind.start in ("zone", "provisional") or kind.enemy == SCOUTS
    in_zone = mover.side == "defender" and kind.start != "upstairs" and (tied or rng.random() < 0.6)
    for _ in range(3000):
        ground, level = shapely.box(0, 0, *terrain.table), 0.0
        if in_zone:
            ground = polygon(terrain.zones.defender)
        elif kind.start == "upstairs":
            floor = rng.choice(terrain.floors)
            ground, level = polygon(floor.outline), floor.height
        elif kind.screened:
            ground = shapely.box(terrain.table[0] * 0.55, 0, *terrain.table)
        elif kind.start == "engaged" and mover.side == "attacker":
            ground = enemy.living[0].footprint.grown(2)
        (x, y), facing = point_in(ground, rng), rng.uniform(0, 360)
        models = (m.posed(Pose((m.at[0] + x, m.at[1] + y), facing, level)) for m in mover.models)
        there = replace(mover, models=tuple(models))
        if not placement(position, there, zone=in_zone):
            return there
    raise AssertionError(f"no room for {mover.id}")


def point_in(region, rng):
    left, top, right, bottom = region.bounds
    while not shapely.intersects_xy(region, *(at := (rng.uniform(left, right), rng.uniform(top, bottom)))):
        pass
    return at


def small_table(rng):
    """42" by 20", with pointed areas, ruins with a floor, and walls with a narrow gap, all at odd angles."""
    areas, features, floors = [], [], []
    middles = [(x, y) for x in (6, 13.5, 21, 28.5, 36) for y in (5, 15)]
    for number, (middle, piece) in enumerate(zip(middles, rng.sample("rrrrtttggg", 10), strict=True)):
        angle, name = rng.uniform(0, math.tau), f"piece {number}"
        laid = partial(_laid, middle, angle)
        if piece == "t":
            tip = [[rng.uniform(2, 3.6), 0], [-2, 3], [-rng.uniform(0.5, 2.5), 0], [-2, -3]]
            areas.append({"id": name, "outline": laid(tip), "category": rng.choice(("light", "dense"))})
        elif piece == "r":
            corner = [[-2.4, -2.4], [2.4, -2.4], [2.4, -2.1], [-2.1, -2.1], [-2.1, 2.4], [-2.4, 2.4]]
            areas.append({"id": name, "outline": laid(box(-2.6, -2.6, 2.6, 2.6)), "category": "dense"})
            wall = {"id": f"{name} wall", "outline": laid(corner), "height": 5, "windows": rng.random() < 0.6}
            features.append(wall)
            floors.append({"id": f"{name} floor", "outline": laid(box(-2.1, -2.1, 1.6, 1.2)), "height": 3})
        else:
            gap, height = rng.choice((0.03, 0.06, 0.3, 1.0)), rng.choice((1.9, 3.5, 6))
            for side in (-1, 1):
                outline = laid(box(-0.2, side * gap, 0.2, side * 3.6))
                features.append({"id": f"{name} wall {side}", "outline": outline, "height": height})
    zones = {"defender": [[0, 0], [9, 0], [6, 20], [0, 20]], "attacker": box(32, 0, 42, 20)}
    return table(table=[42, 20], areas=areas, features=features, floors=floors, zones=zones).terrain


def _laid(middle, angle, outline):
    cos, sin = math.cos(angle), math.sin(angle)
    return [[middle[0] + x * cos - y * sin, middle[1] + x * sin + y * cos] for x, y in outline]
