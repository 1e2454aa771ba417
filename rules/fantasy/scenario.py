"""The sample scenario."""

import assets
from rules.fantasy.position import Position
from rules.fantasy.ruleset import RULESET
from rules.record.game import Game
from rules.record.game_file import decode_game


def sample_game() -> Game[Position]:
    return decode_game(assets.read("fantasy_scenario.json"), lambda _: RULESET)
