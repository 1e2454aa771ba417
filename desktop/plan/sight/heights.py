"""The inset's fields for the heights that a ruling rests on. Each change is one undoable edit."""

from functools import partial

from msgspec.structs import replace
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QGridLayout, QWidget

from desktop.plan.sight.placard import WIDTH
from desktop.shell import theme
from desktop.shell.fields import inch_box
from desktop.shell.names import fitted
from desktop.shell.session import Session
from desktop.shell.widgets import label, tip
from rules.core.landmarks import feature_name
from rules.core.terrain import Feature, Floor
from rules.record.node import Action
from rules.w40k.rulings.sight.exhibit import Exhibit
from rules.w40k.state.heights import carried, with_model_height, with_terrain_height
from rules.w40k.state.position import Position
from rules.w40k.state.units import Model

Thing = Model | Feature | Floor
FIELDS, BOX_PIXELS = 4, 68


def _key(thing: Thing) -> object:
    """What stays the same when its height changes."""
    return thing.id if isinstance(thing, Model) else (type(thing), thing.id, thing.outline)


class Heights(QWidget):
    def __init__(self, session: Session[Position]) -> None:
        super().__init__()
        self._session = session
        self.things: list[Thing] = []
        self._edited: tuple[int, Thing] | None = None
        self.boxes = [inch_box("Its height, as measured", 0.1, 99) for _ in range(FIELDS)]
        self._names = [label() for _ in range(FIELDS)]
        grid = QGridLayout(self)
        grid.setContentsMargins(0, 0, 0, 0)
        grid.setSpacing(4)
        for index, (name, box) in enumerate(zip(self._names, self.boxes, strict=True)):
            name.setFont(theme.font(11))
            name.setFixedWidth(WIDTH // 2 - BOX_PIXELS - 6)
            name.setAlignment(Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
            box.setFixedWidth(BOX_PIXELS)
            box.setKeyboardTracking(False)
            box.valueChanged.connect(partial(self._measure, index))
            grid.addWidget(name, index // 2, index % 2 * 2)
            grid.addWidget(box, index // 2, index % 2 * 2 + 1)

    def forget(self) -> None:
        self._edited = None

    def show_for(self, shown: Exhibit) -> None:
        seen, position = shown.seen, self._session.shown
        things = [seen.observers.models[shown.row], seen.targets.models[shown.column], *shown.things]
        # What was just edited keeps its field, though the ruling may now turn on something else.
        if self._edited and (kept := self._now(self._edited[1])):
            things = [thing for thing in things if _key(thing) != _key(kept)]
            things.insert(self._edited[0], kept)
        self.things = things[:FIELDS]
        for index, (name, box) in enumerate(zip(self._names, self.boxes, strict=True)):
            for widget in (name, box):
                widget.setVisible(index < len(things))
            if index < len(things):
                thing = things[index]
                guess = "height" in thing.estimated if isinstance(thing, Model) else thing.estimated
                text = self._name(position, thing).removeprefix("the ")
                name.setText(fitted(text, name.fontMetrics(), 3 * name.width() // 2))
                box.setAccessibleName(f"Height of {text}")
                box.setToolTip(tip(f"The height of {text}" + ", an estimate: type the real one" * guess))
                box.blockSignals(True)
                box.setPrefix("~" * guess)
                box.setValue(thing.height)
                box.blockSignals(False)

    def _now(self, thing: Thing) -> Thing | None:
        position = self._session.shown
        models = (model for unit in position.units for model in unit.living)
        every: tuple[Thing, ...] = (*models, *position.terrain.features, *position.terrain.floors)
        like = (each for each in every if _key(each) == _key(thing))
        return min(like, key=lambda each: abs(each.height - thing.height), default=None)

    @staticmethod
    def _name(position: Position, thing: Thing) -> str:
        if not isinstance(thing, Model):
            return feature_name(position.terrain, thing)
        return thing.name or next(u.title for u in position.units if any(m.id == thing.id for m in u.models))

    def _measure(self, index: int, inches: float) -> None:
        session, thing = self._session, self.things[index]
        position = session.position
        text = f'The height of {self._name(position, thing)} becomes {inches:g}"'
        action = Action("edit", text, override=session.overriding)
        self._edited = index, replace(thing, height=inches)
        if isinstance(thing, Model):
            session.commit(action, with_model_height(position, thing, inches), merge=("height", thing.id))
            return
        terrain, lifted = (
            with_terrain_height(position.terrain, thing, inches),
            carried(position, thing, inches),
        )
        with session.editing():
            session.set_terrain(terrain, *(() if lifted == position else (action, lifted)))
