"""What both engravers share: from symbols found in an SVG to a labelled page of pixels."""

from dataclasses import dataclass, field

import cv2
import numpy as np
import resvg_py

from scoregaze.vision.vocabulary import Kind
from training.engraving.pages import MARK, MIDDLE_POINTS, PAGE_SPACE_PX, LabelledPage, mark

KEY_SIGN_HALF_WIDTH_SPACES = 0.45
SAME_BARLINE_SPACES = 1.6


@dataclass
class DrawnStaff:
    """A staff and its symbols, in the SVG's units."""

    left: float
    right: float
    y: float
    space: float
    symbols: list[tuple[float, float, Kind, dict[str, int]]] = field(default_factory=list)

    def add(self, x: float, step: float, kind: Kind, **traits: int) -> None:
        self.symbols.append((x, step, kind, traits))

    def add_barline(self, x: float, double: bool, repeat_start: bool, repeat_end: bool) -> None:
        # A repeat sign is often drawn over the plain barline of the bar before.
        self.symbols = [
            s for s in self.symbols if s[2] != Kind.BARLINE or abs(s[0] - x) > SAME_BARLINE_SPACES * self.space
        ]
        self.add(x, 0, Kind.BARLINE, double=double)
        if repeat_start:
            self.add(x, 0, Kind.REPEAT_START)
        if repeat_end:
            self.add(x, 0, Kind.REPEAT_END)

    def step_at(self, y: float) -> float:
        return 2 * (self.y - y) / self.space


def add_ending(staves: list[DrawnStaff], x: float, y: float) -> None:
    """An ending's bracket belongs to the staff under it, and is labelled just inside its corner."""
    staff = min((s for s in staves if s.y > y), key=lambda s: s.y)
    staff.add(x, min(staff.step_at(y) - 2, 16), Kind.ENDING)


def print_page(
    svg: str, svg_width: float, staves: list[DrawnStaff], typeface: str, space_px: float = PAGE_SPACE_PX
) -> LabelledPage:
    staves = sorted(staves, key=lambda s: s.y)
    width_px = round(svg_width * space_px / max(s.space for s in staves))
    scale = width_px / svg_width
    png = resvg_py.svg_to_bytes(svg_string=svg, width=width_px, background="white", serif_family=typeface, dpi=96)
    pixels = np.asarray(cv2.imdecode(np.frombuffer(png, np.uint8), cv2.IMREAD_GRAYSCALE))
    marks = []
    for index, staff in enumerate(staves):
        for x, step, kind, traits in [*staff.symbols, (staff.left, 0, Kind.STAFF_START, {})]:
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
