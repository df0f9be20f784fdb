"""A PDF to print: the pages flattened, with note names and bar numbers."""

import io
from pathlib import Path

import cv2
import numpy as np
import pypdfium2
from PIL import Image

from scoregaze.export.flatten import flatten
from scoregaze.export.job import Job, one_file
from scoregaze.export.overlay import draw_labels
from scoregaze.pictures import pdfium_lock

A4_PT = (595, 842)
MARGIN_PT = 18
ZOOM = 1.5  # for crisp lettering


@one_file
def write_printout(job: Job, path: Path) -> None:
    with pdfium_lock:
        document = pypdfium2.PdfDocument.new()
    for page, picture in zip(job.alignment.pages, job.pictures(), strict=True):
        for leaf in flatten(page) if not page.problem else []:
            canvas = cv2.cvtColor(
                cv2.resize(leaf.pixels(picture), None, fx=ZOOM, fy=ZOOM, interpolation=cv2.INTER_CUBIC),
                cv2.COLOR_GRAY2RGB,
            )
            draw_labels(canvas, leaf.page, ZOOM)
            Image.fromarray(canvas).save(jpeg := io.BytesIO(), "JPEG", quality=85)
            size_px = np.array(canvas.shape[1::-1])
            paper_pt = np.array(A4_PT[:: 1 if size_px[0] < 1.2 * size_px[1] else -1])
            width, height = size_px * np.min((paper_pt - 2 * MARGIN_PT) / size_px)
            with pdfium_lock:
                sheet, image = document.new_page(*paper_pt), pypdfium2.PdfImage.new(document)
                image.load_jpeg(io.BytesIO(jpeg.getvalue()), inline=True)
                image.set_matrix(
                    pypdfium2.PdfMatrix()
                    .scale(width, height)
                    .translate((paper_pt[0] - width) / 2, paper_pt[1] - MARGIN_PT - height)
                )
                sheet.insert_obj(image)
                sheet.gen_content()
                sheet.close()
    with pdfium_lock:
        document.save(path)
        document.close()
