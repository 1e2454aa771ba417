"""The memory of the whole application, its workers included, through a player's evening."""

import os
import select
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import pytest

from desktop.cli import NUMPY

ROOT = Path(__file__).parents[2]


def family(process):
    yield process
    for children in Path(f"/proc/{process}/task").glob("*/children"):
        for child in children.read_text().split():
            yield from family(child)


def megabytes(process):
    lines = Path(f"/proc/{process}/smaps_rollup").read_text().splitlines()[1:]
    return {line.split(":")[0]: int(line.split()[1]) / 1024 for line in lines}


def peaks(app):
    """Each step's name, and by kind, the megabytes of each process when their sum was greatest."""
    step, most = "The start", {}
    while step:
        with suppress(OSError, KeyError):  # A process has just ended.
            now = [*map(megabytes, family(app.pid))]
            for kind in ("Pss", "Rss", "Anonymous"):
                most[kind] = max(most.get(kind, []), [round(each[kind]) for each in now], key=sum)
        if select.select([app.stdout], [], [], 0.2)[0]:
            yield step, most
            step, most = app.stdout.readline().decode().strip(), {}


@pytest.mark.skipif(sys.platform != "linux", reason="It reads /proc")
def test_the_whole_application_stays_under_500_mb(tmp_path):
    """RSS counts a library once in each process that has it, and PSS once in all.

    Run this alone: another program that uses the same libraries takes a share of them off the PSS.
    """
    warm = "from geometry import compiled; compiled.warm()"
    subprocess.run([sys.executable, "-c", warm], cwd=ROOT, check=True)
    code, highest = f"from tests.benchmarks.evening import spend; spend({str(tmp_path)!r})", 0
    # The script imports NumPy before `main` can set these.
    command, env = [sys.executable, "-c", code], os.environ | NUMPY
    with subprocess.Popen(command, cwd=ROOT, env=env, stdout=subprocess.PIPE, bufsize=0) as app:
        for step, most in peaks(app):
            print(
                f"{step}:", *(f"{kind} {sum(parts)} MB {parts}" for kind, parts in most.items()), flush=True
            )
            highest = max(highest, sum(most.get("Pss", ())))
    assert app.returncode == 0
    assert highest < 500
