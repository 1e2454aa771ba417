import pytest
from msgspec.structs import replace

from rules.core.stored import InputError
from rules.record.node import ROOT, Action
from rules.w40k.analysis.deployment.ground import is_legal
from rules.w40k.analysis.deployment.plans import plans
from rules.w40k.analysis.deployment.replies import reply
from rules.w40k.catalogue.fielding import attached
from rules.w40k.catalogue.layouts import layouts
from rules.w40k.event.departures import departures
from rules.w40k.event.edits import copied, event_from, with_me, with_opponent
from rules.w40k.event.event import Entrant, Event, Score
from rules.w40k.event.tables import allowed, fresh_game, same_from_both_ends
from tests.support.events import (
    EVEN,
    FAR,
    FAR_END,
    NEAR,
    NEAR_END,
    army,
    gunner,
    in_a_row,
    planned,
    small_event,
    squad,
    terrain,
    with_list,
)  # fmt: skip
from tests.support.ruled import with_army_rule
from tests.support.tables import box

CART = squad("cart", 1, base="60", keywords=["Vehicle"], capacity={"space": 3})
FOOT = {"keywords": ["Infantry"]}


def spots(event, unit, key=EVEN):
    return [model.at for model in event.cells[key].plan.unit(unit).models]


def test_a_table_whose_ends_differ_has_a_cell_for_each_zone():
    cells = small_event().cells
    assert {key: cell.either_zone for key, cell in cells.items()} == {
        EVEN: True,
        NEAR_END: False,
        FAR_END: False,
    }


@pytest.mark.parametrize(
    ("far", "keys"),
    [
        (FAR | {"outline": box(17.1, 10, 27.1, 14)}, {}),
        (FAR | {"category": "light"}, {}),
        (FAR | {"objective": True}, {}),
        (FAR, {"markers": [{"id": "m", "at": [15, 21]}]}),
        (FAR, {"floors": [{"outline": box(4, 27, 6, 29)}, {"outline": box(24, 11, 26, 13), "height": 4}]}),
    ],
)
def test_any_difference_between_the_ends_counts(far, keys):
    assert not same_from_both_ends(terrain(NEAR, far, **keys))


def test_the_pairing_gives_three_layouts_and_each_player_their_own_mission_in_either_zone():
    me, them = (
        Entrant(replace(army(squad("troops")), disposition=each))
        for each in ("priority-assets", "disruption")
    )
    names = allowed(layouts(), me.army, them.army)
    assert names == [f"bm-disrupt-vs-assets-0{number}" for number in (1, 2, 3)]
    event = with_opponent(Event(me), them, names)
    assert {key.side for key in event.cells} == {"attacker", "defender"}
    for key in event.cells:
        pair = fresh_game(event.matchup(key)).start.missions.dispositions
        assert pair[:: 1 if key.side == "attacker" else -1] == ("priority-assets", "disruption")
    first = event.in_order[0]
    event = planned(event, first, lambda start: start)
    event = with_me(event, replace(me, army=replace(me.army, disposition="disruption")))
    assert event.layouts_of(1) == [*(f"bm-disrupt-vs-disrupt-0{n}" for n in (1, 2, 3)), first.layout]
    assert event.cells[first].plan.missions.dispositions == ("disruption", "disruption")


def test_a_new_list_keeps_the_units_that_stay_and_names_the_rest():
    event = small_event(squad("troops"), squad("guard"), squad("scouts"))
    event = planned(
        event, EVEN, lambda p: in_a_row(in_a_row(in_a_row(p, "a-troops", 4), "a-guard", 12), "a-scouts", 22)
    )
    event = event.with_cell(EVEN, replace(event.cells[EVEN], score=Score(1, 2, 3)))
    after = with_me(event, with_list(event, squad("pikes"), squad("guard", 4), squad("troops", 2)))
    cell = after.cells[EVEN]
    assert spots(after, "a-troops") == [(4, 35), (5.5, 35)]
    assert spots(after, "a-guard")[:3] == [(12, 35), (13.5, 35), (15, 35)]
    assert all(is_legal(cell.plan, unit.id) for unit in cell.plan.units)
    assert cell.notes == (
        "scouts has left the list.",
        "guard has 1 new model, set down beside it.",
        "pikes is new, and is only lined up.",
    )
    assert (cell.score, cell.whose, after.to_do) == (None, "Mine", [EVEN, NEAR_END, FAR_END])
    assert all("a-scouts" not in {u.id for u in cell.game.position(n).units} for n in cell.game.nodes)


def test_a_unit_on_larger_bases_that_would_overlap_is_lined_up():
    event = planned(small_event(), EVEN, lambda p: in_a_row(p, "a-troops", 4))
    cell = with_me(event, with_list(event, squad("troops", base="50"))).cells[EVEN]
    assert cell.notes == ("troops no longer fits where it stood, and is only lined up.",)
    assert is_legal(cell.plan, "a-troops")


@pytest.mark.parametrize(
    ("units", "place"),
    [((CART, squad("troops", 2, **FOOT)), "embarked"), ((CART, squad("troops", 4, **FOOT)), "table"),
     ((squad("troops", **FOOT),), "table")],
)  # fmt: skip
def test_passengers_stay_aboard_while_they_fit(units, place):
    def aboard(start):
        start = in_a_row(start, "a-cart", 8)
        return start.with_units(replace(start.unit("a-troops"), place="embarked", aboard="a-cart"))

    event = planned(small_event(CART, squad("troops", **FOOT)), EVEN, aboard)
    cell = with_me(event, with_list(event, *units)).cells[EVEN]
    assert cell.plan.unit("a-troops").place == place
    assert any("lost its place in a transport" in note for note in cell.notes) == (place == "table")


def test_kept_plans_and_notes_outlive_a_change_of_their_list():
    event = small_event()
    game = fresh_game(event.matchup(EVEN))
    for name, x in (("Going first", 20), ("Going second", 4)):
        game.annotate(
            game.play(ROOT, Action("place", name), in_a_row(game.start, "a-troops", x)), name=name, note="!"
        )
    event = event.with_cell(EVEN, event.cells[EVEN].holding(game))
    after = with_opponent(event, gunner("Bea", 12), ["my-even"], 1)
    game = after.cells[EVEN].game
    kept = {
        (game.nodes[n].name, game.nodes[n].note, game.position(n).unit("a-troops").models[0].at)
        for n in plans(game)
    }
    assert kept == {("Going first", "!", (20, 35)), ("Going second", "!", (4, 35))}
    plan = after.cells[EVEN].plan
    assert (spots(after, "a-troops")[0], plan.defender.name) == ((20, 35), "Bea")
    assert (plan.unit("d-gunner").models[0].weapons[0].range, list(after.layouts)) == (12, ["my-even"])


def test_a_plan_is_copied_to_the_other_zone_turned_round():
    event = planned(small_event(), NEAR_END, lambda p: in_a_row(p, "a-troops", 4))
    troops = copied(event, NEAR_END, FAR_END).plan.unit("a-troops")
    assert (troops.side, troops.models[0].at) == ("defender", (26, 5))


def test_a_game_becomes_an_event_with_its_plan():
    game = planned(small_event(), FAR_END, lambda p: in_a_row(p, "d-troops", 4, 5)).cells[FAR_END].game
    event = event_from(game, "defender")
    assert (event.me.name, event.opponents[1].name, event.empty) == ("Me", "Anna", [NEAR_END])
    assert event.cells[FAR_END].plan == game.position(game.end)


def test_an_opponent_needs_a_layout_and_a_name_of_their_own():
    for them, names, cause in ((gunner(), [], "one layout"), (gunner("me"), ["my-odd"], "different names")):
        with pytest.raises(InputError, match=cause):
            with_opponent(small_event(), them, names)


def test_an_edit_in_a_cell_outlasts_a_change_to_the_rest_of_the_list():
    def measured(plan):
        plan = in_a_row(in_a_row(plan, "a-troops", 4), "a-guard", 12)
        return plan.with_units(
            *(u.with_models(lambda m: replace(m, height=2.7)) for u in plan.army("attacker"))
        )

    event = planned(small_event(squad("troops"), squad("guard")), EVEN, measured)
    after = with_me(event, with_list(event, squad("troops"), squad("guard", 2)))
    cell = after.cells[EVEN]
    assert {model.height for model in cell.plan.unit("a-troops").models} == {2.7}
    assert spots(after, "a-troops") == spots(event, "a-troops")
    assert len(cell.plan.unit("a-guard").models) == 2
    assert cell.notes == ("guard follows the new list, in place of its edits here.",)


def test_joining_units_in_a_cell_is_no_departure_from_the_list_but_dropping_one_is():
    event = small_event(squad("troops"), squad("guard"))
    start, matchup = fresh_game(event.matchup(EVEN)).start, event.matchup(EVEN)
    fewer = replace(start, units=tuple(unit for unit in start.units if unit.id != "a-guard"))
    joined = fewer.with_units(attached(start.unit("a-troops"), [start.unit("a-guard")]))
    assert [departures(each, matchup) for each in (start, joined, fewer)] == [{}, {}, {"attacker": ["guard"]}]


def test_an_army_rule_added_in_a_cell_outlasts_a_change_of_units():
    event = planned(
        small_event(), EVEN, lambda p: with_army_rule(p, "attacker", name="Dash", effects=[{"M": 3}])
    )
    after = with_me(event, with_list(event, squad("troops", 2)))
    plan = after.cells[EVEN].plan
    assert [rule.name for rule in plan.attacker.rules] == ["Dash"]
    assert departures(plan, after.matchup(EVEN)) == {"attacker": ["the army’s rules"]}


def test_moves_made_in_a_what_if_outlast_a_change_of_list():
    event = small_event()
    game = fresh_game(event.matchup(EVEN))
    found = reply(game.start, "attacker")
    tried = game.play(ROOT, replace(found.action, kind="reply"), found.position)
    game.play(tried, Action("place", "By hand"), in_a_row(found.position, "a-troops", 4))
    event = event.with_cell(EVEN, event.cells[EVEN].holding(game))
    after = with_me(event, with_list(event, squad("troops", 2)))
    assert spots(after, "a-troops") == [(4, 35), (5.5, 35)]
    assert after.cells[EVEN].plan.unit("d-gunner").provisional


def test_opponents_of_one_name_are_told_apart():
    event = with_opponent(with_opponent(small_event(), gunner("Bea"), ["my-even"]), gunner(), ["my-even"])
    assert [*map(event.opponent_name, event.opponents)] == ["Anna (1)", "Bea", "Anna (2)"]
    assert len({*map(event.name_of, event.cells)}) == len(event.cells)
