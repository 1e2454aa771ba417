"""The keys that move the view, the selection and the cursor through the game."""

from functools import partial
from itertools import starmap

from desktop.canvas.view import Canvas
from desktop.shell.actions import PLAIN, Actions, Entry
from desktop.shell.session import MODES, AnySession, Mode

NUDGES = (("Up", "W", 0, -1), ("Left", "A", -1, 0), ("Down", "S", 0, 1), ("Right", "D", 1, 0))
_MODE_HELP = {
    "plan": ("map-outline", "Move models freely, and see what is safe"),
    "play": ("dice-5-outline", "Play the battle by the rules"),
    "review": ("history", "Replay, annotate and branch the game"),
}


def add_table_keys(session: AnySession, canvas: Canvas, actions: Actions) -> None:
    def mode_entry(number: int, mode: Mode) -> Entry:
        icon, tip = _MODE_HELP[mode]
        return Entry(f"mode.{mode}", mode.capitalize(), "View", partial(session.set_mode, mode), tip,
                     (f"Ctrl+{number}",), icon, number, "modes",
                     checked=lambda: session.mode == mode)  # fmt: skip

    actions.add(
        *starmap(mode_entry, enumerate(MODES, 1)),
        *view_entries(session, canvas),
        Entry(PLAIN, "Plain Table", "View", actions.clear_overlays, "Show the table with no overlay",
              order=20, shelf="overlays", checked=lambda: not actions.overlays_on(), short="Plain"),
        Entry("view.fit", "Fit Table", "View", canvas.fit, "Show the whole table", ("0",),
              "fit-to-screen-outline", 12, "view"),
        Entry("view.turn", "Turn Table Round", "View", canvas.turn_round, "Look from the other side", ("F",),
              "rotate-3d-variant", 13, "view"),
    )  # fmt: skip
    _add_arranging(session, canvas, actions)
    _add_stepping(session, actions)


def view_entries(session: AnySession, canvas: Canvas) -> list[Entry]:
    """What every window with a table has."""
    return [
        Entry("undo", "Undo", "Edit", session.undo, "Take back the last action", ("Ctrl+Z",), "undo", 1,
              "history", enabled=lambda: session.can_undo),
        Entry("redo", "Redo", "Edit", session.redo, "Do it again", ("Ctrl+Shift+Z", "Ctrl+Y"), "redo", 2,
              "history", enabled=lambda: session.can_redo),
        Entry("view.in", "Zoom In", "View", lambda: canvas.zoom(1.25), "Zoom in", ("+", "="), order=10),
        Entry("view.out", "Zoom Out", "View", lambda: canvas.zoom(0.8), "Zoom out", ("-",), order=11),
    ]  # fmt: skip


def _add_arranging(session: AnySession, canvas: Canvas, actions: Actions) -> None:
    def nudge(dx: float, dy: float) -> None:
        way = -1 if canvas.turned else 1
        canvas.tool.nudge(dx * way, dy * way)

    def rotate(degrees: float) -> None:
        canvas.tool.rotate(degrees)

    def escape() -> None:
        canvas.setFocus()
        if session.held:
            session.preview(None)
        elif canvas.tool.cancel():
            canvas.redraw()
        elif canvas.tool is not canvas.usual_tool:
            canvas.put_down_tool()
        else:
            session.select_unit(None)

    for name, key, dx, dy in NUDGES:
        for step, shift in ((1.0, ""), (0.1, "Shift+")):
            actions.add(
                Entry(f"nudge.{name.lower()}.{step:g}", f'{name} {step:g}"', "Edit/Nudge",
                      partial(nudge, dx * step, dy * step),
                      f'Nudge the selection {name.lower()} by {step:g}"', (shift + key,), order=30)
            )  # fmt: skip
    for name, key, way in (("Left", "Q", -1), ("Right", "E", 1)):
        for step, shift in ((15, ""), (1, "Shift+")):
            actions.add(
                Entry(f"rotate.{name.lower()}.{step:g}", f"{name} {step:g}°", "Edit/Rotate",
                      partial(rotate, way * step), f"Turn the selection {name.lower()} by {step:g}°",
                      (shift + key,), order=31)
            )  # fmt: skip
    actions.add(
        Entry("floor.up", "Up a Floor", "Edit", lambda: canvas.tool.climb(1), "Move the selection up a floor",
              ("PgUp",), order=32, on_right_click=True),
        Entry("floor.down", "Down a Floor", "Edit", lambda: canvas.tool.climb(-1),
              "Move the selection down a floor", ("PgDown",), order=33, on_right_click=True),
        Entry("select.next", "Select Next Unit", "Edit", partial(_cycle, session, 1),
              "Select the next unit", ("]",), order=20),
        Entry("select.previous", "Select Previous Unit", "Edit", partial(_cycle, session, -1),
              "Select the previous unit", ("[",), order=21),
        Entry("cancel", "Cancel", "Edit", escape, "Cancel the gesture, then the tool, then the selection",
              ("Esc",), order=22),
    )  # fmt: skip


def _cycle(session: AnySession, step: int) -> None:
    units = [squad.id for squad in session.board.squads if squad.alive]
    if units:
        at = units.index(session.unit_id) + step if session.unit_id in units else min(step, 0)
        session.select_unit(units[at % len(units)])


def _add_stepping(session: AnySession, actions: Actions) -> None:

    def go(node: int | None) -> None:
        if node is not None:
            session.go_to(node)

    def sibling(step: int) -> None:
        """The next variation at the latest fork behind the cursor."""
        for node in session.game.ancestors(session.node):
            parent = session.game.nodes[node].parent
            if parent is not None and len(others := session.game.children(parent)) > 1:
                go(others[(others.index(node) + step) % len(others)])
                return

    for name, text, key, run in (
        ("back", "Step Back", "Left", lambda: go(session.game.nodes[session.node].parent)),
        ("forward", "Step Forward", "Right", lambda: go(session.following(session.node))),
        ("start", "Go to the Start", "Home", lambda: go(session.line()[0])),
        ("end", "Go to the End", "End", lambda: go(session.line()[-1])),
        ("previous_variation", "Previous Variation", "Up", lambda: sibling(-1)),
        ("next_variation", "Next Variation", "Down", lambda: sibling(1)),
    ):
        actions.add(Entry(f"step.{name}", text, "Game/Go To", run, text.capitalize(), (key,), order=30))
