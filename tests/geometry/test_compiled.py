import math
import runpy
import subprocess
import sys
from typing import NamedTuple

import numpy as np
import pytest

from geometry import compiled

ASKING = """
import sys
from geometry import compiled
from geometry.sight import queries
{}
queries.rehearse()
print("llvmlite" in sys.modules, "numba" in sys.modules, compiled.expect(0), compiled.ready())
"""


def after(line):
    done = subprocess.run(
        [sys.executable, "-c", ASKING.format(line)], capture_output=True, text=True, check=True
    )
    return done.stdout.split()


def test_a_small_question_loads_nothing():
    assert after("") == ["False"] * 4


def test_a_deferring_process_loads_nothing_for_any_amount_of_work():
    assert after("compiled.defer(); compiled.expect(1000)") == ["False"] * 4


def test_much_work_switches_to_kernels_that_another_process_compiled_and_needs_no_numba(kernels):
    assert after("compiled.expect(1000)") == ["True", "False", "True", "False"]


@pytest.fixture
def folder(monkeypatch, tmp_path):
    monkeypatch.setattr(compiled, "in_use", lambda: True)
    monkeypatch.setenv("WARBOARD_KERNELS", str(tmp_path / "kernels"))
    return tmp_path / "kernels"


class Arrow(NamedTuple):
    ends: np.ndarray
    backwards: bool
    scale: float


def measure(count, arrow, found):
    for i in range(count):
        x, y = arrow.ends[i, 0], arrow.ends[i, 1]
        angle = math.atan2(y, x) + math.pi * arrow.backwards
        found[i, 0], found[i, 1] = arrow.scale * math.hypot(x, y), math.cos(angle)
        found[i, 2] = math.sin(angle) + math.tan(math.asin(0.6)) + math.acos(1.0 / count)
    return -count


def test_machine_code_gets_each_kind_of_argument_whatever_its_layout(folder):
    kernel, ends = compiled.Kernel(measure), np.array([[3.0, 4.0], [-5.0, 12.0]])
    more = 0.75 + math.pi / 3
    for given in (ends, np.asfortranarray(ends), ends.repeat(2, axis=1)[:, ::2], ends.astype(np.int8)):
        assert kernel(np.int64(2), Arrow(given, True, 0.5), found := np.zeros((2, 3))) == -2
        assert found == pytest.approx(np.array([[2.5, -0.6, more - 0.8], [6.5, 5 / 13, more - 12 / 13]]))
    assert kernel(1, Arrow(ends[:1], False, 2.0), found) == -1
    assert found[0] == pytest.approx([10, 0.6, 1.55])
    assert len(list(folder.iterdir())) == 4


FACTOR = 2


def scaled(number):
    if number < 0:
        raise ValueError
    return FACTOR * number


def test_an_exception_in_a_kernel_is_not_lost(folder):
    with pytest.raises(RuntimeError):
        compiled.Kernel(scaled)(-1)


def test_kept_code_is_not_used_once_a_constant_has_changed(folder, monkeypatch):
    assert compiled.Kernel(scaled)(21) == 42
    monkeypatch.setitem(globals(), "FACTOR", 3)
    assert compiled.Kernel(scaled)(21) == 63


def test_a_process_that_outlives_an_upgrade_leaves_no_old_code_to_the_next(folder, tmp_path):
    source = "from geometry.compiled import Kernel\n@Kernel\ndef times(n): return {} * n"
    (path := tmp_path / "upgraded.py").write_text(source.format(2))
    old = runpy.run_path(str(path))
    path.write_text(source.format(3))
    assert old["times"](21) == 42
    compiled._file_digest.cache_clear()
    assert runpy.run_path(str(path))["times"](21) == 63


def test_damaged_code_is_compiled_again(folder):
    compiled.Kernel(scaled)(1)
    (kept,) = folder.iterdir()
    kept.write_bytes(damaged := kept.read_bytes()[:-9])
    assert compiled.Kernel(scaled)(21) == 42
    assert kept.read_bytes() != damaged


def test_a_kernel_runs_although_its_code_cannot_be_kept(folder):
    folder.write_text("in the way")
    assert compiled.Kernel(scaled)(21) == 42


def test_code_that_would_not_stand_alone_is_refused(folder):
    with pytest.raises(TypeError, match="free-standing"):
        compiled.Kernel(lambda number: number / 2)(1)
