"""The manual's links lead somewhere, and its generated parts are current."""

import re

import assets
from docs.tables import DOCS, filled, generated
from rules.games import game_from

ROOT = DOCS.parent
PAGES = [ROOT / "README.md", *sorted(DOCS.glob("*.md"))]


def prose(page):
    return re.sub(r"```.*?```", "", page.read_text(encoding="utf-8"), flags=re.DOTALL)


def anchors(page):
    """As GitHub makes them."""
    headings = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def test_every_link_and_anchor_resolves():
    broken, reached = [], set()
    for page in PAGES:
        for link in re.findall(r"\]\((?!https?:)([^)]+)\)", prose(page)):
            name, _, anchor = link.partition("#")
            target = (page.parent / name).resolve() if name else page
            reached.add(target)
            if not target.exists() or (anchor and anchor not in anchors(target)):
                broken.append(f"{page.name}: {link}")
    assert broken == []
    assert {*PAGES[1:], *(DOCS / "images").iterdir()} - reached == set()


def test_the_source_names_only_pages_that_exist():
    folders = ("assets", "desktop", "geometry", "rules", "tests")
    files = [p for f in folders for p in (ROOT / f).rglob("*") if p.suffix in (".py", ".toml", ".json")]
    named = {name for file in files for name in re.findall(rb"docs/[\w-]+\.md", file.read_bytes())}
    assert {name for name in named if not (ROOT / name.decode()).exists()} == set()


def test_the_generated_parts_are_current(make_window):
    """`python -m docs.tables` writes them."""
    window = make_window(game_from(assets.read("samples/deployment.warboard"))).window
    for page, parts in generated(window.action_table).items():
        assert (DOCS / page).read_text(encoding="utf-8") == filled(page, parts), page
