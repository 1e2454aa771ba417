import pytest

from rules.core.pieces import Pose
from rules.core.stored import BySide
from rules.record.node import ROOT, Action, Roll
from rules.record.story.chapters import phases, turns
from rules.record.story.log import details_at, dice_rows, report, series
from rules.record.story.motion import Motion, picture
from rules.record.variations import variation_start, variations
from tests.support.games import move, shoot, short_game, skirmish


def test_a_line_falls_into_phases_and_turns():
    played = short_game()
    assert [(c.round, c.side, c.phase, c.nodes) for c in phases(played, played.line())] == [
        (0, None, "Deployment", (0,)),
        (1, "attacker", "Movement", (1, 2)),
        (1, "attacker", "Shooting", (3, 4, 5)),
        (1, "defender", "Movement", (6, 7)),
    ]
    assert [turn.nodes for turn in turns(played, played.line())] == [(0,), (1, 2, 3, 4, 5), (6, 7)]


def test_the_log_tells_dice_losses_and_points():
    played = short_game()
    assert details_at(played, 4) == "Hit 3+: 3 of 5"
    removed = played.play(3, Action("damage", "Reds take damage"), played.position(4))
    assert details_at(played, removed) == "Reds: 1 model lost"
    assert details_at(played, 5) == "Attacker +5 VP"


def test_the_low_dice_miss_and_a_charge_fails_as_one():
    rolls = [
        Roll("hit", (6, 1, 3), need=3, passed=2),
        Roll("charge", (6, 1), need=9, passed=0),
        Roll("hit", (3, 4), need=4, passed=1),
    ]
    hits, charge = dice_rows(rolls)
    assert (str(hits), hits.missed) == ("Hit: 3 of 5", (False, True, False, True, False))
    assert (str(charge), charge.missed) == ("Charge 9+: 6, 1", (True, True))


def test_many_dice_are_added_up_only_where_that_means_something():
    rows = dice_rows(Roll(name, (1, 2, 3, 4, 5)) for name in ("damage", "who is hit"))
    assert list(map(str, rows)) == ["Damage: 15 on 5 dice", "Who is hit: 5 dice"]


def test_the_report_covers_the_main_line():
    played = short_game()
    played.annotate(3, note="gone")
    told = report(played)
    score = {"attacker": 5, "defender": 0}
    assert told.data == {"actions": 7, "overrides": 1, "round": 1, "finished": False, "score": score}
    assert "Towards the ruin" in told.text
    assert "Too timid" not in told.text


def test_points_alive_fall_with_each_model():
    played = short_game()
    samples = series(played, played.line())
    assert [sample.values[2] for sample in samples] == [BySide(100, 90)] * 2 + [BySide(100, 60)] * 2
    assert samples[-1].values[0] == BySide(5, 0)


def test_a_model_glides_along_its_path_and_leaves_a_trail():
    frame = Motion.of(short_game(), 2).at(0.5)
    bent, straight = frame.board.squad("blue").pieces
    assert (bent.base.at, straight.base.at) == ((10, 14), (14, 12))
    assert frame.trails[1].points == ((12, 10), (14, 12))


def test_a_model_turns_the_short_way_round():
    played = skirmish()
    node = played.play(ROOT, Action("move", "Turn"), played.start.placed({"blue.0": Pose((10, 10), 340)}))
    assert next(Motion.of(played, node).at(0.5).board.pieces()).base.facing % 360 == pytest.approx(350)


def test_a_shot_reaches_its_target_and_then_the_casualty_fades():
    motion = Motion.of(short_game(), 4)
    early, late = motion.at(0.2), motion.at(0.9)
    assert early.marks[0].points[1][0] < 30 < 41 < late.marks[0].points[1][0]
    assert [piece.id for piece in late.faded] == ["red.2"]
    assert (early.opacity, early.rolls) == (1, ())
    assert late.opacity < 0.5
    assert late.rolls[0].faces == (6, 1, 4, 2, 3)


def test_a_turn_is_one_picture_of_arrows():
    frame = picture(short_game(), (1, 2, 3, 4, 5))
    moved, shot, losses = frame.marks
    assert (moved.ink, moved.points[0], moved.points[-1]) == ("attacker", (11, 10), (15, 14))
    assert (shot.kind, shot.ink) == ("arrow", "white")
    assert (losses.text, losses.points) == ("−1", ((44, 10),))
    assert {piece.base.at for piece in frame.faded} == {(10, 10), (12, 10), (44, 10)}


def test_variations_are_listed_with_the_line_that_they_leave():
    played = short_game()
    inner = move(played, 8, {"red.0": (30, 30)})
    assert [(v.node, v.name, v.within) for v in variations(played)] == [
        (8, "Go north", ROOT),
        (inner, "red moves", 8),
    ]
    assert [variation_start(played, node) for node in (7, 9, inner)] == [ROOT, 8, inner]


def test_a_crowded_picture_keeps_the_attack_that_did_most_harm():
    played = skirmish()
    miss = played.play(0, Action("shoot", "Reds miss", "defender", "red", ("blue",)), played.start)
    nodes = miss, shoot(played, miss, "red.2")
    assert sum(mark.kind == "arrow" for mark in picture(played, nodes).marks) == 2
    (arrow,) = (mark for mark in picture(played, nodes, 1).marks if mark.kind == "arrow")
    assert arrow.points[0][0] < arrow.points[1][0]
