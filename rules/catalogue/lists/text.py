"""Text lists in every dialect, read by their shape: a priced line starts a unit, and the rest describe it."""

import re
from collections.abc import Callable

from msgspec import Struct

from rules.catalogue.lists.items import counted, loadouts, read_items
from rules.catalogue.lists.lines import NUMBER, POINTS, Line, Price, lines_of, number, price_of
from rules.catalogue.lists.listed import Listed, Roster

Knows = Callable[[str], bool]
"""Whether a name is a datasheet's."""


def _words(pattern: str) -> re.Pattern[str]:
    return re.compile(pattern, re.IGNORECASE)


_BATTLE_SIZE = _words(
    r"(?:battle size: ?)?(?:\d\. )?(?:combat patrol|incursion|strike force|onslaught"
    r"|force de frappe|offensive"
    r"|patrouille|einsatzverband|einfall|ansturm|kampfpatrouille|fuerza de choque|incursión|forza d.attacco)"
)
_GROUP = _words(
    r"\W*(?:attached unit|unité attachée|(?:ange|zuge|ver)\w+ einheit|unidad \w+|unità \w+) \w{1,2}\b.*"
)
_SECTION = _words(
    r"\W*(?:(?:un)?attached \w+|epic hero(?:es)?|characters?|battleline|infantry|mounted|beasts?"
    r"|swarms?|monsters?|vehicles?|fortifications?|aircraft|dedicated transports?|other datasheets"
    r"|allied units|allies|configuration|army roster|notes?"
    r"|unités attachées|personnages|ligne|autres fiches techniques|unités alliées)\W*"
)
_FOOTER = _words(r"\W*(?:export\w+ (?:with|avec|mit|con)|created with|généré|erstellt mit|https?://|www\.).*")
_TOTAL = _words(
    rf"\W*(?:total(?: army)?(?: points)?|points|gesamt\w*) ?:? ?({NUMBER})"
    rf"(?: ?/ ?(?:{NUMBER}))? ?(?:{POINTS})?\W*"
)
_SPENT = _words(rf"({NUMBER}) ?/ ?({NUMBER}) ?{POINTS}.*")
_UNIT_COUNT = _words(r"number of units: (\d{1,4})|.*· (\d{1,4}) units")
_LABEL = _words(
    r"(?:& |(?:faction\w*(?: \w+)?|detachments?(?: \w+)?|force disposition|warlord|secondary"
    r"|player\w*(?: \w+)?|team\w*(?: \w+)?|number of units|battle size) ?:).*"
)


class _Block(Struct):
    """A priced line and the lines under it."""

    price: Price | None
    name: str
    size: int | None
    group: int | None
    lines: list[Line] = []


def _is_heading(line: Line, knows: Knows) -> bool:
    text = line.text
    price = price_of(text)
    if text.startswith(("#", "++", "─", "==")) or not any(map(str.isalnum, text)):
        return not (price and knows(price.name.strip("# ")))
    if line.bullet and line.bullet != "+":
        return False
    if _SECTION.fullmatch(price.name if price else text):
        return True
    shouted = text.isupper() and line.after_gap
    return price is None and (shouted or text.endswith(":")) and text[0].isalpha() and not knows(text)


def _bare_unit(line: Line, knows: Knows) -> _Block | None:
    """A datasheet's name with no points, or with a bare number for them."""
    head, _, rest = line.text.partition(": ")
    match = re.fullmatch(r"(.+?)(?: ?[(\[](\d{2,4})[)\]]| [-–—] (\d{2,4}))?", head)
    size, name = counted(match[1]) if match else (None, "")
    if not match or not knows(name):
        return None
    points = match[2] or match[3]
    return _Block(Price(name, int(points), rest, False) if points else None, name, size, None)


class _Reader:
    def __init__(self, lines: list[Line], knows: Knows) -> None:
        self.knows = knows
        self.roster = Roster()
        self.blocks: list[_Block] = []
        self.open: _Block | None = None
        self.group: int | None = None
        self.groups = 0
        priced = [(line, price) for line in lines if (price := price_of(line.text)) and not price.extra]
        known = [line for line, price in priced if knows(self._named(price)[1])]
        self.unpriced = not known
        self.bulleted_units = 2 * sum(bool(line.bullet) for line in known) > len(known)
        for line in lines:
            self._read(line)

    @staticmethod
    def _named(price: Price) -> tuple[int | None, str]:
        name = re.sub(r"^#+ |^[A-Za-z]{2,6}\d{1,2}: |^\d{1,2}[.)] | ?\[warlord\]", "", price.name, flags=re.I)
        return counted(name)

    def _read(self, line: Line) -> None:
        text, price = line.text, price_of(line.text)
        if self._read_summary(line, price):
            self.open = None
        elif _GROUP.fullmatch(text) or (price and " + " in price.name and not line.bullet):
            self.groups += 1
            self.open, self.group = None, self.groups
        elif _is_heading(line, self.knows):
            self.open = self.group = None
            self.roster.heading += [] if self.blocks[1:] else [text]
        elif price and self._starts_unit(line, price):
            size, name = self._named(price)
            self._start(_Block(price, name, size, None))
        elif self._may_be_bare(line) and (block := _bare_unit(line, self.knows)):
            self._start(block)
        elif self.open and (line.bullet or counted(text)[0] or not line.after_gap):
            self.open.lines.append(line)
        else:
            self.open = None
            if self.blocks[1:] and re.match(r"\d+x ", text):
                self.roster.unread.append(text)
            self.roster.heading += [] if self.blocks[1:] else [text]

    def _may_be_bare(self, line: Line) -> bool:
        if self.unpriced:
            return not line.bullet or self.open is None or (line.depth <= 2 and line.bullet in "-*")
        return line.after_gap and not line.bullet and bool(self.blocks[1:])

    def _starts_unit(self, line: Line, price: Price) -> bool:
        if price.extra or re.match(r"[\w ]+: ", self._named(price)[1]) or len(price.name) > 200:
            return False
        return not line.bullet or self.bulleted_units

    def _start(self, block: _Block) -> None:
        block.group = self.group
        self.blocks.append(block)
        self.open = block

    def _read_summary(self, line: Line, price: Price | None) -> bool:
        text, roster = line.text, self.roster
        if count := _UNIT_COUNT.fullmatch(text):
            roster.unit_count = int(count[1] or count[2])
        if match := _TOTAL.fullmatch(text):
            roster.points = number(match[1])
        elif match := _SPENT.fullmatch(text):
            roster.points, roster.limit = number(match[1]), number(match[2])
        elif price and _BATTLE_SIZE.fullmatch(price.name) and price.points % 250 == 0:
            if self.blocks or not roster.limit:
                roster.limit = price.points
            if not self.blocks:
                roster.name = roster.name or price.name
        elif (line.bullet == "+" and not self.open) or (_LABEL.fullmatch(text) and not line.bullet):
            if not re.match(r"& |warlord|enhancement|secondary", text, re.I):
                roster.heading.append(text)
        elif not _FOOTER.fullmatch(text):
            return False
        return True


def _take_preamble(blocks: list[_Block], roster: Roster, knows: Knows) -> list[_Block]:
    """Titles, battle sizes and notes have points too, but no wargear, and stand outside the units."""

    def armed(block: _Block) -> bool:
        has_lines = any(counted(line.text)[0] for line in block.lines)
        return (
            has_lines
            or block.size is not None
            or bool(block.price and block.price.rest and knows(block.name))
        )

    total = sum(block.price.points for block in blocks if block.price and (armed(block) or knows(block.name)))
    titles = []
    for block in blocks:
        points = block.price.points if block.price else 0
        whole_army = len(blocks) > 2 and points >= 0.4 * total and points >= 750
        if armed(block) or (knows(block.name) and not whole_army):
            break
        if not whole_army and not knows(block.name) and titles and points < 500 and points != total:
            break
        titles.append(block)
    for block in titles:
        roster.heading += [block.name, *(line.text for line in block.lines)]
    if priced := [block.price for block in titles if block.price]:
        title = min(priced, key=lambda price: abs(price.points - total))
        roster.name = title.name.split(" - ")[
            -1 if title.name.startswith(("Imperium", "Chaos -", "Xenos")) else 0
        ]
        roster.points = roster.points or title.points
    return [
        block
        for block in blocks[len(titles) :]
        if armed(block) or knows(block.name) or block.lines or (block.price and block.price.points < 1000)
    ]


def read_text(text: str, knows: Knows) -> Roster:
    reader = _Reader(lines_of(text), knows)
    roster = reader.roster
    blocks = _take_preamble(reader.blocks, roster, knows)
    counted_lines = [line for block in blocks for line in block.lines if re.match(r"\d+x ", line.text)]
    bullets = {line.bullet for line in counted_lines}
    first_bullets = "" in bullets and len(bullets) == 2
    for block in blocks:
        unit = Listed(block.name, block.price.points if block.price else None, block.size, group=block.group)
        if block.price:
            unit.warlord = "[warlord]" in block.price.name.lower()
            unit.items = loadouts(block.price.rest, block.size or 1, unit)
        read_items(block.lines, unit, first_bullets)
        roster.units.append(unit)
    if not roster.name:
        titled = (line.split(" — ")[0] for line in roster.heading if " — " in line)
        roster.name = next(titled, "")
    return roster
