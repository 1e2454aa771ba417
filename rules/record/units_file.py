"""What every ruleset's units have in common in a file: what most models share stands once, on the unit."""

from collections import Counter
from collections.abc import Callable, Sequence
from typing import Any

import msgspec
from msgspec.structs import replace

from rules.record.reading import refuse_repeats


def refuse_repeated_ids(units: Sequence[Any]) -> None:
    refuse_repeats([(unit.id, f"units[{i}]") for i, unit in enumerate(units)])
    refuse_repeats(
        [(m.id, f"units[{i}].models[{j}]") for i, unit in enumerate(units) for j, m in enumerate(unit.models)]
    )


def written_unit(
    unit: Any, shared_keys: Sequence[str], always: Sequence[str], write: Callable[[Any], Any]
) -> dict[str, Any]:
    """`always` names the shared keys that are written even at their defaults."""
    blank = type(unit.models[0])("-", (0.0, 0.0))
    defaults = {key: getattr(blank, key) for key in shared_keys}
    usual = {key: Counter(getattr(m, key) for m in unit.models).most_common(1)[0][0] for key in shared_keys}
    models = []
    for index, model in enumerate(unit.models):
        own = msgspec.to_builtins(replace(model, **defaults))
        if model.id == f"{unit.id}.{index}":
            del own["id"]
        models.append(own | {k: write(getattr(model, k)) for k in usual if getattr(model, k) != usual[k]})
    head: dict[str, Any] = msgspec.to_builtins(replace(unit, models=()))
    del head["models"]
    shared = {key: write(value) for key, value in usual.items() if key in always or value != defaults[key]}
    return head | shared | {"models": models}
