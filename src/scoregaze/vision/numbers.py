"""Reads the small figures of bar numbers and metronome marks, with a network of their own."""

import cv2
import numpy as np

from scoregaze.vision import networks
from scoregaze.vision.vocabulary import CELL_PX, DIGITS, NUMBER_CROP_PX, STRIP_SPACE_PX, TOP_STEP, Kind

FIGURES_RIGHT_SPACES = {Kind.BAR_NUMBER: 0.0, Kind.METRONOME: 2.5}  # from the mark to the middle of its crop
LEAST_BELIEF = 0.3


def cut_number(inked: np.ndarray, kind: Kind, x: float, step: float) -> np.ndarray:
    centre_px = (x + FIGURES_RIGHT_SPACES[kind]) * STRIP_SPACE_PX, (TOP_STEP - step + 0.5) * CELL_PX
    return cv2.getRectSubPix(inked, NUMBER_CROP_PX, centre_px)


def read_numbers(marks: np.ndarray, inked: np.ndarray) -> None:
    """Replaces the digits of a strip's marks. A number that is hard to read is believed less."""
    is_lettered = (marks["kind"] == Kind.BAR_NUMBER) | (marks["kind"] == Kind.METRONOME)
    for index in np.flatnonzero(is_lettered & (marks["belief"] > LEAST_BELIEF)):
        mark = marks[index]
        (logits,) = networks.run(
            "numbers", cut_number(inked, Kind(mark["kind"]), float(mark["x"]), float(mark["step"]))
        )
        for name, own in zip(DIGITS, logits.reshape(len(DIGITS), -1), strict=True):
            mark[name] = (odds := np.exp(own - own.max())) / odds.sum()
            mark["belief"] *= mark[name].max()
