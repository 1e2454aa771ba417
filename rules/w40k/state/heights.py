"""A measured height, put in place of the one that a model, a wall or a floor had."""

from msgspec.structs import replace

from rules.core.terrain import Feature, Floor, Terrain, polygon
from rules.w40k.state.position import Position
from rules.w40k.state.units import Model


def with_model_height(position: Position, model: Model, inches: float) -> Position:
    """The like models of its unit change with it."""

    def measured(each: Model) -> Model:
        if (each.name, each.base, each.height) != (model.name, model.base, model.height):
            return each
        return replace(each, height=inches, estimated=tuple(e for e in each.estimated if e != "height"))

    unit = next(unit for unit in position.units if any(each.id == model.id for each in unit.models))
    return position.with_units(unit.with_models(measured))


def with_terrain_height(terrain: Terrain, thing: Feature | Floor, inches: float) -> Terrain:
    if isinstance(thing, Floor):
        floor = replace(thing, height=inches, estimated=False)
        return replace(terrain, floors=tuple(floor if each == thing else each for each in terrain.floors))
    wall = replace(thing, height=inches, estimated=False)
    return replace(terrain, features=tuple(wall if each == thing else each for each in terrain.features))


def carried(position: Position, thing: Feature | Floor, inches: float) -> Position:
    """With the models that stand on the thing at its new height."""
    top = polygon(thing.outline)

    def lifted(model: Model) -> Model:
        upon = abs(model.elevation - thing.height) < 0.01 and top.intersects(model.footprint.core)
        return replace(model, elevation=inches) if upon else model

    return position.with_units(*(unit.with_models(lifted) for unit in position.on_table()))
