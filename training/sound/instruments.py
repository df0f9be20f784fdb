"""Three ways from played notes to sound: a SoundFont, samples of a piano, and a model of a voice or a bow."""

import functools
import re
import subprocess
import tempfile
from collections.abc import Mapping
from pathlib import Path

import mido
import numpy as np

from scoregaze.io.inputs import InputFile
from scoregaze.io.sound import read_sound
from scoregaze.notation.spelling import natural_pitch, spelling_of

RATE_HZ = 22_050
TAIL_SEC = 1.0
DAMPING_SEC = 0.07


def _silence(played: np.ndarray) -> np.ndarray:
    return np.zeros(int((played["end"].max() + TAIL_SEC) * RATE_HZ), np.float32)


def soundfonts_in(folder: Path) -> list[Path]:
    return sorted(folder.glob("*.sf[23]"))


def with_soundfont(played: np.ndarray, soundfont: Path, programs: Mapping[int, int]) -> np.ndarray:
    """By FluidSynth. `programs` has each part's General MIDI instrument."""
    file, channels = mido.MidiFile(ticks_per_beat=500), {part: index % 9 for index, part in enumerate(programs)}
    track, now = file.add_track(), 0
    track += [mido.Message("program_change", channel=channels[part], program=own) for part, own in programs.items()]
    edges = [
        (round(1000 * at), loudness, pitch, channels[part])
        for start, end, pitch, velocity, part, _ in played.tolist()
        for at, loudness in ((start, velocity), (max(end, start + 0.01), 0))
    ]
    for tick, velocity, pitch, channel in sorted(edges):
        track.append(mido.Message("note_on", channel=channel, note=pitch, velocity=velocity, time=tick - now))
        now = tick
    with tempfile.TemporaryDirectory() as folder:
        file.save(midi := Path(folder) / "notes.mid")
        options = ["-niq", "-R0", "-C0", f"-r{RATE_HZ}", "-Ofloat", "-Traw", "-o", "synth.dynamic-sample-loading=1"]
        subprocess.run(
            ["fluidsynth", *options, "-F", raw := Path(folder) / "sound", soundfont, midi],
            check=True,
            capture_output=True,
        )
        rendered, sound = np.fromfile(raw, np.float32).reshape(-1, 2).mean(axis=1), _silence(played)
    sound[: len(rendered)] = rendered[: len(sound)]
    return sound


@functools.cache
def samples_in(folder: Path) -> dict[tuple[int, int], Path]:
    """By pitch and layer, from names such as F#3v8.ogg."""
    found = {}
    for path in folder.rglob("*.ogg"):
        if named := re.fullmatch(r"([A-G]#?\d)v(\d+)", path.stem):
            degree, alteration = spelling_of(named[1])
            found[int(natural_pitch(np.array(degree))) + alteration, int(named[2])] = path
    return found


@functools.cache
def _key(folder: Path, pitch: int, layer: int) -> np.ndarray:
    nearest = min(samples_in(folder), key=lambda own: (abs(own[1] - layer), abs(own[0] - pitch)))
    sample = np.hstack([*read_sound(InputFile.of(samples_in(folder)[nearest], ""), "mono", RATE_HZ)])[0, : 8 * RATE_HZ]
    sample = sample[max(int(np.argmax(np.abs(sample) > 0.03 * np.abs(sample).max())) - 20, 0) :]
    places = np.arange(0, len(sample), 2 ** ((pitch - nearest[0]) / 12))
    return (np.interp(places, np.arange(len(sample)), sample) / np.abs(sample).max()).astype(np.float32)


def with_samples(played: np.ndarray, folder: Path) -> np.ndarray:
    sound = _silence(played)
    for start, end, pitch, velocity, *_ in played.tolist():
        first, held = int(start * RATE_HZ), int((end - start) * RATE_HZ)
        note = _key(folder, pitch, 4 * round(velocity / 32))[: min(held + RATE_HZ // 2, len(sound) - first)].copy()
        note[held:] *= np.exp(-np.arange(len(note[held:])) / (DAMPING_SEC * RATE_HZ))
        sound[first : first + len(note)] += note * (velocity / 127) ** 1.7
    return sound


def _smoothed(values: np.ndarray, steps: float) -> np.ndarray:
    kernel = np.hanning(2 * int(steps) + 3)
    return np.convolve(np.pad(values, len(kernel) // 2, "edge"), kernel / kernel.sum(), "valid")


def sung(line: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """One line that slides from note to note, with vibrato, through resonances that change with each syllable."""
    sound = _silence(line)
    times = np.arange(0, len(sound) / RATE_HZ, 0.005)
    note = np.maximum(np.searchsorted(line["start"], times, "right") - 1, 0)
    age = times - line["start"][note]
    scoop = rng.normal(-0.3, 0.5, len(line))[note] * np.exp(-np.abs(age) / 0.06) * rng.uniform(0, 1.5)
    vibrato = rng.uniform(0, 0.5) * np.sin(2 * np.pi * rng.uniform(4.5, 7) * times) * np.clip(age / 0.3, 0, 1)
    pitches = _smoothed(line["pitch"][note] + scoop, rng.uniform(1, 12)) + vibrato
    pitches += _smoothed(rng.normal(0, rng.uniform(0.1, 1), len(times)), 20)
    dips = 1 - (rng.random(len(line)) * rng.uniform(0.3, 1))[note] * np.exp(-((age / 0.04) ** 2))
    loudness = _smoothed((age >= 0) * (times < line["end"][note]) * line["velocity"][note] * dips, rng.uniform(2, 10))
    hz, every = 440 * 2 ** ((pitches - 69) / 12), np.arange(len(sound)) / RATE_HZ
    phase = (2 * np.pi * np.cumsum(np.interp(every, times, hz)) / RATE_HZ % (2 * np.pi)).astype(np.float32)
    centres = rng.uniform((250, 800, 2200), (900, 2400, 3600), (len(line), 3))[note // rng.choice((1, 2, len(line)))]
    slope = rng.uniform(0.5, 2)
    for overtone in range(1, int(min(8000 / hz.min(), 24))):
        resonance = 0.15 + np.sum(1 / (1 + ((overtone * hz[:, None] - centres) / 150) ** 2), axis=1)
        gains = _smoothed(resonance, 6) * loudness * (overtone * hz < 9000) / overtone**slope
        sound += np.interp(every, times, gains).astype(np.float32) * np.sin(overtone * phase)
    breath = np.interp(every, times, loudness * (0.004 + 0.05 * rng.random() * (np.abs(age) < 0.03)))
    return sound + (breath * rng.standard_normal(len(sound))).astype(np.float32)
