"""Pieces and files for the tests to work on."""

import io
import json
from pathlib import Path

import cv2
import numpy as np
from PIL import Image

import scoregaze
from scoregaze.app.record import Original
from scoregaze.example import MIDI, PHOTO
from scoregaze.shapes import band, staff_space
from tests.app.driving import call
from training.camera.made import engrave
from training.music.compose import random_score
from training.music.score import midi_bytes

OLD_RECORD = Path(__file__).with_name("piece_format_1.json")  # of the example, as version 0.2.0 wrote it


def store_old_piece(pieces, **changes):
    """Its second system is pinned to bar 6 and its fourth to 117. A head of bar 2 is moved and one of bar 4 removed."""
    record = json.loads(OLD_RECORD.read_bytes())
    (folder := pieces.store.folder_of(record["id"])).mkdir()
    (folder / "piece.json").write_bytes(json.dumps(record | changes).encode() if changes else OLD_RECORD.read_bytes())
    for path in (MIDI, PHOTO):
        (folder / Original.of(path.name, path.read_bytes()).stored_name).write_bytes(path.read_bytes())
    return record["id"]


def paint_out(pieces, piece, system):
    """Stands in for networks that miss a system of the example. Only a server that starts later sees it."""
    found, photo = scoregaze.align(PHOTO, MIDI).pages[0].systems[system], cv2.imread(str(PHOTO))
    outline, mask = band(found).astype(np.int32), np.zeros(photo.shape[:2], np.uint8)
    cv2.polylines(cv2.fillPoly(mask, [outline], 1), [outline], True, 1, round(5 * staff_space(found)))
    photo[mask > 0] = cv2.dilate(photo, np.ones((25, 25), np.uint8))[mask > 0]
    cv2.imwrite(str(stored_photo(pieces, piece)), photo)


def stored_photo(pieces, piece):
    return pieces.store.path_of(piece, Original.of(PHOTO.name, PHOTO.read_bytes()))


def made_up_files(folder, seed, name):
    score, paths = random_score(seed, bars=6), [folder / f"{name}.png", folder / f"{name}.mid"]
    cv2.imwrite(str(paths[0]), engrave(score, pageHeight=1100)[0].pixels)
    paths[1].write_bytes(midi_bytes(score.perform()[0]))
    return paths


def pdf_of(*pictures):
    written, (first, *others) = io.BytesIO(), map(Image.fromarray, pictures)
    first.save(written, "PDF", save_all=True, append_images=others, resolution=150, quality=90)
    return written.getvalue()


def ok(address, method, path, body=None):
    status, answer, _ = call(address, method, path, body)
    assert status == 200, answer
    return answer


def first_bars(piece):
    return [system["first_measure"] for system in piece["pages"][0]["photo"]["systems"]]
