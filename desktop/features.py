"""Everything that adds itself to the window."""

from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from desktop.window import Window


def install_features(window: "Window") -> None:
    root = Path(__file__).parent
    for path in sorted(root.rglob("*.py")):
        if b"\ndef install(" in path.read_bytes():
            import_module(".".join(("desktop", *path.relative_to(root).with_suffix("").parts))).install(
                window
            )
