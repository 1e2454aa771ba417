"""The small widgets that the army dialogs share."""

from collections.abc import Callable, Sequence

from PySide6.QtWidgets import (
    QComboBox,
    QToolButton,
    QTreeWidget,
)

from desktop.shell import theme
from desktop.shell.fields import combo, tipped
from desktop.shell.session import Session
from desktop.shell.widgets import icon_button
from rules.core.stored import SIDES
from rules.w40k.state.position import Position


def side_box(session: Session[Position], chosen: str) -> QComboBox:
    names = session.board.names
    sides = {side: " – ".join(dict.fromkeys((side.title(), names[side]))) for side in SIDES}
    box = combo("Which player it is for", sides, chosen)
    box.setMinimumContentsLength(17)
    return box


def table_of(tooltip: str, headings: Sequence[str], widths: Sequence[int]) -> QTreeWidget:
    made = tipped(QTreeWidget(), tooltip)
    made.setRootIsDecorated(False)
    made.setUniformRowHeights(True)
    made.setAccessibleName(tooltip)
    made.setHeaderLabels(list(headings))
    made.setStyleSheet("QTreeView::item { padding: 2px; }")
    for index, width in enumerate(widths):
        made.setColumnWidth(index, width)
    return made


def small_tool(icon: str, tooltip: str, run: Callable[[], object]) -> QToolButton:
    made = icon_button(tooltip, theme.icon(icon, theme.MUTED), run)
    made.setFixedSize(26, 26)
    made.setStyleSheet("padding: 0")
    made.setAccessibleName(tooltip)
    return made


def current_row(table: QTreeWidget) -> int:
    return table.currentIndex().row()


def choose_row(table: QTreeWidget, row: int) -> None:
    if item := table.topLevelItem(max(0, min(row, table.topLevelItemCount() - 1))):
        table.setCurrentItem(item)


def listed(text: str) -> tuple[str, ...]:
    return tuple(each.strip() for each in text.split(",") if each.strip())
