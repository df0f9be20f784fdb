"""The alignment. Coordinates are in the page's unit, as a viewer shows it; times are seconds in the MIDI file."""

import json
import math
import os
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

import msgspec

from scoregaze.errors import ScoregazeError

if TYPE_CHECKING:
    from scoregaze.aligning.unaided import Transcribed
    from scoregaze.io.inputs import FileLike
    from scoregaze.io.originals import Originals
    from scoregaze.io.pictures import Source

FORMAT = 1

Point = list[float]  # x, y
Span = list[float]  # start, end


@dataclass
class Note:
    """A notehead, and what the MIDI file plays for it.

    Attributes:
        id: Unique within the alignment.
        x: The head's centre, from the page's left edge.
        y: The head's centre, from the page's top edge.
        size: The head's height, which is a staff space unless it is a small head.
        staff: The staff of its system that it is printed on, from 0 at the top.
        measure: The printed number of its bar, if that can be known.
        clef: The clef in force, such as "treble".
        pitch: The MIDI file's note number; 60 is middle C.
        name: The pitch as printed, such as "F#4".
        value: "whole", "half", "quarter", "eighth", "sixteenth" or "shorter", as printed.
        dotted: Whether it has a dot.
        grace: Whether it is a small head.
        tied: Whether it is tied over from an earlier head.
        onset: When the music first reaches it, in seconds.
        plays: [start, end] in seconds, for each time that it sounds.
        midi: [track, tick, pitch] of each MIDI note behind it, first time through. A trill has many.
        beat: Its printed place, in quarter notes from its bar's start.
        quarters: Its printed length, with dots and tuplets; 0 for a grace note.
        score_id: The id of its note in a score file.
        voice: That note's voice on its staff, from 0.
    """

    id: str
    x: float
    y: float
    size: float
    staff: int
    measure: int | None
    clef: str
    pitch: int
    name: str
    value: str
    dotted: bool
    grace: bool
    tied: bool
    onset: float
    plays: list[Span]
    midi: list[list[int]]
    beat: float | None = None
    quarters: float | None = None
    score_id: str | None = None
    voice: int | None = None


@dataclass
class UnmatchedHead:
    """A notehead that the MIDI file does not play. Its attributes are as in `Note`."""

    x: float
    y: float
    staff: int
    name: str
    id: str | None = None
    size: float | None = None
    measure: int | None = None
    clef: str | None = None
    value: str | None = None
    dotted: bool = False
    grace: bool = False
    tied: bool = False
    beat: float | None = None
    quarters: float | None = None


@dataclass
class Measure:
    """A bar of one system.

    Attributes:
        number: As printed, if that can be known. A pickup is 0.
        count: How many bars it stands for: more than 1 for a multi-bar rest.
        outline: A polygon of [x, y] points, along its top from the start and back along its bottom.
        start: In seconds, first time through. None if the file skips it.
        end: Likewise.
        passes: [start, end] in seconds, for each time that it is played.
        confidence: In a reading, the chance from 0 to 1 that every note in it is right. None if a file was given.
        flagged: Whether a reading of it needs a look: it does not add up, or its confidence is low.
        quarters: Its printed length in quarter notes, or that of each bar that it stands for.
    """

    number: int | None
    count: int | None
    outline: list[Point]
    start: float | None
    end: float | None
    passes: list[Span]
    confidence: float | None = None
    flagged: bool = False
    quarters: float | None = None


@dataclass
class Staff:
    """Five `lines`, top first. Each is a list of [x, y] points that starts at the clef's end.

    `part` is the name of the file's part or track that plays it, if that has one.
    """

    lines: list[list[Point]]
    part: str | None = None


@dataclass
class OtherReading:
    """Another place in the file that fits a system about as well."""

    start: float
    end: float


@dataclass
class System:
    """One row of music across the page: staves that sound together.

    Attributes:
        staves: From the top.
        start: Its first barline's time in seconds, first time through. None if it is not in the file.
        end: Its last barline's time.
        first_measure: The printed number of its first bar, if that can be known.
        last_measure: That of its last bar.
        numbering: How the numbers were found: "counted" on the page, "inferred" from the file, or "pinned".
        confidence: The chance, from 0 to 1, that its place in the file and its bar numbers are right.
        transposition: Semitones by which the file sounds above the top staff.
        measures: Its bars, in reading order.
        notes: The heads that the file plays.
        unmatched: The heads that it does not.
        other_readings: Other places in the file that fit about as well.
        closeness: From 0 to 1, how much of the print and the file is the same there, note for note.
    """

    staves: list[Staff]
    start: float | None = None
    end: float | None = None
    first_measure: int | None = None
    last_measure: int | None = None
    numbering: str | None = None
    confidence: float = 0.0
    transposition: int = 0
    measures: list[Measure] = field(default_factory=list)
    notes: list[Note] = field(default_factory=list)
    unmatched: list[UnmatchedHead] = field(default_factory=list)
    other_readings: list[OtherReading] = field(default_factory=list)
    closeness: float | None = None


@dataclass
class Page:
    """One picture, or one page of a PDF. A photo of an open book is one page.

    Attributes:
        source: The name of its file.
        unit: Of all its coordinates: "px", or "pt" for a PDF.
        width: As a viewer shows it.
        height: Likewise.
        outlines: The paper's edge as a polygon of [x, y] points; two for an open book.
        systems: In reading order.
        problem: None if a system matched; else "no-staves", "unreadable" or "other-music".
    """

    source: str
    unit: str
    width: int | float
    height: int | float
    outlines: list[list[Point]]
    systems: list[System]
    problem: str | None

    @property
    def start(self) -> float:
        """When its music is first reached, in seconds. Infinite if none of it is."""
        return min((system.start for system in self.systems if system.start is not None), default=math.inf)


@dataclass
class Pass:
    """One bar, played once. The first three are indices into pages, systems and measures."""

    page: int
    system: int
    measure: int
    start: float
    end: float


@dataclass
class Alignment:
    """Where each system, bar and notehead of some pages is, on the page and in a MIDI file.

    `align`, `Tracker.update` and `Library.identify` give one. In a notebook it shows itself as its overlay. A pickle
    of it has the paths of its files, and no pixels.

    Attributes:
        midi: The MIDI file's name.
        pages: One for each picture or PDF page, in the order given.
        originals: The pictures and MIDI file that `save` works from, if they are known.
        transcribed: The notation that `read` found, which the exports work from.

    Examples:
        >>> import scoregaze
        >>> from scoregaze.example import MIDI, PHOTO
        >>> system = scoregaze.align(PHOTO, MIDI).pages[0].systems[0]
        >>> system.first_measure, system.last_measure, system.end
        (1, 5, 7.5)
    """

    midi: str
    pages: list[Page]
    originals: Originals | None = field(default=None, repr=False, compare=False)
    transcribed: Transcribed | None = field(default=None, repr=False, compare=False)

    @property
    def matched(self) -> bool:
        """Whether any system was found in the MIDI file."""
        return any(page.problem is None for page in self.pages)

    @property
    def closeness(self) -> float | None:
        """The mean of the systems'. Under about 0.8, the file is another arrangement or has other parts."""
        own = [system.closeness for page in self.pages for system in page.systems if system.closeness is not None]
        return round(sum(own) / len(own), 3) if own else None

    @property
    def order(self) -> list[Pass]:
        """The bars in the order of play. A repeated bar is listed each time."""
        passes = [
            Pass(p, s, m, start, end)
            for p, page in enumerate(self.pages)
            for s, system in enumerate(page.systems)
            for m, measure in enumerate(system.measures)
            for start, end in measure.passes
        ]
        return sorted(passes, key=lambda one: one.start)

    def save(
        self,
        path: str | os.PathLike[str],
        format: str | None = None,
        *,
        source: Source | Sequence[Source] | None = None,
        midi: FileLike | None = None,
    ) -> list[Path]:
        """Writes the export that the path's ending names.

        An input is never overwritten, and an existing file is replaced whole or not at all.

        Args:
            path: Ends in .json, .csv, .musicxml, .mxl, .mei, .mid, .png, .jpg, .pdf or .html.
            format: "coco" or "truth", to write a .json file as labels of that kind.
            source: The pictures, as for `align`. Needed only if this alignment does not know them: when it was
                loaded from JSON or came from a `Tracker`, or was pickled after they were given as bytes or arrays.
            midi: The MIDI file, likewise.

        Returns:
            The files written. An overlay of several pages is one file for each page that matched.

        Raises:
            ScoregazeError: The ending is unknown, the file cannot be written, or what the export needs is missing.
                If nothing matched, only .json and .csv can be written.

        Examples:
            >>> import scoregaze
            >>> from scoregaze.example import MIDI, PHOTO
            >>> [path.name for path in scoregaze.align(PHOTO, MIDI).save("minuet.mei")]
            ['minuet.mei']
        """
        from scoregaze.export import saving

        return saving.save(self, Path(path), format, source, midi)

    def to_musicxml(self) -> str:
        """The pages as printed, in partwise MusicXML 4.0. Repeats are not unfolded, and each note has its head's id.

        Pages that were aligned with a file are read with its help when this is called, so their pictures must be known.

        Raises:
            ScoregazeError: The pictures are not known, or no notes could be read on them.
        """
        from scoregaze.export import saving

        return saving.musicxml(self)

    def to_dict(self) -> dict[str, Any]:
        """A deep copy as dicts and lists, in the form of `alignment.schema.json`."""
        whole = {"format": FORMAT, "midi": self.midi, "pages": self.pages, "order": self.order}
        return msgspec.to_builtins(whole, enc_hook=lambda number: number.tolist())  # a user may have stored NumPy's

    def to_json(self) -> str:
        """`to_dict` as compact JSON text, all in ASCII."""
        return json.dumps(self.to_dict(), separators=(",", ":"))

    @classmethod
    def from_dict(cls, data: dict[str, Any]) -> Alignment:
        """The reverse of `to_dict`.

        Raises:
            ValueError: A field is missing or has the wrong type, or the format is newer than this version.
        """
        if (version := msgspec.convert(data, _Version).format) != FORMAT:
            raise ValueError(f"format {version} is newer than this version of scoregaze")
        stored = msgspec.convert(data, _Stored)
        return cls(stored.midi, stored.pages)

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> Alignment:
        """Reads a .json file that `save` or `scoregaze align` wrote.

        Raises:
            ScoregazeError: The file cannot be opened, or is no alignment.
        """
        try:
            return cls.from_dict(json.loads(Path(path).read_bytes()))
        except OSError as error:
            raise ScoregazeError(f"{path}: cannot be opened ({error.strerror})") from error
        except (ValueError, RecursionError) as error:
            raise ScoregazeError(f"{path}: not an alignment that can be read ({error})") from error

    def _repr_jpeg_(self) -> bytes | None:
        from scoregaze.export import saving

        return saving.notebook_jpeg(self)


class _Version(msgspec.Struct):
    format: int


class _Stored(msgspec.Struct):
    midi: str
    pages: list[Page]
