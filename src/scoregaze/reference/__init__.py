"""From a MIDI file or a score to a `Reference`: notes in time, and a bar grid. Nothing here knows of pixels."""

from scoregaze.reference.loading import load_reference
from scoregaze.reference.model import Reference

__all__ = ["Reference", "load_reference"]
