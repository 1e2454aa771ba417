"""The model's-eye inset: what this model sees of that one, floating over a corner of the table."""

from msgspec.structs import replace
from PySide6.QtCore import QPointF, QRectF, QSizeF, Qt
from PySide6.QtGui import QImage, QKeyEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import QWidget

from desktop.canvas.view import Canvas
from desktop.plan.sight.drawing import clear_spot, in_the_way
from desktop.plan.sight.evidence import Look, SightEvidence
from desktop.plan.sight.eye_colours import ColouredView, coloured_view
from desktop.plan.sight.eye_picture import SHARPNESS, eye_image, inks_for, paint_notes
from desktop.plan.sight.heights import Heights
from desktop.plan.sight.placard import MARGIN, SIDE_VIEW, WIDTH, Placard, paint_side_view
from desktop.shell import theme
from desktop.shell.actions import IN_40K, Actions, Entry
from desktop.shell.live_query import LiveQuery
from desktop.shell.session import Session
from desktop.shell.widgets import icon_button, plate, write
from desktop.shell.worker import Worker
from rules.core.evidence import Evidence
from rules.w40k.rulings.ranges import nearest_enemy
from rules.w40k.rulings.sight.exhibit import End, doubt_of
from rules.w40k.state.position import Position
from rules.w40k.state.units import Model, Unit

PICTURE, GAP, BUTTON = 150, 5, 26


class ModelsEye(QWidget):
    def __init__(
        self, session: Session[Position], canvas: Canvas, worker: Worker, table: SightEvidence
    ) -> None:
        super().__init__(canvas)
        self._session, self._canvas, self._table = session, canvas, table
        self.ends: Look | None = None
        self.evidence: Evidence | None = None
        self._pointed_at: Look | None = None
        self._image: QImage | None = None
        self.view = LiveQuery[ColouredView | None](self, worker, delay=20)
        self._doubt = LiveQuery[str](self, worker, delay=60)
        self.heights = Heights(session)
        self.heights.setParent(self)
        self._wide = False
        """In two columns, for where the upright shape would cover the evidence."""
        buttons = (("Close", "close", self.dismiss), ("Swap ends", "swap-horizontal", self.swap))
        for place, (text, icon, run) in enumerate(buttons, 1):
            made = icon_button(text, theme.icon(icon), run)
            made.setParent(self)
            made.setGeometry(WIDTH + 2 * MARGIN - 4 - place * BUTTON, 3, BUTTON, BUTTON - 2)
        self.setAccessibleName("The model's-eye view")
        self.setAttribute(Qt.WidgetAttribute.WA_NoMousePropagation)
        self.hide()
        self.view.changed.connect(self._develop)
        self._doubt.changed.connect(self._lay_out)
        session.opened.connect(self.dismiss)
        session.shown_changed.connect(self._refresh)
        canvas.pointed.connect(self._note_pointer)
        canvas.painted.connect(self._keep_clear, Qt.ConnectionType.QueuedConnection)

    def look(self, observer: Unit | Model, target: Unit | Model) -> None:
        """A model may be a ghost, at a pose that it could move to. Of a unit, the deciding model is shown."""
        position = self._session.position
        self._open((End.of(position, observer), End.of(position, target)))

    def swap(self) -> None:
        if self.ends:
            self._open((self.ends[1], self.ends[0]))

    def dismiss(self) -> None:
        if self.isAncestorOf(self.window().focusWidget() or self._canvas):
            self._canvas.setFocus()
        self.ends = self.evidence = self._table.inset = None
        self.view.drop()
        self._doubt.drop()
        self.hide()
        self._table.update()

    def _note_pointer(self) -> None:
        """A right-click selects the enemy, and its menu takes the pointer off the table."""
        if (pointer := self._canvas.pointer) and (pointer.left or pointer.right):
            self._pointed_at = self._table.hovered() if pointer.right else None

    def toggle(self) -> None:
        """Looks at the enemy under the pointer, or else along the last pin or at the nearest enemy."""
        clicked, self._pointed_at = self._pointed_at, None
        still = clicked and clicked[1].unit == self._session.unit_id
        pointed = self._table.hovered() or (clicked if still else None)
        if self.ends and pointed in (None, self.ends):
            self.dismiss()
        elif look := pointed or next(reversed(self._table.pinned()), None) or self._at_nearest():
            self._open(look)
        else:
            self._canvas.banner.tell("To look from a model's eye: select it, point at an enemy and press I.")

    def _at_nearest(self) -> Look | None:
        position, observer = self._session.position, self._table.selected()
        nearest = observer and nearest_enemy(position, position.unit(observer.unit))
        return (observer, End(nearest[0].id)) if observer and nearest else None

    def _open(self, look: Look) -> None:
        self.ends = look
        self.heights.forget()
        self._refresh()
        if self.ends:
            self._move_clear()
            self.show()

    def _refresh(self) -> None:
        if not self.ends:
            return
        if not (shown := self._table.exhibit(self.ends)):
            self.dismiss()
            return
        position, self.evidence = self._session.shown, shown.evidence
        self.heights.show_for(shown)
        size, inks = (WIDTH * SHARPNESS, PICTURE * SHARPNESS), inks_for(shown.evidence)
        self.view.ask(coloured_view, position, *self.ends, size, inks, about=(shown.seen, inks))
        if self._session.previewing:
            self._doubt.drop()
        else:
            self._doubt.ask(doubt_of, position, *self.ends, self._session.tolerance)
        self._lay_out()

    def _develop(self) -> None:
        view = self.view.answer
        self._image = eye_image(view) if view else None
        self.update()

    def _placard(self, evidence: Evidence) -> Placard:
        ghost = self.ends and (self.ends[0].ghost or self.ends[1].ghost)
        note = "After a move, with no model counted as a screen" if ghost else ""
        return Placard(replace(evidence, doubt=self._doubt.answer or ""), note)

    def _boxes(self, evidence: Evidence, wide: bool) -> tuple[QRectF, QRectF, QRectF]:
        """For the picture, the side view and the fields."""
        words = QRectF(MARGIN, MARGIN, WIDTH, self._placard(evidence).height)

        def under(box: QRectF, height: int) -> QRectF:
            return QRectF(box.left(), box.bottom() + GAP, WIDTH, height)

        picture = QRectF(WIDTH + 2 * MARGIN, MARGIN, WIDTH, PICTURE) if wide else under(words, PICTURE)
        side = under(words if wide else picture, SIDE_VIEW)
        return picture, side, under(picture if wide else side, self.heights.sizeHint().height())

    def _size(self, evidence: Evidence, wide: bool) -> QSizeF:
        picture, side, fields = self._boxes(evidence, wide)
        return QSizeF(picture.right() + MARGIN, max(side.bottom(), fields.bottom()) + MARGIN)

    def _lay_out(self) -> None:
        """Fields under the pointer stay where they are while the words above them change length."""
        if self.evidence:
            fields, size = (
                self._boxes(self.evidence, self._wide)[2].toRect(),
                self._size(self.evidence, self._wide),
            )
            y = self.y() + (self.heights.y() - fields.y()) * self.heights.underMouse()
            self.heights.setGeometry(fields)
            self.resize(size.toSize())
            self.move(self.x(), max(0, min(y, self._canvas.height() - self.height())))
            self._tell_table()
            self.update()

    def _tell_table(self) -> None:
        if self.ends and self._table.inset != (covering := (self.ends, QRectF(self.geometry()))):
            self._table.inset = covering
            self._table.update()

    def _keep_clear(self) -> None:
        if self.evidence and not self.underMouse():
            off_table = not self._canvas.rect().contains(self.geometry())
            if off_table or in_the_way(QRectF(self.geometry()), self._canvas.view(), self.evidence):
                self._move_clear()

    def _move_clear(self) -> None:
        if evidence := self.evidence:
            frame, view, board = QRectF(self._canvas.rect()), self._canvas.view(), self._session.board
            tall, wide = (
                clear_spot(frame, self._size(evidence, w), view, board, evidence) for w in (False, True)
            )
            better = in_the_way(wide, view, evidence) < in_the_way(tall, view, evidence)
            self._wide = frame.contains(wide) and (better or not frame.contains(tall))
            if (box := (wide if self._wide else tall).toRect()) != self.geometry():
                self.setGeometry(box)
                self._lay_out()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        """Enter in a field must not reach the table, where it would confirm a move."""

    def paintEvent(self, event: QPaintEvent) -> None:
        if not (evidence := self.evidence):
            return
        placard = self._placard(evidence)
        box, side, _ = self._boxes(evidence, self._wide)
        with QPainter(self) as painter:
            painter.setRenderHints(
                QPainter.RenderHint.Antialiasing | QPainter.RenderHint.SmoothPixmapTransform
            )
            plate(painter, QRectF(self.rect()).adjusted(0.5, 0.5, -0.5, -0.5), theme.PANEL, 8, theme.MUTED)
            placard.paint(painter, MARGIN, MARGIN, 2 * BUTTON)
            if self._image and self.view.answer:
                painter.drawImage(box, self._image)
                paint_notes(painter, box, self.view.answer, evidence)
            else:
                plate(painter, box, theme.BACKDROP, 5)
                write(painter, box, self.view.waiting("Looking…"), theme.MUTED, Qt.AlignmentFlag.AlignHCenter)
            start, end = (self._canvas.view().map(QPointF(x, y)).x() for x, y, _ in evidence.line)
            paint_side_view(painter, side, evidence, flipped=start > end)


def add_models_eye(
    session: Session[Position], canvas: Canvas, worker: Worker, actions: Actions, table: SightEvidence
) -> ModelsEye:
    inset = ModelsEye(session, canvas, worker, table)
    actions.add(
        Entry("sight.eye", "Model's-Eye View", "View", inset.toggle,
              "Show what the selection sees of the enemy under the pointer, or close that view", ("I",),
              "cube-scan", 19, on_right_click=True, where=IN_40K)
    )  # fmt: skip
    return inset
