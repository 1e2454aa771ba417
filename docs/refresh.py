"""Makes the manual's screenshots from the real window. It needs a screen."""

import os
import tempfile
from pathlib import Path

from PySide6.QtCore import QPointF
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

import assets
from desktop.features import furnish
from desktop.plan.card.checks import Checks
from desktop.shell.theme import apply_theme
from desktop.window import Window
from geometry import compiled
from geometry.shapes import Point
from rules.fantasy.ruleset import sample_game
from rules.games import game_from
from rules.record.node import Action

DOCS = Path(__file__).parent


def settle(window: Window) -> None:
    for _ in range(4):
        QTest.qWait(500)
        while window.worker.jobs:
            QTest.qWait(50)


def shoot(window: Window, name: str) -> None:
    settle(window)
    window.banner.hide()
    window.grab().save(str(DOCS / "images" / f"{name}.png"))


def select(window: Window, name: str) -> None:
    window.session.select_unit(next(s.id for s in window.session.board.squads if s.name.startswith(name)))


def point_at(window: Window, at: Point) -> None:
    settle(window)
    QTest.mouseMove(window.canvas.viewport(), window.canvas.view().map(QPointF(*at)).toPoint())


def planning(window: Window) -> None:
    session, actions = window.session, window.action_table
    window.findChildren(Checks)[0].begin()
    actions["exposure.map"].trigger()
    actions["deploy.suggest"].trigger()
    shoot(window, "deployment")
    with session.editing() as game:
        session.node = game.play(session.node, Action("place", "As placed"), session.position.as_placed())
    select(window, "Hellblaster")
    shoot(window, "table")
    session.select_unit(None)
    point_at(window, (36, 29))
    shoot(window, "exposure")
    actions["sight.marks"].trigger()
    select(window, "Ballistus")
    point_at(window, next(s for s in session.board.squads if s.name.startswith("Doomsday")).pieces[0].base.at)
    actions["sight.eye"].trigger()
    shoot(window, "sight")
    actions["sight.eye"].trigger()


def replaying(window: Window) -> None:
    session = window.session
    session.open(game_from(assets.read("samples/annotated.warboard")))
    session.set_mode("review")
    nodes = [session.game.nodes[node] for node in session.game.line()]
    session.go_to([node.id for node in nodes if node.marks][-1])
    shoot(window, "replay")
    session.set_mode("play")
    session.go_to(next(n.id for n in nodes[len(nodes) // 2 :] if n.action.kind == "shoot"))
    shoot(window, "playing")


def main() -> None:
    (DOCS / "images").mkdir(exist_ok=True)
    apply_theme(QApplication([]))
    compiled.warm()
    window = Window(game_from(assets.read("samples/deployment.warboard")))
    furnish(window)
    window.resize(1366, 768)
    window.show()
    planning(window)
    replaying(window)
    window.session.open(sample_game())
    select(window, window.session.board.squads[0].name)
    shoot(window, "fantasy")
    window.close()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as home:
        os.environ["WARBOARD_HOME"] = home
        main()
