"""Several pictures, several pieces, passages that come twice, and the user's hints."""

import io
from dataclasses import replace

import cv2
import numpy as np
import pytest
from PIL import Image

import scoregaze
from scoregaze import ScoregazeError
from tests.checks import assert_all_right, paired, share, systems
from training.camera import clutter
from training.camera.made import engrave
from training.camera.scenes import photograph
from training.music.compose import PIANO, random_bars, random_score
from training.music.score import Score, midi_bytes


def as_pdf(pages):
    written = io.BytesIO()
    first, *rest = map(Image.fromarray, pages)
    first.save(written, "PDF", save_all=True, append_images=rest, resolution=150)
    return written.getvalue()


@pytest.fixture(scope="module")
def twice():
    """Five pages of six bars, of which the second and the fourth are the same music."""
    rng = np.random.default_rng(31)
    sections = [random_bars(rng, PIANO, 6, beats=3) for _ in range(4)]
    bars = [
        replace(bar, new_line=index % 3 == 0)
        for section in (0, 1, 2, 1, 3)
        for index, bar in enumerate(sections[section])
    ]
    score = Score(PIANO, bars, (3, 4))
    sheets = engrave(score, breaks="line", systemMaxPerPage=2, pageHeight=1400, pageWidth=2400)
    assert len(sheets) == 5
    sounds, heads = score.perform()
    return sheets, midi_bytes(sounds, score.meter), heads


def test_a_passage_written_out_twice_lists_its_other_reading(twice):
    sheets, midi, _ = twice
    first = systems(scoregaze.align(sheets[3].pixels, midi))[0]
    assert (first.start, [(other.start, other.end) for other in first.other_readings]) == (9, [(27, 31.5)])
    assert first.confidence < 0.6


@pytest.mark.parametrize("pages", [(2, 3, 4), (3, 4), (4, 3, 0, 1, 2)])
def test_the_other_pictures_decide_between_readings(twice, pages):
    sheets, midi, heads = twice
    chosen = [sheets[page] for page in pages]
    alignment = scoregaze.align([sheet.pixels for sheet in chosen], midi)
    starts = [page.systems[0].start for page in alignment.pages]
    assert sorted(starts) == sorted(9 * page for page in pages)
    if len(pages) < 5:  # two photos of the same music cannot be told apart
        assert_all_right(paired(chosen, alignment), heads)
        assert min(system.confidence for system in systems(alignment)) > 0.9


def test_the_pages_of_a_pdf_decide_between_readings(twice):
    sheets, midi, heads = twice
    alignment = scoregaze.align(as_pdf([sheet.pixels for sheet in sheets]), midi)
    assert_all_right(paired(sheets, alignment), heads)
    assert not any(system.other_readings for system in systems(alignment))


@pytest.mark.parametrize(("hint", "numbering"), [({"bars": (19, 30)}, "counted"), ({"pins": {(0, 1): 22}}, "pinned")])
def test_the_user_decides_between_readings(twice, hint, numbering):
    sheets, midi, _ = twice
    found = systems(scoregaze.align(sheets[3].pixels, midi, **hint))
    assert [(system.start, system.first_measure, system.numbering) for system in found] == [
        (27, 19, numbering),
        (31.5, 22, numbering),
    ]
    assert not found[0].other_readings


def test_a_pin_numbers_a_page_whose_file_has_no_bars():
    score = random_score(32, 20, beats=3)
    sounds, heads = score.perform()
    sheet = engrave(score, pageHeight=1000)[1]
    first_bar = min(heads[name].bar for name in sheet.heads_px)
    alignment = scoregaze.align(sheet.pixels, midi_bytes(sounds, None), pins={(0, 0): first_bar})
    assert_all_right(paired([sheet], alignment), heads)


def test_tracks_and_transposition_are_taken_at_the_users_word(twice):
    sheets, midi, _ = twice
    notes = [note for system in systems(scoregaze.align(sheets[0].pixels, midi, tracks=[1])) for note in system.notes]
    assert len(notes) > 20
    assert {note.staff for note in notes} == {0}
    assert not scoregaze.align(sheets[0].pixels, midi, transpose=3).matched
    assert not scoregaze.align(sheets[0].pixels, midi, bars=(13, 18)).matched


@pytest.mark.parametrize(
    ("hint", "cause"),
    [
        ({"tracks": [7]}, "tracks with notes are 1 'Staff 1', 2"),
        ({"bars": (9, 3)}, "not after the last"),
        ({"bars": (500, 600)}, "30 bars"),
        ({"pins": {(0, 9): 1}}, "do not have"),
        ({"transpose": 99}, "limit"),
        ({"method": "magic"}, "not one of"),
    ],
)
def test_a_hint_that_cannot_hold_is_refused(twice, hint, cause):
    with pytest.raises(ScoregazeError, match=cause):
        scoregaze.align(twice[0][0].pixels, twice[1], **hint)


def test_a_long_piece_with_pages_missing():
    score = random_score(32, 260)
    sounds, heads = score.perform()
    chosen = [sheet for number, sheet in enumerate(engrave(score)) if number in (0, 1, 5, 7)]
    alignment = scoregaze.align(as_pdf([sheet.pixels for sheet in chosen]), midi_bytes(sounds))
    assert_all_right(paired(chosen, alignment), heads)


def test_overlapping_photos_agree():
    score = random_score(33, 15)
    (sheet,), (sounds, _) = engrave(score, pageWidth=1500), score.perform()
    middles = sheet.page.middles[:, 0, 1]
    top, bottom = (round((middles[staff] + middles[staff + 1]) / 2) for staff in (3, 5))
    lower, upper = scoregaze.align([sheet.pixels[top:], sheet.pixels[:bottom]], midi_bytes(sounds, meter=(3, 4))).pages
    shared = [(s.start, s.end, s.first_measure, s.last_measure) for s in (upper.systems[-1], lower.systems[0])]
    assert shared[0] == shared[1]
    assert lower.systems[-1].last_measure == 15


def test_an_album_with_title_and_blank_pages_and_a_page_shared_by_two_pieces():
    ours = random_score(34, 14)
    sounds, heads = ours.perform()
    first, second = engrave(ours, pageHeight=1000)[:2]
    other, another = (engrave(random_score(seed, 8), pageHeight=1000)[0].pixels for seed in (35, 36))
    title = cv2.putText(np.full_like(other, 255), "Album for the Young", (150, 400), cv2.FONT_HERSHEY_COMPLEX, 3, 0, 4)
    pages = [
        title,
        np.full_like(other, 255),
        other,
        np.vstack([another, first.pixels]),
        second.pixels,
        other[::-1, ::-1],
    ]
    alignment = scoregaze.align(as_pdf(pages), midi_bytes(sounds))
    assert [page.problem for page in alignment.pages] == [
        "no-staves",
        "no-staves",
        "other-music",
        None,
        None,
        "other-music",
    ]
    shared = alignment.pages[3]
    assert [system.start is not None for system in shared.systems] == [
        system.staves[0].lines[0][0][1] > shared.height / 2 for system in shared.systems
    ]
    assert_all_right(second.pair(alignment.pages[4]), heads)


def test_an_open_book_is_read_left_page_first():
    score = random_score(37, 36)
    left, right = (sheet.page for sheet in engrave(score)[:2])
    photo, _ = photograph(np.random.default_rng(1), right, (2528, 1856), space_px=7.5, facing=left)
    (page,) = scoregaze.align(photo, midi_bytes(score.perform()[0])).pages
    assert len(page.outlines) == 2
    assert len(page.systems) == (len(left.middles) + len(right.middles)) / 2
    assert [system.start for system in page.systems] == [0, *(system.end for system in page.systems[:-1])]


@pytest.mark.parametrize("seed", range(4))
def test_photos_are_read_from_five_pixels_a_space(seed):
    score = random_score(40 + seed, 18)
    sounds, heads = score.perform()
    photo = engrave(score)[0].photographed(seed, space_px=(5, 7, 12, 22)[seed], blur_px=0.6)
    alignment = scoregaze.align(photo.pixels, midi_bytes(sounds))
    assert_all_right(paired([photo], alignment), heads, at_least=0.95)
    assert photo.overlap(alignment.pages[0].outlines[0]) > 0.9
    assert share(photo.pair(alignment.pages[0]), heads, lambda note, head: note.staff == head.staff) == 1


@pytest.mark.parametrize("seed", range(6))
def test_other_music_never_matches(twice, seed):
    sheet = engrave(random_score(50 + seed, 12, PIANO[: 1 + seed % 2], beats=3))[0]
    assert scoregaze.align(sheet.pixels, twice[1]).pages[0].problem == "other-music"


@pytest.mark.parametrize("seed", range(8))
def test_a_desk_has_no_staves(twice, seed):
    rng = np.random.default_rng(seed)
    desk = clutter.backdrop(rng, clutter.texture(rng), (1200, 900), zoom=2)
    assert scoregaze.align(np.uint8(230 * desk), twice[1]).pages[0].problem == "no-staves"


def test_music_that_is_too_small_or_blurred_says_so(twice):
    sheets, midi, _ = twice
    small = cv2.resize(sheets[0].pixels, None, fx=0.1, fy=0.1, interpolation=cv2.INTER_AREA)
    blurred = cv2.GaussianBlur(sheets[0].pixels, (0, 0), 9)
    assert [page.problem for page in scoregaze.align([small, blurred], midi).pages] == ["unreadable"] * 2
