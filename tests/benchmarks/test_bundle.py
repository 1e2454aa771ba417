"""The Linux bundle in `dist/`, unpacked elsewhere, with an empty home and nothing on its PATH.

Build it first, and run this under `xvfb-run`, with xdotool installed.
"""

import json
import os
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path
from statistics import median

import pytest

ROOT = Path(__file__).parents[2]
BARE = """
from PySide6.QtWidgets import QApplication, QWidget
app, window = QApplication([]), QWidget(windowTitle="Bare Warboard")
window.show()
app.exec()
"""


@pytest.fixture(scope="module")
def program(tmp_path_factory):
    if not (archives := sorted(ROOT.glob("dist/warboard-*-linux-*.tar.gz"))):
        pytest.skip("no bundle has been built")
    shutil.unpack_archive(archives[-1], folder := tmp_path_factory.mktemp("unpacked"))
    unpacked = sum(each.lstat().st_size for each in folder.rglob("*"))
    print(f"\n{archives[-1].stat().st_size / 1e6:.0f} MB to download, {unpacked / 1e6:.0f} MB unpacked")
    return folder / "Warboard/warboard"


def fresh(home):
    screen = {key: os.environ[key] for key in ("DISPLAY", "XAUTHORITY") if key in os.environ}
    return {"HOME": str(home), "PATH": "", **screen}


def test_it_plans_a_deployment_as_the_checkout_does_and_compiles_nothing(program, tmp_path):
    def run(*words, start=(program,), env=None):
        began = time.perf_counter()
        ended = subprocess.run(
            [*start, *words], cwd=tmp_path, env=env or fresh(tmp_path), check=True, capture_output=True
        )
        print(f"\n{words[0]}: {time.perf_counter() - began:.1f} s", end="")
        return ended.stdout

    lists = [ROOT / f"assets/armies/{name}.txt" for name in ("space-marines", "necrons")]
    run(
        "new",
        "--layout",
        "bm-take-vs-take-02",
        "--attacker",
        lists[0],
        "--defender",
        lists[1],
        "-o",
        "a.warboard",
    )
    run("deploy", "a.warboard", "--side", "attacker", "-o", "b.warboard", "--sheet", "b.pdf")
    asked = "checklist", "b.warboard", "--side", "attacker", "--json"
    source = run(*asked, start=(sys.executable, "-m", "desktop"), env=os.environ | {"PYTHONPATH": str(ROOT)})
    assert json.loads(run(*asked)) == json.loads(source)
    assert (tmp_path / "b.pdf").read_bytes().startswith(b"%PDF")
    assert list(program.parent.rglob("kernels/shade-*")) and not list(tmp_path.rglob("kernels"))


def seconds_to_show(command, env):
    began, process = time.perf_counter(), subprocess.Popen(command, env=env, start_new_session=True)
    try:
        search = [
            "xdotool",
            "search",
            "--onlyvisible",
            "--all",
            "--pid",
            str(process.pid),
            "--name",
            "Warboard",
        ]
        while subprocess.run(search, capture_output=True, check=False).returncode:
            assert process.poll() is None and time.perf_counter() < began + 60
            time.sleep(0.01)
        return time.perf_counter() - began
    finally:
        os.killpg(process.pid, signal.SIGKILL)
        process.wait()


@pytest.mark.skipif("DISPLAY" not in os.environ, reason="it needs a display")
def test_its_first_table_shows_within_four_bare_windows(program, tmp_path):
    runs = [
        (seconds_to_show([sys.executable, "-c", BARE], os.environ | {"QT_QPA_PLATFORM": "xcb"}),
         seconds_to_show([program], fresh(tmp_path / str(number))))
        for number in range(7)
    ]  # fmt: skip
    bare, ours = (median(each) for each in zip(*runs, strict=True))
    print(f"\nBare window {bare:.2f} s; the bundle, on its first start, {ours:.2f} s ({ours / bare:.1f}x)")
    assert ours <= 4 * bare
