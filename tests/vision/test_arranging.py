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
