"""A short statement of each core rule, by number."""

from functools import cache

import msgspec
from msgspec import Struct

import assets


class CoreRule(Struct, frozen=True):
    number: str
    title: str
    text: str


class _Book(Struct):
    rules: tuple[CoreRule, ...]


@cache
def all_rules() -> tuple[CoreRule, ...]:
    return msgspec.json.decode(assets.read("rules.json"), type=_Book).rules


def rule_numbered(number: str) -> CoreRule | None:
    """A sub-rule with no statement of its own gives the rule that it belongs to."""
    known = {rule.number: rule for rule in all_rules()}
    return known.get(number) or known.get(number.rpartition(".")[0])


def search_rules(query: str) -> list[CoreRule]:
    """The rules that hold every word, those that have them in their number or title first."""
    words = query.casefold().replace("-", " ").split()

    def holds(text: str) -> bool:
        return all(word in text.casefold().replace("-", " ") for word in words)

    found = [rule for rule in all_rules() if holds(f"{rule.number} {rule.title} {rule.text}")]
    return sorted(found, key=lambda rule: not holds(f"{rule.number} {rule.title}"))
