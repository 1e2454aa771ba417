"""The Army menu, and the lists that are dropped on the window."""

import dataclasses
from collections.abc import Callable
from functools import partial
from pathlib import Path

from desktop.setup.armies.edits import ArmyEdits
from desktop.shell.actions import IN_40K, Actions, Entry
from desktop.shell.files import Files
from desktop.shell.session import Session, selected_unit
from rules.core.stored import SIDES, Side
from rules.documents import is_document
from rules.w40k.state.position import Position
from rules.w40k.state.units import Unit


def add_army_menu(session: Session[Position], actions: Actions, files: Files, edits: ArmyEdits) -> None:
    def entry(name: str, text: str, tip: str, order: int, run: Callable[[], object], *keys: str) -> Entry:
        return Entry(f"army.{name}", text, "Army", run, tip, keys, order=order, where=IN_40K)

    def unit_entry(
        name: str, text: str, tip: str, order: int, run: Callable[[Unit], object], *keys: str,
        fits: Callable[[Unit], bool] = bool,
    ) -> Entry:  # fmt: skip
        made = entry(name, text, tip, order, lambda: (unit := selected_unit(session)) and run(unit), *keys)
        return dataclasses.replace(
            made, on_right_click=True, enabled=lambda: (u := selected_unit(session)) is not None and fits(u)
        )

    def has_units(side: Side) -> bool:
        return any(squad.side == side for squad in session.board.squads)

    def attached(unit: Unit) -> bool:
        return len({model.part for model in unit.models}) > 1

    actions.add(
        entry("paste", "Paste a List…", "Read an army list from the clipboard", 1, edits.paste_list,
              "Ctrl+V"),
        entry("open", "Open a List…", "Read an army list, a roster or an army file", 2, edits.open_list),
        entry("swap", "Swap In Another Enemy List…", "Try your deployment against another army", 3,
              edits.swap),
        entry("add", "Add a Unit…", "Search the datasheets for a unit", 10, edits.add_unit, "Ctrl+U"),
        entry("make", "New Unit…", "Make a unit from nothing", 11, edits.make_unit),
        unit_entry("edit", "Edit Unit…", "Change its models, sizes, profile and weapons", 12, edits.edit_unit,
                   "Ctrl+I"),
        unit_entry("attach", "Attach To…", "Join it to a bodyguard unit", 14, edits.attach,
                   fits=lambda unit: not attached(unit)),
        unit_entry("detach", "Detach Leader", "Make its leader a unit of its own", 15, edits.detach,
                   fits=attached),
        unit_entry("remove", "Remove Unit", "Take it out of the army", 16, edits.remove_unit),
        entry("library", "My Armies…", "Use, rename, import or export saved armies", 80, edits.open_library),
        entry("measurements", "My Measurements…", "The sizes of your own models", 85,
              edits.open_measurements),
    )  # fmt: skip
    for export, menu, tip in (
        (False, "Save to My Armies", "Keep this army, with its edits and lasting effects"),
        (True, "Export Army", "Write this army to a file, to pass on"),
    ):
        for side in SIDES:
            name, text = f"army.{'export' if export else 'save'}_{side}", f"{side.title()}…"
            run, enabled = partial(edits.save_army, side, export), partial(has_units, side)
            actions.add(
                Entry(name, text, f"Army/{menu}", run, tip, order=81 + export, where=IN_40K, enabled=enabled,
                      side=side)
            )  # fmt: skip

    def take_file(path: Path) -> bool:
        if taken := IN_40K.holds(session) and path.is_file() and not is_document(path):
            edits.open_list(path)
        return taken

    def take_text(text: str) -> bool:
        if taken := IN_40K.holds(session):
            edits.drop_text(text)
        return taken

    files.openers.append(take_file)
    files.text_openers.append(take_text)
