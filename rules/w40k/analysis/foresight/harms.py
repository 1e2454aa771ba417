"""How a side's rules can hurt the other army without a shot or a charge of its own next turn."""

import math
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import groupby
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from rules.w40k.abilities.grants import recipients_of
from rules.w40k.abilities.sense import is_shooting
from rules.w40k.analysis.foresight.choices import Choice, Line, as_usable, every_choice, holders
from rules.w40k.analysis.foresight.horizon import Horizon
from rules.w40k.analysis.foresight.openings import IF_HURT, outlook
from rules.w40k.engine.faction.acts import amount_of
from rules.w40k.engine.phases.shooting import THROWERS
from rules.w40k.rulings.attacks.aiming import SNAP_REACH
from rules.w40k.rulings.holders import Holding
from rules.w40k.rulings.moves.aims import CHARGE_RANGE
from rules.w40k.rulings.permissions import FRAY
from rules.w40k.rulings.ranges import ENGAGEMENT
from rules.w40k.rulings.rule_uses import Usable
from rules.w40k.state.conditions import ALWAYS, Condition
from rules.w40k.state.rules import TIMES, Act, ActKind, Clause, Moment, Rule, Splash
from rules.w40k.state.turn import ROUNDS

Stage = Literal["before", "moving", "moved", "fighting"]
"""Before its side's next move; as it moves, and so before its last arrival; after that; once it charges."""
Means = Literal["wounds", "guns", "charge"]
_WOUNDING: tuple[ActKind, ...] = ("mortal", "destroy", "hazard")
_ATTACKS: dict[ActKind, tuple[Means, float]] = {
    "shoot": ("guns", math.inf),
    "snap_shoot": ("guns", SNAP_REACH),
    "charge": ("charge", CHARGE_RANGE),
}
_WHEN_HURT: tuple[Moment, ...] = ("targeted", "was_attacked", "lost_wounds", "lost_models", "destroyed")
_HEROES = Condition(lacks=("Vehicle",)), Condition(("Character", "Walker"))
CORE = (
    Rule(
        "Explosives",  # 15.05
        Condition(THROWERS, not_state=("advanced", "fell_back")),
        kind="stratagem", cp=1, at="during", phase=("your_shooting",),
        to="enemy", among=Condition(within=8, visible=True), do=(Act("mortal", 1, dice=6, on=4),),
    ),
    Rule(
        "Fire Overwatch",  # 15.08
        Condition(lacks=("Titanic",)),
        kind="stratagem", cp=1, at="end", phase=("enemy_movement",), do=(Act("snap_shoot"),),
    ),
    Rule(
        "Heroic Intervention",  # 15.11
        Condition(lacks=("Aircraft",), any=_HEROES),
        kind="stratagem", cp=2, at="end", phase=("enemy_charge",), do=(Act("charge", FRAY),),
    ),
)  # fmt: skip
"""The core stratagems that are harms, as the rule book would write them."""


class Aim(Struct, frozen=True):
    """Whom one part of a clause can hurt, and how."""

    means: Means
    inches: float | None
    """From its holder. None if it asks no distance."""
    visible: bool
    asks: tuple[Condition, ...] = ()
    """The rest of what its victim must meet."""
    everyone: bool = False
    splash: Splash | None = None
    """Then all that is asked of a neighbour, and it hurts those so near to that one."""


class Harm(Struct, frozen=True, cache_hash=True):
    horizon: Horizon
    choice: Choice
    holding: Holding
    aim: Aim
    stage: Stage
    tick: int
    spends: tuple[str, ...]
    """Its rule with its cost, unless it is free."""
    most: float
    """The wounds that it can take from one unit."""

    @property
    def title(self) -> str:
        return self.choice.rule.name

    @property
    def is_their_choice(self) -> bool:
        """It waits for nothing that the other side does or suffers."""
        clause = self.choice.clause
        return clause.whose == "own" and clause.at not in (*_WHEN_HURT, "killed_unit", "killed_model")

    @property
    def user(self) -> str:
        """The id of the unit that has a use of its own. Empty where the whole army has one (15.01)."""
        clause, unit = self.choice.clause, self.holding.unit
        return "" if clause.per_army or self.choice.rule.is_stratagem(clause) or unit is None else unit.id

    @property
    def needs_a_gun(self) -> bool:
        return self.aim.means == "guns" or bool(self.aim.splash and is_shooting(self.choice.clause))

    @property
    def hits_all(self) -> bool:
        """Whether it reaches at once every unit that it can reach."""
        return self.aim.everyone and (self.aim.inches is None or self.stage == "before")


@lru_cache(maxsize=16)
def harms(horizon: Horizon, paid: bool) -> tuple[Harm, ...]:
    """The free ones, or the others, to the end of the side's next turn.

    Shots and charges are here only if they come before its last arrival, as they may then clear a screen.
    """
    every = every_choice((*horizon.rules, *CORE))
    alike = (list(each) for _, each in groupby(every, lambda each: (each.rule, each.index, each.mode)))
    return tuple(harm for rolls in alike if bool(_cost(rolls[0])) == paid for harm in _harms(horizon, rolls))


def _cost(choice: Choice) -> str:
    return choice.cost or IF_HURT * (choice.clause.at in _WHEN_HURT)


def _harms(horizon: Horizon, rolls: Sequence[Choice]) -> Iterator[Harm]:
    """For a choice with each result of its roll."""
    choice, clause = rolls[0], rolls[0].clause
    shocks = _punished(choice.rule, horizon.rules)
    aims = {line: aims_of(line, shocks) for each in rolls for line in each.lines}
    if not any(aims.values()):
        return
    spends = (f"{choice.title} ({cost})",) if (cost := _cost(choice)) else ()
    last = ROUNDS if horizon.turn.round <= ROUNDS else math.inf
    ticks = [
        tick for tick in horizon.ticks_for(clause, "end") if tick and horizon.at(tick).turn.round <= last
    ]
    acts = ([act for line in each.lines if aims[line] for act in line[-1].do] for each in rolls)
    hurting = (*_WOUNDING, *_ATTACKS, *["shock_test"] * bool(shocks))
    most = max(sum(_most(act) for act in each if act.kind in hurting) for each in acts) or math.inf
    most *= clause.times * (1 if clause.limit == "battle" else len(ticks))
    for stage, due in groupby(ticks, lambda tick: _stage(horizon, clause, tick)):
        every = dict.fromkeys(aim for each in aims.values() for aim in each)
        if timely := [aim for aim in every if _is_timely(aim, clause, stage)]:
            able = {holding: tick for tick in due for holding in _able(horizon, choice, tick)}
            for holding, tick in able.items():
                yield from (Harm(horizon, choice, holding, aim, stage, tick, spends, most) for aim in timely)


def _is_timely(aim: Aim, clause: Clause, stage: Stage) -> bool:
    if clause.at in _WHEN_HURT:
        return stage == "before"
    return aim.means == "wounds" or stage in ("before", "moving")


def _able(horizon: Horizon, choice: Choice, tick: int) -> Iterator[Holding]:
    """Those that could use it then."""
    judge, army = outlook(horizon).at(tick)
    if choice.rule in CORE:
        usables = [Usable(Holding(choice.rule, horizon.side, each), 0) for each in judge.armies[horizon.side]]
    else:
        usables = holders(horizon).get((choice.rule, choice.index), [])
    return (able.holding for each in usables if (able := as_usable(judge, army, choice, each)))


def _stage(horizon: Horizon, clause: Clause, tick: int) -> Stage:
    moving, charging = horizon.tick_of("movement"), horizon.tick_of("charge")
    if tick < moving or (tick == moving and clause.at == "start"):
        return "before"
    if tick == moving and clause.at != "end":
        return "moving"
    return "moved" if tick < charging or (tick == charging and clause.at == "start") else "fighting"


def wounds_by(clause: Clause) -> bool:
    return any(act.kind in _WOUNDING for each in clause.every() for act in each.do)


@lru_cache(maxsize=1024)
def _punishments(rule: Rule) -> tuple[Condition, ...]:
    """What an enemy must meet to be wounded by this rule for a failed battle-shock roll."""
    answers = (each for each in rule.clauses if (each.at, each.whose) == ("failed_shock", "enemy"))
    return tuple(each.subject or ALWAYS for each in answers if wounds_by(each))


def _punished(rule: Rule, rules: tuple[Rule, ...]) -> tuple[Condition, ...]:
    """The same, for a roll that this rule forces. A punishment with a range is a harm of its own."""
    if not any(act.kind == "shock_test" for top in rule.clauses for each in top.every() for act in each.do):
        return ()
    if _punishments(rule):
        return (ALWAYS,)
    return tuple(each for other in rules for each in _punishments(other) if not each.within)


def aims_of(line: Line, shocks: tuple[Condition, ...] = ()) -> list[Aim]:
    """`shocks` are what a unit must meet to be wounded for failing a roll that it forces."""
    return [*_attacks(line), *_wounds(line, shocks), *_splash(line)]


def _attacks(line: Line) -> Iterator[Aim]:
    for act in (each for each in line[-1].do if each.kind in _ATTACKS):
        means, inches = _ATTACKS[act.kind]
        capped = isinstance(act.amount, int) and act.amount
        yield Aim(means, capped or inches, visible=means == "guns")


def _wounds(line: Line, shocks: tuple[Condition, ...]) -> Iterator[Aim]:
    kinds = {act.kind for act in line[-1].do}
    wounds = "wounds" in line[-1].changes or not kinds.isdisjoint(_WOUNDING)
    victims = (ALWAYS,) if wounds else shocks * ("shock_test" in kinds)
    if victims and (aim := _aim(line)):
        yield from (aim if each == ALWAYS else replace(aim, asks=(*aim.asks, each)) for each in victims)


def _splash(line: Line) -> Iterator[Aim]:
    if splash := line[-1].splash:
        aim = Aim("wounds", math.inf, visible=True) if is_shooting(line[0]) else _aim(line)
        yield from [replace(aim, splash=splash)] if aim else ()


def _aim(line: Line) -> Aim | None:
    """None if it needs an attack or a fight, as it is then counted with that."""
    top, (to, asks) = line[0], recipients_of(line, used=False)
    flown_over = (top.at, top.whose, to) == ("moved_over", "own", "other")
    answered = (top.whose, to) == ("enemy", "subject")
    if not (flown_over or answered or to in ("enemy", "enemies")):
        return None
    asks = (*asks, *filter(None, (top.other if flown_over else top.subject if answered else None,)))
    reach = min((far for each in asks if (far := each.within or each.wholly_within)), default=None)
    anywhere = top.at in TIMES or "wounds" in line[-1].changes
    if not (flown_over or (anywhere if reach is None else reach > ENGAGEMENT)):
        return None
    visible, rest = any(each.visible for each in asks), tuple(map(_but_for_distance, asks))
    return Aim("wounds", ENGAGEMENT if flown_over else reach, visible, rest, to == "enemies")


def _but_for_distance(asked: Condition) -> Condition:
    """Any objective may be the one that is picked."""
    state = (*asked.state, "on_objective") if asked.objective else asked.state
    return replace(asked, within=None, wholly_within=None, visible=False, state=state)


def _most(act: Act) -> float:
    if act.kind == "mortal" and not isinstance(act.dice, str) and (amount := amount_of(act)):
        return min(act.most or math.inf, (amount.count * amount.sides + amount.plus) * (act.dice or 1))
    return math.inf
