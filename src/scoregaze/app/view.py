"""An alignment as the page shows it: pages in the order of play, each as photographed and as flattened."""

import io
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import PurePath
from typing import Any

import numpy as np
from PIL import Image

from scoregaze.drawing.flatten import FlatSheet, flatten
from scoregaze.io.pictures import Picture
from scoregaze.problems import PROBLEMS
from scoregaze.result import Alignment, Page

PHOTO_SIDE_PX = 2800
JPEG_QUALITY = 85

Address = Callable[["ShownPage", int | None], str]  # the URL of a page's image, or of one of its sheets'


@dataclass
class ShownPage:
    key: str  # stays the same while other pages come and go
    name: str
    page: Page
    picture: Picture
    is_to_send: bool = False  # to someone else, who is to see nothing but the paper with this music on it
    more: Sequence[dict[str, Any]] = ()  # fields for each system, from `staves`

    @cached_property
    def sheets(self) -> list[FlatSheet]:
        if self.is_to_send:  # a PDF too, since it may hold a photo of the desk
            return [one for one in flatten(self.page) if any(system.start is not None for system in one.page.systems)]
        return [] if self.page.unit == "pt" else flatten(self.page)

    def image(self, sheet: int | None, side_px: int = PHOTO_SIDE_PX) -> Image.Image:
        """One flattened sheet, or the picture as it was given."""
        if sheet is None:
            pixels: np.ndarray = self.picture.pixels(side_px / max(self.page.width, self.page.height), "RGB")
        else:
            pixels = self.sheets[sheet].pixels(self.picture)
        image = Image.fromarray(pixels)
        image.thumbnail((side_px, side_px), Image.Resampling.BILINEAR)
        return image

    def describe(self, address: Address) -> dict[str, Any]:
        def shown(page: Page, systems: list[int], sheet: int | None) -> dict[str, Any]:
            fields = page_dict(page)
            for system, index in zip(fields["systems"], systems, strict=True):
                system |= self.more[index] if self.more else {}
            return fields | {"indices": systems, "image": address(self, sheet)}

        return {
            "key": self.key,
            "name": self.name,
            "problem": self.page.problem and PROBLEMS[self.page.problem],
            "cause": self.page.problem,
            "photo": shown(self.page, list(range(len(self.page.systems))), None),
            "flat": [shown(sheet.page, sheet.systems, index) for index, sheet in enumerate(self.sheets)],
        }


def page_dict(page: Page) -> dict[str, Any]:
    return Alignment("", [page]).to_dict()["pages"][0]


def in_order_of_play(pages: list[ShownPage]) -> list[ShownPage]:
    return sorted(pages, key=lambda page: page.page.start)


def title_of(name: str) -> str:
    words = re.sub(r"_|(?<=\w)-(?=\w)", " ", PurePath(name).stem).strip()
    return words[:1].upper() + words[1:]


def jpeg(image: Image.Image) -> bytes:
    written = io.BytesIO()
    image.save(written, "JPEG", quality=JPEG_QUALITY)
    return written.getvalue()
