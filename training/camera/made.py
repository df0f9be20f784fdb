"""Pictures of our own scores with exact truth, and how an alignment compares with it."""

from dataclasses import dataclass, replace

import cv2
import numpy as np

from scoregaze.result import Note, Page
from training.camera.scenes import photograph
from training.engraving.pages import LabelledPage
from training.engraving.verovio_pages import Engraving
from training.music.score import Head, Score
from training.music.score_mei import mei_of

STYLE: dict[str, object] = {
    "font": "Bravura",
    "pageWidth": 2000,
    "pageHeight": 2700,
    "header": "none",
    "spacingLinear": 0.2,
    "multiRestStyle": "block",
} | {f"pageMargin{side}": 100 for side in ("Left", "Right", "Top", "Bottom")}
HEAD_SPACES = 0.6
ONSET_SEC = 0.07


@dataclass(frozen=True)
class Sheet:
    pixels: np.ndarray  # grey
    space_px: float
    heads_px: dict[str, np.ndarray]  # by identifier
    outline_px: np.ndarray
    page: LabelledPage

    def photographed(self, seed: int, space_px: float = 9, blur_px: float = 0.8, turn_rad: float = 0.03) -> Sheet:
        """A simulated photo of the flat sheet, on a cluttered desk."""
        size_px = tuple(16 * round(side * space_px / self.space_px * 1.3 / 16) for side in self.pixels.shape[::-1])
        pixels, view = photograph(
            np.random.default_rng(seed), self.page, (size_px[0], size_px[1]), space_px, turn_rad, blur_px
        )
        places = view.to_picture(np.array(list(self.heads_px.values()))) + 0.5
        return replace(
            self,
            pixels=pixels,
            space_px=space_px,
            heads_px=dict(zip(self.heads_px, places, strict=True)),
            outline_px=view.to_picture(self.outline_px),
        )

    def pair(self, page: Page) -> dict[str, Note]:
        """The reported note on each printed head that has one."""
        notes = [note for system in page.systems for note in system.notes]
        places = np.array([(note.x, note.y) for note in notes]).reshape(-1, 2) * self.pixels.shape[1] / page.width
        paired = {}
        for identifier, place in self.heads_px.items() if notes else ():
            distances = np.linalg.norm(places - place, axis=1)
            if distances.min() < HEAD_SPACES * self.space_px:
                paired[identifier] = notes[distances.argmin()]
        return paired

    def overlap(self, outline: list[list[float]]) -> float:
        """Intersection over union of an outline with the paper's."""
        masks = [
            cv2.fillPoly(np.zeros_like(self.pixels), [np.rint(points).astype(np.int32)], 1)
            for points in (self.outline_px, np.array(outline))
        ]
        return float(np.sum(masks[0] & masks[1]) / np.sum(masks[0] | masks[1]))


def engrave(score: Score, **style: object) -> list[Sheet]:
    engraving = Engraving(mei_of(score), STYLE | style)
    sheets = []
    for number in range(1, engraving.page_count + 1):
        page, heads_px = engraving.page_with_heads(number)
        corners = np.array([(0, 0), (1, 0), (1, 1), (0, 1), (0, 0)]) * page.pixels.shape[::-1]
        outline_px = np.concatenate(
            [np.linspace(corners[side], corners[side + 1], 10, endpoint=False) for side in range(4)]
        )
        sheets.append(Sheet(page.pixels, float(page.spaces_px.max()), heads_px, outline_px, page))
    return sheets


def sounds_right(note: Note | None, head: Head) -> bool:
    """Whether a note has the head's pitch and all its soundings. A head that is never played has no note."""
    if note is None or not head.onsets_sec:
        return note is None and not head.onsets_sec
    starts = [start for start, _ in note.plays]
    return (
        note.pitch == head.pitch
        and len(starts) == len(head.onsets_sec)
        and np.allclose(starts, head.onsets_sec, rtol=0, atol=ONSET_SEC)
    )
