"""Aligns pictures of printed music with the piece's MIDI file, notehead by notehead."""

import importlib
from typing import TYPE_CHECKING, Any

from scoregaze.errors import ScoregazeError

if TYPE_CHECKING:
    from scoregaze.library import Library
    from scoregaze.pipeline import align
    from scoregaze.result import Alignment
    from scoregaze.tracking import Tracker

__all__ = ["Alignment", "Library", "ScoregazeError", "Tracker", "align"]

# These load on first use, with NumPy and OpenCV, so that `scoregaze --help` is quick.
_HOMES = {"align": "pipeline", "Alignment": "result", "Library": "library", "Tracker": "tracking"}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(f"scoregaze.{_HOMES[name]}"), name)
