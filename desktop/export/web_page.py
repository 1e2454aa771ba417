"""One HTML file that replays a game offline. Its script and style are in assets/replay/."""

import html
from collections.abc import Callable, Iterable, Iterator, Sequence
from string import Template

import msgspec
import shapely
from PySide6.QtCore import QSize
from PySide6.QtGui import QTransform

import assets
from desktop.canvas.pieces import SHAKEN, unit_colours
from desktop.canvas.signs import sign_spots, sign_text
from desktop.canvas.sketch import Sketch, inches
from desktop.canvas.terrain import paint_terrain
from desktop.export.still import need_fonts, svg_of
from desktop.review.recording.photo import OPACITY, decoded, encoded
from desktop.shell import theme
from desktop.shell.names import short_name
from geometry.shapes import corners
from rules.core.landmarks import landmarks
from rules.core.measuring import tapes_of
from rules.core.monograms import monograms
from rules.core.pieces import Board, Mark, Piece
from rules.core.ruleset import State
from rules.core.stored import SIDES, Side
from rules.core.terrain import Terrain, whole_areas
from rules.record.game import Game
from rules.record.node import ROOT
from rules.record.story import log
from rules.record.story.chapters import Chapter, phases, when
from rules.record.story.log import charted, measures, score_sheet
from rules.record.story.motion import GHOST, Motion, picture
from rules.record.variations import variations

PIXELS_PER_INCH = 15
SPOTS = 120
EDGE = 1.7
"""Room for the inch rulers."""
COLOURS = {
    "window": theme.BACKDROP,
    "panel": theme.PANEL,
    "raised": theme.RAISED,
    "border": theme.LINE,
    "text": theme.TEXT,
    "muted": theme.MUTED,
    "accent": theme.ACCENT,
    "fault": theme.FAULT,
    **{str(ink): tint for ink, tint in theme.INK.items()},
}


def web_page(game: Game[State], progress: Callable[[float], object]) -> bytes:
    terrains = _terrains(game)
    width, depth = map(max, zip(*(terrain.table for terrain in terrains), strict=True))
    # With no "<" left in it, nothing that a player wrote can close the script element.
    data = msgspec.json.encode(_Telling(game).told(progress)).decode().replace("<", "\\u003c")
    page, style, *scripts = (
        assets.read(f"replay/{name}").decode() for name in ("page.html", "style.css", "table.js", "replay.js")
    )
    filled = Template(page).substitute(
        title=html.escape(log.title_of(game)),
        colours=" ".join(f"--{name}: {tint};" for name, tint in COLOURS.items()),
        style=style,
        view=f"{-EDGE} {-EDGE} {width + EDGE + 0.6} {depth + EDGE + 0.3}",
        terrain="".join(map(_terrain_svg, terrains)) + _photo_svg(game),
        game=data,
        script="\n".join(scripts),
    )
    return filled.encode()


def _terrains(game: Game[State]) -> list[Terrain]:
    """Each terrain in the game, that of the main line's end first."""
    return list(dict.fromkeys(game.position(node).terrain for node in (game.end, *game.nodes)))


def _terrain_svg(terrain: Terrain) -> str:
    """The battlefield as the window paints it."""
    need_fonts()
    view = QTransform.fromScale(PIXELS_PER_INCH, PIXELS_PER_INCH)
    whole = svg_of(lambda painter, frame: paint_terrain(Sketch(painter, view, frame), terrain), QSize(1, 1))
    drawing = whole.partition("</defs>")[2].rpartition("</svg>")[0]
    return f'<g class="terrain" transform="scale({1 / PIXELS_PER_INCH})">{" ".join(drawing.split())}</g>'


def _photo_svg(game: Game[State]) -> str:
    if (image := decoded(game.photo)).isNull():
        return ""
    width, depth = game.position(game.end).terrain.table
    return (
        f'<image width="{width}" height="{depth}" preserveAspectRatio="none" opacity="{OPACITY}" '
        f'href="data:image/jpeg;base64,{encoded(image)}"/>'
    )


def _spots(points: Iterable[Sequence[float]]) -> list[tuple[float, float]]:
    return [(round(float(point[0]), 2), round(float(point[1]), 2)) for point in points]


def _rings(region: shapely.Geometry) -> list[list[tuple[float, float]]]:
    parts = shapely.get_parts(shapely.simplify(region, 0.02))
    return [_spots(shapely.get_coordinates(ring)) for ring in shapely.get_exterior_ring(parts)]


def _objectives(terrain: Terrain) -> dict[str, object]:
    regions = {area.id: area.region for area in whole_areas(terrain) if area.objective}
    regions |= {marker.id: marker.footprint.grown(3) for marker in terrain.markers}
    return {name: _rings(region) for name, region in regions.items()}


def _signs(terrain: Terrain) -> list[tuple[object, ...]]:
    """Each landmark's letter, its place among the objectives or -1, and the spots that it may take."""
    places = {name: index for index, name in enumerate(_objectives(terrain))}
    return [
        (
            sign_text(each),
            places[each.id] if each.objective else -1,
            _spots(sign_spots(terrain, each)[:SPOTS]),
        )
        for each in landmarks(terrain)
    ]


def _drawn(board: Board, marks: Iterable[Mark]) -> Iterator[Mark]:
    """The marks in terms of points alone: those that follow models are measured here."""
    for mark in marks:
        pieces = {piece.id: piece for piece in board.pieces() if piece.id in mark.pieces}
        if mark.kind == "range" and pieces:
            reach = shapely.union_all([piece.base.grown(mark.radius) for piece in pieces.values()])
            yield from (Mark("line", tuple(ring), mark.ink) for ring in _rings(reach))
        elif mark.kind == "ruler":
            for leg in tapes_of(board, mark):
                yield Mark("ruler", tuple(_spots((leg.start, leg.end))), mark.ink, inches(leg.length, 2))
        elif mark.kind not in ("range", "ruler", "sight"):
            yield Mark(mark.kind, tuple(_spots(mark.points)), mark.ink, mark.text, mark.radius)


class _Telling:
    """The game as the page's script reads it. Each node holds only what differs from its parent."""

    def __init__(self, game: Game[State]) -> None:
        self._game = game
        self._objectives = {terrain: _objectives(terrain) for terrain in _terrains(game)}
        self._pieces: dict[tuple[object, ...], int] = {}
        self._looks: list[dict[str, object]] = []
        self._units: dict[tuple[str, str], int] = {}
        self._named: list[dict[str, object]] = []
        self._chapters: dict[tuple[int, Side | None, str], int] = {}

    def told(self, progress: Callable[[float], object]) -> dict[str, object]:
        game, nodes = self._game, {}
        order = {node: index for index, node in enumerate(game.walk())}
        for node, index in order.items():
            progress(0.6 * index / len(order))
            parent = game.nodes[node].parent
            nodes[node] = self._node(node) | {"parent": -1 if parent is None else order[parent]}
        tops = [ROOT, *(variation.node for variation in variations(game)), *filter(game.only_waits, order)]
        for index, top in enumerate(tops):
            progress(0.6 + 0.4 * index / len(tops))
            line = game.line(top)
            nodes[line[-1]]["sheet"] = score_sheet(game, line)
            for phase in phases(game, line):
                if "picture" not in nodes[phase.nodes[-1]]:
                    nodes[phase.nodes[-1]]["picture"] = self._picture(phase)
        last = log.board_at(game, game.end)
        names = last.names
        chapters = (Chapter(*key, ()) for key in self._chapters)
        return {
            "title": log.title_of(game),
            "credit": last.terrain.source.credit,
            "names": names,
            "table": last.terrain.table,
            "objectives": [list(each.values()) for each in self._objectives.values()],
            "signs": list(map(_signs, self._objectives)),
            "measures": list(charted(last.status).items()),
            "ghost": GHOST,
            "units": self._named,
            "pieces": self._looks,
            "chapters": [msgspec.structs.asdict(each) | {"title": each.title(names)} for each in chapters],
            "nodes": list(nodes.values()),
        }

    def _node(self, node: int) -> dict[str, object]:
        at, motion = self._game.nodes[node], Motion.of(self._game, node)
        before, after = motion.before, motion.after
        was, now = {} if node == ROOT else self._poses(before), self._poses(after)
        moved = (piece for piece in after.pieces() if len(motion.routes.get(piece.id, ())) > 2)
        told = {
            "name": at.name,
            "note": at.note,
            "conflicts": at.conflicts,
            "involved": [self._unit(after, unit) for unit in (at.action.unit, *at.action.targets) if unit],
            "details": log.details(at.action, before, after),
            "outcome": "; ".join(log.outcome(at.action, before, after)),
            "rolls": [(row.heading, row.faces, row.missed) for row in motion.rolls],
            "arrows": list(_drawn(after, motion.arrows)),
            "marks": list(_drawn(after, (*at.action.marks, *at.marks))),
            "bends": [(self._index(after, piece), _spots(motion.routes[piece.id][1:-1])) for piece in moved],
            "changes": [(piece, now.get(piece)) for piece in was | now if was.get(piece) != now.get(piece)],
        }
        old = {} if node == ROOT else self._standing(before)
        return {
            "text": log.headline(at.action),
            "seconds": motion.seconds,
            "chapter": self._chapters.setdefault(when(self._game, node), len(self._chapters)),
            **{key: value for key, value in told.items() if value},
            **{key: value for key, value in self._standing(after).items() if value != old.get(key)},
        }

    def _standing(self, board: Board) -> dict[str, object]:
        """What a node takes over from its parent unless it says otherwise."""
        cp = board.status.cp
        return {
            "status": {
                "measures": [[value.of(side) for side in SIDES] for value in measures(board)],
                "cp": cp and [cp.of(side) for side in SIDES],
                "scored": log.keeps_score(board.status),
                "finished": board.status.finished,
            },
            "control": {
                "terrain": list(self._objectives).index(board.terrain),
                "holders": [board.control.get(name) for name in self._objectives[board.terrain]],
                "totals": [
                    totals and [totals.attacker, totals.defender]
                    for totals in map(board.control_totals.get, self._objectives[board.terrain])
                ],
            },
            "states": {
                "shaken": [self._unit(board, s.id) for s in board.squads if SHAKEN.keys() & s.badges],
                "hollow": [
                    self._unit(board, s.id) for s in board.squads if s.pieces and s.pieces[0].provisional
                ],
            },
            "pins": list(_drawn(board, (*board.marks, *self._game.pins))),
        }

    def _picture(self, phase: Chapter) -> dict[str, object]:
        frame = picture(self._game, phase.nodes)
        last = self._game.nodes[phase.nodes[-1]]
        marks = (*frame.marks, *last.action.marks, *last.marks)
        faded = [(self._index(frame.board, piece), _pose(piece)) for piece in frame.faded]
        return {"marks": list(_drawn(frame.board, marks)), "faded": faded}

    def _poses(self, board: Board) -> dict[int, tuple[float, ...]]:
        return {self._index(board, piece): _pose(piece) for piece in board.pieces()}

    def _unit(self, board: Board, unit: str) -> int:
        squad = board.squad(unit)
        key = unit, squad.name if squad else ""
        if key not in self._units:
            self._units[key], side = len(self._named), squad.side if squad else "attacker"
            self._named.append(
                {
                    "name": key[1],
                    "short": short_name(key[1]),
                    "side": side,
                    "monogram": monograms(board.squads).get(unit, ""),
                    "fill": unit_colours(side, unit).fill.name(),
                    "upstairs": unit_colours(side, unit, "upstairs").fill.name(),
                }
            )
        return self._units[key]

    def _index(self, board: Board, piece: Piece) -> int:
        """A piece whose looks have been edited is a new one to the page."""
        shape = piece.base.shape
        key = (piece.id, piece.unit, piece.side, piece.name, shape, piece.leader, piece.wounds)
        if key not in self._pieces:
            self._pieces[key] = len(self._looks)
            self._looks.append(
                {
                    "unit": self._unit(board, piece.unit),
                    "length": round(shape.length, 2),
                    "width": round(shape.width, 2),
                    "round": shape.kind == "round",
                    "outline": None if shape.kind in ("round", "oval") else _spots(corners(shape)),
                    **{name: getattr(piece, name) for name in ("side", "name", "leader", "wounds")},
                }
            )
        return self._pieces[key]


def _pose(piece: Piece) -> tuple[float, ...]:
    x, y = piece.base.at
    return round(x, 2), round(y, 2), round(piece.base.facing), piece.elevation, piece.wounds_lost
