"""Made-up pieces with repeats, endings and da capo, each with the order in which its bars are played."""

from collections.abc import Callable, Sequence

import numpy as np

from training.music.compose import PIANO, random_bars
from training.music.score import Bar, Part, Score

# A form marks up 24 bars, and returns their order with its jumps taken and without.
Form = Callable[[list[Bar]], tuple[list[int], list[int]]]
BARS = 24


def _spans(*spans: tuple[int, int]) -> list[int]:
    return [bar for first, stop in spans for bar in range(first, stop)]


def two_repeats(bars: list[Bar]) -> tuple[list[int], list[int]]:
    bars[9].right, bars[10].left, bars[23].right = "rptend", "rptstart", "rptend"
    return _spans((0, 10), (0, 24), (10, 24)), _spans((0, 24))


def inner_repeat(bars: list[Bar]) -> tuple[list[int], list[int]]:
    bars[5].left, bars[12].right = "rptstart", "rptend"
    return _spans((0, 13), (5, 24)), _spans((0, 24))


def endings(bars: list[Bar]) -> tuple[list[int], list[int]]:
    bars[7].ending, bars[7].right, bars[8].ending = 1, "rptend", 2
    bars[9].left, bars[20].ending, bars[21].ending, bars[21].right = "rptstart", 1, 1, "rptend"
    bars[22].ending = bars[23].ending = 2
    return _spans((0, 8), (0, 7), (8, 22), (9, 20), (22, 24)), _spans((0, 7), (8, 20), (22, 24))


def da_capo(bars: list[Bar]) -> tuple[list[int], list[int]]:
    bars[10].words, bars[10].right, bars[23].words, bars[23].right = "Fine", "end", "D.C. al Fine", "dbl"
    return _spans((0, 24), (0, 11)), _spans((0, 24))


def minuet_and_trio(bars: list[Bar]) -> tuple[list[int], list[int]]:
    for first, last in ((0, 5), (6, 11), (12, 17), (18, 23)):
        bars[first].left, bars[last].right = "rptstart" * bool(first), "rptend"
    bars[11].words, bars[23].words = "Fine", "D.C."
    return _spans((0, 6), (0, 12), (6, 18), (12, 24), (18, 24), (0, 12)), _spans((0, 24))


def dal_segno_al_coda(bars: list[Bar]) -> tuple[list[int], list[int]]:
    bars[3].words, bars[10].words, bars[18].words, bars[19].words = "Segno", "To Coda", "D.S. al Coda", "Coda"
    bars[18].right = "dbl"
    return _spans((0, 19), (3, 11), (19, 24)), _spans((0, 24))


FORMS: tuple[Form, ...] = (two_repeats, inner_repeat, endings, da_capo, minuet_and_trio, dal_segno_al_coda)


def in_form(form: Form, seed: int, played: bool, parts: Sequence[Part] = PIANO) -> tuple[Score, list[int]]:
    bars = random_bars(np.random.default_rng(seed), parts, BARS, beats=3)
    bars[-1].right = "end"
    with_jumps, straight = form(bars)
    return Score(parts, bars, (3, 4)), with_jumps if played else straight
