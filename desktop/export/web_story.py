"""A game as the web replay's script reads it."""

from collections.abc import Callable, Iterable, Iterator, Sequence

import msgspec
import shapely

from desktop.canvas.pieces import SHAKEN, unit_colours
from desktop.canvas.signs import sign_spots, sign_text
from desktop.canvas.sketch import inches
from desktop.shell.names import short_name, shortener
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

SPOTS = 120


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


def drawn(board: Board, marks: Iterable[Mark]) -> Iterator[Mark]:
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


class Story:
    """The game as the page's script reads it. Each node holds only what differs from its parent."""

    def __init__(self, game: Game[State]) -> None:
        self._game = game
        self.order = {node: index for index, node in enumerate(game.walk())}
        self.terrains = list(dict.fromkeys(game.position(node).terrain for node in (game.end, *game.nodes)))
        """That of the main line's end first."""
        self._objectives = {terrain: _objectives(terrain) for terrain in self.terrains}
        self.brief = shortener(squad.name for squad in log.board_at(game, game.end).squads)
        self._pieces: dict[tuple[object, ...], int] = {}
        self._looks: list[dict[str, object]] = []
        self._units: dict[tuple[str, str], int] = {}
        self._named: list[dict[str, object]] = []
        self._chapters: dict[tuple[int, Side | None, str], int] = {}

    def told(self, progress: Callable[[float], object]) -> dict[str, object]:
        game, order, nodes = self._game, self.order, {}
        for node, index in order.items():
            progress(0.6 * index / len(order))
            parent = game.nodes[node].parent
            nodes[node] = self._node(node) | {"parent": -1 if parent is None else order[parent]}
        tops = [ROOT, *(variation.node for variation in variations(game)), *filter(game.only_waits, order)]
        for index, top in enumerate(tops):
            progress(0.6 + 0.4 * index / len(tops))
            line = game.line(top)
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
            "involved": [self.unit(after, unit) for unit in (at.action.unit, *at.action.targets) if unit],
            "details": self.brief(log.details(at.action, before, after)),
            "outcome": self.brief("; ".join(log.outcome(at.action, before, after))),
            "rolls": [
                (
                    self.brief(aim),
                    [(row.heading, row.faces, row.missed, row.tally * row.tested) for row in rows],
                )
                for aim, rows in log.by_aim(motion.rolls)
            ],
            "arrows": list(drawn(after, motion.arrows)),
            "marks": list(drawn(after, at.action.marks)),
            "drawings": list(drawn(after, at.marks)),
            "bends": [(self.piece(after, piece), _spots(motion.routes[piece.id][1:-1])) for piece in moved],
            "changes": [(piece, now.get(piece)) for piece in was | now if was.get(piece) != now.get(piece)],
        }
        old = {} if node == ROOT else self._standing(before)
        scored = node == ROOT or (before.status.vp, before.score) != (after.status.vp, after.score)
        return {
            **({"sheet": score_sheet(self._game, [*self._game.ancestors(node)][::-1])} if scored else {}),
            "text": self.brief(log.headline(at.action)),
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
                "shaken": [self.unit(board, s.id) for s in board.squads if SHAKEN.keys() & s.badges],
                "hollow": [
                    self.unit(board, s.id) for s in board.squads if s.pieces and s.pieces[0].provisional
                ],
            },
            "pins": list(drawn(board, (*board.marks, *self._game.pins))),
        }

    def _picture(self, phase: Chapter) -> dict[str, object]:
        frame = picture(self._game, phase.nodes)
        marks = (*frame.marks, *self._game.nodes[phase.nodes[-1]].action.marks)
        faded = [(self.piece(frame.board, piece), pose(piece)) for piece in frame.faded]
        return {"marks": list(drawn(frame.board, marks)), "faded": faded}

    def _poses(self, board: Board) -> dict[int, tuple[float, ...]]:
        return {self.piece(board, piece): pose(piece) for piece in board.pieces()}

    def unit(self, board: Board, unit: str) -> int:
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

    def piece(self, board: Board, piece: Piece) -> int:
        """A piece whose looks have been edited is a new one to the page."""
        shape = piece.base.shape
        key = (piece.id, piece.unit, piece.side, piece.name, shape, piece.leader, piece.wounds)
        if key not in self._pieces:
            self._pieces[key] = len(self._looks)
            self._looks.append(
                {
                    "unit": self.unit(board, piece.unit),
                    "length": round(shape.length, 2),
                    "width": round(shape.width, 2),
                    "round": shape.kind == "round",
                    "outline": None if shape.kind in ("round", "oval") else _spots(corners(shape)),
                    **{name: getattr(piece, name) for name in ("side", "name", "leader", "wounds")},
                }
            )
        return self._pieces[key]


def pose(piece: Piece) -> tuple[float, ...]:
    x, y = piece.base.at
    return round(x, 2), round(y, 2), round(piece.base.facing), piece.elevation, piece.wounds_lost
