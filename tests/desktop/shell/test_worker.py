import multiprocessing
import os
import re
import time
from pathlib import Path

import pytest

import desktop
from desktop.shell.worker import Worker
from rules.core.notation import shape_of


def count(progress):
    for step in range(3000):
        progress(step / 3000, step)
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


def test_all_processes_but_the_first_retire_when_idle(worker, qtbot):
    others, answers = set(multiprocessing.active_children()), []
    for key in "abc":
        worker.run(key, os.getpid, done=answers.append)
    qtbot.waitUntil(lambda: len(answers) == 3, timeout=30_000)
    assert len(set(answers)) == 3
    worker.idle.start(0)
    qtbot.waitUntil(lambda: len(set(multiprocessing.active_children()) - others) == 1)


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
