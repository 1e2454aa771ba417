"""Who causes a loss, as bars, and apart from that what the enemy could add by spending."""

import html
from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING

from PySide6.QtWidgets import QWidget

from desktop.plan.card.checks import WORST_FEW, Checks, Question
from desktop.plan.card.widgets import Bar, Bars
from desktop.plan.verdicts import figure
from desktop.shell import theme
from desktop.shell.layout import stack
from desktop.shell.live_query import LiveQuery
from desktop.shell.names import short_name
from desktop.shell.widgets import LinkLabel, linked
from desktop.shell.worker import Worker

if TYPE_CHECKING:
    from rules.w40k.analysis.deployment.loss import Loss


def _link(target: str, text: str, ink: str = theme.ACCENT) -> str:
    words = html.escape(text)
    return f'<a href="{html.escape(target)}" style="text-decoration:none; color:{ink}">{words}</a>'


class Causes(QWidget):
    def __init__(self, checks: Checks, worker: Worker) -> None:
        super().__init__()
        self._checks = checks
        self._rules: LiveQuery[dict[str, tuple[str, ...]]] = LiveQuery(self, worker, "Finding the rules")
        self._open: set[str] = set()
        self.bars, self.more = Bars(), LinkLabel(self._follow)
        self.more.setFont(theme.font(12))
        stack(self, self.bars, self.more, spacing=2)
        self.bars.pointed.connect(checks.point_at)
        self._rules.changed.connect(self._write)
        self.clear()

    def clear(self) -> None:
        self._question: Question | None = None
        self._rules.drop()
        self.bars.show_bars(())
        self.hide()

    def show_loss(
        self,
        question: Question,
        unit: str,
        loss: "Loss",
        names: Mapping[str, str],
        spends: Mapping[str, str],
        notes: str,
    ) -> None:
        """With no `unit` it is the army's. `spends` are the optional rules, each with what it adds."""
        self._question, self._unit, self._loss = question, unit, loss
        self._names, self._spends, self._notes = names, spends, notes
        self._write()
        self.show()

    def _follow(self, link: str) -> None:
        kind, _, name = link.partition(":")
        if kind == "spend":
            self._checks.assumed.suppose(name)
        elif kind == "fold":
            self._open ^= {name}
            self._write()
        else:
            self._checks.session.rule_asked.emit(link)

    def _write(self) -> None:
        if self._question is None:
            return
        from rules.w40k.analysis.deployment.report import rules_behind

        causes, names = self._loss.by_enemy(), self._names
        wanted = "how" in self._open and causes
        self._rules.ask(rules_behind, *self._question, self._unit) if wanted else self._rules.drop()
        counts = self._checks.unit_counts if self._unit else self._checks.army_counts
        self.bars.show_bars([
            Bar(enemy, names[enemy], part.points,
                f"{figure(part.points, counts)} {'pts' if counts == 'points' else 'W'}",
                "\n".join(f"{names[enemy]} {each.how}: {names[each.target]}" for each in part.shares))
            for enemy, part in list(causes.items())[: None if "causes" in self._open else WORST_FEW]
        ])  # fmt: skip
        self.more.setText("<br>".join(self._lines(self._question)))

    def _lines(self, question: Question) -> Iterator[str]:
        supposed, more = question[2].threat.spends, len(self._loss.by_enemy()) - WORST_FEW
        spends = dict.fromkeys(supposed, "") | dict(self._spends)
        folds = (
            self._fold("causes", f"{more} more") * (more > 0),
            self._fold("spends", f"If they spend ({len(spends)})") * bool(spends),
            self._fold("how", "Details"),
        )
        yield " &nbsp; ".join(filter(None, folds))
        for spend, adds in spends.items():
            if "spends" in self._open or spend in supposed:
                box = _link(f"spend:{spend}", f"{'☑' if spend in supposed else '☐'} {spend}", theme.TEXT)
                yield f"{box} {linked(adds, theme.MUTED)}"
        if "how" in self._open:
            rules = self._rules.answer or {}
            for each in self._loss.shares:
                target = f": {short_name(self._names[each.target])}" * (not self._unit)
                using = f", with {', '.join(rules[each.enemy])}" if rules.get(each.enemy) else ""
                told = linked(f"{each.how}{target}{using}.", theme.MUTED)
                yield f"{linked(short_name(self._names[each.enemy]))} {told}"
            yield linked(self._notes, theme.MUTED)

    def _fold(self, name: str, text: str) -> str:
        return _link(f"fold:{name}", f"{'▾' if name in self._open else '▸'} {text}".replace(" ", "\xa0"))
