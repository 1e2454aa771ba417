"""The head of the tracker: the round and phase, the score, and what the secondaries would score now."""

from PySide6.QtWidgets import QWidget

from desktop.shell import theme
from desktop.shell.layout import stack
from desktop.shell.session import AnySession
from desktop.shell.widgets import RulingLabel, linked, tip
from rules.core.pieces import Board
from rules.core.stored import SIDES, Side
from rules.w40k.engine.missions.tasks import forecast
from rules.w40k.state.position import Position
from rules.w40k.state.turn import TURN_PHASES

_SHORT = {"command": "Command", "movement": "Move", "shooting": "Shoot", "charge": "Charge", "fight": "Fight"}


def _clock(board: Board, phase: str) -> str:
    status = board.status
    title = f"Round&nbsp;{status.round}" if status.round else "Before the battle"
    cells = f'<td style="font-size:13px"><b>{title}</b></td>'
    for each in TURN_PHASES if status.round and not status.finished else ():
        fill, ink = (
            (theme.SIDE[status.side], theme.BACKDROP) if each == phase else (theme.RAISED, theme.MUTED)
        )
        name = _SHORT.get(each, "End")
        cells += f'<td align="center" valign="middle" bgcolor="{fill}" style="color:{ink}">{name}</td>'
    row = f"<tr>{cells}</tr>"
    return f'<table width="100%" cellspacing="1" cellpadding="1" style="font-size:11px">{row}</table>'


def secondaries(position: Position, side: Side) -> list[tuple[str, int]]:
    """Each card in hand, with what it would score if the turn ended now."""
    cards = [card for card in position.missions.in_play(side) if card.kind == "secondary"]
    awards = forecast(position, side) if cards and not position.turn.finished else []
    return [(card.name, sum(each.vp for each in awards if each.card == card.id)) for card in cards]


def _scores(board: Board, position: Position, mine: Side) -> str:
    status, rows = board.status, ""
    for side in SIDES:
        rows += (
            f"<tr><td>{linked(board.names[side], theme.SIDE[side])}</td>"
            f'<td width="48" align="right">{status.cp.of(side) if status.cp else 0} CP</td>'
            f'<td width="56" align="right"><b>{status.vp.of(side)} VP</b></td></tr>'
        )
        for name, vp in secondaries(position, side) if side == mine else ():
            now = linked(f"+{vp} now", theme.TEXT) if vp else "0 now"
            rows += (
                f'<tr style="font-size:12px; color:{theme.MUTED}"><td colspan="2">&nbsp;&nbsp;{linked(name)}'
                f'</td><td align="right">{now}</td></tr>'
            )
    return f'<table width="100%" cellspacing="0">{rows}</table>'


class TrackerHead(QWidget):
    def __init__(self, session: AnySession) -> None:
        super().__init__()
        self._clock, self.scores = RulingLabel(session), RulingLabel(session)
        stack(self, self._clock, self.scores, spacing=2)

    def show_for(self, board: Board, position: Position, mine: Side) -> None:
        self._clock.setText(_clock(board, position.turn.phase))
        self.scores.setText(_scores(board, position, mine))
        cards = [f"{c.name}: {c.text}" for c in position.missions.in_play(mine) if c.kind == "secondary"]
        heading = ["Beside each secondary is what it would score if the turn ended now."] * bool(cards)
        self.scores.setToolTip(tip("\n\n".join(heading + cards)))
