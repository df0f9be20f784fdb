"""Runs the networks of vision."""

from typing import Literal

import numpy as np

from scoregaze.networks import session
from scoregaze.vision.vocabulary import DIGITS, TRAIT_LOGITS, Field

OUTPUTS = {"staves": len(Field), "marks": TRAIT_LOGITS, "numbers": 10 * len(DIGITS)}


def load() -> None:
    """Otherwise each is loaded when it is first run."""
    for name, outputs in OUTPUTS.items():
        session(name, outputs)


def run(name: Literal["staves", "marks", "numbers"], pixels: np.ndarray) -> list[np.ndarray]:
    """From (height, width) to (channels, rows, columns), and for marks the traits of some cells."""
    answers, *others = session(name, OUTPUTS[name]).run(None, {"pixels": pixels[None, None]})
    return [answers[0], *others]


def sigmoid(logits: np.ndarray) -> np.ndarray:
    return 0.5 + 0.5 * np.tanh(logits / 2)
