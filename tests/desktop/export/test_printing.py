"""The set-up sheet and the terrain map, read back from their PDFs."""

import json
import shutil
import subprocess

import pytest
from PySide6.QtCore import QRectF

from desktop.export.event_pack import save_pack
from desktop.export.sheet import save_sheets
from desktop.export.sheet_map import maps_in
from rules.games import save_game
from rules.w40k.analysis.deployment.aims import Aims
from rules.w40k.analysis.deployment.briefing import briefing
from rules.w40k.analysis.deployment.checklist import checklist
from tests.desktop.test_cli import run
from tests.rules.w40k.analysis.deployment.test_suggestion import TABLE, gunner, troops
from tests.support.tables import box, game, table, unit

pytestmark = pytest.mark.skipif(not shutil.which("pdftotext"), reason="needs Poppler's pdftotext")


def pages_of(path):
    text = subprocess.check_output(["pdftotext", "-raw", path, "-"], encoding="utf-8")
    return [" ".join(page.split()) for page in text.split("\f")[:-1]]


def printed(tmp_path, *units):
    position = table(gunner(), *units, **TABLE)
    checks = checklist(position, "attacker", Aims(), brief=True)
    save_sheets(tmp_path / "sheet.pdf", [briefing("Plan <b>", position, checks)])
    return pages_of(tmp_path / "sheet.pdf")


def crowd(count):
    return [unit(f"unit{n}x", "attacker", (2 + n % 14 * 2, 31 + n // 14 * 2)) for n in range(count)]


def test_the_sheet_has_the_anchor_and_leaves_exact_figures_to_the_appendix(qapp, tmp_path):
    sheet, appendix = printed(tmp_path, unit("scout", "attacker", (12, 32)))
    assert all(words in sheet for words in ("Plan <b>", 'near right corner: 1" left, 4" back', '66" gunner'))
    assert "11.37, 7.37" in appendix and "11.37" not in sheet


def test_a_pack_bears_the_name_of_its_event(qapp, tmp_path):
    position = table(gunner(), troops(), **TABLE)
    plan = briefing("Plan", position, checklist(position, "attacker", Aims(), brief=True))
    save_pack(tmp_path / "pack.pdf", "Spring Open", [], [plan, plan])
    assert pages_of(tmp_path / "pack.pdf")[0].startswith("Spring Open")


@pytest.mark.parametrize(("count", "sheets"), [(0, 1), (24, 1), (50, 2)])
def test_a_long_army_keeps_to_one_page_and_a_longer_one_loses_no_unit(qapp, tmp_path, count, sheets):
    found = printed(tmp_path, *crowd(count), troops(place="reserves"))
    assert next(n for n, page in enumerate(found) if page.startswith("Appendix")) == sheets
    text = " ".join(found[:sheets])
    assert all(f"unit{n}x" in text for n in range(count))
    assert "In reserves: troops" in text


def test_the_terrain_map_gives_corners_counts_and_which_heights_are_estimates(qapp, capsys, tmp_path):
    walls = [
        {"id": f"wall-{x}", "outline": box(x, 37, x + 1, 39), "kind": kind, "height": 4, "estimated": guess}
        for x, kind, guess in ((41, "Crate", True), (43, "Crate", True), (45, "Shed", False))
    ]
    save_game(
        game(areas=[{"id": "area-1", "outline": box(40, 36, 50.5, 40)}], features=walls),
        tmp_path / "g.warboard",
    )
    status, out, _ = run(
        capsys, "terrain-map", str(tmp_path / "g.warboard"), "-o", str(tmp_path / "m.pdf"), "--json"
    )
    (page,) = pages_of(tmp_path / "m.pdf")
    assert (status, [each["count"] for each in json.loads(out)["pieces"]]) == (0, [1, 2, 1])
    assert "L left, R right, T top, B bottom" in page
    assert "1: R 20, B 8 2: R 9.5, B 8 3: R 9.5, B 4 4: R 20, B 4" in page
    assert '2 Crate 2" × 1" 4" (estimate) dense 1 Shed 2" × 1" 4" dense' in page


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ("-o m.pdf", "FILE or --layout"),
        ("g.warboard --layout x -o m.pdf", "not both"),
        ("g.warboard -o g.warboard", "end in .pdf"),
        ("gone.warboard -o m.pdf", "gone.warboard"),
    ],
)
def test_a_terrain_map_that_cannot_be_made_says_why(capsys, tmp_path, monkeypatch, arguments, words):
    monkeypatch.chdir(tmp_path)
    save_game(game(), tmp_path / "g.warboard")
    status, _, error = run(capsys, "terrain-map", *arguments.split())
    assert (status, words in error, (tmp_path / "m.pdf").exists()) == (2, True, False)


@pytest.mark.parametrize(("y", "count"), [(34, 1), (8, 2)])
def test_an_infiltrator_far_out_leaves_the_zone_a_large_map_of_its_own(qapp, y, count):
    sneak = unit("sneak", "attacker", (16, y), abilities=["Infiltrators"])
    position = table(gunner(), unit("home", "attacker", (12, 32)), sneak, **TABLE)
    plan = briefing("Plan", position, checklist(position, "attacker", Aims(), brief=True))
    maps = maps_in(QRectF(0, 0, 900, 500), plan)
    (_, close), (_, whole) = maps[0], maps[-1]
    assert (len(maps), close.contains(12, 32), whole.contains(16, y)) == (count, True, True)
    assert close.height() < 15
