"""Carrying out what a faction rule does once: its dice first, and then the deed."""

import math
from collections.abc import Sequence

from msgspec.structs import replace

from rules.core.notation import Dice, dice_of
from rules.record.story.log import counted
from rules.w40k.abilities.in_force import model_is, profile_of, roll_bonus, rolled_again
from rules.w40k.engine.attacks.declaring import Fight, Shoot
from rules.w40k.engine.attacks.harm import Hazard, MortalWounds, last_rites, remove_models
from rules.w40k.engine.attacks.restricted import Restricted
from rules.w40k.engine.decisions import DiceToRoll, RollName
from rules.w40k.engine.faction.placing import (
    GetOut,
    LastBlows,
    Redeploy,
    Teleport,
    at_phase_end,
    attack_in_death,
    with_last_breath,
)
from rules.w40k.engine.interventions import Heal, Revive, Secure, SurgeMove, ToReserves, surge_violations
from rules.w40k.engine.missions.hands import with_hand
from rules.w40k.engine.moments import happen
from rules.w40k.engine.moving import MakeMove
from rules.w40k.engine.phases.charge import ChargeRoll, declared_charge
from rules.w40k.engine.phases.command import ShockRoll, shock
from rules.w40k.engine.phases.movement import Embark, Ingress, escape_hazards
from rules.w40k.engine.steps import Flow, OptionalThrow
from rules.w40k.engine.stratagems import reduction
from rules.w40k.rulings.attacks.pools import wounds_left
from rules.w40k.rulings.attacks.weapons import shooting_violations
from rules.w40k.rulings.conditions import measured_from
from rules.w40k.rulings.holders import holding_of
from rules.w40k.rulings.moves.spec import Move
from rules.w40k.rulings.objectives import control, models_in_range
from rules.w40k.rulings.permissions import charge_violations, chargeable, has_just_arrived, move_types
from rules.w40k.rulings.ranges import ENGAGEMENT, engaged_with, in_reach
from rules.w40k.rulings.rule_results import Deed, with_tokens
from rules.w40k.rulings.rule_uses import Happened, fallen_bearers
from rules.w40k.rulings.wording import model_label
from rules.w40k.state.position import Position, transport_of
from rules.w40k.state.rules import Act, ActKind
from rules.w40k.state.turn import RuleUse
from rules.w40k.state.units import Model, Unit

_ROLLS: dict[ActKind, RollName] = {"mortal": "mortal wounds", "heal": "heal", "mend": "heal"}


def _unit(position: Position, name: str) -> Unit | None:
    return next((unit for unit in position.units if unit.id == name), None)


def _meant(unit: Unit, deed: Deed) -> list[Model]:
    return [model for model in unit.models if not deed.models or model.id in deed.models]


def _narrowed(position: Position, use: RuleUse, deed: Deed, happened: Happened) -> Deed:
    """A rule for one model's death brings back one that has just died, and none that died before."""
    holding, unit = holding_of(position, use), _unit(position, deed.recipient)
    if deed.act.kind != "resurrect" or not (holding and unit and (dead := fallen_bearers(holding, unit))):
        return deed
    fresh = [m.id for m in _meant(unit, deed) if m.id in dead and m.id in happened.models]
    return replace(deed, models=tuple(fresh[:1]) or ("",))


def _fallen(unit: Unit, deed: Deed) -> list[Model]:
    """Those that may be given back. A character returns only to a rule that names it (02.02.04)."""
    return [
        m for m in _meant(unit, deed) if m.destroyed and (deed.models or not model_is(unit, m, "Character"))
    ]


def _sole(use: RuleUse, deed: Deed) -> str:
    """The one unit that it may attack: of the two in the happening, that which is not the attacker."""
    if "other" not in deed.act.of:
        return ""
    return use.subject if use.other in ("", deed.recipient) else use.other


def _embarking(position: Position, use: RuleUse, unit: Unit) -> Embark:
    holder = _unit(position, use.unit)
    return Embark(unit.id, True, holder.id if holder and holder.capacity and holder.id != unit.id else "")


def _securable(position: Position, use: RuleUse, recipient: str) -> list[str]:
    if (unit := _unit(position, recipient)) and not unit.living:
        # A unit that has just fallen secures what its side held as the last phase ended.
        there = models_in_range(position.terrain, measured_from(unit, ()))
        return [h.id for h in position.turn.holds if h.side == use.side and not h.secured and h.id in there]
    return [
        name
        for name, held in control(position).items()
        if held.side == use.side and not held.secured and recipient in (name, *held.units)
    ]


def _may_gain_cp(position: Position, use: RuleUse) -> bool:
    """A player gains at most 1 CP a round beyond the Core CP, counting that for a discard."""
    return not position.turn.round or position.missions.hand(use.side).rewarded < position.turn.round


def _in_death(unit: Unit, act: Act, happened: Happened) -> bool:
    """Whether it attacks as it is destroyed."""
    fallen = (happened.at, happened.subject) == ("destroyed", unit.id) and not unit.living
    return fallen and act.kind in ("shoot", "snap_shoot", "fight")


def can_do(position: Position, use: RuleUse, deed: Deed, happened: Happened) -> bool:
    """Whether anything could come of it."""
    act, turn = deed.act, position.turn
    match act.kind:
        case "cp":
            return _may_gain_cp(position, use) or (isinstance(act.amount, int) and act.amount < 0)
        case "discount":
            return bool(happened.stratagem and reduction(act, happened.stratagem, 1))
        case "discard":
            return turn.tokens_of(use.side, act.of[0]).count > 0
        case "gain" | "gain_dice" | "end":
            return True
        case "secure":
            return bool(_securable(position, use, deed.recipient))
    if (unit := _unit(position, deed.recipient)) is None:
        return False
    if act.kind in ("resurrect", "reinforce"):
        deed = _narrowed(position, use, deed, happened)
        return any(m.destroyed for m in _meant(unit, deed)) and (act.kind == "resurrect" or not unit.living)
    for_arriving = (happened.at, happened.subject) == ("arrived", unit.id)
    if act.kind == "move" and has_just_arrived(position, unit) and not for_arriving:
        return False
    if _in_death(unit, act, happened):
        unit = with_last_breath(unit, happened.models, use.other)
        position = position.with_units(unit)
    return bool(unit.living) and _can_befall(position, use, deed, unit)


def _can_befall(position: Position, use: RuleUse, deed: Deed, unit: Unit) -> bool:
    kind, sole = deed.act.kind, _sole(use, deed)
    hurt = any(model.wounds_lost for model in _meant(unit, deed) if model in unit.standing)
    match kind:
        case "heal":
            return hurt or bool(_fallen(unit, replace(deed, models=())) and len(deed.models) != 1)
        case "mend":
            return hurt
        case "revive":
            return bool(_fallen(unit, deed))
        case "rally" | "shock":
            return unit.battle_shocked == (kind == "rally")
        case "ingress":
            return unit.place == "reserves"
        case "disembark":
            return bool((ride := transport_of(position, unit)) and ride.on_table)
        case "redeploy":
            return unit.place == "table"
        case "mortal" | "hazard" | "destroy" | "shock_test":
            return True
    if not unit.on_table:
        return False
    match kind:
        case "move":
            again = "extra_move" in unit.activity.this_phase  # 09.05.01
            return not (again or engaged_with(position, unit) or move_types(position, unit)["normal"])
        case "fall_back":
            return not move_types(position, unit)["desperate_escape"]
        case "surge":
            return not surge_violations(position, unit) and bool(position.enemies(unit))
        case "charge":
            near = (sole in ("", each.id) for each in chargeable(position, unit))
            return not charge_violations(position, unit) and any(near)
        case "shoot" | "snap_shoot":
            guns = Restricted(position, unit, "shoot" if kind == "shoot" else "snap", None, False, sole)
            return not shooting_violations(position, unit) and guns.can_attack_any()
        case "fight":
            return Restricted(position, unit, "fight", sole=sole).can_attack_any()
        case "embark":
            return any(ride.capacity and ride.id != unit.id for ride in position.on_table(unit.side))
    return True


def dice_for(position: Position, use: RuleUse, deed: Deed) -> int:
    """How many D6 decide the act."""
    dice = deed.act.dice
    if dice is None or isinstance(dice, int):
        return dice or 0
    recipient = _unit(position, deed.recipient)
    holder = _unit(position, use.unit or use.subject) or recipient
    if dice == "their_models" or holder is None:
        return len(recipient.living) if recipient else 0
    if dice == "models" or recipient is None:
        return len(holder.living)
    foes = [recipient] if recipient.side != holder.side else engaged_with(position, holder)
    near = [model for foe in foes for model in foe.living]
    return int(in_reach(holder.living, near, ENGAGEMENT).any(axis=1).sum()) if near and holder.living else 0


def amount_of(act: Act) -> Dice | None:
    """None for "all" and "half". A bare act is one of whatever it counts."""
    if isinstance(act.amount, int):
        return Dice(0, 6, act.amount or 1)
    return None if act.amount in ("all", "half") else dice_of(act.amount)


class DoAct(OptionalThrow, frozen=True):
    use: RuleUse
    deed: Deed
    happened: Happened
    successes: int | None = None
    """How many of the act's D6 have given its amount."""

    @property
    def _counting(self) -> bool:
        return self.deed.act.dice is not None and self.successes is None

    def dice(self, position: Position) -> DiceToRoll | None:
        use, deed, act = self.use, self.deed, self.deed.act
        if not can_do(position, use, deed, self.happened):
            return None
        unit, amount = _unit(position, deed.recipient), amount_of(act)
        prompt = f"{use.rule}: {unit.title}" if unit else use.rule
        dice = DiceToRoll("rule", use.side, 0, prompt, why=prompt, joins=True)
        if self._counting:
            return replace(
                dice, count=dice_for(position, use, deed), need=act.on, good=tuple(range(act.on, 7))
            )
        if amount is None or not amount.count:
            return None
        count, name = amount.count * (self.successes or 1), _ROLLS.get(act.kind, "rule")
        totals = range(count, count * amount.sides + 1)
        fair = [total for total in totals if 2 * total >= count * (amount.sides + 1)]
        again = rolled_again(unit, "heal", totals, fair) if unit and name == "heal" else ()
        why = f"{prompt}, {amount}"
        return replace(dice, name=name, count=count, sides=amount.sides, summed=True, why=why, reroll=again)

    def rolled(self, flow: Flow, faces: tuple[int, ...]) -> None:
        act = self.deed.act
        if not can_do(flow.position, self.use, self.deed, self.happened):
            return
        if self._counting:
            if successes := sum(face >= act.on for face in faces):
                flow.then(replace(self, successes=successes))
            else:
                flow.say(f"Nothing comes of {self.use.rule}")
            return
        amount = amount_of(act)
        number = None if amount is None else sum(faces) + amount.plus * (self.successes or 1)
        number = number if number is None or act.most is None else min(number, act.most)
        if act.kind == "secure":
            flow.then(
                *(Secure(n, self.use.side) for n in _securable(flow.position, self.use, self.deed.recipient))
            )
        elif (unit := _unit(flow.position, self.deed.recipient)) is None:
            _to_army(flow, self.use, act, number, self.happened)
        elif _in_death(unit, act, self.happened):
            sole, snap = _sole(self.use, self.deed), act.kind == "snap_shoot"
            attack = LastBlows(unit.id, sole) if act.kind == "fight" else Shoot(unit.id, snap, sole)
            attack_in_death(flow, unit, self.happened.models, self.use.other, attack)
        else:
            deed = _narrowed(flow.position, self.use, self.deed, self.happened)
            _to_unit(flow, self.use, deed, unit, number)


class GainDice(OptionalThrow, frozen=True):
    use: RuleUse
    pool: str
    count: int

    def dice(self, position: Position) -> DiceToRoll:
        prompt = f"{self.use.rule}: {self.pool}"
        return DiceToRoll("rule", self.use.side, self.count, prompt, why=prompt, final=True, joins=True)

    def rolled(self, flow: Flow, faces: tuple[int, ...]) -> None:
        side = self.use.side
        dice = tuple(sorted((*flow.position.turn.tokens_of(side, self.pool).dice, *faces)))
        flow.position = with_tokens(flow.position, side, self.pool, len(dice), dice)
        flow.say(f"The {self.pool} are now {', '.join(map(str, dice))}")


def add_tokens(flow: Flow, use: RuleUse, name: str, change: int) -> None:
    """A pool of dice loses its lowest."""
    pool = flow.position.turn.tokens_of(use.side, name)
    dice = pool.dice[max(0, -change) :]
    flow.position = with_tokens(flow.position, use.side, name, pool.count + change, dice)


def _to_army(flow: Flow, use: RuleUse, act: Act, number: int | None, happened: Happened) -> None:
    position, side = flow.position, use.side
    turn, player = position.turn, position.name_of(use.side)
    if act.kind == "cp":
        gain = max(-turn.cp.of(side), min(number or 1, 1) if turn.round else number or 1)
        if gain > 0:
            flow.position = with_hand(
                position, side, replace(position.missions.hand(side), rewarded=turn.round)
            )
        flow.set_turn(cp=turn.cp.plus(side, gain))
        flow.say(f"{player} {'gains' if gain > 0 else 'loses'} {abs(gain)} CP")
    elif act.kind == "discount":
        payer = position.unit(happened.subject).side
        back = max(-turn.cp.of(payer), reduction(act, happened.stratagem, happened.paid))
        flow.set_turn(cp=turn.cp.plus(payer, back))
        flow.say(f"{happened.stratagem} costs {abs(back)} CP {'less' if back >= 0 else 'more'}")
    elif act.kind == "gain_dice":
        flow.then(GainDice(use, act.of[0], number or 1))
    elif act.kind == "end":
        over = [u for u in turn.uses if u.side == side and act.of[0] in (u.rule, *u.modes) and u != use]
        flow.set_turn(uses=tuple(replace(each, ended="all") if each in over else each for each in turn.uses))
    elif act.kind in ("gain", "discard"):
        held = turn.tokens_of(side, act.of[0]).count
        lost = held if not act.amount else min(held, _share(act, number, held))
        change = (number or 1) if act.kind == "gain" else -lost
        add_tokens(flow, use, act.of[0], change)
        flow.say(f"{act.of[0]}: {change:+}, now {held + change}")


def _share(act: Act, number: int | None, whole: int) -> int:
    return number if number is not None else whole if act.amount == "all" else math.ceil(whole / 2)


def _to_unit(flow: Flow, use: RuleUse, deed: Deed, unit: Unit, number: int | None) -> None:
    act, position = deed.act, flow.position
    match act.kind:
        case "mortal":
            flow.then(MortalWounds(unit.id, _share(act, number, wounds_left(unit)), use.unit, use.rule))
        case "hazard":
            flow.then(Hazard(unit.id, _share(act, number, len(unit.living))))
        case "destroy":
            living = [model for model in _meant(unit, deed) if not model.destroyed]
            living.sort(key=lambda model: not model_is(unit, model, "Character"))
            doomed = tuple(model.id for model in living[::-1][: _share(act, number, len(living))])
            flow.say(f"{unit.title} loses {counted(len(doomed), 'model')} to {use.rule}")
            remove_models(flow, unit.id, doomed)
            flow.then(last_rites(position, unit.id, doomed, use.unit))
        case "heal" | "mend":
            lost = sum(profile_of(unit, m).W if m.destroyed else m.wounds_lost for m in _meant(unit, deed))
            wounds = max(0, _share(act, number, lost) + roll_bonus(unit, "heal"))
            if act.kind == "heal" and len(deed.models) != 1:
                flow.then(Heal(unit.id, wounds, adjust=True))
            else:
                _mend(flow, unit, [m for m in _meant(unit, deed) if m in unit.standing], wounds)
        case "revive":
            fallen = _fallen(unit, deed)
            flow.then(Revive(unit.id, tuple(m.id for m in fallen[: _share(act, number, len(fallen))]), True))
        case "resurrect" | "reinforce":
            models = [model for model in _meant(unit, deed) if model.destroyed]
            whole = max(profile_of(unit, model).W for model in models)
            wounds = _share(act, number, whole) if act.amount and act.kind == "resurrect" else whole
            at_phase_end(flow, use, unit, tuple(m.id for m in models), wounds, act.kind == "reinforce")
        case "shock_test":
            holding = holding_of(position, use)
            due = (
                holding
                and holding.rule.clauses[use.clause].at == "shock_step"
                and unit.side == position.turn.side
            )
            if due:
                flow.did(unit.id, "selected")
            flow.then(ShockRoll(unit.id, bool(due), (number or 0) if act.amount else 0))
        case "shock" | "rally":
            shock(flow, unit.id, act.kind == "shock")
            flow.say(f"{unit.title} is {'no longer ' * (act.kind == 'rally')}battle-shocked")
        case "shoot" | "snap_shoot":
            flow.then(Shoot(unit.id, act.kind == "snap_shoot", _sole(use, deed)))
        case "fight":
            if position.turn.phase == "fight":
                flow.did(unit.id, "selected")
            flow.then(Fight(unit.id, _sole(use, deed)))
        case "charge":
            flow.then(ChargeRoll(unit.id, only=_sole(use, deed)))
            happen(flow, declared_charge(position, unit))
        case _:
            _move(flow, use, act, unit, number if act.amount else None)


def _mend(flow: Flow, unit: Unit, among: Sequence[Model], wounds: int) -> None:
    worst = max(among, key=lambda model: model.wounds_lost)
    wounds = min(wounds, worst.wounds_lost)
    flow.put(unit.with_models(lambda m: replace(m, wounds_lost=m.wounds_lost - wounds) if m is worst else m))
    flow.say(f"{model_label(unit, worst)} regains {counted(wounds, 'wound')}")


def _arrival(position: Position, use: RuleUse, inches: float | None) -> Move:
    holding = holding_of(position, use)
    origin = holding.origin() if holding and inches else None
    if origin is None or not origin.unit.on_table:
        return Move("ingress")
    return Move("ingress", inches, beside=origin.unit.living[0].id)


def _move(flow: Flow, use: RuleUse, act: Act, unit: Unit, inches: float | None) -> None:
    position = flow.position
    if act.amount == "half":
        inches = math.ceil(min(profile_of(unit, model).M for model in unit.living) / 2)
    match act.kind:
        case "move":
            flow.then(MakeMove(unit.id, Move("extra", inches)))
        case "surge":
            flow.then(SurgeMove(unit.id, Move("surge", inches)))
        case "fall_back":
            desperate = move_types(position, unit)["ordered_retreat"]
            move = Move("desperate_escape" if desperate else "ordered_retreat", inches)
            flow.then(*escape_hazards(unit, move), MakeMove(unit.id, move))
        case "embark":
            flow.then(_embarking(position, use, unit))
        case "disembark":
            flow.then(GetOut(unit.id, Move("tactical_disembark", inches)))
        case "reserves":
            flow.then(ToReserves(unit.id))
        case "ingress":
            flow.then(Ingress(unit.id, _arrival(position, use, inches)))
        case "teleport":
            flow.then(Teleport(unit.id, _arrival(position, use, inches)))
        case "redeploy":
            flow.then(Redeploy(unit.id, Move("deploy")))
