"""A system as the decoder observes it: columns of heads, cut into phrases where the music may jump."""

import itertools
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from scoregaze.aligning.columns import in_columns
from scoregaze.aligning.notation import HEAD, OCTAVES, read_heads
from scoregaze.notation.spelling import ALTO, BASS, TREBLE
from scoregaze.vision.detection import Detection
from scoregaze.vision.staves import HEADER_SPACES
from scoregaze.vision.systems import Barline, DetectedSystem
from scoregaze.vision.vocabulary import CLEFS, Kind, Ottava

FULL_WIDTH_SHARE = 0.7
OSSIA_SHARE = 0.8  # of its neighbours' size

# A line's ends
OPENING_SIGN_BELIEF = 0.4
LONGEST_OPENING_SPACES = 22
SIGN_GAP_SPACES = 4
OPENING_BARLINE_SPACES, OPENING_REPEAT_SPACES = 3.5, 7  # one this near the opening signs closes no bar
NARROWEST_BAR_SPACES = 2.5
COURTESY_SPACES = 6.5  # after the last barline, no more than this is signs for the next system

BRACKET_BELIEF = 0.35
BRACKET_REACH_SPACES = 4
BRACKET_SHARE = 0.48  # of the belief in an octave line under one
UNSEEN_ENDING_BARS = (1, 2)  # the bars before a repeat sign may be a first ending whose bracket was not seen


@dataclass(eq=False)
class Line:
    system: DetectedSystem
    page: int
    number: int  # on its page, from 0
    leaf: int
    heads: np.ndarray  # of HEAD, by column
    columns_x: np.ndarray
    barlines: list[Barline]  # the sure ones, from one that stands for the left end to one for the right
    doubtful_barlines_x: list[float]
    music_x: float  # where the opening clef, key and meter end
    opens_with_meter: bool
    is_ossia: bool = False  # a small system that offers another version of some bars, or is a footnote
    phrases: list["Phrase"] = field(default_factory=list)

    @cached_property
    def small_columns(self) -> np.ndarray:
        """Which columns are of grace notes."""
        votes = self.heads["belief"] * (self.heads["small"] - 0.5)
        return np.bincount(self.heads["column"], votes, len(self.columns_x)) > 0

    @property
    def cut_left(self) -> bool:
        return self.system.staves[0].cut_left

    @property
    def cut_right(self) -> bool:
        return self.system.staves[0].cut_right


@dataclass(eq=False)
class Phrase:
    """Bars of one line that are played without a jump."""

    line: Line
    barlines: list[Barline]
    columns: slice
    is_ending: bool  # it starts under an ending's bracket

    @property
    def heads(self) -> np.ndarray:
        return self.line.heads[self._heads]

    @cached_property
    def _heads(self) -> slice:
        return slice(*np.searchsorted(self.line.heads["column"], (self.columns.start, self.columns.stop)))

    @property
    def head_columns(self) -> np.ndarray:
        """Each head's column, counted from the phrase's first."""
        return self.heads["column"] - self.columns.start

    def __len__(self) -> int:
        return int(self.columns.stop - self.columns.start)


def read_lines(detection: Detection, page: int, usual_key: int) -> list[Line]:
    """A picture's systems in reading order. The usual key stands in where no signature is in sight."""
    lines: list[Line] = []
    for leaf_index, leaf in enumerate(detection.sheets):
        for system, is_ossia in zip(leaf.systems, _ossias(leaf.systems), strict=True):
            lines.append(_read_line(system, page, len(lines), leaf_index, usual_key))
            lines[-1].is_ossia = is_ossia
    return lines


def _ossias(systems: list[DetectedSystem]) -> list[bool]:
    """Which systems are much smaller than the nearest of full width, on both sides."""
    sizes = np.array([max(staff.curve.space for staff in system.staves) for system in systems])
    widths = sizes * [system.staves[0].right - system.staves[0].left for system in systems]
    full = np.flatnonzero(widths > FULL_WIDTH_SHARE * widths.max())
    nearest = [[*full[full < index][-1:], *full[full > index][:1]] for index in range(len(systems))]
    return [
        bool(others and size < OSSIA_SHARE * sizes[others].min()) for size, others in zip(sizes, nearest, strict=True)
    ]


def _read_line(system: DetectedSystem, page: int, number: int, leaf: int, usual_key: int) -> Line:
    barlines = system.barlines()
    sure = [barline for barline in barlines if barline.belief >= 0.5 or barline.is_repeat]
    sure_x = np.array([barline.x for barline in sure])
    by_staff = []
    for index, (staff, clef) in enumerate(zip(system.staves, _usual_clefs(len(system.staves)), strict=True)):
        mine = read_heads(staff, system.staff_x(index, sure_x), clef, usual_key)
        mine["staff"], mine["x"] = index, system.system_x(index, mine["own_x"])
        by_staff.append(mine)
    heads, columns_x = in_columns(np.concatenate(by_staff, dtype=HEAD))
    clear_x = heads["x"][heads["belief"] > 0.5]
    left, right = system.ends
    first_x = min(clear_x.min(initial=right), sure_x[sure_x > left + HEADER_SPACES].min(initial=right))
    signs = system.signs(*CLEFS, Kind.KEY_SHARP, Kind.KEY_FLAT, Kind.METER)
    opening = _opening(signs.compress(signs["x"] < min(first_x, left + LONGEST_OPENING_SPACES)), left)
    music_x, has_meter = float(opening["x"].max(initial=left)), Kind.METER in opening["kind"]
    bounds = _bounds(_without_sign_bars(sure, clear_x, signs["x"]), left, right, music_x, clear_x, signs["x"])
    inside = (columns_x > max(bounds[0].x, music_x - 1)) & (columns_x < bounds[-1].x)
    heads = heads.compress(inside[heads["column"]])
    heads["column"] = (np.cumsum(inside) - 1)[heads["column"]]
    doubtful_x = [barline.x for barline in barlines if barline not in sure]
    line = Line(system, page, number, leaf, heads, columns_x[inside], bounds, doubtful_x, music_x, has_meter)
    line.phrases = _phrases(line)
    _doubt_octave_lines(line)
    return line


def _opening(signs: np.ndarray, left: float) -> np.ndarray:
    """Of the signs before the first note, those before the music. A clef that stands apart follows a rest."""
    signs = signs.compress(signs["belief"] > OPENING_SIGN_BELIEF)
    is_apart = (np.diff(signs["x"], prepend=left) > SIGN_GAP_SPACES) & (signs["x"] > left + HEADER_SPACES)
    return signs.compress(np.cumsum(is_apart & np.isin(signs["kind"], CLEFS)) == 0)


def _without_sign_bars(barlines: list[Barline], heads_x: np.ndarray, signs_x: np.ndarray) -> list[Barline]:
    """A new key or meter may stand between a barline and a repeat sign, and that is no bar."""
    kept = barlines[:1]
    for before, barline in itertools.pairwise(barlines):
        last_sign_x = signs_x[signs_x < barline.x].max(initial=before.x)
        has_only_signs = last_sign_x > max(before.x, barline.x - OPENING_BARLINE_SPACES)
        if barline.repeat_start and has_only_signs and not np.any((heads_x > before.x) & (heads_x < barline.x)):
            kept[-1] = replace(barline, repeat_end=before.repeat_end)
        else:
            kept.append(barline)
    return kept


def _usual_clefs(staves: int) -> list[int]:
    return {1: [TREBLE], 4: [TREBLE, TREBLE, ALTO, BASS]}.get(staves, [TREBLE] * (staves - 1) + [BASS])


def _bounds(
    barlines: list[Barline], left: float, right: float, music_x: float, heads_x: np.ndarray, signs_x: np.ndarray
) -> list[Barline]:
    """The barlines that bound bars, with the line's own ends among them."""
    first_head, last_head = heads_x.min(initial=right), heads_x.max(initial=left)
    opening = [
        barline
        for index, barline in enumerate(barlines)
        for reach in [OPENING_REPEAT_SPACES if barline.repeat_start and not index else OPENING_BARLINE_SPACES]
        if barline.x < min(first_head, music_x + reach)
    ]
    bounds = [Barline(left, 1, repeat_start=any(b.repeat_start for b in opening)), *barlines[len(opening) :]]
    while len(bounds) > 2 and bounds[-1].x - bounds[-2].x < NARROWEST_BAR_SPACES and last_head < bounds[-2].x:
        bounds.pop(-1 if bounds[-2].belief > bounds[-1].belief else -2)
    last = bounds[-1]
    spare = right - max(last.x, signs_x.max(initial=left)) < COURTESY_SPACES or last.double
    return bounds if len(bounds) > 1 and last_head < last.x and spare else [*bounds, Barline(right, 0)]


def _doubt_octave_lines(line: Line) -> None:
    """A first ending's bracket looks like one, and the file may skip those bars and so never put it right."""
    first = None
    for phrase in line.phrases:
        first = phrase.columns.start if phrase.is_ending else first
        if first is not None and phrase.barlines[-1].repeat_end:
            heads = line.heads[slice(*np.searchsorted(line.heads["column"], (first, phrase.columns.stop)))]
            mistaken = BRACKET_SHARE * heads["ottava"][:, Ottava.UP] * (heads["staff"] == 0)
            heads["ottava"][:, Ottava.UP] -= mistaken
            heads["ottava"][:, Ottava.NONE] += mistaken
            heads["octave"], first = OCTAVES[heads["ottava"].argmax(axis=1)], None


def _phrases(line: Line) -> list[Phrase]:
    xs = np.array([barline.x for barline in line.barlines])
    brackets = line.system.signs(Kind.ENDING)
    apart = np.abs(brackets["x"][brackets["belief"] > BRACKET_BELIEF, None] - [line.music_x, *xs[1:-1]])
    endings = set(apart.argmin(axis=1)[apart.min(axis=1) < BRACKET_REACH_SPACES].tolist())
    cuts = {0, len(xs) - 1} | endings
    for index, barline in enumerate(line.barlines):
        if barline.double or barline.is_repeat:
            cuts.add(index)
        if barline.repeat_end:
            cuts.update(max(index - back, 0) for back in UNSEEN_ENDING_BARS)
    columns = np.searchsorted(line.columns_x, xs).tolist()
    return [
        Phrase(line, line.barlines[first : last + 1], slice(columns[first], columns[last]), first in endings)
        for first, last in itertools.pairwise(sorted(cuts))
    ]
