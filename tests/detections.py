"""What vision would detect, written down directly, for tests that need no picture."""

import numpy as np

from scoregaze.aligning.decoder import decode
from scoregaze.aligning.model.parameters import Parameters
from scoregaze.aligning.search.locating import Search
from scoregaze.hints import Hints
from scoregaze.notation.reading import read_score
from scoregaze.notation.spelling import CLEF_NAMES
from scoregaze.reference import load_reference
from scoregaze.vision.curve import Curve
from scoregaze.vision.detection import DetectedSheet, Detection
from scoregaze.vision.marks import MARK
from scoregaze.vision.staves import DetectedStaff
from scoregaze.vision.systems import DetectedSystem
from scoregaze.vision.vocabulary import TRAITS, Accidental, Kind, Value
from training.music.score import midi_bytes, spelling

CLEF_KINDS = {"treble": Kind.G_CLEF, "bass": Kind.F_CLEF, "alto": Kind.C_CLEF}
MIDDLE_DEGREES = {name: degree for degree, name in CLEF_NAMES.items()}


def mark(kind, x, step=0, belief=1, **traits):
    """A trait is a class, or else its probabilities."""
    made = np.zeros((), MARK)
    made["kind"], made["x"], made["step"], made["belief"] = kind, x, step, belief
    for name, classes in TRAITS.items():
        given = traits.get(name, 0)
        made[name] = np.eye(classes)[given] if classes > 2 and isinstance(given, int) else given
    return made


def head(x, step, value=Value.QUARTER, **traits):
    return mark(Kind.HEAD, x, step, value=value, **traits)


def page(*systems, sizes=None):
    """Each system is a list of staves, and each staff a list of marks, whose last is at its right end."""
    detected, y = [], 0
    for staves, space in zip(systems, sizes or [10] * len(systems), strict=True):
        own = []
        for marks in staves:
            marks, y = np.array(sorted(marks, key=lambda one: one["x"]), MARK), y + 120
            curve = Curve(np.array([[0.0, y], [2 * space, y]]), np.array([[0.0, space]] * 2))
            own.append(DetectedStaff(curve, 0, float(marks["x"][-1]), marks, 1, False, False))
        detected.append(DetectedSystem(own, [np.zeros((2, 1))] * len(own)))
    return Detection([DetectedSheet(np.zeros((4, 2)), detected)], None)


def set_out(score, bars_per_system=3):
    """A score's systems, for `page`. Every head carries its accidental."""
    systems, bars = [], list(zip(score.bars, score.events(), strict=True))
    for first in range(0, len(bars), bars_per_system):
        staves, x = [[mark(CLEF_KINDS[part.clef], 2)] for part in score.parts], 3
        for bar, events in bars[first : first + bars_per_system]:
            times = sorted({0, score.bar_quarters, *(event.at for own in events for event in own)})
            xs = dict(zip(times, x + 2 + np.append(0, np.cumsum(4 * np.diff(times) ** 0.45)), strict=True))
            x = xs[times[-1]]
            for marks, own in zip(staves, events, strict=True):
                marks += [_head(xs[event.at], name, event) for event in own for name in event.names]
                marks += [_rest(xs[event.at], event) for event in own if not event.names]
                marks += [mark(Kind.REPEAT_END, x - 1)] * (bar.right == "rptend")
                marks.append(mark(Kind.BARLINE, x, double=bool(bar.right)))
        systems.append(staves)
    return systems


def _head(x, name, event):
    degree, alteration = spelling(name)
    value, sign = event.value.bit_length() - 1, Accidental.NATURAL + alteration
    return head(x, degree - MIDDLE_DEGREES[event.clef], value, accidental=sign, dotted=event.dotted)


def _rest(x, event):
    return mark(Kind.REST, x, value=event.value.bit_length() - 1, dotted=event.dotted)


def decoded(systems, sounds, meter=(4, 4), **options):
    """The result's systems, for one page."""
    return decode_with(systems, midi_bytes(sounds, meter), **options)


def decode_with(systems, file, is_at_edges=False, problem=None, **hints):
    detection = page(*systems)
    detection.problem = problem
    for staff in (staff for system in detection.sheets[0].systems for staff in system.staves):
        staff.cut_left = staff.cut_right = is_at_edges
    return decode(read_score([[detection]]), Search(load_reference(file), Hints(**hints), Parameters()))[0]
