"""What the networks see and say. Training and recognition both take their layout from here.

A step is half a staff space. Step 0 is the middle line, and steps count upward.
"""

from enum import IntEnum

import numpy as np

CELL_PX = 4  # both networks answer once for each square of this side
SIDE_MULTIPLE_PX = 4 * CELL_PX  # the staff network halves the cells twice
STRIP_SPACE_PX = 2 * CELL_PX  # so a cell of a strip is one step high
STRIP_MULTIPLE_SPACES = 4  # the marks network halves them three times
STRIP_ROWS = 36
TOP_STEP = 18  # the step of a strip's first row: seven ledger lines
LINE_STEPS = np.array([4, 2, 0, -2, -4])[:, None]
STRIP_HEIGHT_PX = STRIP_ROWS * CELL_PX
STRIP_MIDDLE_PX = (TOP_STEP + 0.5) * CELL_PX - 0.5
NUMBER_CROP_PX = (64, 32)  # of a strip, for the numbers network
DIGITS = ("hundreds", "tens", "units")


class Field(IntEnum):
    """The staff network's channels."""

    STAFF = 0  # logit: a middle line is near
    OFFSET = 1  # down to that line, in spaces
    LOG_SPACE = 2  # log of the space over FIELD_SPACE_PX
    COS = 3  # of twice the staff's angle, since a line has no head or tail
    SIN = 4
    LEAN = 5  # how far the page's vertical is from square to the staff, in radians
    PAPER = 6  # logit
    EDGE = 7  # logit: the paper's edge or a book's spine


FIELD_SPACE_PX = 4.0


class Kind(IntEnum):
    """The marks network's channels: a peak in each is one symbol."""

    HEAD = 0
    BARLINE = 1
    REPEAT_START = 2
    REPEAT_END = 3
    G_CLEF = 4
    F_CLEF = 5
    C_CLEF = 6
    KEY_SHARP = 7
    KEY_FLAT = 8
    KEY_NATURAL = 9
    METER = 10
    ENDING = 11
    MULTI_REST = 12
    STAFF_START = 13
    REST = 14
    BAR_REPEAT = 15  # a stroke between two dots: the last bar again
    TUPLET = 16  # its number
    BAR_NUMBER = 17
    METRONOME = 18  # at its equals sign
    FERMATA = 19
    SEGNO = 20
    CODA = 21
    DA_CAPO = 22
    DAL_SEGNO = 23
    FINE = 24
    TO_CODA = 25


CLEFS = (Kind.G_CLEF, Kind.F_CLEF, Kind.C_CLEF)
ON_STAFF_CHANNEL = len(Kind)  # read along the middle line


class Value(IntEnum):
    WHOLE = 0
    HALF = 1
    QUARTER = 2
    EIGHTH = 3
    SIXTEENTH = 4
    THIRTY_SECOND = 5
    SIXTY_FOURTH = 6
    BREVE = 7


class Accidental(IntEnum):
    NONE = 0
    DOUBLE_FLAT = 1
    FLAT = 2
    NATURAL = 3
    SHARP = 4
    DOUBLE_SHARP = 5


class Ottava(IntEnum):
    NONE = 0
    UP = 1
    DOWN = 2


class Beam(IntEnum):
    NONE = 0
    BEGIN = 1
    CONTINUE = 2
    END = 3


class Tuplet(IntEnum):
    NONE = 0
    TRIPLET = 1  # three in the time of two, or six in the time of four
    OTHER = 2


NO_STEM = 0  # in place of a value: a whole note has no stem

# Traits describe the symbol at a peak. One with n classes takes n - 1 logits, each against class 0.
TRAITS = {
    # Heads and rests. A meter and a metronome mark have the value of their beat.
    "value": len(Value),  # the shorter, on a head that two voices share
    "dotted": 2,
    "double_dotted": 2,
    "small": 2,
    "tuplet": len(Tuplet),  # whether or not a number says so
    # Heads
    "accidental": len(Accidental),
    "ottava": len(Ottava),  # also the 8 on a clef
    "tied": 2,  # a tie ends here
    "ties_on": 2,  # a tie starts here
    "stroked": 2,  # its stem has a tremolo's strokes
    "alternates": 2,  # in a tremolo with the next chord, or the last
    "up": Value.SIXTY_FOURTH + 1,  # the value on a stem that goes up, or NO_STEM
    "down": Value.SIXTY_FOURTH + 1,
    "beam_up": len(Beam),
    "beam_down": len(Beam),
    "with_left": 2,  # it starts together with a head that stands to its left on this staff
    "with_right": 2,
    # Barlines and staff starts
    "joined_up": 2,
    "joined_down": 2,
    "double": 2,
    "heavy": 2,
    "braced_down": 2,  # a brace joins this staff to the next
    "braced_up": 2,
    # Numbers: a meter's beats, an ending, a multi-bar rest, a tuplet, a bar number, a metronome mark
    "hundreds": 10,
    "tens": 10,
    "units": 10,
    "lettered": 2,  # a meter printed as C, with or without a stroke
}
_ends = np.cumsum([classes - 1 for classes in TRAITS.values()]).tolist()
TRAIT_CHANNELS = {name: slice(end - TRAITS[name] + 1, end) for name, end in zip(TRAITS, _ends, strict=True)}
TRAIT_LOGITS = _ends[-1]
