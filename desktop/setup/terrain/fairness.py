"""The terrain editor's fairness report: the two sides' figures, and their evidence on the table."""

from PySide6.QtCore import Qt
from PySide6.QtGui import QPainterPath
from PySide6.QtWidgets import QLabel

from desktop.canvas.sketch import Sketch, inches, region_path
from desktop.canvas.view import Canvas, Overlay
from desktop.setup.terrain.draft import TerrainDraft
from desktop.shell import theme
from desktop.shell.layout import column
from desktop.shell.live_query import LiveQuery
from desktop.shell.widgets import figures_table, label, tip
from desktop.shell.worker import Worker
from rules.core.stored import SIDES
from rules.w40k.analysis.fairness import Fairness, fairness

DELAY_MS = 300
MOST_OBJECTIVES = 6
KEY = (
    f'<span style="color:{theme.GOOD}">■</span> Hidden; brighter for a tank too<br>'
    f'<span style="color:{theme.SIDE["attacker"]}">➜</span>'
    f'<span style="color:{theme.SIDE["defender"]}">➜</span> Fire lanes &nbsp;'
    f'<span style="color:{theme.FAULT}">✕</span> No Knight passes'
)


class FairnessReport(Overlay):
    layer = "ground"

    def __init__(self, draft: TerrainDraft, canvas: Canvas, worker: Worker) -> None:
        super().__init__(canvas)
        self._draft, self.on = draft, True
        self.query = LiveQuery[Fairness](self, worker, delay=DELAY_MS, progress=True)
        self._shades: list[tuple[QPainterPath, str, float]] = []
        self.verdict = label(style="font-weight: 600")
        self.figures = QLabel(textFormat=Qt.TextFormat.RichText, alignment=Qt.AlignmentFlag.AlignTop)
        self.panel = column(label("Fairness", "heading"), self.verdict, self.figures, grow=self.figures)
        self.query.changed.connect(self._show)
        draft.changed.connect(self._ask)
        self._ask()

    def switch(self) -> None:
        self.on = not self.on
        self.panel.setVisible(self.on)
        self._ask()

    def _ask(self) -> None:
        self.query.ask(fairness, self._draft.terrain) if self.on else self.query.drop()

    def _show(self) -> None:
        found, self._shades = self.query.answer, []
        if found:
            hidden = (each for half in found.sides.values() for each in (half.infantry, half.tank))
            self._shades = [(region_path(each.region), theme.GOOD, 0.2) for each in hidden]
            self._shades.append((region_path(found.cramped), theme.FAULT, 0.16))
        mark = "✓" if found and found.even else "▲"
        self.verdict.setText(f"{mark} {found.verdict}" if found else self.query.waiting("Working it out…"))
        self.figures.setText(_figures(found) if found else "")
        # The list above it would jump at each edit.
        self.panel.setMinimumHeight(max(self.panel.minimumHeight(), self.panel.sizeHint().height()))
        self.panel.setToolTip(tip(found.method if found else ""))
        self.update()

    def paint(self, sketch: Sketch) -> None:
        if not (found := self.query.answer):
            return
        for path, ink, alpha in self._shades:
            sketch.draw(path, theme.colour(ink, alpha))
        for side, half in found.sides.items():
            for rank, lane in enumerate(half.lanes):
                sketch.arrow(lane.ends, theme.colour(theme.SIDE[side], 0.5 if rank else 1), 1 if rank else 2)
        for side, half in found.sides.items():
            for lane in half.lanes:
                (x0, y0), (x1, y1) = lane.ends
                at = x0 + (x1 - x0) / 8, y0 + (y1 - y0) / 8
                sketch.tag(at, inches(lane.inches, 0), theme.SIDE[side], pixels=10)
        for gap in dict.fromkeys(gap for half in found.sides.values() for gap in half.tight):
            (x0, y0), (x1, y1) = gap.ends
            sketch.line(gap.ends, theme.FAULT, 2.5)
            sketch.label(((x0 + x1) / 2, (y0 + y1) / 2), f"✕ {inches(gap.width)}", theme.FAULT, pixels=10)


def _figures(found: Fairness) -> str:
    halves = [found.sides[side] for side in SIDES]
    rows = {
        "Infantry hidden": [f"{half.infantry.share:.0%}" for half in halves],
        "Tank hidden": [f"{half.tank.share:.0%}" for half in halves],
        "Longest lane": [inches(half.longest, 0) for half in halves],
    }
    ranked = (sorted(half.objectives.items(), key=lambda each: each[1]) for half in halves)
    for rank, pair in enumerate(list(zip(*ranked, strict=True))[:MOST_OBJECTIVES], 1):
        name = {1: "Objective, 1st", 2: "2nd", 3: "3rd"}.get(rank, f"{rank}th")
        rows[name] = [f"{letter[:3]} {inches(far)}" for letter, far in pair]
    rows["Knight: tight gaps"] = [str(len(half.tight)) for half in halves]
    rows["Cut off from"] = [
        " ".join(each[:3] for each in half.barred[:MOST_OBJECTIVES]) or "none" for half in halves
    ]
    named = [(name.replace(" ", "\xa0"), cells, "") for name, cells in rows.items()]
    table = figures_table([side.capitalize() for side in SIDES], named, "46%")
    small = f'style="color:{theme.MUTED}; font-size:11px"'
    return f"{table}<p {small}>{KEY}<br>From sampled spots. Hover for how.</p>"
