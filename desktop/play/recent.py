"""What has just happened in Play, with the dice."""

import html

from PySide6.QtGui import QTextCursor
from PySide6.QtWidgets import QFrame, QTextBrowser

from desktop.play.desk import only_a_choice
from desktop.shell import theme
from desktop.shell.session import AnySession
from desktop.shell.widgets import linked
from rules.record.node import Action, Node, Roll

MOST_DICE = 40
MOST_ACTIONS = 80
FRESH_ACTIONS = 30
"""How far back the account goes after a jump to another moment."""
SUMMED = ("charge", "battle-shock", "leadership")


def _dice(roll: Roll) -> str:
    def die(face: int, count: int = 1) -> str:
        failed = roll.need is not None and roll.name not in SUMMED and face < roll.need
        fill, ink = (theme.LINE, theme.MUTED) if failed else (theme.TEXT, theme.BACKDROP)
        times = f"×{count}" if count > 1 else ""
        return (
            f'<span style="background:{fill}; color:{ink}; font-weight:600">&nbsp;{face}&nbsp;</span>{times}'
        )

    if len(roll.faces) > MOST_DICE:
        return " ".join(die(face, roll.faces.count(face)) for face in sorted(set(roll.faces)))
    # In a roll-off, the order says whose die is whose.
    return " ".join(map(die, roll.faces if roll.name == "roll-off" else sorted(roll.faces)))


def roll_markup(roll: Roll) -> str:
    head = f"<b>{html.escape(roll.name.capitalize())}</b>"
    if roll.need is not None:
        head += f" on {roll.need}+"
    if roll.passed is not None and roll.name not in SUMMED:
        head += f": {roll.passed} of {len(roll.faces)}"
    why = f' <span style="font-size:11px">{linked(roll.why, theme.MUTED)}</span>' if roll.why else ""
    return f'<p style="margin:3px 0; font-size:12px">{head} &nbsp;{_dice(roll)}{why}</p>'


def action_markup(action: Action) -> str:
    edge = theme.SIDE[action.side] if action.side else theme.MUTED
    why = f"<br><i>{linked(action.why, theme.MUTED)}</i>" if action.why else ""
    text = f'<p style="margin:6px 0 0"><span style="color:{edge}">●</span> {linked(action.text)}{why}</p>'
    return text + "".join(map(roll_markup, action.rolls))


class Recent(QTextBrowser):
    """The actions up to a node, the latest first."""

    def __init__(self, session: AnySession) -> None:
        super().__init__()
        self._session = session
        self._latest: Node | None = None
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setStyleSheet("QTextBrowser { background: transparent; border: none; padding: 0 4px }")
        self.setToolTip("What has just happened, the latest first. Review has the whole game")
        self.setOpenLinks(False)
        self.setUndoRedoEnabled(False)
        self.anchorClicked.connect(lambda link: session.rule_asked.emit(link.toString()))

    def show_up_to(self, node: int) -> None:
        """Only what is new is added, since laying it all out again would slow every action."""
        game, fresh = self._session.game, list[Action]()
        goes_on = False
        for each in map(game.nodes.__getitem__, game.ancestors(node)):
            if (goes_on := each is self._latest) or len(fresh) == MOST_ACTIONS:
                break
            if not only_a_choice(each.action, self._session.board):
                fresh.append(each.action)
        self._latest = game.nodes[node]
        if not goes_on:
            self.setHtml("".join(map(action_markup, fresh[:FRESH_ACTIONS])))
        elif fresh:
            cursor = QTextCursor(self.document())
            cursor.insertBlock()
            cursor.movePosition(QTextCursor.MoveOperation.Start)
            cursor.insertHtml("".join(map(action_markup, fresh)))
            self.verticalScrollBar().setValue(0)
