"""What happens to sound on its way into a microphone: a room, other sounds, and the microphone itself."""

import subprocess

import numpy as np

from training.camera.ageing import random_word
from training.sound.instruments import RATE_HZ


def _normalised(sound: np.ndarray) -> np.ndarray:
    return sound / (np.sqrt(np.mean(sound**2)) + 1e-9)


def talk(rng: np.random.Generator, samples: int) -> np.ndarray:
    """By eSpeak NG."""
    words = " ".join(random_word(rng) + rng.choice(["", "", "", ",", "?", "."]) for _ in range(2 * samples // RATE_HZ))
    voice = [
        "-v",
        f"{rng.choice(['en', 'de', 'it'])}+{rng.choice(['m1', 'm3', 'f2', 'f4'])}",
        "-p",
        str(rng.integers(20, 90)),
    ]
    wave = subprocess.run(["espeak-ng", *voice, "--stdout", words], check=True, capture_output=True).stdout
    return np.resize(np.frombuffer(wave[44:], np.int16).astype(np.float32), samples)


def clicks(rng: np.random.Generator, samples: int) -> np.ndarray:
    """A metronome, which may beep."""
    times, beat = np.arange(samples) / RATE_HZ, rng.uniform(0.3, 1.2)
    tone = np.sin(2 * np.pi * rng.uniform(700, 3000) * times) + rng.uniform(0, 1) * rng.standard_normal(samples)
    return tone * np.exp(-(times % beat) / rng.uniform(0.002, 0.015))


def recorded(sound: np.ndarray, rng: np.random.Generator, with_others: bool = True) -> np.ndarray:
    sound, size = _normalised(sound), 1 << (len(sound) + 2 * RATE_HZ).bit_length()
    for other, share, louder_db in ((talk, 0.3, (-22, 0)), (clicks, 0.25, (-25, -5))):
        if with_others and rng.random() < share:
            is_on = np.repeat(rng.random(len(sound) // (3 * RATE_HZ) + 1) < 0.6, 3 * RATE_HZ)[: len(sound)]
            sound = sound + _normalised(other(rng, len(sound))) * is_on * 10 ** (rng.uniform(*louder_db) / 20)
    times = np.arange(2 * RATE_HZ) / RATE_HZ
    echo = (
        rng.standard_normal(len(times))
        * 10 ** (-3 * times / rng.uniform(0.2, 2.2))
        * (times > rng.uniform(0.003, 0.03))
    )
    echo *= 10 ** (rng.uniform(-14, 6) / 20) / np.linalg.norm(echo)
    octaves = np.log2(np.fft.rfftfreq(size, 1 / RATE_HZ) + 1)
    response = 10 ** (np.interp(octaves, np.linspace(5, 13.5, 14), rng.normal(0, 4, 14)) / 20)
    response /= (1 + 4 ** (rng.uniform(4.5, 8.2) - octaves)) * (1 + 4 ** (octaves - rng.uniform(11.3, 14.5)))
    room = 1 + np.fft.rfft(echo, size) / (1 + 2 ** (octaves - 12))
    heard = _normalised(np.fft.irfft(np.fft.rfft(sound, size) * room * response)[: len(sound)])
    hiss = np.fft.irfft(np.fft.rfft(rng.standard_normal(size)) * 2 ** (-rng.uniform(0, 0.9) * np.maximum(octaves, 6)))
    heard += _normalised(hiss[: len(sound)]) * 10 ** (rng.uniform(-55, -10) / 20)
    return (heard * 10 ** (rng.uniform(-45, -14) / 20)).astype(np.float32)
