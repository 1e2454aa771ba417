"""The Mission tab: the score sheet, what would score now, the cards and the awards."""

from functools import partial
from itertools import zip_longest
from urllib.parse import unquote

from msgspec.structs import replace
from PySide6.QtGui import QHideEvent, QShowEvent
from PySide6.QtWidgets import QLabel, QTabBar, QVBoxLayout, QWidget

from desktop.canvas.view import Canvas
from desktop.play.missions import markup
from desktop.play.missions.forms import AskForm, AwardForm, DispositionsForm
from desktop.play.missions.markers import Markers
from desktop.play.missions.regions import ChosenPlaces, MissionRegions
from desktop.shell.actions import IN_40K
from desktop.shell.fields import combo, fill, tipped
from desktop.shell.layout import clear, column, row, stack
from desktop.shell.live_query import LiveQuery
from desktop.shell.session import Session
from desktop.shell.widgets import LinkLabel, button, label, soon, tip
from desktop.shell.worker import Worker
from rules.core.stored import SIDES, InputError, Side
from rules.record.node import Action
from rules.w40k.board import award_name
from rules.w40k.catalogue.missions import dispositions, with_missions
from rules.w40k.engine.missions import tasks
from rules.w40k.engine.missions.actions import offers, start_action
from rules.w40k.engine.missions.awards import BATTLE_CAPS, add_award, change_award, next_command_phase
from rules.w40k.engine.missions.hands import back_in_deck, given_up, with_hand
from rules.w40k.state.missions import Award
from rules.w40k.state.position import Position

_PAINTED = "painted"


class MissionPanel(QWidget):
    def __init__(self, session: Session[Position], canvas: Canvas, worker: Worker) -> None:
        super().__init__()
        self._canvas, self._worker, self._session = canvas, worker, session
        self._dealt = LiveQuery[Position](self, worker)
        """The layout's cards, for a game that has embedded none yet."""
        self._following: Side | None = None
        self._hidden: set[str] = set()
        self._card_labels: list[QLabel] = []
        self.overlay = canvas.add_overlay(MissionRegions(canvas))
        self.chosen = canvas.add_overlay(ChosenPlaces(canvas))
        self._build()
        refresh = soon(self, self.refresh)
        session.opened.connect(self._forget)
        session.changed.connect(self._fetch)
        self._dealt.changed.connect(self.refresh)
        for signal in (session.changed, session.selection_changed, session.mode_changed):
            signal.connect(refresh)
        self.sides.currentChanged.connect(self.award_form.hide)
        self.sides.currentChanged.connect(refresh)

    def _build(self) -> None:
        self.sheet, self.outlook, self.awards = (LinkLabel(self.follow) for _ in range(3))
        self.sides = tipped(QTabBar(expanding=True, drawBase=False), "Whose cards and awards are shown")
        for side in SIDES:
            self.sides.addTab(side)
        self.ask = AskForm(self._answer)
        self.ask.changed.connect(self._outline_chosen)
        self.markers = Markers(self._canvas, self._commit)
        self.offers, self.cards = QVBoxLayout(), QVBoxLayout()
        self.deck = combo("Put a secondary into this player's hand, to try it or to follow a real game")
        self.deck.activated.connect(self._add_card)
        self.approach = combo("How this player's secondaries score")
        self.approach.activated.connect(self._set_approach)
        self.pairing = DispositionsForm(self._deal)
        self.award_form = AwardForm(self._save_award, partial(self._change_award, None))
        self.award_form.card.activated.connect(self._suggest_points)
        self.waiting = label(role="muted")
        add = button("Add an award…", "Enter points by hand, such as 10 for a painted army", self._new_award)
        cards = label("Cards", "heading"), self.cards, row(self.deck, self.approach), self.markers
        awards = label("Awards", "heading"), self.award_form, self.awards, add
        self.body = column(self.sheet, self.ask, self.sides, self.outlook, self.offers, *cards, *awards)
        change = button("Change the primaries…", "Choose the two force dispositions", self._offer_pairings)
        stack(self, self.waiting, self.body, change, self.pairing)

    @property
    def side(self) -> Side:
        return SIDES[self.sides.currentIndex()]

    @property
    def position(self) -> Position:
        """The position on show, with the layout's cards if it has none of its own."""
        position = self._session.position
        if position.missions.cards or self._dealt.answer is None:
            return position
        dealt = self._dealt.answer.missions
        hands = {
            side: replace(position.missions.hand(side), primary=dealt.hand(side).primary) for side in SIDES
        }
        state = replace(position.missions, dispositions=dealt.dispositions, cards=dealt.cards, **hands)
        return replace(position, missions=state)

    def showEvent(self, event: QShowEvent) -> None:
        self._fetch()
        self.refresh()

    def hideEvent(self, event: QHideEvent) -> None:
        self.overlay.clear()
        self.chosen.outline(())

    def _forget(self) -> None:
        self._following = None
        self._dealt.drop()
        self._worker.cancel("missions")
        for form in (self.award_form, self.pairing):
            form.hide()

    def refresh(self) -> None:
        if not self.isVisible() or not IN_40K.holds(self._session):
            return
        position, board = self.position, self._session.board
        self.waiting.setVisible(not position.missions.cards)
        self.body.setVisible(bool(position.missions.cards))
        if not position.missions.cards:
            self.waiting.setText(self._dealt.waiting("Fetching the mission cards…"))
            self.overlay.clear()
            return
        if self._following != position.turn.side:
            self._following = position.turn.side
            self.sides.setCurrentIndex(SIDES.index(position.turn.side))
        for index, side in enumerate(SIDES):
            self.sides.setTabText(index, markup.shortened(board.names[side]).replace("&", "&&"))
        self.sheet.setText(markup.score_sheet(board))
        ask = tasks.pending(position)
        # The tracker asks in Play, but it does not hear of a choice for a card that was added here.
        self.ask.put(None if ask and ask.kind != "choose" and self._session.overriding else ask, board.names)
        self.outlook.setText(self._outlook(position))
        self.awards.setText(markup.awards_markup(position.missions, self.side))
        self._show_offers(position)
        self._show_cards(position)
        self.markers.put(position, self.side)
        self._outline_chosen()

    def _outline_chosen(self) -> None:
        self.chosen.outline(self.ask.chosen())

    def _fetch(self) -> None:
        position = self._session.position
        if self.isVisible() and IN_40K.holds(self._session) and not position.missions.cards:
            self._dealt.ask(with_missions, replace(position, units=()), about=position.terrain)

    def _outlook(self, position: Position) -> str:
        turn, side = position.turn, self.side
        if turn.finished:
            return markup.result(self._session.board)
        title = "If this turn ended now" if turn.round else "If your first turn ended like this"
        parts = [markup.outlook(position.missions, title, tasks.forecast(position, side))]
        if later := next_command_phase(position, side):
            awards = tasks.forecast(later, side, "command_end")
            title = f"Held to your round {later.turn.round} Command phase"
            parts += [markup.outlook(position.missions, title, awards)] if awards else []
        if awards := tasks.forecast(position, side, "battle_end"):
            parts.append(markup.outlook(position.missions, "Held to the end of the battle", awards))
        return "".join(parts)

    def _show_offers(self, position: Position) -> None:
        clear(self.offers)
        unit = self._session.unit_id
        for offer in offers(position, unit) if unit and not self._session.overriding else ():
            violations = "\n".join(map(str, offer.violations))
            self.offers.addWidget(label(offer.label))
            text = "Start it anyway" if violations else "Start the action"
            why = violations or "The selected unit starts it, and cannot then shoot or charge (16.01)"
            self.offers.addWidget(button(text, why, partial(self._start, unit or "", offer.id)))

    def _show_cards(self, position: Position) -> None:
        state, side = position.missions, self.side
        cards = state.in_play(side)
        while len(self._card_labels) < len(cards):
            self._card_labels.append(LinkLabel(self.follow))
            self.cards.addWidget(self._card_labels[-1])
        for text, card in zip_longest(self._card_labels, cards):
            text.setVisible(card is not None)
            if card:
                text.setText(markup.card_markup(state, side, card, card.id not in self._hidden))
                text.setToolTip(tip(card.text))
        hand = state.hand(side)
        others = sorted(
            (c.name, c.id) for c in state.cards if c.kind == "secondary" and c.id not in hand.active
        )
        fill(self.deck, {"": "Add a secondary…", **{card: name for name, card in others}})
        fill(self.approach, {"tactical": "Tactical", "fixed": "Fixed"}, hand.approach or "")
        self.overlay.show(
            position, side, [card for card in state.in_play(side) if card.id not in self._hidden]
        )

    def follow(self, link: str) -> None:
        verb, _, name = unquote(link).partition(":")
        state = self.position.missions
        if verb == "draw":
            self._hidden ^= {name}
            self.refresh()
        elif verb == "remove":
            self._commit(f"Remove {state.card(name).name}", back_in_deck(self.position, self.side, name))
        elif verb == "discard":
            outcome = given_up(self.position, self.side, (name,))
            self._commit(f"{self._session.board.names[self.side]} {outcome.text}", outcome.position)
        for award in state.awards if verb == "change" else ():
            if award.id == name:
                self.award_form.open(name, {award.card: award_name(state, award)}, award.round, award.earned)

    def _commit(self, text: str, position: Position) -> None:
        self._session.commit(Action("edit", text, self.side, override=self._session.overriding), position)

    def _add_card(self) -> None:
        if card := self.deck.currentData():
            self._commit(f"Take {self.deck.currentText()}", tasks.take_card(self.position, self.side, card))

    def _set_approach(self) -> None:
        hand, approach = self.position.missions.hand(self.side), self.approach.currentData()
        if hand.approach != approach:
            position = with_hand(self.position, self.side, replace(hand, approach=approach))
            self._commit(f"Use {approach} secondaries", position)

    def _answer(self, chosen: tuple[str, ...]) -> None:
        try:
            position, action = tasks.answer(self.position, chosen)
        except InputError as error:
            self._canvas.banner.complain(f"{str(error).capitalize()}.")
        else:
            self._session.commit(action, position)

    def _start(self, unit: str, offer: str) -> None:
        position, action = start_action(self.position, unit, offer)
        (self._session.move_by_hand if self._session.recording else self._session.commit)(action, position)

    def _new_award(self) -> None:
        position = self.position
        cards = {card.id: card.name for card in position.missions.in_play(self.side)}
        cards |= {_PAINTED: f"Battle Ready ({BATTLE_CAPS['painted']} VP)"}
        cards |= {card.id: card.name for card in position.missions.cards if card.kind == "secondary"}
        self.award_form.open("", cards, max(1, position.turn.round), 5)

    def _suggest_points(self) -> None:
        if self.award_form.card.currentData() == _PAINTED:
            self.award_form.points.setValue(BATTLE_CAPS["painted"])

    def _save_award(self) -> None:
        form, position = self.award_form, self.position
        points, card, when = form.points.value(), form.card.currentData(), int(form.round.currentData())
        if form.award:
            self._change_award(points)
            return
        award = Award("new", self.side, "painted", earned=points, changed=True)
        if card != _PAINTED:
            award = replace(award, group=position.missions.card(card).kind, card=card, round=when)
        form.hide()
        text = f"Award {points} VP for {award_name(position.missions, award)}"
        self._commit(text, add_award(position, award))

    def _change_award(self, points: int | None) -> None:
        form = self.award_form
        form.hide()
        text = f"Set the award for {form.card.currentText()} to {points or 0} VP"
        self._commit(text, change_award(self.position, form.award, points))

    def _offer_pairings(self) -> None:
        done = partial(self.pairing.open, position=self.position)
        self._worker.run("missions.names", dispositions, done=done, label="Fetching the dispositions")

    def _deal(self, chosen: tuple[str, ...]) -> None:
        position = self._session.position

        def dealt(after: Position) -> None:
            if self._session.position is position:
                names = (after.missions.in_play(side)[0].name for side in SIDES)
                self._commit("Play " + " against ".join(names), replace(position, missions=after.missions))

        self._worker.run("missions", with_missions, position, chosen, done=dealt, label="Dealing")
