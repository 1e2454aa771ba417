"""The checklist as the command gives it, and the rules behind its numbers."""

from collections.abc import Iterable, Iterator

from rules.core.ruleset import Report
from rules.core.stored import Side, opponent
from rules.w40k.analysis.deployment.aims import Aims
from rules.w40k.analysis.deployment.checklist import Checking, Checklist, Threats, checklist
from rules.w40k.analysis.deployment.loss import Blow, Reckoning
from rules.w40k.analysis.deployment.spending import rule_named
from rules.w40k.analysis.exposure.sightings import WIDEST_MARGIN
from rules.w40k.analysis.exposure.threat import CHARGE_REROLL, flagged, opposed, rule_of
from rules.w40k.analysis.foresight.stages import shelters, stages_of
from rules.w40k.analysis.odds.reasons import Reasons
from rules.w40k.rulings.resolve import resolve
from rules.w40k.state.position import Position


def checklist_report(position: Position, side: Side, aims: Aims) -> Report:
    found = checklist(position, side, aims, widest=WIDEST_MARGIN)
    order = {unit: index for index, unit in enumerate(found.names)}

    def ordered(ids: Iterable[str]) -> list[str]:
        return sorted(ids, key=order.__getitem__)

    def threats(each: Threats) -> dict[str, object]:
        charges = {enemy: round(each.charges[enemy], 4) for enemy in ordered(each.charges)}
        shots = {"shot_by": ordered(each.shot_by), "indirect": ordered(each.shelled_by)}
        wounds = {"mortal_wounds": list(each.wounded_by), "splash_from": ordered(each.splashed_from)}
        return {**shots, "charge": charges, **wounds, "in_own_turn": list(each.in_its_turn)}

    def rule(spend: str) -> dict[str, object]:
        known = rule_named(position, opponent(side), spend)
        name, kind = (known.name, known.kind) if known else (rule_of(spend), "stratagem")
        return {"name": name, "kind": kind, "status": "optional", "use": spend}

    units = {
        check.unit: {
            "verdict": check.as_a_target,
            "piled_into_by": ordered(check.piled_into_by),
            "seen_by": ordered(check.seen_by),
            **threats(check.threats),
            "margin": None if check.margin is None else round(check.margin, 2),
            "if_they_spend": [
                rule(spend) | threats(more)
                for spend, more in check.if_they_spend.items()
                if rule_of(spend) != CHARGE_REROLL
            ],
            "not_counted": check.unsure,
        }
        for check in found.units
    }
    data = {
        "units": units,
        "expected_loss": round(found.loss.points, 1),
        "causes": [
            {"unit": s.enemy, "target": s.target, "points": round(s.points, 1)} for s in found.loss.shares
        ],
        "if_they_spend": [rule(s) | {"points": round(p, 1)} for s, p in (found.if_they_spend or {}).items()],
        "assumed": found.assumed,
        "left_out": found.left_out,
    }
    return Report(data, "\n".join(_told(found)))


def _told(found: Checklist) -> Iterator[str]:
    names = found.names
    yield from (f"{found.headline}. {found.safety}.", f"{found.assumed}.")
    yield from filter(None, [flagged(found.unsure)])
    for share in found.loss.shares:
        yield f"{share.points:6.0f}  {names[share.enemy]} {share.how}: {names[share.target]}"
    if found.if_they_spend:
        yield from ("", "If they spend:")
        yield from (f"{points:+6.0f}  {spend}" for spend, points in found.if_they_spend.items())
    yield ""
    yield from (f"{check.title}: {check.verdict.replace('_', ' ')}. {check.account}" for check in found.units)
    yield from ("", *found.left_out)


def _attacked(position: Position, side: Side, aims: Aims, unit: str) -> tuple[Position, list[Checking]]:
    position = resolve(position)
    mine = (each for each in position.on_table(side) if unit in ("", each.id))
    return opposed(position, side, aims.shooting), [Checking(position, each, aims.shooting) for each in mine]


def rules_behind(position: Position, side: Side, aims: Aims, unit: str = "") -> dict[str, tuple[str, ...]]:
    """For each enemy unit in the army's loss, or in one unit's alone, the rules that change its figure."""
    table, checking = _attacked(position, side, aims, unit)
    attacks = [attack for each in checking for attack in each.attacks()]
    blows = Reckoning(table, opponent(side)).blows(attacks, aims.threat.spends)
    return {blow.enemy: tuple(dict.fromkeys(filter(None, _rules_of(table, blow)))) for blow in blows}


def _rules_of(position: Position, blow: Blow) -> Iterator[str]:
    near = blow.attack.approach
    yield from (*near.way.chosen, *near.spends)
    yield from (each.name for each in (*near.way.unit.conferred, *near.way.unit.effects) if stages_of(each))
    yield from (each.name for each in near.target.conferred if shelters(each))
    for fight in blow.attack.phases():
        situation = blow.attack.situation(fight, blow.using)
        reasons = Reasons(position.with_units(near.way.acting), near.enemy, near.target.id, situation)
        yield from (each.title for each in reasons.counted)
        yield from (f"{rule.name} (not counted)" for rule in reasons.not_counted)
