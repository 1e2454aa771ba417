"""A deployment scored both ways, since it is made before the roll for the first turn."""

from collections.abc import Callable, Mapping, Sequence

from msgspec import Struct
from msgspec.structs import replace

from rules.core.landmarks import objective_letter
from rules.core.pieces import Pose
from rules.core.stored import Side, opponent
from rules.w40k.analysis.deployment.aims import Aims
from rules.w40k.analysis.deployment.checklist import Checklist, checklist
from rules.w40k.analysis.deployment.replies import reply, to_drop
from rules.w40k.analysis.deployment.roles import homes
from rules.w40k.analysis.evaluation.strikes import oc_of
from rules.w40k.analysis.evaluation.weights import WEIGHTS
from rules.w40k.analysis.exposure.threat import usual
from rules.w40k.analysis.threats.charges import objectives_in_reach
from rules.w40k.engine.missions.awards import ROUND_CAP, verdicts
from rules.w40k.engine.missions.facts import Facts, stand_of
from rules.w40k.rulings.objectives import control, objectives
from rules.w40k.state.missions import Moment
from rules.w40k.state.position import Position
from rules.w40k.state.turn import Hold

LIKELY = 0.5


class Opening(Struct, frozen=True):
    """What one unit can do if its side goes first."""

    shoots: tuple[str, ...] = ()
    """The titles of the enemy units that it can shoot."""
    charge: float = 0.0
    """Its best chance."""
    damage: float = 0.0
    """The points that it takes off its best target."""
    objectives: tuple[str, ...] = ()
    """The letters of those that it can reach."""


class FirstTurn(Struct, frozen=True):
    """What an army can do if it goes first, with its scout moves and nothing spent."""

    damage: float
    """The enemy's expected loss, in points."""
    shoot: int
    """The points of the enemy units that it can shoot."""
    charge: int
    """The points of those that it is likelier than not to reach with a charge."""
    objectives: tuple[str, ...]
    """The letters of those that it can be on at once, with a unit for each."""
    vp: int
    """What its primary pays for those, in that turn and as the next begins, if the enemy lets it."""
    units: dict[str, Opening]
    assumed: str

    @property
    def headline(self) -> str:
        count = len(self.objectives)
        return f"Take {self.damage:,.0f} points and reach {count} objective{'s' * (count != 1)}"

    @property
    def totals(self) -> list[tuple[str, str]]:
        return [
            ("Expected damage", f"{self.damage:,.0f} pts"),
            ("Can shoot", f"{self.shoot:,} pts"),
            ("Can charge", f"{self.charge:,} pts"),
            ("Objectives", ", ".join(self.objectives) or "none"),
            ("VP in reach", f"{self.vp}"),
        ]


class Scores(Struct, frozen=True):
    checklist: Checklist
    """If they go first. It is a brief one."""
    first_turn: FirstTurn
    """If I go first."""

    @property
    def loss(self) -> float:
        return self.checklist.loss.points

    @property
    def gain(self) -> float:
        """Going first, in army points: the damage, and the VP at their price."""
        return self.first_turn.damage + WEIGHTS.vp * self.first_turn.vp

    @property
    def balance(self) -> float:
        """The mean over the roll for the first turn. Of two plans on one table, the higher is better."""
        return (self.gain - self.loss) / 2


def scores(
    position: Position, side: Side, aims: Aims, progress: Callable[..., object] = lambda *_: None
) -> Scores:
    """`progress` gets the share that is done, and the checklist as soon as there is one."""
    theirs = checklist(position, side, aims, lambda part, _: progress(0.4 * part), brief=True)
    progress(0.4, theirs)
    return Scores(theirs, first_turn(position, side, aims, lambda part: progress(0.4 + 0.6 * part)))


def first_turn(
    position: Position, side: Side, aims: Aims, progress: Callable[..., object] = lambda *_: None
) -> FirstTurn:
    """An enemy that has only been lined up would stand in the open, so it is first deployed in reply."""
    enemy, assumed = opponent(side), "Enemy as placed"
    if not position.turn.round and aims.threat.zone is not False and to_drop(position, enemy):
        position = reply(position, side, aims, lambda part, _=None: progress(0.5 * part)).position
        assumed = "Enemy deployed in reply, knowing this plan"
    position = position.as_placed()
    asked = Aims(tolerance=0.0, threat=usual(False))
    hit = checklist(position, enemy, asked, lambda part, _: progress(0.5 + 0.5 * part), brief=True)
    reached = {u.id: objectives_in_reach(position, u) if oc_of(u) else () for u in position.army(side)}
    taken = _one_each(reached, homes(position, side))

    def letters(ids: Sequence[str]) -> tuple[str, ...]:
        return tuple(sorted(objective_letter(position.terrain, each) for each in ids))

    units = {
        unit: Opening(
            tuple(c.title for c in hit.units if unit in (*c.threats.shot_by, *c.threats.shelled_by)),
            max((check.threats.charges.get(unit, 0.0) for check in hit.units), default=0.0),
            sum(share.points for share in hit.loss.shares if share.enemy == unit),
            letters(ids),
        )
        for unit, ids in reached.items()
    }
    return FirstTurn(
        hit.loss.points,
        sum(check.points for check in hit.units if check.threats.shot_by or check.threats.shelled_by),
        sum(check.points for check in hit.units if check.threats.charge > LIKELY),
        letters(list(taken)),
        _vp(position, side, taken),
        units,
        f"{assumed} · any move, with scout moves · nothing spent · primary VP for objectives alone",
    )


def _one_each(reached: Mapping[str, Sequence[str]], first: Sequence[str]) -> dict[str, str]:
    """The most objectives that can each have a unit of their own, with that unit."""
    sent: dict[str, str] = {}

    def manned(objective: str, tried: set[str]) -> bool:
        for unit in (each for each in reached if objective in reached[each] and each not in tried):
            tried.add(unit)
            if unit not in sent or manned(sent[unit], tried):
                sent[unit] = objective
                return True
        return False

    for objective in dict.fromkeys((*first, *(each for ids in reached.values() for each in ids))):
        manned(objective, set())
    return {objective: unit for unit, objective in sent.items()}


def _vp(position: Position, side: Side, taken: Mapping[str, str]) -> int:
    """The card is judged as in a game, with each of these units on its objective."""
    terrain, missions = position.terrain, position.missions
    if not (primary := missions.hand(side).primary):
        return 0

    def begun(table: Position, round: int) -> Position:
        held = tuple(Hold(name, each.side) for name, each in control(table).items() if each.side)
        stands = tuple(stand_of(terrain, unit) for unit in table.units)
        turn = replace(table.turn, round=round, side=side, first=side)
        return replace(table, turn=turn, missions=replace(missions, held=held, stands=stands))

    def paid(table: Position, moment: Moment) -> int:
        return min(
            ROUND_CAP, sum(e.vp for e in verdicts(Facts(table, side), missions.card(primary), moment, {}))
        )

    spots = {each.id: Pose(each.at) for each in objectives(terrain)}
    poses = {m.id: spots[name] for name, unit in taken.items() for m in position.unit(unit).living}
    moved = begun(position, 1).placed(poses)
    return paid(moved, "turn_end") + paid(begun(moved, 2), "command_end")
