"""An event's chosen plans as one PDF, or as one page for a phone."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

from desktop.export.phone_page import phone_page
from desktop.export.sheet import save_sheets
from rules.record.writing import write_atomically
from rules.w40k.analysis.deployment.aims import USUAL_AIMS, Aims
from rules.w40k.analysis.deployment.briefing import Briefing
from rules.w40k.event.cores import all_answers
from rules.w40k.event.work import Wanted, briefed

SUFFIXES = (".pdf", ".html")


def briefings(wanted: Sequence[Wanted], aims: Aims, progress: Callable[[float], object]) -> list[Briefing]:
    return all_answers(partial(briefed, aims=aims), wanted, progress)


def save_pack(path: Path, title: str, wanted: Sequence[Wanted], plans: Sequence[Briefing]) -> Path | None:
    """Returns as `write_atomically`."""
    if path.suffix.lower() not in (".html", ".htm"):
        return save_sheets(path, plans, title)
    headings = (each.opponent for each in wanted)
    return write_atomically(path, phone_page(title, list(zip(headings, plans, strict=True))))


def brief_and_save(
    path: Path, title: str, wanted: Sequence[Wanted], progress: Callable[[float], object]
) -> Path | None:
    """For the worker, painting and all."""
    return save_pack(path, title, wanted, briefings(wanted, USUAL_AIMS, lambda part: progress(0.95 * part)))
