"""The first screen's invitation to the three jobs, and the basics."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFormLayout, QPushButton, QWidget

from desktop.shell import theme
from desktop.shell.actions import EVERYWHERE, IN_40K, Actions, Where
from desktop.shell.inspector import Inspector
from desktop.shell.layout import column, form_of, row, stack
from desktop.shell.session import AnySession
from desktop.shell.widgets import button, label

JOBS = (
    ("Plan a deployment", "One table, two lists", "file.new"),
    ("Plan a whole event", "Every opponent and layout", "event.new"),
    ("Settle a dispute", "A blank table: drop two models, and see", "file.blank"),
    ("Play or replay a game", "Watch a sample, or press Play above", "file.sample"),
)
EMPTY = "No units yet. Paste an army list with Ctrl+V, or add a unit from the Army menu."
BASICS = (
    ("Click", "a unit for its verdict", IN_40K),
    ("Drag", "a unit, and watch the rulings change", EVERYWHERE),
    ("Hover", "over an enemy for the line of sight", IN_40K),
    ("X", "shades where it would be safe", IN_40K),
    ("Right-drag", "draws it out into a formation", EVERYWHERE),
    ("Q  E", "turn it; W A S D nudge it", EVERYWHERE),
    ("M", "measures; R outlines ranges", EVERYWHERE),
    ("Wheel", "zooms; Space-drag pans; 0 fits", EVERYWHERE),
)


def _job(actions: Actions, title: str, how: str, action: str) -> QPushButton:
    made = button("", how, lambda: actions[action].trigger())
    made.setAccessibleName(title)
    made.setFixedHeight(44)
    lines = (
        label(title, wrap=False, style=f"font-weight: 600; color: {theme.ACCENT}"),
        label(how, "muted", wrap=False),
    )
    lines[1].setFont(theme.font(12))
    stack(made, *lines, spacing=0).setContentsMargins(10, 4, 6, 4)
    for line in lines:
        line.setAttribute(Qt.WidgetAttribute.WA_TransparentForMouseEvents)
    return made


def add_welcome(session: AnySession, actions: Actions, inspector: Inspector) -> None:
    first = session.game
    one, event, *others = (_job(actions, *each) for each in JOBS)
    jobs = column(row(one, event, spacing=4), *others, spacing=4)
    form = form_of(basics := QWidget(), *((key, label(what, "muted")) for key, what, _ in BASICS))
    form.setFieldGrowthPolicy(QFormLayout.FieldGrowthPolicy.AllNonFixedFieldsGrow)

    def invite() -> bool:
        """Until the player has begun on a game of their own."""
        return session.game is first and not (session.unit_id or session.path or session.dirty)

    def show_basics() -> bool:
        for index, (_, _, where) in enumerate(BASICS):
            form.setRowVisible(index, where.holds(session))
        return session.unit_id is None

    def is_empty() -> bool:
        return not session.settled_board.squads

    def show_choice() -> bool:
        return session.unit_id is None and not is_empty() and not IN_40K.holds(session)

    inspector.add("", jobs, invite, 0, Where(IN_40K.rulesets, ("plan",)))
    inspector.add("", label(EMPTY, "muted"), is_empty, 10, IN_40K)
    inspector.add("", label("Select a unit for its rulings.", "muted"), show_choice, 10)
    inspector.add("The basics", basics, show_basics, 80, summary=lambda: "F1 lists every key")
