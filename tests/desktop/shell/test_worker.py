import multiprocessing
import os
import re
import time
from pathlib import Path

import pytest

import desktop
from desktop.shell.worker import Worker
from rules.core.notation import shape_of
from rules.w40k.catalogue.missions import dispositions


def count(progress):
    for step in range(3000):
        progress(step / 3000, step)
        time.sleep(0.01)


def endless(progress):
    while True:
        progress(0.5)
        time.sleep(0.01)


@pytest.fixture
def worker(qapp):
    worker = Worker()
    yield worker
    worker.close()


def test_a_job_runs_in_another_process_and_a_stale_answer_is_dropped(worker, qtbot):
    answers, partial = [], []
    worker.run("map", count, done=answers.append, progress=True, partial=partial.append)
    qtbot.waitUntil(lambda: bool(partial), timeout=30_000)
    worker.run("map", os.getpid, done=answers.append)
    qtbot.waitUntil(lambda: not worker.jobs, timeout=30_000)
    assert len(answers) == 1
    assert answers[0] not in (None, os.getpid())


def test_bad_input_and_a_dead_process_are_reported_and_work_goes_on(worker, qtbot):
    with qtbot.waitSignal(worker.refused, timeout=30_000) as refused:
        worker.run("job", shape_of, "big", done=pytest.fail)
    assert "not a base size" in refused.args[0]
    with qtbot.waitSignal(worker.crashed, timeout=30_000):
        worker.run("job", os._exit, 1, done=pytest.fail)
    answers = []
    worker.run("job", abs, -2, done=answers.append)
    qtbot.waitUntil(lambda: answers == [2], timeout=30_000)


def answer(worker, qtbot, function, *arguments, **keys):
    answers = []
    worker.run("asked", function, *arguments, done=answers.append, **keys)
    qtbot.waitUntil(lambda: bool(answers), timeout=60_000)
    return answers[0]


def running():
    return {each.pid for each in multiprocessing.active_children()}


def test_all_processes_but_the_first_retire_when_idle(worker, qtbot):
    others, answers = running(), []
    worker.held_up.setInterval(600_000)
    for key in "abc":
        worker.run(key, os.getpid, done=answers.append)
    qtbot.waitUntil(lambda: len(answers) == 3, timeout=30_000)
    assert len(set(answers)) == 2
    worker.idle.start(0)
    qtbot.waitUntil(lambda: len(running() - others) == 1)


def test_a_job_that_two_long_ones_hold_up_gets_a_process_until_one_of_them_ends(worker, qtbot):
    others = running()
    worker.held_up.setInterval(1)
    for key in "ab":
        worker.run(key, endless, done=pytest.fail, progress=True)
    third = answer(worker, qtbot, os.getpid)
    assert answer(worker, qtbot, os.getpid) == third
    worker.cancel("a")
    qtbot.waitUntil(lambda: len(running() - others) == 2, timeout=60_000)


def test_a_hungry_job_leaves_the_first_process_its_caches_and_keeps_none(worker, qtbot):
    shapes = "__import__('rules.core.notation').core.notation.shape_of.cache_info().currsize"
    answer(worker, qtbot, shape_of, "32")
    answer(worker, qtbot, shape_of, "32", hungry=True)
    assert answer(worker, qtbot, eval, shapes, hungry=True) == 0
    assert answer(worker, qtbot, eval, shapes) == 1


def test_a_process_that_has_read_the_data_set_ends_when_asked_to_slim(worker, qtbot):
    first = answer(worker, qtbot, os.getpid)
    worker.slim()
    assert first in running()
    answer(worker, qtbot, dispositions)
    worker.slim()
    assert first not in running()


def test_only_an_export_makes_the_worker_load_qt():
    """The worker imports the module of each function that it is given."""
    given = []
    for path in Path(desktop.__file__).parent.rglob("*.py"):
        text = path.read_text(encoding="utf-8")
        if path.parent.name != "export" and re.search(r"from (PySide6|desktop\.shell)", text):
            own = re.findall(r"^def (\w+)", text, re.MULTILINE)
            given += [
                name for name in re.findall(r"(?:\.ask\(|worker\.run\([^,]+,)\s*(\w+),", text) if name in own
            ]
    assert given == []
