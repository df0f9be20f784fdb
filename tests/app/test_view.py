"""What the server makes for the page: flattened photos, and the file as a performance."""

import io

import mido
import numpy as np
import pytest

import scoregaze
from scoregaze.drawing.flatten import flatten
from scoregaze.example import MIDI, PHOTO
from scoregaze.io.pictures import open_documents
from scoregaze.reference import load_reference
from scoregaze.reference.performance import perform


@pytest.mark.parametrize("quarter_turns", [0, 1, 2])
def test_a_flattened_page_is_level_white_and_has_its_heads_on_the_ink(quarter_turns):
    photo = np.ascontiguousarray(np.rot90(open_documents(PHOTO)[0][0].pixels(1, "RGB"), quarter_turns))
    (sheet,) = flatten(scoregaze.align(photo, MIDI).pages[0])
    pixels = sheet.pixels(open_documents(photo)[0][0])
    assert pixels.shape == (sheet.page.height, sheet.page.width) and np.median(pixels) == 255
    for system in sheet.page.systems:
        assert np.ptp(np.array([staff.lines for staff in system.staves])[..., 1], axis=2).max() < 0.3 * sheet.space_px
        assert max(abs(bar.outline[2][0] - bar.outline[3][0]) for bar in system.measures) < 0.6 * sheet.space_px
    tops = [system.staves[0].lines[0][0][1] for system in sheet.page.systems]
    filled = [note for system in sheet.page.systems for note in system.notes if note.value in ("quarter", "eighth")]
    assert tops == sorted(tops) and len(filled) > 150
    assert np.mean([pixels[int(note.y), int(note.x)] < 100 for note in filled]) > 0.98


def test_a_picture_without_staves_has_no_sheets():
    assert flatten(scoregaze.align(np.full((400, 400, 3), 200, np.uint8), MIDI).pages[0]) == []


def performed(*messages):
    """At two quarters a second, with a tick a quarter."""
    written = io.BytesIO()
    mido.MidiFile(ticks_per_beat=1, tracks=[mido.MidiTrack(messages)]).save(file=written)
    return perform(load_reference(written.getvalue()))


def struck(pitch, velocity=64, quarters=1, channel=0):
    note = {"note": pitch, "channel": channel}
    return mido.Message("note_on", velocity=velocity, **note), mido.Message("note_off", time=quarters, **note)


def test_the_pedal_holds_its_own_channel_until_it_lifts_or_the_key_is_struck_again():
    down, up = (mido.Message("control_change", control=64, value=value, time=not value) for value in (127, 0))
    notes = performed(down, *struck(60, 30), *struck(64, channel=1), *struck(60, 99), up, *struck(67)).notes
    assert [note[:5] for note in notes] == [
        [0, 0.5, 1, 60, 30],
        [0.5, 1, 1, 64, 64],
        [1, 1.5, 2, 60, 99],
        [2, 2.5, 2.5, 67, 64],
    ]


def test_beats_follow_the_meter_and_six_eight_is_counted_in_two():
    meters = [mido.MetaMessage("time_signature", numerator=top, denominator=bottom) for top, bottom in ((2, 4), (6, 8))]
    beats = performed(meters[0], *struck(60, quarters=2), meters[1], *struck(62, quarters=3)).beats
    assert beats[:5] == [[0, 1, 2], [0.5, 2, 2], [1, 1, 3], [1.75, 2, 3], [2.5, 1, 3]]
