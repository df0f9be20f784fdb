"""Reads what vision detected as a `PrintedScore`."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from scoregaze.notation.barlines import bar_bounds, ending_bars, opening_signs
from scoregaze.notation.columns import in_columns
from scoregaze.notation.heads import doubt_octave_line, read_heads
from scoregaze.notation.keys import with_agreed_keys
from scoregaze.notation.score import HEAD, PrintedPage, PrintedScore, PrintedStaff, PrintedSystem
from scoregaze.notation.spelling import ALTO, BASS, TREBLE
from scoregaze.vision.detection import Detection
from scoregaze.vision.staves import HEADER_SPACES
from scoregaze.vision.systems import DetectedSystem
from scoregaze.vision.vocabulary import CLEFS, Kind

FULL_WIDTH_SHARE = 0.7
OSSIA_SHARE = 0.8  # of its neighbours' size
MULTI_REST_BELIEF = 0.3
CLOSING_SPACES = 1.5
FIGURE_SPACES = 1.0  # a head this near a meter sign is one of its figures


def read_score(documents: Sequence[Sequence[Detection]]) -> PrintedScore:
    """`documents` has what was detected on each page of each picture file."""
    pages = [(document, detection) for document, detections in enumerate(documents) for detection in detections]
    return PrintedScore(
        tuple(
            PrintedPage(document, _read_page(detection, page, document))
            for page, (document, detection) in enumerate(pages)
        )
    )


def _read_page(detection: Detection, page: int, document: int) -> tuple[PrintedSystem, ...]:
    systems: list[PrintedSystem] = []
    for index, sheet in enumerate(detection.sheets):
        own = [_read_system(system, page, number, index) for number, system in enumerate(sheet.systems, len(systems))]
        # A scan may be cropped right up to the staves, which then still have their clefs and closing barlines.
        is_closed = 2 * sum(map(_is_closed, own)) > len(own)
        for read, system, is_ossia in zip(own, sheet.systems, _ossias(sheet.systems), strict=True):
            cut_left = read.cut_left and not all(staff.opening_clef for staff in system.staves)
            cropped = replace(read, cut_left=cut_left, cut_right=read.cut_right and not is_closed)
            systems.append(replace(cropped, document=document, is_legible=not detection.problem, is_ossia=is_ossia))
    return tuple(with_agreed_keys(systems))


def _is_closed(system: PrintedSystem) -> bool:
    return system.barlines[-1].belief > 0 and system.staves[0].right - system.barlines[-1].x < CLOSING_SPACES


def _ossias(systems: list[DetectedSystem]) -> list[bool]:
    """Which systems are much smaller than the nearest of full width, on both sides."""
    sizes = np.array([max(staff.curve.space for staff in system.staves) for system in systems])
    widths = sizes * [system.staves[0].right - system.staves[0].left for system in systems]
    full = np.flatnonzero(widths > FULL_WIDTH_SHARE * widths.max())
    nearest = [[*full[full < index][-1:], *full[full > index][:1]] for index in range(len(systems))]
    return [
        bool(others and size < OSSIA_SHARE * sizes[others].min()) for size, others in zip(sizes, nearest, strict=True)
    ]


def _read_system(system: DetectedSystem, page: int, number: int, sheet: int) -> PrintedSystem:
    barlines = system.barlines()
    sure = [barline for barline in barlines if barline.belief >= 0.5 or barline.is_repeat]
    sure_x = np.array([barline.x for barline in sure])
    heads, columns_x = in_columns(_heads(system, sure_x))
    left, right = system.ends
    signs = system.signs(*CLEFS, Kind.KEY_SHARP, Kind.KEY_FLAT, Kind.METER)
    meters_x = signs["x"][(signs["kind"] == Kind.METER) & (signs["belief"] > 0.5)]
    clear_x = heads["x"][heads["belief"] > 0.5]
    clear_x = clear_x[np.abs(clear_x[:, None] - meters_x).min(axis=1, initial=np.inf) > FIGURE_SPACES]
    first_x = min(clear_x.min(initial=right), sure_x[sure_x > left + HEADER_SPACES].min(initial=right))
    opening = opening_signs(signs, left, first_x)
    music_x = float(opening["x"].max(initial=left))
    bounds = bar_bounds(sure, system.ends, music_x, clear_x, signs["x"])
    inside = (columns_x > max(bounds[0].x, music_x - 1)) & (columns_x < bounds[-1].x)
    heads = heads.compress(inside[heads["column"]])
    heads["column"] = (np.cumsum(inside) - 1)[heads["column"]]
    endings = ending_bars(system.signs(Kind.ENDING), bounds, music_x)
    for first in endings:
        if ends_x := [barline.x for barline in bounds[first + 1 :] if barline.repeat_end]:
            doubt_octave_line(heads, (heads["staff"] == 0) & (heads["x"] > bounds[first].x) & (heads["x"] < ends_x[0]))
    multi_rests = system.signs(Kind.MULTI_REST)
    staves = zip(system.staves, system.ladders, strict=True)
    return PrintedSystem(
        page,
        number,
        sheet,
        tuple(PrintedStaff(staff.curve, staff.left, staff.right, ladder, staff.marks) for staff, ladder in staves),
        heads,
        columns_x[inside],
        bounds,
        doubtful_barlines_x=tuple(barline.x for barline in barlines if barline not in sure),
        endings=endings,
        multi_rests_x=tuple(multi_rests["x"][multi_rests["belief"] > MULTI_REST_BELIEF].tolist()),
        music_x=music_x,
        opens_with_meter=Kind.METER in opening["kind"],
        cut_left=system.staves[0].cut_left,
        cut_right=system.staves[0].cut_right,
    )


def _heads(system: DetectedSystem, barlines_x: np.ndarray) -> np.ndarray:
    by_staff = []
    for index, (staff, clef) in enumerate(zip(system.staves, _usual_clefs(len(system.staves)), strict=True)):
        own = read_heads(staff, system.staff_x(index, barlines_x), clef)
        own["staff"], own["x"] = index, system.system_x(index, own["staff_x"])
        by_staff.append(own)
    return np.concatenate(by_staff, dtype=HEAD)


def _usual_clefs(staves: int) -> list[int]:
    return {1: [TREBLE], 4: [TREBLE, TREBLE, ALTO, BASS]}.get(staves, [TREBLE] * (staves - 1) + [BASS])
