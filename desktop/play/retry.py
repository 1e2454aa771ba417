"""Playing a mistake again, against the computer."""

from functools import partial

from msgspec.structs import replace

from desktop.play.desk import IN_PLAY, Desk
from desktop.play.opponent import Opponent
from desktop.review.coach.coach import Coach
from desktop.shell.banner import Banner, reporting
from rules.core.stored import opponent
from rules.w40k.analysis.review.findings import Mistake


def add_retry(banner: Banner, desk: Desk, computer: Opponent, coach: Coach) -> None:
    session = desk.session

    def is_retry(node: int) -> bool:
        return session.game.nodes[node].action.kind == "retry"

    def open_variation(mistake: Mistake) -> None:
        from rules.w40k.analysis.review.retry import has_better_move, retry

        other = opponent(mistake.side)
        session.go_to(mistake.before)
        with reporting(banner.complain):
            start = retry(session.game, mistake, replace(desk.pace, computer=other))
            computer.stand_in(next(at for at in session.game.ancestors(start) if is_retry(at)), other)
            session.explored(start)
            session.set_mode("play")
            coach.point_out(mistake, start)
            told = f"This is a variation, and the computer plays {session.board.names[other]}."
            if not session.game.in_battle(start):
                told += " Move what you like, and then start the battle."
            if has_better_move(mistake):
                banner.tell(told, ("Play the better move", partial(play, mistake, start)))
            else:
                banner.tell(f"{told} {mistake.better}")
            desk.played.emit()
            session.select_unit(getattr(desk.asked, "unit", "") or mistake.unit)

    def play(mistake: Mistake, start: int) -> None:
        from rules.w40k.analysis.review.retry import play_better

        game = session.game
        if start not in game.ancestors(session.node) or not IN_PLAY.holds(session):
            banner.tell("That move can be played only in its retry, in Play.")
            return
        session.interrupted.emit()
        with reporting(banner.complain):
            node, whole = play_better(game, session.node, mistake, desk.pace)
            if node != session.node:
                session.played(node)
                desk.played.emit()
            if not whole:
                banner.tell(f"The next choice is yours. {mistake.better}")

    coach.retry_asked.connect(open_variation)
