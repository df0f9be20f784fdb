"""What an export works from."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from scoregaze.errors import ScoregazeError
from scoregaze.io.inputs import InputFile
from scoregaze.io.originals import Originals
from scoregaze.io.outputs import Outputs
from scoregaze.io.pictures import Picture
from scoregaze.notation.performance import Performance
from scoregaze.result import Alignment, Page

CREDIT = "model-labelled by scoregaze"


@dataclass(frozen=True)
class Job:
    alignment: Alignment
    originals: Originals

    @classmethod
    def of(cls, alignment: Alignment) -> Job:
        return cls(alignment, alignment.originals or Originals())

    @property
    def outputs(self) -> Outputs:
        return Outputs(self.originals.paths)

    @property
    def midi(self) -> InputFile:
        """A reading's is its own performance, which a pickle leaves out."""
        if self.originals.midi is None and (read := self.alignment.transcribed):
            return InputFile.of(Performance(read.transcription).midi(), self.alignment.midi)
        if self.originals.midi is None:
            raise ScoregazeError("this export needs the MIDI file: give it to `save` as `midi`")
        return self.originals.midi

    def pages(self) -> list[tuple[Page, Picture]]:
        pages, pictures = self.alignment.pages, self.originals.pictures
        if not pictures:
            raise ScoregazeError("this export needs the pictures: give them to `save` as `source`")
        if [(one.width, one.height) for one in pages] != [(one.width, one.height) for one in pictures]:
            raise ScoregazeError("these pictures are not the ones that were aligned: their number or size differs")
        return list(zip(pages, pictures, strict=True))


def one_file(write: Callable[[Job, Path], None]) -> Callable[[Job, Path], list[Path]]:
    """Gives a writer a scratch path beside the real one, which is replaced only if all goes well."""

    def write_safely(job: Job, path: Path) -> list[Path]:
        with job.outputs.writing(path) as (scratch,):
            write(job, scratch)
        return [path]

    return write_safely
