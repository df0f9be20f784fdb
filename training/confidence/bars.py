"""For `notation/doubts.py`: pages that are worn and photographed, and then read."""

import sys
import zlib
from collections import defaultdict
from dataclasses import replace
from pathlib import Path

import numpy as np

from scoregaze.io.pictures import open_documents
from scoregaze.notation.bars import solve_bars
from scoregaze.notation.doubts import find_doubts
from scoregaze.notation.reading import read_score
from scoregaze.notation.transcribing import transcribe
from scoregaze.vision.detection import detect
from training.camera import ageing
from training.camera.scenes import photograph
from training.confidence import Cases, fit
from training.engraving.verovio_pages import Engraving, house_style

SCORES = 110
PHOTO_SHARE, PHOTO_SPACES_PX = 0.3, (7, 11)


def read_page(score: Path, _other: Path) -> Cases:
    """The doubts of the bars that add up on a score's first page, and whether each is right."""
    rng = np.random.default_rng(zlib.crc32(score.name.encode()))
    engraving = Engraving(score.read_text(encoding="utf-8"), house_style(rng) | {"expandNever": True})
    page, heads_px = engraving.page_with_heads(1, rng=rng)
    pixels = (255 - 255 * ageing.wear(rng, 1 - page.pixels / np.float32(255))).astype(np.uint8)
    if rng.random() < PHOTO_SHARE:
        space_px = rng.uniform(*PHOTO_SPACES_PX)
        height, width = (16 * round(side * 1.3 * space_px / page.spaces_px.max() / 16) for side in pixels.shape)
        pixels, _ = photograph(rng, replace(page, pixels=pixels), (width, height), space_px)
    true = defaultdict(set)
    engraving.toolkit.renderToTimemap()  # which works out the pitches
    for name in (name for name in heads_px if isinstance(engraving.encoding.moments.get(name), tuple)):
        measure, onset = engraving.encoding.moments[name]
        pitch = engraving.toolkit.getMIDIValuesForElement(name).get("pitch")
        true[measure].add((pitch, 4 * onset, 4 * engraving.encoding.wholes(name)))
    printed = read_score([[detect(open_documents(pixels)[0][0])]])
    bars = transcribe(printed).bars
    events = ([event for voice in bar.voices for event in voice.events if event.quarters] for bar in bars)
    read = [{(note.pitch, event.onset, event.quarters) for event in own for note in event.notes} for own in events]
    counted = [bool(own) and bar.adds_up for own, bar in zip(read, bars, strict=True)]
    doubts = find_doubts(solve_bars([system for system in printed.systems() if not system.is_ossia]))
    right = np.array([own in true.values() for own in read])[counted]
    if right.sum() <= len(right) / 4:
        raise ValueError("the encoding does not say what is printed, as with a transposing part")
    return doubts[counted], right


if __name__ == "__main__":
    fit(Path(sys.argv[1]), SCORES, read_page)
