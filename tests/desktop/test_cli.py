import json
import os
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest

from desktop.cli import main
from tests.support.tables import unit

ROOT = Path(__file__).parents[2]


@pytest.fixture
def table(tmp_path):
    units = [unit("a", "attacker", (10, 10), name="[red]A\x1b[2J"), unit("b", "defender", (20, 10))]
    (tmp_path / "table.warboard").write_text(json.dumps({"format": 1, "units": units}))
    return str(tmp_path / "table.warboard")


def run(capsys, *arguments):
    with pytest.raises(SystemExit) as ended:
        main(list(arguments))
    return ended.value.code, *capsys.readouterr()


def in_a_process(code, **environment):
    bare = {k: v for k, v in os.environ.items() if k not in ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM")}
    command = [sys.executable, "-c", f"import sys\nfrom desktop.cli import main\n{code}"]
    return subprocess.run(
        command, cwd=ROOT, env=bare | environment, capture_output=True, text=True, timeout=120
    )


def test_measure_prints_one_json_value_or_names_as_plain_text(capsys, table):
    status, out, _ = run(capsys, "measure", table, "--json")
    assert (status, len(json.loads(out)["pairs"])) == (0, 2)
    out = run(capsys, "measure", table)[1]
    assert "[red]A" in out
    assert "\x1b" not in out


def test_a_command_says_on_standard_error_that_a_game_is_older_than_the_data(capsys, table):
    status, out, error = run(capsys, "measure", str(ROOT / "tests/rules/record/format_1.warboard"), "--json")
    assert (status, "pairs" in json.loads(out), error.count("\n")) == (0, True, 1)
    assert "Update Game" in error
    assert run(capsys, "measure", table)[2] == ""


def test_play_then_replay_reports_a_finished_game(capsys, table, tmp_path):
    played = str(tmp_path / "played.warboard")
    assert run(capsys, "play", table, "--seed", "3", "-o", played)[0] == 0
    told = json.loads(run(capsys, "replay", played, "--json")[1])
    assert (told["finished"], told["round"], told["overrides"]) == (True, 5, 0)


@pytest.mark.parametrize("command", [["measure"], ["replay"], ["odds", "a", "b"], ["play", "-o", "kept"], []])
def test_bad_input_exits_with_2_and_leaves_the_output_alone(capsys, tmp_path, monkeypatch, command):
    monkeypatch.chdir(tmp_path)
    Path("bad.warboard").write_text('{"format": 1,\n "units": [}')
    Path("kept").write_text("as it was")
    status, out, err = run(capsys, *command[:1], "bad.warboard", *command[1:])
    assert (status, out) == (2, "")
    assert "bad.warboard: line 2" in err
    assert Path("kept").read_text() == "as it was"


def test_a_command_that_draws_nothing_imports_neither_qt_nor_the_slow_libraries(table):
    slow = {"PySide6", "numba", "wh40kdc"}
    code = f"try: main(['measure', {table!r}])\nfinally: print({slow} & set(sys.modules))"
    assert in_a_process(code).stdout.splitlines()[-1] == "set()"


@pytest.mark.skipif(sys.platform != "linux", reason="other systems always have a display")
def test_with_no_display_the_message_says_what_to_do():
    ended = in_a_process("main([])")
    assert ended.returncode == 2
    assert "no display" in ended.stderr
    assert "Traceback" not in ended.stderr


@pytest.mark.skipif(sys.platform == "win32", reason="Qt says so itself, in a box that waits for a click")
def test_when_qt_cannot_start_the_message_says_what_this_system_needs():
    ended = in_a_process("main([])", QT_QPA_PLATFORM="absent")
    assert ended.returncode == 2
    assert ("apt install" if sys.platform == "linux" else "macOS 12") in ended.stderr


def failing(capsys, monkeypatch, error):
    def refuse(_):
        raise error

    monkeypatch.setattr("desktop.cli.launch", refuse)
    status, _, err = run(capsys)
    assert status == 2
    return err


@pytest.mark.parametrize(
    ("system", "advice"), [("linux", "apt install"), ("win32", "Visual C++"), ("darwin", "macOS 12")]
)
def test_a_library_that_qt_lacks_is_named_with_advice_for_this_system(capsys, monkeypatch, system, advice):
    monkeypatch.setattr("desktop.shell.advice.sys", SimpleNamespace(platform=system))
    err = failing(capsys, monkeypatch, ImportError("no libEGL", name="QtGui", path="lib/PySide6/QtGui.so"))
    assert "no libEGL" in err and advice in err
    assert ("apt" in err) == (system == "linux")


def test_another_library_that_fails_to_load_is_not_blamed_on_qt(capsys, monkeypatch):
    error = ImportError("no libgeos.so", name="shapely.lib", path="lib/shapely/lib.so")
    err = failing(capsys, monkeypatch, error)
    assert "shapely" in err and "Qt" not in err and "apt" not in err
