"""A headset at a player's distance, pages and folders that are known beforehand, and other frame rates."""

import pytest

import scoregaze
from scoregaze import Alignment, ScoregazeError, Tracker
from tests.tracking.test_tracker import SMALL, SPACE_PX, notes, piece, show, still
from training.camera import clips_scripts as scripts
from training.camera.clips import FPS, Aim, Clip
from training.camera.clips_truth import Tally

AT_80_CM_PX = 1.7  # between staff lines, in a headset's 1280 x 960


def follow(tracker, clip, times_sec):
    tally = Tally()
    for time_sec in times_sec:
        (page,) = tracker.update(clip.frame(index := round(time_sec * FPS)), time_sec).pages
        tally.add(clip.truth(index), page)
    return tally, page


def afar(space_px, page=0):
    return Clip([[piece()[0][page]]], [Aim(0, space_px=space_px), Aim(2, space_px=space_px)], size_px=(640, 480))


def test_fused_frames_show_more_than_one_does_and_are_read_once():
    tracker, clip = Tracker(piece()[1]), afar(2.1)
    first, _ = follow(tracker, clip, [0])
    follow(tracker, clip, [index / FPS for index in range(1, 50)])
    last, _ = follow(tracker, clip, [50 / FPS])
    assert last.recall() > max(first.recall(), 0.85) and tracker.readings == 2


def test_a_settled_page_is_not_read_again():
    tracker, frame = Tracker(piece()[1]), still(0).frame(0)
    assert all(tracker.update(frame, tenth / 10).matched for tenth in range(300)) and tracker.readings == 2


@pytest.fixture(scope="module")
def known():
    return scoregaze.align([one.reflectance for one in piece()[0][:3]], piece()[1])


def test_a_known_page_is_found_at_80_cm_with_no_reading(known):
    tracker = Tracker(known)
    tally, page = follow(tracker, afar(AT_80_CM_PX, page=2), [index / FPS for index in range(20)])
    assert tally.recall() > 0.9 and tally.precision > 0.98 and tracker.readings == 0
    assert {note.id for note in notes(page)} <= {note.id for note in notes(known.pages[2])}


def test_a_page_that_the_alignment_lacks_is_read_with_its_file(known):
    assert notes(show(Tracker(known), still(3).frame(0)))[0].onset > notes(known.pages[2])[-1].onset


def test_an_alignment_without_its_pictures_is_refused(known):
    with pytest.raises(ScoregazeError, match="pictures"):
        Tracker(Alignment.from_dict(known.to_dict()))


def test_a_folder_gives_the_piece_and_then_the_next(tmp_path):
    for seed in (1, 2):
        (tmp_path / f"{seed}.mid").write_bytes(piece(seed)[1])
    tracker, found = Tracker(tmp_path), []
    for seed in (2, 1, 2):
        frame = still(0, piece_seed=seed).frame(0)
        last = [tracker.update(frame) for _ in range(15)][-1]
        found.append(last.matched and last.midi)
    assert found == ["2.mid", "1.mid", "2.mid"]


@pytest.mark.parametrize("fps", [7, 15, 60])
def test_notes_come_soon_after_a_turn_at_any_frame_rate(fps):
    prints, midi = piece()
    clip, tracker = scripts.practice([prints[:1], prints[1:2]], SPACE_PX, **SMALL), Tracker(midi)
    start_sec = scripts.RETURN_SEC + 2 * scripts.SWING_SEC
    times_sec = [start_sec + index / fps for index in range(round((scripts.TURNED_SEC + 0.5 - start_sec) * fps))]
    follow(tracker, clip, times_sec)
    tally, _ = follow(tracker, clip, [scripts.TURNED_SEC + 0.5])
    assert tally.recall() > 0.95 and tally.precision > 0.98 and tracker.readings <= 5
