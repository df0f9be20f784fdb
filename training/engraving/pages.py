"""A flat page of music with its labels, and how it is kept between the stages of training."""

from dataclasses import dataclass, field
from pathlib import Path

import cv2
import numpy as np

from scoregaze.vision.vocabulary import TRAITS, Kind

PAGE_SPACE_PX = 12.0
MIDDLE_POINTS = 16
UNKNOWN = -1

# A mark that is not `sure` is neither taught nor held against the network.
MARK = np.dtype(
    [("staff", "i2"), ("x", "f4"), ("step", "i1"), ("kind", "i1"), ("sure", "?"), *((name, "i1") for name in TRAITS)]
)


def mark(staff: int, x_px: float, step: float, kind: Kind, sure: bool = True, **traits: int) -> tuple[float, ...]:
    return (staff, x_px, round(step), kind, sure, *(traits.get(name, UNKNOWN) for name in TRAITS))


def digits(number: int | None) -> dict[str, int]:
    """The traits that spell a number."""
    return {} if number is None else {"hundreds": number // 100 % 10, "tens": number // 10 % 10, "units": number % 10}


@dataclass
class LabelledPage:
    pixels: np.ndarray  # grey, near PAGE_SPACE_PX a space
    middles: np.ndarray  # (staves, MIDDLE_POINTS, 2): each staff's middle line, top staff first
    spaces_px: np.ndarray  # (staves,)
    marks: np.ndarray  # of MARK
    complete: np.ndarray = field(default_factory=lambda: np.ones(len(Kind), bool))  # the kinds with no mark left out

    def save(self, stem: Path) -> None:
        """The labels come last and whole, so that a training under way may take up the page."""
        cv2.imwrite(f"{stem}.png", self.pixels)
        with Path(f"{stem}.part").open("wb") as file:
            np.savez_compressed(file, **{name: array for name, array in vars(self).items() if name != "pixels"})
        Path(file.name).rename(f"{stem}.npz")

    @classmethod
    def load(cls, labels: Path) -> LabelledPage:
        with np.load(labels) as arrays:
            return cls(np.asarray(cv2.imread(str(labels.with_suffix(".png")), cv2.IMREAD_GRAYSCALE)), **arrays)

    def y_px(self, staff: int, x_px: np.ndarray, step: np.ndarray) -> np.ndarray:
        return np.interp(x_px, *self.middles[staff].T) - step * self.spaces_px[staff] / 2
