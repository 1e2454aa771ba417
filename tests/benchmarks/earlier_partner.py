"""The sparring partner of an earlier commit, read from git history, to play on the present engine."""

import importlib
import re
import subprocess
import sys
from pathlib import Path

COMMIT = "f85a3bd"
HOME = "rules/w40k/analysis"
PARTS = ("computer", "evaluation", "stations.py")


def _git(*words):
    return subprocess.check_output(["git", *words], cwd=Path(__file__).parents[2], text=True)


def earlier_sparring(folder):
    """Its files become the package `earlier`, in that folder."""
    for path in _git("ls-tree", "-r", "--name-only", COMMIT, *(f"{HOME}/{part}" for part in PARTS)).split():
        copy = folder / "earlier" / Path(path).relative_to(HOME)
        copy.parent.mkdir(parents=True, exist_ok=True)
        source = _git("show", f"{COMMIT}:{path}")
        copy.write_text(
            re.sub(r"rules\.w40k\.analysis\.(computer|evaluation|stations)", r"earlier.\1", source)
        )
    sys.path.append(str(folder))
    return importlib.import_module("earlier.computer.sparring").sparring
