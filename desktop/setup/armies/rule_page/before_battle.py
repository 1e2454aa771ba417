"""What a player chooses before the battle, and their answers to what their rules ask."""

from collections.abc import Iterator
from functools import partial

from msgspec.structs import replace
from PySide6.QtWidgets import QWidget

from desktop.setup.armies.picks import Picks
from desktop.setup.armies.rule_page.keepers import GameKeeper
from desktop.shell.fields import combo, tick_box
from desktop.shell.layout import add_widgets, clear, column, row, stack
from desktop.shell.widgets import label
from rules.core.landmarks import objective_name
from rules.core.stored import Side
from rules.w40k.abilities.rule_wording import clause_words
from rules.w40k.abilities.sense import conditions_of
from rules.w40k.abilities.wording import capitalised
from rules.w40k.analysis.suppositions import choices_before_battle, uses_of
from rules.w40k.rulings.conditions import Judge
from rules.w40k.rulings.objectives import objectives
from rules.w40k.rulings.questions import questions_of, with_answer
from rules.w40k.rulings.rule_results import with_use, without_use
from rules.w40k.rulings.rule_uses import Usable, candidates, open_modes, picker_of, use_violations
from rules.w40k.state.position import Position
from rules.w40k.state.rules import Clause, Rule
from rules.w40k.state.turn import RuleUse

NOT_CHOSEN = "Not chosen"
_ANSWERS = {None: "Not answered", True: "Yes", False: "No"}
_ABOUT = "Where you leave one open, plans assume the worst for the side being planned, and Play asks."
_WIDTH = 300


def _titles(position: Position) -> dict[str, str]:
    terrain = position.terrain
    places = {each.id: capitalised(objective_name(terrain, each.id)) for each in objectives(terrain)}
    return places | {unit.id: unit.title for unit in position.units}


def _following(rule: Rule, clause: Clause) -> Iterator[Clause]:
    """The rule's other clauses that say what this one's marks do."""
    marks = {effect.subject for each in clause.every() for effect in each.effects if effect.kind == "mark"}
    for other in (each for each in rule.clauses if each is not clause):
        asked = (condition for each in other.every() for condition in conditions_of(each))
        if any(not marks.isdisjoint((*each.marked, each.own_mark)) for each in asked):
            yield other


class BeforeTheBattle(QWidget):
    def __init__(self, keeper: GameKeeper) -> None:
        super().__init__()
        self._keeper = keeper
        self._side: Side = "attacker"
        self._drafts: dict[object, tuple[str, ...]] = {}
        """Modes that wait for their pick before they are a choice."""
        self._rows = stack(self, spacing=10)
        self.open = 0

    def refresh(self, side: Side) -> None:
        position, self._side, self.open = self._keeper.position, side, 0
        judge = Judge(replace(position, turn=replace(position.turn, round=0, phase="deployment")))
        clear(self._rows)
        self._rows.addWidget(label(_ABOUT, "muted"))
        offered = False
        for usable in choices_before_battle(position, side):
            more = [] if use_violations(judge.position, usable) else [None]
            for use in (*uses_of(position, usable), *more):
                self._add_choice(judge, usable, use)
                offered = True
        if asked := questions_of(position, side):
            self._rows.addWidget(label("What only you can tell Warboard", "heading"))
        told = {each.question: each.yes for each in position.turn.told if each.side == side}
        for question, name in asked.items():
            box = combo(question, _ANSWERS, told.get(question))
            box.activated.connect(partial(self._answer, question))
            self._add(f"{capitalised(question)}?", name, box)
        if not (offered or asked):
            self._rows.addWidget(label("This army’s rules leave nothing to choose before the battle."))

    def _add(self, title: str, words: str, *fields: QWidget) -> None:
        text = column(label(title, style="font-weight: 600"), label(words, "muted"), spacing=1)
        add_widgets(layout := stack(controls := QWidget()), *fields)
        layout.addStretch(1)
        controls.setFixedWidth(_WIDTH)
        self._rows.addWidget(row(controls, text, spacing=14, grow=text))

    def _add_choice(self, judge: Judge, usable: Usable, use: RuleUse | None) -> None:
        clause, rule, holder = usable.clause, usable.holding.rule, usable.holding.unit
        blank, put = usable.use(judge.position.turn), partial(self._choose, usable, use)
        modes = self._drafts.get((blank, use), use.modes if use else ())
        fields: list[QWidget] = []
        if clause.modes:
            names = {name: name for name in (*(mode.name for mode in open_modes(judge, usable)), *modes)}
            fields.append(Picks(rule.name, names, modes, partial(put, targets=()), NOT_CHOSEN, clause.choose))
        if picker := picker_of(clause, modes):
            titles = _titles(judge.position)
            picked = use.targets if use and use.modes == modes else ()
            options = {each: titles.get(each, each) for each in (*candidates(judge, usable, modes), *picked)}
            empty = f"{NOT_CHOSEN}: {'pick one' if options else 'there is nothing to pick yet'}"
            fields.append(
                Picks(f"{rule.name}: whom", options, picked, partial(put, modes), empty, picker.count)
            )
        if not fields:
            fields.append(tick_box("Use it", rule.name, use is not None, lambda _: put((), ())))
        self.open += use is None
        words = "\n".join(clause_words(rule, each) for each in (clause, *_following(rule, clause)))
        self._add(rule.name + (f" · {holder.title}" if holder else ""), words, *fields)

    def _choose(
        self, usable: Usable, old: RuleUse | None, modes: tuple[str, ...], targets: tuple[str, ...]
    ) -> None:
        position, clause = self._keeper.position, usable.clause
        blank, picker = replace(usable.use(position.turn), made=0), picker_of(clause, modes)
        whole = bool(targets if picker else modes if clause.modes else old is None)
        self._drafts = {(blank, None): modes} if picker and not whole else {}
        if not (old or whole):
            self.refresh(self._side)
            return
        position = without_use(position, old) if old else position
        titles = _titles(position)
        chosen = ", ".join((*modes, *(titles.get(each, each) for each in targets))) or "used"
        text = f"{blank.rule}: {chosen if whole else NOT_CHOSEN.lower()}"
        new = with_use(position, replace(blank, modes=modes, targets=targets)) if whole else position
        self._keeper.choose(self._side, text, new)

    def _answer(self, question: str, index: int) -> None:
        yes, words = list(_ANSWERS.items())[index]
        position = with_answer(self._keeper.position, self._side, question, yes)
        if set(position.turn.told) != set(self._keeper.position.turn.told):
            self._keeper.choose(self._side, f"{capitalised(question)}? {words}", position)
