"""Evens out light and contrast before a network looks. Training uses the same functions."""

import cv2
import numpy as np

from scoregaze.vision.vocabulary import CELL_PX

LOG_LEVELS = np.log(np.arange(256, dtype=np.float32) + 12)  # the offset keeps noise in the dark from growing
SURROUNDINGS_CELLS = (11, 11)
LEAST_VARIATION = 0.03
# In a strip, where a cell is half a space. Widths come first.
PAPER_CELLS = (5, 5)
DARKEST_INK_CELLS = (41, 25)
INK_BLUR_CELLS = (21, 9)
LEAST_INK_DEPTH = 0.2


def _cells(pixels: np.ndarray) -> np.ndarray:
    return cv2.resize(pixels, None, fx=1 / CELL_PX, fy=1 / CELL_PX, interpolation=cv2.INTER_AREA)


def _spread(cells: np.ndarray, like: np.ndarray) -> np.ndarray:
    return cv2.resize(cells, like.shape[::-1], interpolation=cv2.INTER_LINEAR)


def _greatest(cells: np.ndarray, within: tuple[int, int]) -> np.ndarray:
    return cv2.dilate(cells, cv2.getStructuringElement(cv2.MORPH_RECT, within))


def local_contrast(grey: np.ndarray) -> np.ndarray:
    """Each pixel against its surroundings, in units of their variation. Sides are multiples of CELL_PX."""
    logs = cv2.LUT(grey, LOG_LEVELS)
    detail = logs - _spread(cv2.blur(_cells(logs), SURROUNDINGS_CELLS), grey)
    variation = np.sqrt(cv2.blur(_cells(detail * detail), SURROUNDINGS_CELLS) + LEAST_VARIATION**2)
    return detail * _spread(1 / variation, grey)


def ink(strip: np.ndarray) -> np.ndarray:
    """A grey strip with its paper near 0 and its darkest ink near 1. Sides are multiples of CELL_PX."""
    cells = _cells(strip).astype(np.float32)
    paper = cv2.blur(_greatest(cells, PAPER_CELLS), PAPER_CELLS) + 1
    depth = cv2.blur(_greatest(1 - cells / paper, DARKEST_INK_CELLS), INK_BLUR_CELLS)
    gain = 1 / np.maximum(depth, LEAST_INK_DEPTH)
    return _spread(gain, strip) - strip * _spread(gain / paper, strip)
