"""The set-up sheet: a map and tape measurements, in little ink, for putting a plan on a real table."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from PySide6.QtCore import QBuffer, QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPdfWriter

from desktop.canvas.picture import fitted
from desktop.canvas.signs import place_sign, sign_text
from desktop.canvas.sketch import Sketch, outline_path, tag_size
from desktop.export.still import a4_writer, print_font
from desktop.shell import theme
from rules.core.landmarks import landmarks
from rules.core.monograms import monograms
from rules.core.stored import SIDES, Side, opponent
from rules.core.terrain import Terrain, table_region, whole_areas
from rules.record.writing import write_atomically
from rules.w40k.analysis.deployment.checklist import Checklist
from rules.w40k.analysis.deployment.pack import Plan
from rules.w40k.analysis.deployment.plans import taped
from rules.w40k.analysis.exposure.threat import flagged
from rules.w40k.ruleset import squad_of
from rules.w40k.state.position import Position
from rules.w40k.state.units import Model, Unit

INK, FAINT, RULE = "#15181d", "#5c6573", "#c9ced6"
SIDE: dict[Side, str] = {"attacker": "#b35600", "defender": "#1666c0"}
AREAS = {"dense": "#dfe4eb", "light": "#f3efd9", "exposed": "#f4f4f4"}
FEATURES = {"dense": "#3b4655", "light": "#b3a35c", "exposed": "#b8b8b8"}
UPSTAIRS = "#b0ffe9c9"
"""Clear enough to show the models underneath."""
DOTS_PER_INCH = 120
MARGIN = 50
LINE = 16
MODELS_ACROSS = 7
AWAY = {"reserves": "In reserves", "undeployed": "Not deployed"}
HOW = (
    "Inches from the two named table edges to the nearest part of each base, numbered as on the map. "
    "A facing of 0° points right and 90° down; ↑ is a floor's height, and those bases are tinted. "
    "A white letter on black is an objective."
)


class _Pages:
    """Writes down the page, and turns over when it is full."""

    def __init__(self, writer: QPdfWriter, painter: QPainter) -> None:
        self._writer, self.painter = writer, painter
        self.room = QRectF(0, 0, writer.width(), writer.height()).adjusted(MARGIN, MARGIN, -MARGIN, -MARGIN)
        self.y = self.room.top()

    def turn(self) -> None:
        if self.y > self.room.top():
            self._writer.newPage()
            self.y = self.room.top()

    def need(self, height: float) -> None:
        if self.y + height > self.room.bottom():
            self.turn()

    def put(
        self, text: str, start: float, end: float, pixels: int = 12, ink: str = INK, bold: bool = False
    ) -> None:
        """On the present line, between these fractions of its width."""
        self.painter.setFont(print_font(pixels, bold=bold))
        self.painter.setPen(QColor(ink))
        width = (end - start) * self.room.width() - 4
        shown = self.painter.fontMetrics().elidedText(
            " ".join(text.split()), Qt.TextElideMode.ElideRight, int(width)
        )
        self.painter.drawText(QPointF(self.room.left() + start * self.room.width(), self.y + pixels), shown)

    def paragraph(self, text: str, pixels: int = 11, ink: str = FAINT, bold: bool = False) -> None:
        self.painter.setFont(print_font(pixels, bold=bold))
        self.painter.setPen(QColor(ink))
        box = self.painter.boundingRect(self.room, Qt.TextFlag.TextWordWrap, text[:2000])
        self.need(box.height())
        self.painter.drawText(
            self.room.translated(0, self.y - self.room.top()), Qt.TextFlag.TextWordWrap, text[:2000]
        )
        self.y += box.height() + 4

    def rule(self) -> None:
        self.painter.fillRect(QRectF(self.room.left(), self.y + 2, self.room.width(), 0.7), QColor(RULE))
        self.y += 5


def save_sheets(path: Path, plans: Sequence[Plan]) -> Path | None:
    """A sheet for each plan. Several get a first page that compares them. Returns as `write_atomically`."""
    buffer = QBuffer()
    writer = a4_writer(buffer, plans[0][0] if len(plans) == 1 else "Event pack", DOTS_PER_INCH)
    with QPainter(writer) as painter:
        pages = _Pages(writer, painter)
        if len(plans) > 1:
            _contents(pages, plans)
        for plan in plans:
            pages.turn()
            _sheet(pages, *plan)
    return write_atomically(path, bytes(buffer.data().data()))


def _contents(pages: _Pages, plans: Sequence[Plan]) -> None:
    _, position, checks = plans[0]
    army = position.player(checks.side).army_title or position.name_of(checks.side)
    pages.paragraph(f"Event pack: {army}", 24, INK, True)
    pages.paragraph("What the enemy could do to each plan if they took the first turn.")
    pages.paragraph(f"{checks.assumed}.")
    rows = [("Plan", "Zones", *(name for name, _ in checks.totals))]
    rows += [
        (title, each.terrain.source.deployment, *(v for _, v in found.totals)) for title, each, found in plans
    ]
    count = len(rows[0]) - 2
    stops = [0, 0.19, *(0.36 + 0.64 * index / count for index in range(count + 1))]
    for index, cells in enumerate(rows):
        pages.need(LINE + 5)
        for at, text in enumerate(cells):
            pages.put(text, stops[at], stops[at + 1], 12 if index else 11, bold=not (index and at))
        pages.y += LINE
        pages.rule()


def _sheet(pages: _Pages, title: str, position: Position, checks: Checklist) -> None:
    side, source = checks.side, position.terrain.source
    pages.paragraph(title[:120], 22, INK, True)
    facts = (
        f"{position.name_of(side)} as the {side}".removeprefix(f"{side.capitalize()} as the "),
        position.player(side).army,
        source.name,
        source.deployment,
    )
    pages.paragraph(" · ".join(fact for fact in facts if fact and fact != title), 13, SIDE[side], True)
    pages.paragraph("If the enemy goes first. " + " · ".join(": ".join(total) for total in checks.totals))
    pages.paragraph(f"{checks.assumed}. {flagged(checks.unsure)}")
    width, depth = position.terrain.table
    frame = QRectF(
        pages.room.left(), pages.y, pages.room.width(), min(640, pages.room.width() * depth / width)
    )
    sketch = Sketch(pages.painter, fitted((width, depth), frame.adjusted(26, 30, -26, -16)), frame)
    _paint_terrain(sketch, position.terrain)
    letters = monograms(map(squad_of, position.units))
    _paint_units(sketch, position, side, letters)
    _paint_letters(sketch, position.terrain)
    sketch.finish()
    pages.y = frame.bottom() + 4
    pages.paragraph(HOW)
    verdicts = {check.unit: checks.summary(check) for check in checks.units}
    for unit in position.on_table(side):
        _unit(pages, position, unit, letters[unit.id], verdicts.get(unit.id, ""))
    pages.rule()
    for unit in position.units:
        if unit.side == side and unit.living and not unit.on_table:
            where = (
                f"Aboard {position.unit(unit.aboard).title}"
                if unit.aboard
                else AWAY.get(unit.place, "Embarked")
            )
            pages.paragraph(f"{where}: {unit.title}", 12, INK)
    pages.paragraph(
        " ".join((*checks.left_out, *source.doubts, f"Layout: {source.credit}." * bool(source.credit))), 10
    )


def _stance(model: Model) -> str:
    turned = {model.footprint.shape.kind, model.outline.shape.kind} != {"round"}
    return f"  {model.facing % 360:.0f}°" * turned + f"  ↑{model.elevation:g}" * bool(model.elevation)


def _unit(pages: _Pages, position: Position, unit: Unit, letter: str, verdict: str) -> None:
    tape = taped(position.terrain.table, unit)
    cells = [f"{across:.2f}, {down:.2f}{_stance(model)}" for model, across, down in tape.models]
    pages.need(5 + LINE * min(6, 2 + (len(cells) - 1) // MODELS_ACROSS))
    pages.rule()
    pages.put(f"{letter} · {unit.title}", 0, 0.44, 13, bold=True)
    pages.put(verdict, 0.44, 1, 11, FAINT)
    for index, cell in enumerate(cells):
        if index % MODELS_ACROSS == 0:
            pages.y += LINE
            pages.need(LINE)
        if not index:
            pages.put(", ".join(tape.edges), 0, 0.1, 11, SIDE[unit.side])
        start = 0.1 + 0.9 * (index % MODELS_ACROSS) / MODELS_ACROSS
        pages.put(str(index + 1) * (len(cells) > 1), start, start + 0.03, 10, SIDE[unit.side], True)
        pages.put(cell, start + 0.018, start + 0.3, 11)
    pages.y += LINE


def _paint_terrain(sketch: Sketch, terrain: Terrain) -> None:
    width, depth = terrain.table
    for inch in range(6, int(max(width, depth)), 6):
        for fits, line, shift in (
            (width, [(inch, 0), (inch, depth)], (0, -8)),
            (depth, [(0, inch), (width, inch)], (-10, 0)),
        ):
            if inch < fits:
                sketch.line(line, "#e6e8ec", 0.6)
                sketch.tag(line[0], str(inch), FAINT, None, shift=shift, pixels=9, bold=False)
    for area in whole_areas(terrain):
        sketch.draw(area.region, AREAS[area.category], "#8d979d", 0.7)
    for side in SIDES:
        if zone := terrain.zones.of(side):
            sketch.draw(outline_path(zone), None, SIDE[side], 1, dashed=True)
    for floor in terrain.floors:
        sketch.draw(outline_path(floor.outline), None, "#8d979d", 0.6)
    for feature in terrain.features:
        sketch.draw(outline_path(feature.outline), FEATURES[feature.category])
    sketch.draw(table_region(terrain), None, INK, 1.2)
    edges = {
        "top": (0.5, 0, 0, -21),
        "bottom": (0.5, 1, 0, 9),
        "left": (0, 0.48, -16, 0),
        "right": (1, 0.48, 18, 0),
    }
    for name, (x, y, dx, dy) in edges.items():
        sketch.tag((x * width, y * depth), name, INK, None, shift=(dx, dy), pixels=11)


def _paint_units(sketch: Sketch, position: Position, side: Side, letters: Mapping[str, str]) -> None:
    sketch.keep_clear(model.footprint for unit in position.on_table() for model in unit.living)
    for unit in position.on_table(opponent(side)):
        for model in unit.living:
            sketch.draw(
                model.footprint, None, theme.colour(SIDE[unit.side], 0.25 if unit.provisional else 0.6), 0.6
            )
    models = [
        (unit, number, model)
        for unit in position.on_table(side)
        for number, model in enumerate(unit.living, 1)
    ]
    for unit, number, model in sorted(models, key=lambda each: each[2].elevation):
        shape, lines = model.footprint.shape, [letters[unit.id], *[str(number)] * (len(unit.living) > 1)]
        pixels = int(min(13, max(5, 0.4 * min(shape.length, shape.width) / sketch.px)))
        sketch.draw(model.footprint, UPSTAIRS if model.elevation else "#ffffff", SIDE[side], 1.2)
        for index, line in enumerate(lines):
            down = pixels * (index - (len(lines) - 1) / 2)
            sketch.tag(model.at, line, INK, None, shift=(0, down), pixels=pixels, bold=not index)


def _paint_letters(sketch: Sketch, terrain: Terrain) -> None:
    """An objective's is white on black."""
    for each in landmarks(terrain):
        if box := place_sign(sketch, terrain, each, tag_size(sign_text(each))):
            sketch.plate(box, INK if each.objective else "#ffffff", 7 if each.objective else 2, FAINT, 0.6)
            sketch.words(box, sign_text(each), "#ffffff" if each.objective else INK, pixels=10)
