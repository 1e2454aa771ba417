import re
import shutil
import subprocess

import pytest
from defusedxml import ElementTree
from msgspec.structs import replace
from PIL import Image, ImageSequence
from PySide6.QtCore import Qt
from PySide6.QtGui import QGuiApplication

from desktop.cli import main
from desktop.export import animation
from desktop.export.dialog import ExportDialog
from desktop.export.sharing import export
from desktop.shell.worker_process import Cancelled
from rules.core.pieces import Mark
from rules.core.stored import SIDES
from rules.games import load_game, save_game
from rules.record.node import ROOT, Action
from rules.w40k.engine.filing import Filing
from rules.w40k.engine.recording import Losses
from tests.support.fantasy import archers, fantasy_game
from tests.support.games import move, phase, short_game, skirmish
from tests.support.tables import game, unit

MARKUP = '<b>Bold</b> & </text><img src="x">'
pytestmark = pytest.mark.usefixtures("qapp")


@pytest.fixture
def run(tmp_path):
    """Runs `warboard export`, and gives its status and its output's path."""

    def run(name, *options, game=None):
        save_game(game or short_game(), tmp_path / "game.warboard")
        with pytest.raises(SystemExit) as ended:
            main(["export", str(tmp_path / "game.warboard"), "-o", str(tmp_path / name), *options])
        return ended.value.code, tmp_path / name

    return run


def marked_up():
    played = short_game()
    position = played.position(7)
    played.play(7, Action("edit", MARKUP), position.with_units(replace(position.unit("red"), name=MARKUP)))
    played.annotate(played.end, note=MARKUP, marks=(Mark("text", ((30, 40),), text=MARKUP + "\x01"),))
    return played


def test_a_png_shows_the_chosen_moment(run):
    def orange_at(path, x, y):
        with Image.open(path) as image:
            scale = (image.width - 104) / 60
            red, _, blue = image.getpixel((round(52 + x * scale), round(62 + y * scale)))[:3]
        return red > blue + 60

    (_, end), (_, variation) = run("end.png"), run("variation.png", "--node", "8")
    assert (orange_at(end, 14, 14), orange_at(end, 10, 4)) == (True, False)
    assert (orange_at(variation, 14, 14), orange_at(variation, 10, 4)) == (False, True)


def test_words_stay_text_in_an_svg(run):
    _, path = run("out.svg", game=marked_up())
    root = ElementTree.parse(path).getroot()
    assert MARKUP in "".join(root.itertext())
    assert not [each for each in root.iter() if each.tag.endswith(("}b", "}img"))]


def test_an_svg_has_a_font_for_a_machine_without_ours(run):
    root = ElementTree.parse(run("out.svg")[1]).getroot()
    families = [each.get("font-family") for each in root.iter() if each.tag.endswith("}text")]
    assert {each.split(",")[-1] for each in families} == {"sans-serif"}


def test_a_gif_moves_and_a_turn_is_shorter_than_the_game(run):
    def frames(path):
        with Image.open(path) as image:
            return len({frame.convert("RGB").tobytes() for frame in ImageSequence.Iterator(image)})

    assert frames(run("game.gif")[1]) > frames(run("turn.gif", "--turn", "2")[1]) > 4


def test_a_gif_shrinks_until_it_is_within_its_limit(run, monkeypatch):
    size = run("turn.gif", "--turn", "2")[1].stat().st_size
    monkeypatch.setattr(animation, "MOST_BYTES", size // 2)
    assert run("turn.gif", "--turn", "2")[1].stat().st_size <= size // 2


def pages(path):
    return len(re.findall(rb"/Type /Page\b", path.read_bytes()))


def test_a_pdf_has_a_debrief_a_summary_and_a_page_for_each_turn_and_variation(run):
    assert pages(run("all.pdf")[1]) == 2 + 3 + 1
    assert pages(run("main.pdf", "--no-variations")[1]) == 2 + 3


def test_a_debrief_is_one_page_however_many_units_there_are(run):
    horde = game(*(unit(f"u{n}", SIDES[n % 2], (1 + 2 * (n // 4), 2 + 12 * (n % 4))) for n in range(116)))
    phase(horde, ROOT, round=1, phase="movement")
    status, path = run("out.pdf", "--debrief", game=horde)
    assert (status, pages(path)) == (0, 1)


def test_the_debrief_can_be_left_out_and_a_failed_review_loses_no_export(run, capsys, monkeypatch):
    monkeypatch.setattr("rules.w40k.analysis.review.debrief.debrief", lambda *_: 1 / 0)
    assert pages(run("out.pdf", "--no-variations", "--no-debrief")[1]) == 1 + 3
    assert "failed" not in capsys.readouterr().out
    for name in ("failed.pdf", "failed.html"):
        status, path = run(name)
        assert status == 0 and path.exists() and "the review failed" in capsys.readouterr().out


def test_a_table_with_no_battle_has_no_debrief(run, capsys):
    assert run("out.pdf", "--debrief", game=skirmish())[0] == 2
    assert "needs a battle" in capsys.readouterr().err
    assert pages(run("out.pdf", game=skirmish())[1]) == 2


def test_a_busy_turn_has_a_page_for_its_moves_and_one_for_its_shots(run):
    played = game(
        *(unit(f"u{n}", "attacker", (3 + 3 * n, 5)) for n in range(9)), unit("e", "defender", (9, 40))
    )
    at = phase(played, ROOT, round=1, phase="movement")
    for n in range(9):
        at = move(played, at, {f"u{n}.0": (3 + 3 * n, 9)})
    at = phase(played, at, phase="shooting")
    for n in range(9):
        at = played.play(at, Action("shoot", "It shoots", "attacker", f"u{n}", ("e",)), played.position(at))
    assert pages(run("out.pdf", game=played)[1]) == 2 + 1 + 2


def test_a_turn_that_a_record_only_passes_through_has_no_page(run):
    filing = Filing(skirmish(), ROOT, None, reordering=True, correcting=False)
    filing.end_turn()
    filing.strike("shoot", "blue", "red", Losses(models=1))
    filing.end_battle()
    assert pages(run("out.pdf", "--no-debrief", game=filing.game)[1]) == 1 + 1 + 1


@pytest.mark.skipif(not shutil.which("pdftotext"), reason="needs Poppler's pdftotext")
def test_a_pdf_keeps_words_as_text_and_a_long_note_whole(run):
    played = marked_up()
    played.annotate(3, note=" ".join(words := [f"w{number}" for number in range(3000)]))
    text = subprocess.check_output(["pdftotext", run("out.pdf", game=played)[1], "-"], text=True)
    assert MARKUP in " ".join(text.split())
    assert set(words) <= set(text.split())


@pytest.mark.parametrize("suffix", [".html", ".warboard"])
def test_private_notes_and_variations_stay_out(run, suffix):
    assert "Too timid" in run("all" + suffix)[1].read_text(encoding="utf-8")
    without_notes = run("bare" + suffix, "--no-notes")[1].read_text(encoding="utf-8")
    assert "Go north" in without_notes
    assert "Too timid" not in without_notes
    assert "Go north" not in run("main" + suffix, "--no-variations")[1].read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("name", "options", "words"),
    [
        ("out.docx", [], ".html"),
        ("out.gif", ["--turn", "9"], "0 to 2"),
        ("out.png", ["--node", "99"], "no node 99"),
        ("out.pdf", ["--turn", "1"], "--turn"),
        ("out.png", ["--debrief"], "--debrief"),
        ("out.html", ["--variation", "South"], '"Go north"'),
    ],
)
def test_a_bad_request_is_refused_and_leaves_the_old_file(run, tmp_path, capsys, name, options, words):
    (tmp_path / name).write_text("old")
    status, path = run(name, *options)
    assert (status, path.read_text()) == (2, "old")
    assert words in capsys.readouterr().err


@pytest.mark.parametrize("suffix", [".gif", ".pdf", ".html"])
def test_a_cancelled_export_leaves_the_old_file(tmp_path, suffix):
    def progress(share):
        if 0 < share < 1:
            raise Cancelled

    (path := tmp_path / f"out{suffix}").write_text("old")
    with pytest.raises(Cancelled):
        export(short_game(), path, progress=progress)
    assert (path.read_text(), list(tmp_path.iterdir())) == ("old", [path])


def test_the_window_exports_only_what_is_ticked(make_window, tmp_path, monkeypatch):
    player = make_window(short_game())
    monkeypatch.setattr(player.window.files, "ask_to_write", lambda _, __, name: tmp_path / name)
    player.key("Ctrl+E")
    dialog = player.window.findChild(ExportDialog)
    dialog.form.setCurrentIndex(dialog.form.findData(".warboard"))
    dialog.notes.topLevelItem(0).child(1).setCheckState(0, Qt.Unchecked)
    player.push("Export", dialog)
    player.settle()
    shared = load_game(tmp_path / "Untitled (shared).warboard")
    assert (shared.nodes[2].note, shared.nodes[8].name, shared.nodes[8].note) == (
        "Towards the ruin",
        "Go north",
        "",
    )
    assert player.session.game.nodes[8].note == "Too timid"


def test_an_export_never_replaces_the_game_itself(run, capsys):
    status, path = run("game.warboard", "--no-notes")
    assert (status, load_game(path).nodes[8].note) == (2, "Too timid")
    assert "own file" in capsys.readouterr().err


@pytest.fixture
def exporting(make_window, tmp_path, monkeypatch):
    """Starts to export a web replay over an old file, and gives the player and that file."""

    def start(processes):
        player = make_window(short_game(), processes=processes)
        (path := tmp_path / "shared" / "game.html").parent.mkdir()
        path.write_text("old")
        monkeypatch.setattr(player.window.files, "ask_to_write", lambda *_: path)
        player.key("Ctrl+E")
        player.window.findChild(ExportDialog)._ask_name()
        assert f"export {path}" in player.window.worker.jobs
        return player, path

    return start


def test_closing_during_an_export_leaves_only_the_old_file(exporting, qtbot):
    player, path = exporting(processes=True)
    job = player.window.worker.jobs[f"export {path}"]
    job.done = lambda _: None  # However quick it is, the window closes before hearing its answer.
    qtbot.waitUntil(lambda: job.fraction is not None, timeout=60_000)
    player.window.close()
    qtbot.wait(50)
    assert (path.read_text(), list(path.parent.iterdir())) == ("old", [path])


def test_an_export_is_of_its_own_game_though_another_is_opened(exporting):
    player, path = exporting(processes=False)
    assert player.window.files.replace_game(fantasy_game(archers()))
    player.settle()
    assert "Too timid" in path.read_text("utf-8")
    assert list(path.parent.iterdir()) == [path]


def test_a_folder_that_goes_during_an_export_gives_a_message(exporting):
    player, path = exporting(processes=False)
    shutil.rmtree(path.parent)
    player.settle()
    assert "folder does not exist" in player.reads(player.window.banner)


def test_the_table_is_copied_to_the_clipboard(make_window):
    (player := make_window(short_game())).key("Ctrl+Shift+C")
    player.settle()
    image = QGuiApplication.clipboard().image()
    QGuiApplication.clipboard().clear()
    assert image.width() > image.height() > 1000
