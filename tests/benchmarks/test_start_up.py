"""From starting Python to the first painted table, beside a bare PySide6 window."""

import os
import subprocess
import sys
import time
from pathlib import Path

import numpy as np

ROOT = Path(__file__).parents[2]
BARE = """
import os
from PySide6.QtWidgets import QApplication, QWidget
class Bare(QWidget):
    def paintEvent(self, event):
        os._exit(0)
app = QApplication([])
window = Bare()
window.show()
app.exec()
"""
WARBOARD = """
import os, sys
class Watch:  # It imports nothing sooner than the application would.
    def find_spec(self, name, *_):
        if name == "desktop.application":
            from desktop.canvas.view import Canvas
            paint = Canvas.drawBackground
            def painted(*arguments):
                paint(*arguments)
                os._exit(3 if {"llvmlite", "wh40kdc"} & set(sys.modules) else 0)
            Canvas.drawBackground = painted
sys.meta_path.insert(0, Watch())
from desktop.cli import main
main([])
"""


def seconds(code, cache):
    """By the clock, and of CPU time."""
    began, spent = time.perf_counter(), sum(os.times()[2:4])
    # No kernel is compiled, as on a first start. Bytecode is kept, as it is by an install.
    caches = {"WARBOARD_KERNELS": cache, "PYTHONPYCACHEPREFIX": cache, "PYTHONDONTWRITEBYTECODE": ""}
    subprocess.run([sys.executable, "-c", code], cwd=ROOT, env=os.environ | caches, check=True)
    return time.perf_counter() - began, sum(os.times()[2:4]) - spent


def test_the_table_shows_within_four_bare_windows(tmp_path):
    runs = [(seconds(BARE, str(tmp_path)), seconds(WARBOARD, str(tmp_path))) for _ in range(7)]
    (bare, bare_cpu), (ours, our_cpu) = np.median(runs, axis=0)
    print(f"\nBare window {bare:.2f} s; Warboard {ours:.2f} s ({ours / bare:.1f}x)")
    print(f"CPU time: {bare_cpu:.2f} s; {our_cpu:.2f} s ({our_cpu / bare_cpu:.1f}x)")
    assert ours <= 4 * bare
