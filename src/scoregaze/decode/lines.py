"""A system as the decoder observes it: columns of heads, cut into phrases where the music may jump."""

import itertools
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from scoregaze.decode.notation import ALTO, BASS, TREBLE, read_heads
from scoregaze.vision.sight import Sight
from scoregaze.vision.staves import HEADER_SPACES
from scoregaze.vision.systems import Barline, System
from scoregaze.vision.vocabulary import CLEFS, Kind

SURE_BARLINE = 0.5
CLEAR_HEAD = 0.25  # fainter heads join the columns of these
LONE_HEAD = 0.08
COLUMN_SPACES = 0.62
SECOND_SPACES = 1.36  # a head a step from another of its chord stands this far aside at most
OSSIA_SHARE = 0.8  # of its neighbours' size
COURTESY_SPACES = 6.5  # after the last barline, no more than this is signs for the next system


@dataclass(eq=False)
class Line:
    system: System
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
        first, last = np.searchsorted(self.line.heads["column"], (self.columns.start, self.columns.stop))
        return self.line.heads[first:last]

    def __len__(self) -> int:
        return int(self.columns.stop - self.columns.start)


def read_lines(sight: Sight, page: int, usual_key: int) -> list[Line]:
    """A picture's systems in reading order. The usual key stands in where no signature is in sight."""
    lines: list[Line] = []
    for leaf_index, leaf in enumerate(sight.leaves):
        for system, is_ossia in zip(leaf.systems, _ossias(leaf.systems), strict=True):
            lines.append(_read_line(system, page, len(lines), leaf_index, usual_key))
            lines[-1].is_ossia = is_ossia
    return lines


def _ossias(systems: list[System]) -> list[bool]:
    """Which systems are much smaller than the nearest of full width, on both sides."""
    sizes = np.array([max(staff.curve.space for staff in system.staves) for system in systems])
    widths = sizes * [system.staves[0].right - system.staves[0].left for system in systems]
    full = np.flatnonzero(widths > 0.7 * widths.max())
    return [
        bool(size < OSSIA_SHARE * min(sizes[np.r_[full[full < index][-1:], full[full > index][:1]]], default=0))
        for index, size in enumerate(sizes)
    ]


def _read_line(system: System, page: int, number: int, leaf: int, usual_key: int) -> Line:
    barlines = system.barlines()
    sure = [
        barline for barline in barlines if barline.belief >= SURE_BARLINE or barline.repeat_start or barline.repeat_end
    ]
    sure_x = np.array([barline.x for barline in sure])
    by_staff = []
    for index, (staff, clef) in enumerate(zip(system.staves, _usual_clefs(len(system.staves)), strict=True)):
        mine = read_heads(staff, system.staff_x(index, sure_x), clef, usual_key)
        mine["staff"], mine["x"] = index, system.system_x(index, mine["own_x"])
        by_staff.append(mine)
    heads, columns_x = _columns(np.concatenate(by_staff))
    clear_x = heads["x"][heads["belief"] > 0.5]
    left, right = system.ends
    first_x = min(clear_x.min(initial=right), sure_x[sure_x > left + HEADER_SPACES].min(initial=right), left + 22)
    signs = system.signs(*CLEFS, Kind.KEY_SHARP, Kind.KEY_FLAT, Kind.METER)
    signs_x = signs["x"]
    opening = (signs_x < first_x) & (signs["belief"] > 0.4)
    music_x = float(signs_x[opening].max(initial=left))
    has_meter = bool(np.any(opening & (signs["kind"] == Kind.METER)))
    bounds = _bounds(sure, left, right, music_x, clear_x, signs_x)
    inside = (columns_x > max(bounds[0].x, music_x - 1)) & (columns_x < bounds[-1].x)
    heads = heads[inside[heads["column"]]]
    heads["column"] = (np.cumsum(inside) - 1)[heads["column"]]
    doubtful_x = [barline.x for barline in barlines if barline not in sure]
    line = Line(system, page, number, leaf, heads, columns_x[inside], bounds, doubtful_x, music_x, has_meter)
    line.phrases = _phrases(line)
    return line


def _usual_clefs(staves: int) -> list[int]:
    return {1: [TREBLE], 4: [TREBLE, TREBLE, ALTO, BASS]}.get(staves, [TREBLE] * (staves - 1) + [BASS])


def _bounds(
    barlines: list[Barline], left: float, right: float, music_x: float, heads_x: np.ndarray, signs_x: np.ndarray
) -> list[Barline]:
    """The barlines that bound bars, with the line's own ends among them."""
    first_head, last_head = heads_x.min(initial=right), heads_x.max(initial=left)
    opening = [
        b
        for b in barlines
        if b.x < first_head and (b.x < music_x + 3.5 or (b.repeat_start and b is barlines[0] and b.x < music_x + 7))
    ]
    bounds = [Barline(left, 1, repeat_start=any(b.repeat_start for b in opening)), *barlines[len(opening) :]]
    while len(bounds) > 2 and bounds[-1].x - bounds[-2].x < 2.5 and last_head < bounds[-2].x:
        bounds.pop(-1 if bounds[-2].belief > bounds[-1].belief else -2)
    last = bounds[-1]
    spare = right - max(last.x, signs_x.max(initial=left)) < COURTESY_SPACES or last.double
    return bounds if len(bounds) > 1 and last_head < last.x and spare else [*bounds, Barline(right, 0)]


def _columns(heads: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Sorts heads into columns that sound together, and returns them with each column's x."""
    heads = heads[np.argsort(heads["x"], kind="stable")]
    clear = heads["belief"] >= CLEAR_HEAD
    apart = np.abs(heads["x"][:, None] - heads["x"][clear])
    founds = clear | ((heads["belief"] >= LONE_HEAD) & (apart.min(axis=1, initial=9) > COLUMN_SPACES))
    groups: list[list[tuple[float, int, int, bool]]] = []
    for head in zip(
        *(part[founds].tolist() for part in (heads["x"], heads["staff"], heads["step"], heads["small"] > 0.5)),
        strict=True,
    ):
        if groups and head[0] - groups[-1][-1][0] < COLUMN_SPACES and head[0] - groups[-1][0][0] < 1.5 * COLUMN_SPACES:
            groups[-1].append(head)
        else:
            groups.append([head])
    xs = [sum(head[0] for head in group) / len(group) for group in groups]
    columns_x: list[float] = []
    column_of_group = []
    merged = True
    for index, group in enumerate(groups):
        merged = not merged and xs[index] - xs[index - 1] < SECOND_SPACES and _are_seconds(groups[index - 1], group)
        if not merged:
            columns_x.append(xs[index])
        column_of_group.append(len(columns_x) - 1)
    if not groups:
        return heads[:0], np.zeros(0)
    distances = np.abs(heads["x"][:, None] - xs)
    heads["column"] = np.array(column_of_group)[distances.argmin(axis=1)]
    heads["column"][founds] = np.repeat(column_of_group, [len(group) for group in groups])
    heads = heads[founds | (distances.min(axis=1) < SECOND_SPACES)]
    return heads[np.argsort(heads["column"], kind="stable")], np.array(columns_x)


def _are_seconds(left: list[tuple[float, int, int, bool]], right: list[tuple[float, int, int, bool]]) -> bool:
    return any(a[1] == b[1] and abs(a[2] - b[2]) <= 1 and not a[3] and not b[3] for a in left for b in right)


def _phrases(line: Line) -> list[Phrase]:
    xs = np.array([barline.x for barline in line.barlines])
    brackets = line.system.signs(Kind.ENDING)
    brackets_x = brackets["x"]
    starts_x = np.r_[line.music_x, xs[1:-1]]
    endings = {
        int(np.abs(starts_x - x).argmin())
        for x in brackets_x[brackets["belief"] > 0.35]
        if np.abs(starts_x - x).min() < 4
    }
    signs = {
        index
        for index, barline in enumerate(line.barlines)
        if barline.double or barline.repeat_start or barline.repeat_end
    }
    # The bars before a repeat sign may be a first ending whose bracket was not seen.
    signs |= {
        max(index - back, 0) for index, barline in enumerate(line.barlines) if barline.repeat_end for back in (1, 2)
    }
    columns = np.searchsorted(line.columns_x, xs).tolist()
    return [
        Phrase(line, line.barlines[first : last + 1], slice(columns[first], columns[last]), first in endings)
        for first, last in itertools.pairwise(sorted({0, len(xs) - 1} | endings | signs))
    ]
