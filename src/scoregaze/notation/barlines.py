"""Which of a system's barlines bound its bars, and where its music starts."""

import itertools
from dataclasses import replace

import numpy as np

from scoregaze.vision.staves import HEADER_SPACES
from scoregaze.vision.systems import Barline
from scoregaze.vision.vocabulary import CLEFS

OPENING_SIGN_BELIEF = 0.4
LONGEST_OPENING_SPACES = 22
SIGN_GAP_SPACES = 4  # signs further apart than this have room for a rest between them
OPENING_BARLINE_SPACES, OPENING_REPEAT_SPACES = 3.5, 7  # one this near the opening signs closes no bar
NARROWEST_BAR_SPACES = 2.5
COURTESY_SPACES = 6.5  # after the last barline, no more than this is signs for the next system
BRACKET_BELIEF = 0.35
BRACKET_REACH_SPACES = 4


def opening_signs(signs: np.ndarray, left: float, first_x: float) -> np.ndarray:
    """The clefs, key signs and meters before the music. `first_x` is the first head's or barline's."""
    is_early = signs["x"] < min(first_x, left + LONGEST_OPENING_SPACES)
    signs = signs.compress(is_early & (signs["belief"] > OPENING_SIGN_BELIEF))
    # A clef that stands apart follows a rest.
    is_apart = (np.diff(signs["x"], prepend=left) > SIGN_GAP_SPACES) & (signs["x"] > left + HEADER_SPACES)
    return signs.compress(np.cumsum(is_apart & np.isin(signs["kind"], CLEFS)) == 0)


def bar_bounds(
    barlines: list[Barline], ends: tuple[float, float], music_x: float, heads_x: np.ndarray, signs_x: np.ndarray
) -> tuple[Barline, ...]:
    """The barlines that bound bars, with the system's own ends among them."""
    (left, right), barlines = ends, _without_sign_bars(barlines, heads_x, signs_x)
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
    is_closed = right - max(last.x, signs_x.max(initial=left)) < COURTESY_SPACES or last.double
    return tuple(bounds) if len(bounds) > 1 and last_head < last.x and is_closed else (*bounds, Barline(right, 0))


def _without_sign_bars(barlines: list[Barline], heads_x: np.ndarray, signs_x: np.ndarray) -> list[Barline]:
    """A new key or meter that fills the room between a barline and a repeat sign is no bar."""
    kept = barlines[:1]
    for before, barline in itertools.pairwise(barlines):
        if barline.repeat_start and not np.any((heads_x > before.x) & (heads_x < barline.x)):
            inside = signs_x[(signs_x > before.x) & (signs_x < barline.x)]
            if len(inside) and np.diff([before.x, *inside, barline.x]).max() < SIGN_GAP_SPACES:
                kept[-1] = replace(barline, repeat_end=before.repeat_end)
                continue
        kept.append(barline)
    return kept


def ending_bars(brackets: np.ndarray, bounds: tuple[Barline, ...], music_x: float) -> tuple[int, ...]:
    """The bars at whose start one of the brackets stands."""
    starts_x = [music_x, *(barline.x for barline in bounds[1:-1])]
    apart = np.abs(brackets["x"][brackets["belief"] > BRACKET_BELIEF, None] - starts_x)
    return tuple(sorted(set(apart.argmin(axis=1)[apart.min(axis=1) < BRACKET_REACH_SPACES].tolist())))
