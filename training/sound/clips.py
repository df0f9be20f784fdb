"""Renders scores into labelled clips of sound: `python -m training.sound.clips SCORES SOUNDS FOLDER`.

SOUNDS holds SoundFonts, and a piano's samples with names such as F#3v8.ogg.
"""

import sys
import zlib
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from scoregaze import ScoregazeError
from scoregaze.listening.hearing import LOOK_AHEAD_SEC
from scoregaze.listening.spectrum import FRAME_SEC, KEY_BINS, KEYS, LOWEST_PITCH, Spectrum
from scoregaze.reference import Reference, load_reference
from training.sound import instruments
from training.sound.playing import Player, pedalled, play, top_line
from training.sound.rooms import recorded

CLIP_SEC, CLIPS_PER_SCORE = 20, 3
PIANO_SHARE, SOLO_SHARE, VOICE_SHARE = 0.52, 0.17, 0.16  # the rest are ensembles
# General MIDI programs
KEYBOARDS = (0, 0, 0, 1, 1, 3, 4, 6, 24, 25, 46)
HELD = (40, 40, 40, 41, 42, 42, 48, 52, 53, 54, 56, 57, 60, 64, 65, 66, 68, 69, 70, 71, 71, 73, 74, 19, 21)
ONSET_SPREAD_SEC, BIN_SPREAD = 0.03, 0.75
STRUCK_SEC = 1.2  # after which a struck note may have died away
UNKNOWN = 255


def _labels(played: np.ndarray, ringing: np.ndarray, frames: int, semitones: float, is_struck: bool) -> np.ndarray:
    """(frames, onset and sounding, bins), in percent."""
    labels = np.zeros((frames, 2, KEYS * KEY_BINS), np.uint8)
    times, bins = (np.arange(frames) + 1) * FRAME_SEC - LOOK_AHEAD_SEC, np.arange(KEYS * KEY_BINS)
    shapes = np.exp(
        -0.5 * ((bins - (played["pitch"][:, None] + semitones - LOWEST_PITCH) * KEY_BINS - 1) / BIN_SPREAD) ** 2
    )
    for shape, (start, end) in zip(shapes, ringing[["start", "end"]].tolist(), strict=True):
        labels[slice(*np.searchsorted(times, (start, end + 0.25))), 1, shape > 0.05] = UNKNOWN
    for shape, (start, end) in zip(shapes, played[["start", "end"]].tolist(), strict=True):
        own, near = (
            np.flatnonzero(shape > 0.05),
            slice(*np.searchsorted(times, (start - ONSET_SPREAD_SEC, start + ONSET_SPREAD_SEC))),
        )
        onset = 100 * np.minimum(1.4 * (1 - np.abs(times[near, None] - start) / ONSET_SPREAD_SEC), 1) * shape[own]
        labels[near, 0, own] = np.maximum(labels[near, 0, own], onset)
        labels[slice(*np.searchsorted(times, (start, min(end, start + STRUCK_SEC) if is_struck else end))), 1, own] = (
            100 * shape[own]
        )
    return labels


def render_clip(reference: Reference, sounds: Path, rng: np.random.Generator) -> dict[str, np.ndarray]:
    player, chance = Player(np.exp(rng.uniform(-0.4, 0.6)), wrong_share=0.04, stumble_share=0.02), rng.random()
    first_sec, starts = rng.choice(reference.notes["start_sec"][:-20]), reference.notes["start_sec"]
    notes = reference.notes[(starts >= first_sec) & (starts < first_sec + CLIP_SEC / player.slowness)]
    notes["pitch"] += rng.integers(-5, 6)
    played = play(reference, notes, player, rng)
    played["start"] += (silence_sec := max(rng.uniform(-0.5, 2.5), 0))
    played["end"] += silence_sec
    soundfont, ringing = rng.choice(instruments.soundfonts_in(sounds)), played
    if chance < PIANO_SHARE:
        ringing = pedalled(played, rng.uniform(0.5, 3)) if rng.random() < 0.55 else played
        keyboard = dict.fromkeys(played["part"].tolist(), int(rng.choice(KEYBOARDS)))
        is_sampled = rng.random() < 0.5 and instruments.samples_in(sounds)
        sound = (
            instruments.with_samples(ringing, sounds)
            if is_sampled
            else instruments.with_soundfont(ringing, soundfont, keyboard)
        )
    else:
        if chance < PIANO_SHARE + SOLO_SHARE + VOICE_SHARE:
            played = ringing = top_line(played[played["part"] == played["part"].min()])
        programs = {part: int(rng.choice(HELD)) for part in played["part"].tolist()}
        if chance < PIANO_SHARE + VOICE_SHARE:
            played["pitch"] = np.clip(played["pitch"] - 12 * rng.integers(2), 40, 96)
            sound = instruments.sung(played, rng)
        else:
            sound = instruments.with_soundfont(played, soundfont, programs)
    # Heard at another rate, it is out of tune, and a little quicker or slower.
    speed = 2 ** ((semitones := rng.uniform(-0.5, 0.5)) / 12)
    frames = Spectrum(instruments.RATE_HZ * speed).frames(recorded(sound, rng))
    played, ringing = played.copy(), ringing.copy()
    for own in (played, ringing):
        own["start"], own["end"] = own["start"] / speed, own["end"] / speed
    labels = _labels(played, ringing, len(frames), semitones, is_struck=chance < PIANO_SHARE)
    return {"frames": (255 * np.minimum(frames, 1)).astype(np.uint8), "labels": labels}


def _references(scores: Path) -> Iterator[Reference]:
    found = (path for path in scores.rglob("*") if path.suffix in (".krn", ".musicxml", ".mei"))
    for path in sorted(found, key=lambda path: zlib.crc32(path.name.encode())):
        try:
            yield load_reference(path)
        except ScoregazeError as error:
            print(f"left out {error}")


def render_folder(scores: Path, sounds: Path, folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for reference in _references(scores):
        for take in range(CLIPS_PER_SCORE * (len(reference.notes) > 40)):
            if not (path := folder / f"{reference.name}-{take}.npz").exists():
                rng = np.random.default_rng([zlib.crc32(reference.name.encode()), take])
                with path.with_suffix(".part").open("wb") as file:
                    np.savez_compressed(file, **render_clip(reference, sounds, rng))
                path.with_suffix(".part").rename(path)


if __name__ == "__main__":
    render_folder(*map(Path, sys.argv[1:]))
