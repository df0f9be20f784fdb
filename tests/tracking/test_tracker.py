import functools
import time

import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from scoregaze import ScoregazeError, Tracker
from scoregaze.tracking import tracker as tracker_module
from training.camera import clips_scripts as scripts
from training.camera.clips import FPS, Aim, Clip
from training.camera.clips_truth import Tally, made_up_piece

SMALL = {"size_px": (960, 640)}
SPACE_PX = 6.5


@functools.cache
def piece(seed=1):
    """Four pages of three systems."""
    return made_up_piece(seed, 44, pageWidth=1500, pageHeight=1500)


def still(page, piece_seed=1, space_px=SPACE_PX, **options):
    return Clip(
        [[piece(piece_seed)[0][page]]], [Aim(0, space_px=space_px), Aim(1, space_px=space_px)], **SMALL | options
    )


def play(clip):
    """The tally, each frame's page, and the frames that were read in full."""
    tracker, tally, pages, read = Tracker(piece()[1]), Tally(), [], []
    for index, frame in enumerate(clip):
        pages += tracker.update(frame).pages
        tally.add(clip.truth(index), pages[-1])
        read += [index] * (tracker.readings - len(read))
    return tally, pages, read


def notes(page):
    return [note for system in page.systems for note in system.notes]


def show(tracker, frame, times=5):
    return [tracker.update(frame) for _ in range(times)][-1].pages[0]


@pytest.fixture(scope="module")
def practice():
    prints, _ = piece()
    return play(scripts.practice([prints[:1], prints[1:2]], SPACE_PX, **SMALL))


def test_notes_stay_on_their_heads(practice):
    tally, _, _ = practice
    assert tally.recall(1, 2) > 0.97 and tally.precision > 0.99
    assert tally.error_spaces < 0.15 and tally.jitter_spaces < 0.02
    assert tally.renamed == tally.flickered == 0


def test_notes_come_soon_after_a_glance_or_a_turn(practice):
    tally, _, _ = practice
    assert tally.delay_sec(scripts.ARRIVAL_SEC) <= 0.2
    assert tally.delay_sec(scripts.RETURN_SEC) <= 0.1
    assert tally.delay_sec(scripts.TURNED_SEC) <= 0.3


def test_no_notes_on_the_keys_and_none_of_the_old_page_on_the_new(practice):
    _, pages, _ = practice
    on_keys = pages[round(scripts.RETURN_SEC * FPS) - 5]
    assert (on_keys.systems, on_keys.outlines) == ([], []) and on_keys.problem
    first = {note.id for note in notes(pages[FPS])}
    turned = pages[round(scripts.TURNED_SEC * FPS) : round((scripts.TURNED_BACK_SEC - 0.5) * FPS)]
    assert first.isdisjoint(note.id for page in turned for note in notes(page))


def test_a_page_seen_before_needs_no_reading(practice):
    tally, pages, read = practice
    for event_sec in (scripts.RETURN_SEC, scripts.TURNED_BACK_SEC):
        back = tally.in_view.index(True, round(event_sec * FPS)) + 4
        assert not [index for index in read if back - 8 <= index <= back]
        assert {note.id for note in notes(pages[back])} >= {note.id for note in notes(pages[FPS])}


def test_what_a_hand_hid_is_filled_in_and_survives_the_next_hand():
    tally, _, _ = play(scripts.covered(piece()[0][0], SPACE_PX, **SMALL))
    assert tally.recall(2.2, 2.5) > 0.97 and tally.recall(2.5) > 0.85 and tally.recall(5.2) > 0.97
    assert tally.precision > 0.98 and tally.flickered == 0


@pytest.mark.parametrize("script", [scripts.leaning_in, scripts.leaning_back])
def test_part_of_the_page_from_close_by(script):
    tally, pages, _ = play(script(piece()[0][0], SPACE_PX, seed=1, size_px=(1280, 880)))
    assert tally.recall() > 0.8 and tally.recall(4.8) > 0.95 and tally.precision > 0.97
    assert tally.renamed == 0
    assert all(0 <= note.x <= page.width and 0 <= note.y <= page.height for page in pages for note in notes(page))
    systems = pages[-1].systems
    assert len(systems) == 3 and systems[0].start == 0
    assert [system.start for system in systems[1:]] == [system.end for system in systems[:-1]]
    numbers = [measure.number for system in systems for measure in system.measures]
    assert numbers == list(range(1, systems[-1].last_measure + 1))


@pytest.mark.parametrize("roll_rad", [0, np.pi / 2, np.pi])
def test_an_open_book_reads_from_left_to_right_however_it_is_held(roll_rad):
    aims = [Aim(0, space_px=SPACE_PX), Aim(0.3, space_px=SPACE_PX)]
    tally, pages, _ = play(Clip([piece()[0][:2]], aims, size_px=(1280, 1280), roll_rad=roll_rad))
    starts = [system.start for system in pages[-1].systems]
    assert len(pages[-1].outlines) == 2 and len(starts) == 6 and starts == sorted(starts)
    assert len({note.id for note in notes(pages[-1])}) == len(notes(pages[-1]))
    assert tally.recall() > 0.95


def test_a_mirror_image_is_followed_and_found_again_in_its_own_coordinates():
    clip, tracker, tally = still(0), Tracker(piece()[1]), Tally()
    for index in (0, 1, 2, None, 20):
        frame = np.zeros((640, 960, 3), np.uint8) if index is None else cv2.flip(clip.frame(index), 1)
        (page,) = tracker.update(frame).pages
    for note in notes(page):
        note.x = page.width - note.x
    tally.add(clip.truth(20), page)
    assert tally.recall() > 0.95 and tally.precision > 0.98 and tracker.readings == 1


def test_a_cut_to_other_music_in_the_same_layout_sheets_nothing():
    tracker = Tracker(piece()[1])
    assert notes(tracker.update(still(0).frame(0)).pages[0])
    other = still(0, piece_seed=2).frame(0)
    pages = [tracker.update(other).pages[0] for _ in range(FPS)]
    assert not any(page.systems for page in pages)
    assert pages[-1].problem == "other-music"
    assert tracker.readings <= 5


def test_a_page_that_repeats_one_line_of_another_is_not_taken_for_it():
    tracker, first, second = Tracker(piece(2)[1]), still(0, piece_seed=2).frame(0), still(0).frame(0)
    assert tracker.update(first).matched
    second[:250] = first[:250]
    assert not tracker.update(second).matched


def test_the_same_frames_give_the_same_results():
    frames = [*still(0)][:20]
    first, second = (
        [tracker.update(frame).to_dict() for frame in frames] for tracker in map(Tracker, [piece()[1]] * 2)
    )
    assert first == second


def test_the_frame_may_change_its_size():
    tracker, frame = Tracker(piece()[1]), still(0).frame(0)
    small = notes(show(tracker, frame, 1))
    large = {note.id: note for note in notes(show(tracker, cv2.resize(frame, None, fx=2, fy=2), 1))}
    assert tracker.readings == 1
    np.testing.assert_allclose(
        [(large[note.id].x, large[note.id].y, large[note.id].size) for note in small],
        [(2 * note.x, 2 * note.y, 2 * note.size) for note in small],
        atol=1,
    )


def test_only_the_latest_sheets_are_remembered(monkeypatch):
    monkeypatch.setattr(tracker_module, "REMEMBERED_SHEETS", 3)
    tracker = Tracker(piece()[1])
    ids = [notes(show(tracker, still(page).frame(0)))[0].id for page in (0, 1, 2, 0, 3, 1)]
    assert ids[3] == ids[0] and ids[5] != ids[1]
    assert tracker.readings == 5


def test_live_answers_at_once_and_catches_up():
    clip = still(0)
    with Tracker(piece()[1], live=True) as tracker:
        assert not tracker.update(clip.frame(0)).matched
        later, deadline = clip.frame(25), time.monotonic() + 30
        while not (alignment := tracker.update(later)).matched and time.monotonic() < deadline:
            time.sleep(0.03)
    tally = Tally()
    tally.add(clip.truth(25), alignment.pages[0])
    assert tally.recall() > 0.95


@settings(max_examples=15)
@given(st.lists(st.tuples(st.integers(1, 200), st.integers(1, 200), st.sampled_from([1, 256])), min_size=1, max_size=5))
def test_frames_without_music_have_no_notes(knowing_a_page, shapes):
    for height, width, shades in shapes:
        frame = np.random.default_rng(width).integers(shades, size=(height, width, 3), dtype=np.uint8)
        page = show(knowing_a_page, frame, 2)
        assert (page.width, page.height, page.systems) == (width, height, []) and page.problem


@pytest.fixture(scope="module")
def knowing_a_page():
    tracker = Tracker(piece()[1])
    assert tracker.update(still(0).frame(0)).matched
    return tracker


@pytest.mark.parametrize("frame", [np.zeros((9, 9, 3)), np.zeros((0, 9, 3), np.uint8), np.zeros(9, np.uint8), None])
def test_what_is_not_a_frame_is_refused(knowing_a_page, frame):
    with pytest.raises(ScoregazeError):
        knowing_a_page.update(frame)
    assert show(knowing_a_page, still(0).frame(0), 1).systems
