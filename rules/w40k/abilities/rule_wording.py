"""A whole rule in words, made from its encoding."""

import re
from collections.abc import Iterator
from functools import partial
from itertools import groupby

from rules.w40k.abilities.condition_wording import (
    asks_of_unit,
    either,
    in_capitals,
    joined,
    of_attack,
    so_many,
    stated,
    units,
)
from rules.w40k.abilities.grants import models_named_by, since_recipient, span_of
from rules.w40k.abilities.sense import is_armys
from rules.w40k.abilities.wording import Name, capitalised, statements
from rules.w40k.state.rules import PICKED, TIMES, Act, ActKind, Clause, Moment, PhaseName, Rule, Span

_TIMES: dict[Moment, str] = {
    "muster": "when you muster the army",
    "formations": "before deployment",
    "deployed": "once both armies have deployed",
    "battle_start": "as the battle begins",
    "round_start": "at the start of a round{during}",
    "round_end": "at the end of a round{during}",
    "turn_start": "at the start of {turn}",
    "turn_end": "at the end of {turn}",
    "start": "at the start of {phase}",
    "during": "during {phase}",
    "end": "at the end of {phase}",
    "shock_step": "in the battle-shock step of {phase}",
}
HAPPENINGS: dict[Moment, tuple[str, str]] = {
    "selected": ("is chosen to act", "beside"),
    "moved": ("ends a normal, advance or fall-back move", "beside"),
    "ended_move": ("ends a move, arrives or gets out", "beside"),
    "moved_over": ("has moved", "over"),
    "falling_back": ("is about to fall back", "from"),
    "fell_back": ("has fallen back", "from"),
    "arrived": ("arrives from reserves", "beside"),
    "disembarked": ("disembarks", "from"),
    "declared_charge": ("declares a charge", "against"),
    "charged": ("ends a charge move", "engaged with"),
    "attacked": ("has made its attacks", "and hit"),
    "killed_unit": ("has destroyed a unit", "and hit"),
    "killed_character": ("has destroyed a CHARACTER model", "and hit"),
    "halved_unit": ("has taken a unit below half strength", "and hit"),
    "killed_model": ("has destroyed a model", "and hit"),
    "targeted": ("is targeted", "by"),
    "was_attacked": ("has been attacked", "by"),
    "lost_wounds": ("has lost wounds to attacks", "by"),
    "lost_models": ("has lost models to attacks", "by"),
    "destroyed": ("is destroyed", "by"),
    "passed_shock": ("passes a battle-shock roll", "beside"),
    "failed_shock": ("fails a battle-shock roll", "beside"),
    "stratagem": ("is given a stratagem", "beside"),
}
"""What befalls the subject, and the word that brings in the other unit."""
_CHOSEN_TO = {"movement": "move", "shooting": "shoot", "charge": "charge", "fight": "fight"}
SPANS: dict[Span, str] = {
    "attacks": "for these attacks",
    "phase": "for the phase",
    "turn": "for the turn",
    "round": "for the round",
    "battle": "for the rest of the battle",
    "next_turn": "until the next turn ends",
    "your_command": "until your next Command phase",
    "your_movement": "until your next Movement phase",
    "your_shooting": "until your next Shooting phase",
    "your_next_turn": "until your next turn ends",
    "enemy_next_turn": "until the enemy’s next turn ends",
}
_ACTS: dict[ActKind, str] = {
    "mortal": "suffers {n} mortal wound{s}",
    "heal": "heals {n} wound{s}",
    "mend": "has one model regain {n} wound{s}",
    "revive": "gets {n} destroyed model{s} back",
    "resurrect": "returns at the end of the phase with {n} wound{s}",
    "reinforce": "returns to reserves at full strength",
    "destroy": "loses {n} model{s}",
    "hazard": "makes {hazards}",
    "move": "may move up to {inches}",
    "surge": "may surge up to {inches} toward the nearest enemy",
    "fall_back": "may fall back up to {inches}",
    "charge": "may charge{at}",
    "shoot": "may shoot{at}",
    "snap_shoot": "may snap-shoot{at}",
    "fight": "may fight{at}",
    "embark": "may embark",
    "disembark": "may disembark",
    "reserves": "may go into reserves",
    "ingress": "may arrive from reserves{beside}",
    "teleport": "may leave the table and arrive again{beside}",
    "redeploy": "may redeploy, or go into reserves",
    "secure": "secures the objectives that you hold and it is on",
    "shock_test": "makes a battle-shock roll{modifier}",
    "shock": "is battle-shocked",
    "rally": "is no longer battle-shocked",
}
_ARMY_ACTS: dict[ActKind, str] = {
    "cp": "you gain {n} CP",
    "discount": "{stratagem} costs {less}",
    "gain": "you gain {tokens}",
    "gain_dice": "you roll {n} more {of}",
    "discard": "you discard {tokens}",
    "end": "{of} ends",
}
_DICE = {
    "models": "a D6 for each model in {own}",
    "engaged_models": "a D6 for each engaged model in {own}",
    "their_models": "a D6 for each of its models",
}
_ROLLS = {"": "", "leadership": "make a Leadership roll", "their_leadership": "it makes a Leadership roll"}
_LIMITS = {1: "once", 2: "twice"}


def phases_of(names: tuple[PhaseName, ...]) -> str:
    """Such as "your Movement or Charge phase"."""

    def frame(name: PhaseName) -> str:
        whose, _, phase = name.rpartition("_")
        owner = {"your": "your", "enemy": "the enemy’s", "": "the" if phase == "fight" else "any"}[whose]
        return f"{owner} turn" if phase == "turn" else f"{owner} {{}} phase"

    return either(
        words.format(either(name.rpartition("_")[2].capitalize() for name in alike))
        for words, alike in groupby(names, frame)
    )


def _sides(clause: Clause) -> tuple[str, str]:
    """Of its happening's subject, and of the other unit."""
    own, foe = ("enemy", "friendly") if clause.whose == "enemy" else ("friendly", "enemy")
    return own, own if clause.at == "disembarked" else foe


def _names_other(clause: Clause) -> bool:
    named = any(each.to == "other" or any(act.of == ("other",) for act in each.do) for each in clause.every())
    return named or bool(clause.other or clause.hit_with) or clause.at == "moved_over"


def moment_of(clause: Clause, holder: str = "it") -> str:
    """When it is used, or with no moment, the phases in which it holds."""
    phases = phases_of(clause.phase)
    during = phases and f" in {phases}"
    if clause.at is None:
        return during.strip()
    if clause.at in TIMES:
        return _TIMES[clause.at].format(phase=phases or "any phase", turn=phases or "any turn", during=during)
    (side, other_side), (befalls, link) = _sides(clause), HAPPENINGS[clause.at]
    if clause.whose != "own":
        holder = units(clause.subject, "a", side)
    elif clause.subject:
        holder += f" (if {stated([clause.subject])})"
    deeds = [_CHOSEN_TO.get(name.rpartition("_")[2], "act") for name in clause.phase]
    if clause.at == "selected" and deeds:
        befalls = f"is chosen to {either(dict.fromkeys(deeds))}"
    other = f" {link} {units(clause.other, 'a', other_side)}" * _names_other(clause)
    other += f" with {either(clause.hit_with)}" * bool(clause.hit_with)
    return f"when {holder} {befalls}{other}{during}"


def cost_of(rule: Rule, clause: Clause) -> str:
    """Such as "1 CP" or "once a battle"."""
    cp, each = rule.cp_of(clause) if clause in rule.clauses else clause.cp, " for the army" * clause.per_army
    often = _LIMITS.get(clause.times, f"{clause.times} times")
    costs = {
        f"{cp} CP": cp or (rule.is_stratagem(clause) and clause in rule.clauses),
        so_many(clause.spend, clause.token): clause.spend,
        f"{often} a {clause.limit}{each}": clause.limit,
        often + each: (clause.times > 1 or clause.per_army) and not clause.limit,
    }
    return ", ".join(text for text, applies in costs.items() if applies)


def _act(act: Act, own: str = "") -> str:
    """`own` names the holder."""
    if (act.kind, act.amount, act.dice) == ("destroy", "all", None):
        return "is destroyed"
    amount = act.amount or 1
    shown = {"all": "all its", "half": "half its"}.get(str(amount), amount)
    words = (_ACTS | _ARMY_ACTS)[act.kind].format(
        n=shown,
        s="s" * (amount != 1),
        inches=f"{'half ' * (amount == 'half')}its Move"
        if act.amount in (0, "all", "half")
        else f'{amount}"',
        hazards="a hazard roll for each model" if amount == "all" else so_many(amount, "hazard rolls"),
        modifier=f" at {act.amount:+}" if isinstance(act.amount, int) and act.amount else "",
        of=either(act.of),
        tokens=so_many("all" if act.kind == "discard" and not act.amount else amount, either(act.of)),
        beside=f' wholly within {amount}" of {own}, unengaged' * bool(act.amount),
        less={"all": "nothing", "-1": "1 CP more"}.get(str(amount), f"{amount} CP less"),
        at=", only at that enemy" * bool(act.of),
        stratagem=f"that stratagem, if it is {either(act.of)}," if act.of else "that stratagem",
    )
    if act.dice == 1:
        words += f" on a D6 roll of {act.on}{'+' * (act.on != 6)}"
    elif act.dice:
        dice = _DICE.get(str(act.dice), f"{act.dice}D6").format(own=own)
        words += f" for each {act.on}{'+' * (act.on != 6)} on {dice}"
    return words + f", up to {act.most}" * bool(act.most)


def _result(clause: Clause, roll: str) -> str:
    if clause.needs:
        return "with " + either(f"{count} like dice of {least}+" for count, least in clause.needs)
    if not clause.on:
        return ""
    if roll.endswith("leadership"):
        return "on a pass" if clause.on[0] else "on a failure"
    results = "–".join(map(str, dict.fromkeys(clause.on)))
    return f"on {results}{'+' * (len(clause.on) == 1)}"


class _Telling:
    """One clause and those within it. It remembers who was named last, so that "it" is never in doubt."""

    def __init__(self, rule: Rule, top: Clause) -> None:
        self.rule, self.top = rule, top
        self.shared = rule.kind in ("army", "detachment", "stratagem")
        self.borne = rule.kind in ("wargear", "enhancement") or bool(rule.bearer and not self.shared)
        self.last = ""
        self.named: dict[str, str] = {}
        """What each is called once it has been named."""

    def mention(self, key: str, first: str, later: str = "") -> str:
        words = "it" if self.last == key else self.named.get(key, first)
        self.last = key
        self.named.setdefault(key, later or first)
        return words

    def holder(self, some: str = "each of your") -> str:
        if self.shared:
            return self.mention("holder", units(self.top.who, some, plural=True), "your unit")
        return self.mention("holder", "the bearer’s unit" if self.borne else "this unit")

    def _recipient(self, line: tuple[Clause, ...]) -> str:
        clause = since_recipient(line)[0]
        to, key = clause.to or "unit", f"{clause.to} {clause.among}"
        if to == "unit":
            return self.holder()
        if to in PICKED:
            several = clause.count > 1
            return self.mention(
                key, "each one" if several else "that enemy" if to == "enemy" else "the one picked"
            )
        if to in ("friends", "enemies"):
            side = "friendly" if to == "friends" else "enemy"
            return self.mention(key, units(clause.among, "each", side), "each of them")
        if to in ("subject", "other"):
            if to == "subject" and self.top.whose == "own":
                return self.holder()
            enemy = _sides(self.top)[to == "other"] == "enemy"
            return self.mention(to, "that enemy" if enemy else "that friendly unit")
        words = {
            "model": "each of its models" if self.shared else "the bearer" if self.borne else "this model",
            "led_unit": f"the unit that {'the bearer' if self.borne else 'it'} leads",
            "passengers": f"{units(clause.among, 'each')} aboard it",
            "transport": "its transport",
        }
        return self.mention(to, words[to])

    def _name(self, line: tuple[Clause, ...]) -> Name:
        own, (models, barred) = since_recipient(line), models_named_by(line)
        if not (models or barred):
            return partial(self._recipient, line)
        kind = f"each {in_capitals(models)} model" if models else "each model"
        kind += f" (not {in_capitals(barred)})" * bool(barred)
        key = f"{kind} {own[0].to} {own[0].among}"
        return lambda: "it" if self.last == key else self.mention(key, f"{kind} in {self._recipient(line)}")

    def _opening(self) -> Iterator[str]:
        """The moment, after the holder where the rest would not name it."""
        top = self.top
        if top.at and top.at not in TIMES and top.whose == "own":
            dies = top.at == "destroyed" and (self.rule.bearer or self.rule.kind == "enhancement")
            bearer = "the bearer"
            if self.shared and dies:
                bearer = f"a {in_capitals(self.rule.bearer)} model of {self.holder('one of your')}"
            yield moment_of(top, bearer if dies else self.holder("one of your"))
        else:
            named = top.to in (None, "unit") and (top.effects or any(act.kind in _ACTS for act in top.do))
            more = (
                stated(top.when) or top.among or top.modes or top.plus or top.roll or cost_of(self.rule, top)
            )
            plain = named and top.whose == "own" and not more
            if self.shared and not is_armys(self.rule, top) and not plain:
                once = self.rule.is_stratagem(top)
                yield f"on {self.holder('one of your')}" if once else f"for {self.holder()}"
            yield moment_of(top)
            if self.shared and self.rule.bearer and top.at == "destroyed":
                yield f"or just its {in_capitals(self.rule.bearer)} model"
        if top.whose != "own" or _names_other(top):
            self.last = ""

    def _lead(self, line: tuple[Clause, ...]) -> Iterator[str]:
        clause, top = line[-1], self.top
        yield from self._opening() if clause is top else [moment_of(clause)]
        asked = (*([clause.who] if clause.who and not self.shared else ()), *clause.when)
        if stated(asked):
            armys = is_armys(self.rule, top)
            who = "" if not asks_of_unit(asked) else self._recipient(line) if armys else self.holder()
            yield f"{'if' if top.at else 'while'} {stated(asked, who)}"
        yield "if you wish" * clause.may
        if clause.to in PICKED:
            some = f"up to {clause.count}" if clause.count > 1 else "one"
            side = "friendly" if clause.to == "friend" else "enemy"
            picked = units(clause.among, some, side, clause.count > 1)
            objectives = f"{some} objective{'s' * (clause.count > 1)}"
            yield f"pick {objectives if clause.to == 'objective' else picked}"
            self.last = f"{clause.to} {clause.among}" * (clause.count == 1)
        elif clause.among and clause.to not in ("friends", "enemies", "passengers"):
            who = self._recipient(line)
            yield f"{'if' if top.at else 'while'} {stated([clause.among], who)}"
        if clause.replaces:
            yield f"in place of whatever has put it {joined(list(clause.replaces.marked))}"
        yield "measuring from the whole unit" * clause.from_unit
        yield _ROLLS.get(clause.roll, f"roll {clause.roll}")
        yield _result(clause, top.roll)

    def _body(self, line: tuple[Clause, ...]) -> Iterator[str]:
        clause, name = line[-1], self._name(line)
        own = "your unit" if self.shared else "the bearer’s unit" if self.borne else "this unit"
        if done := [_act(act, own) for act in clause.do if act.kind in _ACTS]:
            yield f"{name()} {joined(done)}"
        yield from (_act(act) for act in clause.do if act.kind in _ARMY_ACTS)
        lasting = SPANS[span_of(line)] * bool(self.top.at)
        outer = of_attack(each for outer in line for each in outer.when)
        if given := "; ".join(statements(clause.effects, name, outer)):
            yield f"{lasting}, {given}" if lasting else given
        elif clause.to == "objective":
            yield f"the pick holds {lasting}"

    def sentences(self, line: tuple[Clause, ...]) -> Iterator[str]:
        clause = line[-1]
        if cost := cost_of(self.rule, clause):
            yield f"{capitalised(cost)}."
        lead = [each for each in self._lead(line) if each]
        body = "; ".join(self._body(line))
        counts = "already counted in its profile"
        body = (f"{body} ({counts})" if body else counts) if clause.built_in else body
        if clause.modes and not body and not clause.plus:
            yield capitalised(", ".join((*lead, _choose(clause))))
        else:
            told = "" if body or clause.acts else clause.reminder.rstrip(".")
            short = len(lead) == 1 and not told and "pick " not in lead[0] and not self.top.at
            if text := (", " if short else ": ").join(filter(None, (", ".join(lead), body or told))):
                yield capitalised(text) + ("." if body or told or not clause.plus else ":")
            for each in clause.plus:
                yield from self.sentences((*line, each))
            yield from [capitalised(_choose(clause))] * bool(clause.modes)
        last, named = self.last, self.named
        for mode in clause.modes:
            self.last, self.named = last, dict(named)
            yield f"\n• {mode.name}. {' '.join(self.sentences((*line, mode)))}".rstrip()
        if clause.reminder and (body or clause.acts or clause.modes):
            yield "\n" * bool(clause.modes) + f"Left to you: {clause.reminder.rstrip('.')}."
        if splash := clause.splash:
            gun = f" of its {either(splash.weapon)}" * bool(splash.weapon)
            near = f'within {splash.within:g}" of the target{gun}'
            picked = f"Each must have been {near}, or be that target."
            yield picked if clause.picks_the_splashed else f"A plan counts the splash {near}."


def _choose(clause: Clause) -> str:
    return f"choose {'one' if clause.choose == 1 else f'up to {clause.choose}'}:"


def mode_words(rule: Rule, clause: Clause, mode: Clause) -> str:
    return f"{mode.name}. {' '.join(_Telling(rule, clause).sentences((clause, mode)))}".rstrip()


def clause_words(rule: Rule, clause: Clause) -> str:
    words = " ".join(_Telling(rule, clause).sentences((clause,))).replace(" \n", "\n")
    return re.sub(r": (If|On|For|Until) (?=[a-z\d])", lambda found: found[0].lower(), words)


def rule_words(rule: Rule) -> str:
    """A line for each clause and mode."""
    if rule.status == "missing":
        return "It is not in the rule book, so nothing counts it."
    bearer = [f"Borne by {in_capitals(rule.bearer)}."] * bool(rule.bearer and rule.kind != "stratagem")
    notes = ["The units that it picks are its targets too."] * rule.targets_picks
    notes += ["These uses share one limit."] * rule.one_limit
    return "\n".join(filter(None, (*bearer, *(clause_words(rule, each) for each in rule.clauses), *notes)))
