"""All that a player needs at the table to set a plan up on the clock, in words. Any page can show it."""

from collections.abc import Callable

from msgspec import Struct

from rules.core.stored import Side, opponent
from rules.w40k.analysis.deployment.aims import USUAL_AIMS, Aims
from rules.w40k.analysis.deployment.anchors import Anchor, Seat, anchor_of, seat_of, the_rest
from rules.w40k.analysis.deployment.checklist import Checklist, checklist
from rules.w40k.analysis.deployment.longest import Range, Trick, infiltrators, ranges, tricks
from rules.w40k.analysis.deployment.reasons import reasons
from rules.w40k.analysis.deployment.roles import ROLE_NAMES, drop_order, roles
from rules.w40k.analysis.deployment.scores import FirstTurn, first_turn
from rules.w40k.analysis.exposure.threat import few, flagged
from rules.w40k.rulings.moves.spec import arrives_anywhere
from rules.w40k.rulings.resolve import resolve
from rules.w40k.state.position import Position, passengers, transport_of
from rules.w40k.state.units import Unit

HOW = (
    "Stand behind your zone. Measure along the table's edges, from the corner to the centre of one base, "
    "and set the rest round it."
)


class Drop(Struct, frozen=True):
    """One unit to set down."""

    number: int
    """Its place in the order of drops, from 1."""
    unit: str
    title: str
    role: str
    anchor: Anchor
    """Its `str` is the whole instruction."""
    rest: str
    """How its other models stand. It may be empty."""
    carries: tuple[str, ...]
    """The titles of its passengers."""
    safe: bool
    danger: str
    """If they go first, in a few words: "Safe", or "Shot by 3, −96 pts"."""
    reason: str

    @property
    def where(self) -> str:
        """The anchor, with no line break between a length and its direction."""
        return str(self.anchor).replace('" ', '"\xa0')


class Briefing(Struct, frozen=True):
    title: str
    position: Position
    checklist: Checklist
    """If they go first."""
    first_turn: FirstTurn | None
    """If I go first."""
    seat: Seat
    drops: tuple[Drop, ...]
    away: tuple[str, ...]
    """What to declare before the drops: a line for each transport, and for each kind of reserves."""
    ranges: tuple[Range, ...]
    """Of every enemy unit."""
    tricks: tuple[Trick, ...]
    """The worst first."""

    @property
    def side(self) -> Side:
        return self.checklist.side

    @property
    def facts(self) -> str:
        """Who plays whom, and where."""
        position, side, enemy = self.position, self.side, opponent(self.side)
        mine = position.player(side).army_title or position.name_of(side)
        theirs = (
            position.player(enemy).faction or position.player(enemy).army_title or position.name_of(enemy)
        )
        sided = f"{mine} as the {side}".removeprefix(f"{side.capitalize()} as the ")
        parts = (
            mine if self.title.endswith(" zone") else sided,  # An event's plan may be for either.
            f"against {theirs}" * bool(position.army(enemy)),
            position.terrain.source.name,
            position.terrain.source.deployment,
            "enemy as placed, so not the worst case" * self.checklist.assumed.startswith("Enemy as placed"),
        )
        return " · ".join(part for part in parts if part and part not in self.title)

    @property
    def scores(self) -> list[tuple[str, str, str]]:
        """For each side that may go first: a heading, the answer, and its figures."""
        both = (("If they go first", self.checklist), ("If I go first", self.first_turn))
        return [
            (
                heading,
                each.headline,
                " · ".join(": ".join(total).replace(" ", "\xa0") for total in each.totals[1:]),
            )
            for heading, each in both
            if each
        ]

    def longest_shots(self, most: int = 4) -> list[str]:
        def told(each: Range) -> str:
            return f'{each.shoots:g}"' + f' ({each.indirect:g}" indirect)' * bool(each.indirect)

        ranked = sorted(self.ranges, key=lambda each: (-each.indirect, -each.shoots))
        return _grouped([(told(each), each.kind) for each in ranked if each.shoots], most)

    def longest_charges(self, most: int = 4) -> list[str]:
        def told(each: Range) -> str:
            return f'{each.charges:g}"' + f' (even odds {each.likely:g}")' * bool(each.likely)

        ranked = sorted(self.ranges, key=lambda each: (-each.charges, -each.likely))
        named = [(told(e), e.kind + " from a transport" * e.rides) for e in ranked if e.charges]
        return _grouped(named, most)

    @property
    def assumed(self) -> list[str]:
        checks, source = self.checklist, self.position.terrain.source
        lines = (
            f"If they go first: {checks.assumed}.",
            f"If I go first: {self.first_turn.assumed}." if self.first_turn else "",
            "Ranges count the move, over open ground, with the best rolls." * bool(self.ranges),
            flagged(checks.unsure),
            *checks.left_out,
            *source.doubts,
        )
        return list(filter(None, lines))


def _by_key(pairs: list[tuple[str, str]]) -> dict[str, list[str]]:
    return {key: [name for other, name in pairs if other == key] for key, _ in pairs}


def _grouped(pairs: list[tuple[str, str]], most: int) -> list[str]:
    return [f"{far} {few([*dict.fromkeys(names)], 2)}" for far, names in _by_key(pairs).items()][:most]


def _absence(position: Position, unit: Unit) -> str:
    if unit.place == "embarked":
        ride = transport_of(position, unit)
        return f"In {ride.title}" if ride else "Embarked"
    if unit.place == "reserves":
        return "In reserves, by Deep Strike" if arrives_anywhere(unit) else "In reserves"
    return "Not yet placed"


def _danger(checks: Checklist, unit: str) -> tuple[bool, str]:
    check = next(each for each in checks.units if each.unit == unit)
    threats, lost = check.threats, round(checks.loss.of(unit))
    parts = {
        "Not legal": check.violations,
        f"Shot by {len(threats.shot_by)}" if threats.shot_by else check.headline: True,
        f"−{lost} pts": lost,
    }
    return check.safe, ", ".join(text for text, applies in parts.items() if applies)


def briefing(
    title: str, position: Position, checks: Checklist, first: FirstTurn | None = None, aims: Aims = USUAL_AIMS
) -> Briefing:
    """From scores that are already known. A checklist that is not `brief` also prices the tricks."""
    side, terrain, resolved = checks.side, position.terrain, resolve(position)
    seat = seat_of(terrain, side)
    given, why = roles(position, side), reasons(position, checks, first)
    placed = (unit for each in drop_order(position, side) if (unit := position.unit(each)).on_table)
    drops, hiding = [], {check.unit for check in checks.units if check.verdict != "exposed"}
    for number, unit in enumerate(placed, 1):
        anchor = anchor_of(position, seat, unit, unit.id in hiding)
        riders = tuple(each.title for each in passengers(position, unit))
        role = "Not planned, only lined up" if unit.provisional else ROLE_NAMES[given[unit.id]]
        drops.append(
            Drop(
                number, unit.id, unit.title, role, anchor,
                the_rest(terrain, seat, unit, anchor), riders,
                *_danger(checks, unit.id), why[unit.id],
            )
        )  # fmt: skip
    absent = _by_key([(_absence(resolved, u), u.title) for u in resolved.army(side) if not u.on_table])
    return Briefing(
        title,
        position,
        checks,
        first,
        seat,
        tuple(drops),
        tuple(f"{where}: {', '.join(titles)}" for where, titles in absent.items()),
        tuple(ranges(resolved, side, aims.shooting)),
        (*infiltrators(resolved, side, aims.shooting), *tricks(resolved, checks, aims.shooting)),
    )


def scored_briefing(
    title: str, position: Position, side: Side, aims: Aims, progress: Callable[..., object] = lambda *_: None
) -> Briefing:
    """It works both scores out, which takes seconds."""
    checks = checklist(position, side, aims, lambda part, _: progress(0.5 * part))
    first = first_turn(position, side, aims, lambda part: progress(0.5 + 0.5 * part))
    return briefing(title, position, checks, first, aims)
