"""Which staves make one system, where no line joins them."""

import pytest

from scoregaze.vision.arranging import arrange
from scoregaze.vision.vocabulary import Kind
from tests.detections import head, mark, page


@pytest.mark.parametrize(
    ("barlines_x", "sizes"), [((12, 34, 43, 70, 81, 110), [2]), ((20, 38, 56, 74, 92, 110), [1, 1])]
)
def test_bars_of_unlike_widths_line_up_only_in_one_system(barlines_x, sizes):
    frame = [mark(Kind.STAFF_START, 0), mark(Kind.G_CLEF, 2), *(mark(Kind.BARLINE, x) for x in barlines_x)]
    tune, harmony = ([*frame, *(head(x, 0) for x in range(6, 108, gap))] for gap in (4, 9))
    (systems,) = arrange(page([tune, harmony]).sheets[0].systems[0].staves)
    assert [len(system.staves) for system in systems] == sizes


def sizes_of(*staves, cut_left=False):
    detected = page(list(staves)).sheets[0].systems[0].staves
    for staff in detected:
        staff.cut_left = cut_left
    return [len(system.staves) for system in arrange(detected)[0]]


def test_a_treble_staff_over_a_bass_staff_with_the_same_barlines_needs_no_brace():
    frame = [mark(Kind.STAFF_START, 0), head(9, 0), *(mark(Kind.BARLINE, x) for x in (20, 40, 60, 80))]
    assert sizes_of([*frame, mark(Kind.G_CLEF, 2)], [*frame, mark(Kind.F_CLEF, 2)]) == [2]


def test_piano_lines_without_their_starts_stay_apart_though_their_barlines_line_up():
    right_hand, left_hand = (
        [head(9, 0), *(mark(Kind.BARLINE, x, **{joined: 1}) for x in range(20, 121, 20))]
        for joined in ("joined_down", "joined_up")
    )
    assert sizes_of(*[right_hand, left_hand] * 3, cut_left=True) == [2, 2, 2]
