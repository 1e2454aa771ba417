"""The table on screen. It paints the board and its overlays, and passes input to the one active tool."""

from collections.abc import Collection
from enum import Enum
from functools import partial
from typing import Literal, TypeVar

from PySide6.QtCore import QEvent, QObject, QPointF, QRect, QRectF, Qt, Signal
from PySide6.QtGui import (
    QFocusEvent,
    QKeyEvent,
    QMouseEvent,
    QPainter,
)

from desktop.canvas import arrange
from desktop.canvas.layers import Layers
from desktop.canvas.marks import paint_marks
from desktop.canvas.pieces import paint_name, squad_bounds
from desktop.canvas.pointer import Pointer
from desktop.canvas.sketch import Sketch, base_bounds
from desktop.canvas.terrain import (
    Legend,
    terrain_legend,
)
from desktop.canvas.viewpoint import Viewpoint
from desktop.shell.actions import EVERYWHERE, Entry, Where
from desktop.shell.banner import Banner
from desktop.shell.session import AnySession
from geometry.shapes import Footprint
from rules.core.measuring import piece_at
from rules.core.pieces import Board, Mark, Piece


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


class Canvas(Viewpoint):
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
        self.level: float | None = None
        """The height of the floor in view, or None for all floors. Models on the others are faded."""
        self._shown: Board | None = None
        self._pan_from: QPointF | None = None
        self._space = False
        self.layers = Layers(self.viewport())
        self._legend: Legend | None = None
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
    def table(self) -> tuple[float, float]:
        return self.board.terrain.table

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
        self.layers.ground_version += ground
        self.viewport().update()

    def _opened(self) -> None:
        self._shown = self.pointer = None
        self.turned = False
        self.fit()
        self.redraw(ground=True)

    def _interrupt(self) -> None:
        self.tool.cancel()
        self.session.preview(None)

    def models_under(self, pixels: QRect) -> int:
        under = self.view().inverted()[0].mapRect(QRectF(pixels))
        left, top, right, bottom = under.left(), under.top(), under.right(), under.bottom()
        boxes = (base_bounds(piece.base) for piece in self.session.settled_board.pieces())
        return sum(x0 < right and left < x1 and y0 < bottom and top < y1 for x0, y0, x1, y1 in boxes)

    # Painting

    def drawBackground(self, painter: QPainter, rect: QRectF | QRect) -> None:
        board, settled = self.board, self.session.settled_board
        ground = [overlay.paint for overlay in self.active_overlays("ground")]
        drawn = [base for overlay in self.active_overlays() for base in overlay.kept_clear()]
        sketch = self.layers.paint(painter, self.view(), board, settled, self.level, ground, drawn)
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

    def event(self, event: QEvent) -> bool:
        asked = event.type() == QEvent.Type.ShortcutOverride and isinstance(event, QKeyEvent) and event.key()
        if asked == Qt.Key.Key_Backspace and self.tool.takes_backspace():
            event.accept()
            return True
        return super().event(event)

    def viewportEvent(self, event: QEvent) -> bool:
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
