"""Who is visible to whom (06.01), after Obscuring, Solid, Hidden, Gone to Ground and Lone Operative."""

from collections.abc import Iterable, Sequence
from functools import cached_property
from itertools import accumulate, pairwise

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from geometry.caches import per_table, weighed
from geometry.shapes import EPSILON, Flags, Floats, Indices
from geometry.sight import queries
from geometry.sight.packed import BLOCKED, CLEAR
from geometry.sight.scene import Line, Prisms
from rules.core.terrain import Terrain, WholeArea
from rules.w40k.abilities.in_force import (
    ability_numbers,
    all_have,
    allows,
    detection_change,
    forbidding,
    in_force,
    model_is,
)
from rules.w40k.rulings.ranges import Stands
from rules.w40k.rulings.sight import blockers
from rules.w40k.rulings.sight.blockers import BLOCKS, DENSE, GIVES_COVER, Reason, Scenery
from rules.w40k.state.position import Position
from rules.w40k.state.units import Model, Unit

SMALL = ("Infantry", "Beast", "Swarm")
"""Who hides in terrain and takes cover from it."""
DETECTION = 15.0
GONE_TO_GROUND = 3.0
LONE_OPERATIVE = 12
SHORTEST, LONGEST = 9.0, 30.0
"""The limits on a detection or Lone Operative range (02.02.01)."""


def has_fired(unit: Unit) -> bool:
    """In this turn or the last."""
    return unit.fired or (unit.activity.shot and not unit.activity.stayed_hidden)


def may_hide(unit: Unit) -> bool:
    """Whether its small models are Hidden where the terrain allows (13.09)."""
    return (not has_fired(unit) or allows(unit, "stay_hidden")) and not forbidding(unit, "hidden")


def going_to_ground(unit: Unit) -> float:
    """What dense terrain may take off its detection range: nothing once it has shot, however (13.11.01)."""
    return 0.0 if unit.fired or unit.fired_unseen or unit.activity.shot else GONE_TO_GROUND


def detection_range(change: Floats | float) -> Floats:
    """The range within which a hidden model is seen, after all changes to it."""
    return np.asarray(np.clip(DETECTION + change, SHORTEST, LONGEST))


def lone_operative(unit: Unit) -> float | None:
    """The range beyond which the unit cannot be seen, if every model has Lone Operative (24.24)."""
    if not all_have(unit, "Lone Operative"):
        return None
    inches = max(min(ability_numbers(unit, model, "Lone Operative", LONE_OPERATIVE)) for model in unit.living)
    return min(LONGEST, max(SHORTEST, inches))


def heeds_lone(unit: Unit) -> bool:
    """Whether Lone Operative hides others from it."""
    return not allows(unit, "ignore_lone_operative")


class Party(Struct, frozen=True):
    """Some models of one unit, with what their places on the table mean for them."""

    unit: Unit
    models: tuple[Model, ...]
    prisms: Prisms
    eyes: Prisms
    """What they see from. It is `prisms` itself unless some part overhangs the table's edge."""
    hidden: tuple[bool, ...]
    sheltered: tuple[bool, ...]
    """Whether each is Hidden (13.09), and whether an area gives it cover from every side (13.08)."""
    lone: float | None
    stealth: bool
    detection: tuple[int, ...]
    spotting: tuple[int, ...]
    """What effects add to each model's own detection range, and to that of the models that it looks at."""

    @property
    def heeds_lone(self) -> bool:
        return heeds_lone(self.unit)


@per_table(weighed(2048, lambda found: 1000 * len(found.models) + found.eyes.rings.nbytes))
def party(terrain: Terrain, unit: Unit, models: tuple[Model, ...] | None = None) -> Party:
    """The unit's living models, or the given ones, which may stand anywhere."""
    if models is None:
        return _on_table(terrain, party_in(unit, unit.living, *blockers.areas_of_units(terrain, [unit])))
    return new_party(terrain, unit, models)


def new_party(terrain: Terrain, unit: Unit, models: tuple[Model, ...]) -> Party:
    """The same, for models that will not be asked about again."""
    return _on_table(terrain, party_in(unit, models, blockers.areas_of(terrain, models)))


def _on_table(terrain: Terrain, found: Party) -> Party:
    """A part that overhangs the table's edge can be seen, but not seen from (FAQ to 06.01)."""
    return replace(found, eyes=found.prisms.within(*terrain.table))


def party_in(unit: Unit, models: tuple[Model, ...], areas: Sequence[Sequence[WholeArea]]) -> Party:
    """The same, given the areas that each model is within."""
    placed = list(zip(models, areas, strict=True))
    sheltered = [bool(within) and model_is(unit, model, *SMALL) for model, within in placed]
    quiet, unchanged = any(sheltered) and may_hide(unit), () if in_force(unit) else (0,) * len(models)
    hidden = [
        quiet and small and any(area.category != "exposed" for area in within)
        for small, within in zip(sheltered, areas, strict=True)
    ]
    prisms = Prisms.of([blockers.prism(unit, model, within) for model, within in placed])
    return Party(
        unit,
        models,
        prisms,
        prisms,
        tuple(hidden),
        tuple(sheltered),
        lone_operative(unit),
        all_have(unit, "Stealth"),
        unchanged or tuple(detection_change(unit, model, looking=False) for model in models),
        unchanged or tuple(detection_change(unit, model, looking=True) for model in models),
    )


class Crowd:
    """Several parties, with their models numbered in one run."""

    def __init__(self, parties: Iterable[Party]) -> None:
        self.parties = tuple(parties)
        self.models = [model for each in self.parties for model in each.models]
        self.starts = list(accumulate((len(each.models) for each in self.parties), initial=0))
        self.slices = [slice(start, end) for start, end in pairwise(self.starts)]
        self.party_of = np.repeat(np.arange(len(self.parties)), np.diff(self.starts))
        self.prisms = Prisms.joined([each.prisms for each in self.parties])
        self.overhangs = any(each.eyes is not each.prisms for each in self.parties)
        self.eyes = Prisms.joined([each.eyes for each in self.parties]) if self.overhangs else self.prisms
        self.hidden = np.array([flag for each in self.parties for flag in each.hidden], dtype=bool)
        self.sheltered = np.array([flag for each in self.parties for flag in each.sheltered], dtype=bool)
        self.stealth = np.array([each.stealth for each in self.parties], dtype=bool)[self.party_of]
        self.ducking = np.array([going_to_ground(each.unit) for each in self.parties])[self.party_of]
        self.detection = np.array([inches for each in self.parties for inches in each.detection], float)
        self.spotting = np.array([inches for each in self.parties for inches in each.spotting], float)

    def __len__(self) -> int:
        return len(self.models)

    @cached_property
    def stands(self) -> Stands:
        return Stands.of(self.models)


@per_table(weighed(256, lambda found: 1000 * len(found)))
def crowd(terrain: Terrain, units: tuple[Unit, ...]) -> Crowd:
    blockers.areas_of_units(terrain, units)  # All at once, for each party to find.
    return Crowd(party(terrain, unit) for unit in units)


class Sightlines:
    """Rows are observers and columns are targets. Each answer is worked out when first asked for."""

    def __init__(
        self, scenery: Scenery, observers: Crowd, targets: Crowd, back: "Sightlines | None" = None
    ) -> None:
        self.scenery, self.observers, self.targets, self._back = scenery, observers, targets, back

    def reversed(self) -> "Sightlines":
        """The targets' look at the observers, which shares this one's lines unless a model overhangs."""
        mutual = not (self.observers.overhangs or self.targets.overhangs)
        return Sightlines(self.scenery, self.targets, self.observers, self if mutual else None)

    @cached_property
    def _prisms(self) -> Prisms:
        return Prisms.joined([self.observers.eyes, self.targets.prisms])

    def _pairs(self, which: Flags) -> Indices:
        pairs = np.argwhere(which)
        pairs[:, 1] += len(self.observers)
        return pairs

    @cached_property
    def _sights(self) -> tuple[Indices, Floats]:
        if self._back:
            found, ends = self._back._sights
            return found.T, ends.transpose(1, 0, 2, 3)[:, :, ::-1]
        return queries.sights_between(self.scenery.scene, self._prisms, len(self.observers), BLOCKS)

    @cached_property
    def clear(self) -> Flags:
        """Whether a clear line joins the two, whatever the rules of range say."""
        return np.equal(self._sights[0], CLEAR)

    @property
    def lines(self) -> Floats:
        """Both ends of each clear line, the observer's first."""
        return self._sights[1]

    def line(self, row: int, column: int) -> Line | None:
        return queries.line_of(self.lines[row, column].ravel()) if self.clear[row, column] else None

    @cached_property
    def distance(self) -> Floats:
        return self._back.distance.T if self._back else self.observers.stands.distances(self.targets.stands)

    @cached_property
    def _unblocked(self) -> Flags:
        """Clear, or doubtful: no clear line was found, and none is ruled out."""
        return np.not_equal(self._sights[0], BLOCKED)

    @cached_property
    def beyond_lone(self) -> Floats:
        """How far each observer is outside the target unit's Lone Operative range."""
        over = np.zeros(self.clear.shape)
        for target, columns in zip(self.targets.parties, self.targets.slices, strict=True):
            if target.lone is not None and self._unblocked[:, columns].any():
                apart = self.observers.stands.distances(Stands.of(target.unit.living))
                over[:, columns] = apart.min(axis=1, keepdims=True) - target.lone
        for observer, rows in zip(self.observers.parties, self.observers.slices, strict=True):
            if not observer.heeds_lone:
                over[rows] = 0.0
        return over

    @cached_property
    def _detection(self) -> tuple[Floats, Floats]:
        """For each hidden target in line of sight, its detection range, and how far outside that it is."""
        limit, over = np.zeros(self.clear.shape), np.zeros(self.clear.shape)
        hidden = np.flatnonzero(self.targets.hidden & self._unblocked.any(axis=0))
        if not len(hidden):
            return limit, over
        looking = np.flatnonzero(self._unblocked[:, hidden].any(axis=1))
        asked = self._unblocked[looking][:, hidden].nonzero()
        apart = self.observers.stands.some(looking).distances(self.targets.stands.some(hidden))[asked]
        rows, columns = looking[asked[0]], hidden[asked[1]]
        change = self.observers.spotting[rows] + self.targets.detection[columns]
        inches, shortened = detection_range(change), detection_range(change - self.targets.ducking[columns])
        between = np.flatnonzero((apart > shortened + EPSILON) & (apart <= inches + EPSILON))
        pairs = np.column_stack([rows[between], columns[between] + len(self.observers)])
        gone_to_ground = between[~self._in_full_view(pairs, DENSE)]
        inches[gone_to_ground] = shortened[gone_to_ground]
        limit[rows, columns], over[rows, columns] = inches, apart - inches
        return limit, over

    def _first_in_full_view(self, pairs: Indices, groups: Indices, count: int, kinds: int) -> Indices:
        return queries.first_in_full_view(self.scenery.scene, self._prisms, pairs, groups, count, kinds)

    def _in_full_view(self, pairs: Indices, kinds: int) -> Flags:
        return self._first_in_full_view(pairs, np.arange(len(pairs)), len(pairs), kinds) >= 0

    def fully_visible(self, kinds: int) -> Flags:
        """Whether blockers of these kinds hide no part of each target from each observer."""
        shape = len(self.observers), len(self.targets)
        return self._in_full_view(self._pairs(np.ones(shape, dtype=bool)), kinds).reshape(shape)

    @cached_property
    def _in_range(self) -> Flags:
        return (self._detection[1] <= EPSILON) & (self.beyond_lone <= EPSILON)

    @cached_property
    def visible(self) -> Flags:
        return self.clear & self._in_range

    @cached_property
    def maybe_visible(self) -> Flags:
        """What a planner counts as seen: the doubtful too."""
        return self._unblocked & self._in_range

    def _in_the_open(self, asked: Flags, shooters: Indices) -> Indices:
        """For each group of shooters and target party, a pair that denies cover (13.08, 24.33), or -1s."""
        targets = self.targets
        asked = asked & ~(targets.sheltered | targets.stealth)
        if not self.scenery.screens:
            asked &= self._unblocked
        pairs, shape = self._pairs(asked), (int(shooters.max(initial=-1)) + 1, len(targets.parties))
        cells = np.append(pairs - (0, len(self.observers)), [(-1, -1)], axis=0)
        groups = shooters[cells[:-1, 0]] * shape[1] + targets.party_of[cells[:-1, 1]]
        first = self._first_in_full_view(pairs, groups, shape[0] * shape[1], GIVES_COVER)
        return cells[first].reshape(*shape, 2)

    @cached_property
    def cover(self) -> Flags:
        """Whether each target party has cover against each observer."""
        every = np.ones((len(self.observers), len(self.targets)), dtype=bool)
        return self._in_the_open(every, np.arange(len(self.observers)))[..., 0] < 0

    @cached_property
    def open_shots(self) -> Indices:
        """For each pair of parties, an observer that sees the targets and one that denies them cover."""
        seeing = self.by_party(self.visible)[:, self.targets.party_of]
        return self._in_the_open(seeing, self.observers.party_of)

    def by_party(self, flags: Flags) -> Flags:
        """For each observer and target party, whether any of its models is marked."""
        if not flags.size:
            return np.zeros((len(flags), len(self.targets.parties)), dtype=bool)
        found: Flags = np.logical_or.reduceat(flags, self.targets.starts[:-1], axis=1)
        return found

    def denials(self, cells: Indices) -> list[Reason]:
        """For each row and column that is not visible, why."""
        pairs = cells + np.array([0, len(self.observers)])
        first = queries.blockers(self.scenery.scene, self._prisms, pairs, BLOCKS)
        found = [self.scenery.denials[i] for i in first.tolist()]
        for n in np.flatnonzero(self.clear[cells[:, 0], cells[:, 1]]):
            found[n] = self.out_of_range(*cells[n])
        return found

    def out_of_range(self, row: int, column: int) -> Reason:
        """The rule that denies a pair whose line is clear. Where two do, the one with more to spare."""
        limit, over = (float(each[row, column]) for each in self._detection)
        if (lone := float(self.beyond_lone[row, column])) > over:
            inches = self.targets.parties[self.targets.party_of[column]].lone
            return Reason(f'Lone Operative beyond {inches:g}"', "24.24", margin=lone)
        if limit < detection_range(self.observers.spotting[row] + self.targets.detection[column]):
            return Reason(f'Gone to Ground beyond {limit:g}"', "13.11.01", margin=over)
        return Reason(f'Hidden beyond {limit:g}"', "13.09", margin=over)

    def to_close(self, row: int, column: int) -> Reason:
        """As `out_of_range`, for a margin that a player reads: Gone to Ground counts beyond 15" too."""
        found = self.out_of_range(row, column)
        if found.rule != "13.09" or self._clear_of_dense[row, column]:
            return found
        limit, over = (float(each[row, column]) for each in self._detection)
        change = self.observers.spotting[row] + self.targets.detection[column]
        if (short := float(detection_range(change - self.targets.ducking[column]))) == limit:
            return found
        return Reason(f'Gone to Ground beyond {short:g}"', "13.11.01", margin=over + limit - short)

    @cached_property
    def _clear_of_dense(self) -> Flags:
        return self.fully_visible(DENSE)


def sightlines(position: Position, observers: Iterable[Unit], targets: Iterable[Unit]) -> Sightlines:
    """Between whole units, which need not be in the position."""
    terrain, scenery = position.terrain, blockers.scenery(position)
    return Sightlines(scenery, crowd(terrain, tuple(observers)), crowd(terrain, tuple(targets)))


def sees(position: Position, observer: Unit, target: Unit) -> Flags:
    """Whether each living model of the observer (rows) sees each of the target (columns). Read-only."""
    if not (observer.on_table and target.on_table):
        return np.zeros((len(observer.living), len(target.living)), dtype=bool)
    return unit_sightlines(position, observer, target).visible


def unit_visible(position: Position, observer: Unit, target: Unit) -> bool:
    return bool(sees(position, observer, target).any())


def unit_sightlines(position: Position, observer: Unit, target: Unit) -> Sightlines:
    """Remembered, because a turn asks about the same two units many times."""
    crowds = crowd(position.terrain, (observer,)), crowd(position.terrain, (target,))
    return _remembered(blockers.scenery(position), *crowds)


@per_table(weighed(512, lambda seen: 150 * len(seen.observers) * len(seen.targets)))
def _remembered(scenery: Scenery, observers: Crowd, targets: Crowd) -> Sightlines:
    return Sightlines(scenery, observers, targets)
