"""The rules and stratagems that a player may use now, as buttons beside whatever is being asked."""

import dataclasses
from collections.abc import Callable, Sequence
from functools import lru_cache, partial

from msgspec.structs import replace
from PySide6.QtGui import QCursor
from PySide6.QtWidgets import QMenu, QWidget

from desktop.play.choices import Choices, Line, Row
from desktop.play.desk import Desk
from desktop.shell import theme
from desktop.shell.fields import tick_box
from desktop.shell.layout import column
from desktop.shell.widgets import button, linked
from rules.core.stored import SIDES, Side
from rules.w40k.abilities.rule_wording import clause_words, mode_words
from rules.w40k.analysis.prospects import Prospect, rerolled
from rules.w40k.engine.decisions import PASS, Choice, Decision
from rules.w40k.engine.driver import Skipped
from rules.w40k.engine.engine import offered
from rules.w40k.engine.faction.offers import Offer, cost_words, name_of, picks_of, way_words, ways_of
from rules.w40k.engine.stratagems import core_price
from rules.w40k.rulings.rule_uses import picker_of
from rules.w40k.state.turn import RuleUse

MOST_ROWS = 3
"""More would push the question itself out of sight, so the rest are folded."""
MOST_LETTERS = 320
"""Of what the rules on offer do. More would push the way on out of sight, so it is left to the tooltip."""
_LATER_FIRST = ("damage", "save", "wound", "hit")
_GOING_BACK = "Play goes back to that roll. The dice before it stand, and those after it are rolled again"
_words = lru_cache(maxsize=512)(clause_words)
Key = tuple[Side, str]


class OfferList(Choices):
    """A row for each rule. One that needs a unit, a mode or a pick unfolds them, the default first."""

    def __init__(self, desk: Desk) -> None:
        super().__init__(desk.session)
        self._desk = desk

    def pose(self, decision: Decision) -> None:
        desk = self._desk
        self._decision, self._position = decision, desk.session.position
        self.stops = decision.kind == "rules"
        """Play has stopped for these offers, so there is no other question."""
        sides = [decision.side] if self.stops else sorted(SIDES, key=lambda side: side != decision.side)
        self._sides = [side for side in sides if side != desk.pace.computer]
        self._offers: dict[Key, list[Offer]] = {}
        for side in self._sides:
            for offer in offered(self._position, side):
                self._offers.setdefault((side, offer.title), []).append(offer)
        self._open: Key | None = None
        self._for: object = None
        self._whole = False
        self.fill()

    def fill(self) -> None:
        """Again when the selection changes, since the selected unit is taken to be the one meant."""
        meant = [[each.default for each in self._meant(offers)] for offers in self._offers.values()]
        if meant == self._for:
            return
        self._for, default = meant, self._decision.default.use
        for key, offers in self._offers.items():
            if default and any(each.default == default for each in offers):
                self._choose(key, offers, unfolding=True)
                return
        self._unfold(None)

    def _urgency(self, key: Key) -> int:
        """0 for a moment that will pass, 1 for the acting player's others, and 2 for what can wait."""
        if key not in self._offers or any(each.happened.at != "during" for each in self._offers[key]):
            return 0
        acting = self._decision.unit
        apt = (each for each in self._offers[key] if not each.provided and acting in ("", each.default.unit))
        return 1 if key[0] == self._decision.side and any(apt) else 2

    def _show_all(self) -> None:
        self._whole = not self._whole
        self._unfold(None)

    def _unfold(self, key: Key | None, steps: Sequence[Line] = ()) -> None:
        self._open, going_back, lines = key, self._second_thoughts(), list[Line]()
        every = sorted((*self._offers, *going_back), key=self._urgency)
        pressing = [each for each in every if self._urgency(each) < 2][:MOST_ROWS]
        if every and not self.stops:
            heading = "<b>YOU MAY ALSO USE</b>"
            text = "Fewer" if self._whole else f"{len(every) - len(pressing)} more"
            more = Row(text, "Everything that may be used now", self._show_all, "quiet")
            lines.append(heading if pressing == every else (heading, more))
        for each in every if self.stops or self._whole else pressing:
            if each in self._offers:
                lines += self._rule_lines(each, self._offers[each])
            else:
                lines.append(self._back_row(each, going_back[each]))
            lines += steps if each == key else ()
        if self.stops:
            plain, go_on = self._decision.default == PASS, partial(self._desk.choose, PASS)
            tooltip = "Use none of these" + " (Enter)" * plain
            lines.append(Row("Go on", tooltip, go_on, "next" if plain else "plain"))
        self.put(lines)

    def _meant(self, offers: list[Offer]) -> list[Offer]:
        unit = self._desk.session.unit_id
        return [each for each in offers if unit and each.default.unit == unit] or offers

    def _rule_lines(self, key: Key, offers: list[Offer]) -> list[Line]:
        first, several = (meant := self._meant(offers))[0], len(meant) > 1
        clause, holder = first.usable.clause, first.usable.holding.unit
        cost = cost_words(self._position, first.usable, first.default)
        choosing = several or bool(clause.modes or first.default.targets)
        acting = holder and holder.id == self._decision.unit
        whom = holder.title if holder and not several and not acting else ""
        whom = ", ".join(filter(None, (whom, "" if choosing else self._way(first, first.default))))
        text = first.title + f" ({cost})" * bool(cost) + "…" * choosing
        words = _words(first.usable.holding.rule, clause)
        take = partial(self._toggle, key, partial(self._choose, key, offers))
        tooltip = f"Whether play stops for {first.name}"
        pace = Row("⋯", tooltip, lambda: self.pace_menu(first.name).popup(QCursor.pos()), "quiet")
        only = [linked(f"Only if {' and '.join(first.provided)}")] * bool(first.provided)
        does = [linked(words)] * (self.stops and len(words) * len(self._offers) <= MOST_LETTERS)
        return [(Row(text, words, take, detail=whom, edge=theme.SIDE[key[0]]), pace), *does, *only]

    def pace_menu(self, name: str) -> QMenu:
        menu, pace = QMenu(self), self._desk.pace
        menu.aboutToHide.connect(menu.deleteLater)
        ways = {"Stop for it when play would pass it by": (False, False), "Never stop for it": (True, False)}
        for text, (muted, always) in (ways | {"Always use it": (False, True)}).items():
            action = menu.addAction(text, partial(self._desk.pace_rule, name, muted, always))
            action.setCheckable(True)
            action.setChecked((name in pace.muted, name in pace.always) == (muted, always))
        return menu

    def _toggle(self, key: Key, unfold: Callable[[], object]) -> None:
        self._unfold(None) if self._open == key else unfold()

    def _way(self, offer: Offer, use: RuleUse) -> str:
        return way_words(self._position, offer.usable, use)

    def _list(self, key: Key, steps: Sequence[Row], unfolding: bool = False) -> None:
        """With only one step, it is taken, unless the player has not asked for it."""
        if len(steps) == 1 and not unfolding:
            steps[0].run()
            return
        default = unfolding and bool(self._decision.default.use)
        rows = [dataclasses.replace(step, indented=True) for step in steps]
        self._unfold(
            key, [dataclasses.replace(rows[0], look="next"), *rows[1:]] if default and rows else rows
        )

    def _choose(self, key: Key, offers: list[Offer], unfolding: bool = False) -> None:
        offers = offers if unfolding else self._meant(offers)
        if len(offers) == 1:
            self._choose_way(key, offers[0], unfolding)
            return
        steps = []
        for offer in offers:
            holder, clause = offer.usable.holding.unit, offer.usable.clause
            more = bool(clause.modes or offer.default.targets)
            words = (holder.title if holder else "", "" if more else self._way(offer, offer.default))
            text = ", ".join(filter(None, words)) or offer.title
            cost = cost_words(self._position, offer.usable, offer.default)
            if cost != cost_words(self._position, offers[0].usable, offers[0].default):
                text += f" ({cost or 'free'})"
            tooltip = _words(offer.usable.holding.rule, clause)
            steps.append(Row(text + "…" * more, tooltip, partial(self._choose_way, key, offer)))
        self._list(key, steps, unfolding)

    def _choose_way(self, key: Key, offer: Offer, unfolding: bool = False) -> None:
        ways, clause = ways_of(self._position, offer), offer.usable.clause
        if len(ways) == 1 and ways[0].targets:
            self._choose_picks(key, offer, ways[0], unfolding)
            return
        costs, steps = [cost_words(self._position, offer.usable, use) for use in ways], []
        for use, cost in zip(ways, costs, strict=True):
            text = " and ".join(use.modes) + f" ({cost or 'free'})" * (len(set(costs)) > 1)
            modes = (mode for mode in clause.modes if mode.name in use.modes)
            tooltip = "\n".join(mode_words(offer.usable.holding.rule, clause, mode) for mode in modes)
            run = partial(self._choose_picks, key, offer, use) if use.targets else partial(self._use, use)
            steps.append(Row(text + "…" * bool(use.targets), tooltip, run))
        self._list(key, steps, unfolding)

    def _choose_picks(self, key: Key, offer: Offer, use: RuleUse, unfolding: bool = False) -> None:
        picker, picks = picker_of(offer.usable.clause, use.modes), picks_of(self._position, offer, use.modes)
        names = {pick: name_of(self._position, pick) for pick in picks}
        if picker and picker.count > 1 and len(picks) > 1:
            self._unfold(key, [self._several(names, use, picker.count)])
            return
        steps = [
            Row(name, f"Use {offer.title} on {name}", partial(self._use, replace(use, targets=(pick,))))
            for pick, name in names.items()
        ]
        self._list(key, steps, unfolding)

    def _several(self, names: dict[str, str], use: RuleUse, most: int) -> QWidget:
        def picked() -> tuple[str, ...]:
            return tuple(pick for pick, box in boxes.items() if box.isChecked())

        def count(_: bool) -> None:
            go.setEnabled(0 < len(picked()) <= most)

        tooltip = f"Pick up to {most}"
        boxes = {pick: tick_box(name, tooltip, pick in use.targets, count) for pick, name in names.items()}
        go = button(
            f"Use it on these (up to {most})", tooltip, lambda: self._use(replace(use, targets=picked()))
        )
        return column(go, *boxes.values(), spacing=2)

    def _use(self, use: RuleUse) -> None:
        self._desk.choose(Choice("rule", use=use))

    def _second_thoughts(self) -> dict[Key, list[Row]]:
        """Command Re-roll, Miracle dice, returning models and any phase's end: quick play has not stopped."""
        found: dict[Key, list[Row]] = {}
        for each in self._desk.skipped:
            # The latest end of a phase stands for those before it.
            found |= {(each.decision.side, name): [self._back_to_end(each)] for name in each.decision.recurs}
        found = {
            key: steps
            for key, steps in found.items()
            if key not in self._offers and key[0] != self._desk.pace.computer
        }
        for each in sorted(self._desk.skipped, key=_importance):
            if each.decision.side != self._desk.pace.computer and (title := self._title(each)):
                found.setdefault((each.decision.side, title), []).extend(self._ways_back(each))
        return found

    def _back_to_end(self, skipped: Skipped) -> Row:
        when = f"as the {skipped.position.turn.phase.capitalize()} phase ended"
        return Row(
            when, "Go back to the end of that phase, to use it", partial(self._desk.go_back, skipped, None)
        )

    def _back_row(self, key: Key, steps: list[Row]) -> Row:
        take, first = partial(self._toggle, key, partial(self._list, key, steps)), steps[0]
        if len(steps) > 1:
            whose = self._desk.session.board.names[key[0]] * (key[0] != self._decision.side)
            return Row(f"{key[1]}…", first.tooltip, take, detail=whose, edge=theme.SIDE[key[0]])
        return dataclasses.replace(first, text=f"{key[1]}: {first.text}", run=take, edge=theme.SIDE[key[0]])

    def _title(self, skipped: Skipped) -> str:
        decision, position = skipped.decision, skipped.position
        if decision.stratagem == "Command Re-roll" and decision.stratagem not in self._desk.pace.muted:
            cp = core_price(position, "Command Re-roll", position.unit(decision.unit))
            return f"Command Re-roll ({cp} CP)"
        return {"miracle": "Miracle die", "move": "Place the returned models"}.get(decision.kind, "")

    def _ways_back(self, skipped: Skipped) -> list[Row]:
        decision, back = skipped.decision, partial(self._desk.go_back, skipped)
        if decision.rolled is None:
            tooltip = "Go back, and put them somewhere else"
            return [Row(skipped.position.unit(decision.unit).title, tooltip, partial(back, None))]
        # Failed dice are all alike, and the lowest Miracle die that succeeds is as good as any but a 6.
        dice, choices = decision.rolled[0], [each.choice for each in decision.options if each.choice != PASS]
        chosen = [
            each
            for each in choices
            if each is choices[0] or (decision.kind == "miracle" and each.number == 6)
        ]
        rows = []
        for each in chosen:
            odds = Prospect() if decision.kind == "miracle" else rerolled(dice, each.number)
            text = f"{dice.prompt}, a {each.number}"
            rows.append(Row(text, _GOING_BACK, partial(back, each), figure=odds.figure, detail=odds.detail))
        return rows

    def confirm(self) -> None:
        self._desk.choose(self._decision.default)


def _importance(skipped: Skipped) -> int:
    name = skipped.decision.rolled[0].name if skipped.decision.rolled else ""
    return _LATER_FIRST.index(name) if name in _LATER_FIRST else len(_LATER_FIRST)
