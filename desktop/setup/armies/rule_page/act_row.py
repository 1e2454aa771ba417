"""Editing one thing that a rule does once."""

from collections.abc import Callable

from msgspec.structs import asdict
from PySide6.QtWidgets import QHBoxLayout, QWidget

from desktop.setup.armies.widgets import listed
from desktop.shell.fields import combo, number_box, text_box
from desktop.shell.layout import add_widgets
from rules.core.stored import InputError
from rules.w40k.state.rules import Act, ActKind

ACTS: dict[ActKind, tuple[str, str]] = {
    "mortal": ("Suffers mortal wounds", "how many"),
    "heal": ("Heals wounds", "how many"),
    "mend": ("Has one model regain wounds", "how many"),
    "revive": ("Gets destroyed models back", "how many"),
    "resurrect": ("Returns once destroyed", "wounds"),
    "reinforce": ("Returns to reserves whole", ""),
    "destroy": ("Loses models", "how many"),
    "hazard": ("Makes hazard rolls", "how many"),
    "move": ("May move", "inches"),
    "surge": ("May surge", "inches"),
    "fall_back": ("May fall back", "inches"),
    "charge": ("May charge", ""),
    "shoot": ("May shoot", ""),
    "snap_shoot": ("May snap-shoot", ""),
    "fight": ("May fight", ""),
    "embark": ("May embark", ""),
    "disembark": ("May disembark", ""),
    "reserves": ("May go into reserves", ""),
    "ingress": ("May arrive from reserves", ""),
    "teleport": ("May leave and arrive again", ""),
    "redeploy": ("May redeploy", ""),
    "secure": ("Secures its objectives", ""),
    "shock_test": ("Makes a battle-shock roll", "modifier"),
    "shock": ("Is battle-shocked", ""),
    "rally": ("Is no longer battle-shocked", ""),
    "cp": ("You gain CP", "how many"),
    "discount": ("A stratagem costs less CP", "how many"),
    "gain": ("You gain tokens", "how many"),
    "gain_dice": ("You gain dice", "how many"),
    "discard": ("You discard tokens or dice", "how many"),
    "end": ("A rule of yours ends", ""),
}
"""Each one's words, and what its amount is."""
_NAMED = ("gain", "gain_dice", "discard", "end", "discount")
_DICE: dict[int | str | None, str] = {
    None: "with no roll",
    "models": "for a D6 a model",
    "engaged_models": "for a D6 an engaged model",
    "their_models": "for a D6 a model of theirs",
    **{count: f"for each of {count}D6" for count in range(1, 13)},
}


class ActRow(QWidget):
    def __init__(self, act: Act, run: Callable[[], object]) -> None:
        super().__init__()
        self._act = act
        self.kind = combo("What is done", {kind: words for kind, (words, _) in ACTS.items()}, act.kind)
        self.amount = text_box('A number, dice such as D3+1, "all" or "half"', str(act.amount or ""))
        self.of = text_box("The name of the token, stratagem or rule", ", ".join(act.of), "which")
        self.dice = combo(
            "The dice that decide it", _DICE | {act.dice: _DICE.get(act.dice, f"{act.dice}D6")}, act.dice
        )
        self.on = number_box("What each die must show", 1, 7, act.on, "+")
        self.on.setPrefix("on ")
        self.kind.setMinimumContentsLength(22)
        self.dice.setMinimumContentsLength(18)
        self.amount.setFixedWidth(84)
        layout = QHBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        add_widgets(layout, self.kind, self.amount, self.of, self.dice, self.on)
        layout.addStretch(1)
        self._follow()
        self.kind.activated.connect(self._start_afresh)
        for signal in (
            self.kind.activated,
            self.amount.textChanged,
            self.of.textChanged,
            self.dice.activated,
            self.on.valueChanged,
        ):
            signal.connect(self._follow)
            signal.connect(lambda: run())

    def _start_afresh(self) -> None:
        if (kind := self.kind.currentData()) != self._act.kind:
            self._act = Act("rally") if kind in _NAMED else Act(kind)
            self.dice.setCurrentIndex(0)
            self.on.setValue(1)
            self.of.clear()
            self.amount.clear()

    def _follow(self) -> None:
        kind = self.kind.currentData()
        self.amount.setPlaceholderText(ACTS[kind][1])
        self.amount.setHidden(not (ACTS[kind][1] or self._act.amount))
        self.of.setHidden(not (kind in _NAMED or self._act.of))
        self.dice.setHidden(not (kind in ("mortal", "cp", "gain") or self._act.dice))
        self.on.setHidden(self.dice.currentData() is None)

    def act(self) -> Act:
        """Raises InputError for what is no amount."""
        typed, kind = self.amount.text().strip().replace("−", "-").rstrip('"'), self.kind.currentData()
        amount: int | str = typed.lower() if typed.lower() in ("all", "half") else typed.upper() or 0
        if typed.lstrip("+-").isdecimal() and len(typed) < 5 and not typed[1:].startswith(("+", "-")):
            amount = int(typed)
        of = self._act.of if self.of.text() == ", ".join(self._act.of) else listed(self.of.text())
        if kind in _NAMED[:-1] and len(of) != 1:
            raise InputError(f"{ACTS[kind][0]}: type its name.")
        keys = {
            "kind": kind,
            "amount": amount,
            "of": of,
            "dice": self.dice.currentData(),
            "on": self.on.value(),
        }
        try:
            return Act(**asdict(self._act) | keys)
        except InputError as error:
            raise InputError(f"{ACTS[kind][0]}: {error}") from error
