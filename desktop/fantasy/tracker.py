"""The Shoot tab: the phase unit by unit, with rolled or typed dice."""

from collections.abc import Callable

from PySide6.QtCore import QSignalBlocker, Qt
from PySide6.QtGui import QColor, QHideEvent, QShowEvent
from PySide6.QtWidgets import QListWidget, QListWidgetItem, QPushButton, QWidget

from desktop.canvas.point_tool import PointTool
from desktop.canvas.view import Canvas
from desktop.fantasy import AT_THE_TABLE
from desktop.fantasy.arcs import Arcs
from desktop.fantasy.order_form import OrderForm
from desktop.shell import theme
from desktop.shell.banner import reporting
from desktop.shell.fields import text_box, tipped
from desktop.shell.input_guard import KEEPS_KEYBOARD
from desktop.shell.layout import column, row, stack
from desktop.shell.session import Session
from desktop.shell.widgets import button, label, soon
from rules.core.stored import InputError
from rules.fantasy import phase
from rules.fantasy.dice import Answer, Call, Roller, Unanswered, how_to_type, typed_answer
from rules.fantasy.position import GUESSED, Kind, Position, Unit
from rules.record.node import Action, Roll

_HINTS = {
    "move": "Move units freely: drag to move, Q and E to turn, right-drag to re-form.",
    "guess": "Aim each machine and guess its range. Measuring is off until you lock the guesses.",
    "shoot": "",
}


class ShootingPanel(QWidget):
    def __init__(self, session: Session[Position], canvas: Canvas, arcs: Arcs) -> None:
        super().__init__()
        self._canvas, self._session = canvas, session
        self._arcs = arcs
        self._listed: list[tuple[Unit, Kind]] = []
        self._answers: list[Answer] = []
        self._call: Call | None = None
        self._stage = ""
        self._stepped = False
        """The last change came from here, so the keyboard may move on to the next guess."""
        self._build()
        self.units.currentRowChanged.connect(self._pick)
        self.form.changed.connect(self._draw_order)
        self.typed.setProperty(KEEPS_KEYBOARD, True)
        self.typed.returnPressed.connect(self._enter)
        self.form.guess.lineEdit().returnPressed.connect(self._enter_guess)
        session.changed.connect(self._drop_dice)
        session.changed.connect(self._hold)
        session.changed.connect(soon(self, self.refresh, 0))
        session.selection_changed.connect(self._follow_selection)

    def _build(self) -> None:
        self.title, self.hint, self.last = label(style="font-weight: 600"), label(role="muted"), label()
        self.units = tipped(QListWidget(), "The units that have something to shoot")
        self.units.setWordWrap(True)
        self.units.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.form = OrderForm(self._session, self._canvas)
        self.declare = button("Declare", "Note this aim and guess", self._declare, primary=True)
        roll = button(
            "Roll", "Let Warboard roll the whole shot", lambda: self._resolve(roll=True), primary=True
        )
        self.fire = row(roll, button("Type the dice", "Enter the dice that you rolled", self._resolve))
        self.prompt, self.typed = label(), text_box("The dice as they fell. Enter goes on")
        enter = button("Enter", "Use what is typed", self._enter, primary=True)
        rest = button("Roll the rest", "Let Warboard finish the shot", self._roll_rest)
        cancel = button("Cancel", "Take the shot back", self.refresh)
        self.dice = column(self.prompt, self.typed, row(enter, rest, cancel))
        self.order = column(self.form, self.declare, self.fire, self.dice)
        self.next = button("", "Go on to the next step", self._go_on)
        self.end = button("End the battle", "Mark the game as finished", lambda: self._play(phase.finish))
        stack(self, self.title, self.hint, self.order, self.units, row(self.next, self.end), self.last)

    def showEvent(self, event: QShowEvent) -> None:
        self.refresh()

    def hideEvent(self, event: QHideEvent) -> None:
        self._drop_dice()
        self._arcs.follow(None)

    def _hold(self) -> None:
        """Until the next refresh, the form is of a position that has gone."""
        self._listed, self._arcs.order, self._arcs.marks = [], None, ()
        if self.form.guess.hasFocus():
            self._canvas.setFocus()
        self.order.setEnabled(False)

    def refresh(self) -> None:
        if not self.isVisible() or not AT_THE_TABLE.holds(self._session):
            return
        self._drop_dice()
        position = self._session.position
        turn, ready = position.turn, phase.ready(position)
        stage = {"move": "moves", "guess": "guesses", "shoot": "shoots"}[turn.stage]
        title = f"Round {turn.round}: {position.name(turn.side)} {stage}" if turn.round else "Setting up"
        self.title.setText("The battle is over" if turn.finished else title)
        idle = ", ".join(unit.title for unit in phase.undeclared(position))
        hint = _HINTS[turn.stage] + f" With no guess, these lose their shots: {idle}." * bool(idle)
        self.hint.setText("Nobody is left to shoot." if turn.stage == "shoot" and not ready else hint)
        self.hint.setVisible(bool(self.hint.text()) and not turn.finished)
        self.next.setText(phase.next_step(position))
        waiting = idle if turn.stage == "guess" else ready or turn.finished
        for each, primary in ((self.next, not waiting), (self.declare, bool(waiting))):
            each.setProperty("primary", primary)
            each.style().polish(each)
        self.end.setVisible(bool(turn.round) and not turn.finished)
        action = self._session.game.nodes[self._session.node].action
        told = (action.text, *map(_told, action.rolls))
        self.last.setText("\n".join(told) if action.kind == "shoot" else "")
        self._list_units(position, ready)
        if idle and self._stepped:
            self.form.guess.setFocus()
            self.form.guess.selectAll()
        self._stepped = False

    def _list_units(self, position: Position, ready: list[tuple[Unit, Kind]]) -> None:
        turn = position.turn
        own = [(unit, kind) for unit in position.on_table(turn.side) for kind in unit.kinds]
        own = [each for each in own if turn.stage != "guess" or each[1] in GUESSED]
        self._listed = ready if turn.stage == "move" or turn.finished else own
        with QSignalBlocker(self.units):
            self.units.clear()
            for unit, kind in self._listed:
                guess = phase.guess_of(position, unit)
                why = phase.barred(position, unit, kind)
                note = why or (f'guessed {guess.range:g}"' if guess else "")
                note = "may stand and shoot" if turn.stage == "move" else note
                item = QListWidgetItem(
                    f"{unit.title}: {note or 'ready, ' + unit.armed(kind)[0][1].name.lower()}", self.units
                )
                if why:
                    item.setFlags(Qt.ItemFlag.NoItemFlags)
                    item.setForeground(QColor(theme.MUTED))
        self.units.setFixedHeight(sum(map(self.units.sizeHintForRow, range(min(7, len(self._listed))))) + 6)
        self.units.setVisible(bool(self._listed))
        waiting = [each for each in ready if turn.stage != "guess" or not phase.guess_of(position, each[0])]
        # The unit in hand stays in hand, unless it is done and another is not.
        held, among = self.form.order, waiting or ready
        same, self._stage = self._stage == turn.stage, turn.stage
        chosen = (
            [each for each in among if same and (each[0].id, each[1]) == (held.unit, held.kind)]
            or [each for each in among if each[0].id == self._session.unit_id]
            or among
        )
        self.order.setVisible(bool(chosen))
        if chosen:
            self.units.setCurrentRow(self._listed.index(chosen[0]))
        else:
            self._arcs.follow(None)

    def _pick(self, index: int) -> None:
        if 0 <= index < len(self._listed):
            self.order.setEnabled(True)
            self._drop_dice()
            self.form.open(self._session.position, *self._listed[index])

    def _follow_selection(self) -> None:
        """Clicking a unit on the table makes it the shooter, or the target."""
        name = self._session.unit_id
        if not name or not self._listed or self.order.isHidden() or self._call:
            return
        if not self.form.choose(name):
            for index, (unit, kind) in enumerate(self._listed):
                if unit.id == name and not phase.barred(self._session.position, unit, kind):
                    self.units.setCurrentRow(index)
                    break

    def _draw_order(self) -> None:
        order = self.form.order
        self._arcs.follow((order.unit, order.target), tuple(self.form.marks()))

    def _play(self, step: Callable[[Position], tuple[Position, Action]]) -> None:
        with reporting(self._canvas.banner.complain, "{}."):
            position, action = step(self._session.position)
            self._canvas.banner.hide()
            self._stepped = True
            self._session.commit(action, position)

    def confirm(self) -> None:
        """Presses the bright button."""
        bright = (each for each in self.findChildren(QPushButton) if each.property("primary"))
        if found := next((each for each in bright if each.isVisible() and each.isEnabled()), None):
            found.click()

    def _go_on(self) -> None:
        """A guess that has been typed is declared before it is locked, and not lost."""
        position, order = self._session.position, self.form.order
        if position.turn.stage == "guess" and self.order.isVisible() and order.range:
            guess = phase.guess_of(position, position.unit(order.unit))
            if guess is None or (guess.range, round(guess.aim, 2)) != (order.range, order.aim):
                self._declare()
                if self._session.position is position or phase.undeclared(self._session.position):
                    return
        self._play(phase.advance)

    def _enter_guess(self) -> None:
        if self.declare.isVisible():
            self._declare()

    def _declare(self) -> None:
        order = self.form.order
        self._play(lambda position: phase.declare(position, order.unit, order.aim, order.range))

    def _resolve(self, *, roll: bool = False) -> None:
        session = self._session
        seed = session.game.dice_seed(session.node) if roll else None
        dice = Roller(session.position.numbers, self._answers, seed, steers=False)
        try:
            self._play(lambda position: phase.shoot(position, self.form.order, dice))
        except Unanswered as waiting:
            self._answers = dice.answers
            self._ask(waiting, roll)

    def _ask(self, waiting: Unanswered, rolling: bool) -> None:
        self._call = call = waiting.call
        self._show_dice()
        self.prompt.setText("\n".join(filter(None, ("; ".join(waiting.told).capitalize(), call.prompt))))
        self.typed.clear()
        self.typed.setPlaceholderText(how_to_type(call, self._session.position.numbers))
        self.typed.setFocus()
        self._arcs.follow((self.form.order.unit, ""), call.marks)
        if call.kind == "steer":

            def steered(at: Answer) -> None:
                self._answers.append(at)
                self._resolve(roll=rolling)

            hint = "Click where to steer, or choose Roll the rest to make for the nearest enemy."
            self.prompt.setText(f"{self.prompt.text()}. {hint}")
            self._canvas.use(PointTool(self._canvas, hint, steered, call.marks[-1].points[0]))

    def _enter(self) -> None:
        if self._call:
            try:
                answer = typed_answer(self._call, self._session.position.numbers, self.typed.text())
            except InputError as error:
                self._canvas.banner.complain(f"{error}.")
                return
            self._put_down_tool()
            self._canvas.banner.hide()
            self._answers.append(answer)
            self._resolve()

    def _roll_rest(self) -> None:
        if self._call and self._call.kind == "steer":
            self._answers.append(self._call.suggested)
        self._resolve(roll=True)

    def _put_down_tool(self) -> None:
        if isinstance(self._canvas.tool, PointTool):
            self._canvas.put_down_tool()

    def _drop_dice(self) -> None:
        self._put_down_tool()
        if self.typed.hasFocus():
            self._canvas.setFocus()
        self._answers, self._call = [], None
        self._show_dice()

    def _show_dice(self) -> None:
        typing, guessing = self._call is not None, not self._session.board.measuring
        self.dice.setVisible(typing)
        self.fire.setVisible(not typing and not guessing)
        self.declare.setVisible(guessing)
        for widget in (self.form, self.units, self.next, self.end):
            widget.setEnabled(not typing)


def _told(roll: Roll) -> str:
    faces = " ".join(map(str, roll.faces)) or roll.why
    return f"{roll.name.capitalize()}{f' {roll.need}+' if roll.need else ''}: {faces}"
