"""The Coach tab: one sentence on where the game was lost, the mistakes, and then the folded figures."""

from collections.abc import Callable

from PySide6.QtCore import QSettings
from PySide6.QtGui import QHideEvent, QShowEvent
from PySide6.QtWidgets import QProgressBar, QWidget

from desktop.review.coach.chances import ChanceChart
from desktop.review.coach.coach import Coach
from desktop.review.coach.figures import Figures, moment_markup
from desktop.review.coach.mistakes import SMALL, MistakeCard, SideMistakes
from desktop.shell import theme
from desktop.shell.inspector import Fold
from desktop.shell.layout import clear, column, row, stack
from desktop.shell.names import shortener
from desktop.shell.widgets import LinkLabel, button, label, linked, show_progress
from desktop.shell.worker import Worker
from rules.record.story.log import board_at
from rules.w40k.analysis.review.summary import LEADING, Summary, result

NO_BATTLE = "Play a battle, or record a real one, and the coach will say where it was lost."


class CoachPanel(QWidget):
    def __init__(
        self, coach: Coach, worker: Worker, settings: QSettings, export: Callable[[], object]
    ) -> None:
        super().__init__()
        self._coach, self._session, self._settings = coach, coach.session, settings
        self._shown: Summary | None = None
        self._sides: list[SideMistakes] = []
        self.result = label(role="muted", style=SMALL)
        self.headline = label(style="font-size:18px; font-weight:600")
        self.because = LinkLabel(self._go)
        self._bar = QProgressBar(maximum=100)
        cancel = button("Cancel", "Stop reviewing this line", coach.query.cancel)
        self._working = row(self._bar, cancel, grow=self._bar)
        self._again = button("Review the game", "Judge this line's decisions", coach.try_again, primary=True)
        self.chart = ChanceChart()
        self.chart.chosen.connect(self._session.go_to)
        self._mistakes = stack(mistakes := QWidget(), spacing=10)
        self.missed, self._unjudged = LinkLabel(self._go), label(style=SMALL)
        self._missed_fold, self._unjudged_fold = Fold("Missed VP", settings), Fold("Not judged", settings)
        self._missed_fold.body.addWidget(self.missed)
        self._unjudged_fold.body.addWidget(self._unjudged)
        self.figures = Figures(coach, worker, settings)
        self._export = button("Export the debrief…", "All this on one page, as a PDF", export)
        stack(
            self,
            column(self.result, self.headline, self.because, spacing=2),
            self._working,
            self._again,
            self.chart,
            mistakes,
            column(self._missed_fold, self.figures, self._unjudged_fold, spacing=0),
            self._export,
            spacing=8,
        )
        coach.changed.connect(self._show)
        coach.pointed.connect(self._reveal)
        self._session.changed.connect(self._follow_cursor)
        worker.changed.connect(self._show_progress)

    @property
    def cards(self) -> list[MistakeCard]:
        return [card for side in self._sides for card in side.cards]

    def showEvent(self, event: QShowEvent) -> None:
        self._coach.want(True)
        self._show()

    def hideEvent(self, event: QHideEvent) -> None:
        self._coach.want(False)

    def _go(self, link: str) -> None:
        if int(link) in self._session.game.nodes:
            self._session.go_to(int(link))

    def _show_progress(self) -> None:
        show_progress(self._bar, self._coach.query.fraction or 0)

    def _show(self) -> None:
        if not self.isVisible():
            return
        coach, found = self._coach, self._coach.found
        board = board_at(self._session.game, self._session.line()[-1])
        self.result.setText(result(board))
        if found:
            self.headline.setText(found.headline)
            link = f' <a href="{found.node}">Go there</a>' * (found.node is not None)
            self.because.setText(f'<span style="{SMALL}">{linked(found.because)}{link}</span>')
        elif coach.query.problem:
            self.headline.setText("The game has not been reviewed.")
            self.because.say(coach.query.problem, theme.MUTED)
        else:
            self.headline.setText("Going through the game…" if coach.about else "There is no battle yet.")
            self.because.say("" if coach.about else NO_BATTLE, theme.MUTED)
        for widget, shown in (
            (self.result, coach.about),
            (self.because, found.because if found else self.because.text() and not coach.query.busy),
            (self._working, coach.query.busy),
            (self._again, coach.query.problem),
            (self.figures, coach.about),
            (self._missed_fold, found and any(side.missed for side in found.sides)),
            (self._unjudged_fold, found and found.unjudged),
            (self._export, found and board.status.round),
        ):
            widget.setVisible(bool(shown))
        if found is not self._shown:
            self._fill(found, shortener(squad.name for squad in board.squads))
        self._follow_cursor()

    def _fill(self, found: Summary | None, brief: Callable[[str], str]) -> None:
        self._shown, sides = found, found.sides if found else ()
        clear(self._mistakes)
        self._sides = [SideMistakes(self._coach, self._settings, side, brief) for side in sides]
        for each in self._sides:
            self._mistakes.addWidget(each)
            each.show()
        self.missed.setText(
            "".join(
                moment_markup(
                    each.missed.node, side.side, f"{each.missed.vp} VP", each.when, brief(each.text)
                )
                for side in sides
                for each in side.missed
            )
        )
        self._missed_fold.heading.summarise(" · ".join(f"{s.name} {s.missed_vp}" for s in sides if s.missed))
        self._unjudged.setText("\n".join(found.unjudged if found else ()))

    def _follow_cursor(self) -> None:
        if not self.isVisible():
            return
        found, now, on_show = self._coach.found, None, self._coach.on_show
        if found:
            past = set(self._session.game.ancestors(self._session.node)) - {self._session.node}
            now = next(
                (index for index, each in enumerate(found.swings) if each.swing.node not in past), None
            )
        self.chart.show_swings(found, now)
        for card in self.cards:
            card.show_chosen(card.mistake is on_show)

    def _reveal(self) -> None:
        """A mistake may have been chosen on the timeline."""
        self._follow_cursor()
        for side in self._sides:
            for index, card in enumerate(side.cards):
                if card.mistake is self._coach.on_show:
                    side.rest.heading.setChecked(side.rest.heading.isChecked() or index >= LEADING)
