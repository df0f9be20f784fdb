"""The printed score: what the pages say, with the doubts that remain. It never changes once it is read."""

import base64
import io
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from scoregaze.immutable import Immutable, freeze_arrays
from scoregaze.vision.curve import Curve
from scoregaze.vision.marks import MARK
from scoregaze.vision.systems import Barline, climb
from scoregaze.vision.vocabulary import LINE_STEPS, Kind, Ottava, Value

__all__ = ["HEAD", "Barline", "PrintedPage", "PrintedScore", "PrintedStaff", "PrintedSystem"]

REST_BELIEF = 0.3
UNMARKED = 9  # no accidental is in force
VALUE_NAMES = ["whole", "half", "quarter", "eighth", "sixteenth", "shorter", "shorter", "whole"]  # as results have them
VALUE_QUARTERS = np.array([8 if value == Value.BREVE else 4 / 2**value for value in Value])
HEAD = np.dtype(
    [
        ("staff", "i8"),
        ("mark", "i8"),  # index into its staff's marks
        ("column", "i8"),
        ("x", "f8"),  # in the system
        ("staff_x", "f8"),
        ("step", "i8"),
        # Beliefs
        ("belief", "f8"),  # that it is a head at all
        ("beside", "f8", 2),  # that it is a step lower, or higher
        ("ottava", "f8", len(Ottava)),  # that it is under no octave line, one above, or one below
        ("tied", "f8"),  # over from an earlier head
        ("ties_on", "f8"),  # to a later one
        ("small", "f8"),
        ("stroked", "f8"),
        ("sign_doubt", "f8"),  # that its own accidental, an earlier one in its bar or the key signature was misread
        # The likeliest reading
        ("value", "i8"),
        ("dotted", "?"),
        ("quarters", "f8"),  # by its value and dots, outside any tuplet
        ("stem_up", "?"),
        ("is_faint", "?"),  # its print is too small or blurred to show a key or an accidental for sure
        ("signed", "?"),  # it has an accidental of its own
        ("accidental", "i8"),  # semitones by the one in force, or UNMARKED
        ("clef", "i8"),  # the degree of the middle line
        ("key", "i8"),  # in sharps
        ("octave", "i8"),  # by which an octave line and an 8 on the clef move it
        ("clef_octave", "i8"),  # by which that 8 does
        ("clef_was_seen", "?"),  # and is not just the usual one for its staff
        ("key_was_seen", "?"),  # and is not just the commonest on its page
    ],
    align=True,
)


@dataclass(frozen=True, eq=False)
class PrintedStaff(Immutable):
    curve: Curve
    left: float  # its ends, as x along the curve
    right: float
    ladder: np.ndarray  # (2, n): some x on it, and the system's x straight above
    marks: np.ndarray  # all that vision detected on it, from left to right

    def __post_init__(self) -> None:
        freeze_arrays(self)
        freeze_arrays(self.curve)

    def system_x(self, staff_x: np.ndarray) -> np.ndarray:
        return climb(self.ladder, staff_x)

    def staff_x(self, system_x: np.ndarray) -> np.ndarray:
        return climb(self.ladder[::-1], system_x)

    def rests_x(self) -> np.ndarray:
        """In the system."""
        is_rest = (self.marks["kind"] == Kind.REST) & (self.marks["belief"] > REST_BELIEF)
        return self.system_x(self.marks["x"][is_rest])

    def lines(self, points: int) -> np.ndarray:
        """(5, points, 2): its lines in the picture, top first."""
        return self.curve.point(np.linspace(self.left, self.right, points), LINE_STEPS)


@dataclass(frozen=True, eq=False)
class PrintedSystem(Immutable):
    """Staves that sound together. Its x is its top staff's."""

    page: int
    number: int  # on its page, from 0
    sheet: int  # an open book has two on one page
    staves: tuple[PrintedStaff, ...]
    heads: np.ndarray  # of HEAD, by column; faint ones included
    columns_x: np.ndarray
    barlines: tuple[Barline, ...]  # the bounds of its bars; an end without a barline has a stand-in
    doubtful_barlines_x: tuple[float, ...] = ()
    endings: tuple[int, ...] = ()  # the bars, from 0, at which an ending's bracket starts
    multi_rests_x: tuple[float, ...] = ()
    music_x: float = 0  # where the opening clef, key and meter end
    opens_with_meter: bool = False
    cut_left: bool = False  # by the picture's edge
    cut_right: bool = False
    document: int = 0  # as its page's
    is_legible: bool = True  # its picture is sharp and large enough to read with no help
    is_ossia: bool = False  # a small system that offers another version of some bars, or is a footnote

    @cached_property
    def grace_columns(self) -> np.ndarray:
        """For each column, whether it is of grace notes."""
        votes = self.heads["belief"] * (self.heads["small"] - 0.5)
        return np.bincount(self.heads["column"], votes, len(self.columns_x)) > 0

    def head_marks(self) -> np.ndarray:
        """For each head, the mark that it came from."""
        firsts = np.cumsum([0, *(len(staff.marks) for staff in self.staves)])
        # As plain bytes, since NumPy joins and picks records field by field.
        raw = np.dtype((np.void, MARK.itemsize))
        joined = np.concatenate([staff.marks.view(raw) for staff in self.staves])
        return joined[firsts[self.heads["staff"]] + self.heads["mark"]].view(MARK)

    def head_places(self) -> np.ndarray:
        """(heads, 3): where each head is in the picture, and the staff space there."""
        places = np.zeros((len(self.heads), 3))
        for index, staff in enumerate(self.staves):
            mine = self.heads["staff"] == index
            steps = self.heads["step"][mine] + np.array([[0], [2]])
            centres, above = staff.curve.point(self.heads["staff_x"][mine], steps)
            places[mine, :2], places[mine, 2] = centres, np.hypot(*(above - centres).T)
        return places


@dataclass(frozen=True, eq=False)
class PrintedPage:
    document: int  # the pages of one PDF share it, and are known to be in order
    systems: tuple[PrintedSystem, ...]  # in reading order


@dataclass(frozen=True, eq=False)
class PrintedScore:
    pages: tuple[PrintedPage, ...]

    def systems(self) -> Iterator[PrintedSystem]:
        return (system for page in self.pages for system in page.systems)

    def documents(self) -> list[list[PrintedSystem]]:
        """The systems of each document that has any."""
        found: dict[int, list[PrintedSystem]] = {}
        for page in self.pages:
            found.setdefault(page.document, []).extend(page.systems)
        return list(filter(None, found.values()))

    def to_json(self) -> bytes:
        """For caches and tests: its layout follows the classes, and may change with any version."""
        import msgspec

        return msgspec.json.encode(self, enc_hook=_encoded)

    @classmethod
    def from_json(cls, text: bytes) -> PrintedScore:
        import msgspec

        return msgspec.json.decode(text, type=cls, dec_hook=_decoded)


def _encoded(value: np.ndarray | np.generic) -> Any:
    if isinstance(value, np.generic):
        return value.item()
    np.save(written := io.BytesIO(), value, allow_pickle=False)
    return written.getvalue()


def _decoded(_: type, text: str) -> np.ndarray:
    return np.load(io.BytesIO(base64.b64decode(text)))
