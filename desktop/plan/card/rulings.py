"""The card's folded rows for sight as the models stand, and for the rulings on where the unit is."""

from desktop.canvas.sketch import inches
from desktop.plan.sight.drawing import INKS
from desktop.plan.sight.live import LiveSight
from desktop.plan.verdicts import OVERLAY_ORDER
from desktop.shell import theme
from desktop.shell.actions import IN_40K, Actions
from desktop.shell.inspector import Inspector
from desktop.shell.session import Session
from desktop.shell.widgets import RulingLabel, linked
from rules.w40k.rulings.ranges import unit_distance
from rules.w40k.rulings.wording import Ruling
from rules.w40k.state.position import Position

IN_SIGHT = ("seen", "cover")


def _markup(ruling: Ruling, lead: str = "", ink: str = "", *, doubted: bool = True) -> str:
    said = f"{ruling.text} ({ruling.rule})" if ruling.rule else ruling.text
    doubt = f"<br>{linked('▲ ' + ruling.doubt, theme.WARNING)}" if ruling.doubt and doubted else ""
    text = linked("✕ " * ruling.broken + said, theme.FAULT if ruling.broken else ink)
    return f'<p style="margin:1px 0; font-size:12px">{linked(lead, theme.MUTED)}{text}{doubt}</p>'


def add_rulings(session: Session[Position], actions: Actions, inspector: Inspector, live: LiveSight) -> None:
    rulings, sight, line = (RulingLabel(session) for _ in range(3))
    line.setFont(theme.font(12))

    def show_rulings() -> bool:
        # The last answer stays, greyed, until the next comes, so that the panel does not jump.
        rulings.setEnabled(live.reasons.answer is not None)
        if found := live.reasons.answer or live.reasons.earlier:
            rulings.setText("".join(_markup(each) for each in found.own))
        else:
            rulings.say(live.reasons.waiting("Working it out…"), theme.MUTED)
        return live.unit is not None

    def show_sight() -> bool:
        unit, found = live.unit, live.sights()
        if unit is None or not found:
            return False
        blocks, unseen = [], []
        for enemy in sorted(session.shown.enemies(unit), key=lambda enemy: unit_distance(unit, enemy)):
            both = found[enemy.id]
            told = live.reasons.answer.sight.get(enemy.id) if live.reasons.answer else None
            apart, words = inches(unit_distance(unit, enemy)), (both.outgoing.word, both.incoming.word)
            if words == ("obscured", "obscured") and not any(each.doubt for each in told or ()):
                unseen.append(f"{enemy.title} {apart}")
                continue
            out, back = told or [Ruling("", word) for word in words]
            blocks.append(
                f'<p style="margin:5px 0 0"><b>{linked(enemy.title)}</b> {linked(apart, theme.MUTED)}</p>'
            )
            if str(out) == str(back):
                blocks.append(_markup(out, "Both ways: ", INKS[words[0]]))
            else:
                blocks.append(_markup(out, "You see it: ", INKS[words[0]], doubted=out.doubt != back.doubt))
                blocks.append(_markup(back, "It sees you: ", INKS[words[1]]))
        if unseen:
            blocks.append('<p style="margin:5px 0 0"><b>No line either way</b></p>')
            blocks.append(_markup(Ruling("", " · ".join(unseen)), ink=theme.MUTED))
        sight.setText("".join(blocks))
        return True

    def sum_up_sight() -> str:
        found = live.sights().values()
        sees = sum(each.outgoing.word in IN_SIGHT for each in found)
        seen = sum(each.incoming.word in IN_SIGHT for each in found)
        return f"sees {sees or 'none'} · seen by {seen or 'none'}"

    def show_line() -> bool:
        """What the Sight overlay brings."""
        if on := actions["sight.marks"].isChecked() and bool(session.position.units):
            said = f"As they stand, it {sum_up_sight().replace(' · ', ' and is ')}."
            line.say(said if live.unit else "Select a unit on the table to see who sees it.", theme.MUTED)
        return on

    live.explained.connect(inspector.refresh_soon)
    actions["sight.marks"].toggled.connect(inspector.refresh_soon)
    inspector.add("", line, show_line, OVERLAY_ORDER, IN_40K)
    inspector.add("Sight as they stand", sight, show_sight, 45, IN_40K, sum_up_sight)
    inspector.add("Whereabouts", rulings, show_rulings, 72, IN_40K)
