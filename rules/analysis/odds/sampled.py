"""Odds by simulation, for attacks whose exact answer would take too long."""

from collections import Counter
from collections.abc import Sequence
from itertools import chain, repeat

import numpy as np

from rules.analysis.odds.standing import Plan, Standing
from rules.battle.attacks.allocation import Wounds, next_mortal, next_struck
from rules.battle.attacks.estimates import loss_chances
from rules.battle.attacks.modifiers import Amount, Attack, chances
from rules.battle.attacks.pools import Pool

MOST_TRIALS, FEWEST_TRIALS = 4000, 200
STEPS = 60_000
"""Trials stop once they have resolved about this many pools and blows."""


class _Trials:
    def __init__(self, standing: Standing) -> None:
        self.standing = standing
        self.random = np.random.default_rng(0)
        self.steps = 0

    def total(self, amount: Amount, copies: int) -> int:
        spread = chances(amount)
        return int(self.random.multinomial(copies, spread) @ np.arange(len(spread)))

    def wounds_made(self, attack: Attack, pool: Pool) -> tuple[int, int]:
        """Those that allow a save, and devastating ones."""
        hits = pool.fixed + sum(self.total(*each) for each in Counter(pool.random).items())
        automatic = 0
        if attack.hit:
            faces = self.random.multinomial(hits, attack.hit.faces()).tolist()
            critical = sum(faces[attack.hit.critical - 1 :])
            automatic = critical if attack.lethal else 0
            hits = (
                sum(faces[attack.hit.need - 1 :]) - automatic + self.total(Amount(attack.sustained), critical)
            )
        faces = self.random.multinomial(hits, attack.wound.faces()).tolist()
        devastating = sum(faces[attack.wound.critical - 1 :]) if attack.devastating else 0
        return sum(faces[attack.wound.need - 1 :]) + automatic - devastating, devastating

    def after_pool(self, plan: Plan, pool: Pool, wounds: Wounds) -> Wounds:
        bodies, saves = self.standing.bodies, self.standing.saves(plan)
        saveable, devastating = self.wounds_made(plan.attack, pool)
        faces = self.random.multinomial(saveable, saves[plan.order[0]].faces()).tolist()
        self.steps += 5
        for face, count in chain(enumerate(faces, 1), [(0, devastating)]):
            for _ in repeat(None, count):
                struck = (
                    next_struck(bodies, wounds, plan.order)
                    if face
                    else next_mortal(bodies, wounds, plan.picked)
                )
                if struck is None or (face and face >= saves[bodies[struck].group].need):
                    break
                loss = loss_chances(plan.attack.D, bodies[struck].feel_no_pain)
                if len(loss) == 1:
                    break
                lost = int(self.random.multinomial(1, loss).argmax())
                wounds = (*wounds[:struck], max(0, wounds[struck] - lost), *wounds[struck + 1 :])
                self.steps += 1
        return wounds


def sampled(standing: Standing, pools: Sequence[Pool]) -> Counter[Wounds]:
    """How many trials ended in each state. The same attacks always give the same answer."""
    trials = _Trials(standing)
    ended: Counter[Wounds] = Counter()
    for done in range(MOST_TRIALS):
        if done >= FEWEST_TRIALS and trials.steps > STEPS:
            break
        wounds = standing.start
        for pool in pools:
            if plan := standing.plan(pool, wounds):
                wounds = trials.after_pool(plan, pool, wounds)
        ended[wounds] += 1
    return ended
