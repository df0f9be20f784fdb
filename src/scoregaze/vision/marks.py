"""From the marks network's answers for a strip to a list of symbols."""

import numpy as np

from scoregaze.vision.networks import sigmoid
from scoregaze.vision.vocabulary import STRIP_ROWS, TOP_STEP, TRAIT_CHANNELS, TRAITS, Kind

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


def find_marks(answers: np.ndarray) -> np.ndarray:
    """The peaks of answers (channels, rows, columns), as MARK from left to right. Each gathers the cells around it."""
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
    _add_traits(marks, answers[:, rows, columns])
    return marks.take(np.argsort(marks["x"], kind="stable"))


def _add_traits(marks: np.ndarray, logits: np.ndarray) -> None:
    odds = np.exp(logits.clip(-SUREST_LOGIT, SUREST_LOGIT))
    chances = odds / (1 + odds)
    for name, channels in TRAIT_CHANNELS.items():
        if TRAITS[name] == 2:
            marks[name] = chances[channels.start]
        else:
            classes = marks[name].T
            classes[0] = 1 / (1 + odds[channels].sum(axis=0))
            classes[1:] = classes[0] * odds[channels]
