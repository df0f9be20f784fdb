"""Examples for the numbers network: bar numbers and metronome marks, printed above staves and cut out of strips."""

import numpy as np

from scoregaze.vision.numbers import cut_number
from scoregaze.vision.vocabulary import DIGITS, TOP_STEP, Kind
from training.camera import ageing
from training.engraving import lettering
from training.engraving.pages import LabelledPage, mark
from training.networks.strips import CELL_PATCH_PX, COLUMNS, StripExamples

APART_COLUMNS = 13
METRONOME_SHARE = 0.08
ASTRAY = (0.35, 0.6)  # how far the marks network is off, in spaces along and in steps up


class NumberExamples(StripExamples):
    """Draws (crop, digits). One strip gives several."""

    far_share = 0

    def __init__(self, rng: np.random.Generator) -> None:
        super().__init__(rng)
        self._ready: list[tuple[np.ndarray, ...]] = []
        self._printed: list[tuple[Kind, float, float, list[int]]] = []

    def draw(self, page: LabelledPage, facing: LabelledPage) -> tuple[np.ndarray, ...]:
        while not self._ready:
            (strip,), *_ = super().draw(page, facing)
            for kind, column, step, digits in self._printed:
                along, up = self.rng.normal(0, ASTRAY)
                self._ready.append(
                    (cut_number(strip, kind, (column + 0.5) / 2 + along, step + up)[None], np.array(digits))
                )
        return self._ready.pop()

    def _off_the_paper(self, left: float, right: float) -> None:
        return None

    def _letter(self, patch: np.ndarray, marks: np.ndarray) -> list[tuple[float, ...]]:
        self._printed = []
        for side in (1, -1):
            column = self.rng.uniform(4, 8)
            while column < COLUMNS - 6:
                kind = Kind.METRONOME if self.rng.random() < METRONOME_SHARE else Kind.BAR_NUMBER
                stamp, step = lettering.stamp(self.rng, kind), side * self.rng.uniform(5.5, 13)
                corner_px = (np.array([column, TOP_STEP - step]) + 0.5) * CELL_PATCH_PX - stamp.anchor_px
                fits = column < COLUMNS - 14 or kind == Kind.BAR_NUMBER
                if fits and ageing.stamp(patch, stamp.ink, *corner_px, most_ink=0.05):
                    self._printed.append((kind, column, step, [stamp.traits[name] for name in DIGITS]))
                column += APART_COLUMNS + 6 * (kind == Kind.METRONOME)
        return [mark(0, column, step, kind) for kind, column, step, _ in self._printed]
