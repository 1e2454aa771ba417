"""The memory of the whole application, its workers included, through a player's evening."""

import os
import re
import select
import subprocess
import sys
from collections import Counter
from contextlib import suppress
from pathlib import Path

import pytest

from desktop.cli import THRIFT

ROOT = Path(__file__).parents[2]
MAPPING = re.compile(
    r"^\w+-\w+(?: \S+){4} *(.*)\n(?s:.*?)^Rss: +(\d+)(?s:.*?)^Anonymous: +(\d+)", re.MULTILINE
)


def family(process):
    yield process
    for children in Path(f"/proc/{process}/task").glob("*/children"):
        for child in children.read_text().split():
            # Until a new process has a command of its own, it shows its parent's memory.
            if command_of(child) != command_of(process):
                yield from family(child)


def command_of(process):
    return Path(f"/proc/{process}/cmdline").read_bytes()


def megabytes(app):
    """The whole, with each file counted once; each process's own part of it; and the sum of their RSS."""
    own, files, rss = [], Counter(), 0
    for process in family(app.pid):
        anonymous, mapped = 0, Counter()
        for name, resident, private in MAPPING.findall(Path(f"/proc/{process}/smaps").read_text()):
            anonymous += int(private) / 1024
            mapped[name] += (int(resident) - int(private)) / 1024
        own.append(anonymous)
        files |= mapped
        rss += anonymous + mapped.total()
    return round(sum(own) + files.total()), [*map(round, own)], round(rss)


def peaks(app):
    """Each step's name, and its `megabytes` when the whole was greatest."""
    step, most = "The start", (0, [], 0)
    while step:
        with suppress(OSError):  # A process has just ended.
            most = max(most, megabytes(app))
        if select.select([app.stdout], [], [], 0.2)[0]:
            yield step, most
            step, most = app.stdout.readline().decode().strip(), (0, [], 0)


@pytest.mark.skipif(sys.platform != "linux", reason="It reads /proc")
def test_the_whole_application_stays_under_500_mb(tmp_path):
    """RSS counts a library in every process that has it, and PSS lets other programs take a share of it."""
    warm = "from geometry import compiled; compiled.warm()"
    subprocess.run([sys.executable, "-c", warm], cwd=ROOT, check=True)
    code, highest = f"from tests.benchmarks.evening import spend; spend({str(tmp_path)!r})", 0
    # The script imports NumPy before `main` can set these. The window's glibc never sees them.
    env = os.environ | {name: value for name, value in THRIFT.items() if not name.startswith("MALLOC")}
    with subprocess.Popen(
        [sys.executable, "-c", code], cwd=ROOT, env=env, stdout=subprocess.PIPE, bufsize=0
    ) as app:
        for step, (whole, own, rss) in peaks(app):
            print(f"{step}: {whole} MB, of which the processes' own are {own}. RSS {rss} MB", flush=True)
            highest = max(highest, whole)
    assert app.returncode == 0
    assert 0 < highest < 500
