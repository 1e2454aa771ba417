import pytest

from desktop.fantasy.evidence import FantasyEvidence
from rules.fantasy.evidence import evidence
from tests.support.fantasy import archers, fantasy_game, field, theirs
from tests.support.tables import box

TOWER = {"id": "tower", "kind": "building", "height": 5, "outline": box(20, 13, 40, 16)}


def of(position):
    return evidence(position, position.unit("us"), position.unit("them"))


def test_a_blocked_line_stops_at_the_building():
    found = of(field(archers(), theirs(count=1), features=[TOWER]))
    assert (found.word, found.why, found.obstacles[0].name) == ("obscured", "Blocked by tower", "tower")
    assert (found.inches, found.stopped) == pytest.approx((12, 3 / 12), abs=0.01)


def test_cover_names_the_wall_that_gives_it():
    dyke = {"id": "dyke", "kind": "wall", "height": 1, "outline": box(20, 21.5, 40, 21.9)}
    found = of(field(archers(), theirs(count=1), features=[dyke]))
    assert (found.word, found.why) == ("cover", "In sight; hard cover from dyke")


@pytest.mark.parametrize(("stage", "inches"), [("shoot", pytest.approx(12)), ("guess", None)])
def test_a_pin_keeps_the_evidence_and_gives_no_range_away(make_window, stage, inches):
    units = archers(), theirs(count=1), {"id": "gun", "side": "attacker", "at": [10, 10], "troop": "Cannon"}
    player = make_window(fantasy_game(*units, turn={"round": 1, "stage": stage}))
    player.session.select_unit("us")
    player.hover((5, 40))
    player.hover((30, 22.4))
    player.key("P")
    player.hover((5, 40))
    player.settle()
    assert [(each.word, each.inches) for each in player.find(FantasyEvidence).shown] == [("seen", inches)]
