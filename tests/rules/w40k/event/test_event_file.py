import json

import pytest
from msgspec.structs import replace

from rules.core.stored import InputError
from rules.documents import document_from, encode_document, load_document, save_document
from rules.games import load_game
from rules.w40k.catalogue.armies import read_army
from rules.w40k.catalogue.layouts import forget_layout
from rules.w40k.event.edits import with_opponent, without_opponent
from rules.w40k.event.event import Cell, Entrant, Event, Score
from tests.support.events import EVEN, FAR_END, NEAR_END, in_a_row, planned, small_event


@pytest.fixture
def event():
    made = planned(small_event(), EVEN, lambda p: in_a_row(p, "a-troops", 4))
    return made.with_cell(EVEN, replace(made.cells[EVEN], score=Score(12.5, 3.0, 1), notes=("A note.",)))


def first_cell(keys):
    return keys["event"]["opponents"][0]["cells"][0]


def changed(event, change, **style):
    change(keys := json.loads(encode_document(event)))
    return document_from(json.dumps(keys, **style).encode())


def test_an_event_opens_whole_without_the_layouts_that_it_was_made_from(event):
    for name in event.layouts:
        forget_layout(name)
    read = changed(event, lambda _: None, indent=2)
    assert (read.title, read.me.name, read.layouts, read.empty) == (
        "Open day",
        "Me",
        event.layouts,
        [NEAR_END, FAR_END],
    )
    assert replace(read.cells[EVEN], game=None) == replace(event.cells[EVEN], game=None)
    assert read.cells[EVEN].plan == event.cells[EVEN].plan
    assert encode_document(read) == encode_document(event)


@pytest.mark.parametrize(
    "change",
    [
        lambda keys: first_cell(keys)["game"]["history"].pop(),
        lambda keys: first_cell(keys).update(side="defender"),
        lambda keys: keys["event"]["layouts"]["my-even"]["areas"].pop(),
    ],
)
def test_a_score_is_dropped_when_what_it_was_of_has_changed(event, change):
    assert [cell.score for cell in changed(event, change).cells.values() if cell.game] == [None]


@pytest.mark.parametrize(
    ("change", "words"),
    [
        (lambda keys: keys.update(format=2), "update it"),
        (lambda keys: keys.update(units=[]), '"units" does not belong'),
        (lambda keys: keys.update(event=[]), "event: expected an object"),
        (lambda keys: keys["event"].pop("army"), 'missing the key "army"'),
        (lambda keys: keys["event"].update(oponents=[]), 'nearest known key is "opponents"'),
        (
            lambda keys: keys["event"]["layouts"].pop("my-odd"),
            r'opponents\[0\].cells\[1\]: the layout "my-odd"',
        ),
        (lambda keys: keys["event"]["layouts"]["my-odd"].update(aeras=[]), "layouts.my-odd: unknown key"),
        (lambda keys: keys["event"]["opponents"][0]["cells"].append(first_cell(keys)), "an earlier cell"),
        (lambda keys: first_cell(keys).update(game=3), r"cells\[0\]: game: expected an object"),
        (lambda keys: first_cell(keys)["game"].update(ruleset="fantasy-5"), "games of an event"),
        (lambda keys: first_cell(keys)["game"].update(turn={"round": 2}), "before the battle"),
        (lambda keys: first_cell(keys)["game"]["units"][0].update(base="huge"), r"game: units\[0\].base"),
    ],
)
def test_a_bad_file_is_refused_with_the_place_and_the_cause(event, change, words):
    with pytest.raises(InputError, match=words):
        changed(event, change)


def test_a_save_keeps_the_old_file_only_if_something_in_it_would_be_lost(event, tmp_path):
    save_document(event, path := tmp_path / "e.warboard")
    more = planned(event, NEAR_END, lambda p: in_a_row(p, "a-troops", 9))
    assert save_document(more, path) is None
    for less in (more.with_cell(EVEN, Cell(True)), without_opponent(more, 1), more.cells[EVEN].game):
        save_document(more, path)
        assert load_document(save_document(less, path)).planned == [EVEN, NEAR_END]


def test_what_needs_one_game_says_that_this_is_an_event(event, tmp_path):
    save_document(event, path := tmp_path / "e.warboard")
    with pytest.raises(InputError, match="is an event, not one game"):
        load_game(path)


def test_scores_on_an_event_layout_with_a_real_list_outlive_each_save():
    me = Entrant(read_army(b"Necrons\n\nLokhust Destroyers (40 points)\n"))
    event = with_opponent(Event(me), replace(me, name="Anna"), ["bm-take-vs-prio-01"])
    (key,) = event.cells
    event = planned(event, key, lambda start: start.as_placed())
    event = event.with_cell(key, replace(event.cells[key], score=Score(1.5, 2.0, 3)))
    for _ in range(2):
        event = document_from(encode_document(event))
        assert event.cells[key].score == Score(1.5, 2.0, 3)
