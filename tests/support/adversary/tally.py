"""All that the long run counts of one scene."""

import multiprocessing
import signal
import time
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool

from msgspec import Struct

from tests.support.adversary.hunt import Hunt
from tests.support.adversary.scenes import scene
from tests.support.adversary.tightness import answers_by_lot, gap_to_seen

EFFORT, SPOTS, EDGES = 160, 40, 5
MAP_SECONDS = 10.0
"""Of CPU. After that, the scene's edges are found by the ruling alone. No hunt is cut short."""


class Tally(Struct):
    kind: str
    scene: str
    mapped: bool
    moves: int
    pairs: Counter
    hindered: int
    false: list[str]
    answers: Counter
    gaps: list[float]
    seconds: float


def hunted(kind, seed, mapped):
    table, start = scene(kind, seed), time.process_time()
    signal.setitimer(signal.ITIMER_VIRTUAL, MAP_SECONDS * mapped)
    hunt = Hunt(table, EFFORT, mapped)
    signal.setitimer(signal.ITIMER_VIRTUAL, 0)
    false = list(map(str, hunt.run().found.values()))
    answers = Counter(answers_by_lot(table, hunt.rng, SPOTS))
    # On a screened table the edges are those of a question that `gap_to_seen` does not ask.
    gaps = [gap_to_seen(table, *edge) for edge in hunt.edges[: EDGES * (mapped and not table.screened)]]
    counts = len(hunt.plays), hunt.pairs, hunt.hindered
    return Tally(kind, str(table), mapped, *counts, false, answers, gaps, time.process_time() - start)


def tally(kind, seed, mapped=True):
    """In a process of its own, since nothing else stops a compiled loop."""
    try:
        with ProcessPoolExecutor(1, multiprocessing.get_context("fork")) as pool:
            return pool.submit(hunted, kind, seed, mapped).result()
    except BrokenProcessPool:
        if not mapped:
            raise
        return tally(kind, seed, mapped=False)
