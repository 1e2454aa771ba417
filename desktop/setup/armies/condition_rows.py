"""Editing a condition: a row for each thing that it asks."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any, NamedTuple

from msgspec.structs import replace
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QWidget

from desktop.setup.armies.picks import Picks
from desktop.setup.armies.widgets import listed, small_tool
from desktop.shell.fields import combo, inch_box, number_box, text_box
from desktop.shell.layout import clear, row, stack
from desktop.shell.widgets import label
from rules.w40k.abilities.condition_wording import STATES, STRENGTHS, stated
from rules.w40k.abilities.wording import capitalised
from rules.w40k.state.conditions import ALWAYS, ATTACK_KEYS, Condition, keys_of, only, without


class _Key(NamedTuple):
    text: str
    usual: Any
    """Its value when it is added. Its type decides the field."""
    options: Mapping[Any, str] | None = None
    example: str = ""


_STATES = {state: capitalised(words.removeprefix("is ")) for state, words in STATES.items()}
_KEYWORDS = "Infantry, Necrons+Mounted"
_KEYS = {
    "has": _Key("Has any of these keywords", (), example=_KEYWORDS),
    "lacks": _Key("Has none of these keywords", (), example=_KEYWORDS),
    "state": _Key("Is or has done all of", (), _STATES),
    "not_state": _Key("Is or has done none of", (), _STATES),
    "within": _Key("Is within", 6.0),
    "wholly_within": _Key("Is wholly within", 6.0),
    "beyond": _Key("Is further off than", 12.0),
    "visible": _Key("Is in sight", True),
    "other": _Key("Is not the rule’s own unit", True),
    "from_bearer": _Key("Is measured from the rule’s bearer", True),
    "to_models": _Key("Is measured to the models with those keywords", True),
    "near_friend": _Key("Has a friendly unit that", Condition(within=6.0, other=True)),
    "near_enemy": _Key("Has an enemy unit that", Condition(within=6.0)),
    "marked": _Key("Has any of these marks", (), example="Afflicted"),
    "unmarked": _Key("Has none of these marks", (), example="Afflicted"),
    "most_wounds": _Key("Has at most so many wounds left", 5),
    "least_models": _Key("Has at least so many models", 10),
    "most_models": _Key("Has at most so many models", 5),
    "least_toughness": _Key("Has at least this Toughness", 7),
    "most_toughness": _Key("Has at most this Toughness", 6),
    "wields": _Key("Has any of these weapons", (), example="Flamer, Melta"),
    "round": _Key("The battle round is", (), {n: f"Round {n}" for n in range(1, 6)}),
    "ask": _Key("I say that", "", example="the Waaagh! is active"),
    "attack": _Key("The attack is", "ranged", {"ranged": "Ranged", "melee": "Melee"}),
    "foe": _Key("The enemy in the attack", ALWAYS),
    "weapon": _Key("The weapon’s name holds", (), example="Bolt rifle, Boltgun"),
    "not_weapon": _Key("The weapon’s name lacks", (), example="Pistol"),
    "weapon_has": _Key("The weapon has the ability", (), example="Torrent, Psychic"),
    "strength": _Key(
        "Strength is", "higher", {key: f"{words} Toughness" for key, words in STRENGTHS.items()}
    ),
    "half_range": _Key("The target is within half range", True),
    "closest": _Key("The target is the closest", True),
    "seen": _Key("The target is in sight", True),
    "critical_wound": _Key("The wound is critical", True),
}
_FROM_HOLDER = ("within", "wholly_within", "beyond", "visible", "other")
OF_ANOTHER = tuple(key for key in _KEYS if key not in ATTACK_KEYS)
OF_HOLDER = tuple(key for key in OF_ANOTHER if key not in _FROM_HOLDER)
OF_HOLDER_AND_ATTACK = tuple(key for key in _KEYS if key not in _FROM_HOLDER)
_OF_FOE = (*OF_HOLDER, "within", "beyond")
_TOGETHER = {"token": ("token", "least_tokens")}


class ConditionRows(QWidget):
    """It changes only the key that is edited. One with no field of its own is shown in words."""

    def __init__(
        self, condition: Condition, offered: tuple[str, ...], run: Callable[[Condition], object]
    ) -> None:
        super().__init__()
        self.condition, self._offered, self._run = condition, offered, run
        self._shown = [key for key in keys_of(condition) if key != "least_tokens"]
        self._rows = stack(self, spacing=3)
        self._fill()

    def _fill(self) -> None:
        clear(self._rows)
        self.fields = {key: self._field(key) for key in self._shown}
        for key, field in self.fields.items():
            name = label(_KEYS[key].text if key in _KEYS else "", wrap=False)
            made = row(
                name,
                field,
                remove := small_tool("close", "Take this out", partial(self._remove, key)),
                grow=field,
            )
            name.setHidden(key not in _KEYS)
            name.setMinimumHeight(26)
            for each in (name, remove):
                (layout := made.layout()) and layout.setAlignment(each, Qt.AlignmentFlag.AlignTop)
            self._rows.addWidget(made)
        more = {key: _KEYS[key].text for key in self._offered if key not in self._shown}
        self.adder = combo("Something more that must be so", {"": "Add a condition…"} | more)
        self.adder.setMaxVisibleItems(30)
        self.adder.setFixedWidth(250)
        self.adder.activated.connect(lambda: self._add(self.adder.currentData()))
        self._rows.addWidget(self.adder)

    def _field(self, key: str) -> QWidget:
        value, put = getattr(self.condition, key), partial(self._put, key)
        if (known := _KEYS.get(key)) is None:
            asked = only(self.condition, *_TOGETHER.get(key, (key,)))
            return label(capitalised(stated([asked])) or f"{key} = {value} (see the shorthand)")
        if isinstance(known.usual, Condition):
            return ConditionRows(value, _OF_FOE if key == "foe" else OF_ANOTHER, put)
        if known.options and isinstance(known.usual, tuple):
            return Picks(known.text, known.options, value, put, "Choose…")
        if known.options:
            box = combo(known.text, known.options, value)
            box.activated.connect(lambda: put(box.currentData()))
            return box
        if isinstance(known.usual, tuple | str):
            many = isinstance(known.usual, tuple)
            text = text_box(
                "With commas between" if many else known.text, ", ".join(value) if many else value
            )
            text.setPlaceholderText(f"such as {known.example}")
            text.textChanged.connect(lambda typed: put(listed(typed) if many else typed.strip()))
            return text
        if isinstance(known.usual, bool):
            return QWidget()
        number = (
            inch_box(known.text, 0.25, 1000, 1)
            if isinstance(known.usual, float)
            else number_box(known.text, 0, 999)
        )
        number.setValue(value)
        number.valueChanged.connect(put)
        return number

    def _put(self, key: str, value: object) -> None:
        self.condition = replace(self.condition, **{key: value})
        self._run(self.condition)

    def _add(self, key: str) -> None:
        if key:
            self._shown.append(key)
            self._put(key, _KEYS[key].usual)
            self._fill()
            self.fields[key].setFocus()

    def _remove(self, key: str) -> None:
        self._shown.remove(key)
        self.condition = without(self.condition, *_TOGETHER.get(key, (key,)))
        self._run(self.condition)
        self._fill()


def when_rows(when: tuple[Condition, ...], run: Callable[[tuple[Condition, ...]], object]) -> QWidget:
    """For a list of conditions that must all hold."""
    every = list(when or (ALWAYS,))

    def put(index: int, condition: Condition) -> None:
        every[index] = condition
        run(tuple(each for each in every if each != ALWAYS))

    stack(
        box := QWidget(),
        *(ConditionRows(c, OF_HOLDER_AND_ATTACK, partial(put, i)) for i, c in enumerate(every)),
    )
    return box
