"""The grid in which a recorded game's score is typed, by round."""

from functools import partial
from itertools import pairwise

from msgspec.structs import replace
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QCheckBox, QGridLayout, QLabel, QLineEdit, QWidget

from desktop.review.recording.recorder import Recorder
from desktop.shell import theme
from desktop.shell.banner import Banner, reporting
from desktop.shell.fields import text_box, tick_box
from desktop.shell.layout import row, stack
from desktop.shell.session import Session
from desktop.shell.widgets import RIGHT, button, label
from rules.core.stored import SIDES, InputError, Side
from rules.w40k.engine.filing import Filing
from rules.w40k.engine.missions.awards import BATTLE_CAPS
from rules.w40k.engine.missions.grid import with_grid
from rules.w40k.state.missions import Group
from rules.w40k.state.position import Position
from rules.w40k.state.turn import ROUNDS

GROUPS: tuple[Group, ...] = ("primary", "secondary")
COLUMNS = (*range(1, ROUNDS + 1), 0)
Key = tuple[Side, Group, int]


class ScoreGrid(QWidget):
    def __init__(self, session: Session[Position], banner: Banner, recorder: Recorder) -> None:
        super().__init__()
        self._session, self._banner, self._recorder = session, banner, recorder
        self.cells: dict[Key, QLineEdit] = {}
        self.totals: dict[tuple[Side, Group | None], QLabel] = {}
        self.painted: dict[Side, QCheckBox] = {}
        self._names: dict[Side, QLabel] = {}
        self._grid = QGridLayout()
        self._grid.setSpacing(2)
        self._grid.setColumnStretch(0, 1)
        self._grid.addWidget(label("Score", "heading"), 0, 0)
        for place, when in enumerate(COLUMNS, 1):
            head = label(f"R{when}" if when else "End", "muted")
            self._grid.addWidget(head, 0, place, Qt.AlignmentFlag.AlignCenter)
        for side in SIDES:
            self._add_player(side)
        self.remark = label(role="muted")
        about = "Pass through the turns that are left, so that every score counts"
        self.finish = button("End the battle", about, self._finish)
        stack(self, self._grid, row(self.remark, self.finish, grow=self.remark), spacing=2)
        self.setStyleSheet("QLineEdit { padding: 0; }")
        # Tab follows the order of play, as a score sheet is filled in.
        for one, other in pairwise(sorted(self.cells, key=lambda key: COLUMNS.index(key[2]))):
            self.setTabOrder(self.cells[one], self.cells[other])

    def _add_player(self, side: Side) -> None:
        grid, tint, last = self._grid, f"color: {theme.SIDE[side]}; font-weight: 600", len(COLUMNS) + 1
        top = grid.rowCount()
        self._names[side], self.totals[side, None] = label(wrap=False, style=tint), label(style=tint)
        self._names[side].setMinimumWidth(40)
        most = BATTLE_CAPS["painted"]
        self.painted[side] = tick_box(
            "Battle Ready",
            f"{most} VP for a painted army, as the battle ends",
            run=lambda on: self._recorder.score(side, "painted", 0, most if on else None),
        )
        grid.addWidget(self._names[side], top, 0, 1, 3)
        grid.addWidget(self.painted[side], top, 3, 1, 4, RIGHT)
        grid.addWidget(self.totals[side, None], top, last, RIGHT)
        grid.setColumnMinimumWidth(last, 24)
        for line, group in enumerate(GROUPS, top + 1):
            self.totals[side, group] = label(role="muted")
            grid.addWidget(label(group.capitalize(), "muted"), line, 0)
            grid.addWidget(self.totals[side, group], line, last, RIGHT)
            for place, when in enumerate(COLUMNS if group == "primary" else COLUMNS[:-1], 1):
                moment = f"round {when}" if when else "the end of the battle"
                cell = self.cells[side, group, when] = text_box(f"{group.capitalize()} VP for {moment}")
                cell.setAlignment(Qt.AlignmentFlag.AlignCenter)
                cell.setFixedHeight(22)
                cell.setMinimumWidth(24)
                cell.setMaximumWidth(36)
                cell.editingFinished.connect(partial(self._typed, (side, group, when)))
                grid.addWidget(cell, line, place)

    def _typed(self, key: Key) -> None:
        cell = self.cells[key]
        if cell.isModified():
            cell.setModified(False)
            with reporting(self._banner.complain):
                if (text := cell.text().strip()) and not (text.isdecimal() and len(text) < 9):
                    raise InputError(f'"{text[:20]}" was not taken. Type the VP as a whole number.')
                self._recorder.score(*key, int(text) if text else None)
            self.refresh()

    def _finish(self) -> None:
        self._session.go_to(self._session.last_standing())
        self._recorder.record(Filing.end_battle)

    def refresh(self) -> None:
        """It shows the whole line's score, whichever moment is on show. What the cards gave is grey."""
        end = self._session.game.position(self._session.last_standing())
        final = with_grid(end, replace(end.turn, finished=True))
        typed = {(cell.side, cell.group, cell.round): str(cell.vp) for cell in end.missions.grid}
        awards = final.missions.awards
        for key, cell in self.cells.items():
            given = [award.vp for award in awards if (award.side, award.group, award.round) == key]
            cell.setPlaceholderText(str(sum(given)) if given and key not in typed else "")
            if not cell.isModified() and cell.text() != typed.get(key, ""):
                cell.setText(typed.get(key, ""))
        for (side, group), total in self.totals.items():
            vp = sum(award.vp for award in awards if (award.side, award.group) == (side, group))
            total.setText(str(vp if group else final.turn.vp.of(side)))
        for side in SIDES:
            self._names[side].setText(end.name_of(side))
            self.painted[side].setChecked((side, "painted", 0) in typed)
        ahead = final.turn.vp != end.turn.vp
        remarks = ["Later scores count once the record reaches them."] * ahead
        if any(totals := [end.loose_vp(side) for side in SIDES]):
            remarks += [
                "{} and {} VP were entered as totals. Typing a round replaces its part.".format(*totals)
            ]
        self.remark.setText(" ".join(remarks))
        self.remark.setVisible(bool(remarks))
        self.finish.setVisible(ahead)
