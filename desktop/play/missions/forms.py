"""The missions' small forms: a card's question, an award and the two dispositions."""

import random
from collections.abc import Callable, Mapping

from msgspec.structs import replace
from PySide6.QtCore import QTimer, Signal
from PySide6.QtGui import QHideEvent, QShowEvent
from PySide6.QtWidgets import QPushButton, QScrollArea, QWidget

from desktop.play.desk import Answering, Desk
from desktop.play.missions.regions import ChosenPlaces
from desktop.shell.fields import combo, fill, number_box, tick_box
from desktop.shell.layout import DIALOG_MARGIN, Dialog, clear, form_of, row, stack
from desktop.shell.session import Session
from desktop.shell.widgets import button, label
from rules.core.stored import SIDES, Side
from rules.w40k.engine.decisions import Choice
from rules.w40k.engine.missions.awards import MOST_VP
from rules.w40k.engine.missions.questions import Question
from rules.w40k.rulings.regions import places
from rules.w40k.state.position import Position
from rules.w40k.state.turn import ROUNDS


class AskForm(Answering):
    """What the cards are waiting for."""

    changed = Signal()

    def __init__(self, answer: Callable[[tuple[str, ...]], object]) -> None:
        super().__init__()
        self._answer = answer
        self._ask: Question | None = None
        self.chosen: Callable[[], tuple[str, ...]] = tuple
        self._layout = stack(self)

    def put(self, ask: Question | None, names: Mapping[Side, str]) -> None:
        self.setVisible(ask is not None)
        if ask == self._ask:
            return
        self._ask, self.chosen = ask, tuple
        if ask is None:
            return
        clear(self._layout)
        self._layout.addWidget(label(f"{names[ask.side]}: {ask.text}"))
        self.pose(ask)

    def confirm(self) -> None:
        self._answer(self.chosen())

    def pose(self, ask: Question) -> None:
        self.chosen = self._one_of(ask) if ask.most == 1 else self._some_of(ask)
        buttons = [button("Confirm", "Record this answer", self.confirm, primary=True)]
        if ask.chance:
            draw = lambda: self._answer((random.choice(list(ask.options)),))  # noqa: E731
            buttons.append(button("Draw at random", "Let Warboard draw the card", draw))
        self._layout.addWidget(row(*buttons))

    def _one_of(self, ask: Question) -> Callable[[], tuple[str, ...]]:
        box = combo(ask.text)
        fill(box, ask.options if ask.least else {"": "None", **ask.options}, "".join(ask.suggested))
        box.currentIndexChanged.connect(self.changed)
        self._layout.addWidget(box)
        return lambda: (box.currentData(),) if box.currentData() else ()

    def _some_of(self, ask: Question) -> Callable[[], tuple[str, ...]]:
        boxes = {key: tick_box(text, ask.text, key in ask.suggested) for key, text in ask.options.items()}
        for box in boxes.values():
            box.toggled.connect(self.changed)
            self._layout.addWidget(box)
        return lambda: tuple(name for name, box in boxes.items() if box.isChecked())


class AskDialog(Dialog):
    """What the cards need to know before a recorded game goes on."""

    def __init__(
        self,
        parent: QWidget,
        ask: Question,
        names: Mapping[Side, str],
        answered: Callable[[tuple[str, ...] | None], None],
    ) -> None:
        super().__init__(parent, "Scoring the missions")

        def answer(chosen: tuple[str, ...] | None) -> None:
            if chosen is None or ask.takes(chosen):
                self.accept()
                answered(chosen)
            else:
                wanted = ask.least if ask.least == ask.most else f"from {ask.least} to {ask.most}"
                problem.setText(f"Choose {wanted}, not {len(chosen)}.")

        self.form, problem = AskForm(answer), label(role="error")
        skip = button("I don't remember", "Go on, and leave it to the Mission tab", lambda: answer(None))
        cancel = button("Cancel", "Record nothing", self.reject)
        stack(self, self.form, problem, row(skip, cancel), margin=DIALOG_MARGIN)
        self.form.put(ask, names)
        self.setMinimumWidth(440)
        for confirm in self.form.findChildren(QPushButton)[:1]:
            confirm.setDefault(True)


class AwardForm(QWidget):
    def __init__(self, save: Callable[[], None], remove: Callable[[], None]) -> None:
        super().__init__()
        self.award = ""
        """The id of the award that is being changed, or none for a new one."""
        self.card = combo("What the points are for")
        rounds = {str(number): f"Round {number}" for number in range(1, ROUNDS + 1)}
        self.round = combo("When they were scored", rounds | {"0": "Battle's end"})
        self.points = number_box("The points before any cap", 0, MOST_VP, suffix=" VP")
        self.remove = button("Remove", "Take the award off the sheet", remove)
        layout = stack(self, row(self.card, self.round))
        close = button("Cancel", "Leave the sheet as it is", self.hide)
        layout.addWidget(
            row(self.points, button("Set", "Enter it on the sheet", save, primary=True), self.remove, close)
        )
        self.hide()

    def open(self, award: str, cards: Mapping[str, str], when: int, points: int) -> None:
        self.award = award
        fill(self.card, cards)
        self.round.setCurrentIndex(self.round.findData(str(when)))
        self.points.setValue(points)
        for widget in (self.card, self.round):
            widget.setEnabled(not award)
        self.remove.setVisible(bool(award))
        self.show()
        self.points.setFocus()
        self.points.selectAll()
        QTimer.singleShot(0, self, self._scroll_here)

    def _scroll_here(self) -> None:
        for area in self.window().findChildren(QScrollArea):
            if area.isAncestorOf(self):
                area.ensureWidgetVisible(self)


class DispositionsForm(QWidget):
    def __init__(self, choose: Callable[[tuple[str, ...]], None]) -> None:
        super().__init__()
        self.boxes = [combo(f"The {side}'s force disposition") for side in SIDES]
        self._players = [label() for _ in SIDES]
        layout = form_of(self)
        for player, box in zip(self._players, self.boxes, strict=True):
            layout.addRow(player, box)

        def chosen() -> None:
            self.hide()
            choose(tuple(box.currentData() for box in self.boxes))

        use = button("Use these", "Deal the two primaries of this pairing", chosen, primary=True)
        layout.addRow(row(use, button("Cancel", "Keep the primaries", self.hide)))
        self.hide()

    def open(self, names: Mapping[str, str], position: Position) -> None:
        current = position.missions.dispositions or ("", "")
        for side, player, box, disposition in zip(SIDES, self._players, self.boxes, current, strict=True):
            player.setText(position.name_of(side))
            fill(box, names, disposition)
        self.show()
        self.boxes[0].setFocus()


class ChoiceEditor(AskForm):
    def __init__(self, desk: Desk, overlay: ChosenPlaces, ask: Question) -> None:
        super().__init__(lambda chosen: desk.choose(Choice("chosen", targets=chosen)))
        self.overlay = overlay
        # Enter ends so many steps that it must never throw a card away.
        self.pose(replace(ask, suggested=()) if ask.kind == "discard" else ask)
        self.changed.connect(lambda: self.overlay.outline(self.chosen()))

    def showEvent(self, event: QShowEvent) -> None:
        self.changed.emit()

    def hideEvent(self, event: QHideEvent) -> None:
        self.overlay.outline(())


def editor_for(
    session: Session[Position], desk: Desk, overlay: ChosenPlaces, ask: Question
) -> ChoiceEditor | None:
    known = places(session.board.terrain)
    on_the_table = ask.kind in ("choose", "remove") and all(key in known for key in ask.options)
    return ChoiceEditor(desk, overlay, ask) if ask.most > 1 or on_the_table else None
