"""A PDF to print: the pages flattened, with note names and bar numbers."""

import io
from pathlib import Path

import cv2
import numpy as np
import pypdfium2
from PIL import Image

from scoregaze.drawing.flatten import FlatSheet, flatten
from scoregaze.drawing.overlay import draw_labels
from scoregaze.export.job import Job, one_file
from scoregaze.io.pictures import Picture, pdfium_lock

A4_PT = (595, 842)
MARGIN_PT = 18
LANDSCAPE_ASPECT = 1.2
ZOOM = 1.5  # for crisp lettering
JPEG_QUALITY = 85


@one_file
def write_printout(job: Job, path: Path) -> None:
    with pdfium_lock:
        document = pypdfium2.PdfDocument.new()
    try:
        for page, picture in job.pages():
            for sheet in flatten(page) if not page.problem else []:
                jpeg = _labelled_jpeg(sheet, picture)
                with pdfium_lock:
                    _add_sheet(document, jpeg, np.array([sheet.page.width, sheet.page.height]))
        with pdfium_lock:
            document.save(path)
    finally:
        with pdfium_lock:
            document.close()


def _labelled_jpeg(sheet: FlatSheet, picture: Picture) -> bytes:
    grey = cv2.resize(sheet.pixels(picture), None, fx=ZOOM, fy=ZOOM, interpolation=cv2.INTER_CUBIC)
    draw_labels(canvas := cv2.cvtColor(grey, cv2.COLOR_GRAY2RGB), sheet.page, ZOOM)
    Image.fromarray(canvas).save(jpeg := io.BytesIO(), "JPEG", quality=JPEG_QUALITY)
    return jpeg.getvalue()


def _add_sheet(document: pypdfium2.PdfDocument, jpeg: bytes, size: np.ndarray) -> None:
    paper_pt = np.array(A4_PT if size[0] < LANDSCAPE_ASPECT * size[1] else A4_PT[::-1])
    width_pt, height_pt = size * np.min((paper_pt - 2 * MARGIN_PT) / size)
    corner_pt = ((paper_pt[0] - width_pt) / 2, paper_pt[1] - MARGIN_PT - height_pt)
    sheet, image = document.new_page(*paper_pt), pypdfium2.PdfImage.new(document)
    image.load_jpeg(io.BytesIO(jpeg), inline=True)
    image.set_matrix(pypdfium2.PdfMatrix().scale(width_pt, height_pt).translate(*corner_pt))
    sheet.insert_obj(image)
    sheet.gen_content()
    sheet.close()
