"""Plans as one page for a phone. It holds its own pictures, and needs no network and no script."""

import base64
from collections.abc import Callable, Iterable, Sequence
from html import escape
from itertools import groupby
from string import Template

from PySide6.QtCore import QRectF, QSize
from PySide6.QtGui import QColor, QImage, QPainter

import assets
from desktop.export import sheet_map
from desktop.export.paper import WHITE
from desktop.export.still import file_of, image_of
from rules.w40k.analysis.deployment.briefing import HOW, Briefing, Drop
from rules.w40k.event.event import enemy_is_placed

MAP_WIDTH, MAP_TALLEST, OVERVIEW = 620, 760, QSize(104, 104)
SHARPNESS = 2.5
MOST_TRICKS = 6


def _picture(paint: Callable[[QPainter, QRectF, Briefing], None], plan: Briefing, size: QSize) -> str:
    def painting(painter: QPainter, frame: QRectF) -> None:
        painter.fillRect(frame, QColor(WHITE))
        paint(painter, frame, plan)

    grey = image_of(painting, size, SHARPNESS).convertToFormat(QImage.Format.Format_Grayscale8)
    return "data:image/png;base64," + base64.b64encode(file_of(grey, "PNG")).decode()


def _tag(name: str, text: str, look: str = "") -> str:
    """The one place where a player's words enter the page."""
    opening = f'{name} class="{look}"' if look else name
    return f"<{opening}>{escape(text)}</{name}>" if text else ""


def _list(heading: str, lines: Iterable[str]) -> str:
    items = "".join(_tag("li", line) for line in lines)
    return f"{_tag('h3', heading)}<ul>{items}</ul>" if items else ""


def _drop(drop: Drop) -> str:
    words = (
        _tag("b", drop.title),
        _tag("span", drop.where),
        _tag("small", drop.rest),
        _tag("small", f"{drop.role} · {drop.danger}"),
    )
    number = _tag("span", str(drop.number))
    return f'<label class="drop"><input type="checkbox">{number}<span>{"".join(words)}</span></label>'


def _plan(name: str, plan: Briefing) -> str:
    first, height = plan.first_turn, min(MAP_TALLEST, sheet_map.least_height(plan, MAP_WIDTH))
    figures = f"Lose {plan.checklist.loss.points:,.0f}", f"Take {first.damage:,.0f}" if first else ""
    placed = "enemy as placed" * enemy_is_placed(plan.position, plan.side)
    brief = " · ".join(filter(None, (plan.position.terrain.source.deployment, *figures, placed)))
    credit = plan.position.terrain.source.credit
    zone = _picture(sheet_map.paint_zone, plan, QSize(MAP_WIDTH, round(height)))
    overview = _picture(sheet_map.paint_overview, plan, OVERVIEW)
    parts = (
        f'<details class="plan" name="plan"><summary>{_tag("b", name)}{_tag("small", brief)}</summary>',
        f'<img class="overview" alt="The whole table" src="{overview}">',
        *(f"<p>{_tag('small', when)}{_tag('b', answer)}</p>" for when, answer, _ in plan.scores),
        '<label class="zoom"><input type="checkbox"> Large map</label>',
        f'<div class="map"><img alt="My zone, with my edge at the bottom" src="{zone}"></div>',
        _tag("p", f"{HOW} {sheet_map.KEY}", "small"),
        _list("Declare", plan.away),
        _tag("h3", "Order of drops"),
        *map(_drop, plan.drops),
        _list("Their longest shots", plan.longest_shots()),
        _list("Their longest charges", plan.longest_charges()),
        _list("Their worst tricks", map(str, plan.tricks[:MOST_TRICKS])),
        _list("Assumed", plan.assumed),
        _tag("p", credit and f"Layout: {credit}.", "small"),
        "</details>",
    )
    return "\n".join(filter(None, parts))


def phone_page(title: str, plans: Sequence[tuple[str, Briefing]]) -> bytes:
    """Each plan comes with the heading that it stands under, which its own title may start with."""
    parts = []
    for heading, group in groupby(plans, key=lambda each: each[0]):
        parts.append(_tag("h2", heading))
        parts += (_plan(plan.title.removeprefix(f"{heading} · "), plan) for _, plan in group)
    page, style = (assets.read(f"phone/{name}").decode() for name in ("page.html", "style.css"))
    return Template(page).substitute(title=escape(title), style=style, plans="\n".join(parts)).encode()
