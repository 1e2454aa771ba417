"""Small widgets that keep players' text as text."""

import html
import re
from collections.abc import Callable, Iterable, Sequence
from typing import Literal

from PySide6.QtCore import QObject, QRect, QRectF, QSize, Qt, QTimer
from PySide6.QtGui import QAction, QColor, QIcon, QPainter, QPen
from PySide6.QtWidgets import QHeaderView, QLabel, QProgressBar, QPushButton, QToolButton, QTreeWidget

from desktop.shell import theme
from desktop.shell.session import AnySession

ID = Qt.ItemDataRole.UserRole
RIGHT = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter
_RULE_NUMBER = re.compile(r"(?<=[( ])[0-2]\d\.\d\d(?:\.\d\d)?(?=[),;])")


def label(
    text: str = "",
    role: Literal["", "muted", "heading", "title", "error"] = "",
    *,
    wrap: bool = True,
    style: str = "",
) -> QLabel:
    made = QLabel(textFormat=Qt.TextFormat.PlainText, wordWrap=wrap)
    if style:
        made.setStyleSheet(style)
    made.setText(text.upper() if role == "heading" else text)
    made.setProperty("role", role)
    return made


def tip(text: str) -> str:
    """Text for a tooltip, which Qt would otherwise read as markup."""
    return f"<qt>{html.escape(text).replace(chr(10), '<br>')}</qt>" if text else ""


def button(
    text: str, tooltip: str, run: Callable[[], object], *, primary: bool = False, icon: str = ""
) -> QPushButton:
    made = QPushButton(text.replace("&", "&&"))
    made.setToolTip(tip(tooltip))
    made.setProperty("primary", primary)
    made.setAutoDefault(False)
    if icon:
        made.setIcon(theme.icon(icon, theme.BACKDROP if primary else theme.TEXT))
    made.clicked.connect(lambda: run())
    return made


def linked(text: str, tint: str = "") -> str:
    """Plain text as markup, with each rule number in brackets a link."""
    link = rf'<a href="\g<0>" style="text-decoration:none; color:{theme.ACCENT}">\g<0></a>'
    markup = _RULE_NUMBER.sub(link, html.escape(text, quote=False)).replace("\n", "<br>")
    return f'<span style="color:{tint}">{markup}</span>' if tint else markup


class LinkLabel(QLabel):
    """Shows markup, and passes on each link that is chosen."""

    def __init__(self, follow: Callable[[str], object]) -> None:
        super().__init__(textFormat=Qt.TextFormat.RichText, wordWrap=True)
        flag = Qt.TextInteractionFlag
        self.setTextInteractionFlags(flag.LinksAccessibleByMouse | flag.LinksAccessibleByKeyboard)
        self.linkActivated.connect(follow)

    def say(self, text: str, tint: str = "") -> None:
        self.setText(linked(text, tint))


class RulingLabel(LinkLabel):
    """Opens a rule when its number is clicked."""

    def __init__(self, session: AnySession) -> None:
        super().__init__(session.rule_asked.emit)


def write(
    painter: QPainter,
    box: QRect | QRectF,
    text: str,
    ink: str | QColor,
    align: int = Qt.AlignmentFlag.AlignLeft,
) -> None:
    """One line of text, halfway down its box."""
    painter.setPen(QColor(ink))
    painter.drawText(box, align | Qt.AlignmentFlag.AlignVCenter, text)


def show_progress(bar: QProgressBar, fraction: float | None) -> None:
    """None is work of no known length.

    Left to itself, a bar repaints the whole window at once, and within another painting that crashes Qt.
    """
    bar.setUpdatesEnabled(False)
    bar.setRange(0, 0 if fraction is None else 100)
    bar.setValue(int(100 * (fraction or 0)))
    bar.setUpdatesEnabled(True)


def soon(owner: QObject, run: Callable[[], object], delay: int = 30) -> Callable[[], None]:
    """A slot that calls `run` once, `delay` ms after the last of a burst of signals."""
    timer = QTimer(owner, singleShot=True, interval=delay)
    timer.timeout.connect(run)
    return lambda: timer.start()


def _small_button(worded: bool) -> QToolButton:
    made = QToolButton()
    made.setIconSize(QSize(18, 18))
    made.setFocusPolicy(Qt.FocusPolicy.TabFocus)
    if worded:
        made.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
    return made


def icon_button(text: str, icon: QIcon, run: Callable[[], object], tooltip: str = "") -> QToolButton:
    """Without a tooltip of its own, its text is that, and only the icon shows."""
    made = _small_button(bool(tooltip))
    made.setText(text)
    made.setIcon(icon)
    made.setToolTip(tooltip or text)
    made.clicked.connect(lambda: run())
    return made


def action_button(action: QAction, icon: str, text: str = "") -> QToolButton:
    """A button for one of the window's actions."""
    action.setIcon(theme.icon(icon))
    action.setIconVisibleInMenu(False)
    action.setIconText(text or action.text())
    made = _small_button(bool(text))
    made.setDefaultAction(action)
    return made


class FigureList(QTreeWidget):
    """A compact list of names, each with a few numbers."""

    def __init__(self, *headings: str) -> None:
        super().__init__()
        self.setHeaderLabels(headings)
        self.setRootIsDecorated(False)
        self.setFont(theme.font(12))
        header = self.header()
        header.setFont(theme.font(11))
        header.setStretchLastSection(False)
        header.setSectionResizeMode(QHeaderView.ResizeMode.ResizeToContents)
        header.setSectionResizeMode(0, QHeaderView.ResizeMode.Stretch)
        for column in range(1, len(headings)):
            self.headerItem().setTextAlignment(column, RIGHT)

    def fit(self, rows: int) -> None:
        self.setFixedHeight(self.header().sizeHint().height() + rows * max(0, self.sizeHintForRow(0)) + 2)


def plate(painter: QPainter, box: QRect | QRectF, fill: str | QColor, radius: float, edge: str = "") -> None:
    painter.setPen(QPen(QColor(edge)) if edge else QPen(Qt.PenStyle.NoPen))
    painter.setBrush(QColor(fill))
    painter.drawRoundedRect(box, radius, radius)


def figures_table(
    headings: Sequence[str], rows: Iterable[tuple[str, Sequence[object], str]], name: str, figure: str = ""
) -> str:
    """Each row is a name, its figures and markup to go under them. `name` and `figure` are widths."""
    small = f'style="color:{theme.MUTED}; font-size:11px"'
    cell = 'td align="center"' + f' width="{figure}"' * bool(figure)
    lines = ["<td></td>" + "".join(f"<{cell} {small}>{each}</td>" for each in headings)]
    for title, figures, under in rows:
        cells = "".join(f"<{cell}><b>{html.escape(str(each))}</b></td>" for each in figures)
        lines.append(f'<td width="{name}">{html.escape(title)}</td>{cells}')
        lines += [f'<td colspan="{len(headings) + 1}" {small}>{under}</td>'] * bool(under)
    body = "".join(f"<tr>{each}</tr>" for each in lines)
    return f'<table width="100%" cellspacing="0" cellpadding="1" style="font-size:12px">{body}</table>'
