"""Which faction, detachments and datasheets a list names, and which it might mean."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import chain, takewhile

from rapidfuzz import fuzz

from rules.w40k.catalogue.data import table_data
from rules.w40k.catalogue.datasheets import Heading, datasheet, headings, named
from rules.w40k.catalogue.factions import detachments_of, factions, family
from rules.w40k.catalogue.lists import wording
from rules.w40k.catalogue.lists.listed import Listed, Roster
from rules.w40k.catalogue.lists.loadout import Armoury
from rules.w40k.catalogue.lists.vocabulary import anglicised, in_english
from rules.w40k.catalogue.names import likeness, stem

MISSPELT = 93
"""A name at least this like a datasheet's is taken for it, and the review says so."""
_WITH = re.compile(" with | w/ ?", re.IGNORECASE)
_LENDERS = ("agents-of-the-imperium", "chaos-daemons", "imperial-knights", "chaos-knights")
_ALLIES = {
    "aeldari": ("drukhari",),
    "chaos-daemons": ("chaos-space-marines",),
    "chaos-knights": ("chaos-space-marines",),
    "chaos-space-marines": ("death-guard", "emperors-children", "thousand-sons", "world-eaters"),
    "drukhari": ("aeldari",),
    "genestealer-cults": ("astra-militarum", "tyranids"),
    "imperial-knights": ("adeptus-mechanicus",),
}
"""Whose datasheets an army may field as allies, beside those that lend to many."""
_OTHER_NAMES = {
    "adepta-sororitas": ["Sisters of Battle"],
    "adeptus-astartes": ["Space Marines"],
    "aeldari": ["Craftworlds", "Asuryani", "Ynnari", "Harlequins"],
    "agents-of-the-imperium": [
        "Imperial Agents",
        "Agents Impériaux",
        "Agents de l'Imperium",
        "Imperiale Agenten",
    ],
    "chaos-daemons": ["Legiones Daemonica", "Démons du Chaos", "Chaosdämonen"],
    "chaos-knights": ["Chevaliers du Chaos", "Chaosritter"],
    "chaos-space-marines": ["Heretic Astartes", "Space Marines du Chaos"],
    "genestealer-cults": ["Cultes Genestealers", "Symbiontenkulte", "Genestealer-Kulte"],
    "grey-knights": ["Chevaliers Gris"],
    "imperial-knights": ["Chevaliers Impériaux", "Imperiale Ritter"],
    "leagues-of-votann": ["Ligues de Votann", "Bünde der Votann", "Ligen der Votann"],
    "tau-empire": ["Empire T'au", "Sternenreich der T'au", "T'au"],
    "tyranids": ["Tyranides", "Tyraniden"],
}


def _pieces(heading: Sequence[str]) -> list[str]:
    return [stem(piece) for line in heading for piece in re.split(r" [-–—] |[:(),\[\]]", line)]


@cache
def _faction_names() -> dict[str, str]:
    names = ((key, (raw["name"], *_OTHER_NAMES.get(key, ()))) for key, raw in factions().items())
    return {stem(name): key for key, each in names for name in each}


def _spellings(name: str) -> Iterator[str]:
    """The name; then without a tag such as "[Legends]", the player's own name, its faction or its wargear."""
    untagged = re.sub(r' ?[(\["“].*?[)\]"”]', "", name)
    yield from (
        name,
        untagged,
        *re.split(r" [-–—] |: ", untagged),
        *re.findall(r"\((.+?)\)", name),
        in_english(untagged),
    )
    words = untagged.split()
    yield from (" ".join(words[n:]) for n in (1, 2, 3) if stem(" ".join(words[:n])) in _faction_names())
    if len(halves := _WITH.split(untagged)) > 1 and not name[0].isdigit():
        yield " with ".join(halves[:-1])


def candidates(name: str) -> list[Heading]:
    return next((found for spelling in _spellings(name) if (found := named(spelling))), [])


def faction_of(roster: Roster) -> str:
    """The faction that the heading names, unless the units plainly belong to another."""
    votes = Counter(
        faction for unit in roster.units for faction in {h.faction for h in candidates(unit.name)}
    )

    def support(faction: str) -> int:
        return max(votes[kin] for kin in family(faction))

    best = max(votes.values(), default=0)
    written = filter(None, map(_faction_names().get, _pieces(roster.heading)))
    chapters_first = sorted(written, key=lambda faction: -len(family(faction)))
    stated = [faction for faction in chapters_first if 3 * support(faction) >= best or best < 3]
    return max(stated, key=support) if stated else next((f for f, _ in votes.most_common(1)), "")


def detachments_in(heading: Sequence[str], faction: str) -> tuple[tuple[str, ...], list[str]]:
    """The detachments that the data knows, and the names of any others that the heading gives."""
    heading = list(map(in_english, heading))
    text = f" {' | '.join(_pieces(heading))} "
    within = [name for name in detachments_of(faction) if f" {stem(name)} " in text]
    known = [name for name in within if not any(name != other and name in other for other in within)]
    unknown = []
    for index, line in enumerate(heading):
        if not (found := wording.DETACHMENTS.fullmatch(line)):
            continue
        # One site writes each on a line of its own below the label, after its faction.
        below = (
            each.partition(" - ")[2] for each in takewhile(lambda each: " - " in each, heading[index + 1 :])
        )
        written = (found["labelled"] or found["priced"] or ", ".join(below)).strip()
        for name in re.split(r",? (?:and|et|und|\+) |, ", written):
            if not name or any(stem(name) in stem(each) or stem(each) in stem(name) for each in known):
                continue
            like = max(detachments_of(faction), key=lambda each: likeness(name, each), default="")
            if likeness(name, like) >= 80:
                known.append(like)
            else:
                unknown.append(name[:80])
    return tuple(dict.fromkeys(known)), list(dict.fromkeys(unknown))


def disposition_in(heading: Sequence[str]) -> str:
    """The app lists all that the detachments allow, until the player chooses. The first is taken."""
    pieces = _pieces([each for line in heading for each in in_english(line).split(" / ")])
    labelled = (found[1] for found in map(wording.DISPOSITION.fullmatch, heading) if found)
    ids = {stem(each["name"]): str(each["id"]) for each in table_data().force_dispositions.all}
    misspelt = (name for written in labelled for name in ids if likeness(written, name) >= 85)
    return next(filter(None, map(ids.get, chain(pieces, misspelt))), "")


def is_foreign(heading: Heading, faction: str) -> bool:
    """Whether the datasheet is neither the army's own nor an ally's."""
    return bool(faction) and heading.faction not in (*family(faction), *_LENDERS, *_ALLIES.get(faction, ()))


def match(name: str, faction: str) -> tuple[Heading | None, bool]:
    """The datasheet, and whether the name is truly its own."""
    kin = family(faction)
    allies = set(factions().get(faction, {}).get("keywords", ()))

    def nearness(heading: Heading) -> tuple[bool, bool, int, bool]:
        shared = allies.intersection(factions()[heading.faction]["keywords"])
        same = heading.name.casefold() == name.casefold()
        return heading.faction in kin, not is_foreign(heading, faction), len(shared), same

    own = [heading for heading in headings().values() if heading.faction in kin]
    if found := max(candidates(name), key=nearness, default=None):
        # "Rhino" in a list of Sisters is the Sororitas Rhino.
        longer = [each for each in own if stem(each.name).endswith(f" {stem(found.name)}")]
        if is_foreign(found, faction) and len(longer) == 1:
            return longer[0], False
        unexplained = len(_WITH.split(name)) > len(_WITH.split(found.name)) and not named(name)
        return found, not unexplained or bool(Armoury(datasheet(found.key), faction).hinted(name))
    english = anglicised(name).split()
    spellings = {name, " ".join(english), " ".join(english[::-1])}
    alike = {heading: max(likeness(each, heading.name) for each in spellings) for heading in own}
    best = max(alike, key=alike.__getitem__, default=None)
    return (best, False) if best and alike[best] >= MISSPELT else (None, False)


SUGGESTIONS = 6


def suggestions(unit: Listed, size: int, gear: Sequence[str], faction: str) -> tuple[Heading, ...]:
    """Likely datasheets. A translated name says little, so size, points and wargear count too."""
    kin, name, carried = family(faction), anglicised(unit.name), set(map(anglicised, set(gear)))
    spellings = {stem(unit.name), name, " ".join(name.split()[::-1])}
    sort = "Character" if unit.role in ("leader", "support") else unit.sort

    def score(heading: Heading) -> float:
        own_name = stem(heading.name)
        # Translations turn the words round, and run them together or apart.
        alike = max(likeness(each, own_name) + fuzz.token_set_ratio(each, own_name) for each in spellings) / 2
        costs = [cost for least, largest, cost in heading.prices if least <= size <= largest]
        points = unit.points or 0
        off = min((abs(cost - points) / max(cost, points, 1) for cost in costs), default=1)
        own = 50 * (heading.faction in kin) + 18 * (sort in heading.keywords)
        alike += 15 * (name.split()[:1] == own_name.split()[:1])
        return alike + own + 25 * bool(costs) + 25 * max(0, 1 - 3 * off)

    def with_gear(heading: Heading) -> float:
        own = datasheet(heading.key).gear
        alike = [max((fuzz.ratio(each, key) for key in own), default=0) for each in carried]
        return score(heading) + 0.6 * sum(alike) / max(1, len(alike))

    short = sorted(headings().values(), key=score, reverse=True)[: 3 * SUGGESTIONS]
    return tuple(sorted(short, key=with_gear, reverse=True)[:SUGGESTIONS])
