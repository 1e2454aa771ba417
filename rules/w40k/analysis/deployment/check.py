"""What can get at one unit, its verdict, and the words for them."""

from collections.abc import Iterable, Sequence
from typing import Literal

from msgspec import Struct

from rules.w40k.analysis.deployment.approaches import (
    Approach,
)
from rules.w40k.analysis.exposure.threat import (
    few,
    flagged,
    rule_of,
)
from rules.w40k.analysis.foresight.provocations import IF_PROVOKED, is_provoked
from rules.w40k.rulings.wording import percent

Verdict = Literal["exposed", "at_risk", "safe"]
DEMISE = "Deadly Demise"


class Splashed(Struct, frozen=True):
    """An enemy's rule can be aimed at a neighbour that is within so many inches.

    If the rule is that neighbour's Deadly Demise, no one enemy is named.
    """

    enemy: str
    rule: str
    neighbour: str
    inches: float


class Threats(Struct, frozen=True):
    """The enemy units that can get at one unit, by id."""

    shot_by: tuple[str, ...] = ()
    """Directly, after any move that is assumed."""
    shelled_by: tuple[str, ...] = ()
    """Others, which reach it only with indirect fire."""
    charges: dict[str, float] = {}
    fought_by: tuple[str, ...] = ()
    """Those that are engaged with it now."""
    wounded_by: tuple[str, ...] = ()
    """The names of the rules that can wound it without a shot or a charge."""
    splashes: tuple[Splashed, ...] = ()
    """Of those that reach it only in this way."""
    in_its_turn: tuple[str, ...] = ()
    """If there is nothing else, the names of the rules that can hurt it in its own side's turn."""

    @property
    def charge(self) -> float:
        return max(self.charges.values(), default=0.0)

    def __bool__(self) -> bool:
        attacked = self.shot_by or self.shelled_by or self.charges or self.fought_by
        return bool(attacked or self.wounded_by or self.in_its_turn)

    @property
    def splashed_from(self) -> list[str]:
        return list(dict.fromkeys(each.neighbour for each in self.splashes))

    @property
    def blasted(self) -> bool:
        """A neighbour's Deadly Demise is sought only where nothing else reaches the unit."""
        return any(not each.enemy for each in self.splashes)

    @property
    def wounded_directly(self) -> list[str]:
        return [rule for rule in self.wounded_by if all(rule != each.rule for each in self.splashes)]

    def beyond(self, known: "Threats") -> "Threats":
        wounding = tuple(each for each in self.wounded_by if not (known.shot_by or each in known.wounded_by))
        return Threats(
            tuple(each for each in self.shot_by if each not in known.shot_by),
            tuple(each for each in self.shelled_by if each not in known.shot_by + known.shelled_by),
            {each: odds for each, odds in self.charges.items() if odds > known.charges.get(each, 0) + 1e-9},
            wounded_by=wounding,
            splashes=tuple(each for each in self.splashes if each.rule in wounding),
        )

    def told(self, names: dict[str, str]) -> list[str]:
        def named(ids: Iterable[str]) -> str:
            return few([names[each] for each in ids])

        likeliest = (enemy for enemy, chance in self.charges.items() if chance == self.charge)
        splashed = f"in reach of the {DEMISE} of" if self.blasted else "splashed by an attack on"
        lines = {
            f"shot by {named(self.shot_by)}": self.shot_by,
            f"in reach of indirect fire from {named(self.shelled_by)}": self.shelled_by,
            f"in reach of mortal wounds from {few(self.wounded_directly)}": self.wounded_directly,
            f"{splashed} {named(self.splashed_from)}": self.splashes,
            f"in reach of {few(self.in_its_turn)} in your own turn": self.in_its_turn,
            f"engaged with {named(self.fought_by)}": self.fought_by,
            f"charged by {named(likeliest)} ({percent(self.charge)})": self.charge,
        }
        return [text for text, applies in lines.items() if applies]


def threats_in(found: Sequence[Approach]) -> Threats:
    shot_by = tuple(dict.fromkeys(each.enemy for each in found if each.direct))
    aimed = {each.harm.title for each in found if each.harm and not each.harm.aim.splash}
    splashes = (
        Splashed(each.enemy, each.harm.title, each.by_a_neighbour, each.harm.aim.splash.within)
        for each in found
        if each.harm and each.harm.aim.splash and each.harm.title not in aimed
    )
    return Threats(
        shot_by,
        tuple(dict.fromkeys(each.enemy for each in found if each.indirect and each.enemy not in shot_by)),
        {each.enemy: each.charge for each in sorted(found, key=lambda each: each.charge) if each.charge},
        tuple(each.enemy for each in found if each.locked),
        tuple(dict.fromkeys(each.harm.title for each in found if each.harm)),
        tuple(dict.fromkeys(splashes)),
    )


def can_shoot_it(units: Sequence[str]) -> str:
    return f"{len(units)} unit{'s' * (len(units) > 1)} can shoot it"


class Check(Struct, frozen=True):
    unit: str
    title: str
    points: int
    threats: Threats
    shot_after_a_move: bool
    """It can be seen and is in range after no more than a normal move."""
    seen_by: tuple[str, ...]
    """After a normal move, whatever the range."""
    if_they_spend: dict[str, Threats]
    """What each optional rule adds."""
    objectives: tuple[str, ...]
    """By name."""
    close: bool
    """Nothing gets at it, but by less than the tolerance."""
    culprit: str
    margin: float | None
    names: dict[str, str]
    """The enemy units' titles."""
    unsure: tuple[str, ...]
    """The rules that may change this, and are not counted."""
    violations: tuple[str, ...]
    reminders: tuple[str, ...] = ()
    """Those of the `unsure` rules that are known to add reach or sight, so that it is not proved safe."""
    piled_into_by: tuple[str, ...] = ()
    """If nothing gets at it directly, the enemies that could from a charge on a neighbour."""

    @property
    def verdict(self) -> Verdict:
        return "at_risk" if self.piled_into_by else self.as_a_target

    @property
    def as_a_target(self) -> Verdict:
        """Whatever befalls its neighbours."""
        if self.threats.shot_by or self.threats.charge > 0.5:
            return "exposed"
        return "at_risk" if self.close or self.threats or self.if_they_spend or self.reminders else "safe"

    @property
    def safe(self) -> bool:
        return self.verdict == "safe" and not self.violations

    @property
    def headline(self) -> str:
        threats = self.threats
        causes = {
            can_shoot_it(threats.shot_by): threats.shot_by,
            "It is engaged": threats.fought_by,
            f"It can be charged: {percent(threats.charge)}": threats.charge,
            "Mortal wounds can reach it": threats.wounded_directly,
            "A neighbour may explode": threats.blasted,
            "Splash damage can reach it": threats.splashes,
            "It can be hurt in your turn": threats.in_its_turn,
            "Only indirect fire reaches it": threats.shelled_by,
            "A fight could spill into it": self.piled_into_by,
            f"At risk only {IF_PROVOKED}": self._only_if_provoked,
            "At risk only if they spend": self.if_they_spend,
            f"{few(self.reminders, 1)} may get at it": self.reminders,
            "Only just safe": self.close,
        }
        return next((text for text, applies in causes.items() if applies), "Safe")

    @property
    def _only_if_provoked(self) -> bool:
        return bool(self.if_they_spend) and all(map(is_provoked, self.if_they_spend)) and not self.reminders

    @property
    def unless(self) -> str:
        """What it would take to get at a unit that nothing reaches so far, if anything could."""
        found = self.if_they_spend.values()
        enemies = dict.fromkeys(e for each in found for e in (*each.shot_by, *each.shelled_by, *each.charges))
        if self._only_if_provoked and enemies:
            return (
                f"a charge or move of yours lets {few([self.names[each] for each in enemies], 2)} get further"
            )
        rules = few([*dict.fromkeys(map(rule_of, self.if_they_spend)), *self.reminders], 2)
        return rules and f"they use {rules}"

    @property
    def spill(self) -> str:
        pilers = few([self.names[each] for each in self.piled_into_by])
        return pilers and f"{pilers} could charge a neighbour, and pile in or consolidate into it."

    @property
    def why(self) -> str:
        """For the threats that the loss leaves out."""
        threats, names = self.threats, self.names
        if threats.splashes and not threats.shot_by:
            first = threats.splashes[0]
            near = f'{names[first.neighbour]} is within {first.inches:g}"'
            how = f"{names[first.enemy]} can aim at" if first.enemy else "they could destroy"
            return f"{near}, and {how} it ({first.rule})."
        rules = few(threats.in_its_turn)
        return rules and f"Even if it stays put, they can reach it with {rules}."

    @property
    def details(self) -> list[str]:
        count = len(self.seen_by)
        lines = {
            self.spill: self.spill,
            f"The most exposed is {self.culprit}.": self.culprit,
            f"Seen by {count} unit{'s' * (count > 1)}, but not in range.": count and not self.threats.shot_by,
            f"Reaches {objectives_named(self.objectives)} with a normal move.": True,
        }
        return [text for text, applies in lines.items() if applies]

    @property
    def account(self) -> str:
        spending = few(list(dict.fromkeys(map(rule_of, self.if_they_spend))))
        lines = (
            *(f"{each}." for each in self.violations),
            *(f"{each[0].upper()}{each[1:]}." for each in self.threats.told(self.names)),
            f"They could do more with {spending}." * bool(spending),
            *self.details,
            flagged(self.unsure),
        )
        return " ".join(filter(None, lines))


def objectives_named(letters: tuple[str, ...]) -> str:
    return f"objective{'s' * (len(letters) > 1)} {', '.join(letters)}" if letters else "no objective"
