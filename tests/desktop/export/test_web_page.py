"""The web replay, in Chromium and Firefox."""

from itertools import combinations

import pytest
from msgspec.structs import replace

from desktop.export.web_page import web_page
from desktop.review.recording.photo import encoded
from rules.core.pieces import Mark, Pose
from rules.record.node import ROOT, Action, Roll
from rules.w40k.analysis.review.findings import Debrief, MissedVp, Mistake, Swing
from rules.w40k.analysis.review.summary import summary
from tests.desktop.export.reader import DESKTOP, SIDEWAYS, UPRIGHT, Reader
from tests.desktop.export.test_sharing import magenta
from tests.support.browsers import BROWSERS, installed
from tests.support.games import move, phase, short_game
from tests.support.tables import game, unit

HOSTILE = '</script></title><img src=x onerror="document.title=1"><!-- $title'
LONG = "A long note. " * 150 + "The end."
EVERY_SIZE = pytest.mark.parametrize("size", [DESKTOP, UPRIGHT, SIDEWAYS], ids=str)
PHONES = pytest.mark.parametrize("size", [UPRIGHT, SIDEWAYS], ids=str)
WALK = Mistake(
    2, 1, "attacker", "blue", "move", 60, "walked into the open", HOSTILE,
    {"blue.0": Pose((22, 22)), "blue.1": Pose((24, 22))}, (Mark("line", ((40, 10), (14, 14)), "red"),),
)  # fmt: skip
FOUND = Debrief(
    (WALK, *(replace(WALK, node=4, cost=cost, ghost={}, marks=()) for cost in (50, 40, 30))),
    (Swing(2, 0.3, -0.2, 0), Swing(4, 0.2, 0, -0.1), Swing(7, 0.2, 0, 0)),
    (MissedVp(7, "defender", 4, "the ruin was in reach"),),
    ("One move was not judged.",),
)


def story():
    """The short game, and then at index 8 a hostile name on new terrain. Its variation is 9 and 10."""
    played = short_game()
    played.title = HOSTILE
    played.play(7, Action("move", HOSTILE), played.position(7).placed({"red.0": Pose((25, 24))}))
    played.annotate(played.end, note=HOSTILE)
    played.annotate(3, note="Now shoot", marks=(Mark("text", ((30, 30),), text="Here"),))
    played.set_terrain(replace(played.start.terrain, table=(60, 48)), played.end)
    return played


def crowd():
    """Twelve units on small bases, shoulder to shoulder. Index 30 has a long note, and 31 many dice."""
    spots = [(24 + 2.7 * (n % 4), 18 + 1.4 * (n // 4)) for n in range(12)]
    sides = ("attacker", "defender")
    played = game(
        *(
            unit(f"u{n}", sides[n % 2], (x, y), (x + 1.3, y), name=f"Marines {n + 1}")
            for n, (x, y) in enumerate(spots)
        )
    )
    at = phase(played, ROOT, round=1, phase="movement")
    for step in range(29):
        at = move(played, at, {"u0.0": (22 - step / 100, 18)})
    played.annotate(at, note=LONG)
    rolls = (
        Roll("hit", (4, 1), need=3, passed=1, weapon="Rifle", target="u1"),
        Roll("hit", (3,), need=4, passed=0, weapon="Cannon", target="u3"),
        Roll("damage", (2,), weapon="Rifle", target="u1"),
        Roll("deadly demise", (5,), need=6),
    )
    at = played.play(
        at, Action("shoot", "Split fire", "attacker", "u0", ("u1", "u3"), rolls=rolls), played.position(at)
    )
    for step in range(29):
        at = move(played, at, {"u1.0": (50, 40 - step / 100)})
    played.photo = encoded(magenta())
    return played


@pytest.fixture(scope="module")
def pages(tmp_path_factory, qapp):
    folder = tmp_path_factory.mktemp("pages")
    for make, found in ((story, FOUND), (crowd, Debrief((), (), (), ()))):
        played = make()
        page = web_page(played, lambda _: None, summary(played, played.line(), found))
        (folder / f"{make.__name__}.html").write_bytes(page)
    return {path.stem: path.as_uri() for path in folder.iterdir()}


@pytest.fixture(scope="module", params=BROWSERS)
def browser(request, tmp_path_factory):
    if not installed(request.param):
        pytest.skip(f"needs {request.param.title()}, on Linux or macOS")
    opened = BROWSERS[request.param](tmp_path_factory.mktemp("profile"))
    yield opened
    opened.close()


@pytest.fixture
def reader(browser):
    yield Reader(browser)
    assert browser.run("window.errors") == []


def test_models_glide_and_notes_drawings_dice_and_casualties_show(reader, pages):
    reader.open(pages["story"] + "#1")
    assert reader.spots("#pieces") == [[10, 10], [12, 10], [40, 10], [42, 10], [44, 10]]
    assert reader.texts(".monogram") == reader.texts("#units b") == ["Bl", "Re"]
    reader.press("#on")
    reader.frames(9)
    assert reader.spots("#pieces")[:2] == [[10, 14], [14, 12]]
    reader.frames()
    assert reader.spots("#pieces")[:2] == [[14, 14], [16, 14]]
    assert (reader.text("#moment .note"), len(reader.texts("[data-mark=circle]"))) == ("Towards the ruin", 1)
    reader.go(4)
    assert reader.each(".dice i", "e.textContent + e.className") == ["6", "1miss", "4", "2miss", "3"]
    assert reader.spots("#faded") == [[44, 10]]


def test_a_variation_has_a_sign_and_going_back_past_its_fork_leaves_it(reader, pages):
    reader.open(pages["story"] + "#1")
    assert not reader.shows("#variation")
    reader.press("#moment .variation")
    reader.frames()
    assert reader.spots("#pieces")[:2] == [[10, 4], [12, 4]]
    reader.key("End")
    assert reader.shows("#variation")
    assert (reader.text("#variation-name"), reader.text("#defender-vp")) == ("Variation: Go north", "3")
    reader.key("Home")
    assert not reader.shows("#variation")
    reader.press("#play")
    reader.frames()
    assert reader.texts("#attacker-vp, #defender-vp") == ["5", "0"]
    assert reader.each("#objectives > g:not([hidden])", "e.getAttribute('class')") == ["defender"]
    reader.go(10)
    reader.press("#leave")
    assert (reader.text("#moment .note"), reader.shows("#variation")) == ("Towards the ruin", False)
    reader.go(9)
    reader.browser.click(reader.boxes("#scrub")[0][0] + 3, reader.middle("#scrub")[1])
    reader.key("End")
    assert reader.texts("#attacker-vp, #defender-vp") == ["5", "0"]


def test_the_score_tab_follows_the_moment(reader, pages):
    reader.open(pages["story"] + "#4")
    reader.press("[data-tab=sheet]")
    assert reader.text("#sheet p") == "Nothing has been scored yet."
    for index, totals in ((5, ["5", "0"]), (7, ["5", "0"]), (10, ["0", "3"])):
        reader.go(index)
        assert reader.texts("#sheet :is(.attacker, .defender) td:last-child") == totals


def test_arrows_keeps_the_notes_and_drawings_of_the_whole_phase(reader, pages):
    reader.open(pages["story"] + "#4")
    reader.press("#picture")
    assert (len(reader.texts("[data-mark=arrow]")), reader.text("#moment .note")) == (1, "Now shoot")
    assert "Here" in reader.texts(".words")


def test_space_plays_whatever_was_pressed_last_and_turns_can_be_skipped(reader, pages):
    reader.open(pages["story"] + "#0", DESKTOP)
    steps = []
    for _ in range(3):
        reader.press("#on-turn")
        steps += reader.each("#scrub", "e.value")
    reader.key("ArrowLeft", "Control")
    reader.key("ArrowLeft", "Shift")
    assert steps + reader.each("#scrub", "e.value") == ["1", "6", "8", "3"]
    reader.key(" ")
    assert reader.each("#scrub", "e.value") + reader.each("#play", "e.ariaPressed") == ["4", "true"]
    reader.key(" ")
    assert reader.each("#scrub", "e.value") + reader.each("#play", "e.ariaPressed") == ["4", "false"]


def test_an_address_typed_just_after_a_step_is_followed_and_kept(reader, pages):
    reader.open(pages["story"] + "#1")
    reader.press("#on")
    reader.go(4)
    assert (reader.each("#scrub", "e.value"), reader.address()) == (["4"], pages["story"] + "#4")


def test_the_address_holds_the_moment(reader, pages):
    reader.open(pages["story"])
    reader.press("#on-turn", "#on-phase", "#picture")
    reader.open(reader.address())
    assert (reader.text("#text"), reader.shows("#moment")) == ("Round 1 · Attacker · Shooting", True)


def test_names_and_notes_stay_text_and_nothing_is_fetched(reader, pages):
    reader.open(pages["story"] + "#8")
    assert reader.texts("#text, #moment .note, #title, head title") == [HOSTILE] * 4
    assert (reader.texts("img"), reader.run("performance.getEntriesByType('resource').length")) == ([], 0)
    assert reader.each(".terrain", "getComputedStyle(e).display !== 'none'") == [True, False]


def test_it_opens_with_the_debrief_and_a_mistake_draws_its_ghost(reader, pages):
    reader.open(pages["story"])
    assert reader.shows("h1", "#debrief")
    assert reader.text("h1").startswith("The game turned against Attacker in round 1")
    assert reader.texts("#debrief > div > .mistake .cost") == ["−60 pts", "−50 pts", "−40 pts"]
    assert reader.texts(".better")[0] == HOSTILE + "."
    assert reader.texts("#accounts .attacker td") == ["Blues", "100", "30", "0", "0"]
    reader.press(".mistake")
    assert (reader.spots("#pieces")[:2], reader.spots("#ghosts")) == (
        [[14, 14], [16, 14]],
        [[22, 22], [24, 22]],
    )
    reader.open(reader.address())
    assert (len(reader.spots("#ghosts")), reader.shows(".mistake", "#debrief")) == (2, True)
    heights = [reader.each(f"rect.{cause}", "+e.getAttribute('height')") for cause in ("decisions", "dice")]
    assert heights == [[26, 0, 0], [0, 13, 0]]
    reader.press(".missed")
    reader.frames()
    assert (reader.each("#scrub", "e.value"), reader.spots("#ghosts")) == (["7"], [])


def test_dice_are_grouped_by_weapon_and_target_and_only_successes_are_bright(reader, pages):
    reader.open(pages["crowd"] + "#31")
    groups = reader.each("#moment .dice", "[...e.querySelectorAll('h3, i')].map((each) => each.textContent)")
    assert groups == [["Rifle at Marines 2", "4", "1", "2"], ["Cannon at Marines 4", "3"], ["5"]]
    assert reader.texts(".dice .tested i:not(.miss)") == ["4"]


@EVERY_SIZE
def test_everything_fits_and_the_log_keeps_the_moment_in_view(reader, pages, size):
    reader.open(pages["crowd"] + "#45", size)
    assert reader.run(
        "[document.documentElement.scrollWidth, document.documentElement.scrollHeight]"
    ) == list(size)
    assert all(map(reader.shows, ("#table", "#when", "#back-turn", "#zoom", "#scrub", "footer a")))
    assert reader.each("footer a", "[e.textContent, e.href]")[0] == [
        "Powered by 40kdc-data",
        "https://40kdc.alpacasoft.dev/",
    ]
    assert min(bottom - top for _, top, _, bottom in reader.boxes("#table, #log")) >= 180
    assert reader.shows("#moment", "#log")
    reader.press("[data-tab=units]")
    reader.key("Home")
    reader.press("[data-tab=log]")
    assert reader.shows("#moment", "#log")
    reader.go(30)
    assert reader.shows("#text", "#log")
    assert reader.each("#moment, #moment .note", "e.scrollHeight - e.clientHeight") == [0, 0]
    assert reader.text("#moment .note") == LONG


@PHONES
def test_on_a_phone_every_unit_has_a_label_that_can_be_read(reader, pages, size):
    reader.open(pages["crowd"], size)
    assert sorted(reader.texts(".monogram")) == sorted(f"M{number}" for number in range(1, 13))
    assert (
        min(reader.each(".monogram", "parseFloat(getComputedStyle(e).fontSize) * e.getScreenCTM().a")) > 9.9
    )
    tags = reader.boxes(".tag rect")
    assert len(tags) == 12
    for one, other in combinations(tags, 2):
        assert min(one[2] - other[0], other[2] - one[0], one[3] - other[1], other[3] - one[1]) < 2.5


@PHONES
def test_fingers_zoom_and_pan_the_table_and_a_tap_names_a_model_beside_it(reader, pages, size):
    reader.open(pages["story"] + "#0", size)
    red = '[data-piece="2"]'
    (x, y), (scale,) = reader.middle(red), reader.each("#table", "e.getScreenCTM().a")
    reader.browser.touch([(x - 20, y), (x - 40, y), (x - 60, y)], [(x + 20, y), (x + 40, y), (x + 60, y)])
    reader.frames()
    assert reader.each("#table", "e.getScreenCTM().a") == pytest.approx([3 * scale], rel=0.03)
    assert reader.middle(red) == pytest.approx((x, y), abs=4)
    reader.browser.touch([(200, 150), (170, 160), (140, 170)])
    reader.frames()
    assert (reader.middle(red), reader.text("#tip")) == (pytest.approx((x - 60, y + 20), abs=4), "")
    reader.browser.touch([reader.middle(red)])
    assert reader.text("#tip").startswith("Reds\n")
    assert reader.shows("#tip", "#table")
    assert not reader.shows('[data-piece="0"]', "#table")
    reader.go(2)
    assert reader.shows('[data-piece="0"]', "#table")
    reader.press("#zoom", "#zoom")
    assert reader.each("#table", "e.getScreenCTM().a") == pytest.approx([scale])


def test_a_photo_that_was_shared_is_let_through(reader, pages):
    reader.open(pages["crowd"])
    image = "Object.assign(new Image(), { src: document.querySelector('image').href.baseVal })"
    assert reader.run(f"{image}.decode().then(() => true, () => false)")
