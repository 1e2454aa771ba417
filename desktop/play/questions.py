"""The widgets that answer what is pending: dice, or how the battle starts."""

import re
from collections.abc import Callable
from functools import partial

from PySide6.QtWidgets import QLineEdit

from desktop.play.desk import Answering, Desk
from desktop.shell.banner import reporting
from desktop.shell.fields import combo, tick_box
from desktop.shell.input_guard import KEEPS_KEYBOARD
from desktop.shell.layout import form_of, row, stack
from desktop.shell.widgets import button, label
from rules.core.stored import SIDES, InputError
from rules.w40k.engine.decisions import Choice, DiceToRoll
from rules.w40k.state.turn import ROUNDS, TURN_PHASES


class _Column(Answering):
    def __init__(self) -> None:
        super().__init__()
        self.column = stack(self, spacing=3)


class Onward(_Column):
    """Buttons that answer no decision. Enter takes the first."""

    def __init__(self, *ways: tuple[str, str, Callable[[], object]]) -> None:
        super().__init__()
        self._first = ways[0][2]
        for index, (text, tooltip, run) in enumerate(ways):
            self.column.addWidget(button(text, tooltip, run, primary=not index))

    def confirm(self) -> None:
        self._first()


def typed_faces(text: str, sides: int) -> tuple[int, ...]:
    """Dice as people type them: "1 2 6", "1,2,6", "126", or "3x6" for three sixes."""
    faces: list[int] = []
    for word in re.sub(r"\s*[x×*]\s*", "x", text.lower()).replace(",", " ").replace(";", " ").split():
        if several := re.fullmatch(r"([0-9]{1,3})x([0-9]{1,2})", word):
            faces += [int(several[2])] * int(several[1])
        elif re.fullmatch(r"[0-9]{1,999}", word):
            faces += map(int, word) if sides < 10 else [int(word)]
        else:
            raise InputError(
                f'"{word[:20]}" is not a die. Type the faces, such as 1 4 6, or 3x6 for three sixes'
            )
    return tuple(faces)


class DiceEntry(_Column):
    def __init__(self, desk: Desk, dice: DiceToRoll) -> None:
        super().__init__()
        self._desk, self._dice = desk, dice
        self.entry, self._problem = QLineEdit(), label(role="error")
        self.entry.setPlaceholderText(
            f"Type {dice.count} {'face' if dice.count == 1 else 'faces'}, then Enter"
        )
        self.entry.setToolTip("The dice from a real table: 1 4 6, or 146, or 3x6 for three sixes")
        self.entry.setProperty(KEEPS_KEYBOARD, True)
        self.entry.returnPressed.connect(self.confirm)
        if dice.among:
            self.column.addWidget(button("Draw", "Draw at random (Enter)", desk.roll, primary=True))
            for face, name in enumerate(dice.among, 1) if dice.count == 1 else ():
                drawn = partial(desk.choose, Choice(faces=(face,)))
                self.column.addWidget(button(name, "This is the one that was drawn at the table", drawn))
        else:
            self.column.addWidget(
                row(self.entry, button("Roll", "Roll from the seed", desk.roll, primary=True))
            )
            self.column.addWidget(self._problem)
            self.setFocusProxy(self.entry)

    def confirm(self) -> None:
        with reporting(self._problem.setText):
            faces = typed_faces(self.entry.text(), self._dice.sides)
            if faces:
                self._desk.choose(Choice(faces=faces))
            else:
                self._desk.roll()


class Start(_Column):
    def __init__(
        self, desk: Desk, deploy_then: Callable[[Callable[[], object]], None], earlier: "Start | None"
    ) -> None:
        """It keeps what was filled in on the `earlier` form, if only the table has changed since."""
        super().__init__()
        session = desk.session
        self._desk, self._deploy_then, self.turn = desk, deploy_then, session.position.turn
        turn, sides = self.turn, {side: session.board.names[side] for side in SIDES}
        rounds = {0: "Before the battle"} | {n: f"Round {n}" for n in range(1, ROUNDS + 1)}
        phases = {phase: phase.capitalize() for phase in TURN_PHASES[:-1]}
        self.round = combo("Where play starts", rounds, turn.round)
        first = turn.first if turn.round else None
        self.first = combo("Who has the first turn of each round", {None: "Roll off"} | sides, first)
        self.side = combo("Whose turn it is", sides, turn.side)
        self.phase = combo("The phase to start in", phases, turn.phase)
        tooltip = "Take the armies off the table, declare reserves, and deploy in turn"
        self.deploy = tick_box("Deploy afresh, unit by unit", tooltip)
        self._boxes = {"Start": self.round, "First": self.first, "Turn": self.side, "Phase": self.phase}
        self._form = form_of(None, *self._boxes.items(), self.deploy)
        self.column.addLayout(self._form)
        self.column.addSpacing(4)
        text = "Resume the battle" if turn.round else "Start the battle"
        self.column.addWidget(
            button(text, "Let the rules engine run the game (Enter)", self.confirm, primary=True)
        )
        if earlier and earlier.turn == turn:
            for name, box in self._boxes.items():
                box.setCurrentIndex(earlier._boxes[name].currentIndex())
            self.deploy.setChecked(earlier.deploy.isChecked())
        self.round.currentIndexChanged.connect(self._show_fields)
        self._show_fields()

    def _show_fields(self) -> None:
        begun = bool(self.round.currentData())
        for field, shown in ((self.side, begun), (self.phase, begun), (self.deploy, not begun)):
            self._form.setRowVisible(field, shown)

    def confirm(self) -> None:
        number, first, side, phase = (box.currentData() for box in self._boxes.values())
        turn = self.turn
        if not number and self.deploy.isChecked():
            self._desk.begin(round=0, first=first, deploy=True)
        elif not number:
            self._deploy_then(partial(self._desk.begin, round=0, first=first))
        elif (number, first, side, phase) == (turn.round, turn.first, turn.side, turn.phase):
            self._desk.begin()
        else:
            self._deploy_then(partial(self._desk.begin, round=number, first=first, side=side, phase=phase))
