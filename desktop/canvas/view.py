"""The table on screen. It paints the board and its overlays, and passes input to the one active tool."""

from collections.abc import Callable, Collection
from dataclasses import dataclass
from enum import Enum
from functools import partial
from typing import Literal, TypeVar

from PySide6.QtCore import QEvent, QObject, QPointF, QRect, QRectF, Qt, Signal
from PySide6.QtGui import (
    QColor,
    QFocusEvent,
    QKeyEvent,
    QMouseEvent,
    QNativeGestureEvent,
    QPainter,
    QPixmap,
    QResizeEvent,
    QTransform,
    QWheelEvent,
)
from PySide6.QtWidgets import QFrame, QGraphicsScene, QGraphicsView

from desktop.canvas import arrange
from desktop.canvas.fingers import Fingers
from desktop.canvas.labels import LabelRoom
from desktop.canvas.marks import paint_marks
from desktop.canvas.picture import fitted
from desktop.canvas.pieces import paint_name, paint_squads, squad_bounds
from desktop.canvas.signs import Places, paint_badges, paint_letters
from desktop.canvas.sketch import Sketch, base_bounds
from desktop.canvas.terrain import (
    Legend,
    paint_changed_hands,
    paint_objectives,
    paint_terrain,
    terrain_legend,
)
from desktop.shell import theme
from desktop.shell.actions import EVERYWHERE, Entry, Where
from desktop.shell.banner import Banner
from desktop.shell.session import AnySession
from geometry.shapes import Footprint, Point
from rules.core.measuring import piece_at
from rules.core.monograms import monograms
from rules.core.pieces import Board, Mark, Piece, Squad


class Extra(Enum):
    PINS = "the pins"
    DRAWINGS = "the drawings"
    GHOSTS = "the ghosts and trails"
    """They show another moment, which may be another plan."""


class Overlay(QObject):
    """Something drawn on the table. One that is for a single ruleset declares its `session` as such."""

    layer: Literal["ground", "top"] = "top"
    """The ground lies between terrain and models, and is painted again only after `update` or a change of
    view. The top is painted on every frame, so it must be quick."""
    where: Where = EVERYWHERE
    exported = True
    """Whether a picture of the table includes it."""

    def __init__(self, canvas: "Canvas") -> None:
        super().__init__(canvas)
        self.session, self.canvas = canvas.session, canvas

    def paint(self, sketch: Sketch) -> None:
        pass

    def legend(self) -> Legend:
        return []

    def kept_clear(self) -> Collection[Footprint]:
        """What it paints that no label of the frame may cover, such as a handle or a ghost."""
        return ()

    def named(self) -> Collection[str]:
        """The ids of the units that are part of its answer. The canvas names them."""
        return ()

    def leads(self) -> bool:
        """Whether it has an answer on show that the selected unit's sight lines would crowd."""
        return False

    def extra(self) -> Extra | None:
        """What it shows that a picture of the table may leave out."""
        return None

    def pin(self) -> Mark | None:
        """What the pin key would keep of it."""
        return None

    def update(self) -> None:
        self.canvas.redraw(ground=self.layer == "ground")


DRAG_PIXELS = 4


@dataclass(frozen=True)
class Pointer:
    at: Point
    px: float
    """One pixel, in inches."""
    piece: Piece | None
    button: Qt.MouseButton
    """The button that went down or up."""
    held: Qt.MouseButton
    modifiers: Qt.KeyboardModifier

    @property
    def left(self) -> bool:
        return self.button == Qt.MouseButton.LeftButton

    @property
    def right(self) -> bool:
        return self.button == Qt.MouseButton.RightButton

    @property
    def shift(self) -> bool:
        return bool(self.modifiers & Qt.KeyboardModifier.ShiftModifier)

    @property
    def alt(self) -> bool:
        return bool(self.modifiers & Qt.KeyboardModifier.AltModifier)

    @property
    def ctrl(self) -> bool:
        return bool(self.modifiers & Qt.KeyboardModifier.ControlModifier)


class Tool(Overlay):
    """The canvas paints again after every call, and paints the tool last."""

    cursor = Qt.CursorShape.ArrowCursor
    exported = False
    hint = ""

    def entry(self, name: str, text: str, tip: str, key: str, icon: str, order: int) -> Entry:
        """Its place in the Tools menu and on the toolbar."""
        return Entry(f"tool.{name}", text, "Tools", partial(self.canvas.use, self), tip, (key,), icon, order,
                     "tools", where=self.where, checked=lambda: self.canvas.tool is self)  # fmt: skip

    def activate(self) -> None:
        pass

    def deactivate(self) -> None:
        pass

    def press(self, pointer: Pointer) -> None:
        pass

    def double_click(self, pointer: Pointer) -> None:
        self.press(pointer)

    def move(self, pointer: Pointer) -> None:
        pass

    def release(self, pointer: Pointer) -> None:
        pass

    def key(self, event: QKeyEvent) -> bool:
        """A key that is no shortcut. Returns whether it was used."""
        return False

    def takes_backspace(self) -> bool:
        """Whether `key` gets Backspace just now, which otherwise deletes."""
        return False

    def cancel(self) -> bool:
        """Puts back any gesture, on Esc or before the position changes. Returns whether there was one."""
        return False

    def nudge(self, dx: float, dy: float) -> None:
        arrange.nudge(self.session, dx, dy)

    def rotate(self, degrees: float) -> None:
        arrange.rotate(self.session, degrees)

    def climb(self, floors: int) -> None:
        if not arrange.climb(self.session, floors):
            self.canvas.banner.tell(
                "There is no floor above this model." if floors > 0 else "It is on the ground."
            )


Added = TypeVar("Added", bound=Overlay)
PIXELS_PER_INCH = (2.0, 400.0)
MARGIN = 6


class Canvas(QGraphicsView):
    pointed = Signal()
    """`pointer` has changed."""
    hovered = Signal()
    """Another model, or none, is under the pointer."""
    tool_changed = Signal()
    menu_asked = Signal()
    painted = Signal()
    legend_changed = Signal(list)

    def __init__(self, session: AnySession) -> None:
        super().__init__()
        self.session = session
        self.banner = Banner(self, self.models_under)
        self.tool = self.usual_tool = self.select_tool = Tool(self)
        """The tool in hand; the one that Esc goes back to; and the usual one, unless Play needs its own."""
        self.overlays: list[Overlay] = []
        self.pointer: Pointer | None = None
        self.turned = False
        self.level: float | None = None
        """The height of the floor in view, or None for all floors. Models on the others are faded."""
        self._shown: Board | None = None
        self._centre, self._scale, self._fitting = QPointF(), 10.0, True
        self._pan_from: QPointF | None = None
        self._space, self._fingers = False, Fingers()
        self._layers: dict[str, tuple[object, QPixmap]] = {}
        self._ground_version = 0
        self.room = self._still_room = LabelRoom(QRectF())
        """The labels of the last frame, and those of its cached layer."""
        self._badges: Places = {}
        self._legend: Legend | None = None
        self.setScene(QGraphicsScene(self))
        self.setAlignment(Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignTop)
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setAcceptDrops(False)
        self.setAccessibleName("The table")
        self.viewport().setMouseTracking(True)
        self.viewport().setAttribute(Qt.WidgetAttribute.WA_OpaquePaintEvent)
        self.setMinimumSize(320, 240)
        session.shown_changed.connect(self.redraw)
        session.selection_changed.connect(self.redraw)
        session.mode_changed.connect(lambda: self.redraw(ground=True))
        session.opened.connect(self._opened)
        session.interrupted.connect(self._interrupt)
        for signal in (session.mode_changed, session.opened):
            signal.connect(self._check_tool)

    @property
    def board(self) -> Board:
        return self._shown or self.session.board

    @property
    def hovered_piece(self) -> Piece | None:
        return self.pointer.piece if self.pointer else None

    def show_board(self, board: Board | None) -> None:
        """Shows a board that is no position, such as a frame of a replay. None goes back to the game."""
        self._shown = board
        self.redraw()

    def marks(self, without: Collection[Extra] = ()) -> tuple[Mark, ...]:
        node = self.session.game.nodes[self.session.node]
        drawings = () if Extra.DRAWINGS in without else node.marks
        return (*node.action.marks, *drawings, *(() if Extra.PINS in without else self.session.game.pins))

    def active_overlays(self, layer: str | None = None) -> list[Overlay]:
        return [
            o for o in (*self.overlays, self.tool) if layer in (None, o.layer) and o.where.holds(self.session)
        ]

    def legend(self) -> Legend:
        return [item for overlay in self.active_overlays() for item in overlay.legend()]

    def add_overlay(self, overlay: Added) -> Added:
        """Overlays are painted in the order in which they are added."""
        self.overlays.append(overlay)
        return overlay

    def start_with(self, tool: Tool) -> None:
        self.select_tool = self.usual_tool = tool
        self.use(tool)

    def put_down_tool(self) -> None:
        self.use(self.usual_tool)

    def _check_tool(self) -> None:
        if not self.usual_tool.where.holds(self.session):
            self.usual_tool = self.select_tool
        if not self.tool.where.holds(self.session):
            self.put_down_tool()

    def use(self, tool: Tool) -> None:
        if tool is self.tool:
            return
        self.tool.cancel()
        self.tool.deactivate()
        grounded, self.tool = "ground" in (self.tool.layer, tool.layer), tool
        self.viewport().setCursor(tool.cursor)
        tool.activate()
        self.redraw(ground=grounded)
        self.tool_changed.emit()

    def redraw(self, *, ground: bool = False) -> None:
        self._ground_version += ground
        self.viewport().update()

    def _opened(self) -> None:
        self._shown = self.pointer = None
        self.turned = False
        self.fit()
        self.redraw(ground=True)

    def _interrupt(self) -> None:
        self.tool.cancel()
        self.session.preview(None)

    # The view

    def models_under(self, pixels: QRect) -> int:
        under = self.view().inverted()[0].mapRect(QRectF(pixels))
        left, top, right, bottom = under.left(), under.top(), under.right(), under.bottom()
        boxes = (base_bounds(piece.base) for piece in self.session.settled_board.pieces())
        return sum(x0 < right and left < x1 and y0 < bottom and top < y1 for x0, y0, x1, y1 in boxes)

    def view(self) -> QTransform:
        """Takes inches to the viewport's pixels."""
        frame = QRectF(self.viewport().rect())
        if self._fitting:
            room = frame.adjusted(MARGIN, MARGIN, -MARGIN, -MARGIN)
            return fitted(self.board.terrain.table, room, self.turned)
        view = QTransform().translate(frame.center().x(), frame.center().y()).scale(self._scale, self._scale)
        return view.rotate(180 if self.turned else 0).translate(-self._centre.x(), -self._centre.y())

    def table_point(self, pixel: QPointF) -> Point:
        point = self.view().inverted()[0].map(pixel)
        return point.x(), point.y()

    def fit(self) -> None:
        self._fitting = True
        self.redraw()

    def turn_round(self) -> None:
        self.turned = not self.turned
        self.redraw()

    def zoom(self, factor: float, about: QPointF | None = None) -> None:
        about = QRectF(self.viewport().rect()).center() if about is None else about
        held = QPointF(*self.table_point(about))
        self._leave_fit()
        self._scale = min(max(self._scale * factor, PIXELS_PER_INCH[0]), PIXELS_PER_INCH[1])
        self.pan(about - self.view().map(held))

    def pan(self, pixels: QPointF) -> None:
        self._leave_fit()
        centre = self._centre - pixels / (-self._scale if self.turned else self._scale)
        width, depth = self.board.terrain.table
        self._centre = QPointF(min(max(centre.x(), -10), width + 10), min(max(centre.y(), -10), depth + 10))
        self.redraw()

    def _leave_fit(self) -> None:
        if self._fitting:
            self._centre = QPointF(*self.table_point(QRectF(self.viewport().rect()).center()))
            self._scale, self._fitting = abs(self.view().m11()), False

    def resizeEvent(self, event: QResizeEvent) -> None:
        self.setSceneRect(QRectF(self.viewport().rect()))
        super().resizeEvent(event)

    # Painting

    def drawBackground(self, painter: QPainter, rect: QRectF | QRect) -> None:
        board, view = self.board, self.view()
        settled = {squad.id: squad for squad in self.session.settled_board.squads}
        moving = [s for s in board.squads if settled.get(s.id) is not s and settled.get(s.id) != s]
        moving_ids = {squad.id for squad in moving}
        still = [squad for squad in board.squads if squad.id not in moving_ids]
        size = (view, self.viewport().size(), self.devicePixelRatioF())
        ground = (size, board.terrain, board.measuring)
        mat = self._layer("mat", ground, None, lambda s: paint_terrain(s, board.terrain, board.measuring))
        held, letters = self.session.settled_board.control, monograms(board.squads)
        key = (ground, self._ground_version, held, still, letters, self.level)
        painter.drawPixmap(0, 0, self._layer("still", key, mat, lambda s: self._paint_still(s, still)))
        sketch = Sketch(painter, view, QRectF(self.viewport().rect()), live=True)
        self.room = sketch.room = self._still_room.copy()
        paint_changed_hands(
            sketch, board.terrain, {k: v for k, v in board.control.items() if held.get(k) != v}
        )
        drawn = (base for overlay in self.active_overlays() for base in overlay.kept_clear())
        sketch.keep_clear((*(piece.base for squad in moving for piece in squad.pieces), *drawn))
        paint_squads(sketch, moving, letters, self.level, still)
        self._badges = paint_badges(sketch, board, self._badges if moving else None)
        paint_marks(sketch, board, (*board.marks, *self.marks()))
        for overlay in self.active_overlays("top"):
            overlay.paint(sketch)
        self._paint_names(sketch)
        sketch.finish()
        legend = self.legend() or (terrain_legend(board.terrain) if self.session.mode == "plan" else [])
        if legend != self._legend:
            self._legend = legend
            self.legend_changed.emit(legend)
        self.painted.emit()

    def _paint_still(self, sketch: Sketch, squads: list[Squad]) -> None:
        board = self.board
        sketch.keep_clear(piece.base for squad in squads for piece in squad.pieces)
        paint_objectives(sketch, board.terrain, self.session.settled_board.control)
        for overlay in self.active_overlays("ground"):
            overlay.paint(sketch)
        sketch.live = True
        paint_squads(sketch, squads, monograms(board.squads), self.level)
        paint_letters(sketch, board.terrain)
        self._still_room, self._badges = sketch.room, {}

    def _paint_names(self, sketch: Sketch) -> None:
        """A unit in hand is not named: the pointer has other things to say."""
        pointed, wanted = self.hovered_piece, {self.session.unit_id}
        if self.session.previewing and self.pointer and self.pointer.held:
            pointed, wanted = None, set()
        else:
            wanted |= {piece.unit for piece in (pointed, *self.session.selected_pieces) if piece}
        named = wanted | {unit for overlay in self.active_overlays() for unit in overlay.named()}
        for squad in sorted(self.board.squads, key=lambda squad: squad.id not in wanted):
            if squad.pieces and squad.id in named:
                own = next((piece for piece in squad.pieces if pointed and piece.id == pointed.id), None)
                paint_name(sketch, squad, full=squad.id in wanted, pointed=own)

    def _layer(
        self, name: str, key: object, under: QPixmap | None, paint: Callable[[Sketch], None]
    ) -> QPixmap:
        if name not in self._layers or self._layers[name][0] != key:
            if under is None:
                pixmap = QPixmap(self.viewport().size() * self.devicePixelRatioF())
                pixmap.setDevicePixelRatio(self.devicePixelRatioF())
                pixmap.fill(QColor(theme.BACKDROP))
            else:
                pixmap = under.copy()
            with QPainter(pixmap) as painter:
                paint(Sketch(painter, self.view(), QRectF(self.viewport().rect())))
            self._layers[name] = (key, pixmap)
        return self._layers[name][1]

    # Input

    def _point(self, event: QMouseEvent) -> Pointer:
        at, px = self.table_point(event.position()), 1 / abs(self.view().m11())
        before = self.hovered_piece
        round_pointer = QRectF(at[0] - 2 * px, at[1] - 2 * px, 4 * px, 4 * px)
        near = (squad for squad in self.board.squads if squad_bounds(squad.pieces).intersects(round_pointer))
        shown = [piece for squad in near for piece in squad.pieces if self.level in (None, piece.elevation)]
        piece = piece_at(shown, at, 2 * px)
        self.pointer = Pointer(at, px, piece, event.button(), event.buttons(), event.modifiers())
        self.pointed.emit()
        if (before and before.id) != (piece and piece.id):
            self.hovered.emit()
        return self.pointer

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self.setFocus()
        if event.button() == Qt.MouseButton.MiddleButton or self._space:
            self._pan_from = event.position()
        else:
            self.tool.press(self._point(event))
            self.redraw()

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        if event.button() == Qt.MouseButton.LeftButton and not self._space:
            self.tool.double_click(self._point(event))
            self.redraw()
        else:
            self.mousePressEvent(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self._pan_from is not None:
            self.pan(event.position() - self._pan_from)
            self._pan_from = event.position()
        else:
            self.tool.move(self._point(event))
            self.redraw()

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        if self._pan_from is not None:
            self._pan_from = None
        else:
            self.tool.release(self._point(event))
            self.redraw()

    def wheelEvent(self, event: QWheelEvent) -> None:
        """A wheel zooms, and two fingers pan. Windows reports a pinch as Ctrl with the wheel."""
        if event.modifiers() & Qt.KeyboardModifier.ControlModifier or not self._fingers.made(event):
            self.zoom(1.0015 ** event.angleDelta().y(), event.position())
        else:
            self.pan(QPointF(event.pixelDelta()) or QPointF(event.angleDelta()) / 2)

    def event(self, event: QEvent) -> bool:
        asked = event.type() == QEvent.Type.ShortcutOverride and isinstance(event, QKeyEvent) and event.key()
        if asked == Qt.Key.Key_Backspace and self.tool.takes_backspace():
            event.accept()
            return True
        return super().event(event)

    def viewportEvent(self, event: QEvent) -> bool:
        if isinstance(event, QNativeGestureEvent):
            if event.gestureType() == Qt.NativeGestureType.ZoomNativeGesture:
                self.zoom(1 + event.value(), event.position())
            return True
        if event.type() == QEvent.Type.Leave and self.pointer:
            self.pointer = None
            self.pointed.emit()
            self.hovered.emit()
            self.redraw()
        return super().viewportEvent(event)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_Space:
            self._hold_space(True)
        elif self.tool.key(event):
            self.redraw()
        else:
            event.ignore()

    def keyReleaseEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_Space and not event.isAutoRepeat():
            self._hold_space(False)

    def focusOutEvent(self, event: QFocusEvent) -> None:
        self._hold_space(False)
        super().focusOutEvent(event)

    def _hold_space(self, held: bool) -> None:
        self._space = held
        self.viewport().setCursor(Qt.CursorShape.OpenHandCursor if held else self.tool.cursor)
