"""Draws a page of an alignment over its picture. Sizes are in staff spaces unless they say otherwise."""

import itertools

import cv2
import numpy as np

from scoregaze.drawing import pen
from scoregaze.io.pictures import Picture
from scoregaze.result import Note, Page, System
from scoregaze.shapes import is_mirrored, staff_space

SPACE_PX = 17  # at which note names can be read
LONG_SIDE_PX = (1200, 4500)

OUTLINE, BAR, UNMATCHED = (250, 180, 20), (20, 130, 90), (130, 130, 130)
STAFF_COLOURS = ((210, 30, 70), (20, 90, 210))
FLAGGED = (240, 90, 0)
OUTLINE_PX = 3
UNMATCHED_RADIUS = 0.65
NUMBER_SIZE, NAME_SIZE = 1.3, 0.95
CHORD_WIDTH = 1.3
NAME_DROP = 1.25
CLEF_OFFSET = (2, 2.2)  # along and down from the bottom line


def overlay(page: Page, picture: Picture) -> np.ndarray:
    """The picture in RGB, at a size that suits the labels, with the page drawn over it."""
    long_side = max(page.width, page.height)
    space = np.median([staff_space(system) for system in page.systems]) if page.systems else np.inf
    scale = float(np.clip(SPACE_PX / space * long_side, *LONG_SIDE_PX) / long_side)
    pixels = picture.pixels(scale, "RGB")
    size_px = (max(round(page.width * scale), 1), max(round(page.height * scale), 1))
    filtering = cv2.INTER_AREA if pixels.shape[1] > 2 * size_px[0] else cv2.INTER_LINEAR
    canvas = cv2.resize(pixels, size_px, interpolation=filtering)
    draw_page(canvas, page, scale)
    return canvas


def draw_page(canvas: np.ndarray, page: Page, scale: float = 1) -> None:
    """Draws in place on an RGB array that has `scale` pixels for each unit of the page."""
    pen.lines(canvas, page.outlines, scale, OUTLINE, OUTLINE_PX, closed=True)
    for system in page.systems:
        for index, staff in enumerate(system.staves):
            pen.lines(canvas, staff.lines[::4], scale, UNMATCHED if system.start is None else STAFF_COLOURS[index % 2])
        pen.lines(canvas, [measure.outline for measure in system.measures], scale, BAR, closed=True)
        flagged = [measure.outline for measure in system.measures if measure.flagged]
        pen.lines(canvas, flagged, scale, FLAGGED, OUTLINE_PX, closed=True)
        radius_px = UNMATCHED_RADIUS * staff_space(system) * scale
        for head in system.unmatched:
            pen.ring(canvas, head.x * scale, head.y * scale, radius_px, UNMATCHED)
        for note in system.notes:
            colour = STAFF_COLOURS[note.staff % 2]
            pen.ring(canvas, note.x * scale, note.y * scale, note.size * scale / 2, colour, filled=not note.tied)
    draw_labels(canvas, page, scale)


def draw_labels(canvas: np.ndarray, page: Page, scale: float = 1) -> None:
    """Bar numbers, note names and clefs."""
    for system in page.systems:
        space = staff_space(system)
        for measure in system.measures:
            number = "?" if measure.number is None else str(measure.number)
            pen.label(
                canvas, number, np.add(measure.outline[0], (space, -space)) * scale, NUMBER_SIZE * space * scale, BAR
            )
        for index in range(len(system.staves)):
            for text, place, size in _staff_labels(system, index, space):
                pen.label(canvas, text, place * scale, size * space * scale, STAFF_COLOURS[index % 2])


def _staff_labels(system: System, index: int, space: float) -> list[tuple[str, np.ndarray, float]]:
    """Text, place and size. Names go under each chord, top note first, so that they cover no head."""
    lines = np.array(system.staves[index].lines)
    along = (lines[2, -1] - lines[2, 0]) / np.linalg.norm(lines[2, -1] - lines[2, 0])
    axes = space * np.array([along, along[::-1] * ((1, -1) if is_mirrored(system) else (-1, 1))])
    notes = sorted((note for note in system.notes if note.staff == index), key=lambda note: along @ (note.x, note.y))
    chords: list[list[Note]] = []
    for note in notes:
        if chords and along @ (note.x - chords[-1][0].x, note.y - chords[-1][0].y) < CHORD_WIDTH * space:
            chords[-1].append(note)
        else:
            chords.append([note])
    labels = []
    for chord in chords:
        chord.sort(key=lambda note: -note.pitch)
        for row, note in enumerate(chord):
            labels.append((note.name, axes[1] * (NAME_DROP + NAME_SIZE * row) + (chord[-1].x, chord[-1].y), NAME_SIZE))
    for change, (clef, (first, *_)) in enumerate(itertools.groupby(notes, lambda note: note.clef)):
        nearest = np.linalg.norm(lines[4] - (first.x, first.y), axis=1).argmin() if change else 0
        labels.append((clef, lines[4, nearest] + CLEF_OFFSET @ axes, 1))
    return labels
