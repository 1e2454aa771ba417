"""Games as players meet them: any sample army against any other, on every layout and mission."""

from itertools import product
from random import Random

from msgspec.structs import replace

from rules.core.stored import SIDES
from rules.games import game_from
from rules.record.game import Game
from rules.record.game_file import encode_game
from rules.w40k.abilities.in_force import has_keyword
from rules.w40k.analysis.computer.play import play_out
from rules.w40k.catalogue.armies import SAMPLES
from rules.w40k.catalogue.layouts import event_terrains
from rules.w40k.engine import driver
from rules.w40k.new_game import new_game
from tests.support.whole_games import army

POINTS = 750
PAIRS = list(product(sorted(SAMPLES), repeat=2))


def dealt(items, seed):
    """Each comes once in every run of so many seeds."""
    run, place = divmod(seed, len(items))
    return Random(run).sample(items, len(items))[place]


def is_mirror(seed):
    return len(set(dealt(PAIRS, seed))) == 1


def part_of(units, seed, points):
    kept = []
    for unit in Random(seed).sample(units, len(units)):
        if sum(each.points for each in (*kept, unit)) <= points:
            kept.append(unit)
    riders = any(has_keyword(unit, "Infantry") for unit in kept)
    return [unit for unit in kept if riders or not has_keyword(unit, "Dedicated Transport")]


def mixed_game(seed, points=POINTS):
    """Each side has a random part of its army. One game in six is a mirror, with the same part."""
    whole = new_game(dealt(list(event_terrains()), seed), *map(army, dealt(PAIRS, seed)))
    units = tuple(unit for side in SIDES for unit in part_of(whole.start.army(side), seed, points))
    players = {side: replace(whole.start.player(side), points_limit=points) for side in SIDES}
    game = Game(whole.ruleset, replace(whole.start, units=units, **players))
    game.seed = seed
    return game


def played(seed, folder, points=POINTS):
    """The sparring partner deploys and plays both sides. A game that the folder has is read instead."""
    path = folder / f"{points}-{seed}.warboard"
    if path.exists():
        return game_from(path.read_bytes())
    game = mixed_game(seed, points)
    game.promote(driver.begin(game, 0, deploy=True))
    play_out(game, seed)
    path.write_bytes(encode_game(game))
    return game
