"""What goes out with an export, and what must not."""

import json
import pickle
import random
import shutil
import subprocess
from functools import partial

import numpy as np
import pytest
from msgspec.structs import replace
from PIL import Image
from PySide6.QtCore import Qt
from PySide6.QtGui import QColor, QImage

from desktop.canvas.picture import paint_board
from desktop.cli import main
from desktop.export import debrief_page
from desktop.export.dialog import ExportDialog
from desktop.export.on_show import painted, recorded
from desktop.export.still import still
from desktop.review.recording.photo import STORED_SIDE, decoded, encoded, photo_layers
from rules.core.pieces import Mark
from rules.games import game_from, load_game, save_game
from rules.record.game_file import encode_game
from rules.record.node import ROOT, Action
from rules.w40k.analysis.review.findings import Debrief, Mistake
from rules.w40k.analysis.review.summary import summary
from tests.support.games import move, phase, score, short_game, skirmish

SECRETS = ("Plan B", "B's note", "33.25", "34.25", "Layout B")
pytestmark = pytest.mark.usefixtures("qapp")


@pytest.fixture
def export(tmp_path, capsys):
    """Runs the command, and gives the file and what it says was left out."""

    def export(game, suffix, *options):
        save_game(game, source := tmp_path / "game.warboard")
        with pytest.raises(SystemExit) as ended:
            main(["export", str(source), "-o", str(path := tmp_path / f"out{suffix}"), "--json", *options])
        assert ended.value.code == 0
        return path, json.loads(capsys.readouterr().out)["left_out"]

    return export


def test_a_debrief_pictures_a_deployment_as_finished_and_not_halfway_from_another_plan(monkeypatch):
    game, painted = skirmish(), []
    halfway = move(game, move(game, ROOT, {"blue.1": (33.25, 30)}), {"blue.0": (20, 5)})
    phase(game, move(game, halfway, {"blue.1": (22, 5)}), round=1, phase="movement")
    found = Debrief(
        (Mistake(halfway, halfway - 1, "attacker", "blue", "deployment", 50, "", ""),), (), (), ()
    )
    monkeypatch.setattr(debrief_page, "paint_board", lambda _, __, board, **___: painted.append(board))
    debrief_page.debrief_pdf(game, game.line(), summary(game, game.line(), found))
    assert [piece.base.at for piece in painted[0].squad("blue").pieces] == [(20, 5), (22, 5)]


def lay_out(game, node, name):
    terrain = game.position(node).terrain
    game.set_terrain(replace(terrain, source=replace(terrain.source, name=name, credit=name)), node)


def two_plans(kinship):
    """Plan B has a layout of its own, and its models at x = 33.25 and 34.25. Also gives plan A's node."""
    game = skirmish()
    lay_out(game, ROOT, "Layout A" if kinship == "A first" else "Layout B")

    def make_a(at):
        at = move(game, at, {"blue.0": (20, 5)})
        game.annotate(at, note="On the way")
        at = move(game, at, {"blue.1": (22, 5)})
        lay_out(game, at, "Layout A")
        game.annotate(at, name="Plan A", note="A's note")
        return at

    def make_b(at):
        half = move(game, at, {"blue.0": (33.25, 30)})
        at = move(game, half, {"blue.1": (34.25, 32)})
        lay_out(game, at, "Layout B")
        game.annotate(at, name="Plan B", note="B's note")
        return half, at

    if kinship == "A first":
        make_b(plan := make_a(ROOT))
        game.title = "Blues vs Reds on Layout B"
        return game, plan
    half, whole = make_b(ROOT)
    if kinship == "B is the start":
        game = type(game)(game.ruleset, game.position(whole))
        game.annotate(ROOT, name="Plan B", note="B's note")
    plan = make_a({"B first": whole, "half of B": half}.get(kinship, ROOT))
    return game, plan


KINSHIPS = ["A first", "B first", "half of B", "apart", "B is the start"]


def assert_only_plan_a(path, game, plan):
    text = path.read_text("utf-8")
    assert [secret for secret in SECRETS if secret in text] == []
    assert all(word in text for word in ("Plan A", "A's note", "On the way", "Layout A"))
    if path.suffix == ".warboard":
        copy = load_game(path)
        assert copy.position(copy.end) == game.position(plan)


@pytest.mark.parametrize("suffix", [".warboard", ".html"])
@pytest.mark.parametrize("kinship", KINSHIPS)
def test_sending_one_plan_sends_nothing_of_another(export, kinship, suffix):
    game, plan = two_plans(kinship)
    path, left_out = export(game, suffix, "--plan", "Plan A")
    assert_only_plan_a(path, game, plan)
    assert "1 other plan" in left_out
    if kinship != "A first":
        game.promote(plan)
        assert_only_plan_a(export(game, suffix)[0], game, plan)


@pytest.mark.parametrize("suffix", [".png", ".svg", ".gif", ".pdf"])
def test_a_drawing_of_one_plan_is_the_same_wherever_the_other_stands(export, suffix):
    def drawn(x):
        game = skirmish()
        game.annotate(other := move(game, ROOT, {"blue.0": (x, 30)}), name="Plan B")
        game.annotate(move(game, other, {"blue.0": (20, 5)}), name="Plan A")
        path, _ = export(game, suffix, *["--turn", "0"] * (suffix != ".pdf"))
        if suffix != ".pdf":
            return path.read_bytes()
        return subprocess.check_output(["pdftoppm", "-r", "40", path])

    if suffix == ".pdf" and not shutil.which("pdftoppm"):
        pytest.skip("needs Poppler's pdftoppm")
    assert drawn(30) == drawn(50)


@pytest.mark.parametrize("kinship", KINSHIPS)
def test_all_keeps_everything(export, kinship):
    game, _ = two_plans(kinship)
    game.photo = "AAAA"
    path, left_out = export(game, ".warboard", "--all")
    assert (path.read_bytes(), left_out) == (encode_game(game), [])


def test_a_battle_goes_with_its_annotated_variations_but_not_another_plans_battle(export):
    game = short_game()
    unnamed = move(game, 3, {"red.0": (30, 30)})
    noted = score(game, way := move(game, 4, {"red.0": (31, 31)}), "defender", 1)
    game.annotate(noted, note="Better")
    beyond = score(game, fork := move(game, 5, {"red.0": (32, 32)}), "defender", 1)
    game.annotate(inner := score(game, fork, "defender", 2), name="Inner")
    game.annotate(second := phase(game, ROOT, round=1, side="defender"), name="Gone second")
    game.annotate(other := move(game, ROOT, {"blue.0": (33, 30)}), name="Plan B")
    game.annotate(phase(game, other, round=1), note="B's battle")
    path, left_out = export(game, ".warboard")
    copy = load_game(path)
    assert set(copy.nodes) == {*range(10), way, noted, fork, inner, second}
    assert {unnamed, beyond}.isdisjoint(copy.nodes)
    assert (copy.line(), left_out) == (game.line(), ["1 other plan", "2 variations"])


def test_no_notes_takes_the_pins_too(export):
    game = short_game()
    game.pins = (Mark("text", ((5, 5),), text="My secret"),)
    for suffix in (".warboard", ".html", ".svg"):
        assert "My secret" in export(game, suffix)[0].read_text("utf-8")
        path, left_out = export(game, suffix, "--no-notes")
        assert ("My secret" in path.read_text("utf-8"), left_out) == (False, ["2 notes", "1 pin"])


def magenta():
    image = QImage(60, 44, QImage.Format_RGB32)
    image.fill(QColor("magenta"))
    return image


def shows_photo(path):
    if path.suffix in (".png", ".gif"):
        with Image.open(path) as image:
            red, green, blue = image.convert("RGB").getpixel((image.width * 3 // 4, image.height * 2 // 3))
        return min(red, blue) > green + 100
    sign = {".pdf": b"/Subtype /Image", ".warboard": b'"photo"'}.get(path.suffix, b"<image ")
    return sign in path.read_bytes()


@pytest.mark.parametrize("suffix", [".png", ".svg", ".gif", ".pdf", ".html", ".warboard"])
def test_the_photo_goes_only_when_asked_for(export, suffix):
    game = skirmish()
    game.photo = encoded(magenta())
    path, left_out = export(game, suffix)
    assert (shows_photo(path), left_out) == (False, ["the photo"])
    assert shows_photo(export(game, suffix, "--photo")[0])


def test_the_busiest_photo_is_a_small_part_of_the_files_limit():
    noise = random.Random(1).randbytes(STORED_SIDE * 1100 * 4)
    assert len(encoded(QImage(noise, STORED_SIDE, 1100, QImage.Format_RGB32))) < 1_500_000


@pytest.mark.parametrize("photo", ["not base64 \"'><script>é", "AAAA", "/9j/4AAQSkZJRgABAQ"])
def test_a_game_with_a_damaged_photo_opens_exports_and_saves_whole(make_window, export, photo):
    game = game_from(json.dumps({"format": 1, "photo": photo}).encode())
    assert decoded(photo).isNull()
    assert not shows_photo(export(game, ".html", "--photo")[0])
    assert game_from(encode_game(game)).photo == photo
    player = make_window(game)
    player.push("Show it")
    assert "damaged" in player.reads()


def test_a_photo_is_saved_shown_again_and_can_be_taken_out(make_window, tmp_path):
    game = skirmish()
    game.photo = encoded(magenta())
    save_game(game, tmp_path / "game.warboard")
    player = make_window(short_game())
    player.window.files.open(tmp_path / "game.warboard")

    def on_table():
        player.settle()
        return player.canvas.viewport().grab().toImage().pixelColor(player.pixel((45, 30))).red() > 150

    player.push("Show it")
    assert on_table()
    player.do("record.no_photo")
    assert not on_table()
    player.key("Ctrl+Z")
    assert on_table()


@pytest.fixture
def share(tmp_path, monkeypatch):
    """Exports from the window, after `choose` has had the dialog."""

    def share(player, suffix, choose=lambda _: None):
        monkeypatch.setattr(player.window.files, "ask_to_write", lambda *_: tmp_path / f"out{suffix}")
        player.do("file.export")
        dialog = player.window.findChild(ExportDialog)
        dialog.form.setCurrentIndex(dialog.form.findData(suffix))
        choose(dialog)
        player.push("Export", dialog)
        player.settle()
        return tmp_path / f"out{suffix}"

    return share


@pytest.mark.parametrize("kinship", KINSHIPS)
def test_the_window_sends_the_plan_on_show_and_says_what_it_left_out(make_window, share, kinship):
    game, plan = two_plans(kinship)
    player = make_window(game)
    player.session.go_to(plan)
    assert_only_plan_a(share(player, ".warboard"), game, plan)
    assert "Left out: 1 other plan" in player.reads()
    whole = share(player, ".warboard", lambda dialog: dialog.everything.setChecked(True))
    assert game.nodes.items() <= load_game(whole).nodes.items()


def test_a_ticked_plan_goes_too_on_its_own_layout(make_window, share):
    game, plan = two_plans("apart")
    player = make_window(game)
    player.session.go_to(plan)
    copy = load_game(
        share(player, ".warboard", lambda d: d.lines.topLevelItem(0).setCheckState(0, Qt.Checked))
    )
    assert {at: copy.position(at) for at in copy.nodes} == {at: game.position(at) for at in game.nodes}


def test_the_window_leaves_out_what_was_undone_but_not_what_was_stepped_back_over(make_window, share):
    player = make_window(short_game())
    player.session.commit(Action("edit", "A slip"), player.session.position)
    player.key("Ctrl+Z")
    player.session.go_to(3)
    player.session.commit(Action("edit", "A what-if"), player.session.position)
    player.key("Ctrl+Z")
    assert load_game(share(player, ".warboard")).line() == list(range(8))


def test_an_undone_move_with_a_note_is_sent_as_a_variation(make_window, share):
    player = make_window(short_game())
    player.session.commit(Action("edit", "A gamble"), player.session.position)
    player.session.game.annotate(gamble := player.session.node, note="Too risky")
    player.key("Ctrl+Z")
    copy = load_game(share(player, ".warboard"))
    assert (copy.line(), copy.nodes[gamble].note) == (list(range(8)), "Too risky")


def test_the_window_sends_the_photo_only_if_it_is_ticked(make_window, share):
    game = short_game()
    game.photo = encoded(magenta())
    player = make_window(game)
    player.push("Show it")
    for suffix in (".png", ".svg", ".warboard"):
        assert not shows_photo(share(player, suffix))
        assert shows_photo(share(player, suffix, lambda dialog: dialog.photo.setChecked(True)))


@pytest.mark.parametrize("suffix", [".png", ".svg"])
def test_a_picture_from_the_worker_looks_as_if_it_were_painted_in_one_go(make_window, suffix):
    def pixels(data):
        image = QImage.fromData(data).convertToFormat(QImage.Format_RGB32)
        return np.frombuffer(image.constBits(), np.uint8).astype(int)

    game = short_game()
    game.photo = encoded(magenta())
    canvas, photo = make_window(game).canvas, photo_layers(game)
    canvas.active_overlays = lambda *_: []
    strokes = pickle.loads(pickle.dumps(recorded(canvas, [], photo)))
    direct = still(suffix, partial(paint_board, board=canvas.board, ground=photo), strokes.size)
    assert np.mean(abs(pixels(painted(suffix, strokes)) - pixels(direct)) > 24) < 0.003


@pytest.mark.parametrize("keys", [["Ctrl+K", "Right"], ["Ctrl+3", "Right"], ["Shift+K"]])
def test_a_picture_from_the_window_shows_another_plan_only_if_that_is_ticked(make_window, share, keys):
    def drawn(x):
        game = skirmish()
        game.annotate(other := move(game, ROOT, {"blue.0": (x, 30), "blue.1": (x, 32)}), name="Plan B")
        game.annotate(move(game, other, {"blue.0": (20, 5), "blue.1": (22, 5)}), name="Plan A")
        player = make_window(game)
        player.session.go_to(other)
        player.key(*keys)
        player.qtbot.waitUntil(lambda: player.canvas.board is player.session.board)
        plain = share(player, ".svg").read_text("utf-8")
        assert "Left out: the ghosts" in player.reads()
        return plain, share(player, ".svg", lambda dialog: dialog.ghosts.setChecked(True)).read_text("utf-8")

    assert [one == other for one, other in zip(drawn(30), drawn(50), strict=True)] == [True, False]


def test_a_picture_from_the_window_goes_without_unticked_pins_and_drawings(make_window, share):
    def untick(dialog):
        assert dialog.pins.isVisible() and dialog.notes.isVisible()
        dialog.pins.setChecked(False)
        dialog.notes.topLevelItem(0).setCheckState(0, Qt.Unchecked)

    player = make_window(game := skirmish())
    bare = share(player, ".svg").read_bytes()
    game.pins = (Mark("text", ((5, 5),), text="Pinned"), Mark("sight", pieces=("blue.0", "red.0")))
    game.annotate(ROOT, marks=(Mark("text", ((9, 9),), text="Drawn"),))
    assert all(word in share(player, ".svg").read_text("utf-8") for word in ("Pinned", "Drawn"))
    assert share(player, ".svg", untick).read_bytes() == bare


def plans_at_random(seed):
    """Plans made from one another, some with a noted battle. No two moves end at the same x."""
    chance, game = random.Random(seed), skirmish()
    spots, plans = iter(range(1, 10**6)), {}
    for name in "ABCD":
        at = chance.choice([node for node in game.nodes if not game.in_battle(node)])
        for _ in range(chance.randint(1, 3)):
            at = move(game, at, {chance.choice(["blue.0", "blue.1"]): (20 + next(spots) / 64, 5)})
        game.annotate(at, name=f"Plan {name}", note=f"Why {name}")
        plans[name] = at
        if chance.random() < 0.4:
            game.annotate(phase(game, at, round=1), note=f"Battle {name}")
    game.promote(chance.choice(list(game.nodes)))
    return game, plans


@pytest.mark.parametrize("seed", range(30))
def test_only_the_plans_that_are_named_are_sent(export, seed):
    def spots(game, nodes):
        return {model.at for node in nodes for model in game.position(node).units[0].models}

    game, plans = plans_at_random(seed)
    for names in ("A", "C", "DA", "BC"):
        options = [word for name in names for word in ("--variation", f"Plan {name}")]
        options[0] = ("--plan", "--variation")[seed % 2]
        path, _ = export(game, ".warboard", *options)
        copy, text = load_game(path), path.read_text("utf-8")
        assert spots(copy, copy.nodes) == spots(game, [plans[name] for name in names])
        assert [name for name in plans if f"Plan {name}" in text or f"Why {name}" in text] == sorted(names)
        assert not [name for name in plans if f"Battle {name}" in text and name not in names]
    copy = load_game(export(game, ".warboard")[0])
    assert spots(copy, copy.nodes) == spots(game, [game.end])
