"""The evaluation's named weights."""

import numpy as np
from msgspec import Struct

from geometry.shapes import Floats


class Weights(Struct, frozen=True):
    """Every judgement of taste, for the computer, the coach and the suggested deployment alike."""

    # These four are for the expected result, and are in VP.
    turn_vp: float = 10.0
    """A turn in hand."""
    ground_vp: float = 3.0
    """Each objective more than the enemy holds."""
    material_vp: float = 15.0
    """Each round with the only army left."""
    round_spread: float = 9.0
    """The standard deviation that one more round adds to the final lead."""

    vp: float = 22.0
    """The points that one victory point is worth."""
    cp: float = 30.0
    """The points that a command point must bring when it is the only one."""
    token: float = 6.0
    """One of an army's own tokens."""
    once: float = 30.0
    """What a once-a-battle rule must bring in the first round. It falls to nothing by the last."""
    hindrance: float = 15.0
    """Securing an objective, or battle-shock in a unit."""
    unpriced_wound: float = 12.0
    strength: tuple[float, ...] = (1.0, 1.0, 1.0, 0.9, 0.65, 0.3)
    """By round: killing pays for the turns that are left."""
    denial: float = 0.6
    """The enemy's score, beside its own."""
    bounty: float = 0.4
    """The share of the VP that an enemy holds or gives up which attacking it earns."""
    standing: float = 0.7
    """The share of a card's VP that standing in the right place earns."""
    patience: float = 0.55
    """A gain, for each further turn that it takes to reach."""
    later_ground: float = 0.8
    later_attacks: float = 0.9
    """Objectives, and enemies, that are still out of reach."""
    contest: float = 0.4
    """The share of the enemy's OC in reach of an objective that goes there."""
    fear: float = 0.4
    """The share of what could strike a unit that does."""
    decoy: float = 0.5
    """How much each other target near an enemy draws its attacks away."""
    engaged: float = 0.4
    must_move: float = 0.7
    hidden: float = 0.4
    cover: float = 0.8
    """What is left of an attack if its unit is engaged or must move to see, or its target is so protected."""
    cargo: float = 0.3
    """The share of its passengers that is lost with a transport."""

    # The rest are for deploying, where a point of expected loss costs 1.
    guessed: float = 0.65
    """What it costs against an enemy that could be anywhere, and so counts in all its best places."""
    exposed: float = 0.25
    singled_out: float = 0.35
    """Beside the army's loss: the share of a unit that a plain move can get at, and of all that it brings."""
    certain: float = 0.35
    """What is added to the first if the enemy has been placed, and so no guess is made."""
    remote: float = 0.15
    """What is left of these for the worst that the enemy could do."""
    pinned: float = 0.1
    """The least share of a unit that being charged costs."""
    stranded: float = 0.5
    """The share of its passengers that a transport stakes: they are left on foot, and in the open."""
    opening: float = 0.8
    """The share of an objective's worth that reaching it in the first turn earns."""
    next_turn: float = 0.6
    support: float = 0.5
    """What is left of that for a unit that falls short, and for each further unit."""
    delay: float = 0.15
    """A unit's share that is lost for each further move to the nearest objective, and to the mean one."""
    askew: float = 0.03
    """The same, for a vehicle or monster whose lane runs sideways."""
    first_blood: float = 0.5
    """The share that counts of what a unit could strike, since its side may not go first."""
    shown: float = 0.5
    """The chance that a slice of their zone will show it a target."""
    lane: float = 0.3
    """The share of a gunner that is earned by having every forward objective under its guns."""
    screened: float = 0.2
    """The share of the enemy's arrivals that is earned by denying them the whole back field."""
    deep_strike: float = 0.25
    walk_on: float = 0.55
    """The share of a unit that waiting in reserves costs, by how it will arrive."""
    unhidden: float = 0.25
    """It is held back only if its risk on the table is this share of it."""
    held_back: float = 0.3
    """The most of an army that a cautious plan holds back. A bold one holds half that."""
    cramped: float = 80.0
    out_of_role: float = 300.0
    boxed_in: float = 1500.0


WEIGHTS = Weights()


def deployment_risk(worst: Floats, likely: Floats, placed: float) -> Floats:
    """The share of a unit at stake, from the shares that are struck at worst and in each likely case.

    `placed` is the share of the enemy whose places are known.
    """
    exposed = WEIGHTS.exposed + WEIGHTS.certain * placed

    def stake(struck: Floats) -> Floats:
        return np.asarray(exposed * (struck > 0) + WEIGHTS.singled_out * (1 - np.exp(-struck)))

    return np.asarray(WEIGHTS.remote * stake(worst) + stake(likely).mean(axis=0))


def zeal(boldness: float) -> float:
    """What a point of gain counts for in a deployment, beside a point lost: a quarter by default."""
    return 0.04 + 2.75 * boldness**2 + 2.4 * boldness**3
