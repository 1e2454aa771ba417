"""What a side's primary mission would pay over the outline of the battle, by the card's own lines.

The outline gives only chances, so the card is scored in many samples of them. Arrays run by case, by sample,
and by objective.
"""

from collections import Counter
from collections.abc import Iterator, Sequence

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from geometry.shapes import Flags, Floats
from rules.core.stored import Side, opponent
from rules.w40k.analysis.evaluation.attrition import Outcome
from rules.w40k.analysis.evaluation.ground import even_draws, line_pay, things_of
from rules.w40k.analysis.evaluation.weights import ResultWeights
from rules.w40k.engine.missions.awards import BATTLE_CAPS, ROUND_CAP, is_due, lines_in_use
from rules.w40k.engine.missions.facts import Facts
from rules.w40k.rulings.objectives import objectives
from rules.w40k.state.missions import Moment, ScoringLine, Things
from rules.w40k.state.position import Position
from rules.w40k.state.turn import Turn

_CHANGING = ("controlled", "enemy_controlled", "held_at_start", "tagged", "is")
_KILLS = {"destroyed", "left", "destroyed_last_turn"}


class _Sample(Struct, frozen=True):
    """All that changes, as a card would see it."""

    passes: dict[str, Flags]
    """By the name of a test, the objectives that pass it."""
    kills: Floats
    losses: Floats
    """The enemy's units that were destroyed in this turn, and its own in the last."""


def _name(test: str) -> str:
    return test.removeprefix("not ").partition(":")[0]


class Primary:
    def __init__(self, position: Position, side: Side) -> None:
        missions, self._facts, self.side = position.missions, Facts(position, side), side
        card = missions.card(missions.hand(side).primary)
        self._names = [each.id for each in objectives(position.terrain)]
        self._lines = lines_in_use(missions, side, card)
        self._deed = next((each for each in card.operations if each.target.of in ("objective", "area")), None)
        """What it does on objectives, if anything. They stand in for the other areas."""
        self._scored = Counter[int]()
        for award in missions.awards:
            self._scored[award.round] += award.vp * ((award.side, award.group) == (side, "primary"))
        self._places: dict[Things, Flags] = {}

    def pay(self, outcomes: Sequence[Outcome], weights: ResultWeights) -> Floats:
        """The mean VP still to come in each case, within the caps."""
        rounds: dict[int, Floats] = {}
        for turn, moment, sample in self._scorings(outcomes, weights):
            when, tiers = 0 if moment == "battle_end" else turn.round, dict[str, Floats]()
            for index, line in self._lines:
                if is_due(line, turn, self.side, moment):
                    tier = line.tier or str(index)
                    tiers[tier] = np.maximum(tiers.get(tier, 0.0), self._line(line, sample, weights))
            rounds[when] = sum(tiers.values(), rounds.get(when, np.zeros_like(sample.kills)))
        total = sum(np.minimum(vp, ROUND_CAP - self._scored[n]) if n else vp for n, vp in rounds.items())
        return np.asarray(np.minimum(total, BATTLE_CAPS["primary"] - self._scored.total()).mean(axis=1))

    def _scorings(
        self, outcomes: Sequence[Outcome], weights: ResultWeights
    ) -> Iterator[tuple[Turn, Moment, _Sample]]:
        side, count, facts = self.side, len(self._names), self._facts
        draws = even_draws(2 * count + 2)
        sample = self._present(np.zeros((len(outcomes[0].lost[side]), len(draws))))
        scoring = any((task.kind, task.side) == ("score", side) for task in facts.missions.tasks)
        for index, outcome in enumerate(outcomes):
            turn, passes = outcome.turn, dict(sample.passes)
            if turn.phase == "command":
                if turn.side == side and (index or not self._scored[turn.round]):
                    yield turn, "command_end", sample
                passes["held_at_start"] = passes["controlled"]
            # One draw for each objective serves every turn, so that what is held tends to stay held.
            passes["controlled"] = draws[:, :count] < outcome.holds[side][:, None]
            passes["enemy_controlled"] = draws[:, :count] > 1 - outcome.holds[opponent(side)][:, None]
            fresh = np.roll(draws[:, count:], index, axis=0)
            if turn.side == side and turn.phase in ("command", "movement", "shooting"):
                passes["is"] = self._done(turn, passes, fresh[:, :count] < weights.deeds)
                passes["tagged"] = passes["tagged"] | passes["is"]
            kills = np.floor(outcome.lost[opponent(side)][:, None] + fresh[:, -1])
            sample = _Sample(passes, kills if index else kills + sample.kills, sample.losses)
            if turn.phase != "end" or scoring:
                yield turn, "turn_end", sample
            sample = replace(sample, losses=np.floor(outcome.lost[side][:, None] + fresh[:, -2]))
        yield outcomes[-1].turn, "battle_end", sample

    def _present(self, nothing: Floats) -> _Sample:
        tests = (*_CHANGING[:3], f"tagged:{self._deed.tag if self._deed else ''}")
        passes = {_name(test): self._found(Things("objective", (test,))) for test in tests}
        doing = {each.target for each in self._facts.missions.attempts if each.state != "failed"}
        passes["is"] = np.array([name in doing for name in self._names], bool)
        counted = Things("enemy", ("destroyed",)), Things("friend", ("destroyed_last_turn",))
        kills, losses = (nothing + len(self._facts.candidates(each)) for each in counted)
        begun = self._facts.position.turn.phase != "command"
        return _Sample(passes, kills * begun, losses)

    def _found(self, things: Things) -> Flags:
        if things not in self._places:
            found = {each.id for each in self._facts.candidates(things)}
            self._places[things] = np.array([name in found for name in self._names], bool)
        return self._places[things]

    def _passing(self, things: Things, passes: dict[str, Flags]) -> Flags:
        fixed = (test.partition(" or ")[0] for test in things.where if _name(test) not in _CHANGING)
        found = self._found(Things("objective", tuple(fixed)))
        for test in (*things.where, *["tagged"] * (things.of == "own_marker")):
            if _name(test) in _CHANGING:
                found = found & (passes[_name(test)] != test.startswith("not "))
        return found

    def _done(self, turn: Turn, passes: dict[str, Flags], tried: Flags) -> Flags:
        """The objectives on which it does its card's deed in this turn."""
        if (deed := self._deed) is None or turn.round < deed.first_round:
            return passes["controlled"] & False
        done = self._passing(deed.target, passes) & passes["controlled"] & tried
        return np.asarray(done & (done.cumsum(axis=2) <= (deed.most or len(self._names))))

    def _follows(self, things: Things) -> bool:
        """Whether the outline can tell how many of these there will be."""
        if things.of not in ("action", "own_marker"):
            return things.of == "objective" or not _KILLS.isdisjoint(things.where)
        deed = self._deed if self._deed and "shooting" in self._deed.at else None
        return deed is not None and deed.completes != "uncontested" and (things.of == "action" or deed.marker)

    def _line(self, line: ScoringLine, sample: _Sample, weights: ResultWeights) -> Floats:
        def count(things: Things) -> Floats:
            if things.of in ("enemy", "friend"):
                return sample.kills if things.of == "enemy" else sample.losses
            return np.asarray(self._passing(things, sample.passes).sum(axis=-1))

        if not all(map(self._follows, things_of(line))):
            return np.asarray(weights.other * line.vp)
        narrow = any(things.of == "enemy" and len(things.where) > 1 for things in things_of(line))
        return line_pay(line, count) * (weights.narrow if narrow else 1.0)
