"""What the last actions were, with each roll's dice, the number needed and why."""

import html

from desktop.frame import theme
from desktop.frame.widgets import linked
from rules.record.node import Action, Roll

MOST_DICE = 40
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


def action_markup(action: Action) -> str:
    edge = theme.SIDE[action.side] if action.side else theme.MUTED
    why = f"<br><i>{linked(action.why, theme.MUTED)}</i>" if action.why else ""
    text = f'<p style="margin:8px 0 0"><span style="color:{edge}">●</span> {linked(action.text)}{why}</p>'
    return text + "".join(map(roll_markup, action.rolls))
