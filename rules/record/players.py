"""Giving the players names, at every moment of a game and in its story."""

import re
from collections.abc import Mapping

from msgspec.structs import replace

from rules.core.ruleset import S
from rules.core.stored import SIDES, InputError, Side
from rules.record.game import Game

LONGEST_NAME = 24


def checked_names(typed: Mapping[Side, str]) -> dict[Side, str]:
    """An empty name leaves that side its ruleset's default."""
    names = {side: " ".join(typed[side].split()) for side in SIDES}
    first, second = (name.casefold() for name in names.values())
    if first and first == second:
        raise InputError("The two players need different names.")
    for side, other in (SIDES, SIDES[::-1]):
        if names[side].casefold() == other:
            raise InputError(f"The {side} cannot be called {names[side]}, which means the other side.")
    return names


def with_players_named(game: Game[S], typed: Mapping[Side, str]) -> Game[S]:
    """A copy. Notes are the player's own words, and stay as they are."""
    names, ruleset = checked_names(typed), game.ruleset
    named = game.rewritten(lambda position: ruleset.named(position, names))
    units = {squad.name for at in (game.start, game.position(game.end)) for squad in ruleset.board(at).squads}
    for node in game.nodes.values():
        before, after = (ruleset.names(each.position(node.id)) for each in (game, named))
        text = _retold(node.action.text, {before[side]: after[side] for side in SIDES}, units)
        named.nodes[node.id] = replace(named.nodes[node.id], action=replace(node.action, text=text))
    return named


def _retold(text: str, changes: dict[str, str], units: set[str]) -> str:
    """Only where the story puts a player, as a name may also be part of a unit's or a rule's."""
    known = "|".join(map(re.escape, sorted({*changes, *units}, key=len, reverse=True)))
    place = rf"(^|\. |\(home of |Round \d+(?:, |: the turn of ))({known})(?=$|[ :)])"
    return re.sub(place, lambda found: found[1] + changes.get(found[2], found[2]), text)
