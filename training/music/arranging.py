"""Plays a made-up score as files from the web do: with other notes, in another key, freely, and more than once."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from training.music.score import Sound

RUBATO_QUARTERS = 6  # over which the tempo wanders


def arranged(sounds: Sequence[Sound], rng: np.random.Generator, semitones: int = 0) -> list[Sound]:
    """A pianist's version on one track: the tune in octaves, the inner notes thinned, a low bass, and fills."""
    tops = {sound.start: sound for sound in sorted(sounds, key=lambda sound: sound.pitch) if sound.staff == 0}
    played = [replace(top, pitch=top.pitch + octave) for top in tops.values() for octave in (0, 12)]
    for sound in (sound for sound in sounds if tops.get(sound.start) != sound and rng.random() < 0.6):
        played.append(replace(sound, pitch=sound.pitch + 12 * int(rng.integers(-1, 1))))
    for start in np.arange(0.5, max(sound.end for sound in sounds), 1).tolist():
        held = [sound.pitch for sound in sounds if sound.start < start < sound.end] or [60]
        played.append(Sound(start, start + 0.4, 48 + int(rng.choice(held)) % 12, 0))
    return [replace(sound, pitch=sound.pitch + semitones, staff=0) for sound in played]


def with_rubato(sounds: Sequence[Sound], rng: np.random.Generator, slowness: float = 1.3) -> list[Sound]:
    """In free time, so that the file's grid means nothing."""
    knots = np.arange(0, max(sound.end for sound in sounds) + RUBATO_QUARTERS, RUBATO_QUARTERS)
    times = np.append(0, np.cumsum(RUBATO_QUARTERS * slowness * np.exp(rng.normal(0, 0.08, len(knots) - 1))))
    edges = np.interp([(sound.start, sound.end) for sound in sounds], knots, times)
    edges += rng.uniform(0, 0.04, (len(sounds), 1))
    return [replace(sound, start=start, end=end) for sound, (start, end) in zip(sounds, edges.tolist(), strict=True)]


def delayed(sounds: Sequence[Sound], quarters: float, after: float = 0) -> list[Sound]:
    """With a gap at the time `after`."""
    return [replace(s, start=s.start + quarters, end=s.end + quarters) if s.start >= after else s for s in sounds]
