"""Bars written down as the marks that vision would find, for tests of reading that need no picture.

A voice is words: `8` is an eighth, `4.` a dotted quarter and `r2` a half rest. `[` and `]` open and close a beam.
"""

import re
from fractions import Fraction

from scoregaze.notation.reading import read_score
from scoregaze.notation.transcribing import transcribe
from scoregaze.vision.vocabulary import Beam, Kind
from tests.detections import mark, page

WORD = re.compile(r"(\[?)(r?)(\d+)(\.*)(\]?)")


def x_at(quarters):
    return 10 * float(quarters)


def voice(text, stem="up", step=0, start=0, scale=1, left=10):
    """Each is set where it is in time, so `scale` shortens them as an unmarked tuplet does."""
    marks, now, is_beamed = [], Fraction(start), False
    for opens, rest, unit, dots, closes in WORD.findall(text):
        value = int(unit).bit_length() - 1
        traits = {"value": value, "dotted": len(dots) > 0, "double_dotted": len(dots) > 1}
        beam = Beam.BEGIN if opens else Beam.END if closes else Beam.CONTINUE if is_beamed else Beam.NONE
        traits |= {} if rest else {stem: value, f"beam_{stem}": beam}
        marks.append(mark(Kind.REST if rest else Kind.HEAD, left + x_at(now), step, **traits))
        now += Fraction(4, int(unit)) * (2 - Fraction(1, 2 ** len(dots))) * scale
        is_beamed = bool(opens) or (is_beamed and not closes)
    return marks


def number(kind, x, figure, **traits):
    return mark(kind, x, hundreds=figure // 100, tens=figure // 10 % 10, units=figure % 10, **traits)


def staff(*bars, meter=None, quarters=4, clef=Kind.G_CLEF):
    """Each bar is a voice's text, or the marks of a first bar."""
    marks, width = [mark(clef, 2)], x_at(quarters) + 2
    marks += [number(Kind.METER, 6, meter[0], value=meter[1].bit_length() - 1)] if meter else []
    for index, bar in enumerate(bars):
        for one in voice(bar) if isinstance(bar, str) else bar:
            marks.append(one.copy())
            marks[-1]["x"] += index * width
        marks.append(mark(Kind.BARLINE, 8 + (index + 1) * width))
    return marks


def read(*systems):
    return transcribe(read_score([[page(*systems)]]))


def times(bar, staff=0, stem=None):
    """The onset and length of each chord."""
    events = (event for voice in bar.voices for event in voice.events if event.notes and event.staff == staff)
    return sorted((event.onset, event.quarters) for event in events if stem in (None, event.stem))
