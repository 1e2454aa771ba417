"""A game: a starting position and a tree of nodes. Each node's first child is its main line."""

import copy
import hashlib
from collections.abc import Callable, Container, Iterator
from typing import Generic, Self

import msgspec
from msgspec.structs import replace

from rules.core.pieces import Mark
from rules.core.ruleset import Ruleset, S
from rules.core.stored import InputError
from rules.core.terrain import Terrain, the_one
from rules.record.changes import Changes, changed, changes_between, plain
from rules.record.node import ROOT, WAITING, Action, Node
from rules.record.reading import MOST_MODELS, typed


def _after(position: S, changes: Changes) -> S:
    """Every ruleset's file has units of models, and their limits hold at every node."""
    after = changed(position, changes)
    units = getattr(after, "units", ()) if "units" in changes else ()
    if empty := [unit.id for unit in units if not unit.models]:
        raise InputError(f'the unit "{empty[0][:40]}" would have no models, not even destroyed ones')
    if (count := sum(len(unit.models) for unit in units)) > MOST_MODELS:
        raise InputError(f"there would be {count:,} models; the limit is {MOST_MODELS:,}")
    return after


class Game(Generic[S]):
    def __init__(self, ruleset: Ruleset[S], start: S, title: str = "", seed: int = 0) -> None:
        self.ruleset = ruleset
        self.title = title
        self.seed = seed
        self.pins: tuple[Mark, ...] = ()
        """Measurements that stay on the table at every node."""
        self.photo = ""
        """The real table from above, as base64 of a JPEG. Only what draws it decodes it."""
        self.nodes: dict[int, Node] = {ROOT: Node(ROOT)}
        self.next_id = ROOT + 1
        self._children: dict[int, tuple[int, ...]] = {}
        self._path_keys: dict[int, bytes] = {ROOT: b""}
        self._start_from(start)

    def _start_from(self, start: S) -> None:
        self._positions = {ROOT: self.ruleset.resolved(replace(start, terrain=the_one(start.terrain)))}

    @property
    def start(self) -> S:
        return self._positions[ROOT]

    def children(self, node: int) -> tuple[int, ...]:
        return self._children.get(node, ())

    def ancestors(self, node: int) -> Iterator[int]:
        """The node, then each before it, back to the root."""
        at: int | None = node
        while at is not None:
            yield at
            at = self.nodes[at].parent

    def line(self, through: int = ROOT) -> list[int]:
        """From the root, through this node, and on down its main line."""
        return [*reversed(list(self.ancestors(through))), *self.after(through)]

    def after(self, node: int) -> Iterator[int]:
        """The nodes that follow on its main line."""
        while (following := self.children(node)) and not self.only_waits(node := following[0]):
            yield node

    @property
    def end(self) -> int:
        return self.line()[-1]

    def only_waits(self, node: int) -> bool:
        """Whether it is no step of the game, and just marks where a line ends."""
        return self.nodes[node].action == WAITING and not (self.children(node) or self.nodes[node].has_words)

    def in_battle(self, node: int) -> bool:
        position = self.position(node)
        return self.ruleset.status(position).round > 0 or self.ruleset.refereed(position)

    def is_plan(self, node: int) -> bool:
        """A plan is a named moment from before the first round."""
        return bool(self.nodes[node].name) and self.ruleset.status(self.position(node)).round == 0

    def walk(self, top: int = ROOT) -> Iterator[int]:
        """Every node from `top` down: parents first, and main lines before their variations."""
        waiting = [top]
        while waiting:
            yield (node := waiting.pop())
            waiting.extend(reversed(self.children(node)))

    def _unknown_back_from(self, node: int, known: Container[int]) -> tuple[int, list[int]]:
        trail = []
        for at in self.ancestors(node):
            if at in known:
                break
            trail.append(at)
        return at, trail[::-1]

    def position(self, node: int) -> S:
        known, trail = self._unknown_back_from(node, self._positions)
        position = self._positions[known]
        for at in trail:
            if terrain := self.nodes[at].terrain:
                position = replace(position, terrain=the_one(terrain))
            position = self._positions[at] = self.ruleset.resolved(_after(position, self.nodes[at].changes))
        return position

    def changes_between(self, before: S, after: S) -> Changes:
        """As a node stores them: terrain apart, and nothing that can be worked out."""
        return changes_between(*map(self.ruleset.stored, (before, replace(after, terrain=before.terrain))))

    def dice_seed(self, node: int) -> int:
        """A seed for dice rolled from here. It depends on the game's seed and the actions that led here."""
        known, trail = self._unknown_back_from(node, self._path_keys)
        key = self._path_keys[known]
        for at in trail:
            action = self.nodes[at].action
            rolls = [replace(roll, weapon="", target="") for roll in action.rolls]  # Those only label them.
            step = msgspec.json.encode([action.kind, action.unit, action.targets, rolls])
            key = self._path_keys[at] = hashlib.blake2b(key + step, digest_size=8).digest()
        return int.from_bytes(hashlib.blake2b(key + str(self.seed).encode(), digest_size=8).digest())

    def play(self, parent: int, action: Action, position: S, *, main: bool = False) -> int:
        """Records an action and its result. Repeating one re-enters its branch; a new one is a variation.

        With `main`, its line becomes the main line. What is kept is what a file would give back, so a value
        that no file may hold raises InputError here, and not on the day that the game is next opened.
        """
        before = self.position(parent)
        changes = self.changes_between(before, position)
        action, position = typed(plain(action), Action, "action"), _after(before, changes)
        same = (n for n in self.children(parent) if self.nodes[n].changes == changes)
        node = next((n for n in same if self.nodes[n].action == action and not self.nodes[n].terrain), None)
        if node is None:
            node = self.next_id
            self.attach(Node(node, parent, action, changes))
            self._positions[node] = self.ruleset.resolved(position)
        if main:
            self.promote(node)
        return node

    def attach(self, node: Node) -> None:
        """Adds a ready-made node after its parent's other children."""
        assert node.parent is not None
        self.nodes[node.id] = node
        self._children[node.parent] = (*self.children(node.parent), node.id)
        self.next_id = max(self.next_id, node.id + 1)

    def promote(self, node: int) -> None:
        """Makes the line through this node the main line."""
        for at in self.ancestors(node):
            parent = self.nodes[at].parent
            if parent is not None and self._children[parent][0] != at:
                self._children[parent] = (at, *(n for n in self._children[parent] if n != at))

    def reorder(self, parent: int, children: tuple[int, ...]) -> None:
        """Puts a node's children in this order, the main line first."""
        assert sorted(children) == sorted(self.children(parent))
        self._children[parent] = children

    def put_ahead(self, node: int, of: int) -> None:
        """Gives a node the place of a sibling that came before it, and so perhaps the main line."""
        parent = self.nodes[node].parent or ROOT
        order = list(self.children(parent))
        place = min(order.index(of), order.index(node))
        order.remove(node)
        self.reorder(parent, (*order[:place], node, *order[place:]))

    def stand_at(self, node: int) -> None:
        """Ends the line at this node. All that follows it becomes variations."""
        if following := next(self.after(node), None):
            if not any(map(self.only_waits, self.children(node))):
                self.attach(Node(self.next_id, node, WAITING))
            self.put_ahead(next(filter(self.only_waits, self.children(node))), following)

    def delete(self, node: int) -> None:
        """Removes a node and all that follows it."""
        parent = self.nodes[node].parent
        if parent is None:
            raise ValueError("The starting position cannot be deleted")
        self._children[parent] = tuple(n for n in self._children[parent] if n != node)
        for at in list(self.walk(node)):
            for store in (self.nodes, self._children, self._positions, self._path_keys):
                store.pop(at, None)

    def annotate(
        self,
        node: int,
        *,
        name: str | None = None,
        note: str | None = None,
        marks: tuple[Mark, ...] | None = None,
        conflicts: tuple[str, ...] | None = None,
    ) -> None:
        if marks:
            marks = typed(plain(marks), tuple[Mark, ...], "marks")
        given = {"name": name, "note": note, "marks": marks, "conflicts": conflicts}
        self.nodes[node] = replace(self.nodes[node], **{k: v for k, v in given.items() if v is not None})

    def set_terrain(self, terrain: Terrain, top: int = ROOT) -> None:
        """Changes the terrain at this node and those after it. A later plan keeps the terrain that it has."""
        waiting = list(self.children(top))
        for at in waiting:
            if self.is_plan(at):
                self.nodes[at] = replace(self.nodes[at], terrain=self.position(at).terrain)
            elif not self.nodes[at].terrain:
                waiting += self.children(at)
        self._positions[top] = replace(self.position(top), terrain=the_one(terrain))
        if top != ROOT:
            self.nodes[top] = replace(self.nodes[top], terrain=terrain)
        for at in waiting:
            self._positions.pop(at, None)

    def remeasure(self, change: Callable[[Terrain], Terrain]) -> None:
        """Corrects every terrain in the game, the plans' too."""
        self.nodes |= {at: replace(n, terrain=change(n.terrain)) for at, n in self.nodes.items() if n.terrain}
        self._start_from(replace(self.start, terrain=change(self.start.terrain)))

    def rewritten(self, change: Callable[[S], S]) -> Self:
        """A copy with every position changed, and all else as it is."""
        return self.restated(lambda node: change(self.position(node)))

    def restated(self, position_at: Callable[[int], S], *, resolved: bool = False) -> Self:
        """A copy with these positions at its nodes. `resolved` ones are spared that work, which is slow."""
        twin = self.copy()
        twin._start_from(position_at(ROOT))
        for node in map(self.nodes.__getitem__, self.walk()):
            if node.parent is not None:
                after = position_at(node.id)
                changes = self.changes_between(twin.position(node.parent), after)
                twin.nodes[node.id] = replace(node, changes=changes, terrain=node.terrain and after.terrain)
                if resolved:
                    twin._positions[node.id] = after
        return twin

    def terrain_start(self, node: int) -> int:
        """The earliest node that shares this one's terrain, with no plan between them."""
        for at in self.ancestors(node):
            parent = self.nodes[at].parent
            if parent is None or self.nodes[at].terrain or self.is_plan(parent):
                break
        return at

    def copy(self) -> Self:
        """A snapshot that later changes to this game leave alone. Cheap: nodes and positions are shared."""
        twin = copy.copy(self)
        twin.nodes, twin._children = dict(self.nodes), dict(self._children)
        twin._positions, twin._path_keys = dict(self._positions), dict(self._path_keys)
        return twin
