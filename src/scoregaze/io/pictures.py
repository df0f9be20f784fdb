"""Photos, scans and PDFs in; upright pixels out, decoded no finer than they are needed."""

import contextlib
import math
import os
import threading
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Literal

import cv2
import numpy as np
from PIL import Image, ImageFile

from scoregaze.errors import ScoregazeError
from scoregaze.io.inputs import FileLike, InputFile
from scoregaze.io.rasters import opened_raster, orientation

if TYPE_CHECKING:
    import pypdfium2

MAX_PIXELS = 500_000_000
MAX_PAGES = 2000
MAX_RENDERED_PIXELS = 40_000_000
# By EXIF orientation.
TURNS = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_270,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_90,
}
QUARTER_TURNED = (5, 6, 7, 8)
DECODED_BYTES = 1 << 24  # at a time: between blocks, the decoder waits for the interpreter

type Source = FileLike | np.ndarray
Mode = Literal["L", "RGB"]

pdfium_lock = threading.RLock()  # PDFium is not thread-safe


class Picture(ABC):
    """One photo or page. Its size is in `unit`, as a viewer shows it."""

    name: str
    unit: Literal["px", "pt"] = "px"
    width: float
    height: float
    path: Path | None = None  # of its file, unless it was given in memory
    is_plain = False  # a JPEG or PNG with no orientation to apply, which every program loads alike

    @property
    def finest_scale(self) -> float:
        """Pixels for each unit, beyond which there is no more to see."""
        return 1

    @abstractmethod
    def pixels(self, scale: float, mode: Mode = "L") -> np.ndarray:
        """The picture with at least `scale` pixels for each unit, or as many as it has."""


class _ArrayPicture(Picture):
    def __init__(self, array: np.ndarray, name: str) -> None:
        if array.dtype != np.uint8 or not array.size or array.ndim < 2 or array.shape[2:] not in ((), (3,), (4,)):
            raise ScoregazeError(
                f"{name}: expected uint8 of shape (height, width, 3), not {array.dtype} of shape {array.shape}"
            )
        self.name, self._array = name, array
        self.height, self.width = array.shape[:2]
        _check_size(name, self.width, self.height)

    def pixels(self, scale: float, mode: Mode = "L") -> np.ndarray:
        if self._array.shape[2:] == (3,) and mode == "L":
            return cv2.cvtColor(self._array, cv2.COLOR_RGB2GRAY)
        return np.asarray(_on_white(Image.fromarray(self._array), mode))


class _RasterPicture(Picture):
    def __init__(self, file: InputFile, frame: int, image: ImageFile.ImageFile) -> None:
        _check_size(file.label, *image.size)
        self.name, self.path, self._file, self._frame = file.name, file.path, file, frame
        self._orientation = orientation(image)
        self.width, self.height = image.size[::-1] if self._orientation in QUARTER_TURNED else image.size
        self.is_plain = image.format in ("JPEG", "PNG") and self._orientation not in TURNS

    def pixels(self, scale: float, mode: Mode = "L") -> np.ndarray:
        with opened_raster(self._file) as image:
            image.seek(self._frame)
            image.decodermaxblock = DECODED_BYTES
            image.draft(mode, (max(int(image.width * scale), 1), max(int(image.height * scale), 1)))
            stored = _on_white(image, mode)
            return np.asarray(stored.transpose(TURNS[self._orientation]) if self._orientation in TURNS else stored)


class _PdfPage(Picture):
    unit = "pt"

    def __init__(self, file: InputFile, index: int, size_pt: tuple[float, float]) -> None:
        self.name, self.path, self._file, self._index = file.name, file.path, file, index
        self.width, self.height = size_pt

    @property
    def finest_scale(self) -> float:
        return math.sqrt(MAX_RENDERED_PIXELS / (self.width * self.height))

    def pixels(self, scale: float, mode: Mode = "L") -> np.ndarray:
        # Opened anew for each page, since PDFium keeps every image of an open document.
        with _opened_pdf(self._file) as document:
            page = document[self._index]
            # Closed here, since a finaliser would call PDFium after the lock is given up.
            with contextlib.closing(page.render(min(scale, self.finest_scale), grayscale=mode == "L")) as bitmap:
                return np.array(bitmap.to_pil().convert(mode))


def open_documents(source: Source | Sequence[Source]) -> list[list[Picture]]:
    """The pages of each source, with their headers checked and nothing decoded."""
    sources: Sequence[Source] = (
        [source] if isinstance(source, str | bytes | os.PathLike | InputFile | np.ndarray) else source
    )
    if not sources:
        raise ScoregazeError("no picture was given")
    documents = [_open_document(one, f"picture {number}") for number, one in enumerate(sources, 1)]
    _check_count("the pictures together", sum(map(len, documents)))
    return documents


def _open_document(source: Source, name: str) -> list[Picture]:
    if isinstance(source, np.ndarray):
        return [_ArrayPicture(source, name)]
    file = InputFile.of(source, name)
    if file.is_reference:
        raise file.error(
            f"this is a {'MIDI file' if file.is_midi else 'score file'}, where a picture or PDF is expected"
        )
    if file.is_pdf:
        with _opened_pdf(file) as document:
            _check_count(file.label, len(document))
            return [_PdfPage(file, index, document.get_page_size(index)) for index in range(len(document))]
    with opened_raster(file) as image:
        # In other formats, further frames are previews, depth maps or animation.
        count = image.n_frames if image.format == "TIFF" else 1  # type: ignore[attr-defined]
        _check_count(file.label, count)
        pictures: list[Picture] = []
        for frame in range(count):
            image.seek(frame)
            pictures.append(_RasterPicture(file, frame, image))
        return pictures


def _check_size(label: str, width: float, height: float) -> None:
    if width * height > MAX_PIXELS:
        raise ScoregazeError(
            f"{label}: {width} x {height} pixels is over the limit of {MAX_PIXELS // 10**6} megapixels"
        )


def _check_count(label: str, pages: int) -> None:
    if pages > MAX_PAGES:
        raise ScoregazeError(f"{label}: {pages} pages is over the limit of {MAX_PAGES}")


@contextlib.contextmanager
def _opened_pdf(file: InputFile) -> Iterator[pypdfium2.PdfDocument]:
    import pypdfium2

    with pdfium_lock:
        try:
            with contextlib.closing(pypdfium2.PdfDocument(file.content)) as document:
                yield document
        except pypdfium2.PdfiumError as error:
            locked = error.err_code in (pypdfium2.raw.FPDF_ERR_PASSWORD, pypdfium2.raw.FPDF_ERR_SECURITY)
            raise file.error(
                "the PDF is encrypted; save a copy without its password" if locked else "the PDF is cut off or damaged"
            ) from error


def _on_white(image: Image.Image, mode: Mode) -> Image.Image:
    """Eight bits a channel, with white behind whatever is transparent."""
    image.load()  # in NumPy's hands, an error in decoding could be lost
    if image.mode.startswith(("I", "F")):
        deep = np.asarray(image, np.float32)
        image = Image.fromarray(cv2.convertScaleAbs(deep, alpha=255 / max(float(deep.max()), 1e-6)))
    elif image.has_transparency_data:
        image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA"))
    return image if image.mode == mode else image.convert(mode)
