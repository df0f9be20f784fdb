"""Evens out light and contrast before a network looks. Training uses the same functions."""

import cv2
import numpy as np

from scoregaze.vision.vocabulary import CELL_PX


def _cells(pixels: np.ndarray) -> np.ndarray:
    return cv2.resize(pixels, None, fx=1 / CELL_PX, fy=1 / CELL_PX, interpolation=cv2.INTER_AREA)


def _spread(cells: np.ndarray, like: np.ndarray) -> np.ndarray:
    return cv2.resize(cells, like.shape[::-1], interpolation=cv2.INTER_LINEAR)


def local_contrast(grey: np.ndarray) -> np.ndarray:
    """Each pixel against its surroundings, in units of their variation. Sides are multiples of CELL_PX."""
    logs = cv2.LUT(grey, np.log(np.arange(256, dtype=np.float32) + 12))
    detail = logs - _spread(cv2.blur(_cells(logs), (11, 11)), grey)
    variation = np.sqrt(cv2.blur(_cells(detail * detail), (11, 11)) + 0.03**2)
    return detail * _spread(1 / variation, grey)


def ink(strip: np.ndarray) -> np.ndarray:
    """A grey strip with its paper near 0 and its darkest ink near 1. Sides are multiples of CELL_PX."""
    cells = _cells(strip).astype(np.float32)
    paper = cv2.blur(cv2.dilate(cells, np.ones((5, 5), np.uint8)), (5, 5)) + 1
    depth = cv2.blur(cv2.dilate(1 - cells / paper, np.ones((25, 41), np.uint8)), (21, 9))
    gain = 1 / np.maximum(depth, 0.2)
    return _spread(gain, strip) - strip * _spread(gain / paper, strip)
