"""Follows concert performances and beginners, rendered with a piano that the network never heard.

python -m benchmarks.listening PERFORMANCES, where each case is a .json file with `performance` and `midi`, which name
MIDI files, and `points`: each chord's seconds in both. Without the folder, it measures time and memory.
"""

import json
import sys
import time
import tracemalloc
from pathlib import Path

import numpy as np

import scoregaze
from scoregaze.example import MIDI
from scoregaze.reference import load_reference
from scoregaze.reference.performance import perform
from training.music.compose import random_score
from training.music.score import Part, midi_bytes
from training.sound.beginners import beginner, outcomes
from training.sound.instruments import RATE_HZ
from training.sound.playing import PLAYED, Player
from training.sound.takes import Take, accuracy

BLOCK = RATE_HZ // 50
END_SEC = 2  # within which of the file's last chord a follower has reached the end


def follow(reference: Path | bytes, sound: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The moments after each block, and the places then."""
    listener, ends = scoregaze.Listener(reference, RATE_HZ), np.arange(BLOCK, len(sound), BLOCK)
    return ends / RATE_HZ, np.array([listener.update(sound[end - BLOCK : end]).time for end in ends], float)


def wait(reference: Path | bytes, rng: np.random.Generator, in_room: bool, chords: int = 40) -> list[tuple[bool, bool]]:
    """For each of a beginner's attempts: whether it was right, and whether it was treated so."""
    take, attempts = beginner(load_reference(reference), rng, chords)
    sound, listener = take.in_room(rng) if in_room else take.sound(rng), scoregaze.Listener(reference, RATE_HZ)
    judged = outcomes(
        attempts, BLOCK / RATE_HZ, lambda step, due: listener.update(sound[step * BLOCK :][:BLOCK], due=due).accepted
    )
    return list(zip((attempt.is_right for attempt in attempts), judged, strict=True))


def rendered(performance: Path) -> np.ndarray:
    notes = perform(load_reference(performance)).notes
    played = [(start, damped, pitch, velocity, 0, 0) for start, _, damped, pitch, velocity, _ in notes]
    return Take(np.array(played, PLAYED)).sound(np.random.default_rng(0))


def performances(folder: Path) -> None:
    figures, waits, rng = [], {False: [], True: []}, np.random.default_rng(0)
    for path in sorted(folder.glob("*.json")):
        case = json.loads(path.read_text())
        chords, (heard_sec, places_sec) = (
            np.array(case["points"]),
            follow(folder / case["midi"], rendered(folder / case["performance"])),
        )
        figures.append((*accuracy(chords, heard_sec, places_sec), abs(places_sec[-1] - chords[-1, 1]) < END_SEC))
        print(f"{path.stem}: on place {figures[-1][0]:.1%}{'' if figures[-1][2] else ', not at the end'}", flush=True)
        in_room = len(figures) % 2 == 0
        waits[in_room] += wait(folder / case["midi"], rng, in_room)
    on_place, prompt, ended = np.mean(figures, axis=0)
    print(f"on place {on_place:.1%}, within 100 ms {prompt:.1%}, followed to the end {ended:.0%} of {len(figures)}")
    for in_room, own in waits.items():
        is_right, is_treated_so = np.array(own).T
        print(
            f"beginners{' in rooms' * in_room}: accepted {is_treated_so[is_right].mean():.1%} of {is_right.sum()} "
            f"right chords, held on {is_treated_so[~is_right].mean():.1%} of {(~is_right).sum()} wrong ones"
        )


def costs() -> None:
    rng = np.random.default_rng(0)
    sounds, _ = (score := random_score(1, 4400, [Part("treble", 0), Part("bass", 0)])).perform(None)
    for midi in (MIDI.read_bytes(), midi_bytes(sounds, score.meter)):
        reference = load_reference(midi)
        sound, began = Take.of(reference, Player(), rng, ((0, 45),)).sound(rng), time.process_time()
        follow(midi, sound)
        print(f"{len(reference.notes):,} notes: {(time.process_time() - began) * RATE_HZ / len(sound):.3f} s a second")
    sound, listener = Take.of(load_reference(MIDI), Player(), rng).sound(rng), scoregaze.Listener(MIDI, RATE_HZ)
    tracemalloc.start()
    for minutes in (10, 50):
        for start in np.arange(60 * minutes) * RATE_HZ % len(sound):
            listener.update(sound[start : start + RATE_HZ])
        print(f"after {minutes} more minutes of playing: {tracemalloc.get_traced_memory()[0] / 1e6:.2f} MB held")


if __name__ == "__main__":
    performances(Path(sys.argv[1])) if sys.argv[1:] else costs()
