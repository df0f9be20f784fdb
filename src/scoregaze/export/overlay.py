"""Draws a page of an alignment over its picture."""

import functools
import io
import itertools
from pathlib import Path

import cv2
import numpy as np
from PIL import Image, ImageDraw, ImageFont

from scoregaze.export.job import Job
from scoregaze.pictures import Picture
from scoregaze.result import Note, Page, Point, System

SPACE_PX = 17  # at which note names can be read
HEAD_ASPECT, WHOLE_HEAD_ASPECT = 1.25, 1.7
LONG_SIDE_PX = (1200, 4500)

Colour = tuple[int, int, int]
OUTLINE, BAR, UNMATCHED = (250, 180, 20), (20, 130, 90), (130, 130, 130)
STAFF_COLOURS = ((210, 30, 70), (20, 90, 210))


def write_overlays(job: Job, path: Path) -> list[Path]:
    """One picture for each page that matched. With several pages, the page's number goes before the ending."""
    pages = [
        (number, page, picture)
        for number, (page, picture) in enumerate(zip(job.alignment.pages, job.pictures(), strict=True), 1)
        if not page.problem
    ]
    paths = (
        [path.with_stem(f"{path.stem}-{number}") for number, _, _ in pages] if len(job.alignment.pages) > 1 else [path]
    )
    with job.outputs.writing(*paths) as scratches:
        for scratch, (_, page, picture) in zip(scratches, pages, strict=True):
            Image.fromarray(overlay(page, picture)).save(scratch, quality=90, compress_level=2)
    return paths


def staff_space(system: System) -> float:
    lines = np.array(system.staves[-1].lines)
    return float(np.linalg.norm(lines[4] - lines[0], axis=1).mean() / 4)


def head_box(note: Note) -> tuple[float, float, float, float]:
    """Left, top, right, bottom."""
    half_width = note.size * (WHOLE_HEAD_ASPECT if note.value == "whole" else HEAD_ASPECT) / 2
    return note.x - half_width, note.y - note.size / 2, note.x + half_width, note.y + note.size / 2


def notebook_picture(pages: list[Page], pictures: list[Picture]) -> bytes:
    """The overlay of the first page that matched, as a JPEG."""
    page, picture = min(zip(pages, pictures, strict=True), key=lambda pair: bool(pair[0].problem))
    Image.fromarray(overlay(page, picture)).save(jpeg := io.BytesIO(), "JPEG", quality=80)
    return jpeg.getvalue()


def overlay(page: Page, picture: Picture) -> np.ndarray:
    """The picture in RGB, at a size that suits the labels, with the page drawn over it."""
    long_side = max(page.width, page.height)
    space = np.median([staff_space(system) for system in page.systems]) if page.systems else np.inf
    scale = float(np.clip(SPACE_PX / space * long_side, *LONG_SIDE_PX) / long_side)
    pixels = picture.pixels(scale, "RGB")
    size_px = (max(round(page.width * scale), 1), max(round(page.height * scale), 1))
    canvas = cv2.resize(
        pixels, size_px, interpolation=cv2.INTER_AREA if pixels.shape[1] > size_px[0] else cv2.INTER_CUBIC
    )
    draw_page(canvas, page, scale)
    return canvas


def draw_page(canvas: np.ndarray, page: Page, scale: float = 1) -> None:
    """Draws in place on an RGB array that has `scale` pixels for each unit of the page."""
    _lines(canvas, page.outlines, scale, OUTLINE, 3, closed=True)
    for system in page.systems:
        space_px = staff_space(system) * scale
        for index, staff in enumerate(system.staves):
            _lines(canvas, staff.lines[::4], scale, UNMATCHED if system.start is None else STAFF_COLOURS[index % 2], 1)
        _lines(canvas, [measure.outline for measure in system.measures], scale, BAR, 1, closed=True)
        for head in system.unmatched:
            _ring(canvas, head.x * scale, head.y * scale, 0.65 * space_px, UNMATCHED)
        for note in system.notes:
            _ring(
                canvas,
                note.x * scale,
                note.y * scale,
                0.5 * note.size * scale,
                STAFF_COLOURS[note.staff % 2],
                filled=not note.tied,
            )
    draw_labels(canvas, page, scale)


def draw_labels(canvas: np.ndarray, page: Page, scale: float = 1) -> None:
    """Bar numbers, note names and clefs."""
    for system in page.systems:
        space_px = staff_space(system) * scale
        for measure in system.measures:
            x, y = np.array(measure.outline[0]) * scale
            _label(
                canvas,
                "?" if measure.number is None else str(measure.number),
                x + space_px,
                y - space_px,
                1.3 * space_px,
                BAR,
            )
        for index in range(len(system.staves)):
            _label_staff(canvas, system, index, scale, space_px)


def _label_staff(canvas: np.ndarray, system: System, index: int, scale: float, space_px: float) -> None:
    """Names go under each chord, top note first, so that they cover no head."""
    colour, lines = STAFF_COLOURS[index % 2], np.array(system.staves[index].lines) * scale
    along = lines[2, -1] - lines[2, 0]
    along /= np.linalg.norm(along)
    down = np.array([-along[1], along[0]])
    notes = sorted(
        (note for note in system.notes if note.staff == index), key=lambda note: float(along @ (note.x, note.y))
    )
    chords: list[list[Note]] = []
    for note in notes:
        if chords and along @ (note.x - chords[-1][0].x, note.y - chords[-1][0].y) * scale < 1.3 * space_px:
            chords[-1].append(note)
        else:
            chords.append([note])
    for chord in chords:
        chord.sort(key=lambda note: -note.pitch)
        for row, note in enumerate(chord):
            x, y = np.array([chord[-1].x, chord[-1].y]) * scale + down * (1.25 + 0.95 * row) * space_px
            _label(canvas, note.name, x, y, 0.95 * space_px, colour)
    for place, (clef, group) in enumerate(itertools.groupby(notes, lambda note: note.clef)):
        first = next(group)
        x, y = (
            lines[4, np.linalg.norm(lines[4] - (first.x * scale, first.y * scale), axis=1).argmin() if place else 0]
            + (2 * along + 2.2 * down) * space_px
        )
        _label(canvas, clef, x, y, space_px, colour)


def _lines(
    canvas: np.ndarray, lines: list[list[Point]], scale: float, colour: Colour, width_px: int, closed: bool = False
) -> None:
    cv2.polylines(
        canvas,
        [np.rint(16 * (np.array(line) * scale - 0.5)).astype(np.int32) for line in lines],
        closed,
        colour,
        width_px,
        cv2.LINE_AA,
        shift=4,
    )


def _ring(canvas: np.ndarray, x: float, y: float, radius_px: float, colour: Colour, filled: bool = False) -> None:
    cv2.circle(
        canvas,
        (round(16 * x - 8), round(16 * y - 8)),
        round(16 * radius_px),
        colour,
        -1 if filled else 2,
        cv2.LINE_AA,
        shift=4,
    )


@functools.lru_cache(maxsize=2048)
def _lettering(text: str, size_px: int, colour: Colour) -> tuple[np.ndarray, np.ndarray]:
    """The text on a white halo, as premultiplied colour and the share of the picture that shows through."""
    font = ImageFont.load_default(size_px)
    sprite = Image.new("RGBA", (int(font.getlength(text)) + 6, size_px + 8))
    ImageDraw.Draw(sprite).text(
        (sprite.width / 2, sprite.height / 2), text, colour, font, anchor="mm", stroke_width=2, stroke_fill="white"
    )
    ImageDraw.Draw(sprite).text(
        (sprite.width / 2, sprite.height / 2), text, colour, font, anchor="mm", stroke_width=0.3
    )
    pixels = np.asarray(sprite, np.float32)
    return pixels[..., :3] * pixels[..., 3:] / 255, 1 - pixels[..., 3:] / 255


def _label(canvas: np.ndarray, text: str, x: float, y: float, size_px: float, colour: Colour) -> None:
    paint, through = _lettering(text, max(round(size_px), 8), colour)
    top, left = round(y - paint.shape[0] / 2), round(x - paint.shape[1] / 2)
    under = canvas[top : top + paint.shape[0], left : left + paint.shape[1]]
    if min(top, left) >= 0 and under.shape == paint.shape:
        under[:] = under * through + paint
