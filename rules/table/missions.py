"""The players' missions, as a position stores them."""

from rules.board.stored import Stored


class Missions(Stored, frozen=True):
    dispositions: tuple[str, ...] = ()
    """The attacker's force disposition, then the defender's. By default the layout's."""
