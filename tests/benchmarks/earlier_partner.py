"""The sparring partner of an earlier commit, read from git history, to play on the present engine."""

import importlib
import re
import subprocess
import sys
from pathlib import Path

COMMIT = "f85a3bd"
HOME = "rules/w40k/analysis"
PARTS = ("computer", "evaluation", "stations.py")
MOVED = {
    r"rules\.w40k\.analysis\.(computer|evaluation|stations)": r"earlier.\1",
    r"rule_uses import Deed, Happened, (.*)": (
        r"rule_results import Deed, \1\nfrom rules.w40k.rulings.rule_uses import Happened"
    ),
}
"""Its imports, and where those names live today."""


def _git(*words):
    return subprocess.check_output(["git", *words], cwd=Path(__file__).parents[2], text=True)


def earlier_sparring(folder):
    """Its files become the package `earlier`, in that folder."""
    for path in _git("ls-tree", "-r", "--name-only", COMMIT, *(f"{HOME}/{part}" for part in PARTS)).split():
        copy = folder / "earlier" / Path(path).relative_to(HOME)
        copy.parent.mkdir(parents=True, exist_ok=True)
        source = _git("show", f"{COMMIT}:{path}")
        for old, new in MOVED.items():
            source = re.sub(old, new, source)
        copy.write_text(source)
    sys.path.append(str(folder))
    return importlib.import_module("earlier.computer.sparring").sparring
