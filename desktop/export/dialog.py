"""Choosing what to share, and in what form."""

from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QSettings, QSignalBlocker, Qt, QUrl
from PySide6.QtGui import QDesktopServices
from PySide6.QtWidgets import QFormLayout, QTreeWidget, QTreeWidgetItem

from desktop.canvas.view import Canvas, Extra
from desktop.export.on_show import has_ghosts, painted, recorded
from desktop.export.sharing import DEBRIEF, DEBRIEFED, STILLS, check_suffix, exported, has_debrief
from desktop.review.coach.coach import Coach
from desktop.review.recording.photo import photo_layers
from desktop.shell.banner import Banner, reporting
from desktop.shell.fields import combo, tick_box
from desktop.shell.files import KEPT, Files
from desktop.shell.layout import Dialog, row
from desktop.shell.session import AnySession
from desktop.shell.widgets import button, label, tip
from desktop.shell.worker import Worker
from rules.core.ruleset import State
from rules.record.game import Game
from rules.record.game_file import encode_game
from rules.record.node import ROOT
from rules.record.story.chapters import chapter_of, turns
from rules.record.variations import annotated, line_on_show, shared, variations, worth_sharing
from rules.record.writing import write_atomically

if TYPE_CHECKING:
    from rules.w40k.analysis.review.summary import Summary

FORMS = {
    ".html": ("Web replay", "One file that replays the game in any browser, offline and on a phone."),
    ".gif": ("Animated GIF", "The line on show, under 10 MB: small enough for a chat."),
    ".pdf": ("Battle report", "The debrief, the result, and then each turn in pictures and words."),
    DEBRIEF: ("Debrief", "One page: where the game was lost, the costliest mistakes, and each unit's part."),
    ".png": ("Picture", "The table as it is on show, with its overlays."),
    ".svg": ("Vector picture", "The table as it is on show, sharp at any size."),
    ".warboard": ("Warboard game", "A copy for another Warboard, with only what you tick."),
}
_TICKED, _CLEAR, _NODE = Qt.CheckState.Checked, Qt.CheckState.Unchecked, Qt.ItemDataRole.UserRole


class ExportDialog(Dialog):
    def __init__(
        self,
        session: AnySession,
        canvas: Canvas,
        worker: Worker,
        files: Files,
        settings: QSettings,
        coach: Coach,
    ) -> None:
        super().__init__(canvas.window(), "Export")
        self._canvas, self._files, self._settings, self._worker = canvas, files, settings, worker
        self._coach = coach
        self._game, self._node = session.as_seen(), session.node
        self._line = line_on_show(self._game, self._game.line(session.last_standing()), session.node)
        self._judged = has_debrief(self._game, self._line)
        forms = {
            s: f"{name} ({s.removeprefix('debrief')})"
            for s, (name, _) in FORMS.items()
            if self._judged or s != DEBRIEF
        }
        self.form = combo("The kind of file to write", forms)
        self.span, self._about = combo("How much of the game to animate"), label(role="muted")
        self._spans = [tuple(self._line)]
        self.span.addItem("The whole game")
        for turn in (found := turns(self._game, self._line)):
            now = " (on show)" if turn is chapter_of(found, session.node) else ""
            self._spans.append(turn.nodes)
            self.span.addItem(turn.title(session.board.names)[:60] + now)
        self.lines = _ticks("Tick the variations and other plans to share")
        self.notes = _ticks("Untick the notes and drawings to keep to yourself")
        tooltip = "The rulers, ranges and sight lines that stay on the table"
        self.pins = tick_box("Pinned measurements", tooltip, True)
        self.photo = tick_box(
            "The photo of the table", "The photo that was laid under the models while recording"
        )
        self.ghosts = tick_box("Ghosts and trails", "They show another moment, which may be another plan")
        tooltip = "Both sides' mistakes, and the better moves. Without it the export is quicker"
        self.debrief = tick_box("The coach's debrief", tooltip, True)
        self.everything = tick_box("Everything, with every plan and variation", "Leave nothing out")
        self._left_out = label(role="muted")
        self._list_choices()
        self._layout = QFormLayout(self)
        for name, field in (
            ("Form", self.form), ("", self._about), ("Play", self.span), ("Variations", self.lines),
            ("Notes", self.notes), ("", self.pins), ("", self.photo), ("", self.ghosts),
            ("", self.debrief), ("", self.everything), ("", self._left_out),
        ):  # fmt: skip
            self._layout.addRow(name, field)
        go = button("Export…", "Choose a file name, and write it", self._ask_name, primary=True)
        go.setDefault(True)
        self._layout.addRow(row(button("Cancel", "Close without exporting", self.reject), go))
        self.form.currentIndexChanged.connect(self._show_fields)
        for box in (self.pins, self.photo, self.ghosts, self.debrief, self.everything):
            box.toggled.connect(self._show_fields)
        self._fought = self._game.in_battle(self._line[-1])
        usual = settings.value("export", ".html") if self._fought else ".png"
        self.form.setCurrentIndex(max(0, self.form.findData(usual)))
        self.setMinimumWidth(600)
        self._show_fields()

    def _list_choices(self) -> None:
        items = {ROOT: _tick(self.lines, "All variations")}
        self._variations = {each.node: each for each in variations(self._game, self._line)}
        usual = worth_sharing(self._game, self._line)
        for first, each in self._variations.items():
            names = [name for node in each.nodes if (name := self._game.nodes[node].name)]
            items[first] = _tick(items[each.within], ", ".join(names) or each.name, first, first in usual)
        items[ROOT].setCheckState(0, _TICKED if usual.issuperset(self._variations) else _CLEAR)
        self._usual = usual
        every = _tick(self.notes, "All notes and drawings")
        for node in map(self._game.nodes.__getitem__, annotated(self._game)):
            _tick(every, node.note or f"A drawing at: {node.action.text}", node.id)
        for tree in (self.lines, self.notes):
            tree.expandAll()
            tree.itemChanged.connect(_spread)
            tree.itemChanged.connect(self._show_fields)

    def _shared(self) -> tuple[Game[State], list[str]]:
        if self.everything.isChecked():
            return self._game, []
        more = set()
        for each in map(self._variations.__getitem__, _ticked(self.lines)):
            # One that was ticked only as the way to another stops where that one leaves it.
            more |= self._usual.intersection(each.nodes) or set(each.nodes)
        return shared(
            self._game, self._line, more, _ticked(self.notes), self.pins.isChecked(), self.photo.isChecked()
        )

    def _unticked(self) -> tuple[list[Extra], list[str]]:
        """What a picture goes without, and that in words."""
        unticked = {
            Extra.DRAWINGS: self._game.nodes[self._node].marks and self._node not in _ticked(self.notes),
            Extra.PINS: self._game.pins and not self.pins.isChecked(),
            Extra.GHOSTS: has_ghosts(self._canvas) and not self.ghosts.isChecked(),
        }
        without = [extra for extra, gone in unticked.items() if gone]
        no_photo = bool(self._game.photo) and not self.photo.isChecked()
        return without, [extra.value for extra in without] + ["the photo"] * no_photo

    def _unjudged(self, suffix: str) -> list[str]:
        return ["the debrief"] * (suffix in DEBRIEFED and not self.debrief.isChecked())

    def _show_fields(self) -> None:
        suffix = self.form.currentData()
        still, (game, left_out) = suffix in STILLS, self._shared()
        left_out = self._unticked()[1] if still else left_out
        choosing = still or not (self.everything.isChecked() or suffix == DEBRIEF)
        self._about.setText(FORMS[suffix][1])
        self._left_out.setText(f"Left out: {', '.join(left_out + self._unjudged(suffix)) or 'nothing'}.")
        for field, shown in (
            (self.span, suffix == ".gif"),
            (self.lines, choosing and not still and suffix != ".gif" and _items(self.lines)),
            (self.notes, self._game.nodes[self._node].marks if still else choosing and _items(self.notes)),
            (self.pins, choosing and self._game.pins),
            (self.photo, choosing and self._game.photo),
            (self.everything, not still and suffix != DEBRIEF and (left_out or not choosing)),
            (self.debrief, self._judged and suffix in DEBRIEFED),
            (self._left_out, suffix != DEBRIEF),
            (self.ghosts, still and has_ghosts(self._canvas)),
        ):
            self._layout.setRowVisible(field, bool(shown))
        for item in _items(self.notes):
            node = item.data(0, _NODE)
            item.setHidden(node != self._node if still else node not in game.nodes and node not in self._line)
        self.adjustSize()

    def _ask_name(self) -> None:
        suffix, files = self.form.currentData(), self._files
        if suffix == DEBRIEF:
            self.accept()
            export_debrief(self._canvas.session, self._coach, self._canvas.banner, self._worker, files)
            return
        name = files.name + (" (shared)" if suffix == ".warboard" else "") + suffix
        if path := files.ask_to_write("Export", f"{FORMS[suffix][0]} (*{suffix})", name):
            if self._fought:
                self._settings.setValue("export", suffix)
            self.accept()
            with reporting(self._canvas.banner.complain):
                self._export(path)

    def _export(self, path: Path) -> None:
        canvas, suffix = self._canvas, check_suffix(path)
        if suffix in STILLS:
            without, left_out = self._unticked()
            strokes = recorded(canvas, without, photo_layers(self._game) if self.photo.isChecked() else ())
            self._worker.run(
                f"export {path}", painted, suffix, strokes, label=f"Exporting {path.name}", hungry=True,
                done=lambda data: _write(canvas.banner, path, left_out, (data, [])),
            )  # fmt: skip
            return
        game, left_out = self._shared()
        span = [node for node in self._spans[self.span.currentIndex()] if node in game.nodes]
        debrief = self.debrief.isChecked() and (self._coach.known(game, game.line()) or True)
        _start(
            self._worker, canvas.banner, debrief, path, game, suffix, span, left_out + self._unjudged(suffix)
        )


def export_debrief(session: AnySession, coach: Coach, banner: Banner, worker: Worker, files: Files) -> None:
    """Of the whole line on show, as the Coach tab has it. It holds no note and no other line."""
    if path := files.ask_to_write("Export the debrief", "Debrief (*.pdf)", f"{files.name} {DEBRIEF}"):
        if path.suffix.lower() == ".pdf":
            game, line = session.game, session.line()
            _start(worker, banner, coach.known(game, line) or True, path, game, DEBRIEF, line, [])
        else:
            banner.complain(f"{path}: its name should end in .pdf")


def _start(
    worker: Worker,
    banner: Banner,
    debrief: "Summary | bool",
    path: Path,
    game: Game[State],
    form: str,
    span: list[int],
    left_out: list[str],
) -> None:
    if debrief is True and form in (*DEBRIEFED, DEBRIEF):
        worker.spare_memory()
    worker.run(
        f"export {path}", exported, encode_game(game), form, span, debrief,
        done=partial(_write, banner, path, left_out), label=f"Exporting {path.name}", progress=True,
        hungry=True,
    )  # fmt: skip


def _write(banner: Banner, path: Path, left_out: list[str], written: tuple[bytes, list[str]]) -> None:
    data, left_out = written[0], left_out + written[1]
    with reporting(banner.complain):
        kept = write_atomically(path, data)
        url = QUrl.fromLocalFile(str(path.parent if path.suffix == ".warboard" else path))
        more = f" Left out: {', '.join(left_out)}." * bool(left_out) + f" {KEPT}" * bool(kept)
        banner.tell(
            f"Wrote {path} ({len(data) / 1e6:.1f} MB).{more}", ("Show", lambda: QDesktopServices.openUrl(url))
        )


def _ticks(tooltip: str) -> QTreeWidget:
    tree = QTreeWidget()
    tree.setHeaderHidden(True)
    tree.setToolTip(tooltip)
    tree.setFixedHeight(150)
    return tree


def _tick(
    parent: QTreeWidget | QTreeWidgetItem, text: str, node: int | None = None, on: bool = True
) -> QTreeWidgetItem:
    item = QTreeWidgetItem(parent, [" ".join(text.split())])
    item.setCheckState(0, _TICKED if on else _CLEAR)
    item.setData(0, _NODE, node)
    item.setToolTip(0, tip(text))
    return item


def _below(top: QTreeWidgetItem) -> list[QTreeWidgetItem]:
    found = [top]
    for item in found:
        found += filter(None, map(item.child, range(item.childCount())))
    return found[1:]


def _spread(item: QTreeWidgetItem) -> None:
    """A tick goes for all that hangs from it, and a variation needs the line that it leaves."""
    tree, state = item.treeWidget(), item.checkState(0)
    with QSignalBlocker(tree):
        for below in _below(item):
            below.setCheckState(0, state)
        while state == _TICKED and (above := item.parent()) and above.parent():
            above.setCheckState(0, state)
            item = above


def _items(tree: QTreeWidget) -> list[QTreeWidgetItem]:
    return _below(tree.invisibleRootItem())[1:]


def _ticked(tree: QTreeWidget) -> list[int]:
    return [item.data(0, _NODE) for item in _items(tree) if item.checkState(0) == _TICKED]
