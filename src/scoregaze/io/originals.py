"""The files that an alignment was made from."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from scoregaze.io.inputs import InputFile
from scoregaze.io.pictures import Picture


@dataclass(frozen=True)
class Originals:
    pictures: Sequence[Picture] = ()  # one for each page, or none if they are not known
    midi: InputFile | None = None

    @property
    def paths(self) -> set[Path]:
        return {one.path for one in (*self.pictures, self.midi) if one and one.path}

    def __reduce__(self) -> tuple[Any, ...]:
        """A pickle names the files on disk, and leaves out what was given as bytes or arrays."""
        pictures = self.pictures if all(picture.path for picture in self.pictures) else ()
        return Originals, (pictures, self.midi if self.midi and self.midi.path else None)
