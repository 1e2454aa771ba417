"""What an eye sees of upright solids: one ray for each pixel, at even steps of bearing and of pitch."""

import math
from collections.abc import Sequence

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

from geometry.lines import Cut, Solid, contact
from geometry.shapes import Flags, Floats
from geometry.sight.scene import Point3, Prism

NOTHING = -1
NARROWEST, WIDEST = math.radians(13), math.radians(120)
"""The limits on the angle from the top of a picture to its foot."""
ROOM = 2.6
"""A picture is this many times the size of its target."""
PANE = 1.5
"""Inches between the bars that mark a wall with windows."""
Bytes = NDArray[np.uint8]


class Camera(Struct, frozen=True):
    eye: Point3
    bearing: float
    pitch: float
    step: float
    """Radians to a pixel."""
    size: tuple[int, int]

    @staticmethod
    def framing(eye: Point3, target: Prism, size: tuple[int, int]) -> "Camera":
        ring = target.outline.ring @ np.array([1, 1j]) - complex(*eye[:2])
        ahead = complex(ring.mean()) or 1
        bearings = np.angle(ring / ahead)
        pitches = np.arctan2(np.array([[target.low], [target.high]]) - eye[2], abs(ring))
        tall = max(float(np.ptp(pitches)), float(np.ptp(bearings)) * size[1] / size[0])
        step = min(max(ROOM * tall, NARROWEST), WIDEST) / size[1]
        steepest = math.pi / 2 - step * size[1] / 2
        pitch = min(max(float(pitches.min() + pitches.max()) / 2, -steepest), steepest)
        return Camera(eye, float(np.angle(ahead)), pitch, step, size)

    def pixel(self, point: Point3) -> tuple[int, int]:
        """Its column and row, or the nearest that the picture has."""
        x, y, z = (there - here for here, there in zip(self.eye, point, strict=True))
        across = math.remainder(math.atan2(y, x) - self.bearing, math.tau)
        down = self.pitch - math.atan2(z, math.hypot(x, y))
        column, row = (
            min(max(int(angle / self.step + count / 2), 0), count - 1)
            for angle, count in zip((across, down), self.size, strict=True)
        )
        return column, row

    def _angles(self, count: int) -> Floats:
        return (np.arange(count) + 0.5 - count / 2) * self.step

    def look_at(self, solid: Solid) -> "Surface":
        ways = np.exp(1j * (self.bearing + self._angles(self.size[0])))
        climbs = np.tan(self.pitch - self._angles(self.size[1]))[None]
        eye = complex(*self.eye[:2])
        cut = Cut(solid.region, np.full(len(ways), eye), ways)
        depth, light = np.full(self.size, np.inf), np.zeros(self.size, np.uint8)
        along = np.zeros(self.size[0])
        for stretch in reversed(range(cut.enters.shape[1])):
            rays = np.flatnonzero(np.isfinite(cut.leaves[:, stretch]) & (cut.leaves[:, stretch] > 0))
            enters, side = cut.enters[rays, stretch, None], cut.sides[rays, stretch]
            met = contact(solid, enters, cut.leaves[rays, stretch, None], self.eye[2], climbs)
            # A side is brightest when seen square on. A top is brighter still, and an underside dark.
            upright = (120 + 100 * abs((side / ways[rays]).imag)).astype(np.uint8)[:, None]
            lit = np.where(met == enters, upright, np.where(climbs < 0, 255, 100).astype(np.uint8))
            light[rays] = np.where(np.isfinite(met), lit, light[rays])
            depth[rays] = np.minimum(met, depth[rays])
            along[rays] = ((eye + ways[rays] * enters[:, 0]) / side).real
        return Surface(depth, light, along, climbs)


class Surface(Struct, frozen=True):
    """One solid, alone in the picture. Arrays go by column, then row."""

    depth: Floats
    """Inches across the table to it, or infinity."""
    light: Bytes
    along: Floats
    """For each column, the place along the nearest side, in inches."""
    climbs: Floats


class Thing(Struct, frozen=True):
    solid: Solid
    blocks: bool
    """Whether it stops a line to the target."""
    see_through: bool = False
    barred: bool = False


class Picture(Struct, frozen=True):
    """Arrays go by column, then row."""

    camera: Camera
    nearest: NDArray[np.int16]
    """The thing that each ray ends on: its place among the things, or NOTHING."""
    light: Bytes
    veils: dict[int, Bytes]
    """For each see-through thing in view: 1 where it comes before the nearest, and 2 on its bars."""
    target: Bytes
    """The light on the target, were nothing in the way. 0 beside it."""
    shown: Flags
    """Where nothing that blocks comes before the target."""


def picture(camera: Camera, things: Sequence[Thing], target: Solid) -> Picture:
    aim = camera.look_at(target)
    shown, depth = np.isfinite(aim.depth), np.full(camera.size, np.inf)
    nearest, light = np.full(camera.size, NOTHING, np.int16), np.zeros(camera.size, np.uint8)
    veils = {}
    for index, thing in sorted(enumerate(things), key=lambda each: each[1].see_through):
        surface = camera.look_at(thing.solid)
        if thing.blocks:
            shown &= surface.depth > aim.depth
        if not thing.see_through:
            before = surface.depth < depth
            depth[before], nearest[before], light[before] = (
                surface.depth[before],
                index,
                surface.light[before],
            )
        elif (before := (surface.depth < depth) & ~(shown & (aim.depth < surface.depth))).any():
            veils[index] = before.astype(np.uint8)
            if thing.barred:
                height = camera.eye[2] + np.where(before, surface.depth, 0) * surface.climbs
                bars = (surface.along % PANE < 0.12)[:, None] | (height > thing.solid.high - 0.12)
                veils[index] += before & bars
    return Picture(camera, nearest, light, veils, aim.light, shown)
