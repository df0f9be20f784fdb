"""A picture as people really save it gives the same result as a clean one."""

import io
import struct
import zlib
from concurrent.futures import ThreadPoolExecutor

import cv2
import numpy as np
import pillow_heif
import pypdfium2
import pytest
from PIL import Image, ImageOps

import scoregaze
from scoregaze import ScoregazeError
from scoregaze.drawing.flatten import flatten
from scoregaze.example import MIDI
from scoregaze.io import pictures
from scoregaze.io.inputs import InputFile
from scoregaze.io.rasters import opened_raster
from scoregaze.shapes import places
from tests.checks import assert_all_right, paired, systems
from tests.cli.test_command import run
from training.camera.made import engrave
from training.music.compose import random_score
from training.music.score import midi_bytes


@pytest.fixture(scope="module")
def made():
    score = random_score(61, 10)
    sounds, heads = score.perform()
    return engrave(score, pageHeight=1500)[0], midi_bytes(sounds), heads


def saved(image, form, **options):
    written = io.BytesIO()
    image.save(written, form, **options)
    return written.getvalue()


def tagged(image, form, orientation):
    exif = Image.Exif()
    exif[0x0112] = orientation
    stored = image.transpose(
        {3: Image.Transpose.ROTATE_180, 6: Image.Transpose.ROTATE_90, 8: Image.Transpose.ROTATE_270}[orientation]
    )
    return saved(stored, form, exif=exif)


def transparent(image):
    black = Image.new("RGBA", image.size)
    black.putalpha(ImageOps.invert(image))
    return black


def speckled(image):
    flips = np.random.default_rng(0).random(image.size[::-1]) < 0.01
    return Image.fromarray((np.asarray(image) > 190) ^ flips)


def heic(image):
    written = io.BytesIO()
    pillow_heif.from_pillow(image.convert("RGB")).save(written, enc_params={"preset": "ultrafast"})
    return written.getvalue()


FORMS = {
    "cmyk": lambda image: saved(image.convert("CMYK"), "JPEG"),
    "exif 3": lambda image: tagged(image, "JPEG", 3),
    "exif 6": lambda image: tagged(image, "JPEG", 6),
    "exif 8 in tiff": lambda image: tagged(image, "TIFF", 8),
    "exif 6 in png": lambda image: tagged(image, "PNG", 6),
    "exif 6 in webp": lambda image: tagged(image, "WEBP", 6),
    "no end marker": lambda image: saved(image, "JPEG")[:-2],
    "progressive with no end marker": lambda image: saved(image.convert("RGB"), "JPEG", progressive=True)[:-2],
    "sixteen bits": lambda image: saved(Image.fromarray(np.asarray(image, np.uint16) * 200 + 3000), "PNG"),
    "transparent": lambda image: saved(transparent(image), "PNG"),
    "palette": lambda image: saved(image.convert("P"), "GIF"),
    "dark mode": lambda image: saved(ImageOps.invert(image), "PNG"),
    "fax": lambda image: saved(speckled(image), "TIFF", compression="group4"),
    "heic": heic,
    "pdf": lambda image: saved(image, "PDF", resolution=72),
    "large": lambda image: saved(image.resize((5 * image.width, 5 * image.height)), "JPEG"),
    "rgb array": lambda image: np.asarray(image.convert("RGB")),
}


@pytest.mark.parametrize("form", FORMS)
def test_forms_of_one_page(made, form):
    sheet, midi, heads = made
    alignment = scoregaze.align(FORMS[form](Image.fromarray(sheet.pixels)), midi)
    (page,) = alignment.pages
    assert page.height / page.width == pytest.approx(sheet.pixels.shape[0] / sheet.pixels.shape[1], abs=1e-3)
    assert page.unit == ("pt" if form == "pdf" else "px")
    assert_all_right(paired([sheet], alignment), heads, at_least=0.96)


@pytest.mark.parametrize(("degrees", "mirror"), [(35, 1), (90, 1), (180, 1), (250, 1), (0, -1), (90, -1), (180, -1)])
def test_a_turned_or_mirrored_page_without_a_tag(made, degrees, mirror):
    sheet, midi, heads = made
    turn = cv2.getRotationMatrix2D(np.array(sheet.pixels.shape[::-1]) / 2, degrees, 1)
    turn[:, 2] += 850 - np.array(sheet.pixels.shape[::-1]) / 2
    turn[0] = mirror * turn[0] + (0, 0, 850 * (1 - mirror))
    (page,) = scoregaze.align(cv2.warpAffine(sheet.pixels, turn, (1700, 1700), borderValue=255), midi).pages
    page.width = sheet.pixels.shape[1]
    for note in (note for system in page.systems for note in system.notes):
        note.x, note.y = cv2.invertAffineTransform(turn) @ (note.x, note.y, 1)
    assert len(sheet.pair(page)) > 0.98 * len(sheet.heads_px)
    assert_all_right(sheet.pair(page), heads)


def test_a_mirror_image_is_flattened_the_right_way_round(made):
    sheet, midi, _ = made
    flat = []
    for pixels in (sheet.pixels, cv2.flip(sheet.pixels, 1)):
        (one,) = flatten(scoregaze.align(pixels, midi).pages[0])
        notes = [note for system in one.page.systems for note in system.notes]
        heads = places(sorted(notes, key=lambda note: note.midi))
        flat.append(heads - heads[0])
    np.testing.assert_allclose(*flat, atol=one.space_px / 2)


def test_a_sharp_picture_is_not_called_blurred(made):
    sheet = made[0]
    without_clefs = sheet.pixels.copy()
    without_clefs[:, : round(sheet.page.middles[0, 0, 0] + 9 * sheet.space_px)] = 255
    scribbled = np.full_like(sheet.pixels, 255)
    for top in range(100, 800, 120):
        scribbled[top : top + 60 : 12, 60:-60] = scribbled[top : top + 49, 60:-60:150] = 0
        cv2.putText(scribbled, "3 0 5 7 2 0 " * 4, (80, top + 30), cv2.FONT_HERSHEY_SIMPLEX, 0.8, 0, 2)
    other = midi_bytes(random_score(1).perform()[0])
    problems = [page.problem for page in scoregaze.align([without_clefs, scribbled], other).pages]
    assert problems == ["other-music", "no-staves"]


def test_clefs_cut_off_by_the_pictures_edge():
    score = random_score(62, 12)
    score.bars[4].staves = [score.bars[4].staves[0], "treble E4:4 G4:4 A4:4 F4:4"]
    for bar, text in zip(
        score.bars[5:9], ("G4:4 B4:4 E4:2", "D4:4 F4:4 A4:2", "C5:4 A4:4 G4:2", "bass C3:4 E3:4 G2:2"), strict=True
    ):
        bar.staves = [bar.staves[0], text]
    sheet, (sounds, heads) = engrave(score)[0], score.perform()
    cut_px = round(sheet.page.middles[-1, 0, 0] + 3.9 * sheet.space_px)
    (page,) = scoregaze.align(sheet.pixels[:, cut_px:], midi_bytes(sounds)).pages
    page.width = sheet.pixels.shape[1]
    for note in (note for system in page.systems for note in system.notes):
        note.x += cut_px
    assert len(sheet.pair(page)) > 0.98 * len(sheet.heads_px)
    assert_all_right(sheet.pair(page), heads)


@pytest.mark.parametrize("form", ["TIFF", "PDF"])
def test_many_pages_of_photos_in_one_file(form):
    score = random_score(63, 16)
    sounds, heads = score.perform()
    photos = [sheet.photographed(seed) for seed, sheet in enumerate(engrave(score, pageHeight=1500))]
    first, *rest = (Image.fromarray(photo.pixels) for photo in photos)
    alignment = scoregaze.align(saved(first, form, save_all=True, append_images=rest), midi_bytes(sounds))
    assert len(alignment.pages) == len(photos) > 1
    assert_all_right(paired(photos, alignment), heads, at_least=0.96)


def test_arguments_in_either_order(made):
    sheet, midi, _ = made
    png = saved(Image.fromarray(sheet.pixels), "PNG")
    assert systems(scoregaze.align(midi, png)) == systems(scoregaze.align(png, midi))


def png_chunk(kind, body):
    return struct.pack(">I", len(body)) + kind + body + struct.pack(">I", zlib.crc32(kind + body))


def png_header(side_px):
    size = struct.pack(">IIBBBBB", side_px, side_px, 8, 0, 0, 0, 0)
    return b"\x89PNG\r\n\x1a\n" + png_chunk(b"IHDR", size) + png_chunk(b"IDAT", b"")


def encrypted_pdf(image):
    lock = b"/Encrypt << /Filter /Standard /V 1 /R 2 /P -4 /O <%s> /U <%s> >> /ID [<00> <00>]" % (
        b"11" * 32,
        b"22" * 32,
    )
    return saved(image, "PDF").replace(b"/Root", lock + b" /Root")


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda image: b"", "empty"),
        (lambda image: b"<html>", "not a picture or PDF"),
        (lambda image: saved(image, "JPEG")[:30000], "cut off"),
        (lambda image: saved(image.convert("CMYK"), "JPEG")[:30000], "cut off"),
        (lambda image: saved(image, "PNG")[:9000], "cut off"),
        (lambda image: heic(image)[:4000], "cut off"),
        (lambda image: saved(image, "PDF")[:3000], "cut off"),
        (encrypted_pdf, "encrypted"),
        (lambda image: png_header(30000), "over the limit of 500 megapixels"),
    ],
)
def test_an_unusable_picture_is_refused_with_its_name_and_cause(made, tmp_path, monkeypatch, spoil, cause):
    monkeypatch.setattr(Image, "MAX_IMAGE_PIXELS", None)
    path = tmp_path / "page.bin"
    path.write_bytes(spoil(Image.fromarray(made[0].pixels)))
    with pytest.raises(ScoregazeError, match=rf"^.*page\.bin: .*{cause}.*$"):
        scoregaze.align(path, made[1])


def test_pillows_limit_is_the_host_programs_and_the_command_lifts_it(tmp_path, monkeypatch):
    (tmp_path / "200 megapixels.png").write_bytes(png_header(14200))
    monkeypatch.setattr(Image, "MAX_IMAGE_PIXELS", 10**7)
    with pytest.raises(ScoregazeError, match="MAX_IMAGE_PIXELS"):
        pictures.open_documents(tmp_path / "200 megapixels.png")
    assert "cut off" in run("align", tmp_path / "200 megapixels.png", MIDI).stderr  # it got as far as the pixels


def test_a_picture_is_decoded_while_another_thread_has_one_open():
    png = saved(Image.new("L", (9, 9), 7), "PNG")
    with ThreadPoolExecutor(1) as other, opened_raster(InputFile.of(png, "")):
        assert other.submit(lambda: pictures.open_documents(png)[0][0].pixels(1)).result(60).max() == 7


@pytest.mark.parametrize("form", ["JPEG", "PNG", "PNG with its tag last", "TIFF", "WEBP", "AVIF"])
def test_size_and_pixels_are_as_a_viewer_shows_them(form):
    for orientation in range(1, 9):
        stored, exif = Image.new("L", (48, 32)), Image.Exif()
        stored.paste(255, (0, 0, 16, 16))
        exif[0x0112] = orientation
        tag = exif.tobytes()
        data = saved(stored, form.split()[0], exif=tag)
        if "last" in form:
            data = saved(stored, "PNG")
            data = data[:-12] + png_chunk(b"eXIf", tag[6:]) + data[-12:]
        stored.info["exif"] = tag
        shown, ((picture,),) = ImageOps.exif_transpose(stored.copy()), pictures.open_documents(data)
        assert (picture.width, picture.height) == shown.size == ((32, 48) if orientation > 4 else (48, 32))
        assert np.array_equal(picture.pixels(1) > 128, np.asarray(shown) > 128)


def test_pdfium_frees_its_bitmaps_under_the_lock(monkeypatch):
    destroy, held = pypdfium2.raw.FPDFBitmap_Destroy, []
    monkeypatch.setattr(
        pypdfium2.raw, "FPDFBitmap_Destroy", lambda raw: (held.append(pictures.pdfium_lock._is_owned()), destroy(raw))
    )
    pictures.open_documents(saved(Image.new("L", (9, 9)), "PDF"))[0][0].pixels(1)
    assert held in ([True], [])  # the oldest pypdfium2 never frees them


def test_too_many_pages_are_refused(made, monkeypatch):
    monkeypatch.setattr(pictures, "MAX_PAGES", 2)
    blank = Image.new("L", (9, 9))
    with pytest.raises(ScoregazeError, match="3 pages is over the limit"):
        scoregaze.align(saved(blank, "PDF", save_all=True, append_images=[blank] * 2), made[1])


@pytest.mark.parametrize("shape", [(1, 1), (1, 9000), (9000, 2), (40, 40)])
def test_a_picture_of_any_shape_has_a_result(made, shape):
    pixels = np.random.default_rng(0).integers(256, size=shape, dtype=np.uint8)
    assert scoregaze.align(pixels, made[1]).pages[0].problem == "no-staves"


def test_an_array_of_the_wrong_kind_is_refused(made):
    with pytest.raises(ScoregazeError, match="expected uint8"):
        scoregaze.align(np.zeros((9, 9, 3)), made[1])
