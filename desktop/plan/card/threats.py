"""Drawing the threat: where the worst enemies would move to, their way there, and their clear lines."""

from collections.abc import Collection, Iterable, Sequence
from typing import TYPE_CHECKING

import numpy as np
from PySide6.QtCore import QRectF

from desktop.canvas.sketch import Sketch, footprint_path
from desktop.canvas.view import Canvas, Overlay
from desktop.plan.card.checks import WORST_FEW, Checks
from desktop.plan.exposure.planner import ExposurePlanner
from desktop.plan.verdicts import MARKS
from desktop.shell import theme
from desktop.shell.actions import IN_40K
from desktop.shell.names import short_name
from desktop.shell.session import Session
from geometry.shapes import Footprint, Point
from rules.core.stored import opponent
from rules.w40k.abilities.in_force import all_have
from rules.w40k.rulings.ranges import distance
from rules.w40k.rulings.sight.spots import stood_at
from rules.w40k.rulings.wording import percent
from rules.w40k.state.position import Position
from rules.w40k.state.units import Model

if TYPE_CHECKING:
    from rules.w40k.analysis.deployment.check import Splashed
    from rules.w40k.analysis.exposure.sightings import Exposure, Sighting

_HOWS = {"advanced": ", advancing", "arrived": ", arriving", "disembarked": ", getting out"}
FADED = 0.25


def _bounds(base: Footprint) -> QRectF:
    return footprint_path(base).boundingRect()


def _keep_labels_off(sketch: Sketch, ghosts: Iterable[Model]) -> None:
    boxes = [sketch.view.mapRect(_bounds(ghost.outline)).getCoords() for ghost in ghosts]
    sketch.room.keep_off(np.array(boxes, dtype=float).reshape(-1, 4))


def route_of(position: Position, shot: "Sighting") -> list[Point]:
    """From where the model or its transport stands, or would be set up, to where it shoots from."""
    points = [pose.at for leg in shot.legs for pose in leg.path]
    if shot.legs and not (first := shot.legs[0]).move.sets_up:
        return [*(m.at for m in position.unit(first.unit).models if m.id == first.model), *points]
    return points


class ThreatLines(Overlay):
    """They show with Safe ground or Damage, and for the enemy whose bar is under the pointer."""

    session: Session[Position]
    where, exported = IN_40K, False

    def __init__(self, canvas: Canvas, checks: Checks, planner: ExposurePlanner) -> None:
        super().__init__(canvas)
        self._checks, self._planner = checks, planner
        for signal in (checks.pointed, checks.unit_query.changed, planner.hover.changed, planner.switched):
            signal.connect(self.update)

    @property
    def _at_rest(self) -> bool:
        return not self.session.previewing and self.canvas.board is self.session.board

    def drawn(self) -> list[str]:
        """The enemies whose threat to the selected unit is on show."""
        if not self._at_rest or self._planner.hover.answer:
            return []
        threats, pointed = self._checks.threats, self._checks.pointed_at
        worst = threats[:WORST_FEW] if self._planner.active else []
        return [*(each for each in worst if each != pointed), *(each for each in threats if each == pointed)]

    def splash(self) -> "Splashed | None":
        """The one that the card tells of."""
        found = self._checks.unit_query.answer
        if not (found and found.check.why and self._planner.active):
            return None
        return next(iter(found.check.threats.splashes), None)

    def named(self) -> Collection[str]:
        """A ghost carries its own name."""
        if hovered := self._planner.hover.answer:
            return [each.unit for each in hovered.sightings[:WORST_FEW] if each.how == "standing"]
        army, shots = self._checks.army, self._checks.shots
        if army and self._checks.pointed_at and not self.session.unit_id:
            pairs = ((each.enemy, each.target) for each in army.loss.shares)
            return next((pair for pair in pairs if pair[0] == self._checks.pointed_at), ())
        standing = [each for each in self.drawn() if each not in shots or shots[each].how == "standing"]
        splash = self.splash()
        return [*standing, *filter(None, (splash.enemy, splash.neighbour))] if splash else standing

    def start_of(self, enemy: str) -> str:
        """A charge is drawn from where the enemy stands, which may be far from where it would start."""
        position = self.session.position
        unit = position.unit(enemy)
        zone = self._checks.assumed.against(opponent(unit.side)).zone
        if not (position.could_be_anywhere(unit) if zone is None else zone):
            return ""
        return ", if it infiltrates" if all_have(unit, "Infiltrators") else ", from its best start"

    def paint(self, sketch: Sketch) -> None:
        checks = self._checks
        if not self._at_rest:
            return
        if hovered := self._planner.hover.answer:
            self._paint_spot(sketch, hovered)
        elif not self.session.unit_id:
            if len(pair := list(self.named())) == 2:
                self._paint_reach(sketch, pair[0], pair[1], "")
        elif found := checks.unit_query.answer:
            models, charges = self.session.position.unit(found.check.unit).living, found.check.threats.charges
            _keep_labels_off(
                sketch, (shot.observer for unit, shot in checks.shots.items() if unit in self.drawn())
            )
            for enemy in self.drawn():
                with sketch.faded(FADED if checks.pointed_at not in ("", enemy) else 1.0):
                    if shot := checks.shots.get(enemy):
                        self._paint_shot(sketch, shot, models)
                    elif enemy in charges and enemy not in found.check.threats.shot_by:
                        words = f"Charge {percent(charges[enemy])}{self.start_of(enemy)}"
                        self._paint_reach(sketch, enemy, found.check.unit, words)
            if splash := self.splash():
                self._paint_reach(sketch, splash.enemy, splash.neighbour, "")
                words = f'{"Splash" if splash.enemy else splash.rule} {splash.inches:g}"'
                self._paint_reach(sketch, splash.neighbour, found.check.unit, words)
            seen = found.exposure.seen if found.exposure and self._planner.active else ()
            for model in (each for each in models if each.id in seen and len(seen) < len(models)):
                sketch.draw(model.footprint.grown(3 * sketch.px), line=theme.DANGER, width=2)

    def _paint_spot(self, sketch: Sketch, ruling: "Exposure") -> None:
        stood = stood_at(self.session.board.terrain, self._planner.subject[1], self._planner.spot)
        risky = ruling.indirect or (ruling.margin is not None and ruling.margin < self.session.tolerance)
        mark, ink = (MARKS["at_risk"], theme.WARNING) if risky else (MARKS["safe"], theme.GOOD)
        mark, ink = (MARKS["exposed"], theme.DANGER) if ruling.exposed else (mark, ink)
        lobbed = ", but not from indirect fire" * bool(ruling.indirect and not ruling.exposed)
        sketch.draw(stood.outline, theme.colour(ink, 0.25), ink, 1.5)
        _keep_labels_off(sketch, (stood, *(shot.observer for shot in ruling.sightings[:WORST_FEW])))
        for shot in ruling.sightings[:WORST_FEW]:
            self._paint_shot(sketch, shot, [stood])
        sketch.label(_bounds(stood.outline), f"{mark} {ruling.headline}{lobbed}", ink, pixels=12)

    def _paint_shot(self, sketch: Sketch, shot: "Sighting", models: Sequence[Model]) -> None:
        tint, ghost = theme.SIDE[shot.shooter.side], shot.observer
        if len(route := route_of(self.session.position, shot)) > 1:
            sketch.line(route, tint, 1.4, dashed=True)
            sketch.dot(route[0], tint, 2.5)
        target = next((model for model in models if model.id == shot.target), models[0])
        sketch.line(shot.line or (ghost.at, target.at), theme.DANGER, 1.8, dashed=not shot.line)
        if shot.how != "standing":
            sketch.draw(ghost.outline, theme.colour(tint, 0.25), tint, 1.5, dashed=True)
            how = (
                ", indirectly"
                if shot.indirect
                else ", perhaps"
                if shot.undecided
                else _HOWS.get(shot.how, "")
            )
            name = short_name(shot.shooter.title) + ", upstairs" * (ghost.elevation > 0)
            sketch.label(_bounds(ghost.outline), name + how, tint)

    def _paint_reach(self, sketch: Sketch, enemy: str, target: str, words: str) -> None:
        """Who goes for whom. It is no route."""
        on_table = {unit.id: unit for unit in self.session.position.on_table()}
        if len(units := [on_table[each] for each in (enemy, target) if each in on_table]) == 2:
            a, b = min(
                ((a, b) for a in units[0].living for b in units[1].living), key=lambda two: distance(*two)
            )
            sketch.arrow([a.at, b.at], theme.DANGER, 1.8, dashed=True)
            if words:
                sketch.label([(a.at[0] + b.at[0]) / 2, (a.at[1] + b.at[1]) / 2], words, theme.DANGER)
