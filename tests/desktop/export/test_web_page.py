"""The web replay, in headless Chromium, at a phone's width."""

import html
import json
import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest
from msgspec.structs import replace

from desktop.export.web_page import web_page
from rules.core.pieces import Pose
from rules.record.node import Action
from tests.support.games import short_game

CHROMIUM = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
FLAGS = (
    "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking "
    "--disable-component-update --disable-sync --virtual-time-budget=5000 --dump-dom"
)
PHONE = """<pre></pre><script>onmessage = (e) => (document.querySelector("pre").textContent = e.data)</script>
<iframe src="replay.html" width="375" height="700"></iframe>"""
HOSTILE = '</script></title><img src=x onerror="document.title=1"><!-- $title'
pytestmark = pytest.mark.skipif(not CHROMIUM, reason="needs Chromium")


@pytest.fixture(scope="module")
def seen(tmp_path_factory, qapp):
    folder, played = tmp_path_factory.mktemp("browser"), short_game()
    played.title = HOSTILE
    played.play(7, Action("move", HOSTILE), played.position(7).placed({"red.0": Pose((25, 24))}))
    played.annotate(played.end, note=HOSTILE)
    played.set_terrain(replace(played.start.terrain, table=(60, 48)), played.end)
    reader = b"<script>%s</script></body>" % Path(__file__).with_name("browse.js").read_bytes()
    (folder / "replay.html").write_bytes(web_page(played, lambda _: None).replace(b"</body>", reader))
    (folder / "phone.html").write_text(PHONE)
    root = ["--no-sandbox"] * (os.name == "posix" and os.geteuid() == 0)
    command = [CHROMIUM, *FLAGS.split(), *root, f"--user-data-dir={folder / 'profile'}"]
    page = subprocess.run(
        [*command, (folder / "phone.html").as_uri()], capture_output=True, check=True, timeout=180
    )
    seen = json.loads(html.unescape(re.search("<pre>(.*?)</pre>", page.stdout.decode(), re.DOTALL)[1]))
    assert not seen["errors"]
    return seen


def test_models_glide_along_their_paths(seen):
    assert seen["start"] == [[10, 10], [12, 10], [40, 10], [42, 10], [44, 10]]
    assert seen["halfway"][:2] == [[10, 14], [14, 12]]
    assert seen["moved"][:2] == [[14, 14], [16, 14]]


def test_notes_drawings_dice_and_casualties_show(seen):
    assert (seen["note"], seen["circles"]) == ("Towards the ruin", 1)
    assert (seen["dice"], seen["fallen"]) == (["6", "1miss", "4", "2miss", "3"], [[44, 10]])


def test_each_unit_bears_the_monogram_that_the_key_gives_it(seen):
    assert seen["monograms"] == seen["key"] == ["Bl", "Re"]


def test_a_variation_can_be_followed(seen):
    assert (seen["variation"][:2], seen["variationScore"]) == ([[10, 4], [12, 4]], "3")


def test_a_phase_is_one_picture_and_play_runs_to_the_end(seen):
    assert (seen["picture"], seen["score"], seen["held"]) == (1, "5", "defender")


def test_only_the_terrain_of_the_moment_shows(seen):
    assert seen["terrains"] == [True, False]


def test_names_and_notes_stay_text(seen):
    assert (seen["text"], seen["lastNote"], seen["title"], seen["injected"]) == (HOSTILE, HOSTILE, HOSTILE, 0)


def test_it_fits_a_phone_and_fetches_nothing(seen):
    assert seen["pageWidth"] <= seen["width"] == 375
    assert seen["fetched"] == 0
