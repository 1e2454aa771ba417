"""The memory of the whole application, its workers included, through a player's evening."""

import select
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]


def family(process):
    yield process
    for children in Path(f"/proc/{process}/task").glob("*/children"):
        for child in children.read_text().split():
            yield from family(child)


def megabytes(process):
    lines = Path(f"/proc/{process}/smaps_rollup").read_text().splitlines()[1:]
    return {line.split(":")[0]: int(line.split()[1]) / 1024 for line in lines}


def in_all(processes):
    """RSS counts a library once in each process that has it, and PSS counts it once in all."""
    return {kind: sum(each[kind] for each in processes) for kind in ("Pss", "Rss", "Anonymous")}


@pytest.mark.skipif(sys.platform != "linux", reason="It reads /proc")
def test_the_whole_application_stays_under_500_mb(tmp_path):
    """Run it alone: another program that uses the same libraries takes a share of them off the PSS."""
    subprocess.run(
        [sys.executable, "-c", "from geometry import compiled; compiled.warm()"], cwd=ROOT, check=True
    )
    code = f"from tests.benchmarks.evening import spend; spend({str(tmp_path)!r})"
    step, peaks = "The start", {}
    with subprocess.Popen([sys.executable, "-c", code], cwd=ROOT, stdout=subprocess.PIPE, bufsize=0) as app:
        while app.poll() is None:
            if select.select([app.stdout], [], [], 0.1)[0]:
                step = app.stdout.readline().decode().strip() or step
            with suppress(OSError, KeyError):  # A process has just ended.
                now = [*map(megabytes, family(app.pid))]
                for kind, total in in_all(now).items():
                    peaks[step, kind] = max(
                        peaks.get((step, kind), (0,)), (total, [round(each[kind]) for each in now])
                    )
    print()
    for (step, kind), (total, parts) in peaks.items():
        print(f"{step:30} {kind.upper()} {total:.0f} MB {parts}")
    assert app.returncode == 0
    assert max(total for (_, kind), (total, _) in peaks.items() if kind == "Pss") < 500
