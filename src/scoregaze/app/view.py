"""An alignment as the page shows it: pages in the order of play, each as photographed and as flattened."""

import io
import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from PIL import Image

from scoregaze.drawing.flatten import FlatSheet, flatten
from scoregaze.io.pictures import Picture
from scoregaze.problems import PROBLEMS
from scoregaze.result import Alignment, Page

PHOTO_SIDE_PX = 2800
JPEG_QUALITY = 85


@dataclass
class ShownPage:
    key: str  # stays the same while other pages come and go
    name: str
    page: Page
    picture: Picture

    @cached_property
    def leaves(self) -> list[FlatSheet]:
        return [] if self.page.unit == "pt" else flatten(self.page)  # a PDF is flat already

    @property
    def start(self) -> float:
        return min((system.start for system in self.page.systems if system.start is not None), default=math.inf)

    def image(self, leaf: int | None, side_px: int = PHOTO_SIDE_PX) -> Image.Image:
        """One flattened leaf, or the picture as it was given."""
        if leaf is None:
            pixels: np.ndarray = self.picture.pixels(side_px / max(self.page.width, self.page.height), "RGB")
        else:
            pixels = self.leaves[leaf].pixels(self.picture)
        image = Image.fromarray(pixels)
        image.thumbnail((side_px, side_px), Image.Resampling.BILINEAR)
        return image

    def describe(self, address: Callable[["ShownPage", int | None], str]) -> dict[str, Any]:
        """`address` gives the URL of an image."""

        def sheet(page: Page, systems: list[int], leaf: int | None) -> dict[str, Any]:
            return page_dict(page) | {"indices": systems, "image": address(self, leaf)}

        return {
            "key": self.key,
            "name": self.name,
            "problem": self.page.problem and PROBLEMS[self.page.problem],
            "photo": sheet(self.page, list(range(len(self.page.systems))), None),
            "flat": [sheet(leaf.page, leaf.systems, index) for index, leaf in enumerate(self.leaves)],
        }


def page_dict(page: Page) -> dict[str, Any]:
    return Alignment("", [page]).to_dict()["pages"][0]


def in_order_of_play(pages: list[ShownPage]) -> list[ShownPage]:
    return sorted(pages, key=lambda page: page.start)


def jpeg(image: Image.Image) -> bytes:
    written = io.BytesIO()
    image.save(written, "JPEG", quality=JPEG_QUALITY)
    return written.getvalue()
