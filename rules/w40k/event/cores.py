"""One function over many tasks, on all cores."""

import multiprocessing
import os
import signal
import threading
from collections.abc import Callable, Sequence
from functools import partial
from typing import TypeVar

from rules.core.stored import InputError

A = TypeVar("A")
T = TypeVar("T")
POLL_SECONDS = 0.2


def _follow_parent() -> None:
    """Ctrl+C is for the parent, which ends this process. If the parent is killed, this one goes too."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    if hasattr(os, "nice"):
        os.nice(5)  # The plan on the table comes first.

    def leave() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    threading.Thread(target=leave, daemon=True).start()


def _answer(work: Callable[..., T], numbered: tuple[int, A], **more: object) -> tuple[int, T | InputError]:
    try:
        return numbered[0], work(numbered[1], **more)
    except InputError as error:
        return numbered[0], error


def core_count() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def on_all_cores(work: Callable[..., T], tasks: Sequence[A], progress: Callable[..., object]) -> None:
    """`progress` gets the share that is done and, as each comes, a task's index with its answer.

    A refused task's answer is the InputError, and the rest go on. If `progress` raises, all stop.
    """
    done, cores = 0, min(core_count(), len(tasks))
    if cores < 2:
        for numbered in enumerate(tasks):
            tick = partial(lambda done, part, _=None: progress((done + part) / len(tasks)), done)
            answer, done = _answer(work, numbered, progress=tick), done + 1
            progress(done / len(tasks), answer)
        return
    with multiprocessing.get_context("spawn").Pool(cores, _follow_parent) as pool:
        coming = pool.imap_unordered(partial(_answer, work), enumerate(tasks))
        while done < len(tasks):
            try:
                answer, done = coming.next(POLL_SECONDS), done + 1
            except multiprocessing.TimeoutError:
                progress(done / len(tasks))
            else:
                progress(done / len(tasks), answer)


def all_answers(work: Callable[..., T], tasks: Sequence[A], progress: Callable[[float], object]) -> list[T]:
    """In the tasks' order. The first refusal ends the work."""
    found: dict[int, T] = {}

    def hear(part: float, answer: tuple[int, T | InputError] | None = None) -> None:
        progress(part)
        if answer:
            if isinstance(answer[1], InputError):
                raise answer[1]
            found[answer[0]] = answer[1]

    on_all_cores(work, tasks, hear)
    return [found[index] for index in range(len(tasks))]
