"""Rendered performances of the example."""

import functools
import shutil
import wave

import numpy as np
import pytest

from scoregaze.example import MIDI
from scoregaze.reference import load_reference
from training.sound.instruments import RATE_HZ
from training.sound.playing import Player
from training.sound.takes import UNHEARD_SOUNDFONT, Take

BAR_SEC = 1.5  # the example has two halves of 16 bars, and each is repeated

has_instruments = shutil.which("fluidsynth") and shutil.which("espeak-ng") and UNHEARD_SOUNDFONT.exists()
needs_instruments = pytest.mark.skipif(
    not has_instruments,
    reason="FluidSynth, eSpeak NG or MuseScore's SoundFont is not installed",
)
minuet = functools.cache(lambda: load_reference(MIDI))


def rng(seed=0):
    return np.random.default_rng(seed)


def take(*bars, slowness=1, part=None, reference=None, stop_sec=1.5, **habits):
    """`bars` are pairs of the first and the one after the last, from 0 in the order of play."""
    reference = reference or minuet()
    notes = reference.notes if part is None else reference.notes[reference.notes["part"] == part]
    spans = tuple((first * BAR_SEC, stop * BAR_SEC) for first, stop in bars)
    return Take.of(reference, Player(slowness, **{"wrong_share": 0} | habits), rng(), spans, stop_sec, notes)


def pcm(sound):
    return (32767 * sound.clip(-1, 1)).astype("<i2").tobytes()


def write_wav(path, sound):
    with wave.open(str(path), "wb") as file:
        file.setparams((1, 2, RATE_HZ, 0, "NONE", ""))
        file.writeframes(pcm(sound))
    return path
