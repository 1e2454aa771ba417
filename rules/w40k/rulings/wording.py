"""What rulings share: their wording for players, and the doubt that a real table brings."""

from msgspec import Struct

from rules.w40k.state.units import Model, Unit

TOLERANCE = 0.25
"""How far a model on a real table may stand from its planned spot, unless the player says otherwise."""
UNPROVED = "a line over or under the terrain could not be ruled out"


class Ruling(Struct, frozen=True):
    """One ruling in plain words."""

    subject: str
    text: str
    rule: str = ""
    doubt: str = ""
    """Why it is too close to trust on a real table, if it is."""
    broken: bool = False
    models: tuple[str, ...] = ()

    def __str__(self) -> str:
        said = f"{self.text} ({self.rule})" if self.rule else self.text
        return f"{said}; {self.doubt}" if self.doubt else said


def short_of(inches: float, outcome: str) -> str:
    """The doubt where so small a shift has that outcome."""
    return f'{max(round(inches, 2), 0.01):g}" from {outcome}'


def model_label(unit: Unit, model: Model) -> str:
    """A name that tells the model from the rest of its unit."""
    name = model.name or unit.title
    namesakes = [each.id for each in unit.models if each.name == model.name]
    if len(namesakes) < 2 or model.id not in namesakes:
        return name
    return f"{name} {namesakes.index(model.id) + 1}"


def percent(chance: float) -> str:
    """Never rounds a risk away to 0% or 100%."""
    if 1e-9 < chance < 0.005:
        return "<1%"
    return ">99%" if 0.995 <= chance < 1 - 1e-9 else f"{chance:.0%}"
