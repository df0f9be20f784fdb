"""What the two networks see and say. Training and recognition both take their layout from here.

A step is half a staff space. Step 0 is the middle line, and steps count upward.
"""

from enum import IntEnum

import numpy as np

CELL_PX = 4  # both networks answer once for each square of this side
SIDE_MULTIPLE_PX = 4 * CELL_PX  # they halve the cells twice
STRIP_SPACE_PX = 2 * CELL_PX  # so a cell of a strip is one step high
STRIP_ROWS = 36
TOP_STEP = 18  # the step of a strip's first row: seven ledger lines
LINE_STEPS = np.array([4, 2, 0, -2, -4])[:, None]
STRIP_HEIGHT_PX = STRIP_ROWS * CELL_PX
STRIP_MIDDLE_PX = (TOP_STEP + 0.5) * CELL_PX - 0.5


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
    """The marks network's first channels: a peak in each is one symbol."""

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


CLEFS = (Kind.G_CLEF, Kind.F_CLEF, Kind.C_CLEF)
ON_STAFF_CHANNEL = len(Kind)  # read along the middle line


class Value(IntEnum):
    WHOLE = 0
    HALF = 1
    QUARTER = 2
    EIGHTH = 3
    SIXTEENTH = 4
    SHORTER = 5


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


# The remaining channels describe the symbol at a peak: a trait with n classes takes n - 1 logits,
# each against class 0.
HEAD_TRAITS = {
    "value": len(Value),
    "accidental": len(Accidental),
    "ottava": len(Ottava),
    "dotted": 2,
    "small": 2,
    "tied": 2,
    "stroked": 2,  # its stem has a tremolo's strokes
}
LINE_TRAITS = {"joined_up": 2, "joined_down": 2, "double": 2}
TRAITS = HEAD_TRAITS | LINE_TRAITS
_ends = (ON_STAFF_CHANNEL + 1 + np.cumsum([classes - 1 for classes in TRAITS.values()])).tolist()
TRAIT_CHANNELS = {name: slice(end - TRAITS[name] + 1, end) for name, end in zip(TRAITS, _ends, strict=True)}
MARK_CHANNELS = _ends[-1]
