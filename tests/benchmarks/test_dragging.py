"""A 20-model unit dragged across a real layout in a 200-model game, with the rulings live."""

import math
import time

import numpy as np
import pytest
from msgspec.structs import replace
from PySide6.QtWidgets import QApplication

from desktop.plan.card.checks import Checks
from desktop.plan.sight.live import LiveSight
from geometry import compiled
from rules.record.game import Game
from rules.w40k.analysis.deployment.line_up import deploy_plainly
from rules.w40k.catalogue.rule_book import army_rules
from rules.w40k.state.position import Player
from tests.desktop.conftest import make_window  # noqa: F401
from tests.support.tables import game, unit


def two_hundred_models():
    units = [
        unit(f"{side}-{n}", side, *[(0, 0)] * size, place="undeployed", weapons=[{"range": 24}], **keys)
        for side in ("attacker", "defender")
        for n, (size, keys) in enumerate(
            [(20, {"keywords": ["Infantry"]})] * 2
            + [(10, {"keywords": ["Infantry"]})] * 5
            + [(3, {"base": "75x42", "keywords": ["Mounted"]})] * 2
            + [(1, {"base": "hull 120x75", "keywords": ["Vehicle"], "height": 3})] * 4
        )
    ]
    empty = game(*units, layout="bm-purge-vs-recon-02")
    return Game(empty.ruleset, deploy_plainly(deploy_plainly(empty.start, "attacker"), "defender"))


def with_auras(plain):
    """Every unit gives an aura or stands in one: contagion against Synapse, with a detachment each."""
    position = plain.start
    for side, faction, detachment, keywords in (
        ("attacker", "death-guard", "Virulent Vectorium", ("Death Guard",)),
        ("defender", "tyranids", "Synaptic Nexus", ("Tyranids", "Synapse")),
    ):
        units = (
            each.with_models(lambda model, more=keywords: replace(model, keywords=model.keywords + more))
            for each in position.army(side)
        )
        position = replace(
            position.with_units(*units), **{side: Player(rules=army_rules(faction, [detachment]))}
        )
    return Game(plain.ruleset, position)


def drag_frames(player, frames=300):
    """Milliseconds from each mouse event to the end of its repaint."""
    squad = player.session.board.squad("attacker-0")
    player.press(squad.pieces[0].base.at)
    times, sight = [], player.find(LiveSight)
    for frame in range(frames):
        angle = math.tau * frame / frames
        began = time.perf_counter()
        player.hover((30 + 14 * math.cos(angle), 22 + 12 * math.sin(2 * angle)))
        QApplication.processEvents()
        times.append(1000 * (time.perf_counter() - began))
        assert len(sight.sights()) == 13
    player.key("Esc")
    return np.array(times)


@pytest.mark.parametrize(
    ("size", "auras"), [((1366, 768), False), ((1366, 768), True), ((1920, 1080), False)]
)
def test_dragging_holds_the_frame_rate(make_window, size, auras):  # noqa: F811
    resource = pytest.importorskip("resource")
    compiled.warm()
    player = make_window(
        with_auras(two_hundred_models()) if auras else two_hundred_models(), size, processes=True
    )
    assert sum(1 for _ in player.session.board.pieces()) == 200
    player.find(Checks).begin()
    player.settle()
    began = time.perf_counter()
    for _ in range(20):
        player.canvas.zoom(1.001)
        player.canvas.viewport().repaint()
    baseline = 1000 * (time.perf_counter() - began) / 20
    player.canvas.fit()
    player.settle()
    times = drag_frames(player)
    memory = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    print(
        f"\n{size}{' with auras' * auras}: a frame takes {np.median(times):.1f} ms, "
        f"95% within {np.percentile(times, 95):.1f} ms; "
        f"baseline (one uncached repaint, no rulings) {baseline:.1f} ms; peak memory {memory:.0f} MB"
    )
    assert np.percentile(times, 95) <= 16
    assert memory < 500


def test_dragging_holds_the_frame_rate_while_an_exposure_map_is_worked_out(make_window):  # noqa: F811
    compiled.warm()
    player = make_window(two_hundred_models(), processes=True)
    player.session.select_unit("attacker-0")
    player.settle()
    player.do("exposure.map")
    player.qtbot.waitUntil(lambda: any(job.label for job in player.window.worker.jobs.values()))
    times = drag_frames(player, 60)
    assert any(job.label for job in player.window.worker.jobs.values())
    print(f"\nBeside a map: {np.median(times):.1f} ms, 95% within {np.percentile(times, 95):.1f} ms")
    assert np.percentile(times, 95) <= 16
