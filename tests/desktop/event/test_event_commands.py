import json
import re
from pathlib import Path

import pytest
from msgspec.structs import replace

from rules.documents import load_document, save_document
from rules.games import load_game, save_game
from rules.w40k.catalogue.library import write_army
from rules.w40k.event import cores
from tests.desktop.test_cli import run
from tests.support.events import EVEN, army, gunner, in_a_row, planned, small_event, squad


@pytest.fixture
def event(qapp, tmp_path, monkeypatch):
    monkeypatch.setattr(cores, "core_count", lambda: 1)
    monkeypatch.chdir(tmp_path)
    made = small_event(squad("troops", name="<script>&"))
    made = planned(
        replace(made, title="<i>$style"), EVEN, lambda p: in_a_row(p, p.army("attacker")[0].id, 22)
    )
    save_document(made, Path("e.warboard"))
    return made


def answer(capsys, line):
    status, out, error = run(capsys, *line.split(), "--json")
    assert status == 0, error
    return json.loads(out)


def test_pack_prints_my_plans_as_they_are_and_leaves_the_event_alone(event, capsys):
    before = Path("e.warboard").read_bytes()
    plans = answer(capsys, "pack e.warboard --side defender --opponent anna --games . -o p.html")["plans"]
    assert [(plan["layout"], plan["side"]) for plan in plans] == [
        ("my-even", "attacker"),
        ("my-odd", "defender"),
    ]
    game = load_game(Path("1-anna-my-even-attacker.warboard"))
    assert (game.position(game.end), Path("e.warboard").read_bytes()) == (event.cells[EVEN].plan, before)
    page = Path("p.html").read_text(encoding="utf-8")
    assert ("<script" in page, "&lt;script&gt;&amp;" in page, "<h1>&lt;i&gt;$style" in page) == (
        False,
        True,
        True,
    )
    assert {each[:5] for each in re.findall(r'(?:src|href)="([^"]*)', page)} == {"data:"}


def test_pack_takes_a_game_as_an_event_of_one_opponent(event, capsys):
    save_game(event.cells[EVEN].game, Path("g.warboard"))
    assert [plan["opponent"] for plan in answer(capsys, "pack g.warboard -o p.pdf")["plans"]] == ["Anna"]
    assert Path("p.pdf").read_bytes().startswith(b"%PDF")


def test_an_event_is_added_to_and_filled_in(event, capsys):
    write_army(gunner().army, Path("Bea.warmy"))
    write_army(army(squad("troops", name="<script>&"), squad("pikes")), Path("new.warmy"))
    line = "event e.warboard --against Bea.warmy --layout my-even --mine new.warmy --suggest -o e.warboard"
    cells = answer(capsys, line)["cells"]
    assert [(cell["opponent"], cell["side"], cell["plan"]) for cell in cells] == [
        ("Anna", "either", "mine"),
        ("Anna", "attacker", "suggested"),
        ("Anna", "defender", "suggested"),
        ("Bea", "either", "suggested"),
    ]
    assert cells[0]["notes"] == ["pikes is new, and is only lined up."]
    saved = load_document(Path("e.warboard"))
    assert [round(cell.score.loss, 1) for cell in saved.cells.values()] == [
        cell["expected_loss"] for cell in cells
    ]


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("pack e.warboard --opponent Bob -o p.pdf", "it has anna"),
        ("pack e.warboard --layout my-third -o p.pdf", "it has my-even, my-odd"),
        ("pack e.warboard --against e.warboard -o p.pdf", "its own lists"),
        ("pack e.warboard -o p.png", ".html"),
        ("event e.warboard --suggest", "--output"),
        ("measure e.warboard", "is an event"),
    ],
)
def test_what_cannot_be_done_with_an_event_is_refused(event, capsys, line, words):
    status, _, error = run(capsys, *line.split())
    assert (status, words in error) == (2, True), error
