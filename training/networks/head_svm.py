"""Trains the published method's head model on engraved pages, seen through the simulated camera.

usage: python -m training.networks.head_svm ENGRAVED_FOLDER
"""

import sys
import zlib
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
from sklearn.metrics import average_precision_score
from sklearn.svm import LinearSVC

from scoregaze.baselines import heads
from scoregaze.baselines.heads import STEPS, HeadModel
from scoregaze.baselines.ink import WORKING_GAP_PX
from scoregaze.baselines.staves import StraightStaff
from scoregaze.vision.vocabulary import Kind
from training.camera import lens
from training.engraving.pages import LabelledPage

STAVES = 420
VALIDATION_SHARE = 5  # one score in so many
PENALTIES = (0.01, 0.03, 0.1, 0.3)  # the SVM's C
MINING_ROUNDS = 2
NEGATIVES_PER_STAFF = 18  # in each round
HARD_MARGIN = -1.0
CAMERA_GAPS_PX = (5, 12)
REACH_GAPS = 10  # of the page, above and below the staff
SAME_HEAD_COLUMNS = 2


@dataclass(frozen=True)
class Example:
    """One photographed staff."""

    blocks: np.ndarray
    places: tuple[np.ndarray, np.ndarray]  # the rows and columns of its heads
    clear: np.ndarray  # (steps, columns): where no head is, of this staff or another

    def windows(self, places: tuple[np.ndarray, ...]) -> np.ndarray:
        return heads.descriptors(self.blocks, *places)


def photographed_staff(rng: np.random.Generator, page: LabelledPage) -> Example:
    index = int(rng.integers(len(page.middles)))
    (left_px, y_px), (right_px, _), space_px = *page.middles[index, [0, -1]], page.spaces_px[index]
    top_px = max(int(y_px - REACH_GAPS * space_px), 0)
    band = page.pixels[top_px : int(y_px + REACH_GAPS * space_px)]
    zoom, scale = rng.uniform(*CAMERA_GAPS_PX) / space_px, WORKING_GAP_PX / space_px
    seen = cv2.resize(band, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_AREA) / np.float32(255)
    light = lens.illuminate(rng, 1 - rng.uniform(0.5, 0.95) * (1 - seen), zoom * space_px)
    grey = lens.expose(rng, light, rng.uniform(0.5, 1.1), grain=0.5)
    grey = cv2.resize(grey, None, fx=scale / zoom, fy=scale / zoom, interpolation=cv2.INTER_CUBIC)
    # A straight model is never quite on the print.
    top_line_px = (y_px - top_px + 0.5) * scale - 0.5 + (rng.normal(0, 0.05) - 2) * WORKING_GAP_PX
    staff = StraightStaff(0, top_line_px, WORKING_GAP_PX, (left_px + 0.5) * scale - 0.5, right_px * scale)
    blocks = heads.hog_blocks(grey, staff)
    clear = np.ones((len(STEPS), blocks.shape[1] - (heads.WINDOW_BLOCKS - 1) * heads.COLUMNS_PER_CELL), bool)
    marks = page.marks[page.marks["kind"] == Kind.HEAD]
    ys_px = page.middles[marks["staff"], 0, 1] - marks["step"] * page.spaces_px[marks["staff"]] / 2
    rows = 2 * (y_px - ys_px) / space_px - STEPS[0]
    columns = np.rint((marks["x"] - left_px) / space_px * heads.COLUMNS_PER_GAP).astype(int)
    inside = (rows > -0.5) & (rows < len(STEPS) - 0.5) & (columns >= 0) & (columns < clear.shape[1])
    for row, column in zip(rows[inside], columns[inside], strict=True):
        near = np.abs(np.arange(len(STEPS)) - row) < 0.9
        clear[near, max(column - SAME_HEAD_COLUMNS, 0) : column + SAME_HEAD_COLUMNS + 1] = False
    own = inside & (marks["staff"] == index)
    return Example(blocks.astype(np.float16), (np.rint(rows[own]).astype(int), columns[own]), clear)


def negatives(rng: np.random.Generator, example: Example, model: HeadModel | None) -> np.ndarray:
    """Windows without a head: any at first, and then those that the model is fooled by."""
    hard = example.clear
    if model:
        hard = hard & (model.margins(example.blocks.astype(np.float32)) > HARD_MARGIN)
    return example.windows(tuple(rng.permutation(np.argwhere(hard))[:NEGATIVES_PER_STAFF].T))


def fit(positive: np.ndarray, negative: np.ndarray, penalty: float) -> HeadModel:
    labels = np.arange(len(positive) + len(negative)) < len(positive)
    svm = LinearSVC(C=penalty, dual=True, tol=0.05, random_state=0).fit(np.r_[positive, negative], labels)
    shape = (heads.WINDOW_BLOCKS, heads.WINDOW_BLOCKS, -1)
    return HeadModel(svm.coef_.reshape(shape).astype(np.float32), float(svm.intercept_[0]))


def average_precision(model: HeadModel, examples: list[Example]) -> float:
    """Of the true heads against every false peak."""
    true, false = [], []
    for example in examples:
        margins = model.margins(example.blocks.astype(np.float32))
        true += margins[example.places].tolist()
        false += margins[heads.peaks(margins) & example.clear].tolist()
    return float(average_precision_score([1] * len(true) + [0] * len(false), true + false))


def train(folder: Path, staves: int = STAVES) -> HeadModel:
    rng = np.random.default_rng(0)
    training: list[Example] = []
    validation: list[Example] = []
    for path in rng.choice(sorted(folder.glob("*.npz")), staves):
        is_held_out = zlib.crc32(path.stem.rpartition("-")[0].encode()) % VALIDATION_SHARE == 0
        (validation if is_held_out else training).append(photographed_staff(rng, LabelledPage.load(path)))
    positive = np.concatenate([example.windows(example.places) for example in training])
    negative = np.concatenate([negatives(rng, example, None) for example in training])
    for _ in range(MINING_ROUNDS):
        model = fit(positive, negative, PENALTIES[1])
        negative = np.concatenate([negative, *(negatives(rng, example, model) for example in training)])
    print(f"{len(positive)} heads and {len(negative)} other windows; {len(validation)} staves held out")
    scored = []
    for penalty in PENALTIES:
        model = fit(positive, negative, penalty)
        scored.append((average_precision(model, validation), model))
        print(f"C = {penalty}: average precision {scored[-1][0]:.3f}", flush=True)
    return max(scored, key=lambda pair: pair[0])[1]


if __name__ == "__main__":
    train(Path(sys.argv[1])).save(heads.WEIGHTS)
