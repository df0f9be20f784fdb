"""Aligns pictures of printed music with the piece's MIDI file, notehead by notehead."""

from typing import TYPE_CHECKING, Any

from scoregaze.errors import ScoregazeError
from scoregaze.result import Alignment

if TYPE_CHECKING:
    from scoregaze.pipeline import align

__all__ = ["Alignment", "ScoregazeError", "align"]


def __getattr__(name: str) -> Any:
    # NumPy and OpenCV load on first use, so that `scoregaze --help` is quick.
    if name == "align":
        from scoregaze.pipeline import align

        return align
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
