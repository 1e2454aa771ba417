"""The card's account of a 40k unit: its status, profile and weapons."""

import html
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import partial

from msgspec.structs import replace

from desktop.shell import theme
from desktop.shell.actions import IN_40K
from desktop.shell.fields import tick_box
from desktop.shell.inspector import Inspector
from desktop.shell.layout import row
from desktop.shell.session import Session, selected_unit
from desktop.shell.widgets import RulingLabel, figures_table, linked
from rules.record.node import Action
from rules.w40k.abilities.in_force import profile_of
from rules.w40k.state.position import Position
from rules.w40k.state.units import Model, Profile, Unit, Weapon

STATUSES = {
    "fired": ("Has fired", "It shot in this turn or the last, so it cannot be Hidden"),
    "battle_shocked": ("Battle-shocked", "It controls no objectives"),
}


def _table(headings: Sequence[str], rows: Iterable[tuple[str, Sequence[object], str]]) -> str:
    indented = (
        (name, figures, under and f"&nbsp;&nbsp;{html.escape(under)}") for name, figures, under in rows
    )
    return figures_table(headings, indented, "46%", "9%")


def _profile_row(name: str, p: Profile) -> tuple[str, Sequence[object], str]:
    saves = (("", p.InSv), (" against ranged", p.InSv_ranged), (" against melee", p.InSv_melee))
    invulnerable = ", ".join(f"{need}+ invulnerable{when}" for when, need in saves if need)
    figures = (f'{p.M:g}"' if p.M else "–", p.T, f"{p.Sv}+" if p.Sv < 7 else "–", p.W, f"{p.Ld}+", p.OC)
    return name, figures, invulnerable


def _weapon_row(w: Weapon, count: int) -> tuple[str, Sequence[object], str]:
    figures = ("⚔" if w.melee else f'{w.inches:g}"', w.A, f"{w.skill}+" if w.skill else "–", w.S, w.AP, w.D)
    return f"{count} × {w.name}" if count > 1 else w.name, figures, ", ".join(w.abilities)


def size_of(model: Model) -> str:
    def marked(text: str, what: str) -> str:
        return f"{text} (estimate)" if what in model.estimated else text

    sizes = [marked(f"{model.base} mm" if isinstance(model.base, str) else "outline", "base")]
    sizes.append(marked(f'{model.height:g}" tall', "height"))
    if model.silhouette:
        sizes.append(marked("overhangs its base", "silhouette"))
    return ", ".join(sizes)


def sheet_of(unit: Unit, models: Sequence[Model]) -> str:
    profiles: dict[Profile, list[Model]] = {}
    for model in models:
        profiles.setdefault(profile_of(unit, model), []).append(model)
    named = (
        (Counter(m.name or unit.title for m in same).most_common(1)[0][0], p, same)
        for p, same in profiles.items()
    )
    rows = [_profile_row(f"{len(same)} × {name}" if same[1:] else name, p) for name, p, same in named]
    markup = _table(("M", "T", "Sv", "W", "Ld", "OC"), rows)
    if weapons := Counter(weapon for model in models for weapon in model.weapons):
        ordered = sorted(weapons.items(), key=lambda pair: -pair[0].inches)
        markup += _table(("R", "A", "Hit", "S", "AP", "D"), (_weapon_row(*pair) for pair in ordered))
    for title, words in (
        ("Abilities", (ability for model in models for ability in model.abilities)),
        ("Keywords", (keyword for model in models for keyword in model.keywords)),
    ):
        if listed := ", ".join(dict.fromkeys(words)):
            markup += f'<p style="margin:4px 0 0; font-size:12px">{title}: {linked(listed, theme.MUTED)}</p>'
    sizes = linked("; ".join(dict.fromkeys(map(size_of, models))), theme.MUTED)
    return f'{markup}<p style="margin:4px 0 0; font-size:12px">Size: {sizes}</p>'


def add_unit_sheet(session: Session[Position], inspector: Inspector) -> None:
    sheet = RulingLabel(session)

    def chosen(unit: Unit) -> Sequence[Model]:
        return [model for model in unit.living if model.id in session.selection] or unit.living or unit.models

    def set_status(key: str, value: bool) -> None:
        if unit := selected_unit(session):
            text = f"{unit.title}: {STATUSES[key][0].lower()} is {'on' if value else 'off'}"
            action = Action("edit", text, unit.side, unit.id, override=session.overriding)
            session.commit(action, session.position.with_units(replace(unit, **{key: value})))

    def refresh_status() -> bool:
        if unit := selected_unit(session):
            for key, box in boxes.items():
                box.setChecked(getattr(unit, key))
        return unit is not None

    def sum_up() -> str:
        if (unit := selected_unit(session)) is None:
            return ""
        return "M{} T{} Sv{} W{}".format(*_profile_row("", profile_of(unit, chosen(unit)[0]))[1])

    def refresh_sheet() -> bool:
        if unit := selected_unit(session):
            sheet.setText(sheet_of(unit, chosen(unit)))
        return unit is not None

    boxes = {key: tick_box(*words, run=partial(set_status, key)) for key, words in STATUSES.items()}
    inspector.add("Datasheet and rules", sheet, refresh_sheet, 50, IN_40K, sum_up)
    inspector.add("Effects", row(*boxes.values()), refresh_status, 59, IN_40K)
