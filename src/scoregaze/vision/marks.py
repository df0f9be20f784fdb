"""From the marks network's answers for a strip to a list of symbols."""

import numpy as np

from scoregaze.vision.networks import sigmoid
from scoregaze.vision.vocabulary import STRIP_ROWS, TOP_STEP, TRAIT_CHANNELS, TRAIT_LOGITS, TRAITS, Kind

FAINTEST_LOGIT = -4.2  # a head this faint counts only where the MIDI file has a note for it
LEAST_SIGN_BELIEF = 0.15
SUREST_LOGIT = 20

# `beside` is the belief that the symbol is a step lower, or higher. A trait holds its classes' probabilities.
MARK = np.dtype(
    [("kind", "i1"), ("x", "f4"), ("step", "i2"), ("belief", "f4"), ("beside", "f4", 2)]
    + [(name, "f4") if classes == 2 else (name, "f4", classes) for name, classes in TRAITS.items()],
    align=True,
)
_AROUND = np.arange(-1, 2)
# For each number in a mark's traits, which trait it is of and which logit it takes. The logit past the last is 0.
_TRAIT_OF, _LOGIT_OF = np.transpose(
    [
        (trait, logit)
        for trait, own in enumerate(TRAIT_CHANNELS.values())
        for logit in [*[TRAIT_LOGITS] * (own.stop - own.start > 1), *range(own.start, own.stop)]
    ]
)
_TRAITS_IN_A_ROW = np.dtype([("place", "V", MARK.itemsize - 4 * len(_TRAIT_OF)), ("traits", "f4", len(_TRAIT_OF))])


def find_marks(answers: np.ndarray, described: np.ndarray, trait_logits: np.ndarray) -> np.ndarray:
    """The peaks of answers (kinds, rows, columns), as MARK from left to right. Each gathers the cells around it.

    `trait_logits` has a row for each of the `described` cells, which are those over FAINTEST_LOGIT.
    """
    width = answers.shape[2]
    logits = answers[: len(Kind)].ravel()
    cells = np.flatnonzero(logits > FAINTEST_LOGIT)
    near = logits.take(cells + (width * _AROUND[:, None] + _AROUND).reshape(-1, 1), mode="clip").reshape(3, 3, -1)
    kinds, rows, columns = np.unravel_index(cells, (len(Kind), STRIP_ROWS, width))
    near[0, :, rows == 0] = near[2, :, rows == STRIP_ROWS - 1] = -SUREST_LOGIT
    near[:, 0, columns == 0] = near[:, 2, columns == width - 1] = -SUREST_LOGIT
    beliefs = sigmoid(near)
    is_peak = near.reshape(3 * 3, -1).argmax(axis=0) == 4
    chosen = np.flatnonzero(is_peak & ((kinds == Kind.HEAD) | (beliefs.sum(axis=(0, 1)) > LEAST_SIGN_BELIEF)))
    beliefs, rows, columns = beliefs[..., chosen], rows[chosen], columns[chosen]
    by_row = beliefs.sum(axis=1)
    total = by_row.sum(axis=0)
    marks = np.zeros(len(chosen), MARK)
    marks["kind"], marks["step"] = kinds[chosen], TOP_STEP - rows
    marks["x"] = (columns + _AROUND @ beliefs[1] / by_row[1] + 0.5) / 2
    marks["belief"], marks["beside"] = np.minimum(total, 1), (by_row[::-2] / total).T
    logits = trait_logits.take(np.searchsorted(described, rows * width + columns), axis=0)
    marks.view(_TRAITS_IN_A_ROW)["traits"] = _probabilities(logits)
    return marks.take(np.argsort(marks["x"], kind="stable"))


def _probabilities(logits: np.ndarray) -> np.ndarray:
    odds = np.ones((len(logits), TRAIT_LOGITS + 1), np.float32)
    np.exp(logits.clip(-SUREST_LOGIT, SUREST_LOGIT), out=odds[:, :-1])
    totals = 1 + np.add.reduceat(odds[:, :-1], [own.start for own in TRAIT_CHANNELS.values()], axis=1)
    return odds.take(_LOGIT_OF, axis=1) / totals.take(_TRAIT_OF, axis=1)
