"""The player's last word: rules that the engine does not know, applied by hand."""

from collections.abc import Callable
from contextlib import suppress
from functools import partial
from random import Random

from PySide6.QtWidgets import QInputDialog, QWidget

from desktop.play.desk import IN_PLAY, Desk
from desktop.shell.actions import Actions, Entry
from desktop.shell.banner import Banner
from desktop.shell.session import Session, selected_unit
from desktop.shell.widgets import linked
from rules.core.notation import Dice, dice_of
from rules.core.stored import SIDES, InputError, Side
from rules.w40k.engine import interventions as steps
from rules.w40k.engine.attacks.declaring import Fight, Shoot
from rules.w40k.engine.attacks.harm import MortalWounds
from rules.w40k.engine.phases.charge import ChargeRoll
from rules.w40k.engine.phases.command import ShockRoll
from rules.w40k.engine.steps import Step
from rules.w40k.rulings.objectives import control
from rules.w40k.state.position import Position
from rules.w40k.state.units import Unit

MENU = "Game/By Hand"
Make = Callable[[str, int], Step]


def _psychic(unit: str, count: int) -> Step:
    return MortalWounds(unit, count, psychic=True)


# Each is a name, what it does, the number that it asks for with its usual value, and the step.
_FOR_A_UNIT: tuple[tuple[str, str, str, int, Make], ...] = (
    ("Extra Move", "Give the unit a move outside the usual order", "Inches", 6, steps.ExtraMove),
    ("Surge Move", "Move the unit towards the closest enemy", "Inches", 3, steps.Surge),
    ("Deal Mortal Wounds", "The unit suffers mortal wounds", "Mortal wounds", 1, MortalWounds),
    ("Deal Psychic Mortal Wounds", "They count as from a psychic attack", "Mortal wounds", 1, _psychic),
    ("Heal", "Heal wounded models, then revive the dead", "Wounds", 1, steps.Heal),
    ("Return Models", "Bring destroyed models back", "Models", 1, steps.ReturnModels),
    ("Shoot Now", "The unit shoots out of sequence", "", 0, lambda unit, _: Shoot(unit)),
    ("Fight Now", "The unit fights out of sequence", "", 0, lambda unit, _: Fight(unit)),
    ("Charge Now", "The unit charges out of sequence", "", 0, lambda unit, _: ChargeRoll(unit)),
    ("Battle-shock Roll", "Force a battle-shock roll", "", 0, lambda unit, _: ShockRoll(unit)),
    ("Into Reserves", "Take the unit off the table", "", 0, lambda unit, _: steps.ToReserves(unit)),
)
_OFTEN = (steps.ExtraMove, MortalWounds, steps.Heal, steps.ReturnModels)
"""With more than these, the right-click menu would not fit a laptop's screen."""


def _ask_amount(parent: QWidget, title: str, asks: str, usual: int) -> Dice | None:
    typed, prompt = str(usual), f"{asks}, or dice such as D3+1:"
    while True:
        typed, given = QInputDialog.getText(parent, title, prompt, text=typed)
        if not given:
            return None
        with suppress(InputError):
            if 1 <= (dice := dice_of(typed)).mean <= 99:
                return dice
        prompt = f"That was not taken. {asks}: type a whole number from 1 to 99, or dice such as D3+1"


def add_by_hand(
    session: Session[Position], banner: Banner, actions: Actions, desk: Desk, parent: QWidget
) -> None:

    def for_unit(title: str, asks: str, usual: int, make: Make) -> None:
        unit, dice = selected_unit(session), _ask_amount(parent, title, asks, usual) if asks else dice_of(0)
        if unit and dice:
            node, random = session.node, Random(session.game.dice_seed(session.node))
            number = dice.plus + sum(random.randint(1, dice.sides) for _ in range(dice.count))
            desk.intervene(make(unit.id, number))
            if dice.count and session.node != node:
                banner.tell(f"{title}: {dice} rolled {number}.")

    def set_total(what: str, side: Side, make: Callable[[Side, int], Step]) -> None:
        now = getattr(session.position.turn, what.lower()).of(side)
        asks = linked(f"{what} for {session.position.name_of(side)}:")
        number, given = QInputDialog.getInt(parent, f"Set {what}", asks, now, 0, 999)
        if given:
            desk.intervene(make(side, number))

    def held(unit: Unit | None) -> dict[str, bool]:
        """The objectives that the unit is on, and whether each is secured."""
        found = control(session.position) if unit else {}
        return {name: each.secured for name, each in found.items() if unit and unit.id in each.units}

    def secure() -> None:
        if unit := selected_unit(session):
            desk.intervene(
                *(steps.Secure(name, None if was else unit.side) for name, was in held(unit).items())
            )

    for title, tip, asks, usual, make in _FOR_A_UNIT:
        actions.add(
            Entry(f"hand.{title.lower().replace(' ', '_')}", title + "…" * bool(asks), MENU,
                  partial(for_unit, title, asks, usual, make), tip, order=10,
                  on_right_click=make in _OFTEN, where=IN_PLAY, enabled=lambda: session.unit_id is not None)
        )  # fmt: skip
    actions.add(
        Entry("hand.secure", "Secure or Release Its Objective", MENU, secure,
              "A secured objective stays yours until the enemy takes it", order=10, on_right_click=True,
              where=IN_PLAY, enabled=lambda: bool(held(selected_unit(session))))
    )  # fmt: skip
    for what, setter in (("CP", steps.SetCP), ("VP", steps.SetVP)):
        for side in SIDES:
            actions.add(
                Entry(f"hand.{what.lower()}.{side}", f"Set {what} for {side.capitalize()}…", MENU,
                      partial(set_total, what, side, setter), f"Change the {side}'s {what}", order=11,
                      where=IN_PLAY, side=side)
            )  # fmt: skip
