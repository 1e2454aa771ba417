"""Opening, seeking and autosaving a full 2,000-point game, and one with ten times its nodes."""

import gc
import json
import random
import subprocess
import sys
import time
import tracemalloc

import numpy as np
import pytest
from PySide6.QtWidgets import QApplication

from desktop.export.sharing import export
from desktop.shell.autosave import Autosave
from geometry import compiled
from rules.games import game_from
from rules.record.game_file import encode_game
from rules.record.node import Action
from rules.w40k.analysis.computer.play import play_out
from tests.desktop.conftest import make_window  # noqa: F401
from tests.desktop.player import story_of
from tests.support.games import score
from tests.support.whole_games import seeded_game

OPENS = """
import sys, time
from pathlib import Path
start = time.process_time()
from rules.games import load_game
game = load_game(Path(sys.argv[1]))
game.ruleset.board(game.position(game.end))
print(time.process_time() - start)
"""


@pytest.fixture(scope="module", params=[("space-marines", "necrons"), ("horde", "transports")], ids="-".join)
def saved(request):
    compiled.warm()
    played = seeded_game(1, *request.param)
    play_out(played, 1, "easy", "easy")
    return encode_game(played)


def tenfold(saved):
    """One line that plays the whole game ten times over."""
    played = game_from(saved)
    line, at = played.line(), played.end
    for _ in range(9):
        for node in line:
            at = played.play(
                at, played.nodes[node].action if node else Action("edit", "Again"), played.position(node)
            )
    return encode_game(played)


def milliseconds(work):
    start = time.thread_time()
    work()
    return 1000 * (time.thread_time() - start)


def test_a_game_is_under_3_mb_and_opens_within_a_second(saved, tmp_path):
    (path := tmp_path / "game.warboard").write_bytes(saved)
    cold = float(subprocess.check_output([sys.executable, "-c", OPENS, path]))
    warm, baseline = milliseconds(lambda: game_from(saved)), milliseconds(lambda: json.loads(saved))
    print(f"\n{len(game_from(saved).nodes)} nodes, {len(saved) / 1e6:.2f} MB")
    print(f"Opens in {warm:.0f} ms, or {1000 * cold:.0f} ms in a new process with its imports")
    print(f"Baseline, parsing the JSON alone: {baseline:.0f} ms")
    assert len(saved) < 3e6
    assert cold <= 1


def seeks(player, nodes):
    """From asking for a node until the window shows it."""

    def seek(node):
        player.session.go_to(node)
        QApplication.sendPostedEvents()  # Paints all that has changed.

    player.do("mode.review")
    story_of(player)
    player.settle()
    gc.freeze()  # As the application does once it has started.
    return sorted(milliseconds(lambda node=node: seek(node)) for node in nodes)


def test_any_seek_takes_at_most_50_ms(saved, make_window):  # noqa: F811
    played = game_from(saved)
    times = seeks(make_window(played), random.Random(1).sample(sorted(played.nodes), len(played.nodes)))
    unvisited = type(played)(played.ruleset, played.start)
    for node in played.line()[1:]:
        unvisited.attach(played.nodes[node])
    baseline = milliseconds(lambda: unvisited.position(unvisited.end))
    print(f"\nSeek and repaint, {len(times)} nodes: median {np.median(times):.1f} ms, worst {times[-1]:.1f}")
    print(f"Baseline, rebuilding the last position from the start, with no painting: {baseline:.0f} ms")
    assert times[-1] <= 50


def test_ten_times_the_nodes_cost_at_most_ten_times_as_much(saved, make_window):  # noqa: F811
    def costs(data):
        gc.collect()
        opening = min(milliseconds(lambda: game_from(data)) for _ in range(5))
        tracemalloc.start()
        played = game_from(data)
        memory = tracemalloc.get_traced_memory()[0] / 1e6
        tracemalloc.stop()
        times = seeks(make_window(played), random.Random(1).sample(sorted(played.nodes), 60))
        print(f"\n{len(played.nodes)} nodes: open {opening:.0f} ms, {memory:.1f} MB, seek {times[30]:.1f} ms")
        return opening, memory, times[30]

    growth = [large / small for small, large in zip(costs(saved), costs(tenfold(saved)), strict=True)]
    print("Growth: opening x{:.1f}, memory x{:.1f}, seeking x{:.1f}".format(*growth))
    assert max(growth) <= 10


def test_autosave_takes_less_than_a_frame(saved, make_window):  # noqa: F811
    """Both threads' time counts, as Python runs only one at once."""
    player = make_window(game_from(saved))
    session, autosave, times = player.session, player.find(Autosave), []
    session.dirty = True
    for _ in range(31):
        score(session.game, session.game.end, "attacker", 1)
        start = time.process_time()
        autosave._take_copy()
        autosave._keep_up()
        autosave.flush()
        times.append(1000 * (time.process_time() - start))
    baseline, median = milliseconds(lambda: encode_game(session.game)), sorted(times)[15]
    print(
        f"\nAutosave: {median:.1f} ms an action. Baseline, encoding afresh with no writing: {baseline:.1f} ms"
    )
    assert median <= 16


def test_a_whole_game_is_a_gif_of_under_10_mb(saved, qapp, tmp_path):
    played = game_from(saved)
    for suffix in (".html", ".pdf", ".gif"):
        path = tmp_path / f"game{suffix}"
        taken = milliseconds(lambda path=path: export(played, path))
        print(f"\n{suffix}: {taken / 1000:.1f} s, {path.stat().st_size / 1e6:.2f} MB", end="")
    assert path.stat().st_size < 10e6
