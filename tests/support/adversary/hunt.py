"""One scene's hunt: take the spots that Warboard calls safe, and creep toward them with legal moves."""

import math
import random
from collections import Counter
from functools import partial

import numpy as np
import shapely
from msgspec import Struct
from msgspec.structs import replace

from rules.core.pieces import Pose
from rules.w40k.analysis.deployment.aims import Aims
from rules.w40k.analysis.deployment.checklist import checklist
from rules.w40k.analysis.exposure.maps import shading
from rules.w40k.analysis.exposure.sightings import WIDEST_MARGIN, exposure_at, sightings, unit_exposure
from rules.w40k.rulings.coherency import coherency
from rules.w40k.rulings.placement import placement, standing, surface_at
from rules.w40k.state.position import Position
from rules.w40k.state.units import Model
from tests.support.adversary.looks import Spots, holds, with_me
from tests.support.adversary.mover import Mover, heading
from tests.support.adversary.plays import Play
from tests.support.adversary.scenes import Scene, point_in

HAIR = 0.002
_MOST_RULED = 60
RUNGS = (-0.4, -0.1, -0.03, -HAIR, 0.02, 0.04, 0.07, 0.1, 0.15, 0.25, 0.5, 1.0, 2.0)
"""Inches out from the edge of the safe ground. A play that sees a lower rung is varied further."""


class FalseSafe(Struct, frozen=True):
    scene: Scene
    claim: str
    model: Model
    start: Position
    play: Play

    def __str__(self):
        looker = self.start.unit(self.play.unit.id).model(self.play.model.id)
        said = f"{self.scene}: safe by the {self.claim} at {self.model.pose}"
        return f"{said}, but {looker.id} gets there from {looker.pose} by {self.play.legs}"


def stood(scene, spots):
    """My model at each spot, upstairs if it is so minded and can be; None where it cannot stand."""
    terrain, model = scene.position.terrain, scene.me.living[0]
    floor = surface_at(terrain, model.elevation) if model.elevation else shapely.Polygon()
    models = [
        replace(model, id=f"me.{number}").posed(
            Pose(
                (float(x), float(y)), model.facing, model.elevation * bool(shapely.intersects_xy(floor, x, y))
            )
        )
        for number, (x, y) in enumerate(spots)
    ]
    barred = {name for each in standing(terrain, scene.me, *models) for name in each.models}
    return [None if each.id in barred else replace(each, id=model.id) for each in models]


def edges(scene, safe, rng, count):
    """Points on the edge of the safe ground, each with the way out, where I could stand on either side."""
    rings = shapely.get_rings(shapely.get_parts(safe))
    corners = [shapely.get_coordinates(ring) for ring in rings]
    if not corners:
        return []
    starts, ends = (np.concatenate([each[part] for each in corners]) for part in (slice(-1), slice(1, None)))
    picked = rng.choices(range(len(starts)), np.hypot(*(ends - starts).T), k=6 * count)
    along = (ends - starts)[picked]
    points = starts[picked] + along * np.array([[rng.random()] for _ in picked])
    ways = along[:, ::-1] * (1, -1) / np.hypot(*along.T)[:, None]
    ways[shapely.intersects_xy(safe, *(points + HAIR * ways).T)] *= -1
    sides = zip(stood(scene, points - 0.05 * ways), stood(scene, points + 0.15 * ways), strict=True)
    return [(at, out) for at, out, both in zip(points, ways, sides, strict=True) if all(both)][:count]


class Hunt:
    """`effort` is about how many moves it tries. Without a map, it finds the edge by the ruling alone."""

    def __init__(self, scene, effort, mapped=True):
        self.scene, self.effort, self.rng = scene, effort, random.Random(str(scene))
        # Each ruling on a screened table is proved from nothing, as my model changes the enemy's ground.
        self.safe, self._ruled, count = shapely.Polygon(), [], 6 if scene.screened else max(6, effort // 20)
        if mapped := mapped and not scene.screened:
            self.safe = shading(scene.position, scene.me, scene.me.living[0], scene.threat).safe
            shapely.prepare(self.safe)
        self.edges = edges(scene, self.safe, self.rng, count) if mapped else list(self._ruled_edges(count))
        self.mover = Mover(scene, self.rng, [at for at, _ in self.edges])
        self.plays, self.pairs, self.found = set(), Counter(), {}
        """The distinct legal plays; their pairs with safe spots, by claim; the false safes."""
        self.hindered = 0
        """Hits on a safe spot that fail once my model is really there."""
        self._deepest = {}
        """For each edge: the lowest rung that is seen, my model on it, and the play that sees it."""

    def run(self):
        claims = [*self._by_map(), *self._by_ruling(), *self._by_checklist()]
        margins = list(self._margins())
        claims += [
            ("margin, mine", model) for _, centre, inches in margins for model in self._ring(centre, inches)
        ]
        plays = self._creep()
        self._test(self.scene.position, plays, claims)
        self._ask_where_it_got()
        for edge, model, inches in margins:
            self._start_nearer(edge, model, inches, plays)
        return self

    def ruled_safe(self, model):
        return not self._sightings(model).exposed

    def _sightings(self, model, moves=False):
        scene = self.scene
        if not scene.screened:
            return sightings(scene.position, scene.me, scene.threat, [model], moves=moves)
        position = with_me(scene.position, model)
        return sightings(position, position.unit("me"), scene.threat, moves=moves)

    def _with_margin(self, model):
        scene = self.scene
        if not scene.screened:
            return exposure_at(scene.position, scene.me, model, model.at, scene.threat)
        position = with_me(scene.position, model)
        return unit_exposure(position, position.unit("me"), scene.threat)

    def _ruled_edges(self, count):
        """Each between a safe spot and the nearest one that is not."""
        table = shapely.box(0, 0, *self.scene.position.terrain.table)
        spots = [point_in(table, self.rng) for _ in range(min(self.effort, _MOST_RULED))]
        models = list(filter(None, stood(self.scene, spots)))
        self._ruled = list(filter(self.ruled_safe, models))
        seen = [model.at for model in models if model not in self._ruled]
        for model in self._ruled[:count] if seen else ():
            low, high = np.array(model.at), np.array(min(seen, key=partial(math.dist, model.at)))
            out = (high - low) / math.dist(low, high)
            while math.dist(low, high) > 0.05 and (middle := stood(self.scene, [(low + high) / 2])[0]):
                low, high = (
                    (np.array(middle.at), high) if self.ruled_safe(middle) else (low, np.array(middle.at))
                )
            yield low, out

    def _on(self, edge, *inches):
        at, out = self.edges[edge]
        return stood(self.scene, [at + each * out for each in inches])

    def _by_map(self):
        """Just inside its edge, and all over it, for a lane that it has missed altogether."""
        if self.safe.is_empty:
            return
        spots = [at - HAIR * out for at, out in edges(self.scene, self.safe, self.rng, self.effort // 3)]
        spots += [point_in(self.safe, self.rng) for _ in range(self.effort // 3)]
        for model in filter(None, stood(self.scene, spots)):
            if shapely.intersects_xy(self.safe, *model.at):
                yield "map", model

    def _by_ruling(self):
        """The last spot that it calls safe on the way out."""
        yield from (("ruling", model) for model in self._ruled)
        for edge in range(len(self.edges)):
            low, high, last = -0.1, 0.2, None
            for _ in range(7):
                (model,) = self._on(edge, middle := (low + high) / 2)
                low, high, last = (
                    (middle, high, model) if model and self.ruled_safe(model) else (low, middle, last)
                )
            if last:
                yield "ruling", last

    @property
    def _asks_as_the_checklist_does(self):
        return self.scene.threat.move == "advance" and self.scene.threat.shot

    def _checked_safe(self, model):
        checks = checklist(with_me(self.scene.position, model), "attacker", Aims()).units
        return next(each for each in checks if each.unit == "me").verdict == "safe"

    def _by_checklist(self):
        """Its "safe" also covers all within the tolerance."""
        for edge in range(len(self.edges) // 3) if self._asks_as_the_checklist_does else ():
            models = filter(None, self._on(edge, -0.2, -0.27, -0.5))
            if model := next(filter(self._checked_safe, models), None):
                yield from (("checklist", each) for each in (model, *self._ring(model, Aims().tolerance)))

    def _margins(self):
        for edge in range(len(self.edges) // 4):
            if model := self._on(edge, -self.rng.choice((0.1, 0.2, 0.4, 0.8, 2.2)))[0]:
                ruled = self._with_margin(model)
                if not ruled.exposed and ruled.margin > 2 * HAIR:
                    yield edge, model, min(ruled.margin, WIDEST_MARGIN)

    def _ring(self, model, inches):
        spots = [model.at + (inches - HAIR) * heading(step * math.tau / 24) for step in range(24)]
        return [each for each in stood(self.scene, spots) if each and each.elevation == model.elevation]

    def _creep(self):
        """Moves by lot, and then round after round of changes to those that came nearest."""
        rungs = [
            (edge, inches, model)
            for edge in range(len(self.edges))
            for inches, model in zip(RUNGS, self._on(edge, *RUNGS), strict=True)
            if model
        ]
        ladders, plays = Spots(self.scene, (model for _, _, model in rungs)), []
        fresh = [self.mover.devise() for _ in range(self.effort // 2)]
        fresh += self._shown_to_it()
        for _ in range(9):
            plays += (fresh := self._new(fresh))
            for row, column in np.argwhere(ladders.hit_by(fresh)).tolist():
                edge, inches, model = rungs[column]
                if inches <= self._deepest.get(edge, (math.inf,))[0]:
                    self._deepest[edge] = inches, model, fresh[row]
            best = [play for _, _, play in self._deepest.values()]
            fresh = [self.mover.varied(self.rng.choice(best)) for _ in range(self.effort // 10 * bool(best))]
        return plays

    def _shown_to_it(self):
        """At some edges it also starts from the move that Warboard shows, and tries to better that."""
        for edge in range(0, len(self.edges), 2):
            for model in filter(None, self._on(edge, 0.15)):
                seen = self._sightings(model, moves=True).sightings
                yield from (self.mover.adopted(each.legs) for each in seen if each.unit == "enemy")

    def _new(self, plays):
        known = {(play.model.id, play.model.pose): play for play in plays if play and play.unit.on_table}
        fresh = [play for key, play in known.items() if key not in self.plays]
        self.plays.update(known)
        return fresh

    def _test(self, start, plays, claims):
        hits = Spots(self.scene, (model for _, model in claims)).hit_by(plays)
        for (claim, model), column in zip(claims, hits.T, strict=True):
            self.pairs[claim] += len(plays)
            for row in np.flatnonzero(column)[: None if self.scene.screened else 8]:
                if self._keep(claim, model, start, plays[row]):
                    break

    def _keep(self, claim, model, start, play):
        if proved := holds(self.scene, start, play, model):
            self.found[claim, model.pose] = FalseSafe(self.scene, claim, model, start, play)
        self.hindered += not proved
        return proved

    def _ask_where_it_got(self):
        """The other way about: the furthest spots that it has hit must not be called safe."""
        for edge, (_, model, play) in self._deepest.items():
            claims = {
                "map": shapely.intersects_xy(self.safe, *model.at),
                "ruling": self.ruled_safe(model),
                "checklist": self._asks_as_the_checklist_does and edge % 3 == 0 and self._checked_safe(model),
            }
            for claim in filter(claims.get, claims):
                self._keep(claim, model, self.scene.position, play)

    def _start_nearer(self, edge, model, inches, plays):
        """The unit that stands on the table starts elsewhere, by less than the margin."""
        position = self.scene.position
        placed = position.on_table("defender")
        if self.scene.anywhere or not (placed and plays):
            return
        best = self._deepest[edge][2] if edge in self._deepest else self.rng.choice(plays)
        at = np.array(placed[0].living[0].at)
        goals = [model.at, *(leg.path[0].at for leg in best.legs[:1])]
        rungs = filter(None, stood(self.scene, np.linspace(model.at, self.edges[edge][0], 12)))
        ladder = Spots(self.scene, rungs)
        for angle in (*(math.atan2(*(goal - at)[::-1]) for goal in goals), self.rng.uniform(0, math.tau)):
            across, down = ((inches - HAIR) * heading(angle)).tolist()
            models = tuple(replace(m, at=(m.at[0] + across, m.at[1] + down)) for m in placed[0].models)
            unit = replace(placed[0], models=models)
            if not (placement(position, unit, zone=False) or coherency(unit)):
                self._creep_from(position.with_units(unit), best, ladder)

    def _creep_from(self, start, best, ladder):
        """Toward the ladder's first rung."""
        mover, lowest, plays = Mover(replace(self.scene, position=start), self.rng, []), math.inf, []
        for _ in range(3):
            plays += (fresh := self._new(mover.varied(best) for _ in range(self.effort // 40)))
            for row, rung in np.argwhere(ladder.hit_by(fresh)).tolist():
                lowest, best = (rung, fresh[row]) if rung <= lowest else (lowest, best)
        self._test(start, plays, [("margin, theirs", ladder.models[0])])
