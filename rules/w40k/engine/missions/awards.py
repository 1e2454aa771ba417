"""What a card's lines are worth at a moment, and the caps on the score."""

from collections import Counter
from collections.abc import Iterable, Mapping

from msgspec import Struct
from msgspec.structs import replace

from rules.core.stored import SIDES, InputError, Side
from rules.w40k.abilities.wording import capitalised
from rules.w40k.engine.missions.facts import Facts, Thing
from rules.w40k.rulings.regions import Undecided
from rules.w40k.state.missions import Award, Card, Group, Missions, Moment, ScoringLine
from rules.w40k.state.position import Position
from rules.w40k.state.turn import ROUNDS, Turn

BATTLE_CAPS: dict[Group, int] = {"primary": 45, "secondary": 45, "painted": 10}
ROUND_CAP = 15
FIXED_CARD_CAP = 20
MOST_VP = 100


class Verdict(Struct, frozen=True):
    """One line of a card, judged."""

    index: int
    line: ScoringLine
    vp: int = 0
    why: str = ""
    units: tuple[str, ...] = ()
    doubt: str = ""
    """Why the player must say, where the table cannot."""


def is_due(line: ScoringLine, turn: Turn, side: Side, moment: Moment) -> bool:
    if moment == "battle_end" or line.moment == "battle_end":
        return moment == line.moment
    if not line.rounds[0] <= turn.round <= line.rounds[1]:
        return False
    own = turn.side == side
    if line.last_turn and turn.round == ROUNDS and own:
        return moment == "turn_end" and (line.moment == "command_end" or side != turn.first)
    return moment == line.moment and line.turn in ("either", "own" if own else "enemy")


def next_command_phase(position: Position, side: Side) -> Position | None:
    """The same table at the player's next Command phase that can score, if one is left."""
    turn = position.turn
    ahead = turn.phase == "command" if turn.side == side else turn.side == turn.first
    when = max(2, turn.round + (not ahead))
    return replace(position, turn=replace(turn, round=when, side=side)) if when <= ROUNDS else None


def lines_in_use(missions: Missions, side: Side, card: Card) -> list[tuple[int, ScoringLine]]:
    approach = missions.hand(side).approach or "tactical"
    return [(index, line) for index, line in enumerate(card.lines) if line.approach in (None, approach)]


def verdicts(facts: Facts, card: Card, moment: Moment, said: Mapping[str, int]) -> list[Verdict]:
    """The lines that score now, or might. `said` has the player's count for a line, by its number."""
    found = [
        _told(index, line, said[str(index)]) if str(index) in said else _judged(facts, index, line)
        for index, line in lines_in_use(facts.missions, facts.side, card)
        if is_due(line, facts.position.turn, facts.side, moment)
    ]
    best: dict[str, Verdict] = {}
    for verdict in found:
        if verdict.vp > best.setdefault(verdict.line.tier, verdict).vp:
            best[verdict.line.tier] = verdict

    def counts(verdict: Verdict) -> bool:
        tier = verdict.line.tier
        if verdict.doubt:
            return not tier or verdict.line.vp > best[tier].vp
        return verdict.vp > 0 and (not tier or verdict is best[tier])

    return list(filter(counts, found))


def _worth(line: ScoringLine, count: int) -> int:
    return min(line.vp * count, line.most or MOST_VP)


def _told(index: int, line: ScoringLine, count: int) -> Verdict:
    return Verdict(index, line, _worth(line, count), f"{capitalised(line.text)}: as the player says.")


def _judged(facts: Facts, index: int, line: ScoringLine) -> Verdict:
    shown: list[Thing] = []
    try:
        for condition in line.needs:
            if (met := facts.meets(condition)) is None:
                return Verdict(index, line)
            shown += met
        if line.needs_one:
            if (met := next((m for c in line.needs_one if (m := facts.meets(c)) is not None), None)) is None:
                return Verdict(index, line)
            shown += met
        if line.per:
            shown = facts.find(line.per)
    except Undecided as missing:
        return Verdict(index, line, doubt=str(missing))
    count = len(shown) if line.per else 1
    named = "; ".join(f"{name} x{n}" if n > 1 else name for name, n in Counter(t.name for t in shown).items())
    why = f"{line.vp} VP for {line.text}" if line.per else capitalised(line.text)
    why += f": {named}." if named else "."
    if _worth(line, count) < line.vp * count:
        why += f" The card gives at most {line.most}."
    units = dict.fromkeys(unit for thing in shown for unit in facts.earners(thing))
    return Verdict(index, line, _worth(line, count), why, tuple(units))


def with_verdicts(
    position: Position, side: Side, card: Card, moment: Moment, scored: Iterable[Verdict]
) -> Position:
    when = 0 if moment == "battle_end" else position.turn.round
    for each in scored:
        why = f"Asks you, as {each.doubt}: {each.line.text}?" if each.doubt else each.why
        position = add_award(
            position, Award("new", side, card.kind, card.id, when, each.vp, 0, why, units=each.units)
        )
    return position


def add_award(position: Position, award: Award) -> Position:
    """Enters it on the score sheet within the caps.

    Its id comes from its moment and card, so that one added as a correction does not meet a later one.
    """
    awards = position.missions.awards
    taken = {each.id for each in awards}
    turn, source = position.turn, "hand" if award.changed else award.card[:32]
    stem = f"{turn.round}{turn.side[0]}-{turn.phase}-{award.side[0]}-{source}"
    fresh = next(name for n in range(len(awards) + 1) if (name := f"{stem}-{n + 1}") not in taken)
    return with_awards(position, (*awards, replace(award, id=fresh)))


def change_award(position: Position, award_id: str, earned: int | None) -> Position:
    """Sets an award by hand, or takes it away with None. Later awards get what the caps then leave them."""
    if earned is not None and not 0 <= earned <= MOST_VP:
        raise InputError(f"an award is from 0 to {MOST_VP} VP, not {earned}")
    awards = (
        replace(award, earned=earned, changed=True) if award.id == award_id else award
        for award in position.missions.awards
        if award.id != award_id or earned is not None
    )
    return with_awards(position, tuple(awards))


def with_awards(position: Position, awards: tuple[Award, ...]) -> Position:
    """A round that is typed in the grid gives that much in all: its award makes up what the cards do not."""
    missions, used = position.missions, Counter[tuple[object, ...]]()
    typed = {(award.side, award.group, award.round): award.earned for award in awards if award.typed}
    capped = []
    for award in awards:
        caps: dict[tuple[object, ...], int] = {(award.side, award.group): BATTLE_CAPS[award.group]}
        cell = award.side, award.group, award.round
        caps[cell] = min(ROUND_CAP if award.round else MOST_VP, typed.get(cell, MOST_VP))
        if award.group == "secondary" and award.card and missions.hand(award.side).approach == "fixed":
            caps[award.side, award.group, award.card] = FIXED_CARD_CAP
        vp = min(award.earned, *(cap - used[key] for key, cap in caps.items()))
        used.update(dict.fromkeys(caps, vp))
        capped.append(award if vp == award.vp else replace(award, vp=vp))
    totals = position.turn.vp
    for side in SIDES:
        before, after = (sum(a.vp for a in each if a.side == side) for each in (missions.awards, capped))
        totals = totals.plus(side, after - before)
    return replace(
        position, missions=replace(missions, awards=tuple(capped)), turn=replace(position.turn, vp=totals)
    )
