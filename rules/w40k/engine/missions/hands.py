"""A player's hand of secondaries: choosing, drawing, swapping and discarding them."""

from msgspec.structs import replace

from rules.core.stored import Side
from rules.w40k.engine.missions.facts import Facts
from rules.w40k.engine.missions.questions import Business, Outcome, Question, choice_tasks, one_of, options_of
from rules.w40k.state.missions import Card, Hand, Task
from rules.w40k.state.position import Position

FIXED_CARDS = 2
DRAWN_CARDS = 2


def with_hand(position: Position, side: Side, hand: Hand) -> Position:
    """What a card has tagged is forgotten when the card goes."""
    missions = position.missions.with_hand(side, hand)
    tags = (t for t in missions.tags if t.side != side or t.card in (hand.primary, *hand.active))
    return replace(position, missions=replace(missions, tags=tuple(tags)))


def in_hand(position: Position, side: Side, card_id: str) -> tuple[Position, tuple[Task, ...]]:
    """With the card active, and the choices that it calls for as it is drawn."""
    hand, card = position.missions.hand(side), position.missions.card(card_id)
    rest = tuple(each for each in hand.discarded if each != card_id)
    after = with_hand(position, side, replace(hand, active=(*hand.active, card_id), discarded=rest))
    due = (operation for operation in card.operations if "drawn" in operation.at)
    return after, tuple(task for operation in due for task in choice_tasks(after, side, card, operation))


def discarded(position: Position, side: Side, cards: tuple[str, ...], cp: int = 0) -> Position:
    hand = position.missions.hand(side)
    active = tuple(card for card in hand.active if card not in cards)
    position = with_hand(position, side, replace(hand, active=active, discarded=hand.discarded + cards))
    return replace(position, turn=replace(position.turn, cp=position.turn.cp.plus(side, cp)))


def back_in_deck(position: Position, side: Side, card: str) -> Position:
    hand = position.missions.hand(side)
    return with_hand(position, side, replace(hand, active=tuple(c for c in hand.active if c != card)))


def _discard_pays(position: Position, side: Side) -> bool:
    """A discard in the player's own turn gives 1 CP, once a round."""
    return position.turn.side == side and position.missions.hand(side).rewarded < position.turn.round


def given_up(position: Position, side: Side, cards: tuple[str, ...]) -> Outcome:
    hand, turn = position.missions.hand(side), position.turn
    text = f"discards {', '.join(position.missions.card(card).name for card in cards)}"
    if not _discard_pays(position, side):
        return Outcome(discarded(position, side, cards), text)
    position = with_hand(position, side, replace(hand, rewarded=turn.round))
    return Outcome(discarded(position, side, cards, cp=1), f"{text} for 1 CP")


def _tactical_cards(position: Position, side: Side) -> list[Card]:
    hand = position.missions.hand(side)
    return list(map(position.missions.card, hand.active)) if hand.approach == "tactical" else []


def choose_approach(position: Position, task: Task) -> Business | None:
    hand = position.missions.hand(task.side)
    if hand.approach:
        return None

    def resolve(chosen: tuple[str, ...]) -> Outcome:
        fixed = chosen == ("fixed",)
        after = with_hand(position, task.side, replace(hand, approach="fixed" if fixed else "tactical"))
        return Outcome(after, f"takes {chosen[0]} secondaries", (Task("fixed", task.side),) * fixed)

    options = {"tactical": "Tactical", "fixed": "Fixed"}
    return Business(one_of("approach", task.side, "Tactical or fixed secondary missions?", options), resolve)


def choose_fixed(position: Position, task: Task) -> Business | None:
    options = options_of([card for card in position.missions.deck(task.side) if card.may_be_fixed])
    count = min(FIXED_CARDS, len(options))
    ask = Question(
        "fixed", task.side, "Choose your two fixed missions", options, count, count, (*options,)[:count]
    )

    def resolve(chosen: tuple[str, ...]) -> Outcome:
        hand = replace(position.missions.hand(task.side), active=chosen)
        return Outcome(with_hand(position, task.side, hand), f"chooses {ask.labels(chosen)}")

    return Business(ask, resolve) if options else None


def _goes_back(position: Position, side: Side, card: Card) -> bool:
    rule, active = card.redraw, position.missions.hand(side).active
    return rule is not None and (
        position.turn.round <= rule.until_round or not set(rule.beside).isdisjoint(active)
    )


def draw(position: Position, task: Task) -> Business | None:
    """A card that must be shuffled straight back is left out, which comes to the same.

    So is the task's `subject`, the card that this one replaces.
    """
    missions, side = position.missions, task.side
    hand = missions.hand(side)

    def stays(card: Card) -> bool:
        forced = card.redraw and not card.redraw.optional and _goes_back(position, side, card)
        return not forced and card.id != task.subject

    def resolve(chosen: tuple[str, ...]) -> Outcome:
        after, then = in_hand(position, side, chosen[0])
        return Outcome(after, f"draws {options[chosen[0]]}", (Task("replace", side, chosen[0]), *then))

    options = options_of([card for card in missions.deck(side) if stays(card)])
    if not options or hand.approach != "tactical":
        return None
    return Business(one_of("draw", side, "Draw a secondary mission", options), resolve)


def replace_drawn(position: Position, task: Task) -> Business | None:
    card, side = position.missions.card(task.card), task.side
    if _goes_back(position, side, card):
        if not position.missions.deck(side):
            return None
        text, label = f"{card.name} may go back into the deck", "Shuffle it back and draw"
        again = Task("draw", side, subject=card.id)
        gone = Outcome(back_in_deck(position, side, card.id), f"shuffles {card.name} back", (again,))
    elif card.redraw and card.redraw.without and not Facts(position, side).candidates(card.redraw.without):
        text, label = f"{card.name} has no target on the battlefield", "Discard it and draw"
        gone = Outcome(discarded(position, side, (card.id,)), f"discards {card.name}", (Task("draw", side),))
    else:
        return None
    ask = one_of("replace", side, text, {"replace": label, "keep": "Keep it"})
    return Business(ask, lambda chosen: Outcome(position, f"keeps {card.name}") if "keep" in chosen else gone)


def swap(position: Position, task: Task) -> Business | None:
    side, hand = task.side, position.missions.hand(task.side)
    options = options_of(_tactical_cards(position, side))
    if hand.swapped or not options or position.turn.cp.of(side) < 1 or not position.missions.deck(side):
        return None
    ask = Question(
        "swap", side, "Once in the battle: pay 1 CP to swap a secondary for a new one?", options, 0, 1
    )

    def resolve(chosen: tuple[str, ...]) -> Outcome:
        if not chosen:
            return Outcome(position, "swaps no secondary")
        after = discarded(with_hand(position, side, replace(hand, swapped=True)), side, chosen, cp=-1)
        return Outcome(after, f"pays 1 CP to swap {ask.labels(chosen)}", (Task("draw", side),))

    return Business(ask, resolve)


def discard(position: Position, task: Task) -> Business | None:
    cards = _tactical_cards(position, task.side)
    missed = tuple(card.id for card in cards if all(line.turn != "enemy" for line in card.lines))
    pays = _discard_pays(position, task.side)
    text = f"Discard any secondaries{', for 1 CP in all' * pays}?"
    ask = Question("discard", task.side, text, options_of(cards), 0, len(cards), missed[:1])

    def resolve(chosen: tuple[str, ...]) -> Outcome:
        return given_up(position, task.side, chosen) if chosen else Outcome(position, "discards nothing")

    return Business(ask, resolve) if cards else None
