"""A clause taken apart into what it gives to whom, and for how long."""

from collections import Counter
from collections.abc import Iterator
from functools import cached_property, lru_cache

from msgspec import Struct
from msgspec.structs import replace

from rules.core.stored import Side
from rules.w40k.abilities.condition_wording import stated
from rules.w40k.state.conditions import ALWAYS, Condition, keys_of, only, parted, without
from rules.w40k.state.effects import Effect
from rules.w40k.state.rules import PICKED, Clause, PhaseName, Recipient, Rule, Span
from rules.w40k.state.turn import TURN_PHASES, Phase, RuleUse, Turn

Needs = tuple[tuple[int, int], ...]
TRAITS = ("has", "lacks", "marked", "unmarked")
_OF_ATTACK = (*TRAITS, "own_mark", "within", "beyond")
"""What each attack judges of its foe."""
_FOREVER = 10_000
_STARTS: dict[Span, Phase] = {
    "your_command": "command",
    "your_movement": "movement",
    "your_shooting": "shooting",
}


class Grant(Struct, frozen=True, cache_hash=True, dict=True):
    """One effect of a rule. Equal ones count once, however many units give them (22.01)."""

    effect: Effect
    """Its `when` holds only what each attack decides."""
    side: Side
    to: Recipient
    of_holder: tuple[Condition, ...]
    of_recipient: tuple[Condition, ...]
    of_foe: tuple[tuple[str, Condition], ...]
    """What the table decides about the other unit in an attack, and the mark that says so."""
    phases: tuple[tuple[PhaseName, ...], ...]
    models: tuple[str, ...]
    not_models: tuple[str, ...]
    from_unit: bool
    until: Span
    on: tuple[int, ...]
    """The rolls that give it. What two results each give adds up."""

    @property
    def names_things(self) -> bool:
        """Other rules' conditions may ask about it, so it is settled first."""
        return self.effect.kind in ("mark", "keyword", "aura")

    @cached_property
    def settled(self) -> tuple[Condition, ...]:
        """What it asks of its holder that no move can change."""
        return tuple(each if _is_settled(each) else only(each, *TRAITS, "round") for each in self.of_holder)

    @cached_property
    def stays_home(self) -> bool:
        """Its holder alone decides it, and has it."""
        asked = (parted(each)[0] for each in (*self.of_holder, *self.of_recipient))
        return self.to in ("unit", "model", "led_unit") and all(map(_is_settled, asked))


def _is_settled(condition: Condition) -> bool:
    """Whether the unit's traits and the round decide it."""
    inner = (*condition.any, *condition.none)
    return set(keys_of(condition)) <= {*TRAITS, "round", "any", "none"} and all(map(_is_settled, inner))


def acts_on(clause: Clause, rolled: int | None) -> bool:
    """Whether the roll lets it act. Until the dice are rolled, it does not."""
    return not clause.on or (rolled is not None and clause.on[0] <= rolled <= (*clause.on, _FOREVER)[1])


def holds_sets(faces: Counter[int], needs: tuple[Needs, ...]) -> bool:
    """Whether there is a set of like dice for each need, with no die used twice."""
    return not needs or any(
        holds_sets(faces - Counter({face: like}), needs[1:])
        for like, least in needs[0]
        for face, shown in faces.items()
        if face >= least and shown >= like
    )


def lines_of(clause: Clause, modes: tuple[str, ...], rolled: int | None) -> Iterator[tuple[Clause, ...]]:
    """The clause and each within it that acts, after all those that hold it."""
    if acts_on(clause, rolled):
        yield (clause,)
    for each in (*clause.plus, *(mode for mode in clause.modes if mode.name in modes)):
        if each.on or acts_on(clause, rolled):
            yield from ((clause, *line) for line in lines_of(each, modes, rolled))


def recipients_of(line: tuple[Clause, ...], used: bool) -> tuple[Recipient, tuple[Condition, ...]]:
    """Whom its last clause reaches, and what they must still meet. A picked unit has met its `among`."""
    own = since_recipient(line)
    to = own[0].to or "unit"
    settled = used and (to in PICKED or to in ("subject", "other"))
    return to, tuple(each.among for each in own[settled:] if each.among)


def since_recipient(line: tuple[Clause, ...]) -> tuple[Clause, ...]:
    """From the last clause that says whom it goes `to`."""
    return line[max((index for index, each in enumerate(line) if each.to), default=0) :]


def models_named_by(line: tuple[Clause, ...]) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """The names of the only models that its last clause reaches, if any, and of those that it leaves out."""
    own = since_recipient(line)
    only_these = next((each.models for each in reversed(own) if each.models), ())
    return only_these, tuple(name for each in own for name in each.not_models)


def span_of(line: tuple[Clause, ...]) -> Span:
    return next((each.until for each in reversed(line) if each.until), "phase")


def _in_attack(
    effect: Effect, conditions: tuple[Condition, ...], side: Side
) -> tuple[Effect, tuple[tuple[str, Condition], ...]]:
    when, foes = [], []
    for condition in (parted(each)[2] for each in conditions):
        effect = replace(effect, scope=condition.attack or effect.scope)
        effect = replace(effect, on_critical=effect.on_critical or condition.critical_wound)
        if foe := condition.foe:
            condition = replace(condition, foe=only(foe, *_OF_ATTACK))
            if (rest := without(foe, *_OF_ATTACK)) != ALWAYS:
                foes.append((mark := f"{stated([rest])} ({side})", rest))
                when.append(Condition(foe=Condition(marked=(mark,))))
        when.append(without(condition, "attack", "critical_wound"))
    return replace(
        effect, when=tuple(each for each in when if each not in (ALWAYS, Condition(foe=ALWAYS)))
    ), tuple(foes)


def _asked(conditions: tuple[Condition, ...]) -> tuple[Condition, ...]:
    return tuple(part for each in conditions for part in parted(each)[:2] if part != ALWAYS)


@lru_cache(maxsize=4096)
def grants_of(
    rule: Rule, index: int, side: Side, modes: tuple[str, ...] = (), rolled: int | None = None
) -> tuple[Grant, ...]:
    """Those of a standing clause, or of one that was used with these modes and this roll."""
    top, found = rule.clauses[index], []
    for line in lines_of(top, modes, rolled):
        if any(each.built_in for each in line):
            continue
        to, among = recipients_of(line, used=top.at is not None)
        # What was judged as it was used is not judged again.
        live = [each for each in line if not (top.at and (each is top or each in top.modes))]
        of_holder = _asked(tuple(c for each in live for c in (each.who or ALWAYS, *each.when)))
        for effect in line[-1].effects:
            conditions = (*(c for each in line for c in each.when), *effect.when)
            given, foes = _in_attack(replace(effect, name=rule.name), conditions, side)
            found.append(
                Grant(
                    given,
                    side,
                    to,
                    of_holder,
                    _asked((*among, *effect.when)),
                    foes,
                    tuple(each.phase for each in live if each.phase),
                    *models_named_by(line),
                    any(each.from_unit for each in line),
                    span_of(line),
                    line[-1].on,
                )
            )
    return tuple(found)


def in_phase(phases: tuple[PhaseName, ...], turn: Turn, side: Side) -> bool:
    whose = "your" if turn.side == side else "enemy"
    return not phases or not {turn.phase, f"{whose}_{turn.phase}", f"{whose}_turn"}.isdisjoint(phases)


@lru_cache(maxsize=2048)
def end_of(span: Span, made: int, goes_first: bool) -> int:
    """The first tick at which something made at that one no longer acts."""
    length = len(TURN_PHASES)
    turn = (made - 1) // length

    def start(of: int) -> int:
        return 1 + length * of

    own = turn + 1 + ((turn + 1) % 2 == goes_first)
    if span in _STARTS:
        next_own = start(own) + TURN_PHASES.index(_STARTS[span])
        return next_own - 2 * length if next_own - 2 * length > made else next_own
    ends: dict[Span, int] = {
        "turn": start(turn + 1),
        "round": start(turn + 2 - turn % 2),
        "next_turn": start(turn + 2),
        "your_next_turn": start(own + 1),
        "enemy_next_turn": start(turn + 2 + ((turn + 1) % 2 != goes_first)),
        "battle": _FOREVER,
    }
    return ends.get(span, made + 1)


def lasts(use: RuleUse, span: Span, turn: Turn) -> bool:
    over = use.ended == "all" or use.ended == span
    return not over and turn.tick < end_of(span, use.made, use.side == turn.first)
