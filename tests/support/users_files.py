"""Every kind of file that a player keeps or is handed: a sample, how it is read, and what is done with it."""

import json
import random
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from itertools import count
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from rules.core.pieces import Pose
from rules.core.stored import SIDES, InputError, home
from rules.documents import document_from, encode_document, load_document
from rules.fantasy import data as fantasy_data
from rules.fantasy.ruleset import sample_game
from rules.games import game_from
from rules.record.game import Game
from rules.record.game_file import encode_game
from rules.record.node import ROOT, Action
from rules.record.story.log import report
from rules.record.story.motion import Motion, picture
from rules.w40k.analysis.computer.play import computer
from rules.w40k.analysis.next_turn import next_turn
from rules.w40k.analysis.review.debrief import debrief
from rules.w40k.analysis.review.summary import summary
from rules.w40k.catalogue import layouts, own_rules, personal, terrain_parts
from rules.w40k.catalogue.armies import Memory, kept_army, open_army, read_army
from rules.w40k.catalogue.library import load_army, write_army
from rules.w40k.engine import recording
from rules.w40k.engine.driver import run_on
from rules.w40k.event.departures import departures
from rules.w40k.event.edits import with_me
from rules.w40k.event.tables import fresh_game, same_from_both_ends
from rules.w40k.new_game import new_game
from rules.w40k.state.position import Position
from tests.support.events import EVEN, in_a_row, planned, small_event
from tests.support.mutation import cut_short, mutated_json, mutated_text
from tests.support.tables import SAVED, box, released_bytes, table

LISTS = Path(__file__).parents[1] / "rules/w40k/catalogue/lists"
ROSTER = LISTS / "fixtures/new-recruit.json"
NECRONS = b"Necrons\nAwakened Dynasty\n\nTin men (70 Points)\n  5x Immortal\n\nTechnomancer (80 points)\n"
MARINES = b"Space Marines\n\nIntercessor Squad (80 points)\n\nImpulsor (80 points)\n"
EASY = computer(dict.fromkeys(SIDES, "easy"))
AT_ONCE = 6
"""So many changes that are each accepted go into one file, as using it costs far more than reading it."""


def small_table():
    return table(
        table=[30, 22],
        areas=[{"id": "ruin", "objective": True, "outline": box(12, 8, 18, 14)}],
        features=[{"id": "wall", "outline": box(13, 9, 13.5, 13)}],
        floors=[{"outline": box(13.5, 9, 17, 13), "height": 3}],
        zones={"attacker": box(0, 0, 9, 22), "defender": box(21, 0, 30, 22)},
    ).terrain


def army(text):
    return read_army(text.replace(b"Tin men", b"Immortals"), Memory())


def play_on(game, node, decisions):
    asked = count()
    return run_on(game, node, player=EASY, until=lambda _: next(asked) >= decisions)


@cache
def battle():
    """Real datasheets, rules and missions, with a node for every few choices and rolls."""
    game = new_game(small_table(), army(NECRONS), army(MARINES))
    while game.position(game.end).turn.round < 3 and not game.position(game.end).turn.finished:
        play_on(game, game.end, 3)
    return game


@cache
def recorded_battle():
    game = new_game(small_table(), army(NECRONS), army(MARINES))
    game = Game(game.ruleset, game.ruleset.ready_for_battle(game.start))
    unit, target = (game.start.army(side)[0] for side in SIDES)
    for _ in range(2):
        for record in (
            lambda now: recording.advanced(now, "movement", recording.Scorer(asks=False)),
            lambda now: recording.moved(now, unit.id, {unit.models[0].id: Pose((12, 7))}, "movement"),
            lambda now: recording.struck(now, "shoot", unit.id, target.id, recording.Losses(models=1)),
        ):
            game.play(game.end, *record(game.position(game.end)))
    return game


def a_few_moments(dice, game):
    """The game from some node on, for a few nodes."""
    line = game.line()
    first = dice.randrange(len(line) - 1)
    part = Game(game.ruleset, game.position(line[first]), game.title, game.seed)
    for node in line[first + 1 : first + 5]:
        part.play(part.end, game.nodes[node].action, game.position(node))
    return encode_game(part)


def thinned(game):
    units = (replace(unit, models=(*unit.models[:-2][:1], *unit.models[-2:])) for unit in game.start.units)
    return Game(game.ruleset, game.start.with_units(*units))


@cache
def fantasy_battle():
    game = thinned(sample_game())
    game.ruleset.play(game, 1)
    return game


@cache
def old_game(name):
    return game_from(released_bytes(name))


def kept_plans(_):
    game = new_game(small_table(), army(NECRONS), army(MARINES))
    for name, y in (("North", 3), ("South", 19)):
        moved = in_a_row(game.start, game.start.units[0].id, 1, y)
        game.annotate(game.play(ROOT, Action("place", name), moved), name=name, note="Mind the gun")
    game.set_terrain(replace(small_table(), floors=()), game.end)
    return encode_game(game)


def an_event(_):
    return encode_document(planned(small_event(), EVEN, lambda plan: in_a_row(plan, "a-troops", 22)))


def corrections(dice):
    made, found = army(dice.choice((NECRONS, MARINES))), []
    for part in (part for entry in made.entries for part in entry.unit.parts):
        found += [(own_rules.place_of(rule, made.faction, part.datasheet), rule) for rule in part.rules]
    found += [(own_rules.place_of(rule, made.faction, ""), rule) for rule in made.rules]
    chosen = [own_rules.correction_of(at, replace(rule, own=True)) for at, rule in dice.sample(found, 3)]
    personal.write_own(path := home() / "sample.json", "rules", chosen)
    return path.read_bytes()


def saved_army(dice):
    write_army(army(dice.choice((NECRONS, MARINES))), path := home() / "sample.warmy")
    return path.read_bytes()


def a_list(dice):
    return dice.choice(
        [path for path in sorted(LISTS.glob("*/*")) if path.suffix in (".txt", ".ros")]
    ).read_bytes()


def use_game(game):
    """Shows, measures and checks it, plays on a little, and saves it. Any of those may refuse."""
    rules = game.ruleset
    report(game)
    summary(game, game.line(), debrief(game, game.line())) if isinstance(game.start, Position) else None
    picture(game, game.line())
    for node in game.nodes:
        rules.board(game.position(node))
        Motion.of(game, node).at(0.6)
    for node in dict.fromkeys((ROOT, game.end)):
        position = game.position(node)
        rules.violations(position, [unit.id for unit in position.units])
        with suppress(InputError):
            found = rules.measure(position)
            json.loads("".join(found.json()))
            list(found.lines())
        for unit, target in zip(*map(position.on_table, SIDES), strict=False):
            for pair, fight in (((unit.id, target.id), False), ((target.id, unit.id), node == ROOT)):
                with suppress(InputError):
                    rules.odds(position, *pair, fight)
        with suppress(InputError):
            if isinstance(position, Position):
                for side in SIDES:
                    next_turn(position, side)
                play_on(game, node, 8)
            elif node == game.end:
                rules.play(game, 1)
    again = game_from(encode_game(game))
    assert all(again.position(node) == game.position(node) for node in game.nodes)


def use_event(event):
    assert event.progress and event.me.facts is not None
    for key, cell in event.cells.items():
        assert event.name_of(key)
        same_from_both_ends(event.layouts[key.layout])
        with suppress(InputError):
            if cell.game:
                departures(cell.plan, event.matchup(key))
            use_game(cell.game.copy() if cell.game else fresh_game(event.matchup(key)))
    with suppress(InputError):
        with_me(event, replace(event.me, army=event.me.army.without(0)))
    assert document_from(encode_document(event)).cells.keys() == event.cells.keys()


def use(document):
    if isinstance(document, Game):
        use_game(document.copy())
    elif document:
        use_event(document)


def fielded(made):
    assert all(made.problems) and len(made.titles) == len(made.entries)
    write_army(made, path := home() / "again.warmy")
    assert load_army(path).models == made.models
    return new_game(
        small_table(), replace(made, entries=made.entries[:0]) if made.models > 25 else made, army(MARINES)
    )


def with_my_choices(_):
    return new_game(small_table(), read_army(NECRONS), read_army(MARINES))


def on_my_layout(terrain):
    layouts.write_layout(terrain, home() / "again.warboard")
    return new_game(terrain, army(NECRONS), army(MARINES))


def on_an_event_layout(_):
    return Game(battle().ruleset, Position(layouts.layout_terrain("bm-take-vs-take-01")))


class Kind(NamedTuple):
    name: str
    """Within the player's folder."""
    sample: Callable
    read: Callable = load_document
    shown: Callable = lambda document: document
    """The game or event that the player then has on the table."""
    mutate: Callable = mutated_json


def _own(name, read, shown):
    return Kind(name, lambda _: (SAVED / "home" / name).read_bytes(), read, shown)


KINDS = {
    "played": Kind("game.warboard", lambda dice: a_few_moments(dice, battle())),
    "mid-turn": Kind("game.warboard", lambda dice: a_few_moments(dice, old_game("mid-turn"))),
    "recorded": Kind("game.warboard", lambda dice: a_few_moments(dice, recorded_battle())),
    "plans": Kind("game.warboard", kept_plans),
    "fantasy": Kind("game.warboard", lambda dice: a_few_moments(dice, fantasy_battle())),
    "event": Kind("event.warboard", an_event),
    "corrections": Kind("rules.json", corrections, own_rules.read_corrections, with_my_choices),
    "army": Kind("armies/mine.warmy", saved_army, kept_army, fielded),
    "layout": _own("layouts/my-club-table.warboard", layouts.read_layout, on_my_layout),
    "matches": _own("matches.json", lambda _: personal.load_matches(), with_my_choices),
    "sizes": _own("measurements.json", personal.read_measurements, with_my_choices),
    "terrain sizes": _own("terrain-measurements.json", terrain_parts.read_measurements, on_an_event_layout),
    "fantasy numbers": _own("fantasy.json", lambda _: fantasy_data.data(), lambda _: thinned(sample_game())),
    "list": Kind("list.txt", a_list, open_army, fielded, mutated_text),
    "roster": Kind("list.json", lambda _: ROSTER.read_bytes(), open_army, fielded),
}  # fmt: skip


def damage(kind, seed, tally, changes):
    """Damages a sample again and again, and gives what the player has of the last version that opened.

    That is None if it is refused only as it is put to use. `tally` counts what opens and what is refused,
    and `changes` is told each change that stands.
    """
    dice, path = random.Random(seed), home() / kind.name
    path.parent.mkdir(parents=True, exist_ok=True)
    path.unlink(missing_ok=True)
    data = kind.sample(dice)

    def opens(version):
        path.write_bytes(version)
        try:
            kind.read(path)
        except InputError as error:
            assert path.name in str(error) and len(str(error)) > len(str(path)) + 8, error
            tally["refused"] += 1
            return False
        finally:
            assert path.read_bytes() == version
        tally["opened"] += 1
        return True

    opens(cut_short(data, dice))
    for _ in range(4 * AT_ONCE):
        version, place, how = kind.mutate(data, dice)
        changes.append(f"{'.'.join(map(str, place))}: {how}")
        if not opens(version):
            changes.pop()
        elif (data := version) and len(changes) >= AT_ONCE:
            break
    path.write_bytes(data)
    try:
        return kind.shown(kind.read(path))
    except InputError as error:
        assert path.name in str(error), error
        return None
