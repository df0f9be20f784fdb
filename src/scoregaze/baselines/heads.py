"""Section 3.3, the unary term: a linear SVM on histograms of oriented gradients, at every place on a staff."""

import functools
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from scoregaze.baselines.staves import StraightStaff

WEIGHTS = Path(__file__).with_name("head_svm.npz")
WEIGHTS_FORMAT = 1

STEPS = np.arange(-13, 14)  # up to four ledger lines and the space beyond them
CELL_PX = 4  # one step
COLUMNS_PER_CELL = 2
COLUMNS_PER_GAP = 2 * COLUMNS_PER_CELL
DIRECTIONS = 12  # signed, since a head is dark on light
WINDOW_BLOCKS = 5  # a side, of 2 x 2 cells each: the window is three gaps square
MARGIN_CELLS = (WINDOW_BLOCKS + 1) // 2
FLAT_GRADIENT = 0.5  # keeps the grain of blank paper from being normalised into edges
CLIPPED_SHARE = 0.3
OVERLAP_SHAPE = (3, 2 * COLUMNS_PER_GAP - 1)  # the steps and columns in which another head would overlap one


@dataclass(frozen=True)
class HeadModel:
    weights: np.ndarray  # (WINDOW_BLOCKS, WINDOW_BLOCKS, 4 * DIRECTIONS)
    bias: float

    def save(self, path: Path) -> None:
        np.savez(path, format=WEIGHTS_FORMAT, weights=self.weights.astype(np.float32), bias=self.bias)

    def margins(self, blocks: np.ndarray) -> np.ndarray:
        """(steps, columns): the SVM's decision value for a head centred at each place."""
        return sum(
            (part @ self.weights[at] for at, part in _window_parts(blocks).items()), np.array(self.bias, np.float32)
        )


@functools.cache
def shipped_model() -> HeadModel:
    with np.load(WEIGHTS) as arrays:
        return HeadModel(arrays["weights"], float(arrays["bias"]))


def column_x_px(staff: StraightStaff, columns: np.ndarray) -> np.ndarray:
    return staff.left_px + columns * _column_px(staff)


def _column_px(staff: StraightStaff) -> float:
    return staff.gap_px / COLUMNS_PER_GAP / (1 + staff.slope**2)


def hog_blocks(grey: np.ndarray, staff: StraightStaff) -> np.ndarray:
    """The normalised blocks of the staff turned level, a step apart upward and a column apart along it."""
    stride_px, margin_px = CELL_PX // COLUMNS_PER_CELL, MARGIN_CELLS * CELL_PX
    columns = int((staff.right_px - staff.left_px) / _column_px(staff))
    across = (np.arange(-margin_px, columns * stride_px + margin_px) + 0.5) / stride_px
    up = STEPS[0] + (np.arange(-margin_px, (len(STEPS) - 1) * CELL_PX + margin_px) + 0.5) / CELL_PX
    places = staff.point(column_x_px(staff, across), up[:, None]).astype(np.float32)
    strip = cv2.remap(grey, places[..., 0], places[..., 1], cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
    light = strip / np.float32(strip.mean() + 1)
    strength, angle = cv2.cartToPolar(cv2.Sobel(light, -1, 1, 0, ksize=1), cv2.Sobel(light, -1, 0, 1, ksize=1))
    # Each gradient is shared between the two nearest directions.
    share, lower = np.modf(angle * (DIRECTIONS / 2 / np.pi))
    votes = np.zeros((*strip.shape, DIRECTIONS), np.float32)
    for turn, part in enumerate((1 - share, share)):
        np.put_along_axis(votes, (lower.astype(int)[..., None] + turn) % DIRECTIONS, (strength * part)[..., None], 2)
    rows = sum((votes[row::CELL_PX] for row in range(1, CELL_PX)), votes[::CELL_PX])
    halves = rows[:, ::2] + rows[:, 1::2]
    cells = halves[:, :-1] + halves[:, 1:]
    pairs = np.concatenate([cells[:, :-COLUMNS_PER_CELL], cells[:, COLUMNS_PER_CELL:]], axis=2)
    blocks = np.concatenate([pairs[:-1], pairs[1:]], axis=2)
    blocks /= np.sqrt(np.einsum("ijk,ijk->ij", blocks, blocks) + FLAT_GRADIENT**2)[..., None]
    return np.minimum(blocks, CLIPPED_SHARE)


def _window_parts(blocks: np.ndarray) -> dict[tuple[int, int], np.ndarray]:
    """For each block of the window, that block of every window."""
    columns = blocks.shape[1] - (WINDOW_BLOCKS - 1) * COLUMNS_PER_CELL
    return {
        (row, column): blocks[row : row + len(STEPS), column * COLUMNS_PER_CELL :][:, :columns]
        for row, column in np.ndindex(WINDOW_BLOCKS, WINDOW_BLOCKS)
    }


def descriptors(blocks: np.ndarray, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
    """The windows at some places, each laid out like the flattened weights."""
    return np.concatenate([part[rows, columns] for part in _window_parts(blocks).values()], axis=1)


def peaks(margins: np.ndarray) -> np.ndarray:
    """Places that no overlapping place beats."""
    return margins >= cv2.dilate(margins, np.ones(OVERLAP_SHAPE, np.uint8))
