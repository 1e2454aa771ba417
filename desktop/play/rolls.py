"""What the last actions were, with each roll's dice, the number needed and why."""

import html
from itertools import islice

from PySide6.QtWidgets import QFrame, QTextBrowser

from desktop.frame import theme
from desktop.frame.session import Session
from desktop.frame.widgets import linked
from rules.record.node import Action, Roll

MOST_DICE = 40
MOST_ACTIONS = 60
MOST_WITH_DICE = 12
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
    return " ".join(map(die, sorted(roll.faces)))


def roll_markup(roll: Roll) -> str:
    head = f"<b>{html.escape(roll.name.capitalize())}</b>"
    if roll.need is not None:
        head += f" on {roll.need}+"
    if roll.passed is not None and roll.name not in SUMMED:
        head += f": {roll.passed} of {len(roll.faces)}"
    why = f'<br><span style="font-size:11px">{linked(roll.why, theme.MUTED)}</span>' if roll.why else ""
    return f'<p style="margin:3px 0; font-size:12px">{head} &nbsp;{_dice(roll)}{why}</p>'


def action_markup(action: Action, dice: bool = True) -> str:
    edge = theme.SIDE[action.side] if action.side else theme.MUTED
    why = f"<br><i>{linked(action.why, theme.MUTED)}</i>" if action.why else ""
    text = f'<p style="margin:8px 0 0"><span style="color:{edge}">●</span> {linked(action.text)}{why}</p>'
    return text + "".join(map(roll_markup, action.rolls if dice else ()))


class Recent(QTextBrowser):
    """The actions up to a node, the latest first: enough of them to hold the other side's whole turn."""

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session, self._markup = session, ""
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setStyleSheet("QTextBrowser { background: transparent; border: none; padding: 0 4px }")
        self.setToolTip("What has just happened, the latest first. Review has the whole game")
        self.setOpenLinks(False)
        self.anchorClicked.connect(lambda link: session.rule_asked.emit(link.toString()))

    def show_up_to(self, node: int) -> None:
        game, names = self._session.game, self._session.board.names
        actions = (game.nodes[each].action for each in game.ancestors(node))
        # Merely picking a unit is not worth a line: what it did comes next.
        told = (
            a
            for a in actions
            if a.rolls or not (a.unit and a.side and a.text.startswith(f"{names[a.side]}: "))
        )
        markup = "".join(
            action_markup(a, n < MOST_WITH_DICE) for n, a in enumerate(islice(told, MOST_ACTIONS))
        )
        if markup != self._markup:
            self._markup = markup
            self.setHtml(markup)
