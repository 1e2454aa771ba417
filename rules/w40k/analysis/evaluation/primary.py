"""What a side's primary mission would pay over the outline of the battle, by the card's own lines."""

from collections import Counter
from collections.abc import Sequence
from functools import partial

import numpy as np

from geometry.shapes import Flags, Floats
from rules.core.stored import Side, opponent
from rules.w40k.analysis.evaluation.attrition import Outcome
from rules.w40k.analysis.evaluation.ground import even_draws, line_pay, things_of
from rules.w40k.analysis.evaluation.weights import WEIGHTS, ResultWeights
from rules.w40k.engine.missions.awards import BATTLE_CAPS, ROUND_CAP, is_due, lines_in_use
from rules.w40k.engine.missions.facts import Facts
from rules.w40k.rulings.objectives import objectives
from rules.w40k.state.missions import Moment, ScoringLine, Things
from rules.w40k.state.position import Position
from rules.w40k.state.turn import Turn

_CHANGING = ("controlled", "enemy_controlled", "held_at_start", "tagged", "is")
_KILLS = {"destroyed", "left", "destroyed_last_turn"}


def _name(test: str) -> str:
    return test.removeprefix("not ").partition(":")[0]


class Primary:
    def __init__(self, position: Position, side: Side) -> None:
        missions, self._facts, self.side = position.missions, Facts(position, side), side
        card = missions.card(missions.hand(side).primary)
        self._names = [each.id for each in objectives(position.terrain)]
        self._lines = lines_in_use(missions, side, card)
        self._deed = next((o for o in card.operations if o.target.of in ("objective", "area")), None)
        """What it does on objectives, if anything."""
        self._scored = Counter[int]()
        for award in missions.awards:
            self._scored[award.round] += award.vp * ((award.side, award.group) == (side, "primary"))
        self._places: dict[Things, Flags] = {}

    def _among(self, things: Things) -> Flags:
        """The objectives that pass the tests that never change."""
        if things not in self._places:
            fixed = Things("objective", tuple(t.partition(" or ")[0] for t in things.where if _name(t) not in _CHANGING))
            found = {each.id for each in self._facts.candidates(fixed)}
            self._places[things] = np.array([name in found for name in self._names], bool)
        return self._places[things]

    def _follows(self, things: Things) -> bool:
        """Whether the outline can tell how many of these there will be."""
        if things.of in ("action", "own_marker"):
            return self._deed is not None and self._deed.completes != "uncontested" and (things.of == "action" or self._deed.marker)
        return things.of == "objective" or not _KILLS.isdisjoint(things.where)

    def pay(self, outcomes: Sequence[Outcome], weights: ResultWeights) -> Floats:
        """The mean VP still to come in each case, within the caps."""
        side, facts, count = self.side, self._facts, len(self._names)
        lots, cases = even_draws(2 * count + 2), len(outcomes[0].lost[side])
        every = np.ones((cases, len(lots), 1), bool)

        def now(test: str) -> Flags:
            found = {each.id for each in facts.candidates(Things("objective", (test,)))}
            return every & np.array([name in found for name in self._names], bool)

        flags = {name: now(name) for name in _CHANGING[:3]}
        flags["tagged"] = now(f"tagged:{self._deed.tag if self._deed else ''}")
        flags["is"] = flags["tagged"] & False
        kills = {each: np.zeros(every.shape[:2]) for each in ("enemy", "friend")}
        rounds: dict[int, Floats] = {}

        def score(turn: Turn, moment: Moment) -> None:
            when, tiers = 0 if moment == "battle_end" else turn.round, dict[str, Floats]()
            for index, line in self._lines:
                if is_due(line, turn, side, moment):
                    tier = line.tier or str(index)
                    tiers[tier] = np.maximum(tiers.get(tier, 0.0), self._line(line, flags, kills, weights))
            rounds[when] = sum(tiers.values(), rounds.get(when, np.zeros(every.shape[:2])))

        for index, outcome in enumerate(outcomes):
            turn = outcome.turn
            if turn.side == side and turn.phase == "command" and not self._scored[turn.round] * (not index):
                score(turn, "command_end")
            if index or turn.phase == "command":
                flags["held_at_start"] = flags["controlled"]
            # One lot for each objective decides it in every turn, so what is held tends to stay held.
            flags["controlled"] = lots[:, :count] < outcome.holds[side][:, None]
            flags["enemy_controlled"] = lots[:, :count] > 1 - outcome.holds[opponent(side)][:, None]
            shifted = np.roll(lots, 7 * index, axis=0)
            kills["enemy"] = np.floor(weights.kills * outcome.lost[opponent(side)][:, None] + shifted[:, -1])
            if turn.side == side:
                flags["is"] = self._done(turn, flags, shifted[:, count:-2] < weights.deeds)
                flags["tagged"] = flags["tagged"] | flags["is"]
            if turn.phase != "end":
                score(turn, "turn_end")
            kills["friend"] = np.floor(weights.kills * outcome.lost[side][:, None] + shifted[:, -2])
        score(outcomes[-1].turn, "battle_end")
        total = sum(np.minimum(vp, ROUND_CAP - self._scored[n]) if n else vp for n, vp in rounds.items())
        return np.asarray(np.minimum(total, BATTLE_CAPS["primary"] - self._scored.total()).mean(axis=1))

    def _done(self, turn: Turn, flags: dict[str, Flags], tried: Flags) -> Flags:
        """The objectives on which it does its card's deed in this turn."""
        if (deed := self._deed) is None or turn.round < deed.first_round:
            return flags["is"]
        done = self._passing(deed.target, flags) & flags["controlled"] & tried
        return np.asarray(done & (done.cumsum(axis=2) <= (deed.most or len(self._names))))

    def _passing(self, things: Things, flags: dict[str, Flags]) -> Flags:
        found = self._among(things)
        for test in (*things.where, *["tagged"] * (things.of == "own_marker")):
            if _name(test) in flags:
                found = found & (flags[_name(test)] != test.startswith("not "))
        return found

    def _line(
        self, line: ScoringLine, flags: dict[str, Flags], kills: dict[str, Floats], weights: ResultWeights
    ) -> Floats:
        def count(things: Things) -> Floats:
            return kills[things.of] if things.of in kills else np.asarray(self._passing(things, flags).sum(axis=-1))

        if all(map(self._follows, things_of(line))):
            narrow = any(things.of == "enemy" and len(things.where) > 1 for things in things_of(line))
            return line_pay(line, count) * (weights.narrow if narrow else 1.0)
        return np.asarray(weights.other * line.vp)
