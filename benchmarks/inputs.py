"""Makes the benchmark's inputs: made-up music that nothing was tuned to, in simulated pictures."""

import io
import shutil
import sys
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np
import pypdfium2
from PIL import Image

from training.camera import clips_scripts
from training.camera.clips import FPS
from training.camera.clips_truth import made_up_piece
from training.camera.made import Sheet, engrave
from training.camera.scenes import photograph
from training.music.arranging import arranged
from training.music.compose import random_score
from training.music.score import Sound, midi_bytes
from training.music.score_mei import mei_of
from training.views import Camera, write_views

PIECE_BARS, LONG_BARS = 48, 3000
PHOTO_PX, PHOTO_SPACE_PX = (2448, 3264), 19
BOOK_PX, BOOK_SPACE_PX = (2528, 1856), 7.5
PDF_DPI = 160
LIBRARY_FILE_NOTES = 400
CLIP_SPACE_PX = 6


def make_inputs(folder: Path) -> None:
    folder.mkdir(parents=True)
    score, long_score = random_score(900, PIECE_BARS), random_score(901, LONG_BARS)
    sheets, sounds, (long_sounds, long_heads) = engrave(score), score.perform()[0], long_score.perform()
    long_sounds.sort(key=lambda sound: sound.start)
    _write_photos(folder, sheets)
    (folder / "piece.mid").write_bytes(midi_bytes(sounds))
    (folder / "other.mid").write_bytes(midi_bytes(long_sounds[: len(sounds)]))
    (folder / "piece.mei").write_text(mei_of(score), encoding="utf-8")
    (folder / "arranged.mid").write_bytes(midi_bytes(arranged(sounds, np.random.default_rng(0), semitones=2)))
    longer = sorted(sounds, key=lambda sound: sound.start) + _moved(long_sounds, 4 * PIECE_BARS)
    for count in (200, 5000, 50000):
        (folder / f"{count}-notes.mid").write_bytes(midi_bytes(longer[:count]))
    long_sheets = engrave(long_score)
    for count in (1, 10, 100):  # one piece, and a file of just its bars
        _write_pdf(folder / f"{count}-pages.pdf", long_sheets[:count])
        last_bar = max(long_heads[name].bar for name in long_sheets[count - 1].heads_px)
        (folder / f"{count}-pages.mid").write_bytes(midi_bytes([s for s in long_sounds if s.start < 4 * last_bar]))
    _write_pdf(folder / "album.pdf", [*sheets, *long_sheets][:100])
    for count in (100, 1000):
        _write_library(folder / f"{count}-files", count, long_sounds)
        shutil.copy(folder / "piece.mid", folder / f"{count}-files")
    for count in (10, 100):
        (collection := folder / f"{count}-photos").mkdir()
        shutil.copy(folder / "piece.mid", collection)
        for number in range(count):
            shutil.copy(folder / "8mp.jpg", collection / f"{number}.jpg")
    write_views(mei_of(score), folder / "labelled" / "piece", Camera(views=5))
    _write_clips(folder)


def _moved(sounds: list[Sound], quarters: float, semitones: int = 0) -> list[Sound]:
    return [replace(s, start=s.start + quarters, end=s.end + quarters, pitch=s.pitch + semitones) for s in sounds]


def _write_photos(folder: Path, sheets: list[Sheet]) -> None:
    photo = photograph(np.random.default_rng(2), sheets[0].page, PHOTO_PX, PHOTO_SPACE_PX)[0]
    for megapixels in (1, 8, 48):
        zoom = (megapixels / 8) ** 0.5
        sized = cv2.resize(photo, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_AREA)
        cv2.imwrite(str(folder / f"{megapixels}mp.jpg"), cv2.cvtColor(sized, cv2.COLOR_GRAY2BGR))
    book = photograph(np.random.default_rng(1), sheets[1].page, BOOK_PX, BOOK_SPACE_PX, facing=sheets[0].page)[0]
    cv2.imwrite(str(folder / "book.jpg"), book)


def _write_pdf(path: Path, sheets: list[Sheet]) -> None:
    first, *others = (Image.fromarray(sheet.pixels) for sheet in sheets)
    first.save(pdf := io.BytesIO(), "PDF", save_all=True, append_images=others, resolution=PDF_DPI)
    pypdfium2.PdfDocument(pdf.getvalue()).save(path)


def _write_library(folder: Path, count: int, sounds: list[Sound]) -> None:
    folder.mkdir()
    rng = np.random.default_rng(count)
    for number, first in enumerate(rng.integers(len(sounds) - LIBRARY_FILE_NOTES, size=count - 1)):
        passage = _moved(sounds[first : first + LIBRARY_FILE_NOTES], -sounds[first].start, int(rng.integers(-5, 6)))
        (folder / f"{number}.mid").write_bytes(midi_bytes(passage))


def _write_clips(folder: Path) -> None:
    """A glance at the keys, a page turn and a turn back."""
    prints, midi = made_up_piece(903, 110)
    (folder / "clip.mid").write_bytes(midi)
    clip = clips_scripts.practice([prints[:1], prints[1:2]], CLIP_SPACE_PX)
    sizes = {"720p": (1280, 720), "1080p": (1920, 1080), "2160p": (3840, 2160)}
    codec = cv2.VideoWriter.fourcc(*"MJPG")
    writers = {size: cv2.VideoWriter(str(folder / f"{name}.avi"), codec, FPS, size) for name, size in sizes.items()}
    for frame in clip:
        for size, writer in writers.items():
            writer.write(cv2.resize(frame, size, interpolation=cv2.INTER_CUBIC))
    for writer in writers.values():
        writer.release()


if __name__ == "__main__":
    make_inputs(Path(sys.argv[1]))
