"""How a verdict is shown: each has a colour and a mark, and a panel leads with it."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from desktop.shell import theme
from desktop.shell.widgets import linked
from rules.w40k.analysis.exposure.threat import flagged

if TYPE_CHECKING:
    from rules.w40k.analysis.deployment.checklist import Checklist
    from rules.w40k.analysis.deployment.scores import FirstTurn

INKS = {"exposed": theme.DANGER, "at_risk": theme.WARNING, "safe": theme.GOOD}
MARKS = {"exposed": "●", "at_risk": "▲", "safe": "✓"}
OVERLAY_ORDER = 20
"""Where an overlay's part goes in the card: under the verdict, and above the folded rows."""


def verdict_lead(text: str, verdict: str | None) -> str:
    """The card's one large sentence."""
    mark = f"{linked(MARKS[verdict], INKS[verdict])} " if verdict else ""
    return f'<span style="font-size:21px; font-weight:600">{mark}{linked(text)}</span>'


def waiting_lead(text: str) -> str:
    """In its place, and as tall."""
    return f'<span style="font-size:21px">{linked(text, theme.MUTED)}</span>'


def counted(figure: str, counts: str) -> str:
    return f"{figure} {counts.removesuffix('s') if figure == '1' else counts}"


def figure(loss: float, counts: str) -> str:
    return f"{loss:,.0f}" if counts == "points" else f"{loss:.1f}"


def both_scores(
    army: "Checklist | None", first: "FirstTurn | None", waiting: str, counts: str = "points"
) -> str:
    """Side by side. `waiting` stands under one that is yet to come."""

    def cell(heading: str, answer: str = "", note: str = waiting) -> str:
        large = verdict_lead(answer, None) if answer else waiting_lead("…")
        return f'<td width="50%">{small(heading)}<br>{large}<br>{small(note)}</td>'

    lost = (f"Lose {figure(army.loss.points, counts)}", f"of {army.points:,} {counts}") if army else ()
    count = len(first.objectives) if first else 0
    won = (
        (f"Take {first.damage:,.0f}", f"{count} objective{'s' * (count != 1)} · {first.vp} VP")
        if first
        else ()
    )
    cells = cell("If they go first", *lost) + cell("If I go first", *won)
    return f'<table width="100%" cellspacing="0" cellpadding="0"><tr>{cells}</tr></table>'


def small(text: str, ink: str = theme.MUTED) -> str:
    return f'<span style="font-size:12px">{linked(text, ink)}</span>'


def lead(text: str, ink: str = theme.TEXT) -> str:
    return f'<span style="font-size:15px; font-weight:600">{linked(text, ink)}</span>'


def flag(rules: Sequence[str]) -> list[str]:
    """A line for the rules that may change the numbers beside it, if there are any."""
    return [linked(f"▲ {flagged(rules)}", theme.WARNING)] if rules else []
