"""The plain rulings on whether a play sees or shoots a spot."""

import numpy as np
from msgspec.structs import replace

from rules.w40k.abilities.attacks import target_of, weapon_range
from rules.w40k.rulings.attacks.aiming import Aiming
from rules.w40k.rulings.attacks.weapons import manners, shooting_violations, usable_weapons
from rules.w40k.rulings.placement import placement
from rules.w40k.rulings.ranges import distance
from rules.w40k.rulings.sight.blockers import terrain_scenery
from rules.w40k.rulings.sight.visibility import Crowd, Sightlines, new_party, sees
from tests.support.adversary.plays import in_their_turn, replayed


class Spots:
    """My model at many places, each of them alone on the table."""

    def __init__(self, scene, models):
        self.scene, self.models = scene, list(models)
        party = new_party(scene.position.terrain, scene.me, tuple(self.models))
        # Lone Operative is measured to the whole unit, and here each model is a unit.
        self._lone, self._crowd = party.lone or np.inf, Crowd([replace(party, lone=None)])

    def hit_by(self, plays):
        """Whether each play (rows) sees each spot (columns), and has it in range if that is asked."""
        if not (plays and self.models):
            return np.zeros((len(plays), len(self.models)), dtype=bool)
        terrain, looking = self.scene.position.terrain, _shooting(plays[0])[1]
        eyes = Crowd([new_party(terrain, looking, tuple(play.model for play in plays))])
        found = Sightlines(terrain_scenery(terrain), eyes, self._crowd).visible
        for row, play in enumerate(plays):
            inches = min(self._lone, _range(self.scene, play))
            if inches < np.inf:
                found[row] &= self._within(play.model, inches, found[row])
        return found

    def _within(self, model, inches, asked):
        centres = np.hypot(*(self._crowd.stands.footprints.circles[:, :2] - model.at).T)
        widths = model.outline.shape.reach + self.models[0].outline.shape.reach
        found = np.hypot(centres, 10.0 * bool(model.elevation or self.scene.me.living[0].elevation)) < inches
        for column in np.flatnonzero(asked & ~found & (centres < inches + widths)):
            found[column] = distance(model, self.models[column]) <= inches
        return found


def _shooting(play):
    position = in_their_turn(play.position, "shooting")
    return position, position.unit(play.unit.id)


def _range(scene, play):
    if not scene.threat.shot:
        return np.inf
    target = target_of(scene.me)
    if shooting_violations(play.position, play.unit):
        return -np.inf
    weapons = usable_weapons(play.unit, [play.model], target)
    return max((weapon_range(equipped, target) for _, _, equipped in weapons), default=-np.inf)


def with_me(position, model):
    return position.with_units(replace(position.unit("me"), models=(model,), place="table"))


def holds(scene, start, play, model):
    """Whether it still works, move by move, with my model really there to get in the way."""
    start = with_me(start, model)
    if placement(start, start.unit("me"), zone=False):
        return False
    if not (play := replayed(start, play.legs) if play.legs else replace(play, position=start)):
        return False
    position, unit = _shooting(play)
    me, looker = position.unit("me"), unit.model(play.model.id)
    if not scene.threat.shot:
        return bool(sees(position, unit, me)[unit.living.index(looker)].any())
    aiming = Aiming(position, unit, me, manners(position, unit, "shoot")[0])
    able = (not aiming.refusal(looker, index) for index in range(len(looker.weapons)))
    return not shooting_violations(position, unit) and any(able)
