"""Writing or changing one effect."""

from collections.abc import Callable
from typing import NamedTuple

from PySide6.QtWidgets import QWidget

from desktop.setup.armies.condition_rows import when_rows
from desktop.setup.armies.widgets import listed
from desktop.shell.fields import combo, fill, number_box, text_box
from desktop.shell.form import Form
from desktop.shell.layout import add_rows, form_of
from desktop.shell.widgets import label
from desktop.shell.worker import Worker
from rules.core.stored import InputError
from rules.w40k.abilities.wording import ALLOWED, BANNED, DISTANCES, capitalised, described
from rules.w40k.state.conditions import Condition
from rules.w40k.state.effects import (
    ATTACK_ROLLS,
    MODEL_CHARACTERISTICS,
    ROLLS,
    SUBJECTS,
    WEAPON_CHARACTERISTICS,
    Effect,
    EffectKind,
)
from rules.w40k.state.units import Unit


class _Kind(NamedTuple):
    text: str
    subjects: tuple[str, ...] = ()
    figure: str = ""
    """What its value is called, if it has one."""
    values: tuple[int, int, int] = (-12, 12, 1)
    """The least, the most and the usual."""


_CHARACTERISTICS = WEAPON_CHARACTERISTICS + MODEL_CHARACTERISTICS
_SCALED = ("D", "A", "S", "range", "M", "T", "W", "OC")
_NAMES = {
    "": "Any",
    "mortal": "Only mortal wounds",
    "psychic": "Only psychic attacks",
    "M": "Move",
    "T": "Toughness",
    "Sv": "Save",
    "InSv": "Invulnerable save",
    "W": "Wounds",
    "Ld": "Leadership",
    "OC": "Objective Control",
    "A": "Attacks",
    "skill": "BS and WS",
    "S": "Strength",
    "AP": "AP",
    "D": "Damage",
}
_WEAPON_ABILITIES = ("Lethal Hits", "Sustained Hits 1", "Devastating Wounds", "Assault", "Heavy", "Lance",
                     "Ignores Cover", "Precision", "Twin-linked", "Rapid Fire 1", "Anti-Infantry 4+",
                     "Hazardous")  # fmt: skip
_ABILITIES = ("Stealth", "Fight on Death", "Fight on Death 4+", "Fights First", "Lone Operative",
              "Deep Strike", "Infiltrators", "Smokescreen", "Deadly Demise D3")  # fmt: skip
KINDS: dict[EffectKind, _Kind] = {
    "roll": _Kind("Modify a roll", SUBJECTS["roll"], "Add"),
    "characteristic": _Kind("Modify a characteristic", _CHARACTERISTICS, "Better by"),
    "replace": _Kind("Set a characteristic", _CHARACTERISTICS, "Set to", (-9, 99, 1)),
    "multiply": _Kind("Multiply a characteristic", _SCALED, "Times", (2, 9, 2)),
    "divide": _Kind("Halve or divide a characteristic", _SCALED, "Divide by", (2, 9, 2)),
    "ignore": _Kind("Ignore modifiers", ("", *ROLLS, *_CHARACTERISTICS)),
    "reroll": _Kind("Re-roll", SUBJECTS["reroll"]),
    "critical": _Kind("Lower the critical threshold", SUBJECTS["critical"], "Critical on", (2, 6, 5)),
    "feel_no_pain": _Kind("Grant Feel No Pain", SUBJECTS["feel_no_pain"], "On a roll of", (2, 6, 5)),
    "invulnerable_save": _Kind("Grant an invulnerable save", (), "On a roll of", (2, 6, 4)),
    "scouts": _Kind("Grant Scouts", (), "Inches", (1, 30, 6)),
    "weapon_ability": _Kind("Grant a weapon ability", _WEAPON_ABILITIES),
    "ability": _Kind("Grant an ability", _ABILITIES),
    "keyword": _Kind(
        "Grant a keyword", ("Fly", "Mobile", "Smoke", "Explosives", "Character", "Battleline", "Infantry")
    ),
    "detection": _Kind("Modify the detection range", (), "Add inches", (-30, 30, -3)),
    "fixed_advance": _Kind("Advance a fixed distance", (), "Inches", (1, 30, 6)),
    "shoot_after_advance": _Kind("Shoot after advancing"),
    "charge_after_advance": _Kind("Charge after advancing"),
    "allow": _Kind("Allow it to…", SUBJECTS["allow"]),
    "forbid": _Kind("Forbid it to…", SUBJECTS["forbid"]),
    "distance": _Kind("Set a distance", SUBJECTS["distance"], "Inches", (0, 48, 6)),
    "cover": _Kind("Grant cover"),
    "reroll_one": _Kind("Re-roll one die", SUBJECTS["reroll_one"], "How many", (1, 9, 1)),
    "six": _Kind("Count one die as a 6", SUBJECTS["six"]),
    "all_critical": _Kind("Make every success critical", SUBJECTS["all_critical"]),
    "fails_below": _Kind("Make low dice always fail", SUBJECTS["fails_below"], "Below", (2, 6, 4)),
    "negate": _Kind("Ignore its first failed save"),
    "overwatch": _Kind("Improve its Overwatch", (), "Hits on", (2, 6, 5)),
    "explodes": _Kind("Change its Deadly Demise", (), "Goes off on", (1, 6, 5)),
    "stratagem_cost": _Kind("Change the cost of stratagems on it", (), "Add CP", (-3, 3, -1)),
    "mark": _Kind("Give it a mark that rules ask about", ("Afflicted", "Empowered", "Spotted")),
    "extra_uses": _Kind("Give further uses of a rule", ("",), "How many", (1, 9, 1)),
    "aura": _Kind("Lengthen an aura", ("",), "Add inches", (-12, 24, 3)),
}
_TYPED = ("ability", "weapon_ability", "keyword", "mark", "extra_uses", "aura")
_WORDS: dict[EffectKind, dict[str, str]] = {
    "allow": ALLOWED,
    "forbid": BANNED,
    "distance": {key: words.replace('{}"', "…") for key, words in DISTANCES.items()},
}
_SPANS = {
    "always": "Until removed, and saved with the army",
    "attack": "For one attack",
    "phase": "To the end of the phase",
    "turn": "To the end of the turn",
    "round": "To the end of the round",
}


class EffectForm(Form):
    def __init__(
        self,
        worker: Worker,
        parent: QWidget,
        unit: Unit | None,
        effect: Effect | None,
        done: Callable[[Effect], object],
    ) -> None:
        """With no unit, it is an effect of a rule, which decides whom it reaches and for how long."""
        super().__init__(
            worker, parent, "Change an effect" if effect else "Add an effect", "Apply", "Use this effect"
        )
        self._done, self._attached = done, unit is not None and len(unit.parts) > 1
        self._old = effect = effect or Effect("roll", "hit", 1)
        self._in_rule, self._when = unit is None, effect.when
        # Only a rule's own effects lengthen an aura.
        kinds = {
            key: kind.text for key, kind in KINDS.items() if key != "aura" or not unit or effect.kind == key
        }
        self.kind = combo("What the effect does", kinds, effect.kind)
        self.kind.setMaxVisibleItems(24)
        self.subject = combo("What it changes or grants")
        self.value = number_box("A negative number makes it worse, or shorter", -99, 99)
        self.dice = combo("Which dice", {0: "Any that fail", 1: "Only 1s"}, int(effect.value == 1))
        self.against = combo("Whose it is")
        scopes = {"all": "Ranged and melee", "ranged": "Ranged only", "melee": "Melee only"}
        self.scope = combo("Which attacks it counts in", scopes, effect.scope)
        self.versus = text_box(
            "Keywords with commas between, such as: Monster, Vehicle", ", ".join(effect.versus), "any enemy"
        )
        parts = {index: part.name for index, part in enumerate(unit.parts if unit else ())}
        self.part = combo("Which models have it", {None: "The whole unit"} | parts, effect.part)
        sources = {None: "No one part"} | parts
        self.source = combo("It ends with this part's last model (19.04)", sources, effect.source)
        wounds = {False: "Every wound", True: "Critical wounds only"}
        self.wounds = combo("Critical wounds are saved apart (05.03.02)", wounds, effect.on_critical)
        self.until = combo("When it ends. Timed effects end by themselves in Play", _SPANS, effect.until)
        self.name = text_box("Shown beside the dice that it changes", effect.name, "such as Oath of Moment")
        self.summary = label()
        self._figure = label()
        self._rows = form_of(
            None,
            ("Effect", self.kind),
            ("Which", self.subject),
            (self._figure, self.value),
            ("Dice", self.dice),
            ("Applies to", self.against),
            ("Attacks", self.scope),
            ("Wounds", self.wounds),
            ("Enemy", self.versus),
            ("Models", self.part),
            ("Conferred by", self.source),
            ("Lasts", self.until),
            ("Name", self.name),
        )
        if unit:
            self.body.addWidget(label(unit.title, "heading"))
        else:
            add_rows(self._rows, ("Only if", when_rows(effect.when, self._put_when)))
            for field in (self.until, self.name):
                self._rows.setRowVisible(field, False)
        self.body.addLayout(self._rows)
        self.body.addStretch(1)
        self.body.addWidget(self.summary)
        self._follow_kind(effect)
        self.kind.currentIndexChanged.connect(lambda: self._follow_kind(None))
        for box in (self.subject, self.dice, self.against, self.scope, self.wounds, self.until):
            box.currentTextChanged.connect(self._follow)
        self.value.valueChanged.connect(self._follow)
        self.versus.textChanged.connect(self._follow)
        self.resize(470 if unit else 680, 420)
        self.present()

    def _put_when(self, when: tuple[Condition, ...]) -> None:
        self._when = when
        self._follow()

    def _follow_kind(self, effect: Effect | None) -> None:
        key = self.kind.currentData()
        kind = KINDS[key]
        self.subject.setEditable(key in _TYPED)
        subjects = (*kind.subjects, *([effect.subject] if effect and effect.subject else ()))
        words = _WORDS.get(key, _NAMES)
        names = {each: each if key in _TYPED else capitalised(words.get(each, each)) for each in subjects}
        fill(self.subject, names, effect and effect.subject)
        if effect and key in _TYPED:
            self.subject.setEditText(effect.subject)
        self._figure.setText(kind.figure)
        values = (*kind.values, *([effect.value] if effect else ()))
        self.value.setRange(min(values), max(values))
        self.value.setValue(effect.value if effect else kind.values[2])
        whose = ("Its own attacks", "Attacks against it")
        whose = ("How far off it is detected", "How far it detects others") if key == "detection" else whose
        fill(self.against, {False: whose[0], True: whose[1]}, bool(effect and effect.against))
        self._follow()

    def _subject(self) -> str:
        typed = self.kind.currentData() in _TYPED
        return self.subject.currentText().strip() if typed else str(self.subject.currentData() or "")

    def _fits(self) -> tuple[bool, bool]:
        """Whether it bears on attacks, and whether it can be turned on the enemy."""
        key, subject = self.kind.currentData(), self._subject()
        rolls = (*ATTACK_ROLLS, "damage", "attacks")
        attacks = key == "weapon_ability" or (
            key not in _TYPED and subject in (*rolls, *WEAPON_CHARACTERISTICS)
        )
        if key in _WORDS:
            return False, False
        if key in ("invulnerable_save", "feel_no_pain", "cover", "negate"):
            return True, False
        if key == "ignore":
            return subject != "save" and (attacks or not subject), False
        return attacks, key == "detection" or (attacks and subject not in ("save", "range"))

    def _after_wounding(self) -> bool:
        """Whether it changes something that is used only once an attack has wounded."""
        return self.kind.currentData() not in (*_TYPED, "ignore") and self._subject() in ("AP", "D")

    def _follow(self) -> None:
        key = self.kind.currentData()
        attacks, turnable = self._fits()
        for field, shown in (
            (self.subject, bool(KINDS[key].subjects)),
            (self.value, bool(KINDS[key].figure)),
            (self.dice, key == "reroll"),
            (self.against, turnable),
            (self.scope, attacks and not self._in_rule),
            (self.versus, attacks and not self._in_rule),
            (self.wounds, self._after_wounding() and not self._in_rule),
            (self.part, self._attached),
            (self.source, self._attached),
        ):
            self._rows.setRowVisible(field, shown)
        # The kind's box tells of its change before the subject's has been refilled for it.
        if self._subject() in SUBJECTS.get(key, (self._subject(),)):
            self.summary.setText(described(self.effect()))

    def effect(self) -> Effect:
        key = self.kind.currentData()
        attacks, turnable = self._fits()
        # What has no field here stays as it was, while the effect is still the same one.
        same = (key, self._subject()) == (self._old.kind, self._old.subject)
        old = self._old if same else Effect("cover", value=int(key in ("six", "negate")))
        return Effect(
            key,
            self._subject(),
            self.dice.currentData()
            if key == "reroll"
            else self.value.value()
            if KINDS[key].figure
            else old.value,
            self.name.text().strip() or self._subject() * (key == "mark" and not self._in_rule),
            self.scope.currentData() if attacks else old.scope,
            against=bool(self.against.currentData()) if turnable else old.against,
            until=self.until.currentData(),
            part=self.part.currentData(),
            versus=listed(self.versus.text()) if attacks else old.versus,
            source=self.source.currentData(),
            on_critical=bool(self.wounds.currentData()) if self._after_wounding() else old.on_critical,
            when=self._when,
            limit=old.limit,
            models=self._old.models,
        )

    def finish(self) -> None:
        effect = self.effect()
        if effect.kind in _TYPED and effect.kind != "aura" and not effect.subject:
            raise InputError("Type its name, as a datasheet would print it.")
        self.accept()
        self._done(effect)
