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
        worker.run(key, endless, done=pytest.fail, progress=True, label="Long")
    third = answer(worker, qtbot, os.getpid)
    assert answer(worker, qtbot, os.getpid) == third
    worker.cancel("a")
    qtbot.waitUntil(lambda: len(running() - others) == 2, timeout=60_000)


def until_there_is(path, progress):
    while not path.exists():
        progress(0.5, "begun")
        time.sleep(0.01)
    return os.getpid()


@pytest.mark.parametrize(("waits", "processes"), [(2, 2), (11, 3)])
def test_a_job_waits_for_short_ones_but_not_for_ever(worker, qtbot, tmp_path, waits, processes):
    answers = []
    worker.held_up.setInterval(600_000)
    for key in "abc":
        worker.run(key, until_there_is, tmp_path / "end", done=answers.append, progress=True)
    qtbot.waitUntil(worker.held_up.isActive)
    for _ in range(waits):
        worker.held_up.timeout.emit()
    (tmp_path / "end").touch()
    qtbot.waitUntil(lambda: len(answers) == 3, timeout=60_000)
    assert len(set(answers)) == processes


@pytest.mark.parametrize("hungry", [True, False])
def test_a_job_that_yields_lends_its_process_and_then_begins_again(worker, qtbot, tmp_path, hungry):
    answers, begun = [], []
    worker.held_up.setInterval(600_000)
    worker.run("map", endless, done=pytest.fail, progress=True, label="Long")
    keys = {"progress": True, "label": "Long", "hungry": True, "yields": True}
    worker.run("score", until_there_is, tmp_path / "end", done=answers.append, partial=begun.append, **keys)
    qtbot.waitUntil(lambda: bool(begun), timeout=30_000)
    worker.run("order", os.getpid, done=answers.append, hungry=hungry)
    if not hungry:
        worker.held_up.timeout.emit()
    qtbot.waitUntil(lambda: bool(answers), timeout=60_000)
    (tmp_path / "end").touch()
    qtbot.waitUntil(lambda: len(answers) == 2, timeout=60_000)
    assert answers[0] == answers[1]


def test_a_hungry_job_that_is_held_up_takes_the_idle_process(worker, qtbot):
    answers = []
    worker.run("short", os.getpid, done=answers.append)
    worker.run("long", endless, done=pytest.fail, progress=True, label="Long")
    qtbot.waitUntil(lambda: bool(answers), timeout=30_000)
    worker.held_up.setInterval(1)
    assert answer(worker, qtbot, os.getpid, hungry=True) == answers[0]


def test_short_jobs_that_pass_a_hungry_one_do_not_begin_its_wait_again(worker, qtbot, monkeypatch):
    stops = []
    worker.held_up.setInterval(600_000)
    worker.run("long", endless, done=pytest.fail, progress=True, label="Long", hungry=True)
    worker.run("order", os.getpid, done=pytest.fail, hungry=True)
    qtbot.waitUntil(worker.held_up.isActive)
    monkeypatch.setattr(worker.held_up, "stop", lambda: stops.append(1))
    answer(worker, qtbot, os.getpid)
    assert ("order" in worker.jobs, stops) == (True, [])


def test_a_hungry_job_does_not_wait_for_a_short_one_whose_process_it_cannot_use(worker, qtbot):
    answers = []
    worker.held_up.setInterval(600_000)
    worker.run("short", endless, done=pytest.fail, progress=True)
    worker.run("long", endless, done=pytest.fail, progress=True, label="Long", hungry=True)
    worker.run("order", abs, -2, done=answers.append, hungry=True)
    qtbot.waitUntil(worker.held_up.isActive)
    worker.held_up.timeout.emit()
    qtbot.waitUntil(lambda: answers == [2], timeout=60_000)


def test_a_process_empties_its_caches_once_they_hold_much(worker, qtbot):
    held = "__import__('rules.core.notation').core.notation.shape_of.cache_info().currsize"
    hoard = "import functools, sys; sys.hoard = functools.lru_cache(1)(lambda: [*map(str, range(10**6))])"
    answer(worker, qtbot, shape_of, "32")
    assert answer(worker, qtbot, eval, held) == 1
    answer(worker, qtbot, exec, f"{hoard}; sys.hoard()", {})
    assert answer(worker, qtbot, eval, "__import__('sys').hoard.cache_info().currsize") == 0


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


def test_a_hungry_job_does_not_share_a_process_with_qt(worker, qtbot):
    loading = "__import__('PySide6') and __import__('os').getpid()"
    assert answer(worker, qtbot, eval, loading, hungry=True) != answer(worker, qtbot, os.getpid, hungry=True)


def test_an_export_reviews_the_game_before_it_loads_qt(worker, qtbot):
    loaded = "__import__('desktop.export.sharing') and 'PySide6' in __import__('sys').modules"
    assert answer(worker, qtbot, eval, loaded) is False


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
