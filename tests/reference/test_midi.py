import contextlib
import io
import struct

import mido
import pytest
from hypothesis import given
from hypothesis import strategies as st

from scoregaze import ScoregazeError
from scoregaze.reference import load_reference, midi
from scoregaze.reference.form import first_full_bar, repetitions
from scoregaze.reference.midi import read_midi
from scoregaze.reference.onsets import Onsets
from training.music.forms import endings, in_form
from training.music.score import midi_bytes

END = b"\0\xff\x2f\0"
TWO_NOTES = b"\0\x90\x3c\x40\x60\x3c\0\0\x3e\x40\x60\x3e\0"  # C and D, a quarter each, with running status


def smf(*tracks, layout=1, division=96, stated=None):
    chunks = (b"MTrk" + struct.pack(">I", stated or len(track)) + track for track in tracks)
    return b"MThd" + struct.pack(">IHHH", 6, layout, len(tracks), division) + b"".join(chunks)


def heard(data):
    return load_reference(data).notes[["pitch", "start_sec", "end_sec"]].tolist()


noise = st.one_of(
    st.builds(mido.MetaMessage, st.just("set_tempo"), tempo=st.integers(1, 2**24 - 1)),
    st.builds(mido.MetaMessage, st.just("text"), text=st.text("abcMTrk", max_size=200)),
    st.builds(mido.Message, st.just("sysex"), data=st.lists(st.integers(0, 127), max_size=5)),
    st.builds(mido.Message, st.just("control_change"), control=st.integers(0, 127), value=st.integers(0, 127)),
    st.builds(mido.Message, st.just("program_change"), program=st.integers(0, 127)),
    st.builds(mido.Message, st.just("aftertouch"), value=st.integers(0, 127)),
    st.builds(mido.Message, st.just("pitchwheel"), pitch=st.integers(-8192, 8191)),
)
notes = st.tuples(
    st.integers(0, 20000), st.integers(1, 900), st.integers(0, 127), st.booleans(), st.lists(noise, max_size=2)
)


@given(st.lists(st.lists(notes, min_size=1, max_size=12), min_size=1, max_size=4), st.integers(24, 32767))
def test_notes_and_seconds_agree_with_mido(tracks, division):
    file = mido.MidiFile(ticks_per_beat=division)
    for channel, events in enumerate(tracks):
        track = file.add_track()
        for rest, length, pitch, by_note_off, others in events:
            track.append(mido.Message("note_on", channel=channel, note=pitch, velocity=64, time=rest))
            track.extend(others)
            track.append(
                mido.Message(
                    "note_off" if by_note_off else "note_on", channel=channel, note=pitch, velocity=0, time=length
                )
            )
    file.save(file=(written := io.BytesIO()))
    now, starts, expected = 0.0, {}, []
    for message in file:
        now += message.time
        if message.type == "note_on" and message.velocity:
            starts[message.channel] = now
        elif message.type in ("note_on", "note_off"):
            expected.append((message.channel, message.note, starts[message.channel], now))
    read = load_reference(written.getvalue()).notes[["track", "pitch", "start_sec", "end_sec"]].tolist()
    assert sorted(read, key=lambda note: note[0]) == [
        pytest.approx(note) for note in sorted(expected, key=lambda note: note[0])
    ]


CLEAN = smf(TWO_NOTES + END)
AS_PEOPLE_SAVE_IT = {
    "riff": b"RIFF" + struct.pack("<I", len(CLEAN) + 12) + b"RMIDdata" + struct.pack("<I", len(CLEAN)) + CLEAN,
    "last bytes missing": CLEAN[:-3],
    "no end of track": smf(TWO_NOTES),
    "padding": CLEAN + b"\0\x1a" * 40,
    "stated length too long": smf(END, TWO_NOTES + END, stated=900),
    "stated length too short": smf(TWO_NOTES + END, stated=5),
    "running status after sysex and meta": smf(TWO_NOTES[:4] + b"\0\xf0\x02\x01\xf7\0\xff\x01\0" + TWO_NOTES[4:] + END),
    "controller 255": smf(b"\0\xb0\xff\xff" + TWO_NOTES + END),
    "impossible key and meter": smf(b"\0\xff\x59\x02\x63\x09\0\xff\x58\x04\0\xff\x18\x08" + TWO_NOTES + END),
    "tempo of zero": smf(b"\0\xff\x51\x03\0\0\0" + TWO_NOTES + END),
    "tempo on the last track": smf(TWO_NOTES.replace(b"\x60", b"\x30") + END, b"\0\xff\x51\x03\x0f\x42\x40" + END),
    "smpte time": smf(TWO_NOTES.replace(b"\x60", b"\x64") + END, division=0xE708),
    "drums": smf(TWO_NOTES + END, TWO_NOTES.replace(b"\x90", b"\x99") + END),
    "type 2": smf(TWO_NOTES[:7] + END, b"\0\x90" + TWO_NOTES[8:] + END, layout=2),
    "no note-off": smf(b"\0\x90\x3c\x40\x60\x3e\x40" + END),
    "unknown chunk": CLEAN[:14] + b"XFIH\0\0\0\x02ab" + CLEAN[14:],
}


@pytest.mark.parametrize("kind", AS_PEOPLE_SAVE_IT)
def test_odd_files_sound_like_the_clean_one(kind):
    assert heard(AS_PEOPLE_SAVE_IT[kind]) == heard(CLEAN) == [(60, 0, 0.5), (62, 0.5, 1)]


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"", "empty"),
        (b"<html>Not found</html>", "not a MIDI file"),
        (CLEAN[:11], "cut off"),
        (smf(TWO_NOTES[:4] + TWO_NOTES[4:] * 20 + END)[:90], "cut off"),
        (smf(TWO_NOTES + END, TWO_NOTES + END)[:30], "cut off"),
        (smf(END), "no notes"),
        (smf(TWO_NOTES.replace(b"\x90", b"\x99") + END), "only drums"),
        (smf(TWO_NOTES + END, division=0), "damaged"),
        (smf(b"\xff\xff\xff\x7f\x90\x3c\x40" + END, division=1), "limit of 200,000 bars"),
    ],
)
def test_an_unusable_file_is_refused_with_its_cause(data, cause):
    with pytest.raises(ScoregazeError, match=cause):
        load_reference(data)


def test_too_many_notes_are_refused(monkeypatch):
    monkeypatch.setattr(midi, "MAX_NOTES", 1)
    with pytest.raises(ScoregazeError, match="limit of 1 notes"):
        load_reference(CLEAN)


@given(st.lists(st.tuples(st.integers(8, 60), st.integers(0, 255)), max_size=6), st.integers(14, 70))
def test_damage_gives_notes_in_order_or_a_clear_error(changes, length):
    data = bytearray(smf(b"\0\xff\x58\x04\x03\x02\x18\x08" + END, TWO_NOTES + END).ljust(70, b"\0"))
    for place, value in changes:
        data[place] = value
    with contextlib.suppress(ScoregazeError):
        reference = load_reference(bytes(data[:length]))
        assert all(reference.notes["end"] >= reference.notes["start"])
        starts = Onsets.of(reference, reference.notes["pitch"] >= 0).starts
        assert list(starts) == sorted(starts)


def test_bars_follow_the_meter():
    changes = b"\0\xff\x58\x04\x01\x02\x18\x08\x60\xff\x58\x04\x06\x03\x18\x08"
    reference = load_reference(smf(changes + END, TWO_NOTES + END))
    assert (reference.bar_starts[:4].tolist(), first_full_bar(reference)) == ([0, 1, 4, 7], 1)


def test_controls_and_names_are_kept():
    file = read_midi(smf(b"\0\xff\x03\x05Viola\0\xc1\x29\x10\xb1\x40\x7f" + TWO_NOTES + END))
    assert (file.track_names, file.controls) == (["Viola"], [(0, 0, 0xC1, 41, 0), (16, 0, 0xB1, 64, 127)])


@pytest.mark.parametrize(
    ("name", "encoding"),
    [
        *((name, "latin-1") for name in ("Flûte à bec", "Bajo eléctrico", "Sång")),
        *((name, "shift-jis") for name in ("ピアノ", "右手", "Piano 左手")),
        ("Chœur", "cp1252"),
        ("Flöte 右手", "utf-8"),
    ],
)
def test_track_names_are_read_in_their_encoding(name, encoding):
    text = name.encode(encoding)
    assert load_reference(smf(b"\0\xff\x03" + bytes([len(text)]) + text + TWO_NOTES + END)).track_names == (name,)


def exclusive(text, delta=0):
    data = bytes.fromhex(text + "f7")
    return bytes([delta, 0xF0, len(data)]) + data


GS, XG, GM = exclusive("4110421240007f0041"), exclusive("43104c00007e00"), exclusive("7e7f0901")
DECLARATIONS = {  # and the channels that then play notes, of 1, 10 and 16, on each of two beats
    "none": (b"", [1, 16] * 2),
    "GS: part 10 is melodic": (GS + exclusive("41104212401015001b"), [1, 10, 16] * 2),
    "GS: part 16 is drums": (exclusive("41104212401f15010b"), [1] * 2),
    "GS: part 1 is drums from the second beat": (exclusive("411042124011150218", delta=96), [1, 16, 16]),
    "GS: bank 127 is no kit": (GS + b"\0\xbf\0\x7f", [1, 16] * 2),
    "XG: part 10 is melodic": (XG + exclusive("43104c08090700"), [1, 10, 16] * 2),
    "XG: part 16 is drums": (XG + exclusive("43104c080f0702"), [1] * 2),
    "XG: bank 127, written before the reset": (b"\0\xbf\0\x7f" + XG, [1] * 2),
    "GM2: banks 120 and 121": (b"\0\xbf\0\x78\0\xb9\0\x79", [1, 10] * 2),
    "a kit and then a melodic bank": (b"\0\xbf\0\x7f\x60\xbf\0\0", [1, 1, 16]),
    "bank 0 on channel 10": (b"\0\xb9\0\0", [1, 16] * 2),
    "a reset undoes it": (exclusive("41104212401f15010b") + b"\x60" + GM[1:], [1, 1, 16]),
}


@pytest.mark.parametrize("kind", DECLARATIONS)
def test_drums_are_where_the_file_declares_them(kind):
    declaration, channels = DECLARATIONS[kind]
    tracks = [TWO_NOTES.replace(b"\x90", bytes([0x90 + channel])) + END for channel in (0, 9, 15)]
    assert (load_reference(smf(declaration + END, *tracks)).notes["channel"] + 1).tolist() == channels


def test_a_reference_cannot_be_changed():
    with pytest.raises(ValueError, match="read-only"):
        load_reference(CLEAN).notes["pitch"] += 1


def test_repetitions_are_found_in_the_file_alone():
    score, order = in_form(endings, 1, played=True)
    assert repetitions(load_reference(midi_bytes(score.perform(order)[0], score.meter))) == [(8, 16), (29, 42)]


def test_a_fuzzed_file_of_two_notes_after_a_hundred_thousand_empty_bars():
    data = bytes.fromhex(
        "4d546864000000060001000200604d54726b000403ff4d2f840000548ecb940000038400903c40603c00003e40603e0000ff2f00"
    )
    reference = load_reference(data)
    assert len(reference.bar_starts) > 50_000
    assert repetitions(reference) == []
