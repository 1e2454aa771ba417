"""How a verdict is shown: each has a colour and a mark, and a panel leads with it."""

from collections.abc import Sequence

from desktop.shell import theme
from desktop.shell.widgets import linked
from rules.w40k.analysis.exposure.threat import flagged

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


def lead(text: str, ink: str = theme.TEXT) -> str:
    return f'<span style="font-size:15px; font-weight:600">{linked(text, ink)}</span>'


def flag(rules: Sequence[str]) -> list[str]:
    """A line for the rules that may change the numbers beside it, if there are any."""
    return [linked(f"▲ {flagged(rules)}", theme.WARNING)] if rules else []
