"""Makes the manual's screenshots and the README's animation from the real window. It needs a screen."""

import os
import tempfile
from pathlib import Path

from PIL import Image, ImageQt
from PySide6.QtCore import QPointF, QRect, Qt
from PySide6.QtGui import QPainter
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

import assets
from desktop.features import furnish
from desktop.plan.card.checks import Checks
from desktop.shell import theme
from desktop.window import Window
from geometry import compiled
from geometry.shapes import Point
from rules.fantasy.ruleset import sample_game
from rules.games import game_from
from rules.record.node import Action
from rules.w40k.analysis.deployment.aims import Aims
from rules.w40k.analysis.deployment.checklist import checklist

DOCS = Path(__file__).parent
CAPTION_PIXELS, FRAME_MS = 56, 3200


def settle(window: Window) -> None:
    for _ in range(4):
        QTest.qWait(500)
        while window.worker.jobs:
            QTest.qWait(50)


def shoot(window: Window, name: str) -> None:
    settle(window)
    window.banner.hide()
    window.grab().save(str(DOCS / "images" / f"{name}.png"))


def frame(window: Window, caption: str) -> Image.Image:
    settle(window)
    window.banner.hide()
    shown = window.grab().toImage()
    picture = shown.copy(0, -CAPTION_PIXELS, shown.width(), shown.height() + CAPTION_PIXELS)
    with QPainter(picture) as painter:
        painter.fillRect(strip := QRect(0, 0, shown.width(), CAPTION_PIXELS), theme.colour(theme.ACCENT))
        painter.setFont(theme.font(26))
        painter.drawText(strip, Qt.AlignmentFlag.AlignCenter, caption)
    return ImageQt.fromqimage(picture).convert("RGB").quantize(method=Image.Quantize.FASTOCTREE)


def select(window: Window, name: str) -> None:
    window.session.select_unit(next(s.id for s in window.session.board.squads if s.name.startswith(name)))


def point_at(window: Window, at: Point) -> None:
    settle(window)
    QTest.mouseMove(window.canvas.viewport(), window.canvas.view().map(QPointF(*at)).toPoint())


def main_job(window: Window) -> None:
    session, actions, start = window.session, window.action_table, window.session.node
    with session.editing() as game:
        session.node = game.play(start, Action("place", "As placed"), session.position.as_placed())
    frames = [frame(window, "Two lists on an event layout. Nothing can move out and shoot the green.")]
    select(window, "Hellblaster")
    frames.append(frame(window, "Click a unit to see who can shoot it, and how."))
    session.select_unit(None)
    actions["deploy.suggest"].trigger()
    frames.append(frame(window, "Ask for a deployment, scored whoever goes first."))
    checks = checklist(session.position, "attacker", Aims()).units
    session.select_unit(max(checks, key=lambda each: (not each.threats.shot_by, each.points)).unit)
    frames.append(frame(window, "Each verdict holds against every legal move that they have."))
    frames[0].save(
        DOCS / "images/main-job.gif", save_all=True, append_images=frames[1:], duration=FRAME_MS, loop=0
    )
    session.open(game_from(assets.read("samples/deployment.warboard")))


def planning(window: Window) -> None:
    session, actions = window.session, window.action_table
    actions["deploy.suggest"].trigger()
    shoot(window, "deployment")
    with session.editing() as game:
        session.node = game.play(session.node, Action("place", "As placed"), session.position.as_placed())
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
    theme.apply_theme(QApplication([]))
    compiled.warm()
    window = Window(game_from(assets.read("samples/deployment.warboard")))
    furnish(window)
    window.resize(1366, 768)
    window.show()
    window.findChildren(Checks)[0].begin()
    window.action_table["exposure.map"].trigger()
    main_job(window)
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
