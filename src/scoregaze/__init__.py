"""Reads pictures of printed music, or aligns them with the piece's MIDI file, notehead by notehead.

    read            photos, scans or a PDF -> Alignment
    align           photos, scans or a PDF, and a MIDI file -> Alignment
    Tracker         video frames, and a MIDI file -> an Alignment for each frame
    Library         pictures, and a folder of MIDI files -> the files that fit, each as a Match
    Listener        live sound, and a MIDI file -> the place in it, as Heard
    sync            a recording, and a MIDI file -> Synced: the place at each moment
    Alignment       the result: Page > System > Staff, Measure and Note. `save` writes every export
    ScoregazeError  what is raised for an input that cannot be used

Coordinates are in the page's unit, from its top left corner as a viewer shows it. Times are seconds in the MIDI file.
Pages, systems, staves and tracks count from 0; bars have their printed numbers.
"""

import importlib
from typing import TYPE_CHECKING, Any

from scoregaze.errors import ScoregazeError

if TYPE_CHECKING:
    from scoregaze.library import Library, Match
    from scoregaze.listening.listener import Heard, Listener
    from scoregaze.listening.marking import Mark
    from scoregaze.listening.syncing import sync
    from scoregaze.pipeline import align, read
    from scoregaze.result import Alignment, Measure, Note, Page, Staff, System
    from scoregaze.synced import Synced
    from scoregaze.tracking import Tracker

__all__ = [
    "Alignment",
    "Heard",
    "Library",
    "Listener",
    "Mark",
    "Match",
    "Measure",
    "Note",
    "Page",
    "ScoregazeError",
    "Staff",
    "Synced",
    "System",
    "Tracker",
    "align",
    "read",
    "sync",
]

# These load on first use, with NumPy and OpenCV, so that `scoregaze --help` is quick.
_HOMES = {"align": "pipeline", "read": "pipeline", "Library": "library", "Match": "library", "Tracker": "tracking"}
_HOMES |= dict.fromkeys(("Alignment", "Measure", "Note", "Page", "Staff", "System"), "result")
_HOMES |= dict.fromkeys(("Listener", "Heard"), "listening.listener")
_HOMES |= {"Mark": "listening.marking", "sync": "listening.syncing", "Synced": "synced"}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(f"scoregaze.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
