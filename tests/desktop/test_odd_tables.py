"""Odd but legal tables go through the commands, in either ruleset."""

import json

import pytest
from defusedxml import ElementTree

from desktop.cli import main

NAME = '<b>Ünï & "軍" [/red] </script>\x1b[2J'
UNITS = [
    {"id": "a", "name": NAME, "side": "attacker", "models": [{"at": [10, 10]}]},
    {"id": "b", "side": "defender", "models": [{"at": [14, 10]}]},
]


@pytest.mark.parametrize("ruleset", ["40k-11", "fantasy-5"])
@pytest.mark.parametrize("keys", [{}, {"units": UNITS[:1]}, {"units": UNITS, "table": [1, 1]}])
def test_an_odd_table_is_measured_played_told_and_drawn(qapp, tmp_path, monkeypatch, capsys, ruleset, keys):
    def run(*arguments):
        with pytest.raises(SystemExit) as ended:
            main(list(arguments))
        assert ended.value.code == 0
        return capsys.readouterr().out

    monkeypatch.chdir(tmp_path)
    (tmp_path / "game").write_text(json.dumps({"format": 1, "ruleset": ruleset, "title": NAME, **keys}))
    assert len(json.loads(run("measure", "game", "--json"))["units"]) == len(keys.get("units", ()))
    assert json.loads(run("play", "game", "-o", "game", "--json"))["finished"]
    assert run("replay", "game").startswith(NAME.replace("\x1b", " "))
    run("export", "game", "-o", "game.svg")
    assert ElementTree.parse(tmp_path / "game.svg").getroot().tag.endswith("svg")
