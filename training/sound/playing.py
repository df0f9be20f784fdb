"""Plays a reference as a person would: in their own time, with their own touch, and with slips."""

from dataclasses import dataclass

import numpy as np

from scoregaze.reference import Reference

PLAYED = np.dtype([("start", "f8"), ("end", "f8"), ("pitch", "i8"), ("velocity", "i8"), ("part", "i8"), ("due", "f8")])


@dataclass(frozen=True)
class Player:
    slowness: float = 1  # against the file's tempo
    rubato: float = 0.12
    wrong_share: float = 0.01
    stumble_share: float = 0  # of the chords, before which they stop to look


def play(reference: Reference, notes: np.ndarray, player: Player, rng: np.random.Generator) -> np.ndarray:
    """Some of the reference's notes as PLAYED, in seconds. `due` is when the reference has each."""
    dues, chord = np.unique(notes["start_sec"], return_inverse=True)
    knots = np.append(dues, notes["end_sec"].max() + 1e-3)
    drift = np.interp(knots[:-1], np.linspace(knots[0], knots[-1], 24), rng.normal(0, player.rubato, 24))
    gaps = np.diff(knots) * player.slowness * np.exp(drift + rng.normal(0, player.rubato / 2, len(dues)))
    gaps += rng.exponential(0.8, len(dues)) * (rng.random(len(dues)) < player.stumble_share)
    times = np.append(0, np.cumsum(gaps))
    played = np.zeros(len(notes), PLAYED)
    played["start"] = times[chord] + np.abs(rng.normal(0, 0.01, len(notes)))
    held = rng.uniform(0.55, 1.05) + rng.normal(0, 0.06, len(notes))
    played["end"] = played["start"] + np.maximum(
        (np.interp(notes["end_sec"], knots, times) - times[chord]) * held, 0.05
    )
    is_wrong = rng.random(len(notes)) < player.wrong_share
    played["pitch"] = notes["pitch"] + is_wrong * rng.choice((-2, -1, 1, 2), len(notes))
    loudness = np.interp(times[chord], np.linspace(0, times[-1], 10), rng.uniform(35, 100, 10))
    played["velocity"] = np.clip(loudness + rng.normal(0, 11, len(notes)), 12, 127)
    played["part"], played["due"] = notes["part"], notes["start_sec"]
    return played[(played["pitch"] >= 21) & (played["pitch"] <= 108)]


def pedalled(played: np.ndarray, every_sec: float) -> np.ndarray:
    """With each note ringing until the pedal is next lifted, or its key is struck again."""
    ringing = played.copy()
    ringing["end"] = np.ceil(played["end"] / every_sec) * every_sec
    order = np.lexsort((played["start"], played["pitch"]))
    again = np.flatnonzero(np.diff(played["pitch"][order]) == 0)
    ringing["end"][order[again]] = np.minimum(ringing["end"][order[again]], played["start"][order[again + 1]])
    return ringing


def top_line(played: np.ndarray) -> np.ndarray:
    """One note at a time, each held into the next, as a voice or a bow does."""
    by_pitch = played[np.lexsort((-played["pitch"], played["due"]))]
    line = by_pitch[np.unique(by_pitch["due"], return_index=True)[1]]
    line["end"][:-1] = np.minimum(line["end"][:-1] + 0.12, line["start"][1:])
    return line[line["end"] > line["start"] + 0.02]
