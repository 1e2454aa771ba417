import subprocess
import sys

ASKING = """
import sys
from geometry import compiled
from geometry.sight import queries
{}
queries.rehearse()
print("numba" in sys.modules, compiled.expect(0), compiled.ready())
"""


def after(line):
    done = subprocess.run(
        [sys.executable, "-c", ASKING.format(line)], capture_output=True, text=True, check=True
    )
    return done.stdout.split()


def test_a_small_question_does_not_load_numba():
    assert after("") == ["False", "False", "False"]


def test_a_deferring_process_does_not_load_it_for_any_amount_of_work():
    assert after("compiled.defer(); compiled.expect(1000)") == ["False", "False", "False"]


def test_much_work_switches_to_the_kernels(kernels):
    assert after("compiled.expect(1000)") == ["True", "True", "False"]
