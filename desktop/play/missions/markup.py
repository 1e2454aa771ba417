"""Cards, awards and the score sheet as rich text. Each link is a verb, a colon and an id."""

from collections.abc import Sequence
from html import escape
from urllib.parse import quote

from desktop.shell import theme
from rules.core.pieces import Board, score_table
from rules.core.stored import SIDES, Side
from rules.w40k.board import award_name, award_reason
from rules.w40k.engine.missions.awards import lines_in_use
from rules.w40k.state.missions import Award, Card, Missions, Operation, ScoringLine
from rules.w40k.state.turn import ROUNDS

LONGEST_NAME = 16
_TURNS = {"own": "End of your turn", "enemy": "End of the enemy's turn", "either": "End of either turn"}
_COMPLETES = {
    "now": "completes at once",
    "controlled": "completes if you control it as the turn ends",
    "uncontested": "completes if no enemy is in it as the turn ends",
}


def shortened(name: str) -> str:
    return name if len(name) <= LONGEST_NAME else f"{name[: LONGEST_NAME - 1]}…"


def _muted(text: str) -> str:
    return f'<span style="color:{theme.MUTED}">{escape(text)}</span>'


def _link(verb: str, name: str, text: str) -> str:
    return f'<a href="{verb}:{quote(name)}" style="text-decoration:none">{text}</a>'


def _points(rows: Sequence[tuple[str, str]]) -> str:
    cells = (
        f'<tr><td width="30" align="right"><b>{vp}</b>&nbsp;&nbsp;</td><td>{text}</td></tr>'
        for vp, text in rows
    )
    return f'<table width="100%" cellspacing="0" cellpadding="1">{"".join(cells)}</table>'


def score_sheet(board: Board) -> str:
    header, *rows = score_table(board.score, board.names)
    firsts = {0, 1 + len({line.group for line in board.score if line.side == SIDES[0]})}
    tints = iter(theme.SIDE.values())
    lines = [f'<tr style="color:{theme.MUTED}">']
    for index, row in enumerate((header, *rows), -1):
        if index >= 0:
            look = f"color:{next(tints)}; font-weight:600" if index in firsts else f"color:{theme.MUTED}"
            lines.append(f'<tr style="{look}">')
        lines.append(f"<td>{'' if index in firsts else '&nbsp;&nbsp;'}{escape(shortened(row[0]))}</td>")
        lines += [f'<td align="right">{cell or "·"}</td>' for cell in row[1:]] + ["</tr>"]
    return f'<table width="100%" cellspacing="0" cellpadding="2">{"".join(lines)}</table>'


def outlook(missions: Missions, title: str, awards: Sequence[Award]) -> str:
    total = sum(award.vp for award in awards)
    head = f'{escape(title)}: <b style="color:{theme.TEXT if total else theme.MUTED}">{total} VP</b>'
    rows = [(f"+{a.vp}", f"{escape(award_name(missions, a))}. {_muted(award_reason(a))}") for a in awards]
    return f"<div>{head}</div>{_points(rows) if rows else ''}"


def _when(line: ScoringLine) -> str:
    if line.moment == "battle_end":
        return "End of the battle"
    first, last = line.rounds
    when = "End of your Command phase" if line.moment == "command_end" else _TURNS[line.turn]
    if first == last:
        return f"{when}, round {first}"
    if line.last_turn and line.moment == "command_end":
        return f"{when}, from round {first} (of your turn in round {ROUNDS})"
    return when if (first, last) == (1, ROUNDS) else f"{when}, rounds {first}-{last}"


def _action(operation: Operation) -> str:
    limit = "once a turn, " if operation.most == 1 else ""
    return f"Action: {operation.name} ({limit}{_COMPLETES[operation.completes]})"


def card_markup(missions: Missions, side: Side, card: Card, drawn: bool) -> str:
    links = _link("draw", card.id, "hide" if drawn else "show")
    if card.kind == "secondary" and missions.hand(side).approach != "fixed":
        links += " &nbsp;" + _link("discard", card.id, "discard")
    if card.kind == "secondary":
        links += " &nbsp;" + _link("remove", card.id, "remove")
    cells = f'<td><b>{escape(card.name)}</b></td><td align="right">{links}</td>'
    parts = [f'<table width="100%"><tr>{cells}</tr></table>']
    parts += [f"<div>{_muted(_action(each))}</div>" for each in card.operations if "shooting" in each.at]
    lines = [line for _, line in lines_in_use(missions, side, card)]
    for when in dict.fromkeys(map(_when, lines)):
        rows, tiers = [], set()
        for line in (each for each in lines if _when(each) == when):
            start = "or " if line.tier in tiers else ""
            tiers |= {line.tier} - {""}
            most = f", up to {line.most}" if line.most else ""
            text = f"{start}{'for' if line.per else 'if'} {line.text}{most}"
            rows.append((str(line.vp), escape(text)))
        parts.append(f"<div>{_muted(when)}</div>{_points(rows)}")
    return "".join(parts)


def removable(texts: Sequence[str]) -> str:
    rows = (
        f'<tr><td>{escape(text)}</td><td align="right">{_link("remove", str(index), "remove")}</td></tr>'
        for index, text in enumerate(texts)
    )
    return f'<table width="100%">{"".join(rows)}</table>'


def result(board: Board) -> str:
    vp = {side: sum(line.vp for line in board.score if line.side == side) for side in SIDES}
    winner, loser = sorted(SIDES, key=lambda side: -vp[side])
    if vp[winner] == vp[loser]:
        return f"The battle is drawn, at {vp[winner]} VP each."
    return f"<b>{escape(board.names[winner])}</b> wins, by {vp[winner]} VP to {vp[loser]}."


def awards_markup(missions: Missions, side: Side) -> str:
    """The newest first."""
    rows = [
        (
            str(award.vp),
            f"{escape(award_name(missions, award))}{f', round {award.round}' if award.round else ''} "
            f"&nbsp;{'' if award.typed else _link('change', award.id, 'change')}"
            f"<br>{_muted(award_reason(award))}",
        )
        for award in reversed(missions.awards)
        if award.side == side
    ]
    return _points(rows) if rows else _muted("Nothing has been scored yet.")
