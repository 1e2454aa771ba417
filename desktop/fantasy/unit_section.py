"""The inspector's section for a Fantasy Battle unit: its profile, state, formation and targets."""

from collections.abc import Callable
from functools import partial
from html import escape

from msgspec.structs import replace
from PySide6.QtWidgets import QDoubleSpinBox, QGridLayout, QSpinBox, QWidget

from desktop.shell import theme
from desktop.shell.banner import Banner, reporting
from desktop.shell.fields import combo, fill, tick_box, tipped
from desktop.shell.layout import add_rows, form_of, row
from desktop.shell.live_query import LiveQuery
from desktop.shell.session import Session
from desktop.shell.widgets import RulingLabel, button, label, linked
from desktop.shell.worker import Worker
from rules.fantasy import edits
from rules.fantasy.formation import ranks, reformed, wheeled
from rules.fantasy.position import Position, Profile, Unit
from rules.fantasy.reports import Outlook, outlooks
from rules.fantasy.ruleset import repositioned
from rules.fantasy.volley import lone_character
from rules.fantasy.wounds import NO_ROLL, base_save, pools
from rules.record.node import Action

_STATES = {
    "moved": "It moved, turned or re-formed this turn: -1 to hit",
    "marched": "It marched this turn, and cannot shoot",
    "charged": "It charged this turn, and cannot shoot",
    "fleeing": "It is fleeing, and cannot shoot. Clear this when it rallies",
}


class UnitSection(QWidget):
    def __init__(self, session: Session[Position], worker: Worker, banner: Banner) -> None:
        super().__init__()
        self._banner, self._session = banner, session
        self.title, self.sheet, self.targets = label(), RulingLabel(session), RulingLabel(session)
        self.verdict, self.others = label(role="title"), RulingLabel(session)
        self._outlooks = LiveQuery[dict[str, Outlook]](self, worker)
        self._outlooks.changed.connect(self._list_targets)
        session.changed.connect(self._outlooks.drop)
        states = QGridLayout()
        self.boxes = {
            k: tick_box(k.capitalize(), t, run=partial(self._set_state, k)) for k, t in _STATES.items()
        }
        for index, box in enumerate(self.boxes.values()):
            states.addWidget(box, *divmod(index, 2))
        self.files = tipped(QSpinBox(minimum=1, maximum=999, suffix=" wide"), "Models in the front rank")
        self.angle = QDoubleSpinBox(minimum=1, maximum=180, value=15, decimals=0, suffix="°")
        self.angle.setToolTip("How far to wheel")
        self.ranks = row(self.files, button("Re-form", "Re-form about the centre of its front", self._reform))
        self.wheel = row(
            self.angle,
            button("Left", "Wheel forwards round its left front corner", partial(self._wheel, -1)),
            button("Right", "Wheel forwards round its right front corner", partial(self._wheel, 1)),
        )
        self.melee = combo("The enemy unit that it is fighting")
        self.charging = combo("The unit that it is charging, which may then stand and shoot")
        self.join = combo("Put this character in a regiment's front rank, or on a monster")
        self.leave = button("Character leaves", "Make its character a unit again", self._leave)
        self.victim = combo("Whose wounds to change")
        self.melee.activated.connect(self._set_melee)
        self.charging.activated.connect(self._set_charge)
        self.join.activated.connect(self._join)
        self._form = form = form_of(self, self.title, self.verdict, self.targets, self.sheet)
        form.addRow(states)
        add_rows(form, ("Ranks", self.ranks), ("Wheel", self.wheel), ("Melee", self.melee))
        add_rows(form, ("Charging", self.charging), ("Join", self.join), ("", self.leave))
        wound = button("Wound", "Take off one wound, or one model", partial(self._wound, 1))
        heal = button("Heal", "Give back one wound, or one model", partial(self._wound, -1))
        form.addRow(row(self.victim, wound, heal))
        form.addRow(button("Remove the unit", "Take it out of the game", self._remove))
        form.addRow(self.others)

    @property
    def _unit(self) -> Unit:
        return self._session.position.unit(self._session.unit_id or "")

    def refresh(self) -> bool:
        if self._session.squad is None:
            return False
        position, unit = self._session.position, self._unit
        self.title.setText(unit.title)
        self.title.setStyleSheet(f"color: {theme.SIDE[unit.side]}; font-weight: 600")
        self.sheet.setText(_sheet(position, unit))
        for key, box in self.boxes.items():
            box.setChecked(getattr(unit, key))
        enemies = {enemy.id: enemy.title for enemy in position.enemies(unit)}
        fill(self.melee, {"": "Not in melee", **enemies}, "".join(e.id for e in position.opponents(unit)[:1]))
        fill(self.charging, {"": "Nobody", **enemies}, unit.charging)
        hosts = {each.id: each.title for each in position.on_table(unit.side) if edits.takes_character(each)}
        fill(self.join, {"": "Choose a unit…", **hosts})
        kinds = {model.id: model.name or unit.title for model in edits.one_of_each(unit)}
        fill(self.victim, kinds, self.victim.currentData() or "")
        self.files.setValue(len(ranks(unit)[0]) if unit.living else 1)
        for widget, shown in (
            (self.ranks, unit.formation != "single" and bool(unit.living)),
            (self.wheel, unit.formation == "ranked" and bool(unit.living)),
            (self.join, lone_character(unit) is not None),
            (self.leave, len(unit.living) > 1 and bool(unit.of_role("character"))),
        ):
            self._form.setRowVisible(widget, shown)
        self._outlooks.ask(outlooks, position, unit) if unit.living else self._outlooks.drop()
        return True

    def _list_targets(self) -> None:
        seen = sorted((self._outlooks.answer or {}).items(), key=lambda pair: not pair[1].can_shoot)
        able, position = [(enemy, to) for enemy, to in seen if to.can_shoot], self._session.position
        count = {0: "nothing", 1: "1 unit"}.get(len(able), f"{len(able)} units")
        self.verdict.setText(f"It can shoot at {count}" if seen else "")
        self.verdict.setVisible(bool(seen) or self._outlooks.busy)
        for listed, shown in ((self.targets, able), (self.others, seen[len(able) :])):
            lines = (
                f"{escape(position.unit(enemy).title)}: {linked(to.why, theme.MUTED)}" for enemy, to in shown
            )
            listed.setText("<br>".join(lines))
            listed.setVisible(bool(shown))

    def _edit(self, text: str, change: Callable[[Position, Unit], Position], kind: str = "edit") -> None:
        unit = self._unit
        with reporting(self._banner.complain, "{}."):
            position = change(self._session.position, unit)
            if position != self._session.position:
                action = Action(
                    kind, f"{unit.title}: {text}", unit.side, unit.id, override=self._session.overriding
                )
                (self._session.move_by_hand if kind == "place" else self._session.commit)(action, position)

    def _set_state(self, key: str, on: bool) -> None:
        self._edit(f"{'' if on else 'not '}{key}", lambda p, unit: p.with_units(replace(unit, **{key: on})))

    def _reform(self) -> None:
        files = self.files.value()
        self._edit(f"re-form {files} wide", lambda p, unit: repositioned(p, reformed(unit, files)), "place")

    def _wheel(self, hand: int) -> None:
        degrees = self.angle.value()
        text = f"wheel {degrees:g}° {'right' if hand > 0 else 'left'}"
        self._edit(text, lambda p, unit: repositioned(p, wheeled(unit, hand * degrees)), "place")

    def _set_melee(self) -> None:
        enemy = self.melee.currentData()
        text = f"in melee with {self.melee.currentText()}" if enemy else "not in melee"
        self._edit(text, lambda position, unit: edits.engaged(position, unit, enemy))

    def _set_charge(self) -> None:
        enemy, text = self.charging.currentData(), f"charging {self.charging.currentText()}"
        self._edit(text, lambda position, unit: position.with_units(replace(unit, charging=enemy)))

    def _join(self) -> None:
        if host := self.join.currentData():
            self._edit(
                f"joins {self.join.currentText()}", lambda p, unit: edits.with_character(p, host, unit)
            )

    def _leave(self) -> None:
        self._edit("its character leaves", edits.without_character)

    def _wound(self, wounds: int) -> None:
        model, text = self.victim.currentData(), "a wound is lost" if wounds > 0 else "a wound is restored"
        self._edit(text, lambda position, unit: position.with_units(edits.wounded(unit, model, wounds)))

    def _remove(self) -> None:
        self._edit("removed", edits.without)


def _sheet(position: Position, unit: Unit) -> str:
    stats = Profile.__struct_fields__
    head = "".join(f'<td align="center">{name}</td>' for name in (*stats, "Sv"))
    rows, notes = [f'<tr style="color:{theme.MUTED}"><td></td>{head}</tr>'], []
    for pool in pools(unit):
        model = pool.models[0]
        save = base_save(position.numbers, model)
        cells = (
            *(f"{getattr(model.profile, name):g}" for name in stats),
            f"{save}+" if save < NO_ROLL else "-",
        )
        name = f"{len(pool.models)} {pool.name}" if pool.models[1:] else pool.name
        rows.append(
            f"<tr><td>{escape(name[:18])}</td>{''.join(f'<td align=center>{c}</td>' for c in cells)}</tr>"
        )
        weapon = model.weapon
        reach = f', {weapon.range:g}"' if weapon and weapon.kind != "diver" else ""
        facts = [
            f"{weapon.name}{reach}, S{weapon.S or model.profile.S}" if weapon else "",
            ", ".join(model.armour),
            "large target" * model.large_target,
            f"{pool.each - pool.lost} of {pool.each} wounds" if pool.lost else "",
        ]
        notes += [f"{pool.name}: {'; '.join(filter(None, facts))}"] * any(facts)
    return f'<table width="100%">{"".join(rows)}</table>{linked(chr(10).join(notes), theme.MUTED)}'
