from msgspec.structs import replace
from PySide6.QtWidgets import QFileDialog

from rules.record.writing import kept_copies
from rules.w40k.catalogue.armies import sample_army
from rules.w40k.catalogue.library import keep_army, library, load_army
from tests.desktop.setup.armies.test_review import dialog
from tests.desktop.test_cli import run


def shelf():
    return {path.stem: len(load_army(path).entries) for path in library()}


def save_as(player, name, verb):
    player.do("army.save_attacker")
    dialog().name.setEditText(name)
    player.push(verb, dialog())


def test_an_army_is_named_updated_brought_back_and_renamed(player):
    save_as(player, "Club night", "Save")
    assert shelf() == {"Club night": 6}
    player.session.select_unit("a-seraphim-squad")
    player.do("army.remove")
    save_as(player, "Club night", "Update")
    assert shelf() == {"Club night": 5}
    player.do("army.library")
    player.push("Earlier", dialog())
    player.push("Bring it back", dialog())
    assert shelf() == {"Club night": 5, "Club night 2": 6}
    player.push("Rename", dialog())
    for name, error in (("club NIGHT", "already have"), ("?", "a letter or a digit")):
        dialog().name.setText(name)
        player.push("Rename", dialog())
        assert error in dialog().error.text()
    dialog().name.setText("Finals")
    player.push("Rename", dialog())
    assert shelf() == {"Club night": 5, "Finals": 6}
    assert load_army(library()[1]).name == "Finals"


def test_a_command_that_writes_over_an_army_keeps_it(capsys):
    path = keep_army(replace(sample_army("knights"), name="Mine"))
    before = path.read_bytes()
    status, _, said = run(capsys, "new", "--ruleset", "fantasy-5", "-o", str(path))
    assert (status, "held an army" in said) == (0, True)
    assert [each.read_bytes() for each in kept_copies(".warmy")] == [before]


def test_an_empty_library_has_nothing_to_use_after_an_import_fails(player, monkeypatch, tmp_path):
    monkeypatch.setattr(QFileDialog, "getOpenFileName", lambda *_: (str(tmp_path / "missing.txt"), ""))
    player.do("army.library")
    player.push("Import", dialog())
    player.settle()
    assert "missing.txt" in dialog().error.text()
    dialog().confirm.click()
    assert "no army" in dialog().error.text()
