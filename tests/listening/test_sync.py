"""Recordings on the page, through the API and the command."""

import csv
import json

import av
import numpy as np
import pytest
from click.testing import CliRunner

import scoregaze
from scoregaze.cli import main
from scoregaze.example import MIDI, PHOTO
from scoregaze.io.inputs import InputFile
from scoregaze.io.sound import read_sound
from scoregaze.reference import load_reference
from tests.listening.test_listener import made_up
from tests.sounds import BAR_SEC, needs_instruments, rng, take, write_wav
from training.sound import rooms
from training.sound.instruments import RATE_HZ
from training.sound.takes import accuracy

pytestmark = needs_instruments


def run(*arguments):
    return CliRunner().invoke(main, ["sync", *map(str, arguments)], catch_exceptions=False)


def figures(played, synced, later_sec=0, printed=lambda time: time):
    moments, chords = np.arange(0, synced.duration, 0.01), played.chords
    places = np.array([synced.at(moment) for moment in moments], float)
    return accuracy(np.c_[chords[:, 0] + later_sec, printed(chords[:, 1])], moments, printed(places))


def applause(seconds):
    claps = rng().random(seconds * RATE_HZ) < 0.004
    return 0.05 * np.convolve(claps, rng().standard_normal(300) * np.exp(-np.arange(300) / 60), "same")


@pytest.fixture(scope="module")
def short(tmp_path_factory):
    played = take((0, 5), slowness=0.7, stop_sec=0.8)
    return played, write_wav(tmp_path_factory.mktemp("sound") / "short.wav", np.pad(played.sound(rng()), (0, RATE_HZ)))


def test_a_repeat_is_skipped_and_talk_and_applause_get_no_place(tmp_path):
    played = take((0, 16), (32, 38), slowness=0.6, stop_sec=0.01)
    talk = rooms.talk(rng(), 4 * RATE_HZ)
    sound = np.concatenate([0.05 * talk / talk.std(), applause(3), played.sound(rng()), applause(8)])
    synced = scoregaze.sync(write_wav(tmp_path / "concert.wav", sound), MIDI)
    on_place, prompt = figures(played, synced, 7, lambda time: time // 48 * 48 + time % 24)
    assert on_place > 0.99 and prompt > 0.96
    assert {synced.at(moment) for moment in (-1, 2, 6.5, synced.duration - 5, synced.duration + 1)} == {None}


def test_a_bar_that_is_played_again_has_both_times(tmp_path):
    played = take((0, 6), (3, 8))
    synced = scoregaze.sync(write_wav(tmp_path / "again.wav", played.sound(rng())), scoregaze.align(PHOTO, MIDI))
    bars = [bar for system in synced.to_dict()["pages"][0]["systems"] for bar in system["measures"]]
    assert [len(bar["recorded"]) for bar in bars[:10]] == [1, 1, 1, 2, 2, 2, 1, 1, 0, 0]
    wanted = played.chords[played.chords[:, 1] == 3 * BAR_SEC, 0]
    assert [start for start, _ in bars[3]["recorded"]] == pytest.approx(wanted, abs=0.04)


@pytest.mark.parametrize(
    ("name", "codec", "rate_hz", "layout", "starts_sec"),
    [
        ("a.mp3", "libmp3lame", 44_100, "stereo", 0),
        ("a.flac", "flac", 96_000, "5.1", 0),
        ("a.webm", "libopus", 48_000, "mono", 0),
        ("video.mkv", "aac", 16_000, "stereo", 2),  # its sound starts after its picture
    ],
)
def test_every_format_gives_the_same_times(short, tmp_path, name, codec, rate_hz, layout, starts_sec):
    with av.open(tmp_path / name, "w") as file:
        stream, samples = file.add_stream(codec, rate_hz, layout=layout), starts_sec * rate_hz
        if starts_sec:
            picture = file.add_stream("mjpeg", 1, width=16, height=16, pix_fmt="yuvj420p")
            file.mux(picture.encode(av.VideoFrame(16, 16, "yuvj420p")))
        for block in read_sound(InputFile.of(short[1], ""), layout, rate_hz):
            frame = av.AudioFrame.from_ndarray(block, "fltp", layout)
            frame.sample_rate, frame.pts, samples = rate_hz, samples, samples + block.shape[1]
            file.mux(stream.encode(frame))
    assert figures(short[0], scoregaze.sync((tmp_path / name).read_bytes(), MIDI), starts_sec) == pytest.approx(
        (1, 1), abs=0.005
    )


@pytest.mark.parametrize("reference", [[MIDI], []])
def test_the_command_gives_each_head_its_times(short, tmp_path, reference):
    played, recording = short
    assert "1-5" in run(recording, PHOTO, *reference, "-o", tmp_path / "heads.csv").stdout
    rows = [row for row in csv.DictReader((tmp_path / "heads.csv").open(encoding="utf-8-sig")) if row["recorded_onset"]]
    found = sorted((int(row["pitch"]), float(row["recorded_onset"])) for row in rows)
    assert np.array(found) == pytest.approx(np.array(sorted(played.played[["pitch", "start"]].tolist())), abs=0.05)
    run(PHOTO, *reference, recording, "-o", tmp_path / "heads.json")
    assert json.loads((tmp_path / "heads.json").read_text())["recording"]["name"] == "short.wav"
    assert scoregaze.Alignment.load(tmp_path / "heads.json").matched


def test_the_film_has_the_sound_and_a_cursor_that_moves_with_it(short, tmp_path):
    played, recording = short
    run(recording, PHOTO, MIDI, "-o", film := tmp_path / "film.mp4")
    assert figures(played, scoregaze.sync(film, MIDI)) == pytest.approx((1, 1), abs=0.005)
    with av.open(film) as file:
        frames = {round(frame.time, 2): frame.to_ndarray(format="rgb24")[::2, ::2] for frame in file.decode(video=0)}
    tints = {time: np.sum(rgb[..., 2] - rgb[..., 0].astype(int) > 20, axis=0) for time, rgb in frames.items()}
    shown = {time: np.argmax(tint) for time, tint in tints.items() if tint.max() > 30}
    assert min(shown) == pytest.approx(played.chords[0, 0], abs=0.06)
    assert np.corrcoef(list(shown), list(shown.values()))[0, 1] > 0.95


def test_other_music_and_silence_are_refused_and_nothing_is_written(tmp_path):
    other = take((0, 14), reference=load_reference(made_up(4, "treble", "bass"))).sound(rng())
    for sound in (other, np.zeros(RATE_HZ), np.zeros(0), applause(5)):
        result = run(write_wav(tmp_path / "other.wav", sound), MIDI, "-o", tmp_path / "out.json")
        assert result.exit_code == 1 and "other.wav: this music was not heard in it" in result.stderr
    assert not (tmp_path / "out.json").exists()


def test_bad_input_is_named(short, tmp_path):
    (noise := tmp_path / "noise.mp3").write_bytes(b"not sound" * 200)
    (playlist := tmp_path / "list.m3u8").write_text(f"#EXTM3U\n#EXT-X-TARGETDURATION:9\n#EXTINF:9,\n{short[1]}\n")
    video = write_wav(tmp_path / "take.mp4", np.zeros(9))
    for arguments, message in [
        ((noise, MIDI), "noise.mp3: not a recording"),
        ((playlist, MIDI), "list.m3u8: not a recording"),
        ((PHOTO, MIDI), "not a recording"),
        ((short[1],), "give the pictures"),
        ((short[1], MIDI, "-o", tmp_path / "out.csv"), "needs the pages"),
        ((short[1], MIDI, "-o", tmp_path / "out.wav"), "the ending must be"),
        ((video, PHOTO, "-o", video), "will not be overwritten"),
    ]:
        result = run(*arguments)
        assert result.exit_code == 2 and message in result.stderr
