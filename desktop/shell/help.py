"""The help sheet of keys, the About box and the preferences."""

import html
from contextlib import suppress
from importlib import metadata, resources

from PySide6.QtCore import QSettings
from PySide6.QtWidgets import (
    QInputDialog,
    QTabWidget,
    QTextBrowser,
    QVBoxLayout,
    QWidget,
)

from desktop.shell import theme
from desktop.shell.actions import IN_40K, MENUS, Actions, Entry, keys_text
from desktop.shell.layout import Dialog
from desktop.shell.session import AnySession
from rules.w40k.catalogue.data import DATA_NOTE

MOUSE = (
    ("Click", "Select a unit"),
    ("Alt-click, double-click", "Select one model"),
    ("Drag on the mat", "Select with a box; Shift adds"),
    ("Drag a model", "Move the selection. With Ctrl it neither snaps nor settles"),
    ("Drag the handle", "Turn the selection"),
    ("Right-drag", "Draw the selection out into a formation"),
    ("Right-click", "More for this unit"),
    ("Wheel, pinch", "Zoom at the pointer"),
    ("Two fingers, middle-drag, Space-drag", "Pan"),
)
DATA_LINK = "https://40kdc.alpacasoft.dev"
CC_BY = "https://creativecommons.org/licenses/by/4.0/"
ABOUT = f"""
<p>An analysis board for Warhammer 40,000 and the shooting phase of Warhammer Fantasy Battle.</p>
<p>This is an <b>unofficial</b> tool, neither made nor endorsed by Games Workshop, which owns those names.
You need the published rules to play.</p>
<p><b>Powered by 40kdc-data</b>: <a href="{DATA_LINK}">{DATA_LINK}</a>. Its enrichment data is by Alpaca
Software and the 40kdc community contributors, under <a href="{CC_BY}">CC BY 4.0</a>, and its event layouts
come from Battlemaster. Warboard corrects its layouts and datasheets, and adds model-labelled estimates
of hull sizes, silhouettes and heights.</p>
<p>{DATA_NOTE}, from game-datacards, Wahapedia and BSData.</p>
<p>Built with Qt for Python (LGPL 3), Shapely and GEOS, NumPy, Numba, msgspec, RapidFuzz, Pillow, Typer, Rich,
defusedxml, platformdirs, and QtAwesome with Material Design Icons.</p>
"""


def key_sheet(actions: Actions) -> list[tuple[str, list[tuple[str, str]]]]:
    keyed = [entry for entry in actions.ordered() if entry.keys]
    menus = ((m, [(keys_text(e), e.tip) for e in keyed if e.menu.split("/")[0] == m]) for m in MENUS)
    return [("Mouse", list(MOUSE)), *((menu, rows) for menu, rows in menus if rows)]


def _page(markup: str) -> QTextBrowser:
    page = QTextBrowser(openExternalLinks=True)
    page.document().setDocumentMargin(14)
    page.setHtml(markup)
    return page


def _show(parent: QWidget, title: str, content: QWidget, size: tuple[int, int]) -> None:
    dialog = Dialog(parent, title)
    QVBoxLayout(dialog).addWidget(content)
    dialog.resize(*size)
    dialog.show()


def _show_keys(actions: Actions, parent: QWidget) -> None:
    markup = ""
    for title, rows in key_sheet(actions):
        markup += f'<tr><td colspan="2"><h3 style="color:{theme.ACCENT}"><br>{title}</h3></td></tr>'
        markup += "".join(
            f"<tr><td><b>{html.escape(k)}</b></td><td>{html.escape(v)}</td></tr>" for k, v in rows
        )
    _show(parent, "Keys and mouse", _page(f'<table cellpadding="3">{markup}</table>'), (640, 640))


def _show_about(parent: QWidget) -> None:
    try:
        version = metadata.version("warboard")
    except metadata.PackageNotFoundError:
        version = ""
    licences = sorted(resources.files("assets").joinpath("licences").iterdir(), key=lambda file: file.name)
    texts = (html.escape(file.read_text(encoding="utf-8")) for file in licences)
    tabs = QTabWidget()
    tabs.addTab(_page(f"<h2>Warboard {version}</h2>{ABOUT}"), "About")
    tabs.addTab(
        _page("<hr>".join(f'<p style="white-space:pre-wrap">{text}</p>' for text in texts)), "Licences"
    )
    _show(parent, "About Warboard", tabs, (560, 440))


def _ask_tolerance(session: AnySession, settings: QSettings, parent: QWidget) -> None:
    text = "Warn of a ruling that would flip\nwhen a model stood this many inches out:"
    typed, given = QInputDialog.getDouble(parent, "Table tolerance", text, session.tolerance, 0, 2, 2)
    if given:
        session.tolerance = typed
        settings.setValue("tolerance", typed)
        session.changed.emit()
        session.shown_changed.emit()


def add_help(session: AnySession, actions: Actions, settings: QSettings, parent: QWidget) -> None:
    with suppress(ValueError):  # Qt would read nonsense as 0, and so drop every warning of a near thing.
        if (saved := float(str(settings.value("tolerance")))) >= 0:
            session.tolerance = min(saved, 2.0)
    actions.add(
        Entry("help.keys", "Keys and Mouse", "Help", lambda: _show_keys(actions, parent), "List every key",
              ("F1", "?"), order=1),
        Entry("help.about", "About Warboard", "Help", lambda: _show_about(parent), "Credits and licences",
              order=90),
        Entry("tolerance", "Table Tolerance…", "Edit", lambda: _ask_tolerance(session, settings, parent),
              "How far a real table may differ from the plan", order=90, where=IN_40K),
    )  # fmt: skip
