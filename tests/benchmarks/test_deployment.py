"""A suggestion against the line-up.

WARBOARD_PLANS sets how many of the 180 pairs of layout and army are tried, each layout once before any twice.
WARBOARD_GAMES sets how many games are played, and WARBOARD_SHARE=2 fields every second unit in them.
"""

import os
import time
from statistics import mean, median

import pytest

from geometry import compiled
from rules.core.stored import SIDES, opponent
from rules.record.game import Game
from rules.w40k.analysis.computer.play import play_out, play_their_turn
from rules.w40k.analysis.deployment.aims import TEMPERS, Aims
from rules.w40k.analysis.deployment.checklist import checklist
from rules.w40k.analysis.deployment.ground import is_legal
from rules.w40k.analysis.deployment.lanes import boxed_in
from rules.w40k.analysis.deployment.line_up import deploy_plainly, lined_up
from rules.w40k.analysis.deployment.roles import holds_home
from rules.w40k.analysis.deployment.scores import first_turn
from rules.w40k.analysis.deployment.search.rounds import searched
from rules.w40k.analysis.deployment.suggestion import suggest, suggestions
from rules.w40k.analysis.evaluation.strikes import worth
from rules.w40k.catalogue.armies import SAMPLES
from rules.w40k.catalogue.fielding import without_units
from rules.w40k.catalogue.layouts import event_terrains
from rules.w40k.ruleset import RULESET
from tests.benchmarks.gunline import against_a_hundred
from tests.benchmarks.sight_tables import hundred_a_side, sampled_sight, timed
from tests.support.whole_games import army

ARMIES = ("gunline", "horde", "transports", "knights")
ENEMIES = ("necrons", "gunline", "space-marines")
USUAL = Aims(formations=True)


@pytest.fixture(autouse=True)
def compiled_kernels():
    compiled.warm()


def size(name, usual):
    return int(os.environ.get(f"WARBOARD_{name}", usual))


def search(position, side, aims):
    units = [unit.id for unit in position.on_table(side)]
    return searched(position, side, aims, units, [aims.boldness], lambda *_: None)[0]


def faults(position, side):
    illegal = [f"{unit.id} is not legal" for unit in position.army(side) if not is_legal(position, unit.id)]
    boxed = [f"{unit} is boxed in" for unit in boxed_in(position, side)]
    return illegal + boxed + ["home is not held"] * (not holds_home(position, side))


def test_a_suggestion_halves_the_points_exposed_to_an_enemy_as_placed():
    shares = []
    for terrain in list(event_terrains())[:: max(1, 180 // size("PLANS", 180))]:
        found = suggest(against_a_hundred(terrain), "attacker", Aims())
        shares.append(found.after.exposed / found.before.exposed)
        print(f"\n{terrain.source.layout:26} {found.before.exposed} -> {found.after.exposed} exposed", end="")
    print(f"\nMedian share still exposed: {median(shares):.0%}")
    assert median(shares) <= 0.5


class Drafted(Exception):
    pass


def first_draft(position, side):
    """The seconds until the window has a balanced plan to show."""

    def stop(_, best=None):
        if best and best.name == "Balanced":
            raise Drafted

    start = time.process_time()
    with pytest.raises(Drafted):
        suggestions(position, side, USUAL, progress=stop)
    return time.process_time() - start


def measured(position, side, both_ways):
    """The figures for one army on one layout, and what is wrong with either of its plans."""
    start, draft = time.process_time(), first_draft(position, side)
    found = suggest(position, side, USUAL)
    seconds, kept = time.process_time() - start, search(position, side, Aims())
    before, mine = found.before.loss.points, position.army(side)
    held = sum(unit.points for unit in found.position.army(side) if unit.place == "reserves")
    figures = {
        "loss": found.after.loss.points / before,
        "loss with all on the table": checklist(kept, side, Aims(), brief=True).loss.points / before,
        "in reserves": held / sum(unit.points for unit in mine),
        "first draft s": draft,
        "finished s": seconds,
        "line-up's objectives in a move": len(found.before.objectives),
        "its objectives in a move": len(found.after.objectives),
    }
    for name, plan in (("line-up's", position), ("its", found.position)) * both_ways:
        first = first_turn(plan, side, USUAL)
        figures |= {
            f"{name} damage": first.damage,
            f"{name} objectives": len(first.objectives),
            f"{name} VP": first.vp,
        }
    for name in ("Cautious", "Bold") * both_ways:
        other = search(position, side, Aims(TEMPERS[name], formations=True))
        figures[f"{name} loss"] = checklist(other, side, Aims(), brief=True).loss.points / before
    return figures, faults(found.position, side) + faults(kept, side)


def test_against_a_provisional_enemy_it_halves_the_loss_holds_home_and_boxes_nothing_in():
    terrains, rows, wrong, baselines = list(event_terrains()), [], [], []
    for number in range(size("PLANS", 180)):
        terrain, side = terrains[number * 7 % 45], SIDES[number // 12 % 2]
        names = ARMIES[number % 4], ENEMIES[number // 4 % 3]
        if number % 10 == 0:
            baselines.append(timed(lambda: sampled_sight(hundred_a_side()))[0])
        position = lined_up(terrain, *map(army, names[:: 1 if side == "attacker" else -1]))
        figures, found = measured(position, side, both_ways=number % 3 == 0)
        rows.append((names[0], figures))
        wrong += (f"{terrain.source.layout}, {names[0]}: {each}" for each in found)
        print(
            f"\n{terrain.source.layout} {names}",
            *(f"{e:.2f}" for e in figures.values()),
            *found,
            end="",
            flush=True,
        )
    for name in (*ARMIES, "all"):
        own = [figures for each, figures in rows if name in (each, "all")]
        keys = dict.fromkeys(key for each in own for key in each)
        medians = {key: median(each[key] for each in own if key in each) for key in keys}
        print(f"\n{name}:", ", ".join(f"{key} {value:.2f}" for key, value in medians.items()), end="")
    print(f"\nSight baseline: {median(baselines):.2f} s")
    targets = {
        "half the loss": medians["loss"] <= 0.5,
        "a draft in 2 s": medians["first draft s"] <= 2,
        "3 baselines": medians["finished s"] <= 3 * median(baselines),
    }
    assert wrong + [name for name, met in targets.items() if not met] == []


def mirrored(seed):
    terrains, names = list(event_terrains()), sorted(SAMPLES)
    position = lined_up(terrains[seed * 11 % 45], *[army(names[seed % len(names)])] * 2)
    for each in SIDES:
        benched = [unit.id for n, unit in enumerate(position.army(each)) if n % size("SHARE", 1)]
        position = deploy_plainly(without_units(position, benched), each)
    return position


def taken_in_a_first_turn(position, side, seed):
    game = Game(RULESET, position.as_placed())
    game.seed = seed
    end = game.position(play_their_turn(game, 0, side)[1])
    return sum(map(worth, position.army(opponent(side)))) - sum(map(worth, end.army(opponent(side))))


def test_a_played_first_turn_takes_half_as_much_from_a_suggestion():
    """Their line-up does not reply to the plan, so this is kinder than the expected loss."""
    rows = []
    for seed in range(size("SEED", 700), size("SEED", 700) + 12):
        line_up, side = mirrored(seed), SIDES[seed // 6 % 2]
        plans = line_up, search(line_up, side, USUAL)
        rows.append([taken_in_a_first_turn(p, by, seed) for by in (opponent(side), side) for p in plans])
    lost_before, lost, dealt_before, dealt = map(mean, zip(*rows, strict=True))
    print(f"\nLost {lost:.0f} points, from {lost_before:.0f}; took {dealt:.0f}, from {dealt_before:.0f}")
    assert lost <= lost_before / 2


def mirror_match(seed, side):
    """The side's suggestion is made before it has seen where the line-up stands. Returns its lead in VP."""
    game = Game(RULESET, search(mirrored(seed), side, USUAL).as_placed())
    vp = game.position(play_out(game, seed)).turn.vp
    return vp.of(side) - vp.of(opponent(side))


def test_a_suggestion_beats_the_line_up_in_65_games_of_a_hundred():
    """The sparring partner plays both sides. Each seed is played twice, with the sides swapped."""
    leads = []
    for match in range(size("GAMES", 40)):
        leads.append(mirror_match(size("SEED", 700) + match // 2, SIDES[match % 2]))
        print(f"{leads[-1]:+d}", end=" ", flush=True)
    wins = sum(lead > 0 for lead in leads)
    print(f"\nWon {wins} of {len(leads)}, drew {leads.count(0)}; mean lead {mean(leads):+.1f} VP")
    assert wins >= 0.65 * len(leads)
