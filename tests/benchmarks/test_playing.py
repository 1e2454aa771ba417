"""How long the window takes to answer a choice in Play, over the first round of the sample game."""

import gc
import time

import numpy as np
from PySide6.QtWidgets import QApplication

import assets
from desktop.play.desk import Desk
from geometry import compiled
from rules.games import game_from
from rules.w40k.analysis.computer.play import easy
from tests.desktop.conftest import make_window  # noqa: F401


def test_a_choice_is_answered_and_painted_within_50_ms(make_window, monkeypatch, request):  # noqa: F811
    """The baseline is the same window's repainting whole, with nothing changed."""
    player = make_window(game_from(assets.read("samples/deployment.warboard")))
    window, session, desk = player.window, player.session, player.find(Desk)
    monkeypatch.setattr(window.worker, "run", lambda *_, **__: None)
    # As the application does when it starts. Play needs only the sight kernels.
    monkeypatch.setattr(compiled, "REHEARSED", ("geometry.sight.queries",))
    compiled.warm()
    gc.freeze()
    request.addfinalizer(gc.unfreeze)
    session.set_mode("play")
    desk.begin(round=1, side="attacker", first="attacker")
    times = []
    while session.position.turn.round == 1:
        choice = easy(session.position, desk.asked).choice
        start = time.process_time()
        assert desk.choose(choice)
        answered = time.process_time()
        # A new legend is laid out only after the table has been painted.
        for _ in range(2):
            QApplication.processEvents()
        painted = time.process_time()
        player.qtbot.wait(120)
        idle = time.process_time()
        window.repaint()
        times.append((answered - start, painted - start, idle - painted, time.process_time() - idle))
    (answer, shown, later, baseline), (answer95, shown95, later95, _) = np.percentile(
        1000 * np.array(times), (50, 95), axis=0
    )
    print(f"\n{len(times)} choices: answered in {answer:.0f} ms (95% {answer95:.0f})")
    print(f"With painting: {shown:.0f} ms (95% {shown95:.0f}); a bare repaint: {baseline:.0f} ms")
    print(f"Afterwards, checking the table for faults: {later:.0f} ms (95% {later95:.0f})")
    assert shown95 <= 50
