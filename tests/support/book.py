"""Checks that the rule book agrees with itself and with the datasheets."""

from functools import cache
from typing import get_args

from rules.w40k.abilities.attacks import named_in, wielded
from rules.w40k.abilities.printed import AbilityName
from rules.w40k.abilities.sense import conditions_in, conditions_of
from rules.w40k.catalogue.corrections import bonuses
from rules.w40k.catalogue.datasheets import datasheet, headings
from rules.w40k.catalogue.factions import detachments_of, factions, family, is_enhancement
from rules.w40k.catalogue.granted_weapons import granted_weapons
from rules.w40k.catalogue.names import stem
from rules.w40k.catalogue.rule_book import pages, wargear_keys
from rules.w40k.state.units import Model, keyword


def printed(faction, name):
    return next(page.rule for page in pages(faction) if page.rule.name == name)


def kin_of(faction):
    return [each for each in factions() if family(each)[-1] == family(faction)[-1]]


def sheets_of(faction):
    return {stem(h.name): datasheet(key) for key, h in headings().items() if h.faction == family(faction)[-1]}


def clauses_of(pages):
    return [(page, each) for page in pages for clause in page.rule.clauses for each in clause.every()]


def unmatched(faction, own):
    """The names in these pages that match nothing."""
    sheets = sheets_of(faction)
    detachments = {stem(name) for kin in kin_of(faction) for name in detachments_of(kin)}
    seen = set()
    for page in own:
        rule = page.rule
        for holder in (*page.datasheets, rule.detachment) if page.datasheets else (rule.detachment,):
            if (key := (rule.kind, holder, rule.name, page.armies)) in seen and (
                holder or not page.datasheets
            ):
                yield f"{rule.name}: given twice"
            seen.add(key)
        if rule.status == "missing":
            yield f"{rule.name}: says nothing"
        if rule.detachment and stem(rule.detachment) not in detachments:
            yield f"{rule.name}: no detachment {rule.detachment}"
        if rule.kind == "enhancement" and not is_enhancement(rule.name):
            yield f"{rule.name}: no such enhancement"
        for name in page.datasheets:
            if not (sheet := sheets.get(stem(name))):
                yield f"{rule.name}: no datasheet {name}"
                continue
            gear = (*sheet.gear, *bonuses(), *map(stem, sheet.rules))
            if rule.kind == "wargear" and wargear_keys(rule).isdisjoint(gear):
                yield f"{rule.name}: not among the wargear of {name}"
            models = {keyword(w) for kind in sheet.kinds for w in (kind.model.name, *kind.model.keywords)}
            yield from (f"{rule.name}: {name} has no {b}" for b in rule.bearer if keyword(b) not in models)
            leads = sheet.role != "bodyguard"
            for clause in rule.clauses:
                if clause.effects and clause.to is None and (leads or rule.kind == "wargear"):
                    yield f'{rule.name}: say whom it goes "to"'
        if rule.kind == "enhancement" and any(c.effects and c.to is None for c in rule.clauses):
            yield f'{rule.name}: say whom it goes "to"'


def unknown_words(faction, own):
    """The keywords, marks, tokens, weapons and rules that these pages ask about, and nothing gives."""
    every = clauses_of([*own, *(p for kin in kin_of(faction) if kin != faction for p in pages(kin))])
    effects = [effect for _, clause in every for effect in clause.effects]
    marks = {effect.subject for effect in effects if effect.kind == "mark"}
    tokens = {a.of[0] for _, clause in every for a in clause.do if a.kind in ("gain", "gain_dice")}
    names = {clause.name for _, clause in every}
    granted = {keyword(effect.subject) for effect in effects if effect.kind == "keyword"}
    arms = [w for sheet in sheets_of(faction).values() for each in sheet.gear.values() for w in each]
    arms += [each.weapon for each in bonuses().values() if each.weapon]
    arms += granted_weapons().values()
    for page, clause in clauses_of(own):
        places = (c for effect in clause.effects for c in conditions_in(effect.where))
        asked = [*conditions_of(clause), *places]
        words = [
            *clause.models,
            *clause.not_models,
            *(k for c in asked for k in (*c.has, *c.lacks, *c.army_has)),
        ]
        weapons = [*clause.hit_with, *(w for c in asked for w in (*c.weapon, *c.not_weapon))]
        weapons += clause.splash.weapon if clause.splash else ()
        wrong = [
            *(k for word in words for k in word.split("+") if keyword(k) not in known_keywords() | granted),
            *(
                mark
                for c in asked
                for mark in (*c.marked, *c.unmarked, c.own_mark)
                if mark not in {*marks, ""}
            ),
            *(each.token for each in (clause, *asked) if each.token and each.token not in tokens),
            *(
                w
                for c in asked
                for w in c.wields
                if not wielded(Model("", (0, 0), weapons=tuple(arms)), (w,))
            ),
            *(weapon for weapon in weapons if not any(named_in(each.name, (weapon,)) for each in arms)),
            *(
                e.subject
                for e in clause.effects
                if e.kind in ("aura", "extra_uses") and e.subject not in names
            ),
            *(c.objective for c in asked if c.objective not in {*names, ""}),
            *(act.of[0] for act in clause.do if act.kind == "end" and act.of[0] not in names),
        ]
        yield from (f"{page.rule.name}: nothing is or gives {word}" for word in wrong)


@cache
def known_keywords():
    models = (kind.model for key in headings() for kind in datasheet(key).kinds)
    names = (*(h.name for h in headings().values()), *(w for m in models for w in (m.name, *m.keywords)))
    return set(map(keyword, (*names, *get_args(AbilityName), "Warlord")))
