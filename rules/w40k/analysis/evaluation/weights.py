"""The evaluation's named weights."""

import numpy as np
from msgspec import Struct

from geometry.shapes import Flags, Floats


class ResultWeights(Struct, frozen=True):
    """For the expected result. `tests/benchmarks/fit_result.py` fits them to computer games."""

    shots: float = 1.18
    blows: float = 0.52
    """How fast a turn's attacks wear their targets down, beside the mean harm of those in reach."""
    opening: float = 0.82
    fading: float = 0.92
    """What is left of that in the battle's first turn, and for each turn further ahead."""
    seen: float = 0.63
    aimed: float = 0.97
    """In the turn under way: the share that lines of sight decide, and what attacks along them count for."""
    stride: float = 0.65
    """How far a unit goes for an objective, as a share of its fastest move."""
    loyal: float = 1.8
    idle: float = 0.23
    """Beside an objective at its feet: the further pull of one that it is on, and that of its other jobs."""
    cling: float = 0.71
    """The chance that a unit is still there is this power of the share that is left of it."""
    deeds: float = 0.7
    """The chance that a primary's action is done on an objective that is held."""
    narrow: float = 0.58
    other: float = 0.23
    """The share that a primary's line pays if it needs a particular kill, or what the outline cannot tell."""
    hopes: float = 0.6
    """The share that is scored of what the cards in hand promise."""
    card: float = 2.0
    """The VP for each card to be drawn, between equal armies."""
    initiative: float = 2.0
    """The VP that the side to move gains by picking its ground, beyond the outline's average turn."""
    spread: float = 5.7
    growth: float = 0.7
    """The final lead's standard deviation with one turn left. It grows as this power of the turns."""


class Weights(Struct, frozen=True):
    """Every judgement of taste, for the computer, the coach and the suggested deployment alike."""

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
    strength: tuple[float, ...] = (0.05, 0.4, 0.7, 0.9, 1.0, 1.0)
    """A point of an army, by the turns that it has left."""
    usual_army: float = 2000.0
    usual_score: float = 8.0
    """The size of army that `vp` is set for, and the VP that a primary or the secondaries give in a round."""
    worthwhile: float = 5.0
    poor_odds: float = 0.25
    long_odds: float = 0.15
    """The least that a charge must gain, and the least chance of one that is planned, or tried."""

    # Objectives.
    denial: float = 0.9
    """The enemy's score, beside its own."""
    their_wants: float = 0.6
    """The same, in what an objective is worth before it is known who will hold the rest."""
    foothold: float = 0.15
    unseen_cards: float = 0.4
    """The VP on holding any objective, and on the cards that have yet to be drawn."""
    stays: float = 0.8
    contest: float = 0.6
    """The chance that a unit stays on its objective, and that it goes to the only one in its reach."""
    dearer: float = 0.3
    """What is left of those chances for a friend that has better things to do."""
    attrition: float = 0.25
    """The share of a friend that a turn takes, before it is known where that will stand."""
    cleared: float = 0.7
    """The share of the objectives that an enemy holds which destroying it earns."""

    # Cards.
    bounty: float = 0.8
    given_up: float = 0.5
    """The share that counts of the VP for a kill: ours, and theirs."""
    standing: float = 0.7
    """What is left of a card's VP if a unit must last through their turn for it."""
    hope: float = 0.55
    lasting: float = 0.85
    """A tier of a card, for each further deed that it needs: in this turn, or in any."""
    unmet: float = 0.4
    """A line that needs something else as well."""
    fresh_card: float = 2.2
    """The VP that a card from the deck brings."""
    kept_card: float = 0.7
    """The share of its promise that a card adds to a hand that is refilled anyway."""
    mortality: float = 0.12
    """The chance in each turn that any one enemy is destroyed in the course of things."""
    focus: float = 0.6
    """The share of all that could attack an enemy which does, if a card wants it destroyed."""

    # The turns to come.
    patience: float = 0.55
    """A gain, for each further turn that it takes to reach."""
    later_ground: float = 0.6
    later_errands: float = 0.6
    later_attacks: float = 0.6
    later_charges: float = 0.9
    """Objectives, cards, targets and fights that must wait for another turn."""
    held_on: float = 0.25
    """What each of two further rounds adds to an objective that is yet to be taken."""
    at_hand: float = 0.17
    """The share of a unit that it earns by being in midfield rather than far from it. A gunner earns half."""
    spare: float = 0.1
    """The share of an objective that a unit earns by being in reach, however the contest stands."""

    # Attacks, both ways.
    finish: float = 0.4
    """The share of a lone model's worth that goes only with its last wound. For a squad, it is half that."""
    teamwork: float = 0.6
    """The share of what friends have yet to do to an enemy that is counted on."""
    spotting: float = 0.1
    """The share of its shots that a unit gives up by marking a target for others."""
    gunfire: float = 0.2
    silenced: float = 0.4
    """The share of a gunner that a fight wastes, and of the enemy's shooting that it stops."""
    fear: float = 0.62
    """The share of what could strike a unit that does."""
    avoidable: float = 0.85
    """The share of that loss which the army would be spared if the unit hid."""
    daring: float = 0.75
    """The chance that an enemy which could charge comes out to do so."""
    watched: float = 0.5
    """The chance that flamers which could fire Overwatch at a unit do."""
    going_second: float = 0.85
    """What is left of the fear in deploying, as its side may move first."""
    decoy: float = 1.0
    """How much an enemy's other targets draw its attacks away."""
    blocked: float = 0.4
    denied: float = 0.25
    """The share that a screen saves: of a charge, and of reserves that are kept out of all our ground."""
    engaged: float = 0.4
    must_move: float = 0.7
    hidden: float = 0.15
    cover: float = 0.8
    """What is left of an attack if its unit is engaged or must move to see, or its target is so protected."""
    cargo: float = 0.3
    """The share of its passengers that is lost with a transport."""
    guessed: float = 0.65
    """What is left of an attack from an enemy that could be anywhere."""

    # The rest are for deploying, where a point of expected loss costs 1.
    overstated: float = 0.7
    """How much more a gain counts against an enemy that is counted in all its best places at once."""
    exposed: float = 0.12
    singled_out: float = 0.2
    """Beside the army's loss: the share of a unit that a plain move can get at, and of all that it brings."""
    certain: float = 0.45
    """What is added to the first if the enemy has been placed, and so no guess is made."""
    remote: float = 0.15
    """The share of all that the enemy could bring on it at worst."""
    narrowly: float = 0.3
    """What is left of a danger that it escapes by less than a finger's width."""
    in_the_open: float = 2.5
    """How many times its risk counts for Infiltrators that are in no terrain."""
    straggling: float = 0.01
    """A unit's share for each inch that its models are from its middle."""
    pinned: float = 0.1
    """The least share of a unit that being charged costs."""
    stranded: float = 0.5
    """The share of its passengers that a transport stakes: they are left on foot, and in the open."""
    opening: float = 2.6
    """The rounds of an objective that reaching it in the first turn earns: the first there tends to stay."""
    next_turn: float = 0.6
    support: float = 0.5
    """What is left of that for a unit that falls short, and for each further unit."""
    delay: float = 0.15
    """A unit's share that is lost for each further move to the nearest objective, and to the mean one."""
    aloof: float = 0.03
    askew: float = 0.03
    """The same: for each inch further from the table's centre, and for a lane that runs sideways."""
    first_blood: float = 1.5
    """A point that it could strike, beside other gains. By default, that makes it 0.4 of one lost."""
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
    cramped: float = 160.0
    out_of_role: float = 400.0
    off_home: float = 2000.0
    boxed_in: float = 3000.0


WEIGHTS = Weights()
RESULT = ResultWeights()


def deployment_risk(worst: Floats, shot: Flags, likely: Floats, placed: float) -> Floats:
    """The share of a unit at stake, from the shares that are struck at worst and in each likely case.

    `placed` is the share of the enemy whose places are known.
    """
    plainly = (WEIGHTS.exposed + WEIGHTS.certain * placed) * shot + WEIGHTS.singled_out * likely / (
        1 + likely
    )
    return np.asarray(WEIGHTS.remote * worst / (1 + worst) + plainly.mean(axis=0))


def wariness(boldness: float) -> float:
    """The share of a unit that a cautious plan would pay to be a table's length from the enemy's tricks."""
    return 0.1 * max(0.0, 1 - 4 * boldness)


def zeal(boldness: float) -> float:
    """What a point of gain counts for in a deployment, beside a point lost: a quarter by default."""
    return 0.04 + 3.36 * boldness**2
