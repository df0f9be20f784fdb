"""One pair's work. It takes and gives bytes, so a worker on another machine needs none of the files."""

from dataclasses import dataclass

from scoregaze.errors import ScoregazeError
from scoregaze.io.inputs import InputFile
from scoregaze.problems import PROBLEMS, SAME_ARRANGEMENT
from scoregaze.result import Alignment

MATCHED, READ, NEEDS_A_LOOK, UNMATCHED, FAILED = "matched", "read", "needs a look", "unmatched", "failed"
SURE = 0.9


@dataclass(frozen=True)
class Outcome:
    status: str
    remark: str = ""
    systems: int = 0
    matched_systems: int = 0
    notes: int = 0
    lowest_confidence: float | None = None


def align_pair(picture: InputFile, midi: InputFile | None = None) -> tuple[Outcome, str | None]:
    """How it went, and the alignment as JSON."""
    from scoregaze.pipeline import align, read

    try:
        alignment = align(picture, midi) if midi else read(picture)
    except ScoregazeError as error:
        return Outcome(FAILED, str(error)), None
    return _outcome(alignment, has_file=bool(midi)), alignment.to_json()


def _outcome(alignment: Alignment, has_file: bool) -> Outcome:
    systems = [system for page in alignment.pages for system in page.systems]
    matched = [system for system in systems if system.start is not None]
    if not matched:
        return Outcome(
            UNMATCHED,
            "; ".join(dict.fromkeys(PROBLEMS[page.problem] for page in alignment.pages if page.problem)),
            len(systems),
        )
    doubts = {
        "systems not in the file" if has_file else "systems not read": len(systems) - len(matched),
        "systems in doubt": sum(system.confidence < SURE for system in matched if has_file),
        "systems that differ from the file": sum((system.closeness or 1) < SAME_ARRANGEMENT for system in matched),
        "systems without bar numbers": sum(system.first_measure is None for system in matched),
        "bars in doubt": sum(bar.flagged for system in matched for bar in system.measures),
        "unreadable pages": sum(page.problem == "unreadable" for page in alignment.pages),
    }
    remark = "; ".join(f"{what}: {count}" for what, count in doubts.items() if count)
    notes, lowest = sum(len(system.notes) for system in matched), min(system.confidence for system in matched)
    return Outcome(
        NEEDS_A_LOOK if remark else MATCHED if has_file else READ, remark, len(systems), len(matched), notes, lowest
    )
