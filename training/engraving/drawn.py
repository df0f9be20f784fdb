"""What both engravers share: from symbols found in an SVG to a labelled page of pixels."""

import re
from collections import defaultdict
from collections.abc import Hashable, Iterator
from dataclasses import dataclass, field
from fractions import Fraction

import cv2
import numpy as np
import resvg_py

from scoregaze.vision.vocabulary import NO_STEM, Beam, Kind, Tuplet, Value
from training.engraving.pages import MARK, MIDDLE_POINTS, PAGE_SPACE_PX, UNKNOWN, LabelledPage, digits, mark

KEY_SIGN_HALF_WIDTH_SPACES = 0.45
SAME_BARLINE_SPACES = 1.6
SAME_HEAD_SPACES = 0.3
ASIDE_SPACES = (0.35, 4)  # how far apart two heads of one moment stand, if not above each other
# An engraver's own are left out, since `lettering` prints them in many more styles.
JUMP_WORDS = re.compile(r"\b(D\. ?[CS]\b|fine|capo|segno|coda)", re.IGNORECASE)

Symbol = tuple[float, float, Kind, dict[str, int]]  # x, step, kind, traits


@dataclass
class DrawnHead:
    x: float
    step: float
    moment: Hashable  # the same for heads that start together
    stem: int  # 1 up, -1 down, 0 none
    beam: Hashable  # the same for heads under one beam, None for no beam, or UNKNOWN
    traits: dict[str, int]


@dataclass
class DrawnStaff:
    """A staff and its symbols, in the SVG's units."""

    left: float
    right: float
    y: float
    space: float
    symbols: list[Symbol] = field(default_factory=list)
    heads: list[DrawnHead] = field(default_factory=list)
    braces: dict[str, int] = field(default_factory=dict)  # the traits of its start, where they are known

    def add(self, x: float, step: float, kind: Kind, **traits: int) -> None:
        self.symbols.append((x, step, kind, traits))

    def add_barline(self, x: float, repeat_start: bool, repeat_end: bool, **traits: int) -> None:
        # A repeat sign is often drawn over the plain barline of the bar before.
        self.symbols = [
            s for s in self.symbols if s[2] != Kind.BARLINE or abs(s[0] - x) > SAME_BARLINE_SPACES * self.space
        ]
        self.add(x, 0, Kind.BARLINE, **traits)
        if repeat_start:
            self.add(x, 0, Kind.REPEAT_START)
        if repeat_end:
            self.add(x, 0, Kind.REPEAT_END)

    def add_meter(self, x: float, beats: int | None, unit: int, lettered: bool) -> None:
        value = {"value": unit.bit_length() - 1} if beats and unit.bit_count() == 1 and unit <= 64 else {}
        self.add(x, 0, Kind.METER, lettered=lettered, **digits(beats), **value)

    def step_at(self, y: float) -> float:
        return 2 * (self.y - y) / self.space


def rhythm(value: Value, dots: int, scale: Fraction) -> dict[str, int]:
    """The traits of a written length. `scale` is the share of it that the note lasts."""
    odd = scale.denominator // (scale.denominator & -scale.denominator)
    tuplet = Tuplet.TRIPLET if odd == 3 else Tuplet.OTHER if odd > 1 or scale.numerator % 3 == 0 else Tuplet.NONE
    return {"value": value, "dotted": dots > 0, "double_dotted": dots > 1, "tuplet": tuplet}


def add_nearest(staves: list[DrawnStaff], x: float, y: float, kind: Kind, **traits: int) -> None:
    staff = min(staves, key=lambda s: abs(s.y - y))
    staff.add(x, staff.step_at(y), kind, **traits)


def add_ending(staves: list[DrawnStaff], x: float, y: float, text: str) -> None:
    """An ending's bracket belongs to the staff under it, and is labelled just inside its corner."""
    staff = min((s for s in staves if s.y > y), key=lambda s: s.y)
    number = re.search(r"\d+", text)
    staff.add(x, min(staff.step_at(y) - 2, 16), Kind.ENDING, **digits(int(number[0]) if number else None))


def _beam_ends(staves: list[DrawnStaff]) -> dict[Hashable, tuple[Hashable, Hashable]]:
    """The moments of each beam's first and last heads."""
    under: dict[Hashable, list[DrawnHead]] = defaultdict(list)
    for head in sorted((head for staff in staves for head in staff.heads), key=lambda head: head.x):
        under[head.beam].append(head)
    return {beam: (heads[0].moment, heads[-1].moment) for beam, heads in under.items()}


def _stem_traits(head: DrawnHead, beam_ends: dict[Hashable, tuple[Hashable, Hashable]]) -> dict[str, int]:
    value, (first, last) = head.traits["value"], beam_ends[head.beam]
    traits = {"up": NO_STEM, "down": NO_STEM, "beam_up": Beam.NONE, "beam_down": Beam.NONE}
    if value in (Value.WHOLE, Value.BREVE):
        return traits
    if not head.stem:
        return {}
    way = "up" if head.stem > 0 else "down"
    place = Beam.BEGIN if head.moment == first else Beam.END if head.moment == last else Beam.CONTINUE
    beam = UNKNOWN if head.beam == UNKNOWN else Beam.NONE if head.beam is None or first == last else place
    return traits | {way: value, f"beam_{way}": beam}


def _head_symbols(staff: DrawnStaff, beam_ends: dict[Hashable, tuple[Hashable, Hashable]]) -> Iterator[Symbol]:
    """Two voices that share a head make one symbol, with the traits of both."""
    moments: dict[Hashable, list[DrawnHead]] = defaultdict(list)
    for head in staff.heads:
        moments[head.moment].append(head)
    for heads in moments.values():
        printed: list[Symbol] = []
        for head in heads:
            asides = [(other.x - head.x) / staff.space for other in heads]
            traits = head.traits | _stem_traits(head, beam_ends)
            traits["with_left"] = any(ASIDE_SPACES[0] < -aside < ASIDE_SPACES[1] for aside in asides)
            traits["with_right"] = any(ASIDE_SPACES[0] < aside < ASIDE_SPACES[1] for aside in asides)
            for x, step, _, twin in printed:
                if abs(step - head.step) < 0.5 and abs(x - head.x) < SAME_HEAD_SPACES * staff.space:
                    twin.update({name: max(value, twin.get(name, UNKNOWN)) for name, value in traits.items()})
                    break
            else:
                printed.append((head.x, head.step, Kind.HEAD, traits))
        yield from printed


def print_page(
    svg: str, svg_width: float, staves: list[DrawnStaff], typeface: str, space_px: float = PAGE_SPACE_PX
) -> LabelledPage:
    staves = sorted(staves, key=lambda s: s.y)
    width_px = round(svg_width * space_px / max(s.space for s in staves))
    scale = width_px / svg_width
    png = resvg_py.svg_to_bytes(svg_string=svg, width=width_px, background="white", serif_family=typeface, dpi=96)
    pixels = np.asarray(cv2.imdecode(np.frombuffer(png, np.uint8), cv2.IMREAD_GRAYSCALE))
    marks, beam_ends = [], _beam_ends(staves)
    for index, staff in enumerate(staves):
        for x, step, kind, traits in [
            *staff.symbols,
            *_head_symbols(staff, beam_ends),
            (staff.left, 0, Kind.STAFF_START, staff.braces),
        ]:
            if kind in (Kind.BARLINE, Kind.STAFF_START):
                traits = traits | {
                    "joined_up": index > 0 and _joined(pixels, scale, x, staves[index - 1], staff),
                    "joined_down": index + 1 < len(staves) and _joined(pixels, scale, x, staff, staves[index + 1]),
                }
            marks.append(mark(index, x * scale - 0.5, step, kind, True, **traits))
    middles = np.array([np.linspace((s.left, s.y), (s.right, s.y), MIDDLE_POINTS) for s in staves]) * scale - 0.5
    return LabelledPage(pixels, middles, np.array([s.space for s in staves]) * scale, np.array(marks, MARK))


def _joined(pixels: np.ndarray, scale: float, x: float, upper: DrawnStaff, lower: DrawnStaff) -> bool:
    """Whether a line at x runs on from one staff to the other."""
    top, bottom = round((upper.y + 2 * upper.space) * scale), round((lower.y - 2 * lower.space) * scale)
    gap = pixels[top:bottom, max(round((x - upper.space / 2) * scale), 0) : round((x + upper.space / 2) * scale)]
    return bool(gap.size and (gap < 200).mean(axis=0).max() > 0.85)
