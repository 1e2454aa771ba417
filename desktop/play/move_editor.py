"""The tracker's controls for a pending move: what the draft breaks, and confirming or overriding it."""

from functools import cache, partial

from desktop.canvas.view import Canvas
from desktop.play.choices import Choices, Line, Row
from desktop.play.desk import Desk
from desktop.play.move_tool import MoveTool
from desktop.shell import theme
from desktop.shell.widgets import linked
from desktop.shell.worker import Worker
from rules.w40k.engine.decisions import Decision
from rules.w40k.engine.moving import along
from rules.w40k.rulings.moves.check import cautions
from rules.w40k.rulings.moves.spec import furthest


class MoveEditor(Choices):
    def __init__(self, tool: MoveTool) -> None:
        super().__init__(tool.session)
        self._tool = tool
        tool.changed.connect(self._follow)

    def pose(self, decision: Decision) -> "MoveEditor":
        self._draft, self._decision = self._tool.take_up(decision), decision
        self._suggestible = decision.default.key == "move"
        self.refresh()
        return self

    def _follow(self) -> None:
        if self._tool.draft is self._draft:
            self.refresh()

    def refresh(self) -> None:
        tool, draft = self._tool, self._draft
        begun = bool(draft.paths)
        lines: list[Line] = []
        if begun and tool.violations:
            tooltip = "Make the move although it breaks a rule"
            lines.append(Row("Override", tooltip, partial(self._make, True), "barred"))
        elif begun:
            gone = "" if draft.move.sets_up else f'{furthest(draft.unit, draft.move, draft.paths):.1f}"'
            tooltip = "The move is legal. Make it as it is shown (Enter)"
            lines.append(Row("Confirm", tooltip, self._make, "next", gone))
        elif self._suggestible:
            text = "Propose a place" if draft.move.sets_up else "Propose a move"
            lines.append(Row(text, "Show a legal move to adjust (Enter)", self.confirm, "next"))
        if told := self._verdict():
            lines.append(f'<span style="font-size:13px">{"<br>".join(told)}</span>')
        if begun and self._suggestible:
            lines.append(Row("Propose again", "Go back to the proposed move", tool.suggest))
        if begun:
            lines.append(Row("Start again", "Put every model back (Esc)", tool.restart))
        for option in self._decision.options:
            if option.choice.key != "move":
                tooltip = "\n".join([option.label, *map(str, option.violations)])
                lines.append(Row(option.label, tooltip, partial(tool.desk.choose, option.choice)))
        self.put([*lines, linked(tool.hint)])

    def _verdict(self) -> list[str]:
        tool, draft = self._tool, self._draft
        lines = [linked(f"▲ {tool.notice}", theme.WARNING)] * bool(tool.notice)
        for violation in tool.violations:
            by = f', by {violation.over:.2f}"' if violation.over >= 0.005 else ""
            lines.append(linked(f"✕ {violation.text}{by} ({violation.rule})", theme.FAULT))
        if draft.paths and not tool.violations:
            warnings = cautions(draft.position, draft.unit, draft.move, draft.paths)
            lines += (linked(f"▲ {each}", theme.WARNING) for each in warnings)
        elif not draft.paths and not self._suggestible:
            lines.append(linked("Drag the unit on the table.", theme.TEXT))
        return lines

    def _make(self, override: bool = False) -> None:
        if self._tool.placing:
            self._tool.once_placed(self._make)
        else:
            self._tool.desk.choose(along(self._draft.paths), override=override)

    def confirm(self) -> None:
        """Enter: proposes a move if there is none on show, and then makes it."""
        if self._draft.paths or self._tool.placing:
            self._make()
        elif self._suggestible and self._decision.default.paths:
            self._tool.suggest()
        elif self._suggestible:
            self._tool.desk.choose(self._decision.default)
        else:
            warning = f"{self._draft.unit.title} has not moved. Press Enter again to give up its move."
            self._tool.desk.choose_if_sure(self._decision.default, warning)


def add_moving(canvas: Canvas, worker: Worker, desk: Desk) -> None:
    tool = MoveTool(canvas, worker, desk)
    canvas.add_overlay(tool.shading)
    editor = cache(lambda: MoveEditor(tool))
    desk.editors.append(lambda decision: editor().pose(decision) if decision.move else None)
