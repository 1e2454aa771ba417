"""The set-up sheet: one page to deploy from on a chess clock, with exact measurements in an appendix."""

from collections.abc import Callable, Sequence
from pathlib import Path

from PySide6.QtCore import QBuffer, QRectF

from desktop.export import sheet_map
from desktop.export.paper import FAINT, INK, Pages, Row, Text, pdf_pages
from rules.core.stored import Side
from rules.record.writing import write_atomically
from rules.w40k.analysis.deployment.aims import Aims
from rules.w40k.analysis.deployment.anchors import Seat, angle_of, leaders, stance
from rules.w40k.analysis.deployment.briefing import HOW, Briefing, Drop, scored_briefing
from rules.w40k.analysis.deployment.plans import taped
from rules.w40k.state.position import Position
from rules.w40k.state.units import Model, Unit

SIZES = (16, 15, 14, 13, 12)
"""Of the drops' lettering. The largest is used that leaves the map its room."""
MAP_WANTED, MAP_LEAST, MAP_MOST = 480, 260, 700
OVERVIEW = 120
MOST_TRICKS = 4
EXACT = (
    "Inches from the two named table edges to the nearest part of each base, as you stand behind your zone. "
    "A ★ is a leader."
)


def save_sheets(path: Path, plans: Sequence[Briefing], title: str = "Event pack") -> Path | None:
    """A sheet for each, then the appendix. Several get a first page that compares them, under `title`.

    It needs no window, and so may run in the worker. Returns as `write_atomically`.
    """
    buffer = QBuffer()
    with pdf_pages(buffer, plans[0].title if len(plans) == 1 else title) as pages:
        if len(plans) > 1:
            _contents(pages, title, plans)
        for plan in plans:
            pages.turn()
            _sheet(pages, plan)
        pages.turn()
        pages.say(Text("Appendix: exact measurements", 20, True), Text(EXACT, 12, ink=FAINT))
        for plan in plans:
            _exact(pages, plan)
    return write_atomically(path, bytes(buffer.data().data()))


def score_and_save(
    path: Path, title: str, position: Position, side: Side, aims: Aims, progress: Callable[..., object]
) -> Path | None:
    return save_sheets(path, [scored_briefing(title, position, side, aims, progress)])


def _contents(pages: Pages, title: str, plans: Sequence[Briefing]) -> None:
    position, side = plans[0].position, plans[0].side
    army = position.player(side).army_title or position.name_of(side)
    pages.say(Text(title[:120], 24, True), Text(f"Set-up sheets for {army}"[:300], 13, ink=FAINT))
    rows = [("Plan", "Zones", "If they go first", "If I go first")]
    rows += [
        (
            plan.title,
            plan.position.terrain.source.deployment,
            f"Lose {plan.checklist.loss.points:,.0f} pts. {plan.checklist.safety}",
            plan.first_turn.headline if plan.first_turn else "Not worked out",
        )
        for plan in plans
    ]
    pages.y += 8
    pages.table((0.26, 0.17, 0.29, 0.28), rows)
    pages.say(Text("The sheets follow in this order. Each says what it assumes.", ink=FAINT))


def _heading(pages: Pages, plan: Briefing) -> None:
    room, top = pages.room, pages.y
    share = 1 - (OVERVIEW + 10) / room.width()
    sheet_map.paint_overview(pages.painter, QRectF(room.right() - OVERVIEW, top, OVERVIEW, 105), plan)
    pages.write([(share, [Text(plan.title[:120], 22, True), Text(plan.facts[:300], 13, ink=FAINT)])], 6)
    scores = [
        (
            share / len(plan.scores),
            [Text(when.upper(), 11), Text(answer, 15, True), Text(figures, 11, ink=FAINT)],
        )
        for when, answer, figures in plan.scores
    ]
    pages.write(scores)
    pages.y = max(pages.y, top + 110) + 2


def _drop(drop: Drop, pixels: int) -> Row:
    small = max(10, pixels - 3)
    notes = drop.role, drop.danger
    return [
        (0.04, [Text(str(drop.number), pixels + 3, True)]),
        (0.39, [Text(drop.title[:120], pixels - 1, True), Text(" · ".join(notes), small, ink=FAINT)]),
        (0.57, [Text(drop.where, pixels), Text(drop.rest, small, ink=FAINT)]),
    ]


def _before(plan: Briefing, pixels: int) -> list[Row]:
    declared = [Text(". ".join(plan.away) + ".", pixels - 1)]
    return [[(0.1, [Text("Declare", pixels - 1, True)]), (0.9, declared)]] * bool(plan.away)


def _foot(plan: Briefing, pixels: int) -> list[Row]:
    small = max(10, pixels - 3)
    lists = (
        (0.27, "Their longest shots", plan.longest_shots()),
        (0.33, "Their longest charges", plan.longest_charges()),
        (0.4, "Their worst tricks", [*map(str, plan.tricks[:MOST_TRICKS])]),
    )
    threats = [
        (share, [Text(name, small + 1, True), *(Text(line, small) for line in lines or ["None known"])])
        for share, name, lines in lists
    ]
    return [threats, [(1, [Text(" ".join(("Assumed.", *plan.assumed)), 10, ink=FAINT)])]]


def _sheet(pages: Pages, plan: Briefing) -> None:
    _heading(pages, plan)
    key: Row = [(1, [Text(f"{HOW} {sheet_map.KEY}", 11, ink=FAINT)])]
    wanted = min(MAP_WANTED, sheet_map.least_height(plan, pages.room.width()))
    for pixels in SIZES:
        rows = [*_before(plan, pixels), *(_drop(drop, pixels) for drop in plan.drops)]
        foot = _foot(plan, pixels)
        spare = pages.left - 12 - sum(pages.height(row) + 5 for row in (key, *rows, *foot))
        if spare >= wanted:
            break
    # An army too long for one page runs over, and may as well have its whole map.
    height = min(spare, MAP_MOST) if spare >= min(wanted, MAP_LEAST) else wanted
    sheet_map.paint_zone(pages.painter, pages.frame(height), plan)
    pages.write(key)
    for row in rows:
        pages.rule()
        pages.write(row, 2)
    pages.rule(INK, 1.2)
    for row in foot:
        pages.write(row, 6)


def _model(seat: Seat, unit: Unit, model: Model, across: float, deep: float) -> str:
    how = stance(model.elevation, angle_of(seat, model, 1))
    return f"{'★' * (model in leaders(unit))}{across:.2f}, {deep:.2f}" + f" ({how})" * bool(how)


def _exact(pages: Pages, plan: Briefing) -> None:
    rows = [(plan.title[:120], "From", "Each model")]
    for drop in plan.drops:
        unit = plan.position.unit(drop.unit)
        tape = taped(plan.position.terrain.table, unit, plan.seat)
        models = " | ".join(_model(plan.seat, unit, *each) for each in tape.models)
        rows.append((f"{drop.number}. {drop.title}", ", ".join(tape.edges), models))
    pages.y += 10
    pages.table((0.26, 0.12, 0.62), rows, 11)
    if credit := plan.position.terrain.source.credit:
        pages.say(Text(f"Layout: {credit}.", 10, ink=FAINT))
