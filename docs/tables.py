"""Writes the manual's generated parts, which stand between `<!--name-->` and `<!--end-->` in its pages."""

import os
import re
import tempfile
from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path

from PySide6.QtWidgets import QApplication
from typer.core import TyperArgument, TyperCommand, TyperOption
from typer.main import get_group

import assets
from desktop.commands.app import COMMANDS, application
from desktop.features import furnish
from desktop.shell.actions import MENUS, Actions
from desktop.shell.help import MOUSE
from desktop.window import Window
from rules.games import game_from
from rules.w40k.catalogue.factions import faction_name, factions
from rules.w40k.catalogue.rule_book import pages
from rules.w40k.state.rules import Rule

DOCS = Path(__file__).parent
SHARED = 3
"""An option that so many commands have is explained once."""


def _table(heading: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    top, *rest = (f"| {' | '.join(row)} |" for row in (heading, *rows))
    return "\n".join([top, f"|{'---|' * len(heading)}", *rest])


def _tally(rule: Rule) -> list[str]:
    short = any(each.changes for clause in rule.clauses for each in clause.every())
    return [rule.status, *["short"] * short]


def coverage() -> dict[str, str]:
    counts = {
        faction_name(faction): Counter(key for page in pages(faction) for key in _tally(page.rule))
        for faction in sorted(factions())
        if pages(faction)
    }
    counts["All"] = sum(counts.values(), Counter[str]())
    keys = ("applied", "optional", "reminder", "short")
    rows = ([name, *(f"{count[key]:,}" for key in keys)] for name, count in counts.items())
    return {"coverage": _table(("Faction", "Applied", "Optional", "Reminder", "Partly left to you"), rows)}


def keys(actions: Actions) -> dict[str, str]:
    sections = [("Mouse", _table(("Use", "To"), MOUSE))]
    for menu in MENUS:
        rows = []
        for entry in sorted(actions.ordered(), key=lambda entry: entry.menu):
            top, _, within = entry.menu.partition("/")
            if entry.keys and top == menu:
                # The Edit menu's entries, such as "Line", need their submenu's name.
                name = f"{within}: {entry.text}" if within and menu == "Edit" else entry.text
                rows.append((", ".join(f"`{key}`" for key in entry.keys), name.rstrip("…")))
        sections.append((menu, _table(("Key", "Does"), rows)))
    return {"keys": "\n\n".join(f"## {title}\n\n{table}" for title, table in sections)}


def _written(param: TyperArgument | TyperOption) -> str:
    if isinstance(param, TyperArgument):
        return param.metavar or ""
    names = "/".join([*sorted(param.opts, key=len), *param.secondary_opts])
    return names if param.is_flag else f"{names} {param.metavar or param.opts[0].lstrip('-').upper()}"


def _explained(option: TyperOption) -> str:
    default = f" By default {option.default}." if option.default and not option.is_flag else ""
    return f"- `{_written(option)}`: {option.help}{default}"


def _options(command: TyperCommand) -> list[TyperOption]:
    return [param for param in command.params if isinstance(param, TyperOption)]


def commands() -> dict[str, str]:
    group = get_group(application(COMMANDS)).commands
    uses = Counter(_explained(option) for command in group.values() for option in _options(command))
    parts = {"options": "\n".join(line for line, count in uses.items() if count >= SHARED)}
    for name, command in group.items():
        arguments = [_written(p) for p in command.params if isinstance(p, TyperArgument) and not p.hidden]
        needed = [_written(option) for option in _options(command) if option.required]
        lines = {option: _explained(option) for option in _options(command)}
        shared = [f"[{_written(o)}]" for o, line in lines.items() if not o.required and uses[line] >= SHARED]
        own = "\n".join(line for line in lines.values() if uses[line] < SHARED)
        usage = " ".join(["warboard", name, *arguments, *needed, *shared])
        parts[name] = f"## {name}\n\n`{usage}`\n\n{command.help}\n\n{own}".rstrip()
    return parts


def generated(actions: Actions) -> dict[str, dict[str, str]]:
    """By page, the text of each part."""
    return {"rules.md": coverage(), "keys.md": keys(actions), "commands.md": commands()}


def filled(page: str, parts: dict[str, str]) -> str:
    text = (DOCS / page).read_text(encoding="utf-8")
    for name, part in parts.items():
        found = re.search(f"<!--{name}-->\n(.*?)<!--end-->", text, re.DOTALL)
        if not found:
            raise LookupError(f"{page} needs <!--{name}--> and <!--end-->, each on a line of its own")
        text = f"{text[: found.start(1)]}\n{part}\n\n{text[found.end(1) :]}"
    return text


def write(actions: Actions) -> None:
    for page, parts in generated(actions).items():
        (DOCS / page).write_text(filled(page, parts), encoding="utf-8", newline="\n")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as home:
        os.environ |= {"WARBOARD_HOME": home, "QT_QPA_PLATFORM": "offscreen"}
        app = QApplication([])
        window = Window(game_from(assets.read("samples/deployment.warboard")))
        furnish(window)
        write(window.action_table)
        window.close()
