"""What has just happened in Play, with the dice."""

import html
from collections import Counter
from functools import partial

from PySide6.QtGui import QTextCursor
from PySide6.QtWidgets import QFrame, QTextBrowser

from desktop.play.desk import only_a_choice
from desktop.shell import theme
from desktop.shell.session import AnySession
from desktop.shell.widgets import linked
from rules.core.pieces import Board
from rules.record.node import Action, Node, Roll
from rules.record.story.log import SUMMED

MOST_DICE = 40
MOST_ACTIONS = 80
FRESH_ACTIONS = 30
"""How far back the account goes after a jump to another moment."""


def _dice(roll: Roll) -> str:
    def die(face: int, count: int = 1) -> str:
        failed = roll.passed == 0 if roll.name.startswith(SUMMED) else face < (roll.need or 0)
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
    if roll.passed is not None and not roll.name.startswith(SUMMED):
        head += f": {roll.passed} of {len(roll.faces)}"
    why = f' <span style="font-size:11px">{linked(roll.why, theme.MUTED)}</span>' if roll.why else ""
    return f'<p style="margin:3px 0; font-size:12px">{head} &nbsp;{_dice(roll)}{why}</p>'


def briefly(text: str, board: Board) -> str:
    """Leaves out each unit's leaders, unless that would give two units one name."""
    firsts = Counter(squad.name.partition(" + ")[0] for squad in board.squads)
    for name in sorted((squad.name for squad in board.squads), key=len, reverse=True):
        if firsts[first := name.partition(" + ")[0]] == 1:
            text = text.replace(name, first)
    return text


def action_markup(action: Action, board: Board) -> str:
    edge = theme.SIDE[action.side] if action.side else theme.MUTED
    why = f"<br><i>{linked(action.why, theme.MUTED)}</i>" if action.why else ""
    told = linked(briefly(action.text, board))
    text = f'<p style="margin:6px 0 0"><span style="color:{edge}">●</span> {told}{why}</p>'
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
        markup = partial(action_markup, board=self._session.board)
        if not goes_on:
            self.setHtml("".join(map(markup, fresh[:FRESH_ACTIONS])))
        elif fresh:
            cursor = QTextCursor(self.document())
            cursor.insertBlock()
            cursor.movePosition(QTextCursor.MoveOperation.Start)
            cursor.insertHtml("".join(map(markup, fresh)))
            self.verticalScrollBar().setValue(0)
